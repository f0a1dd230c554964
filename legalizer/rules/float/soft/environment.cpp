// Rounding modes and exceptions for arithmetic that is done on integers.
#include "legalizer/rules/float/float.h"

#include <cmath>
#include <limits>

namespace lanefit::floats {
namespace {

/// Whether `op` on this type ends in an instruction or a call, and not back here.
bool touchesEnvironment(Builder &b, Op op, Type type) {
  const Type part = b.findLayout(type).part;
  if (part.isFloat() && b.has(op, part))
    return true;
  return !type.isScalable() && (b.has(op, type.element()) || hasRoutine(b, op, type.element()));
}

/// A witness with the given shape if there is one, and otherwise a scalar.
Type witnessType(Builder &b, Type shape, std::initializer_list<Op> ops) {
  for (const Type type :
       {shape.withElement(Type::f32()), shape.withElement(Type::f64()), Type::f32(), Type::f64()})
    if (all_of(ops, [&](Op op) { return touchesEnvironment(b, op, type); }))
      return type;
  b.refuse("a strict operation needs exceptions and a rounding mode, and the target has neither "
           "strict f32 or f64 arithmetic nor routines that honour them",
           StrictRoutinesNote);
}

/// Frozen, so that one lane of poison spoils no other.
Val anyLane(Builder &b, Val flags) {
  return b.emit(Op::ReduceOr, flags.type.element(), {b.freeze(flags)});
}

/// `op(raising, other)` raises the exception, and `op(harmless, other)` raises nothing.
struct Trigger {
  Op op;
  double raising;
  double harmless;
  double other;
};

Trigger trigger(Exception exception, const Format &format) {
  constexpr double Infinity = std::numeric_limits<double>::infinity();
  const double huge = std::ldexp(1.0, format.bias());
  const double tiny = std::ldexp(1.0, 1 - format.bias());
  // In the order of `Exception`.
  const std::array<Trigger, 5> triggers{{
      {.op = Op::FMul, .raising = Infinity, .harmless = 0, .other = 0},
      {.op = Op::FDiv, .raising = 1, .harmless = Infinity, .other = 0},
      {.op = Op::FMul, .raising = huge, .harmless = 0, .other = huge},
      {.op = Op::FMul, .raising = tiny, .harmless = 0, .other = tiny},
      {.op = Op::FAdd, .raising = tiny, .harmless = 0, .other = 1},
  }};
  return triggers[static_cast<size_t>(exception)];
}

/// Rounds a witness with the same sign, last bit and side of the tie to a whole number. Floats
/// from two to the `fractionBits` up are whole, so adding to one of them rounds.
Val witnessRoundsUp(Builder &b, Type type, const Cut &cut, bool quiet) {
  const auto number = [&](double value) { return floatConstant(b, type, value); };
  const auto withSign = [&](Val x) { return b.select(cut.negative, b.op(Op::FNeg, x), x); };

  const double even = quiet ? 0 : std::ldexp(1.0, static_cast<int>(Format(type).fractionBits()));
  const Val whole = withSign(b.select(cut.odd, number(even + 1), number(even)));
  Val fraction = b.select(b.compare(Cond::UGT, cut.rest, cut.half), number(0.75), number(0.5));
  fraction = b.select(b.compare(Cond::ULT, cut.rest, cut.half), number(0.25), fraction);
  fraction = b.select(compareWith(b, Cond::EQ, cut.rest, 0), number(0), fraction);
  Val rounded = b.op(Op::FAdd, whole, withSign(fraction));
  if (quiet)
    rounded = b.op(Op::FNearbyInt, rounded);
  const Val before = bitsOf(b, whole);
  return b.compare(Cond::NE, bitsOf(b, rounded), before);
}

/// Without a witness for each lane, this finds the mode from how a scalar one rounds quarters, and
/// applies it to every lane. If all lanes are exact, so are the witnesses.
Val dynamicRoundsUp(Builder &b, const Cut &cut, bool quiet) {
  const Type type = witnessType(b, cut.odd.type, {Op::FAdd, quiet ? Op::FNearbyInt : Op::FAdd});
  if (type.sameShape(cut.odd.type))
    return witnessRoundsUp(b, type, cut, quiet);
  const Val anyInexact = anyLane(b, compareWith(b, Cond::NE, cut.rest, 0));
  const auto probe = [&](bool negative, int64_t quarters) {
    const Type small = Type::integer(8);
    const Cut scalar{.negative = b.constant(anyInexact.type, negative ? -1 : 0),
                     .odd = never(b, small),
                     .rest =
                         b.select(anyInexact, b.constant(small, quarters), b.constant(small, 0)),
                     .half = b.constant(small, 2)};
    return witnessRoundsUp(b, type, scalar, quiet);
  };
  const auto where = [&](Val flag, Val lanes) {
    return b.bitAnd(b.splat(lanes.type, flag), lanes);
  };
  const auto holds = [&](bool negative, int64_t quarters, RoundingMode mode) {
    const Val flag = probe(negative, quarters);
    return where(flag, roundsUp(b, mode, cut));
  };
  const Val toNearest = allOf(b, {probe(false, 3), probe(true, 3)});
  const Val nearest = anyOf(b, {roundsUp(b, RoundingMode::NearestTiesToEven, cut),
                                holds(false, 2, RoundingMode::NearestTiesToAway)});
  return anyOf(b, {where(toNearest, nearest), holds(false, 1, RoundingMode::TowardPositive),
                   holds(true, 1, RoundingMode::TowardNegative)});
}

} // namespace

void raiseWhen(Builder &b, Exception exception, Val when) {
  if (b.isZero(when))
    return;
  const Type type = witnessType(b, when.type, {trigger(exception, Format(Type::f32())).op});
  const Trigger how = trigger(exception, Format(type));
  if (!type.sameShape(when.type))
    when = anyLane(b, when);
  const Val operand =
      b.select(when, floatConstant(b, type, how.raising), floatConstant(b, type, how.harmless));
  b.op(how.op, operand, floatConstant(b, type, how.other));
}

Val roundsUp(Builder &b, RoundingMode mode, const Cut &cut, bool quiet) {
  switch (mode) {
  case RoundingMode::TowardZero:
    return never(b, cut.odd.type);
  case RoundingMode::TowardPositive:
    return allOf(b, {compareWith(b, Cond::NE, cut.rest, 0), b.bitNot(cut.negative)});
  case RoundingMode::TowardNegative:
    return allOf(b, {compareWith(b, Cond::NE, cut.rest, 0), cut.negative});
  case RoundingMode::NearestTiesToAway:
    return b.compare(Cond::UGE, cut.rest, cut.half);
  case RoundingMode::Dynamic:
    return dynamicRoundsUp(b, cut, quiet);
  default:
    // An odd value goes up at a tie too.
    return b.compare(Cond::UGT, cut.rest, b.sub(cut.half, b.zext(cut.odd, cut.half.type.bits())));
  }
}

Val cancelsToNegative(Builder &b, Type shape) {
  if (!b.isStrict())
    return never(b, shape);
  const Type type = witnessType(b, shape, {Op::FAdd});
  const Val zero = b.op(Op::FAdd, floatConstant(b, type, 1.0), floatConstant(b, type, -1.0));
  const Val negative = isNegative(b, zero);
  return type.isVector() ? negative : b.splat(shape, negative);
}

} // namespace lanefit::floats
