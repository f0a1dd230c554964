// Shared values that no block reads.
#include "dag/sharing.h"
#include "legalizer/combine/passes.h"

namespace lanefit {
namespace {

using Counts = llvm::SmallVector<uint32_t, 6>;

/// Like `useCounts`, but the uses of all results of a node count for its first.
Counts countUses(const Graph &graph) {
  Counts uses(graph.size());
  for (Value node = 0; node <= graph.size(); ++node)
    for (const Value value : node < graph.size() ? graph.operands(node) : graph.roots())
      ++uses[graph.nodeOf(value)];
  return uses;
}

/// For each block, how many leaves that stay read each of its shared values. Nearly all stay, so
/// this starts from the values without a reader, and follows only what dies with them.
std::vector<Counts> countReaders(llvm::ArrayRef<Block> blocks) {
  std::vector<Counts> readers;
  for (const Block &block : blocks)
    readers.emplace_back(block.graph.shared().size(), 1);
  for (const Block &block : blocks)
    forEachShared(block.graph, [&](Value, SharedRef ref) { ++readers[ref.block][ref.position]; });
  llvm::SmallVector<std::pair<uint32_t, Value>, 64> lostUses;
  const auto loseReader = [&](SharedRef ref) {
    if (--readers[ref.block][ref.position] == 0)
      lostUses.push_back({ref.block, blocks[ref.block].graph.shared()[ref.position]});
  };
  for (uint32_t block = 0; block < blocks.size(); ++block)
    for (uint32_t position = 0; position < readers[block].size(); ++position)
      loseReader({block, position}); // Counts start one too high, to find the zeros here.
  for (std::vector<Counts> uses(lostUses.empty() ? 0 : blocks.size()); !lostUses.empty();) {
    const auto [block, value] = lostUses.pop_back_val();
    const Graph &graph = blocks[block].graph;
    const Value node = graph.nodeOf(value);
    if (uses[block].empty())
      uses[block] = countUses(graph);
    if (--uses[block][node] != 0)
      continue;
    for (const Value operand : graph.operands(node))
      lostUses.push_back({block, operand});
    if (graph[node].op == Op::Shared)
      loseReader(graph.sharedRef(node));
  }
  return readers;
}

} // namespace

void dropUnreadValues(Draft &draft) {
  std::vector<Block> &blocks = draft.edit().blocks;
  std::vector<Counts> positions = countReaders(blocks);
  if (none_of(positions, [](const Counts &readers) { return contains(readers, 0U); }))
    return;
  // The loop overwrites each count of readers with the value's new position among those shared.
  for (uint32_t block = 0; block < blocks.size(); ++block) {
    Graph &graph = blocks[block].graph;
    llvm::SmallVector<Value, 16> roots{graph.roots().front()};
    for (const auto [position, value] : llvm::zip_equal(positions[block], graph.shared()))
      if (std::exchange(position, roots.size() - 1) != 0)
        roots.push_back(value);
    if (roots.size() != graph.roots().size()) {
      GraphWriter(graph).setRoots(roots);
      draft.sweep(block);
    }
  }
  for (Block &block : blocks)
    redirectShared(block.graph,
                   [&](SharedRef &ref) { ref.position = positions[ref.block][ref.position]; });
}

} // namespace lanefit
