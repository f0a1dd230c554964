// The verdict on each step that LLVM took with a block, and what to show of a wrong one.
#pragma once

#include "legalizer/bridge/tool/capture.h"

namespace lanefit::tool {

/// A verdict of the checker's, or one of the two that only LLVM's steps get. The worst is last.
enum class Finding : uint8_t { Proved, Pass, OutOfReach, Poison, Undecided, Counterexample };
const char *nameOf(Finding finding);

struct Judgement {
  std::string step;
  Finding finding = Finding::Undecided;
  std::string reason{};
  std::vector<std::string> details{}; ///< Lines, for a counterexample.
  /// The same for counterexamples that the same rewrite seems to have caused.
  std::string cause{};
  std::string dags{}; ///< Both, as `lanefit check` reads them, unless the step passes.
  uint32_t vscale = 0;
};

struct JudgedBlock {
  std::vector<Judgement> steps;
  std::string sizes;
};

/// Judges the steps that changed something, up to the first counterexample.
JudgedBlock judge(const CapturedBlock &block, const Checking &how);
/// Judges the best reading of a conversion. Of one that is not complete, only a fault is news.
std::optional<Judgement> judge(const Composition &composition, const DataModel &model,
                               const Checking &how);

} // namespace lanefit::tool
