#include "legalizer/bridge/reports.h"

#include "lanefit/function.h"

namespace lanefit::bridge {

llvm::Error Reports::refusal(const llvm::Function &function, const llvm::Instruction *instruction,
                             const llvm::Twine &reason, std::string note) {
  // LLVM goes through all globals to print one instruction, so later errors give only its opcode.
  constexpr size_t MostSpelledOut = 200;
  std::string place = "in " + nameOf(function);
  if (instruction) {
    std::string text;
    llvm::raw_string_ostream out(text);
    if (refusals++ < MostSpelledOut)
      instruction->print(out, slots);
    else
      out << instruction->getOpcodeName();
    place += ", at `" + llvm::StringRef(text).trim().split('\n').first.str() + '`';
  }
  return llvm::make_error<Diagnostic>((place + ": " + reason).str(), 0, 0, std::move(note));
}

void Reports::remains(const llvm::Twine &holder, const llvm::Type &type, llvm::StringRef reason) {
  std::string text = (holder + " keeps the illegal type " + spelled(type) + ": " + reason).str();
  if (seen.insert(text).second)
    warnings.push_back(std::move(text));
}

std::string Reports::nameOf(const llvm::GlobalValue &global) {
  std::string name;
  llvm::raw_string_ostream out(name);
  global.printAsOperand(out, false, slots);
  return name;
}

} // namespace lanefit::bridge
