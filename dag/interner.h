// A graph under construction in which equal nodes are made once.
#pragma once

#include "dag/graph_writer.h"
#include "dag/op_traits.h"

#include "llvm/ADT/DenseSet.h"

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

/// Equal nodes have the same operands, so a node need only be compared with the other users of one
/// of them. Each value keeps a short list of such siblings, and a node goes on that of a recent
/// operand, which is nearly always empty and in the cache. Leaves are dealt over lists of their
/// own. Only a node whose list is full goes into a hash table.
class Interner {
public:
  /// Thrown instead of adding a node to a graph that has reached its ceiling.
  struct Full {};

  Interner() { leaves.fill(NoValue); }

  const Graph &graph() const { return built; }
  GraphWriter writer() { return GraphWriter(built); }

  /// Starts a new graph in the memory of the last, with room for about this many values.
  void reset(size_t values = 0);

  /// The most values that the graph may have.
  Value ceiling() const { return most; }
  void setCeiling(Value values) {
    most = values;
    room = std::min<size_t>(most, links.size());
  }

  /// The origin of the nodes that are added from now on.
  Value origin = NoValue;
  /// The flags that they get besides their own, unless they are leaves.
  Flags inherited = Flags::None;

  /// Gives the node that equals `spec`, and adds it if there is none or it `staysDistinct`.
  Value intern(const NodeSpec &spec);

  // The same for the commonest nodes. Each is compiled for its own numbers of operands and results,
  // which takes half the instructions.
  Value internUnary(Op op, Type type, Value x, Flags flags);
  Value internBinary(Op op, Type type, Value x, Value y, Flags flags);
  /// For a leaf whose payload is a number.
  Value internLeaf(Op op, Type type, uint64_t number);
  Value internLoad(Type type, Value chain, Value address, const MemAccess &access);
  Value internStore(Value chain, Value data, Value address, const MemAccess &access);

  // Nodes of another graph are copied without moving their payloads. The caller adopts that graph's
  // words once, and then writes the new operands of each node in place before it is interned.
  /// Gives the position of the adopted words.
  uint32_t adopt(const Graph &from) { return writer().appendWordsOf(from); }
  /// Where the operands go. The pointer is valid until a node is added.
  Value *operandsOfCopy(const Node &node, uint32_t adopted) {
    return writer().wordsOf(node) + adopted;
  }
  /// The copy keeps its origin and flags. Each node can be copied once.
  Value internCopy(const Graph &from, Value node, uint32_t adopted);

  /// Takes back the nodes from `size` on, as if they had never been added.
  void truncate(Value size);

  /// Drops the nodes that the roots do not reach. No node can be added after that.
  void sweep() { writer().sweepCounted(uses); }

private:
  struct Links {
    Value firstUser;
    Value nextSibling; ///< Or one of the two constants below.
    uint32_t digest;   ///< Equal nodes have equal ones. For a node in the table, it is the hash.
  };
  static constexpr Value InTable = NoValue - 1;
  static constexpr Value OnNoList = NoValue - 2;

  /// A node in the hash table.
  struct Hashed {
    uint32_t hash;
    Value node;
  };
  /// A node that is looked for there.
  struct Sought {
    uint32_t hash;
    const NodeSpec &spec;
    const Interner &among;
  };
  struct Hashing {
    static Hashed getEmptyKey() { return {0, NoValue}; }
    static Hashed getTombstoneKey() { return {0, NoValue - 1}; }
    static unsigned getHashValue(const auto &key) { return key.hash; }
    static bool isEqual(Hashed x, Hashed y) { return x.node == y.node; }
    static bool isEqual(const Sought &x, Hashed y) {
      return x.hash == y.hash && y.node < NoValue - 1 && x.among.equals(y.node, x.spec);
    }
  };
  static constexpr unsigned LeafListBits = 6;

  void grow(size_t values, size_t words);
  Value &listFor(llvm::ArrayRef<Value> operands, uint32_t digest);
  void link(Value next, uint32_t digest, llvm::ArrayRef<Value> operands, size_t results);
  bool linkIfPlainlyNew(const NodeSpec &spec, size_t results, size_t words, bool distinct);
  Value append(const NodeSpec &spec);
  Value internWithCare(const NodeSpec &spec);
  Value internCopyWithCare(const Graph &from, Value node, uint32_t adopted);
  bool equals(Value node, const NodeSpec &spec) const;

  Graph built;
  Value most = NoValue;
  size_t room = 0; ///< How many values fit below the ceiling without growing.
  // These two are longer than the graph. An entry is set when its value is added.
  llvm::SmallVector<Links, 0> links;
  llvm::SmallVector<uint32_t, 0> uses; ///< How many operands name each value.
  std::array<Value, size_t{1} << LeafListBits> leaves{};
  llvm::DenseSet<Hashed, Hashing> table;
};

} // namespace lanefit
