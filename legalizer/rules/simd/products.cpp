// Products and sums of lanes, by the widening instructions that stand in for plain ones.
#include "legalizer/rules/simd/simd.h"

namespace lanefit::simd {
namespace {

using llvm::APInt;

Val lowHalves(Builder &b, Type wide) {
  return b.constant(wide, APInt::getLowBitsSet(wide.bits(), wide.bits() / 2));
}

/// Multiplies pairs of lanes as one: the low half of such a product is that of the low lanes.
/// They are frozen, so that neither catches the other's poison.
Val multiplyInPairs(Builder &b, Val x, Val y) {
  const Type wide = widerLanes(x.type);
  const uint32_t bits = x.type.bits();
  const Val left = b.bitcast(b.freeze(x), wide);
  const Val right = b.bitcast(b.freeze(y), wide);
  const Val low = b.bitAnd(b.mul(left, right), lowHalves(b, wide));
  const Val upperLeft = b.srl(left, bits);
  const Val high = b.mul(upperLeft, b.bitAnd(right, b.bitNot(lowHalves(b, wide))));
  return b.bitcast(b.bitOr(low, high), x.type);
}

bool multipliesEvenLanes(Builder &b, Op op, Type type) {
  return type.lanes() % 2 == 0 && b.has(op, widerLanes(type)) && b.has(Op::VectorShuffle, type);
}

/// The low or high halves of the products, from those of the even lanes and those of the odd.
Val multiplyEvenAndOdd(Builder &b, Op op, Val x, Val y, bool high) {
  const uint32_t lanes = x.type.lanes();
  const int half = high != b.model.bigEndian ? 1 : 0;
  const auto odd = [&](Val all) { return pickLanes(b, all, lanes, [](int i) { return i | 1; }); };
  const auto product = [&](llvm::ArrayRef<Val> factors) {
    return b.bitcast(b.node(op, widerLanes(x.type), factors), x.type);
  };
  return pickLanes(b, {product({x, y}), product({odd(x), odd(y)})}, lanes,
                   [&](int i) { return i % 2 * lanes + (i & ~1) + half; });
}

/// Long multiplication on the halves of each lane, of which the even ones are the low ones.
Val multiplyHalves(Builder &b, Val x, Val y) {
  const Type halves = narrowerLanes(x.type);
  const auto product = [&](Val left, Val right) {
    return b.node(Op::UMulEven, x.type, {b.bitcast(left, halves), b.bitcast(right, halves)});
  };
  Val crossed = b.constant(x.type, 0);
  for (const auto &[upper, lower] : {std::pair(x, y), std::pair(y, x)})
    if (b.leadingZeros(upper) < halves.bits())
      crossed = b.add(crossed, product(b.srl(upper, halves.bits()), lower));
  const Val low = product(x, y);
  return b.add(low, b.shl(crossed, halves.bits()));
}

/// The whole products from their low and their high halves, where the wide lanes cannot multiply.
Val zipHalves(Builder &b, Val x, Val y, Fill fill) {
  const Op upper = fill == Fill::Sign ? Op::MulHS : Op::MulHU;
  const auto serves = [&](Type reg) {
    return b.has(upper, reg) && !b.has(Op::Mul, widerLanes(reg));
  };
  if (b.isLegal(x.type) ? !serves(x.type) : !registerFor(b, x.type, serves))
    return {};
  std::array halves{b.mul(x, y), b.op(upper, x, y)};
  if (b.model.bigEndian)
    std::ranges::reverse(halves);
  const uint32_t lanes = x.type.lanes();
  const Val zip = pickLanes(b, halves, 2 * lanes, [&](int i) { return i % 2 * lanes + i / 2; });
  return b.bitcast(zip, x.type.withBits(2 * x.type.bits()));
}

} // namespace

Val wideProduct(Builder &b, Val x, Val y, Fill fill) {
  const Op low = fill == Fill::Sign ? Op::SMulLow : Op::UMulLow;
  const Op high = fill == Fill::Sign ? Op::SMulHigh : Op::UMulHigh;
  const Type reg = registerFor(b, x.type, [&](Type type) {
    return type.lanes() % 2 == 0 && b.has(low, widerLanes(type)) && b.has(high, widerLanes(type));
  });
  if (!reg)
    return zipHalves(b, x, y, fill);
  const Type wide = widerLanes(reg);
  const Vals xs = b.chunks(x, reg.lanes());
  const Vals ys = b.chunks(y, reg.lanes());
  return b.makeChunks(
      x.type.withElement(wide), ceilDiv(x.type.lanes(), wide.lanes()),
      [&](size_t i) { return b.node(i % 2 == 0 ? low : high, wide, {xs[i / 2], ys[i / 2]}); });
}

Val multiplyOtherwise(Builder &b, Val x, Val y) {
  const Type type = x.type;
  // Where the same lanes can be had twice as wide, promoting is shorter.
  if (b.has(Op::Mul, type.withBits(2 * type.bits())))
    return {};
  if (const Type wide = widerLanes(type);
      type.lanes() % 2 == 0 && b.has(Op::Mul, wide) && shiftsUniformly(b, Op::Srl, wide))
    return multiplyInPairs(b, x, y);
  if (multipliesEvenLanes(b, Op::UMulEven, type))
    return multiplyEvenAndOdd(b, Op::UMulEven, x, y, false);
  if (b.has(Op::UMulEven, type) && b.isLegal(narrowerLanes(type)) && !b.model.bigEndian &&
      shiftsUniformly(b, Op::Shl, type))
    return multiplyHalves(b, x, y);
  return {};
}

Val highProduct(Builder &b, Val x, Val y, Fill fill) {
  const uint32_t bits = x.type.bits();
  if (const Op op = fill == Fill::Sign ? Op::SMulEven : Op::UMulEven;
      multipliesEvenLanes(b, op, x.type))
    return multiplyEvenAndOdd(b, op, x, y, true);
  const Val product = wideProduct(b, x, y, fill);
  if (!product)
    return {};
  if (b.has(Op::PackSSatU, x.type))
    return b.narrow(b.srl(product, bits), bits, Fill::Zero);
  return pickLanes(b, b.bitcast(product, narrowerLanes(product.type)), x.type.lanes(),
                   [&](int i) { return 2 * i + (b.model.bigEndian ? 0 : 1); });
}

Val countByBytes(Builder &b, Val x) {
  const Type type = x.type;
  const Type halves = narrowerLanes(type);
  const Type bytes = Type::vector(Type::integer(8), type.lanes() * (type.bits() / 8));
  if (type.bits() <= 8 || !b.isLegal(type) || !b.isLegal(halves) || !b.has(Op::Ctpop, bytes))
    return {};
  const Val counts = b.op(Op::Ctpop, b.bitcast(x, halves));
  if (b.has(Op::UAddPairs, type))
    return b.node(Op::UAddPairs, type, {counts});
  const Val pairs = b.bitcast(counts, type);
  const Val low = b.bitAnd(pairs, lowHalves(b, type));
  return b.add(low, b.srl(pairs, halves.bits()));
}

// Clearing the bit eight places below each one keeps the conversion from rounding up to the next
// power of two. A negative lane gives more than any exponent, and zero gives none.
Val countByExponent(Builder &b, Val x) {
  const Type real = x.type.withElement(Type::f32());
  if (x.type.bits() != 32 || b.isStrict() || !b.has(Op::SIntToFp, x.type) ||
      !b.has(Op::SIntToFp, real))
    return {};
  const Val thinned = b.bitAnd(x, b.bitNot(b.srl(x, 8)));
  const Val field = b.srl(b.bitcast(b.emit(Op::SIntToFp, real, {thinned}), x.type), 23);
  const Val count = b.sub(b.constant(x.type, 127 + 31), field);
  return b.op(Op::SMin, b.op(Op::SMax, count, b.constant(x.type, 0)), b.constant(x.type, 32));
}

} // namespace lanefit::simd
