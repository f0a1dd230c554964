// PowerPC's `ppcf128`: the sum of two doubles, of which the head is that sum rounded. Arithmetic
// calls the library, comparisons and conversions work on the two halves, and the rest is done in
// `f128`, which has a few more digits.
#include "legalizer/rules/float/float.h"
#include "legalizer/rules/float/routines.h"

#include "llvm/ADT/STLExtras.h"

#include <cmath>

namespace lanefit::floats {
namespace {

using llvm::APInt;

struct Pair {
  Val head;
  Val tail;
};

Pair split(Builder &b, Val x) {
  const Val bits = bitsOf(b, x);
  const auto half = [&](Val wide) { return b.bitcast(b.narrow(wide, 64), Type::f64()); };
  const Val head = half(bits);
  return {head, half(b.srl(bits, 64))};
}

Val fromHead(Builder &b, Val head, Type type) {
  return b.bitcast(b.zext(bitsOf(b, head), 128), type);
}

/// Any kind of minimum or maximum: that of the heads, and the tail that goes with it.
Val extremum(Builder &b, const Inst &inst) {
  const Pair x = split(b, inst[0]);
  const Pair y = split(b, inst[1]);
  const Val head = b.op(inst.op, x.head, y.head);
  const Val isFirst = b.compare(Cond::OEQ, head, x.head);
  const Val isSecond = b.compare(Cond::OEQ, head, y.head);
  const Val other = b.select(isSecond, y.tail, floatConstant(b, Type::f64(), 0.0));
  const Val tied = b.op(inst.op, x.tail, y.tail);
  const Val tail = b.select(isFirst, b.select(isSecond, tied, x.tail), other);
  return b.emit(Op::BuildPair, inst.type, {head, tail});
}

/// Turns the signs of both halves where `turns` is set.
Val negateWhen(Builder &b, Val x, Val turns) {
  const APInt signs = APInt::getSplat(128, APInt::getSignMask(64));
  return b.bitcast(b.bitXor(bitsOf(b, x), applyWith(b, Op::And, b.sext(turns, 128), signs)),
                   x.type);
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
  const Type type = x.head.type;
  const Val isInexact = b.compare(Cond::ONE, x.tail, floatConstant(b, type, 0.0));
  const Val opposed = isNegative(b, b.bitXor(bitsOf(b, x.head), bitsOf(b, x.tail)));
  const Val inward = b.add(bitsOf(b, x.head), b.sext(b.bitAnd(isInexact, opposed), type.bits()));
  return b.bitcast(b.bitOr(inward, b.zext(isInexact, type.bits())), type);
}

/// The head is the greater, so what the sum loses can be had exactly.
Val toQuad(Builder &b, const Pair &x) {
  const Val head = convert(b, x.head, Type::f128());
  const Val tail = convert(b, x.tail, Type::f128());
  const Val sum = b.op(Op::FAdd, head, tail);
  const Val lost = b.op(Op::FSub, tail, b.op(Op::FSub, sum, head));
  const Val isHead = b.compare(Cond::OEQ, x.tail, floatConstant(b, Type::f64(), 0.0));
  return b.select(isHead, head, roundedToOdd(b, {sum, lost}));
}

/// The tail is rounded toward zero, so that it cannot reach into the head.
Val fromQuad(Builder &b, Val quad, Type type) {
  const Val head = convert(b, quad, Type::f64());
  const Val rest = b.op(Op::FSub, quad, convert(b, head, Type::f128()));
  const Val tail = b.emit(Op::FpTruncRound, Type::f64(), rest,
                          static_cast<uint64_t>(llvm::RoundingMode::TowardZero));
  const Val hasTail =
      b.emit(Op::IsFPClass, Type::integer(1), head, llvm::fcNormal | llvm::fcSubnormal);
  const Val zero = floatConstant(b, Type::f64(), 0.0);
  return b.emit(Op::BuildPair, type, {head, b.select(hasTail, tail, zero)});
}

Out throughQuads(Builder &b, const Inst &inst) {
  const auto widened = [](Type type) { return isPair(type) ? Type::f128() : type; };
  const auto narrowed = [&](Val x, Type type) { return isPair(type) ? fromQuad(b, x, type) : x; };
  Vals args;
  for (const Val arg : inst.args)
    args.push_back(isPair(arg.type) ? toQuad(b, split(b, arg)) : arg);
  const Type type = widened(inst.type);
  if (inst.op == Op::FpExtend || inst.op == Op::FpRound ||
      (inst.op == Op::FpTruncRound && args[0].type == type))
    return narrowed(convert(b, args[0], type), inst.type);
  const Out wide = b.emit(Inst{inst.op, type, args, inst.imm, inst.flags, widened(inst.second)});
  return {narrowed(wide.value, inst.type), narrowed(wide.second, inst.second)};
}

/// The tail counts only if the head is whole, and is then rounded the way that the sum must go.
/// The head alone may be just out of range, so the integers are wider.
Val toInteger(Builder &b, const Pair &x, Type type) {
  const Type wide = Type::integer(type.bits() + 2);
  const Val isWhole = b.compare(Cond::OEQ, b.op(Op::FTrunc, x.head), x.head);
  const Val up = b.op(Op::FCeil, x.tail);
  const Val inward = b.select(isNegative(b, x.head), up, b.op(Op::FFloor, x.tail));
  const Val rest = b.select(isWhole, inward, floatConstant(b, Type::f64(), 0.0));
  const Val most = b.emit(Op::FpToSInt, wide, {x.head});
  return b.narrow(b.add(most, b.emit(Op::FpToSInt, wide, {rest})), type.bits());
}

/// Each half of an integer of up to 64 bits is a double, and their sum is exact.
Val fromInteger(Builder &b, const Inst &inst) {
  const Val x = inst[0];
  const auto exactly = [&](Op op, Val part) { return b.emit(op, Type::f64(), {part}); };
  if (x.type.bits() <= floatFormat(Type::f64()).precision)
    return fromHead(b, exactly(inst.op, x), inst.type);
  if (x.type.bits() > 64)
    return {};
  const Val whole = b.resize(x, 64, inst.op == Op::SIntToFp ? Fill::Sign : Fill::Zero);
  const Val upper = exactly(inst.op, b.narrow(b.srl(whole, 32), 32));
  const Val high = b.op(Op::FMul, upper, floatConstant(b, Type::f64(), std::ldexp(1.0, 32)));
  const Val low = fromHead(b, exactly(Op::UIntToFp, b.narrow(whole, 32)), inst.type);
  return b.op(Op::FAdd, fromHead(b, high, inst.type), low);
}

bool isExtremum(Op op) { return op >= Op::FMinNum && op <= Op::FMaximumNum; }

/// Whether `byHalves` rounds nothing, and so raises just what a strict node must.
bool isExactByHalves(const Inst &inst) {
  if (inst.op == Op::SIntToFp || inst.op == Op::UIntToFp)
    return inst[0].type.bits() <= floatFormat(Type::f64()).precision;
  return inst.op == Op::SetCC || inst.op == Op::SetCCSignaling || inst.op == Op::FpExtend ||
         isExtremum(inst.op);
}

/// What needs no routine.
Val byHalves(Builder &b, const Inst &inst) {
  const Val x = inst[0];
  switch (inst.op) {
  case Op::FNeg:
    return negateWhen(b, x, b.constant(Type::integer(1), -1));
  case Op::FAbs:
    return negateWhen(b, x, signOf(b, x));
  case Op::FCopySign: {
    if (!isPair(x.type))
      return b.op(Op::FCopySign, x, split(b, inst[1]).head);
    const Val sign = signOf(b, x);
    return negateWhen(b, x, b.bitXor(sign, signOf(b, inst[1])));
  }
  case Op::FGetSign:
  case Op::IsFPClass:
    return b.emit(inst.op, inst.type, {split(b, x).head}, inst.imm);
  case Op::SetCC:
  case Op::SetCCSignaling:
    return comparePairs(b, inst);
  case Op::FpExtend:
    if (b.isStrict() && x.type == Type::f64()) // The product only signals a NaN.
      return fromHead(b, b.op(Op::FMul, x, floatConstant(b, x.type, 1.0)), inst.type);
    return x.type.bits() > 64 ? Val{} : fromHead(b, convert(b, x, Type::f64()), inst.type);
  case Op::FpRound:
    if (inst.type.bits() >= 64)
      return inst.type == Type::f64() ? b.op(Op::FCanonicalize, split(b, x).head) : Val{};
    return convert(b, roundedToOdd(b, split(b, x)), inst.type);
  case Op::FpToSInt:
  case Op::FpToUInt:
    return toInteger(b, split(b, x), inst.type);
  case Op::SIntToFp:
  case Op::UIntToFp:
    return fromInteger(b, inst);
  case Op::FMulAdd:
  case Op::FMAD:
    return b.op(Op::FAdd, b.op(Op::FMul, x, inst[1]), inst[2]);
  default:
    return isExtremum(inst.op) ? extremum(b, inst) : Val{};
  }
}

} // namespace

Out lowerPairs(Builder &b, const Inst &inst) {
  if (inst.type.isVector())
    return unrollFloat(b, inst);
  if (!b.isStrict() || isExactByHalves(inst))
    if (const Val result = byHalves(b, inst))
      return result;
  const bool takesOnlyPairs = llvm::all_of(inst.args, [](Val arg) { return isPair(arg.type); });
  if (info(inst.op).shape == Shape::Lanewise && takesOnlyPairs)
    if (const Out out = callMath(b, inst); out.value)
      return out;
  if (!b.isStrict())
    return throughQuads(b, inst);
  b.refuse(llvm::Twine("ppcf128 has no inline form of a strict ") + name(inst.op) +
               " on these types, and no library routine for it",
           R"(the C library's functions are called where "longDouble" is "ppcf128")");
}

} // namespace lanefit::floats
