// Checks graphs, functions and modules. The checks on single nodes are in verify_node.h.
#include "dag/verify.h"

#include "dag/verify_node.h"

#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/STLExtras.h"

namespace lanefit {
namespace {

using llvm::Error;
using llvm::Twine;

[[gnu::cold, gnu::noinline]] Error fault(const Twine &message) {
  return llvm::make_error<Diagnostic>(message.str());
}

[[gnu::cold, gnu::noinline]] Error faultAt(const Graph &graph, Value node, const Twine &message) {
  const Source source = graph.source(node);
  return llvm::make_error<Diagnostic>(message.str(), source.line, source.column);
}

template <typename Range>
std::string listed(const Range &types) {
  std::string text;
  for (const Type type : types)
    text += (text.empty() ? "" : ", ") + type.str();
  return "(" + text + ")";
}

class FunctionVerifier {
public:
  FunctionVerifier(const Function &function, const Module *module, const DataModel &model,
                   const Limits &limits)
      : function(function), module(module), model(model), limits(limits) {}

  Error run() {
    if (function.isDump && (function.blocks.size() != 1 || !function.params.empty()))
      return fault("a dump is one block without parameters");
    if (!function.blocks.empty() && !function.blocks.front().params.empty())
      return fault("the first block takes the function's parameters and has none of its own");
    if (Error error = checkParams(function.params))
      return error;
    if (Error error = checkParams(function.results))
      return error;
    for (size_t block = 0; block < function.blocks.size(); ++block)
      if (Error error = checkBlock(block))
        return error;
    return Error::success();
  }

private:
  Error checkParams(const std::vector<Param> &params) const {
    for (const Param &param : params) {
      if (Error error = verifyType(param.type, model, limits))
        return error;
      if (!param.type.isData() && param.type.kind() != Kind::Opaque)
        return fault("a parameter or result cannot have the type " + param.type.str());
      if (param.extension != Fill::Any && !param.type.isInt())
        return fault("only integers can be extended, not " + param.type.str());
      if (!isValidPiece(param.piece, param.type, model, limits))
        return fault("'" + param.name + "' carries lanes or bits that it, or " +
                     param.piece.whole.str() + ", does not have");
    }
    return Error::success();
  }

  Error checkBlock(size_t position) const {
    const Block &block = function.blocks[position];
    const Graph &graph = block.graph;
    if (Error error = checkParams(block.params))
      return error;
    if (Error error = verifyGraph(graph, model, limits))
      return error;
    if (!function.isDump &&
        (graph.roots().size() != 1 || !isTerminator(graph[graph.roots().front()].op)))
      return fault("block '" + block.name + "' must end in jump, branch, return or unreachable");
    for (Value node = 0; node < graph.size(); node = graph.next(node))
      if (Error error = checkNode(graph, node, function.paramsOf(position)))
        return error;
    return Error::success();
  }

  Error checkNode(const Graph &graph, Value node, const std::vector<Param> &params) const {
    const Op op = graph[node].op;
    if (op == Op::Param && (graph.immediate(node) >= params.size() ||
                            params[graph.immediate(node)].type != graph.type(node)))
      return faultAt(graph, node, "the block has no such parameter");
    if (op == Op::Call)
      return checkCall(graph, node);
    if (!isTerminator(op))
      return Error::success();
    if (function.isDump || node != graph.roots().front())
      return faultAt(graph, node, "only the end of a function's block can be a terminator");
    if (op == Op::Return)
      return match(graph, node, graph.operands(node).drop_front(), function.results,
                   "the function returns");
    for (const Edge &edge : graph.edges(node)) {
      if (edge.block == 0 || edge.block >= function.blocks.size())
        return faultAt(graph, node,
                       edge.block == 0 ? "nothing may go to the first block" : "no such block");
      const Block &next = function.blocks[edge.block];
      if (Error error = match(graph, node, edge.args, next.params, "'" + next.name + "' takes"))
        return error;
    }
    return Error::success();
  }

  Error checkCall(const Graph &graph, Value node) const {
    if (module == nullptr || graph.immediate(node) >= module->functions.size() ||
        module->functions[graph.immediate(node)].isDump)
      return faultAt(graph, node, "the callee is not a function of the module");
    const Function &callee = module->functions[graph.immediate(node)];
    if (Error error = match(graph, node, graph.operands(node).drop_front(), callee.params,
                            "'" + callee.name + "' takes"))
      return error;
    llvm::SmallVector<Value> results;
    for (Value result = node; result + 1 < graph.next(node); ++result)
      results.push_back(result);
    return match(graph, node, results, callee.results, "'" + callee.name + "' returns");
  }

  static Error match(const Graph &graph, Value node, llvm::ArrayRef<Value> values,
                     const std::vector<Param> &params, const Twine &subject) {
    const auto given = llvm::map_range(values, [&](Value value) { return graph.type(value); });
    const auto wanted = llvm::map_range(params, [](const Param &param) { return param.type; });
    if (values.size() == params.size() && std::equal(given.begin(), given.end(), wanted.begin()))
      return Error::success();
    return faultAt(graph, node, subject + " " + listed(wanted) + ", not " + listed(given));
  }

  const Function &function;
  const Module *module;
  const DataModel &model;
  const Limits &limits;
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

[[gnu::flatten]] Error verifyGraph(const Graph &graph, const DataModel &model,
                                   const Limits &limits) {
  NodeVerifier verifier(graph, model, limits);
  llvm::SmallDenseSet<Value, 16> takenGlue;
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
    for (const Value operand : spec.operands) {
      if (operand >= node)
        return faultAt(graph, node, "an operand comes after its user");
      if (graph.type(operand) == Type::glue() && !takenGlue.insert(operand).second)
        return faultAt(graph, node, "glue can have only one user");
    }
  }
  if (graph.roots().empty() ||
      llvm::any_of(graph.roots(), [&](Value root) { return root >= graph.size(); }))
    return fault("the graph has no root");
  return Error::success();
}

Error verifyFunction(const Function &function, const Module *module, const DataModel &model,
                     const Limits &limits) {
  return FunctionVerifier(function, module, model, limits).run();
}

Error verifyModule(const Module &module, const DataModel &model, const Limits &limits) {
  for (const Function &function : module.functions)
    if (Error error = verifyFunction(function, &module, model, limits))
      return error;
  return Error::success();
}

} // namespace lanefit
