// Arithmetic on f16 and bf16. With more than twice their precision, f32 rounds a sum, product,
// quotient or root so finely that rounding it again gives the correctly rounded half.
#include "legalizer/rules/float/float.h"

namespace lanefit::floats {

/// A term far below the other only breaks ties, but the sum in f64 would lose it. Raised to 30
/// places below, it does the same, and the sum of two terms of 16 bits is exact.
static Val keepInReach(Builder &b, Val term, Val other) {
  const Format format(term.type);
  const Val reach =
      applyWith(b, Op::Sub, magnitudeOf(b, other), format.leastNormal() * uint64_t{30});
  const Val magnitude = magnitudeOf(b, term);
  const Val isLost =
      allOf(b, {b.compare(Cond::LT, magnitude, reach), compareWith(b, Cond::NE, magnitude, 0)});
  return b.select(isLost, b.op(Op::FCopySign, b.bitcast(reach, term.type), term), term);
}

// In f64 the product is exact, and for f16 so is every sum that could be near a tie.
Val fusedInDouble(Builder &b, const Inst &inst) {
  const Val x = widenHalf(b, inst[0], Type::f64());
  const Val y = widenHalf(b, inst[1], Type::f64());
  Val addend = widenHalf(b, inst[2], Type::f64());
  const bool isBrain = inst.type.kind() == Kind::BF16;
  const Type part = b.findLayout(x.type).part;
  if (!isBrain && (b.has(Op::FMA, part) || !part.isFloat() || b.isStrict()))
    return convert(b, b.op(Op::FMA, x, y, addend), inst.type);
  Val product = b.op(Op::FMul, x, y);
  if (isBrain)
    addend = keepInReach(b, addend, product);
  // A lost product changes no value, but it may be what makes a tiny result underflow.
  if (isBrain && b.isStrict())
    product = keepInReach(b, product, addend);
  return convert(b, b.op(Op::FAdd, product, addend), inst.type);
}

Out inWiderFormat(Builder &b, const Inst &inst, Type element) {
  const auto widened = [&](Type type) { return type.isFloat() ? type.withElement(element) : type; };
  const bool isFinite = inst.type.isFloat() && !Format(inst.type).hasInfinity();
  const auto narrowed = [&](Val x) {
    if (!x.type.isFloat())
      return x;
    // A division by zero is exact, so turning its infinity into a NaN must raise nothing more.
    if (const Format wide(x.type);
        b.isStrict() && inst.op == Op::FDiv && isFinite && Format(inst.type).hasNaN())
      x = b.select(compareWith(b, Cond::EQ, magnitudeOf(b, x), wide.infinity()),
                   b.constant(x.type, wide.quietNaN()), x);
    return convert(b, x, inst.type);
  };
  Vals args;
  for (const Val arg : inst.args)
    args.push_back(arg.type.isFloat() ? widenHalf(b, arg, element) : arg);
  // What the narrow result cannot be, the wide one is not promised not to be.
  const Flags flags = isFinite ? inst.flags - Flags::NoInfs - Flags::NoNaNs : inst.flags;
  const Out wide =
      b.emit(Inst{inst.op, widened(inst.type), args, inst.imm, flags, widened(inst.second)});
  // Extending may have quieted a signaling NaN.
  return {withSignalingNaN(b, inst, narrowed(wide.value)), narrowed(wide.second)};
}

} // namespace lanefit::floats
