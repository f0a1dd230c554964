// Scalarizing, splitting and widening for every lane-wise operation at once.
#include "legalizer/rules/rules.h"

#include "legalizer/rules/float/float.h"
#include "legalizer/rules/scalable/registers.h"
#include "legalizer/rules/scalable/scalable.h"
#include "legalizer/values/fold.h"

namespace lanefit {
namespace {

/// An operation on one chunk of each operand.
Inst pieceOf(const Inst &inst, uint32_t lanes, llvm::ArrayRef<Val> args) {
  const Op op = inst.op == Op::VSelect && lanes == Builder::Scalars ? Op::Select : inst.op;
  return {op,         Builder::chunkType(inst.type, lanes),  args, inst.imm,
          inst.flags, Builder::chunkType(inst.second, lanes)};
}

/// The padding of a strict operation repeats a live lane, so that it raises nothing new.
Val padOperand(Builder &b, const Inst &inst, size_t operand, Val chunk, uint32_t live) {
  const OpInfo &row = info(inst.op);
  const bool uniform = chunk.isLazy() && !chunk.isUndef();
  if (b.isStrict() && !row.strict.empty() && !uniform)
    return b.pad(chunk, live, b.lane(chunk, 0));
  const Pad pad = operand < row.newLanes.size() ? row.newLanes[operand] : Pad::Any;
  // A divisor of -1 could still overflow on padding.
  const bool harmless = chunk.isConstant() && !b.isZero(chunk) && !b.isAllOnes(chunk);
  return harmless ? chunk : padLanes(b, chunk, live, pad);
}

bool isPadded(Builder &b, const Inst &inst, uint32_t lanes) {
  return lanes > 1 && (b.isStrict() || traits(inst.op).needsPadding) &&
         inst.type.lanes() % lanes != 0;
}

/// The chunks of a vector operand, with padding that is safe to work on.
[[gnu::noinline]] Vals paddedChunks(Builder &b, const Inst &inst, size_t operand, uint32_t lanes) {
  Vals chunks = b.chunks(inst[operand], lanes);
  if (isPadded(b, inst, lanes))
    chunks.back() = padOperand(b, inst, operand, chunks.back(), inst.type.lanes() % lanes);
  return chunks;
}

Out applyToChunks(Builder &b, const Inst &inst, uint32_t lanes) {
  const bool pads = isPadded(b, inst, lanes);
  llvm::SmallVector<Val, 8> operands;
  const size_t arity = inst.args.size();
  Val *const cuts = lengthen(operands, 2 * arity);
  Val *const args = cuts + arity;
  for (size_t i = 0; i < arity; ++i)
    cuts[i] = pads && inst[i].type.isVector()
                  ? b.asCut(inst[i].type, paddedChunks(b, inst, i, lanes))
                  : b.cut(inst[i], lanes);
  const uint32_t count = ceilDiv(inst.type.lanes(), std::max(lanes, 1U));
  if (traits(inst.op).isBinary && inst[0].type == inst.type && inst[1].type.isVector())
    return b.makeChunks(inst.type, count, [&](uint32_t n) {
      return b.op(inst.op, b.chunkAt(cuts[0], n), b.chunkAt(cuts[1], n), inst.flags);
    });

  const Inst piece = pieceOf(inst, lanes, {args, arity});
  Vals seconds;
  const Val first = b.makeChunks(inst.type, count, [&](uint32_t n) {
    for (size_t i = 0; i < arity; ++i)
      args[i] = b.chunkAt(cuts[i], n);
    const Out out = b.emit(piece);
    if (inst.second)
      seconds.push_back(out.second);
    return out.value;
  });
  return {first, inst.second ? b.fromChunks(inst.second, seconds) : Val{}};
}

/// Does one chunk, or one lane, in each iteration of a loop.
Out applyInLoop(Builder &b, const Inst &inst, uint32_t lanes) {
  Vals operands(inst.args);
  for (size_t i = 0; lanes != Builder::Scalars && i < operands.size(); ++i)
    if (inst[i].type.isVector())
      operands[i] = b.fromChunks(inst[i].type, paddedChunks(b, inst, i, lanes));
  const auto body = [&](Val, llvm::ArrayRef<Val> args, llvm::ArrayRef<Val>) {
    const Out out = b.emit(pieceOf(inst, lanes, args));
    return Vals{out.value, out.second};
  };
  const Vals results =
      forEachLane(b, inst.type, operands, {inst.type, inst.second}, {}, body, lanes);
  return {results[0], results[1]};
}

/// Does a scalable chunk one lane at a time, for as many lanes as it has at the greatest vscale.
Out applyToEachLane(Builder &b, const Inst &inst) {
  const uint64_t least = uint64_t{inst.type.lanes()} * b.model.minVScale;
  const uint64_t most = mostLanes(b.model, inst.type);
  if (most > MostUnrolledLanes)
    return applyInLoop(b, inst, Builder::Scalars);

  // Where a lane could trap or raise, those that do not exist repeat the first.
  const bool repeats = b.isStrict() || info(inst.op).newLanes[1] != Pad::Any;
  const Val count = laneCount(b, inst.type);
  Vals args(inst.args);
  Vals firsts;
  Vals seconds;
  for (uint64_t n = 0; n < most; ++n) {
    Val index = b.constant(count.type, n);
    if (repeats && n >= least)
      index = b.select(b.compare(Cond::ULT, index, count), index, b.constant(count.type, 0));
    for (size_t i = 0; i < args.size(); ++i)
      if (inst[i].type.isVector())
        args[i] = scalable::extractElement(b, inst[i], index);
    const Out out = b.emit(pieceOf(inst, Builder::Scalars, args));
    firsts.push_back(out.value);
    seconds.push_back(out.second);
  }
  const Val first = scalable::fromScalars(b, inst.type, firsts);
  return {first, inst.second ? scalable::fromScalars(b, inst.second, seconds) : Val{}};
}

} // namespace

uint32_t fewestChunks(Builder &b, Type type, llvm::function_ref<bool(uint32_t lanes)> suits) {
  const auto fits = [&](Type legal) {
    return legal.isVector() && legal.isScalable() == type.isScalable() && suits(legal.lanes());
  };
  const Type best = cheapest(b.target.legalTypes, fits, fewestRegisters(type));
  return best ? best.lanes() : Builder::Scalars;
}

uint32_t commonLanes(Builder &b, llvm::ArrayRef<Type> types, llvm::ArrayRef<Val> args) {
  Type widest = types[0];
  for (const Type type : types)
    widest = type.bits() > widest.bits() ? type : widest;
  const uint32_t natural = b.chunkLanes(widest);
  const auto suits = [&](uint32_t lanes) {
    return all_of(
        types, [&](Type type) { return b.holding(type.withLanes(lanes)) != Holding::Impossible; });
  };

  // Lanes stay where they are if that takes no more chunks. Masks always do, since they are best
  // left as the compare made them.
  for (const Val &arg : args) {
    if (!arg.type.isVector() || arg.isLazy() || (arg.type.isBool() && !widest.isBool()))
      continue;
    const uint32_t lanes = b.chunkLanes(arg);
    if (lanes == natural || (lanes == Builder::Scalars && !widest.isBool()))
      break;
    if (lanes == Builder::Scalars && b.hasConstantLanes(arg))
      continue;
    if (lanes == Builder::Scalars)
      return lanes;
    const bool noMore = natural == Builder::Scalars ||
                        ceilDiv(widest.lanes(), lanes) <= ceilDiv(widest.lanes(), natural);
    if ((noMore || widest.isBool()) && suits(lanes))
      return lanes;
    break;
  }
  if (natural == Builder::Scalars || suits(natural))
    return natural;

  const uint32_t best = fewestChunks(b, widest, suits);
  if (best == Builder::Scalars && !widest.isScalable())
    b.remark(Remark::Cost::Unrolled, "no legal vectors have all its types with the same lanes");
  return best;
}

llvm::SmallVector<Vals, 4> zipChunks(Builder &b, llvm::ArrayRef<Val> vectors, uint32_t lanes) {
  llvm::SmallVector<Vals, 4> groups;
  for (const Val &vector : vectors) {
    const Vals chunks = b.chunks(vector, lanes);
    groups.resize(chunks.size());
    for (size_t i = 0; i < chunks.size(); ++i)
      groups[i].push_back(chunks[i]);
  }
  return groups;
}

Val padLanes(Builder &b, Val chunk, uint32_t live, Pad pad) {
  if (pad == Pad::Any)
    return chunk;
  const Type element = chunk.type.element();
  if (pad == Pad::One && element.isFloat()) {
    const Relaxed relaxed(b);
    return b.pad(chunk, live, b.emit(Op::SIntToFp, element, b.constant(Type::integer(32), 1)));
  }
  return b.pad(chunk, live, b.constant(element, pad == Pad::One ? 1 : 0));
}

uint32_t lanesFor(Builder &b, const Inst &inst) {
  const auto isAlike = [&](const Val &arg) { return arg.type == inst.type; };
  if (!inst.second && inst[0].isChunked() && all_of(inst.args, isAlike))
    if (const uint32_t natural = b.chunkLanes(inst.type); natural == b.chunkLanes(inst[0]))
      return natural;

  // A fixed boolean result fits any chunks. A scalable one needs a register with their lanes.
  llvm::SmallVector<Type, 4> types;
  const auto note = [&](Type type) {
    if (type.isVector() && !contains(types, type))
      types.push_back(type);
  };
  const std::string_view results = info(inst.op).results;
  const Type flags = inst.type.isScalable() ? inst.type.asBool() : Type();
  note(results[0] != role::Bool ? inst.type : flags);
  note(results.back() != role::Bool ? inst.second : flags);
  for (const Val &arg : inst.args)
    note(arg.type);
  return commonLanes(b, types, inst.args);
}

Out splitLanes(Builder &b, const Inst &inst) {
  if (floats::isHalf(inst.type) || floats::isHalf(inst[0].type))
    if (const Out out = floats::lowerHalfVectors(b, inst); out.value)
      return out;
  const bool known = !inst.type.isScalable() &&
                     all_of(inst.args, [&](Val arg) { return b.hasConstantLanes(arg); }) &&
                     !inst[0].type.isFloat() && foldsConstants(inst.op);
  const uint32_t lanes = known ? Builder::Scalars : lanesFor(b, inst);
  if (lanes != Builder::Scalars && inst.type.isFloat() && !inst.type.isScalable() &&
      inst.type.lanes() % lanes != 0 && floats::callsForEachLane(b, inst, lanes))
    return floats::lowerMath(b, inst);
  if (lanes != Builder::Scalars || !inst.type.isScalable())
    return applyToChunks(b, inst, lanes);
  // Integers can be held in wider lanes, so floats of unlike widths meet as their bits.
  const bool mixesWidths = info(inst.op).shape == Shape::Cast || inst.op == Op::FCopySign ||
                           inst.op == Op::FLdexp || inst.op == Op::FFrexp;
  if (mixesWidths && (inst.type.isFloat() || inst[0].type.isFloat()))
    return lowerFloat(b, inst);
  // No scalable registers hold all of its types with the same number of lanes.
  return applyInLoop(b, inst, Builder::Scalars);
}

Out loopOverChunks(Builder &b, const Inst &inst) {
  const uint32_t lanes = lanesFor(b, inst);
  const auto isStorable = [&](Type type) {
    const Type chunk = type.withLanes(lanes);
    return !type || (b.holding(chunk) != Holding::Impossible && !scalable::isBare(b, chunk));
  };
  // Repacking an operand would take a loop over its lanes too.
  const auto staysPut = [&](Val x) {
    return !x.type.isVector() || (isStorable(x.type) && (x.isLazy() || storedLanes(b, x) == lanes));
  };
  const bool byChunks = lanes != Builder::Scalars && lanes < inst.type.lanes() &&
                        isStorable(inst.type) && isStorable(inst.second) &&
                        all_of(inst.args, staysPut);
  return applyInLoop(b, inst, byChunks ? lanes : Builder::Scalars);
}

Out unroll(Builder &b, const Inst &inst, std::string_view reason) {
  if (!inst.type.isVector())
    b.refuse(reason);
  b.remark(Remark::Cost::Unrolled, reason);
  return inst.type.isScalable() ? applyToEachLane(b, inst)
                                : applyToChunks(b, inst, Builder::Scalars);
}

} // namespace lanefit
