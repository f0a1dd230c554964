// Narrow accesses on a machine whose memory has whole words only.

#include "legalizer/rules/memory/atomic.h"

#include <bit>
#include <cassert>

namespace lanefit::memory {
namespace {

/// The narrowest integer that is wider than the move's, and that the target can move in its place.
Type wordFor(Builder &b, const Move &move) {
  const Type least = Type::integer(std::bit_ceil(move.type.bits()));
  for (Type word = least; b.isLegal(b.carrier(word)); word = word.withBits(2 * word.bits()))
    if (canMove(b, word, false) && (!move.isStore || canMove(b, word, true)))
      return word;
  b.refuse("the target has no access to memory that holds " + move.type.str());
}

/// Changes only the field, whatever other threads do to the rest of the word. Gives the chain.
Val mergeAtomically(Builder &b, const Move &move, Val chain) {
  const WordAround around(b, move.address, move.mem, Type::integer(8 * b.model.mergeBytes));
  Atomic update{Op::AtomicLoadOr, chain, around.address(), around.access()};
  update.mem.ordering = Ordering::Monotonic;
  const Val field = around.position(move.data);
  const Val others = b.bitNot(around.mask());
  const Type held = b.carrier(field.type);
  // Two steps show a mix of the old and the new bits, which only a volatile store lets anyone see.
  const bool needsOneStep = move.mem.isVolatile && b.mayLoop() && hasSwapNode(b, update.mem);
  if (needsOneStep || !b.has(Op::AtomicLoadOr, held) || !b.has(Op::AtomicLoadAnd, held))
    return swapUntilDone(b, update, [&](Val old) { return b.bitOr(b.bitAnd(old, others), field); })
        .chain;
  update.value = field;
  update.chain = performAtomic(b, update).chain;
  update.op = Op::AtomicLoadAnd;
  update.value = b.bitOr(field, others);
  return performAtomic(b, update).chain;
}

} // namespace

WordAround::WordAround(Builder &b, Val address, const MemAccess &field, Type word)
    : b(b), field(field.type), start(address) {
  const auto wordBytes = static_cast<int64_t>(word.storeBytes());
  const auto fieldBytes = static_cast<int64_t>(field.type.storeBytes());
  assert(fieldBytes < wordBytes && field.align() >= field.type.storeBytes());
  Val before = b.constant(word, 0);
  if (field.align() < word.storeBytes()) {
    const Val number = b.emit(Op::PtrToInt, b.registerFor(address.type.asInt()), address);
    const Val excess = b.bitAnd(number, b.constant(number.type, wordBytes - 1));
    start = address.type.isPointer() ? b.offset(address, b.neg(excess)) : b.sub(number, excess);
    before = b.zext(excess, word.bits());
  }
  if (b.model.bigEndian)
    before = b.sub(b.constant(word, wordBytes - fieldBytes), before);
  shift = b.shl(before, 3);

  // Nothing that was known of the field's object is known of its neighbours.
  mem = plainAccess(word, word.storeBytes());
  mem.qualifiers = field.qualifiers;
  mem.addressSpace = field.addressSpace;
  mem.ordering = field.ordering;
  mem.failureOrdering = field.failureOrdering;
  mem.isVolatile = field.isVolatile;
  mem.nonTemporal = field.nonTemporal;
}

// Shifts and logic would spread poison between the field and its neighbours, so both are frozen.

Val WordAround::extract(Val word) const {
  return b.narrow(b.srl(b.freeze(word), shift), field.bits());
}

Val WordAround::position(Val value) const {
  return b.shl(b.zext(b.freeze(value), mem.type.bits()), shift);
}

Val WordAround::mask() const { return position(b.constant(field, -1)); }

Val WordAround::insert(Val word, Val value) const {
  const Val frozen = b.freeze(word);
  const Val others = b.bitAnd(frozen, b.bitNot(mask()));
  return b.bitOr(others, position(value));
}

bool canMove(Builder &b, Type integer, bool isStore) {
  Move move;
  move.isStore = isStore;
  move.retype(integer, {});
  return static_cast<bool>(findCarrier(b, move, Type()));
}

bool mergesAtomically(Builder &b, const Move &move) {
  return move.isStore && b.model.mergeBytes != 0 && !b.isPrivate(b.value(move.address));
}

Loaded moveInWord(Builder &b, const Move &move) {
  // Stores that share no byte may still share a word, so a merge waits for those before it.
  const auto afterWrites = [&] {
    const Val afterMerge = alsoAfter(b, move.chain, b.wordWrites().merged);
    return alsoAfter(b, afterMerge, b.wordWrites().partial);
  };
  if (mergesAtomically(b, move)) {
    const Val chain = mergeAtomically(b, move, afterWrites());
    b.wordWrites() = {.merged = chain.id()};
    return {{}, chain};
  }
  const WordAround around(b, move.address, move.mem, wordFor(b, move));
  Move word = move;
  word.isStore = false;
  word.address = around.address();
  word.mem = around.access();
  word.retype(word.mem.type, move.mask ? b.undef(word.mem.type) : Val{});
  if (!move.isStore) {
    const auto [value, chain] = perform(b, word);
    return {passThrough(b, move, around.extract(value)), chain};
  }

  word.chain = afterWrites();
  const auto [old, chain] = perform(b, word);
  word.isStore = true;
  word.chain = chain;
  word.data = around.insert(old, move.data);
  const Loaded stored = perform(b, word);
  b.wordWrites() = {.merged = stored.chain.id()};
  return stored;
}

} // namespace lanefit::memory
