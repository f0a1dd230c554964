// Putting a scalable vector together from runs of others.
#include "legalizer/rules/scalable/scalable.h"

#include "legalizer/values/last_resorts.h"

#include "llvm/ADT/STLExtras.h"

#include <numeric>

namespace lanefit::scalable {
namespace {

/// The share of a run that falls into one chunk of the result.
struct Share {
  llvm::ArrayRef<Val> source; ///< In the chunks that it is held in.
  uint32_t first;             ///< In the source.
  uint32_t position;          ///< In the chunk of the result.
  uint32_t count;
  bool isUndefined = false;

  uint32_t held() const { return source[0].type.lanes(); }
};

/// The most lanes such that the chunk is a row of whole runs of its sources' chunks.
uint32_t tileLanes(Type chunk, llvm::ArrayRef<Share> shares) {
  uint32_t lanes = chunk.lanes();
  for (const Share &share : shares)
    lanes = std::gcd(std::gcd(lanes, share.position),
                     share.isUndefined ? 0 : std::gcd(share.held(), share.first));
  return lanes;
}

/// Lanes `first` up of a source, as a chunk; `first` is a multiple of its lanes.
Val tileOf(Builder &b, const Share &share, Type tile, uint32_t first) {
  const uint32_t held = share.held();
  return subchunk(b, share.source[first / held], tile.lanes(), first % held / tile.lanes());
}

Val tiled(Builder &b, Type chunk, llvm::ArrayRef<Share> shares, uint32_t lanes) {
  const Type tile = chunk.withLanes(lanes);
  Vals tiles(chunk.lanes() / lanes, b.undef(tile));
  for (const Share &share : shares)
    for (uint32_t i = 0; i < share.count; i += lanes)
      tiles[(share.position + i) / lanes] = tileOf(b, share, tile, share.first + i);
  return joinChunks(b, tiles);
}

/// Chunk `index` of a source when that is cut into chunks of this type.
Val alignedChunk(Builder &b, const Share &share, Type chunk, uint32_t index) {
  const uint32_t held = share.held();
  const uint32_t first = index * chunk.lanes();
  if (held % chunk.lanes() == 0)
    return tileOf(b, share, chunk, first);
  const auto total = static_cast<uint32_t>(held * share.source.size());
  if (chunk.lanes() % held == 0)
    return tiled(b, chunk, Share{share.source, first, 0, std::min(chunk.lanes(), total - first)},
                 held);
  return b.chunks(withPadding(b, share.source), chunk.lanes())[index];
}

/// A chunk that has the lanes of a share in their place, and junk around them.
Val slid(Builder &b, Type chunk, const Share &share) {
  const uint32_t lanes = chunk.lanes();
  const uint32_t offset = (share.first % lanes + lanes - share.position) % lanes;
  const uint32_t low = share.first / lanes;
  const uint32_t high = (share.first + share.count - 1) / lanes;
  const Val x = alignedChunk(b, share, chunk, low);
  if (offset == 0)
    return x;
  const Val y = high == low ? x : alignedChunk(b, share, chunk, high);
  return spliceChunks(b, Op::VectorSpliceLeft, x, y, b.scaled(b.model.indexType, chunk, offset));
}

/// Slides each share into place and selects among them.
Val merged(Builder &b, Type chunk, llvm::ArrayRef<Share> shares) {
  Val result = slid(b, chunk, shares[0]);
  for (const Share &share : shares.drop_front()) {
    const Val moved = slid(b, chunk, share);
    const Val start = b.scaled(b.model.indexType, chunk, share.position);
    result = b.select(b.lanesBelow(chunk, start), result, moved);
  }
  return result;
}

Val assembleChunk(Builder &b, Type chunk, llvm::ArrayRef<Share> shares) {
  llvm::SmallVector<Share, 4> defined(shares);
  llvm::erase_if(defined, [](const Share &x) { return x.isUndefined; });
  if (defined.empty())
    return b.undef(chunk);
  const uint32_t lanes = tileLanes(chunk, shares);
  // A tile takes a node to cut out, and a share about four to slide into place and select.
  size_t cuts = 0;
  for (const Share &share : defined)
    cuts += share.held() != lanes ? ceilDiv(share.count, lanes) : 0;
  if (b.holding(chunk.withLanes(lanes)) != Holding::Impossible && cuts + 2 <= 4 * defined.size())
    return tiled(b, chunk, defined, lanes);
  const Val result = merged(b, chunk, defined);
  // Junk stands in for the undefined lanes, and it may be poison.
  return defined.size() != shares.size() ? b.freeze(result) : result;
}

} // namespace

Val assemble(Builder &b, Type type, llvm::ArrayRef<Run> runs, uint32_t lanes) {
  if (lanes == 0)
    lanes = workingLanes(b, b.undef(type));
  if (const Val joined = joinWholeChunks(b, type, runs, lanes))
    return joined;
  const Type chunk = type.withLanes(lanes);
  // Cutting or sliding a chunk may take a loop for each.
  if (b.choosesLoops() && type.lanes() > lanes && !isBare(b, chunk))
    return b.unrollOrLoop(
        type, [&] { return assemble(b, type, runs, lanes); },
        [&] { return joinInMemory(b, type, runs, lanes); });
  llvm::SmallVector<Vals, 3> sources(runs.size());
  llvm::SmallVector<Share, 4> shares;
  Vals chunks;
  uint32_t position = 0;
  const auto finishChunk = [&] {
    chunks.push_back(assembleChunk(b, chunk, shares));
    shares.clear();
    position = 0;
  };

  for (size_t i = 0; i < runs.size(); ++i) {
    const Run &run = runs[i];
    if (run.source && run.count != 0)
      sources[i] = b.chunks(run.source, b.chunkLanes(run.source));
    for (uint32_t done = 0; done < run.count;) {
      const uint32_t count = std::min(run.count - done, lanes - position);
      if (run.source)
        shares.push_back({sources[i], run.first + done, position, count, isUndef(b, run.source)});
      done += count;
      position += count;
      if (position == lanes)
        finishChunk();
    }
  }
  while (chunks.size() * lanes < type.lanes())
    finishChunk();
  return b.fromChunks(type, chunks);
}

Val insertSubvector(Builder &b, Val whole, Val part, uint32_t first) {
  const uint32_t count = part.type.lanes();
  const uint32_t lanes = b.chunkLanes(whole);
  const Type chunk = whole.type.withLanes(lanes);
  if (count < lanes && lanes % count == 0 && first % count == 0 && b.isLegal(part.type) &&
      b.has(Op::InsertSubvector, chunk)) {
    Vals chunks = b.chunks(whole, lanes);
    Val &changed = chunks[first / lanes];
    changed = b.node(Op::InsertSubvector, chunk, {changed, part}, pack(uint64_t{first % lanes}));
    return b.fromChunks(whole.type, chunks);
  }
  const uint32_t end = first + count;
  return assemble(b, whole.type,
                  {{whole, 0, first}, {part, 0, count}, {whole, end, whole.type.lanes() - end}});
}

} // namespace lanefit::scalable
