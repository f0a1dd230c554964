// Loops over the lanes of a vector, fixed or scalable, with any element. A scalable vector takes an
// iteration for each lane that it has at run time.
#pragma once

#include "legalizer/rules/lane_slot.h"

#include <vector>

namespace lanefit {

/// The number of lanes that a vector has at run time, as a lane index.
inline Val laneCount(Builder &b, Type vector) {
  return b.scaled(b.indexType(vector.lanes()), vector, vector.lanes());
}

/// A vector in stack slots, which a loop reads or writes one lane, or one chunk, at a time. A chunk
/// has `lanes` lanes, and the vector a whole number of chunks.
class LaneArray {
public:
  /// For reading; it must be made before the loop. A scalar stands for itself in every lane, and an
  /// empty value gives empty ones.
  LaneArray(Builder &b, Val vector, uint32_t lanes = Builder::Scalars);
  Val at(Val index) const;

  /// For writing, this is given an undefined vector. Gives the chain.
  Val put(Val chain, Val index, Val value);
  /// The whole vector, once the loop has ended in `chain`.
  Val whole(Val chain);

private:
  Val emptyChunk() const;

  Builder &b;
  Val vector;
  uint32_t lanes;
  std::vector<LaneSlot> slots; ///< One, unless a scalable vector has a register for each limb.
};

/// Gives a lane of each vector that the loop makes, and then the next state.
using LaneBody =
    llvm::function_ref<Vals(Val index, llvm::ArrayRef<Val> lanes, llvm::ArrayRef<Val> state)>;

/// The one loop over the lanes of `shape`, or over its chunks of `lanes` lanes. The body gets a
/// lane of each of `vectors`. Gives vectors of the types `made`, and then the last state. A type
/// that is none stands for an empty value.
Vals forEachLane(Builder &b, Type shape, llvm::ArrayRef<Val> vectors, llvm::ArrayRef<Type> made,
                 llvm::ArrayRef<Val> state, LaneBody body, uint32_t lanes = Builder::Scalars);

} // namespace lanefit
