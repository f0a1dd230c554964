// `vector_compress` of scalable vectors.
#include "legalizer/rules/scalable/scalable.h"

namespace lanefit::scalable {
namespace {

Val compressRegister(Builder &b, Val x, Val mask, Val passThru) {
  return b.node(Op::VectorCompress, x.type, {x, b.condition(mask, x.type), passThru});
}

Val countSet(Builder &b, Val mask) {
  const Val ones = b.zext(mask, counters(b, mask.type).bits());
  return asIndex(b, b.emit(Op::ReduceAdd, ones.type.element(), {ones}));
}

/// Writes each lane at `position`, which moves on only past those that are enabled.
void writeEachLane(Builder &b, LaneSlot &slot, Val x, Val mask, Val position) {
  const Val count = laneCount(b, x.type);
  // What is written past the last enabled lane stands in for undefined lanes.
  const Val lanes = b.freeze(x);
  b.remark(Remark::Cost::Unrolled, "compressed for the greatest vscale, one lane at a time");
  for (uint64_t i = 0; i < mostLanes(b.model, x.type); ++i) {
    const Val number = b.constant(count.type, i);
    const Val exists = b.compare(Cond::ULT, number, count);
    const Val index = b.select(exists, number, b.constant(count.type, 0));
    const Val lane = extractElement(b, lanes, index);
    slot.write(lane, slot.at(position));
    position = b.add(position, asIndex(b, b.bitAnd(exists, extractElement(b, mask, index))));
  }
}

} // namespace

Val compress(Builder &b, Val x, Val mask, Val passThru) {
  const uint32_t lanes = workingLanes(b, x);
  const Type chunk = x.type.withLanes(lanes);
  const Vals chunks = b.chunks(x, lanes);
  const bool isOneNode =
      chunks.size() == 1 && hasMasked(b, Op::VectorCompress, registerType(b, chunk));
  // Otherwise addresses depend on the mask.
  Vals masks = b.chunks(isOneNode ? mask : b.freeze(mask), lanes);
  if (const uint32_t live = x.type.lanes() % lanes; live != 0)
    masks.back() = b.pad(masks.back(), live, b.constant(Type::integer(1), 0));

  if (isOneNode) {
    const Val rest = b.chunks(passThru, lanes)[0];
    const auto rule = [&](llvm::ArrayRef<Val> registers, Type type) {
      return Vals{hasMasked(b, Op::VectorCompress, type)
                      ? compressRegister(b, registers[0], masks[0], registers[1])
                      : scalable::compress(b, registers[0], masks[0], registers[1])};
    };
    return b.fromChunks(x.type, onRegisters(b, {chunks[0], rest}, rule));
  }

  // Each chunk is written just after the enabled lanes of those before it.
  Vals positions{b.laneIndex(0)};
  for (size_t i = 0; i + (isUndef(b, passThru) ? 1 : 0) < masks.size(); ++i)
    positions.push_back(b.add(positions.back(), countSet(b, masks[i])));
  const auto rule = [&](llvm::ArrayRef<Val> registers, Type type) {
    LaneSlot slot(b, withLaneCount(b, type, registers.size() * lanes + 1),
                  "compressed lanes move between registers");
    for (size_t i = 0; i < registers.size(); ++i) {
      if (!hasMasked(b, Op::VectorCompress, type)) {
        writeEachLane(b, slot, registers[i], masks[i], positions[i]);
        continue;
      }
      const Val packed = compressRegister(b, registers[i], masks[i], b.undef(type));
      slot.write(packed, slot.at(positions[i]));
    }
    return slot.read(type, registers.size(), slot.start());
  };
  // The lanes past the enabled ones have junk in all bits, so no fill may be claimed for them.
  const Vals packed = onRegisters(b, chunks, rule, {.memory = true, .keepsFill = false});
  const Val result = b.fromChunks(x.type, packed);
  if (isUndef(b, passThru))
    return result;
  return b.select(b.lanesBelow(x.type, positions.back()), result, passThru);
}

} // namespace lanefit::scalable
