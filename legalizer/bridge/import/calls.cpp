// Calls. An instruction that lanefit has no node for, such as inline assembly, also stands as a
// call, of a symbol that says what it is. Its values then become parts, as any call's do.
#include "legalizer/bridge/import/program.h"

#include "llvm/IR/InlineAsm.h"

namespace lanefit::bridge {

FunctionImporter::Site FunctionImporter::siteOf(const llvm::Instruction &instruction) {
  Site site;
  const auto *call = dyn_cast<llvm::CallBase>(&instruction);
  const llvm::AttributeList attributes = call ? call->getAttributes() : llvm::AttributeList();
  const std::optional<uint32_t> callee = call ? program.directCallee(*call) : std::nullopt;
  const unsigned declared = call ? call->getFunctionType()->getNumParams() : 0;
  uint32_t fixedParams = 0;
  for (const llvm::Use &use : call ? call->data_ops() : instruction.operands()) {
    const unsigned position = use.getOperandNo();
    site.args.append(members(use.get()));
    if (!callee || position >= declared)
      addParams(site.target.params, use->getType(),
                extensionOf(attributes.getParamAttrs(position)));
    if (position < declared)
      fixedParams = static_cast<uint32_t>(site.args.size());
  }
  if (callee) {
    site.target.function = *callee;
    return site;
  }

  if (call && call->getFunctionType()->isVarArg())
    site.target.fixedParams = fixedParams;
  addParams(site.target.results, instruction.getType(), extensionOf(attributes.getRetAttrs()));
  const auto *assembly = call ? dyn_cast<llvm::InlineAsm>(call->getCalledOperand()) : nullptr;
  if (call && !assembly) {
    site.target.address = operand(call->getCalledOperand());
    return site;
  }
  const std::string name = assembly ? "asm " + std::string(assembly->getAsmString())
                                    : "llvm." + std::string(instruction.getOpcodeName());
  site.target.address = b.global(model.pointer(), name);
  return site;
}

Refs FunctionImporter::call(const llvm::Instruction &instruction) {
  const Site site = siteOf(instruction);
  return results(b.call(site.target, site.args), typesOf(instruction.getType()).size());
}

} // namespace lanefit::bridge
