// Reductions to a scalar: chunks are combined lane by lane, and the last one across its lanes.
#include "legalizer/rules/float/format.h"
#include "legalizer/rules/reduction/reduction.h"
#include "legalizer/rules/rules.h"
#include "legalizer/rules/scalable/registers.h"

#include "llvm/Support/MathExtras.h"

#include "dag/formats.h"
#include "legalizer/rules/integer/integer.h"
#include "legalizer/values/permute.h"

namespace lanefit {
namespace reduction {
namespace {

/// On one bit, every integer reduction is one of the bitwise ones.
Op asBitwise(Op op) {
  const Op step = integer::onOneBit(info(op).combine);
  return step == Op::Xor ? Op::ReduceXor : step == Op::And ? Op::ReduceAnd : Op::ReduceOr;
}

bool picksOneFloat(Op op) { return isFloatExtremum(info(op).combine); }

/// Whether even a step with the neutral element changes some values: those that are ill-formed.
bool normalizesOperands(Type element) {
  return element.isFloat() && floatFormat(element).storesIntegerBit;
}

llvm::APInt neutralInteger(Op step, uint32_t bits) {
  if (step == Op::And || step == Op::UMin)
    return llvm::APInt::getAllOnes(bits);
  if (step == Op::SMin || step == Op::SMax)
    return step == Op::SMin ? llvm::APInt::getSignedMaxValue(bits) : llvm::APInt::getSignMask(bits);
  return {bits, step == Op::Mul ? 1U : 0U};
}

/// The neutral element is one that the flags do not turn into poison.
llvm::APFloat neutralFloat(Op step, Type type, Flags flags) {
  if (step == Op::FAdd || step == Op::FMul)
    return llvm::APFloat(step == Op::FAdd ? -0.0 : 1.0);
  if ((step == Op::FMinNum || step == Op::FMaxNum) && !has(flags, Flags::NoNaNs) &&
      floatFormat(type).hasNaN())
    return llvm::APFloat::getQNaN(semantics(type));
  const bool isFinite = has(flags, Flags::NoInfs) || !floatFormat(type).hasInfinity();
  const llvm::APFloat top = isFinite ? largestFloat(type) : llvm::APFloat::getInf(semantics(type));
  return step == Op::FMaxNum || step == Op::FMaximum ? -top : top;
}

} // namespace

Reducer::Reducer(Builder &b, Op op, Type element, Flags flags)
    : b(b), op(element.isBool() ? asBitwise(op) : op), element(element),
      flags(flags - Modifiers - IntegerPromises) {}

Val Reducer::neutral() {
  const Op step = info(op).combine;
  return element.isInt() ? b.constant(element, neutralInteger(step, element.bits()))
                         : floats::floatConstant(b, element, neutralFloat(step, element, flags));
}

Val Reducer::combine(Val x, Val y) {
  return x ? b.emit(info(op).combine, x.type, {x, y}, 0, flags) : y;
}

Val Reducer::combineAll(Val start, Vals values) {
  if (!isOrdered())
    return combine(start, integer::combineAll(b, info(op).combine, std::move(values), flags));
  for (const Val value : values)
    start = combine(start, value);
  return start;
}

/// The legal type on which the target reduces this chunk in one node; none if there is none.
Type Reducer::nativeType(Val chunk, Flags modifiers) {
  const Type type = element.isInt() && !b.isLegal(chunk.type) ? b.carrier(chunk) : chunk.type;
  const bool isHad = b.isLegal(type) && b.target.has(op, type, modifiers) &&
                     bool(b.singleRegister(type.element())) &&
                     (modifiers == Flags::None || b.hasBooleans(type));
  return isHad ? type : Type();
}

/// One node, which is a `vp_` one if there is a length.
Val Reducer::native(Val start, Val chunk, Val mask, Val length) {
  const Type type = nativeType(chunk, length ? Flags::Vp : Flags::None);
  const Type scalar = b.singleRegister(type.element());
  const bool takesStart = length || isOrdered();
  Val first = takesStart && !start ? neutral() : start;
  if (element.isInt()) {
    const NewBits needed = info(op).newBits[0];
    Fill fill = needed == NewBits::Any ? Fill::Any : Fill::Sign;
    // Either fill keeps the unsigned order.
    if (needed == NewBits::Zero &&
        (b.isFilled(chunk, Fill::Zero) || !b.isFilled(chunk, Fill::Sign)))
      fill = Fill::Zero;
    chunk = b.resize(chunk, type.bits(), fill);
    if (takesStart)
      first = b.resize(b.resize(first, type.bits(), fill), scalar.bits(), Fill::Any);
  }

  Vals args = takesStart ? Vals{first, chunk} : Vals{chunk};
  Flags nodeFlags = flags;
  if (length) {
    args.push_back(b.condition(mask, type));
    args.push_back(length);
    nodeFlags |= Flags::Vp;
    // This flag is all that tells the two forms apart in a dump.
    if (op == Op::ReduceFAdd || op == Op::ReduceFMul)
      nodeFlags |= Flags::Reassoc;
    else if (isOrdered())
      nodeFlags = nodeFlags - Flags::Reassoc;
  }
  const Val result = b.narrow(b.node(op, scalar, args, {}, nodeFlags), element.bits());
  return takesStart ? result : combine(start, result);
}

/// Whether one step on whole chunks takes less than one for each lane.
bool Reducer::combinesWhole(Type chunk) {
  if (chunk.isScalable()) {
    // Even soft floats compare as whole vectors. But a vector of one lane must be returned
    // unchanged, so it may go through no step that normalizes it.
    const bool compares =
        picksOneFloat(op) && (!normalizesOperands(element) || b.model.minVScale > 1);
    return element.isInt() || element.bits() == 16 || b.isLegal(chunk) || compares;
  }
  return b.has(info(op).combine, element.isInt() ? b.carrier(chunk) : chunk) ||
         (picksOneFloat(op) && !b.has(info(op).combine, element) && b.has(Op::SetCC, chunk));
}

Val Reducer::byLimbs(Val chunk) {
  Vals limbs = b.limbs(chunk);
  const Type limb = limbs[0].type.element();
  for (Val &plane : limbs)
    plane = Reducer(b, op, limb, flags).byChunks({}, plane);
  return b.fromFields(element.bits(), limbs);
}

/// Folds the upper half of a fixed chunk onto the lower one until one lane is left.
Val Reducer::byHalves(Val chunk) {
  const uint32_t lanes = chunk.type.lanes();
  for (uint32_t half = lanes / 2; half != 0; half /= 2)
    chunk = combine(chunk, pickLanes(b, chunk, lanes, [&](uint32_t i) {
                      return i < half ? int64_t{i} + half : -1;
                    }));
  return b.lane(chunk, 0);
}

/// Halves a scalable chunk as if vscale were the greatest, skipping the steps that it is too short
/// for. Neutral elements slide in for the lanes that it lacks.
Val Reducer::bySlides(Val chunk) {
  const Type type = chunk.type;
  const Val count = laneCount(b, type);
  const Val filler = b.splat(type, neutral());
  const uint64_t most = mostLanes(b.model, type);
  for (uint64_t half = llvm::PowerOf2Ceil(most) / 2; half != 0; half /= 2) {
    const Val offset = b.constant(count.type, half);
    Val upper = b.emit(Op::VectorSpliceLeft, type, {chunk, filler, offset});
    if (half >= uint64_t{type.lanes()} * b.model.minVScale)
      upper = b.select(b.compare(Cond::ULT, offset, count), upper, filler);
    chunk = combine(chunk, upper);
  }
  return b.lane(chunk, 0);
}

/// Combines the first `live` lanes one by one. A scalable chunk has that many for each unit of
/// vscale, so each further row of them counts only if vscale is great enough.
Val Reducer::byLanes(Val start, Val chunk, uint32_t live) {
  const auto row = [&](uint32_t number) {
    Vals lanes;
    for (uint32_t i = 0; i < live; ++i)
      lanes.push_back(b.lane(chunk, number * live + i));
    return combineAll(start, std::move(lanes));
  };
  if (!chunk.type.isScalable())
    return row(0);
  b.expect(uint64_t{live} * b.model.maxVScale);
  b.remark(Remark::Cost::Unrolled, "reduced for the greatest vscale, one lane at a time");
  const Val vscale = b.scaled(b.model.indexType, chunk.type, 1);
  for (uint32_t number = 0; number < b.model.maxVScale; ++number) {
    const Val longer = row(number);
    if (number < b.model.minVScale)
      start = longer;
    else
      start =
          b.select(b.compare(Cond::UGT, vscale, b.constant(vscale.type, number)), longer, start);
  }
  return start;
}

Val Reducer::byLoop(Val start, llvm::ArrayRef<Val> vectors, Term term) {
  const auto body = [&](Val index, llvm::ArrayRef<Val> lanes, llvm::ArrayRef<Val> state) {
    const Val lane = term(index, lanes);
    const Val combined = combine(state[0], lane);
    if (start || !normalizesOperands(element))
      return Vals{combined};
    return Vals{b.select(b.compare(Cond::EQ, index, b.constant(index.type, 0)), lane, combined)};
  };
  return forEachLane(b, vectors[0].type, vectors, {}, start ? start : neutral(), body)[0];
}

Val Reducer::reduceChunk(Val start, Val chunk) {
  const Type type = chunk.type;
  if (!type.isScalable() && type.lanes() == 1)
    return byLanes(start, chunk, 1);
  if (nativeType(chunk, Flags::None))
    return native(start, chunk);
  if (nativeType(chunk, Flags::Vp))
    return native(start, chunk, b.constant(type.asBool(), -1), laneCount(b, type));
  if (element.isInt() && op == asBitwise(op) && !b.isLegal(b.carrier(type)))
    return combine(start, byLimbs(chunk));
  if (!isOrdered() && combinesWhole(type)) {
    if (type.isScalable())
      return combine(start, bySlides(chunk));
    const Type carrier = element.isInt() ? b.carrier(type) : type;
    if (type.lanes() > 2 && llvm::isPowerOf2_32(type.lanes()) && b.has(Op::VectorShuffle, carrier))
      return combine(start, byHalves(chunk));
  }
  if (!type.isScalable())
    b.remark(Remark::Cost::Unrolled, "the target cannot reduce this vector");
  return byLanes(start, chunk, type.lanes());
}

/// Reduces a chunk that ends in padding without filling it; gives nothing if filling is better.
Val Reducer::reduceRagged(Val start, Val chunk, uint32_t live) {
  const Type type = chunk.type;
  if (!type.isScalable() && live == 1)
    return byLanes(start, chunk, live);
  if (nativeType(chunk, Flags::Vp))
    return native(start, chunk, b.constant(type.asBool(), -1),
                  b.scaled(b.model.indexType, type, live));
  if (!nativeType(chunk, Flags::None) && (isOrdered() || !combinesWhole(type)))
    return byLanes(start, chunk, live);
  return {};
}

Val Reducer::reduce(Val start, llvm::ArrayRef<Val> vectors, Term term) {
  const auto straight = [&] { return byChunks(start, term({}, vectors)); };
  if (mostLanes(b.model, vectors[0].type) == 1)
    return straight();
  return b.unrollOrLoop(vectors[0].type, straight, [&] { return byLoop(start, vectors, term); });
}

Val Reducer::byChunks(Val start, Val x) {
  if (start && isOrdered() && !normalizesOperands(element) &&
      b.constantOf(start) == b.constantOf(neutral()))
    start = {};
  const uint32_t lanes = b.isLegal(x.type) ? x.type.lanes() : b.chunkLanes(x);
  const Type whole = Builder::chunkType(x.type, lanes);
  const bool isSoft = element.isFloat() && !b.isLegal(whole);
  if (isSoft && element.bits() == 16 && picksOneFloat(op) && x.type.lanes() > 1) {
    // The result is one of the lanes, so it narrows exactly.
    const Val wide = b.emit(Op::FpExtend, x.type.withElement(Type::f32()), {x});
    const Val picked = Reducer(b, op, Type::f32(), flags).byChunks({}, wide);
    return combine(start, b.emit(Op::FpRound, element, {picked}, /*imm=*/1));
  }
  Vals chunks = b.chunks(x, lanes);
  if (lanes == Builder::Scalars)
    return combineAll(start, std::move(chunks));

  const uint32_t live = x.type.lanes() % lanes;
  const Val ragged = live != 0 ? chunks.pop_back_val() : Val{};
  if (isOrdered() || !combinesWhole(whole)) {
    for (const Val chunk : chunks)
      start = reduceChunk(start, chunk);
    chunks.clear();
  }
  if (ragged) {
    if (const Val result = reduceRagged(start, ragged, live))
      start = result;
    else
      chunks.push_back(b.pad(ragged, live, neutral()));
  }
  if (chunks.empty())
    return start;
  return reduceChunk(start, combineAll({}, std::move(chunks)));
}

Val Reducer::reduce(Val start, Val x, Val mask, Val length) {
  const uint32_t lanes = b.chunkLanes(x);
  if (lanes != Builder::Scalars) {
    const Vals chunks = b.chunks(x, lanes);
    if (all_of(chunks, [&](Val chunk) { return bool(nativeType(chunk, Flags::Vp)); })) {
      const Vals masks = b.chunks(mask, lanes);
      length = b.zext(length, b.indexType(x.type.lanes()).bits());
      for (uint32_t i = 0; i < chunks.size(); ++i)
        start = native(start, chunks[i], masks[i], b.chunkLength(length, x.type, lanes, i));
      return start;
    }
  }
  const Val result = reduce(start, {x, mask}, [&](Val index, llvm::ArrayRef<Val> own) {
    const Val enabled = enabledLanes(b, x.type, own[1], length, index);
    return b.select(enabled, own[0], b.splat(own[0].type, neutral()));
  });
  if (!normalizesOperands(element))
    return result;
  const Val enabled = enabledLanes(b, x.type, mask, length);
  return b.select(b.emit(Op::ReduceOr, Type::integer(1), {enabled}), result, start);
}

} // namespace reduction

Val lowerReduction(Builder &b, const Inst &inst) {
  if (inst.type.isVector())
    return reduction::reducePartly(b, inst);
  if (inst.is(Op::VpCttzElts, Op::VpCttzEltsZeroUndef))
    return reduction::findFirstSet(b, inst);
  if (inst.is(Op::FindLastActive))
    return reduction::findLastSet(b, inst);
  reduction::Reducer reducer(b, inst.op, inst.type, inst.flags);
  if (has(inst.flags, Flags::Vp))
    return reducer.reduce(inst[0], inst[1], inst[2], inst[3]);
  return reducer.reduce(inst.args.size() == 2 ? inst[0] : Val{}, inst.args.back(),
                        [](Val, llvm::ArrayRef<Val> own) { return own[0]; });
}

} // namespace lanefit
