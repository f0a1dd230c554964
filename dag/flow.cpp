#include "dag/flow.h"

#include "dag/control.h"

#include <numeric>

namespace lanefit {

Flow::Flow(const Function &function)
    : edgeCounts(function.blocks.size()), numbers(function.blocks.size(), NoBlock) {
  if (function.blocks.empty())
    return;
  const Lists after = findSuccessors(function);
  search(after);
  findPredecessors(after);
}

/// Names each successor once, and counts all edges on the way.
Flow::Lists Flow::findSuccessors(const Function &function) {
  Lists after;
  after.starts.resize(numbers.size() + 1);
  after.items.reserve(2 * numbers.size());
  std::vector<uint32_t> lastBefore(numbers.size(), NoBlock);
  for (uint32_t block = 0; block < numbers.size(); ++block) {
    if (const Graph &graph = function.blocks[block].graph; !graph.roots().empty())
      for (const EdgeRecord edge : unpackEdges(graph, graph.roots().front())) {
        ++edgeCounts[edge.block];
        if (std::exchange(lastBefore[edge.block], block) != block)
          after.items.push_back(edge.block);
      }
    after.starts[block + 1] = static_cast<uint32_t>(after.items.size());
  }
  return after;
}

void Flow::search(const Lists &after) {
  blocks.reserve(numbers.size());
  parents.reserve(numbers.size());
  llvm::SmallVector<std::pair<uint32_t, uint32_t>, 64> pending{{0, 0}};
  while (!pending.empty()) {
    const auto [block, parent] = pending.pop_back_val();
    if (isReachable(block))
      continue;
    numbers[block] = static_cast<uint32_t>(blocks.size());
    blocks.push_back(block);
    parents.push_back(parent);
    for (const uint32_t next : after[block])
      pending.push_back({next, numbers[block]});
  }
}

/// A counting sort of the edges by where they lead. Each list is filled from its end.
void Flow::findPredecessors(const Lists &after) {
  const auto forEachEdge = [&](auto visit) {
    for (auto from = static_cast<uint32_t>(numbers.size()); from-- > 0;)
      for (const uint32_t to : after[from])
        if (isReachable(from) || !isReachable(to))
          visit(from, to);
  };
  before.starts.resize(numbers.size() + 1);
  forEachEdge([&](uint32_t, uint32_t to) { ++before.starts[to]; });
  std::partial_sum(before.starts.begin(), before.starts.end(), before.starts.begin());
  before.items.resize(before.starts.back());
  forEachEdge([&](uint32_t from, uint32_t to) { before.items[--before.starts[to]] = from; });
}

} // namespace lanefit
