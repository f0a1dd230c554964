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

/// The lanes of the chunks in which `x` goes to a slot in the fewest steps.
uint32_t storedLanes(Builder &b, Val x);

/// A vector in stack slots. Its registers are stored as they are, so that this takes a few nodes
/// for each of them however the lanes lie in them.
class LaneArray {
public:
  /// Stores chunks of `lanes` lanes, and leaves room for `spare` more lanes after them.
  LaneArray(Builder &b, Val vector, uint32_t lanes, uint64_t spare = 0);
  /// An array that is only used a lane at a time. Mask registers that cannot become integers as a
  /// whole then stay packed.
  static LaneArray ofLanes(Builder &b, Val vector, uint32_t lanes);
  static LaneArray ofLanes(Builder &b, Val vector) {
    return ofLanes(b, vector, storedLanes(b, vector));
  }

  // An index counts lanes, or else vectors of the shape `unit`.

  /// Reads a lane, or a vector with the lanes of `shape`.
  Val get(Val index, Type shape = {}, Type unit = {});
  /// Writes a lane or a vector.
  void set(Val index, Val value, Type unit = {});
  /// Reads a vector in chunks like those that were stored.
  Val whole(Type type, Val first = {});

  Val chain; ///< Follows all writes so far. A loop that writes must carry it in its state.

private:
  using SlotRule = llvm::function_ref<Vals(LaneSlot &slot, llvm::ArrayRef<Val> registers)>;
  Vals onSlots(llvm::ArrayRef<Val> values, SlotRule rule);
  std::pair<Val, Val> findBit(Val index);
  Vals read(Val index, Type shape, size_t count, Type unit);

  Builder &b;
  Type chunk;
  Type mask; ///< If set, each lane of the array has the bits of one such register.
  uint64_t room;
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
