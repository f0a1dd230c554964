#include "legalizer/bridge/tool/tool.h"

#include "llvm/Analysis/AliasAnalysis.h"
#include "llvm/CodeGen/CommandFlags.h"
#include "llvm/CodeGen/FunctionLoweringInfo.h"
#include "llvm/CodeGen/MachineFunction.h"
#include "llvm/CodeGen/MachineModuleInfo.h"
#include "llvm/CodeGen/SelectionDAG.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/IR/DiagnosticPrinter.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/Verifier.h"
#include "llvm/IRReader/IRReader.h"
#include "llvm/InitializePasses.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/PassRegistry.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/SourceMgr.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/Target/TargetLoweringObjectFile.h"
#include "llvm/Target/TargetMachine.h"

#include <deque>
#include <mutex>

using namespace llvm;

namespace lanefit::tool {
namespace {

#if LLVM_VERSION_MAJOR >= 20
using Aliases = BatchAAResults;
using Generator = TargetMachine;
#else
using Aliases = AAResults;
using Generator = LLVMTargetMachine;
#endif

/// The wrapper has no parameter to spare, so it finds the compilation in progress here.
struct Progress {
  Observer observer;
  const llvm::Function *function = nullptr;
  unsigned blocks = 0;
  std::string block{};
  const FunctionLoweringInfo *lowering = nullptr;
  Aliases *aliases = nullptr; ///< Null without optimization.
} progress;

#if LLVM_VERSION_MAJOR >= 18
constexpr auto Assembly = CodeGenFileType::AssemblyFile;
constexpr auto Object = CodeGenFileType::ObjectFile;
#else
constexpr auto Assembly = CGFT_AssemblyFile;
constexpr auto Object = CGFT_ObjectFile;
#endif

#if LLVM_VERSION_MAJOR >= 21
Triple keyOf(const Triple &triple) { return triple; }
#else
std::string keyOf(const Triple &triple) { return triple.str(); }
#endif

/// By itself, LLVM would print an error and call `exit`.
struct FatalErrors : DiagnosticHandler {
  bool handleDiagnostics(const DiagnosticInfo &diagnostic) override {
    if (diagnostic.getSeverity() != DS_Error)
      return false;
    std::string text;
    raw_string_ostream stream(text);
    DiagnosticPrinterRawOStream printer(stream);
    diagnostic.print(printer);
    report_fatal_error(StringRef(text).rtrim(), /*gen_crash_diag=*/false);
  }
};

void registerBackEnds() {
  InitializeAllTargets();
  InitializeAllTargetMCs();
  InitializeAllAsmPrinters();
  InitializeAllAsmParsers();
  PassRegistry &registry = *PassRegistry::getPassRegistry();
  initializeCore(registry);
  initializeCodeGen(registry);
  initializeAnalysis(registry);
  initializeScalarOpts(registry);
  initializeTransformUtils(registry);
}

/// Makes the code generator build a DAG for every block, and stop when it has selected them all.
void stopAfterSelection() {
  // The other two selectors, which -O0 would choose, make no DAG.
  for (const auto &[name, value] :
       {std::pair("fast-isel", "false"), {"global-isel", "false"}, {"stop-after", "finalize-isel"}})
    cl::getRegisteredOptions().lookup(name)->addOccurrence(0, name, value);
}

void observe(SelectionDAG &dag, Phase phase, function_ref<void()> run) {
  if (!progress.observer)
    return run();
  if (phase == Phase::Combined) {
    const llvm::Function *function = &dag.getMachineFunction().getFunction();
    if (std::exchange(progress.function, function) != function)
      progress.blocks = 0;
    const BasicBlock *label = progress.lowering->MBB->getBasicBlock();
    progress.block = "%bb." + std::to_string(progress.blocks++) + " '" + function->getName().str() +
                     ":" + (label != nullptr ? label->getName().str() : "") + "'";
  }
  progress.observer(dag, progress.block, phase, run);
}

/// Fails on an option that would keep LLVM from making DAGs, or from going on with them.
bool refusesNoOption() {
  for (const char *name :
       {"fast-isel", "global-isel", "start-before", "start-after", "stop-before", "stop-after"}) {
    cl::Option *option = cl::getRegisteredOptions().lookup(name);
    if (option->getNumOccurrences() == 0 ||
        (StringRef(name).ends_with("isel") &&
         *static_cast<cl::opt<cl::boolOrDefault> *>(option) != cl::BOU_TRUE))
      continue;
    (void)report(make_error<Diagnostic>("-" + std::string(name) + " cannot be used", 0, 0,
                                        "every block must go through SelectionDAG"));
    return false;
  }
  return true;
}

std::vector<std::string> commandWithoutOwnOptions(ArrayRef<const char *> words) {
  std::vector<std::string> command{sys::fs::getMainExecutable(words[0], &progress)};
  for (size_t i = 1; i < words.size(); ++i) {
    const StringRef word = words[i];
    if (!word.starts_with("-") || word == "-")
      continue;
    const cl::Option *option = cl::getRegisteredOptions().lookup(word.ltrim('-').split('=').first);
    const size_t first = i;
    if (option && option->getValueExpectedFlag() == cl::ValueRequired && !word.contains('='))
      ++i;
    if (option == nullptr || option->Categories[0]->getName() != "lanefit-llvm")
      command.insert(command.end(), &words[first], &words[i] + 1);
  }
  return command;
}

} // namespace

const FunctionLoweringInfo &currentLowering() { return *progress.lowering; }

const llvm::Function *lastSelected() { return progress.lowering ? progress.lowering->Fn : nullptr; }

bool neverAlias(const MemoryLocation &one, const MemoryLocation &other) {
  return progress.aliases != nullptr && progress.aliases->alias(one, other) == AliasResult::NoAlias;
}

Expected<std::unique_ptr<TargetMachine>> createMachine(StringRef stated, const Machine &machine) {
  static std::once_flag registered;
  std::call_once(registered, registerBackEnds);
  Triple triple(stated);
  if (!machine.triple.empty() || triple.str().empty())
    triple = Triple(
        Triple::normalize(machine.triple.empty() ? LLVM_DEFAULT_TARGET_TRIPLE : machine.triple));
  std::string problem;
  const auto *target = TargetRegistry::lookupTarget(machine.architecture, triple, problem);
  const auto level = CodeGenOpt::getLevel(static_cast<int>(machine.optimization));
  if (!target || !level)
    return createStringError(std::errc::invalid_argument, "%s",
                             target ? "the optimization level must be 0 to 3" : problem.c_str());
  return std::unique_ptr<TargetMachine>(target->createTargetMachine(
      keyOf(triple), machine.cpu, machine.features,
      codegen::InitTargetOptionsFromCodeGenFlags(triple), codegen::getExplicitRelocModel(),
      codegen::getExplicitCodeModel(), *level));
}

std::optional<Machine> readOptions(int argc, const char *const *argv, StringRef overview) {
  static const codegen::RegisterCodeGenFlags llcOptions;
  static cl::opt<std::string> triple("mtriple", cl::desc("Override the file's target triple"));
  static cl::opt<unsigned> level("O", cl::desc("Optimization level, from 0 to 3"), cl::Prefix,
                                 cl::init(2));
  // These options of llc's change only how it prints or verifies.
  static std::deque<cl::opt<bool>> idle;
  for (const char *name : {"asm-verbose", "show-mc-encoding", "preserve-as-comments",
                           "disable-verify", "dwarf-directory"})
    if (cl::getRegisteredOptions().lookup(name) == nullptr)
      idle.emplace_back(StringRef(name), cl::desc("Has no effect"));
  for (auto &entry : cl::getRegisteredOptions())
    if (entry.second->Categories[0]->getName() != "lanefit-llvm" && entry.second->ArgStr != "help")
      entry.second->setHiddenFlag(cl::Hidden);
  if (!cl::ParseCommandLineOptions(argc, argv, overview, &errs()) || !refusesNoOption())
    return std::nullopt;
  return Machine{
      triple, codegen::getCPUStr(), codegen::getFeaturesStr(),
      level,  codegen::getMArch(),  commandWithoutOwnOptions({argv, static_cast<size_t>(argc)})};
}

Expected<std::unique_ptr<llvm::Module>> readIR(MemoryBufferRef file, LLVMContext &context,
                                               const std::string &usualLayout) {
  const auto chooseLayout = [&](StringRef triple, StringRef stated) -> std::optional<std::string> {
    if (!stated.empty())
      return std::nullopt;
    const auto machine =
        triple.empty() ? std::nullopt : expectedToStdOptional(createMachine(triple, {}));
    return machine ? (*machine)->createDataLayout().getStringRepresentation() : usualLayout;
  };
  const std::string name = file.getBufferIdentifier().str();
  SMDiagnostic problem;
  std::unique_ptr<llvm::Module> module =
      parseIR(file, problem, context, ParserCallbacks(chooseLayout));
  if (!module) {
    const std::string place = problem.getLineNo() <= 0
                                  ? ""
                                  : ":" + std::to_string(problem.getLineNo()) + ":" +
                                        std::to_string(problem.getColumnNo() + 1);
    return make_error<Diagnostic>(name + place + ": " + problem.getMessage().str());
  }
  std::string faults;
  if (raw_string_ostream out(faults); verifyModule(*module, &out))
    return make_error<Diagnostic>(name + " is not valid IR: " + StringRef(faults).trim().str());
  return module;
}

Error compile(MemoryBufferRef file, const Machine &machine, Observer observer) {
  LLVMContext context;
  Expected<std::unique_ptr<llvm::Module>> module = readIR(file, context);
  return module ? compile(**module, machine, observer) : module.takeError();
}

Expected<std::unique_ptr<TargetMachine>> prepare(llvm::Module &module, const Machine &machine) {
  Expected<std::unique_ptr<TargetMachine>> created =
      createMachine(Triple(module.getTargetTriple()).str(), machine);
  if (!created)
    return created.takeError();
  module.setTargetTriple(keyOf((*created)->getTargetTriple()));
  module.setDataLayout((*created)->createDataLayout());
  codegen::setFunctionAttributes(machine.cpu, machine.features, module);
  return created;
}

std::optional<std::string> emitObject(llvm::Module &module, TargetMachine &generator,
                                      Observer observer) {
  cl::getRegisteredOptions().lookup("stop-after")->reset();
  progress = {observer};
  SmallString<0> bytes;
  raw_svector_ostream out(bytes);
  legacy::PassManager passes;
  if (generator.addPassesToEmitFile(passes, out, nullptr, Object))
    return std::nullopt;
  passes.run(module);
  return bytes.str().str();
}

Error compile(llvm::Module &module, const Machine &machine, Observer observer) {
  Expected<std::unique_ptr<TargetMachine>> created = prepare(module, machine);
  return created ? compile(module, **created, observer) : created.takeError();
}

Error compile(llvm::Module &module, TargetMachine &generator, Observer observer) {
  progress = {observer};
  if (observer)
    stopAfterSelection();
  module.getContext().setDiagnosticHandler(std::make_unique<FatalErrors>());
  raw_null_ostream discarded;
  legacy::PassManager passes;
  // The pass manager will own this pass.
  auto *const moduleInfo = new MachineModuleInfoWrapperPass(static_cast<Generator *>(&generator));
  // An observed module was verified when it was read. Since then `--check` may have deleted the
  // body of a function that has an alias, which the verifier would reject.
  const bool skipsVerifier = static_cast<bool>(observer);
  if (generator.addPassesToEmitFile(passes, discarded, nullptr, Assembly, skipsVerifier,
                                    moduleInfo))
    return createStringError(std::errc::not_supported, "this back end selects no instructions");
  // The printer would do this, but it never runs, and some back ends need symbols earlier.
  if (observer)
    generator.getObjFileLowering()->Initialize(moduleInfo->getMMI().getContext(), generator);
  passes.run(module);
  return Error::success();
}

LANEFIT_WRAP(void, StartFunction,
             (FunctionLoweringInfo * lowering, const llvm::Function &function,
              MachineFunction &machineFunction, SelectionDAG *dag),
             "_ZN4llvm20FunctionLoweringInfo3setERKNS_8FunctionERNS_15MachineFunctionEPNS_"
             "12SelectionDAGE") {
  progress.lowering = lowering;
  realStartFunction(lowering, function, machineFunction, dag);
}

LANEFIT_WRAP(void, Combine, (SelectionDAG * dag, CombineLevel level, Aliases *aliases, int effort),
             LANEFIT_COMBINE) {
  constexpr std::array ByLevel{Phase::Combined, Phase::TypesCombined, Phase::VectorsCombined,
                               Phase::LegalCombined};
  progress.aliases = aliases;
  observe(*dag, ByLevel.at(level), [&] { realCombine(dag, level, aliases, effort); });
}

LANEFIT_WRAP(bool, LegalizeTypes, (SelectionDAG * dag), "_ZN4llvm12SelectionDAG13LegalizeTypesEv") {
  bool changed = false;
  // LLVM legalizes types a second time after vector operations.
  observe(*dag, dag->NewNodesMustHaveLegalTypes ? Phase::VectorTypeLegalized : Phase::TypeLegalized,
          [&] { changed = realLegalizeTypes(dag); });
  return changed;
}

LANEFIT_WRAP(bool, LegalizeVectors, (SelectionDAG * dag),
             "_ZN4llvm12SelectionDAG15LegalizeVectorsEv") {
  bool changed = false;
  observe(*dag, Phase::VectorLegalized, [&] { changed = realLegalizeVectors(dag); });
  return changed;
}

LANEFIT_WRAP(void, Legalize, (SelectionDAG * dag), "_ZN4llvm12SelectionDAG8LegalizeEv") {
  observe(*dag, Phase::Legalized, [&] { realLegalize(dag); });
}

LANEFIT_WRAP(void, Schedule, (void *scheduler, SelectionDAG *dag, MachineBasicBlock *block),
             "_ZN4llvm18ScheduleDAGSDNodes3RunEPNS_12SelectionDAGEPNS_17MachineBasicBlockE") {
  observe(*dag, Phase::Scheduled, [&] { realSchedule(scheduler, dag, block); });
}

} // namespace lanefit::tool
