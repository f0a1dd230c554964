// The globals, aliases and constructors of a module.
#include "dag/data.h"

#include "legalizer/bridge/image.h"
#include "legalizer/bridge/import/facts.h"
#include "legalizer/bridge/import/program.h"

#include "llvm/ADT/MapVector.h"

namespace lanefit::bridge {
namespace {

/// A constant as a sum of symbols, each some number of times, and of a number.
class Sum {
public:
  Sum(Program &program, const llvm::Constant &whole)
      : layout(program.shapes.layout), bits(widthOf(whole)), number(std::max(bits, 64U), 0) {
    // An expression may be nested far deeper than a recursion could follow, or repeat its parts.
    constexpr size_t MostSteps = 1 << 20;
    pending.emplace_back(&whole, 1);
    for (size_t steps = 0; isLinear && !pending.empty(); ++steps) {
      const auto [term, sign] = pending.pop_back_val();
      if (isSymbol(*term))
        counts[program.symbolFor(*term)] += sign;
      else
        isLinear = steps < MostSteps && add(*term, sign);
    }
  }

  /// The sum as a relocation, whose symbol is empty if it is only a number. Nothing if a linker
  /// cannot work it out.
  std::optional<Relocation> relocation() const {
    Relocation made{.size = bits / 8};
    for (const auto &[symbol, count] : counts) {
      std::string &place = count > 0 ? made.symbol : made.base;
      if (count != 0 && (std::abs(count) != 1 || !place.empty()))
        return std::nullopt;
      if (count != 0)
        place = symbol.str();
    }
    const llvm::APInt addend = number.trunc(bits).sext(number.getBitWidth());
    if (!isLinear || bits % 8 != 0 || bits > 256 || !addend.isSignedIntN(64) ||
        (made.symbol.empty() && !made.base.empty()))
      return std::nullopt;
    made.addend = addend.getSExtValue();
    return made;
  }

private:
  unsigned widthOf(const llvm::Constant &value) const {
    return leastBytes(layout.getTypeSizeInBits(value.getType()));
  }

  void addNumber(const llvm::APInt &value, int sign) {
    const llvm::APInt term = value.zextOrTrunc(number.getBitWidth());
    number += sign > 0 ? term : -term;
  }

  bool add(const llvm::Constant &term, int sign) {
    if (const auto *integer = dyn_cast<llvm::ConstantInt>(&term))
      addNumber(integer->getValue(), sign);
    if (isa<llvm::ConstantInt, llvm::ConstantPointerNull, llvm::UndefValue>(term))
      return true;
    // A narrower sum would wrap before the whole does.
    const auto *expression = dyn_cast<llvm::ConstantExpr>(&term);
    if (!expression || term.getType()->isVectorTy() || widthOf(term) < bits)
      return false;
    pending.emplace_back(expression->getOperand(0), sign);
    switch (const unsigned opcode = expression->getOpcode()) {
    case llvm::Instruction::Add:
    case llvm::Instruction::Sub:
      pending.emplace_back(expression->getOperand(1),
                           opcode == llvm::Instruction::Add ? sign : -sign);
      return true;
    case llvm::Instruction::GetElementPtr: {
      llvm::APInt offset(layout.getIndexTypeSizeInBits(term.getType()), 0);
      const bool isKnown = cast<llvm::GEPOperator>(term).accumulateConstantOffset(layout, offset);
      addNumber(offset.sextOrTrunc(number.getBitWidth()), sign);
      return isKnown;
    }
    default:
      return llvm::is_contained(std::array{"trunc", "bitcast", "inttoptr", "ptrtoint", "ptrtoaddr"},
                                llvm::StringRef(expression->getOpcodeName()));
    }
  }

  const llvm::DataLayout &layout;
  unsigned bits;
  llvm::APInt number;
  llvm::MapVector<llvm::StringRef, int> counts;
  llvm::SmallVector<std::pair<const llvm::Constant *, int>> pending;
  bool isLinear = true;
};

class DataImporter {
public:
  DataImporter(Program &program, Module &imported)
      : program(program), layout(program.shapes.layout), imported(imported) {}

  llvm::Error run() {
    const llvm::Module &module = program.module;
    for (const llvm::GlobalVariable &variable : module.globals())
      importVariable(variable);
    for (const llvm::GlobalAlias &alias : module.aliases())
      importAlias(alias, *alias.getAliasee());
    for (const llvm::GlobalIFunc &chosen : module.ifuncs())
      importAlias(chosen, *chosen.getResolver());
    imported.assembly = module.getModuleInlineAsm();
    return std::move(errors);
  }

private:
  void refuse(const llvm::GlobalValue &symbol, const llvm::Twine &reason) {
    errors = joinErrors(std::move(errors),
                        llvm::make_error<Diagnostic>(
                            ("in " + program.reports.nameOf(symbol) + ": " + reason).str()));
  }

  void importVariable(const llvm::GlobalVariable &variable) {
    const llvm::StringRef name = variable.getName();
    if (name == "llvm.global_ctors" || name == "llvm.global_dtors")
      return importRoutines(variable,
                            name.contains("ctors") ? imported.constructors : imported.destructors);
    // These speak to the compiler, as `llvm.used` does, and take no memory.
    if (variable.getSection() == "llvm.metadata" || name == "llvm.used" ||
        name == "llvm.compiler.used")
      return;
    Global global{.name = program.symbolFor(variable).str(),
                  .isDeclaration = true,
                  .attributes = program.factsOf(variable),
                  .tag = program.tagFor(variable)};
    if (variable.getValueType()->isSized())
      global.attributes.add(
          Attr::Align,
          variable.getAlign().value_or(layout.getABITypeAlign(variable.getValueType())).value());
    if (variable.hasAppendingLinkage())
      refuse(variable, "lanefit cannot express 'appending'");
    else if (variable.hasInitializer())
      define(variable, global);
    imported.globals.push_back(std::move(global));
  }

  /// Leaves `global` a declaration if the contents cannot be written down.
  void define(const llvm::GlobalVariable &variable, Global &global) {
    auto &contents = const_cast<llvm::Constant &>(*variable.getInitializer());
    const uint64_t size = leastBytes(layout.getTypeAllocSize(contents.getType()));
    const bool isBlank = contents.isNullValue() || isa<llvm::UndefValue>(contents);
    if (!isBlank && size > MostDataBytes - stored)
      return refuse(variable, "the data of the module exceeds the limit of " +
                                  llvm::Twine(MostDataBytes >> 20) + " MiB");
    Image image(contents, isBlank ? 0 : size, layout);
    std::vector<Relocation> relocations;
    for (const auto &[offset, symbol] : image.symbols) {
      std::optional<Relocation> relocation = Sum(program, *symbol).relocation();
      if (!relocation)
        return refuse(variable, "the value at byte " + llvm::Twine(offset) +
                                    " is no symbol, nor a difference of two, plus a number");
      relocation->offset = offset;
      const llvm::APInt number =
          llvm::APInt(64, relocation->addend).sextOrTrunc(8 * relocation->size);
      if (!relocation->symbol.empty())
        relocations.push_back(std::move(*relocation));
      else
        image.writeBits(number, offset);
    }
    while (!image.bytes.empty() && image.bytes.back() == 0)
      image.bytes.pop_back();
    stored += image.bytes.size();
    global.isDeclaration = false;
    global.size = size;
    global.bytes = image.bytes;
    global.relocations = std::move(relocations);
  }

  void importAlias(const llvm::GlobalValue &alias, const llvm::Constant &target) {
    const std::optional<Relocation> place = Sum(program, target).relocation();
    if (!place || place->symbol.empty() || !place->base.empty())
      return refuse(alias, "its target is no symbol plus a number");
    imported.aliases.push_back(
        {program.symbolFor(alias).str(), place->symbol, place->addend, program.factsOf(alias)});
  }

  void importRoutines(const llvm::GlobalVariable &list, std::vector<Initializer> &routines) {
    for (uint64_t i = 0; list.hasInitializer() && i < elementCount(list.getValueType()); ++i) {
      const llvm::Constant *entry = list.getInitializer()->getAggregateElement(i);
      const auto *priority = dyn_cast<llvm::ConstantInt>(entry->getAggregateElement(0U));
      const llvm::Constant *function = entry->getAggregateElement(1)->stripPointerCasts();
      if (function->isNullValue()) // It ends the list.
        return;
      if (!priority || !isSymbol(*function))
        return refuse(list, "an entry needs a priority and a function");
      routines.push_back(
          {program.symbolFor(*function).str(), static_cast<uint32_t>(priority->getZExtValue())});
    }
  }

  Program &program;
  const llvm::DataLayout &layout;
  Module &imported;
  llvm::Error errors = llvm::Error::success();
  uint64_t stored = 0;
};

} // namespace

llvm::Error importData(Program &program, Module &imported) {
  return DataImporter(program, imported).run();
}

} // namespace lanefit::bridge
