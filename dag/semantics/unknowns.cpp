#include "dag/semantics/unknowns.h"

#include "llvm/ADT/STLExtras.h"

#include <array>

namespace lanefit::eval {

bool isJump(const Graph &graph, Value node) {
  const llvm::ArrayRef<Value> operands = graph.operands(node);
  return nodeName(graph, node) == "br" && graph[node].results == 1 &&
         graph.type(node) == Type::chain() && operands.size() == 2 &&
         graph[operands[1]].op == Op::Symbol;
}

Reach reachOf(const Graph &graph, Value node) {
  static constexpr std::array Markers{"lifetime.start", "lifetime.end", "vaend", "Prefetch",
                                      "JUMP_TABLE_DEBUG_INFO"};
  const llvm::StringRef name = nodeName(graph, node);
  const llvm::StringRef detail = graph.text(graph.foreign(node).detail);
  if (llvm::is_contained(Markers, name))
    return Reach::Nothing;
  const auto isLabel = [&](Value operand) { return nodeName(graph, operand) == "BasicBlock"; };
  if (graph.type(node) == Type::chain() &&
      (name == "brind" || llvm::any_of(graph.operands(node), isLabel)))
    return Reach::Branches;
  static constexpr std::array Effects{"store ",     "volatile ", "unordered ",
                                      "monotonic ", "acquire ",  "seq_cst "};
  if (llvm::any_of(Effects, [&](const char *word) { return detail.contains(word); }))
    return Reach::Stores;
  bool hasChain = false;
  for (Value result = node; result < graph.next(node); ++result)
    hasChain |= graph.type(result) == Type::chain();
  if (detail.contains("load "))
    return Reach::Loads;
  return hasChain ? Reach::Anything : Reach::Computes;
}

} // namespace lanefit::eval
