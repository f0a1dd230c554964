// Memory holds the stack in its first page, and then the globals. The address of a function is its
// position in the table.
#include "wasmcc.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/FormatVariadic.h>

using namespace lanefit;
using llvm::formatv;

namespace wasmcc {

llvm::Error Data::layOut(const Module &module) {
  for (size_t i = 0; i < module.functions.size(); ++i)
    addresses[module.functions[i].name] = i + 1;
  for (const Global &global : module.globals) {
    if (global.isDeclaration)
      continue;
    const uint64_t start = llvm::alignTo(end, global.attributes.number(Attr::Align, StackAlign));
    addresses[global.name] = start;
    end = start + global.size;
    if (end > INT32_MAX)
      return llvm::make_error<Diagnostic>("the data takes more than 2 GiB");
  }
  // An alias may stand for a later one.
  for (size_t known = 0; std::exchange(known, addresses.size()) != addresses.size();)
    for (const Alias &alias : module.aliases)
      if (const auto target = addressOf(alias.target); target && !alias.attributes.has(Attr::IFunc))
        addresses[alias.name] = *target + alias.offset;
  return llvm::Error::success();
}

std::optional<uint64_t> Data::addressOf(llvm::StringRef name) const {
  const auto found = addresses.find(name);
  return found == addresses.end() ? std::nullopt : std::optional(found->second);
}

llvm::Error Data::write(llvm::raw_ostream &out, const Module &module) const {
  out << formatv("  (memory (export \"memory\") {0})\n", llvm::divideCeil(end, PageBytes) + 1)
      << formatv("  (global $stack (mut i32) (i32.const {0}))\n", PageBytes)
      << formatv("  (global (export \"__heap_base\") i32 (i32.const {0}))\n",
                 llvm::alignTo(end, StackAlign))
      << formatv("  (table {0} funcref)\n  (elem (i32.const 1)", module.functions.size() + 1);
  for (const Function &function : module.functions)
    out << " $" << identifier(function.name);
  out << ")\n";

  for (const Global &global : module.globals) {
    if (global.isDeclaration)
      continue;
    std::string bytes = llvm::toStringRef(global.bytes).str();
    for (const auto &[offset, size, symbol, base, addend] : global.relocations) {
      const auto plus = addressOf(symbol), minus = base.empty() ? 0 : addressOf(base);
      if (!plus || !minus)
        return llvm::make_error<Diagnostic>("@" + global.name + " refers to @" +
                                            (plus ? base : symbol) + ", which has no address here");
      const llvm::APInt value = llvm::APInt(64, *plus - *minus + addend).sextOrTrunc(8 * size);
      bytes.resize(std::max<size_t>(bytes.size(), offset + size));
      for (uint32_t i = 0; i < size; ++i)
        bytes[offset + i] = static_cast<char>(value.extractBitsAsZExtValue(8, 8 * i));
    }
    const std::string place = formatv("(i32.const {0})", *addressOf(global.name));
    out << "  (data " << place << ' ' << wasmcc::quoted(bytes) << ")\n";
    if (!global.attributes.has(Attr::Private) && !global.attributes.has(Attr::Internal))
      out << "  (global (export " << wasmcc::quoted(global.name) << ") i32 " << place << ")\n";
  }

  std::multimap<uint32_t, std::string> constructors;
  for (const auto &[function, priority] : module.constructors)
    constructors.emplace(priority, function);
  out << "  (func $.start";
  for (const auto &[priority, function] : constructors)
    out << " (call $" << identifier(function) << ')';
  out << ")\n  (start $.start)\n";
  return llvm::Error::success();
}

} // namespace wasmcc
