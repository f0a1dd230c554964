// Integer operations in terms of simpler ones. An identity holds at any width and in any shape, so
// it serves a target that lacks the operation and a type that has no rule for it alike.
#pragma once

#include "legalizer/values/builder.h"

namespace lanefit::integer {

/// Rewrites any operation but a division or one of the core. It uses an operation of its own rank
/// only where the target has that one, so rewriting ends in the core.
Out applyIdentity(Builder &b, const Inst &inst);
/// The identities for rotates, funnel shifts, reversals, counts and carry-less products.
Out applyBitIdentity(Builder &b, const Inst &inst);
/// The identities for saturating and fixed-point arithmetic.
Out applySaturatingIdentity(Builder &b, const Inst &inst);
/// The `and`, `or` or `xor` that does the same as `op` on `i1`; `op` itself if none does.
Op onOneBit(Op op);
/// Rewrites an operation on `i1` as logic. Gives nothing if it has no such form, or is logic.
Val applyBooleanIdentity(Builder &b, const Inst &inst);
/// Rewrites a core operation that a vector type lacks into others that it has, or gives nothing.
Val applyCoreIdentity(Builder &b, const Inst &inst);
/// Compares legal values by conditions that the target has, in place of one that it lacks.
Val compareOtherwise(Builder &b, Cond cond, Val x, Val y);

/// The `add`, `sub` or `mul` whose overflow an operation flags or saturates; else `Op::Result`.
Op uncheckedOp(Op op);
/// Does one of those, and flags its overflow. A sum or difference takes a carry if that is given.
Out withOverflow(Builder &b, Op op, Fill fill, Val x, Val y, Val carry = {});

/// Shifts right, bringing in `fill`.
inline Val shiftRight(Builder &b, Val x, uint32_t amount, Fill fill) {
  return fill == Fill::Sign ? b.sra(x, amount) : b.srl(x, amount);
}
/// All ones where `x` is negative, and zero elsewhere.
inline Val signMask(Builder &b, Val x) { return b.sra(x, x.type.bits() - 1); }
inline Val isNegative(Builder &b, Val x) { return b.compare(Cond::LT, x, b.constant(x.type, 0)); }
inline Val isNonZero(Builder &b, Val x) { return b.compare(Cond::NE, x, b.constant(x.type, 0)); }

/// Changes the width of a value that is known to fit the new one when read as `fill` says.
inline Val fit(Builder &b, Val x, uint32_t bits, Fill fill) {
  return bits < x.type.bits() ? b.narrow(x, bits, fill) : b.resize(x, bits, fill);
}

/// A product as a sum of shifted copies of `x`.
Val productBySums(Builder &b, Val x, Val y);
/// Adds or subtracts an `i1`, as `op` says.
Val applyCarry(Builder &b, Op op, Val x, Val carry);
/// Limits `x`, read as `from` says, to the range of `bits` bits read as `to` says, and truncates.
Val saturate(Builder &b, Val x, Fill from, uint32_t bits, Fill to);
/// The width in which positions and counts of the bits of a type are cheapest to work on.
uint32_t countBits(Builder &b, Type type);
/// The amount of a rotate or funnel shift of a type, modulo its width.
Val reduceAmount(Builder &b, Val amount, Type type);

} // namespace lanefit::integer
