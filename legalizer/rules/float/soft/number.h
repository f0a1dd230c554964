// Floats taken apart into integers, and put together again with one rounding.
#pragma once

#include "legalizer/rules/float/soft/environment.h"

namespace lanefit::floats {

constexpr uint32_t ExponentBits = 32;

/// A value with more range and precision than its format. Where it is finite, its magnitude is
/// `significand` times a power of two that gives the top bit the weight two to the `exponent`.
/// The lowest bits may be *sticky*: not zero if anything further down was not.
struct Number {
  Val negative;
  Val exponent;
  Val significand;
  Val infinite;
  Val nan;     ///< Takes precedence over `infinite`.
  Val invalid; ///< Whether making it was an invalid operation. Kept only for strict nodes.

  uint32_t width() const { return significand.type.bits(); }
};

/// The significand is as wide as the float. A signaling NaN counts as invalid.
Number unpack(Builder &b, Val x);
/// Makes the significand's top bit one. A zero gets an exponent below every other number's.
Number normalize(Builder &b, Number n);
/// Rounds a normalized number to a float, and raises what a strict node should.
Val pack(Builder &b, Type type, const Number &n, RoundingMode mode);

/// Sets the lowest bit of `x` where `lost` is not zero.
Val stick(Builder &b, Val x, Val lost);
/// Shifts right by any unsigned amount, keeping a sticky bit. The top bit must be clear.
Val shiftRightSticky(Builder &b, Val x, Val amount);

} // namespace lanefit::floats
