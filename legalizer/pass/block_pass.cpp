#include "legalizer/pass/block_pass.h"

#include "dag/verify_node.h"
#include "legalizer/rules/plumbing.h"

namespace lanefit {

void BlockPass::startFunction(const Surroundings &surroundings, Trace *trace, bool isLent,
                              uint32_t unrollLimit) {
  around = &surroundings;
  driver.startFunction(surroundings);
  b.startFunction(surroundings.function, trace, isLent, unrollLimit);
}

llvm::Error BlockPass::run(uint32_t block, const Graph &graph, llvm::ArrayRef<Param> params,
                           Graph &out, TracedParts *traced) {
  b.startBlock(block, graph, out);
  for (;;) {
    try {
      driver.startGraph(graph, params);
      finish(block, around->function.isDump ? visitDump() : visitBlock(block), out, traced);
      return llvm::Error::success();
    } catch (const Refusal &refusal) {
      if (!refusal.isOverBudget || !b.restartBlock())
        return explain(refusal);
    }
  }
}

/// Visits the nodes before `end`.
void BlockPass::visitUpTo(InputValue end) {
  const InputGraph in = driver.input();
  if (hooks.empty())
    return driver.visit(InputValue{0}, end);
  for (InputValue node{0}; node != end; node = in.next(node))
    if (driver.current = node; !hooks.replace(b, driver, node))
      driver.visit(node);
}

BlockPass::Roots BlockPass::visitDump() {
  const Graph &graph = driver.input().whole();
  visitUpTo(driver.input().end());
  Roots roots;
  for (const Value root : graph.roots()) {
    driver.current = InputValue{graph.nodeOf(root)};
    // Neighbouring parts are often the same constant, which need be a root only once.
    for (const Val &part : b.parts(driver[InputValue{root}]))
      if (!llvm::is_contained(llvm::ArrayRef(roots).take_back(8), part.id()))
        roots.push_back(part.id());
  }
  return roots;
}

BlockPass::Roots BlockPass::visitBlock(uint32_t block) {
  const Graph &graph = driver.input().whole();
  const InputValue terminator{graph.roots().front()};
  assert(driver.input().next(terminator) == driver.input().end());
  visitUpTo(terminator);
  // The shared values are made first, so that the terminator is the last node of the output too.
  Roots roots{NoValue};
  for (uint32_t position = 0; position < graph.shared().size(); ++position) {
    const Value value = graph.shared()[position];
    driver.current = InputValue{graph.nodeOf(value)};
    b.startNode(driver.input()[driver.current]);
    for (const Val &part : driver.share({block, position}, InputValue{value}))
      roots.push_back(part.id());
  }
  driver.visit(terminator);
  roots[0] = driver[terminator].id();
  return roots;
}

void BlockPass::finish(uint32_t block, llvm::ArrayRef<Value> roots, Graph &out,
                       TracedParts *traced) {
  if (!traced)
    return b.finishGraph(roots, out);

  *traced = traceParts();
  llvm::SmallVector<Value, 0> renumbered;
  b.finishGraph(roots, out, &renumbered);
  for (std::vector<PartValue> &parts : *traced)
    for (PartValue &part : parts)
      part = {part.part, renumbered[part.value], block};
}

TracedParts BlockPass::traceParts() {
  const Tentative onlyToAnswer(b);
  const InputGraph in = driver.input();
  TracedParts all;
  for (InputValue value{0}; value != in.end(); value = value + 1) {
    std::vector<PartValue> &traced = all.emplace_back();
    const Op op = in[value].op;
    if (!in.type(value).isData() || op == Op::Register || op == Op::TargetConstant)
      continue;
    const std::vector<Part> parts = partsOf(b, around->target, in.type(value));
    for (const auto [part, held] : llvm::zip_equal(parts, b.parts(driver[value])))
      traced.push_back({part, held.id()});
  }
  return all;
}

/// The first illegal type of a node, or else the first that holds data. It is never that of an
/// address.
Type BlockPass::typeToName(InputValue node) {
  const InputGraph in = driver.input();
  const OpTraits row = traits(in[node].op);
  const bool isAccess = row.shape == Shape::Memory || row.shape == Shape::Atomic;
  Type type = in.type(node);
  for (size_t i = 0; i < in.operandCount(node); ++i) {
    const Type other = in.type(in.operand(node, i));
    if ((!isAccess || i != row.address) &&
        (!type.isData() || (b.isLegal(type) && !b.isLegal(other))))
      type = other;
  }
  return type;
}

llvm::Error BlockPass::explain(const Refusal &refusal) {
  const InputValue node = driver.current;
  const InputGraph in = driver.input();
  if (node == in.end())
    return llvm::make_error<Diagnostic>(refusal.reason, 0, 0, refusal.note);
  const Node &record = in[node];
  const bool isForeign = record.op == Op::Opaque || record.op == Op::Symbol;
  const std::string_view spelled =
      isForeign ? in.foreignName(node) : spelling(record.op, record.flags);
  const Type type = typeToName(node);
  const Source source = in.whole().source(positionOf(node));
  std::string text = "cannot legalize ";
  if (source.name != 0)
    text.append(in.whole().text(source.name)).append(", ");
  text.append("'").append(spelled).append("' on " + type.str() + ", for " + b.target.name + ": ");
  const bool couldLoop = refusal.isOverBudget && around->function.isDump;
  auto fault = std::make_unique<Diagnostic>(
      text + refusal.reason, source.line, source.column,
      refusal.note + (couldLoop ? "; in a function, the same node may become a loop" : ""));
  fault->tag = source.tag;
  return {std::move(fault)};
}

} // namespace lanefit
