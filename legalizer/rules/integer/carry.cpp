// Sums, differences and comparisons of limbs: everything in which a carry runs upward.
#include "legalizer/rules/integer/integer.h"

#include <algorithm>

namespace lanefit::integer {
namespace {

// One limb of a sum or difference. An empty carry is known to be clear.
Out step(Builder &b, Op op, Val x, Val y, Val carry) {
  if (op == Op::Add && b.isZero(x))
    std::swap(x, y);
  if (!carry && b.isZero(y))
    return x;
  if (op == Op::Add && b.isZero(x))
    return b.zext(carry, x.type.bits());
  return withOverflow(b, op, Fill::Zero, x, y, carry);
}

Val equality(Builder &b, Cond cond, Vals x, const Vals &y) {
  if (std::all_of(y.begin(), y.end(), [&](Val limb) { return b.isAllOnes(limb); }))
    return b.compare(cond, combineAll(b, Op::And, std::move(x)), y[0]);
  Vals differences;
  size_t last = 0;
  for (size_t i = 0; i < x.size(); ++i)
    if (x[i] != y[i]) {
      differences.push_back(b.bitXor(x[i], y[i]));
      last = i;
    }
  if (differences.size() <= 1)
    return b.compare(cond, x[last], y[last]);
  const Val any = combineAll(b, Op::Or, std::move(differences));
  return b.compare(cond, any, b.constant(any.type, 0));
}

Cond asUnsigned(Cond cond) { return cond == Cond::LT || cond == Cond::ULT ? Cond::ULT : Cond::UGE; }

// Whether x < y or x >= y, which both depend only on the borrow out of x - y.
Val order(Builder &b, Cond cond, llvm::ArrayRef<Val> x, llvm::ArrayRef<Val> y) {
  for (; x.size() > 1 && x.back() == y.back(); x = x.drop_back(), y = y.drop_back())
    cond = asUnsigned(cond);
  while (x.size() > 1 && (b.isZero(y[0]) || b.isAllOnes(x[0]) || x[0] == y[0])) {
    x = x.drop_front();
    y = y.drop_front();
  }
  const Type limb = x[0].type;
  // A blend in place of a select freezes both sides. Here logic will do, since poison in any limb
  // is poison in the whole.
  const bool selects = b.has(limb.isVector() ? Op::VSelect : Op::Select, limb);
  if (x.size() > 1 && b.has(Op::USubOCarry, limb) &&
      (selects || !isSigned(cond) || b.has(Op::SetCCCarry, limb))) {
    Vals low(x.begin(), x.end() - 1);
    const Val borrow = carryThrough(b, Op::Sub, low, y.drop_back());
    if (b.has(Op::SetCCCarry, limb))
      return b.emit(Op::SetCCCarry, limb.asBool(), {x.back(), y.back(), borrow},
                    static_cast<uint64_t>(cond));
    if (isSigned(cond)) {
      const Val ifBorrowed = b.compare(cond == Cond::LT ? Cond::LE : Cond::GT, x.back(), y.back());
      return b.select(borrow, ifBorrowed, b.compare(cond, x.back(), y.back()));
    }
    const Val below = step(b, Op::Sub, x.back(), y.back(), borrow).second;
    return cond == Cond::ULT ? below : b.bitNot(below);
  }
  if (x.size() > 1 && !selects && asUnsigned(cond) == Cond::UGE)
    return b.bitNot(order(b, inverted(cond, false), x, y));
  // The highest limb that differs decides.
  Val result;
  for (size_t i = 0; i < x.size(); ++i) {
    const Val here = b.compare(i + 1 == x.size() ? cond : asUnsigned(cond), x[i], y[i]);
    const Val same = i == 0 ? Val{} : b.compare(Cond::EQ, x[i], y[i]);
    result = i == 0    ? here
             : selects ? b.select(same, result, here)
                       : b.bitOr(here, b.bitAnd(same, result));
  }
  return result;
}

} // namespace

Val carryThrough(Builder &b, Op op, llvm::MutableArrayRef<Val> x, llvm::ArrayRef<Val> y,
                 Val carry) {
  for (size_t i = 0; i < x.size() && (carry || i < y.size()); ++i) {
    const Out limb = step(b, op, x[i], i < y.size() ? y[i] : b.constant(x[i].type, 0), carry);
    x[i] = limb.value;
    carry = limb.second;
  }
  return carry;
}

void accumulate(Builder &b, Op op, llvm::MutableArrayRef<Val> x, llvm::ArrayRef<Val> y) {
  const Val carry = carryThrough(b, op, x.drop_back(), y);
  Val &top = x.back();
  const Val other = y.size() >= x.size() ? y[x.size() - 1] : b.constant(top.type, 0);
  if (!carry)
    top = b.op(op, top, other);
  else if (b.has(op == Op::Add ? Op::UAddOCarry : Op::USubOCarry, top.type))
    top = step(b, op, top, other, carry).value;
  else
    top = applyCarry(b, op, b.op(op, top, other), carry);
}

Out expandCheckedSum(Builder &b, Op op, const Inst &inst) {
  Vals x = b.limbs(inst[0]);
  const Vals y = b.limbs(inst[1]);
  const Val carryIn = inst.args.size() > 2 ? inst[2] : Val{};
  const Val carry = carryThrough(b, op, llvm::MutableArrayRef<Val>(x).drop_back(), y, carryIn);
  const Out top = signedness(inst.op) == Fill::Zero
                      ? step(b, op, x.back(), y.back(), carry)
                      : withOverflow(b, op, Fill::Sign, x.back(), y.back(), carry);
  x.back() = top.value;
  return {b.fromLimbs(inst.type, x), top.second ? top.second : b.constant(inst.second, 0)};
}

Val expandCompare(Builder &b, Cond cond, Val x, Val y) {
  if (cond == Cond::GT || cond == Cond::LE || cond == Cond::UGT || cond == Cond::ULE)
    return expandCompare(b, swapped(cond), y, x);
  Vals xs = b.limbs(x);
  Vals ys = b.limbs(y);
  // Limbs that only extend the sign of both operands change no order.
  if (const uint32_t signs = b.signBits(x); signs > xs[0].type.bits()) {
    const uint32_t spare = (std::min(signs, b.signBits(y)) - 1) / xs[0].type.bits();
    xs.pop_back_n(spare);
    ys.pop_back_n(spare);
  }
  return isEquality(cond) ? equality(b, cond, std::move(xs), ys) : order(b, cond, xs, ys);
}

} // namespace lanefit::integer
