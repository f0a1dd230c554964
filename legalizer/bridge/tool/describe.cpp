// `--write-target`, `--probe`, and the target of a module for which none is named.
#include "legalizer/bridge/tool/tool.h"

#include "legalizer/bridge/probe/probe.h"
#include "legalizer/bridge/subtarget/subtarget.h"

#include "llvm/CodeGen/MachineFunction.h"
#include "llvm/CodeGen/SelectionDAG.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/MemoryBufferRef.h"
#include "llvm/Target/TargetMachine.h"

namespace lanefit::tool {

void describe(llvm::raw_ostream &out, const llvm::SelectionDAG &dag) {
  subtarget::write(out, llvm::cantFail(subtarget::describe(
                            dag.getTarget(), dag.getMachineFunction().getFunction())));
}

llvm::Expected<Target> ownTarget(llvm::MemoryBufferRef file, const Machine &machine) {
  llvm::LLVMContext context;
  std::unique_ptr<llvm::Module> module;
  if (llvm::Error error = readIR(file, context).moveInto(module))
    return error;
  auto backEnd = createMachine(llvm::Triple(module->getTargetTriple()).str(), machine);
  return backEnd ? subtarget::targetOf(*module, **backEnd) : backEnd.takeError();
}

llvm::Error probeCommand(llvm::raw_ostream &out, const std::string &command,
                         const std::string &base, const Machine &machine) {
  // The command may be for a machine that LLVM has no back end for.
  const auto backEnd = expectedToStdOptional(createMachine("", machine));
  const probe::Request request{
      .command = command,
      // LLVM does not normalize a module's triple, and treats the two spellings differently.
      .triple =
          machine.triple.empty() && backEnd ? (*backEnd)->getTargetTriple().str() : machine.triple,
      .machine = backEnd ? backEnd->get() : nullptr,
      .base = base};
  llvm::Expected<std::string> text = probe::probe(request, llvm::errs());
  if (!text)
    return text.takeError();
  out << *text;
  return llvm::Error::success();
}

} // namespace lanefit::tool
