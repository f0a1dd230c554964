// Folding, and what it needs to know about values.
#pragma once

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

/// Whether two nodes of this kind must stay two, even if they are equal.
inline bool staysDistinct(const NodeSpec &spec) {
  switch (info(spec.op).shape) {
  case Shape::Opaque:
  case Shape::Atomic:
    return true;
  case Shape::Memory: {
    bool isVolatile = false;
    std::memcpy(&isVolatile,
                reinterpret_cast<const char *>(spec.payload.data()) +
                    offsetof(MemAccess, isVolatile),
                sizeof isVolatile);
    return isVolatile || spec.op == Op::Histogram;
  }
  case Shape::Plumbing:
    return spec.op != Op::TokenFactor &&
           (spec.op == Op::Libcall ? has(spec.flags, Flags::Strict) : true);
  default:
    return false;
  }
}

/// Adds a node to the output, within the budget.
inline Value addNode(Builder &b, const NodeSpec &spec) {
  if (b.graph().size() > b.store->limits.nodes)
    refuseOverBudget(b.store->limits);
  return staysDistinct(spec) ? b.nodes.append(spec) : b.nodes.intern(spec);
}

} // namespace lanefit
