// What casts make of constant vectors.
#pragma once

#include "dag/match.h"

#include <optional>

namespace lanefit {

/// A lane-wise cast between vectors.
struct LaneCast {
  Op op;
  Type from;
  Type to;
  uint64_t immediate;
};

/// What a cast makes of constants; nothing if it depends on more than they do.
std::optional<ConstantLanes> castConstants(const LaneCast &cast, ConstantLanes constants);
/// The value of a node that is a lane-wise cast of a constant vector.
std::optional<ConstantLanes> castConstants(const Graph &graph, Value node);

} // namespace lanefit
