#include "dag/interner.h"

#include <algorithm>
#include <bit>
#include <functional>

namespace lanefit {
namespace {

constexpr unsigned FirstBucketBits = 7;

[[gnu::always_inline]] inline uint32_t hashOf(Op op, Type type, llvm::ArrayRef<uint32_t> words) {
  constexpr uint64_t Multiplier = 0x9E3779B97F4A7C15;
  uint64_t hash = (type.raw() + static_cast<uint64_t>(op)) * Multiplier;
  size_t i = 0;
  for (; i + 1 < words.size(); i += 2)
    hash = (std::rotr(hash, 29) ^ unpack<uint64_t>(words.slice(i, 2))) * Multiplier;
  if (i < words.size())
    hash = (std::rotr(hash, 29) ^ words[i]) * Multiplier;
  return static_cast<uint32_t>(hash >> 32);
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
  if (std::memcmp(words.data(), graph.operands(y).data(), words.size() * sizeof(uint32_t)) != 0)
    return false;
  for (uint32_t i = 1; Count == 0 && i < graph[x].results; ++i)
    if (graph.type(x + i) != graph.type(y + i))
      return false;
  return true;
}

} // namespace

Interner::Interner(size_t values) {
  writer().reserve(values, 4 * values);
  links.reserve(values);
  entries.reserve(values / 4);
  buckets.reserve(values / 4);
  reset();
}

void Interner::reset(size_t values) {
  writer().clear();
  links.clear();
  entryCount = 0;
  bucketShift = 32 - FirstBucketBits;
  buckets.resize_for_overwrite(size_t{1} << FirstBucketBits);
  entries.resize_for_overwrite(buckets.size());
  std::fill_n(buckets.data(), size_t{1} << FirstBucketBits, NoEntry);
  grow(values, 0);
}

void Interner::grow(size_t values, size_t words) {
  constexpr size_t FewestLinks = 64;
  const size_t needed = built.size() + values + SpareValues;
  writer().reserve(needed, writer().wordCount() + words + SpareWords);
  if (const size_t cleared = links.size(); needed > cleared) {
    links.resize_for_overwrite(std::min(writer().capacity(), FewestLinks + (2 * needed)));
    std::memset(&links[cleared], 0, (links.size() - cleared) * sizeof(Links));
  }
  wordRoom = static_cast<uint32_t>(writer().wordCapacity() - SpareWords);
  setCeiling(most);
}

Value Interner::makeRoom(Value node) {
  if (built.size() > most)
    throw Full{};
  grow(0, 0);
  return node;
}

uint32_t Interner::adopt(const Graph &from) {
  if (const size_t words = GraphWriter::wordCount(from); writer().wordCount() + words > wordRoom)
    grow(0, words);
  return writer().appendWordsOf(from);
}

Value Interner::intern(const NodeSpec &spec) {
  if (const size_t words = spec.operands.size() + spec.payload.size();
      words > SpareWords || spec.types.size() > SpareValues) [[unlikely]]
    grow(spec.types.size(), words);
  const bool distinct = staysDistinct(spec.op, spec.flags, spec.payload);
  if (!spec.operands.empty())
    return addInRoom(spec, distinct);
  const Value node = writer().appendInRoom(spec, origin, Flags::None, [](Value) {});
  return distinct ? keep(node) : lookUp<0>(node, NoValue);
}

[[gnu::always_inline]] inline Value Interner::enter(Value node, uint32_t hash) {
  if (entryCount == entries.size()) [[unlikely]]
    return enterInLarger(node, hash);
  const uint32_t at = entryCount++;
  entries[at] = {hash, std::exchange(bucketFor(hash), at), node};
  return keep(node);
}

// A constant is often asked for again, so it is looked for before it is written.
Value Interner::internLeaf(Op op, Type type, uint64_t number) {
  const auto payload = pack(number);
  const uint32_t hash = hashOf(op, type, payload);
  for (uint32_t at = bucketFor(hash); at != NoEntry; at = entries[at].next)
    if (const Value node = entries[at].node; built[node].type == type && built[node].op == op &&
                                             built.immediate(node) == number &&
                                             built[node].flags == Flags::None)
      return node;
  return enter(writer().appendInRoom({op, type, {}, payload}, origin, Flags::None, [](Value) {}),
               hash);
}

template <size_t Count>
Value Interner::lookUp(Value node, Value sibling) {
  if (sibling == NoValue || !areEqual<Count>(built, node, sibling)) {
    const uint32_t hash = hashOf(built[node].op, built.type(node), wordsIn<Count>(built, node));
    uint32_t at = bucketFor(hash);
    while (at != NoEntry &&
           (entries[at].hash != hash || !areEqual<Count>(built, node, entries[at].node)))
      at = entries[at].next;
    if (at == NoEntry)
      return enter(node, hash);
    sibling = entries[at].node;
  }
  for (const Value operand : built.operands(node))
    --links[operand].uses;
  writer().dropLast(node);
  return sibling;
}
template Value Interner::lookUp<0>(Value, Value);
template Value Interner::lookUp<1>(Value, Value);
template Value Interner::lookUp<2>(Value, Value);
template Value Interner::lookUp<3>(Value, Value);
template Value Interner::lookUp<4>(Value, Value);

Value Interner::enterInLarger(Value node, uint32_t hash) {
  bucketShift -= 2;
  buckets.assign(4 * buckets.size(), NoEntry);
  entries.resize_for_overwrite(buckets.size());
  for (uint32_t at = 0; at < entryCount; ++at)
    entries[at].next = std::exchange(bucketFor(entries[at].hash), at);
  return enter(node, hash);
}

void Interner::truncate(Value size) {
  for (; entryCount != 0 && entries[entryCount - 1].node >= size; --entryCount)
    bucketFor(entries[entryCount - 1].hash) = entries[entryCount - 1].next;
  for (Value node = size; node < built.size(); ++node)
    for (const Value operand : built.operands(node)) {
      --links[operand].uses;
      if (links[operand].firstUser == node)
        links[operand].firstUser = 0;
    }
  writer().truncate(size);
}

void Interner::sweep() {
  for (const Value root : built.roots())
    ++links[root].uses;
  // If each node has a use, then all of them are reached.
  const Links *const first = links.data();
  const Links *const end = first + built.size();
  const auto isUnused = [&](const Links &own) {
    return own.uses == 0 && built[&own - first].op != Op::Result;
  };
  if (std::none_of(first, end, isUnused))
    return;
  counts.resize_for_overwrite(built.size());
  std::transform(first, end, counts.data(), std::mem_fn(&Links::uses));
  writer().sweepCounted(counts);
}

} // namespace lanefit
