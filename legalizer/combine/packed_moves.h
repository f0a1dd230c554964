// Vectors whose lanes share bytes, and only move between memory and scalars, stay integers.
#pragma once

#include "lanefit/graph.h"
#include "targets/spec.h"

#include <optional>

namespace lanefit::combine {

/// Whether the lanes of a type share bytes in memory.
inline bool isPacked(Type type) {
  return type.bits() % 8 != 0 && type.isVector() && !type.isScalable();
}
/// Whether a node of such a type could be the first to stay an integer.
bool mayStartPackedBits(const Node &node, const TargetSpec &target);

/// The block with those vectors as integers, or nothing if it has none. `renumbered` receives the
/// new number of each value, or `NoValue`.
std::optional<Graph> keepPackedBits(const Graph &graph, const TargetSpec &target,
                                    llvm::SmallVectorImpl<Value> &renumbered);

} // namespace lanefit::combine
