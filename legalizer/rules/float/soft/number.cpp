// Floats taken apart into integers, and put together again with one rounding.
#include "legalizer/rules/float/soft/soft.h"

namespace lanefit::floats {
namespace {

/// Far below any format's range, yet sums and differences of exponents do not wrap.
constexpr int64_t ZeroExponent = -(int64_t{1} << 28);

/// The top `kept` bits of a significand, the last of them sticky, in the low bits of `bits`.
Val topBits(Builder &b, Val significand, uint32_t kept, uint32_t bits) {
  const uint32_t width = significand.type.bits();
  if (width <= kept)
    return b.shl(b.zext(significand, bits), kept - width);
  const Val top = b.zext(b.srl(significand, width - kept), bits);
  return stick(b, top,
               applyWith(b, Op::And, significand, APInt::getLowBitsSet(width, width - kept)));
}

} // namespace

Val stick(Builder &b, Val x, Val lost) {
  return b.bitOr(x, b.zext(compareWith(b, Cond::NE, lost, 0), x.type.bits()));
}

Val shiftRightSticky(Builder &b, Val x, Val amount) {
  amount = applyWith(b, Op::UMin, amount, x.type.bits() - 1);
  const Val kept = b.srl(x, amount);
  return stick(b, kept, b.bitXor(x, b.shl(kept, amount)));
}

Number unpack(Builder &b, Val x) {
  const Format format(x.type);
  const Val magnitude = magnitudeOf(b, x);
  const Val field = b.zext(b.srl(magnitude, format.fractionBits()), ExponentBits);
  // A subnormal has the least normal exponent, and no leading one.
  const Val scale = applyWith(b, Op::UMax, field, 1);
  const Val surplus = b.zext(applyWith(b, Op::Sub, scale, 1), format.bits);
  const Val digits = b.sub(magnitude, b.shl(surplus, format.fractionBits()));
  return {.negative = isNegative(b, x),
          .exponent = applyWith(b, Op::Sub, scale, format.bias()),
          .significand = b.shl(digits, format.bits - format.precision),
          .infinite = isInfinite(b, x),
          .nan = isNaN(b, x),
          .invalid = b.isStrict() ? isSignaling(b, x) : never(b, x.type)};
}

Number normalize(Builder &b, Number n) {
  const Val isZero = compareWith(b, Cond::EQ, n.significand, 0);
  const Val zeros = b.op(Op::CtlzZeroUndef, applyWith(b, Op::Or, n.significand, 1));
  const Val shift = b.zext(zeros, ExponentBits);
  n.significand = b.shl(n.significand, shift);
  n.exponent = b.select(isZero, b.constant(shift.type, ZeroExponent), b.sub(n.exponent, shift));
  return n;
}

Val pack(Builder &b, Type type, const Number &n, RoundingMode mode) {
  const Format format(type);
  const Type ints = type.withBits(format.bits);
  const uint32_t kept = format.precision + 2;
  const int64_t least = format.leastExponent();

  // Too great a number rounds as the one just below the first power of two out of range does.
  const Val finite = b.bitNot(b.bitOr(n.infinite, n.nan));
  const int64_t most = format.greatestExponent();
  const bool mayOverflow = n.wholeBits == 0 || std::cmp_greater_equal(n.wholeBits, most);
  Val tooGreat = mayOverflow ? compareWith(b, Cond::GT, n.exponent, most) : never(b, type);
  const Val exponent =
      mayOverflow ? clamp(b, n.exponent, least, most) : applyWith(b, Op::SMax, n.exponent, least);
  const Val deficit =
      applyWith(b, Op::SMax, b.sub(exponent, n.wholeBits == 0 ? n.exponent : exponent), 0);
  Val digits = shiftRightSticky(b, topBits(b, n.significand, kept, format.bits), deficit);
  APInt greatest = APInt::getLowBitsSet(format.bits, kept);
  if (format.specials == Specials::TopNaN) {
    // The last number of the top exponent is the NaN.
    greatest.clearBit(2);
    tooGreat = b.bitOr(tooGreat, allOf(b, {compareWith(b, Cond::EQ, exponent, most),
                                           compareWith(b, Cond::UGT, digits, greatest)}));
  }
  digits = b.select(tooGreat, b.constant(ints, greatest), digits);
  if (mode == RoundingMode::Dynamic)
    digits = b.select(finite, digits, b.constant(ints, 0));

  const Val whole = b.srl(digits, 2);
  const Cut cut{.negative = n.negative,
                .odd = b.narrow(whole, 1),
                .rest = b.narrow(applyWith(b, Op::And, digits, 3), 8, Fill::Zero),
                .half = b.constant(type.withBits(8), 2)};
  // The leading one, and any carry of the rounding, add themselves to the exponent field.
  const Val field = b.zext(applyWith(b, Op::Sub, exponent, least), format.bits);
  Val magnitude = b.add(b.shl(field, format.fractionBits()), whole);
  magnitude = b.add(magnitude, b.zext(roundsUp(b, mode, cut), format.bits));

  if (mode == RoundingMode::Dynamic) {
    const Val carriedOut = compareWith(b, Cond::EQ, magnitude, format.infinity());
    if (mayOverflow)
      raiseWhen(b, Exception::Overflow, b.bitAnd(finite, b.bitOr(tooGreat, carriedOut)));
    if (!format.hasInfinity())
      raiseWhen(b, Exception::Inexact, b.bitAnd(n.infinite, b.bitNot(n.nan)));
    raiseWhen(
        b, Exception::Underflow,
        allOf(b, {compareWith(b, Cond::NE, deficit, 0), compareWith(b, Cond::NE, cut.rest, 0)}));
  }
  raiseWhen(b, Exception::Invalid, n.invalid);
  magnitude = b.select(n.infinite, b.constant(ints, format.infinity()), magnitude);
  magnitude = b.select(n.nan, b.constant(ints, format.quietNaN()), magnitude);
  if (!format.hasNaN())
    magnitude = applyWith(b, Op::UMin, magnitude, format.overflow());
  const Val negative = b.bitAnd(n.negative, b.bitNot(losesSign(b, format, magnitude, n.nan)));
  return fromMagnitude(b, type, negative, magnitude);
}

Val packWhole(Builder &b, Type type, Val negative, Val digits, Val scale, uint32_t bits) {
  const Val no = never(b, type);
  const Val exponent = applyWith(b, Op::Add, scale, digits.type.bits() - 1);
  return pack(b, type, normalize(b, {negative, exponent, digits, no, no, no, bits}),
              currentMode(b));
}

} // namespace lanefit::floats
