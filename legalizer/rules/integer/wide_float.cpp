// Conversions between floats and integers of many limbs.
#include "legalizer/rules/rules.h"

#include "legalizer/rules/access.h"
#include "legalizer/rules/float/soft/soft.h"
#include "legalizer/rules/integer/integer.h"

namespace lanefit {
namespace {

/// The routines for fixed widths go up to this one, and so do the significands of all formats.
constexpr uint32_t WidestUsual = 128;

/// Rounds the leading limbs, and of the others only whether any is set.
Val fromLeadingLimbs(Builder &b, const Inst &inst, size_t count) {
  const Val x = inst[0];
  const bool isSigned = inst.op == Op::SIntToFp;
  const Vals limbs = b.limbs(isSigned ? b.op(Op::Abs, x) : x, Fill::Zero);
  const auto [window, skipped, rest] = integer::leadingLimbsInLoop(b, limbs, count);

  const Val below = times(b, b.zext(skipped, floats::ExponentBits), limbs[0].type.bits());
  const Val negative = isSigned ? integer::isNegative(b, x) : floats::never(b, inst.type);
  return floats::packWhole(b, inst.type, negative, floats::stick(b, window, rest), below,
                           x.type.bits());
}

/// Drops the fraction and applies the sign in a narrow type, so that one shift to the left is all
/// that the wide type takes.
Val byShifting(Builder &b, const Inst &inst) {
  const floats::Number number = floats::unpack(b, inst[0]);
  const uint32_t top = number.width() - 1;
  const Val zero = b.constant(number.exponent.type, 0);
  const Val excess = b.sub(number.exponent, b.constant(zero.type, top));
  const Val dropped =
      b.op(Op::UMin, b.op(Op::SMax, b.neg(excess), zero), b.constant(zero.type, top + 1));
  const Val digits = b.zext(number.significand, b.carrier(Type::integer(top + 2)).bits());
  Val whole = b.srl(digits, dropped);
  if (inst.op == Op::FpToSInt)
    whole = b.select(number.negative, b.neg(whole), whole);
  const uint32_t bits = inst.type.bits();
  const Val raised = b.op(Op::UMin, b.op(Op::SMax, excess, zero), b.constant(zero.type, bits - 1));
  return b.shl(b.sext(whole, bits), raised);
}

} // namespace

Val convertWideInteger(Builder &b, const Inst &inst) {
  const bool toFloat = inst.type.isFloat();
  const Type wide = toFloat ? inst[0].type : inst.type;
  if (wide.bits() <= WidestUsual || wide.isVector())
    return {};
  if (const Val called = integer::callWideConversion(b, inst))
    return called;
  // The first of the leading limbs may have a single bit, and rounding looks at three more.
  const uint32_t limb = b.limbType(wide).bits();
  const size_t count = toFloat ? ceilDiv(floats::Format(inst.type).precision + 2, limb) + 1 : 0;
  if (!b.choosesLoops() || (toFloat ? count >= ceilDiv(wide.bits(), limb) : b.isStrict()))
    return {};
  return b.unrollOrLoop(
      wide, [&] { return b.emit(inst).value; },
      [&] { return toFloat ? fromLeadingLimbs(b, inst, count) : byShifting(b, inst); });
}

} // namespace lanefit
