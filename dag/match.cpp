#include "dag/match.h"
#include "dag/lists.h"

#include "llvm/ADT/BitVector.h"
#include "llvm/ADT/STLExtras.h"

namespace lanefit {
namespace {

bool isScalarConstant(Op op) { return op == Op::Constant || op == Op::ConstantFP; }
bool listsLanes(Op op) { return op == Op::BuildVector || op == Op::SplatVector; }

} // namespace

bool isConstant(const Graph &graph, Value value) {
  if (!listsLanes(graph[value].op))
    return isScalarConstant(graph[value].op);
  return all_of(graph.operands(value), [&](Value lane) {
    const Op op = graph[lane].op;
    return isScalarConstant(op) || op == Op::Undef || op == Op::Poison;
  });
}

std::optional<ConstantLanes> constantsOf(const Graph &graph, Value value) {
  if (!isConstant(graph, value))
    return std::nullopt;
  ConstantLanes result;
  for (const Value lane : listsLanes(graph[value].op) ? graph.operands(value) : value) {
    std::optional<llvm::APInt> &bits = result.lanes.emplace_back();
    if (isScalarConstant(graph[lane].op))
      bits = graph.constant(lane).zextOrTrunc(graph.type(value).bits());
    result.flags |= graph[lane].flags & Flags::Rounded;
  }
  return result;
}

std::vector<Value> findOnlyUsers(const Graph &graph) {
  std::vector<Value> users(graph.size(), NoValue);
  llvm::BitVector isUsed(graph.size());
  for (const Value root : graph.roots())
    isUsed.set(root);
  for (Value node = 0; node < graph.size(); node = graph.next(node))
    for (const Value operand : graph.operands(node)) {
      users[operand] = isUsed[operand] ? NoValue : node;
      isUsed.set(operand);
    }
  return users;
}

llvm::SmallVector<Match, 4> Match::operands() const {
  llvm::SmallVector<Match, 4> all;
  for (size_t i = 0; i < operandCount(); ++i)
    all.push_back((*this)[i]);
  return all;
}

std::optional<llvm::APInt> Match::constant() const {
  if (const Value lane = graph ? splatOf(*graph, value) : NoValue; lane != NoValue)
    return isScalarConstant((*graph)[lane].op)
               ? std::optional(graph->constant(lane).zextOrTrunc(type().bits()))
               : std::nullopt;
  // Equal constants need not be one node.
  const std::optional<ConstantLanes> all = constants();
  return all && llvm::all_equal(all->lanes) ? all->lanes[0] : std::nullopt;
}

std::optional<llvm::APInt> Match::peel(Op op) {
  for (size_t other = 0; is(op) && other < (info(op).commutes ? 2U : 1U); ++other)
    if (std::optional<llvm::APInt> known = (*this)[1 - other].constant()) {
      *this = (*this)[other];
      return known;
    }
  return std::nullopt;
}

} // namespace lanefit
