// Fixed vectors made of scalars, or of lanes of others, in an order that is known.
#pragma once

#include "legalizer/values/builder.h"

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
/// The same for `count` lanes, of which lane `i` is number `source(i)`.
Val pickLanes(Builder &b, llvm::ArrayRef<Val> given, uint32_t count,
              llvm::function_ref<int64_t(int)> source);
/// The vector whose first lanes are these scalars, and whose others are poison.
Val fromLanes(Builder &b, Type type, llvm::ArrayRef<Val> scalars);
/// The vector with the lanes from `first` on replaced by a scalar, or by a shorter vector.
Val withLanes(Builder &b, Val vector, uint32_t first, Val lanes);

/// The vector, fixed or scalable, of runs that are whole chunks with these lanes; else nothing.
Val joinWholeChunks(Builder &b, Type type, llvm::ArrayRef<Run> runs, uint32_t lanes);

} // namespace lanefit
