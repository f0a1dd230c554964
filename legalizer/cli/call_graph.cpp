#include "legalizer/cli/call_graph.h"

#include "dag/control.h"

#include "llvm/ADT/StringMap.h"

namespace lanefit::cli {
namespace {

std::vector<size_t> positionsOf(const std::vector<bool> &marks) {
  std::vector<size_t> positions;
  for (size_t i = 0; i < marks.size(); ++i)
    if (marks[i])
      positions.push_back(i);
  return positions;
}

std::vector<bool> withMarks(std::vector<bool> marks, llvm::ArrayRef<size_t> positions) {
  for (const size_t position : positions)
    marks[position] = true;
  return marks;
}

} // namespace

CallGraph::CallGraph(const Module &module)
    : functions(module.functions.size()),
      callees(functions + module.globals.size() + module.aliases.size()), callers(callees.size()) {
  llvm::StringMap<size_t> positions;
  for (size_t i = 0; i < functions; ++i)
    if (!module.functions[i].isDump)
      positions[module.functions[i].name] = i;
  size_t next = functions;
  for (const Global &global : module.globals)
    positions[global.name] = next++;
  for (const Alias &alias : module.aliases)
    positions[alias.name] = next++;

  const auto link = [&](size_t from, size_t to) {
    callees[from].push_back(to);
    callers[to].push_back(from);
  };
  const auto refer = [&](size_t from, llvm::StringRef symbol) {
    if (const auto found = positions.find(symbol); found != positions.end())
      link(from, found->second);
  };
  for (const Global &global : module.globals)
    for (const Relocation &relocation : global.relocations)
      for (const std::string &symbol : {relocation.symbol, relocation.base})
        refer(positions[global.name], symbol);
  for (const Alias &alias : module.aliases)
    refer(positions[alias.name], alias.target);
  for (size_t i = 0; i < functions && !positions.empty(); ++i) {
    for (const Block &block : module.functions[i].blocks) {
      const Graph &graph = block.graph;
      for (Value node = 0; node < graph.size(); ++node) {
        if (isCall(graph[node].op) && graph.immediate(node) != NoFunction)
          link(i, graph.immediate(node));
        else if (graph[node].op == Op::Symbol)
          refer(i, graph.symbolName(node));
      }
    }
  }
}

/// Marks the functions that lie one or more edges from the symbols in `open`.
std::vector<bool> CallGraph::reach(const Edges &edges, std::vector<size_t> open) const {
  std::vector<bool> reached(edges.size());
  for (size_t i = 0; i < open.size(); ++i)
    for (const size_t symbol : edges[open[i]])
      if (!reached[symbol]) {
        reached[symbol] = true;
        open.push_back(symbol);
      }
  reached.resize(functions);
  return reached;
}

std::vector<bool> CallGraph::calledBy(llvm::ArrayRef<size_t> positions) const {
  return reach(callees, positions);
}

std::vector<size_t> CallGraph::withCallees(llvm::ArrayRef<size_t> positions) const {
  return positionsOf(withMarks(calledBy(positions), positions));
}

std::vector<bool> CallGraph::withCallers(const std::vector<bool> &marked) const {
  const std::vector<size_t> positions = positionsOf(marked);
  return withMarks(reach(callers, positions), positions);
}

} // namespace lanefit::cli
