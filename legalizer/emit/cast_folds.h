// The rewrites of casts that apply both to the input and to the nodes that rules make.
#pragma once

#include "dag/match.h"
#include "targets/spec.h"

namespace lanefit {

/// What a lane-wise cast makes of constants; nothing if it depends on more than they do.
std::optional<ConstantLanes> castConstants(Op op, Type from, Type to, uint64_t immediate,
                                           std::optional<ConstantLanes> constants);

/// If `wide` is arithmetic whose `fp_round` to `narrow` can be done in that format, the flags that
/// it keeps there. Each operand is then an `fp_extend` from `narrow`, or has `exactConstants`.
std::optional<Flags> narrowArithmeticFlags(Match wide, Type narrow, const TargetSpec &target);
/// The lanes of a float constant in a narrower format, if all are exact in it.
std::optional<ConstantLanes> exactConstants(Match x, Type narrow);

} // namespace lanefit
