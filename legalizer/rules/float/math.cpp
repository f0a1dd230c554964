// Arithmetic and the math functions.
#include "legalizer/rules/float/float.h"

namespace lanefit::floats {
namespace {

bool fitsSigned(Builder &b, Val x, uint32_t bits) {
  return x.type.bits() <= bits || x.type.bits() - b.signBits(x) < bits;
}

/// Clamps the power of an `ldexp` to `bits` bits. That keeps the result if they span the format's
/// exponents, which 16 bits do for all formats but `f80` and `f128`.
Val saturate(Builder &b, Val power, uint32_t bits) {
  if (!fitsSigned(b, power, bits))
    power = clamp(b, power, llvm::minIntN(bits), llvm::maxIntN(bits));
  return b.sext(power, bits);
}

/// For `fpowi`, `fldexp` and `ffrexp` where only the type of the exponent is in the way.
Out withLegalExponent(Builder &b, const Inst &inst) {
  if (!b.has(inst.op, inst.type))
    return {};
  if (inst.op == Op::FFrexp) {
    const Type legal = inst.type.withBits(workingBits(b, inst.type.withBits(32)));
    if (!b.isLegal(legal) || legal == inst.second)
      return {};
    const Out out = b.emit(Inst{inst.op, inst.type, inst.args, 0, inst.flags, legal});
    return {out.value, b.sext(out.second, inst.second.bits())};
  }
  Val power = inst[1];
  const auto held = [&] { return power.type.withBits(workingBits(b, power.type)); };
  if (!b.isLegal(held()) && inst.op == Op::FLdexp)
    power = saturate(b, power, inst.type.bits() > 64 ? 32 : b.model.intBits);
  const Type legal = held();
  if (!b.isLegal(legal) || legal == inst[1].type)
    return {};
  return b.emit(inst.op, inst.type, {inst[0], b.sext(power, legal.bits())}, 0, inst.flags);
}

/// A product with one would do on a machine, but optimizers fold it away.
Val canonicalize(Builder &b, Val x) {
  const Val bits = bitsOf(b, wellFormed(b, x));
  const Val quiet = applyWith(b, Op::Or, bits, Format(x.type).quietBit());
  return b.bitcast(b.select(isNaN(b, x), quiet, bits), x.type);
}

/// The fraction of an infinity is zero, and both parts keep the sign.
Out splitAtPoint(Builder &b, Val x) {
  const Val whole = b.op(Op::FTrunc, x);
  const Val difference = b.op(Op::FSub, x, whole);
  const Val fraction = b.select(isInfinite(b, x), floatConstant(b, x.type, 0.0), difference);
  return {b.op(Op::FCopySign, fraction, x), whole};
}

Out sineThenCosine(Builder &b, Val x) { return {b.op(Op::FSin, x), b.op(Op::FCos, x)}; }

/// The identities that are cheaper than a wider format, unrolling or a call.
Out byIdentity(Builder &b, const Inst &inst) {
  const Type type = inst.type;
  switch (inst.op) {
  case Op::FSub:
    return b.has(Op::FAdd, type) ? b.op(Op::FAdd, inst[0], b.op(Op::FNeg, inst[1]), inst.flags)
                                 : Val();
  case Op::FMulAdd:
  case Op::FMAD:
    if (inst.op == Op::FMulAdd && b.has(Op::FMA, type))
      return b.emit(Op::FMA, type, inst.args, 0, inst.flags);
    return b.op(Op::FAdd, b.op(Op::FMul, inst[0], inst[1], inst.flags), inst[2], inst.flags);
  case Op::FCanonicalize:
    return canonicalize(b, inst[0]);
  case Op::FMinNumIEEE: // These two are the older names of `fminnum` and `fmaxnum`.
  case Op::FMaxNumIEEE:
    return b.op(inst.is(Op::FMinNumIEEE) ? Op::FMinNum : Op::FMaxNum, inst[0], inst[1], inst.flags);
  case Op::FModf:
    return b.has(Op::FTrunc, type) ? splitAtPoint(b, inst[0]) : Out();
  case Op::FSinCos:
    return b.has(Op::FSin, type) ? sineThenCosine(b, inst[0]) : Out();
  case Op::FPowI:
  case Op::FLdexp:
  case Op::FFrexp:
    return withLegalExponent(b, inst);
  default:
    return isFloatExtremum(inst.op) && b.has(Op::SetCC, type) ? minMaxByCompare(b, inst) : Val();
  }
}

/// C lets `fmin` and `fmax` give either of two zeros, but the nodes order -0 below +0. Where the
/// top limbs of both operands hold nothing but signs, so does that of the result, and logic tells
/// it.
Val extremumByRoutine(Builder &b, const Inst &inst) {
  const Val result = callMath(b, inst).value;
  if (!result || has(inst.flags, Flags::NoSignedZeros))
    return result;
  const uint32_t bits = inst.type.bits();
  const uint32_t below = (bits - 1) / b.widestInteger().bits() * b.widestInteger().bits();
  const auto topOf = [&](Val x) { return b.narrow(b.srl(bitsOf(b, x), below), bits - below); };
  const auto [x, y] = std::array{topOf(inst[0]), topOf(inst[1])};
  // An `f80` with a leading one and no exponent gets one from the routine.
  const Val either = b.bitOr(x, inst.type == Type::f80() ? b.bitOr(y, topOf(result)) : y);
  const Val areTiny = compareWith(b, Cond::EQ, b.shl(either, 1), 0);
  const Val sign = inst.op == Op::FMinNum ? either : b.bitAnd(x, y);
  const Val top = b.shl(b.zext(b.select(areTiny, sign, topOf(result)), bits), below);
  const Val low = applyWith(b, Op::And, bitsOf(b, result), APInt::getLowBitsSet(bits, below));
  return b.bitcast(b.bitOr(low, top), inst.type);
}

Out byRoutine(Builder &b, const Inst &inst) {
  if (inst.is(Op::FMinNum, Op::FMaxNum))
    return withSignalingNaN(b, inst, extremumByRoutine(b, inst));
  if (inst.op == Op::FPowI && !fitsSigned(b, inst[1], b.model.intBits))
    return {};
  if (inst.op != Op::FLdexp)
    return callMath(b, inst);
  if (!fitsSigned(b, inst[1], b.model.intBits) && b.model.intBits < 32 && inst.type.bits() > 64)
    return {};
  return callMath(b, Inst{inst.op, inst.type, {inst[0], saturate(b, inst[1], b.model.intBits)}});
}

/// The product of the squares that the bits of `count` pick. Each iteration has one product, which
/// takes a square into the result or makes the next square. A zeroth power only raises what it
/// must.
Val squareInLoop(Builder &b, Val base, Val count, Val one) {
  return b.loop({one, base, b.freeze(count)}, [&](llvm::ArrayRef<Val> state) {
    const Val picks = b.narrow(state[2], 1);
    const Val other = b.select(compareWith(b, Cond::NE, state[2], 0), state[1], one);
    const Val product = b.op(Op::FMul, state[1], b.select(picks, state[0], other));
    const Val half = b.srl(state[2], 1);
    const Vals next{b.select(picks, product, state[0]), b.select(picks, state[1], product),
                    b.select(picks, b.shl(half, 1), half)};
    return Builder::Iteration{next, compareWith(b, Cond::NE, next[2], 0)};
  })[0];
}

/// Multiplies the repeated squares that the bits of the exponent pick, as `__powisf2` does.
Val powerBySquaring(Builder &b, Val base, Val power) {
  const Type shape = base.type;
  const Val one = floatConstant(b, shape, 1.0);
  const Val count = b.op(Op::Abs, power);
  const std::optional<APInt> known = b.constantOf(count);
  const uint32_t steps = known ? known->getActiveBits() : count.type.bits();
  const auto unrolled = [&] {
    Val product = one;
    // Even its zeroth power raises invalid for a signaling NaN.
    Val square = b.isStrict() ? b.op(Op::FMul, base, one) : base;
    for (uint32_t step = 0; step < steps; ++step) {
      const Val rest = b.srl(count, step);
      // A square that nothing needs must not raise an exception.
      if (b.isStrict())
        square = b.select(compareWith(b, Cond::NE, rest, 0), square, one);
      if (step > 0)
        square = b.op(Op::FMul, square, square);
      if (const Val picked = b.narrow(rest, 1); !b.isZero(picked))
        product = b.op(Op::FMul, product, b.select(picked, square, one));
    }
    return product;
  };
  const auto looped = [&] { return squareInLoop(b, base, count, one); };
  const Val result = count.type.isVector() ? unrolled() : b.unrollOrLoop(shape, unrolled, looped);
  const Val inverse = compareWith(b, Cond::LT, power, 0);
  if (b.isZero(inverse))
    return result;
  return b.select(inverse, b.op(Op::FDiv, one, b.select(inverse, result, one)), result);
}

Out withoutRoutine(Builder &b, const Inst &inst) {
  if (inst.is(Op::FPowI))
    return powerBySquaring(b, inst[0], inst[1]);
  if (inst.is(Op::FModf, Op::FSinCos))
    return inst.is(Op::FModf) ? splitAtPoint(b, inst[0]) : sineThenCosine(b, inst[0]);
  if (const std::optional<RoundingMode> mode = modeToWhole(b, inst.op))
    return softRoundToWhole(b, inst[0], *mode, inst.is(Op::FNearbyInt));
  return isFloatExtremum(inst.op) ? minMaxByCompare(b, inst) : softArithmetic(b, inst);
}

} // namespace

bool callsForEachLane(Builder &b, const Inst &inst, uint32_t lanes) {
  const OpInfo &row = info(inst.op);
  if (row.shape != Shape::Lanewise || row.domain != Domain::Float || row.routine.empty() ||
      isFloatExtremum(inst.op) || isByte(inst.type) || isPair(inst.type) ||
      b.has(inst.op, inst.type.withLanes(lanes)))
    return false;
  const Type element = isHalf(inst.type) ? Type::f32() : inst.type.element();
  return !b.has(inst.op, element) && hasRoutine(b, inst.op, element);
}

Out lowerMath(Builder &b, const Inst &inst) {
  const Type type = inst.type;
  if (const Out out = byIdentity(b, inst); out.value)
    return out;
  if (isHalf(type))
    return inst.is(Op::FMA) ? fusedInDouble(b, inst) : inWiderFormat(b, inst);
  // Where each lane would be squared by itself, they can all be squared at once.
  const bool squares = inst.op == Op::FPowI && b.has(Op::FMul, type) &&
                       !b.has(inst.op, type.element()) && !hasRoutine(b, inst.op, type.element());
  if (isFixedVector(type) && !squares)
    return unrollFloat(b, inst);
  if (!type.isVector())
    if (const Out out = byRoutine(b, inst); out.value)
      return out;
  if (const Out out = withoutRoutine(b, inst); out.value)
    return out;
  if (type.isScalable())
    return unrollFloat(b, inst);
  const bool mayIgnore = b.isStrict() && b.target.strictRoutines != StrictRoutines::All;
  b.refuse(llvm::Twine("the target has no ") + name(inst.op) + " on " + type.str() +
               ", and no library routine for it" +
               (mayIgnore ? " that honours the floating-point environment" : ""),
           mayIgnore ? StrictRoutinesNote
                     : "only arithmetic, roots, rounding and conversions are expanded inline");
}

} // namespace lanefit::floats
