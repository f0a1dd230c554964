// Cuts a move into chunks, with their shares of its mask, length and addresses.
#include "legalizer/rules/memory/move.h"

namespace lanefit::memory {
namespace {

/// Points the move of one chunk at the next.
void advance(Builder &b, Move &part, const Move &whole, ChunkWalk &walk) {
  const Type offset = offsetType(whole);
  if (whole.mem.compressed) {
    const Val bytes = times(b, countLanes(b, enabledLanes(b, part), offset), whole.laneBytes());
    part.address = b.offset(part.address, bytes);
    keepAligned(part.mem, whole.laneBytes());
    forgetPlace(part.mem);
  } else if (whole.stride) {
    const Val stride = b.sext(whole.stride, offset.bits());
    const Val bytes = part.type.isScalable()
                          ? b.mul(stride, b.scaled(offset, part.type, part.type.lanes()))
                          : times(b, stride, part.type.lanes());
    part.address = b.offset(part.address, bytes);
    forgetPlace(part.mem);
  } else if (!whole.index) {
    walk.placeNext(part);
  }
}

} // namespace

Loaded moveInChunks(Builder &b, const Move &move, uint32_t lanes, llvm::ArrayRef<Val> indices,
                    ChunkRule rule) {
  const uint32_t total = move.type.lanes();
  const Val data = b.cut(move.data, lanes);
  const Val mask = b.cut(move.mask, lanes);

  Results results;
  Move part = move;
  part.reshape(move.type.withLanes(lanes));
  ChunkWalk walk(b, move, part);
  for (uint32_t first = 0, i = 0; first < total; first += lanes, ++i) {
    if (i != 0)
      advance(b, part, move, walk);
    part.data = b.chunkAt(data, i);
    part.mask = b.chunkAt(mask, i);
    part.index = move.index ? indices[i] : Val{};
    part.length = move.length ? b.chunkLength(move.length, move.type, lanes, i) : Val{};
    if (move.isOrdered() && i != 0)
      part.chain = results.takeChain();
    results.add(rule(part, std::min(lanes, total - first)));
  }
  return results.asChunks(b, move);
}

} // namespace lanefit::memory
