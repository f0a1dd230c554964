#include "dag/interner.h"

#include <algorithm>
#include <bit>
#include <functional>

namespace lanefit {
namespace {

/// Only its top bits depend on all of the node, so those choose the slot. It is never zero.
[[gnu::always_inline]] inline uint32_t hashOf(Op op, Type type, llvm::ArrayRef<uint32_t> words) {
  const auto mix = [](uint64_t hash, uint64_t word) {
    return (std::rotr(hash, 29) ^ word) * 0x9E3779B97F4A7C15;
  };
  uint64_t hash = type.raw() + static_cast<uint64_t>(op);
  size_t i = 0;
  for (; i + 1 < words.size(); i += 2)
    hash = mix(hash, unpack<uint64_t>(words.slice(i, 2)));
  if (i < words.size() || words.empty())
    hash = mix(hash, words.empty() ? 0 : words[i]);
  return static_cast<uint32_t>(hash >> 32) | 1;
}

template <size_t Count>
[[gnu::always_inline]] inline llvm::ArrayRef<uint32_t> wordsIn(const Graph &graph, Value node) {
  const llvm::ArrayRef<uint32_t> words = GraphWriter::words(graph, node);
  return Count == 0 ? words : llvm::ArrayRef(words.data(), Count);
}

template <size_t Count>
[[gnu::always_inline]] inline bool areEqual(const Graph &graph, Value x, Value y) {
  if (!GraphWriter::areAlike(graph[x], graph[y]))
    return false;
  const llvm::ArrayRef<uint32_t> words = wordsIn<Count>(graph, x);
  const Value *const others = graph.operands(y).data();
  if (!words.empty() && (words[0] != others[0] ||
                         std::memcmp(words.data(), others, words.size() * sizeof(Value)) != 0))
    return false;
  for (uint32_t i = 1; Count == 0 && i < graph[x].results; ++i)
    if (graph.type(x + i) != graph.type(y + i))
      return false;
  return true;
}

} // namespace

Interner::Interner(size_t values) {
  writer().reserve(values, 4 * values);
  firstUser.reserve(values);
  isUsed.reserve(values);
  slots.reserve(values / 2);
  reset();
}

void Interner::reset(size_t values, Value ceiling) {
  most = ceiling;
  writer().clear();
  firstUser.clear();
  wasTruncated = false;
  clearSlots(std::bit_ceil(std::clamp<size_t>(4 * values, 32, 256)));
  writer().reserve(values, 0);
  grow(std::min<size_t>(values, 128), 0);
}

// Where GCC can bound the size, it clears with a slow string instruction.
[[gnu::noinline]] void Interner::clearSlots(size_t count) {
  slots.resize_for_overwrite(count);
  std::memset(slots.data(), 0, count * sizeof(Slot));
  slotsLeft = static_cast<uint32_t>(count / 2);
}

/// Makes room for so much besides the spare room. The next node will have it measured.
void Interner::grow(size_t values, size_t words) {
  constexpr size_t Ahead = 32;
  const size_t needed = built.size() + values + Ahead;
  writer().reserve(needed, writer().wordCount() + words + (Ahead * SpareWords));
  if (const size_t cleared = firstUser.size(); needed > cleared) {
    const size_t size = needed + Ahead + std::min<size_t>(needed / 2, 384);
    firstUser.resize_for_overwrite(size);
    isUsed.resize_for_overwrite(size);
    std::memset(&firstUser[cleared], 0, (size - cleared) * sizeof(Value));
    std::memset(&isUsed[cleared], 0, size - cleared);
  }
  room = 0;
}

void Interner::measureRoom() {
  const size_t byWords =
      built.size() + ((writer().wordCapacity() - writer().wordCount()) / SpareWords);
  const size_t limit = std::min({size_t{most}, firstUser.size(), writer().capacity(), byWords});
  room = static_cast<Value>(limit - std::min(limit, 2 * SpareValues));
}

Value Interner::makeRoom(Value node) {
  if (built.size() > most)
    throw Full{};
  grow(0, 0);
  measureRoom();
  return node;
}

uint32_t Interner::adopt(const Graph &from) {
  const uint32_t adopted = writer().appendWordsOf(from);
  writer().reserve(0, writer().wordCount() + SpareWords);
  measureRoom();
  return adopted;
}

Value Interner::intern(const NodeSpec &spec) {
  if (const size_t words = spec.operands.size() + spec.payload.size();
      words > SpareWords || spec.types.size() > SpareValues)
    grow(spec.types.size(), words);
  const bool distinct = staysDistinct(spec.op, spec.flags, spec.payload);
  const bool isLeaf = spec.operands.empty();
  Value newest = 0;
  const Value node =
      writer().appendInRoom(spec, origin, isLeaf ? Flags::None : inherited, [&](Value *to) {
        for (const Value operand : spec.operands)
          newest = use(*to++ = operand, newest);
      });
  excuseResults(node, spec.types.size());
  return distinct ? keep(node) : isLeaf ? lookUp<0>(node, NoValue) : settle(node, newest);
}

/// The first place that is empty, or that has this hash and a node that `matches`.
template <typename Matches>
[[gnu::always_inline]] inline Interner::Slot &Interner::find(uint32_t hash, Matches matches) {
  for (size_t at = hash * slots.size() >> 32;; at = (at + 1) & (slots.size() - 1))
    if (Slot &slot = slots[at]; slot.hash == 0 || (slot.hash == hash && matches(slot.node)))
      return slot;
}

[[gnu::always_inline]] inline Value Interner::enter(Slot &slot, uint32_t hash, Value node) {
  slot = {hash, node};
  return LLVM_LIKELY(--slotsLeft != 0) ? keep(node) : rehash(node);
}

// A constant is often asked for again, so it is looked for before it is written.
[[gnu::always_inline]] inline Value Interner::leaf(Op op, Type type, uint64_t number) {
  const auto payload = pack(number);
  const uint32_t hash = hashOf(op, type, payload);
  Slot &slot = find(hash, [&](Value node) {
    return node == NoValue ||
           (built[node].type == type && built[node].op == op && built[node].flags == Flags::None &&
            unpack<uint64_t>({built.operands(node).data(), 2}) == number);
  });
  return slot.hash != 0 && slot.node != NoValue ? slot.node : addLeaf(op, type, number, slot, hash);
}

[[gnu::noinline]] Value Interner::addLeaf(Op op, Type type, uint64_t number, Slot &slot,
                                          uint32_t hash) {
  return enter(slot, hash,
               writer().appendInRoom({op, type, {}, pack(number)}, origin, Flags::None));
}

Value Interner::internLeaf(Op op, Type type, uint64_t number) { return leaf(op, type, number); }

Value Interner::internOffset(Type type, Value base, uint64_t distance) {
  return internInline<2>(Op::Add, type, Flags::None, {base, leaf(Op::Constant, type, distance)});
}

Value Interner::internRepeating(Op op, Type type, Value operand) {
  if (type.lanes() > SpareWords)
    grow(0, type.lanes());
  const Value node = writer().appendInRoom({op, type}, origin, inherited);
  writer().repeatOperand(node, operand, type.lanes());
  return settle(node, use(operand, 0));
}

template <size_t Count>
Value Interner::lookUp(Value node, Value sibling) {
  if (sibling == NoValue || !areEqual<Count>(built, node, sibling)) {
    const uint32_t hash = hashOf(built[node].op, built.type(node), wordsIn<Count>(built, node));
    Slot &slot = find(
        hash, [&](Value other) { return other == NoValue || areEqual<Count>(built, node, other); });
    if (slot.hash == 0 || slot.node == NoValue)
      return enter(slot, hash, node);
    sibling = slot.node;
  }
  forLaterResults(Count == 0 ? built[node].results : 1,
                  [&](uint32_t i) { isUsed[node + i] = false; });
  writer().dropLast(node);
  return sibling;
}
template Value Interner::lookUp<0>(Value, Value);
template Value Interner::lookUp<1>(Value, Value);
template Value Interner::lookUp<2>(Value, Value);
template Value Interner::lookUp<3>(Value, Value);
template Value Interner::lookUp<4>(Value, Value);

Value Interner::rehash(Value node) {
  llvm::SmallVector<Slot, 128> used;
  llvm::copy_if(slots, std::back_inserter(used),
                [](Slot slot) { return slot.hash != 0 && slot.node != NoValue; });
  clearSlots(std::max(slots.size(), std::bit_ceil(6 * used.size())));
  for (const Slot slot : used)
    find(slot.hash, [](Value) { return false; }) = slot;
  slotsLeft -= used.size();
  return keep(node);
}

void Interner::truncate(Value size) {
  for (Value node = size; node < built.size(); node = built.next(node)) {
    const uint32_t hash = hashOf(built[node].op, built.type(node), wordsIn<0>(built, node));
    find(hash, [&](Value other) { return other == node; }).node = NoValue;
    for (const Value operand : built.operands(node))
      if (firstUser[operand] == node)
        firstUser[operand] = 0;
  }
  wasTruncated = true;
  writer().truncate(size);
  measureRoom();
}

void Interner::sweep() {
  for (const Value root : built.roots())
    isUsed[root] = true;
  // If each node has a use, then all of them are reached.
  if (wasTruncated)
    writer().sweep(renumbered);
  else if (const void *unused = std::memchr(isUsed.data(), 0, built.size()))
    writer().sweep(renumbered, static_cast<const bool *>(unused) - isUsed.data());
}

} // namespace lanefit
