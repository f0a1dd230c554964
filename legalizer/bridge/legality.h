// Which types and instructions of IR a target takes as they are.
#pragma once

#include "lanefit/target.h"
#include "legalizer/bridge/types.h"

#include "llvm/IR/Instructions.h"
#include "llvm/Support/Allocator.h"

namespace lanefit::bridge {

/// What becomes of an instruction.
enum class Fate : uint8_t {
  Stays,
  Resized,   ///< It stays, and its indices, count or address bits get a legal type.
  Rewritten, ///< It goes through the legalizer.
  Unknown,   ///< It has an illegal type, and lanefit does not know what it does.
};

/// An instruction that does not simply stay.
struct Finding {
  llvm::Instruction *instruction;
  Fate fate;
};

class Legality {
public:
  /// Unless `vscale` is zero, no scalable type is legal.
  Legality(Target target, Shapes &shapes, uint32_t vscale)
      : target(std::move(target)), shapes(shapes), vscale(vscale) {}

  /// Whether every scalar and vector in a type is legal. A scalar pointer always is, even where the
  /// target holds it in an integer, and so is what is no data.
  bool isLegal(const llvm::Type *type) { return kindOf(type) == Kind::Legal; }
  /// Whether a type is legal but for scalar `i1`, in which IR must spell every condition.
  bool isUsable(const llvm::Type *type) { return kindOf(type) != Kind::Illegal; }
  /// The first type of a signature that is not legal; null if there is none.
  llvm::Type *firstIllegal(const llvm::FunctionType &signature);
  /// The first type of a call's result and arguments that is not usable; null if there is none.
  /// Integer constants do not count, since they need no register.
  llvm::Type *firstUnusable(const llvm::CallBase &call);
  /// The legal integer in which to give an offset from a pointer. It may be too narrow for some.
  llvm::IntegerType *offsetType(llvm::Type *pointer) const;
  /// Whether an index of this many bits can be cast to `offsetType` without changing the address.
  bool fitsOffset(llvm::Type *pointer, unsigned bits) const;
  /// A constant index in the width of `offsetType`, or of the pointer's indices if it needs more.
  llvm::APInt asIndex(llvm::Type *pointer, const llvm::APInt &number) const;
  /// A scalable vector as the fixed one that it is at the known vscale, and any other type as it
  /// is.
  llvm::Type *atVScale(llvm::Type *type) const;

  /// The target for which illegal instructions are rewritten, and whose parts they have.
  const Target &targetForIR();

  Fate fateOf(const llvm::Instruction &instruction);
  /// Says that no instruction that was asked about will be asked about again.
  void forgetInstructions() { masks.clear(); }

  const Target target;
  Shapes &shapes;
  const uint32_t vscale;

private:
  enum class Kind : uint8_t { Legal, HoldsFlag, Illegal };
  Kind kindOf(const llvm::Type *type);
  Kind findKind(const llvm::Type *type);
  bool hasUsableTypes(const llvm::Instruction &instruction);
  Fate fateOfAddress(const llvm::GetElementPtrInst &address);
  Fate fateOfSlot(const llvm::AllocaInst &slot);
  Fate fateOfPointerCast(const llvm::IntToPtrInst &conversion);
  Fate fateOfCall(const llvm::CallBase &call);
  bool isFlagCast(const llvm::Instruction &instruction);
  bool isFreeShuffle(const llvm::Instruction &instruction);
  bool isRegisterMask(const llvm::Value *mask);
  Fate remembered(const llvm::Instruction &instruction);
  Fate byTrial(const llvm::Instruction &instruction);

  std::optional<Target> forIR; ///< A legal module needs none.
  llvm::DenseMap<const llvm::Type *, Kind> kinds;
  llvm::DenseMap<const llvm::Value *, bool> masks;
  llvm::DenseMap<llvm::ArrayRef<uintptr_t>, Fate> trials;
  llvm::BumpPtrAllocator keys;
};

} // namespace lanefit::bridge
