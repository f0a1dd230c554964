// Folding: the operations whose result is at hand without a new node.
#pragma once

#include "legalizer/values/builder.h"

#include "llvm/Support/MathExtras.h"

namespace lanefit {

/// The result of a lane-wise operation if it is an existing value or a constant; else empty.
Val fold(Builder &b, const Inst &inst);
/// The part of that for a binary operation of which only the second operand is a constant.
Val foldWithConstant(Builder &b, Op op, Val x, Val y);
/// Whether `fold` can work an operation out from constant operands.
bool foldsConstants(Op op);

/// The factor of a `vscale` or `step_vector`, sign-extended from its type so that equal nodes
/// merge.
inline uint64_t factorIn(Type type, uint64_t factor) {
  return static_cast<uint64_t>(llvm::SignExtend64(factor, std::min(type.bits(), 64U)));
}

} // namespace lanefit
