// The place in a block of IR at which new instructions go.
#pragma once

#include "llvm/IR/IRBuilder.h"

namespace lanefit::bridge {

/// Moves forward through a block. New code may have branches of its own; the instructions after it
/// then wait in a block aside, and each of them is moved only twice however often that happens.
class Cursor {
public:
  explicit Cursor(llvm::Instruction *place = nullptr) : place(place) {}

  /// Puts the builder before the place.
  void resume(llvm::IRBuilderBase &ir) const { ir.SetInsertPoint(place); }
  /// Moves on to a later instruction.
  void advance(llvm::IRBuilderBase &ir, llvm::Instruction *next);
  /// Leaves the builder at the end of a block with no terminator.
  void open(llvm::IRBuilderBase &ir);
  /// Ends the builder's block with the instructions that wait.
  void close(llvm::IRBuilderBase &ir);

private:
  llvm::Instruction *place;
  llvm::BasicBlock *first = nullptr;   ///< The block as the phis of its successors know it.
  llvm::BasicBlock *waiting = nullptr; ///< From the place on, while the block is open.
};

} // namespace lanefit::bridge
