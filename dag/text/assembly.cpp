#include "lanefit/assembly.h"

#include "llvm/ADT/StringExtras.h"

namespace lanefit {
namespace {

using llvm::StringRef;

/// Some instructions take only a bare name, so there are no quotes where none are needed.
std::string spelled(StringRef text) {
  const auto isPlain = [](char c) { return llvm::isAlnum(c) || c == '_' || c == '.'; };
  if (!text.empty() && text != "." && !llvm::isDigit(text[0]) && llvm::all_of(text, isPlain))
    return text.str();
  std::string quoted = "\"";
  for (const char c : text)
    if (static_cast<uint8_t>(c) < ' ' || c == '"' || c == '\\' || c == '%')
      quoted += '%' + llvm::toHex(StringRef(&c, 1));
    else
      quoted += c;
  return quoted + '"';
}

bool isLocal(const Attributes &facts) {
  return facts.has(Attr::Private) || facts.has(Attr::Internal);
}

} // namespace

AssemblyWriter::AssemblyWriter(const Module &module, const DataModel &model)
    : module(module), pointerBytes(model.pointer().bits() / 8) {
  for (const Global &global : module.globals)
    attributes[global.name] = global.attributes;
  for (const Alias &alias : module.aliases)
    attributes[alias.name] = alias.attributes;
  for (const Function &function : module.functions) {
    attributes[function.name] = function.attributes;
    for (const Block &block : function.blocks)
      if (block.attributes.has(Attr::Label))
        attributes[block.attributes.text(Attr::Label)].add(Attr::Private);
  }
}

const Attributes &AssemblyWriter::attributesOf(StringRef name) const {
  const auto found = attributes.find(name);
  return found == attributes.end() ? none : found->second;
}

std::string AssemblyWriter::symbol(StringRef name) const {
  const char *prefix = attributesOf(name).has(Attr::Private) ? ".L." : "";
  name.consume_front("\1"); // In LLVM's names, this asks for no prefix of the platform's.
  return spelled(prefix + name.str());
}

bool AssemblyWriter::isNear(StringRef name) const {
  const Attributes &facts = attributesOf(name);
  const bool staysInside = facts.has(Attr::DsoLocal) || facts.has(Attr::Hidden);
  // A weak symbol may be null, and the address of an `ifunc` is chosen when the program loads.
  return (isLocal(facts) || staysInside) && !facts.has(Attr::Weak) && !facts.has(Attr::IFunc);
}

void AssemblyWriter::writeLinkage(llvm::raw_ostream &out, const std::string &name) const {
  const Attributes &facts = attributesOf(name);
  if (facts.has(Attr::Weak) || facts.has(Attr::LinkOnce))
    out << ".weak " << symbol(name) << '\n';
  else if (!isLocal(facts))
    out << ".globl " << symbol(name) << '\n';
  if (facts.has(Attr::Hidden) || facts.has(Attr::Protected))
    out << (facts.has(Attr::Hidden) ? ".hidden " : ".protected ") << symbol(name) << '\n';
}

void AssemblyWriter::writeStart(llvm::raw_ostream &out, const std::string &name, StringRef section,
                                StringRef flags) const {
  const Attributes &facts = attributesOf(name);
  const bool isCode = flags.contains('x');
  if (facts.has(Attr::Section))
    section = facts.text(Attr::Section);
  const auto isKind = [&](StringRef kind) {
    return section == kind || section.starts_with((kind + ".").str());
  };
  const char *type = isKind(".bss") || isKind(".tbss") ? "nobits"
                     : isKind(".init_array")           ? "init_array"
                     : isKind(".fini_array")           ? "fini_array"
                                                       : "progbits";
  out << ".section " << spelled(section) << ", \"" << flags << (facts.has(Attr::Comdat) ? "G" : "")
      << "\", %" << type;
  if (facts.has(Attr::Comdat))
    out << ", " << spelled(facts.text(Attr::Comdat)) << ", comdat";
  out << "\n.balign " << facts.number(Attr::Align, isCode ? 4 : 16) << '\n';
  writeLinkage(out, name);
  out << ".type " << symbol(name) << (isCode ? ", %function\n" : ", %object\n") << symbol(name)
      << ":\n";
}

void AssemblyWriter::writeGlobal(llvm::raw_ostream &out, const Global &global) const {
  const Attributes &facts = global.attributes;
  if (facts.has(Attr::Common)) {
    out << ".comm " << symbol(global.name) << ", " << global.size << ", "
        << facts.number(Attr::Align, 16) << '\n';
    return;
  }
  const bool isBlank = global.bytes.empty() && global.relocations.empty();
  if (facts.has(Attr::ThreadLocal))
    writeStart(out, global.name, isBlank ? ".tbss" : ".tdata", "awT");
  else if (!facts.has(Attr::Constant))
    writeStart(out, global.name, isBlank ? ".bss" : ".data", "aw");
  else if (global.relocations.empty())
    writeStart(out, global.name, ".rodata", "a");
  else
    writeStart(out, global.name, ".data.rel.ro", "aw");

  uint64_t done = 0;
  const auto writeUpTo = [&](uint64_t end) {
    constexpr size_t BytesPerLine = 24;
    while (done < std::min<uint64_t>(end, global.bytes.size())) {
      const auto line =
          llvm::ArrayRef(global.bytes).take_front(end).slice(done).take_front(BytesPerLine);
      llvm::interleave(line, out << ".byte ", [&](uint8_t byte) { out << unsigned{byte}; }, ",");
      out << '\n';
      done += line.size();
    }
    if (done != end)
      out << ".zero " << end - std::exchange(done, end) << '\n';
  };
  for (const auto &[offset, size, target, base, addend] : global.relocations) {
    writeUpTo(offset);
    out << (size == 1 ? ".byte " : "." + std::to_string(size) + "byte ") << symbol(target)
        << (base.empty() ? "" : " - " + symbol(base)) << " + " << addend << '\n';
    done += size;
  }
  writeUpTo(global.size);
  out << ".size " << symbol(global.name) << ", " << global.size << '\n';
}

void AssemblyWriter::write(llvm::raw_ostream &out,
                           llvm::function_ref<void(const Function &)> body) const {
  const auto defines = [&](const std::string &name, bool hasContents) {
    if (!hasContents && attributesOf(name).has(Attr::Weak))
      writeLinkage(out, name);
    return hasContents && !attributesOf(name).has(Attr::AvailableExternally);
  };
  out << module.assembly << '\n';
  for (const Function &function : module.functions) {
    if (!defines(function.name, !function.blocks.empty()))
      continue;
    writeStart(out, function.name, ".text", "ax");
    body(function);
    out << ".size " << symbol(function.name) << ", . - " << symbol(function.name) << '\n';
  }
  for (const Global &global : module.globals)
    if (defines(global.name, !global.isDeclaration))
      writeGlobal(out, global);
  for (const auto &[name, target, offset, facts] : module.aliases) {
    writeLinkage(out, name);
    if (facts.has(Attr::IFunc))
      out << ".type " << symbol(name) << ", %gnu_indirect_function\n";
    out << ".set " << symbol(name) << ", " << symbol(target) << " + " << offset << '\n';
  }
  for (const auto &[kind, routines] :
       {std::pair("init_array", &module.constructors), {"fini_array", &module.destructors}}) {
    for (const auto &[function, priority] : *routines) {
      out << ".section ." << kind;
      if (priority != Initializer().priority)
        out << '.' << priority;
      out << ", \"aw\", %" << kind << "\n.balign " << (pointerBytes & -pointerBytes) << "\n."
          << pointerBytes << "byte " << symbol(function) << '\n';
    }
  }
  out << ".section .note.GNU-stack, \"\", %progbits\n";
}

} // namespace lanefit
