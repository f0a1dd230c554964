// Writes dumps and functions.
#include "dag/text/attributes.h"
#include "dag/text/graph_reader.h"
#include "dag/text/node_writer.h"

#include "llvm/ADT/STLExtras.h"

namespace lanefit {
namespace {

using llvm::raw_ostream;
using text::NodeWriter;

void writeOnOneLine(raw_ostream &out, std::string_view text) {
  for (const char c : text)
    out << (c == '\n' || c == '\r' ? ' ' : c);
}

/// Whether a node reads back from a line of its own. A leaf of an unknown kind would be taken for
/// an opaque node, and the end of its text for operands.
bool canHaveLine(const Graph &graph, Value node) {
  return graph[node].op != Op::Symbol || text::lookUp(graph.text(graph.foreign(node).name)).known;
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

/// Parts of wider values have much to say, so each gets a line.
void writeParams(raw_ostream &out, const std::vector<Param> &params,
                 llvm::ArrayRef<std::string> names) {
  const bool tall = params.size() > 1 && llvm::any_of(params, [](const Param &param) {
                      return bool(param.piece.whole);
                    });
  out << '(';
  for (size_t i = 0; i < params.size(); ++i) {
    out << (i == 0 ? "" : ",");
    if (tall || i != 0)
      out << (tall ? "\n    " : " ");
    if (!params[i].name.empty() || !names.empty()) {
      const std::string &name = names.empty() ? params[i].name : names[i];
      if (llvm::all_of(name, text::isWordCharacter))
        out << name << ": ";
    }
    out << params[i].type.str();
    text::writeExtension(out, params[i].extension);
    text::writePiece(out, params[i].piece);
  }
  out << ')';
}

void writeFunction(raw_ostream &out, const Function &function, const DataModel &model,
                   const WriteOptions &options) {
  const text::FunctionNames names(function);
  const bool hasBody = !function.blocks.empty();
  text::writeFunctionName(out << (hasBody ? "function " : "declare "), function.name);
  writeParams(
      out, function.params,
      llvm::ArrayRef(names.params.front()).take_front(hasBody ? function.params.size() : 0));
  if (!function.results.empty())
    writeParams(out << " -> ", function.results, {});
  out << (hasBody ? " {\n" : "\n");
  for (uint32_t block = 0; block < function.blocks.size(); ++block) {
    out << names.labels[block];
    if (!function.blocks[block].params.empty())
      writeParams(out, function.blocks[block].params, names.params[block]);
    NodeWriter writer(function.blocks[block].graph, model, {&names, block, options.module});
    writeNodes(out << ":\n", writer, function, block, options);
  }
  out << (hasBody ? "}\n\n" : "\n");
}

} // namespace

std::vector<uint32_t> nodeNumbers(const Graph &graph) {
  std::vector<uint32_t> numbers(graph.size(), NoValue);
  for (const Value root : graph.roots())
    if (canHaveLine(graph, root))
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
  for (const Function &function : module.functions)
    writeText(out, function, model, withModule);
}

} // namespace lanefit
