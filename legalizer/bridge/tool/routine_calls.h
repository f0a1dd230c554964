// The library calls that LLVM makes during a phase. Once lowered, a call is register copies, stack
// stores and a back end's own nodes, so its arguments are noted as it is made.
#pragma once

#include "lanefit/data_model.h"

#include "llvm/CodeGen/SelectionDAGNodes.h"

#include <deque>
#include <string>
#include <vector>

namespace lanefit::tool {

/// A value that follows along as LLVM replaces nodes.
class Followed {
public:
  /// `user` is the register copy, store or start of a call that takes the value, if one is known.
  /// The type legalizer may give such a node another operand, and tell no other user of the old.
  explicit Followed(llvm::SDValue value, llvm::SDValue user = {})
      : value(value), user(user ? user : value), hasUser(user) {}
  llvm::SDValue getValue() const;

private:
  llvm::HandleSDNode value;
  llvm::HandleSDNode user;
  bool hasUser;
};

struct RoutineCall {
  std::string signature;          ///< As a `libcall` spells it.
  std::deque<Followed> arguments; ///< Their parts, low bits first.
  std::deque<Followed> results;   ///< Likewise.
  std::deque<Followed> chains;    ///< Before the call, and after it.
  bool hasEffects = false;        ///< Whether its place in the chain matters.
  /// If the result comes back in memory, its type. The last of `arguments` is then its address.
  Type storedResult;
};

struct RoutineCalls {
  std::deque<RoutineCall> known;
  std::vector<std::string> unknown; ///< The names of those that the checker would not understand.
};

/// Runs `phase`, and gives the calls of routines that it made. They must be dropped before LLVM
/// goes on.
RoutineCalls watchCalls(const DataModel &model, llvm::function_ref<void()> phase);
/// For when LLVM has stopped in the middle of such a phase.
void stopWatchingCalls();

} // namespace lanefit::tool
