// Reads the callees, edges and cases of calls and terminators.
#include "dag/text/node_reader.h"
#include "dag/text/numbers.h"
#include "dag/text/params.h"

#include "llvm/ADT/STLExtras.h"

namespace lanefit::text {

/// Notes the types that the operands from `first` on are to have, for those that are literals.
void NodeReader::expect(size_t first, llvm::ArrayRef<Param> params) {
  wantedTypes.resize(first);
  for (const Param &param : params)
    wantedTypes.push_back(param.type);
}

bool NodeReader::failCount(const Destination &destination, size_t wanted, size_t given) {
  const std::string subject = destination.name.empty() ? "the callee" : quoted(destination.name);
  return context.fail(destination.text,
                      subject + " takes " + Twine(wanted) + " arguments, not " + Twine(given));
}

bool NodeReader::takeEdge(const Destination &edge) {
  const FunctionScope &scope = *block.scope;
  const uint32_t next = scope.labels.lookup(edge.name);
  const size_t first = node.operands.size();
  if (!parseOperands(context, edge.arguments, node.operands))
    return false;
  const size_t written = node.operands.size() - first;
  for (const StringRef more : scope.moreArguments.find({block.position, next})->second)
    if (!parseOperands(context, more, node.operands))
      return false;

  const size_t count = node.operands.size() - first;
  const llvm::ArrayRef<Param> params = scope.function.blocks[next].params;
  if (op == Op::Invoke ? count > params.size() : count != params.size())
    return failCount(edge, params.size() - (count - written), written);
  expect(first, params.take_back(count));
  edges.push_back({next, static_cast<uint32_t>(count), edge.tag, edge.weight});
  return true;
}

bool NodeReader::findCallee(const Destination &callee) {
  StringRef spelled = callee.name;
  if (spelled.empty()) {
    const Operand &address = node.operands.back();
    if (address.text.begin() != callee.text.begin() || block.lineOf(address) != nullptr ||
        block.outsideValue({address.word, address.result}) != NoValue)
      return true;
    spelled = address.word;
  }
  std::string name;
  takeFunctionName(spelled, name);
  const auto found = block.scope->functions.find(name);
  if (found == block.scope->functions.end())
    return context.fail(callee.text, "there is no function " + quoted(name),
                        "an external one needs a line such as 'declare @f(i32) -> i32'");
  site.callee = found->second;
  return true;
}

bool NodeReader::takeCallee(const Destination &callee) {
  site = {};
  hasSignature = false;
  const size_t first = node.operands.size();
  if (!findCallee(callee) || !parseOperands(context, callee.arguments, node.operands) ||
      (!node.detail.empty() && !readSignature(context, node.detail, site, hasSignature)))
    return false;
  std::vector<Param> params = site.params;
  bool takesMore = !hasSignature;
  if (site.callee != NoFunction) {
    const Function &function = block.scope->module.functions[site.callee];
    if (hasSignature && (!function.isVariadic || site.fixedParams != 0U || !site.results.empty()))
      return context.fail(node.detail, "a direct call describes only its variadic arguments",
                          "write them after '...', as in 'call<(..., i8 signext)>'");
    site.fixedParams.reset();
    params.insert(params.begin(), function.params.begin(), function.params.end());
    takesMore = takesMore && function.isVariadic;
  }
  const size_t count = node.operands.size() - first;
  if (count < params.size() || (count > params.size() && !takesMore))
    return failCount(callee, params.size(), count);
  undescribed = count - params.size();
  expect(first, params);
  return true;
}

bool NodeReader::takeControl() {
  edges.clear();
  if (op == Op::Return) {
    const std::vector<Param> &results = block.scope->function.results;
    expect(node.operands.size() - std::min(node.operands.size(), results.size()), results);
  }
  if (!parseControl(context, op, block.scope->functions, node, control))
    return false;
  if (control.callee && control.callee->name.empty())
    expect(node.operands.size() - 1, Param{{}, context.model.pointer()});
  return (!control.callee || takeCallee(*control.callee)) &&
         llvm::all_of(control.edges, [&](const Destination &edge) { return takeEdge(edge); });
}

/// What the text leaves out of a signature follows from the operands and results.
void NodeReader::completeSignature() {
  llvm::ArrayRef<Value> arguments = values;
  for (const EdgeRecord &edge : edges)
    arguments = arguments.drop_back(edge.argumentCount);
  for (const Value argument : arguments.take_back(undescribed))
    site.params.push_back({{}, block.graph->type(argument)});
  if (site.callee != NoFunction || hasSignature)
    return;
  const Function &function = block.scope->function;
  if (op == Op::TailCall) {
    site.results = function.results;
  } else if (op == Op::Invoke) {
    const EdgeRecord &normal = edges.front();
    site.results =
        llvm::ArrayRef(function.blocks[normal.block].params).drop_back(normal.argumentCount).vec();
  } else {
    for (const Type type : llvm::ArrayRef(node.types).drop_back())
      site.results.push_back({{}, type});
  }
}

bool NodeReader::readCases(Words &packed) {
  const Type type = block.graph->type(values[1]);
  if (!type.isInt() || type.isVector())
    return context.fail(node.opcode, "'switch' needs a scalar integer, not " + type.str());
  for (const Destination &edge : llvm::drop_begin(control.edges)) {
    const std::optional<llvm::APInt> bits = parseInteger(edge.caseValue, type.bits());
    if (!bits)
      return context.fail(edge.caseValue,
                          quoted(edge.caseValue) + " is not a value of type " + type.str());
    if (!context.afford(edge.caseValue, type.bits() / 32))
      return false;
    llvm::append_range(packed, packConstant(*bits));
  }
  return true;
}

bool NodeReader::readControlPayload() {
  Words own;
  if (isCall(op)) {
    completeSignature();
    own = packCall(site);
  } else if (!checkNoDetail() || (op == Op::Switch && !readCases(own))) {
    return false;
  }
  payload = hasEdges(op) ? packEdges(edges, own) : own;
  return true;
}

} // namespace lanefit::text
