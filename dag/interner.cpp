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

/// A quick hash of the few words in which siblings tend to differ.
uint32_t digestOf(const NodeSpec &spec) {
  const uint32_t word = spec.payload.empty() ? 0 : spec.payload.front();
  if (spec.operands.empty())
    return static_cast<uint32_t>((spec.types[0].raw() + word) * Multiplier >> 32);
  return (static_cast<uint32_t>(spec.op) << 22) + (word << 14) + (spec.operands.front() << 7) +
         spec.operands.back();
}

bool sameWords(llvm::ArrayRef<uint32_t> x, llvm::ArrayRef<uint32_t> y) {
  return std::ranges::equal(x, y, [](uint32_t a, uint32_t b) { return a == b; });
}

size_t wordsOf(const NodeSpec &spec) { return spec.operands.size() + spec.payload.size(); }

} // namespace

void Interner::reset(size_t values) {
  writer().clear();
  leaves.fill(NoValue);
  table.clear();
  if (values > links.size() || links.size() > writer().capacity())
    grow(values, 4 * values);
}

void Interner::grow(size_t values, size_t words) {
  writer().reserve(built.size() + values, writer().wordCount() + words);
  const size_t count = writer().capacity();
  links.truncate(built.size());
  uses.truncate(built.size());
  links.resize_for_overwrite(count);
  uses.resize_for_overwrite(count);
  setCeiling(most);
}

inline Value &Interner::listFor(llvm::ArrayRef<Value> operands, uint32_t digest) {
  if (operands.empty())
    return leaves[digest >> (32 - LeafListBits)];
  const Value recent = std::max({operands.front(), operands[operands.size() / 2], operands.back()});
  return links[recent].firstUser;
}

/// Sets the entries of the node that is added next.
inline void Interner::link(Value next, uint32_t digest, llvm::ArrayRef<Value> operands,
                           size_t results) {
  Links *const own = &links[built.size()];
  uint32_t *const count = &uses[built.size()];
  own[0] = {NoValue, next, digest};
  count[0] = 0;
  for (size_t i = 1; i < results; ++i) {
    own[i].firstUser = NoValue;
    count[i] = 0;
  }
  for (const Value operand : operands)
    ++uses[operand];
}

/// The test that most new nodes pass. Of the types of `spec`, it needs only the first.
inline bool Interner::linkIfPlainlyNew(const NodeSpec &spec, size_t results, size_t words,
                                       bool distinct) {
  if (built.size() + results > room || !writer().hasRoomFor(words)) [[unlikely]]
    return false;
  const uint32_t digest = digestOf(spec);
  Value next = OnNoList;
  if (!distinct) {
    Value &first = listFor(spec.operands, digest);
    uint32_t length = 0;
    for (Value sibling = first; sibling != NoValue; sibling = links[sibling].nextSibling)
      if (links[sibling].digest == digest || ++length == LongestList)
        return false;
    next = std::exchange(first, built.size());
  }
  link(next, digest, spec.operands, results);
  return true;
}

inline Value Interner::append(const NodeSpec &spec) {
  return writer().appendInRoom(spec, origin, spec.operands.empty() ? Flags::None : inherited);
}

[[gnu::flatten]] Value Interner::intern(const NodeSpec &spec) {
  const bool distinct = staysDistinct(spec.op, spec.flags, spec.payload);
  return linkIfPlainlyNew(spec, spec.types.size(), wordsOf(spec), distinct) ? append(spec)
                                                                            : internWithCare(spec);
}

// Each path of the following builds its own `NodeSpec`, so that the compiler can keep the fast
// path's in registers.

[[gnu::flatten]] Value Interner::internUnary(Op op, Type type, Value x, Flags flags) {
  assert(!staysDistinct(op, flags, {}));
  if (linkIfPlainlyNew({op, type, x}, 1, 1, false))
    return append({op, type, x, {}, flags});
  return internWithCare({op, Type(type), Value{x}, {}, flags});
}

[[gnu::flatten]] Value Interner::internBinary(Op op, Type type, Value x, Value y, Flags flags) {
  assert(!staysDistinct(op, flags, {}));
  if (const std::array operands{x, y}; linkIfPlainlyNew({op, type, operands}, 1, 2, false))
    return append({op, type, operands, {}, flags});
  return internWithCare({op, Type(type), {x, y}, {}, flags});
}

[[gnu::flatten]] Value Interner::internLeaf(Op op, Type type, uint64_t number) {
  const auto payload = pack(number);
  // A constant is often asked for again, and is then nearly always the first on its list.
  if (const Value first = listFor({}, digestOf({op, type, {}, payload}));
      first != NoValue && built[first].type == type && built[first].op == op &&
      built.immediate(first) == number && built[first].flags == Flags::None)
    return first;
  if (linkIfPlainlyNew({op, type, {}, payload}, 1, payload.size(), false))
    return append({op, type, {}, payload});
  return internWithCare({op, Type(type), {}, pack(uint64_t{number})});
}

[[gnu::flatten]] Value Interner::internLoad(Type type, Value chain, Value address,
                                            const MemAccess &access) {
  const auto payload = pack(access);
  const std::array types{type, Type::chain()};
  const std::array operands{chain, address};
  if (const NodeSpec spec{Op::Load, types, operands, payload};
      linkIfPlainlyNew(spec, 2, wordsOf(spec), access.isVolatile))
    return append(spec);
  return internWithCare({Op::Load, {type, Type::chain()}, {chain, address}, pack(access)});
}

[[gnu::flatten]] Value Interner::internStore(Value chain, Value data, Value address,
                                             const MemAccess &access) {
  const auto payload = pack(access);
  const Type type = Type::chain();
  const std::array operands{chain, data, address};
  if (const NodeSpec spec{Op::Store, type, operands, payload};
      linkIfPlainlyNew(spec, 1, wordsOf(spec), access.isVolatile))
    return append(spec);
  return internWithCare({Op::Store, Type::chain(), {chain, data, address}, pack(access)});
}

[[gnu::flatten]] Value Interner::internCopy(const Graph &from, Value node, uint32_t adopted) {
  const Node &record = from[node];
  const Payload payload = GraphWriter::payload(from, node);
  const llvm::ArrayRef operands(operandsOfCopy(record, adopted), from.operands(node).size());
  // A graph has each leaf once, so its leaves need no merging.
  const bool distinct =
      traits(record.op).shape == Shape::Leaf || staysDistinct(record.op, record.flags, payload);
  if (!linkIfPlainlyNew({record.op, record.type, operands, payload}, record.results, 0, distinct))
    return internCopyWithCare(from, node, adopted);
  return writer().appendAdopted(&record, adopted);
}

[[gnu::noinline]] Value Interner::internCopyWithCare(const Graph &from, Value node,
                                                     uint32_t adopted) {
  const llvm::SmallVector<Value, 8> operands(
      llvm::ArrayRef(operandsOfCopy(from[node], adopted), from.operands(node).size()));
  const llvm::SaveAndRestore ownOrigin(origin, from[node].origin);
  const llvm::SaveAndRestore ownFlags(inherited, Flags::None);
  return internWithCare({from[node].op, resultTypes(from, node), operands,
                         GraphWriter::payload(from, node), from[node].flags});
}

[[gnu::noinline]] Value Interner::internWithCare(const NodeSpec &spec) {
  uint32_t digest = digestOf(spec);
  const bool distinct = staysDistinct(spec.op, spec.flags, spec.payload);
  uint32_t length = 0;
  for (Value sibling = distinct ? NoValue : listFor(spec.operands, digest); sibling != NoValue;
       sibling = links[sibling].nextSibling, ++length)
    if (links[sibling].digest == digest && equals(sibling, spec))
      return sibling;

  const size_t results = spec.types.size();
  if (built.size() + results > most)
    throw Full{};
  if (built.size() + results > room || !writer().hasRoomFor(wordsOf(spec)))
    grow(results, wordsOf(spec));
  Value next = OnNoList;
  if (length == LongestList) {
    digest = hashOf(spec);
    const auto [entry, isNew] =
        table.insert_as({digest, built.size()}, Sought{digest, spec, *this});
    if (!isNew)
      return entry->node;
    next = InTable;
  } else if (!distinct) {
    next = std::exchange(listFor(spec.operands, digest), built.size());
  }
  link(next, digest, spec.operands, results);
  return append(spec);
}

void Interner::truncate(Value size) {
  for (Value node = built.size(); node-- > size;) {
    if (built[node].op == Op::Result)
      continue;
    const Links &own = links[node];
    if (own.nextSibling == InTable)
      table.erase({own.digest, node});
    else if (own.nextSibling != OnNoList)
      listFor(built.operands(node), own.digest) = own.nextSibling;
    for (const Value operand : built.operands(node))
      --uses[operand];
  }
  writer().truncate(size);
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
