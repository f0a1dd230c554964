// Rules that move lanes by distances or in patterns of their own.
#pragma once

#include "legalizer/values/permute.h"

namespace lanefit {

/// For `vector_interleave` and `vector_deinterleave`, fixed or scalable.
Vals interleave(Builder &b, Op op, llvm::ArrayRef<Val> args);

/// For elements at a run-time index, and `vector_compress`, on fixed vectors.
Val extractAt(Builder &b, Val vector, Val index);
Val insertAt(Builder &b, Val vector, Val element, Val index);
Val compress(Builder &b, Val vector, Val mask, Val passThru);
/// The same as a loop, also for scalable vectors.
Val compressInLoop(Builder &b, Val vector, Val mask, Val passThru);
/// Lane `i` is lane `from + i` of `source`, or with `reversed` lane `from - i`; where that is out
/// of range it is anything. The scalar `from` may be up to a whole `type` outside.
Val window(Builder &b, Type type, Val source, Val from, bool reversed = false);

/// Whether the target has `vector_splice_left` or `vector_splice_right` with such an offset.
bool hasSplice(Builder &b, Op op, Type type, Val offset);

/// For `get_active_lane_mask` and the loop dependence masks, fixed or scalable.
Val lowerLaneMask(Builder &b, const Inst &inst);

} // namespace lanefit
