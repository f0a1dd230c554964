#include "legalizer/pass/block_pass.h"

#include "dag/verify_node.h"
#include "legalizer/rules/plumbing.h"
#include "legalizer/rules/simd/simd.h"

namespace lanefit {

BlockPass::BlockPass(const Target &target, const Options &options)
    : target(target), b(target.spec(), options), driver(b) {
  b.hasSimdRule = findSimdRules(b);
}

llvm::Error BlockPass::run(Draft &draft, const Module *module, Function &legal, bool isLent) {
  const auto copyOver = [](auto &to, const auto &from) {
    if (LLVM_UNLIKELY(!to.empty() || !from.empty()))
      to = from;
  };
  const Function &function = draft.function();
  legal.name = function.name;
  legal.isDump = function.isDump;
  if (const std::string_view phase = function.isDump ? "Type-legalized" : ""; legal.phase != phase)
    legal.phase = phase;
  legal.isVariadic = function.isVariadic;
  legal.tag = function.tag;
  copyOver(legal.attributes.list, function.attributes.list);
  // A part of a parameter takes about as much memory as eight nodes.
  partsLeft = std::max(b.options.limits.nodes / 8, b.options.limits.lanes);
  if (llvm::Error error = splitParams(function.params, legal.params))
    return error;
  if (llvm::Error error = splitParams(function.results, legal.results))
    return error;

  const Surroundings around{target, function, module, meanings};
  Trace *const trace = draft.trace;
  driver.startFunction(around);
  b.startFunction(function, trace, isLent);
  legal.blocks.resize(function.blocks.size());
  for (uint32_t i = 0; i < function.blocks.size(); ++i) {
    const Block &input = function.blocks[i];
    Block &block = legal.blocks[i];
    copyOver(block.name, input.name);
    block.tag = input.tag;
    block.origin = input.origin;
    copyOver(block.attributes.list, input.attributes.list);
    if (llvm::Error error = splitParams(input.params, block.params))
      return error;
    TracedParts *const traced = trace && i < trace->parts.size() ? &trace->parts[i] : nullptr;
    if (llvm::Error error = legalizeBlock(i, block.graph, traced))
      return error;
  }
  draft.continueWith(legal);
  for (uint32_t i = 0; trace && i < legal.blocks.size(); ++i)
    draft.sweep(i);
  return llvm::Error::success();
}

llvm::Error BlockPass::splitEach(const std::vector<Param> &params, std::vector<Param> &legal) {
  legal.reserve(params.size());
  for (const Param &param : params) {
    const Layout layout = b.target.layout(param.type);
    const uint64_t count = b.isLegal(param.type) ? 0 : uint64_t{layout.groups} * layout.limbs;
    if (count > partsLeft)
      return llvm::make_error<Diagnostic>(
          "with " + param.type.str() + ", the parameters' parts would pass the limit on nodes", 0,
          0, "raise the limit on nodes, or use narrower types");
    partsLeft -= count;
    if (llvm::Error error = appendPartParams(target, param, legal))
      return error;
  }
  return llvm::Error::success();
}

inline llvm::Error BlockPass::legalizeBlock(uint32_t block, Graph &out, TracedParts *traced) try {
  const Function &function = driver.surroundings().function;
  b.startBlock(block, out);
  driver.startGraph(function.blocks[block].graph, function.paramsOf(block));
  const Roots roots = function.isDump ? visitDump() : visitBlock(block);
  if (traced)
    traceParts(*traced, block);
  b.finishGraph(roots, out);
  return llvm::Error::success();
} catch (const Refusal &refusal) {
  return explain(refusal);
} catch (const Interner::Full &) {
  const char *const advice = !b.mayLoop() ? "; in a function, the same node may become a loop"
                             : b.options.unrollLimit == 0
                                 ? "; with an unroll limit, it may become a loop"
                                 : "";
  return explain(
      {"the result would pass the limit of " + std::to_string(b.options.limits.nodes) + " nodes",
       std::string("raise the limit on nodes, or use narrower types") + advice});
}

/// Visits the nodes before `end`.
inline void BlockPass::visitUpTo(InputValue end) {
  const InputGraph in = driver.input();
  if (LLVM_LIKELY(hooks.empty()))
    return driver.visit(InputValue{0}, end);
  for (InputValue node{0}; node != end; node = in.next(node))
    if (driver.current = node; !hooks.replace(b, driver, node))
      driver.visit(node);
}

[[gnu::always_inline]] inline BlockPass::Roots BlockPass::visitDump() {
  const Graph &graph = driver.input().whole();
  visitUpTo(driver.input().end());
  Roots roots;
  for (const Value root : graph.roots()) {
    driver.current = InputValue{graph.nodeOf(root)};
    // Neighbouring parts are often the same constant, which need be a root only once.
    if (const Val value = driver[InputValue{root}]; LLVM_LIKELY(value.isWhole() && roots.empty()))
      roots.push_back(value.id());
    else
      for (const Val &part : b.parts(value))
        if (!contains(llvm::ArrayRef(roots).take_back(8), part.id()))
          roots.push_back(part.id());
  }
  return roots;
}

[[gnu::noinline]] BlockPass::Roots BlockPass::visitBlock(uint32_t block) {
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

/// Replaces the place of each input value with its parts. Nodes that are made only to answer this
/// are taken back.
[[gnu::noinline]] void BlockPass::traceParts(TracedParts &traced, uint32_t block) {
  const Builder::Checkpoint finished = b.checkpoint();
  const InputGraph in = driver.input();
  for (std::vector<PartValue> &parts : traced) {
    const InputValue value{parts.front().value};
    parts.clear();
    if (positionOf(value) == NoValue || !in.type(value).isData() || in[value].op == Op::Register ||
        in[value].op == Op::TargetConstant)
      continue;
    const std::vector<Part> all = partsOf(b, target, in.type(value));
    for (const auto [part, held] : llvm::zip_equal(all, b.parts(driver[value])))
      parts.push_back({part, held.id() < finished.nodes ? held.id() : NoValue, block});
  }
  b.rollBack(finished);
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
  auto fault =
      std::make_unique<Diagnostic>(text + refusal.reason, source.line, source.column, refusal.note);
  fault->tag = source.tag;
  return {std::move(fault)};
}

} // namespace lanefit
