// A graph under construction in which equal nodes are made once.
#pragma once

#include "dag/graph_writer.h"
#include "dag/op_traits.h"

namespace lanefit {

/// A node goes on a short list that the newest of its first, middle and last operands keeps, which
/// is nearly always in the cache. Only leaves, and the users of a value whose list is full, go into
/// a hash table.
class Interner {
public:
  const Graph &graph() const { return built; }
  void reserve(size_t values) {
    writer().reserve(values, values * 4);
    links.reserve(values);
    uses.reserve(values);
  }
  /// Starts a new graph in the memory of the last.
  void reset();
  /// The same, for one into which `copyRun` is to copy from another.
  void reset(const Graph &from);
  /// Drops the nodes that the roots do not reach. No node can be added after that.
  void sweep() { writer().sweepCounted(uses.data()); }

  /// Gives the node that equals `spec`, adding it if there is none or if it must stay `distinct`.
  Value intern(const NodeSpec &spec, bool distinct = false);
  /// The same for a node of another graph on these operands, with its own origin and flags.
  Value intern(const Graph &from, Value node, llvm::ArrayRef<Value> operands, bool distinct) {
    const auto isEqual = [&](Value other) { return equals(other, from, node, operands); };
    const Lookup found = distinct ? Lookup{} : lookUp(from[node].op, operands, isEqual);
    if (found.node != NoValue)
      return found.node;
    return distinct || found.list != NoValue ? link(found.list, append(from, node, operands))
                                             : internHashed(from, node, operands);
  }
  /// The same for the commonest leaves: one result, and a number as the payload.
  Value internLeaf(Op op, Type type, uint64_t number);
  /// The same for the commonest operations: one result, two operands and no payload.
  Value internBinary(Op op, Type type, Value x, Value y, Flags flags);
  /// The short way of `intern`, for a node with one result or, if `second` is a type, two. Gives
  /// `NoValue` if the node may have an equal or needs more memory, and so calls nothing.
  [[gnu::always_inline]] Value tryAdd(Op op, Type type, Type second, const FewOperands &operands,
                                      Payload payload, Flags flags) {
    Value &head = links[operands.newest()].firstUser;
    if (!isNew(op, operands, head) || built.size() + 2 > links.size() ||
        !writer().hasRoomFor(operands.count + payload.size()))
      return NoValue;
    links[built.size()].nextSibling = std::exchange(head, built.size());
    operands.countIn(uses.data());
    return writer().appendSmall(op, type, second, operands, payload, flags | inherited, origin);
  }
  /// Copies nodes of the graph given to `reset`, from `first` on, and notes their numbers in
  /// `copies`. Gives the first that has a record which `takes` declines, has more than three
  /// operands or one whose number is `unmade` or more, or may have an equal. A leaf is taken to
  /// have none.
  template <typename Takes>
  Value copyRun(const Graph &from, Value first, Value *copies, Value unmade, Takes takes) {
    const Value size = from.size();
    makeRoom(size - first);
    GraphWriter::Copier copier(built);
    Links *const lists = links.data();
    uint32_t *const counts = uses.data();
    const Node *const records = &from[0];
    Value value = first;
    for (; value < size && takes(records[value]); ++value) {
      const Node &record = records[value];
      if (const llvm::MutableArrayRef<Value> operands = copier.operands(record);
          !operands.empty()) {
        const FewOperands old(operands);
        const FewOperands made(copies[old.first], copies[old.middle], copies[old.last], old.count);
        if (made.count > 3 || made.newest() >= unmade)
          break;
        Value &head = lists[made.newest()].firstUser;
        if (!isNew(record.op, made, head))
          break;
        lists[copier.size()].nextSibling = std::exchange(head, copier.size());
        made.writeTo(operands.data());
        made.countIn(counts);
      }
      copies[value] = copier.size();
      copier.add(record);
    }
    return value;
  }

  /// Adds a node that must stay distinct from all others.
  Value append(const NodeSpec &spec) {
    makeRoom(spec.types.size());
    const Flags flags = spec.operands.empty() ? spec.flags : spec.flags | inherited;
    return writer().append({spec.op, spec.types, spec.operands, spec.payload, flags}, origin,
                           Counter{uses.data()});
  }
  Value append(const Graph &from, Value node, llvm::ArrayRef<Value> operands) {
    makeRoom(from[node].results);
    return writer().copy(from, node, operands, Counter{uses.data()});
  }
  GraphWriter writer() { return GraphWriter(built); }

  /// The origin of the nodes that are added from now on.
  Value origin = NoValue;
  /// The flags that they all get.
  Flags inherited = Flags::None;

private:
  static constexpr unsigned LongestList = 6;

  /// Ends a list. The first node has no operands, so it is on none.
  static constexpr Value NoUser = 0;

  struct Counter {
    void operator()(Value operand) const { ++uses[operand]; }
    uint32_t *uses;
  };
  struct Links {
    Value firstUser;
    Value nextSibling;
  };
  struct Bucket {
    uint32_t hash;
    Value node; ///< `NoValue` if the bucket is empty.
  };

  /// An equal node, or else the value on whose list a new one goes, or else neither.
  struct Lookup {
    Value node = NoValue;
    Value list = NoValue;
  };

  /// A quick test that nearly all unequal nodes fail.
  bool resembles(Value node, Op op, const FewOperands &operands) const {
    const Node &record = GraphWriter::records(built)[node]; // It may be a `Copier`'s.
    if (record.op != op)
      return false;
    const llvm::ArrayRef<Value> theirs = GraphWriter::operands(built, record);
    return theirs.front() == operands.first && theirs.back() == operands.last;
  }
  /// Whether a list is not full, and has nothing that resembles a node.
  bool isNew(Op op, const FewOperands &operands, Value head) const {
    unsigned length = 0;
    for (Value user = head; user != NoUser; user = links[user].nextSibling)
      if (resembles(user, op, operands) || ++length == LongestList)
        return false;
    return true;
  }
  template <typename Equals>
  Lookup lookUp(Op op, llvm::ArrayRef<Value> operands, Equals isEqual) const {
    if (operands.empty())
      return {};
    const FewOperands some(operands);
    const Value list = some.newest();
    unsigned length = 0;
    for (Value user = links[list].firstUser; user != NoUser; user = links[user].nextSibling) {
      if (resembles(user, op, some) && isEqual(user))
        return {.node = user};
      ++length;
    }
    return {.list = length == LongestList ? NoValue : list};
  }
  Value link(Value list, Value node) {
    if (list != NoValue)
      links[node].nextSibling = std::exchange(links[list].firstUser, node);
    return node;
  }

  bool equals(Value node, const NodeSpec &spec) const;
  bool equals(Value node, const Graph &from, Value other, llvm::ArrayRef<Value> operands) const;
  Value internHashed(const Graph &from, Value node, llvm::ArrayRef<Value> operands);
  Value internHashed(const NodeSpec &spec);
  void emptyTable(size_t buckets);
  void growTable();
  void makeRoom(size_t values) {
    if (built.size() + values > links.size()) [[unlikely]]
      growLinks(values);
  }
  void growLinks(size_t needed);

  Graph built;
  llvm::SmallVector<Links, 0> links;
  llvm::SmallVector<uint32_t, 0> uses; // How many operands name each value; as long as `links`.
  llvm::SmallVector<Bucket, 0> table;
  uint32_t hashed = 0;
};

} // namespace lanefit
