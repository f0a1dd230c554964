#include "dag/interner.h"

#include "llvm/Support/SaveAndRestore.h"

#include <algorithm>
#include <bit>

namespace lanefit {
namespace {

constexpr uint32_t LongestList = 8;
constexpr uint64_t Multiplier = 0x9E3779B97F4A7C15;

uint32_t hashOf(const NodeSpec &spec) {
  uint64_t hash = (spec.types[0].raw() + static_cast<uint64_t>(spec.op)) * Multiplier;
  for (const llvm::ArrayRef<uint32_t> words : {spec.operands, spec.payload})
    for (const uint32_t word : words)
      hash = (std::rotr(hash, 29) ^ word) * Multiplier;
  return static_cast<uint32_t>(hash >> 32);
}

uint32_t firstWord(Payload payload) { return payload.empty() ? 0 : payload.front(); }

/// The bit of `List::marks` for a node, from the few words in which siblings tend to differ.
uint32_t markOf(const NodeSpec &spec) {
  uint32_t key = static_cast<uint32_t>(spec.op) + firstWord(spec.payload) * 64;
  if (!spec.operands.empty())
    key += spec.operands.front() * 8 + spec.operands.back();
  return 1U << (key * static_cast<uint32_t>(Multiplier >> 32) >> 27);
}

bool sameWords(llvm::ArrayRef<uint32_t> x, llvm::ArrayRef<uint32_t> y) {
  return std::ranges::equal(x, y, [](uint32_t a, uint32_t b) { return a == b; });
}

} // namespace

void Interner::reset(size_t values) {
  writer().clear();
  leaves.fill({});
  table.clear();
  if (!hasRoomFor(values))
    grow(values);
  source = nullptr;
}

void Interner::reset(const Graph &from) {
  reset(from.size());
  writer().takeWordsOf(from);
  source = &from;
}

void Interner::grow(size_t values) {
  const size_t room = (built.size() * 2) + values + 1;
  writer().reserve(room, room * 4);
  links.truncate(built.size());
  uses.truncate(built.size());
  links.resize_for_overwrite(room);
  uses.resize_for_overwrite(room);
}

inline Interner::List &Interner::listFor(Type type, llvm::ArrayRef<Value> operands,
                                         Payload payload) {
  if (operands.empty())
    return leaves[(type.raw() + firstWord(payload)) * Multiplier >> (64 - LeafListBits)];
  return links[std::max({operands.front(), operands[operands.size() / 2], operands.back()})].users;
}

/// Sets the entries of the node that is added next, and puts it on a list if one is given.
inline void Interner::link(List *list, uint32_t mark, size_t results) {
  const Value node = built.size();
  links[node] = {{}, list ? list->first : NoValue};
  uses[node] = 0;
  if (list)
    *list = {node, list->length + 1, list->marks | mark};
  // A second result is common and more are rare, so its entries are set without asking.
  links[node + 1] = {};
  uses[node + 1] = 0;
  for (size_t i = 2; LLVM_UNLIKELY(i < results); ++i) {
    links[node + i] = {};
    uses[node + i] = 0;
  }
}

/// The test that most new nodes pass. Of the types of `spec`, it needs only the first.
inline bool Interner::linkIfPlainlyNew(const NodeSpec &spec, size_t results, bool distinct) {
  if (!hasRoomFor(results)) [[unlikely]]
    return false;
  List *const list = distinct ? nullptr : &listFor(spec.types[0], spec.operands, spec.payload);
  const uint32_t mark = markOf(spec);
  if (list && ((list->marks & mark) != 0 || list->length == LongestList)) [[unlikely]]
    return false;
  link(list, mark, results);
  return true;
}

inline Value Interner::append(const NodeSpec &spec) {
  return writer().append(spec, origin, spec.operands.empty() ? Flags::None : inherited,
                         uses.data());
}

[[gnu::flatten]] Value Interner::intern(const NodeSpec &spec, bool distinct) {
  return linkIfPlainlyNew(spec, spec.types.size(), distinct) ? append(spec)
                                                             : internWithCare(spec, distinct);
}

// These two describe their node twice, so that the first description need never be in memory.

[[gnu::flatten]] Value Interner::internBinary(Op op, Type type, Value x, Value y, Flags flags) {
  if (const std::array operands{x, y}; linkIfPlainlyNew({op, type, operands}, 1, false))
    return append({op, type, operands, {}, flags});
  return internWithCare({op, Type(type), {x, y}, {}, flags}, false);
}

[[gnu::flatten]] Value Interner::internLeaf(Op op, Type type, uint64_t number) {
  if (const auto payload = pack(number); linkIfPlainlyNew({op, type, {}, payload}, 1, false))
    return append({op, type, {}, payload});
  return internWithCare({op, Type(type), {}, pack(uint64_t{number})}, false);
}

[[gnu::flatten]] Value Interner::internCopy(const Graph &from, Value node,
                                            llvm::ArrayRef<Value> operands, bool distinct) {
  const Node &record = from[node];
  if (&from != source ||
      !linkIfPlainlyNew({record.op, record.type, operands, GraphWriter::payload(from, node)},
                        record.results, distinct)) [[unlikely]]
    return internCopyWithCare(from, node, operands, distinct);
  return writer().appendCopy(from, node, operands, uses.data());
}

[[gnu::noinline]] Value Interner::internCopyWithCare(const Graph &from, Value node,
                                                     llvm::ArrayRef<Value> operands,
                                                     bool distinct) {
  llvm::SmallVector<Type, 4> types;
  for (Value result = node; result < from.next(node); ++result)
    types.push_back(from.type(result));
  const llvm::SaveAndRestore ownOrigin(origin, from[node].origin);
  const llvm::SaveAndRestore ownFlags(inherited, Flags::None);
  return internWithCare(
      {from[node].op, types, operands, GraphWriter::payload(from, node), from[node].flags},
      distinct);
}

[[gnu::noinline]] Value Interner::internWithCare(const NodeSpec &spec, bool distinct) {
  if (!hasRoomFor(spec.types.size()))
    grow(spec.types.size());
  List *list = distinct ? nullptr : &listFor(spec.types[0], spec.operands, spec.payload);
  const uint32_t mark = markOf(spec);
  if (list && (list->marks & mark) != 0) {
    Value sibling = list->first;
    for (uint32_t i = 0; i < list->length; ++i, sibling = links[sibling].nextSibling)
      if (equals(sibling, spec))
        return sibling;
  }
  if (list && list->length == LongestList) {
    const Sought sought{hashOf(spec), spec, *this};
    const auto [entry, isNew] = table.insert_as({sought.hash, built.size()}, sought);
    if (!isNew)
      return entry->node;
    list = nullptr;
  }
  link(list, mark, spec.types.size());
  return append(spec);
}

bool Interner::equals(Value node, const NodeSpec &spec) const {
  const Node &record = built[node];
  if (record.op != spec.op || record.type != spec.types[0] ||
      !sameWords(built.operands(node), spec.operands) ||
      (record.flags - Flags::Divergent) != (spec.flags - Flags::Divergent) ||
      record.results != spec.types.size() ||
      !sameWords(GraphWriter::payload(built, node), spec.payload))
    return false;
  for (uint32_t i = 1; i < record.results; ++i)
    if (built.type(node + i) != spec.types[i])
      return false;
  return true;
}

} // namespace lanefit
