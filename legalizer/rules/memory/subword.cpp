// Narrow accesses on a machine whose memory has whole words only.
#include "legalizer/rules/memory/subword.h"

#include "legalizer/rules/memory/move.h"

#include <bit>
#include <cassert>

namespace lanefit::memory {
namespace {

/// The narrowest integer that is wider than the move's, and that the target can move in its place.
Type wordFor(Builder &b, const Move &move) {
  for (Type word = move.type; b.isLegal(b.carrier(word)); word = word.withBits(2 * word.bits()))
    if (canMove(b, word, false) && (!move.isStore || canMove(b, word, true)))
      return word;
  b.refuse("the target has no access to memory that holds " + move.type.str());
}

} // namespace

WordAround::WordAround(Builder &b, Val address, const MemAccess &field, Type word)
    : b(b), field(field.type), mem(field), start(address) {
  const auto wordBytes = static_cast<int64_t>(word.storeBytes());
  const auto fieldBytes = static_cast<int64_t>(field.type.storeBytes());
  assert(fieldBytes < wordBytes && field.align() >= field.type.storeBytes());
  Val before = b.constant(word, 0);
  if (field.align() < word.storeBytes()) {
    const Val number = toInteger(b, address);
    const Val excess = b.bitAnd(number, b.constant(number.type, wordBytes - 1));
    start = address.type.isPointer() ? b.offset(address, b.neg(excess)) : b.sub(number, excess);
    before = b.zext(excess, word.bits());
  }
  if (b.model.bigEndian)
    before = b.bitXor(before, b.constant(word, wordBytes - fieldBytes));
  shift = b.shl(before, 3);

  // Nothing that was known of the field's object is known of its neighbours.
  mem.type = word;
  mem.alignLog2 = static_cast<uint8_t>(std::countr_zero(word.storeBytes()));
  mem.metadata = 0;
  mem.dereferenceable = mem.invariant = false;
  forgetPlace(mem);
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

Loaded moveInWord(Builder &b, const Move &move) {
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

  // Stores that share no byte may still share a word, so a merge waits for those before it.
  const auto [merged, partial] = b.wordWrites();
  word.chain = alsoAfter(b, alsoAfter(b, move.chain, merged), partial);
  const auto [old, chain] = perform(b, word);
  word.isStore = true;
  word.chain = chain;
  word.data = around.insert(old, move.data);
  const Loaded stored = perform(b, word);
  b.wordWrites() = {.merged = stored.chain.id()};
  return stored;
}

} // namespace lanefit::memory
