// A graph under construction in which equal nodes are made once.
#pragma once

#include "dag/graph_writer.h"

#include "llvm/ADT/DenseSet.h"

namespace lanefit {

/// Equal nodes have the same operands, so a node need only be compared with the other users of one
/// of them. Each value keeps a short list of such siblings, and a node goes on that of a recent
/// operand, which is nearly always in the cache. Leaves are dealt over a few lists of their own.
/// Only a node whose list is full goes into a hash table.
class Interner {
public:
  const Graph &graph() const { return built; }
  GraphWriter writer() { return GraphWriter(built); }
  /// Starts a new graph in the memory of the last, with room for about this many values.
  void reset(size_t values = 0);
  /// The same, for a graph into which many nodes of `from` will be copied.
  void reset(const Graph &from);

  /// The origin of the nodes that are added from now on.
  Value origin = NoValue;
  /// The flags that they get besides their own, unless they are leaves.
  Flags inherited = Flags::None;

  /// Gives the node that equals `spec`, and adds it if there is none. One that is to stay
  /// `distinct` is always added, and never found again.
  Value intern(const NodeSpec &spec, bool distinct = false);

  // The same for the commonest nodes, each with code for just its own shape.

  Value internBinary(Op op, Type type, Value x, Value y, Flags flags);
  /// For a leaf whose payload is a number.
  Value internLeaf(Op op, Type type, uint64_t number);
  /// For a node of another graph on other operands. It keeps its origin and flags.
  Value internCopy(const Graph &from, Value node, llvm::ArrayRef<Value> operands, bool distinct);

  /// Drops the nodes that the roots do not reach. No node can be added after that.
  void sweep() { writer().sweepCounted(uses); }

private:
  struct List {
    Value first;
    uint32_t length;
    /// One bit for each node on the list, chosen by its contents. A node whose bit is clear is new.
    uint32_t marks;
  };
  struct Links {
    List users;
    Value nextSibling;
  };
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

  static constexpr unsigned LeafListBits = 4;

  bool hasRoomFor(size_t values) const { return built.size() + values < links.size(); }
  void grow(size_t values);
  List &listFor(Type type, llvm::ArrayRef<Value> operands, Payload payload);
  void link(List *list, uint32_t mark, size_t results);
  bool linkIfPlainlyNew(const NodeSpec &spec, size_t results, bool distinct);
  Value append(const NodeSpec &spec);
  Value internWithCare(const NodeSpec &spec, bool distinct);
  Value internCopyWithCare(const Graph &from, Value node, llvm::ArrayRef<Value> operands,
                           bool distinct);
  bool equals(Value node, const NodeSpec &spec) const;

  Graph built;
  const Graph *source = nullptr; ///< The graph whose words `built` starts with.
  // These two are longer than the graph. An entry is set when its value is added.
  llvm::SmallVector<Links, 0> links;
  llvm::SmallVector<uint32_t, 0> uses; ///< How many operands name each value.
  std::array<List, size_t{1} << LeafListBits> leaves{};
  llvm::DenseSet<Hashed, Hashing> table;
};

} // namespace lanefit
