// Fixed vectors made of lanes of others.
#pragma once

#include "legalizer/builder.h"

namespace lanefit {

/// Consecutive lanes of a vector.
struct Run {
  Val source;
  uint32_t first;
  uint32_t count;
};

/// The vector made of these runs, end to end. It costs nothing where they are whole chunks.
Val joinRuns(Builder &b, Type type, llvm::ArrayRef<Run> given);
/// Picks lanes from vectors of one type, numbered as if they were joined; -1 is undef.
Val permute(Builder &b, llvm::ArrayRef<Val> given, llvm::ArrayRef<int32_t> mask);
/// For `vector_interleave` and `vector_deinterleave`, fixed or scalable.
Vals interleave(Builder &b, Op op, llvm::ArrayRef<Val> args);

/// For elements at a run-time index, and `vector_compress`, on fixed vectors.
Val extractAt(Builder &b, Val vector, Val index);
Val insertAt(Builder &b, Val vector, Val element, Val index);
Val compress(Builder &b, Val vector, Val mask, Val passThru);
/// Lane `i` is lane `from + i` of `source`, or with `reversed` lane `from - i`; where that is out
/// of range it is anything. The scalar `from` may be up to a whole `type` outside.
Val window(Builder &b, Type type, Val source, Val from, bool reversed = false);

/// For `get_active_lane_mask` and the loop dependence masks, fixed or scalable.
Val lowerLaneMask(Builder &b, const Inst &inst);

} // namespace lanefit
