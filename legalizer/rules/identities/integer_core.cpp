// Core operations in terms of each other, for vectors that lack some. They are all of one rank, so
// each identity first asks for every operation that it uses.
#include "legalizer/rules/identities/integer.h"
#include "legalizer/rules/simd/simd.h"

#include <algorithm>

namespace lanefit::integer {
namespace {

// Flipping the bit where the sign landed, and subtracting it, spreads the sign above it.
Val arithmeticShift(Builder &b, Val x, Val amount) {
  const Val sign = b.srl(b.constant(x.type, llvm::APInt::getSignMask(x.type.bits())), amount);
  return b.sub(b.bitXor(b.srl(x, amount), sign), sign);
}

// The same shift of the sign bit alone gives the bits that came in, and one more.
Val logicalShift(Builder &b, Val x, Val amount) {
  const Val sign = b.sra(b.constant(x.type, llvm::APInt::getSignMask(x.type.bits())), amount);
  const Val kept = b.bitNot(b.add(sign, sign));
  return b.bitAnd(b.sra(x, amount), kept);
}

} // namespace

// Doubles the sum so far, and adds `x` where the next bit of `y`, from the top, is set.
Val productBySums(Builder &b, Val x, Val y) {
  if (b.leadingZeros(x) > b.leadingZeros(y))
    std::swap(x, y);
  const uint32_t zeros = y.type.isVector() ? 0 : std::min(b.leadingZeros(y), y.type.bits() - 1);
  const uint32_t steps = y.type.bits() - zeros;
  const auto twice = [&](Val z) { return z.type.isVector() ? b.add(z, z) : b.shl(z, 1); };
  const auto step = [&](llvm::ArrayRef<Val> state) {
    const Val term = b.bitAnd(x, signMask(b, state[1]));
    return Vals{b.add(twice(state[0]), term), twice(state[1])};
  };
  return b.iterate(steps, {b.constant(x.type, 0), b.shl(y, zeros)}, step)[0];
}

Val applyCoreIdentity(Builder &b, const Inst &inst) {
  using enum Op;
  const Val x = inst[0];
  const Val y = inst[1];
  const auto has = [&](auto... ops) { return (b.has(ops, x.type) && ...); };
  if (x.type.isVector() && !x.type.isScalable()) {
    if (const Val result = inst.is(Shl, Srl, Sra) ? simd::shiftOtherwise(b, inst.op, x, y) : Val{})
      return result;
    if (const Val result = inst.op == Mul ? simd::multiplyOtherwise(b, x, y) : Val{})
      return result;
  }
  if (inst.op == Add && has(Sub))
    return b.sub(x, b.neg(y));
  if (inst.op == Sub && has(Add, Xor))
    return b.bitNot(b.add(b.bitNot(x), y));
  // x | y is the bits that differ and the bits that agree, and no bit is both.
  if (const Op other = inst.op == And ? Or : And; inst.is(And, Or) && has(other, Xor)) {
    const Val differing = b.bitXor(x, y);
    return b.bitXor(differing, b.op(other, x, y));
  }
  if (inst.op == Xor && has(Or, And, Sub)) {
    const Val either = b.bitOr(x, y);
    return b.sub(either, b.bitAnd(x, y));
  }
  if (inst.op == Sra && has(Srl, Xor, Sub))
    return arithmeticShift(b, x, y);
  if (inst.op == Srl && has(Sra, Add, Xor, And))
    return logicalShift(b, x, y);
  // This is long, so it is only for vectors that have no other method.
  if (inst.op == Mul && x.type.isScalable() && !b.has(Mul, x.type.withBits(2 * x.type.bits())) &&
      has(Add, And, Sra))
    return productBySums(b, x, y);
  return {};
}

} // namespace lanefit::integer
