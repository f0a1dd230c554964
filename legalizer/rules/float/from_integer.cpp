// Conversions from integers of any width.
#include "legalizer/rules/float/float.h"

#include <cmath>

namespace lanefit::floats {
namespace {

/// An integer to convert.
struct Integer {
  Val value;
  bool isSigned;
  uint32_t bits; ///< How many it is known to need.

  Op op() const { return isSigned ? Op::SIntToFp : Op::UIntToFp; }
  Val resized(Builder &b, uint32_t width) const { return b.resize(value, width, signedness(op())); }
};

/// Uses a conversion that the target has from a legal integer that holds every value.
Val byLegalInteger(Builder &b, const Integer &x, Type type) {
  if (!b.isLegal(type) || b.holding(x.value.type) == Holding::Impossible)
    return {};
  const Type held = b.carrier(x.value);
  if (held != x.value.type && castPartner(b, x.op(), type, held.bits()) == held)
    return b.emit(x.op(), type, {x.resized(b, held.bits())});
  for (const uint32_t bits : {x.value.type.bits(), x.bits}) {
    if (const Type legal = castPartner(b, x.op(), type, bits))
      return b.emit(x.op(), type, {x.resized(b, legal.bits())});
    if (const Type legal = x.isSigned ? Type() : castPartner(b, Op::SIntToFp, type, bits + 1))
      return b.emit(Op::SIntToFp, type, {x.resized(b, legal.bits())});
  }
  return {};
}

/// For a strict node. A plain conversion does for a part that it converts exactly, and the strict
/// sum of two such parts rounds once.
Val byExactParts(Builder &b, const Integer &x, Type type) {
  const uint32_t precision = Format(type).precision;
  const auto part = [&](const APInt &bits) {
    const Relaxed relaxed(b);
    return byLegalInteger(b, {applyWith(b, Op::And, x.value, bits), x.isSigned, x.bits}, type);
  };
  const APInt low = APInt::getLowBitsSet(x.value.type.bits(), x.bits - std::min(x.bits, precision));
  if (x.bits > 2 * precision || (!low.isZero() && !b.has(Op::FAdd, type)))
    return {};
  const Val high = part(~low);
  return high && !low.isZero() ? b.op(Op::FAdd, high, part(low)) : high;
}

/// Converts an unsigned integer with the signed conversion of the same width.
Val unsignedBySigned(Builder &b, Val x, Type type) {
  const uint32_t bits = x.type.bits();
  const Val isHigh = compareWith(b, Cond::LT, x, 0);
  const Val zero = floatConstant(b, type, 0.0);
  if (bits <= Format(type).precision) {
    const Val range = floatConstant(b, type, std::ldexp(1.0, static_cast<int>(bits)));
    const Val wrapped = b.emit(Op::SIntToFp, type, {x});
    return b.op(Op::FAdd, wrapped, b.select(isHigh, range, zero));
  }
  // Half of it, with the bit that falls off kept sticky, rounds the same way.
  const Val halved = b.emit(Op::Or, x.type, {b.srl(x, 1), applyWith(b, Op::And, x, 1)});
  const Val rounded = b.emit(Op::SIntToFp, type, {b.select(isHigh, halved, x)});
  return b.op(Op::FAdd, rounded, b.select(isHigh, rounded, zero));
}

/// Where a `width`-bit integer has more than `precision` bits, folds the low ones into a sticky
/// bit. It then converts exactly, and rounds to a much narrower format as it did before.
Val dropExcessBits(Builder &b, const Integer &x, uint32_t width, uint32_t precision) {
  const Val whole = x.resized(b, width);
  const APInt low = APInt::getLowBitsSet(width, x.bits - precision);
  const Val carry = applyWith(b, Op::Add, applyWith(b, Op::And, whole, low), low);
  const Val folded = applyWith(b, Op::And, b.bitOr(whole, carry), ~low);
  const Val size = x.isSigned ? b.op(Op::Abs, whole) : whole;
  const Val isLarge = compareWith(b, Cond::UGE, size, APInt::getOneBitSet(width, precision));
  return b.select(isLarge, folded, whole);
}

/// Goes through a wider format in a way that rounds only once.
Val toHalf(Builder &b, const Integer &x, Type type) {
  const auto through = [&](Type element, Val value) {
    return convert(b, b.emit(x.op(), type.withElement(element), {value}), type);
  };
  if (type.kind() == Kind::F16 && x.bits > 64) {
    constexpr int64_t Overflows = 1 << 17;
    const Val limited = x.isSigned ? clamp(b, x.value, -Overflows, Overflows)
                                   : applyWith(b, Op::UMin, x.value, Overflows);
    return b.emit(Op::SIntToFp, type, {b.narrow(limited, 32, Fill::Sign)});
  }
  // What f32 has to round is beyond the range of f16 anyway.
  const uint32_t single = Format(Type::f32()).precision;
  if (type.kind() == Kind::F16 || x.bits <= single)
    return through(Type::f32(), x.value);
  if (x.bits <= 32 && type.isVector())
    return through(Type::f32(), dropExcessBits(b, x, 32, single));
  const uint32_t precision = Format(Type::f64()).precision;
  if (x.bits <= precision)
    return through(Type::f64(), x.value);
  return x.bits <= 64 ? through(Type::f64(), dropExcessBits(b, x, 64, precision))
                      : softFromInteger(b, x.value, type, x.isSigned);
}

} // namespace

Val lowerFromInteger(Builder &b, const Inst &inst) {
  const Type type = inst.type;
  const bool isSigned = inst.op == Op::SIntToFp;
  if (inst[0].type.isBool() && !(type.isVector() && b.has(inst.op, type)))
    return b.select(inst[0], floatConstant(b, type, isSigned ? -1.0 : 1.0),
                    floatConstant(b, type, 0.0));
  const uint32_t spare = isSigned ? b.signBits(inst[0]) - 1 : b.leadingZeros(inst[0]);
  const Integer x{inst[0], isSigned, std::max(inst[0].type.bits() - spare, 1U)};
  if (const Val converted = x.bits > 128 ? convertWideInteger(b, inst) : Val{})
    return converted;
  if (const Val converted = byLegalInteger(b, x, type))
    return converted;
  if (isHalf(type))
    return toHalf(b, x, type);
  if (const Type legal = castPartner(b, Op::SIntToFp, type, x.bits); legal && !x.isSigned)
    return unsignedBySigned(b, x.resized(b, legal.bits()), type);
  if (const Val converted = b.isStrict() ? byExactParts(b, x, type) : Val{})
    return converted;
  if (isFixedVector(type))
    return unrollFloat(b, inst).value;
  if (const Type passed = routineInteger(b, type, x.bits))
    if (const Val converted = callConversion(b, inst.op, x.resized(b, passed.bits()), type))
      return converted;
  return softFromInteger(b, x.resized(b, x.bits), type, x.isSigned);
}

} // namespace lanefit::floats
