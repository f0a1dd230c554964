// lanefit-llvm: takes IR through lanefit, and makes LLVM's own DAGs visible in a release build.
#pragma once

#include "lanefit/check.h"
#include "lanefit/legalize.h"
#include "legalizer/cli/program.h"

#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"

#include <memory>
#include <string>

namespace llvm {
class LLVMContext;
class MemoryBufferRef;
class Module;
class SelectionDAG;
class TargetMachine;
} // namespace llvm

/// Starts the definition of `wrapped##name`, to which the linker sends LLVM's calls of one of its
/// own functions. `real##name` is that function. CMakeLists.txt must list the symbol too.
#define LANEFIT_WRAP(Result, name, parameters, symbol)                                             \
  Result real##name parameters __asm__("__real_" symbol);                                          \
  Result wrapped##name parameters __asm__("__wrap_" symbol);                                       \
  Result wrapped##name parameters

namespace lanefit::tool {

/// A machine to compile for. What is empty is taken from the IR, and failing that from the host.
struct Machine {
  std::string triple{};
  std::string cpu{};
  std::string features{};
  unsigned optimization = 2;
  std::string architecture{}; ///< llc's `-march`.
};

// report.cpp

/// Says what is wrong, if anything is, and then gives `status`.
cli::Status report(llvm::Error errors, cli::Status status = cli::Status::Failed);

// compile.cpp

/// The steps that LLVM takes with a DAG, in order. It skips some when there is nothing to do.
enum class Phase : uint8_t {
  Combined,
  TypeLegalized,
  TypesCombined,
  VectorLegalized,
  VectorTypeLegalized,
  VectorsCombined,
  Legalized,
  LegalCombined,
  Scheduled, ///< Before it, instructions have been selected.
};

/// Gets a block's name and its DAG before each phase, and a way to run that phase.
using Observer = llvm::function_ref<void(llvm::SelectionDAG &dag, const std::string &block,
                                         Phase phase, llvm::function_ref<void()> run)>;

/// Reads llc's options along with the tool's own. Gives the machine that they ask for, or nothing
/// if they are wrong, which it has then said.
std::optional<Machine> readOptions(int argc, const char *const *argv, llvm::StringRef overview);
/// Reads and verifies IR, as text or bitcode. A module that states no data layout gets that of its
/// triple, and failing that `usualLayout`.
llvm::Expected<std::unique_ptr<llvm::Module>>
readIR(llvm::MemoryBufferRef file, llvm::LLVMContext &context, const std::string &usualLayout = {});
/// `stated` is the triple of the module.
llvm::Expected<std::unique_ptr<llvm::TargetMachine>> createMachine(llvm::StringRef stated,
                                                                   const Machine &machine);
/// Takes a module through instruction selection or, with no observer, all the way to assembly.
llvm::Error compile(llvm::Module &module, const Machine &machine, Observer observer);
/// The same from text or bitcode.
llvm::Error compile(llvm::MemoryBufferRef file, const Machine &machine, Observer observer);

// translate.cpp. These write what they can even if they return errors about some functions.

/// Writes a module as function text.
llvm::Error importFile(llvm::raw_ostream &out, llvm::MemoryBufferRef file);
/// Writes a module as IR in a target's types.
llvm::Error legalizeFile(llvm::raw_ostream &out, bool asBitcode, llvm::MemoryBufferRef file,
                         const Target &target, const Options &options);

/// How to check, and where to keep the two DAGs of each step that does not pass.
struct Checking {
  std::function<CheckResult(const Function &, const Function &, const DataModel &)> check;
  bool proves = false;
  llvm::raw_ostream *kept = nullptr;
};
/// Prints a verdict on each step that LLVM takes with each DAG, and gives the worst of them.
llvm::Expected<Verdict> checkFile(llvm::raw_ostream &out, llvm::MemoryBufferRef file,
                                  const Machine &machine, const Checking &how);

/// Writes a target file for the subtarget that a DAG belongs to.
void describe(llvm::raw_ostream &out, const llvm::SelectionDAG &dag);
/// The target that LLVM would compile a module for.
llvm::Expected<Target> ownTarget(llvm::MemoryBufferRef file, const Machine &machine);
/// Writes a target file for what a command compiles. If `base` names a target, the file extends it.
llvm::Error probeCommand(llvm::raw_ostream &out, const std::string &command,
                         const std::string &base, const Machine &machine);

} // namespace lanefit::tool
