#include "dag/sharing.h"

#include "dag/control.h"
#include "dag/flow.h"
#include "dag/rewriter.h"

#include "llvm/ADT/STLExtras.h"

#include <cassert>

namespace lanefit {
namespace {

/// Numbers all the shared values of a function, finds the blocks that must take each as a
/// parameter, and then rewrites the blocks.
class ParameterPasser {
public:
  explicit ParameterPasser(Function &function)
      : function(function), flow(function), passed(function.blocks.size()) {
    for (uint32_t block = 0; block < function.blocks.size(); ++block) {
      firstNumber.push_back(static_cast<uint32_t>(values.size()));
      for (const Value value : function.blocks[block].graph.shared())
        values.push_back({block, value, paramFor(block, value), {}});
    }
    for (uint32_t block = 0; block < function.blocks.size(); ++block) {
      const Graph &graph = function.blocks[block].graph;
      for (Value node = 0; node < graph.size(); ++node)
        if (graph[node].op == Op::Shared)
          values[numberOf(graph.sharedRef(node))].readers.push_back(block);
    }
  }

  /// Walks back from the readers of each value to its block. False beyond `most` arguments.
  bool plan(uint64_t most) {
    std::vector<uint64_t> edgesInto(function.blocks.size());
    for (const Block &block : function.blocks)
      for (const Edge &edge : edgesOf(block))
        ++edgesInto[edge.block];
    uint64_t arguments = 0;
    for (uint32_t number = 0; number < values.size() && arguments <= most; ++number) {
      llvm::SmallVector<uint32_t, 2> &pending = values[number].readers;
      while (!pending.empty()) {
        const uint32_t block = pending.pop_back_val();
        if (block == values[number].block ||
            (!passed[block].empty() && passed[block].back() == number))
          continue;
        assert(block != 0 && "a shared value is read only where its block dominates");
        passed[block].push_back(number);
        arguments += edgesInto[block];
        // A block that cannot be reached passes poison, unless it leads to a reader like itself.
        for (const uint32_t before : flow.predecessors(block))
          if (flow.isReachable(before) == flow.isReachable(block))
            pending.push_back(before);
      }
    }
    return arguments <= most;
  }

  void apply(Renumbering moved) {
    for (uint32_t position = 0; position < function.blocks.size(); ++position) {
      Block &block = function.blocks[position];
      block.params.reserve(block.params.size() + passed[position].size());
      for (const uint32_t number : passed[position]) {
        values[number].taker = position;
        values[number].position = static_cast<uint32_t>(block.params.size());
        block.params.push_back(values[number].param);
      }
      Rewriter out(block.graph);
      out.expect(passed[position].size());
      const Value end = rewrite(out, position);
      block.graph = out.finish(end);
      if (moved)
        moved(position, out.positions());
    }
  }

private:
  struct SharedValue {
    uint32_t block;
    Value value;
    Param param; ///< What other blocks take it as.
    llvm::SmallVector<uint32_t, 2> readers;
    uint32_t taker = NoBlock; ///< The last block that took it as a parameter, and which one it is.
    uint32_t position = 0;
    uint32_t lastBlock = NoBlock; ///< The last one that got a leaf for it, and that leaf.
    Value leaf = NoValue;
  };

  uint32_t numberOf(SharedRef ref) const { return firstNumber[ref.block] + ref.position; }

  Param paramFor(uint32_t block, Value value) const {
    const Graph &graph = function.blocks[block].graph;
    std::string name = graph[value].op == Op::Param
                           ? function.paramsOf(block)[graph.immediate(value)].name
                           : std::string(graph.text(graph.source(value).name));
    return {name.empty() ? "shared" : std::move(name), graph.type(value)};
  }

  /// The leaf by which a block that does not make a value has it.
  Value sharedLeaf(Rewriter &out, uint32_t block, uint32_t number) {
    SharedValue &shared = values[number];
    if (std::exchange(shared.lastBlock, block) != block)
      shared.leaf =
          shared.taker == block
              ? out.add({Op::Param, shared.param.type, {}, pack(uint64_t{shared.position})}).id()
              : out.add(Op::Poison, shared.param.type).id();
    return shared.leaf;
  }

  /// Gives the new terminator.
  Value rewrite(Rewriter &out, uint32_t block) {
    const Graph &from = out.from;
    const Value end = from.roots().front();
    out.run([&](Value node) {
      if (from[node].op == Op::Shared)
        out.replace({out.graph(), sharedLeaf(out, block, numberOf(from.sharedRef(node)))});
      else if (node == end && hasEdges(from[end].op))
        out.replace(addTerminator(out, block));
    });
    return out[end].id();
  }

  Match addTerminator(Rewriter &out, uint32_t block) {
    const Graph &from = out.from;
    const Value end = from.roots().front();
    llvm::SmallVector<Value, 128> operands;
    for (const Value operand : ownOperands(from, end))
      operands.push_back(out[operand].id());
    llvm::SmallVector<EdgeRecord, 2> edges;
    for (const Edge &edge : from.edges(end)) {
      for (const Value argument : edge.args)
        operands.push_back(out[argument].id());
      for (const uint32_t number : passed[edge.block])
        operands.push_back(values[number].block == block ? out[values[number].value].id()
                                                         : sharedLeaf(out, block, number));
      edges.push_back({edge.block,
                       static_cast<uint32_t>(edge.args.size() + passed[edge.block].size()),
                       edge.tag, edge.weight});
    }
    const Node &record = from[end];
    const Payload own = ownPayload(record.op, GraphWriter::payload(from, end));
    return out.add({record.op, record.type, operands, packEdges(edges, own), record.flags});
  }

  Function &function;
  const Flow flow;
  llvm::SmallVector<SharedValue, 0> values;
  std::vector<uint32_t> firstNumber; // Of the values that each block shares.
  std::vector<llvm::SmallVector<uint32_t, 14>>
      passed; // The values that each block takes, in order.
};

} // namespace

bool hasSharedValues(const Function &function) {
  return !function.isDump && llvm::any_of(function.blocks, [](const Block &block) {
    return !block.graph.shared().empty();
  });
}

llvm::Error passAsParameters(Function &function, const Limits &limits, Renumbering moved) {
  if (!hasSharedValues(function))
    return llvm::Error::success();
  ParameterPasser passer(function);
  if (!passer.plan(limits.nodes / 4))
    return llvm::make_error<Diagnostic>(
        "the values passed between the blocks of '" + function.name + "' exceed the node limit", 0,
        0, "let blocks share values (--share-values), or raise the limit on nodes");
  passer.apply(moved);
  return llvm::Error::success();
}

} // namespace lanefit
