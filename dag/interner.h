// A graph under construction in which equal nodes are made once.
#pragma once

#include "dag/graph_writer.h"
#include "dag/op_traits.h"

#include <cstddef>

namespace lanefit {

/// Whether two nodes like this must stay two, even if they are equal.
inline bool staysDistinct(Op op, Flags flags, Payload payload) {
  const OpTraits row = traits(op);
  if (row.staysDistinct)
    return true;
  if (row.shape == Shape::Memory && payload.size() * 4 == sizeof(MemAccess))
    return reinterpret_cast<const char *>(payload.data())[offsetof(MemAccess, isVolatile)] != 0;
  return row.shape == Shape::Plumbing && has(flags, Flags::Strict);
}

/// A node is written first, and taken back if it turns out to equal an earlier one. Equal nodes
/// have the same newest operand, so a node that is the first to have some value as its newest
/// operand is new. Most nodes are. The others, and the leaves, go through a hash table.
///
/// There is always room for one more small node, so that writing it needs no check.
class Interner {
public:
  /// Thrown when a node takes the graph past its ceiling.
  struct Full {};

  /// Reserves memory for so many values, without touching it.
  explicit Interner(size_t values = 0);

  const Graph &graph() const { return built; }
  GraphWriter writer() { return GraphWriter(built); }

  /// Starts a new graph in the memory of the last, with room for about this many values.
  void reset(size_t values = 0, Value ceiling = NoValue);

  /// The most values that the graph may have.
  Value ceiling() const { return most; }
  void setCeiling(Value values) {
    most = values;
    measureRoom();
  }

  /// The origin of the nodes that are added from now on.
  Value origin = NoValue;
  /// The flags that they get besides their own, unless they are leaves.
  Flags inherited = Flags::None;

  /// Gives the node that equals `spec`, and adds it if there is none or it `staysDistinct`.
  Value intern(const NodeSpec &spec);
  /// The same for a node of a few words and one result that does not stay distinct. It is compiled
  /// for its own size, which takes half the instructions.
  template <size_t Operands, size_t Words = 0>
  [[gnu::noinline]] Value internSmall(Op op, Type type, Flags flags,
                                      std::array<Value, Operands> operands,
                                      std::array<uint32_t, Words> payload = {}) {
    return internInline(op, type, flags, operands, payload);
  }
  template <size_t Operands, size_t Words = 0>
  [[gnu::always_inline]] Value internInline(Op op, Type type, Flags flags,
                                            std::array<Value, Operands> operands,
                                            std::array<uint32_t, Words> payload = {}) {
    static_assert(Operands > 0 && Operands <= 3 && Operands + Words <= 4);
    assert(!staysDistinct(op, flags, payload));
    return addFew<Operands + Words>({op, type, {}, payload, flags}, operands, false);
  }
  /// One of those two, for a node that does not stay distinct.
  [[gnu::always_inline]] Value internBySize(const NodeSpec &spec) {
    const auto [op, types, x, payload, flags] = spec;
    if (types.size() == 1 && payload.empty() && x.size() == 1)
      return internSmall<1>(op, types[0], flags, {x[0]});
    if (types.size() == 1 && payload.empty() && x.size() == 2)
      return internSmall<2>(op, types[0], flags, {x[0], x[1]});
    if (types.size() == 1 && payload.empty() && x.size() == 3)
      return internSmall<3>(op, types[0], flags, {x[0], x[1], x[2]});
    if (types.size() == 1 && payload.size() == 2 && x.size() == 1)
      return internSmall<1, 2>(op, types[0], flags, {x[0]}, {payload[0], payload[1]});
    if (types.size() == 1 && payload.size() == 2 && x.size() == 2)
      return internSmall<2, 2>(op, types[0], flags, {x[0], x[1]}, {payload[0], payload[1]});
    return intern(spec);
  }
  /// For a node with two results that does not stay distinct.
  template <size_t Operands>
  [[gnu::always_inline]] Value internPair(Op op, const std::array<Type, 2> &types,
                                          std::array<Value, Operands> operands) {
    return addFew<0>({op, types}, operands, false);
  }
  /// For a node that has one operand for each of its lanes, all the same.
  Value internRepeating(Op op, Type type, Value operand);
  /// For the sum of an integer and a constant.
  Value internOffset(Type type, Value base, uint64_t distance);
  /// For a leaf whose payload is a number.
  Value internLeaf(Op op, Type type, uint64_t number);
  /// For a `load` or `store`, which keeps only those attributes that mean something on it.
  [[gnu::always_inline]] Value internLoad(Type type, Value chain, Value address,
                                          const MemAccess &access, Fill extension) {
    return addFew<0>({Op::Load, {type, Type::chain()}, {}, wordsOf(access)},
                     std::array{chain, address}, access.isVolatile, extension);
  }
  [[gnu::always_inline]] Value internStore(Value chain, Value data, Value address,
                                           const MemAccess &access) {
    return addFew<0>({Op::Store, Type::chain(), {}, wordsOf(access)},
                     std::array{chain, data, address}, access.isVolatile, Fill::Any);
  }

  /// Appends all words of another graph, so that its nodes can be copied without moving any. Gives
  /// their position.
  uint32_t adopt(const Graph &from);
  /// Copies a node of that graph, with its origin and flags, onto what `map` makes of its operands.
  /// Each node can be copied once.
  template <typename Map>
  [[gnu::always_inline]] Value internCopy(const Node &record, uint32_t adopted, bool distinct,
                                          Map map) {
    if (LLVM_UNLIKELY(record.results > SpareValues))
      grow(record.results, 0);
    Value newest = 0;
    const llvm::MutableArrayRef<Value> operands = writer().operandsOf(record, adopted);
    for (Value &operand : operands)
      newest = use(operand = map(operand), newest);
    const uint32_t results = record.results;
    const Value node = excuseResults(writer().appendAdopted(&record, adopted, results), results);
    if (distinct)
      return keep(node);
    return operands.empty() ? lookUp<0>(node, NoValue) : settle(node, newest);
  }

  /// The same for a leaf. A graph has each leaf once, so its leaves need no merging. `Results` is
  /// their number if that is known.
  template <uint32_t Results = 0>
  [[gnu::always_inline]] Value copyLeaf(const Node &record, uint32_t adopted) {
    assert(record.results <= SpareValues);
    const uint32_t results = Results != 0 ? Results : record.results;
    return keep(excuseResults(writer().appendAdopted(&record, adopted, results), results));
  }

  /// Takes back the nodes from `size` on, as if they had never been added.
  void truncate(Value size);

  /// Drops the nodes that the roots do not reach. No node can be added after that.
  void sweep();
  /// Gives the roots, the nodes and their memory to another graph.
  void moveTo(Graph &out) {
    GraphWriter(out).setRoots(built.roots());
    GraphWriter(out).takeNodes(built);
  }

private:
  static constexpr size_t SpareValues = 3;
  static constexpr size_t SpareWords = 32;

  /// A place in the hash table, which is open and at most half full.
  struct Slot {
    uint32_t hash; ///< Zero if the place is empty.
    Value node;    ///< `NoValue` if it was taken back.
  };

  /// Only for being copied as bytes.
  static Payload wordsOf(const MemAccess &access) {
    return {reinterpret_cast<const uint32_t *>(&access), sizeof(access) / sizeof(uint32_t)};
  }
  /// Notes a use of an operand, and gives the newer of that and another.
  Value use(Value operand, Value newest) {
    isUsed[operand] = true;
    return operand > newest ? operand : newest;
  }
  /// Nothing need use the results of a node after its first.
  [[gnu::always_inline]] Value excuseResults(Value node, size_t results) {
    forLaterResults(results, [&](uint32_t i) { isUsed[node + i] = true; });
    return node;
  }
  // Where `Count` is not zero, it is the number of the node's words.
  template <size_t Count, size_t Operands>
  [[gnu::always_inline]] Value addFew(NodeSpec spec, std::array<Value, Operands> x, bool distinct,
                                      std::optional<Fill> plainAccess = {}) {
    spec.operands = x;
    const Value node =
        excuseResults(writer().appendInRoom(spec, origin, inherited), spec.types.size());
    if (plainAccess)
      writer().makeLastAccessPlain(*plainAccess);
    Value newest = use(x[0], 0);
    if constexpr (Operands > 1)
      newest = use(x[1], newest);
    if constexpr (Operands > 2)
      newest = use(x[2], newest);
    return distinct ? keep(node) : settle<Count>(node, newest);
  }
  // These take the last node, and give it or an earlier one that equals it.
  template <size_t Count = 0>
  [[gnu::always_inline]] Value settle(Value node, Value newest) {
    Value &first = firstUser[newest];
    if (LLVM_UNLIKELY(first != 0))
      return lookUp<Count>(node, first);
    first = node;
    return keep(node);
  }
  template <size_t Count>
  Value lookUp(Value node, Value sibling);
  template <typename Matches>
  Slot &find(uint32_t hash, Matches matches);
  Value leaf(Op op, Type type, uint64_t number);
  Value addLeaf(Op op, Type type, uint64_t number, Slot &slot, uint32_t hash);
  Value enter(Slot &slot, uint32_t hash, Value node);
  [[gnu::always_inline]] Value keep(Value node) {
    return LLVM_LIKELY(node < room) ? node : makeRoom(node);
  }
  [[gnu::noinline]] Value rehash(Value node);
  [[gnu::noinline]] Value makeRoom(Value node);
  void clearSlots(size_t count);
  void grow(size_t values, size_t words);
  void measureRoom();

  Graph built;
  Value most = NoValue;
  /// A small node below this position leaves the graph under its ceiling, and with its spare room.
  Value room = 0;
  uint32_t slotsLeft = 0;
  bool wasTruncated = false; ///< Then `isUsed` may speak of users that are gone.
  // These two go by value. They are longer than the graph, with zeros past its end.
  llvm::SmallVector<Value, 0> firstUser; ///< The first node whose newest operand it is.
  llvm::SmallVector<bool, 0> isUsed;
  llvm::SmallVector<Slot, 0> slots;
  llvm::SmallVector<Value, 0> renumbered; ///< For `sweep`.
};

} // namespace lanefit
