// Moving scalars into and out of legal vectors, and bits between registers.
#pragma once

#include "legalizer/values/builder.h"

namespace lanefit {

/// The legal register type in which a chunk is held, or would be.
Type registerOf(Builder &b, Val chunk);

/// A lane of a legal vector, at a constant or run-time index.
Val extractLane(Builder &b, Val reg, uint32_t index);
Val extractLane(Builder &b, Val reg, Val index);
/// The `insert_vector_elt` node for one, with a legal index.
Val insertLane(Builder &b, Val reg, Val scalar, Val index);
/// A legal vector of scalars of its element type, followed by padding.
Val buildRegister(Builder &b, Type reg, llvm::ArrayRef<Val> scalars);
/// A legal vector with one scalar in every lane.
Val splatRegister(Builder &b, Type reg, Val scalar);
/// Whether one legal scalar can stand for a lane of this vector in `BUILD_VECTOR` and its kin.
inline bool hasScalarLanes(Builder &b, Type reg) { return bool(b.singleRegister(reg.element())); }

/// Reinterprets between legal types of one size.
Val bitcastRegister(Builder &b, Val reg, Type type);
/// The same bits under another type of the same shape and width, one of them an integer.
Val reinterpret(Builder &b, Val x, Type type);
/// A value of the legal float type `type`, in a register, from the integer of its bits.
Val fromBits(Builder &b, Val bits, Type type);
/// Cuts the bits of integer lanes, as they would lie in memory, into lanes of the integer
/// `element`.
Vals regroupScalars(Builder &b, llvm::ArrayRef<Val> lanes, Type element);

} // namespace lanefit
