// Scalarizing, splitting and widening for every lane-wise operation at once.
#include "legalizer/rules/lanewise.h"

#include "legalizer/rules/float/float.h"
#include "legalizer/rules/scalable/scalable.h"
#include "legalizer/rules/scalable/slot.h"
#include "legalizer/values/fold.h"

#include "legalizer/rules/chunk_loop.h"
#include "llvm/ADT/STLExtras.h"

namespace lanefit {
namespace {

Type chunkOf(Type type, uint32_t lanes) {
  return !type || lanes == Builder::Scalars ? type.element() : type.withLanes(lanes);
}

bool needsPadding(Op op) {
  return llvm::any_of(info(op).newLanes, [](Pad pad) { return pad != Pad::Any; });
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

bool isHeldAsScalars(Builder &b, const Inst &inst) {
  return b.chunkLanes(inst.type) == Builder::Scalars && llvm::all_of(inst.args, [&](Val arg) {
           return arg.isLazy() || b.chunkLanes(arg) == Builder::Scalars;
         });
}

Out applyToChunks(Builder &b, const Inst &inst, uint32_t lanes) {
  const uint32_t each = std::max(lanes, 1U);
  const uint32_t count = ceilDiv(inst.type.lanes(), each);
  const uint32_t live = inst.type.lanes() - (count - 1) * each;

  const bool pads = live < each && (b.isStrict() || needsPadding(inst.op));
  if (inst.isBinary() && inst[1].type.isVector() && !pads && !b.hasUnrollLimit()) {
    Vals chunks = b.chunks(inst[0], lanes);
    b.opEach(inst.op, chunks, b.chunks(inst[1], lanes), inst.flags);
    return b.fromChunks(inst.type, chunks);
  }

  // A scalar operand goes to every chunk.
  llvm::SmallVector<Vals, 4> operands;
  for (const Val &arg : inst.args)
    operands.push_back(arg.type.isVector() ? b.chunks(arg, lanes) : Vals(count, arg));
  for (size_t i = 0; pads && i < operands.size(); ++i)
    if (inst[i].type.isVector())
      operands[i].back() = padOperand(b, inst, i, operands[i].back(), live);

  llvm::SmallVector<Val, 4> args(inst.args.size());
  Inst piece = inst;
  piece.op = inst.op == Op::VSelect && lanes == Builder::Scalars ? Op::Select : inst.op;
  piece.type = chunkOf(inst.type, lanes);
  piece.second = chunkOf(inst.second, lanes);
  piece.args = args;
  Vals firsts;
  Vals seconds;
  const bool mayLoop = count > 1 && b.hasUnrollLimit();
  const StepMeter meter(b);
  for (uint32_t n = 0; n < count; ++n) {
    for (size_t i = 0; i < args.size(); ++i)
      args[i] = operands[i][n];
    if (mayLoop && prefersChunkLoop(b, piece, count, meter.nodesPerStep(piece, n)))
      return lanes == Builder::Scalars && !isHeldAsScalars(b, inst)
                 ? loopOverLanes(b, inst)
                 : loopOverChunks(b, inst, piece, operands);
    const Out out = b.emit(piece);
    firsts.push_back(out.value);
    if (inst.second)
      seconds.push_back(out.second);
  }
  const Val first = b.fromChunks(inst.type, firsts);
  return {first, inst.second ? b.fromChunks(inst.second, seconds) : Val{}};
}

/// Does a scalable chunk one lane at a time: in a loop, or for as many lanes as it has at the
/// greatest vscale.
Out applyToEachLane(Builder &b, const Inst &inst) {
  constexpr uint64_t MostLanes = 16384;
  const uint64_t least = uint64_t{inst.type.lanes()} * b.model.minVScale;
  const uint64_t most = uint64_t{inst.type.lanes()} * b.model.maxVScale;
  if (most > MostLanes)
    return loopOverLanes(b, inst);
  // Where a lane could trap or raise, those that do not exist repeat the first.
  const bool repeats = b.isStrict() || info(inst.op).newLanes[1] != Pad::Any;
  const Val count = scalable::laneCount(b, inst.type);

  Vals args(inst.args.size());
  Inst piece = inst;
  piece.op = inst.op == Op::VSelect ? Op::Select : inst.op;
  piece.type = inst.type.element();
  piece.second = inst.second.element();
  piece.args = args;
  Vals firsts;
  Vals seconds;
  const StepMeter meter(b);
  for (uint64_t n = 0; n < most; ++n) {
    Val index = b.constant(count.type, static_cast<int64_t>(n));
    if (repeats && n >= least) {
      const Val exists = b.compare(Cond::ULT, index, count);
      index = b.select(exists, index, b.constant(count.type, 0));
    }
    for (size_t i = 0; i < args.size(); ++i)
      args[i] = inst[i].type.isVector() ? scalable::extractElement(b, inst[i], index) : inst[i];
    if (b.hasUnrollLimit() && scalable::prefersLaneLoop(b, inst.type, meter.nodesPerStep(piece, n)))
      return loopOverLanes(b, inst);
    const Out out = b.emit(piece);
    firsts.push_back(out.value);
    seconds.push_back(out.second);
  }
  const Val first = scalable::fromScalars(b, inst.type, firsts);
  return {first, inst.second ? scalable::fromScalars(b, inst.second, seconds) : Val{}};
}

} // namespace

uint32_t commonLanes(Builder &b, llvm::ArrayRef<Type> types, llvm::ArrayRef<Val> args) {
  Type widest = types[0];
  for (const Type type : types)
    widest = type.bits() > widest.bits() ? type : widest;
  const uint32_t natural = b.chunkLanes(widest);
  const auto suits = [&](uint32_t lanes) {
    return llvm::all_of(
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

  // Otherwise the fewest chunks, and among those the least padding.
  const auto cost = [&](uint32_t lanes) {
    return std::pair(ceilDiv(widest.lanes(), lanes), lanes);
  };
  uint32_t best = Builder::Scalars;
  for (const Type legal : b.target.legalTypes)
    if (legal.isVector() && legal.isScalable() == widest.isScalable() &&
        (best == Builder::Scalars || cost(legal.lanes()) < cost(best)) && suits(legal.lanes()))
      best = legal.lanes();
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
  if (!inst.second && inst[0].isChunked() && llvm::all_of(inst.args, isAlike))
    if (const uint32_t natural = b.chunkLanes(inst.type); natural == b.chunkLanes(inst[0]))
      return natural;

  // A boolean that comes out takes whatever register the target gives it.
  llvm::SmallVector<Type, 4> types;
  const auto note = [&](Type type) {
    if (type.isVector() && !llvm::is_contained(types, type))
      types.push_back(type);
  };
  const std::string_view results = info(inst.op).results;
  if (results[0] != role::Bool)
    note(inst.type);
  if (results.back() != role::Bool)
    note(inst.second);
  for (const Val &arg : inst.args)
    note(arg.type);
  return commonLanes(b, types, inst.args);
}

Out splitLanes(Builder &b, const Inst &inst) {
  if (inst[0].type.kind() == Kind::BF16 || inst.type.kind() == Kind::BF16)
    if (const Out out = floats::lowerBrainVectors(b, inst); out.value)
      return out;
  if (traits(inst.op).shape == Shape::Cast &&
      (floats::isHalf(inst.type) || floats::isHalf(inst[0].type)))
    if (const Val staged = floats::castThroughSingle(b, inst))
      return staged;
  const bool known = !inst.type.isScalable() &&
                     llvm::all_of(inst.args, [&](Val arg) { return b.hasConstantLanes(arg); }) &&
                     !inst[0].type.isFloat() && foldsConstants(inst.op);
  const uint32_t lanes = known ? Builder::Scalars : lanesFor(b, inst);
  if (lanes != Builder::Scalars && !inst.type.isScalable() && inst.type.lanes() % lanes != 0 &&
      floats::callsForEachLane(b, inst, lanes))
    return floats::lowerMath(b, inst);
  if (lanes != Builder::Scalars || !inst.type.isScalable())
    return applyToChunks(b, inst, lanes);
  // Integers can be held in wider lanes, so floats of unlike widths meet as their bits.
  const bool mixesWidths = info(inst.op).shape == Shape::Cast || inst.op == Op::FCopySign ||
                           inst.op == Op::FLdexp || inst.op == Op::FFrexp;
  if (mixesWidths && (inst.type.isFloat() || inst[0].type.isFloat()))
    return lowerFloat(b, inst);
  // No scalable registers hold all of its types with the same number of lanes.
  return loopOverLanes(b, inst);
}

Out unroll(Builder &b, const Inst &inst, std::string_view reason) {
  if (!inst.type.isVector())
    b.refuse(reason);
  b.remark(Remark::Cost::Unrolled, reason);
  return inst.type.isScalable() ? applyToEachLane(b, inst)
                                : applyToChunks(b, inst, Builder::Scalars);
}

} // namespace lanefit
