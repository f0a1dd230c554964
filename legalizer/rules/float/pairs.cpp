// PowerPC's `ppcf128`: the sum of two doubles, of which the head is that sum rounded. Arithmetic
// calls the library, comparisons and conversions work on the two halves, and the rest is done in
// `f128`, which has a few more digits.
#include "legalizer/rules/float/float.h"
#include "legalizer/rules/identities/integer.h"

namespace lanefit::floats {
namespace {

struct Pair {
  Val head;
  Val tail;
};

Pair split(Builder &b, Val x) {
  const auto half = [&](uint64_t at) { return b.emit(Op::ExtractElement, Type::f64(), {x}, at); };
  return {half(1), half(0)};
}

Val zero(Builder &b) { return floatConstant(b, Type::f64(), 0.0); }

Val fromHead(Builder &b, Val head, Type type) {
  return b.emit(Op::BuildPair, type, {zero(b), head});
}

Val isFinite(Builder &b, Val x) {
  return compareWith(b, Cond::LT, magnitudeOf(b, x), Format(x.type).infinity());
}

/// The exact sum of two doubles, of which `big` is no smaller in magnitude than `small`.
Val sumOf(Builder &b, Val big, Val small, Type type) {
  const Val head = b.op(Op::FAdd, big, small);
  const Val tail = b.op(Op::FSub, small, b.op(Op::FSub, head, big));
  return b.emit(Op::BuildPair, type, {b.select(isFinite(b, head), tail, zero(b)), head});
}

/// Any kind of minimum or maximum: that of the heads, and the tail that goes with it.
Val extremum(Builder &b, const Inst &inst) {
  const Pair x = split(b, inst[0]);
  const Pair y = split(b, inst[1]);
  const Val head = b.op(inst.op, x.head, y.head);
  const Val isFirst = b.compare(Cond::OEQ, head, x.head);
  const Val isSecond = b.compare(Cond::OEQ, head, y.head);
  const Val other = b.select(isSecond, y.tail, zero(b));
  const Val first = b.select(isSecond, b.op(inst.op, x.tail, y.tail), x.tail);
  return b.emit(Op::BuildPair, inst.type, {b.select(isFirst, first, other), head});
}

/// Turns the signs of both halves where `turns` is set.
Val negateWhen(Builder &b, Val x, Val turns) {
  const APInt signs = APInt::getSplat(128, APInt::getSignMask(64));
  const Val bits = bitsOf(b, x);
  return b.bitcast(b.bitXor(bits, applyWith(b, Op::And, b.sext(turns, 128), signs)), x.type);
}

Val signOf(Builder &b, Val x) { return isNegative(b, isPair(x.type) ? split(b, x).head : x); }

/// The tails decide only between equal heads.
Val comparePairs(Builder &b, const Inst &inst) {
  const Pair x = split(b, inst[0]);
  const Pair y = split(b, inst[1]);
  const Val tied = b.compare(Cond::OEQ, x.head, y.head);
  const Val left = b.select(tied, x.tail, x.head);
  return b.emit(inst.op, inst.type, {left, b.select(tied, y.tail, y.head)}, inst.imm);
}

/// The float next to the sum whose last bit is set, unless the head is exact. A narrower format
/// rounds that as it would the sum. The halves may be of any one format.
Val roundedToOdd(Builder &b, const Pair &x) {
  const Val isInexact = b.compare(Cond::ONE, x.tail, floatConstant(b, x.tail.type, 0.0));
  const Val head = bitsOf(b, x.head);
  const Val opposed = isNegative(b, b.bitXor(head, bitsOf(b, x.tail)));
  const Val inward = b.add(head, b.sext(b.bitAnd(isInexact, opposed), head.type.bits()));
  return b.bitcast(b.bitOr(inward, b.zext(isInexact, head.type.bits())), x.head.type);
}

/// The head is the greater, so what the sum loses can be had exactly.
Val toQuad(Builder &b, const Pair &x) {
  const Val head = convert(b, x.head, Type::f128());
  const Val tail = convert(b, x.tail, Type::f128());
  const Val sum = b.op(Op::FAdd, head, tail);
  const Val whole = roundedToOdd(b, {sum, b.op(Op::FSub, tail, b.op(Op::FSub, sum, head))});
  return b.select(b.compare(Cond::OEQ, x.tail, zero(b)), head, whole);
}

/// The tail is rounded toward zero, so that it cannot reach into the head.
Val fromQuad(Builder &b, Val quad, Type type) {
  const Val head = convert(b, quad, Type::f64());
  const Val rest = b.op(Op::FSub, quad, convert(b, head, Type::f128()));
  const Val tail =
      b.emit(Op::FpTruncRound, Type::f64(), rest, static_cast<uint64_t>(RoundingMode::TowardZero));
  const Val hasTail =
      allOf(b, {isFinite(b, head), compareWith(b, Cond::NE, magnitudeOf(b, head), 0)});
  return b.emit(Op::BuildPair, type, {b.select(hasTail, tail, zero(b)), head});
}

Out throughQuads(Builder &b, const Inst &inst) {
  const auto widened = [](Type type) { return isPair(type) ? Type::f128() : type; };
  const auto narrowed = [&](Val x, Type type) { return isPair(type) ? fromQuad(b, x, type) : x; };
  Vals args;
  for (const Val arg : inst.args)
    args.push_back(isPair(arg.type) ? toQuad(b, split(b, arg)) : arg);
  const Type type = widened(inst.type);
  if (inst.is(Op::FpExtend, Op::FpRound) || (inst.is(Op::FpTruncRound) && args[0].type == type))
    return narrowed(convert(b, args[0], type), inst.type);
  const Out wide = b.emit(Inst{inst.op, type, args, inst.imm, inst.flags, widened(inst.second)});
  return {narrowed(wide.value, inst.type), narrowed(wide.second, inst.second)};
}

/// Rounds the tail to a whole number as `op` would round the pair, whose head is whole and even.
Val roundTail(Builder &b, Op op, const Pair &x) {
  if (op != Op::FTrunc && op != Op::FRound)
    return b.op(op, x.tail);
  const Val up = b.op(Op::FCeil, x.tail);
  const Val down = b.op(Op::FFloor, x.tail);
  const Val negative = isNegative(b, x.head);
  if (op == Op::FTrunc)
    return b.select(negative, up, down);
  const Val nearest = b.op(Op::FRound, x.tail);
  const Val distance = b.op(Op::FAbs, b.op(Op::FSub, nearest, x.tail));
  const Val isTie = b.compare(Cond::OEQ, distance, floatConstant(b, Type::f64(), 0.5));
  return b.select(isTie, b.select(negative, down, up), nearest);
}

/// Splits off the head's even whole part, and rounds what is left of both halves as one double.
Val roundToWhole(Builder &b, const Inst &inst) {
  const Pair x = split(b, inst[0]);
  const Val half = b.op(Op::FTrunc, b.op(Op::FMul, x.head, floatConstant(b, Type::f64(), 0.5)));
  const Val even = b.op(Op::FAdd, half, half);
  const Pair rest = split(b, sumOf(b, b.op(Op::FSub, x.head, even), x.tail, inst.type));
  const Val whole =
      sumOf(b, even, roundTail(b, inst.op, {x.head, roundedToOdd(b, rest)}), inst.type);
  const Val isOrdinary = allOf(b, {isFinite(b, x.head), b.compare(Cond::ONE, x.head, zero(b))});
  return b.select(isOrdinary, whole, fromHead(b, b.op(inst.op, x.head), inst.type));
}

/// A signed integer of this width holds the whole part of every finite pair.
constexpr uint32_t WholePairBits = 1026;

/// The tail counts only if the head is whole. The head alone may be just out of the range of
/// `bits`, so the result is three bits wider than that, or than any pair needs.
Val toWideInteger(Builder &b, const Pair &x, uint32_t bits) {
  const Type wide = Type::integer(std::min(bits, WholePairBits) + 3);
  const Val isWhole = b.compare(Cond::OEQ, b.op(Op::FTrunc, x.head), x.head);
  const Val rest = b.select(isWhole, roundTail(b, Op::FTrunc, x), zero(b));
  const Val most = b.emit(Op::FpToSInt, wide, {x.head});
  return b.add(most, b.emit(Op::FpToSInt, wide, {rest}));
}

/// The head alone decides for a pair that is far out of range, or a NaN.
Val toSaturatedInteger(Builder &b, const Inst &inst) {
  const Pair x = split(b, inst[0]);
  const uint32_t bits = std::min(inst.typeOperand().bits(), WholePairBits);
  const Val limited = b.emit(info(inst.op).isSigned ? Op::TruncateSSatS : Op::TruncateSSatU,
                             Type::integer(bits), {toWideInteger(b, x, bits)});
  const Val near = b.resize(limited, inst.type.bits(), signedness(inst.op));
  const Val far = b.emit(inst.op, inst.type, {x.head}, inst.imm);
  const APInt bound =
      Format(Type::f64()).powerOfTwo(static_cast<int32_t>(std::min(bits + 1, 1024U)));
  return b.select(compareWith(b, Cond::LT, magnitudeOf(b, x.head), bound), near, far);
}

/// The head is the nearest double, and the tail is the nearest to what that leaves.
Val fromWideInteger(Builder &b, const Inst &inst) {
  // Any longer integer is infinite, as the greatest of these is.
  const uint32_t bits = std::min(inst[0].type.bits(), 1026U);
  const Val limited = integer::saturate(b, inst[0], signedness(inst.op), bits, signedness(inst.op));
  const Val head = b.emit(inst.op, Type::f64(), limited);
  const Val x = b.resize(limited, bits + 2, signedness(inst.op));
  const Val rest = b.sub(x, b.emit(Op::FpToSInt, x.type, {head}));
  const Val tail =
      b.emit(Op::SIntToFp, Type::f64(), {b.narrow(rest, x.type.bits() - 53, Fill::Sign)});
  return sumOf(b, head, b.select(isFinite(b, head), tail, zero(b)), inst.type);
}

/// Each half of an integer of up to 64 bits is a double, and their sum is exact.
Val fromInteger(Builder &b, const Inst &inst) {
  const Val x = inst[0];
  const auto exactly = [&](Op op, Val part) { return b.emit(op, Type::f64(), {part}); };
  if (x.type.bits() <= floatFormat(Type::f64()).precision)
    return fromHead(b, exactly(inst.op, x), inst.type);
  if (x.type.bits() > 64)
    return fromWideInteger(b, inst);
  const Val whole = b.resize(x, 64, signedness(inst.op));
  const Val upper = exactly(inst.op, b.narrow(b.srl(whole, 32), 32));
  const Val high = b.op(Op::FMul, upper, floatConstant(b, Type::f64(), 0x1p32));
  const Val low = fromHead(b, exactly(Op::UIntToFp, b.narrow(whole, 32)), inst.type);
  return b.op(Op::FAdd, fromHead(b, high, inst.type), low);
}

/// Whether `byHalves` rounds nothing, and so raises just what a strict node must.
bool isExactByHalves(const Inst &inst) {
  if (inst.is(Op::SIntToFp, Op::UIntToFp))
    return inst[0].type.bits() <= floatFormat(Type::f64()).precision;
  return inst.is(Op::SetCC, Op::SetCCSignaling, Op::FpExtend) || isFloatExtremum(inst.op);
}

/// What needs no routine.
Val byHalves(Builder &b, const Inst &inst) {
  const Val x = inst[0];
  if (inst.is(Op::FCopySign) && !isPair(x.type))
    return b.op(Op::FCopySign, x, split(b, inst[1]).head);
  if (inst.is(Op::FCopySign))
    return negateWhen(b, x, b.emit(Op::Xor, x.type.asBool(), {signOf(b, x), signOf(b, inst[1])}));
  if (inst.is(Op::FNeg, Op::FAbs))
    return negateWhen(b, x, inst.is(Op::FNeg) ? b.constant(x.type.asBool(), -1) : signOf(b, x));
  if (inst.is(Op::FCanonicalize))
    return b.emit(Op::BuildPair, x.type, {split(b, x).tail, b.op(inst.op, split(b, x).head)});
  if (inst.is(Op::FGetSign, Op::IsFPClass))
    return b.emit(inst.op, inst.type, {split(b, x).head}, inst.imm);
  if (inst.is(Op::SetCC, Op::SetCCSignaling))
    return comparePairs(b, inst);
  if (inst.is(Op::FpExtend) && b.isStrict() && x.type == Type::f64()) // It only signals a NaN.
    return fromHead(b, b.op(Op::FMul, x, floatConstant(b, x.type, 1.0)), inst.type);
  if (inst.is(Op::FpExtend) && x.type.bits() <= 64)
    return fromHead(b, convert(b, x, Type::f64()), inst.type);
  if (inst.is(Op::FpRound) && inst.type.bits() <= 64)
    return inst.type == Type::f64() ? b.op(Op::FCanonicalize, split(b, x).head)
                                    : convert(b, roundedToOdd(b, split(b, x)), inst.type);
  if (inst.is(Op::FpToSInt, Op::FpToUInt))
    return b.sext(toWideInteger(b, split(b, x), inst.type.bits()), inst.type.bits());
  if (inst.is(Op::FpToSIntSat, Op::FpToUIntSat))
    return toSaturatedInteger(b, inst);
  if (inst.is(Op::SIntToFp, Op::UIntToFp))
    return fromInteger(b, inst);
  if (inst.is(Op::LRound, Op::LLRound, Op::LRint, Op::LLRint))
    return lowerToInteger(b, inst);
  if (inst.is(Op::FMulAdd, Op::FMAD))
    return b.op(Op::FAdd, b.op(Op::FMul, x, inst[1]), inst[2]);
  return isFloatExtremum(inst.op) ? extremum(b, inst) : Val{};
}

} // namespace

Out lowerPairs(Builder &b, const Inst &inst) {
  if (inst.type.isVector())
    return unrollFloat(b, inst);
  if (!b.isStrict() || isExactByHalves(inst))
    if (const Val result = byHalves(b, inst))
      return result;
  const auto fitsC = [&](Val x) { return isPair(x.type) || x.type.bits() <= b.model.intBits; };
  if (info(inst.op).shape == Shape::Lanewise && all_of(inst.args, fitsC))
    if (const Out out = callMath(b, inst); out.value)
      return out;
  if (!b.isStrict())
    return modeToWhole(b, inst.op) ? roundToWhole(b, inst) : throughQuads(b, inst);
  b.refuse(llvm::Twine("ppcf128 has no inline form of a strict ") + name(inst.op) +
               " on these types, and no library routine for it",
           R"(the C library's functions are called where "longDouble" is "ppcf128")");
}

} // namespace lanefit::floats
