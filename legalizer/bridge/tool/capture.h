// Recording each block's DAG before and after each of LLVM's phases, as text that can be checked
// later, on any thread.
#pragma once

#include "legalizer/bridge/tool/print.h"
#include "legalizer/bridge/tool/selection.h"

#include "llvm/ADT/StringMap.h"

#include <deque>
#include <map>

namespace lanefit::tool {

struct Subtarget {
  std::string json;
  std::optional<Target> target;
  DataModel model; ///< For the checker.
  Conversions conversions;
};

struct Step {
  Phase phase;
  std::string before;
  std::string after;
  std::vector<std::string> unknownRoutines;
};

struct CapturedBlock {
  std::string name;
  std::string function;
  const Subtarget *subtarget = nullptr;
  std::vector<Step> steps{};
  llvm::StringMap<std::string> values{};    ///< The IR's name for what a register holds.
  llvm::StringMap<std::string> locations{}; ///< The source line of a node.
};

/// A phase as the output names it.
const char *nameOf(Phase phase);

class Capture {
public:
  /// `take` gets each block that has had its last phase.
  Capture(const Checking &how, std::function<void(CapturedBlock)> take)
      : how(how), take(std::move(take)) {}

  void observe(llvm::SelectionDAG &dag, const std::string &name, Phase phase,
               llvm::function_ref<void()> run);
  /// Hands over the block at hand, as far as it has come.
  void finish();

  std::deque<Subtarget> subtargets;
  std::string problem; ///< Why a subtarget cannot be described.

private:
  void begin(const llvm::SelectionDAG &dag, const std::string &name);
  Subtarget &subtargetOf(const llvm::SelectionDAG &dag);
  void noteNames(const llvm::SelectionDAG &dag);
  std::string nodesOf(const llvm::SelectionDAG &dag, const std::deque<RoutineCall> &calls);

  const Checking &how;
  std::function<void(CapturedBlock)> take;
  std::map<std::pair<const llvm::TargetSubtargetInfo *, std::string>, Subtarget *> known;
  const llvm::Function *function = nullptr;
  llvm::DenseMap<unsigned, const llvm::Value *> heldIn; // By register, in that function.

  // Of the block at hand.
  std::optional<CapturedBlock> block;
  Subtarget *subtarget = nullptr;
  int firstOwnSlot = 0;
  Numbers numbers;
  Accesses accesses;
};

} // namespace lanefit::tool
