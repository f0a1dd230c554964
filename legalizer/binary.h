// The commonest operations: those that the target has, on a register and a constant or another
// register. They need no rule, and little folding.
#pragma once

#include "legalizer/fold.h"

namespace lanefit {

/// Whether `Builder::op` can say all of an operation.
inline bool isBinary(const Inst &inst) {
  return traits(inst.op).isBinary && inst.args.size() == 2 && inst.type == inst[0].type;
}

/// Whether the target has a binary operation on this type just as it is.
inline bool isPlainBinary(const Builder &b, Op op, Type type) {
  return traits(op).isBinary && !type.isBool() && !b.isStrict() &&
         b.store->has(feature::of(op), type);
}

/// Whether an operation takes an amount in a type of the target's choosing.
inline bool adaptsAmount(Op op, Type type) { return traits(op).adapted != 0 && !type.isVector(); }

/// Whether a value is in a register of its own type, and nothing is known of what that holds.
inline bool isComputed(const Builder &b, const Val &x) {
  return x.form == Form::Legal && !traits(b.graph()[x.id].op).mayBeUniform;
}

/// Adds a node with one result, two operands and no payload.
Value addBinary(Builder &b, Op op, Type type, Value x, Value y, Flags flags = Flags::None);

} // namespace lanefit
