// Rounding modes and exceptions for arithmetic that is done on integers.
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

} // namespace lanefit::floats
