// The command-line program, as a function that tests can call.
#pragma once

#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/raw_ostream.h"

#include <optional>
#include <string>
#include <string_view>

namespace lanefit::cli {

/// The exit statuses.
enum class Status : uint8_t { Ok, Failed, Usage, Undecided };

/// What stands for the standard streams.
struct Console {
  llvm::raw_ostream &out;
  llvm::raw_ostream &err;
  std::optional<std::string_view> input{}; ///< Read in place of the real standard input.
  llvm::raw_fd_ostream *outFile = nullptr; ///< `out` again, if writing to it can fail.
};

/// Runs a command. `args` do not include the program's name.
Status runProgram(llvm::ArrayRef<std::string> args, Console &console);

} // namespace lanefit::cli
