#include "legalizer/combine/combine.h"

#include "dag/op_traits.h"
#include "legalizer/combine/idioms.h"
#include "legalizer/combine/packed_moves.h"

namespace lanefit {
namespace combine {
namespace {

bool isConstantShape(Op op) { return op == Op::BuildVector || op == Op::SplatVector; }

/// Rewrites the nodes of one block.
class BlockRewriter {
public:
  BlockRewriter(const TargetSpec &target, const Options &options)
      : target(target), options(options) {}

  /// What a block has that a rewrite could start from. Most blocks have neither.
  struct Cues {
    bool hasMatch = false;
    bool hasPackedLanes = false;
  };
  Cues findCues(const Graph &graph) const {
    Cues cues;
    for (Value node = 0; node < graph.size(); ++node) {
      if (mayMatch(graph[node].op) && !cues.hasMatch)
        cues.hasMatch = matches(graph, node);
      if (isPacked(graph.type(node)) && !cues.hasPackedLanes)
        cues.hasPackedLanes = mayStartPackedBits(graph[node], target);
    }
    return cues;
  }

  /// Copies each node and matches the copy, so that one rewrite can make way for the next.
  Graph run(const Graph &from, llvm::ArrayRef<PhiEdit> edits, const VectorIdioms &idioms,
            size_t block, llvm::SmallVectorImpl<Value> &renumbered) const {
    Graph draft;
    renumbered.resize(from.size());
    for (Value node = 0; node < from.size(); node = from.next(node)) {
      const Value copy = copyNode(from, node, draft, renumbered);
      Replacer out(draft, copy);
      if (!edits.empty() && edits.front().node == node) {
        renumbered[node] = emit(out, copy, edits.front());
        edits = edits.drop_front();
      } else {
        renumbered[node] = replacement(out, copy);
        if (renumbered[node] == copy)
          idioms.rewrite(out, block, node, renumbered);
      }
    }
    sweep(from, draft, renumbered);
    return draft;
  }

private:
  static bool mayMatch(Op op) { return traits(op).shape == Shape::Cast || op == Op::Bitcast; }

  bool matches(const Graph &graph, Value node) const {
    return (isCastOfConstants(graph, node) && castConstants(graph, node)) ||
           narrowArithmetic(graph, node);
  }
  bool isCastOfConstants(const Graph &graph, Value node) const {
    return options.foldSplatCasts && isConstantShape(graph[graph.operands(node)[0]].op);
  }
  std::optional<NarrowArithmetic> narrowArithmetic(const Graph &graph, Value node) const {
    if (!options.narrowFloats || graph[node].op != Op::FpRound || has(graph[node].flags, Modifiers))
      return std::nullopt;
    return matchNarrowArithmetic(graph, graph.operands(node)[0], graph.type(node), target);
  }

  Value replacement(Replacer &out, Value node) const {
    const Graph &graph = out.graph;
    if (!mayMatch(graph[node].op))
      return node;
    if (isCastOfConstants(graph, node))
      if (const std::optional<ConstantLanes> folded = castConstants(graph, node))
        return emit(out, graph.type(node), *folded);
    if (const auto narrow = narrowArithmetic(graph, node))
      return emit(out, graph.type(node), *narrow);
    return node;
  }

  const TargetSpec &target;
  const Options &options;
};

} // namespace

Value copyNode(const Graph &from, Value node, Graph &to, llvm::SmallVectorImpl<Value> &renumbered) {
  llvm::SmallVector<Type, 3> types;
  for (Value result = node; result < from.next(node); ++result) {
    types.push_back(from.type(result));
    renumbered[result] = to.size() + (result - node);
  }
  llvm::SmallVector<Value, 8> operands;
  for (const Value operand : from.operands(node))
    operands.push_back(renumbered[operand]);
  return GraphWriter(to).append(
      {from[node].op, types, operands, GraphWriter::payload(from, node), from[node].flags},
      from[node].origin);
}

void sweep(const Graph &from, Graph &draft, llvm::SmallVectorImpl<Value> &renumbered) {
  llvm::SmallVector<Value, 2> roots;
  for (const Value root : from.roots())
    roots.push_back(renumbered[root]);
  GraphWriter(draft).setRoots(roots);
  GraphWriter(draft).setAnnotations(GraphWriter::annotations(from));

  llvm::SmallVector<Value, 0> kept;
  GraphWriter(draft).sweep(kept);
  for (Value &value : renumbered)
    value = kept[value];
}

} // namespace combine

Combined::Combined(const Function &function, const TargetSpec &target, const Options &options)
    : function(function) {
  std::vector<std::vector<combine::PhiEdit>> plan;
  if (options.narrowShufflePhis && function.blocks.size() > 1)
    plan = combine::planShufflePhis(function, target);

  const combine::BlockRewriter rewriter(target, options);
  const combine::VectorIdioms idioms(function, target);
  for (size_t i = 0; i < function.blocks.size(); ++i) {
    const Block &block = function.blocks[i];
    llvm::ArrayRef<combine::PhiEdit> edits;
    if (!plan.empty())
      edits = plan[i];
    const combine::BlockRewriter::Cues cues = rewriter.findCues(block.graph);
    if (cues.hasMatch || !edits.empty() || idioms.mayMatch(i)) {
      changed.resize(function.blocks.size());
      Changed &result =
          changed[i].emplace(Changed{{block.name, block.params, {}, block.tag, block.origin}, {}});
      result.block.graph = rewriter.run(block.graph, edits, idioms, i, result.renumbered);
      for (const combine::PhiEdit &edit : edits) {
        if (block.graph[edit.node].op == Op::Param)
          result.block.params[edit.source].type = edit.narrow;
        else
          result.renumbered[edit.node] = NoValue;
      }
    }
    if (cues.hasPackedLanes)
      keepPackedBits(i, target);
  }
}

void Combined::keepPackedBits(size_t index, const TargetSpec &target) {
  const Block &current = block(index);
  llvm::SmallVector<Value, 0> renumbered;
  std::optional<Graph> graph = combine::keepPackedBits(current.graph, target, renumbered);
  if (!graph)
    return;
  changed.resize(function.blocks.size());
  if (std::optional<Changed> &result = changed[index]) {
    result->block.graph = std::move(*graph);
    for (Value &value : result->renumbered)
      value = value == NoValue ? NoValue : renumbered[value];
  } else {
    result = Changed{{current.name, current.params, std::move(*graph), current.tag, current.origin},
                     std::move(renumbered)};
  }
}

void Combined::renumber(size_t index, std::vector<std::vector<PartValue>> &parts) const {
  if (!isChanged(index))
    return;
  std::vector<std::vector<PartValue>> original;
  original.reserve(changed[index]->renumbered.size());
  for (const Value value : changed[index]->renumbered)
    original.push_back(value == NoValue ? std::vector<PartValue>() : parts[value]);
  parts = std::move(original);
}

} // namespace lanefit
