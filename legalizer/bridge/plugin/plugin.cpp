// The pass plugin: `opt -passes='lanefit<TARGET>'`, and the end of every default pipeline. There
// `-lanefit-target=TARGET` names the target. With no name it is the module's own subtarget.
#include "lanefit/llvm.h"

#include "legalizer/bridge/subtarget/subtarget.h"

#include "llvm/Config/llvm-config.h"
#include "llvm/IR/Module.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Target/TargetMachine.h"

#if LLVM_VERSION_MAJOR >= 22
#include "llvm/Plugins/PassPlugin.h"
#else
#include "llvm/Passes/PassPlugin.h"
#endif

namespace lanefit {
namespace {

namespace cl = llvm::cl;

// NOLINTBEGIN(bugprone-throwing-static-initialization): LLVM registers options as they are made.
cl::opt<std::string> targetOption("lanefit-target", cl::value_desc("TARGET"),
                                  cl::desc("Legalize for a built-in lanefit target or a file"));
// NOLINTEND(bugprone-throwing-static-initialization)

llvm::Expected<Target> ownTarget(const llvm::Module &module) {
  const std::string triple = llvm::Triple(module.getTargetTriple()).str();
  auto machine = subtarget::machineFor(triple.empty() ? LLVM_DEFAULT_TARGET_TRIPLE : triple);
  llvm::Expected<Target> target =
      machine ? subtarget::targetOf(module, **machine) : machine.takeError();
  if (target)
    return target;
  return llvm::handleErrors(target.takeError(), [](const Diagnostic &error) {
    return llvm::make_error<Diagnostic>(
        error.text + "; pass -lanefit-target=TARGET, after -mllvm if this is clang");
  });
}

/// Loads its target only when it runs, since only then is there a context to report to.
struct NamedTargetPass : llvm::PassInfoMixin<NamedTargetPass> {
  explicit NamedTargetPass(llvm::StringRef targetName) : targetName(targetName) {}
  static bool isRequired() { return true; }

  llvm::PreservedAnalyses run(llvm::Module &module, llvm::ModuleAnalysisManager &analyses) const {
    llvm::Expected<Target> target =
        targetName.empty() ? ownTarget(module) : Target::load(targetName);
    if (!target) {
      module.getContext().emitError("lanefit: " + toString(target.takeError()));
      return llvm::PreservedAnalyses::all();
    }
    return LegalizePass(*target).run(module, analyses);
  }

  std::string targetName;
};

bool parsePass(llvm::StringRef name, llvm::ModulePassManager &passes,
               llvm::ArrayRef<llvm::PassBuilder::PipelineElement>) {
  if (name == "lanefit")
    name = targetOption;
  else if (!name.consume_front("lanefit<") || !name.consume_back(">"))
    return false;
  passes.addPass(NamedTargetPass(name));
  return true;
}

void registerPass(llvm::PassBuilder &builder) {
  builder.registerPipelineParsingCallback(parsePass);
  builder.registerOptimizerLastEPCallback([](llvm::ModulePassManager &passes, auto...) {
    passes.addPass(NamedTargetPass(targetOption));
  });
}

} // namespace
} // namespace lanefit

extern "C" llvm::PassPluginLibraryInfo llvmGetPassPluginInfo() {
  return {LLVM_PLUGIN_API_VERSION, "lanefit", LANEFIT_VERSION, lanefit::registerPass};
}
