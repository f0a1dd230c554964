// What values/ needs of the rules besides `emit`: the moves for which a target may have no
// instruction, so that they go through memory. The rules define these.
#pragma once

#include "legalizer/values/permute.h"

namespace lanefit {

/// Writes values end to end into a fresh slot as large as `slot`, and reads a `type` from byte
/// `at`.
Val reloadAs(Builder &b, Type slot, llvm::ArrayRef<Val> written, Type type, uint64_t at = 0);
inline bool sharesBytes(Type type) { return type.lanes() > 1 && type.bits() % 8 != 0; }
/// Whether a loop could be the shorter way to move the lanes of a value.
inline bool isLong(Builder &b, Type type) {
  constexpr uint64_t Few = 64;
  return (type.lanes() > Few || type.storeBytes() > Few) && b.countParts(type) > 1;
}
/// Whether a loop would have to store each part of `x`. Constants and splats take less.
inline bool takesRegisters(Builder &b, Val x) { return !x.isLazy() && !b.hasConstantLanes(x); }
/// A bitcast through a slot, so that the accesses can become loops.
Val bitcastInLoop(Builder &b, Val x, Type type);
/// The fixed vector, in chunks of `lanes`, whose lane `i` is lane `places[i]` of `source`. The
/// places are constants; without them, each lane keeps its own.
Val pickInLoop(Builder &b, Val source, Val places, uint32_t lanes);
/// The runs end to end, through a slot. They are stored in order, in chunks of `lanes`, so each
/// overwrites the padding of the one before it.
Val joinInMemory(Builder &b, Type type, llvm::ArrayRef<Run> runs, uint32_t lanes);
/// Whether `pickInLoop` could gain anything in making registers like `reg`. Logical masks reach
/// memory only as integers with their lanes.
inline bool mayLoopOver(Builder &b, Val source, Type reg) {
  const auto isStorable = [&](uint32_t lanes) {
    return lanes != Builder::Scalars &&
           (!source.type.isBool() || (!b.target.logicalBooleans && lanes > 1) ||
            b.holding(source.type.withBits(8).withLanes(lanes)) != Holding::Impossible);
  };
  return isStorable(b.chunkLanes(source)) && isStorable(reg.lanes());
}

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
