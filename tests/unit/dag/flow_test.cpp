#include "dag/control.h"
#include "dag/flow.h"
#include "lanefit/builder.h"

#include <gtest/gtest.h>

#include <random>

namespace lanefit {
namespace {

Function randomFlow(std::mt19937 &random, uint32_t blocks) {
  const DataModel model;
  FunctionBuilder b(model, "f", {}, {});
  for (uint32_t block = 1; block < blocks; ++block)
    b.addBlock("");
  for (uint32_t block = 0; block < blocks; ++block) {
    b.setBlock(block);
    std::vector<Successor> next(random() % 4);
    for (Successor &edge : next)
      edge.block = 1 + (random() % (blocks - 1));
    next.empty() ? b.ret() : b.jumpIndirect(b.global(model.pointer(), "label"), next);
  }
  return llvm::cantFail(b.finish());
}

/// The blocks that can be reached without passing one of them.
std::vector<bool> reachedWithout(const Function &function, uint32_t avoided) {
  std::vector<bool> reached(function.blocks.size());
  for (std::vector<uint32_t> pending{0}; !pending.empty();) {
    const uint32_t block = pending.back();
    pending.pop_back();
    if (block == avoided || reached[block])
      continue;
    reached[block] = true;
    for (const Edge &edge : edgesOf(function.blocks[block]))
      pending.push_back(edge.block);
  }
  return reached;
}

TEST(Flow, DominatorsAreThoseOfTheDefinition) {
  for (uint32_t seed = 0; seed < 400; ++seed) {
    std::mt19937 random(seed);
    const uint32_t blocks = 2 + (seed % 23);
    const Function function = randomFlow(random, blocks);
    const Flow flow(function);
    const Dominators dominators(flow);
    const std::vector<bool> reachable = reachedWithout(function, NoBlock);
    for (uint32_t dominator = 0; dominator < blocks; ++dominator) {
      ASSERT_EQ(flow.isReachable(dominator), reachable[dominator]) << seed;
      const std::vector<bool> reached = reachedWithout(function, dominator);
      for (uint32_t block = 0; block < blocks; ++block)
        ASSERT_EQ(dominators.dominates(dominator, block), !reached[block]) << seed;
    }
  }
}

TEST(Flow, ListsPredecessorsOnceAndCountsEveryEdge) {
  for (uint32_t seed = 0; seed < 400; ++seed) {
    std::mt19937 random(seed);
    const uint32_t blocks = 2 + (seed % 23);
    const Function function = randomFlow(random, blocks);
    const Flow flow(function);
    const std::vector<bool> reachable = reachedWithout(function, NoBlock);
    for (uint32_t block = 0; block < blocks; ++block) {
      std::vector<uint32_t> before;
      uint32_t total = 0;
      for (uint32_t from = 0; from < blocks; ++from) {
        const auto edges = llvm::count_if(edgesOf(function.blocks[from]),
                                          [&](const Edge &edge) { return edge.block == block; });
        total += edges;
        if (edges != 0 && (reachable[from] || !reachable[block]))
          before.push_back(from);
      }
      ASSERT_EQ(flow.predecessors(block).vec(), before) << seed;
      ASSERT_EQ(flow.edgesInto(block), total) << seed;
    }
  }
}

} // namespace
} // namespace lanefit
