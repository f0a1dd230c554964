// The rules that use what only SIMD machines have: operations on halves and pairs of lanes, shifts
// by a scalar, and summaries of masks. All work on fixed vectors, and give no value if the target
// lacks what they need.
#pragma once

#include "dag/simd.h"
#include "legalizer/rules/rules.h"
#include "legalizer/values/permute.h"

#include "llvm/ADT/STLFunctionalExtras.h"

namespace lanefit {

/// For the opcodes that have a lane pattern, on any types and any target.
Val lowerSimd(Builder &b, const Inst &inst);
/// Does an ordinary cast or reduction by means of those. Each rule is a row of a table.
Val applySimdRules(Builder &b, const Inst &inst);
/// The opcodes for which the target has what some row needs.
std::array<bool, OpCount> findSimdRules(const TypeTable &types);

namespace simd {

/// The legal vector with the element of `type` in which to work on it, among those that `suit`:
/// the one that takes the fewest registers, and then the smallest.
inline Type registerFor(Builder &b, Type type, llvm::function_ref<bool(Type)> suit) {
  return cheapest(b.vectorsLike(type), suit, fewestRegisters(type));
}

/// Whether all lanes of a legal type can be shifted by one amount.
bool shiftsUniformly(Builder &b, Op shift, Type type);
/// For a shift that a legal type lacks.
Val shiftOtherwise(Builder &b, Op shift, Val x, Val amount);

/// The products in lanes twice as wide, for any number of lanes.
Val wideProduct(Builder &b, Val x, Val y, Fill fill);
/// For a product that a legal type lacks.
Val multiplyOtherwise(Builder &b, Val x, Val y);
/// The high halves of the products, on a legal type.
Val highProduct(Builder &b, Val x, Val y, Fill fill);
/// `ctpop` on a legal type, from that of its bytes.
Val countByBytes(Builder &b, Val x);
/// `ctlz` on a legal type of 32-bit lanes, from the exponents that they convert to.
Val countByExponent(Builder &b, Val x);

} // namespace simd
} // namespace lanefit
