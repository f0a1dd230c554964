// Where a value of an illegal type crosses between code that stays and code in parts.
#pragma once

#include "legalizer/bridge/legality.h"

#include "llvm/IR/IRBuilder.h"

namespace lanefit::bridge {

using Values = llvm::SmallVector<llvm::Value *, 4>;
using IRTypes = llvm::SmallVector<llvm::Type *, 4>;

/// The IR type of a part. It is a pointer if it carries a whole pointer.
llvm::Type *carrierOf(Type part, const Piece &piece, llvm::LLVMContext &context);
/// What a function with these results returns: nothing, the one, or a structure of them.
llvm::Type *resultOf(llvm::ArrayRef<llvm::Type *> results, llvm::LLVMContext &context);

/// Splits and joins values, and remembers their parts. When a signature later takes parts, those
/// pass straight through, and the instructions that split and joined them are swept away.
class Crossings {
public:
  explicit Crossings(Legality &legality, llvm::LLVMContext &context);

  /// Whether the target can hold every member of a type.
  bool canHold(llvm::Type *type);
  /// The parts of a scalar or vector that is not usable as it is.
  llvm::ArrayRef<Part> partsOf(llvm::Type *member);
  /// The IR types of the parts of all members of a type. A usable member is its own only part.
  IRTypes carriersOf(llvm::Type *type);

  /// The value that `parts` carry, made at the builder's place. They have the types of
  /// `carriersOf`.
  llvm::Value *join(const llvm::IRBuilderBase &at, llvm::Type *type,
                    llvm::ArrayRef<llvm::Value *> parts);
  /// The parts of a value. They are made once, right after it; those of a constant, at the
  /// builder's place.
  Values split(const llvm::IRBuilderBase &at, llvm::Value *whole, Fill extension = Fill::Any);
  /// Has all users of a value, and of its parts, use other parts. `at` comes after those.
  void replace(const llvm::IRBuilderBase &at, llvm::Value *whole,
               llvm::ArrayRef<llvm::Value *> parts);

  /// Notes an instruction without effects that may turn out to have no user.
  llvm::Value *mayBeUnused(llvm::Value *value);
  /// Erases those that have none. Nothing may be split or joined afterwards.
  void sweep();

private:
  void moveTo(const llvm::IRBuilderBase &at);
  void moveBehind(llvm::Value *whole);
  llvm::Value *joinNext(llvm::Type *type, llvm::ArrayRef<llvm::Value *> &parts);
  llvm::Value *joinMember(llvm::Type *type, llvm::ArrayRef<llvm::Value *> &parts);
  void addParts(llvm::Value *whole, Fill extension, Values &parts);

  Legality &legality;
  llvm::IRBuilder<llvm::ConstantFolder, llvm::IRBuilderCallbackInserter> ir;
  llvm::DenseMap<llvm::Type *, std::vector<Part>> layouts;
  llvm::DenseMap<const llvm::Value *, llvm::SmallVector<llvm::Value *, 2>> known;
  std::vector<llvm::Instruction *> doubtful;
};

} // namespace lanefit::bridge
