// Long division in registers, for widths that no instruction or routine divides.
#include "legalizer/rules/integer/integer.h"

#include "llvm/Support/MathExtras.h"

#include <algorithm>

namespace lanefit::integer {
namespace {

Val field(Builder &b, Val x, uint32_t low, uint32_t bits) { return b.narrow(b.srl(x, low), bits); }

Val concatenate(Builder &b, Val high, Val low) {
  const uint32_t bits = high.type.bits() + low.type.bits();
  const Val raised = b.shl(b.zext(high, bits), low.type.bits());
  return b.bitOr(raised, b.zext(low, bits));
}

// Divides a number that is one digit longer than the divisor, and whose quotient is one digit. The
// top two digits over the divisor's top one give a guess that is at most two too high.
Out quotientDigit(Builder &b, Val x, Val divisor) {
  const uint32_t bits = divisor.type.bits();
  const uint32_t digit = x.type.bits() - bits;
  const Val top = field(b, x, bits - digit, 2 * digit);
  Val guess = b.op(Op::UDiv, top, b.zext(field(b, divisor, bits - digit, digit), 2 * digit));
  if (bits == digit) {
    // The guess saw every bit, so it is right.
    guess = b.narrow(guess, digit, Fill::Zero);
    const Val low = b.narrow(x, digit);
    return {guess, b.sub(low, b.mul(divisor, guess))};
  }
  guess = saturate(b, guess, Fill::Zero, digit, Fill::Zero);
  const Val wide = b.zext(divisor, x.type.bits());
  Val rest = b.sub(x, b.mul(wide, b.zext(guess, x.type.bits())));
  for (int round = 0; round < 2; ++round) {
    const Val tooHigh = signMask(b, field(b, rest, bits, digit));
    guess = b.add(guess, tooHigh);
    rest = b.add(rest, b.bitAnd(wide, b.sext(tooHigh, x.type.bits())));
  }
  return {guess, b.narrow(rest, bits)};
}

} // namespace

// Each step brings down a bit of the dividend, and subtracts the divisor if it fits. After k steps
// the remainder has at most k bits, so the early steps leave its upper limbs alone.
Out divideByBits(Builder &b, Val x, Val y) {
  const uint32_t steps = x.type.bits();
  const Type work = b.carrier(x.type.withBits(std::max(steps, y.type.bits())));
  const uint32_t limb = b.registerFor(work).bits();
  const Val dividend = b.zext(x, work.bits());
  const Val divisor = b.zext(y, work.bits());
  Val quotient = b.constant(work, 0);
  Val remainder = quotient;
  for (uint32_t position = steps; position-- > 0;) {
    const uint32_t live = (std::min(steps - 1 - position, y.type.bits()) / limb + 1) * limb;
    const Val source = b.zext(field(b, dividend, position / limb * limb, limb), live);
    const Val next = b.shl(source, live - 1 - position % limb);
    const Val longer = b.op(Op::Fshl, b.zext(remainder, live), next, b.constant(next.type, 1));
    auto [reduced, stays] = b.twoResults(Op::USubO, {longer, b.zext(divisor, live)});
    if (live < y.type.bits())
      stays = b.bitOr(stays, isNonZero(b, b.srl(divisor, live)));
    remainder = b.select(stays, longer, reduced);
    const Val weight = b.constant(work, llvm::APInt::getOneBitSet(work.bits(), position));
    quotient = b.select(stays, quotient, b.bitOr(quotient, weight));
  }
  return {fit(b, quotient, steps, Fill::Zero), fit(b, remainder, y.type.bits(), Fill::Zero)};
}

// The bits of the quotient enter a register from below as those of the dividend leave it at the
// top.
Out divideInBitLoop(Builder &b, Val x, Val y) {
  const Type work = b.carrier(x.type.withBits(std::max(x.type.bits(), y.type.bits())));
  const Val divisor = b.zext(y, work.bits());
  const Val dividend = b.shl(b.resize(x, work.bits(), Fill::Any), work.bits() - x.type.bits());
  const auto body = [&](Val, llvm::ArrayRef<Val> state) {
    const Val longer = b.op(Op::Fshl, state[1], state[0], b.constant(work, 1));
    const auto [reduced, stays] = b.twoResults(Op::USubO, {longer, divisor});
    const Val moved = b.shl(state[0], 1);
    const Val quotient = b.bitOr(moved, b.zext(b.bitNot(stays), work.bits()));
    return Vals{quotient, b.select(stays, longer, reduced)};
  };
  const Val steps = b.laneIndex(x.type.bits());
  const Vals end = b.repeat(steps, {dividend, b.constant(work, 0)}, body);
  return {b.narrow(end[0], x.type.bits(), Fill::Zero), b.narrow(end[1], y.type.bits(), Fill::Zero)};
}

// The divisor is shifted up until its top bit is set, and the dividend with it, so that a guess
// from their top digits is close. The bits that leave the dividend are the first remainder.
Out divideByDigits(Builder &b, Val x, Val y, uint32_t digit) {
  const auto xBits = static_cast<uint32_t>(llvm::alignTo(x.type.bits(), digit));
  const auto yBits = static_cast<uint32_t>(llvm::alignTo(y.type.bits(), digit));
  Val divisor = b.zext(y, yBits);
  const Val scale = yBits == digit ? b.constant(divisor.type, 0) : b.op(Op::CtlzZeroUndef, divisor);
  divisor = b.shl(divisor, scale);
  const Val dividend = b.shl(b.zext(x, xBits + yBits), scale);
  Val remainder = field(b, dividend, xBits, yBits);
  Vals quotient(xBits / digit);
  for (uint32_t i = xBits / digit; i-- > 0;) {
    const Val next = field(b, dividend, i * digit, digit);
    const Out step = quotientDigit(b, concatenate(b, remainder, next), divisor);
    quotient[i] = step.value;
    remainder = step.second;
  }
  const Val whole = fit(b, b.fromFields(xBits, quotient), x.type.bits(), Fill::Zero);
  return {whole, fit(b, b.srl(remainder, scale), y.type.bits(), Fill::Zero)};
}

} // namespace lanefit::integer
