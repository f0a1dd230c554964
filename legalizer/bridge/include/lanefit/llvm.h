// LLVM IR in and out. This header belongs to the optional library lanefit::llvm.
#pragma once

#include "lanefit/legalize.h"

#include "llvm/IR/PassManager.h"

namespace llvm {
class Module;
class Value;
} // namespace llvm

namespace lanefit {

/// The byte order and the pointers that a module's data layout states.
DataModel dataModelOf(const llvm::Module &module);

/// All of a valid module. Its functions keep their order, and after them stand the intrinsics that
/// are still called. A function or global that cannot be written down stays a declaration, and has
/// an error that says why.
///
/// With `values`, each function, parameter, block, node and global gets a tag, which is the
/// position there of what it was made from.
llvm::Error importModule(const llvm::Module &module, const DataModel &model, Module &imported,
                         std::vector<const llvm::Value *> *values = nullptr);

/// An error if a module's byte order, or the width of its ordinary pointers, is not the target's.
llvm::Error checkLayout(const llvm::Module &module, const Target &target);

/// The options that suit whole programs.
Options programOptions();

/// Rewrites the illegal instructions, signatures and objects of a valid module, so that it has only
/// the target's types. `warnings` receives a line for each illegal type that must remain.
///
/// A function that is refused stays as it was, and the others go on; each has an error that names
/// its instruction. If `checkLayout` fails, nothing changes.
llvm::Error legalizeModule(llvm::Module &module, const Target &target,
                           const Options &options = programOptions(),
                           std::vector<std::string> *warnings = nullptr);

/// `legalizeModule` as a pass. It reports errors and warnings to the module's context.
class LegalizePass : public llvm::PassInfoMixin<LegalizePass> {
public:
  /// A pass for a target.
  explicit LegalizePass(Target target, Options options = programOptions())
      : target(std::move(target)), options(options) {}

  /// @name What the pass manager asks of a pass
  /// @{
  llvm::PreservedAnalyses run(llvm::Module &module, llvm::ModuleAnalysisManager &analyses);
  static bool isRequired() { return true; }
  /// @}

private:
  Target target;
  Options options;
};

} // namespace lanefit
