// Values cross a call or an edge as the parts that their types come to, so that both sides agree
// without knowing of each other.
#include "legalizer/rules/access.h"
#include "legalizer/rules/plumbing.h"

#include "dag/control.h"

#include "llvm/ADT/STLExtras.h"

#include <cassert>

namespace lanefit {
namespace {

/// `p.elem1` for a lane of a vector that became scalars, and `p.part1` for any other share.
std::string partName(const Param &whole, const std::vector<Part> &parts, const Part &part) {
  if (whole.name.empty() || parts.size() == 1)
    return whole.name;
  const bool isLane = !part.type.isVector() && parts.size() == whole.type.lanes();
  return whole.name + (isLane ? ".elem" : ".part") + std::to_string(part.piece.index);
}

/// Builds the legal form of a call or terminator. It takes the input's operands in order.
class ControlLowering {
public:
  ControlLowering(Builder &b, const InputNode &input, const Surroundings &around)
      : b(b), input(input), around(around), graph(input.graph.whole()),
        node(positionOf(input.node)), rest(input.args), operands{take()} {}

  Vals run() {
    const Op op = graph[node].op;
    if (op == Op::Call)
      return makeCall(passArguments());
    if (isCall(op))
      passArguments();
    else if (op == Op::Branch)
      operands.push_back(b.branchCondition(take(), exchangesEdges));
    else if (op == Op::Switch)
      passSwitchedValue();
    else if (op == Op::JumpIndirect)
      passAddress();
    else if (op == Op::Return)
      pass(around.function.results);
    if (hasEdges(op))
      passEdges();
    assert(rest.empty());
    return remake(b, input, input.types, operands, Payload(payload));
  }

private:
  Val take() { return std::exchange(rest, rest.drop_front()).front(); }

  void pass(llvm::ArrayRef<Param> params) {
    for (const Param &param : params)
      operands.append(b.parts(take(), param.extension));
  }

  void passAddress() {
    const Type written = input.graph.type(input.graph.operand(input.node, 1));
    operands.push_back(legalAddress(b, take(), written.addressSpace()));
  }

  void passEdges() {
    auto edges = llvm::to_vector<2>(unpackEdges(graph, node));
    for (EdgeRecord &edge : edges) {
      const size_t before = operands.size();
      for (uint32_t i = 0; i < edge.argumentCount; ++i)
        operands.append(b.parts(take()));
      edge.argumentCount = static_cast<uint32_t>(operands.size() - before);
    }
    if (exchangesEdges) {
      std::swap(edges[0], edges[1]);
      std::rotate(operands.begin() + 2, operands.end() - edges[0].argumentCount, operands.end());
    }
    payload = packEdges(edges, payload);
  }

  /// `expandSwitches` has left only those that the target has, on one register.
  void passSwitchedValue() {
    const Vals parts = b.parts(take(), Fill::Zero);
    assert(parts.size() == 1);
    operands.push_back(parts[0]);
    for (const llvm::APInt &value : graph.cases(node))
      llvm::append_range(payload, packConstant(value.zext(parts[0].type.bits())));
  }

  void describeParts(llvm::ArrayRef<Param> params, std::vector<Param> &legal) const {
    for (const Param &param : params)
      if (llvm::Error error = appendPartParams(around.target, param, legal))
        b.refuse(llvm::toString(std::move(error)));
  }

  /// Passes a call's address and arguments, and gives what the callee returns.
  const std::vector<Param> &passArguments() {
    site = callSite(graph, node, nullptr);
    if (site.callee == NoFunction)
      passAddress();
    else
      pass(callee().params);
    pass(site.params);

    CallSite legal{.callee = site.callee, .attributes = std::move(site.attributes)};
    const size_t fixed = site.fixedParams.value_or(site.params.size());
    describeParts(site.results, legal.results);
    describeParts(llvm::ArrayRef(site.params).take_front(fixed), legal.params);
    if (site.fixedParams)
      legal.fixedParams = static_cast<uint32_t>(legal.params.size());
    describeParts(llvm::ArrayRef(site.params).drop_front(fixed), legal.params);
    payload = packCall(legal);
    return site.callee == NoFunction ? site.results : callee().results;
  }

  const Function &callee() const {
    const Module *const module = around.module;
    if (module == nullptr || site.callee >= module->functions.size() ||
        module->functions[site.callee].params.size() + site.params.size() != site.args.size())
      b.refuse("its callee is not known", "pass the module that the function belongs to");
    return module->functions[site.callee];
  }

  Vals makeCall(const std::vector<Param> &declared) {
    const auto fillOf = [&](size_t i) {
      return i < declared.size() ? declared[i].extension : Fill::Any;
    };
    return remakeInParts(b, input, operands, fillOf, Payload(payload));
  }

  Builder &b;
  const InputNode &input;
  const Surroundings &around;
  const Graph &graph;
  const Value node;
  llvm::ArrayRef<Val> rest; // The input's operands that have not been passed yet.
  Vals operands;
  Words payload;
  CallSite site; // For a direct call, it describes only the variadic arguments.
  bool exchangesEdges = false;
};

} // namespace

Vals lowerControl(Builder &b, const InputNode &input, const Surroundings &around) {
  return ControlLowering(b, input, around).run();
}

Vals lowerFrameNode(Builder &b, const InputNode &input) {
  const bool allocates = input.graph[input.node].op == Op::StackAlloc;
  Vals operands{input.args[0]};
  for (size_t i = 1; i < input.args.size(); ++i) {
    const uint32_t space = input.graph.type(input.graph.operand(input.node, i)).addressSpace();
    operands.push_back(allocates ? legalSize(b, input.args[i], b.model.stackSpace)
                                 : legalAddress(b, input.args[i], space));
  }
  if (b.isLegal(input.types[0]))
    return remake(b, input, input.types, operands);
  const Vals made =
      remake(b, input, {b.target.addressType(b.model.stackSpace), Type::chain()}, operands);
  return {b.emit(Op::PtrToInt, input.types[0], made[0]), made[1]};
}

llvm::Error appendPartParams(const Target &target, const Param &param, std::vector<Param> &legal) {
  if (target.isLegal(param.type)) {
    legal.push_back(param);
    return llvm::Error::success();
  }
  llvm::Expected<std::vector<Part>> parts = target.parts(param.type);
  if (!parts)
    return parts.takeError();
  for (const Part &part : *parts) {
    Piece piece = part.piece;
    piece.fill = piece.bits < part.type.bits() ? param.extension : Fill::Any;
    legal.push_back(
        {partName(param, *parts, part), part.type, Fill::Any, piece, param.tag, param.attributes});
  }
  return llvm::Error::success();
}

} // namespace lanefit
