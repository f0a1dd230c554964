#include "legalizer/bridge/import/program.h"

#include "legalizer/bridge/import/facts.h"

#include "llvm/IR/Constants.h"

namespace lanefit::bridge {

bool Program::declare(std::vector<Param> &params, llvm::Type *type, llvm::AttributeSet attributes) {
  if (shapes.count(type) > MostMembers)
    return false;
  const Attributes facts = paramFacts(attributes, shapes.layout);
  uint64_t position = 0;
  for (const Member &member : shapes.members(type)) {
    Param &param = params.emplace_back(Param{.type = fromIR(member.type, shapes.layout),
                                             .extension = extensionOf(attributes),
                                             .attributes = facts});
    if (!param.type)
      return false;
    if (type->isAggregateType())
      param.attributes.add(Attr::Member, position++).add(Attr::Offset, member.offset);
  }
  return true;
}

void Program::declare(const llvm::Function &function) {
  Function declaration;
  const llvm::AttributeList attributes = function.getAttributes();
  if (!declare(declaration.results, function.getReturnType(), attributes.getRetAttrs()))
    return;
  for (const llvm::Argument &argument : function.args()) {
    const size_t first = declaration.params.size();
    if (!declare(declaration.params, argument.getType(),
                 attributes.getParamAttrs(argument.getArgNo())))
      return;
    const Tag tag = tagFor(argument);
    for (Param &param : llvm::drop_begin(declaration.params, first))
      param.tag = tag;
  }
  declaration.name = symbolFor(function);
  declaration.isVariadic = function.isVarArg();
  declaration.tag = tagFor(function);
  declaration.attributes = factsOf(function);
  positions[&function] = static_cast<uint32_t>(declarations.functions.size());
  declarations.functions.push_back(std::move(declaration));
}

Program::Program(const llvm::Module &module, const DataModel &model,
                 std::vector<const llvm::Value *> *tagged)
    : module(module), model(model), shapes(module.getDataLayout()), reports(module),
      tagged(tagged) {
  if (tagged)
    tagged->assign(1, nullptr);
  llvm::SmallVector<llvm::GlobalValue *> kept;
  for (const bool byCompiler : {false, true})
    collectUsedGlobalVariables(module, kept, byCompiler);
  used.insert(kept.begin(), kept.end());
  for (const llvm::Function &function : module)
    if (!function.isIntrinsic())
      declare(function);
}

Tag Program::tagFor(const llvm::Value &value) {
  if (!tagged)
    return 0;
  tagged->push_back(&value);
  return tagged->size() - 1;
}

Attributes Program::factsOf(const llvm::GlobalValue &symbol) {
  Attributes facts = symbolFacts(symbol);
  if (used.contains(&symbol))
    facts.add(Attr::Used);
  if (const auto *function = dyn_cast<llvm::Function>(&symbol)) {
    addCallFacts(facts, function->getCallingConv(), function->getAttributes().getFnAttrs());
    if (function->hasPersonalityFn())
      if (const auto *routine =
              dyn_cast<llvm::GlobalValue>(function->getPersonalityFn()->stripPointerCasts()))
        facts.add(Attr::Personality, symbolFor(*routine));
    if (function->hasGC())
      facts.add(Attr::Other, "gc=" + function->getGC());
  }
  return facts;
}

std::optional<uint32_t> Program::positionOf(const llvm::Function &function) const {
  const auto found = positions.find(&function);
  return found == positions.end() ? std::nullopt : std::optional(found->second);
}

std::optional<uint32_t> Program::directCallee(const llvm::CallBase &call) {
  const llvm::Function *callee = call.getCalledFunction();
  const bool bundlesData =
      std::any_of(call.arg_end(), call.data_operands_end(),
                  [&](const llvm::Value *x) { return shapes.isData(x->getType()); });
  if (!callee || bundlesData)
    return std::nullopt;
  if (callee->isIntrinsic() && !positionOf(*callee))
    declare(*callee);
  // The call site decides how values are passed, should it disagree with the declaration.
  const auto agree = [&](llvm::AttributeSet site, llvm::AttributeSet declared) {
    const Attributes facts = paramFacts(site, shapes.layout);
    return (extensionOf(site) == Fill::Any || extensionOf(site) == extensionOf(declared)) &&
           (facts.list.empty() || facts == paramFacts(declared, shapes.layout));
  };
  const llvm::AttributeList site = call.getAttributes();
  const llvm::AttributeList declared = callee->getAttributes();
  bool agrees = call.getCallingConv() == callee->getCallingConv() &&
                agree(site.getRetAttrs(), declared.getRetAttrs());
  for (unsigned i = 0; i < callee->arg_size(); ++i)
    agrees &= agree(site.getParamAttrs(i), declared.getParamAttrs(i));
  return agrees ? positionOf(*callee) : std::nullopt;
}

llvm::StringRef Program::symbolFor(const llvm::Constant &address) {
  if (isa<llvm::DSOLocalEquivalent, llvm::NoCFIValue>(address))
    return symbolFor(*cast<llvm::Constant>(address.getOperand(0)));
  llvm::StringRef &symbol = symbols[&address];
  if (!symbol.empty())
    return symbol;
  std::string name = address.getName().str();
  for (size_t number = symbols.size(); name.empty(); ++number) {
    name = (isa<llvm::BlockAddress>(address) ? "label." : "unnamed.") + std::to_string(number);
    if (module.getNamedValue(name) || names.contains(name))
      name.clear();
  }
  symbol = names.insert(name).first->first();
  return symbol;
}

} // namespace lanefit::bridge
