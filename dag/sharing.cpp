#include "dag/sharing.h"

#include "dag/control.h"
#include "dag/flow.h"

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
    firstNumber.reserve(function.blocks.size() + 1);
    firstNumber.push_back(0);
    for (const Block &block : function.blocks)
      firstNumber.push_back(firstNumber.back() + block.graph.shared().size());
    values.reserve(firstNumber.back());
    for (uint32_t block = 0; block < function.blocks.size(); ++block)
      for (const Value value : function.blocks[block].graph.shared())
        values.push_back({block, value, paramFor(block, value), {}});
    for (uint32_t block = 0; block < function.blocks.size(); ++block)
      forEachShared(function.blocks[block].graph,
                    [&](Value, SharedRef ref) { values[numberOf(ref)].readers.push_back(block); });
  }

  /// Walks back from the readers of each value to its block. False beyond `most` arguments.
  bool plan(uint64_t most) {
    // For each block, the last value whose walk came to it.
    std::vector<uint32_t> lastValue(function.blocks.size(), NoValue);
    // The queue of one walk, which takes each block at most once.
    std::vector<uint32_t> found(function.blocks.size());
    uint64_t arguments = 0;
    for (uint32_t number = 0; number < values.size() && arguments <= most; ++number) {
      uint32_t *end = found.data();
      const auto reach = [&](uint32_t block) {
        if (std::exchange(lastValue[block], number) != number)
          *end++ = block;
      };
      lastValue[values[number].block] = number;
      llvm::for_each(values[number].readers, reach);
      for (const uint32_t *next = found.data(); next != end; ++next) {
        const uint32_t block = *next;
        assert(block != 0 && "a shared value is read only where its block dominates");
        passed[block].push_back(number);
        arguments += flow.edgesInto(block);
        // A block that cannot be reached passes poison, unless it leads to a reader like itself.
        llvm::for_each(flow.predecessors(block), reach);
      }
    }
    return arguments <= most;
  }

  void apply(bool isSwept, Renumbering moved) {
    llvm::SmallVector<Value, 256> positions;
    for (uint32_t position = 0; position < function.blocks.size(); ++position) {
      Block &block = function.blocks[position];
      block.params.reserve(block.params.size() + passed[position].size());
      for (const uint32_t number : passed[position]) {
        values[number].taker = position;
        values[number].position = static_cast<uint32_t>(block.params.size());
        block.params.push_back(values[number].param);
      }
      const auto own =
          llvm::ArrayRef(values).slice(firstNumber[position], block.graph.shared().size());
      rewrite(block.graph, position);
      // A value that only unreachable blocks read is passed to none.
      if (isSwept && all_of(own, [&](const SharedValue &x) { return x.isPassed; }))
        continue;
      GraphWriter(block.graph).sweep(positions);
      if (moved)
        moved(position, positions);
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
    bool isPassed = false; ///< Whether the block that makes it passes it along an edge.
  };

  uint32_t numberOf(SharedRef ref) const { return firstNumber[ref.block] + ref.position; }

  Param paramFor(uint32_t block, Value value) const {
    const Graph &graph = function.blocks[block].graph;
    std::string name = graph[value].op == Op::Param
                           ? function.paramsOf(block)[graph.immediate(value)].name
                           : std::string(graph.text(graph.source(value).name));
    return {name.empty() ? "shared" : std::move(name), graph.type(value)};
  }

  /// Gives `write` the opcode and payload of a value's leaf in a block: the block's parameter, or
  /// poison if it takes none for the value.
  static void withLeaf(const SharedValue &shared, uint32_t block, auto write) {
    if (shared.taker == block)
      write(Op::Param, pack(uint64_t{shared.position}));
    else
      write(Op::Poison, Payload());
  }

  /// The block is edited in place: its `Shared` leaves change their opcode, and only its terminator
  /// is made anew.
  void rewrite(Graph &graph, uint32_t block) {
    Value end = graph.roots().front();
    forEachShared(graph, [&](Value leaf, SharedRef ref) {
      SharedValue &shared = values[numberOf(ref)];
      shared.lastBlock = block;
      shared.leaf = leaf;
      withLeaf(shared, block,
               [&](Op op, Payload own) { GraphWriter(graph).changeLeaf(leaf, op, own); });
    });
    if (llvm::any_of(unpackEdges(graph, end),
                     [&](EdgeRecord x) { return !passed[x.block].empty(); }))
      end = replaceTerminator(graph, block);
    GraphWriter(graph).setRoots(end);
  }

  /// Adds the new arguments to the edges. A value that only passes through the block gets a leaf,
  /// and these leaves go where the old terminator was. Gives the terminator's position.
  Value replaceTerminator(Graph &graph, uint32_t block) {
    GraphWriter writer(graph);
    const Value end = graph.roots().front();
    const Node record = graph[end];
    llvm::SmallVector<Value, 256> operands(ownOperands(graph, end));
    llvm::SmallVector<EdgeRecord, 2> records;
    llvm::SmallVector<const SharedValue *, 128> newLeaves;
    for (const Edge &edge : graph.edges(end)) {
      operands.append(edge.args.begin(), edge.args.end());
      const llvm::ArrayRef<uint32_t> numbers = passed[edge.block];
      for (Value *argument = lengthen(operands, numbers.size()); const uint32_t number : numbers) {
        SharedValue &shared = values[number];
        if (shared.block == block) {
          shared.isPassed = true;
          shared.leaf = shared.value;
        } else if (std::exchange(shared.lastBlock, block) != block) {
          shared.leaf = end + newLeaves.size();
          newLeaves.push_back(&shared);
        }
        *argument++ = shared.leaf;
      }
      records.push_back({edge.block, static_cast<uint32_t>(edge.args.size() + numbers.size()),
                         edge.tag, edge.weight});
    }

    const Words payload =
        packEdges(records, ownPayload(record.op, GraphWriter::payload(graph, end)));
    writer.dropLast(end);
    writer.reserve(end + newLeaves.size() + 1,
                   writer.wordCount() + (2 * newLeaves.size()) + operands.size() + payload.size());
    for (const SharedValue *shared : newLeaves)
      withLeaf(*shared, block, [&](Op op, Payload own) {
        writer.appendInRoom({op, shared->param.type, {}, own}, record.origin, Flags::None);
      });
    return writer.appendInRoom({record.op, record.type, operands, payload}, record.origin,
                               record.flags);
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

llvm::Error passAsParameters(Function &function, const Limits &limits, bool isSwept,
                             Renumbering moved) {
  if (!hasSharedValues(function))
    return llvm::Error::success();
  ParameterPasser passer(function);
  if (!passer.plan(limits.nodes / 4))
    return llvm::make_error<Diagnostic>(
        "the values passed between the blocks of '" + function.name + "' exceed the node limit", 0,
        0, "let blocks share values (--share-values), or raise the limit on nodes");
  passer.apply(isSwept, moved);
  return llvm::Error::success();
}

} // namespace lanefit
