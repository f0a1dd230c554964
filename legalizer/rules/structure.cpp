// The structural shape: each opcode says which lanes go where.
#include "dag/formats.h"
#include "legalizer/rules/lane_loop.h"
#include "legalizer/rules/rules.h"
#include "legalizer/rules/scalable/scalable.h"
#include "legalizer/values/fold.h"

namespace lanefit {
namespace {

/// Joins pieces of any type, low bits first. For a `ppcf128` they come tail first.
[[gnu::noinline]] Val joinIntegers(Builder &b, Type type, llvm::ArrayRef<Val> given) {
  Vals pieces = hasLowHead(type, b.model.bigEndian) ? Vals{given[1], given[0]} : Vals(given);
  for (Val &piece : pieces)
    piece = b.bitcast(piece, piece.type.asInt());
  return b.fromFields(type.bits(), pieces);
}

[[gnu::noinline]] Val extractElement(Builder &b, const Inst &inst) {
  const bool isHigh = (inst.imm != 0) != hasLowHead(inst[0].type, b.model.bigEndian);
  const Val half = b.srl(b.bitcast(inst[0], inst[0].type.asInt()), isHigh ? inst.type.bits() : 0);
  return b.bitcast(b.narrow(half, inst.type.bits()), inst.type);
}

[[gnu::noinline]] Val vscale(Builder &b, const Inst &inst) {
  const auto factor = static_cast<int64_t>(inst.imm);
  if (b.model.minVScale == b.model.maxVScale)
    return b.mul(b.constant(inst.type, factor), b.constant(inst.type, b.model.minVScale));
  if (b.has(Op::VScale, inst.type))
    return {inst.type, b.nodes.internLeaf(Op::VScale, inst.type, inst.imm)};
  const Type own = b.partOf(inst.type);
  const Type type = b.has(Op::VScale, own) ? own : b.model.indexType;
  if (!b.has(Op::VScale, type))
    b.refuse("the target has no vscale");
  const bool fits = type.bits() >= inst.type.bits();
  const Val count{type, b.nodes.internLeaf(Op::VScale, type, fits ? inst.imm : 1)};
  return b.mul(b.zext(count, inst.type.bits()), b.constant(inst.type, fits ? 1 : factor));
}

[[gnu::noinline]] Val splice(Builder &b, Op op, Val x, Val y, Val offset) {
  const uint32_t lanes = x.type.lanes();
  const std::optional<uint32_t> count = b.numberOf(offset);
  if (x.type.isScalable())
    return b.emit(op, x.type, {x, y, offset});
  if (!count || *count > lanes)
    return spliceInMemory(b, op, concat(b, {x, y}), offset);
  const uint32_t skipped = op == Op::VectorSpliceLeft ? *count : lanes - *count;
  return joinRuns(b, x.type, {{x, skipped, lanes - skipped}, {y, 0, skipped}});
}

/// Restates the older splice and the `vp_` permutations as the splices that take a direction. A
/// mask only makes lanes poison, so it is left out.
[[gnu::noinline]] Val bySplices(Builder &b, const Inst &inst) {
  const Type index = slotOffsetType(b);
  const int64_t offset =
      inst.op == Op::VpSplice ? static_cast<int32_t>(inst.imm) : static_cast<int64_t>(inst.imm);
  const Val distance = b.constant(index, offset < 0 ? 0 - static_cast<uint64_t>(offset) : offset);
  if (inst.op == Op::VectorSplice)
    return splice(b, offset < 0 ? Op::VectorSpliceRight : Op::VectorSpliceLeft, inst[0], inst[1],
                  distance);
  // The lanes of the first vector that count move to its top.
  const Val length = b.zext(inst[inst.op == Op::VpSplice ? 3 : 2], index.bits());
  const Val gap = b.sub(b.scaled(index, inst.type, inst.type.lanes()), length);
  const Val raised = splice(b, Op::VectorSpliceRight, b.undef(inst.type), inst[0], gap);
  if (inst.op == Op::VpReverse)
    return b.op(Op::VectorReverse, raised);
  return splice(b, Op::VectorSpliceRight, raised, inst[1],
                offset < 0 ? distance : b.sub(length, distance));
}

[[gnu::noinline]] Val extendLowLanes(Builder &b, const Inst &inst) {
  const Val low = b.emit(Op::ExtractSubvector, inst.type.withElement(inst[0].type), inst[0], 0);
  const Fill fill = inst.op == Op::SignExtendVectorInReg ? Fill::Sign : Fill::Zero;
  return b.resize(low, inst.type.bits(), inst.op == Op::AnyExtendVectorInReg ? Fill::Any : fill);
}

Val lowerFixed(Builder &b, const Inst &inst) {
  const uint32_t lanes = inst.type.lanes();
  const auto at = static_cast<uint32_t>(inst.imm);
  switch (inst.op) {
  case Op::BuildVector:
  case Op::ScalarToVector:
    return fromLanes(b, inst.type, inst.args);
  case Op::StepVector:
    return b.makeChunks(inst.type, lanes, [&](uint32_t i) {
      return b.mul(b.constant(inst.type.element(), i), b.constant(inst.type.element(), inst.imm));
    });
  case Op::ExtractVectorElt:
    return extractAt(b, inst[0], inst[1]);
  case Op::InsertVectorElt:
    return insertAt(b, inst[0], inst[1], inst[2]);
  case Op::ConcatVectors:
    return concat(b, inst.args);
  case Op::ExtractSubvector:
    return joinRuns(b, inst.type, {{inst[0], at, lanes}});
  case Op::InsertSubvector:
    return withLanes(b, inst[0], at, inst[1]);
  case Op::VectorReverse:
    return pickLanes(b, inst[0], lanes, [&](int i) { return lanes - 1 - i; });
  case Op::VectorSpliceLeft:
  case Op::VectorSpliceRight:
    return splice(b, inst.op, inst[0], inst[1], inst[2]);
  default:
    b.refuse(llvm::Twine(name(inst.op)) + " has more operands or results than a request carries");
  }
}

/// One loop writes the operands' lanes to an array, woven or end to end, and another reads them
/// back in the other way.
Vals interleaveInLoop(Builder &b, Op op, llvm::ArrayRef<Val> args) {
  const Type type = args[0].type;
  const Type whole = withLaneCount(b, type, type.lanes() * args.size());
  LaneArray row = LaneArray::ofLanes(b, b.undef(whole));
  const auto place = [&](bool isWoven, size_t vector, Val lane) {
    lane = b.zext(lane, b.indexType(whole.lanes()).bits());
    if (isWoven)
      return b.add(times(b, lane, args.size()), b.constant(lane.type, vector));
    return b.add(lane, b.scaled(lane.type, type, static_cast<int64_t>(vector * type.lanes())));
  };
  const auto write = [&](Val index, llvm::ArrayRef<Val> lanes, llvm::ArrayRef<Val> state) {
    row.chain = state[0];
    for (size_t i = 0; i < lanes.size(); ++i)
      row.set(place(op == Op::VectorInterleave, i, index), lanes[i]);
    return Vals{row.chain};
  };
  row.chain = forEachLane(b, type, args, {}, Val(row.chain), write)[0];
  const auto read = [&](Val index, llvm::ArrayRef<Val>, llvm::ArrayRef<Val>) {
    Vals lanes;
    while (lanes.size() < args.size())
      lanes.push_back(row.get(place(op != Op::VectorInterleave, lanes.size(), index)));
    return lanes;
  };
  return forEachLane(b, type, {}, llvm::SmallVector<Type, 8>(args.size(), type), {}, read);
}

/// Whether a node on scalable vectors can be made as it is.
[[gnu::noinline]] bool isNativeScalable(Builder &b, const Inst &inst) {
  const auto isWhole = [&](Val arg) { return b.isLegal(arg.type) && !arg.isChunked(); };
  const bool extracts = inst.op == Op::ExtractVectorElt;
  const bool moves = inst.op == Op::ExtractSubvector || inst.op == Op::ConcatVectors;
  if (moves || !b.isLegal(inst.type) || !all_of(inst.args, isWhole))
    return false;
  if (inst.op == Op::VectorSpliceLeft || inst.op == Op::VectorSpliceRight)
    return hasSplice(b, inst.op, inst.type, inst[2]);
  const bool hasMask = info(inst.op).operands.find(role::Mask) != std::string_view::npos;
  return (!hasMask || b.target.compareResult(inst.type) == inst.type.asBool()) &&
         b.has(inst.op, extracts ? inst[0].type : inst.type);
}

} // namespace

Val concat(Builder &b, llvm::ArrayRef<Val> vectors, uint32_t lanes) {
  llvm::SmallVector<Run, 8> runs;
  const uint32_t each = vectors[0].type.lanes();
  for (const Val &vector : vectors)
    runs.push_back({vector, 0, each});
  const Type type = withLaneCount(b, vectors[0].type, each * runs.size());
  return type.isScalable() ? scalable::assemble(b, type, runs, lanes) : joinRuns(b, type, runs);
}

bool hasSplice(Builder &b, Op op, Type type, Val offset) {
  return b.has(op, type) && (b.constantOf(offset) || b.features(type)[feature::VariableSplice]);
}

Val lowerStructure(Builder &b, const Inst &inst) {
  if ((inst.op == Op::VScale || inst.op == Op::StepVector) &&
      inst.imm != factorIn(inst.type, inst.imm))
    return b.emit(inst.op, inst.type, {}, factorIn(inst.type, inst.imm));
  switch (inst.op) {
  case Op::Bitcast:
    return b.bitcast(inst[0], inst.type);
  case Op::BuildPair:
    return b.bitcast(joinIntegers(b, inst.type, inst.args), inst.type);
  case Op::ExtractElement:
    return extractElement(b, inst);
  case Op::SplatVector:
  case Op::VpSplat:
    return b.splat(inst.type, inst[0]);
  case Op::SplatVectorParts:
    return b.splat(inst.type, joinIntegers(b, inst.type, inst.args));
  case Op::VScale:
    return vscale(b, inst);
  case Op::VectorCompress:
    return compress(b, inst[0], inst[1], inst[2]);
  case Op::ActiveLaneMask:
  case Op::LoopDependenceWar:
  case Op::LoopDependenceRaw:
    return lowerLaneMask(b, inst);
  default:
    break;
  }
  const bool isScalable =
      inst.type.isScalable() || (!inst.args.empty() && inst[0].type.isScalable());
  if (isScalable && isNativeScalable(b, inst))
    return b.node(inst).value;
  if (inst.is(Op::AnyExtendVectorInReg, Op::ZeroExtendVectorInReg, Op::SignExtendVectorInReg))
    return extendLowLanes(b, inst);
  if (inst.is(Op::VectorSplice, Op::VpSplice, Op::VpReverse)) {
    const Val limited = scalable::limitedInOneChunk(b, inst);
    return limited ? limited : bySplices(b, inst);
  }
  return isScalable ? lowerScalableStructure(b, inst) : lowerFixed(b, inst);
}

Vals interleave(Builder &b, Op op, llvm::ArrayRef<Val> args) {
  const auto factor = static_cast<uint32_t>(args.size());
  const uint32_t lanes = args[0].type.lanes();
  if (b.choosesLoops() && args.size() > 1 && isLong(b, args[0].type) &&
      mayLoopOver(b, args[0], b.partOf(args[0].type)))
    return b.unrollOrLoop(
        llvm::SmallVector<Type, 16>(2 * args.size(), args[0].type),
        [&] { return interleave(b, op, args); }, [&] { return interleaveInLoop(b, op, args); });
  if (args[0].type.isScalable())
    return interleaveScalable(b, op, args);
  Vals results;
  for (uint32_t result = 0; result < factor; ++result)
    results.push_back(pickLanes(b, args, lanes, [&](int i) {
      const uint32_t at = result * lanes + i;
      return op == Op::VectorInterleave ? at % factor * lanes + at / factor : i * factor + result;
    }));
  return results;
}

} // namespace lanefit
