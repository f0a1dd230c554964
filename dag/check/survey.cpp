#include "dag/check/survey.h"

#include "dag/signature.h"

#include "llvm/ADT/STLExtras.h"

namespace lanefit::eval {

Survey::Survey(const Program &program, const DataModel &model) : program(program) {
  llvm::BitVector fixed; // Values that are made of constants and undef alone.
  program.forEachNode([&](const Function &, const Plan &plan, Value node) {
    add(plan, node, model);
    const Graph &graph = plan.graph;
    const Op op = graph[node].op;
    const Shape shape = info(op).shape;
    const bool isPure = isLanewise(shape) || shape == Shape::Reduction || shape == Shape::Structure;
    fixed.resize(std::max<size_t>(fixed.size(), graph.size()));
    const bool isFixed =
        isPure ? llvm::all_of(graph.operands(node), [&](Value operand) { return fixed[operand]; })
               : op == Op::Undef || op == Op::Poison || op == Op::Constant || op == Op::ConstantFP;
    for (Value result = node; result < graph.next(node); ++result)
      fixed[result] = isFixed;
    computes |= isPure ? !isFixed : shape == Shape::Memory && op != Op::Load && op != Op::Store;
  });
}

void Survey::add(const Plan &plan, Value node, const DataModel &model) {
  const Graph &graph = plan.graph;
  const Op op = graph[node].op;
  const Type type = graph.type(node);
  poisonLeaves |= op == Op::Poison;
  scalableLanes += type.isScalable() ? type.lanes() : 0;
  scalable |= type.isScalable() || op == Op::VScale;
  strict |= has(graph[node].flags, Flags::Strict) || op == Op::GetRounding;
  atomics |= info(op).shape == Shape::Atomic;
  if (op == Op::Constant || op == Op::ConstantFP)
    constants.push_back(graph.constant(node));
  if (op == Op::ConstantFP && has(graph[node].flags, Flags::Rounded))
    rounded.push_back(graph.constant(node));
  if (op == Op::Switch)
    llvm::append_range(constants, plan.cases);
  const Op step = info(op).combine;
  if (info(op).shape == Shape::Reduction && !type.isVector() && step != Op::Add &&
      step != Op::Xor && step != Op::FAdd)
    for (const Value operand : graph.operands(node))
      searched = graph.type(operand).lanes() > searched.lanes() ? graph.type(operand) : searched;
  if (op != Op::Opaque || plan.isSilent(node) || isJump(graph, node))
    return;
  if (plan.routine(node) != nullptr) {
    loweredCalls = true;
  } else if (!model.lanewiseNodes.contains(nodeName(graph, node))) {
    ++opaque.try_emplace(plan.signature(node), Opaque{nodeName(graph, node), reachOf(graph, node)})
          .first->second.count;
    opaqueIntegers |= type.isInt();
  }
}

std::string findUnknowns(const Survey &early, const Survey &late, bool byLLVM, Unknowns &unknowns) {
  std::string reason;
  const auto find = [&](const Survey &one, const Survey &other, const char *which) {
    for (const auto &[signature, nodes] : one.opaque) {
      const auto found = other.opaque.find(signature);
      if ((found != other.opaque.end() && found->second.count >= nodes.count) ||
          (byLLVM && nodes.reach == Reach::Nothing))
        continue;
      // A value that is no longer computed shows in the results, if it mattered.
      if (&one == &early && (nodes.reach == Reach::Computes || nodes.reach == Reach::Loads)) {
        unknowns.hideReads |= nodes.reach == Reach::Loads;
        continue;
      }
      unknowns.lone.insert(signature);
      unknowns.hideBranch |= nodes.reach >= Reach::Branches;
      unknowns.hideEffects |= nodes.reach >= Reach::Stores;
      if (reason.empty())
        reason =
            "'" + std::string(nodes.name) + "' is opaque, and only the " + which + " graph has it";
    }
  };
  find(late, early, "second");
  if (byLLVM)
    find(early, late, "first");
  return reason;
}

bool hasUnsharedGuess(const Survey &one, const Survey &other) {
  return llvm::any_of(one.rounded, [&](const APInt &bits) {
    const auto same = [&](const APInt &known) { return APInt::isSameValue(bits, known); };
    return !bits.getLoBits(bits.getBitWidth() > 32 ? 40 : 12).isZero() &&
           llvm::none_of(other.constants, same);
  });
}

} // namespace lanefit::eval
