// Shared values that no block reads.
#include "dag/sharing.h"
#include "legalizer/combine/passes.h"

#include "llvm/ADT/BitVector.h"

namespace lanefit {
namespace {

/// For each block, which of its shared values some terminator depends on.
std::vector<llvm::BitVector> findRead(const Function &function) {
  std::vector<llvm::BitVector> read(function.blocks.size());
  std::vector<llvm::BitVector> live(function.blocks.size());
  llvm::SmallVector<std::pair<uint32_t, Value>, 64> pending;
  const auto reach = [&](uint32_t block, Value value) {
    if (const Value node = function.blocks[block].graph.nodeOf(value); !live[block][node]) {
      live[block].set(node);
      pending.push_back({block, node});
    }
  };
  for (uint32_t block = 0; block < read.size(); ++block) {
    const Graph &graph = function.blocks[block].graph;
    read[block].resize(graph.shared().size());
    live[block].resize(graph.size());
    reach(block, graph.roots().front());
  }
  while (!pending.empty()) {
    const auto [block, node] = pending.pop_back_val();
    const Graph &graph = function.blocks[block].graph;
    for (const Value operand : graph.operands(node))
      reach(block, operand);
    if (graph[node].op == Op::Shared) {
      const auto [home, position] = graph.sharedRef(node);
      read[home].set(position);
      reach(home, function.blocks[home].graph.shared()[position]);
    }
  }
  return read;
}

} // namespace

void redirectShared(Rewriter &out, llvm::function_ref<SharedRef(SharedRef)> moved) {
  out.run([&](Value node) {
    if (out.from[node].op != Op::Shared)
      return;
    if (const SharedRef old = out.from.sharedRef(node); pack(moved(old)) != pack(old))
      out.replace(out.remake(out.from.type(node), pack(moved(old))));
  });
}

void dropUnreadValues(Draft &draft) {
  if (!hasSharedValues(draft.function()))
    return;
  const std::vector<llvm::BitVector> read = findRead(draft.function());
  if (all_of(read, [](const llvm::BitVector &values) { return values.all(); }))
    return;
  // The position that each shared value has once the unread ones are gone.
  std::vector<std::vector<uint32_t>> positions;
  for (const llvm::BitVector &values : read) {
    positions.emplace_back(values.size(), NoValue);
    for (uint32_t next = 0; const unsigned position : values.set_bits())
      positions.back()[position] = next++;
  }
  for (uint32_t block = 0; block < draft.blockCount(); ++block) {
    Rewriter out(draft.graph(block));
    redirectShared(out, [&](SharedRef old) {
      return SharedRef{old.block, positions[old.block][old.position]};
    });
    llvm::SmallVector<Value> roots{out[out.from.roots().front()].id()};
    for (const unsigned position : read[block].set_bits())
      roots.push_back(out[out.from.shared()[position]].id());
    if (out.hasChanged() || !read[block].all())
      draft.commit(block, out, roots);
  }
}

} // namespace lanefit
