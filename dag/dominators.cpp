// Dominators by the algorithm of Lengauer and Tarjan, with path compression and no recursion.
#include "dag/flow.h"

#include <numeric>

namespace lanefit {
namespace {

/// The part of the search tree that has been handled, with each number's semidominator.
class Forest {
public:
  explicit Forest(size_t size) : semi(size), ancestors(size, NoBlock) {
    std::iota(semi.begin(), semi.end(), 0);
    least = semi;
  }

  void link(uint32_t parent, uint32_t child) { ancestors[child] = parent; }

  /// The number with the least semidominator on the way up to, but not including, the root.
  uint32_t leastAbove(uint32_t number) {
    for (uint32_t at = number; ancestors[at] != NoBlock && ancestors[ancestors[at]] != NoBlock;
         at = ancestors[at])
      path.push_back(at);
    while (!path.empty()) {
      const uint32_t at = path.pop_back_val();
      if (semi[least[ancestors[at]]] < semi[least[at]])
        least[at] = least[ancestors[at]];
      ancestors[at] = ancestors[ancestors[at]];
    }
    return least[number];
  }

  std::vector<uint32_t> semi;

private:
  std::vector<uint32_t> ancestors;
  std::vector<uint32_t> least;
  llvm::SmallVector<uint32_t> path;
};

} // namespace

/// For each number of the flow's search, that of its immediate dominator.
std::vector<uint32_t> Dominators::immediateDominators(const Flow &flow) {
  const auto count = static_cast<uint32_t>(flow.blocks.size());
  Forest forest(count);
  std::vector<llvm::SmallVector<uint32_t, 2>> semidominated(count);
  std::vector<uint32_t> dominators(count);
  for (uint32_t number = count; --number > 0;) {
    uint32_t &semi = forest.semi[number];
    for (const uint32_t from : flow.predecessors(flow.blocks[number]))
      semi = std::min(semi, forest.semi[forest.leastAbove(flow.numbers[from])]);
    semidominated[semi].push_back(number);
    const uint32_t parent = flow.parents[number];
    forest.link(parent, number);
    for (const uint32_t below : semidominated[parent]) {
      const uint32_t least = forest.leastAbove(below);
      dominators[below] = forest.semi[least] < forest.semi[below] ? least : parent;
    }
    semidominated[parent].clear();
  }
  for (uint32_t number = 1; number < count; ++number)
    if (dominators[number] != forest.semi[number])
      dominators[number] = dominators[dominators[number]];
  return dominators;
}

Dominators::Dominators(const Flow &flow) : subtrees(flow.numbers.size()) {
  if (subtrees.empty())
    return;
  // A dominator has a lower number than the blocks that it dominates.
  const std::vector<uint32_t> dominators = immediateDominators(flow);
  std::vector<uint32_t> sizes(dominators.size(), 1);
  for (size_t number = sizes.size(); --number > 0;)
    sizes[dominators[number]] += sizes[number];
  std::vector<uint32_t> nextFree(sizes.size());
  for (size_t number = 0; number < sizes.size(); ++number) {
    uint32_t &next = nextFree[dominators[number]];
    const uint32_t first = std::exchange(next, next + sizes[number]);
    subtrees[flow.blocks[number]] = {first, sizes[number]};
    nextFree[number] = first + 1;
  }
}

} // namespace lanefit
