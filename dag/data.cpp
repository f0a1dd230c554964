#include "dag/data.h"

#include "dag/attribute_info.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringSet.h"

namespace lanefit {
namespace {

llvm::Error faultIn(const std::string &symbol, const llvm::Twine &text) {
  return llvm::make_error<Diagnostic>(("in '" + symbol + "': " + text).str());
}

llvm::Error verifySymbol(const std::string &name, const Attributes &attributes,
                         AttributePlace place) {
  if (name.empty())
    return llvm::make_error<Diagnostic>("a global or an alias needs a name");
  if (llvm::Error error = verifyAttributes(attributes, place))
    return faultIn(name, llvm::toString(std::move(error)));
  return llvm::Error::success();
}

llvm::Error verifyNoCycle(const Module &module) {
  llvm::StringMap<const Alias *> open;
  for (const Alias &alias : module.aliases)
    open[alias.name] = &alias;
  for (const Alias &alias : module.aliases) {
    llvm::StringSet<> path;
    for (const Alias *next = open.lookup(alias.name); next; next = open.lookup(next->target))
      if (!path.insert(next->name).second)
        return faultIn(next->name, "the alias stands for itself");
    for (const auto &step : path)
      open.erase(step.first());
  }
  return llvm::Error::success();
}

} // namespace

Module Module::withoutFunctions() const {
  return {{}, globals, aliases, constructors, destructors, assembly};
}

bool hasData(const Module &module) {
  return !module.globals.empty() || !module.aliases.empty() || !module.constructors.empty() ||
         !module.destructors.empty() || !module.assembly.empty();
}

DataIndex::DataIndex(const Module &module) {
  for (const Global &global : module.globals)
    globals[global.name] = &global;
  for (const Alias &alias : module.aliases)
    if (!alias.attributes.has(Attr::IFunc))
      aliases[alias.name] = &alias;
}

llvm::StringRef DataIndex::resolve(llvm::StringRef name, int64_t &offset) const {
  // The count ends a circle in a module that nothing has verified.
  for (size_t left = aliases.size(); left != 0; --left) {
    const Alias *alias = aliases.lookup(name);
    if (alias == nullptr)
      break;
    offset = static_cast<int64_t>(uint64_t(offset) + uint64_t(alias->offset));
    name = alias->target;
  }
  return name;
}

llvm::Error verifyGlobal(const Global &global) {
  if (llvm::Error error = verifySymbol(global.name, global.attributes, OnGlobal))
    return error;
  if (global.isDeclaration && global.size != 0)
    return faultIn(global.name, "a declaration has no size");
  if (global.bytes.size() > global.size)
    return faultIn(global.name, "it has more bytes than its size");
  uint64_t end = 0;
  for (const Relocation &relocation : global.relocations) {
    if (relocation.symbol.empty() || relocation.size == 0 || relocation.size > 32)
      return faultIn(global.name, "a relocation needs a symbol, and a size of 1 to 32 bytes");
    if (relocation.offset < end || relocation.offset > global.size ||
        relocation.size > global.size - relocation.offset)
      return faultIn(global.name, "its relocations must lie inside it, in order and apart");
    end = relocation.offset + relocation.size;
    for (uint64_t at = relocation.offset; at < std::min<uint64_t>(end, global.bytes.size()); ++at)
      if (global.bytes[at] != 0)
        return faultIn(global.name, "the bytes under a relocation must be zero");
  }
  return llvm::Error::success();
}

llvm::Error verifyAlias(const Alias &alias) {
  if (llvm::Error error = verifySymbol(alias.name, alias.attributes, OnAlias))
    return error;
  return alias.target.empty() ? faultIn(alias.name, "an alias needs a target")
                              : llvm::Error::success();
}

llvm::Error verifyData(const Module &module) {
  if (!hasData(module))
    return llvm::Error::success();
  llvm::StringSet<> names;
  for (const Function &function : module.functions)
    names.insert(function.name);
  const auto checkNew = [&](const std::string &name) -> llvm::Error {
    if (names.insert(name).second)
      return llvm::Error::success();
    return llvm::make_error<Diagnostic>("there is already a symbol '" + name + "'");
  };
  for (const Global &global : module.globals) {
    if (llvm::Error error = verifyGlobal(global))
      return error;
    if (llvm::Error error = checkNew(global.name))
      return error;
  }
  for (const Alias &alias : module.aliases) {
    if (llvm::Error error = verifyAlias(alias))
      return error;
    if (llvm::Error error = checkNew(alias.name))
      return error;
  }
  return verifyNoCycle(module);
}

} // namespace lanefit
