// The last guard of the unroll limit. Rules choose loops by estimates, which cannot see all that
// their steps will cost, so a long result is measured and may give way to a loop over the lanes.
#pragma once

#include "legalizer/values/builder.h"

namespace lanefit {

/// One way to do an operation, which gives its results. Empty ones are ignored.
using Way = llvm::function_ref<Vals()>;

/// Whether an operation on this type has lanes to loop over, and a limit to keep.
inline bool isMeasured(const Builder &b, Type type) {
  return b.hasUnrollLimit() && (type.isScalable() || type.lanes() > 1);
}

/// Takes the `usual` way, unless that makes far more nodes than the limit and the parts of these
/// `types` explain, and `loop` makes fewer. The first type has the lanes that `loop` goes over.
Vals withinLimit(Builder &b, llvm::ArrayRef<Type> types, Way usual, Way loop);

/// As `Builder::emit`, but a lane-wise operation on vectors is measured.
Out emitWithinLimit(Builder &b, const Inst &inst);

} // namespace lanefit
