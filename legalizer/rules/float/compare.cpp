// Comparisons, and minimum and maximum in terms of them.
#include "legalizer/rules/float/float.h"
#include "legalizer/rules/float/soft/soft.h"

namespace lanefit::floats {
namespace {

/// A comparison that the target has, and how to get another from it.
struct Recipe {
  Cond cond;
  bool swap;
  bool invert;
};

std::optional<Recipe> recipeFor(const Builder &b, Cond cond, Type type) {
  for (const bool invert : {false, true})
    for (const bool swap : {false, true}) {
      const Cond turned = swap ? swapped(cond) : cond;
      const Cond wanted = invert ? inverted(turned, true) : turned;
      if (b.target.hasCondition(wanted, type))
        return Recipe{wanted, swap, invert};
    }
  return std::nullopt;
}

Val follow(Builder &b, const Inst &inst, const Recipe &recipe, Val x, Val y) {
  if (recipe.swap)
    std::swap(x, y);
  const Val holds =
      b.emit(inst.op, inst.type, {x, y}, static_cast<uint64_t>(recipe.cond), inst.flags);
  return recipe.invert ? b.bitNot(holds) : holds;
}

/// Makes a set of outcomes the union of two that the target can test.
Val byUnion(Builder &b, const Inst &inst, unsigned wanted) {
  const Type type = inst[0].type;
  for (unsigned first = 1; first < wanted; ++first)
    for (unsigned second = first + 1; second < wanted; ++second) {
      if ((first | second) != wanted)
        continue;
      const std::optional<Recipe> one = recipeFor(b, static_cast<Cond>(first), type);
      const std::optional<Recipe> other = recipeFor(b, static_cast<Cond>(second), type);
      if (one && other)
        return anyOf(b, {follow(b, inst, *one, inst[0], inst[1]),
                         follow(b, inst, *other, inst[0], inst[1])});
    }
  return {};
}

/// A condition that the target lacks, from those that it has. All raise the same exceptions.
Val byOtherConditions(Builder &b, const Inst &inst) {
  const Type type = inst[0].type;
  const unsigned wanted = outcomes(inst.cond());
  const unsigned alsoRight = ignoresNaN(inst.cond()) ? wanted | Unordered : wanted;
  for (const Cond cond : {inst.cond(), static_cast<Cond>(wanted), static_cast<Cond>(alsoRight)})
    if (const std::optional<Recipe> recipe = recipeFor(b, cond, type))
      return follow(b, inst, *recipe, inst[0], inst[1]);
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

/// What a minimum or maximum gives when one operand is a NaN.
enum class OnNaN : uint8_t { Other, NaN };

struct Extremum {
  Op min;
  Op max;
  OnNaN onNaN;
};

constexpr std::array<Extremum, 3> Extrema{{
    {Op::FMinNum, Op::FMaxNum, OnNaN::Other},
    {Op::FMinimumNum, Op::FMaximumNum, OnNaN::Other},
    {Op::FMinimum, Op::FMaximum, OnNaN::NaN},
}};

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
    return b.emit(inst.op, inst.type, {widenHalf(b, inst[0]), widenHalf(b, inst[1])}, inst.imm,
                  inst.flags);
  if (isFixedVector(type))
    return unrollFloat(b, inst).value;
  if (!type.isVector())
    if (const Val holds = compareByRoutine(b, inst))
      return holds;
  return softCompare(b, inst.cond(), inst[0], inst[1], inst.op == Op::SetCCSignaling);
}

Val minMaxByCompare(Builder &b, const Inst &inst) {
  const auto *kind = llvm::find_if(
      Extrema, [&](const Extremum &row) { return row.min == inst.op || row.max == inst.op; });
  if (kind == Extrema.end())
    return {};
  const bool isMin = kind->min == inst.op;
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
  const Val nan = floatConstant(b, x.type, llvm::APFloat::getQNaN(semantics(x.type)));
  if (kind->onNaN == OnNaN::NaN)
    return b.select(test(Cond::UO, x, y), nan, result);
  return withSignalingNaN(b, inst, b.select(test(Cond::UO, y, y), x, result));
}

Val withSignalingNaN(Builder &b, const Inst &inst, Val result) {
  const bool applies = inst.op == Op::FMinNum || inst.op == Op::FMaxNum ||
                       inst.op == Op::FMinNumIEEE || inst.op == Op::FMaxNumIEEE;
  if (!applies || !result || has(inst.flags, Flags::NoNaNs) || !Format(inst.type).hasInfinity())
    return result;
  const Val signals = anyOf(b, {isSignaling(b, inst[0]), isSignaling(b, inst[1])});
  return b.select(
      signals, floatConstant(b, inst.type, llvm::APFloat::getQNaN(semantics(inst.type))), result);
}

} // namespace lanefit::floats
