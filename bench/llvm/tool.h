// lanefit-llvm: makes LLVM's type legalizer visible in a release build.
#pragma once

#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"

#include <string>

namespace llvm {
class SelectionDAG;
}

namespace lanefit::tool {

/// A machine to compile for. What is empty is taken from the IR, and failing that from the host.
struct Machine {
  std::string triple{};
  std::string cpu{};
  std::string features{};
  unsigned optimization = 2;
};

/// Gets each block's DAG and its name as the type legalizer would, and a way to run that legalizer.
using Observer = llvm::function_ref<void(llvm::SelectionDAG &dag, const std::string &block,
                                         llvm::function_ref<void()> legalize)>;

/// Registers every back end, and reads llc's options along with the tool's own. Gives the machine
/// that they ask for.
Machine initialize(int argc, const char *const *argv, llvm::StringRef overview);
/// Takes IR, as text or bitcode, through instruction selection.
llvm::Error compile(llvm::StringRef ir, llvm::StringRef name, const Machine &machine,
                    Observer observer);

/// Prints a DAG as `-debug-only=isel` does, with exact floats and every attribute of an access.
void print(llvm::raw_ostream &out, const llvm::SelectionDAG &dag, llvm::StringRef phase,
           llvm::StringRef block);
/// Writes a first target file for the subtarget that a DAG belongs to.
void describe(llvm::raw_ostream &out, const llvm::SelectionDAG &dag);
/// Times both legalizers on the project's workloads, and prints a table.
llvm::Error race(llvm::raw_ostream &out, unsigned rounds);

} // namespace lanefit::tool
