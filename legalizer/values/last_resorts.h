// What values/ needs of the rules besides `emit`: the moves for which a target may have no
// instruction, so that they go through memory. The rules define these.
#pragma once

#include "legalizer/values/builder.h"

namespace lanefit {

/// Writes values end to end into a fresh slot as large as `slot`, and reads a `type` from byte
/// `at`.
Val reloadAs(Builder &b, Type slot, llvm::ArrayRef<Val> written, Type type, uint64_t at = 0);
inline bool sharesBytes(Type type) { return type.lanes() > 1 && type.bits() % 8 != 0; }
/// A bitcast through a slot, in which lanes that share bytes can be moved in a loop.
Val bitcastInLoop(Builder &b, Val x, Type type);

/// For the structural shape when a type is scalable, `bitcast` included, on any types. Splats,
/// `vscale` and the operations that `lowerStructure` states as lane-wise identities (lane masks,
/// `splat_vector_parts`, `experimental_vp_splat`) never reach it.
Val lowerScalableStructure(Builder &b, const Inst &inst);
/// Turns the chunks of the scalable type `type` into chunks of another number of lanes.
Vals repackScalable(Builder &b, Type type, llvm::ArrayRef<Val> chunks, uint32_t lanes);
/// Makes a scalable register one lane at a time, from a scalar or from the lanes of another
/// register, resized with `fill`.
Val fillEachLane(Builder &b, Type type, Val source, Fill fill = Fill::Any);

} // namespace lanefit
