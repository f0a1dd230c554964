// Finds the target of any program that compiles IR, by trying small functions on it.
#pragma once

#include "llvm/Support/Error.h"

#include <string>

namespace llvm {
class TargetMachine;
}

namespace lanefit::probe {

struct Request {
  std::string command; ///< `{}` in it stands for a file of IR.
  std::string triple;
  /// LLVM's back end for the triple, if it has one. It tells what no compilation can: the data
  /// layout, and the names and conventions of library routines.
  const llvm::TargetMachine *machine = nullptr;
  /// A built-in target or a target file. If one is named, only what it has is tried, and the result
  /// extends it by what it lacks after all.
  std::string base{};
};

/// Gives the text of a target file, and says on `progress` how far it has come.
llvm::Expected<std::string> probe(const Request &request, llvm::raw_ostream &progress);

} // namespace lanefit::probe
