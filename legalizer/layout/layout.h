// What the files of layout/ and the structural rules share.
#pragma once

#include "legalizer/fold.h"

namespace lanefit {

/// The same bits under another type of the same shape and width, one of them an integer.
Val reinterpret(Builder &b, Val x, Type type);

/// A value of the legal float type `type`, in a register, from the integer of its bits.
Val fromBits(Builder &b, Val bits, Type type);

/// The legal register type in which a chunk is held, or would be.
Type registerOf(Builder &b, Val chunk);

/// `count` lanes of a chunk from `lane` up, or as many copies of a scalar. An empty chunk stands
/// for undef.
struct LaneRef {
  Val chunk;
  uint32_t lane = 0;
  uint32_t count = 1;
};

/// Where lane `index` of a fixed vector is.
LaneRef findLane(Builder &b, Val x, uint32_t index);

/// Makes a chunk of `element`s in one register of the legal type `reg`, whose first lanes are these
/// and whose others are padding. Where it is free to, it puts `wanted` above each lane's bits.
Val gather(Builder &b, Type element, Type reg, llvm::ArrayRef<LaneRef> lanes,
           Fill wanted = Fill::Any);

/// Repacks a fixed vector into chunks that are held in registers of the legal type `reg`.
Vals repack(Builder &b, Val x, Type reg, Fill wanted = Fill::Any);

/// A lane of a legal vector, at a constant or run-time index.
Val extractLane(Builder &b, Val reg, uint32_t index);
Val extractLane(Builder &b, Val reg, Val index);
/// A legal vector of scalars of its element type, followed by undefined lanes.
Val buildRegister(Builder &b, Type reg, llvm::ArrayRef<Val> scalars);
/// A legal vector with one scalar in every lane.
Val splatRegister(Builder &b, Type reg, Val scalar);
/// Whether one legal scalar can stand for a lane of this vector in `BUILD_VECTOR` and its kin.
bool hasScalarLanes(Builder &b, Type reg);
/// The legal scalar that does so.
Val laneOperand(Builder &b, Val scalar);
/// Reinterprets between legal types of one size.
Val bitcastRegister(Builder &b, Val reg, Type type);

/// Cuts the bits of integer lanes, as they would lie in memory, into lanes of the integer
/// `element`.
Vals regroupScalars(Builder &b, llvm::ArrayRef<Val> lanes, Type element);

} // namespace lanefit
