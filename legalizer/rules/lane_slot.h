// A stack slot as an array. Rules use it to reach lanes by an index that is known only at run time,
// and to move lanes where no instruction can.
#pragma once

#include "legalizer/rules/access.h"

namespace lanefit {

/// A fresh stack slot, seen as an array of lanes.
class LaneSlot {
public:
  /// The address of a lane.
  struct Place {
    Val address;
    uint64_t align;
  };

  /// A slot with room for a vector of this type, whose lanes are whole bytes. `reason` is a
  /// literal. A scalar of the type `padded` lies at the start of its lane, and is not extended.
  LaneSlot(Builder &b, Type contents, std::string_view reason, Type padded = {});

  Type contents() const { return vector; }
  Place start() const { return base; }
  /// The place of lane `index`, or of the vector with that index among those of the shape `unit`.
  Place at(Val index, Type unit = {}) const;

  // Values need not have the slot's element. Wider integers are truncated and extended by the
  // accesses, and anything narrower gets junk above it in memory.
  //
  // In straight-line code the slot keeps the chain, and each access follows all earlier writes.

  /// Writes values one after the other.
  void write(llvm::ArrayRef<Val> values, Place place);
  /// Reads `count` values one after the other.
  Vals read(Type type, size_t count, Place place) const;
  /// Reads one lane.
  Val read(Val lane) const { return get(written, lane).value; }

  // A loop carries the chain in its state: it starts from `chain`, and ends in `follow`.

  Val chain() const { return written; }
  void follow(Val last) { written = last; }
  Loaded get(Val chain, Val lane) const { return fetch(chain, at(lane), vector.element()); }
  /// Gives the chain.
  Val put(Val chain, Val lane, Val value) const { return deposit(chain, at(lane), value); }

private:
  bool isAsItIs(Type type) const { return type.bits() == vector.bits() || type == padded; }
  Place after(Place place, Type value) const;
  Access access(Val chain, Place place, Type type) const;
  Loaded fetch(Val chain, Place place, Type type) const;
  Val deposit(Val chain, Place place, Val value) const;

  Builder &b;
  Type vector;
  Type padded;
  Place base;
  Val written;
};

} // namespace lanefit
