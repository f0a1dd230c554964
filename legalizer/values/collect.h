// Making the chunks of fixed vectors from lanes of other chunks. Rules do not include this.
#pragma once

#include "legalizer/values/registers.h"

namespace lanefit {

/// `count` lanes of a chunk from `lane` up, or as many copies of a scalar. An empty chunk stands
/// for undef.
struct LaneRef {
  Val chunk;
  uint32_t lane = 0;
  uint32_t count = 1;
};

/// Where lane `index` of a fixed vector is.
LaneRef findLane(Builder &b, Val x, uint32_t index);

/// Makes a chunk of `element`s in one register of the legal type `reg`, whose first lanes are these
/// and whose others are padding. Where it is free to, it puts `wanted` above each lane's bits.
Val collectLanes(Builder &b, Type element, Type reg, llvm::ArrayRef<LaneRef> lanes,
                 Fill wanted = Fill::Any);

/// Repacks a fixed vector into chunks that are held in registers of the legal type `reg`.
Vals repack(Builder &b, Val x, Type reg, Fill wanted = Fill::Any);

} // namespace lanefit
