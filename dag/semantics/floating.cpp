// Float operations, their exceptions, and the answers that they leave open.
#include "dag/semantics/floating.h"

#include "dag/op_info.h"
#include "dag/semantics/math.h"
#include "dag/semantics/operation.h"

namespace lanefit::eval {
namespace {

using llvm::RoundingMode;

Flag breaksFastMath(Flags flags, const Float &value) {
  return (has(flags, Flags::NoNaNs) && value.isNaN()) ||
         (has(flags, Flags::NoInfs) ? value.isInfinite() : false);
}

Bits exceptions(unsigned which, Flag when = true) {
  return Bits::of(ExceptionBits, which) & Bits::spread(when, ExceptionBits);
}

Flag isInexact(const FloatResult &result) {
  return !(result.status & exceptions(APFloat::opInexact)).isZero();
}

class FloatOperation {
public:
  FloatOperation(Machine &machine, const Operation &operation, Operands in)
      : machine(machine), operation(operation), op(operation.op), type(operation.type.element()),
        in(in), isStrict(has(operation.flags, Flags::Strict)),
        mode(isStrict ? machine.rounding : RoundingMode::NearestTiesToEven) {
    const size_t floats = op == Op::FPowI || op == Op::FLdexp ? 1 : in.size();
    if (operation.from.isFloat())
      for (const Lane *lane : in.take_front(floats))
        signalling = signalling || x.emplace_back(lane->bits, operation.from).isSignalling();
  }

  LanePair run() {
    Flag broken;
    for (const Float &value : x)
      broken = broken || breaksFastMath(operation.flags, value);
    allow(AllExceptions, broken);
    const Machine::Guard unbroken(machine, !broken);
    raise(APFloat::opInvalidOp, signalling);
    LanePair results = info(op).results.size() > 1        ? twoResults()
                       : info(op).shape == Shape::Compare ? single(comparison())
                       : info(op).shape == Shape::Cast    ? single(cast())
                                                          : single(arithmetic());
    if (machine.trial.byLLVM && !machine.isAfter() && !machine.domain.isSymbolic())
      results.first = machine.undefIf(mayBeRewritten(results.first), results.first, type);
    if (machine.trial.isReplayed && (op == Op::FPowI || isTranscendental(op)))
      leaveToLibrary(machine, operation, results);
    poisonIf(machine, operation, broken, results);
    return results;
  }

private:
  /// Whether fast-math flags let another result be right too. None is where each step is exact
  /// however the steps are fused or ordered.
  bool mayBeRewritten(const Lane &result) const {
    const auto allows = [&](Flags flags) { return has(operation.flags, flags); };
    if (op == Op::FSqrt || op == Op::FPowI || isTranscendental(op))
      return allows(Flags::ApproxFunc | Flags::Reassoc | Flags::AllowReciprocal);
    if (op == Op::FDiv && allows(Flags::ApproxFunc | Flags::Reassoc | Flags::AllowReciprocal))
      return !asFloat(x[1].bits.number(), type).getExactInverse(nullptr) ||
             isInexact(step(op, {x[0].bits, x[1].bits})).surely();
    if (allows(Flags::Reassoc) &&
        (op == Op::FAdd || op == Op::FSub || op == Op::FMul || op == Op::FMA)) {
      const auto isSmall = [&](const Bits &bits) {
        const APFloat value = asFloat(bits.number(), type);
        return value.isInteger() && ilogb(value) < static_cast<int>(precision(type) / 2);
      };
      return !isSmall(result.bits) ||
             !llvm::all_of(x, [&](const Float &value) { return isSmall(value.bits); });
    }
    return op == Op::FMul && allows(Flags::Contract) &&
           isInexact(step(op, {x[0].bits, x[1].bits})).surely();
  }

  void raise(const Bits &status) const {
    if (!isStrict)
      return;
    if (!has(operation.flags, Flags::NoFpExcept))
      machine.raise(status);
    else if (!machine.isAfter())
      allow(AllExceptions, true);
  }
  void raise(unsigned which, Flag when) const {
    if (isStrict)
      raise(exceptions(which, when));
  }
  void allow(unsigned which, Flag when) const {
    if (isStrict)
      machine.allow(exceptions(which, when));
  }

  FloatResult step(Op which, ArrayRef<Bits> operands) const {
    return perform({which, operation.from, type, mode}, operands);
  }
  FloatResult convert(const Bits &bits, Type from, Type to) const {
    return perform({Op::FpRound, from, to, to.bits() > from.bits() ? Nearest : mode}, bits);
  }
  FloatResult integral(RoundingMode direction) const {
    return perform({Op::FRint, operation.from, operation.from, direction}, x[0].bits);
  }
  static FloatResult exactly(Bits bits) { return {std::move(bits), exceptions(0)}; }

  /// Whether a signalling NaN may come out unquieted. Outside strict code, arithmetic and
  /// `fp_extend` allow that. When LLVM's own steps are checked, so does an `fp_round` that is
  /// flagged as exact or that keeps a set bit of the payload.
  Flag mayStaySignalling(Type as) const {
    if (isStrict || op == Op::FCanonicalize)
      return false;
    if (op != Op::FpRound || !machine.trial.byLLVM)
      return info(op).shape != Shape::Cast || op == Op::FpExtend;
    const unsigned kept = std::min(quietBit(as), quietBit(operation.from));
    if (operation.immediate != 0 || kept == 0)
      return operation.immediate != 0;
    return !x[0].bits.slice(quietBit(operation.from) - kept, kept).isZero();
  }

  Lane finish(const FloatResult &result, Type as) const {
    raise(result.status);
    const unsigned width = as.bits();
    if (isStrict) {
      // Machines differ on whether what rounds up to the least normal number was tiny.
      const Bits least = floatBits(
          scalbn(APFloat(semantics(as), 1), floatFormat(as).leastExponent(), Nearest), as);
      allow(APFloat::opUnderflow,
            isInexact(result) && result.value.zext(width - 1) == least.zext(width - 1));
    }
    Lane lane(result.value);
    if (const Flag isNaN = Float(result.value, as).isNaN(); isNaN.maybe() && hasSignedNaNs(as)) {
      // That takes in the leading one of an `f80`, which an ill-formed operand lacks.
      lane.bits =
          ite(isNaN, lane.bits | APInt::getBitsSet(width, quietBit(as), width - 1), lane.bits);
      if (!machine.isAfter())
        loosenNaN(lane, as, isNaN, !(signalling && mayStaySignalling(as)));
    }
    return withFastMath(machine, operation.flags, std::move(lane), as);
  }
  Lane finish(const FloatResult &result) const { return finish(result, type); }

  FloatResult fused() const {
    FloatResult result = step(Op::FMA, {x[0].bits, x[1].bits, x[2].bits});
    // IEEE 754 leaves open whether 0 * inf + NaN is invalid.
    allow(APFloat::opInvalidOp, x[2].isNaN());
    result.status = ite(x[2].isNaN(), exceptions(0), result.status);
    return result;
  }
  FloatResult unfused() const {
    const Lane product = finishPlainly(step(Op::FMul, {x[0].bits, x[1].bits}));
    return step(Op::FAdd, {product.bits, x[2].bits});
  }
  /// What a node with no flags would make of a step, as the operand of the next.
  Lane finishPlainly(const FloatResult &result) const {
    const Type as = result.value.width() == type.bits() ? type : Type::f32();
    if (!hasSignedNaNs(as))
      return Lane(result.value);
    const APInt quiet = APInt::getBitsSet(as.bits(), quietBit(as), as.bits() - 1);
    return Lane(ite(Float(result.value, as).isNaN(), result.value | quiet, result.value));
  }
  Lane toIntegral(RoundingMode direction) const {
    const FloatResult result = integral(direction);
    return finish(op == Op::FRint ? result : exactly(result.value));
  }

  /// The second operand, held within a range that is past every format's.
  Bits exponent() const {
    constexpr unsigned Enough = 21;
    const Bits &bits = in[1]->bits;
    const Bits farthest = ite(bits.sign(), Bits(APInt::getSignedMinValue(Enough)),
                              Bits(APInt::getSignedMaxValue(Enough)));
    return ite(bits.fits(Enough, /*isSigned=*/true), bits.sext(Enough), farthest);
  }

  /// A function that libraries lack for halves, which therefore go through `f32`.
  Lane inLibrary(bool second) const {
    const Type wide = type.bits() < 32 ? Type::f32() : type;
    SmallVector<Bits, 2> operands;
    for (const Float &value : x)
      operands.push_back(wide == type ? value.bits
                                      : finishPlainly(convert(value.bits, type, wide)).bits);
    if (op == Op::FPowI)
      operands.push_back(in[1]->bits.sext(std::max(in[1]->width(), 64U)));
    const Op function = op != Op::FSinCos ? op : second ? Op::FCos : Op::FSin;
    const FloatResult result =
        perform({function, wide, wide, mode, second && op == function}, operands);
    if (wide == type)
      return finish(result);
    raise(result.status);
    return finish(convert(finishPlainly(result).bits, wide, type));
  }

  Lane arithmetic() const {
    switch (op) {
    case Op::FAdd:
    case Op::FSub:
    case Op::FMul:
    case Op::FDiv:
    case Op::FRem:
      return finish(step(op, {x[0].bits, x[1].bits}));
    case Op::FMA:
      return finish(fused());
    case Op::FMAD:
      return finish(unfused());
    case Op::FMulAdd: {
      const Lane once = finish(fused());
      return machine.either(once, finish(unfused()));
    }
    case Op::FSqrt:
      return finish(step(op, x[0].bits));
    case Op::FLdexp:
      return finish(step(op, {x[0].bits, exponent()}));
    case Op::FCanonicalize:
      return finish(exactly(x[0].canonical()));
    case Op::AssertNoFPClass:
      return machine.poisonIf(x[0].isIn(operation.immediate), *in[0]);
    case Op::FCeil:
      return toIntegral(RoundingMode::TowardPositive);
    case Op::FFloor:
      return toIntegral(RoundingMode::TowardNegative);
    case Op::FTrunc:
      return toIntegral(RoundingMode::TowardZero);
    case Op::FRound:
      return toIntegral(RoundingMode::NearestTiesToAway);
    case Op::FRoundEven:
      return toIntegral(Nearest);
    case Op::FRint:
    case Op::FNearbyInt:
      return toIntegral(mode);
    case Op::FMinNum:
    case Op::FMinNumIEEE:
    case Op::FMinimum:
    case Op::FMinimumNum:
      return extreme(/*least=*/true);
    case Op::FMaxNum:
    case Op::FMaxNumIEEE:
    case Op::FMaximum:
    case Op::FMaximumNum:
      return extreme(/*least=*/false);
    default:
      if (op == Op::FPowI || isTranscendental(op))
        return inLibrary(/*second=*/false);
      machine.giveUp("the interpreter has no meaning for it on floats");
      return machine.poison(type.bits());
    }
  }

  Lane extreme(bool least) const {
    // Outside strict code, LLVM's language reference lets a signalling NaN count as a quiet one.
    if (machine.trial.byLLVM && !machine.isAfter() && !isStrict && signalling.maybe() &&
        (op == Op::FMinNum || op == Op::FMaxNum))
      return machine.either(extreme(least, /*allQuiet=*/false), extreme(least, /*allQuiet=*/true));
    return extreme(least, op == Op::FMinimumNum || op == Op::FMaximumNum);
  }
  Lane extreme(bool least, bool allQuiet) const {
    const bool isLoose = (operation.immediate & OpenOnSignalling) != 0;
    const bool ignoresKind = isLoose || allQuiet;
    const Flag isOpen = isLoose && signalling;
    const Flag prefersNaN = op == Op::FMinimum || op == Op::FMaximum ||
                            (!ignoresKind && signalling) || machine.coin(isOpen);
    const Flag takesFirst = ite(x[0].isNaN() || x[1].isNaN(), x[0].isNaN() != !prefersNaN,
                                least ? x[0].isBefore(x[1]) : x[1].isBefore(x[0]));
    Lane result = finish(exactly(ite(takesFirst, x[0].canonical(), x[1].canonical())));
    if ((operation.immediate & EitherZero) != 0) {
      const Flag zeros = x[0].isZero() && x[1].isZero() && x[0].isNegative() != x[1].isNegative();
      machine.loosen(result, Bits::spread(zeros, type.bits()) & APInt::getSignMask(type.bits()));
    }
    return machine.isAfter() ? result : machine.undefIf(isOpen, std::move(result), type);
  }

  LanePair twoResults() const {
    if (op == Op::FFrexp) {
      const Bits power =
          perform({op, type, Type::integer(32), Nearest, /*second=*/true}, x[0].bits).value;
      return {finish(perform({op, type, type}, x[0].bits)),
              machine.undefIf(!x[0].isFinite(), Lane(power.sext(operation.second.bits())),
                              operation.second)};
    }
    if (op != Op::FModf)
      return {inLibrary(/*second=*/false), inLibrary(/*second=*/true)};
    const Bits whole = integral(RoundingMode::TowardZero).value;
    Bits fraction =
        ite(x[0].isInfinite(), Bits::of(type.bits(), 0), step(Op::FSub, {x[0].bits, whole}).value);
    if (floatFormat(type).hasNegativeZero())
      fraction.insert(Bits::count(x[0].isNegative()), type.bits() - 1);
    return {finish(exactly(fraction)), finish(exactly(whole))};
  }

  Lane comparison() const {
    if (op == Op::IsFPClass)
      return Lane(Bits::count(x[0].isIn(operation.immediate)));
    const auto cond = static_cast<Cond>(operation.immediate);
    const Flag unordered = x[0].isNaN() || x[1].isNaN();
    if (op == Op::SetCCSignaling)
      raise(APFloat::opInvalidOp, unordered);
    const bool holdsOfNaN = cond == Cond::True2 || (operation.immediate & 8) != 0;
    const Flag result =
        ite(unordered, holdsOfNaN, holds(cond, x[0].isBefore(x[1]), x[0].equals(x[1])));
    const bool ignoresNaN = cond > Cond::False2 && cond < Cond::True2;
    return machine.undefIf(ignoresNaN && unordered, Lane(Bits::count(result)), Type::integer(1));
  }

  Lane toInteger(bool isSigned, RoundingMode direction) const {
    const Float whole = direction == RoundingMode::TowardZero
                            ? x[0]
                            : Float(integral(direction).value, operation.from);
    auto [value, fits] = whole.truncated(type.bits(), isSigned);
    if (isStrict) {
      // LLVM converts by way of a wider integer, and so sees nothing wrong with a finite value.
      const Flag excused = x[0].isFinite() && !machine.isAfter() && !machine.trial.strict;
      allow(APFloat::opInexact, !fits);
      allow(APFloat::opInvalidOp, !fits && excused);
      raise(APFloat::opInvalidOp, !fits && !excused);
      // C leaves open whether dropping a fraction is inexact, except for `lrint`.
      const Flag drops = fits && isInexact(integral(direction));
      if (op == Op::LRint || op == Op::LLRint)
        raise(APFloat::opInexact, drops);
      else
        allow(APFloat::opInexact, drops);
    }
    return machine.poisonIf(!fits, Lane(std::move(value)));
  }

  Lane saturated(bool isSigned) const {
    const unsigned width = Type::fromRaw(operation.immediate).bits();
    const auto [value, fits] = x[0].truncated(width, isSigned);
    const Bits nearest =
        ite(x[0].isNaN(), Bits::of(width, 0), extremeOf(width, isSigned, x[0].isNegative()));
    return Lane(ite(fits, value, nearest).resize(type.bits(), isSigned));
  }

  Lane cast() const {
    switch (op) {
    case Op::FpExtend:
    case Op::FpRound: {
      const FloatResult result = convert(x[0].bits, operation.from, type);
      const Flag changed = operation.immediate != 0 ? isInexact(result) : false;
      const Machine::Guard unchanged(machine, !changed);
      return machine.poisonIf(changed, finish(result));
    }
    case Op::FpTruncRound: {
      // The numbers past the last mode stand for the current one.
      const bool isNamed = operation.immediate <= static_cast<int>(RoundingMode::NearestTiesToAway);
      const auto direction = isNamed ? static_cast<RoundingMode>(operation.immediate) : mode;
      return finish(perform({Op::FpRound, operation.from, type, direction}, x[0].bits));
    }
    case Op::FpToFp16:
    case Op::FpToBF16: {
      const Type half = op == Op::FpToFp16 ? Type::f16() : Type::bf16();
      return machine.resize(finish(convert(x[0].bits, operation.from, half), half), type.bits(),
                            Fill::Any);
    }
    case Op::SIntToFp:
    case Op::UIntToFp: {
      const Flag broken = has(operation.flags, Flags::NonNeg) && in[0]->bits.sign();
      const Machine::Guard unbroken(machine, !broken);
      return machine.poisonIf(broken, finish(step(op, in[0]->bits)));
    }
    case Op::FpToSIntSat:
    case Op::FpToUIntSat:
      return saturated(op == Op::FpToSIntSat);
    case Op::LRound:
    case Op::LLRound:
      return toInteger(/*isSigned=*/true, RoundingMode::NearestTiesToAway);
    case Op::LRint:
    case Op::LLRint:
      return toInteger(/*isSigned=*/true, mode);
    default:
      return toInteger(op == Op::FpToSInt, RoundingMode::TowardZero);
    }
  }

  static constexpr auto Nearest = RoundingMode::NearestTiesToEven;

  Machine &machine;
  const Operation &operation;
  Op op;
  Type type;
  Operands in;
  bool isStrict;
  RoundingMode mode;
  SmallVector<Float, 3> x; ///< The operands that are floats.
  Flag signalling;
};

} // namespace

Flag isSurelyNaN(const Lane &lane, Type type) {
  if (lane.width() != type.bits())
    return false;
  if (!hasSignedNaNs(type))
    return lane.known() && Float(lane.bits, type).isNaN();
  const Lane top = lane.slice(quietBit(type), type.bits() - 1 - quietBit(type));
  return top.known() && top.bits.isOnes();
}

void loosenNaN(Lane &lane, Type type, Flag isNaN, Flag quiet) {
  if (!hasSignedNaNs(type))
    return;
  const unsigned width = type.bits();
  const APInt open = APInt::getLowBitsSet(width, quietBit(type)) | APInt::getSignMask(width);
  lane.vague = lane.vague | (Bits::spread(isNaN, width) & open) |
               (Bits::spread(isNaN && !quiet, width) & APInt::getOneBitSet(width, quietBit(type)));
}

Lane withFastMath(Machine &machine, Flags flags, Lane lane, Type type) {
  if (!type.isFloat() || isPair(type) ||
      !has(flags, Flags::NoNaNs | Flags::NoInfs | Flags::NoSignedZeros))
    return lane;
  const unsigned width = lane.width();
  // Without a negative zero, the sign can tell a NaN from a number.
  const Lane size = lane.low(floatFormat(type).hasNegativeZero() ? width - 1 : width);
  const Flag broken = breaksFastMath(flags, Float(lane.bits, type)) ||
                      (has(flags, Flags::NoNaNs | Flags::NoInfs) && !size.known());
  const Flag wasPoison = machine.isPoison(lane);
  if (has(flags, Flags::NoSignedZeros) && floatFormat(type).hasNegativeZero()) {
    const Flag mayBeZero = !wasPoison && size.bits.isSubsetOf(size.vague);
    machine.loosen(lane, Bits::spread(mayBeZero, width) & APInt::getSignMask(width));
  }
  return machine.poisonIf(broken && !wasPoison, std::move(lane));
}

LanePair computeFloat(Machine &machine, const Operation &operation, Operands in) {
  return FloatOperation(machine, operation, in).run();
}

} // namespace lanefit::eval
