// An opcode applied to one lane. Vectors, reductions, atomics and routines all come down to this.
#pragma once

#include "dag/semantics/machine.h"

namespace lanefit::eval {

/// Here booleans are always `i1`, and only the elements of the types count.
struct Operation {
  Op op;
  Flags flags = Flags::None;
  Type type{};   ///< Of the first result.
  Type second{}; ///< Of the second, if there is one.
  Type from{};   ///< Of the first operand.
  uint64_t immediate = 0;
  Type last{}; ///< Of the last operand, where it can be another float than the first.
};

// Bits of the immediate of an `fminnum` or `fmaxnum` that promises less than the node does.
/// It may give either of 0 and -0, as C's `fmin` may.
constexpr uint64_t EitherZero = 1;
/// It may give anything for a signalling NaN. C libraries differ there, and in a reduction the
/// result depends on the order of the steps.
constexpr uint64_t OpenOnSignalling = 2;

/// The first result, and the second if there is one.
using LanePair = std::pair<Lane, Lane>;
using Operands = ArrayRef<const Lane *>;

LanePair apply(Machine &machine, const Operation &operation, Operands in);
inline Lane apply(Machine &machine, const Operation &operation, const Lane &a, const Lane &b) {
  return apply(machine, operation, {&a, &b}).first;
}

/// The result of an integer operation, as if its operands had no vague bits.
LanePair computeInteger(Machine &machine, const Operation &operation, Operands in);
/// The same where the operands or results are floats. A NaN may have a vague payload.
LanePair computeFloat(Machine &machine, const Operation &operation, Operands in);

/// As `apply`, where one of the types is a pair of doubles.
LanePair applyToPairs(Machine &machine, Operation operation, Operands in);

inline LanePair single(Lane lane) { return {std::move(lane), Lane()}; }

/// Makes poison of each result that the operation has.
void poisonIf(Machine &machine, const Operation &operation, Flag when, LanePair &results);

/// Lets an operation give any float and raise any exception. That is for a replay, where a real
/// library computes it and rounds in its own way.
void leaveToLibrary(Machine &machine, const Operation &operation, LanePair &results);

/// Whether a condition holds of two ordered values.
inline Flag holds(Cond cond, Flag less, Flag equal) {
  const auto asks = [&](unsigned outcome) { return (static_cast<unsigned>(cond) & outcome) != 0; };
  return ite(equal, asks(1), ite(less, asks(4), asks(2)));
}

/// The least or the greatest integer of a width.
inline Bits extremeOf(unsigned width, bool isSigned, Flag least) {
  Bits bits = Bits::spread(!least, width);
  if (isSigned)
    bits.insert(Bits::count(least), width - 1);
  return bits;
}

} // namespace lanefit::eval
