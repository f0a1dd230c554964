// Scalable registers that no operation can make: through a stack slot, and often lane by lane.
#pragma once

#include "legalizer/rules/scalable/registers.h"

namespace lanefit::scalable {

/// Gives a value for a lane number, or lane by lane for a vector of them.
using LaneFunction = llvm::function_ref<Val(Val lane)>;

/// The register whose lane `i` is the slot's lane `source(i)`, which must lie inside it.
Val pickLanes(Builder &b, const LaneSlot &slot, Type type, LaneFunction source);

/// The vector with these lanes, of which those past its length are left out. There is one for each
/// lane that it has at the greatest vscale.
Val fromScalars(Builder &b, Type type, llvm::ArrayRef<Val> scalars);

/// Makes a register from a scalar for each lane: in a loop, or for the greatest vscale. A mask
/// always takes a loop.
Val fromEachLane(Builder &b, Type type, LaneFunction scalar);

/// The lanes of `registers`, which lie end to end, as `count` registers of another type.
Vals throughSlot(Builder &b, llvm::ArrayRef<Val> registers, Type type, size_t count);

} // namespace lanefit::scalable
