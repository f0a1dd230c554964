// Writes dumps and functions.
#include "dag/text/attribute_list.h"
#include "dag/text/attributes.h"
#include "dag/text/graph_reader.h"
#include "dag/text/node_writer.h"
#include "dag/text/params.h"

#include "llvm/ADT/STLExtras.h"

namespace lanefit {
namespace {

using llvm::raw_ostream;
using text::canHaveLine;
using text::NodeWriter;

void writeOnOneLine(raw_ostream &out, std::string_view text) {
  for (const char c : text)
    out << (c == '\n' || c == '\r' ? ' ' : c);
}

void writeNodes(raw_ostream &out, NodeWriter &writer, const Function &function, uint32_t block,
                const WriteOptions &options) {
  const Graph &graph = function.blocks[block].graph;
  const auto write = [&](Value node) {
    writer.line(out << "  ", node);
    if (const std::string note = options.comment ? options.comment(function, block, node) : "";
        !note.empty())
      writeOnOneLine(out << "  ; ", note);
    out << '\n';
  };
  const Value terminator = function.isDump ? NoValue : graph.roots().front();
  for (Value node = 0; node < graph.size(); node = graph.next(node))
    if (writer.hasLine(node) && node != terminator)
      write(node);
  if (terminator != NoValue)
    write(terminator);
}

void writeDump(raw_ostream &out, const Function &function, const DataModel &model,
               const WriteOptions &options) {
  const Graph &graph = function.blocks.front().graph;
  NodeWriter writer(graph, model);
  const std::string &phase = options.phase.empty() ? function.phase : options.phase;
  out << (phase.empty() ? "Optimized lowered" : phase) << " selection DAG: ";
  writeOnOneLine(out, function.name);
  size_t count = 0;
  for (Value node = 0; node < graph.size(); node = graph.next(node))
    count += writer.hasLine(node);
  out << "\nSelectionDAG has " << count << " nodes:\n";
  writeNodes(out, writer, function, 0, options);
  if (llvm::ArrayRef<Value>(text::impliedRoots(graph, true)) != graph.roots() ||
      !llvm::all_of(graph.roots(), [&](Value root) { return canHaveLine(graph, root); })) {
    llvm::interleaveComma(graph.roots(),
                          out << "Roots: ", [&](Value root) { writer.operand(out, root); });
    out << '\n';
  }
  out << '\n';
}

void writeFunction(raw_ostream &out, const Function &function, const DataModel &model,
                   const WriteOptions &options) {
  const text::FunctionNames names(function);
  const bool hasBody = !function.blocks.empty();
  text::writeFunctionName(out << (hasBody ? "function " : "declare "), function.name);
  text::ParamStyle style;
  if (hasBody)
    style.names = names.params.front();
  if (function.isVariadic)
    style.fixed = static_cast<uint32_t>(function.params.size());
  text::writeParams(out, function.params, style);
  text::writeAttributes(out, function.attributes);
  text::writeTag(out, function.tag);
  if (!function.results.empty())
    text::writeParams(out << " -> ", function.results);
  out << (hasBody ? " {\n" : "\n");
  for (uint32_t block = 0; block < function.blocks.size(); ++block) {
    out << names.labels[block];
    const Block &current = function.blocks[block];
    if (!current.params.empty() || current.tag != 0 || !current.attributes.list.empty())
      text::writeParams(out, current.params, {names.params[block]});
    text::writeAttributes(out, current.attributes);
    text::writeTag(out, current.tag);
    NodeWriter writer(current.graph, model, {&names, block, options.module});
    writeNodes(out << ":\n", writer, function, block, options);
  }
  out << (hasBody ? "}\n\n" : "\n");
}

} // namespace

std::vector<uint32_t> nodeNumbers(const Graph &graph) {
  std::vector<uint32_t> numbers(graph.size(), NoValue);
  const bool isBlock = !graph.roots().empty() && isTerminator(graph[graph.roots().front()].op);
  for (const Value root : graph.roots())
    if (canHaveLine(graph, root) || (isBlock && graph[root].op != Op::Param))
      numbers[graph.nodeOf(root)] = 0;
  uint32_t next = 0;
  for (Value node = 0; node < graph.size(); node = graph.next(node)) {
    const Op op = graph[node].op;
    if (info(op).shape != Shape::Leaf || op == Op::EntryToken || numbers[node] == 0)
      std::fill_n(numbers.begin() + node, graph[node].results, next++);
  }
  return numbers;
}

std::string nodeText(const Graph &graph, Value node, const DataModel &model, bool sourceNames) {
  std::string line;
  llvm::raw_string_ostream out(line);
  NodeWriter writer(graph, model);
  writer.useSourceNames = sourceNames;
  writer.line(out, graph.nodeOf(node));
  return line;
}

void writeText(raw_ostream &out, const Function &function, const DataModel &model,
               const WriteOptions &options) {
  if (!function.isDump)
    writeFunction(out, function, model, options);
  else if (!function.blocks.empty())
    writeDump(out, function, model, options);
}

void writeText(raw_ostream &out, const Module &module, const DataModel &model,
               const WriteOptions &options) {
  WriteOptions withModule = options;
  withModule.module = &module;
  writeDataText(out, module);
  for (const Function &function : module.functions)
    writeText(out, function, model, withModule);
}

} // namespace lanefit
