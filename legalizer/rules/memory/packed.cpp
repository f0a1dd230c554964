// Vectors whose lanes are not whole bytes. Memory holds them as one integer, padded with zeros to
// a whole byte at its top.
#include "legalizer/rules/memory/move.h"

#include "llvm/Support/MathExtras.h"

#include <numeric>

namespace lanefit::memory {
namespace {

Type integerOf(Type vector) { return Type::integer(static_cast<uint32_t>(vector.totalBits())); }

/// Converts between a packed vector and the bytes that hold it in memory. A scalable vector is
/// lengthened until it ends on a byte, so it may have more bytes than memory does.
class ByteView {
public:
  ByteView(Builder &b, Type type) : b(b), type(type), padded(type) {
    if (type.isScalable()) {
      const uint32_t group = 8 / std::gcd(type.bits(), 8U);
      padded = type.withLanes(static_cast<uint32_t>(llvm::alignTo(type.lanes(), group)));
    }
    bytes = type.withBits(8).withLanes(static_cast<uint32_t>(padded.storeBytes()));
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
    if (!type.isScalable())
      return b.bitcast(b.zext(b.bitcast(x, integerOf(type)), integerOf(bytes).bits()), bytes);
    if (padded == type)
      return b.bitcast(x, bytes);
    const Val longer = b.emit(Op::InsertSubvector, padded, {b.constant(padded, 0), x}, 0);
    const Val stream = b.bitcast(longer, bytes);
    if (!b.model.bigEndian)
      return stream;
    const Val before = neighbours(Op::VectorSpliceRight, b.constant(bytes, 0), stream);
    return b.op(Op::Fshr, before, stream, leadingPad());
  }

  Val fromBytes(Val stream) {
    if (!type.isScalable())
      return b.bitcast(b.narrow(b.bitcast(stream, integerOf(bytes)), integerOf(type).bits()), type);
    if (padded == type)
      return b.bitcast(stream, type);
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
  Val neighbours(Op splice, Val x, Val y) {
    return b.emit(splice, bytes, {x, y, b.constant(b.model.indexType, 1)});
  }

  Builder &b;
  Type type;
  Type padded;
  Type bytes;
};

Loaded moveAsOneInteger(Builder &b, const Move &move) {
  const Type integer = integerOf(move.type);
  Move scalar = move;
  scalar.retype(integer, move.isStore ? b.bitcast(move.data, integer) : Val{});
  const auto [value, chain] = moveScalar(b, scalar);
  return {value ? b.bitcast(value, move.type) : value, chain};
}

Loaded moveAsBytes(Builder &b, const Move &move) {
  ByteView view(b, move.type);
  Move bytes = move;
  bytes.length = view.length();
  bytes.retype(view.byteType(),
               move.isStore ? view.toBytes(move.data) : b.constant(view.byteType(), 0));
  const auto [value, chain] = perform(b, bytes);
  return {value ? view.fromBytes(value) : value, chain};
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
  b.remark(Remark::Cost::ThroughStack, "lanes that share bytes cannot be compressed in place");
  const Type wide = move.type.withBits(static_cast<uint32_t>(move.laneBytes() * 8));
  const Val enabled = enabledLanes(b, move);
  Move dense = move;
  dense.mask = dense.data = {};
  dense.length = countLanes(b, enabled, b.model.indexType);
  dense.mem.compressed = false;

  const Val slot = b.stackSlot(wide.storeBytes(), 1, wide.isScalable());
  Access whole{b.entry(), slot, plainAccess(wide, 1)};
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

} // namespace

Loaded movePacked(Builder &b, const Move &move) {
  if (move.changesWidth())
    return moveUnextended(b, move);
  if (move.mem.compressed)
    return moveCompressed(b, move);
  if (move.isPredicated())
    return moveEnabledBytes(b, move);
  return move.type.isScalable() ? moveAsBytes(b, move) : moveAsOneInteger(b, move);
}

} // namespace lanefit::memory
