// `memcpy`, `memmove` and `memset`: loads and stores where a few will do, and otherwise the
// target's own node, the C library's routine or, where there is neither, a loop.
#include "legalizer/rules/libcall.h"
#include "legalizer/rules/memory/move.h"
#include "legalizer/rules/plumbing.h"

#include "llvm/Support/MathExtras.h"

#include <bit>

namespace lanefit {
namespace {

/// Beyond this many stores, a call is shorter and no slower.
constexpr size_t MostInlineStores = 8;
/// Beyond this many, loops are shorter.
constexpr size_t MostStoresWithoutLoop = 32;
/// No wider access is tried, in bytes.
constexpr uint64_t WidestAccess = 64;

struct Bulk {
  Op op;
  Val chain;
  Val destination;
  Val source; ///< For `memset`, the byte.
  Val bytes;
  BulkAccess access;

  bool fills() const { return op == Op::MemSet; }
  /// The alignment that both addresses have.
  uint64_t align() const {
    return uint64_t{1} << (fills() ? access.alignLog2
                                   : std::min(access.alignLog2, access.sourceAlignLog2));
  }
};

/// One load and store of an inline copy.
struct Stretch {
  uint64_t offset;
  Type type;
};

/// The type that moves this many bytes at once, a power of two; none if no register is as wide, or
/// an access at this offset is not aligned enough for it.
Type typeAt(Builder &b, const Bulk &bulk, uint64_t offset, uint64_t bytes) {
  const auto fits = [&](Type type) {
    return type.isInt() && type.isVector() && !type.isScalable() && type.bits() % 8 == 0 &&
           type.storeBytes() == bytes;
  };
  const Type type = bytes == 1 || bytes * 8 <= b.widestInteger().bits()
                        ? Type::integer(static_cast<uint32_t>(bytes * 8))
                        : cheapest(b.target.legalTypes, fits, std::mem_fn(&Type::bits));
  // Joining or cutting narrower accesses would spread a byte's poison. Part of a word is frozen.
  const auto has = [&](bool isStore) { return memory::canMove(b, type, isStore); };
  const bool inWord = bytes < b.model.wordBytes && !memory::canMove(b, Type::integer(8), false);
  const bool suits = type && (bytes == 1 || type.isVector() || inWord || (has(false) && has(true)));
  return suits && isAligned(b.model, type, llvm::MinAlign(bulk.align(), offset)) ? type : Type();
}

/// Covers `size` bytes with the widest accesses that are aligned enough. Nothing, if that takes
/// more than `most`.
std::optional<llvm::SmallVector<Stretch>> cover(Builder &b, const Bulk &bulk, uint64_t size,
                                                size_t most) {
  llvm::SmallVector<Stretch> stretches;
  for (uint64_t offset = 0; offset < size; offset += stretches.back().type.storeBytes()) {
    if (stretches.size() == most)
      return std::nullopt;
    // The last stretch may reach back into the one before, where writing a byte twice cannot show.
    const uint64_t left = std::min(size - offset, WidestAccess);
    const uint64_t whole = std::bit_ceil(left);
    if (whole > left && whole <= size && !bulk.access.isVolatile)
      if (const Type type = typeAt(b, bulk, size - whole, whole)) {
        stretches.push_back({size - whole, type});
        break;
      }
    uint64_t bytes = std::bit_floor(left);
    while (!typeAt(b, bulk, offset, bytes))
      bytes /= 2;
    stretches.push_back({offset, typeAt(b, bulk, offset, bytes)});
  }
  return stretches;
}

/// An access to the source or the destination, at an offset that is a multiple of `unit`.
Access accessAt(Builder &b, const Bulk &bulk, bool isSource, Val chain, Type type, Val offset,
                uint64_t unit) {
  const BulkAccess &access = bulk.access;
  const uint64_t align = uint64_t{1} << (isSource ? access.sourceAlignLog2 : access.alignLog2);
  MemAccess mem = plainAccess(type, llvm::MinAlign(align, unit));
  mem.addressSpace = isSource ? access.sourceAddressSpace : access.addressSpace;
  mem.isVolatile = access.isVolatile;
  return {chain, b.offset(isSource ? bulk.source : bulk.destination, offset), mem};
}

/// What goes to the destination at such an offset. Narrower integers take the low bits of a byte
/// repeated in the `widest`, so that one multiplication serves them all.
Loaded fetch(Builder &b, const Bulk &bulk, Val chain, Type type, Val offset, uint64_t unit,
             uint32_t widest) {
  if (!bulk.fills())
    return load(b, type, accessAt(b, bulk, true, chain, type, offset, unit));
  const uint32_t bits = type.bits() == 8 ? 8 : widest;
  const Val ones = b.constant(Type::integer(bits), llvm::APInt::getSplat(bits, llvm::APInt(8, 1)));
  return {b.splat(type, b.narrow(b.mul(b.zext(bulk.source, bits), ones), type.bits())), chain};
}

/// Empty unless the size is a constant that takes at most `most` stores. All is loaded before
/// anything is stored, since the two ranges may overlap.
Val doInline(Builder &b, const Bulk &bulk, size_t most) {
  const std::optional<llvm::APInt> size = b.constantOf(bulk.bytes);
  const auto stretches = size ? cover(b, bulk, size->getLimitedValue(), most) : std::nullopt;
  if (!stretches)
    return {};
  const auto at = [&](uint64_t offset) { return b.constant(Type::integer(64), offset); };
  uint32_t widest = 8;
  for (const Stretch &stretch : *stretches)
    widest = std::max(widest, stretch.type.bits());
  memory::Results fetched;
  for (const auto &[offset, type] : *stretches)
    fetched.add(fetch(b, bulk, bulk.chain, type, at(offset), offset, widest));
  Val chain = bulk.fills() || stretches->empty() ? bulk.chain : fetched.chain(b);
  for (const auto [value, stretch] : llvm::zip(fetched.values, *stretches))
    chain = store(b, value,
                  accessAt(b, bulk, false, chain, value.type, at(stretch.offset), stretch.offset));
  return chain;
}

/// Accesses of one type, side by side.
struct Sweep {
  Type type;
  Val start; ///< In bytes.
  Val count; ///< It may be zero.
};

/// A loop over a sweep, which goes down from its end if `backward` holds.
Val loopOver(Builder &b, const Bulk &bulk, Val chain, const Sweep &sweep, Val backward) {
  const Type counter = sweep.count.type;
  const auto size = static_cast<uint32_t>(sweep.type.storeBytes());
  const Val last = b.sub(sweep.count, b.constant(counter, 1));
  const auto body = [&](Val index, llvm::ArrayRef<Val> state) -> Vals {
    const Val position = b.select(backward, b.sub(last, index), index);
    const Val offset = b.add(sweep.start, b.shl(position, llvm::Log2_32(size)));
    const auto [value, fetched] =
        fetch(b, bulk, state[0], sweep.type, offset, size, sweep.type.bits());
    return {store(b, value, accessAt(b, bulk, false, fetched, sweep.type, offset, size))};
  };
  return b.when(
      b.compare(Cond::NE, sweep.count, b.constant(counter, 0)), chain,
      [&](llvm::ArrayRef<Val> before) { return b.repeat(sweep.count, before, body); },
      [](llvm::ArrayRef<Val> before) { return Vals(before); })[0];
}

/// Whether a `memmove` must start at the end. Where the ranges cannot overlap, either answer does.
Val goesBackward(Builder &b, const Bulk &bulk) {
  if (bulk.op != Op::MemMove)
    return b.constant(Type::integer(1), 0);
  const uint32_t to = bulk.access.addressSpace;
  const uint32_t from = bulk.access.sourceAddressSpace;
  const uint32_t widest = b.model.pointer(to).bits() >= b.model.pointer(from).bits() ? to : from;
  const Type integer = b.model.pointer(widest).asInt();
  const auto numberOf = [&](Val address, uint32_t space) {
    if (b.model.pointer(space).bits() != integer.bits())
      address = b.emit(Op::AddrSpaceCast, b.target.addressType(widest), address,
                       uint64_t{space} << 32 | widest);
    return b.emit(Op::PtrToInt, integer, address);
  };
  return b.compare(Cond::UGT, numberOf(bulk.destination, to), numberOf(bulk.source, from));
}

/// The size as an integer that is as wide as the destination's pointers.
Val sizeOf(Builder &b, const Bulk &bulk) {
  return b.zext(memory::toInteger(b, bulk.bytes), b.model.pointer(bulk.access.addressSpace).bits());
}

/// One loop takes the widest accesses that are aligned enough, and another the bytes left over.
Val doInLoops(Builder &b, const Bulk &bulk) {
  uint64_t size = WidestAccess;
  while (!typeAt(b, bulk, size, size))
    size /= 2;
  const Val bytes = sizeOf(b, bulk);
  const Val none = b.constant(bytes.type, 0);
  const Val left = b.bitAnd(bytes, b.constant(bytes.type, size - 1));
  const Sweep body{typeAt(b, bulk, size, size), none, b.srl(bytes, llvm::Log2_64(size))};
  const Val backward = goesBackward(b, bulk);
  const auto tail = [&](Val count) { return Sweep{Type::integer(8), b.sub(bytes, left), count}; };
  Val chain = loopOver(b, bulk, bulk.chain, tail(b.select(backward, left, none)), backward);
  chain = loopOver(b, bulk, chain, body, backward);
  return loopOver(b, bulk, chain, tail(b.select(backward, none, left)), backward);
}

Val keep(Builder &b, const Bulk &bulk, const InputNode &input) {
  const Val source = bulk.fills() ? b.parts(bulk.source, Fill::Zero)[0] : bulk.source;
  const Val bytes = legalSize(b, bulk.bytes, bulk.access.addressSpace);
  return remake(b, input, input.types, {bulk.chain, bulk.destination, source, bytes})[0];
}

/// Empty if the target has no such routine, or an address lies in a space that routines cannot
/// reach. Not every target can cast such an address to space 0.
Val callLibrary(Builder &b, const Bulk &bulk) {
  if (bulk.access.addressSpace != 0 || (!bulk.fills() && bulk.access.sourceAddressSpace != 0))
    return {};
  const Argument destination{.value = bulk.destination, .space = 0};
  const Argument source = bulk.fills() ? Argument{b.zext(bulk.source, b.model.intBits), Fill::Sign}
                                       : Argument{.value = bulk.source, .space = 0};
  const Argument bytes{sizeOf(b, bulk), Fill::Zero};
  const std::optional<Called> called = callRoutine(b, info(bulk.op).routine, {b.model.pointer()},
                                                   {destination, source, bytes}, bulk.chain);
  return called ? called->chain : Val{};
}

} // namespace

Val lowerBulk(Builder &b, const InputNode &input) {
  const llvm::ArrayRef<Val> args = input.args;
  const Op op = input.graph[input.node].op;
  const BulkAccess access = input.graph.whole().bulkAccess(positionOf(input.node));
  const Bulk bulk{op,
                  args[0],
                  fitAddress(b, args[1], access.addressSpace),
                  op == Op::MemSet ? b.narrow(args[2], 8)
                                   : fitAddress(b, args[2], access.sourceAddressSpace),
                  args[3],
                  access};
  if (const Val chain = doInline(b, bulk, MostInlineStores))
    return chain;
  if (!access.alwaysInline) {
    if (b.target.has(op, b.model.indexType))
      return keep(b, bulk, input);
    if (const Val chain = callLibrary(b, bulk))
      return chain;
  }
  const Val chain = doInline(b, bulk, MostStoresWithoutLoop);
  return chain ? chain : doInLoops(b, bulk);
}

} // namespace lanefit
