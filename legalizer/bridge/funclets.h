// Exception handling as Windows and WebAssembly have it. Each handler is a funclet that its calls
// must name, and the block of a `catchswitch` has no room for anything but phis.
#pragma once

#include "llvm/IR/Instructions.h"

namespace lanefit::bridge {

/// The pad of each block's funclet: `none` in the function's own body, and null in a block that
/// several share. It is empty for a function without funclets.
using Funclets = llvm::DenseMap<const llvm::BasicBlock *, llvm::Value *>;
Funclets funcletsOf(llvm::Function &function);

/// The first instruction of a block before which new code can go. It may be a `catchswitch`, if
/// `clearCatchSwitches` follows.
llvm::BasicBlock::iterator firstPlace(llvm::BasicBlock &block);

/// Moves what has been put before any `catchswitch` to its users, or else to the predecessors.
void clearCatchSwitches(llvm::Function &function);

} // namespace lanefit::bridge
