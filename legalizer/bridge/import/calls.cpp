// Calls. An instruction that lanefit has no node for, such as inline assembly, also stands as a
// call, of a symbol that says what it is. Its values then become parts, as any call's do.
#include "legalizer/bridge/import/facts.h"
#include "legalizer/bridge/import/program.h"

#include "llvm/IR/InlineAsm.h"

namespace lanefit::bridge {
namespace {

/// Whether the function that a call names has an attribute of a call already.
bool isImplied(const Attribute &fact, const Function &callee) {
  return llvm::is_contained(callee.attributes.list, fact);
}

/// The attributes of a call, with those of its callee that a call through an address would lose.
llvm::AttributeList attributesOf(const llvm::CallBase &call) {
  const llvm::Function *callee = call.getCalledFunction();
  llvm::AttributeList list = call.getAttributes();
  if (!callee)
    return list;
  llvm::LLVMContext &context = call.getContext();
  const llvm::AttributeList declared = callee->getAttributes();
  for (const auto kind : {llvm::Attribute::ReturnsTwice, llvm::Attribute::NoReturn})
    if (declared.hasFnAttr(kind))
      list = list.addFnAttribute(context, kind);
  if (!list.hasRetAttrs())
    list = list.addRetAttributes(context, llvm::AttrBuilder(context, declared.getRetAttrs()));
  for (unsigned i = 0; i < callee->arg_size(); ++i)
    if (declared.hasParamAttrs(i) && !list.hasParamAttrs(i))
      list = list.addParamAttributes(context, i,
                                     llvm::AttrBuilder(context, declared.getParamAttrs(i)));
  return list;
}

Attributes callFacts(const llvm::CallBase &call, llvm::AttributeSet attributes) {
  Attributes facts;
  if (const auto *plain = dyn_cast<llvm::CallInst>(&call); plain && !plain->isMustTailCall())
    if (plain->isTailCall())
      facts.add(Attr::Tail);
  addCallFacts(facts, call.getCallingConv(), attributes);
  if (const auto *assembly = dyn_cast<llvm::InlineAsm>(call.getCalledOperand())) {
    facts.add(Attr::Assembly, assembly->getAsmString());
    facts.add(Attr::Constraints, assembly->getConstraintString());
    if (assembly->hasSideEffects())
      facts.add(Attr::SideEffect);
    for (const auto &[holds, word] :
         {std::pair(assembly->isAlignStack(), "alignstack"),
          {assembly->getDialect() == llvm::InlineAsm::AD_Intel, "inteldialect"},
          {assembly->canThrow(), "unwind"}})
      if (holds)
        facts.add(Attr::Other, word);
  }
  // An argument such as the name of a register has no value to pass.
  for (const llvm::Value *argument : call.args())
    if (const auto *wrapped = dyn_cast<llvm::MetadataAsValue>(argument)) {
      const llvm::Metadata *data = wrapped->getMetadata();
      if (const auto *tuple = dyn_cast<llvm::MDNode>(data); tuple && tuple->getNumOperands() == 1)
        data = tuple->getOperand(0);
      if (const auto *text = dyn_cast_or_null<llvm::MDString>(data))
        facts.add(Attr::Other, "metadata=" + text->getString().str());
    }
  for (unsigned i = 0; i < call.getNumOperandBundles(); ++i)
    facts.add(Attr::Other, "bundle=" + call.getOperandBundleAt(i).getTagName().str());
  return facts;
}

} // namespace

FunctionImporter::Site FunctionImporter::siteOf(const llvm::Instruction &instruction) {
  Site site;
  const auto *call = dyn_cast<llvm::CallBase>(&instruction);
  const std::optional<uint32_t> callee = call ? program.directCallee(*call) : std::nullopt;
  llvm::AttributeList attributes;
  if (call) {
    attributes = callee ? call->getAttributes() : attributesOf(*call);
    site.target.attributes = callFacts(*call, attributes.getFnAttrs());
  }
  if (const llvm::StringRef refused = refusedAttribute(attributes); !refused.empty())
    fail("lanefit cannot express '" + refused + "'");
  const auto describe = [&](std::vector<Param> &params, llvm::Type *type,
                            llvm::AttributeSet facts) {
    typesOf(type); // It names what `declare` cannot express.
    program.declare(params, type, facts);
  };

  const unsigned declared = call ? call->getFunctionType()->getNumParams() : 0;
  uint32_t fixedParams = 0;
  std::vector<Param> &params = site.target.params;
  for (const llvm::Use &use : call ? call->data_ops() : instruction.operands()) {
    const unsigned position = use.getOperandNo();
    const size_t first = params.size();
    site.args.append(members(use.get()));
    if (!callee || position >= declared)
      describe(params, use->getType(), attributes.getParamAttrs(position));
    if (call && call->isBundleOperand(position))
      for (Param &param : llvm::drop_begin(params, first))
        param.attributes.add(Attr::Bundle, call->getOperandBundleForOperand(position).getTagName());
    if (position < declared)
      fixedParams = static_cast<uint32_t>(site.args.size());
  }
  if (callee) {
    site.target.function = *callee;
    std::erase_if(site.target.attributes.list, [&](const Attribute &fact) {
      return isImplied(fact, program.declarations.functions[*callee]);
    });
    return site;
  }

  if (call && call->getFunctionType()->isVarArg())
    site.target.fixedParams = fixedParams;
  describe(site.target.results, instruction.getType(), attributes.getRetAttrs());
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
