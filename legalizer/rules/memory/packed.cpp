// Vectors whose lanes are not whole bytes. Memory holds them as one integer, padded with zeros to
// a whole byte at its top.
#include "legalizer/rules/memory/atomic.h"

#include "legalizer/values/permute.h"

#include "llvm/Support/MathExtras.h"

#include <numeric>

namespace lanefit::memory {
namespace {

/// A longer vector is moved in runs, so that its bits are far from the widest integer there can be.
constexpr uint64_t MostRunBits = 1U << 16;
/// This many lanes of any width end on a byte.
constexpr uint32_t LanesInGroup = 8;

/// Converts between a packed vector and the bytes that hold it in memory. A scalable vector is
/// lengthened until it ends on a byte, so it may have more bytes than memory does.
class ByteView {
public:
  ByteView(Builder &b, Type type) : b(b), type(type), padded(type) {
    if (type.isScalable()) {
      const uint32_t group = 8 / std::gcd(type.bits(), 8U);
      padded = withLaneCount(b, type, llvm::alignTo(type.lanes(), group));
    }
    bytes = withLaneCount(b, type.withBits(8), padded.storeBytes());
  }

  Type byteType() const { return bytes; }

  /// How many of the bytes are in memory; empty if all are.
  Val length() {
    if (padded == type)
      return {};
    const Val bits = totalBits();
    return b.srl(b.add(bits, b.constant(bits.type, 7)), 3);
  }

  Val toBytes(Val x) {
    if (type.totalBits() == bytes.totalBits())
      return b.bitcast(x, bytes);
    if (!type.isScalable())
      return b.bitcast(toStoredBits(b, x), bytes);
    const Val longer = b.emit(Op::InsertSubvector, padded, {b.constant(padded, 0), x}, 0);
    const Val stream = b.bitcast(longer, bytes);
    if (!b.model.bigEndian)
      return stream;
    const Val before = neighbours(Op::VectorSpliceRight, b.constant(bytes, 0), stream);
    return b.op(Op::Fshr, before, stream, leadingPad());
  }

  Val fromBytes(Val stream) {
    if (type.totalBits() == bytes.totalBits())
      return b.bitcast(stream, type);
    if (!type.isScalable())
      return fromStoredBits(b, toStoredBits(b, stream), type);
    if (b.model.bigEndian) {
      const Val after = neighbours(Op::VectorSpliceLeft, stream, b.constant(bytes, 0));
      stream = b.op(Op::Fshl, stream, after, leadingPad());
    }
    return b.emit(Op::ExtractSubvector, type, {b.bitcast(stream, padded)}, 0);
  }

private:
  Val totalBits() {
    return b.scaled(b.model.indexType, type, static_cast<int64_t>(type.totalBits()));
  }
  /// On a big-endian target the padding comes first. Funnel shifts take this modulo 8.
  Val leadingPad() { return b.splat(bytes, b.narrow(b.neg(totalBits()), 8)); }
  Val neighbours(Op splice, Val x, Val y) { return b.emit(splice, bytes, {x, y, b.laneIndex(1)}); }

  Builder &b;
  Type type;
  Type padded;
  Type bytes;
};

/// On a little-endian target, lanes that are added at the end leave the others where they are. With
/// enough of them to end on a byte, the vector and its bytes can be regrouped in registers.
Loaded moveLengthened(Builder &b, const Move &move) {
  const Type longer = withLaneCount(b, move.type, llvm::alignTo(move.type.lanes(), LanesInGroup));
  const Type allBytes = withLaneCount(b, longer.withBits(8), longer.storeBytes());
  const Type ownBytes = withLaneCount(b, allBytes, move.type.storeBytes());
  const auto recast = [&](Val x, Type from, Type to, Type kept) {
    const Val padded = b.emit(Op::InsertSubvector, from, {b.constant(from, 0), x}, 0);
    return b.emit(Op::ExtractSubvector, kept, {b.bitcast(padded, to)}, 0);
  };
  Move bytes = move;
  bytes.retype(ownBytes, move.isStore ? recast(move.data, longer, allBytes, ownBytes) : Val{});
  const auto [value, chain] = perform(b, bytes);
  return {value ? recast(value, allBytes, longer, move.type) : value, chain};
}

/// Whether that beats cutting the lanes from an integer, or joining them into one.
bool regroupsInVectors(Builder &b, const Move &move) {
  const Type type = move.type;
  return !b.model.bigEndian && type.bits() > 2 && type.bits() < 8 &&
         type.totalBits() > b.widestInteger().bits() && shufflesBytes(b, move) &&
         (move.isStore ? b.chunkLanes(move.data) : b.chunkLanes(type)) != Builder::Scalars;
}

/// Touches only the bytes that hold a bit of an enabled lane. A store keeps their other bits.
/// Unlike a plain access, this one must not spread poison over the whole vector.
Loaded moveEnabledBytes(Builder &b, const Move &move) {
  ByteView view(b, move.type);
  const Val enabled = enabledLanes(b, move);
  const Val bits = view.toBytes(b.sext(enabled, move.type.bits()));
  const Val zero = b.constant(bits.type, 0);

  Move bytes = move;
  bytes.isStore = false;
  bytes.retype(bits.type, zero);
  bytes.mask = b.compare(Cond::NE, bits, zero);
  bytes.length = {};
  const auto [old, chain] = perform(b, bytes);
  if (!move.isStore)
    return {passThrough(b, move, view.fromBytes(b.freeze(old))), chain};

  const Val fresh = view.toBytes(b.select(enabled, b.freeze(move.data), b.constant(move.type, 0)));
  bytes.isStore = true;
  bytes.chain = chain;
  bytes.data = b.bitOr(b.bitAnd(old, b.bitNot(bits)), fresh);
  return perform(b, bytes);
}

/// Expands or compresses in a stack slot with whole bytes for each lane.
Loaded moveCompressed(Builder &b, const Move &move) {
  const Type wide = move.type.withBits(static_cast<uint32_t>(move.laneBytes() * 8));
  const Val enabled = enabledLanes(b, move);
  Move dense = move;
  dense.mask = dense.data = {};
  dense.length = countLanes(b, enabled, b.indexType(move.type.lanes()));
  dense.mem.compressed = false;

  Access whole = freshSlot(b, wide, "lanes that share bytes cannot be compressed in place");
  Access sparse = whole;
  sparse.mask = enabled;
  sparse.mem.compressed = true;
  if (move.isStore) {
    whole.chain = store(b, b.zext(move.data, wide.bits()), sparse);
    dense.data = b.narrow(load(b, wide, whole).value, move.type.bits());
    return perform(b, dense);
  }
  const auto [value, chain] = perform(b, dense);
  sparse.chain = store(b, b.zext(value, wide.bits()), whole);
  sparse.passThru = b.undef(wide);
  return {passThrough(b, move, b.narrow(load(b, wide, sparse).value, move.type.bits())), chain};
}

/// Cuts a fixed vector into runs that end on bytes. The one that does not lies where the padding
/// is: last on a little-endian target, and first on a big-endian one.
Loaded moveInRuns(Builder &b, const Move &move) {
  const uint32_t total = move.type.lanes();
  const auto groups = static_cast<uint32_t>(MostRunBits / LanesInGroup / move.type.bits());
  const uint32_t each = std::max(groups, 1U) * LanesInGroup;
  const Val mask = move.isPredicated() ? enabledLanes(b, move) : Val{};
  llvm::SmallVector<Run, 8> runs;
  Vals chains;
  uint64_t passed = 0;
  for (uint32_t first = 0, count = 0; first < total; first += count) {
    const uint32_t left = total - first;
    count = b.model.bigEndian ? (left - 1) % each + 1 : std::min(left, each);
    const auto share = [&](Val x) {
      return x ? joinRuns(b, x.type.withLanes(count), {{x, first, count}}) : x;
    };
    Move part = move;
    part.retype(move.type.withLanes(count), share(move.data));
    part.mask = share(mask);
    part.length = {};
    place(b, part, move, passed);
    passed += part.type.storeBytes();
    const auto [value, chain] = movePacked(b, part);
    runs.push_back({value, 0, count});
    chains.push_back(chain);
  }
  return {move.isStore ? Val{} : joinRuns(b, move.type, runs), b.join(chains)};
}

/// Moves the scalar `lane`, which starts `skip` bits into the byte at its address, as a field of
/// the bytes that it touches.
Loaded moveAmongBytes(Builder &b, const Move &lane, Val skip) {
  const uint32_t bits = lane.mem.type.bits();
  const uint32_t count = ceilDiv(bits + 7, 8);
  const Type window = Type::integer(count * 8);
  const auto placeOf = [&](uint32_t i) { return 8 * (b.model.bigEndian ? count - 1 - i : i); };
  const Val shift =
      b.model.bigEndian ? b.sub(b.constant(skip.type, window.bits() - bits), skip) : skip;

  llvm::SmallVector<Move, 2> bytes(count, lane);
  Val old = b.constant(window, 0);
  Vals chains;
  for (auto [i, byte] : llvm::enumerate(bytes)) {
    const auto first = static_cast<uint32_t>(i * 8);
    byte.isStore = false;
    byte.retype(Type::integer(8), b.constant(Type::integer(8), 0));
    byte.address = b.offset(lane.address, static_cast<int64_t>(i));
    keepAligned(byte.mem, 1);
    if (first >= bits)
      byte.mask =
          b.bitAnd(lane.mask, b.compare(Cond::UGT, skip, b.constant(skip.type, first - bits)));
    const auto [value, chain] = perform(b, byte);
    old = b.bitOr(old, b.shl(b.zext(b.freeze(value), window.bits()), placeOf(first / 8)));
    chains.push_back(chain);
  }
  const Val loaded = b.join(chains);
  if (!lane.isStore) {
    const Val value =
        b.resize(b.narrow(b.srl(old, shift), bits), lane.type.bits(), lane.extension());
    return {lane.data ? b.select(lane.mask, value, lane.data) : value, loaded};
  }

  const auto inPlace = [&](Val x) { return b.shl(b.zext(x, window.bits()), shift); };
  const Val kept = b.bitAnd(old, b.bitNot(inPlace(b.constant(lane.mem.type, -1))));
  const Val fresh = b.bitOr(kept, inPlace(b.narrow(b.freeze(lane.data), bits)));
  for (auto [i, byte] : llvm::enumerate(bytes)) {
    byte.isStore = true;
    byte.chain = loaded;
    byte.data = b.narrow(b.srl(fresh, placeOf(static_cast<uint32_t>(i))), 8);
    chains[i] = perform(b, byte).chain;
  }
  return {{}, b.join(chains)};
}

} // namespace

bool shufflesBytes(Builder &b, const Move &move) {
  const Type part =
      b.findLayout(withLaneCount(b, move.type.withBits(8), move.type.storeBytes())).part;
  return part.isVector() && part.bits() == 8 && b.has(Op::Srl, part) &&
         b.features(part)[feature::TwoSourceShuffle] && b.has(Op::VectorShuffle, part) &&
         isAligned(b.model, part, move.mem.align());
}

Loaded moveAsBytes(Builder &b, const Move &move) {
  ByteView view(b, move.type);
  Move bytes = move;
  bytes.length = view.length();
  const Val absent = bytes.isPredicated() ? b.constant(view.byteType(), 0) : Val{};
  bytes.retype(view.byteType(), move.isStore ? view.toBytes(move.data) : absent);
  const auto [value, chain] = perform(b, bytes);
  return {value ? view.fromBytes(value) : value, chain};
}

Loaded movePacked(Builder &b, const Move &move) {
  if (move.changesWidth())
    return moveUnextended(b, move);
  if (move.mem.compressed)
    return moveCompressed(b, move);
  if (!move.type.isScalable() && move.type.totalBits() > MostRunBits &&
      move.type.lanes() > LanesInGroup)
    return moveInRuns(b, move);
  if (move.isPredicated())
    return moveEnabledBytes(b, move);
  if (move.type.isScalable())
    return moveAsBytes(b, move);
  return regroupsInVectors(b, move) ? moveLengthened(b, move)
                                    : moveAsInteger(b, move, integerOf(b, move.type.totalBits()));
}

Loaded movePackedInLoop(Builder &b, const Move &move) {
  const Type position = Type::integer(std::max(offsetType(move).bits(), 32U));
  const Val seven = b.constant(position, 7);
  const Val total = b.scaled(position, move.type, static_cast<int64_t>(move.mem.type.totalBits()));
  const Val pad = b.model.bigEndian ? b.bitAnd(b.neg(total), seven) : b.constant(position, 0);
  return moveInLoop(b, move, [&](Move lane, Val index) {
    const Val start = b.add(times(b, b.zext(index, position.bits()), lane.mem.type.bits()), pad);
    lane.address = b.offset(move.address, b.srl(start, 3));
    return moveAmongBytes(b, lane, b.bitAnd(start, seven));
  });
}

} // namespace lanefit::memory
