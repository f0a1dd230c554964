// Where the parts of a move lie, and which of its lanes take part.
#include "legalizer/rules/memory/move.h"

namespace lanefit::memory {

void ChunkWalk::placeScalable(Move &part) {
  if (!step)
    step = b.scaled(offsetType(whole), whole.type, static_cast<int64_t>(bytes));
  part.address = b.offset(part.address, step);
  part.mem.alignLog2 = whole.mem.alignLog2;
  keepAligned(part.mem, passed);
  forgetPlace(part.mem);
}

Move withStride(Builder &b, Move move) {
  if (move.isContiguous()) {
    move.stride = b.constant(offsetType(move), move.laneBytes());
    keepAligned(move.mem, move.laneBytes());
    forgetPlace(move.mem);
  }
  return move;
}

Val laneOffsets(Builder &b, const Move &move) {
  const uint32_t bits = move.address.type.bits();
  if (move.index) {
    const Fill fill = move.mem.signedIndex ? Fill::Sign : Fill::Zero;
    return times(b, b.resize(toInteger(b, move.index), bits, fill), move.mem.scale);
  }
  const Type type = move.type.withBits(bits);
  const Val stride = b.sext(move.stride, bits);
  if (const auto known = b.constantOf(stride); known && bits <= 64 && !known->isZero())
    return b.emit(Op::StepVector, type, {}, static_cast<uint64_t>(known->getSExtValue()));
  const Val numbers = b.laneNumbers(type);
  return b.mul(numbers, b.splat(type, stride));
}

Val legalNumber(Builder &b, Val x, Fill fill) {
  if (b.isLegal(x.type))
    return x;
  const Type wide = b.carrier(x.type);
  return b.resize(x, (b.isLegal(wide) ? wide : b.limbType(wide)).bits(), fill);
}

Val passThrough(Builder &b, const Move &move, Val value) {
  if (!move.data || !move.isPredicated() || move.data == b.undef(move.type))
    return value;
  return b.select(enabledLanes(b, move), value, move.data);
}

} // namespace lanefit::memory
