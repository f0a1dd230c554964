#include "legalizer/rules/float/soft/soft.h"

namespace lanefit::floats {
namespace {

/// The float nearest to zero, on one side of it, that is too far out for an integer type.
APFloat firstOutside(Type type, uint32_t bits, bool isSigned, bool below) {
  const uint32_t width = bits + 2;
  const APInt least = isSigned ? APInt::getSignedMinValue(bits).sext(width) : APInt(width, 0);
  const APInt outside = below ? least - 1 : least + APInt::getOneBitSet(width, bits);
  APFloat bound(semantics(type));
  bound.convertFromAPInt(outside, true,
                         below ? APFloat::rmTowardNegative : APFloat::rmTowardPositive);
  return bound;
}

Val hasFraction(Builder &b, const Number &n) {
  const Val isSmall = compareWith(b, Cond::LT, n.exponent, 0);
  const Val lastWhole = applyWith(b, Op::UMin, n.exponent, n.width() - 1);
  const Val fraction = b.shl(b.shl(n.significand, lastWhole), 1);
  return compareWith(b, Cond::NE, b.select(isSmall, n.significand, fraction), 0);
}

} // namespace

Val fitsInteger(Builder &b, Val x, uint32_t bits, bool isSigned) {
  const Relaxed relaxed(b);
  const Val below = floatConstant(b, x.type, firstOutside(x.type, bits, isSigned, true));
  const Val above = floatConstant(b, x.type, firstOutside(x.type, bits, isSigned, false));
  if (b.has(Op::SetCC, x.type))
    return allOf(b, {b.compare(Cond::OGT, x, below), b.compare(Cond::OLT, x, above)});
  const Val limit = b.select(isNegative(b, x), magnitudeOf(b, below), magnitudeOf(b, above));
  return b.compare(Cond::LT, magnitudeOf(b, x), limit);
}

Val softResize(Builder &b, Val x, Type type, RoundingMode mode) {
  return pack(b, type, normalize(b, unpack(b, x)), mode);
}

Val softFromInteger(Builder &b, Val x, Type type, bool isSigned) {
  x = b.resize(x, workingBits(b, x.type.withBits(std::max(x.type.bits(), 8U))),
               isSigned ? Fill::Sign : Fill::Zero);
  const Val negative = isSigned ? compareWith(b, Cond::LT, x, 0) : never(b, type);
  return packWhole(b, type, negative, isSigned ? b.op(Op::Abs, x) : x,
                   b.constant(type.withBits(ExponentBits), 0), x.type.bits());
}

Val softToInteger(Builder &b, Val x, Type type, bool isSigned) {
  const Number n = unpack(b, x);
  if (b.isStrict()) {
    const Val fits = fitsInteger(b, x, type.bits(), isSigned);
    raiseWhen(b, Exception::Invalid, b.bitNot(fits));
    raiseWhen(b, Exception::Inexact, b.bitAnd(fits, hasFraction(b, n)));
  }
  const uint32_t top = workingBits(b, type) - 1;
  const Val digits = resizeAtBottom(b, n.significand, top + 1);
  const Val shift =
      applyWith(b, Op::UMin, b.sub(b.constant(n.exponent.type, top), n.exponent), top);
  Val whole = b.srl(digits, shift);
  whole = b.select(compareWith(b, Cond::LT, n.exponent, 0), b.constant(whole.type, 0), whole);
  if (isSigned)
    whole = b.select(n.negative, b.neg(whole), whole);
  return b.narrow(whole, type.bits());
}

std::optional<RoundingMode> modeToWhole(const Builder &b, Op op) {
  using enum RoundingMode;
  for (const auto &[each, mode] : {std::pair(Op::FTrunc, TowardZero),
                                   {Op::FCeil, TowardPositive},
                                   {Op::FFloor, TowardNegative},
                                   {Op::FRound, NearestTiesToAway},
                                   {Op::FRoundEven, NearestTiesToEven}})
    if (each == op)
      return mode;
  return op == Op::FRint || op == Op::FNearbyInt ? std::optional(currentMode(b)) : std::nullopt;
}

Val softRoundToWhole(Builder &b, Val x, RoundingMode mode, bool quiet) {
  const Format format(x.type);
  const Type ints = x.type.asInt();
  const Val magnitude = magnitudeOf(b, x);

  // From one up, `unit` is the bit of the magnitude that has the weight one. Below one, all is
  // dropped, and the step up is to the magnitude of one itself.
  const Val isSmall = compareWith(b, Cond::LT, magnitude, format.powerOfTwo(0));
  const Val field = b.zext(b.srl(magnitude, format.fractionBits()), std::min(format.bits, 32U));
  const Val places = b.sub(b.constant(field.type, format.bias() + format.fractionBits()), field);
  const Val unit = b.shl(b.constant(ints, 1), clamp(b, places, 0, format.fractionBits()));
  const Val whole = b.select(isSmall, b.constant(ints, 0), b.bitAnd(magnitude, b.neg(unit)));
  Val rounded = whole;
  if (mode != RoundingMode::TowardZero) {
    const Cut cut{.negative = isNegative(b, x),
                  .odd = compareWith(b, Cond::NE, b.bitAnd(whole, unit), 0),
                  .rest = b.bitXor(magnitude, whole),
                  .half = b.select(isSmall, b.constant(ints, format.powerOfTwo(-1)),
                                   b.srl(applyWith(b, Op::Add, unit, 1), 1))};
    const Val step = b.select(isSmall, b.constant(ints, format.powerOfTwo(0)), unit);
    const Val up = roundsUp(b, mode, cut, quiet);
    rounded = b.add(whole, b.select(up, step, b.constant(ints, 0)));
  }
  if (b.isStrict()) {
    const Val signaling = isSignaling(b, x);
    raiseWhen(b, Exception::Invalid, signaling);
    rounded = b.select(signaling, b.constant(ints, format.quietNaN()), rounded);
  }
  return fromMagnitude(b, x.type, isNegative(b, x), rounded);
}

} // namespace lanefit::floats
