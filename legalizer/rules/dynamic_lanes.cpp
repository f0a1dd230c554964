// Moves within fixed vectors whose lanes are known only at run time.
#include "legalizer/rules/access.h"
#include "legalizer/rules/rules.h"
#include "legalizer/values/registers.h"

#include "legalizer/rules/lane_loop.h"
#include "legalizer/rules/sizes.h"
#include "llvm/Support/MathExtras.h"

namespace lanefit {
namespace {

/// Up to this many candidates, choosing among them is cheaper than a trip through memory.
constexpr uint32_t MostSelects = 4;
constexpr std::string_view ChosenLate = "the lane is chosen at run time among several registers";

/// A slot for this many lanes of `element`, each in a power of two bytes.
LaneSlot slotFor(Builder &b, Type element, uint64_t lanes, std::string_view reason) {
  const uint32_t bits = std::bit_ceil(std::max(element.bits(), 8U));
  return {b, withLaneCount(b, bits == element.bits() ? element : Type::integer(bits), lanes),
          reason};
}

/// The place of a lane among the first `count`, which cannot leave them whatever the input was.
LaneSlot::Place clamped(Builder &b, const LaneSlot &slot, Val lane, uint64_t count) {
  const Val number = b.freeze(b.zext(lane, slotOffsetType(b).bits()));
  const Val last = b.constant(number.type, count - 1);
  return slot.at(b.op(llvm::isPowerOf2_64(count) ? Op::And : Op::UMin, number, last));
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

/// Puts `passThru` after the lanes that a compression kept. What is there now may be poison.
Val fillRest(Builder &b, Val packed, Val kept, Val passThru) {
  if (const Val rest = b.asLazy(passThru); rest.isUndef())
    return rest.isPoison() ? packed : b.freeze(packed);
  return b.select(b.lanesBelow(packed.type, kept), packed, passThru);
}

} // namespace

// Each lane is written where those that were kept so far end.
Val compressInLoop(Builder &b, Val vector, Val mask, Val passThru) {
  LaneArray packed(b, b.undef(vector.type));
  const auto body = [&](Val, llvm::ArrayRef<Val> lanes, llvm::ArrayRef<Val> state) {
    const Val chain = packed.put(state[0], state[1], lanes[0]);
    return Vals{chain, b.add(state[1], b.zext(b.freeze(lanes[1]), state[1].type.bits()))};
  };
  const Vals end = forEachLane(b, vector.type, {vector, mask}, {},
                               {b.entry(), b.constant(b.indexType(vector.type.lanes()), 0)}, body);
  return fillRest(b, packed.whole(end[0]), end[1], passThru);
}

Val extractAt(Builder &b, Val vector, Val index) {
  const Type element = vector.type.element();
  const uint32_t lanes = vector.type.lanes();
  if (const auto known = b.constantOf(index))
    return known->ult(lanes) ? b.lane(vector, static_cast<uint32_t>(known->getZExtValue()))
                             : b.undef(element);
  if (lanes == 1 || b.asLazy(vector).isLazy())
    return b.lane(b.asLazy(vector), 0);
  if (const Val reg = indexableRegister(b, vector, Op::ExtractVectorElt))
    return b.narrow(extractLane(b, reg, index), element.bits());
  if (lanes <= MostSelects || element.isPointer()) {
    index = b.zext(index, b.indexType(lanes).bits());
    Val chosen = b.lane(vector, 0);
    for (uint32_t i = 1; i < lanes; ++i) {
      const Val matches = b.compare(Cond::EQ, index, b.constant(index.type, i));
      chosen = b.select(matches, b.lane(vector, i), chosen);
    }
    return chosen;
  }
  LaneSlot slot = slotFor(b, element, lanes, ChosenLate);
  slot.write(vector, slot.start());
  return slot.read(element, 1, clamped(b, slot, index, lanes))[0];
}

Val insertAt(Builder &b, Val vector, Val element, Val index) {
  const Type type = vector.type;
  const uint32_t lanes = type.lanes();
  const auto known = lanes == 1 ? llvm::APInt(1, 0) : b.constantOf(index);
  if (known && known->uge(lanes))
    return b.undef(type);
  if (known)
    return withLanes(b, vector, static_cast<uint32_t>(known->getZExtValue()), element);
  index = b.zext(index, b.indexType(lanes).bits());
  if (const Val reg = indexableRegister(b, vector, Op::InsertVectorElt)) {
    const Val lane =
        laneOperand(b, type.isInt() ? b.resize(element, reg.type.bits(), Fill::Any) : element);
    const Val changed = b.node(Op::InsertVectorElt, reg.type, {reg, lane, index});
    return b.fromChunks(type, b.narrow(changed, type.bits()));
  }
  const uint32_t each = b.chunkLanes(type);
  const bool comparesWhole = each != Builder::Scalars && type.bits() >= 8 &&
                             b.has(Op::SetCC, b.registerFor(type.withLanes(each)));
  if (lanes <= MostSelects || type.isPointer() || (comparesWhole && lanes <= each * MostSelects)) {
    const uint32_t bits = comparesWhole && llvm::isUIntN(std::min(type.bits(), 32U), lanes)
                              ? type.bits()
                              : index.type.bits();
    const Val wanted = b.splat(type, b.zext(index, bits));
    const Val matches = b.compare(Cond::EQ, b.laneNumbers(wanted.type), wanted);
    return b.select(matches, b.splat(type, element), vector);
  }
  LaneSlot slot = slotFor(b, type.element(), lanes, ChosenLate);
  slot.write(vector, slot.start());
  slot.write(element, clamped(b, slot, index, lanes));
  return slot.read(type, 1, slot.start())[0];
}

Val compress(Builder &b, Val vector, Val mask, Val passThru) {
  const Type type = vector.type;
  const uint32_t each = b.chunkLanes(type);
  const Type reg = each == Builder::Scalars ? Type() : type.withLanes(each);
  const bool native = reg && b.has(Op::VectorCompress, reg) && b.hasBooleans(reg) &&
                      b.holding(reg.asBool()) != Holding::Impossible;
  const uint32_t lanes = native ? each : Builder::Scalars;
  const Vals chunks = b.chunks(vector, lanes);
  Vals masks = b.chunks(mask, lanes);
  if (native)
    masks.back() =
        b.pad(masks.back(), (type.lanes() - 1) % each + 1, b.constant(Type::integer(1), 0));
  const auto squeeze = [&](size_t i, Val rest) {
    return b.node(Op::VectorCompress, reg, {chunks[i], b.condition(masks[i], reg), rest});
  };
  if (native && chunks.size() == 1)
    return b.fromChunks(type, squeeze(0, b.chunks(passThru, lanes)[0]));

  // Each piece is written where the lanes that were kept so far end, over the last one's junk.
  LaneSlot slot = slotFor(b, type.element(), chunks.size() * std::max(lanes, 1U),
                          "where a lane goes depends on the mask");
  Val kept = b.constant(slotOffsetType(b), 0);
  for (size_t i = 0; i < chunks.size(); ++i) {
    const Val piece = native ? squeeze(i, b.undef(reg)) : chunks[i];
    slot.write(piece, slot.at(kept));
    const Val flags = b.freeze(masks[i]);
    const uint32_t bits = native ? std::max(reg.bits(), 16U) : kept.type.bits();
    const Val ones = b.zext(flags, bits);
    const Val count = native ? b.emit(Op::ReduceAdd, ones.type.element(), ones) : ones;
    kept = b.add(kept, b.zext(count, kept.type.bits()));
  }
  return fillRest(b, slot.read(type, 1, slot.start())[0], kept, passThru);
}

Val window(Builder &b, Type type, Val source, Val from, bool reversed) {
  const uint32_t lanes = source.type.lanes();
  const int64_t margin = type.lanes();
  from = b.sext(from, slotOffsetType(b).bits());
  if (reversed) {
    source = b.op(Op::VectorReverse, source);
    from = b.sub(b.constant(from.type, lanes - 1), from);
  }
  if (const auto known = b.constantOf(from))
    return pickLanes(b, source, type.lanes(), [&](int i) {
      return (*known + i).ult(lanes) ? static_cast<int64_t>((*known + i).getZExtValue()) : -1;
    });
  LaneSlot slot =
      slotFor(b, type.element(), lanes + 2 * margin, "the lanes move by a run-time distance");
  const Val first = b.constant(from.type, margin);
  slot.write(source, slot.at(first));
  return slot.read(type, 1, clamped(b, slot, b.add(from, first), lanes + margin + 1))[0];
}

} // namespace lanefit
