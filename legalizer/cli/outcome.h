// What became of each block: its check, its line in the report, and the exit status.
#pragma once

#include "legalizer/cli/input.h"
#include "legalizer/cli/output.h"

namespace lanefit::cli {

struct Outcome {
  size_t index = 0;                   ///< Of the function in its input.
  std::optional<std::string> error{}; ///< Why it could not be read, legalized or paired.
  uint64_t nodesIn = 0;
  uint64_t nodesOut = 0;
  uint64_t nanoseconds = 0;
  const Function *after = nullptr; ///< What to check it against, if anything.
  std::optional<CheckResult> result{};
  std::vector<std::string> illegalTypes{};
  std::string queries{}; ///< What its proof asked the solver, if that is to be saved.
  std::string added{};   ///< The name of a private function, which the input does not have.
};

/// Checks blocks, tells the user of the verdicts, and keeps the report and the totals.
class Ledger {
public:
  /// Verdicts go to `out`. `command` is the name of the one that would replay them.
  Ledger(Invocation &call, llvm::raw_ostream &out, std::string command)
      : call(call), out(out), command(std::move(command)), report(call.console),
        queries(call.console) {}

  /// Opens the files and finds the solver that are asked for. On failure, says why.
  Status open();
  /// Checks the outcomes that have an `after`, on all cores, and enters all of them in order.
  /// `files` are the operands with which to replay one.
  void enter(const Input &input, std::vector<Outcome> &outcomes, const Module *afterModule,
             llvm::ArrayRef<std::string> files);
  /// Notes a failure that belongs to no block.
  void fail() { failed = true; }
  bool anyFailed() const { return failed; }
  /// Prints the totals, finishes the report and gives the exit status.
  Status close();

private:
  CheckResult checkOne(const Input &input, Outcome &outcome, const Module *afterModule,
                       bool followCalls);
  void checkAll(const Input &input, std::vector<Outcome> &outcomes, const Module *afterModule);
  void announce(const Input &input, size_t index, const CheckResult &result,
                llvm::ArrayRef<std::string> files);
  void record(const Input &input, const Outcome &outcome);

  Invocation &call;
  llvm::raw_ostream &out;
  std::string command;
  Output report;
  Output queries;
  Solver solver;
  std::array<uint64_t, 4> verdicts{};
  uint64_t checked = 0;
  bool failed = false;
};

uint64_t countNodes(const Function &function);

/// The verdict on a function that calls one with an error.
CheckResult calleeFailed();

} // namespace lanefit::cli
