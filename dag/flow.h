// The control flow of a function: which blocks lead to a block, and which dominate it.
#pragma once

#include "lanefit/function.h"

namespace lanefit {

class Flow {
public:
  /// Every edge of the function must lead to one of its blocks.
  explicit Flow(const Function &function);

  /// Whether a path leads from the entry to the block.
  bool isReachable(uint32_t block) const { return numbers[block] != NoBlock; }
  /// The blocks with an edge to this one, each once, in the function's order. If this block is
  /// reachable, the unreachable ones are left out.
  llvm::ArrayRef<uint32_t> predecessors(uint32_t block) const { return before[block]; }
  /// The number of all edges that lead to a block.
  uint32_t edgesInto(uint32_t block) const { return edgeCounts[block]; }

private:
  friend class Dominators;

  /// A list of blocks for each block, all laid end to end.
  struct Lists {
    llvm::ArrayRef<uint32_t> operator[](uint32_t block) const {
      return {items.data() + starts[block], items.data() + starts[block + 1]};
    }
    std::vector<uint32_t> starts;
    std::vector<uint32_t> items;
  };

  Lists findSuccessors(const Function &function);
  void search(const Lists &after);
  void findPredecessors(const Lists &after);

  Lists before;
  std::vector<uint32_t> edgeCounts;
  // The reachable blocks are numbered in the order in which a depth-first search finds them.
  std::vector<uint32_t> numbers; ///< By block.
  std::vector<uint32_t> blocks;  ///< By number.
  std::vector<uint32_t> parents; ///< By number, as numbers.
};

/// Which blocks dominate which. `Flow` leaves this out, since only the checks of input need it.
class Dominators {
public:
  explicit Dominators(const Flow &flow);

  /// Whether every path from the entry to `block` passes `dominator`. That holds of any
  /// `dominator` if there is no such path.
  bool dominates(uint32_t dominator, uint32_t block) const {
    return subtrees[block].size == 0 ||
           subtrees[block].first - subtrees[dominator].first < subtrees[dominator].size;
  }

private:
  /// The numbers that a block and those it dominates have in a walk of the dominator tree.
  struct Subtree {
    uint32_t first = 0;
    uint32_t size = 0;
  };

  static std::vector<uint32_t> immediateDominators(const Flow &flow);

  std::vector<Subtree> subtrees;
};

} // namespace lanefit
