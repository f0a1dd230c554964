// Writes a module for the GNU or LLVM assembler, as ELF. The host writes the instructions.
#pragma once

#include "lanefit/data_model.h"
#include "lanefit/function.h"

#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/Support/raw_ostream.h"

namespace lanefit {

/// The directives that are the same on every machine: sections, linkage, data and constructors.
class AssemblyWriter {
public:
  /// The module must outlive the writer.
  AssemblyWriter(const Module &module, const DataModel &model);

  /// The symbol for a name, in quotes if need be. A private one stays out of the object file. A
  /// byte that no symbol can hold, such as a quote, becomes `%` and two hexadecimal digits.
  std::string symbol(llvm::StringRef name) const;
  /// The attributes of a function, global or alias; none for a name that the module lacks. The
  /// label of a block is `private`.
  const Attributes &attributesOf(llvm::StringRef name) const;
  /// Whether a symbol surely lies in the same executable or library, so that code can reach it
  /// without the global offset table.
  bool isNear(llvm::StringRef name) const;

  /// Writes the whole module. `body` is called to write the instructions of each function that the
  /// module defines, and must define the labels of its blocks.
  void write(llvm::raw_ostream &out, llvm::function_ref<void(const Function &)> body) const;

private:
  void writeLinkage(llvm::raw_ostream &out, const std::string &name) const;
  void writeStart(llvm::raw_ostream &out, const std::string &name, llvm::StringRef section,
                  llvm::StringRef flags) const;
  void writeGlobal(llvm::raw_ostream &out, const Global &global) const;

  const Module &module;
  uint32_t pointerBytes;
  llvm::StringMap<Attributes> attributes;
  Attributes none;
};

} // namespace lanefit
