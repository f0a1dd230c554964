// The structural rules for scalable vectors, as they call each other. Counts and positions of
// lanes are multiplied by vscale unless they are `Val`s.
#pragma once

#include "legalizer/rules/scalable/registers.h"
#include "legalizer/values/permute.h"

namespace lanefit::scalable {

/// The vector of all the lanes of these chunks, padding included.
inline Val withPadding(Builder &b, llvm::ArrayRef<Val> chunks) {
  return b.fromChunks(withLaneCount(b, chunks[0].type, chunks[0].type.lanes() * chunks.size()),
                      chunks);
}

// repack.cpp

/// Run number `index` of `lanes` lanes, a number that divides those of the chunk.
Val subchunk(Builder &b, Val chunk, uint32_t lanes, uint32_t index);
/// The one chunk that has the lanes of all of these.
Val joinChunks(Builder &b, llvm::ArrayRef<Val> chunks);

// subvector.cpp

/// The vector that has these runs end to end, and after them lanes that nothing will read. It is
/// held in chunks of `lanes` lanes, or in any that suit if that is zero. Nothing reads the lanes of
/// a run without a source.
Val assemble(Builder &b, Type type, llvm::ArrayRef<Run> runs, uint32_t lanes = 0);
Val insertSubvector(Builder &b, Val whole, Val part, uint32_t first);

// element.cpp

Val extractElement(Builder &b, Val x, Val index);
Val insertElement(Builder &b, Val x, Val element, Val index);
Val extractFixed(Builder &b, Type type, Val x, uint64_t first);
Val insertFixed(Builder &b, Val x, Val part, uint64_t first);

// permute.cpp

/// `vector_splice_left` or `vector_splice_right` of two chunks.
Val spliceChunks(Builder &b, Op op, Val x, Val y, Val offset);
Val splice(Builder &b, Op op, Val x, Val y, Val offset);
Val reverse(Builder &b, Val x);
/// The one vector that takes a lane from each field in turn.
Val weave(Builder &b, llvm::ArrayRef<Val> fields);
/// The inverse, done in chunks of `lanes` lanes.
Vals unweave(Builder &b, Val x, uint32_t factor, uint32_t lanes);

// structure.cpp

/// A `vp_` permutation of scalable vectors that fit one chunk, as one node for each register; else
/// nothing.
Val limitedInOneChunk(Builder &b, const Inst &inst);

// bitcast.cpp

Val bitcast(Builder &b, Val x, Type type);

} // namespace lanefit::scalable
