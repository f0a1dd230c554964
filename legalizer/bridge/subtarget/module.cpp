// The target of a module that names none.
#include "legalizer/bridge/subtarget/subtarget.h"

#include "lanefit/function.h"

#include "llvm/CodeGen/TargetLowering.h"
#include "llvm/CodeGen/TargetSubtargetInfo.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/IR/Module.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Target/TargetMachine.h"

namespace lanefit::subtarget {
namespace {

size_t legalTypeCount(const llvm::TargetMachine &machine, const llvm::Function &function) {
  const llvm::TargetLowering *lowering = machine.getSubtargetImpl(function)->getTargetLowering();
  return llvm::count_if(llvm::MVT::all_valuetypes(),
                        [&](llvm::MVT type) { return lowering && lowering->isTypeLegal(type); });
}

} // namespace

llvm::Expected<std::unique_ptr<llvm::TargetMachine>> machineFor(llvm::StringRef triple) {
#if LLVM_VERSION_MAJOR >= 21
  const llvm::Triple key(triple);
#else
  const std::string key = triple.str();
#endif
  std::string problem;
  const llvm::Target *backEnd = llvm::TargetRegistry::lookupTarget(key, problem);
  if (!backEnd)
    return llvm::make_error<Diagnostic>(problem);
  return std::unique_ptr<llvm::TargetMachine>(backEnd->createTargetMachine(key, "", "", {}, {}));
}

llvm::Expected<Target> targetOf(const llvm::Module &module, const llvm::TargetMachine &machine) {
  // Describing adds to a function for a moment, so it is given a stand-in.
  llvm::Module scratch("", module.getContext());
  scratch.setTargetTriple(module.getTargetTriple());
  scratch.setDataLayout(machine.createDataLayout());
  if (llvm::Metadata *abi = module.getModuleFlag("target-abi"))
    scratch.addModuleFlag(llvm::Module::Error, "target-abi", abi);
  llvm::Function *standIn = llvm::Function::Create(
      llvm::FunctionType::get(llvm::Type::getVoidTy(module.getContext()), false),
      llvm::Function::ExternalLinkage, "", scratch);
  size_t most = 0;
  for (const llvm::Function &function : module)
    if (const size_t count = function.isDeclaration() ? 0 : legalTypeCount(machine, function);
        count > most) {
      most = count;
      standIn->setAttributes(llvm::AttributeList::get(
          module.getContext(), function.getAttributes().getFnAttrs(), {}, {}));
    }

  llvm::Expected<llvm::json::Object> description = describe(machine, *standIn);
  if (!description)
    return description.takeError();
  std::string text;
  llvm::raw_string_ostream out(text);
  write(out, *description);
  return Target::parse(text, machine.getTargetTriple().str());
}

} // namespace lanefit::subtarget
