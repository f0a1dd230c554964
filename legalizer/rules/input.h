// The input block, as the pass and the rules see it.
#pragma once

#include "dag/graph_writer.h"
#include "dag/meanings/meanings.h"
#include "lanefit/function.h"
#include "lanefit/target.h"
#include "legalizer/values/val.h"

#include "llvm/ADT/STLExtras.h"

namespace lanefit {

/// A position in the input graph. It does not mix with a `Value`, which is one in the output.
enum class InputValue : uint32_t {};

constexpr Value positionOf(InputValue value) { return static_cast<Value>(value); }
/// Result `index` of a node.
constexpr InputValue operator+(InputValue node, uint32_t index) {
  return InputValue{positionOf(node) + index};
}

/// The accessors of `Graph`, by `InputValue`.
class InputGraph {
public:
  InputGraph() = default;
  explicit InputGraph(const Graph &graph) : graph(&graph) {}

  /// For what takes any graph, with `positionOf`.
  const Graph &whole() const { return *graph; }
  InputValue end() const { return InputValue{graph->size()}; }
  InputValue next(InputValue node) const { return node + (*this)[node].results; }
  const Node &operator[](InputValue value) const { return (*graph)[positionOf(value)]; }
  Type type(InputValue value) const { return (*this)[value].type; }
  size_t operandCount(InputValue node) const { return graph->operands(positionOf(node)).size(); }
  InputValue operand(InputValue node, size_t index) const {
    return InputValue{graph->operands(positionOf(node))[index]};
  }
  auto operands(InputValue node) const {
    return llvm::map_range(graph->operands(positionOf(node)),
                           [](Value operand) { return InputValue{operand}; });
  }
  /// The same as positions, for a record of this graph.
  llvm::ArrayRef<Value> operands(const Node &record) const {
    return {GraphWriter::operands(*graph, record), GraphWriter::operandCount(record)};
  }
  Payload payload(InputValue node) const { return GraphWriter::payload(*graph, positionOf(node)); }
  uint64_t immediate(InputValue node) const { return graph->immediate(positionOf(node)); }
  Cond condition(InputValue node) const { return graph->condition(positionOf(node)); }
  MemAccess access(InputValue node) const { return graph->access(positionOf(node)); }
  /// The name of a `Symbol` leaf or an `Opaque` node.
  std::string_view foreignName(InputValue node) const {
    return graph->text(graph->foreign(positionOf(node)).name);
  }

private:
  const Graph *graph = nullptr;
};

/// What the nodes of a block may refer to beyond their graph.
struct Surroundings {
  const Target &target;
  const Function &function;
  const Module *module; ///< Holds the callees; null if none was given.
  MeaningCache &meanings;
};

/// A node of the input, as the pass hands it over: the operands are in `Inst`'s normal form, and so
/// must the results be. Pointer types are already integers where the target lowers them.
struct InputNode {
  InputGraph graph;
  InputValue node;
  llvm::ArrayRef<Type> types;
  llvm::ArrayRef<Val> args;
};

} // namespace lanefit
