// Casts between fixed integer vectors with unlike lanes that stay in vector registers. Each gives
// nothing if the target's vectors do not serve.
#pragma once

#include "legalizer/values/builder.h"

namespace lanefit {

inline bool hasVectorLayout(Builder &b, Type type) {
  return type.isVector() && b.chunkLanes(type) != Builder::Scalars;
}
/// The shortest vector of `element` with at least this many bits.
Type rowOf(Type element, uint64_t bits);
/// The same vector, longer or shorter.
Val relength(Builder &b, Val x, uint32_t lanes);
/// A size of register in which both elements are legal, or zero. That of the source's chunks comes
/// first, and then the least that holds everything, or else the greatest.
uint64_t commonSize(Builder &b, Val x, Type to);
/// The lanes of the chunks to cast into. Narrow lanes that the target would rather have as scalars
/// lie in wider ones if there are enough of them, so that what follows can work on vectors.
uint32_t lanesToFill(Builder &b, Type type);

/// Casts registers one by one. The lanes may be floats too.
Val castRegisters(Builder &b, Val x, Type type);
/// Moves the bits to their lanes by shuffles and shifts.
Val regroupInVectors(Builder &b, Val x, Type type);
/// From or to a mask of several words, whose bits are gathered into bytes or tested in them. The
/// other type may be a scalar.
Val castLongMask(Builder &b, Val x, Type type);

} // namespace lanefit
