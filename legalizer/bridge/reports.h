// The errors and warnings about a module.
#pragma once

#include "llvm/ADT/StringSet.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/ModuleSlotTracker.h"
#include "llvm/Support/Error.h"

#include <string>
#include <vector>

namespace lanefit::bridge {

/// A type or instruction as IR spells it.
template <typename Printable>
std::string spelled(const Printable &item) {
  std::string text;
  llvm::raw_string_ostream(text) << item;
  return llvm::StringRef(text).trim().str();
}

class Reports {
public:
  explicit Reports(const llvm::Module &module) : slots(&module, false) {}

  /// The error for a function, about one of its instructions if that is known.
  llvm::Error refusal(const llvm::Function &function, const llvm::Instruction *instruction,
                      const llvm::Twine &reason, std::string note = {});
  /// Notes that `holder` still has an illegal type. Each such text is noted once.
  void remains(const llvm::Twine &holder, const llvm::Type &type, llvm::StringRef reason);
  /// `@name`, quoted as IR quotes it.
  std::string nameOf(const llvm::GlobalValue &global);

  std::vector<std::string> warnings;

private:
  llvm::ModuleSlotTracker slots;
  size_t refusals = 0;
  llvm::StringSet<> seen;
};

} // namespace lanefit::bridge
