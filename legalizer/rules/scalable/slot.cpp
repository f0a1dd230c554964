// Scalable registers that no operation can make: through a stack slot, and often lane by lane.
#include "legalizer/rules/scalable/registers.h"

#include "llvm/Support/MathExtras.h"

namespace lanefit::scalable {
namespace {

/// Collects the bits in a byte, and stores that after each. On a big-endian target the first lane
/// is the highest bit, and the padding comes before it.
Val maskFromEachLane(Builder &b, Type type, LaneFunction scalar) {
  const Type byte = Type::integer(8);
  LaneSlot slot(b, withLaneCount(b, type.withElement(byte), type.storeBytes()),
                "the bits of a mask are collected in memory");
  const Val count = laneCount(b, type);
  const Val seven = b.constant(count.type, 7);
  const Val padding = b.model.bigEndian ? b.bitAnd(b.neg(count), seven) : b.constant(count.type, 0);
  const auto body = [&](Val lane, llvm::ArrayRef<Val> state) {
    const Val position = b.add(lane, padding);
    const Val within = b.bitAnd(position, seven);
    const Val startsByte = b.compare(Cond::EQ, within, b.constant(count.type, 0));
    const Val earlier = b.select(startsByte, b.constant(byte, 0), state[1]);
    const Val bit = b.zext(b.freeze(scalar(lane)), byte.bits());
    const Val bits =
        b.bitOr(earlier, b.shl(bit, b.model.bigEndian ? b.bitXor(within, seven) : within));
    return Vals{slot.put(state[0], b.srl(position, 3), bits), bits};
  };
  const Val chain = b.repeat(count, {slot.chain(), b.constant(byte, 0)}, body)[0];
  return load(b, type, {chain, slot.start().address, slotAccess(b, type, slot.start().align)})
      .value;
}

} // namespace

Val readLanes(Builder &b, const LaneSlot &slot, Type type, LaneFunction source) {
  // Only indices in one register will do: cutting them up could lead back here.
  const Type contents = slot.contents();
  const Type indices = type.withBits(countingBits(b, contents));
  if (type.bits() == contents.bits() && b.holding(indices) != Holding::Impossible &&
      b.isLegal(b.carrier(indices)) &&
      (b.has(Op::MaskedGather, type) || b.has(Op::VpGather, type))) {
    const uint64_t size = contents.element().storeBytes();
    const LaneSlot::Place base = slot.start();
    Access access{slot.chain(), base.address,
                  slotAccess(b, type, llvm::MinAlign(base.align, size))};
    access.mem.scale = static_cast<uint32_t>(size);
    access.mem.signedIndex = false;
    access.index = source(b.laneNumbers(b.carrier(indices)));
    return load(b, type, access).value;
  }
  // Unrolled, this asks for lanes that a small vscale does not have.
  const Val count = laneCount(b, contents);
  const Val last = b.sub(count, b.constant(count.type, 1));
  return fromEachLane(b, type, [&](Val lane) {
    const Val cell = slot.read(b.op(Op::UMin, source(lane), last));
    return b.bitcast(b.resize(cell, type.bits(), Fill::Any), type.element());
  });
}

Val fromScalars(Builder &b, Type type, llvm::ArrayRef<Val> scalars) {
  const uint32_t lanes = workingLanes(b, b.undef(type));
  const size_t count = llvm::divideCeil(type.lanes(), lanes);
  Vals values{b.undef(type.withLanes(lanes))};
  values.append(scalars.begin(), scalars.end());
  const auto rule = [&](llvm::ArrayRef<Val> registers, Type chunk) {
    const Type contents = withLaneCount(b, chunk.element(), count * mostLanes(b.model, chunk));
    LaneSlot slot(b, contents, "the lanes are collected in memory");
    slot.write(registers.drop_front(), slot.start());
    return slot.read(chunk, count, slot.start());
  };
  return b.fromChunks(type, onRegisters(b, values, rule, {.memory = true}));
}

Val fromEachLane(Builder &b, Type type, LaneFunction scalar) {
  const uint64_t most = mostLanes(b.model, type);
  if (type.isBool())
    return maskFromEachLane(b, type, scalar);
  const auto looped = [&] {
    return forEachLane(b, type, {}, type, {},
                       [&](Val lane, auto, auto) { return Vals{scalar(lane)}; })[0];
  };
  const auto unrolled = [&] {
    b.remark(Remark::Cost::Unrolled, "made for the greatest vscale, one lane at a time");
    Vals lanes;
    for (uint32_t i = 0; i < most; ++i)
      lanes.push_back(scalar(b.laneIndex(i)));
    return fromScalars(b, type, lanes);
  };
  return most > Type::MaxCount ? looped() : b.unrollOrLoop(type, unrolled, looped);
}

Vals throughSlot(Builder &b, llvm::ArrayRef<Val> registers, Type type, size_t count) {
  const Type from = registers[0].type;
  const bool truncates =
      type.bits() < from.bits() && b.target.hasTruncatingStore(from, from.withElement(type));
  const Type element = truncates ? type : from;
  const size_t lanes = std::max(registers.size() * from.lanes(), count * type.lanes());
  LaneSlot slot(b, withLaneCount(b, element, lanes),
                "no operation moves lanes between these registers");
  slot.write(registers, slot.start());

  if (type.bits() == element.bits() ||
      (type.bits() > element.bits() &&
       b.target.hasExtendingLoad(Fill::Any, type, type.withElement(element))))
    return slot.read(type, count, slot.start());
  Vals results;
  for (uint32_t i = 0; i < count; ++i)
    results.push_back(readLanes(b, slot, type, [&](Val lane) {
      return b.add(lane, b.scaled(lane.type, type, int64_t{i} * type.lanes()));
    }));
  return results;
}

} // namespace lanefit::scalable
