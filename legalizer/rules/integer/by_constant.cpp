// Multiplying by a constant without a multiplier, and dividing by one without a divider.
#include "legalizer/rules/integer/integer.h"

#include <bit>
#include <cassert>
#include <numeric>

namespace lanefit::integer {
namespace {

using llvm::APInt;

/// A constant as the powers of two that are added and those that are subtracted. No two of them
/// are neighbours, which makes them as few as can be. Where the bits of 3c/2 and c/2 differ,
/// they give the digits of 3c/2 - c/2 = c.
std::pair<APInt, APInt> signedDigits(const APInt &factor) {
  const APInt half = factor.lshr(1);
  const APInt threeHalves = factor + half;
  return {threeHalves & ~half, half & ~threeHalves};
}

} // namespace

uint32_t shiftsFor(const APInt &factor) {
  const auto [added, subtracted] = signedDigits(factor);
  const APInt all = added | subtracted;
  return std::transform_reduce(all.getRawData(), all.getRawData() + all.getNumWords(), 0,
                               std::plus(), std::popcount<uint64_t>);
}

Val multiplyByShifts(Builder &b, Val x, const APInt &factor) {
  const auto [added, subtracted] = signedDigits(factor);
  Val product = b.constant(x.type, 0);
  for (const Op op : {Op::Add, Op::Sub})
    for (uint32_t i = 0; i < x.type.bits(); ++i)
      if ((op == Op::Add ? added : subtracted)[i])
        product = b.op(op, product, b.shl(x, i));
  return product;
}

// Multiplies by the reciprocal, scaled by a power of two and rounded up. If it is not precise
// enough in n bits it takes n + 1, and the term of its top bit is added without overflow.
Val unsignedQuotient(Builder &b, Val x, const APInt &divisor) {
  const uint32_t bits = x.type.bits();
  const uint32_t log = divisor.logBase2();
  if (divisor.isPowerOf2())
    return b.srl(x, log);
  const APInt wide = divisor.zext(2 * bits + 1);
  const APInt scale = APInt::getOneBitSet(2 * bits + 1, bits + log);
  const APInt reciprocal = scale.udiv(wide) + 1;
  if ((reciprocal * wide - scale).ule(scale.lshr(bits)))
    return b.srl(b.op(Op::MulHU, x, b.constant(x.type, reciprocal.trunc(bits))), log);
  const APInt precise = scale.shl(1).udiv(wide) + 1;
  const Val high = b.op(Op::MulHU, x, b.constant(x.type, precise.trunc(bits)));
  return b.srl(b.add(b.srl(b.sub(x, high), 1), high), log);
}

// The same rounds a signed quotient down, so one is added to a negative one. A reciprocal that
// needs all n bits reads as negative, which adding `x` makes up for.
Val signedQuotient(Builder &b, Val x, const APInt &divisor) {
  const uint32_t bits = x.type.bits();
  const APInt wide = divisor.abs().zext(2 * bits);
  assert(!wide.isPowerOf2() && "a shift divides by a power of two");
  uint32_t shift = wide.logBase2() - 1;
  const APInt scale = APInt::getOneBitSet(2 * bits, bits + shift);
  APInt reciprocal = scale.udiv(wide) + 1;
  const bool isPrecise = (reciprocal * wide - scale).ule(scale.lshr(bits - 1));
  if (!isPrecise) {
    reciprocal = scale.shl(1).udiv(wide) + 1;
    ++shift;
  }
  const Val high = b.op(Op::MulHS, x, b.constant(x.type, reciprocal.trunc(bits)));
  const Val floor = b.sra(isPrecise ? high : b.add(high, x), shift);
  const Val sign = signMask(b, x);
  return divisor.isNegative() ? b.sub(sign, floor) : b.sub(floor, sign);
}

} // namespace lanefit::integer
