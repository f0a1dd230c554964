#include "legalizer/cli/program.h"

#include "llvm/Support/ErrorHandling.h"
#include "llvm/Support/PrettyStackTrace.h"
#include "llvm/Support/Signals.h"

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <new>
#include <vector>

using namespace lanefit::cli;

namespace {

[[noreturn]] void outOfMemory() {
  std::fputs("lanefit: error: out of memory\n", stderr);
  llvm::sys::RunInterruptHandlers(); // Removes unfinished output files.
  std::_Exit(static_cast<int>(Status::Failed));
}

} // namespace

int main(int argc, char **argv) {
  llvm::setBugReportMsg("lanefit crashed. That is a bug; please report it with this input.\n");
  llvm::EnablePrettyStackTrace();
  std::set_new_handler(outOfMemory);
  llvm::install_bad_alloc_error_handler([](void *, const char *, bool) { outOfMemory(); });
#ifdef SIGPIPE
  // A closed pipe or a file past its quota is then a failed write like any other.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
#endif
  Console console{.out = llvm::outs(), .err = llvm::errs(), .outFile = &llvm::outs()};
  const Status status = runProgram(std::vector<std::string>(argv + 1, argv + argc), console);
  llvm::errs().clear_error();
  return static_cast<int>(status);
}
