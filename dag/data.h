// The symbols of a module: what a name stands for, and the rules for globals and aliases.
#pragma once

#include "lanefit/function.h"

#include "llvm/ADT/StringMap.h"

namespace lanefit {

/// The most bytes that the globals of one module may spell out. Zeros at the end of one are free.
constexpr uint64_t MostDataBytes = uint64_t{1} << 28;

/// Whether a module holds anything but functions.
bool hasData(const Module &module);

/// The globals and aliases of a module, by name.
class DataIndex {
public:
  explicit DataIndex(const Module &module);

  const Global *global(llvm::StringRef name) const { return globals.lookup(name); }
  /// Follows aliases to the symbol that they stand for, and adds their offsets to `offset`. An
  /// `ifunc` is a symbol of its own.
  llvm::StringRef resolve(llvm::StringRef name, int64_t &offset) const;

private:
  llvm::StringMap<const Global *> globals;
  llvm::StringMap<const Alias *> aliases;
};

llvm::Error verifyGlobal(const Global &global);
llvm::Error verifyAlias(const Alias &alias);
/// Checks each global and alias, that no two symbols share a name, and that no alias is circular.
llvm::Error verifyData(const Module &module);

} // namespace lanefit
