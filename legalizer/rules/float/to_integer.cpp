// Conversions to integers of any width.
#include "legalizer/rules/float/float.h"

#include <cmath>

namespace lanefit::floats {
namespace {

/// The operand for the wider conversion `op`, which must raise invalid for the narrow range. A NaN
/// takes the place of what does not fit, since converting that raises invalid and nothing else.
Val guardedOperand(Builder &b, const Inst &inst, Op op) {
  const Val x = inst[0];
  const Format format(x.type);
  const auto bits = static_cast<int32_t>(inst.type.bits());
  const bool isSigned = inst.op == Op::FpToSInt;
  if (!b.isStrict() || (op == inst.op && bits > format.bias() + (isSigned ? 1 : 0)))
    return x;
  if (op == Op::FpToSInt)
    return b.select(fitsInteger(b, x, bits, isSigned), x, quietNaN(b, x.type));
  // An unsigned conversion minds the lower bound itself.
  const Relaxed relaxed(b);
  const Val end = fromMagnitude(b, x.type, never(b, x.type),
                                b.constant(x.type.asInt(), format.powerOfTwo(bits)));
  const Val fits = b.has(Op::SetCC, x.type) ? b.compare(Cond::OLT, x, end)
                                            : b.compare(Cond::LT, bitsOf(b, x), bitsOf(b, end));
  return b.select(fits, x, quietNaN(b, x.type));
}

/// Narrows the result of a wider conversion. What does not fit is poison, so the fill holds.
Val narrowResult(Builder &b, const Inst &inst, Val wide) {
  return b.narrow(wide, inst.type.bits(), b.isStrict() ? Fill::Any : signedness(inst.op));
}

Val byLegalInteger(Builder &b, const Inst &inst) {
  const uint32_t bits = inst.type.bits();
  Op op = inst.op;
  Type legal = castPartner(b, op, inst[0].type, bits);
  if (!legal && op == Op::FpToUInt) {
    op = Op::FpToSInt;
    legal = castPartner(b, op, inst[0].type, bits + 1);
  }
  return legal ? narrowResult(b, inst, b.emit(op, legal, {guardedOperand(b, inst, op)})) : Val();
}

/// The upper half of the unsigned range is moved down, which is exact, and its top bit put back.
Val unsignedBySigned(Builder &b, const Inst &inst) {
  const Val x = guardedOperand(b, inst, Op::FpToSInt);
  const uint32_t bits = inst.type.bits();
  const Val middle = floatConstant(b, x.type, std::ldexp(1.0, static_cast<int>(bits - 1)));
  const Val isHigh = b.compare(Cond::OGE, x, middle);
  const Val moved = b.op(Op::FSub, x, b.select(isHigh, middle, floatConstant(b, x.type, 0.0)));
  const Val low = b.emit(Op::FpToSInt, inst.type, {moved});
  return b.bitXor(low, b.shl(b.resize(isHigh, bits, Fill::Any), bits - 1));
}

Val toIntegerByRoutine(Builder &b, const Inst &inst) {
  const Type returned = routineInteger(b, inst[0].type, inst.type.bits());
  if (!returned)
    return {};
  const Val x = returned == inst.type ? inst[0] : guardedOperand(b, inst, inst.op);
  const Val wide = callConversion(b, inst.op, x, returned);
  return wide ? narrowResult(b, inst, wide) : wide;
}

/// For a strict node. A plain conversion is given only what fits, and witnesses raise the
/// exceptions.
Val byPlainConversion(Builder &b, const Inst &inst) {
  const Val x = inst[0];
  const bool isSigned = inst.op == Op::FpToSInt;
  const Op back = isSigned ? Op::SIntToFp : Op::UIntToFp;
  std::optional<Relaxed> relaxed(b);
  const Type legal = castPartner(b, inst.op, x.type, inst.type.bits());
  if (!legal || !b.has(Op::SetCC, x.type) || castPartner(b, back, x.type, legal.bits()) != legal)
    return {};
  const Val fits = fitsInteger(b, x, inst.type.bits(), isSigned);
  const Val safe = b.select(fits, x, floatConstant(b, x.type, 0.0));
  const Val whole = b.emit(inst.op, legal, safe);
  const Val isInexact = b.compare(Cond::UNE, b.emit(back, x.type, whole), safe);
  relaxed.reset();
  raiseWhen(b, Exception::Invalid, b.bitNot(fits));
  raiseWhen(b, Exception::Inexact, isInexact);
  return narrowResult(b, inst, whole);
}

/// Converts without saturating, and replaces what was out of range.
Val saturateAfterwards(Builder &b, Val x, Type type, uint32_t bits, bool isSigned) {
  const APInt least =
      isSigned ? APInt::getSignedMinValue(bits).sext(type.bits()) : APInt(type.bits(), 0);
  const APInt most = APInt::getLowBitsSet(type.bits(), isSigned ? bits - 1 : bits);
  const Val zero = b.constant(type, 0);
  const Val plain = b.emit(isSigned ? Op::FpToSInt : Op::FpToUInt, type, {x});
  if (!b.has(Op::SetCC, x.type)) {
    const Val limit = b.select(isNegative(b, x), b.constant(type, least), b.constant(type, most));
    const Val outside = b.select(isNaN(b, x), zero, limit);
    return b.select(fitsInteger(b, x, bits, isSigned), plain, outside);
  }
  const auto beyond = [&](Cond cond, const APInt &limit) {
    APFloat bound(semantics(x.type));
    bound.convertFromAPInt(limit, isSigned, APFloat::rmTowardZero);
    return b.compare(cond, x, floatConstant(b, x.type, bound));
  };
  Val result = b.select(beyond(Cond::ULT, least), b.constant(type, least), plain);
  result = b.select(beyond(Cond::OGT, most), b.constant(type, most), result);
  return isSigned ? b.select(b.compare(Cond::UO, x, x), zero, result) : result;
}

Val toIntegerSaturating(Builder &b, const Inst &inst) {
  const Val x = inst[0];
  const bool isSigned = inst.op == Op::FpToSIntSat;
  const uint32_t bits = inst.typeOperand().bits();
  // The steps below read `x` several times, and must agree on what it is.
  if (b.asLazy(x).isUndef())
    return b.constant(inst.type, 0);
  const Fill fill = signedness(inst.op);
  const auto resized = [&](Val result) {
    return b.resize(b.narrow(result, bits, fill), inst.type.bits(), fill);
  };
  if (const Type legal = castPartner(b, inst.op, x.type, bits)) {
    if (b.features(legal)[feature::NarrowSaturation] || legal.bits() == bits)
      return resized(b.emit(inst.op, legal, {x}, inst.imm));
    const Val wide = b.emit(inst.op, legal, {x}, legal.element().raw());
    return resized(
        b.emit(isSigned ? Op::TruncateSSatS : Op::TruncateUSatU, legal.withBits(bits), {wide}));
  }
  if (isHalf(x.type) && !b.has(Op::SetCC, x.type))
    return inWiderFormat(b, inst).value;
  const Type working = x.type.withBits(workingBits(b, x.type.withBits(bits)));
  return resized(saturateAfterwards(b, x, working, bits, isSigned));
}

/// `lround` and `lrint`. Out of range, the result is unspecified but not poison.
Val roundToInteger(Builder &b, const Inst &inst) {
  Val x = inst[0];
  const uint32_t bits = inst.type.bits();
  const bool toNearestAway = inst.is(Op::LRound, Op::LLRound);
  // A wider result would not raise invalid for all that a strict node must.
  if (const Type legal = castPartner(b, inst.op, x.type, bits); legal && !b.isStrict())
    return b.narrow(b.emit(inst.op, legal, {x}), bits);
  if (isHalf(x.type))
    return inWiderFormat(b, inst).value;
  const bool rounds = b.has(toNearestAway ? Op::FRound : Op::FRint, x.type);
  if (!rounds && isFixedVector(x.type))
    return unrollFloat(b, inst).value;
  const bool sameRange = bits == b.model.longBits || bits == 64;
  if (!rounds && (sameRange || !b.isStrict()))
    if (const Val converted = callRoundToInteger(b, toNearestAway, x, bits))
      return b.narrow(converted, bits);
  if (b.isStrict() && !toNearestAway)
    x = b.select(fitsInteger(b, b.op(Op::FNearbyInt, x), bits, true), x, quietNaN(b, x.type));
  return b.freeze(b.emit(Op::FpToSInt, inst.type, b.op(toNearestAway ? Op::FRound : Op::FRint, x)));
}

} // namespace

Val lowerToInteger(Builder &b, const Inst &inst) {
  if (inst.is(Op::FpToSIntSat, Op::FpToUIntSat))
    return toIntegerSaturating(b, inst);
  if (!inst.is(Op::FpToSInt, Op::FpToUInt))
    return roundToInteger(b, inst);
  const Type from = inst[0].type;
  const uint32_t bits = inst.type.bits();
  const bool isSigned = inst.op == Op::FpToSInt;
  if (const Val converted = byLegalInteger(b, inst))
    return converted;
  // Every finite f16 fits 32 bits.
  if (from.kind() == Kind::F16 && bits > 32)
    return b.resize(b.emit(inst.op, from.withBits(32), {inst[0]}), bits, signedness(inst.op));
  if (isHalf(from))
    return inWiderFormat(b, inst).value;
  if (const Val converted = convertWideInteger(b, inst))
    return converted;
  if (!isSigned && castPartner(b, Op::FpToSInt, from, bits) == inst.type)
    return unsignedBySigned(b, inst);
  if (const Val converted = toIntegerByRoutine(b, inst))
    return converted;
  if (const Val converted = b.isStrict() ? byPlainConversion(b, inst) : Val{})
    return converted;
  if (isFixedVector(from))
    return unrollFloat(b, inst).value;
  return softToInteger(b, inst[0], inst.type, isSigned);
}

} // namespace lanefit::floats
