// Plain loads and stores of vectors: one node for each chunk, and what can be had for the last.
#include "legalizer/rules/memory/move.h"

namespace lanefit::memory {
namespace {

/// Up to this many lanes are moved one by one as cheaply as by any other method.
constexpr uint32_t FewLanes = 3;

/// Moves a whole chunk in place of its first lanes, if that touches no byte that it must not.
std::optional<Loaded> tryWidened(Builder &b, const Move &move, uint32_t lanes, Carrier carrier) {
  if (!carrier || move.type.isScalable())
    return std::nullopt;
  const Type inMemory = move.mem.type.withLanes(lanes);
  const bool sameBytes = inMemory.storeBytes() == move.mem.type.storeBytes();
  // Big-endian packed lanes are counted from the other end, so more of them shift all.
  if ((move.isPacked() && b.model.bigEndian) ||
      !(sameBytes || mayOverread(b, move, inMemory.storeBytes())) ||
      !isAligned(b.model, inMemory, move.mem.align()))
    return std::nullopt;

  Move wide = move;
  wide.reshape(inMemory);
  if (move.isStore) {
    const Val zero = b.constant(move.type.element(), 0);
    wide.data = b.pad(b.chunkAt(b.cut(move.data, lanes), 0), move.type.lanes(), zero);
    return emitPlain(b, wide, carrier);
  }
  wide.mem.dereferenceable = wide.mem.invariant = false;
  const auto [value, chain] = emitPlain(b, wide, carrier);
  return Loaded{b.fromChunks(move.type, {value}), chain};
}

/// Whether one `vp_` node can move the bytes of a chunk, which need no alignment.
bool hasLengthAsBytes(Builder &b, const Move &move) {
  const Type bytes = withLaneCount(b, move.type.withBits(8), move.type.storeBytes());
  const Type part = b.findLayout(bytes).part;
  const Type chunk = bytes.withLanes(part.lanes());
  return part.isVector() && part.lanes() >= bytes.lanes() &&
         b.has(move.isStore ? Op::VpStore : Op::VpLoad, chunk) &&
         isAligned(b.model, chunk, move.mem.align());
}

/// Moves a chunk whose padding a length turns off.
[[gnu::noinline]] Loaded moveWithLength(Builder &b, const Move &move, Carrier carrier) {
  Move chunk = move;
  chunk.retype(carrier.type, b.chunkAt(b.cut(move.data, carrier.type.lanes()), 0));
  chunk.length = b.scaled(b.model.indexType, move.type, move.type.lanes());
  const auto [value, chain] = emitNode(b, move.isStore ? Op::VpStore : Op::VpLoad, chunk, carrier);
  return {value ? b.fromChunks(move.type, value) : value, chain};
}

/// Whether lanes of an odd width, which no node moves, are enough to be worth a shuffle of bytes.
bool prefersBytes(Builder &b, const Move &move) {
  return !llvm::isPowerOf2_64(move.type.bits()) && move.type.lanes() > FewLanes + 1 &&
         shufflesBytes(b, move);
}

/// For at most one chunk, which is short, misaligned or without a carrier.
[[gnu::noinline]] Loaded moveAwkward(Builder &b, const Move &move, uint32_t lanes,
                                     Carrier carrier) {
  if (const auto done = tryWidened(b, move, lanes, carrier))
    return *done;
  if (move.isPacked())
    return movePacked(b, move);
  const bool hasLength = carrier && b.target.mayMask(move.mem) &&
                         b.has(move.isStore ? Op::VpStore : Op::VpLoad, carrier.type);
  if (hasLength && !move.changesWidth()) {
    if (hasMisalignedLanes(move) && hasLengthAsBytes(b, move))
      return moveAsBytes(b, move);
    if (!hasMisalignedLanes(move) && carrier.type == move.type.withLanes(lanes) &&
        move.type.lanes() < lanes && b.hasBooleans(carrier.type) &&
        isAligned(b.model, carrier.type, move.mem.align()))
      return moveWithLength(b, move, carrier);
  }
  if (move.type.isScalable()) {
    if (!hasLength && b.isLegal(move.type) && !move.changesWidth() &&
        isAligned(b.model, move.type, move.mem.align()))
      return emitPlain(b, move, {move.type});
    const auto done = tryMasked(b, move, lanes);
    return done ? *done : moveMasked(b, move);
  }

  const bool isExact = carrier.type == move.mem.type.withLanes(lanes);
  const bool hasMask =
      carrier && b.has(move.isStore ? Op::MaskedStore : Op::MaskedLoad, carrier.type);
  const auto pieces = [&] {
    return isExact ? countPieces(b, move, carrier.type) : move.type.lanes();
  };
  if (hasLength || (hasMask && pieces() > 1))
    if (const auto done = tryMasked(b, move, lanes))
      return *done;
  if (isExact && move.type.lanes() > 1)
    return movePieces(b, move, carrier.type);
  if (move.type.lanes() <= FewLanes)
    return moveEachLane(b, move);
  if (move.changesWidth())
    return moveUnextended(b, move);
  if (prefersBytes(b, move))
    return moveAsBytes(b, move);
  const Type container = cheapest(
      b.vectorsLike(move.type), [&](Type reg) { return reg.lanes() >= move.type.lanes(); },
      std::mem_fn(&Type::lanes));
  return container ? movePieces(b, move, container) : moveEachLane(b, move);
}

/// `data` is cut into the chunks.
[[gnu::noinline, gnu::flatten]] Loaded moveEachChunk(Builder &b, const Move &move, uint32_t lanes,
                                                     Val data, Carrier carrier) {
  const uint32_t total = move.type.lanes();
  Move part = move;
  part.reshape(move.type.withLanes(lanes));
  // If the first chunk is aligned, then its size keeps the others so.
  const uint32_t regular =
      carrier && isAligned(b.model, part.mem.type, move.mem.align()) ? total / lanes : 0;
  ChunkWalk walk(b, move, part);
  const uint32_t count = ceilDiv(total, lanes);
  llvm::SmallVector<Value, 16> chains;
  Value *const chain = lengthen(chains, count);
  // For a chunk that is short, or that no plain node can move.
  const auto moveOdd = [&](uint32_t i) __attribute__((noinline)) {
    part.reshape(move.type.withLanes(std::min(lanes, total - i * lanes)));
    part.data = move.isStore ? b.fromChunks(part.type, b.chunkAt(data, i)) : Val{};
    const Loaded done = moveAwkward(b, part, lanes, carrier);
    chain[i] = done.chain.id();
    return done.value && count > 1 ? b.chunkAt(b.cut(done.value, lanes), 0) : done.value;
  };
  Val value;
  if (count == 1 && regular == 0) {
    value = moveOdd(0);
  } else if (move.isStore) {
    for (uint32_t i = 0; i < count; ++i) {
      if (i != 0)
        walk.placeNext(part);
      part.data = b.chunkAt(data, i);
      if (i < regular)
        chain[i] = emitStore(b, part, carrier).chain.id();
      else
        moveOdd(i);
    }
  } else {
    value = b.makeChunks(move.type, count, [&](uint32_t i) __attribute__((always_inline)) {
      if (i != 0)
        walk.placeNext(part);
      if (i >= regular)
        return moveOdd(i);
      const Loaded done = emitLoad(b, part, carrier);
      chain[i] = done.chain.id();
      return done.value;
    });
  }
  return {value, {Type::chain(), b.joinChains(chains)}};
}

inline Loaded moveChunks(Builder &b, const Move &move, uint32_t lanes, Val data, Carrier carrier) {
  const bool isShort = move.type.lanes() < lanes && data == move.data;
  return isShort ? moveAwkward(b, move, lanes, carrier)
                 : moveEachChunk(b, move, lanes, data, carrier);
}

/// Whether each chunk starts on a byte of its own.
inline bool cutsAtBytes(const DataModel &model, const Move &move, uint32_t lanes) {
  const Type inMemory = move.mem.type;
  return !move.isPacked() || lanes >= inMemory.lanes() ||
         (inMemory.withLanes(lanes).totalBits() % 8 == 0 &&
          (!model.bigEndian || inMemory.totalBits() % 8 == 0));
}

/// Stores a vector from the chunks that it is held in, where repacking it would cost more.
std::optional<Loaded> tryStoreAsHeld(Builder &b, const Move &move, uint32_t usual) {
  const uint32_t held = b.chunkLanes(move.data);
  const uint32_t total = move.type.lanes();
  if (held == Builder::Scalars) {
    if (move.isPacked() || total > FewLanes || (total == usual && total > 1))
      return std::nullopt;
    return moveScalars(b, move);
  }
  // A scalable mask that fills only part of its register is stored through a cast to bytes. That
  // cast may itself store the mask, so this would never end.
  const bool isPartOfMask = move.type.isScalable() && move.isPacked() && total < held;
  if (isPartOfMask || !cutsAtBytes(b.model, move, held))
    return std::nullopt;
  const Val data = b.cut(move.data, held);
  const Val first = b.chunkAt(data, 0);
  const Carrier carrier = findCarrier(b, move, first.type, first);
  if (!carrier)
    return std::nullopt;
  // One concatenation stands for a store and an address for each chunk that it joins.
  if (held < usual && held < total && carrier.type == first.type &&
      b.has(Op::ConcatVectors, move.type.withLanes(usual)) && total % usual == 0)
    return std::nullopt;
  return moveChunks(b, move, held, data, carrier);
}

} // namespace

Loaded moveWhole(Builder &b, const Move &move) {
  const uint32_t lanes = b.chunkLanes(move.type);
  if (move.isStore)
    if (const auto done = tryStoreAsHeld(b, move, lanes))
      return *done;
  if (lanes == Builder::Scalars) {
    if (move.isPacked())
      return movePacked(b, move);
    const bool bitsFitVectors = move.type.isFloat() && move.type.lanes() > FewLanes &&
                                b.chunkLanes(move.type.asInt()) != Builder::Scalars;
    const bool isSoft = move.type.isFloat() && !b.isLegal(move.type.element());
    return bitsFitVectors || isSoft ? moveAsInteger(b, move) : moveScalars(b, move);
  }

  const Type chunk = move.type.withLanes(lanes);
  const Carrier carrier = findCarrier(b, move, chunk);
  if (move.isPacked() && !(carrier && cutsAtBytes(b.model, move, lanes)))
    return movePacked(b, move);
  if (!carrier) {
    if (!move.type.isInt())
      return moveAsInteger(b, move);
    if (move.changesWidth())
      return moveUnextended(b, move);
    if (move.type.isScalable())
      return moveMasked(b, move);
    if (prefersBytes(b, move))
      return moveAsBytes(b, move);
  }
  return moveChunks(b, move, lanes, move.isStore ? b.cut(move.data, lanes) : Val{}, carrier);
}

} // namespace lanefit::memory
