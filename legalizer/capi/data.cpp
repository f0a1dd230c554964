// Attributes, and all of a module but its functions.
#include "dag/data.h"

#include "legalizer/capi/handles.h"

using namespace lanefit;
using namespace lanefit::capi;

namespace {

template <typename Handle>
auto attributesAt(Handle *handle, LanefitPlace place) {
  auto &module = required(handle).module;
  const auto kind = enumerator(place.kind, LanefitPlaceAlias);
  if (kind == LanefitPlaceGlobal)
    return std::pair(&module.globals.at(place.index).attributes, OnGlobal);
  if (kind == LanefitPlaceAlias)
    return std::pair(&module.aliases.at(place.index).attributes, OnAlias);
  auto &function = module.functions.at(place.function);
  if (kind == LanefitPlaceFunction)
    return std::pair(&function.attributes, OnFunction);
  if (kind == LanefitPlaceBlock)
    return std::pair(&function.blocks.at(place.block).attributes, OnBlock);
  auto &params = kind == LanefitPlaceResult ? function.results
                 : place.block == 0         ? function.params
                                            : function.blocks.at(place.block).params;
  return std::pair(&params.at(place.index).attributes, OnParam);
}

template <typename Symbol>
llvm::Error addSymbol(LanefitModule &module, std::vector<Symbol> &list, Symbol symbol,
                      uint32_t *position) {
  if (module.find(symbol.name) != module.module.functions.size() || module.hasData(symbol.name))
    throw Misuse{"the module has a symbol of that name already"};
  if (position)
    *position = static_cast<uint32_t>(list.size());
  list.push_back(std::move(symbol));
  return llvm::Error::success();
}

} // namespace

bool LanefitModule::hasData(llvm::StringRef name) {
  for (; indexedGlobals < module.globals.size(); ++indexedGlobals)
    dataNames.insert(module.globals[indexedGlobals].name);
  for (; indexedAliases < module.aliases.size(); ++indexedAliases)
    dataNames.insert(module.aliases[indexedAliases].name);
  return dataNames.contains(name);
}

Attribute capi::fromC(const LanefitAttribute &attribute) {
  const std::optional<Attr> kind = attributeNamed(textOf(attribute.name));
  if (!kind)
    throw Misuse{"there is no attribute of that name"};
  return {*kind, attribute.number, attribute.text ? attribute.text : ""};
}

LanefitError *lanefitModuleAddAttribute(LanefitModule *module, LanefitPlace place,
                                        const LanefitAttribute *attribute) {
  return attempt([&]() -> llvm::Error {
    const auto [attributes, where] = attributesAt(module, place);
    Attributes extended = *attributes;
    extended.list.push_back(fromC(required(attribute)));
    if (llvm::Error error = verifyAttributes(extended, where))
      return error;
    *attributes = std::move(extended);
    return llvm::Error::success();
  });
}

size_t lanefitModuleAttributes(const LanefitModule *module, LanefitPlace place,
                               LanefitAttribute *attributes, size_t capacity) {
  return ask([&] {
    return copyList(attributesAt(module, place).first->list, attributes, capacity,
                    [](const Attribute &each) {
                      return LanefitAttribute{info(each.kind).name, each.number, each.text.c_str()};
                    });
  });
}

LanefitError *lanefitModuleAddGlobal(LanefitModule *module, const LanefitGlobal *global,
                                     const LanefitRelocation *relocations, size_t count,
                                     uint32_t *position) {
  return attempt([&]() -> llvm::Error {
    const LanefitGlobal &given = required(global);
    Global made{std::string(textOf(given.name)), given.isDeclaration, given.size,
                listOf(given.bytes, given.byteCount).vec()};
    for (const LanefitRelocation &each : listOf(relocations, count))
      made.relocations.push_back({each.offset, each.size, std::string(textOf(each.symbol)),
                                  each.base ? each.base : "", each.addend});
    if (llvm::Error error = verifyGlobal(made))
      return error;
    return addSymbol(required(module), required(module).module.globals, std::move(made), position);
  });
}

size_t lanefitModuleGlobals(const LanefitModule *module, LanefitGlobal *globals, size_t capacity) {
  return ask([&] {
    return copyList(required(module).module.globals, globals, capacity, [](const Global &each) {
      return LanefitGlobal{each.name.c_str(), each.size, each.bytes.data(), each.bytes.size(),
                           each.isDeclaration};
    });
  });
}

size_t lanefitGlobalRelocations(const LanefitModule *module, uint32_t global,
                                LanefitRelocation *relocations, size_t capacity) {
  return ask([&] {
    return copyList(required(module).module.globals.at(global).relocations, relocations, capacity,
                    [](const Relocation &each) {
                      return LanefitRelocation{each.offset, each.symbol.c_str(), each.base.c_str(),
                                               each.addend, each.size};
                    });
  });
}

LanefitError *lanefitModuleAddAlias(LanefitModule *module, const LanefitAlias *alias,
                                    uint32_t *position) {
  return attempt([&]() -> llvm::Error {
    const LanefitAlias &given = required(alias);
    std::vector<Alias> &aliases = required(module).module.aliases;
    if (llvm::Error error = addSymbol(
            *module, aliases,
            {std::string(textOf(given.name)), std::string(textOf(given.target)), given.offset},
            position))
      return error;
    llvm::Error error = verifyData(module->module);
    if (error)
      aliases.pop_back();
    return error;
  });
}

size_t lanefitModuleAliases(const LanefitModule *module, LanefitAlias *aliases, size_t capacity) {
  return ask([&] {
    return copyList(required(module).module.aliases, aliases, capacity, [](const Alias &each) {
      return LanefitAlias{each.name.c_str(), each.target.c_str(), each.offset};
    });
  });
}

LanefitError *lanefitModuleAddInitializer(LanefitModule *module,
                                          const LanefitInitializer *initializer) {
  return attempt([&] {
    Module &whole = required(module).module;
    const LanefitInitializer &given = required(initializer);
    if (textOf(given.function).empty())
      throw Misuse{"a constructor or destructor needs the name of a function"};
    (given.isDestructor ? whole.destructors : whole.constructors)
        .push_back({given.function, given.priority});
    return llvm::Error::success();
  });
}

size_t lanefitModuleInitializers(const LanefitModule *module, LanefitInitializer *initializers,
                                 size_t capacity) {
  return ask([&] {
    const Module &whole = required(module).module;
    std::vector<LanefitInitializer> all;
    for (const bool isDestructor : {false, true})
      for (const Initializer &each : isDestructor ? whole.destructors : whole.constructors)
        all.push_back({each.function.c_str(), each.priority, isDestructor});
    return copyList(all, initializers, capacity, std::identity());
  });
}

LanefitError *lanefitModuleAddAssembly(LanefitModule *module, const char *text) {
  return attempt([&] {
    required(module).module.assembly += textOf(text);
    return llvm::Error::success();
  });
}

const char *lanefitModuleAssembly(const LanefitModule *module) {
  return module ? module->module.assembly.c_str() : nullptr;
}
