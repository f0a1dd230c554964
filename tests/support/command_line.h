// Running the program in process.
#pragma once

#include "legalizer/cli/program.h"
#include "tests/support/files.h"

#include <string>
#include <vector>

namespace lanefit::test {

struct Ran {
  int status = 0;
  std::string out;
  std::string err;
};

inline Ran runLanefit(const std::vector<std::string> &args, std::string_view input = {}) {
  Ran ran;
  llvm::raw_string_ostream out(ran.out);
  llvm::raw_string_ostream err(ran.err);
  cli::Console console{.out = out, .err = err, .input = input};
  ran.status = static_cast<int>(cli::runProgram(args, console));
  return ran;
}

} // namespace lanefit::test
