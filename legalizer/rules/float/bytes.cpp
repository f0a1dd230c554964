// The floats of eight bits or fewer. No library knows them, so every conversion is inline.
#include "legalizer/rules/float/float.h"

namespace lanefit::floats {
namespace {

/// The magnitude in the format `to`, in which all these numbers are normal, of a finite one that is
/// not zero. Each doubling of a subnormal halves the step between neighbours' bits, so the result
/// is the least of as many straight lines as there are fraction bits.
Val widenFinite(Builder &b, Val magnitude, const Format &from, const Format &to) {
  const uint32_t fraction = from.fractionBits();
  const int32_t leastPower = from.leastExponent() - static_cast<int32_t>(fraction);
  const Val small = applyWith(b, Op::SMin, magnitude, int64_t{1} << fraction);
  Val least;
  for (uint32_t top = 0; top < fraction; ++top) {
    const APInt start = to.powerOfTwo(leastPower + static_cast<int32_t>(top) - 1);
    const Val line = applyWith(b, Op::Add, b.shl(small, to.fractionBits() - top), start);
    least = least ? b.op(Op::SMin, least, line) : line;
  }
  return b.add(least, b.shl(b.sub(magnitude, small), to.fractionBits() - fraction));
}

/// Extends to any wider format, and keeps a NaN's payload.
Val widenBits(Builder &b, Val x, Type type) {
  const Format from(x.type);
  const Format to(type);
  if (from.hasInfinity() && from.bias() == to.bias())
    return b.bitcast(resizeAtBottom(b, bitsOf(b, x), to.bits), type);
  const Val bits = b.sext(bitsOf(b, x), to.bits);
  const Val magnitude = applyWith(b, Op::And, bits, from.end().zext(to.bits) - 1);
  const Val isZero = compareWith(b, Cond::EQ, magnitude, 0);
  Val wide = b.select(isZero, magnitude, widenFinite(b, magnitude, from, to));
  Val special = b.constant(bits.type, to.quietNaN());
  if (from.hasInfinity()) {
    const Val moved = b.shl(magnitude, to.fractionBits() - from.fractionBits());
    special = applyWith(b, Op::And, applyWith(b, Op::Or, moved, to.infinity()), to.end() - 1);
  }
  const APInt end = from.infinity().sext(to.bits);
  if (!from.hasNegativeZero())
    wide = b.select(compareWith(b, Cond::EQ, bits, end), special, wide);
  else if (from.hasNaN())
    wide = b.select(compareWith(b, Cond::GT, magnitude, end - 1), special, wide);
  if (to.storesIntegerBit)
    return fromMagnitude(b, type, compareWith(b, Cond::LT, bits, 0), wide);
  return b.bitcast(b.bitOr(wide, applyWith(b, Op::And, bits, APInt::getSignMask(to.bits))), type);
}

/// A `bf16` holds every such number, and is the top half of an `f32`.
Val extendByte(Builder &b, Val x, Type type) {
  if (b.isStrict() && Format(x.type).hasInfinity()) {
    const Val signaling = isSignaling(b, x);
    raiseWhen(b, Exception::Invalid, signaling);
    x = b.select(signaling, b.constant(x.type, Format(x.type).quietNaN()), x);
  }
  if (type.element() == Type::f32())
    x = widenBits(b, x, type.withElement(Type::bf16()));
  return widenBits(b, x, type);
}

/// Rounds to nearest. A normal result is cut from the operand's bits. Adding a float whose last
/// place is the least subnormal does the rounding for the others, and leaves them in its low bits.
Val roundByAdding(Builder &b, Val x, Type type) {
  const Format from(x.type);
  const Format to(type);
  const uint32_t dropped = from.fractionBits() - to.fractionBits();
  const Val magnitude = magnitudeOf(b, x);
  const Val odd = applyWith(b, Op::And, b.srl(magnitude, dropped), 1);
  const APInt bias = APInt::getLowBitsSet(from.bits, dropped - 1) - from.powerOfTwo(-to.bias());
  const Val normal = b.srl(b.add(applyWith(b, Op::Add, magnitude, bias), odd), dropped);

  const APInt anchor = from.powerOfTwo(to.leastExponent() + static_cast<int32_t>(dropped));
  const Val sum = b.op(Op::FAdd, b.bitcast(magnitude, x.type), b.constant(x.type, anchor));
  const Val subnormal = applyWith(b, Op::Sub, bitsOf(b, sum), anchor);

  Val rounded = applyWith(b, Op::SMin, normal, to.overflow().zext(from.bits));
  rounded = b.select(compareWith(b, Cond::LT, magnitude, from.powerOfTwo(to.leastExponent())),
                     subnormal, rounded);
  if (to.hasInfinity())
    rounded =
        b.select(isNaN(b, x), b.constant(rounded.type, to.quietNaN().zext(from.bits)), rounded);
  Val sign =
      applyWith(b, Op::And, b.srl(bitsOf(b, x), from.bits - type.bits()), to.end().zext(from.bits));
  sign = b.select(losesSign(b, to, rounded, isNaN(b, x)), b.constant(sign.type, 0), sign);
  return b.bitcast(b.narrow(b.bitOr(rounded, sign), type.bits(), Fill::Zero), type);
}

Val roundToByte(Builder &b, Val x, Type type) {
  const Type part = b.findLayout(x.type).part;
  const bool adds = !b.isStrict() && part.isFloat() && b.has(Op::FAdd, part) &&
                    !floatFormat(x.type).storesIntegerBit;
  return adds ? roundByAdding(b, x, type) : softResize(b, x, type, currentMode(b));
}

} // namespace

Out lowerBytes(Builder &b, const Inst &inst) {
  const Val x = inst[0];
  // The casts below need the wider format to reach down to the exponents of the narrower.
  const bool extends = inst.op == Op::FpExtend;
  if (inst.is(Op::FpExtend, Op::FpRound, Op::FpTruncRound))
    if (const Format wide(extends ? inst.type : x.type), narrow(extends ? x.type : inst.type);
        wide.bits == 8 || wide.bias() < narrow.bias())
      return b.emit(extends ? Op::FpRound : inst.op, inst.type, widenHalf(b, x), inst.imm);
  switch (inst.op) {
  case Op::FpTruncRound:
    return lowerRound(b, inst);
  case Op::FpExtend:
    return extendByte(b, x, inst.type);
  case Op::FpRound:
    return roundToByte(b, x, inst.type);
  case Op::SIntToFp:
  case Op::UIntToFp:
    // What `f32` has to round is far beyond the range of these.
    return convert(b, b.emit(inst.op, inst.type.withElement(Type::f32()), {x}), inst.type);
  default:
    return inWiderFormat(b, inst, inst.op == Op::FMA ? Type::f64() : Type::f32());
  }
}

} // namespace lanefit::floats
