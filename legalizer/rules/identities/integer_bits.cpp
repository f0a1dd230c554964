// Identities for rotates, funnel shifts, reversals, counts and carry-less products.
#include "legalizer/rules/identities/integer.h"
#include "legalizer/rules/simd/simd.h"

#include <algorithm>
#include <bit>

namespace lanefit::integer {
namespace {

using llvm::APInt;

// The constant in which the low `ones` bits of every `period` are set.
Val stripes(Builder &b, Type type, uint32_t ones, uint32_t period, uint32_t offset = 0) {
  APInt bits(type.bits(), 0);
  for (uint32_t low = offset; low < type.bits(); low += period)
    bits.setBits(low, std::min(low + ones, type.bits()));
  return b.constant(type, bits);
}

bool hasRotate(Builder &b, Op op, Type type, Val amount) {
  return b.has(op, type) && (b.constantOf(amount) || b.features(type)[feature::VariableRotate]);
}

Val rotate(Builder &b, Op op, Val x, Val amount) {
  const Op opposite = op == Op::Rotl ? Op::Rotr : Op::Rotl;
  if (hasRotate(b, opposite, x.type, amount) && llvm::isPowerOf2_64(x.type.bits()))
    return b.op(opposite, x, b.neg(b.zext(amount, x.type.bits())));
  return b.op(op == Op::Rotl ? Op::Fshl : Op::Fshr, x, x, amount);
}

Val funnelByConstant(Builder &b, Op op, Val high, Val low, uint32_t amount) {
  if (amount == 0)
    return op == Op::Fshl ? high : low;
  const uint32_t bits = high.type.bits();
  if (const Op opposite = op == Op::Fshl ? Op::Fshr : Op::Fshl; b.has(opposite, high.type))
    return b.op(opposite, high, low, b.constant(high.type, bits - amount));
  const uint32_t left = op == Op::Fshl ? amount : bits - amount;
  const Val upper = b.shl(high, left);
  return b.bitOr(upper, b.srl(low, bits - left));
}

Val funnel(Builder &b, Op op, Val high, Val low, Val amount) {
  const uint32_t bits = high.type.bits();
  if (const Op turn = op == Op::Fshl ? Op::Rotl : Op::Rotr;
      high == low && hasRotate(b, turn, high.type, amount))
    return b.op(turn, high, amount);
  if (const std::optional<APInt> known = b.constantOf(amount))
    return funnelByConstant(b, op, high, low, static_cast<uint32_t>(known->urem(bits)));
  // The other half moves by `bits - near`, which may be the whole width, so it takes two steps.
  const Val near = reduceAmount(b, amount, high.type);
  const Val last = b.constant(near.type, bits - 1);
  const Val far = llvm::isPowerOf2_64(bits) ? b.bitXor(near, last) : b.sub(last, near);
  const Val upper = op == Op::Fshl ? b.shl(high, near) : b.shl(b.shl(high, 1), far);
  return b.bitOr(upper, op == Op::Fshl ? b.srl(b.srl(low, 1), far) : b.srl(low, near));
}

Out shiftParts(Builder &b, Op shift, const Inst &inst) {
  const uint32_t bits = inst.type.bits();
  const Val high = b.shl(b.resize(inst[1], 2 * bits, Fill::Any), bits);
  const Val shifted = b.op(shift, b.bitOr(high, b.zext(inst[0], 2 * bits)), inst[2]);
  const Val low = b.narrow(shifted, bits);
  return {low, b.narrow(b.srl(shifted, bits), bits, Fill::Zero)};
}

// Exchanges each run of `width` bits with its neighbour.
Val swapRuns(Builder &b, Val x, uint32_t width) {
  if (2 * width == x.type.bits())
    return b.op(Op::Rotl, x, b.constant(x.type, width));
  const Val mask = stripes(b, x.type, width, 2 * width);
  const Val raised = b.shl(b.bitAnd(x, mask), width);
  return b.bitOr(raised, b.bitAnd(b.srl(x, width), mask));
}

Val reverseRunByRun(Builder &b, Val x, uint32_t width) {
  const uint32_t bits = x.type.bits();
  Val result = b.constant(x.type, 0);
  for (uint32_t from = 0, to = bits - width; from < bits; from += width, to -= width) {
    const Val moved = to > from ? b.shl(x, to - from) : b.srl(x, from - to);
    // The outermost runs are shifted clear of all others.
    const Val mask = b.constant(x.type, APInt::getBitsSet(bits, to, to + width));
    result = b.bitOr(result, from == 0 || to == 0 ? moved : b.bitAnd(moved, mask));
  }
  return result;
}

// Reverses the order of the runs of `width` bits.
Val reverseRuns(Builder &b, Val x, uint32_t width) {
  uint32_t span = x.type.bits();
  if (!llvm::isPowerOf2_64(span) && (width == 8 || span % 8 != 0))
    return reverseRunByRun(b, x, width);
  if (width < 8 && span > 8) {
    x = b.op(Op::Bswap, x);
    span = 8;
  }
  for (uint32_t run = span / 2; run >= width; run /= 2)
    x = swapRuns(b, x, run);
  return x;
}

Val swapBytes(Builder &b, Val x) {
  const uint32_t size = x.type.bits() / 8;
  const Type bytes = Type::vector(Type::integer(8), x.type.lanes() * size);
  if (!x.type.isVector() || x.type.isScalable() || !b.has(Op::VectorShuffle, bytes) ||
      !(b.features(bytes)[feature::OneSourceShuffle] ||
        b.features(bytes)[feature::TwoSourceShuffle]))
    return reverseRuns(b, x, 8);
  const auto mirrored = [&](int i) { return i - i % size + (size - 1 - i % size); };
  return b.bitcast(pickLanes(b, b.bitcast(x, bytes), bytes.lanes(), mirrored), x.type);
}

// Adds neighbouring counts, of single bits at first, in fields that double in width.
Val populationCount(Builder &b, Val x) {
  const Type type = x.type;
  const uint32_t bits = type.bits();
  if (type.isVector() && !type.isScalable())
    if (const Val count = simd::countByBytes(b, x))
      return count;
  x = b.sub(x, b.bitAnd(b.srl(x, 1), stripes(b, type, 1, 2)));
  uint32_t field = 2;
  for (; field < bits && field < static_cast<uint32_t>(std::bit_width(bits)); field *= 2) {
    const Val mask = stripes(b, type, field, 2 * field);
    if (field >= 4) {
      x = b.bitAnd(b.add(x, b.srl(x, field)), mask);
      continue;
    }
    const Val even = b.bitAnd(x, mask);
    x = b.add(even, b.bitAnd(b.srl(x, field), mask));
  }
  // A field now holds the total, so the remaining sums carry into no neighbour.
  if (field >= bits)
    return x;
  if (bits % field == 0 && b.has(Op::Mul, type))
    return b.srl(b.mul(x, stripes(b, type, 1, field)), bits - field);
  for (uint32_t distance = field; distance < bits; distance *= 2)
    x = b.add(x, b.srl(x, distance));
  return b.bitAnd(x, b.constant(type, APInt::getLowBitsSet(bits, field)));
}

Val parity(Builder &b, Val x) {
  if (b.has(Op::Ctpop, x.type))
    return b.bitAnd(b.op(Op::Ctpop, x), b.constant(x.type, 1));
  for (uint32_t distance = 1; distance < x.type.bits(); distance *= 2)
    x = b.bitXor(x, b.srl(x, distance));
  return b.bitAnd(x, b.constant(x.type, 1));
}

Val countUnlessZero(Builder &b, Op count, Val x) {
  const Val nonZero = isNonZero(b, x);
  return b.select(nonZero, b.op(count, x), b.constant(x.type, x.type.bits()));
}

// Smearing the highest one downward leaves only the leading zeros clear.
Val leadingZeroCount(Builder &b, Val x) {
  if (b.has(Op::CtlzZeroUndef, x.type))
    return countUnlessZero(b, Op::CtlzZeroUndef, x);
  if (x.type.isVector() && !x.type.isScalable())
    if (const Val count = simd::countByExponent(b, x))
      return count;
  for (uint32_t distance = 1; distance < x.type.bits(); distance *= 2)
    x = b.bitOr(x, b.srl(x, distance));
  return b.op(Op::Ctpop, b.bitNot(x));
}

// The trailing zeros are the bits that x - 1 has and x has not.
Val trailingZeroCount(Builder &b, Val x) {
  if (b.has(Op::CttzZeroUndef, x.type))
    return countUnlessZero(b, Op::CttzZeroUndef, x);
  const Val clear = b.bitNot(x);
  const Val trailing = b.bitAnd(clear, b.add(x, b.constant(x.type, -1)));
  if (!b.has(Op::Ctpop, x.type) && b.has(Op::Ctlz, x.type))
    return b.sub(b.constant(x.type, x.type.bits()), b.op(Op::Ctlz, trailing));
  return b.op(Op::Ctpop, trailing);
}

Val redundantSignCount(Builder &b, Val x) {
  const Val zeros = b.op(Op::Ctlz, b.bitXor(x, signMask(b, x)));
  const Val count = fit(b, zeros, countBits(b, x.type), Fill::Zero);
  return fit(b, b.sub(count, b.constant(count.type, 1)), x.type.bits(), Fill::Zero);
}

// In factors that keep only every `gap`th bit, an ordinary product's carries stay in the gaps.
Val carrylessProduct(Builder &b, Val x, Val y) {
  const Type type = x.type;
  uint32_t gap = 1;
  while (gap << gap < type.bits())
    ++gap;
  Vals masks;
  Vals xs;
  Vals ys;
  for (uint32_t i = 0; i < gap; ++i) {
    masks.push_back(stripes(b, type, 1, gap, i));
    xs.push_back(b.bitAnd(x, masks[i]));
    ys.push_back(b.bitAnd(y, masks[i]));
  }
  Val result = b.constant(type, 0);
  for (uint32_t column = 0; column < gap; ++column) {
    Val sum = b.constant(type, 0);
    for (uint32_t i = 0; i < gap; ++i)
      sum = b.bitXor(sum, b.mul(xs[i], ys[(column + gap - i) % gap]));
    result = b.bitOr(result, b.bitAnd(sum, masks[column]));
  }
  return result;
}

// `clmulr` is the whole product from bit n - 1 up, and `clmulh` from bit n up.
Val upperCarrylessProduct(Builder &b, Op op, Val x, Val y) {
  const uint32_t bits = x.type.bits();
  if (b.holding(x.type) == Holding::Expanded || b.has(Op::Clmul, x.type.withBits(2 * bits))) {
    const Val wide = b.zext(x, 2 * bits);
    const Val product = b.op(Op::Clmul, wide, b.zext(y, 2 * bits));
    return b.narrow(b.srl(product, op == Op::ClmulR ? bits - 1 : bits), bits);
  }
  if (op == Op::ClmulH)
    return b.srl(b.op(Op::ClmulR, x, y), 1);
  const Val mirrored = b.op(Op::BitReverse, x);
  return b.op(Op::BitReverse, b.op(Op::Clmul, mirrored, b.op(Op::BitReverse, y)));
}

} // namespace

uint32_t countBits(Builder &b, Type type) {
  const Type carrier = b.carrier(type);
  if (b.isLegal(carrier))
    return carrier.bits();
  return std::max(b.limbType(type).bits(), static_cast<uint32_t>(std::bit_width(carrier.bits())));
}

Val reduceAmount(Builder &b, Val amount, Type type) {
  const uint32_t bits = type.bits();
  const Type work = type.withBits(countBits(b, type));
  if (const std::optional<APInt> known = b.constantOf(amount))
    return b.constant(work, known->urem(bits));
  const auto needed = static_cast<uint32_t>(std::bit_width(bits - 1));
  if (amount.type.bits() < needed)
    return b.zext(amount, work.bits());
  if (llvm::isPowerOf2_64(bits))
    return b.bitAnd(b.resize(amount, work.bits(), Fill::Any), b.constant(work, bits - 1));
  // Below twice the width, one subtraction does, unless it wraps.
  if (amount.type.bits() - b.leadingZeros(amount) <= needed) {
    amount = b.zext(amount, work.bits());
    return b.op(Op::UMin, amount, b.sub(amount, b.constant(work, bits)));
  }
  return fit(b, b.op(Op::URem, amount, b.constant(amount.type, bits)), work.bits(), Fill::Zero);
}

Out applyBitIdentity(Builder &b, const Inst &inst) {
  using enum Op;
  const Val x = inst[0];
  if (inst.is(Rotl, Rotr))
    return rotate(b, inst.op, x, inst[1]);
  if (inst.is(Fshl, Fshr))
    return funnel(b, inst.op, x, inst[1], inst[2]);
  if (inst.is(ShlParts, SrlParts, SraParts))
    return shiftParts(b, inst.is(ShlParts) ? Shl : inst.is(SrlParts) ? Srl : Sra, inst);
  if (inst.is(SignExtendInReg)) {
    const uint32_t gap = x.type.bits() - inst.typeOperand().bits();
    const bool isOneBit = gap + 1 == x.type.bits() && b.leadingZeros(x) >= gap;
    return isOneBit ? b.neg(x) : b.sra(b.shl(x, gap), gap);
  }
  if (inst.is(Bswap, BitReverse))
    return inst.is(Bswap) ? swapBytes(b, x) : reverseRuns(b, x, 1);
  if (inst.is(Ctpop, Parity))
    return inst.is(Ctpop) ? populationCount(b, x) : parity(b, x);
  if (inst.is(Ctlz, Cttz))
    return inst.is(Ctlz) ? leadingZeroCount(b, x) : trailingZeroCount(b, x);
  if (inst.is(CtlzZeroUndef, CttzZeroUndef))
    return b.op(inst.is(CtlzZeroUndef) ? Ctlz : Cttz, x);
  if (inst.is(Ctls))
    return redundantSignCount(b, x);
  if (inst.is(Clmul))
    return carrylessProduct(b, x, inst[1]);
  return inst.is(ClmulR, ClmulH) ? upperCarrylessProduct(b, inst.op, x, inst[1]) : Val{};
}

} // namespace lanefit::integer
