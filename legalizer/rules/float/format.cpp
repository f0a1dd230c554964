#include "legalizer/rules/float/format.h"

namespace lanefit::floats {

Val isNegative(Builder &b, Val x) { return compareWith(b, Cond::LT, bitsOf(b, x), 0); }

Val magnitudeOf(Builder &b, Val x) {
  const Format format(x.type);
  const Val bits = bitsOf(b, x);
  if (!floatFormat(x.type).storesIntegerBit)
    return applyWith(b, Op::And, b.resize(bits, format.bits, Fill::Any), format.end() - 1);
  const Val field = applyWith(b, Op::And, b.srl(bits, 1), format.infinity());
  const Val one = applyWith(b, Op::And, bits, format.leastNormal());
  const Val fraction = applyWith(b, Op::And, bits, format.leastNormal() - 1);
  // As on the x87, a leading one makes a subnormal normal, and anything else without one is a NaN.
  const Val magnitude = b.bitOr(fraction, b.op(Op::UMax, field, one));
  const Val unnormal =
      allOf(b, {compareWith(b, Cond::EQ, one, 0), compareWith(b, Cond::NE, field, 0)});
  return b.select(unnormal, applyWith(b, Op::Or, magnitude, format.infinity() + 1), magnitude);
}

Val fromMagnitude(Builder &b, Type type, Val negative, Val magnitude) {
  const Format format(type);
  Val bits = b.narrow(magnitude, type.bits());
  if (floatFormat(type).storesIntegerBit) {
    // Adding the exponent field to itself moves it up, which makes room for the leading one.
    const Val field = applyWith(b, Op::And, magnitude, format.infinity());
    const Val one = applyWith(b, Op::UMin, field, format.leastNormal());
    bits = b.bitOr(b.add(magnitude, field), one);
  }
  const Val sign = b.shl(b.resize(negative, type.bits(), Fill::Any), type.bits() - 1);
  return b.bitcast(b.bitOr(bits, sign), type);
}

Val losesSign(Builder &b, const Format &format, Val magnitude, Val nan) {
  if (!format.hasNegativeZero())
    return compareWith(b, Cond::EQ, magnitude, 0);
  return format.hasNaN() ? never(b, nan.type) : nan;
}

Val wellFormed(Builder &b, Val x) {
  if (!floatFormat(x.type).storesIntegerBit)
    return x;
  const Val negative = isNegative(b, x);
  return fromMagnitude(b, x.type, negative, magnitudeOf(b, x));
}

Val isNaN(Builder &b, Val x) {
  return compareWith(b, Cond::GT, magnitudeOf(b, x), Format(x.type).firstNaN() - 1);
}

Val isSignaling(Builder &b, Val x) {
  // With the quiet bit flipped, signaling NaNs are the greatest magnitudes.
  const Format format(x.type);
  if (!format.hasInfinity())
    return never(b, x.type);
  const Val flipped = applyWith(b, Op::Xor, magnitudeOf(b, x), format.quietBit());
  return compareWith(b, Cond::GT, flipped, format.quietNaN());
}

Val isInfinite(Builder &b, Val x) {
  return compareWith(b, Cond::EQ, magnitudeOf(b, x), Format(x.type).infinity());
}

static Val combine(Builder &b, Op op, llvm::ArrayRef<Val> flags) {
  Val result = flags.front();
  for (const Val flag : flags.drop_front())
    result = b.op(op, result, flag);
  return result;
}

Val anyOf(Builder &b, std::initializer_list<Val> flags) { return combine(b, Op::Or, flags); }
Val allOf(Builder &b, std::initializer_list<Val> flags) { return combine(b, Op::And, flags); }

Val resizeAtBottom(Builder &b, Val x, uint32_t bits) {
  const uint32_t width = x.type.bits();
  return bits < width ? b.narrow(b.srl(x, width - bits), bits, Fill::Zero)
                      : b.shl(b.resize(x, bits, Fill::Any), bits - width);
}

uint32_t workingBits(Builder &b, Type type) {
  return b.holding(type) == Holding::Impossible ? type.bits() : b.carrier(type).bits();
}

Val clamp(Builder &b, Val x, int64_t least, int64_t most) {
  return applyWith(b, Op::SMin, applyWith(b, Op::SMax, x, least), most);
}

} // namespace lanefit::floats
