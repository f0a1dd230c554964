// One of the blocks that a block is cut into, while it is being filled.
#pragma once

#include "dag/control.h"
#include "dag/interner.h"
#include "lanefit/codegen.h"

#include "llvm/ADT/DenseMap.h"

namespace lanefit::outline {

struct Piece {
  Piece(uint32_t position, std::string_view kind) : position(position), kind(kind) {}

  Value add(const NodeSpec &spec, Value nodeOrigin) {
    // Accesses that differed only in chains from earlier pieces are now equal.
    nodes.origin = nodeOrigin;
    return nodes.intern(spec);
  }
  Value entry(Value nodeOrigin) {
    return add({Op::EntryToken, {Type::chain(), Type::glue()}}, nodeOrigin);
  }
  Value addParam(std::string_view name, Type type, Value nodeOrigin) {
    params.push_back({std::string(name), type});
    return add({Op::Param, type, {}, pack(uint64_t{params.size() - 1})}, nodeOrigin);
  }
  /// Lets the pieces after this one read a value.
  SharedRef share(Value value) {
    const auto [entry, isNew] = sharedAt.try_emplace(value, roots.size() - 1);
    if (isNew)
      roots.push_back(value);
    return {position, entry->second};
  }

  /// A `jump` along one exit, or a `branch` along two. It waits for all that the piece does.
  Value addTerminator() {
    const Graph &graph = nodes.graph();
    const std::vector<uint32_t> uses = useCounts(graph);
    llvm::SmallVector<Value, 16> operands;
    for (Value value = 0; value < graph.size(); ++value)
      if (graph.type(value) == Type::chain() && uses[value] == 0 &&
          traits(graph[graph.nodeOf(value)].op).shape != Shape::Leaf)
        operands.push_back(value);
    if (operands.size() != 1)
      operands = {operands.empty() ? entry(origin)
                                   : add({Op::TokenFactor, Type::chain(), operands}, origin)};
    if (condition != NoValue)
      operands.push_back(condition);
    if (isNegated)
      std::swap(exits[0], exits[1]);
    llvm::SmallVector<EdgeRecord, 2> edges;
    for (const Exit &exit : exits) {
      edges.push_back({exit.block, static_cast<uint32_t>(exit.args.size())});
      operands.append(exit.args);
    }
    const Op op = condition != NoValue ? Op::Branch : Op::Jump;
    return add({op, Type::chain(), operands, packEdges(edges)}, origin);
  }

  /// An edge that leaves a piece.
  struct Exit {
    Piece *from;
    uint32_t block = 0;
    llvm::SmallVector<Value, 4> args{};
  };

  const uint32_t position;     ///< In the function.
  const std::string_view kind; ///< Such as `loop`, for its name.
  Interner nodes;
  std::vector<Param> params;
  llvm::SmallVector<Value, 8> roots{NoValue}; ///< The terminator, and then what it shares.
  llvm::DenseMap<Value, uint32_t> sharedAt;
  /// For values of the uncut graph that lie elsewhere, what stands for them here.
  llvm::DenseMap<Value, Value> imported;
  /// At most two, so that they never move. The last piece has none, and the block's own terminator.
  llvm::SmallVector<Exit, 2> exits;
  Value condition = NoValue;
  bool isNegated = false; ///< The first exit is taken if the condition is false.
  Value origin = NoValue; ///< Of the terminator.
};

} // namespace lanefit::outline
