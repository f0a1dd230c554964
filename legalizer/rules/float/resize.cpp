// Conversions from one float format to another.
#include "legalizer/rules/float/float.h"

namespace lanefit::floats {
namespace {

bool isBrain(Type type) { return type.kind() == Kind::BF16; }

/// The integer through which the target converts a scalar half to or from `wide`, or none.
Type halfBitsType(Builder &b, Op op, Type wide) {
  return wide.isVector() ? Type() : castPartner(b, op, wide, 16);
}

/// A bf16 is the top half of an f32.
Val shiftUp(Builder &b, Val x) {
  return b.bitcast(resizeAtBottom(b, bitsOf(b, x), 32), x.type.withElement(Type::f32()));
}

/// Rounds an f32 to the nearest bf16. Adding just under half a unit, and one more to an odd value,
/// carries exactly when it should.
Val shiftDown(Builder &b, Val x, Type type) {
  const Val bits = bitsOf(b, x);
  const Val odd = applyWith(b, Op::And, b.srl(bits, 16), 1);
  const Val rounded = b.add(applyWith(b, Op::Add, bits, 0x7fff), odd);
  const Val nan = b.has(Op::SetCC, x.type) ? b.compare(Cond::UO, x, x) : isNaN(b, x);
  const Val quiet = b.constant(bits.type, Format(x.type).quietNaN());
  return b.bitcast(resizeAtBottom(b, b.select(nan, quiet, rounded), 16), type);
}

/// Rounds to the f32 neighbour whose last bit is set, unless `x` is exact. That keeps it on the
/// same side of every tie of a narrower format.
Val roundToOdd(Builder &b, Val x) {
  const Val nearest = convert(b, x, Type::f32());
  const Val back = convert(b, nearest, x.type);
  const Val wentOut = b.emit(Op::SetCC, x.type.asBool(), {b.op(Op::FAbs, back), b.op(Op::FAbs, x)},
                             static_cast<uint64_t>(Cond::OGT));
  const Val bits = bitsOf(b, nearest);
  const Val inward = b.add(bits, b.sext(wentOut, 32));
  return b.bitcast(b.bitOr(inward, b.zext(b.compare(Cond::UNE, back, x), 32)), nearest.type);
}

bool castsWhole(Builder &b, Op op, Type from, Type to) { return b.has(op, from) && b.has(op, to); }

/// A cast between vectors of halves and of much wider lanes, in two steps, where no registers have
/// both with the same lanes but `f32` bridges them. Gives no value for any other operation.
Val castThroughSingle(Builder &b, const Inst &inst) {
  const Val x = inst[0];
  const bool fromHalf = isHalf(x.type);
  const bool toF16 = inst.type.kind() == Kind::F16 && x.type.isInt();
  const Type half = fromHalf ? x.type : inst.type;
  const Type wide = fromHalf ? inst.type : x.type;
  // Extending a NaN need not keep its sign.
  const bool byValue = info(inst.op).shape == Shape::Cast && inst.op != Op::FGetSign;
  if (!byValue || !(fromHalf || toF16) || wide.bits() <= 32 || isPair(wide))
    return {};
  const uint32_t lanes = b.chunkLanes(wide);
  const Type single = half.withElement(Type::f32());
  if (lanes == Builder::Scalars || b.holding(half.withLanes(lanes)) != Holding::Impossible ||
      !b.isLegal(single.withLanes(lanes)))
    return {};
  return fromHalf ? b.emit(inst.op, inst.type, {widenHalf(b, x)}, inst.imm, inst.flags)
                  : convert(b, b.emit(inst.op, single, {x}), inst.type);
}

} // namespace

Val convert(Builder &b, Val x, Type element) {
  const Type type = x.type.withElement(element);
  if (type == x.type)
    return x;
  if (type.bits() == x.type.bits())
    x = widenHalf(b, x);
  if (type.bits() < x.type.bits())
    return b.emit(Op::FpRound, type, {x});
  // Extending a constant is exact, so it needs no node unless it is a NaN.
  if (const auto bits = b.constantOf(x); bits && !isPair(type) && !asFloat(*bits, x.type).isNaN())
    return floatConstant(b, type, asFloat(*bits, x.type));
  return b.emit(Op::FpExtend, type, {x});
}

Out lowerHalfVectors(Builder &b, const Inst &inst) {
  constexpr uint32_t FewestLanes = 5;
  const Type halves = isHalf(inst.type) ? inst.type : inst[0].type;
  const Type single = halves.withElement(Type::f32());
  if (b.chunkLanes(halves) != Builder::Scalars)
    return castThroughSingle(b, inst);
  if (halves.isScalable() || halves.lanes() < FewestLanes || b.isStrict() ||
      b.chunkLanes(halves.asInt()) == Builder::Scalars)
    return {};
  if (inst.is(Op::Select, Op::VSelect, Op::Freeze)) {
    const Vals bits(llvm::map_range(inst.args, [&](Val x) { return bitsOf(b, x); }));
    return b.bitcast(b.emit(inst.op, halves.asInt(), bits), halves);
  }
  if (inst.is(Op::FNeg, Op::FAbs, Op::FCopySign, Op::IsFPClass))
    return inst.args.back().type == halves ? lowerFloat(b, inst) : Out();
  const Type part = b.layoutOf(single).part;
  if (!isBrain(halves) || !part.isVector() || !part.isFloat())
    return {};
  if (inst.is(Op::FpExtend) && inst.type == single)
    return shiftUp(b, inst[0]);
  if (inst.is(Op::FpRound) && inst[0].type == single)
    return shiftDown(b, inst[0], halves);
  const bool isMath = info(inst.op).shape == Shape::Lanewise && !info(inst.op).routine.empty();
  const bool fitsSingle = inst.is(Op::SIntToFp, Op::UIntToFp) && inst[0].type.bits() <= 24;
  const bool isExact = isFloatExtremum(inst.op) || inst.is(Op::SetCC, Op::FpToSInt, Op::FpToUInt);
  const bool roundsWell = isMath && inst.op != Op::FMA && b.has(inst.op, part);
  return fitsSingle || isExact || roundsWell ? inWiderFormat(b, inst) : Out();
}

Val widenHalf(Builder &b, Val x, Type element) {
  const Type single = x.type.withElement(Type::f32());
  const bool hasNode =
      castsWhole(b, Op::FpExtend, x.type, single) || halfBitsType(b, Op::BF16ToFp, single);
  return convert(b, isBrain(x.type) && !hasNode ? shiftUp(b, x) : x, element);
}

Val lowerExtend(Builder &b, const Inst &inst) {
  const Val x = inst[0];
  const Type type = inst.type;
  if (isHalf(x.type)) {
    const Op op = isBrain(x.type) ? Op::BF16ToFp : Op::Fp16ToFp;
    if (const Type bits = halfBitsType(b, op, type))
      return b.emit(op, type, {b.resize(bitsOf(b, x), bits.bits(), Fill::Any)});
    if (type.kind() != Kind::F32)
      return convert(b, widenHalf(b, x), type);
  }
  if (isBrain(x.type)) {
    const Val wide = shiftUp(b, x);
    // A product with one raises invalid for a signaling NaN, quiets it, and changes nothing else.
    return b.isStrict() ? b.op(Op::FMul, wide, floatConstant(b, type, 1.0)) : wide;
  }
  if (isFixedVector(type))
    return unrollFloat(b, inst).value;
  if (const Val wide = callResize(b, x, type))
    return wide;
  // Nothing is dropped, so the cheapest mode will do.
  return softResize(b, x, type, RoundingMode::TowardZero);
}

Val lowerRound(Builder &b, const Inst &inst) {
  const Val x = inst[0];
  const Type type = inst.type;
  if (const auto mode = static_cast<RoundingMode>(inst.imm); inst.is(Op::FpTruncRound))
    return mode == RoundingMode::NearestTiesToEven ? convert(b, x, type)
                                                   : softResize(b, x, type, mode);
  const Op op = isBrain(type) ? Op::FpToBF16 : Op::FpToFp16;
  if (const Type bits = isHalf(type) ? halfBitsType(b, op, x.type) : Type())
    return b.bitcast(b.narrow(b.emit(op, bits, {x}), 16), type);
  if (const Val narrow = callResize(b, x, type))
    return narrow;
  if (isHalf(type) && !b.isStrict()) {
    const Type single = type.withElement(Type::f32());
    if (x.type == single && isBrain(type))
      return shiftDown(b, x, type);
    const bool singleIsEasy = isBrain(type) || castsWhole(b, Op::FpRound, single, type);
    if (x.type != single && singleIsEasy && castsWhole(b, Op::FpRound, x.type, single))
      return convert(b, roundToOdd(b, x), type);
  }
  if (isFixedVector(type))
    return unrollFloat(b, inst).value;
  return softResize(b, x, type, currentMode(b));
}

} // namespace lanefit::floats
