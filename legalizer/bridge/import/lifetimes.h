// When the stack slots of a function are in use.
#pragma once

#include "lanefit/graph.h"

#include "llvm/ADT/DenseMap.h"
#include "llvm/IR/Instructions.h"

namespace lanefit::bridge {

using Lifetimes = llvm::DenseMap<const llvm::AllocaInst *, Lifetime>;

/// What the markers `llvm.lifetime.start` and `end` say. A slot that is not listed is always in
/// use.
Lifetimes lifetimesOf(const llvm::Function &function);

} // namespace lanefit::bridge
