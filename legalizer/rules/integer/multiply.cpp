// Products of wide integers: schoolbook multiplication of limbs, or what beats it.
#include "legalizer/rules/integer/integer.h"

#include "llvm/ADT/STLExtras.h"
#include <algorithm>

namespace lanefit::integer {
namespace {

using Columns = llvm::MutableArrayRef<Val>;

/// A factor without the limbs that only extend it.
struct Factor {
  Factor(Builder &b, Val x) : limbs(b.limbs(x)), bits(x.type.bits() - b.leadingZeros(x)) {
    const uint32_t signedBits = bits < x.type.bits() ? bits : bits + 1 - b.signBits(x);
    isSigned = limbsFor(signedBits) < limbsFor(bits);
    if (isSigned)
      bits = signedBits;
    limbs.truncate(limbsFor(bits));
  }

  size_t limbsFor(uint32_t width) const {
    return ceilDiv(std::max(width, 1U), limbs[0].type.bits());
  }
  Fill fill() const { return isSigned ? Fill::Sign : Fill::Zero; }

  Vals limbs;
  uint32_t bits; ///< The width that holds its value.
  bool isSigned;
};

Out wholeProduct(Builder &b, Op op, Val x, Val y) {
  for (const Val factor : {x, y})
    if (const std::optional<llvm::APInt> known = b.constantOf(factor))
      if (op == Op::UMulLoHi && known->ule(1))
        return {b.mul(x, y), b.constant(x.type, 0)};
  return b.twoResults(op, {x, y});
}

// The product of limb `i` of a row, whose high half is empty if it falls off the end.
Out productAt(Builder &b, Columns sum, size_t i, Val x, Val y) {
  return i + 1 < sum.size() ? wholeProduct(b, Op::UMulLoHi, x, y) : Out(b.mul(x, y));
}

// Where the target adds with carry, the low halves are one long sum and the high halves another.
void addRowByCarries(Builder &b, Columns sum, llvm::ArrayRef<Val> x, Val y) {
  Vals lows;
  Vals highs;
  for (size_t i = 0; i < x.size(); ++i) {
    const auto [low, high] = productAt(b, sum, i, x[i], y);
    lows.push_back(low);
    if (high)
      highs.push_back(high);
  }
  accumulate(b, Op::Add, sum, lows);
  if (!highs.empty())
    accumulate(b, Op::Add, sum.drop_front(), highs);
}

// Elsewhere a whole limb is carried: a product plus two limbs still fits in two.
void addRowByLimbs(Builder &b, Columns sum, llvm::ArrayRef<Val> x, Val y) {
  Val carried = b.constant(y.type, 0);
  for (size_t i = 0; i < x.size(); ++i) {
    const auto [low, high] = productAt(b, sum, i, x[i], y);
    Vals total{low};
    if (high)
      total.push_back(high);
    accumulate(b, Op::Add, total, sum[i]);
    accumulate(b, Op::Add, total, carried);
    sum[i] = total.front();
    carried = total.back();
  }
  if (x.size() < sum.size())
    sum[x.size()] = carried;
}

/// How many products of limbs the low `count` limbs of a product take.
uint64_t countPairs(size_t x, size_t y, size_t count) {
  uint64_t pairs = 0;
  for (size_t j = 0; j < std::min(y, count); ++j)
    pairs += std::min(x, count - j);
  return pairs;
}

void multiplyUnsigned(Builder &b, Columns product, llvm::ArrayRef<Val> x, llvm::ArrayRef<Val> y) {
  // A product and the sums of its two halves are three nodes, unless a constant folds them.
  if (!b.constantOf(y[0]))
    b.expect(3 * (countPairs(x.size(), y.size(), product.size()) - 1));
  const bool hasCarries = b.has(Op::UAddOCarry, x[0].type);
  for (size_t j = 0; j < y.size() && j < product.size(); ++j) {
    if (b.isZero(y[j]))
      continue;
    // The rows so far reach no higher than this one's top limb, which is still zero.
    const Columns sum = product.drop_front(j).take_front(x.size() + 1);
    (hasCarries ? addRowByCarries : addRowByLimbs)(b, sum, x.take_front(sum.size()), y[j]);
  }
}

// Read as unsigned, a negative factor of n limbs adds the other factor n limbs up.
void correctSign(Builder &b, Columns product, const Factor &x, const Factor &other) {
  if (!x.isSigned || x.limbs.size() >= product.size())
    return;
  const Columns upper = product.drop_front(x.limbs.size());
  const Val sign = signMask(b, x.limbs.back());
  Vals excess;
  for (const Val limb : llvm::ArrayRef<Val>(other.limbs).take_front(upper.size()))
    excess.push_back(b.bitAnd(limb, sign));
  accumulate(b, Op::Sub, upper, excess);
}

/// The low `count` limbs of a product by a routine, where the target needs or wants one.
Val tryRoutine(Builder &b, Val x, const Factor &left, Val y, const Factor &right, size_t count) {
  const Type limb = left.limbs[0].type;
  const auto bits = static_cast<uint32_t>(count * limb.bits());
  if (count > 1 && (!hasMultiplier(b, limb) || b.target.prefersCall(Op::Mul, x.type)))
    if (const Val product = callBinary(b, Op::Mul, b.narrow(x, bits), b.narrow(y, bits)))
      return product;
  // Up to this many products take fewer nodes than putting the factors into memory.
  constexpr uint64_t FewPairs = 10;
  if (b.constantOf(y) || countPairs(left.limbs.size(), right.limbs.size(), count) <= FewPairs)
    return {};
  return callWideProduct(b, b.narrow(x, left.bits), left.fill(), b.narrow(y, right.bits),
                         right.fill(), bits);
}

/// Multiplies limb by limb. The loops multiply a pair of limbs themselves, so one pair takes none.
Val productOfLimbs(Builder &b, Val x, Val y, bool loops) {
  const Factor left(b, x);
  const Factor right(b, y);
  const Type limb = left.limbs[0].type;
  const size_t count =
      std::min(left.limbsFor(x.type.bits()), left.limbsFor(left.bits + right.bits));
  const bool isSigned = left.isSigned || right.isSigned;
  if (const Val called = tryRoutine(b, x, left, y, right, count))
    return b.resize(called, x.type.bits(), isSigned ? Fill::Sign : Fill::Zero);
  Vals product(count, b.constant(limb, 0));
  // A short factor that is not negative reads the same as a signed one.
  const auto isSignedLimb = [&](const Factor &factor) {
    return factor.limbs.size() == 1 && (factor.isSigned || factor.bits < limb.bits());
  };
  if (count == 2 && isSigned && isSignedLimb(left) && isSignedLimb(right)) {
    const auto [low, high] = wholeProduct(b, Op::SMulLoHi, left.limbs[0], right.limbs[0]);
    product = {low, high};
  } else {
    if (loops && countPairs(left.limbs.size(), right.limbs.size(), count) > 1)
      product = multiplyInLoops(b, Op::Mul, left.limbs, right.limbs, count);
    else
      multiplyUnsigned(b, product, left.limbs, right.limbs);
    correctSign(b, product, left, right);
    correctSign(b, product, right, left);
  }
  const size_t all = left.limbsFor(x.type.bits());
  if (count < all)
    product.resize(all, isSigned ? signMask(b, product.back()) : b.constant(limb, 0));
  return b.fromLimbs(x.type, product);
}

} // namespace

Val expandProduct(Builder &b, Val x, Val y) {
  if (b.constantOf(x) && !b.constantOf(y))
    return expandProduct(b, y, x);
  const Type limb = b.limbType(x.type);
  const std::optional<llvm::APInt> factor = b.constantOf(y);
  const bool shiftsOnce = factor && shiftsFor(*factor) == 1;
  const bool mustShift =
      factor && !hasMultiplier(b, limb) &&
      !(b.target.prefersCall(Op::Mul, x.type) && hasProductRoutine(b, x.type.bits()));
  const auto straight = [&] {
    return shiftsOnce || mustShift ? multiplyByShifts(b, x, *factor)
                                   : productOfLimbs(b, x, y, false);
  };
  // Without a multiplier, a pair of limbs is multiplied as an integer of two limbs.
  if (limb.isVector() || shiftsOnce || (mustShift && x.type.bits() <= 2 * limb.bits()))
    return straight();
  return b.unrollOrLoop({x.type, x.type}, straight, [&] { return productOfLimbs(b, x, y, true); });
}

Val expandCarrylessProduct(Builder &b, Val x, Val y) {
  const Vals xs = b.limbs(x);
  const Vals ys = b.limbs(y);
  const Type limb = xs[0].type;
  const auto isActive = [&](Val value) { return !b.isZero(value); };
  if (b.choosesLoops() && !limb.isVector() &&
      llvm::count_if(xs, isActive) * llvm::count_if(ys, isActive) > 1)
    return b.unrollOrLoop(
        {x.type, x.type}, [&] { return expandCarrylessProduct(b, x, y); },
        [&] { return b.fromLimbs(x.type, multiplyInLoops(b, Op::Clmul, xs, ys, xs.size())); });
  Vals product(xs.size(), b.constant(limb, 0));
  for (size_t i = 0; i < xs.size(); ++i)
    for (size_t j = 0; i + j < xs.size(); ++j) {
      if (b.isZero(xs[i]) || b.isZero(ys[j]))
        continue;
      product[i + j] = b.bitXor(product[i + j], b.op(Op::Clmul, xs[i], ys[j]));
      if (i + j + 1 < xs.size())
        product[i + j + 1] = b.bitXor(product[i + j + 1], b.op(Op::ClmulH, xs[i], ys[j]));
    }
  return b.fromLimbs(x.type, product);
}

} // namespace lanefit::integer
