// The float routines of compiler-rt, libgcc and the C library. Everything here takes scalars, and
// gives no value if the routine does not exist on the target or is marked absent. For a strict
// node, a routine that ignores the floating-point environment counts as absent.
#pragma once

#include "legalizer/values/builder.h"

namespace lanefit::floats {

/// The note of a refusal that routines which honour the environment would have avoided.
constexpr const char *StrictRoutinesNote =
    R"(if the library follows the rounding mode and raises exceptions, or the machine has )"
    R"(neither, say so with "strictRoutines" in the target file)";

/// Whether `callMath` has a routine for this operation.
bool hasRoutine(const Builder &b, Op op, Type type);

/// Arithmetic or a math function. An exponent operand must fit an `int`.
Out callMath(Builder &b, const Inst &inst);
/// Extends or rounds.
Val callResize(Builder &b, Val x, Type type);
/// The narrowest integer of at least `bits` that routines convert to and from `real`, or none.
Type routineInteger(const Builder &b, Type real, uint32_t bits);
/// One of the four conversions between a float and its `routineInteger`.
Val callConversion(Builder &b, Op op, Val x, Type type);
/// `lround` or `lrint`, or the `ll` form if `bits` need it. The result has the routine's type.
Val callRoundToInteger(Builder &b, bool toNearestAway, Val x, uint32_t bits);
/// For the conditions that one routine decides: all but `ONE`, `UEQ` and the constant ones.
/// Those that tell less from greater signal on every NaN, and the others are quiet.
Val callCompare(Builder &b, Cond cond, Val x, Val y);

} // namespace lanefit::floats
