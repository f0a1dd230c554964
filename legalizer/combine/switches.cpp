// A switch becomes a binary search. Neighbouring cases with the same edge are tested as one range,
// and a test is left out where the search has settled its answer. On a target with jump tables, a
// dense run of ranges is one step: a switch whose cases count up from zero.
#include "dag/control.h"
#include "legalizer/combine/passes.h"

#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/STLExtras.h"

#include <deque>

namespace lanefit {
namespace {

using llvm::APInt;

/// So few ranges are tested one after another, which takes no more steps than halving them.
constexpr size_t MostInARow = 3;
/// A table is for more ranges than that, and has at most this many entries for each.
constexpr size_t EntriesPerRange = 10;

/// The values from `low` to `high`, both included, as unsigned numbers.
struct Span {
  APInt low;
  APInt high;
};

struct Range {
  Span values;
  const Edge *edge;
  uint64_t weight;               ///< Of all its cases.
  llvm::ArrayRef<Range> table{}; ///< In place of an edge, the ranges that a table chooses among.
};

/// What is left to decide at some point of the search.
struct Search {
  llvm::ArrayRef<Range> ranges;
  Span possible;
  uint64_t otherwise; ///< Its share of the default's weight.
};

bool isSame(const Edge &first, const Edge &second) {
  return first.block == second.block && first.args == second.args && first.tag == second.tag;
}

Edge weighted(const Edge &edge, uint64_t weight) {
  return {edge.block, edge.args, edge.tag, weight};
}

std::vector<Range> rangesOf(llvm::ArrayRef<APInt> cases, llvm::ArrayRef<Edge> edges) {
  std::vector<Range> single;
  for (size_t i = 0; i < cases.size(); ++i)
    if (!isSame(edges[i + 1], edges.front()))
      single.push_back({{cases[i], cases[i]}, &edges[i + 1], edges[i + 1].weight});
  llvm::sort(single, [](const Range &x, const Range &y) { return x.values.low.ult(y.values.low); });
  std::vector<Range> ranges;
  for (Range &range : single) {
    if (!ranges.empty() && isSame(*ranges.back().edge, *range.edge) &&
        ranges.back().values.high + 1 == range.values.low) {
      ranges.back().values.high = range.values.high;
      ranges.back().weight += range.weight;
    } else {
      ranges.push_back(std::move(range));
    }
  }
  return ranges;
}

/// Joins each long and dense run of ranges into one, of fewer than `limit` values.
std::vector<Range> withTables(llvm::ArrayRef<Range> ranges, uint64_t limit) {
  std::vector<Range> joined;
  while (!ranges.empty()) {
    Range run{ranges[0].values, nullptr, 0};
    for (const Range &next : ranges) {
      const size_t count = run.table.size() + 1;
      const uint64_t most = std::min(limit, EntriesPerRange * std::max(count, MostInARow + 1));
      if ((next.values.high - run.values.low).uge(most))
        break;
      run = {{run.values.low, next.values.high},
             nullptr,
             run.weight + next.weight,
             ranges.take_front(count)};
    }
    joined.push_back(run.table.size() > MostInARow ? run : ranges[0]);
    ranges = ranges.drop_front(std::max<size_t>(joined.back().table.size(), 1));
  }
  return joined;
}

/// Expands the switch at the end of one block.
class SwitchExpander {
public:
  SwitchExpander(Function &function, uint32_t home, const TargetSpec &target)
      : input(std::move(function.blocks[home].graph)), end(input.roots().front()),
        edges(input.edges(end)), home(home), function(function), target(target),
        roots(input.roots()) {}

  /// `positions` receives the new position of each value of the block.
  void run(llvm::SmallVectorImpl<Value> &positions) {
    const std::vector<Range> ranges = rangesOf(input.cases(end), edges);
    const uint32_t bits = input.type(input.operands(end)[1]).bits();
    // The tests are added after the switch, which is then swept.
    block = home;
    graph = input;
    chain = input.operands(end).front();
    value = inRegister(input.operands(end)[1]);
    index = cheapest(
        target.legalTypes, [&](Type legal) { return target.hasJumpTable(legal); },
        [&](Type legal) { return legal.bits() >= bits ? legal.bits() : ~legal.bits(); });
    const std::vector<Range> steps =
        withTables(ranges, index ? llvm::maxUIntN(std::min(index.bits(), 32U)) : 0);
    decide({steps, {APInt::getZero(bits), APInt::getMaxValue(bits)}, edges.front().weight});
    roots.front() = graph.roots().front();
    Graph first = std::move(graph);

    for (; !pending.empty(); pending.pop_front()) {
      const auto &[position, search] = pending.front();
      block = position;
      graph = Graph();
      locals.clear();
      GraphWriter(graph).setAnnotations(GraphWriter::annotations(input));
      chain = add(Op::EntryToken, {Type::chain(), Type::glue()});
      decide(search);
      function.blocks[position].graph = std::move(graph);
    }
    GraphWriter(first).setRoots(roots);
    GraphWriter(first).sweep(positions);
    function.blocks[home].graph = std::move(first);
  }

private:
  Value add(Op op, llvm::ArrayRef<Type> types, llvm::ArrayRef<Value> operands = {},
            Payload payload = {}) {
    const Flags flags = operands.empty() ? Flags::None : input[end].flags & Flags::Divergent;
    return GraphWriter(graph).append({op, types, operands, payload, flags}, input[end].origin);
  }

  /// Fills the spare bits of a narrow value here, so that no test has to.
  Value inRegister(Value switched) {
    type = input.type(switched);
    const Layout layout = target.layout(type);
    if (layout.limbs != 1 || layout.part.bits() <= type.bits())
      return switched;
    type = layout.part;
    return add(Op::ZeroExtend, type, switched);
  }

  /// What stands for a value of the switch's own block in the current one.
  Value local(Value original, Type its) {
    if (block == home)
      return original;
    const auto [entry, isNew] = locals.try_emplace(original);
    if (!isNew)
      return entry->second;
    // Every leaf but a parameter means the same here.
    if (const Op op = original < end ? input[original].op : Op::Result;
        info(op).shape == Shape::Leaf && op != Op::Param && op != Op::Result)
      return entry->second = GraphWriter(graph).append(
                 {op, its, {}, GraphWriter::payload(input, original), input[original].flags},
                 input[original].origin);
    const auto [shared, isFirst] =
        sharedAt.try_emplace(original, static_cast<uint32_t>(roots.size() - 1));
    if (isFirst)
      roots.push_back(original);
    return entry->second = add(Op::Shared, its, {}, pack(SharedRef{home, shared->second}));
  }

  Value constant(const APInt &bits) {
    return add(Op::Constant, type, {}, packConstant(bits.zext(type.bits())));
  }

  Value compare(Cond cond, Value x, const APInt &y) {
    return add(Op::SetCC, Type::integer(1), {x, constant(y)}, pack(static_cast<uint64_t>(cond)));
  }

  /// Whether the value lies in `span`, given that it lies in `possible`.
  Value isWithin(const Span &span, const Span &possible) {
    const Value x = local(value, type);
    if (span.low == span.high)
      return compare(Cond::EQ, x, span.low);
    if (span.low == possible.low)
      return compare(Cond::ULE, x, span.high);
    if (span.high == possible.high)
      return compare(Cond::UGE, x, span.low);
    return compare(Cond::ULE, add(Op::Sub, type, {x, constant(span.low)}), span.high - span.low);
  }

  /// The edge that a search ends with, if it needs no more tests.
  const Edge *settled(const Search &search) const {
    if (search.ranges.empty())
      return &edges.front();
    const Range &first = search.ranges.front();
    return first.values.low == search.possible.low && first.values.high == search.possible.high
               ? first.edge
               : nullptr;
  }

  /// An edge that goes on with a search, to a new block if need be.
  Edge edgeFor(const Search &search) {
    uint64_t weight = search.otherwise;
    for (const Range &range : search.ranges)
      weight += range.weight;
    if (const Edge *const edge = settled(search))
      return weighted(*edge, weight);
    const auto position = static_cast<uint32_t>(function.blocks.size());
    std::string name = function.blocks[home].name + ".case" + std::to_string(added++);
    function.blocks.push_back({.name = std::move(name), .origin = home});
    pending.emplace_back(position, search);
    return {position, {}, 0, weight};
  }

  /// Ends the current block with the next step of a search.
  void decide(const Search &search) {
    const auto &[ranges, possible, otherwise] = search;
    if (const Edge *const edge = settled(search))
      return terminate(Op::Jump, {chain}, *edge);
    if (ranges.size() > MostInARow) {
      const size_t half = ranges.size() / 2;
      const APInt &pivot = ranges[half].values.low;
      const Value isBelow = compare(Cond::ULT, local(value, type), pivot);
      return terminate(
          Op::Branch, {chain, isBelow},
          {edgeFor({ranges.take_front(half), {possible.low, pivot - 1}, otherwise / 2}),
           edgeFor({ranges.drop_front(half), {pivot, possible.high}, otherwise - otherwise / 2})});
    }
    const Range &first = ranges.front();
    const APInt low = first.values.low == possible.low ? first.values.high + 1 : possible.low;
    const Edge rest = edgeFor({ranges.drop_front(), {low, possible.high}, otherwise});
    if (first.edge == nullptr)
      return jumpThrough(first, rest);
    terminate(Op::Branch, {chain, isWithin(first.values, possible)},
              {weighted(*first.edge, first.weight), rest});
  }

  /// A gap in the table leads to the default, and a value outside it along `rest`.
  void jumpThrough(const Range &run, const Edge &rest) {
    const APInt &low = run.values.low;
    std::vector<Edge> entries{rest};
    for (const Range &range : run.table) {
      entries.resize((range.values.low - low).getZExtValue() + 1, weighted(edges.front(), 0));
      entries.push_back(weighted(*range.edge, range.weight));
      entries.resize((range.values.high - low).getZExtValue() + 2, weighted(*range.edge, 0));
    }
    Words cases;
    for (size_t i = 0; i + 1 < entries.size(); ++i)
      llvm::append_range(cases, packConstant(APInt(index.bits(), i)));
    Value x = local(value, type);
    if (!low.isZero())
      x = add(Op::Sub, type, {x, constant(low)});
    if (type.bits() > index.bits())
      x = add(Op::UMin, type, {x, constant(APInt(type.bits(), entries.size() - 1))});
    if (type != index)
      x = add(type.bits() > index.bits() ? Op::Truncate : Op::ZeroExtend, index, x);
    terminate(Op::Switch, {chain, x}, entries, cases);
  }

  void terminate(Op op, llvm::SmallVector<Value> operands, llvm::ArrayRef<Edge> successors,
                 Payload own = {}) {
    llvm::SmallVector<EdgeRecord, 2> records;
    for (const Edge &edge : successors) {
      for (const Value argument : edge.args)
        operands.push_back(local(argument, input.type(argument)));
      records.push_back(
          {edge.block, static_cast<uint32_t>(edge.args.size()), edge.tag, edge.weight});
    }
    GraphWriter(graph).setRoots(add(op, Type::chain(), operands, packEdges(records, own)));
  }

  const Graph input;
  const Value end;
  const llvm::SmallVector<Edge, 2> edges;
  const uint32_t home; // The switch's own block.
  Function &function;
  const TargetSpec &target;

  Value value = NoValue; // What is compared, in the switch's own block.
  Type type;
  Type index;                                      // Of a table; none if the target has no tables.
  llvm::SmallVector<Value> roots;                  // Of that block.
  llvm::DenseMap<Value, uint32_t> sharedAt;        // Of the values that it has come to share.
  std::deque<std::pair<uint32_t, Search>> pending; // The blocks that have no graph yet.
  size_t added = 0;

  uint32_t block = 0; // The one that is being made.
  Graph graph;
  Value chain = NoValue;
  llvm::DenseMap<Value, Value> locals;
};

bool needsExpanding(const Graph &graph, const TargetSpec &target) {
  if (graph.roots().empty() || graph[graph.roots().front()].op != Op::Switch)
    return false;
  const Type type = graph.type(graph.operands(graph.roots().front())[1]);
  if (const Layout layout = target.layout(type);
      layout.limbs == 1 && target.has(Op::Switch, layout.part))
    return false;
  const std::vector<APInt> cases = graph.cases(graph.roots().front());
  return !target.hasJumpTable(type) || cases.size() <= MostInARow ||
         any_of(cases, [&](const APInt &each) { return each != &each - cases.data(); });
}

} // namespace

void expandSwitches(Draft &draft, const TargetSpec &target) {
  llvm::SmallVector<Value, 0> positions;
  for (uint32_t block = 0; block < draft.blockCount(); ++block)
    if (needsExpanding(draft.graph(block), target)) {
      SwitchExpander(draft.edit(), block, target).run(positions);
      draft.follow(block, positions);
    }
}

} // namespace lanefit
