// Identities for saturating and fixed-point arithmetic.
#include "legalizer/rules/identities/integer.h"

namespace lanefit::integer {
namespace {

using llvm::APInt;

Val greatestSigned(Builder &b, Type type) {
  return b.constant(type, APInt::getSignedMaxValue(type.bits()));
}

// The least signed value where `x` is negative, and the greatest elsewhere.
Val limitToward(Builder &b, Val x) { return b.bitXor(signMask(b, x), greatestSigned(b, x.type)); }

// A signed sum or difference can only overflow on the side of its first operand.
Val saturating(Builder &b, Op op, Fill fill, Val x, Val y) {
  if (fill == Fill::Zero && op == Op::Add && b.has(Op::UMin, x.type))
    return b.add(b.op(Op::UMin, x, b.bitNot(y)), y);
  if (fill == Fill::Zero && op == Op::Sub && b.has(Op::UMax, x.type))
    return b.sub(b.op(Op::UMax, x, y), y);
  const auto [result, overflowed] = withOverflow(b, op, fill, x, y);
  const Val limit = fill == Fill::Sign ? limitToward(b, op == Op::Mul ? b.bitXor(x, y) : x)
                                       : b.constant(x.type, op == Op::Sub ? 0 : -1);
  return b.select(overflowed, limit, result);
}

// A shift lost bits when shifting back does not undo it.
Val saturatingShift(Builder &b, Val x, Val amount, Fill fill) {
  const Val shifted = b.shl(x, amount);
  const Val back = b.op(fill == Fill::Sign ? Op::Sra : Op::Srl, shifted, amount);
  const Val lost = b.compare(Cond::NE, back, x);
  return b.select(lost, fill == Fill::Sign ? limitToward(b, x) : b.constant(x.type, -1), shifted);
}

// The result is the window of the whole product that starts at bit `scale`. It fits when the high
// half is within the range of `scale` bits.
Val fixedProduct(Builder &b, const Inst &inst, bool saturates) {
  const Type type = inst.type;
  const Fill fill = signedness(inst.op);
  const auto scale = static_cast<uint32_t>(inst.imm);
  if (scale == 0)
    return saturates ? saturating(b, Op::Mul, fill, inst[0], inst[1]) : b.mul(inst[0], inst[1]);
  const Op both = fill == Fill::Sign ? Op::SMulLoHi : Op::UMulLoHi;
  const auto [low, high] = b.twoResults(both, inst.args);
  if (scale >= type.bits())
    return high;
  const Val window = b.op(Op::Fshr, high, low, b.constant(type, scale));
  if (!saturates)
    return window;
  const APInt most = APInt::getLowBitsSet(type.bits(), fill == Fill::Sign ? scale - 1 : scale);
  if (fill == Fill::Zero)
    return b.select(b.compare(Cond::UGT, high, b.constant(type, most)), b.constant(type, -1),
                    window);
  const Val above = b.compare(Cond::GT, high, b.constant(type, most));
  const Val capped = b.select(above, greatestSigned(b, type), window);
  return b.select(b.compare(Cond::LT, high, b.constant(type, ~most)),
                  b.bitNot(greatestSigned(b, type)), capped);
}

// Division truncates, so an inexact negative quotient is one too high.
Val flooredQuotient(Builder &b, Val x, Val y) {
  const auto [quotient, rest] = b.twoResults(Op::SDivRem, {x, y});
  const Val inexact = isNonZero(b, rest);
  const Val negative = isNegative(b, b.bitXor(x, y));
  return applyCarry(b, Op::Sub, quotient, b.bitAnd(inexact, negative));
}

// Divides in a width that holds the scaled dividend, and its negation, so that nothing overflows.
Val fixedQuotient(Builder &b, const Inst &inst, bool saturates) {
  const uint32_t bits = inst.type.bits();
  const Fill fill = signedness(inst.op);
  const auto scale = static_cast<uint32_t>(inst.imm);
  // In a whole register, no step needs its operands extended again.
  const auto filling = [&](uint32_t least) {
    return std::max(least, b.registerFor(inst.type.withBits(least)).bits());
  };
  const auto fitted = [&](Val x, Fill from) {
    return saturates ? saturate(b, x, from, bits, fill) : b.narrow(x, bits);
  };
  if (fill == Fill::Sign && bits + scale < b.limbType(inst.type).bits()) {
    const uint32_t wide = filling(bits + scale + 1);
    // A saturating division may be given poison, which `sdiv` may take for the least number.
    const Val x = b.shl(b.sext(saturates ? b.freeze(inst[0]) : inst[0], wide), scale);
    return fitted(flooredQuotient(b, x, b.sext(inst[1], wide)), fill);
  }
  // On limbs the magnitudes are divided. For x > 0, -x / y rounded down is ~((x - 1) / y).
  const uint32_t wide = filling(bits + scale);
  const auto magnitude = [&](Val x) {
    return b.zext(fill == Fill::Sign ? b.op(Op::Abs, x) : x, wide);
  };
  Val negative = b.constant(inst.type.asBool(), 0);
  if (fill == Fill::Sign)
    negative = b.emit(Op::And, negative.type,
                      {isNegative(b, b.bitXor(inst[0], inst[1])), isNonZero(b, inst[0])});
  const Val x = applyCarry(b, Op::Sub, b.shl(magnitude(inst[0]), scale), negative);
  const Val quotient = fitted(b.op(Op::UDiv, x, magnitude(inst[1])), Fill::Zero);
  return b.bitXor(quotient, b.sext(negative, bits));
}

} // namespace

Val saturate(Builder &b, Val x, Fill from, uint32_t bits, Fill to) {
  const uint32_t wide = x.type.bits();
  if (wide == bits && from == to)
    return x;
  // Over many limbs, an equality and a narrow select cost less than two orders and two wide
  // selects.
  if (from == Fill::Sign && to == Fill::Sign && wide > bits &&
      bits > 2 * b.widestInteger().bits()) {
    const Val low = b.narrow(x, bits);
    const Val limit = b.bitXor(b.narrow(signMask(b, x), bits), greatestSigned(b, low.type));
    return b.select(b.compare(Cond::EQ, b.sext(low, wide), x), low, limit);
  }
  const APInt most = APInt::getLowBitsSet(wide, to == Fill::Sign ? bits - 1 : bits);
  if (from == Fill::Zero)
    return fit(b, b.op(Op::UMin, x, b.constant(x.type, most)), bits, to);
  const Val least = to == Fill::Sign ? b.constant(x.type, ~most) : b.constant(x.type, 0);
  return fit(b, b.op(Op::SMin, b.op(Op::SMax, x, least), b.constant(x.type, most)), bits, to);
}

Out applySaturatingIdentity(Builder &b, const Inst &inst) {
  using enum Op;
  const Fill fill = signedness(inst.op);
  if (const Op op = uncheckedOp(inst.op); op != Result)
    return saturating(b, op, fill, inst[0], inst[1]);
  if (inst.is(SShlSat, UShlSat))
    return saturatingShift(b, inst[0], inst[1], fill);
  if (inst.is(SMulFix, UMulFix, SMulFixSat, UMulFixSat))
    return fixedProduct(b, inst, inst.is(SMulFixSat, UMulFixSat));
  if (inst.is(SDivFix, UDivFix, SDivFixSat, UDivFixSat))
    return fixedQuotient(b, inst, inst.is(SDivFixSat, UDivFixSat));
  if (inst.is(TruncateSSatS, TruncateSSatU, TruncateUSatU))
    return saturate(b, inst[0], fill, inst.type.bits(), inst.is(TruncateSSatS) ? fill : Fill::Zero);
  return {};
}

} // namespace lanefit::integer
