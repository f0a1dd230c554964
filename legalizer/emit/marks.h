// Loops and branches while they are still in one graph.
//
// A region is a stretch of the graph between marks. It holds the nodes there that depend on its
// opening mark; the others run before it. So a body can use any outer value as it is, what does not
// change from one iteration to the next is done once, and a region that nothing needs is swept like
// any node. `outlineRegions` then cuts the block at the marks, and none is left in the output.
#pragma once

#include "lanefit/graph.h"

namespace lanefit {

/// An `Op::Mark` node has one of these as its immediate. Those that open or close a
/// region take a chain first, and give one.
enum class Mark : uint64_t {
  None,
  LoopStart, ///< Opens the body of a loop.
  State,     ///< `(start, initial)`: a value that the loop carries.
  LoopEnd,   ///< `(chain, again, each state, what each is in the next iteration)`.
  Then,      ///< `(chain, condition)`: opens the first arm of a branch.
  Else,      ///< Closes the first arm and opens the second.
  Join,      ///< Closes the second arm.
  Input,     ///< `(opening mark, value)`: the value, such that its users belong to the arm.
  Result,    ///< `(closing mark, value)` after a loop; after a branch, with a value for each arm.
};

/// Set in the immediate of a `LoopEnd` or `Then` that has the opposite of its condition.
constexpr uint64_t NegatedMark = 0x100;

inline Mark markOf(const Graph &graph, Value node) {
  return graph[node].op == Op::Mark ? static_cast<Mark>(graph.immediate(node) & ~NegatedMark)
                                    : Mark::None;
}

} // namespace lanefit
