#include "legalizer/bridge/import/program.h"

#include "llvm/IR/Constants.h"

namespace lanefit::bridge {

/// Appends a parameter for each member of a type, and says whether all could be expressed. What is
/// no data has no parameter.
bool Program::declare(std::vector<Param> &params, llvm::Type *type, llvm::AttributeSet attributes) {
  if (shapes.count(type) > MostMembers)
    return false;
  for (const Member &member : shapes.members(type)) {
    params.push_back(
        {.type = fromIR(member.type, shapes.layout), .extension = extensionOf(attributes)});
    if (!params.back().type)
      return false;
  }
  return true;
}

Program::Program(const llvm::Module &module, const DataModel &model)
    : module(module), model(model), shapes(module.getDataLayout()), reports(module) {
  for (const llvm::Function &function : module) {
    if (function.isIntrinsic())
      continue;
    Function declaration;
    const llvm::AttributeList attributes = function.getAttributes();
    bool isExpressible =
        declare(declaration.results, function.getReturnType(), attributes.getRetAttrs());
    for (unsigned i = 0; i < function.getFunctionType()->getNumParams(); ++i)
      isExpressible &= declare(declaration.params, function.getFunctionType()->getParamType(i),
                               attributes.getParamAttrs(i));
    if (!isExpressible)
      continue;
    declaration.name = symbolFor(function);
    declaration.isVariadic = function.isVarArg();
    positions[&function] = static_cast<uint32_t>(declarations.functions.size());
    declarations.functions.push_back(std::move(declaration));
  }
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
  return callee && !bundlesData ? positionOf(*callee) : std::nullopt;
}

llvm::StringRef Program::symbolFor(const llvm::Constant &address) {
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
