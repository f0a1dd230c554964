#include "legalizer/cli/solver.h"

#include "legalizer/cli/process.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Program.h"

namespace lanefit::cli {
namespace {

namespace sys = llvm::sys;

/// An answer counts only from a solver that ends well.
llvm::Expected<std::string> solve(const std::string &program, std::string_view script,
                                  std::chrono::milliseconds limit) {
  ScratchFile query("smt2");
  if (llvm::Error error = query.write(script))
    return error;
  std::vector<std::string> words{program, query.path()};
  // Without this, cvc5 takes no float but f32 and f64.
  if (sys::path::filename(program).starts_with("cvc5"))
    words.emplace_back("--fp-exp");
  Ending ending;
  if (llvm::Error error = runBounded(words, limit).moveInto(ending))
    return error;
  if (ending.isClean())
    return std::move(ending.printed);
  if (ending.timedOut)
    return llvm::make_error<Diagnostic>("the time ran out");
  const llvm::StringRef printed = ending.printed;
  const llvm::StringRef complaint = printed.substr(printed.find("(error")).split('\n').first;
  return llvm::make_error<Diagnostic>(
      (ending.signal != 0 ? "the solver was ended by signal " + std::to_string(ending.signal)
                          : "the solver ended with status " + std::to_string(ending.status)) +
      (complaint.empty() ? "" : ", and says " + complaint.str()));
}

} // namespace

llvm::Expected<Solver> findSolver(const std::string &path) {
  llvm::ErrorOr<std::string> found = sys::findProgramByName(path.empty() ? "z3" : path);
  if (!found && path.empty())
    found = sys::findProgramByName("cvc5");
  if (!found || !sys::fs::can_execute(*found))
    return llvm::make_error<Diagnostic>(
        path.empty() ? "a proof needs an SMT solver, and neither z3 nor cvc5 is on the PATH"
                     : "the solver '" + path + "' is not a program",
        0, 0, "install one, as with 'apt install z3', or name one with --solver PATH");
  return Solver([program = *found](std::string_view script, std::chrono::milliseconds limit) {
    return solve(program, script, limit);
  });
}

} // namespace lanefit::cli
