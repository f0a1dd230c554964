// Loads and stores of any type, for every rule that needs memory.
#pragma once

#include "legalizer/values/builder.h"

namespace lanefit {

/// Any access to memory but an atomic one. What does not apply is left empty.
struct Access {
  Val chain;
  Val address;
  MemAccess mem;  ///< Its type has the value's lanes, and narrower ones to extend or truncate.
  Val mask{};     ///< The `i1` lanes that take part; for a scalar, whether it happens at all.
  Val length{};   ///< Lanes from this one up take no part.
  Val index{};    ///< Each lane lies at `address + index * mem.scale`.
  Val stride{};   ///< Lane `i` lies at `address + i * stride` bytes.
  Val passThru{}; ///< What a load gives in lanes that take no part; if empty, anything.
};

struct Loaded {
  Val value;
  Val chain;
};

Loaded load(Builder &b, Type type, const Access &access);
/// Gives the chain.
Val store(Builder &b, Val value, const Access &access);

/// The attributes of an ordinary access to a type, at an address with this alignment in bytes.
MemAccess plainAccess(Type type, uint64_t align);
/// The same for an access to a stack slot, which names the stack's address space.
MemAccess slotAccess(const Builder &b, Type type, uint64_t align);
/// An access to all of a fresh stack slot of this type. `reason` is a literal.
Access freshSlot(Builder &b, Type type, std::string_view reason);
/// An address in the type in which nodes take those of its space, unless its own is legal.
Val legalAddress(Builder &b, Val address, uint32_t space);
/// An address that is narrower than a pointer is extended, lest its offsets wrap, and one that no
/// register holds addresses memory by its low bits. The way to an enabled lane may well wrap at
/// the pointer's width, so there the address is widened to its register only for each lane.
Val fitAddress(Builder &b, Val address, uint32_t space, bool addressesLanes = false);
/// An unsigned number of bytes in one register that can hold any size in an address space.
Val legalSize(Builder &b, Val bytes, uint32_t space);
/// `x` times a size, by a shift where that will do.
Val times(Builder &b, Val x, uint64_t size);
/// The integer type of offsets into stack slots.
inline Type slotOffsetType(Builder &b) { return b.target.addressType(b.model.stackSpace).asInt(); }

} // namespace lanefit
