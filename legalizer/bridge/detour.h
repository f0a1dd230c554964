// A block of its own on an edge, for code that belongs to that edge alone.
#pragma once

#include "llvm/IR/Instructions.h"

namespace lanefit::bridge {

/// Sees to it that the normal successor of an `invoke` has no phis and no other predecessor. Gives
/// the block that it added for that, if any.
llvm::BasicBlock *addDetour(llvm::InvokeInst &invoke);
/// Sees to it that no successor of a `switch` or `callbr` has phis, and appends the blocks that it
/// adds.
void addDetours(llvm::Instruction &choice, llvm::SmallVectorImpl<llvm::BasicBlock *> &added);
/// Takes such a block out again. Nothing may have been added to it.
void removeDetour(llvm::BasicBlock &detour);

} // namespace lanefit::bridge
