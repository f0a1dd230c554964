// Moves whose lanes are known only at run time.
#include "legalizer/rules/rules.h"
#include "legalizer/rules/scalable/registers.h"
#include "legalizer/values/registers.h"

#include "llvm/Support/MathExtras.h"

namespace lanefit {
namespace {

/// Up to this many candidates, choosing among them is cheaper than a trip through memory.
constexpr uint32_t MostSelects = 4;

/// Whether that is the only way, or the better one.
bool takesSelects(const Builder &b, Type vector) {
  return vector.lanes() <= MostSelects || (vector.isPointer() && b.target.logicalPointers);
}

/// The register of a vector that is held in just one, if the target can index it.
Val indexableRegister(Builder &b, Val vector, Op op) {
  const uint32_t lanes = b.chunkLanes(vector.type);
  if (lanes < vector.type.lanes())
    return {};
  const uint32_t held = b.chunkLanes(vector);
  const Val chunk = b.chunks(vector, held >= vector.type.lanes() ? held : lanes)[0];
  const Val reg = chunk.type.isInt() ? b.resize(chunk, b.carrier(chunk).bits(), Fill::Any) : chunk;
  const bool isHad = b.has(op, reg.type) && b.features(reg.type)[feature::VariableLane];
  return isHad && hasScalarLanes(b, reg.type) ? reg : Val{};
}

/// Whether the target compresses chunks with these lanes.
bool compressesChunks(Builder &b, Type type, uint32_t lanes) {
  const Type chunk = type.withLanes(lanes);
  return lanes != Builder::Scalars && b.holding(chunk.asBool()) != Holding::Impossible &&
         scalable::hasMasked(b, Op::VectorCompress, scalable::registerType(b, chunk));
}

Val compressChunk(Builder &b, Val chunk, Val mask, Val rest) {
  const auto rule = [&](llvm::ArrayRef<Val> regs, Type type) {
    return Vals{b.node(Op::VectorCompress, type, {regs[1], b.condition(mask, type), regs[2]})};
  };
  // The undefined chunk asks for the usual registers, whichever the others lie in.
  return scalable::onRegisters(b, {b.undef(chunk.type), chunk, rest}, rule)[0];
}

/// Writes each lane that is set over the next of those that are passed through.
Val compressInLoop(Builder &b, Val vector, Val mask, Val passThru) {
  LaneArray packed = LaneArray::ofLanes(b, passThru);
  const auto body = [&](Val, llvm::ArrayRef<Val> lanes, llvm::ArrayRef<Val> state) {
    const Val flag = b.freeze(lanes[1]);
    packed.chain = state[0];
    packed.set(state[1], b.select(flag, lanes[0], packed.get(state[1])));
    return Vals{packed.chain, b.add(state[1], b.zext(flag, state[1].type.bits()))};
  };
  const Val none = b.constant(slotOffsetType(b), 0);
  packed.chain = forEachLane(b, vector.type, {vector, mask}, {}, {packed.chain, none}, body)[0];
  return packed.whole(vector.type);
}

} // namespace

Val clampedLane(Builder &b, Val index, Type vector) {
  const Val number = b.freeze(b.zext(index, slotOffsetType(b).bits()));
  const Val last = b.sub(b.scaled(number.type, vector, vector.lanes()), b.constant(number.type, 1));
  const bool wraps = !vector.isScalable() && llvm::isPowerOf2_32(vector.lanes());
  return b.op(wraps ? Op::And : Op::UMin, number, last);
}

[[gnu::noinline]] static Val extractAtRunTime(Builder &b, Val vector, Val index) {
  const Type element = vector.type.element();
  const uint32_t lanes = vector.type.lanes();
  if (lanes == 1 || b.asLazy(vector).isLazy())
    return b.lane(b.asLazy(vector), 0);
  if (const Val reg = indexableRegister(b, vector, Op::ExtractVectorElt))
    return b.narrow(extractLane(b, reg, index), element.bits());
  if (takesSelects(b, vector.type)) {
    index = b.zext(index, b.indexType(lanes).bits());
    Val chosen = b.lane(vector, 0);
    for (uint32_t i = 1; i < lanes; ++i) {
      const Val matches = b.compare(Cond::EQ, index, b.constant(index.type, i));
      chosen = b.select(matches, b.lane(vector, i), chosen);
    }
    return chosen;
  }
  std::shared_ptr<LaneArray> array = b.copyInMemory(vector).array;
  if (!array)
    array = std::make_shared<LaneArray>(LaneArray::ofLanes(b, vector));
  b.copyInMemory(vector).array = array;
  return array->get(clampedLane(b, index, vector.type));
}

Val extractAt(Builder &b, Val vector, Val index) {
  const std::optional<uint32_t> lane = b.numberOf(index);
  return !lane                         ? extractAtRunTime(b, vector, index)
         : *lane < vector.type.lanes() ? b.lane(vector, *lane)
                                       : b.undef(vector.type.element());
}

Val insertAt(Builder &b, Val vector, Val element, Val index) {
  const Type type = vector.type;
  const uint32_t lanes = type.lanes();
  if (const std::optional<uint32_t> lane = lanes == 1 ? 0 : b.numberOf(index))
    return *lane < lanes ? withLanes(b, vector, *lane, element) : b.undef(type);
  index = b.zext(index, b.indexType(lanes).bits());
  if (const Val reg = indexableRegister(b, vector, Op::InsertVectorElt)) {
    const Val lane = type.isInt() ? b.resize(element, reg.type.bits(), Fill::Any) : element;
    return b.fromChunks(type, b.narrow(insertLane(b, reg, lane, index), type.bits()));
  }
  const uint32_t each = b.chunkLanes(type);
  const bool comparesWhole = each != Builder::Scalars && type.bits() >= 8 &&
                             b.has(Op::SetCC, b.registerFor(type.withLanes(each)));
  if (takesSelects(b, type) || (comparesWhole && lanes <= each * MostSelects)) {
    const uint32_t bits = comparesWhole && llvm::isUIntN(std::min(type.bits(), 32U), lanes)
                              ? type.bits()
                              : index.type.bits();
    const Val wanted = b.splat(type, b.zext(index, bits));
    const Val matches = b.compare(Cond::EQ, b.laneNumbers(wanted.type), wanted);
    return b.select(matches, b.splat(type, element), vector);
  }
  LaneArray array = LaneArray::ofLanes(b, vector);
  array.set(clampedLane(b, index, type), element);
  return array.whole(type);
}

Val compress(Builder &b, Val vector, Val mask, Val passThru) {
  const Type type = vector.type;
  if (b.choosesLoops())
    return b.unrollOrLoop(
        {type, type, mask.type}, [&] { return compress(b, vector, mask, passThru); },
        [&] { return compressInLoop(b, vector, mask, passThru); });
  const uint32_t usual = storedLanes(b, b.undef(type));
  const bool isNative = compressesChunks(b, type, usual);
  const uint32_t lanes = isNative || type.isScalable() ? usual : Builder::Scalars;
  const Vals chunks = b.chunks(vector, lanes);
  Vals masks = b.chunks(mask, lanes);
  if (lanes != Builder::Scalars)
    masks.back() =
        b.pad(masks.back(), (type.lanes() - 1) % lanes + 1, b.constant(Type::integer(1), 0));
  if (isNative && chunks.size() == 1)
    return b.fromChunks(type, compressChunk(b, chunks[0], masks[0], b.chunks(passThru, lanes)[0]));

  // Each piece is written where the lanes that were kept so far end, over the last one's junk.
  LaneArray packed(b, b.undef(type), usual, type.isScalable() ? 1 : 0);
  const Val length = type.isScalable() ? laneCount(b, chunks[0].type) : Val{};
  Val kept = b.constant(slotOffsetType(b), 0);
  for (const auto [chunk, flags] : llvm::zip_equal(chunks, masks)) {
    if (isNative) {
      packed.set(kept, compressChunk(b, chunk, flags, b.undef(chunk.type)));
      kept = b.add(kept, countLanes(b, b.freeze(flags), kept.type));
    }
    for (uint32_t i = 0; !isNative && i < mostLanes(b.model, chunk.type); ++i) {
      const Val flag = enabledLanes(b, {}, b.lane(flags, i), length, b.laneIndex(i));
      packed.set(kept, b.lane(chunk, i));
      kept = b.add(kept, b.zext(b.freeze(flag), kept.type.bits()));
    }
  }
  // What lies after the lanes that were kept may be poison.
  const Val result = packed.whole(type);
  if (const Val rest = b.asLazy(passThru); rest.isUndef())
    return rest.isPoison() ? result : b.freeze(result);
  return b.select(b.lanesBelow(type, kept), result, passThru);
}

Val spliceInMemory(Builder &b, Op op, Val both, Val offset) {
  const Type type = both.type.withLanes(both.type.lanes() / 2);
  const Val total = b.scaled(slotOffsetType(b), type, type.lanes());
  // An offset out of range gives poison, and must not fault.
  offset = b.zext(offset, total.type.bits());
  const std::optional<llvm::APInt> known = b.constantOf(offset);
  if (!known || known->ugt(uint64_t{type.lanes()} * b.model.minVScale))
    offset = b.op(Op::UMin, b.freeze(offset), total);
  const Val first = op == Op::VectorSpliceLeft ? offset : b.sub(total, offset);
  const auto straight = [&] {
    const uint32_t lanes = storedLanes(b, both);
    return LaneArray(b, both, lanes, type.lanes() % std::max(lanes, 1U)).whole(type, first);
  };
  return b.unrollOrLoop({type, both.type}, straight, [&] {
    LaneArray array = LaneArray::ofLanes(b, both);
    return forEachLane(b, type, {}, type, {}, [&](Val index, auto, auto) {
      return Vals{array.get(b.add(first, b.zext(index, first.type.bits())))};
    })[0];
  });
}

} // namespace lanefit
