// The operations that only look at bits, and so never raise an exception.
#include "legalizer/rules/float/float.h"

namespace lanefit::floats {
namespace {

Val changeSign(Builder &b, const Inst &inst) {
  const APInt signBit = APInt::getSignMask(inst.type.bits());
  if (const bool negates = inst.op == Op::FNeg; inst.op != Op::FCopySign)
    return b.bitcast(
        applyWith(b, negates ? Op::Xor : Op::And, bitsOf(b, inst[0]), negates ? signBit : ~signBit),
        inst.type);
  const Val sign = resizeAtBottom(b, bitsOf(b, inst[1]), inst.type.bits());
  if (inst[1].type != inst.type && b.has(Op::FCopySign, inst.type))
    return b.op(Op::FCopySign, inst[0], b.bitcast(sign, inst.type));
  const Val rest = applyWith(b, Op::And, bitsOf(b, inst[0]), ~signBit);
  return b.bitcast(b.bitOr(rest, applyWith(b, Op::And, sign, signBit)), inst.type);
}

/// The classes of one sign, by rising magnitude: zero, subnormal, normal, infinite, signaling NaN
/// and quiet NaN.
constexpr unsigned ClassCount = 6;
constexpr unsigned EveryClass = (1U << ClassCount) - 1;

/// The classes of one sign that the immediate of `is_fpclass` asks for, a bit for each.
unsigned classesOf(uint64_t test, bool negative) {
  constexpr std::array<unsigned, ClassCount> Positive{6, 7, 8, 9, 0, 1};
  constexpr std::array<unsigned, ClassCount> Negative{5, 4, 3, 2, 0, 1};
  unsigned classes = 0;
  for (unsigned i = 0; i < ClassCount; ++i)
    classes |= static_cast<unsigned>(test >> (negative ? Negative : Positive)[i] & 1) << i;
  return classes;
}

/// Whether `low <= x < end`, where `x` is known to be below `limit`.
Val isBetween(Builder &b, Val x, const APInt &low, const APInt &end, const APInt &limit) {
  if (end == low + 1)
    return compareWith(b, Cond::EQ, x, low);
  if (end == limit)
    return compareWith(b, Cond::UGE, x, low);
  return compareWith(b, Cond::ULT, applyWith(b, Op::Sub, x, low), end - low);
}

/// Each run of classes is one range of magnitudes.
Val isInClasses(Builder &b, Val x, unsigned classes) {
  if (classes == 0 || classes == EveryClass)
    return b.constant(x.type.asBool(), classes == 0 ? 0 : -1);
  const Format format(x.type);
  const std::array<APInt, ClassCount + 1> starts{
      APInt(format.bits, 0), APInt(format.bits, 1), format.leastNormal(), format.infinity(),
      format.firstNaN(),     format.quietNaN(),     format.end()};
  const Val magnitude = magnitudeOf(b, x);
  Val found = never(b, x.type);
  for (unsigned first = 0, end = 0; first < ClassCount; first = end + 1) {
    for (end = first; (classes >> end & 1) != 0;)
      ++end;
    if (end > first)
      found = b.bitOr(found, isBetween(b, magnitude, starts[first], starts[end], starts.back()));
  }
  return found;
}

} // namespace

Val lowerSign(Builder &b, const Inst &inst) {
  if (inst.op == Op::FGetSign)
    return b.zext(b.srl(bitsOf(b, inst[0]), inst[0].type.bits() - 1), inst.type.bits());
  const Val changed = changeSign(b, inst);
  // Where the NaN takes the place of -0, neither it nor the zero has a sign to change.
  return floatFormat(inst.type).hasNegativeZero()
             ? changed
             : b.select(compareWith(b, Cond::EQ, magnitudeOf(b, inst[0]), 0), inst[0], changed);
}

Val lowerClass(Builder &b, const Inst &inst) {
  const Val x = inst[0];
  const unsigned positive = classesOf(inst.imm, false);
  unsigned negative = classesOf(inst.imm, true);
  // A NaN in the place of -0 is found as that.
  if (!floatFormat(x.type).hasNegativeZero())
    negative = (negative & ~1U) | negative >> (ClassCount - 1);
  const unsigned both = positive & negative;
  Val found = isInClasses(b, x, both);
  if (positive != both)
    found = b.bitOr(found, allOf(b, {isInClasses(b, x, positive & ~both),
                                     compareWith(b, Cond::GE, bitsOf(b, x), 0)}));
  if (negative != both)
    found = b.bitOr(found, allOf(b, {isInClasses(b, x, negative & ~both), isNegative(b, x)}));
  return found;
}

} // namespace lanefit::floats
