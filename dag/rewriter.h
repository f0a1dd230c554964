// The one way to make a changed copy of a graph.
#pragma once

#include "dag/graph_writer.h"
#include "dag/match.h"

namespace lanefit {

/// Visits the nodes of a graph in order, and lets a pass replace any of them. Nothing is copied
/// until the first change, so a graph in which nothing matches costs only the visit.
///
/// A `Value` here is a position in `from`, and a `Match` is a value of the new graph.
class Rewriter {
public:
  /// If `replaced` is given, the whole graph stands for that node, and new nodes take after it.
  explicit Rewriter(const Graph &from, const Node *replaced = nullptr)
      : from(from), replaced(replaced) {}

  const Graph &from;

  /// Calls `visit(node)` for each node, once it has been copied onto what its operands became.
  template <typename Visit>
  void run(Visit visit) {
    for (Value node = 0, end = from.size(); node < end; node = from.next(node)) {
      if (visited = node; hasChanged())
        copy(node);
      visit(node);
    }
  }
  /// The same for only the nodes whose record is `wanted`, which no `Result` may be.
  template <typename Wanted, typename Visit>
  void run(Wanted wanted, Visit visit) {
    const llvm::ArrayRef<Node> records = GraphWriter::records(from);
    for (const Node *record = records.begin(); record != records.end(); record += record->results) {
      if (!hasChanged())
        record = std::find_if(record, records.end(), wanted);
      if (record == records.end())
        return;
      if (visited = static_cast<Value>(record - records.begin()); hasChanged())
        copy(visited);
      if (wanted(*record))
        visit(visited);
    }
  }
  /// The node that is being visited.
  Value current() const { return visited; }
  /// The new graph so far, which is `from` until the first change.
  const Graph &graph() const { return hasChanged() ? to : from; }
  bool hasChanged() const { return !numbers.empty(); }

  /// What a value that has been visited became.
  Match operator[](Value value) const {
    return hasChanged() ? Match(to, numbers[value]) : Match(from, value);
  }
  /// Makes all later users of a value use another. Those in the new graph already are not affected.
  void replace(Value value, Match other);
  /// Replaces all results of the node that is being visited.
  void replace(Match other);

  // New nodes have the origin of the node that is being visited, and are divergent if it is.
  Match add(Op op, llvm::ArrayRef<Type> types, llvm::ArrayRef<Match> operands = {},
            Payload payload = {}, Flags flags = Flags::None);
  /// The same with operands that are positions in the new graph.
  [[gnu::always_inline]] Match add(NodeSpec spec) {
    if (!hasChanged())
      startChanging();
    const Node &model = replaced ? *replaced : from[visited];
    if (!spec.operands.empty())
      spec.flags |= model.flags & Flags::Divergent;
    return {to, GraphWriter(to).append(spec, model.origin)};
  }
  /// The node that is being visited once more, with other types and another payload.
  Match remake(llvm::ArrayRef<Type> types, Payload payload) {
    return add(from[visited].op, types, (*this)[visited].operands(), payload, from[visited].flags);
  }
  Match constant(Type type, const ConstantLanes &constants);
  Match constant(const llvm::APInt &bits) {
    return add(Op::Constant, Type::integer(bits.getBitWidth()), {}, packConstant(bits));
  }
  /// Another result of a new node.
  Match result(Match first, uint32_t index) const { return {to, first.id() + index}; }

  /// Gives the new graph, without the nodes that its roots do not reach.
  Graph finish();
  /// After that, the position of each value of `from` in the new graph, or `NoValue`.
  llvm::ArrayRef<Value> positions() const { return numbers; }

private:
  void startChanging();
  void copy(Value node);

  Graph to;
  const Node *replaced;
  Value visited = 0;
  llvm::SmallVector<Value, 64> numbers; ///< Empty until the first change.
};

} // namespace lanefit
