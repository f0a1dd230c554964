// Identities for sums, products, extremes and their overflows.
#include "legalizer/rules/integer/integer.h"
#include "legalizer/rules/simd/simd.h"

#include <algorithm>

namespace lanefit::integer {
namespace {

/// The forms of one operation, each unsigned and then signed.
struct Checked {
  Op plain;
  std::array<Op, 2> flagged;
  std::array<Op, 2> carrying{Op::Result, Op::Result};
  std::array<Op, 2> saturating{Op::Result, Op::Result};
};
constexpr std::array<Checked, 3> CheckedOps{{
    {Op::Add, {Op::UAddO, Op::SAddO}, {Op::UAddOCarry, Op::SAddOCarry}, {Op::UAddSat, Op::SAddSat}},
    {Op::Sub, {Op::USubO, Op::SSubO}, {Op::USubOCarry, Op::SSubOCarry}, {Op::USubSat, Op::SSubSat}},
    {Op::Mul, {Op::UMulO, Op::SMulO}},
}};

Cond lessThan(Op op) { return signedness(op) == Fill::Sign ? Cond::LT : Cond::ULT; }

Val absolute(Builder &b, Val x) {
  if (b.has(Op::SMax, x.type))
    return b.op(Op::SMax, x, b.neg(x));
  const Val sign = signMask(b, x);
  return b.sub(b.bitXor(x, sign), sign);
}

// The unsigned minimum is no longer than either operand, so its other limbs need no select.
Val extreme(Builder &b, Op op, Val x, Val y) {
  const Val less = b.compare(lessThan(op), x, y);
  if (op == Op::SMax || op == Op::UMax)
    return b.select(less, y, x);
  const uint32_t bits = x.type.bits();
  if (op == Op::SMin || b.holding(x.type) != Holding::Expanded)
    return b.select(less, x, y);
  const uint32_t limb = b.limbType(x.type).bits();
  const uint32_t zeros = std::min(std::max(b.leadingZeros(x), b.leadingZeros(y)), bits - 1);
  const uint32_t kept = bits - zeros / limb * limb;
  const Val shortX = b.narrow(x, kept);
  return b.zext(b.select(less, shortX, b.narrow(y, kept)), bits);
}

Val distance(Builder &b, Op op, Val x, Val y) {
  const Op max = op == Op::AbdS ? Op::SMax : Op::UMax;
  const Op min = op == Op::AbdS ? Op::SMin : Op::UMin;
  if (b.has(max, x.type) && b.has(min, x.type)) {
    const Val greater = b.op(max, x, y);
    return b.sub(greater, b.op(min, x, y));
  }
  const Val less = b.compare(lessThan(op), x, y);
  const Val forward = b.sub(x, y);
  return b.select(less, b.sub(y, x), forward);
}

// x + y = 2 (x & y) + (x ^ y) = 2 (x | y) - (x ^ y).
Val average(Builder &b, Op op, Val x, Val y) {
  const Val half = shiftRight(b, b.bitXor(x, y), 1, signedness(op));
  const bool roundsDown = op == Op::AvgFloorS || op == Op::AvgFloorU;
  return roundsDown ? b.add(b.bitAnd(x, y), half) : b.sub(b.bitOr(x, y), half);
}

// The high half of a product, from the four products of half words. No partial sum overflows.
Val highProductByHalves(Builder &b, Val x, Val y) {
  const uint32_t half = x.type.bits() / 2;
  const Val mask = b.constant(x.type, llvm::APInt::getLowBitsSet(x.type.bits(), half));
  const Val xLow = b.bitAnd(x, mask);
  const Val xHigh = b.srl(x, half);
  const Val yLow = b.bitAnd(y, mask);
  const Val yHigh = b.srl(y, half);
  Val first = b.srl(b.mul(xLow, yLow), half);
  first = b.add(first, b.mul(xHigh, yLow));
  Val second = b.bitAnd(first, mask);
  second = b.add(second, b.mul(xLow, yHigh));
  Val high = b.mul(xHigh, yHigh);
  high = b.add(high, b.srl(first, half));
  return b.add(high, b.srl(second, half));
}

// Whether a product in twice the width is made without asking for this high half again. Without a
// multiplier it is, by shifts or by a routine.
bool multipliesWider(Builder &b, Val x, Val y) {
  const uint32_t bits = x.type.bits();
  return b.holding(x.type) == Holding::Expanded || bits % 2 != 0 ||
         b.has(Op::Mul, x.type.withBits(2 * bits)) ||
         (!hasMultiplier(b, x.type) &&
          (b.constantOf(x) || b.constantOf(y) || hasProductRoutine(b, 2 * bits)));
}

Out wideProduct(Builder &b, Val x, Val y, Fill fill) {
  const uint32_t bits = x.type.bits();
  const Val wideX = b.resize(x, 2 * bits, fill);
  const Val product = b.mul(wideX, b.resize(y, 2 * bits, fill));
  const Val low = b.narrow(product, bits);
  return {low, b.narrow(b.srl(product, bits), bits, Fill::Zero)};
}

Val highProduct(Builder &b, Val x, Val y, Fill fill) {
  const Op both = fill == Fill::Sign ? Op::SMulLoHi : Op::UMulLoHi;
  if (b.has(both, x.type))
    return b.twoResults(both, {x, y}).second;
  if (x.type.isVector() && !x.type.isScalable() && b.isLegal(x.type))
    if (const Val high = simd::highProduct(b, x, y, fill))
      return high;
  if (multipliesWider(b, x, y))
    return wideProduct(b, x, y, fill).second;
  if (fill == Fill::Zero)
    return highProductByHalves(b, x, y);
  // Read as unsigned, a negative factor adds the other one to the high half.
  Val high = b.op(Op::MulHU, x, y);
  high = b.sub(high, b.bitAnd(signMask(b, x), y));
  return b.sub(high, b.bitAnd(signMask(b, y), x));
}

Out wholeProduct(Builder &b, Val x, Val y, Fill fill) {
  const Op high = fill == Fill::Sign ? Op::MulHS : Op::MulHU;
  if (!b.has(high, x.type) && multipliesWider(b, x, y))
    return wideProduct(b, x, y, fill);
  const Val low = b.mul(x, y);
  return {low, b.op(high, x, y)};
}

// A product fits when its high half only extends the low one.
Out checkedProduct(Builder &b, Val x, Val y, Fill fill) {
  const Op both = fill == Fill::Sign ? Op::SMulLoHi : Op::UMulLoHi;
  const auto [low, high] = b.twoResults(both, {x, y});
  if (fill == Fill::Zero)
    return {low, isNonZero(b, high)};
  return {low, b.compare(Cond::NE, high, signMask(b, low))};
}

Out checkedSum(Builder &b, Op op, Fill fill, Val x, Val y, Val carry) {
  if (fill == Fill::Zero && carry) {
    const Out first = withOverflow(b, op, fill, x, y);
    const Out second = withOverflow(b, op, fill, first.value, b.zext(carry, x.type.bits()));
    return {second.value, b.bitOr(first.second, second.second)};
  }
  if (!carry && b.isZero(y))
    return {x, b.constant(x.type.asBool(), 0)};
  const Val result = carry ? applyCarry(b, op, b.op(op, x, y), carry) : b.op(op, x, y);
  // An unsigned sum wrapped exactly when it is below one of its terms.
  if (fill == Fill::Zero)
    return {result, op == Op::Add ? b.compare(Cond::ULT, result, x) : b.compare(Cond::ULT, x, y)};
  // The sign changed, although `y` was pushing away from zero.
  const Val changed = b.bitXor(result, x);
  const Val pushed = b.bitXor(op == Op::Add ? result : x, y);
  return {result, isNegative(b, b.bitAnd(changed, pushed))};
}

Val threeWay(Builder &b, const Inst &inst) {
  const uint32_t bits = inst.type.bits();
  const Val less = b.compare(lessThan(inst.op), inst[0], inst[1]);
  const Val greater = b.compare(lessThan(inst.op), inst[1], inst[0]);
  const uint32_t work = countBits(b, inst.type);
  const Val order = b.isFilled(less, Fill::Sign)
                        ? applyCarry(b, Op::Add, b.sext(less, work), greater)
                        : applyCarry(b, Op::Sub, b.zext(greater, work), less);
  return fit(b, order, bits, Fill::Sign);
}

// Compares x - borrow, which does not wrap, with y.
Val compareWithBorrow(Builder &b, Cond cond, Val x, Val y, Val borrow) {
  const Cond less = isSigned(cond) ? Cond::LT : Cond::ULT;
  if (cond == less || cond == inverted(less, false)) {
    const Val tied = b.compare(Cond::EQ, x, y);
    const Val onTie = cond == less ? borrow : b.bitNot(borrow);
    return b.select(tied, onTie, b.compare(cond, x, y));
  }
  // The wrapped difference tells equality apart from excess, once x is known not to be below y.
  const bool equality = isEquality(cond);
  const Val reaches = b.compare(equality ? inverted(less, false) : swapped(less), x, y);
  const Val lowered = applyCarry(b, Op::Sub, x, borrow);
  const Val holds = b.bitAnd(reaches, b.compare(equality ? Cond::EQ : Cond::NE, lowered, y));
  return cond == Cond::EQ || cond == swapped(less) ? holds : b.bitNot(holds);
}

} // namespace

Op uncheckedOp(Op op) {
  const size_t sign = info(op).isSigned ? 1 : 0;
  for (const Checked &row : CheckedOps)
    if (op == row.flagged[sign] || op == row.carrying[sign] || op == row.saturating[sign])
      return row.plain;
  return Op::Result;
}

Out withOverflow(Builder &b, Op op, Fill fill, Val x, Val y, Val carry) {
  const Checked &row = *std::ranges::find(CheckedOps, op, &Checked::plain);
  const size_t sign = fill == Fill::Sign ? 1 : 0;
  return carry ? b.twoResults(row.carrying[sign], {x, y, carry})
               : b.twoResults(row.flagged[sign], {x, y});
}

Val applyCarry(Builder &b, Op op, Val x, Val carry) {
  // A boolean that is already zero or minus one is cheaper to use with the opposite sign.
  if (!b.isFilled(carry, Fill::Zero) && b.isFilled(carry, Fill::Sign))
    return b.op(op == Op::Add ? Op::Sub : Op::Add, x, b.sext(carry, x.type.bits()));
  return b.op(op, x, b.zext(carry, x.type.bits()));
}

Out applyIdentity(Builder &b, const Inst &inst) {
  using enum Op;
  const Val x = inst[0];
  const Val y = inst.args.size() > 1 ? inst[1] : Val{};
  if (inst.is(Abs))
    return absolute(b, x);
  if (inst.is(AbdS, AbdU))
    return distance(b, inst.op, x, y);
  if (inst.is(AvgFloorS, AvgFloorU, AvgCeilS, AvgCeilU))
    return average(b, inst.op, x, y);
  if (inst.is(SMin, UMin, SMax, UMax))
    return extreme(b, inst.op, x, y);
  if (inst.is(MulHS, MulHU))
    return highProduct(b, x, y, signedness(inst.op));
  if (inst.is(SMulLoHi, UMulLoHi))
    return wholeProduct(b, x, y, signedness(inst.op));
  if (inst.is(SMulO, UMulO))
    return checkedProduct(b, x, y, signedness(inst.op));
  if (inst.is(SCmp, UCmp))
    return threeWay(b, inst);
  if (inst.is(SetCCCarry))
    return compareWithBorrow(b, inst.cond(), x, y, inst[2]);
  if (const Op op = uncheckedOp(inst.op); op != Result && inst.second)
    return checkedSum(b, op, signedness(inst.op), x, y, inst.args.size() > 2 ? inst[2] : Val{});
  if (const Out result = applyBitIdentity(b, inst); result.value)
    return result;
  if (const Out result = applySaturatingIdentity(b, inst); result.value)
    return result;
  b.refuse(llvm::Twine("'") + name(inst.op) + "' has no meaning on " + x.type.str());
}

} // namespace lanefit::integer
