// Small functions of IR that each use one thing which a target may have.
#pragma once

#include "targets/spec.h"

namespace llvm {
class Function;
class Module;
} // namespace llvm

namespace lanefit::probe {

/// A feature on a type. Its function loads the operands through its parameters, and stores the
/// results likewise, so that nothing depends on how the back end passes values.
struct Trial {
  size_t feature = 0;
  Type type; ///< The one by which `TargetSpec::has` knows the operation.
  /// The operand of a cast or of a change of length, the result of a three-way comparison, or the
  /// type in memory of a load that extends or a store that truncates.
  Type other{};
  bool isAligned = false; ///< Whether its accesses are aligned to their size, and not to a byte.

  /// The opcode, if the feature is one; otherwise `Op::Result`.
  Op op() const;
  Flags modifier() const;
  /// As a target file spells the feature.
  std::string_view name() const;
  /// The feature and the types, for a message.
  std::string title() const;
};

/// The trials of one feature on a type, with each of the `partners` that can be its other type.
/// There are none if the feature does not apply to the type, or IR has no form for it.
std::vector<Trial> trialsOf(size_t feature, Type type, llvm::ArrayRef<Type> partners);

/// Adds the function for one of those trials to a module.
llvm::Function *addTrial(llvm::Module &module, const Trial &trial);

/// Adds a long run of cheap arithmetic. The size of its code shows whether a type is native.
llvm::Function *addArithmetic(llvm::Module &module, const Trial &trial, unsigned steps);

/// Adds a function that loads a word and stores one byte of it to the same address.
llvm::Function *addReinterpretation(llvm::Module &module);

/// Adds a function that calls an outside one with the same signature. Several results make a
/// structure. One result of the one parameter's type is combined with that parameter.
llvm::Function *addCall(llvm::Module &module, llvm::ArrayRef<Type> params,
                        llvm::ArrayRef<Type> results);

} // namespace lanefit::probe
