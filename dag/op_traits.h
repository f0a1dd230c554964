// What the hot paths ask of the opcode table, worked out at compile time and packed so that all of
// it stays in the cache.
#pragma once

#include "dag/op_info.h"

namespace lanefit {

struct alignas(8) OpTraits {
  Shape shape = Shape::Leaf;
  /// Bit `i` is set if operand `i` is a boolean or a shift amount, whose type the target chooses.
  uint8_t adapted = 0;
  /// Likewise if it is a boolean or mask, and if it stands for a lane. The top bit also speaks for
  /// the operands after the eighth.
  uint8_t booleanOperands = 0;
  uint8_t elementOperands = 0;
  /// Bit `i` is set if result `i` is a boolean.
  uint8_t booleanResults = 0;
  /// The position of the address among the operands of an access.
  uint8_t address = 0;
  bool hasImmediate : 1 = false;
  bool hasCondition : 1 = false;
  /// Its immediate is the factor of a `vscale` or `step_vector`.
  bool hasFactor : 1 = false;
  bool hasStrictForm : 1 = false;
  /// The last result is a boolean.
  bool yieldsBoolean : 1 = false;
  /// The first result stands for a lane of a vector, and may be wider than that.
  bool yieldsElement : 1 = false;
  /// No operand or result is a boolean or an element, so all are in the rules' normal form.
  bool isNormal : 1 = false;
  /// It is lane-wise, with two operands and one result, and no immediate.
  bool isBinary : 1 = false;
  /// It is a constant or undef, or a vector that can be made of one of those.
  bool mayBeUniform : 1 = false;
  /// The first result is a chain, as a store's is.
  bool yieldsChain : 1 = false;
  /// It has an index or a stride, which gives each lane an address of its own.
  bool addressesLanes : 1 = false;
  /// Two such nodes stay two even if they are equal; for memory, that depends on the access.
  bool staysDistinct : 1 = false;
  /// It computes, and has few enough operands and results for the rules' `Inst`.
  bool isOperation : 1 = false;
  /// It is such an operation with one result, which an `Inst` says all about as it stands.
  bool isPlain : 1 = false;
  /// It could trap on junk in the padding of an operand.
  bool needsPadding : 1 = false;
  /// It is a SIMD operation with a `LanePattern`.
  bool hasPattern : 1 = false;
};

extern const std::array<OpTraits, OpCount> TraitTable;

inline OpTraits traits(Op op) { return TraitTable[static_cast<size_t>(op)]; }

} // namespace lanefit
