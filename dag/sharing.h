// Values that one block shares with the blocks that it dominates.
#pragma once

#include "dag/graph_writer.h"
#include "lanefit/function.h"
#include "llvm/ADT/STLFunctionalExtras.h"

namespace lanefit {

/// Whether any block of a function shares a value.
bool hasSharedValues(const Function &function);

/// Calls `visit` with each `Shared` leaf of a graph, and what it reads.
template <typename Visit>
void forEachShared(const Graph &graph, Visit visit) {
  for (Value node = 0; const Node &record : GraphWriter::records(graph)) {
    if (record.op == Op::Shared)
      visit(node, graph.sharedRef(node));
    ++node;
  }
}

/// Lets `change` say what each `Shared` leaf of a graph reads from now on.
template <typename Change>
void redirectShared(Graph &graph, Change change) {
  forEachShared(graph, [&](Value leaf, SharedRef ref) {
    change(ref);
    GraphWriter(graph).changeLeaf(leaf, Op::Shared, pack(ref));
  });
}

/// Is told the new position of each value of a block that was swept, or `NoValue`.
using Renumbering = llvm::function_ref<void(uint32_t block, llvm::ArrayRef<Value> positions)>;

/// Turns each `Shared` leaf into a parameter of its block, and passes the value along every path
/// that leads there. New parameters and arguments follow the old ones. The result can grow as
/// values times blocks, so it fails, and leaves the function as it was, beyond a quarter of
/// `limits.nodes` new arguments. It drops the dead nodes; `isSwept` says that there are none so
/// far.
llvm::Error passAsParameters(Function &function, const Limits &limits, bool isSwept = false,
                             Renumbering moved = nullptr);

} // namespace lanefit
