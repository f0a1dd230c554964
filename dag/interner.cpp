#include "dag/interner.h"

#include "llvm/Support/SaveAndRestore.h"

#include <algorithm>

namespace lanefit {
namespace {

constexpr size_t SpareLinks = 48;
constexpr size_t SmallestTable = 64;

/// Moving to more memory touches new pages, which costs more than making the nodes in them, while
/// pages that are never touched cost nothing. So graphs of middling size grow in large steps.
size_t roomFor(size_t values) { return values > 256 && values < 32768 ? values * 8 : values; }

uint32_t hashOf(const NodeSpec &spec) {
  constexpr uint64_t Multiplier = 0x9E3779B97F4A7C15;
  uint64_t hash = (spec.types[0].raw() + static_cast<uint64_t>(spec.op) * 0x10001) * Multiplier;
  const auto mix = [&](uint64_t word) { hash = ((hash >> 29 | hash << 35) ^ word) * Multiplier; };
  const auto mixAll = [&](llvm::ArrayRef<uint32_t> words) {
    for (size_t i = 1; i < words.size(); i += 2)
      mix(words[i - 1] | uint64_t{words[i]} << 32);
    if (words.size() % 2 != 0)
      mix(words.back());
  };
  mixAll(spec.operands);
  mixAll(spec.payload);
  return static_cast<uint32_t>(hash >> 32);
}

/// The arrays are a few words long, which a loop compares sooner than a call does.
bool sameWords(llvm::ArrayRef<uint32_t> x, llvm::ArrayRef<uint32_t> y) {
  if (x.size() != y.size())
    return false;
  for (size_t i = 0; i < x.size(); ++i)
    if (x[i] != y[i])
      return false;
  return true;
}

/// Describes a node of a graph on other operands.
template <typename Use>
auto withSpec(const Graph &from, Value node, llvm::ArrayRef<Value> operands, Use use) {
  llvm::SmallVector<Type, 4> types;
  for (Value result = node; result < from.next(node); ++result)
    types.push_back(from.type(result));
  return use(
      NodeSpec{from[node].op, types, operands, GraphWriter::payload(from, node), from[node].flags});
}

} // namespace

void Interner::reset() {
  writer().clear();
  links.clear();
  emptyTable(SmallestTable);
  hashed = 0;
}

void Interner::reset(const Graph &from) {
  reset();
  writer().takeWordsOf(from);
  growLinks(from.size());
}

[[gnu::flatten]] Value Interner::intern(const NodeSpec &spec, bool distinct) {
  const auto isEqual = [&](Value node) { return equals(node, spec); };
  const Lookup found = distinct ? Lookup{} : lookUp(spec.op, spec.operands, isEqual);
  if (found.node != NoValue)
    return found.node;
  return distinct || found.list != NoValue ? link(found.list, append(spec)) : internHashed(spec);
}

bool Interner::equals(Value node, const NodeSpec &spec) const {
  const Node &record = built[node];
  if (record.op != spec.op || record.type != spec.types[0] ||
      (record.flags - Flags::Divergent) != (spec.flags - Flags::Divergent) ||
      record.results != spec.types.size() || !sameWords(built.operands(node), spec.operands) ||
      !sameWords(GraphWriter::payload(built, node), spec.payload))
    return false;
  for (uint32_t i = 1; i < record.results; ++i)
    if (built.type(node + i) != spec.types[i])
      return false;
  return true;
}

bool Interner::equals(Value node, const Graph &from, Value other,
                      llvm::ArrayRef<Value> operands) const {
  return sameWords(built.operands(node), operands) &&
         withSpec(from, other, operands, [&](const NodeSpec &spec) { return equals(node, spec); });
}

Value Interner::internHashed(const Graph &from, Value node, llvm::ArrayRef<Value> operands) {
  const llvm::SaveAndRestore ownOrigin(origin, from[node].origin);
  const llvm::SaveAndRestore ownFlags(inherited, Flags::None);
  return withSpec(from, node, operands, [&](const NodeSpec &spec) { return internHashed(spec); });
}

[[gnu::noinline]] void Interner::growLinks(size_t needed) {
  const size_t used = links.size();
  const size_t size = built.size() + needed + SpareLinks;
  if (size > links.capacity() || size > writer().capacity())
    reserve(roomFor(size));
  links.resize_for_overwrite(size);
  uses.resize_for_overwrite(size);
  std::memset(&links[used], NoUser, (size - used) * sizeof(Links));
  std::memset(&uses[used], 0, (size - used) * sizeof(uint32_t));
}

Value Interner::internHashed(const NodeSpec &spec) {
  if (size_t{hashed} * 2 >= table.size())
    growTable();
  const uint32_t hash = hashOf(spec);
  const size_t mask = table.size() - 1;
  size_t at = hash & mask;
  for (; table[at].node != NoValue; at = (at + 1) & mask)
    if (table[at].hash == hash && equals(table[at].node, spec))
      return table[at].node;
  ++hashed;
  table[at] = {hash, append(spec)};
  return table[at].node;
}

[[gnu::flatten]] Value Interner::internLeaf(Op op, Type type, uint64_t number) {
  return internHashed({op, type, {}, pack(number)});
}

[[gnu::flatten]] Value Interner::internBinary(Op op, Type type, Value x, Value y, Flags flags) {
  return intern({op, type, {x, y}, {}, flags});
}

void Interner::emptyTable(size_t buckets) {
  table.resize_for_overwrite(buckets);
  std::memset(table.data(), 0xFF, buckets * sizeof(Bucket));
}

[[gnu::noinline]] void Interner::growTable() {
  const llvm::SmallVector<Bucket, 128> old(table.begin(), table.end());
  emptyTable(std::max(SmallestTable, old.size() * 4));
  const size_t mask = table.size() - 1;
  for (const Bucket &bucket : old) {
    if (bucket.node == NoValue)
      continue;
    size_t at = bucket.hash & mask;
    while (table[at].node != NoValue)
      at = (at + 1) & mask;
    table[at] = bucket;
  }
}

} // namespace lanefit
