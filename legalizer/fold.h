// Folding, and what it needs to know about values.
#pragma once

#include "dag/op_traits.h"
#include "legalizer/store.h"

namespace lanefit {

/// The result of a lane-wise operation if it is an existing value or a constant; else empty.
Val fold(Builder &b, const Inst &inst);
/// Whether `fold` can work an operation out from constant operands.
bool foldsConstants(Op op);

Val lookBehind(Builder &b, Val x);

/// `x` as a constant, splat or undef if the node that holds it is one; else `x`.
inline Val asLazy(Builder &b, Val x) {
  if (x.form != Form::Legal)
    return x;
  switch (b.graph()[x.id].op) {
  case Op::Constant:
  case Op::ConstantFP:
  case Op::Undef:
  case Op::Poison:
  case Op::BuildVector:
  case Op::SplatVector:
    return lookBehind(b, x);
  default:
    return x;
  }
}

constexpr bool isSmallConstant(Val x, int32_t value) {
  return x.form == Form::Constant && x.id == Store::smallId(value);
}

/// Adds a node to the output, within the budget.
Value addNode(Builder &b, const NodeSpec &spec);
/// The same for a node of the input, on other operands.
Value addCopy(Builder &b, const Graph &from, Value node, llvm::ArrayRef<Value> operands);
/// The same for the commonest kind: one result, two operands and no payload.
Value addBinary(Builder &b, Op op, Type type, Value x, Value y, Flags flags = Flags::None);

} // namespace lanefit
