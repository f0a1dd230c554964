#include "legalizer/rules/float/soft/environment.h"

#include "legalizer/rules/float/routines.h"

#include <cmath>
#include <limits>

namespace lanefit::floats {
namespace {

/// Whether `op` on this type ends in an instruction or a call, and not back here.
bool touchesEnvironment(Builder &b, Op op, Type type) {
  const Type part = b.target.layout(type).part;
  if (part.isFloat() && b.has(op, part))
    return true;
  return !type.isScalable() && (b.has(op, type.element()) || hasRoutine(b, op, type.element()));
}

Type witnessType(Builder &b, Type shape, std::initializer_list<Op> ops) {
  for (const Type element : {Type::f32(), Type::f64()}) {
    const Type type = shape.withElement(element);
    if (llvm::all_of(ops, [&](Op op) { return touchesEnvironment(b, op, type); }))
      return type;
  }
  b.refuse("a strict operation needs exceptions and a rounding mode, and the target has no strict "
           "f32 or f64 arithmetic of this shape to reach them through");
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
  const double huge = std::ldexp(1.0, format.bias);
  const double tiny = std::ldexp(1.0, 1 - format.bias);
  switch (exception) {
  case Exception::Invalid:
    return {.op = Op::FMul, .raising = Infinity, .harmless = 0, .other = 0};
  case Exception::DivideByZero:
    return {.op = Op::FDiv, .raising = 1, .harmless = Infinity, .other = 0};
  case Exception::Overflow:
    return {.op = Op::FMul, .raising = huge, .harmless = 0, .other = huge};
  case Exception::Underflow:
    return {.op = Op::FMul, .raising = tiny, .harmless = 0, .other = tiny};
  default:
    return {.op = Op::FAdd, .raising = tiny, .harmless = 0, .other = 1};
  }
}

/// Rounds a witness with the same sign, last bit and side of the tie to a whole number. Floats
/// from two to the `fractionBits` up are whole, so adding to one of them rounds.
Val witnessRoundsUp(Builder &b, const Cut &cut, bool quiet) {
  const Type type = witnessType(b, cut.odd.type, {Op::FAdd, quiet ? Op::FNearbyInt : Op::FAdd});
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

} // namespace

void raiseWhen(Builder &b, Exception exception, Val when) {
  if (b.isZero(when))
    return;
  const Type type = witnessType(b, when.type, {trigger(exception, Format(Type::f32())).op});
  const Trigger how = trigger(exception, Format(type));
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
    return witnessRoundsUp(b, cut, quiet);
  default:
    // An odd value goes up at a tie too.
    return b.compare(Cond::UGT, cut.rest, b.sub(cut.half, b.zext(cut.odd, cut.half.type.bits())));
  }
}

Val cancelsToNegative(Builder &b, Type shape) {
  if (!b.isStrict())
    return never(b, shape);
  const Type type = witnessType(b, shape, {Op::FAdd});
  return isNegative(b, b.op(Op::FAdd, floatConstant(b, type, 1.0), floatConstant(b, type, -1.0)));
}

} // namespace lanefit::floats
