// Checks graphs, functions and modules. The checks on single nodes are in verify_node.h.
#include "dag/verify.h"

#include "dag/attribute_info.h"
#include "dag/control.h"
#include "dag/data.h"
#include "dag/flow.h"
#include "dag/verify_node.h"

#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Sequence.h"

namespace lanefit {
namespace {

using llvm::Error;
using llvm::Twine;

Error fault(const Twine &message) { return llvm::make_error<Diagnostic>(message.str()); }

Error faultAt(const Graph &graph, Value node, const Twine &message) {
  const Source source = graph.source(node);
  Diagnostic found(message.str(), source.line, source.column);
  found.tag = source.tag;
  return llvm::make_error<Diagnostic>(std::move(found));
}

template <typename Range>
std::string listed(const Range &types) {
  std::string text;
  for (const Type type : types)
    text += (text.empty() ? "" : ", ") + type.str();
  return "(" + text + ")";
}

auto typesOf(llvm::ArrayRef<Param> params) {
  return llvm::map_range(params, [](const Param &param) { return param.type; });
}

Error checkGlue(const Graph &graph) {
  llvm::SmallDenseSet<Value, 16> taken;
  for (Value node = 0; node < graph.size(); node = graph.next(node))
    for (const Value operand : graph.operands(node))
      if (graph.type(operand) == Type::glue() && !taken.insert(operand).second)
        return faultAt(graph, node, "glue can have only one user");
  return Error::success();
}

class FunctionVerifier {
public:
  FunctionVerifier(const Function &function, const Module *module, const DataModel &model,
                   const Limits &limits, bool checksNodes)
      : function(function), module(module), model(model), limits(limits), checksNodes(checksNodes) {
  }

  Error run() {
    if (function.isDump && (function.blocks.size() != 1 || !function.params.empty()))
      return fault("a dump is one block without parameters");
    if (!function.blocks.empty() && !function.blocks.front().params.empty())
      return fault("the first block takes the function's parameters and has none of its own");
    if (Error error = verifyAttributes(function.attributes, OnFunction))
      return error;
    if (Error error = checkParams(function.params))
      return error;
    if (Error error = checkParams(function.results))
      return error;
    for (uint32_t block = 0; block < function.blocks.size(); ++block)
      if (Error error = checkBlock(block))
        return error;
    return checkSharedLeaves();
  }

private:
  Error checkParams(llvm::ArrayRef<Param> params) const {
    for (const Param &param : params) {
      if (Error error = verifyType(param.type, model, limits))
        return error;
      if (!isValue(param.type))
        return fault("a parameter or result cannot have the type " + param.type.str());
      if (param.extension > Fill::Sign)
        return fault("'" + param.name + "' has an extension that does not exist");
      if (param.extension != Fill::Any && !param.type.isInt())
        return fault("only integers can be extended, not " + param.type.str());
      if (!isValidPiece(param.piece, param.type, model, limits))
        return fault("'" + param.name + "' carries lanes or bits that it, or " +
                     param.piece.whole.str() + ", does not have");
      if (Error error = verifyAttributes(param.attributes, OnParam))
        return error;
      const Type whole = param.piece.whole ? param.piece.whole : param.type;
      if (param.attributes.has(Attr::ByVal) && (whole.isVector() || whole.isFloat()))
        return fault("'byval' needs an address, not " + whole.str());
    }
    return Error::success();
  }

  Error checkBlock(uint32_t position) {
    const Block &block = function.blocks[position];
    const Graph &graph = block.graph;
    if (Error error = verifyAttributes(block.attributes, OnBlock))
      return error;
    if (Error error = checkParams(block.params))
      return error;
    if (Error error = checksNodes ? verifyGraph(graph, model, limits) : checkGlue(graph))
      return error;
    if (!function.isDump && !isTerminator(graph[graph.roots().front()].op))
      return fault("block '" + block.name + "' must end in a terminator, such as jump or return");
    if (!function.isDump && !llvm::all_of(graph.shared(), [&](Value value) {
          return isValue(graph.type(value)) && value < graph.roots().front();
        }))
      return fault("block '" + block.name + "' can share only values that precede its terminator");
    for (Value node = 0; node < graph.size(); node = graph.next(node))
      if (Error error = checkNode(position, node))
        return error;
    return Error::success();
  }

  Error checkNode(uint32_t block, Value node) {
    const Graph &graph = function.blocks[block].graph;
    const std::vector<Param> &params = function.paramsOf(block);
    const Op op = graph[node].op;
    if (op == Op::Param && (graph.immediate(node) >= params.size() ||
                            params[graph.immediate(node)].type != graph.type(node)))
      return faultAt(graph, node, "the block has no such parameter");
    if (op == Op::Shared)
      sharedLeaves.emplace_back(block, node);
    if (op == Op::VaStart && !function.isVariadic)
      return faultAt(graph, node, "'va_start' needs a variadic function");
    if (isTerminator(op) && (function.isDump || node != graph.roots().front()))
      return faultAt(graph, node, "only the end of a function's block can be a terminator");
    if (op == Op::Return)
      return match(graph, node, graph.operands(node).drop_front(), function.results,
                   "the function returns");
    for (const Edge &edge : graph.edges(node))
      if (Error error = checkEdge(graph, node, edge))
        return error;
    return isCall(op) ? checkCall(graph, node) : Error::success();
  }

  Error checkEdge(const Graph &graph, Value node, const Edge &edge) const {
    if (edge.block == 0 || edge.block >= function.blocks.size())
      return faultAt(graph, node,
                     edge.block == 0 ? "nothing may go to the first block" : "no such block");
    const Block &next = function.blocks[edge.block];
    llvm::ArrayRef<Param> params = next.params;
    if (graph[node].op == Op::Invoke)
      params = params.take_back(edge.args.size());
    return match(graph, node, edge.args, params, "'" + next.name + "' takes");
  }

  Error checkCall(const Graph &graph, Value node) const {
    const CallSite site = callSite(graph, node, module);
    const bool isDirect = site.callee != NoFunction;
    if (isDirect && (module == nullptr || site.callee >= module->functions.size() ||
                     module->functions[site.callee].isDump))
      return faultAt(graph, node, "the callee is not a function of the module");
    const std::string callee =
        isDirect ? "'" + module->functions[site.callee].name + "'" : "the callee";
    llvm::ArrayRef<Param> params = site.params;
    if (isDirect && !site.fixedParams)
      params = module->functions[site.callee].params;
    if (Error error = verifyAttributes(site.attributes, OnCall))
      return faultAt(graph, node, llvm::toString(std::move(error)));
    if (site.fixedParams > params.size())
      return faultAt(graph, node, "the callee declares more parameters than it is passed");
    for (const llvm::ArrayRef<Param> list : {params, llvm::ArrayRef(site.results)})
      if (Error error = checkParams(list))
        return faultAt(graph, node, llvm::toString(std::move(error)));
    if (Error error = match(graph, node, site.args, params, callee + " takes"))
      return error;
    return checkResults(graph, node, site.results, callee);
  }

  /// Checks what receives the results of a call.
  Error checkResults(const Graph &graph, Value node, llvm::ArrayRef<Param> results,
                     const std::string &callee) const {
    if (graph[node].op == Op::Call) {
      const auto given = llvm::to_vector(llvm::seq(node, graph.next(node) - 1));
      return match(graph, node, given, results, callee + " returns");
    }
    llvm::ArrayRef<Param> receivers = function.results;
    std::string subject = "the function returns ";
    if (graph[node].op == Op::Invoke) {
      const Edge normal = graph.edges(node).front();
      const Block &next = function.blocks[normal.block];
      receivers = llvm::ArrayRef(next.params).drop_back(normal.args.size());
      subject = "'" + next.name + "' starts with the parameters ";
    }
    if (!llvm::equal(typesOf(receivers), typesOf(results)))
      return faultAt(graph, node,
                     subject + listed(typesOf(receivers)) + ", but " + callee + " returns " +
                         listed(typesOf(results)));
    // No code stands between the two, so none could extend a result.
    for (size_t i = 0; i < results.size(); ++i)
      if (receivers[i].extension != Fill::Any && receivers[i].extension != results[i].extension)
        return faultAt(graph, node,
                       callee + " does not extend result " + Twine(i) + " as its receiver demands");
    return Error::success();
  }

  /// This comes last, since it relies on the edges and roots of all blocks.
  Error checkSharedLeaves() const {
    if (sharedLeaves.empty())
      return Error::success();
    const Dominators dominators{Flow(function)};
    for (const auto &[block, node] : sharedLeaves) {
      const Graph &graph = function.blocks[block].graph;
      const SharedRef ref = graph.sharedRef(node);
      if (ref.block >= function.blocks.size() || ref.block == block)
        return faultAt(graph, node, "a shared value must come from another block");
      const Block &maker = function.blocks[ref.block];
      const llvm::ArrayRef<Value> shared = maker.graph.shared();
      if (ref.position >= shared.size() ||
          maker.graph.type(shared[ref.position]) != graph.type(node))
        return faultAt(graph, node, "block '" + maker.name + "' shares no such value");
      if (!dominators.dominates(ref.block, block))
        return faultAt(graph, node,
                       "block '" + function.blocks[block].name + "' uses a value of block '" +
                           maker.name + "', which is not on every path to it");
    }
    return Error::success();
  }

  static Error match(const Graph &graph, Value node, llvm::ArrayRef<Value> values,
                     llvm::ArrayRef<Param> params, const Twine &subject) {
    const auto given = llvm::map_range(values, [&](Value value) { return graph.type(value); });
    if (llvm::equal(given, typesOf(params)))
      return Error::success();
    return faultAt(graph, node, subject + " " + listed(typesOf(params)) + ", not " + listed(given));
  }

  std::vector<std::pair<uint32_t, Value>> sharedLeaves; // With their blocks.
  const Function &function;
  const Module *module;
  const DataModel &model;
  const Limits &limits;
  bool checksNodes;
};

} // namespace

Error verifyType(Type type, const DataModel &model, const Limits &limits) {
  return isValidType(type, model, limits) ? Error::success()
                                          : fault(typeProblem(type, model, limits));
}

Error verifyNode(const Graph &graph, const NodeSpec &node, const DataModel &model,
                 const Limits &limits) {
  if (static_cast<size_t>(node.op) >= OpCount)
    return fault("no such opcode");
  NodeVerifier verifier(graph, model, limits);
  return verifier.run(node) ? Error::success() : fault(verifier.problem);
}

Error verifyGraph(const Graph &graph, const DataModel &model, const Limits &limits) {
  NodeVerifier verifier(graph, model, limits);
  llvm::SmallVector<Type> types;
  for (Value node = 0; node < graph.size(); node = graph.next(node)) {
    const Node &record = graph[node];
    NodeSpec spec{record.op, record.type, graph.operands(node), GraphWriter::payload(graph, node),
                  record.flags};
    if (record.results != 1) {
      types.resize_for_overwrite(record.results);
      for (uint32_t i = 0; i < record.results; ++i)
        types[i] = graph.type(node + i);
      spec.types = types;
    }
    if (!verifier.run(spec))
      return faultAt(graph, node, verifier.problem);
    for (const Value operand : spec.operands)
      if (operand >= node)
        return faultAt(graph, node, "an operand comes after its user");
  }
  if (graph.roots().empty() ||
      llvm::any_of(graph.roots(), [&](Value root) { return root >= graph.size(); }))
    return fault("the graph has no root");
  return checkGlue(graph);
}

Error verifyFunction(const Function &function, const Module *module, const DataModel &model,
                     const Limits &limits) {
  return FunctionVerifier(function, module, model, limits, true).run();
}

Error verifyConnections(const Function &function, const Module *module, const DataModel &model,
                        const Limits &limits) {
  return FunctionVerifier(function, module, model, limits, false).run();
}

Error verifyModule(const Module &module, const DataModel &model, const Limits &limits) {
  for (const Function &function : module.functions)
    if (Error error = verifyFunction(function, &module, model, limits))
      return error;
  return verifyData(module);
}

} // namespace lanefit
