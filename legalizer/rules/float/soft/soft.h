// Float operations as integer operations, for when there is neither an instruction nor a routine.
//
// Integer operations neither raise exceptions nor see the rounding mode. For a strict node, a
// *witness* does both: a strict operation in a format that the target or its library does have,
// on operands chosen to round the same way or to raise the same exception.
#pragma once

#include "legalizer/rules/float/format.h"

namespace lanefit::floats {

using llvm::RoundingMode;

enum class Exception : uint8_t { Invalid, DivideByZero, Overflow, Underflow, Inexact };

/// Raises an exception if any lane of `when` is set. Overflow and underflow raise inexact too.
void raiseWhen(Builder &b, Exception exception, Val when);

/// The mode of the operation in hand: `Dynamic` if it is strict, and otherwise to nearest.
inline RoundingMode currentMode(const Builder &b) {
  return b.isStrict() ? RoundingMode::Dynamic : RoundingMode::NearestTiesToEven;
}

/// A value that has been cut short.
struct Cut {
  Val negative;
  Val odd;  ///< Whether the last bit that is kept is set.
  Val rest; ///< The bits that are dropped.
  Val half; ///< What `rest` is at a tie. It is not zero.
};

/// Whether the magnitude must grow by one unit. In the `Dynamic` mode this raises inexact where
/// something is dropped, unless `quiet`.
Val roundsUp(Builder &b, RoundingMode mode, const Cut &cut, bool quiet = false);

/// Whether `x - x` is negative, as it is when rounding downward.
Val cancelsToNegative(Builder &b, Type shape);

// Floats taken apart into integers, and put together again with one rounding: number.cpp.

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
  uint32_t wholeBits = 0; ///< If not zero, it is known to be an integer of so many bits.

  uint32_t width() const { return significand.type.bits(); }
};

/// The significand is as wide as the float. A signaling NaN counts as invalid.
Number unpack(Builder &b, Val x);
/// Makes the significand's top bit one. A zero gets an exponent below every other number's.
Number normalize(Builder &b, Number n);
/// Rounds a normalized number to a float, and raises what a strict node should.
Val pack(Builder &b, Type type, const Number &n, RoundingMode mode);
/// The same for an unsigned integer times two to the `scale`, which has at most `bits` bits.
Val packWhole(Builder &b, Type type, Val negative, Val digits, Val scale, uint32_t bits);

/// Sets the lowest bit of `x` where `lost` is not zero.
Val stick(Builder &b, Val x, Val lost);
/// Shifts right by any unsigned amount, keeping a sticky bit. The top bit must be clear.
Val shiftRightSticky(Builder &b, Val x, Val amount);

// Operations, for any format and shape.

/// Add, subtract, multiply, divide, `fma`, square root, `ldexp` and `frexp` on formats of at least
/// 32 bits. Gives no value for any other operation.
Out softArithmetic(Builder &b, const Inst &inst);

/// The mode in which `floor` or one of its kin rounds; nothing for any other operation.
std::optional<RoundingMode> modeToWhole(const Builder &b, Op op);
/// Rounds to a whole number. `quiet` is as for `roundsUp`.
Val softRoundToWhole(Builder &b, Val x, RoundingMode mode, bool quiet);

Val softResize(Builder &b, Val x, Type type, RoundingMode mode);
Val softFromInteger(Builder &b, Val x, Type type, bool isSigned);
Val softToInteger(Builder &b, Val x, Type type, bool isSigned);
/// Whether `x`, rounded toward zero, is an integer of this width. Raises nothing.
Val fitsInteger(Builder &b, Val x, uint32_t bits, bool isSigned);

} // namespace lanefit::floats
