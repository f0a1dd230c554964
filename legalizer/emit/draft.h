// A function on its way through the pipeline.
#pragma once

#include "dag/rewriter.h"
#include "lanefit/legalize.h"

#include "llvm/ADT/STLFunctionalExtras.h"

namespace lanefit {

/// Each pass reads the function here and hands its changes back. The input is copied only if a pass
/// before legalization changes it.
///
/// This is also the only place where the trace follows values. Until legalization, each input value
/// is traced as a single part, which says where that value now is.
class Draft {
public:
  Draft(const Function &input, Trace *trace);

  Trace *const trace;

  const Function &function() const { return *current; }
  uint32_t blockCount() const { return static_cast<uint32_t>(current->blocks.size()); }
  const Graph &graph(uint32_t block) const { return current->blocks[block].graph; }
  /// The function, to be changed. References into `function()` then go on to show the input.
  Function &edit();

  /// Replaces a block's graph with the rewriter's, if that has changed anything.
  void commit(uint32_t block, Rewriter &out);
  /// Drops the nodes of a block that its roots do not reach.
  void sweep(uint32_t block);

  /// For a pass that changes a graph itself: `move` sets where a part of that block now is.
  void follow(uint32_t block, llvm::function_ref<void(PartValue &)> move);
  void follow(uint32_t block, llvm::ArrayRef<Value> positions) {
    follow(block, [&](PartValue &part) { part.value = positions[part.value]; });
  }
  /// Goes on with another function, to which the trace has been made to refer.
  void continueWith(Function &next);

private:
  void index();

  const Function *current;
  Function *owned = nullptr;
  std::optional<Function> copy;
  std::vector<std::vector<PartValue *>> traced; ///< The parts that lie in each block.
};

} // namespace lanefit
