// Moves whose element is the trouble: its kind, its width or its alignment. The steps are the same
// for a scalar and for the lanes of a vector.
#include "legalizer/rules/identities/integer.h"
#include "legalizer/rules/memory/move.h"

#include "llvm/Support/MathExtras.h"

#include <bit>

namespace lanefit::memory {
namespace {

/// A load of another type that leaves it to `passThrough` to fill the disabled lanes.
Move deferred(Builder &b, const Move &move, Type type) {
  Move part = move;
  part.retype(type, move.data ? b.undef(type) : Val{});
  return part;
}

/// Moves `bits` of each lane from `firstBit` up, in the low bits of `type`.
Loaded moveField(Builder &b, const Move &move, uint32_t firstBit, uint32_t bits, Type type,
                 Val data, Fill extension) {
  const uint32_t endByte = (firstBit + bits + 7) / 8;
  Move part = move;
  part.retype(type, data);
  part.mem.type = type.withBits(bits);
  part.mem.extension = extension;
  place(b, part, move, b.model.bigEndian ? move.laneBytes() - endByte : firstBit / 8);
  return perform(b, part);
}

/// What to load the top field with: the preferred fill, if it is free and nothing else is asked
/// for.
Fill topExtension(Builder &b, const Move &move, Type wide, uint32_t bits) {
  if (move.extension() == Fill::Any && bits < wide.bits() && b.isLegal(wide) &&
      b.target.hasExtendingLoad(move.preferred, wide, wide.withBits(bits)))
    return move.preferred;
  return move.extension();
}

/// Moves the low limbs of a scalar as the lanes of a vector, in a loop.
Results moveLimbsInLoop(Builder &b, const Move &move, Type limb, Vals data) {
  Move row = move;
  const Type type = withLaneCount(b, limb, data.size());
  if (b.model.bigEndian)
    std::ranges::reverse(data);
  row.retype(type, move.isStore ? b.fromChunks(type, data) : Val{});
  place(b, row, move, b.model.bigEndian ? move.laneBytes() - type.storeBytes() : 0);
  const auto [value, chain] = moveInLoop(b, row);
  Results results{value ? b.chunks(value, Builder::Scalars) : Vals{}, {chain.id()}};
  if (b.model.bigEndian)
    std::ranges::reverse(results.values);
  return results;
}

Loaded moveLimbs(Builder &b, const Move &move, uint32_t limbBits) {
  const uint32_t bits = move.mem.type.bits();
  const uint32_t count = (bits + limbBits - 1) / limbBits;
  const Type limb = move.type.withBits(limbBits);
  const Type joined = move.type.withBits(count * limbBits);
  const Fill fill =
      move.isStore ? Fill::Any : topExtension(b, move, limb, bits - (count - 1) * limbBits);
  // A load passes its data through limb by limb, unless that has more limbs than memory.
  const bool defers = !move.isStore && move.type.bits() > joined.bits();
  Vals data(count, move.data ? b.undef(limb) : Val{});
  if (move.data && !defers) {
    const Val used = b.resize(move.data, joined.bits(), Fill::Any);
    data = count == 1 ? Vals{used} : b.limbs(used);
  }

  const uint32_t last = count - 1;
  const auto straight = [&] {
    Results low;
    for (uint32_t i = 0; i < last; ++i)
      low.add(moveField(b, move, i * limbBits, limbBits, limb, data[i], fill));
    return low;
  };
  const auto looped = [&] { return moveLimbsInLoop(b, move, limb, Vals(llvm::drop_end(data))); };
  // An aligned limb takes one access, which no loop can beat.
  const uint64_t align = llvm::MinAlign(move.mem.align(), b.model.bigEndian ? move.laneBytes() : 0);
  const bool mayLoop = last > 2 && !move.mask && !isAligned(b.model, limb, align);
  Results results = mayLoop ? b.unrollOrLoop(joined, straight, looped) : straight();
  results.add(moveField(b, move, last * limbBits, bits - last * limbBits, limb, data[last], fill));
  const Val chain = results.chain(b);
  if (move.isStore)
    return {{}, chain};
  const Val wide = count == 1 ? results.values[0] : b.fromLimbs(joined, results.values);
  if (!defers)
    return {integer::fit(b, wide, move.type.bits(), move.data ? Fill::Any : fill), chain};
  return {passThrough(b, move, integer::fit(b, wide, move.type.bits(), move.extension())), chain};
}

/// The bytes of the field at `offset`: the greatest power of two that fits and is aligned, and
/// less than the whole, which the target could not move.
uint64_t fieldBytes(const DataModel &model, const Move &move, uint64_t offset, uint64_t widest) {
  MemAccess mem = move.mem;
  keepAligned(mem, offset);
  const uint64_t size = move.laneBytes();
  uint64_t bytes = std::bit_floor(std::min({size - offset, size - 1, widest}));
  while (!isAligned(model, Type::integer(static_cast<uint32_t>(bytes * 8)), mem.align()))
    bytes /= 2;
  return bytes;
}

/// Moves an integer of whole bytes in fields, which are shifted into or out of the type `wide`.
Loaded moveShifted(Builder &b, const Move &move, Type wide, uint64_t widestField) {
  const uint64_t size = move.laneBytes();
  const Val data = move.isStore ? b.resize(move.data, wide.bits(), Fill::Any) : Val{};
  const Val nothing = move.data ? b.undef(wide) : Val{};
  Val value = b.constant(wide, 0);
  Fill fill = Fill::Any;
  Vals chains;
  for (uint64_t offset = 0, bytes = 0; offset < size; offset += bytes) {
    bytes = fieldBytes(b.model, move, offset, widestField);
    const auto bits = static_cast<uint32_t>(bytes * 8);
    const auto first =
        static_cast<uint32_t>(8 * (b.model.bigEndian ? size - offset - bytes : offset));
    if (move.isStore) {
      chains.push_back(moveField(b, move, first, bits, wide, b.srl(data, first), fill).chain);
      continue;
    }
    const bool isTop = first + bits == move.mem.type.bits();
    if (isTop)
      fill = topExtension(b, move, wide, bits);
    const Loaded field = moveField(b, move, first, bits, wide, nothing, isTop ? fill : Fill::Zero);
    value = b.bitOr(value, b.shl(field.value, first));
    chains.push_back(field.chain);
  }
  if (!move.isStore)
    value = passThrough(b, move,
                        integer::fit(b, value, move.type.bits(), move.data ? Fill::Any : fill));
  return {move.isStore ? Val{} : value, b.join(chains)};
}

/// Loads an integer of an odd size with the bytes after it, as one power of two.
Loaded loadRoundedUp(Builder &b, const Move &move, Type rounded) {
  Move wider = deferred(b, move, rounded);
  wider.mem.dereferenceable = wider.mem.invariant = false;
  const auto [loaded, chain] = perform(b, wider);
  // The bytes after it may be poison, which a mask or a shift would spread.
  const Val value = b.freeze(loaded);
  const auto extra = static_cast<uint32_t>(rounded.bits() - move.laneBytes() * 8);
  const Val low = b.narrow(b.model.bigEndian ? b.srl(value, extra) : value, move.mem.type.bits());
  return {passThrough(b, move, b.resize(low, move.type.bits(), move.extension())), chain};
}

/// A conditional access as a plain one in a branch of its own.
Loaded moveInBranch(Builder &b, const Move &move) {
  const auto access = [&](llvm::ArrayRef<Val> inputs) {
    Move plain = move;
    plain.chain = inputs[0];
    plain.mask = {};
    plain.data = move.isStore ? move.data : Val{};
    plain.mem.dereferenceable = false;
    const auto [value, chain] = perform(b, plain);
    return move.isStore ? Vals{chain} : Vals{chain, value};
  };
  const auto skip = [&](llvm::ArrayRef<Val> inputs) {
    return move.isStore ? Vals{inputs[0]}
                        : Vals{inputs[0], move.data ? move.data : b.undef(move.type)};
  };
  const Vals results = b.when(move.mask, move.chain, access, skip);
  return {move.isStore ? Val{} : results[1], results[0]};
}

} // namespace

Loaded moveAsInteger(Builder &b, const Move &move, Type whole) {
  if (move.changesWidth())
    return moveUnextended(b, move);
  Move bits = move;
  const Type type = whole ? whole : move.type.asInt();
  bits.retype(type, move.data ? b.bitcast(move.data, type) : Val{});
  const auto [value, chain] = perform(b, bits);
  return {value ? b.bitcast(value, move.type) : value, chain};
}

Loaded moveUnextended(Builder &b, const Move &move, bool toBytes) {
  const Type narrow = move.mem.type;
  const Type moved =
      toBytes ? narrow.withBits(static_cast<uint32_t>(move.laneBytes() * 8)) : narrow;
  Move exact = deferred(b, move, moved);
  if (move.isStore) {
    exact.data = b.zext(resized(b, move.data, narrow, Fill::Any), moved.bits());
    return perform(b, exact);
  }
  const auto [value, chain] = perform(b, exact);
  const Val wide = resized(b, b.narrow(value, narrow.bits()), move.type, move.extension());
  return {passThrough(b, move, wide), chain};
}

Loaded moveFields(Builder &b, const Move &move) {
  // A vector is cut only at whole bytes, and takes its limbs from a chunk.
  const Type chunk =
      move.type.isVector() ? move.type.withLanes(b.chunkLanes(move.type)) : move.type;
  const Type carrier = b.carrier(chunk);
  const bool isWide = !b.isLegal(carrier);
  const uint32_t limbBits = (isWide ? b.limbType(chunk) : carrier).bits();
  if (isWide && limbBits % 8 == 0 && !move.type.isVector())
    return moveLimbs(b, move, limbBits);
  if (move.mem.type.bits() % 8 != 0 || move.laneBytes() == 1)
    return moveUnextended(b, move, true);
  return moveShifted(b, move, move.type.withBits(carrier.bits()), std::max(limbBits / 8, 1U));
}

[[gnu::noinline]] static Loaded moveScalarOtherwise(Builder &b, const Move &move, bool aligned,
                                                    Carrier carrier) {
  if (carrier) {
    const Op op = move.isStore ? Op::StoreIf : Op::LoadIf;
    return b.has(op, carrier.type) ? emitNode(b, op, move, carrier) : moveInBranch(b, move);
  }
  if (!move.type.isInt())
    return moveAsInteger(b, move);

  const uint64_t size = move.laneBytes();
  const Type rounded = Type::integer(static_cast<uint32_t>(std::bit_ceil(size) * 8));
  if (rounded.storeBytes() != size && mayOverread(b, move, rounded.storeBytes()) &&
      canMove(b, rounded, false))
    return loadRoundedUp(b, move, rounded);
  // Only the kind of extension may be lacking.
  if (aligned && rounded == move.mem.type && move.changesWidth() && b.isLegal(b.carrier(move.type)))
    return moveUnextended(b, move);
  const bool isField = size < b.model.wordBytes && move.type.bits() % 8 == 0;
  if (isField && !move.changesWidth() && move.mem.align() >= size &&
      b.isLegal(b.carrier(rounded)) && !canMove(b, Type::integer(8), move.isStore))
    // No atomic access takes a condition.
    return move.mask && mergesAtomically(b, move) ? moveInBranch(b, move) : moveInWord(b, move);
  // One branch around all the fields may be shorter than a condition on each.
  const auto fields = [&] { return moveFields(b, move); };
  return move.mask ? unrollOrLoop(b, move, fields, [&] { return moveInBranch(b, move); })
                   : fields();
}

Loaded moveScalar(Builder &b, const Move &move) {
  const bool aligned = isAligned(b.model, move.mem.type, move.mem.align());
  const Carrier carrier = aligned ? findCarrier(b, move, Type(), move.data) : Carrier{};
  return carrier && !move.mask ? emitPlain(b, move, carrier)
                               : moveScalarOtherwise(b, move, aligned, carrier);
}

} // namespace lanefit::memory
