// A graph under construction in which equal nodes are made once.
#pragma once

#include "dag/graph_writer.h"

namespace lanefit {

/// Equal nodes have the same newest operand, so each value keeps a short list of the nodes whose
/// newest operand it is, which is nearly always in the cache. Only leaves, and the users of a value
/// whose list is full, go into a hash table.
class Interner {
public:
  const Graph &graph() const { return built; }
  /// Starts a new graph in the memory of the last.
  void reset();
  /// Gives the node that equals `spec`, adding it if there is none.
  Value intern(const NodeSpec &spec) {
    if (spec.operands.empty())
      return internHashed(spec);
    Value newest = spec.operands[0];
    for (const Value operand : spec.operands.drop_front())
      newest = std::max(newest, operand);
    unsigned length = 0;
    for (Value user = links[newest].firstUser; user != NoValue; user = links[user].nextSibling) {
      if (built[user].op == spec.op && equals(user, spec))
        return user;
      ++length;
    }
    if (length == LongestList)
      return internHashed(spec);
    const Value node = append(spec);
    links[node].nextSibling = std::exchange(links[newest].firstUser, node);
    return node;
  }
  /// Adds a node that must stay distinct from all others.
  Value append(const NodeSpec &spec) {
    if (built.size() + spec.types.size() > links.size())
      growLinks(spec.types.size());
    const Flags flags = spec.operands.empty() ? spec.flags : spec.flags | inherited;
    return writer().append({spec.op, spec.types, spec.operands, spec.payload, flags}, origin);
  }
  GraphWriter writer() { return GraphWriter(built); }

  /// The origin of the nodes that are added from now on.
  Value origin = NoValue;
  /// The flags that they all get.
  Flags inherited = Flags::None;

private:
  static constexpr unsigned LongestList = 6;

  struct Links {
    Value firstUser = NoValue;
    Value nextSibling = NoValue;
  };
  struct Bucket {
    uint32_t hash = 0;
    Value node = NoValue;
  };

  bool equals(Value node, const NodeSpec &spec) const;
  Value internHashed(const NodeSpec &spec);
  void growTable();
  void growLinks(size_t needed);

  Graph built;
  llvm::SmallVector<Links, 0> links;
  llvm::SmallVector<Bucket, 0> table;
  uint32_t hashed = 0;
};

} // namespace lanefit
