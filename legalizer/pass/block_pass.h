// The one forward pass over a block.
#pragma once

#include "legalizer/pass/driver.h"
#include "legalizer/pass/hooks.h"

namespace lanefit {

/// The parts of each value of an input block, as `Trace::parts` lists them.
using TracedParts = std::vector<std::vector<PartValue>>;

class BlockPass {
public:
  BlockPass(const TargetSpec &target, const Options &options) : b(target, options), driver(b) {}

  Hooks hooks;

  /// `surroundings` must last until the function's last block is done. The others are as for
  /// `Emitter::startFunction`.
  void startFunction(const Surroundings &surroundings, Trace *trace, bool isLent,
                     uint32_t unrollLimit);
  /// Whether the blocks so far have loops or branches that are still to be cut out.
  bool hasRegions() const { return b.hasRegions(); }
  /// Legalizes the graph of the block at a position into `out`, whose memory it reuses.
  llvm::Error run(uint32_t block, const Graph &graph, llvm::ArrayRef<Param> params, Graph &out,
                  TracedParts *traced);

private:
  using Roots = llvm::SmallVector<Value, 8>;

  void visitUpTo(InputValue end);
  Roots visitDump();
  Roots visitBlock(uint32_t block);
  void finish(uint32_t block, llvm::ArrayRef<Value> roots, Graph &out, TracedParts *traced);
  TracedParts traceParts();
  Type typeToName(InputValue node);
  llvm::Error explain(const Refusal &refusal);

  Builder b;
  Driver driver;
  const Surroundings *around = nullptr;
};

} // namespace lanefit
