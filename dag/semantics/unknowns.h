// The opaque nodes that may explain a difference, so that they hide only what depends on them.
#pragma once

#include "dag/semantics/plan.h"

#include "llvm/ADT/DenseSet.h"

namespace lanefit::eval {

/// What an opaque node may do, as far as its form tells.
enum class Reach : uint8_t {
  Nothing,  ///< It only marks a place for LLVM's own use.
  Computes, ///< It gives values.
  Loads,    ///< It gives values, and says that it reads memory.
  Branches, ///< It chooses the next block.
  Stores,   ///< It says that it writes memory, or that its read is volatile or atomic.
  Anything, ///< As a call may.
};
Reach reachOf(const Graph &graph, Value node);

/// Whether a node is a dump's `br`.
bool isJump(const Graph &graph, Value node);

struct Unknowns {
  /// The signatures of the nodes that cannot be paired, since one graph has more than the other.
  llvm::DenseSet<uint64_t> lone;
  bool hideReads = false;   ///< The first graph has a load that the second may do in other nodes.
  bool hideBranch = false;  ///< One of those may choose the next block.
  bool hideEffects = false; ///< One of those may write memory or registers.
};

} // namespace lanefit::eval
