// Between the bits of a float and its number, also in the formats that `APFloat` lacks.
#include "dag/formats.h"

#include <algorithm>
#include <cmath>

namespace lanefit {
namespace {

using llvm::APFloat;
using llvm::APInt;
using llvm::RoundingMode;

/// Whether a magnitude that lies `rest` of a step above the number `below` is rounded up.
bool goesUp(RoundingMode mode, bool isNegative, uint64_t below, double rest) {
  switch (mode) {
  case RoundingMode::TowardZero:
    return false;
  case RoundingMode::TowardPositive:
  case RoundingMode::TowardNegative:
    return rest != 0 && isNegative == (mode == RoundingMode::TowardNegative);
  case RoundingMode::NearestTiesToAway:
    return rest >= 0.5;
  default:
    return rest > 0.5 || (rest == 0.5 && below % 2 != 0);
  }
}

/// Rounds a double to a format in which every magnitude is a finite number.
FloatBits encode(const APFloat &value, const FloatFormat &format, RoundingMode mode) {
  assert(format.specials == Specials::ZeroNaN || format.specials == Specials::None);
  const uint64_t signBit = uint64_t{1} << (format.bits - 1);
  const uint64_t sign = value.isNegative() && !value.isNaN() ? signBit : 0;
  const APInt largest(format.bits, sign | (signBit - 1));
  const APInt beyond = format.hasNaN() ? APInt(format.bits, signBit) : largest;
  if (!value.isFinite())
    return {beyond, value.isNaN() ? APFloat::opOK : APFloat::opInexact};

  // Magnitudes count the steps from zero. Each exponent has as many, and the subnormals too.
  const int fraction = static_cast<int>(format.precision) - 1;
  const int exponent = std::max(ilogb(value), format.leastExponent());
  const double steps = std::ldexp(std::abs(value.convertToDouble()), fraction - exponent);
  const double rest = steps - std::floor(steps);
  uint64_t magnitude = (static_cast<uint64_t>(exponent - format.leastExponent()) << fraction) +
                       static_cast<uint64_t>(steps);
  magnitude += goesUp(mode, sign != 0, magnitude, rest) ? 1 : 0;
  if (magnitude >= signBit)
    return {goesUp(mode, sign != 0, 0, 1) ? beyond : largest,
            APFloat::opOverflow | APFloat::opInexact};
  const unsigned tiny = magnitude >> fraction == 0 ? APFloat::opUnderflow : APFloat::opOK;
  return {APInt(format.bits, magnitude != 0 || format.hasNegativeZero() ? sign | magnitude : 0),
          rest != 0 ? tiny | APFloat::opInexact : 0U};
}

} // namespace

APFloat asFloat(const APInt &bits, Type type) {
  const FloatFormat &format = floatFormat(type);
  if (format.semantics != nullptr)
    return {format.semantics(), bits};
  if (!format.hasNegativeZero() && bits.isSignMask())
    return APFloat::getQNaN(semantics(type));
  const int fraction = static_cast<int>(format.precision) - 1;
  const auto magnitude = static_cast<int>(bits.extractBitsAsZExtValue(format.bits - 1, 0));
  const int doublings = std::max((magnitude >> fraction) - 1, 0);
  const double size = std::ldexp(magnitude - (doublings << fraction),
                                 format.leastExponent() + doublings - fraction);
  return APFloat(bits.isNegative() ? -size : size);
}

APFloat largestFloat(Type type) {
  return floatFormat(type).semantics != nullptr
             ? APFloat::getLargest(semantics(type))
             : asFloat(APInt::getSignedMaxValue(type.bits()), type);
}

FloatBits roundFloat(Type type, RoundingMode mode, FloatMaker make) {
  APFloat value(semantics(type));
  const unsigned status = make(value, mode);
  if (floatFormat(type).semantics != nullptr)
    return {value.bitcastToAPInt(), status};
  // A double that is cut short and made odd stays on the same side of every narrower number and
  // tie.
  if ((status & APFloat::opInexact) != 0) {
    make(value, RoundingMode::TowardZero);
    value = APFloat(semantics(type), value.bitcastToAPInt() | 1);
  }
  FloatBits result = encode(value, floatFormat(type), mode);
  // A division by zero is exact, and so is the NaN that stands for its infinity.
  const bool isExact = (status & APFloat::opDivByZero) != 0 && floatFormat(type).hasNaN();
  result.status = isExact ? status : status | result.status;
  return result;
}

APInt floatBits(const APFloat &value, Type type, RoundingMode mode) {
  const auto convert = [&](APFloat &result, RoundingMode direction) {
    bool isInexact = false;
    result = value;
    return result.convert(semantics(type), direction, &isInexact);
  };
  return roundFloat(type, mode, convert).bits;
}

APInt floatBits(const APInt &whole, bool isSigned, Type type, RoundingMode mode) {
  const auto convert = [&](APFloat &result, RoundingMode direction) {
    return result.convertFromAPInt(whole, isSigned, direction);
  };
  return roundFloat(type, mode, convert).bits;
}

} // namespace lanefit
