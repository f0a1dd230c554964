// The way of last resort to move lanes: through a stack slot.
#pragma once

#include "legalizer/rules/scalable/registers.h"

namespace lanefit::scalable {

/// Gives a value for a lane number, or lane by lane for a vector of them.
using LaneFunction = llvm::function_ref<Val(Val lane)>;

/// A fresh stack slot, seen as an array of lanes. Each access follows all earlier writes.
class LaneSlot {
public:
  /// The address of a lane.
  struct Place {
    Val address;
    uint64_t align;
  };

  /// A slot with room for a vector of this type, whose lanes are whole bytes. `reason` is a
  /// literal.
  LaneSlot(Builder &b, Type contents, std::string_view reason);

  Place start() const { return base; }
  Place at(Val lane);

  /// Writes values one after the other. Wider integer lanes are truncated.
  void write(llvm::ArrayRef<Val> values, Place place);
  /// Reads `count` values one after the other. Wider integer lanes get junk above.
  Vals read(Type type, size_t count, Place place);
  /// The register whose lane `i` is the slot's lane `source(i)`, which must lie inside it.
  Val gather(Type type, LaneFunction source);

private:
  Place after(Place place, Type value);

  Builder &b;
  Type contents;
  Place base;
  Val chain;
};

/// The vector with these lanes, of which those past its length are left out. There is one for each
/// lane that it has at the greatest vscale.
Val fromScalars(Builder &b, Type type, llvm::ArrayRef<Val> scalars);

/// Makes a register from a scalar for each lane that it has at the greatest vscale.
Val fromEachLane(Builder &b, Type type, LaneFunction scalar);

/// The lanes of `registers`, which lie end to end, as `count` registers of another type.
Vals throughSlot(Builder &b, llvm::ArrayRef<Val> registers, Type type, size_t count);

} // namespace lanefit::scalable
