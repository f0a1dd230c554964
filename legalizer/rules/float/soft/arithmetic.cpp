// Each operation is exact, or exact up to a sticky bit, and leaves the rounding to `pack`.
#include "legalizer/rules/float/soft/soft.h"

namespace lanefit::floats {
namespace {

Number operand(Builder &b, Val x) { return normalize(b, unpack(b, x)); }

Val isZero(Builder &b, const Number &n) { return compareWith(b, Cond::EQ, n.significand, 0); }

/// Makes `n` a NaN where an operand is, or where the operation has no meaning.
void settleNaN(Builder &b, Number &n, const Number &x, const Number &y, Val meaningless) {
  n.nan = anyOf(b, {x.nan, y.nan, meaningless});
  n.invalid = b.isStrict() ? anyOf(b, {x.invalid, y.invalid, meaningless}) : x.invalid;
}

/// Both significands have one width, and end in at least four zeros.
Number sum(Builder &b, const Number &x, const Number &y) {
  const Val sameScale = b.compare(Cond::EQ, x.exponent, y.exponent);
  const Val swap =
      anyOf(b, {b.compare(Cond::LT, x.exponent, y.exponent),
                b.bitAnd(sameScale, b.compare(Cond::ULT, x.significand, y.significand))});
  const Val big = b.srl(b.select(swap, y.significand, x.significand), 1);
  Val small = b.srl(b.select(swap, x.significand, y.significand), 1);
  small = shiftRightSticky(b, small, b.op(Op::Abs, b.sub(x.exponent, y.exponent)));
  const Val opposite = b.bitXor(x.negative, y.negative);

  Number n;
  n.significand = b.add(big, b.select(opposite, b.neg(small), small));
  n.exponent = applyWith(b, Op::Add, b.select(swap, y.exponent, x.exponent), 1);
  n.infinite = b.bitOr(x.infinite, y.infinite);
  n.negative = b.select(b.select(n.infinite, y.infinite, swap), y.negative, x.negative);
  const Val cancelled = allOf(b, {opposite, isZero(b, n), b.bitNot(n.infinite)});
  n.negative = b.select(cancelled, cancelsToNegative(b, swap.type), n.negative);
  settleNaN(b, n, x, y, allOf(b, {x.infinite, y.infinite, opposite}));
  return normalize(b, n);
}

/// The significand is twice as wide as the operands'.
Number product(Builder &b, const Number &x, const Number &y) {
  const Val wide = b.zext(x.significand, 2 * x.width());
  Number n;
  n.significand = b.mul(wide, b.zext(y.significand, 2 * x.width()));
  n.exponent = applyWith(b, Op::Add, b.add(x.exponent, y.exponent), 1);
  n.negative = b.bitXor(x.negative, y.negative);
  const Val anyInfinite = b.bitOr(x.infinite, y.infinite);
  const Val zero = anyOf(b, {isZero(b, x), isZero(b, y)});
  settleNaN(b, n, x, y, b.bitAnd(anyInfinite, zero));
  n.infinite = b.bitAnd(anyInfinite, b.bitNot(n.nan));

  // The product of two normalized numbers is at most one place short of normal.
  const Val isShort = compareWith(b, Cond::GE, n.significand, 0);
  n.significand = b.select(isShort, b.shl(n.significand, 1), n.significand);
  n.exponent = b.sub(n.exponent, b.zext(isShort, ExponentBits));
  return n;
}

/// Long division or a square root, from bit `top` of the digits down. Each step takes a trial value
/// from the rest where it fits, sets its bit there, and moves the rest up a place. Gives the digits
/// and the rest.
Vals takeDigits(Builder &b, Val rest, uint32_t top, uint32_t count,
                llvm::function_ref<Val(Val digits, Val bit)> trial) {
  const Val zero = b.constant(rest.type, 0);
  const Val first = b.constant(rest.type, APInt::getOneBitSet(rest.type.bits(), top));
  return b.iterate(count, {zero, rest, first}, [&](llvm::ArrayRef<Val> state) {
    const Val difference = b.sub(state[1], trial(state[0], state[2]));
    const Val tooMuch = compareWith(b, Cond::LT, difference, 0);
    const Val next = b.shl(b.select(tooMuch, state[1], difference), 1);
    return Vals{b.bitOr(state[0], b.select(tooMuch, zero, state[2])), next, b.srl(state[2], 1)};
  });
}

Number quotient(Builder &b, const Number &x, const Number &y, uint32_t precision) {
  const Val divisor = b.srl(y.significand, 2);
  const Val rest = b.select(y.infinite, b.constant(divisor.type, 0), b.srl(x.significand, 2));
  const Vals end =
      takeDigits(b, rest, x.width() - 1, precision + 2, [&](Val, Val) { return divisor; });

  Number n;
  n.significand = stick(b, end[0], end[1]);
  n.exponent = b.sub(x.exponent, y.exponent);
  n.negative = b.bitXor(x.negative, y.negative);
  const Val byZero = isZero(b, y);
  n.infinite = b.bitOr(x.infinite, byZero);
  settleNaN(b, n, x, y,
            anyOf(b, {b.bitAnd(byZero, isZero(b, x)), b.bitAnd(x.infinite, y.infinite)}));
  if (b.isStrict())
    raiseWhen(b, Exception::DivideByZero, b.bitAnd(byZero, b.bitNot(b.bitOr(n.nan, x.infinite))));
  return normalize(b, n);
}

Number squareRoot(Builder &b, const Number &x, uint32_t precision) {
  // Setting a bit in the root r adds bit * (2r + bit) to its square.
  Val rest = b.srl(x.significand, 4);
  rest = b.select(b.narrow(x.exponent, 1), b.shl(rest, 1), rest);
  const Vals end = takeDigits(b, rest, x.width() - 5, precision + 1,
                              [&](Val root, Val bit) { return b.bitOr(b.shl(root, 1), bit); });

  Number n = x;
  n.significand = stick(b, b.shl(end[0], 4), end[1]);
  n.exponent = b.sra(x.exponent, 1);
  settleNaN(b, n, x, x, allOf(b, {x.negative, b.bitNot(isZero(b, x)), b.bitNot(x.nan)}));
  return n;
}

Number scaledUp(Builder &b, Number n, Val power) {
  // This is more than enough to take any number across any format's whole range.
  constexpr int64_t Limit = 1 << 17;
  power = clamp(b, b.sext(power, std::max(power.type.bits(), ExponentBits)), -Limit, Limit);
  n.exponent = b.add(n.exponent, b.sext(power, ExponentBits));
  return n;
}

Out fractionAndExponent(Builder &b, const Inst &inst) {
  const Format format(inst.type);
  const Number n = operand(b, inst[0]);
  const Val special = anyOf(b, {isZero(b, n), n.infinite, n.nan});
  // The leading one adds itself to the exponent field.
  const Val digits = b.srl(n.significand, format.bits - format.precision);
  const Val fraction =
      fromMagnitude(b, inst.type, n.negative, applyWith(b, Op::Add, digits, format.powerOfTwo(-2)));
  const Val exponent =
      b.select(special, b.constant(n.exponent.type, 0), applyWith(b, Op::Add, n.exponent, 1));
  const Val value = b.select(special, wellFormed(b, inst[0]), fraction);
  return {value, b.sext(exponent, inst.second.bits())};
}

Number unrounded(Builder &b, const Inst &inst) {
  const uint32_t precision = Format(inst.type).precision;
  if (inst.is(Op::FAdd, Op::FSub)) {
    const Number x = unpack(b, inst[0]);
    Number y = unpack(b, inst[1]);
    y.negative = inst.is(Op::FSub) ? b.bitNot(y.negative) : y.negative;
    return sum(b, x, y);
  }
  const Number x = operand(b, inst[0]);
  if (inst.is(Op::FSqrt, Op::FLdexp))
    return inst.is(Op::FSqrt) ? squareRoot(b, x, precision) : scaledUp(b, x, inst[1]);
  const Number y = operand(b, inst[1]);
  if (inst.is(Op::FMul, Op::FDiv))
    return inst.is(Op::FMul) ? product(b, x, y) : quotient(b, x, y, precision);
  const Number exact = product(b, x, y);
  Number addend = operand(b, inst[2]);
  addend.significand = resizeAtBottom(b, addend.significand, exact.width());
  return sum(b, exact, addend);
}

} // namespace

Out softArithmetic(Builder &b, const Inst &inst) {
  if (inst.op == Op::FFrexp)
    return fractionAndExponent(b, inst);
  if (!inst.is(Op::FAdd, Op::FSub, Op::FMul, Op::FDiv, Op::FMA, Op::FSqrt, Op::FLdexp))
    return {};
  return pack(b, inst.type, unrounded(b, inst), currentMode(b));
}

} // namespace lanefit::floats
