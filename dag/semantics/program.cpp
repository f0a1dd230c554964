#include "dag/semantics/program.h"

#include "dag/control.h"
#include "dag/meanings/meanings.h"
#include "dag/semantics/pool.h"
#include "dag/signature.h"

#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/STLExtras.h"

namespace lanefit::eval {
namespace {

/// The bit of `Slot::uses` for every use but a direct call.
constexpr uint64_t OtherUse = uint64_t{1} << 63;

/// Adds one block's uses to each slot's `Slot::uses`. A sum passes its own uses on to its operands.
void findUses(const Program &program, const Plan &plan, llvm::DenseMap<int64_t, uint64_t> &ofSlot) {
  const Graph &graph = plan.graph;
  std::vector<uint64_t> uses(graph.size());
  for (const Value root : graph.roots())
    uses[root] = OtherUse;
  for (const Value node : llvm::reverse(plan.order(0))) {
    const Op op = graph[node].op;
    if (op == Op::FrameIndex)
      ofSlot[graph.slot(node).index] |= uses[node];
    const Function *callee = isCall(op) ? program.callee(plan.call(node)) : nullptr;
    const uint64_t use = op == Op::Add || op == Op::PtrAdd ? uses[node]
                         : callee != nullptr ? uint64_t{1} << mix(0, callee->name) % 63
                                             : OtherUse;
    const bool isPlain = op == Op::Load || op == Op::Store;
    const size_t address = isPlain && graph.access(node).indexing == Indexing::None
                               ? (op == Op::Load ? 1 : 2)
                               : SIZE_MAX;
    for (size_t i = 0; i < graph.operands(node).size(); ++i)
      if (i != address)
        uses[graph.operands(node)[i]] |= use;
  }
}

} // namespace

Program::Program(const Function &entry, const Module *module, const DataModel &model,
                 bool followsCalls, bool startsProgram)
    : entry(prepare(entry, model)), globals(module, model, startsProgram), module(module),
      followsCalls(followsCalls), functions{&this->entry} {
  findFunctions(entry, model);
  for (const Function *function : functions)
    findSlots(*function, model);
  if (!model.lanewiseNodes.empty())
    findOwnWidths(model);
}

const Function &Program::prepare(const Function &function, const DataModel &model) {
  std::optional<Function> copy;
  if (llvm::Error error = inlineMeanings(function, model).moveInto(copy))
    problem = toString(std::move(error));
  return copy ? inlined[&function] = std::move(*copy) : function;
}

const Function *Program::prepared(const Function *function) const {
  const auto found = inlined.find(function);
  return found == inlined.end() ? function : &found->second;
}

void Program::findFunctions(const Function &first, const DataModel &model) {
  llvm::DenseSet<const Function *> seen{&first, &entry};
  std::vector<std::string> symbols;
  bool callsIndirectly = false;
  const auto reach = [&](const Function *function) {
    if (function != nullptr && follows(*function) && seen.insert(function).second)
      seen.insert(functions.emplace_back(&prepare(*function, model)));
  };
  for (const Function *constructor : globals.constructors)
    reach(constructor);
  for (size_t done = 0; done < functions.size();) {
    for (const Block &block : functions[done++]->blocks) {
      planOf[&block.graph] = plans.size();
      const Plan &plan = plans.emplace_back(block.graph, model, module);
      for (const Value node : plan.order(0)) {
        if (block.graph[node].op == Op::Symbol)
          globals.reach(block.graph.symbolName(node), symbols);
        if (!isCall(block.graph[node].op))
          continue;
        reach(callee(plan.call(node)));
        callsIndirectly |= plan.call(node).address != NoValue;
      }
    }
    if (!callsIndirectly || !followsCalls || module == nullptr)
      continue;
    if (addressed.empty())
      for (const Function &function : module->functions)
        addressed[function.name] = &function;
    for (const std::string &name : std::exchange(symbols, {}))
      reach(addressed.lookup(name));
  }
}

void Program::findOwnWidths(const DataModel &model) {
  forEachNode([&](const Function &, const Plan &blockPlan, Value node) {
    const Graph &graph = blockPlan.graph;
    if (graph[node].op != Op::Opaque || !model.lanewiseNodes.contains(nodeName(graph, node)))
      return;
    for (size_t i = 0; i < graph.operands(node).size(); ++i)
      if (const Type type = graph.type(graph.operands(node)[i]); type.isData()) {
        Widths &widths = ownWidths[{nodeName(graph, node), i}];
        widths = {std::min(widths.least, type.bits()), std::max(widths.most, type.bits())};
      }
  });
}

void Program::findSlots(const Function &function, const DataModel &model) {
  const size_t first = slots.size();
  for (const Block &block : function.blocks)
    for (const Graph &graph = block.graph; const Value node : plan(graph).order(0)) {
      if (graph[node].op == Op::FrameIndex)
        slots.push_back({frameOwner(function), graph.slot(node).index, graph.slot(node),
                         addressWithin(graph.type(node), model, model.stackSpace),
                         /*isPrivate=*/false});
      if (!isPool(graph, node))
        continue;
      constexpr uint8_t PoolAlignLog2 = 6;
      std::vector<Lane> bytes = poolBytes(graph.text(graph.foreign(node).detail), model);
      if (const uint64_t size = bytes.size(); size != 0)
        slots.push_back({PoolOwner,
                         poolIndex(graph, node),
                         {.size = size, .alignLog2 = PoolAlignLog2},
                         graph.type(node),
                         /*isPrivate=*/true,
                         std::move(bytes)});
    }
  if (slots.size() == first)
    return;
  llvm::DenseMap<int64_t, uint64_t> uses;
  for (const Block &block : function.blocks)
    findUses(*this, plan(block.graph), uses);
  for (Slot &entry : llvm::drop_begin(slots, first)) {
    entry.uses = uses.lookup(entry.index);
    entry.isPrivate |= entry.slot.size != 0 && entry.uses == 0;
  }
}

std::vector<Hint> Program::paramHints(const Function &function, uint32_t block) const {
  std::vector<Hint> hints(function.paramsOf(block).size());
  const Plan &blockPlan = plan(function.blocks[block].graph);
  for (const Value node : blockPlan.order(0))
    if (blockPlan.graph[node].op == Op::Param)
      hints[blockPlan.graph.immediate(node)] = blockPlan.hints[node];
  return hints;
}

std::vector<std::pair<Value, Hint>> Program::passedHints(const Function &function, uint32_t block,
                                                         const SharedHints &shared) const {
  const Graph &graph = function.blocks[block].graph;
  std::vector<std::pair<Value, Hint>> passed;
  const auto pass = [&](ArrayRef<Value> arguments, const Function &to, uint32_t target) {
    if (arguments.empty())
      return;
    const std::vector<Hint> hints = paramHints(to, target);
    for (const auto [argument, hint] : llvm::zip(llvm::reverse(arguments), llvm::reverse(hints)))
      passed.emplace_back(argument, hint);
  };
  for (const Edge &edge : plan(graph).edges)
    pass(edge.args, function, edge.block);
  for (const Value node : plan(graph).order(0))
    if (isCall(graph[node].op))
      if (const Function *called = callee(plan(graph).call(node));
          called != nullptr && follows(*called))
        pass(plan(graph).call(node).args, *called, 0);
  if (const auto found = shared.find(block); found != shared.end())
    for (const auto &[position, hint] : found->second)
      passed.emplace_back(graph.shared()[position], hint);
  return passed;
}

void Program::findHints(const DataModel &model) {
  // Uses mostly come later than definitions; a second round carries them over back edges.
  for (int round = plans.size() > 1 ? 2 : 1; round > 0; --round)
    for (const Function *function : llvm::reverse(functions)) {
      SharedHints shared;
      for (uint32_t block = function->blocks.size(); block-- > 0;) {
        const Graph &graph = function->blocks[block].graph;
        Plan &blockPlan = plans[planOf[&graph]];
        blockPlan.hints = eval::findHints(graph, model, passedHints(*function, block, shared));
        for (const Value node : blockPlan.order(0))
          if (graph[node].op == Op::Shared)
            shared[graph.sharedRef(node).block].emplace_back(graph.sharedRef(node).position,
                                                             blockPlan.hints[node]);
      }
    }
}

const Function *Program::callee(const CallSite &site) const {
  return module != nullptr && site.callee < module->functions.size()
             ? prepared(&module->functions[site.callee])
             : nullptr;
}

bool Program::fitsInMemory(uint32_t vscale) const {
  double bytes = 0;
  const auto count = [&](Type type, bool inMemory) {
    // A lane has its bits twice over, and a byte of memory has its history besides.
    const double lane = sizeof(Lane) + (type.bits() > 64 ? type.bits() / 4.0 : 0) +
                        (inMemory ? 16.0 * type.bits() : 0);
    bytes += lane * type.lanes() * (type.isScalable() ? vscale : 1);
  };
  for (const Param &param : llvm::concat<const Param>(entry.params, entry.results))
    count(param.piece.whole && param.piece.index == 0 ? param.piece.whole : param.type,
          /*inMemory=*/false);
  forEachNode([&](const Function &, const Plan &plan, Value node) {
    const Graph &graph = plan.graph;
    for (Value result = node; result < graph.next(node); ++result)
      count(graph.type(result), /*inMemory=*/false);
    if (accessesMemory(graph[node].op))
      count(graph.access(node).type, /*inMemory=*/true);
  });
  return bytes < MostValueMiB * double{1 << 20};
}

uint32_t Program::frameOwner(const Function &function) const {
  return function.name == entry.name ? 0 : static_cast<uint32_t>(mix(0, function.name) >> 33);
}

uint64_t Program::cost(uint32_t vscale) const {
  uint64_t steps = 0;
  for (const Plan &blockPlan : plans)
    steps += blockPlan.cost(vscale);
  return steps;
}

} // namespace lanefit::eval
