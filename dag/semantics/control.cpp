// Running functions: from block to block, and through each block node by node.
#include "dag/control.h"
#include "dag/semantics/access.h"
#include "dag/semantics/machine.h"
#include "dag/semantics/pieces.h"
#include "dag/semantics/refinement.h"
#include "dag/signature.h"

#include <algorithm>
#include <functional>

namespace lanefit::eval {
namespace {

constexpr size_t DeepestCall = 200;

void evaluate(const Step &step) {
  if (info(step.op).pattern != LanePattern::None)
    return evaluateSimd(step);
  switch (info(step.op).shape) {
  case Shape::Leaf:
    return evaluateLeaf(step);
  case Shape::Plumbing:
    return evaluatePlumbing(step);
  case Shape::Opaque:
    return evaluateOpaque(step);
  case Shape::Lanewise:
  case Shape::Cast:
  case Shape::Compare:
    return evaluateLanewise(step);
  case Shape::Reduction:
    return evaluateReduction(step);
  case Shape::Structure:
    return evaluateStructure(step);
  case Shape::Memory:
    return evaluateMemory(step);
  case Shape::Atomic:
    return evaluateAtomic(step);
  }
}

/// Whether the unsure operands of a node decide what it touches, or whether it traps.
bool steersEffects(const Step &step) {
  if (step.op == Op::Store)
    return step.in(2).isUnsure;
  // A plain load of the second graph shows only in its value, which is unsure too.
  if (step.op == Op::Load) {
    const MemAccess access = step.graph.access(step.node);
    return step.in(1).isUnsure &&
           (!step.machine.isAfter() || access.isVolatile || access.ordering != Ordering::None);
  }
  const bool divides = info(step.op).newLanes[1] == Pad::One;
  return accessesMemory(step.op) || isBulk(step.op) || isCall(step.op) || hasEdges(step.op) ||
         has(step.flags, Flags::Strict) || (divides && !step.machine.isAfter());
}

/// Whether machines differ in what an operation gives where it makes poison. A back end may rely on
/// what its own does.
bool dependsOnMachine(Op op) {
  using enum Op;
  return llvm::is_contained({Shl, Srl, Sra, FpToSInt, FpToUInt, LRound, LLRound, LRint, LLRint,
                             CtlzZeroUndef, CttzZeroUndef, ExtractVectorElt},
                            op);
}

/// Clears the results of a node, and gives them the depth of its chains.
Step begin(Machine &machine, const Plan &plan, Frame &frame, Value node, uint32_t depth) {
  const Graph &graph = plan.graph;
  const Node &record = graph[node];
  Step step{machine, plan, graph, frame, node, record.op, record.flags, graph.operands(node),
            depth};
  machine.isUnsure = false;
  for (const Value operand : step.operands) {
    if (!frame[operand].type.isData())
      step.depth = std::max(step.depth, frame[operand].depth);
    machine.isUnsure |= frame[operand].isUnsure;
  }
  if (machine.isUnsure)
    machine.hasUnsureEffects |= steersEffects(step);
  machine.isExcused = machine.isUnsure || machine.effectsAreUnsure();
  for (Value result = node; result < graph.next(node); ++result) {
    Datum &datum = frame[result];
    datum.type = graph.type(result);
    datum.depth = step.depth;
    datum.onlySum = false;
    if (!plan.isSilent(node))
      datum.lanes.clear();
  }
  return step;
}

void appendData(const Frame &frame, ArrayRef<Value> values, Data &data) {
  for (const Value value : values)
    if (frame[value].type.isData())
      data.push_back(frame[value]);
}

/// The results of a fragment. A register that is read and never used is none.
SmallVector<Value> computedRoots(const Graph &graph) {
  return llvm::to_vector(llvm::make_filter_range(
      graph.roots(), [&](Value root) { return graph[root].op != Op::CopyFromReg; }));
}

size_t takenCase(const Step &step) {
  const Lane &value = step.scalar(1);
  step.machine.trapIfOpen(!value.known(), "the value is not defined");
  const ArrayRef<APInt> cases = step.plan.cases;
  for (size_t i = 0; i < cases.size(); ++i)
    if (step.machine.decide(value.bits == cases[i]))
      return i + 1;
  return 0;
}

/// If no label says which block an address is, any function of it will do.
size_t takenAddress(const Step &step, size_t edges) {
  Machine &machine = step.machine;
  const Lane &address = step.scalar(1);
  machine.trapIfOpen(!address.known(), "the address is not defined");
  for (size_t edge = 0; edge < edges; ++edge) {
    const Attributes &facts = machine.running().blocks[step.plan.edges[edge].block].attributes;
    if (facts.has(Attr::Label) &&
        machine.decide(address.bits ==
                       symbolAddress(machine, facts.text(Attr::Label), step.in(1).type)))
      return edge;
  }
  if (machine.trial.isAlone && edges > 1)
    machine.giveUp("the addresses of blocks are not known");
  const Bits choice =
      Bits::combine(Prim::URem, machine.domain.unknown("successor", address.bits.zext(64), 32),
                    Bits::of(32, edges));
  size_t edge = 0;
  while (edge + 1 < edges && !machine.decide(choice.is(edge)))
    ++edge;
  return edge;
}

/// Carries out a terminator. Returns the next block, if any, and leaves in `values` what goes to it
/// or to the caller.
std::optional<uint32_t> leave(const Step &step, Data &values) {
  Machine &machine = step.machine;
  const ArrayRef<Edge> edges = step.plan.edges;
  size_t taken = 0;
  values.clear();
  if (step.op == Op::Return) {
    appendData(step.frame, step.operands, values);
  } else if (isCall(step.op)) {
    Returned returned = makeCall(step);
    values = std::move(returned.values);
    taken = returned.unwinds ? 1 : 0;
  } else if (step.op == Op::Branch) {
    const Truth test = machine.truth(step.scalar(1), step.in(1).type);
    machine.trapIfOpen(test.unknown, "the condition is not defined");
    taken = machine.decide(test.value) ? 0 : 1;
  } else if (step.op == Op::Switch) {
    taken = takenCase(step);
  } else if (edges.empty()) {
    machine.isUnreachable = true;
    machine.trap("it is reached");
  } else if (step.op == Op::JumpIndirect) {
    taken = takenAddress(step, edges.size());
  }
  if (edges.empty() || machine.stopped())
    return std::nullopt;
  appendData(step.frame, edges[taken].args, values);
  return edges[taken].block;
}

} // namespace

struct Machine::Activation {
  const Function &function;
  Frame &frame;
  Data values; ///< The parameters of the next block, and in the end the results.
  uint32_t depth;
  llvm::DenseMap<uint32_t, Data> shared{}; ///< By block.
};

void Machine::run(uint64_t limit) {
  stepLimit = limit;
  fillPools(*this);
  Data arguments = takeArguments();
  startProgram(*this);
  uint32_t depth = 0;
  Data results = call(program.entry, std::move(arguments), depth);
  place = {};
  hasHalted = stop == Stop::Halt;
  if (hasHalted)
    stop = Stop::None;
  else if (!stopped())
    giveResults(std::move(results));
  if (!isAfter() || stopped())
    return;
  compareRuns(*this);
  if (stop == Stop::Trap && layoutIsGuessed) {
    stop = Stop::Unknown;
    reason += ", but nothing says how the parts of the result are laid out";
  }
}

/// Parameters are paired by position, since the parts have names of their own.
Data Machine::takeArguments() {
  const Function &function = program.entry;
  const std::vector<Hint> hints = program.paramHints(function, 0);
  Data wholes;
  for (const ArrayRef<Param> parts : groupParts(function.params)) {
    const Param &first = parts[0];
    Named &entry = inputs[wholes.size()];
    entry.name = wholeName(first);
    entry.datum =
        isAfter()
            ? inherited(before->inputs.begin()[wholes.size()].second.datum)
            : sampleOrPoison(entry.name, wholeType(first),
                             first.piece.whole ? Hint{} : hints[&first - function.params.data()]);
    wholes.push_back(entry.datum);
  }
  return splitAll(*this, wholes, function.params);
}

void Machine::giveResults(Data results) {
  const bool anyUnsure = llvm::any_of(results, std::mem_fn(&Datum::isUnsure));
  isExcused = effectsAreUnsure() || anyUnsure;
  if (!program.entry.isDump)
    results = joinAll(*this, results, program.entry.results);
  if (isAfter() && before->hasHalted)
    return trap("the program stops before, and returns after");
  for (const Datum &result : results)
    resultTypes.push_back(result.type);
  if (isAfter() && program.entry.isDump && resultTypes != before->resultTypes) {
    std::optional<Data> wholes = joinAsUsual(*this, results, before->resultTypes);
    if (!wholes)
      return giveUp("the graphs end in different values, and nothing says how they pair up");
    results = std::move(*wholes);
    layoutIsGuessed = true;
  }
  for (Datum &result : results)
    result.isUnsure = anyUnsure || (effectsAreUnsure() && !program.entry.isDump);
  for (size_t i = 0; i < results.size(); ++i)
    outputs[i] = {results.size() == 1 ? "result" : "result " + std::to_string(i),
                  std::move(results[i])};
}

Data Machine::call(const Function &function, Data arguments, uint32_t &depth) {
  if (calls.size() == DeepestCall) {
    giveUp("calls nest more than " + llvm::Twine(DeepestCall) + " deep");
    return {};
  }
  const Place caller = place;
  const bool wereOrdered = callsAreOrdered;
  callsAreOrdered &= caller.plan == nullptr || caller.plan->ordersAccesses(caller.node);
  calls.push_back(&function);
  if (calls.size() > 1)
    copyByValue(*this, arguments);
  frames.resize(std::max(frames.size(), calls.size()));
  Activation activation{function, frames[calls.size() - 1], std::move(arguments), depth};
  for (std::optional<uint32_t> block = 0; block;)
    block = runBlock(*block, activation);
  calls.pop_back();
  callsAreOrdered = wereOrdered;
  place = caller;
  depth = activation.depth;
  return std::move(activation.values);
}

void Machine::runNode(const Plan &plan, Value node, Activation &activation) {
  if (domain.isSymbolic() && !domain.exhausted().empty())
    return end(Stop::Unknown, std::string(domain.exhausted()));
  Frame &frame = activation.frame;
  const Step step = begin(*this, plan, frame, node, activation.depth);
  place.node = node;
  ++nodesRun;
  junkSites = 0;
  if (step.op == Op::Param || step.op == Op::Shared) {
    const SharedRef from = step.op == Op::Shared ? plan.graph.sharedRef(node) : SharedRef{};
    const Datum &given = step.op == Op::Param ? activation.values[step.immediate()]
                                              : activation.shared[from.block][from.position];
    frame[node].lanes = given.lanes;
    frame[node].onlySum = given.onlySum;
    isUnsure = given.isUnsure;
  } else if (node != plan.terminator && !plan.isSilent(node)) {
    evaluate(step);
  }
  isUnsure |= std::exchange(skippedPoison, false) && dependsOnMachine(step.op);
  for (Value result = node; result < plan.graph.next(node); ++result)
    frame[result].isUnsure = isUnsure && frame[result].type != Type::chain();
  entryNodesRun += calls.size() == 1 && !stopped() ? 1 : 0;
  work += 1 + frame[node].lanes.size() * (1 + step.type().bits() / 65 * 3);
}

static bool waitsFor(const Graph &graph, Value node, const llvm::BitVector &others) {
  return llvm::any_of(graph.operands(node), [&](Value x) { return others[graph.nodeOf(x)]; });
}

/// The nodes with a chain that do not wait for the first of `rest`, and all that they need.
static llvm::BitVector effectsBeside(const Graph &graph, ArrayRef<Value> rest) {
  llvm::BitVector waits(graph.size());
  for (const Value node : rest)
    waits[node] = node == rest.front() || waitsFor(graph, node, waits);
  llvm::BitVector needed(graph.size());
  for (const Value node : llvm::reverse(rest)) {
    needed[node] = needed[node] || (!waits[node] && !graph.type(graph.next(node) - 1).isData());
    for (const Value operand : needed[node] ? graph.operands(node) : ArrayRef<Value>())
      needed.set(graph.nodeOf(operand));
  }
  return needed;
}

/// The program has ended at the first of `rest`. What does not wait for that node might as well
/// have come before it, so it is run too. In the second graph that goes for effects only: no chain
/// can hold a division back, so one that stands later stays there.
void Machine::finishBeside(const Plan &plan, ArrayRef<Value> rest, Activation &activation) {
  const llvm::BitVector runs =
      isAfter() ? effectsBeside(plan.graph, rest) : llvm::BitVector(plan.graph.size(), true);
  llvm::BitVector waits(plan.graph.size());
  waits.set(rest.front());
  for (const Value node : rest.drop_front()) {
    waits[node] = !runs[node] || waitsFor(plan.graph, node, waits);
    if (waits[node])
      continue;
    stop = Stop::None;
    runNode(plan, node, activation);
    if (stop == Stop::Halt)
      waits.set(node);
    else if (stopped())
      return;
  }
  stop = Stop::Halt;
}

std::optional<uint32_t> Machine::runBlock(uint32_t block, Activation &activation) {
  const Graph &graph = activation.function.blocks[block].graph;
  const Plan &plan = program.plan(graph);
  Frame &frame = activation.frame;
  frame.resize(std::max<size_t>(frame.size(), graph.size()));
  place = {&plan, plan.terminator, ++activations};
  // The limit is on loops and recursion: a single block always runs to its end.
  if (steps > stepLimit)
    giveUp("the run takes more than " + llvm::Twine(stepLimit) + " steps");
  steps += plan.cost(trial.vscale);
  bitSteps += plan.bitCost(trial.vscale);
  if (calls.size() == 1)
    entryNodesRun = 0;

  for (ArrayRef<Value> rest = plan.order(isAfter() ? trial.order : 0); !rest.empty() && !stopped();
       rest = rest.drop_front()) {
    runNode(plan, rest.front(), activation);
    if (stop == Stop::Halt)
      finishBeside(plan, rest, activation);
  }
  if (stopped())
    return std::nullopt;
  if (plan.terminator == NoValue) {
    activation.values.clear();
    appendData(frame, computedRoots(graph), activation.values);
    return std::nullopt;
  }
  if (!graph.shared().empty()) {
    Data &shared = activation.shared[block];
    shared.clear();
    appendData(frame, graph.shared(), shared);
  }
  place.node = plan.terminator;
  const std::optional<uint32_t> next =
      leave(begin(*this, plan, frame, plan.terminator, activation.depth), activation.values);
  activation.depth = frame[plan.terminator].depth;
  return next;
}

} // namespace lanefit::eval
