// Comparisons, and minimum and maximum in terms of them.
#include "legalizer/rules/float/float.h"

namespace lanefit::floats {
namespace {

/// A signed integer that orders as `x` does, with both zeros equal.
Val orderKey(Builder &b, Val x) {
  const uint32_t bits = workingBits(b, x.type.asInt());
  const Val magnitude = b.zext(magnitudeOf(b, x), bits);
  const Val sign = b.sra(b.sext(bitsOf(b, x), bits), bits - 1);
  return b.sub(b.bitXor(magnitude, sign), sign);
}

/// Against a constant other than zero the bits need no key. All numbers of the other sign lie on
/// one side of it, as they do when the bits are read as signed, or for a negative one as unsigned.
Val compareWithConstant(Builder &b, Cond cond, Val x, Val y) {
  const std::optional<APInt> known = b.constantOf(y);
  if (!known || known->shl(1).isZero() || floatFormat(x.type).storesIntegerBit)
    return {};
  if (!known->isNegative() || isEquality(cond))
    return b.compare(cond, bitsOf(b, x), bitsOf(b, y));
  const auto asUnsigned = static_cast<Cond>((outcomes(cond) & Ordered) | Unordered);
  return b.compare(asUnsigned, bitsOf(b, y), bitsOf(b, x));
}

/// The answer where neither operand is a NaN. Raises nothing.
Val compareOrdered(Builder &b, Cond cond, Val x, Val y) {
  const unsigned order = outcomes(cond) & Ordered;
  if (order == 0 || order == Ordered)
    return b.constant(x.type.asBool(), order == 0 ? 0 : -1);
  if (const Val holds = compareWithConstant(b, ignoringNaN(cond), x, y))
    return holds;
  const Val left = orderKey(b, x);
  return b.compare(ignoringNaN(cond), left, orderKey(b, y));
}

/// Corrects that answer in the lanes that are `unordered`.
Val withUnordered(Builder &b, Cond cond, Val holds, Val unordered) {
  if (ignoresNaN(cond))
    return holds;
  return (outcomes(cond) & Unordered) != 0 ? b.bitOr(holds, unordered)
                                           : b.bitAnd(holds, b.bitNot(unordered));
}

Val softCompare(Builder &b, Cond cond, Val x, Val y, bool signaling = false) {
  const Val unordered = anyOf(b, {isNaN(b, x), isNaN(b, y)});
  if (b.isStrict())
    raiseWhen(b, Exception::Invalid,
              signaling ? unordered : anyOf(b, {isSignaling(b, x), isSignaling(b, y)}));
  return withUnordered(b, cond, compareOrdered(b, cond, x, y), unordered);
}

/// A condition that the target has, and that is `cond` once it is swapped, inverted or both.
std::optional<Cond> standIn(const Builder &b, Cond cond, Type type) {
  for (const Cond had : {cond, swapped(cond), inverted(cond, true), inverted(swapped(cond), true)})
    if (b.target.hasCondition(had, type))
      return had;
  return std::nullopt;
}

Val byStandIn(Builder &b, const Inst &inst, Cond cond) {
  const Cond had = *standIn(b, cond, inst[0].type);
  const bool inverts = had != cond && had != swapped(cond);
  const bool swaps = had != (inverts ? inverted(cond, true) : cond);
  const Val holds = b.emit(inst.op, inst.type, {inst[swaps ? 1 : 0], inst[swaps ? 0 : 1]},
                           static_cast<uint64_t>(had), inst.flags);
  return inverts ? b.bitNot(holds) : holds;
}

/// Makes a set of outcomes the union of two that the target can test.
Val byUnion(Builder &b, const Inst &inst, unsigned wanted) {
  const auto isHad = [&](unsigned part) { return standIn(b, Cond(part), inst[0].type); };
  for (unsigned first = 1; first < wanted; ++first)
    for (unsigned second = first + 1; second < wanted; ++second)
      if ((first | second) == wanted && isHad(first) && isHad(second))
        return anyOf(b, {byStandIn(b, inst, Cond(first)), byStandIn(b, inst, Cond(second))});
  return {};
}

/// A condition that the target lacks, from those that it has. All raise the same exceptions.
Val byOtherConditions(Builder &b, const Inst &inst) {
  const unsigned wanted = outcomes(inst.cond());
  const unsigned alsoRight = ignoresNaN(inst.cond()) ? wanted | Unordered : wanted;
  for (const Cond cond : {inst.cond(), static_cast<Cond>(wanted), static_cast<Cond>(alsoRight)})
    if (standIn(b, cond, inst[0].type))
      return byStandIn(b, inst, cond);
  if (const Val holds = byUnion(b, inst, wanted))
    return holds;
  const Val fails = byUnion(b, inst, wanted ^ (Ordered | Unordered));
  return fails ? b.bitNot(fails) : fails;
}

Val compareByRoutine(Builder &b, const Inst &inst) {
  const Cond cond = inst.cond();
  const Val x = inst[0];
  const Val y = inst[1];
  if (cond == Cond::False || cond == Cond::True || cond == Cond::False2 || cond == Cond::True2)
    return {};
  // A strict node must signal for the same NaNs, whichever the routine does.
  const bool routineSignals = swapped(cond) != cond;
  const bool nodeSignals = inst.op == Op::SetCCSignaling;
  if (b.isStrict() && nodeSignals && !routineSignals && !callCompare(b, Cond::OLE, x, y))
    return {};
  if (b.isStrict() && !nodeSignals && routineSignals) {
    const Val unordered = callCompare(b, Cond::UO, x, y);
    return unordered ? withUnordered(b, cond, compareOrdered(b, cond, x, y), unordered) : Val();
  }
  if (cond != Cond::ONE && cond != Cond::UEQ)
    return callCompare(b, cond, x, y);
  const Val unordered = callCompare(b, Cond::UO, x, y);
  const Val holds = callCompare(b, ignoringNaN(cond), x, y);
  return unordered && holds ? withUnordered(b, cond, holds, unordered) : Val();
}

} // namespace

Val lowerCompare(Builder &b, const Inst &inst) {
  // Unlike the conditions between them, these two say what a NaN gives.
  if (inst.cond() == Cond::False2 || inst.cond() == Cond::True2) {
    const Cond same = inst.cond() == Cond::True2 ? Cond::True : Cond::False;
    return b.emit(inst.op, inst.type, {inst[0], inst[1]}, static_cast<uint64_t>(same), inst.flags);
  }
  const Type type = inst[0].type;
  if (b.has(inst.op, type))
    if (const Val holds = byOtherConditions(b, inst))
      return holds;
  // Without f32, two calls to extend and one to compare cost more than comparing the bits.
  if (type.kind() == Kind::F16 && !b.isStrict() && !b.isLegal(Type::f32()))
    return softCompare(b, inst.cond(), inst[0], inst[1]);
  if (isHalf(type))
    return inWiderFormat(b, inst).value;
  if (isFixedVector(type))
    return unrollFloat(b, inst).value;
  if (const Val holds = compareByRoutine(b, inst))
    return holds;
  return softCompare(b, inst.cond(), inst[0], inst[1], inst.op == Op::SetCCSignaling);
}

Val minMaxByCompare(Builder &b, const Inst &inst) {
  const bool isMin = inst.is(Op::FMinNum, Op::FMinNumIEEE, Op::FMinimumNum, Op::FMinimum);
  const Val x = wellFormed(b, inst[0]);
  const Val y = wellFormed(b, inst[1]);
  const auto test = [&](Cond cond, Val left, Val right) {
    return b.has(Op::SetCC, x.type) ? b.compare(cond, left, right)
                                    : softCompare(b, cond, left, right);
  };

  // This is y if either is a NaN.
  Val result = b.select(test(isMin ? Cond::OLT : Cond::OGT, x, y), x, y);
  if (!has(inst.flags, Flags::NoSignedZeros)) {
    // Equal values differ at most in the sign of a zero.
    const Val merged =
        b.emit(isMin ? Op::Or : Op::And, x.type.asInt(), {bitsOf(b, x), bitsOf(b, y)});
    const Val equal = test(Cond::OEQ, x, y);
    result = b.select(equal, b.bitcast(merged, x.type), result);
  }
  if (has(inst.flags, Flags::NoNaNs))
    return result;
  if (inst.is(Op::FMinimum, Op::FMaximum))
    return b.select(test(Cond::UO, x, y), quietNaN(b, x.type), result);
  return withSignalingNaN(b, inst, b.select(test(Cond::UO, y, y), x, result));
}

Val withSignalingNaN(Builder &b, const Inst &inst, Val result) {
  if (!inst.is(Op::FMinNum, Op::FMaxNum, Op::FMinNumIEEE, Op::FMaxNumIEEE) || !result ||
      has(inst.flags, Flags::NoNaNs) || !Format(inst.type).hasInfinity())
    return result;
  const Val signals = anyOf(b, {isSignaling(b, inst[0]), isSignaling(b, inst[1])});
  return b.select(signals, quietNaN(b, inst.type), result);
}

} // namespace lanefit::floats
