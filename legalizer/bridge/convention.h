// How the values of one type of function travel once they are in parts.
#pragma once

#include "legalizer/bridge/export/crossings.h"

namespace lanefit::bridge {

/// The parts of the parameters come in order, and several results come as a structure. The parts
/// past the target's limits lie in a structure on the caller's stack, parameters first, and its
/// address is the last parameter. Kernels have no such limits, since no function calls them.
class Convention {
public:
  /// The target must be able to hold the function's types.
  Convention(llvm::FunctionType &old, llvm::CallingConv::ID convention, Legality &legality,
             Crossings &crossings);

  llvm::FunctionType &old;
  llvm::FunctionType *type = nullptr;
  llvm::StructType *memory = nullptr; ///< Null if no part needs it.

  /// The attributes that still hold. An outward signature keeps the extension of a narrow integer.
  llvm::AttributeList attributesFor(llvm::AttributeList before, bool isOutward) const;
  /// Names the parameters of a new function after the old ones.
  void nameParameters(llvm::Function &before, llvm::Function &after) const;

  /// @name One side sends the parts of whole values, and the other gets them as `Crossings` has
  /// them `attributes` are those of the old signature if it is outward, and otherwise none.
  /// @{
  Values sendArguments(llvm::IRBuilderBase &ir, llvm::CallBase &call,
                       llvm::AttributeList attributes, llvm::Value *slot) const;
  std::vector<Values> receiveArguments(llvm::IRBuilderBase &ir, llvm::Function &function) const;
  /// Gives what to return, or null.
  llvm::Value *sendResult(llvm::IRBuilderBase &ir, llvm::Value *whole,
                          llvm::AttributeList attributes, llvm::Value *slot) const;
  Values receiveResult(llvm::IRBuilderBase &ir, llvm::Value *returned, llvm::Value *slot) const;
  /// @}

private:
  IRTypes carriersOf(llvm::Type *whole) const;
  Values partsOf(llvm::IRBuilderBase &ir, llvm::Value *whole, llvm::AttributeSet attributes) const;
  Values take(llvm::IRBuilderBase &ir, llvm::Type *whole,
              llvm::ArrayRef<llvm::Value *> &parts) const;
  void store(llvm::IRBuilderBase &ir, llvm::ArrayRef<llvm::Value *> parts, llvm::Value *slot,
             unsigned first) const;
  void load(llvm::IRBuilderBase &ir, Values &parts, llvm::Value *slot, unsigned first,
            unsigned end) const;

  Crossings &crossings;
  llvm::Type *flagType; ///< What carries an `i1`.
  unsigned directParams = 0;
  unsigned directResults = 0;
  unsigned storedParams = 0;
};

} // namespace lanefit::bridge
