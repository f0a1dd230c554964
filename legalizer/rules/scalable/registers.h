// Moving the lanes of chunks, whatever their element, by moving those of legal registers.
#pragma once

#include "legalizer/rules/lane_loop.h"
#include "legalizer/rules/sizes.h"

#include "llvm/ADT/STLFunctionalExtras.h"

namespace lanefit::scalable {

/// What registers must allow, beyond holding the lanes.
struct Needs {
  bool memory = false;   ///< Their lanes are whole bytes, so that each has an address.
  uint32_t lanes = 0;    ///< If set, the results have this many lanes.
  bool keepsFill = true; ///< Whether every live lane of the results is a lane of the values.
};

/// Rearranges the lanes of legal registers. `result` is a legal type for the lanes that it gives.
using RegisterRule = llvm::function_ref<Vals(llvm::ArrayRef<Val> registers, Type result)>;

/// Applies a rule that only moves lanes to values of any one element type: once to the registers
/// that carry them, or once for each limb. The first value is a chunk; the others, and the
/// results, are chunks, fixed vectors or scalars.
Vals onRegisters(Builder &b, llvm::ArrayRef<Val> values, RegisterRule rule, Needs needs = {});

/// Whether the target has an operation that takes a mask on this type.
inline bool hasMasked(Builder &b, Op op, Type type) {
  return b.has(op, type) && b.hasBooleans(type);
}

/// The type of the registers that hold a chunk, or each of its limbs.
Type registerType(Builder &b, Type chunk);

/// Whether no integer register has the lanes of this mask, or fixed vector of 4-bit floats.
bool isBare(Builder &b, Type chunk);

/// The lanes of the chunks in which to rearrange `x`.
uint32_t workingLanes(Builder &b, Val x);

/// Integers with the lanes of `vector` that can count them, and that fill their registers.
Type counters(Builder &b, Type vector);

inline bool isUndef(Builder &b, Val x) { return x == b.undef(x.type); }

/// A scalar as a lane index.
inline Val asIndex(Builder &b, Val x) { return b.zext(x, b.model.indexType.bits()); }

/// Gives a value for a lane number, or lane by lane for a vector of them.
using LaneFunction = llvm::function_ref<Val(Val lane)>;

/// The register whose lane `i` is the slot's lane `source(i)`, which must lie inside it.
Val readLanes(Builder &b, const LaneSlot &slot, Type type, LaneFunction source);

/// The vector with these lanes, of which those past its length are left out. There is one for each
/// lane that it has at the greatest vscale.
Val fromScalars(Builder &b, Type type, llvm::ArrayRef<Val> scalars);

/// Makes a register from a scalar for each lane: in a loop, or for the greatest vscale. A mask
/// always takes a loop.
Val fromEachLane(Builder &b, Type type, LaneFunction scalar);

/// The lanes of `registers`, which lie end to end, as `count` registers of another type.
Vals throughSlot(Builder &b, llvm::ArrayRef<Val> registers, Type type, size_t count);

} // namespace lanefit::scalable
