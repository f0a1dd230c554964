// Narrowing a phi of two widening shuffles. If one mask is the other plus d, the first shuffle is
// the second one applied to the short vector rotated by d, so the phi can take the short vectors.
#include "dag/control.h"
#include "legalizer/combine/passes.h"

#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/STLExtras.h"

#include <utility>

namespace lanefit {
namespace combine {
namespace {

using Mask = llvm::SmallVector<int32_t, 8>;

/// An edge, seen from the block that it leads to.
struct Incoming {
  uint32_t block;
  llvm::ArrayRef<Value> args;
};

/// A node that narrowing a phi replaces: a shuffle before the phi, or the parameter that it is.
struct PhiEdit {
  Type narrow;
  /// For a shuffle, the operand that it reads; for a parameter, its position.
  uint32_t source;
  /// What to shuffle the narrow value by; empty to leave it as it is.
  Mask mask;
};
/// The edits of a block, by node.
using PhiEdits = llvm::DenseMap<Value, PhiEdit>;

/// A shuffle of one vector into a longer one.
struct WideningShuffle {
  Value node;
  uint32_t operand; ///< The one that it reads.
  Mask mask;        ///< Counted within that operand.
};

bool isWideningShuffle(const Graph &graph, Value value) {
  return graph[value].op == Op::VectorShuffle &&
         graph.type(value).lanes() > graph.type(graph.operands(value)[0]).lanes();
}

bool passesWideningShuffle(const Block &block) {
  return llvm::any_of(edgesOf(block), [&](const Edge &edge) {
    return llvm::any_of(edge.args, [&](Value arg) { return isWideningShuffle(block.graph, arg); });
  });
}

std::optional<WideningShuffle> asWidening(const Graph &graph, Value value) {
  if (!isWideningShuffle(graph, value))
    return std::nullopt;
  const llvm::ArrayRef<Value> operands = graph.operands(value);
  const auto lanes = static_cast<int32_t>(graph.type(operands[0]).lanes());
  std::optional<uint32_t> read;
  Mask mask;
  for (const int32_t lane : graph.shuffleMask(value)) {
    const uint32_t operand = lane >= lanes ? 1 : 0;
    const Op source = graph[operands[operand]].op;
    if (lane < 0 || source == Op::Undef || source == Op::Poison) {
      mask.push_back(-1);
      continue;
    }
    if (read && operands[*read] != operands[operand])
      return std::nullopt;
    read = operand;
    mask.push_back(lane % lanes);
  }
  return read ? std::optional(WideningShuffle{value, *read, std::move(mask)}) : std::nullopt;
}

/// The rotation of `lanes` lanes after which `second` picks what `first` does; empty for none.
std::optional<Mask> rotationBetween(const Mask &first, const Mask &second, int32_t lanes) {
  std::optional<int32_t> distance;
  for (size_t i = 0; i < first.size(); ++i) {
    if ((first[i] < 0) != (second[i] < 0))
      return std::nullopt;
    if (first[i] < 0)
      continue;
    const int32_t here = (first[i] - second[i] + lanes) % lanes;
    if (distance.value_or(here) != here)
      return std::nullopt;
    distance = here;
  }
  Mask rotation;
  if (const int32_t by = distance.value_or(0); by != 0)
    for (int32_t i = 0; i < lanes; ++i)
      rotation.push_back((i + by) % lanes);
  return rotation;
}

uint64_t partCost(const Layout &layout) { return uint64_t{layout.groups} * layout.limbs; }

/// The shuffles of legal parts that a shuffle comes to. Scalar parts and whole ones move for free.
uint64_t shuffleCost(const Layout &from, const Layout &to, llvm::ArrayRef<int32_t> mask) {
  if (!from.part.isVector() && !to.part.isVector())
    return 0;
  const auto each = static_cast<int32_t>(from.part.lanes());
  uint64_t cost = 0;
  for (size_t first = 0; first < mask.size(); first += to.part.lanes()) {
    const llvm::ArrayRef<int32_t> lanes = mask.drop_front(first).take_front(to.part.lanes());
    Mask sources;
    bool isInPlace = from.part == to.part;
    for (size_t i = 0; i < lanes.size(); ++i) {
      if (lanes[i] < 0)
        continue;
      isInPlace = isInPlace && std::cmp_equal(lanes[i] % each, i);
      if (!llvm::is_contained(sources, lanes[i] / each))
        sources.push_back(lanes[i] / each);
    }
    if (sources.size() > 1)
      cost += sources.size() - 1;
    else if (!sources.empty() && !isInPlace)
      ++cost;
  }
  return cost * to.limbs;
}

class PhiPlanner {
public:
  PhiPlanner(const Function &function, const TargetSpec &target)
      : function(function), target(target), incoming(function.blocks.size()),
        onlyUsers(function.blocks.size()), plan(function.blocks.size()) {
    for (uint32_t block = 0; block < function.blocks.size(); ++block)
      for (const Edge &edge : edgesOf(function.blocks[block]))
        incoming[edge.block].push_back({block, edge.args});
  }

  std::vector<PhiEdits> run() && {
    for (uint32_t block = 1; block < function.blocks.size(); ++block)
      if (incoming[block].size() == 2)
        planBlock(block);
    return std::move(plan);
  }

private:
  const Graph &graphOf(uint32_t block) const { return function.blocks[block].graph; }

  /// Whether every edge into a block passes a parameter. A call fills those that one does not.
  bool isPhi(uint32_t block, uint32_t position) const {
    return llvm::all_of(incoming[block], [&](const Incoming &edge) {
      return position + edge.args.size() >= function.blocks[block].params.size();
    });
  }
  Value argument(const Incoming &edge, uint32_t block, uint32_t position) const {
    return edge.args[position + edge.args.size() - function.blocks[block].params.size()];
  }

  /// The block that makes a value, and its position there.
  std::pair<uint32_t, Value> definitionOf(uint32_t block, Value value) const {
    if (graphOf(block)[value].op != Op::Shared)
      return {block, value};
    const SharedRef ref = graphOf(block).sharedRef(value);
    return {ref.block, graphOf(ref.block).shared()[ref.position]};
  }

  bool hasOneUse(uint32_t block, Value value) {
    if (onlyUsers[block].empty())
      onlyUsers[block] = findOnlyUsers(graphOf(block));
    return onlyUsers[block][value] != NoValue;
  }

  /// The second shuffle only moves, so the first and the long phi are set against the rest.
  bool costsNoMore(Type narrow, Type wide, const Mask &first, const Mask &rotation) const {
    const Layout from = target.layout(narrow);
    const Layout to = target.layout(wide);
    return from.part && to.part &&
           shuffleCost(from, from, rotation) + partCost(from) <=
               shuffleCost(from, to, first) + partCost(to);
  }

  /// Plans the edits before a phi, and gives the one for the leaves that read it.
  std::optional<PhiEdit> planPhi(uint32_t block, uint32_t position) {
    const Incoming &left = incoming[block][0];
    const Incoming &right = incoming[block][1];
    const std::optional<WideningShuffle> first =
        asWidening(graphOf(left.block), argument(left, block, position));
    const std::optional<WideningShuffle> second =
        asWidening(graphOf(right.block), argument(right, block, position));
    if (!first || !second || !hasOneUse(left.block, first->node) ||
        !hasOneUse(right.block, second->node))
      return std::nullopt;
    const Value source = graphOf(left.block).operands(first->node)[first->operand];
    const Value other = graphOf(right.block).operands(second->node)[second->operand];
    if (definitionOf(left.block, source) != definitionOf(right.block, other))
      return std::nullopt;

    const Type narrow = graphOf(left.block).type(source);
    const std::optional<Mask> rotation =
        rotationBetween(first->mask, second->mask, static_cast<int32_t>(narrow.lanes()));
    const Type wide = function.blocks[block].params[position].type;
    if (!rotation || !costsNoMore(narrow, wide, first->mask, *rotation))
      return std::nullopt;
    plan[left.block][first->node] = {narrow, first->operand, *rotation};
    plan[right.block][second->node] = {narrow, second->operand, {}};
    return PhiEdit{narrow, position, second->mask};
  }

  void planBlock(uint32_t block) {
    const Graph &graph = graphOf(block);
    for (Value node = 0; node < graph.size(); ++node)
      if (const auto position = static_cast<uint32_t>(graph.immediate(node));
          graph[node].op == Op::Param && isPhi(block, position))
        if (const std::optional<PhiEdit> edit = planPhi(block, position))
          plan[block][node] = *edit;
  }

  const Function &function;
  const TargetSpec &target;
  std::vector<llvm::SmallVector<Incoming, 2>> incoming;
  std::vector<std::vector<Value>> onlyUsers; ///< Found for a block when first asked for.
  std::vector<PhiEdits> plan;
};

Match applyEdit(Rewriter &out, Match node, const PhiEdit &edit) {
  const Match narrow = node.is(Op::Param)
                           ? out.add(Op::Param, edit.narrow, {}, pack(uint64_t{edit.source}))
                           : node[edit.source];
  if (edit.mask.empty())
    return narrow;
  return out.add(Op::VectorShuffle, edit.narrow.withLanes(edit.mask.size()),
                 {narrow, out.add(Op::Undef, edit.narrow)}, packMask(edit.mask));
}

} // namespace
} // namespace combine

void narrowShufflePhis(Draft &draft, const TargetSpec &target) {
  if (llvm::none_of(draft.function().blocks, combine::passesWideningShuffle))
    return;
  const std::vector<combine::PhiEdits> plan = combine::PhiPlanner(draft.function(), target).run();
  for (uint32_t block = 0; block < plan.size(); ++block) {
    Rewriter out(draft.graph(block));
    out.run([&](Value node) {
      const auto edit = plan[block].find(node);
      if (edit == plan[block].end())
        return;
      if (out.from[node].op == Op::Param)
        draft.edit().blocks[block].params[edit->second.source].type = edit->second.narrow;
      out.replace(combine::applyEdit(out, out[node], edit->second));
    });
    // No value of the output has the lanes of a shuffle that was shortened.
    draft.follow(block, [&](PartValue &part) {
      if (out[part.value].type() != out.from.type(part.value))
        part.value = NoValue;
    });
    draft.commit(block, out);
  }
}

} // namespace lanefit
