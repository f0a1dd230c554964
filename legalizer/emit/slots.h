// The stack slots of an input function.
#pragma once

#include "lanefit/function.h"

#include "llvm/ADT/DenseSet.h"

namespace lanefit {

/// A number above those of all the function's slots.
int32_t firstFreeSlot(const Function &function);

/// The numbers of the slots whose address may reach another thread. An address stays private while
/// its own block only adds offsets to it and accesses memory through it.
llvm::DenseSet<int64_t> findEscapingSlots(const Function &function);

} // namespace lanefit
