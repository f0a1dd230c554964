// lanefit-llvm: takes IR through lanefit, and makes LLVM's own DAGs visible in a release build.
#pragma once

#include "lanefit/check.h"
#include "lanefit/legalize.h"
#include "legalizer/cli/program.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"

#include <chrono>
#include <memory>
#include <string>
#include <vector>

namespace llvm {
class Function;
class FunctionLoweringInfo;
class LLVMContext;
class MemoryBufferRef;
class MemoryLocation;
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
  /// The path of this program, and those of its arguments that are llc's.
  std::vector<std::string> command{};
};

// report.cpp

/// Says what is wrong, if anything is, and then gives `status`.
cli::Status report(llvm::Error errors, cli::Status status = cli::Status::Failed);

// aside.cpp

/// Makes an error message and a failed exit of LLVM's fatal errors.
void failOnFatalErrors();
/// Runs work in which LLVM may stop with such an error, or crash, and gives the reason if it does.
/// No destructor has then run. Unlike with `runAside`, what the work did until then is kept.
std::optional<std::string> survive(llvm::function_ref<void()> work);
/// Within `survive`, stops work that keeps the processor busy for this long. No other thread may
/// run.
void runAtMost(std::chrono::seconds limit, const std::string &reason,
               llvm::function_ref<void()> work);
/// Runs work that LLVM may not survive in a silent copy of this process, which must have one
/// thread. Gives nothing if it fails.
std::optional<std::string> runAside(llvm::function_ref<std::optional<std::string>()> work);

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
/// Gives a module the triple, layout and attributes of a machine.
llvm::Expected<std::unique_ptr<llvm::TargetMachine>> prepare(llvm::Module &module,
                                                             const Machine &machine);
/// Compiles a module that has been prepared. Later compilations no longer stop after selection.
std::optional<std::string> emitObject(llvm::Module &module, llvm::TargetMachine &generator,
                                      Observer observer = {});
/// @name What LLVM knows of the function that an observer is shown
/// @{
const llvm::FunctionLoweringInfo &currentLowering();
bool neverAlias(const llvm::MemoryLocation &one, const llvm::MemoryLocation &other);
/// @}
/// The latest function to enter instruction selection; null if none has since `compile` began.
const llvm::Function *lastSelected();
/// Takes a prepared module through instruction selection or, with no observer, all the way to
/// assembly. An error that LLVM reports on the way is fatal.
llvm::Error compile(llvm::Module &module, llvm::TargetMachine &generator, Observer observer);
/// The same, after preparing it.
llvm::Error compile(llvm::Module &module, const Machine &machine, Observer observer);
/// The same from text or bitcode.
llvm::Error compile(llvm::MemoryBufferRef file, const Machine &machine, Observer observer);

// translate.cpp. These write what they can even if they return errors about some functions.

/// Writes a module as function text.
llvm::Error importFile(llvm::raw_ostream &out, llvm::MemoryBufferRef file);
/// Writes a module as IR in a target's types.
llvm::Error legalizeFile(llvm::raw_ostream &out, bool asBitcode, llvm::MemoryBufferRef file,
                         const Target &target, const Options &options);

/// What to check and how, and where to write more than the verdicts.
struct Checking {
  bool wants(Phase phase) const { return phases.empty() || llvm::is_contained(phases, phase); }
  bool wants(const std::string &function) const {
    return functions.empty() || llvm::is_contained(functions, function);
  }

  std::function<CheckResult(const Function &, const Function &, const DataModel &)> check{};
  bool proves = false;
  bool replays = false;
  uint32_t jobs = 0;
  std::vector<std::string> functions{}; ///< All, if it is empty.
  std::vector<Phase> phases{};          ///< Likewise.
  llvm::raw_ostream *kept = nullptr;    ///< For the two DAGs of each step that does not pass.
  llvm::raw_ostream *report = nullptr;
};

/// Writes a target file for the subtarget that a DAG belongs to.
void describe(llvm::raw_ostream &out, const llvm::SelectionDAG &dag);
/// The target that LLVM would compile a module for.
llvm::Expected<Target> ownTarget(llvm::MemoryBufferRef file, const Machine &machine);
/// Writes a target file for what a command compiles. If `base` names a target, the file extends it.
llvm::Error probeCommand(llvm::raw_ostream &out, const std::string &command,
                         const std::string &base, const Machine &machine);

} // namespace lanefit::tool
