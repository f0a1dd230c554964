// Scalable vectors that no node can move as they are. Their lanes cannot be listed, so it is the
// element that is made simpler, and strides or indices that keep the lanes apart.
#include "legalizer/rules/memory/move.h"

namespace lanefit::memory {
namespace {

/// For each lane, how many lanes before it are set: a prefix sum in doubling steps.
Val ranks(Builder &b, Val mask) {
  const uint64_t most = mostLanes(b.model, mask.type);
  const Type number = b.model.indexType;
  const Val ones = b.zext(mask, 32);
  const Val zero = b.constant(ones.type, 0);
  const Val lanes = b.scaled(number, mask.type, mask.type.lanes());
  Val sums = ones;
  for (uint64_t step = 1; step < most; step *= 2) {
    Val distance = b.constant(number, step);
    if (step > uint64_t{mask.type.lanes()} * b.model.minVScale)
      distance = b.op(Op::UMin, distance, lanes);
    sums = b.add(sums, b.emit(Op::VectorSpliceRight, ones.type, {zero, sums, distance}));
  }
  return b.sub(sums, ones);
}

/// An expanding load gathers from the rank of each lane, and a compressing store scatters there.
Loaded moveByRank(Builder &b, Move move) {
  move.index = ranks(b, enabledLanes(b, move));
  move.mem.compressed = false;
  move.mem.scale = static_cast<uint32_t>(move.laneBytes());
  move.mem.scaledIndex = move.mem.scale != 1;
  move.mem.signedIndex = true;
  keepAligned(move.mem, move.laneBytes());
  forgetPlace(move.mem);
  return perform(b, move);
}

/// Whether two lanes of a gather or strided move can share some of their bytes but not all.
bool mayStraddle(Builder &b, const Move &move) {
  const uint64_t size = move.laneBytes();
  if (move.mem.align() >= size)
    return false;
  if (move.index)
    return move.mem.scale < size;
  const auto known = b.constantOf(move.stride);
  return !known || (!known->isZero() && known->abs().ult(size));
}

/// Whether strided or gathering nodes can move the lanes in fields of this many bytes.
bool hasFields(Builder &b, Move move, uint64_t bytes) {
  move.mem.compressed = false;
  move = withStride(b, move);
  keepAligned(move.mem, bytes);
  const Type field = move.type.withBits(static_cast<uint32_t>(bytes * 8));
  return move.laneBytes() % bytes == 0 && hasMaskedAs(b, move, field);
}

/// Unrolls chunk by chunk, so that each lane is put into or taken from one register.
Loaded unrollChunks(Builder &b, const Move &move) {
  if (b.choosesLoops())
    return unrollOrLoop(
        b, move, [&] { return unrollChunks(b, move); }, [&] { return moveInLoop(b, move); });
  uint32_t lanes = b.chunkLanes(move.type);
  if (move.index)
    lanes = std::min(lanes, b.chunkLanes(move.index.type));
  const auto isHeld = [&](Type type) {
    return !type || b.holding(type.withLanes(lanes)) != Holding::Impossible;
  };
  if (lanes >= move.type.lanes() || uint64_t{lanes} * b.model.maxVScale > MostUnrolledLanes ||
      !isHeld(move.type) || !isHeld(move.index.type) || !isHeld(move.mask.type))
    return moveEachLane(b, move);
  const Vals indices = move.index ? b.chunks(move.index, lanes) : Vals{};
  return moveInChunks(b, move, lanes, indices, [&](Move chunk, uint32_t live) {
    if (!chunk.length)
      chunk.length = b.scaled(b.model.indexType, chunk.type, live);
    return moveEachLane(b, chunk);
  });
}

} // namespace

Loaded moveScalable(Builder &b, const Move &move) {
  if (move.changesWidth() || move.type.bits() % 8 != 0)
    return moveUnextended(b, move, !move.changesWidth());

  const bool hasAny = hasFields(b, move, 1) || hasFields(b, move, 2) || hasFields(b, move, 4) ||
                      hasFields(b, move, 8);
  if (!move.type.isInt() && (hasAny || hasMaskedAs(b, move, move.type.asInt())))
    return moveAsInteger(b, move);
  if (!hasAny)
    return unrollChunks(b, move);
  if (move.mem.compressed)
    return moveByRank(b, move);
  const Move spaced = withStride(b, move);
  // Of two lanes that straddle, the later must win every byte, which field by field it would not.
  return move.isStore && mayStraddle(b, spaced) ? unrollChunks(b, move) : moveFields(b, spaced);
}

} // namespace lanefit::memory
