// Running the real program from a shell.
#pragma once

#include "tests/support/command_line.h"

#include "llvm/Support/Program.h"

namespace lanefit::test {

/// Runs a script in a folder, with the program on the path. Both streams come back as `out`.
inline Ran runShell(const Scratch &folder, const std::string &script) {
  const std::string log = folder.path(".log");
  const std::string whole = "exec >\"$3\" 2>&1 </dev/null; cd \"$1\"; PATH=$2:$PATH\n" + script;
  const int status = llvm::sys::ExecuteAndWait(
      "/bin/sh", {"sh", "-c", whole, "sh", folder.path(""), LANEFIT_PROGRAM_DIR, log});
  return {.status = status, .out = readFile(log)};
}

} // namespace lanefit::test
