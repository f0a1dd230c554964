// Legalization proper: one forward pass over each block.
#pragma once

#include "legalizer/emit/draft.h"
#include "legalizer/pass/driver.h"
#include "legalizer/pass/hooks.h"

namespace lanefit {

class BlockPass {
public:
  BlockPass(const Target &target, const Options &options);

  Hooks hooks;
  TypeTable &types() { return b; }

  /// Legalizes the draft into `legal`, whose memory it reuses, and goes on with that. `isLent` is
  /// as for `Emitter::startFunction`.
  llvm::Error run(Draft &draft, const Module *module, Function &legal, bool isLent);
  /// Whether the function has loops or branches that are still to be cut out.
  bool hasRegions() const { return b.hasRegions(); }

private:
  using Roots = llvm::SmallVector<Value, 8>;
  /// The parts of each value of an input block, as `Trace::parts` lists them.
  using TracedParts = std::vector<std::vector<PartValue>>;

  llvm::Error splitParams(const std::vector<Param> &params, std::vector<Param> &legal) {
    legal.clear();
    return LLVM_LIKELY(params.empty()) ? llvm::Error::success() : splitEach(params, legal);
  }
  llvm::Error splitEach(const std::vector<Param> &params, std::vector<Param> &legal);
  llvm::Error legalizeBlock(uint32_t block, Graph &out, TracedParts *traced);
  void visitUpTo(InputValue end);
  Roots visitDump();
  Roots visitBlock(uint32_t block);
  void traceParts(TracedParts &traced, uint32_t block);
  Type typeToName(InputValue node);
  llvm::Error explain(const Refusal &refusal);

  const Target &target;
  Builder b;
  Driver driver;
  MeaningCache meanings;
  uint64_t partsLeft = 0; ///< How many more parts the function's parameters may have.
};

} // namespace lanefit
