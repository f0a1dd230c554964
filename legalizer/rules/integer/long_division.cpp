// Unsigned division without a divide instruction, a routine or a branch.
#include "legalizer/rules/integer/integer.h"

#include <algorithm>

namespace lanefit::integer {
namespace {

// The limbs of a value; one that fits in a register has just one.
Vals digits(Builder &b, Val x) {
  const Type carrier = b.carrier(x.type);
  if (b.isLegal(carrier))
    return {b.zext(x, carrier.bits())};
  return b.limbs(x, Fill::Zero);
}

Val fromDigits(Builder &b, Type type, const Vals &limbs) {
  return limbs.size() == 1 ? fit(b, limbs[0], type.bits(), Fill::Zero)
                           : b.fromLimbs(type, limbs, Fill::Zero);
}

// For each limb, whether any above it is not zero.
Vals anyAbove(Builder &b, const Vals &limbs) {
  Vals result(limbs.size());
  Val seen = b.constant(limbs[0].type, 0);
  for (size_t i = limbs.size(); i-- > 0;) {
    result[i] = isNonZero(b, seen);
    seen = b.bitOr(seen, limbs[i]);
  }
  return result;
}

// Shifts left by one, bringing in the top bit of `below`.
void shiftIn(Builder &b, llvm::MutableArrayRef<Val> limbs, Val below) {
  const Val one = b.constant(below.type, 1);
  for (Val &limb : limbs)
    below = std::exchange(limb, b.op(Op::Fshl, limb, below, one));
}

} // namespace

// Each step brings down a bit of the dividend, and subtracts the divisor if it fits. After k steps
// the remainder has at most k bits, so the early steps leave its upper limbs alone.
Out longDivision(Builder &b, Val x, Val y) {
  const uint32_t steps = x.type.bits() - b.leadingZeros(x);
  const uint32_t mostBits = y.type.bits() - b.leadingZeros(y) + 1;
  const Vals dividend = digits(b, x);
  const Vals divisor = digits(b, y);
  const Type limb = dividend[0].type;
  const Vals tooLong = anyAbove(b, divisor);
  Vals quotient(dividend.size(), b.constant(limb, 0));
  Vals remainder = quotient;
  for (uint32_t step = 0; step < steps; ++step) {
    const uint32_t position = steps - 1 - step;
    const uint32_t top = std::min(step, mostBits - 1) / limb.bits();
    const auto live = llvm::MutableArrayRef<Val>(remainder).take_front(top + 1);
    const uint32_t bit = position % limb.bits();
    shiftIn(b, live, b.shl(dividend[position / limb.bits()], limb.bits() - 1 - bit));

    Vals reduced(live.begin(), live.end());
    const Val borrow = carryThrough(b, Op::Sub, reduced, divisor);
    const Val stays = borrow ? b.bitOr(borrow, tooLong[top]) : tooLong[top];
    for (size_t i = 0; i < live.size(); ++i)
      live[i] = b.select(stays, live[i], reduced[i]);
    Val &digit = quotient[position / limb.bits()];
    const Val weight = b.constant(limb, llvm::APInt::getOneBitSet(limb.bits(), bit));
    digit = b.select(stays, digit, b.bitOr(digit, weight));
  }
  const Val whole = fromDigits(b, x.type, quotient);
  return {whole, fromDigits(b, x.type, remainder)};
}

} // namespace lanefit::integer
