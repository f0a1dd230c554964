// Folding, and what it needs to know about values.
#pragma once

#include "dag/op_traits.h"
#include "legalizer/store.h"

#include "llvm/Support/MathExtras.h"

namespace lanefit {

/// The result of a lane-wise operation if it is an existing value or a constant; else empty.
Val fold(Builder &b, const Inst &inst);
/// The same for a binary operation of which only the second operand is a constant.
Val foldWithConstant(Builder &b, Op op, Val x, Val y);
/// Whether `fold` can work an operation out from constant operands.
bool foldsConstants(Op op);

Val lookBehind(Builder &b, Val x);

/// `x` as a constant, splat or undef if the node that holds it is one; else `x`.
inline Val asLazy(Builder &b, Val x) {
  return x.form == Form::Legal && traits(b.graph()[x.id].op).mayBeUniform ? lookBehind(b, x) : x;
}

/// Poison is held as an undef with a mark. Only its lanes may be given the values of other lanes,
/// since those could be poison themselves.
constexpr Val poison(Type type) { return {type, 1, Form::Undef}; }
constexpr bool isPoison(Val x) { return x.form == Form::Undef && x.id == 1; }

constexpr bool isSmallConstant(Val x, int32_t value) {
  return x.form == Form::Constant && x.id == Store::smallId(value);
}

/// The one spelling of the factor of a `vscale` or `step_vector`, so that equal nodes merge.
inline uint64_t factorIn(Type type, uint64_t factor) {
  return static_cast<uint64_t>(llvm::SignExtend64(factor, std::min(type.bits(), 64U)));
}

/// Whether two nodes of this kind must stay two, even if they are equal.
inline bool staysDistinct(Op op, Flags flags, Payload payload) {
  const OpTraits row = traits(op);
  if (row.shape == Shape::Memory && payload.size() * 4 == sizeof(MemAccess)) {
    const auto *bytes = reinterpret_cast<const char *>(payload.data());
    return row.staysDistinct || bytes[offsetof(MemAccess, isVolatile)] != 0;
  }
  return row.staysDistinct || (op == Op::Libcall && has(flags, Flags::Strict));
}

inline void checkBudget(const Builder &b) {
  if (b.graph().size() > b.store->options.limits.nodes)
    refuseOverBudget(b.store->options.limits);
}

/// Adds a node to the output, within the budget.
Value addNode(Builder &b, const NodeSpec &spec);

} // namespace lanefit
