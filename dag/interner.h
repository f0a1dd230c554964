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
  Value intern(const NodeSpec &spec);
  /// Adds a node that must stay distinct from all others.
  Value append(const NodeSpec &spec);
  GraphWriter writer() { return GraphWriter(built); }

  /// The origin of the nodes that are added from now on.
  Value origin = NoValue;
  /// The flags that they all get.
  Flags inherited = Flags::None;

private:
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

  Graph built;
  llvm::SmallVector<Links, 0> links;
  llvm::SmallVector<Bucket, 0> table;
  uint32_t hashed = 0;
};

} // namespace lanefit
