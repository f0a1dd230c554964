// `--check`: the verdicts on files, and their sum.
#pragma once

#include "legalizer/bridge/tool/judge.h"
#include "legalizer/cli/progress.h"

#include "llvm/ADT/StringSet.h"
#include "llvm/Support/MemoryBufferRef.h"

namespace lanefit::tool {

class Checker {
public:
  Checker(llvm::raw_ostream &out, const Machine &machine, const Checking &how)
      : out(out), machine(machine), how(how), progress(llvm::errs()) {}

  /// Prints a verdict on each step that LLVM takes with each DAG.
  llvm::Error checkFile(llvm::MemoryBufferRef source);
  /// Prints the sum of all files.
  llvm::Expected<cli::Status> finish();

  std::string keptTarget; ///< The target file for the first step that was kept.

private:
  struct Cause {
    std::string first; ///< Where it was shown in full.
    uint64_t count = 0;
  };

  llvm::Error captureAll(llvm::Module &module, Capture &capture);
  void announceStop(const llvm::Function *function, const std::string &reason);
  void judgeWaiting();
  void judgeSelection(const Subtarget &subtarget);
  void announce(const Judgement &judgement, const std::string &function, const std::string &block,
                const Subtarget &subtarget);

  llvm::raw_ostream &out;
  const Machine &machine;
  const Checking &how;
  cli::Progress progress;
  std::map<Finding, uint64_t> findings;
  std::map<std::string, Cause> causes;
  llvm::StringSet<> functionsSeen;
  uint64_t stops = 0; ///< How often LLVM has failed.

  // Of the file at hand.
  llvm::MemoryBufferRef file;
  std::vector<CapturedBlock> waiting;
  uint64_t functionsDone = 0;
  uint64_t functionCount = 0;
};

} // namespace lanefit::tool
