// The type rules. The legalizer and the interpreter may rely on whatever these accept.
#pragma once

#include "dag/graph_writer.h"
#include "lanefit/data_model.h"
#include "lanefit/function.h"

namespace lanefit {

/// Checks that a type is one that a value can have, and within the limits.
llvm::Error verifyType(Type type, const DataModel &model, const Limits &limits);

/// Checks a node, which need not be in `graph` yet, against its operands there. What depends on
/// the function (parameters, edges, calls and returns) is left to `verifyFunction`.
llvm::Error verifyNode(const Graph &graph, const NodeSpec &node, const DataModel &model,
                       const Limits &limits);

/// Checks every node, the roots and the use of glue. The error has the place of the node.
llvm::Error verifyGraph(const Graph &graph, const DataModel &model, const Limits &limits);

/// Checks every block, and how they fit together. `module` is needed only if there are calls.
llvm::Error verifyFunction(const Function &function, const Module *module, const DataModel &model,
                           const Limits &limits);

/// The same for a function whose nodes have each passed `verifyNode`, and whose blocks have roots.
llvm::Error verifyConnections(const Function &function, const Module *module,
                              const DataModel &model, const Limits &limits);

/// Checks every function, and the data.
llvm::Error verifyModule(const Module &module, const DataModel &model, const Limits &limits);

} // namespace lanefit
