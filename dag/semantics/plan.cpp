#include "dag/semantics/plan.h"

#include "dag/control.h"
#include "dag/opaque_forms.h"
#include "dag/semantics/domain.h"
#include "dag/semantics/random.h"
#include "dag/signature.h"

#include "llvm/ADT/STLExtras.h"

namespace lanefit::eval {
namespace {

bool isGlue(const Graph &graph, Value value) { return graph.type(value).kind() == Kind::Glue; }

/// The leading operands in which a register or target symbol is just a name, and not a value. They
/// are all operands of an opaque node, and the chain and register of a register copy.
ArrayRef<Value> namingOperands(const Graph &graph, Value node) {
  const Op op = graph[node].op;
  const bool isCopy = op == Op::CopyToReg || op == Op::CopyFromReg;
  return op == Op::Opaque ? graph.operands(node) : graph.operands(node).take_front(isCopy ? 2 : 0);
}

uint64_t signatureOf(const Graph &graph, Value node) {
  const Op op = graph[node].op;
  uint64_t hash = mix(0, nodeName(graph, node));
  const bool keepsTypes = opaqueFormOf(nodeName(graph, node)) == OpaqueForm::Unknown;
  for (Value result = node; result < graph.next(node); ++result)
    if (keepsTypes && graph.type(result).isData())
      hash = mix(hash, withoutPointers(graph.type(result)).raw());
  for (const Value operand : namingOperands(graph, node)) {
    const Op kind = graph[operand].op;
    if (kind == Op::Register)
      hash = mix(hash, graph.text(graph.registerRef(operand).name));
    else if (kind == Op::TargetConstant)
      hash = mix(hash, graph.immediate(operand));
    else if (isFixedOperand(graph, operand))
      hash = mix(hash, graph.text(graph.foreign(operand).detail));
    else if (op == Op::Opaque && keepsTypes && graph.type(operand).isData())
      hash = mix(hash, withoutPointers(graph.type(operand)).raw());
  }
  return hash;
}

bool carries(const CalleeValue &declared, const CalleeValue &real, const DataModel &model) {
  if (real.type.isPointer())
    return declared.type.isPointer() || llvm::any_of(model.pointerBits, [&](const auto &space) {
             return declared.type == Type::integer(space.second);
           });
  // Some platforms pass a half as a `uint16_t`.
  return declared.type == real.type ||
         (real.type.isFloat() && real.type.bits() == 16 && declared.type == Type::integer(16));
}

std::string signatureFault(const Callee &callee, const Routine &routine, const DataModel &model) {
  const std::string start = "'" + callee.name + "' ";
  if (callee.params.size() != routine.params.size())
    return start + "takes " + std::to_string(routine.params.size()) + " parameters";
  for (const auto [declared, real] : llvm::zip(callee.params, routine.params))
    if (!carries(declared, real, model))
      return start + "takes " + real.type.str() + ", not " + declared.type.str();
  if (!routine.result)
    return callee.results.empty() ? "" : start + "returns nothing";
  const auto fits = [&](const CalleeValue &declared) {
    return routine.anyWidth ? declared.type.isInt() : carries(declared, *routine.result, model);
  };
  const bool givesTwo = routine.form == Routine::Form::BothResults;
  if (callee.results.size() == (givesTwo ? 2 : 1) && llvm::all_of(callee.results, fits))
    return "";
  return start + (givesTwo ? "returns two of " : "returns ") + routine.result->type.str();
}

RoutineSite libcallSite(const Graph &graph, Value node, const DataModel &model) {
  RoutineSite site{.callee = graph.callee(node)};
  site.routine = findRoutine(site.callee.name, model);
  if (site.routine)
    site.fault = signatureFault(site.callee, *site.routine, model);
  for (const Value operand : graph.operands(node))
    if (graph.type(operand).isData())
      site.arguments.push_back(operand);
  for (Value result = node; result < graph.next(node); ++result)
    if (graph.type(result).isData())
      site.results.push_back(result);
  return site;
}

/// The name in `TargetExternalSymbol:i64'memset'`, or nothing.
llvm::StringRef externalName(const Graph &graph, Value value) {
  if (graph[value].op != Op::Symbol || nodeName(graph, value) != "TargetExternalSymbol")
    return {};
  return llvm::StringRef(graph.text(graph.foreign(value).detail))
      .split('\'')
      .second.split('\'')
      .first;
}

/// Shares out registers among a routine's parameters. It fails if some went by way of memory.
bool assignRegisters(RoutineSite &site, const Routine &routine, const Graph &graph) {
  ArrayRef<Value> rest = site.arguments;
  for (CalleeValue param : routine.params) {
    if (rest.empty() || param.type.isPointer())
      return false;
    param.parts = llvm::divideCeil(param.type.bits(), graph.type(rest[0]).totalBits());
    if (param.parts > rest.size())
      return false;
    rest = rest.drop_front(param.parts);
    site.callee.params.push_back(param);
  }
  if (routine.result && !site.results.empty()) {
    CalleeValue result = *routine.result;
    result.parts = llvm::divideCeil(result.type.bits(), graph.type(site.results[0]).totalBits());
    site.callee.results.push_back(result);
  }
  if (routine.form == Routine::Form::BothResults)
    return false;
  return rest.empty() && !site.callee.results.empty();
}

} // namespace

Plan::Plan(const Graph &graph, const DataModel &model, const Module *module)
    : graph(graph), hints(graph.size()), silent(graph.size()), awaited(graph.size()) {
  llvm::sort(orders.emplace_back(ancestorsFirst({})));
  for (const Value root : graph.roots())
    awaited.set(graph.nodeOf(root));
  llvm::DenseMap<Value, Value> gluedTo;
  for (const Value node : order(0)) {
    for (const Value operand : graph.operands(node))
      if (graph.type(operand) == Type::chain() || isGlue(graph, operand))
        awaited.set(graph.nodeOf(operand));
    if (!graph.operands(node).empty() && isGlue(graph, graph.operands(node).back()))
      gluedTo[graph.nodeOf(graph.operands(node).back())] = node;
  }
  for (const Value node : order(0)) {
    study(node, model, module);
    if (graph[node].op == Op::Opaque)
      findLoweredCall(node, gluedTo, model);
    countCost(node);
  }
  countUses();
  findOrders();
  numberChains();
  writeCuts = findCuts(Contact::Writes);
  accessCuts = findCuts(Contact::Reads);
}

void Plan::study(Value node, const DataModel &model, const Module *module) {
  const Op op = graph[node].op;
  if (op == Op::Libcall)
    routines[node] = libcallSite(graph, node, model);
  if (isCall(op))
    calls[node] = callSite(graph, node, module);
  if (isTerminator(op)) {
    terminator = node;
    edges = graph.edges(node);
  }
  if (op == Op::Switch)
    cases = graph.cases(node);
  if (accessesMemory(op) && graph.access(node).metadata != 0)
    stated[node] = factsOf(graph, node);
  if (op == Op::Opaque || op == Op::CopyToReg)
    signatures[node] = signatureOf(graph, node);
  if (op != Op::Opaque)
    return;
  const std::string_view spelled = nodeName(graph, node);
  if (spelled == "callseq_start" || spelled == "callseq_end" ||
      (opaqueFormOf(spelled) == OpaqueForm::KeepsAlive && !graph.type(node).isData() &&
       graph[node].results == 1))
    silent.set(node);
}

void Plan::countUses() {
  useCounts.resize(graph.size());
  leaving.resize(graph.size());
  takenAsValue.resize(graph.size());
  for (const Value root : graph.roots()) {
    ++useCounts[root];
    leaving[root] = terminator == NoValue;
    takenAsValue.set(root);
  }
  for (const Value node : order(0)) {
    const Op op = graph[node].op;
    const bool lacksOffset =
        (op == Op::Load || op == Op::Store) && graph.access(node).indexing == Indexing::None;
    for (const Value operand : graph.operands(node).drop_back(lacksOffset ? 1 : 0)) {
      ++useCounts[operand];
      leaving[operand] = op == Op::Return || op == Op::CopyToReg;
    }
    for (const Value operand : graph.operands(node).drop_front(namingOperands(graph, node).size()))
      takenAsValue.set(operand);
  }
}

void Plan::countCost(Value node) {
  constexpr uint64_t WordsInAStep = 4;
  Type widest = graph.type(node);
  for (const Value operand : graph.operands(node))
    if (graph.type(operand).totalBits() > widest.totalBits())
      widest = graph.type(operand);
  const uint64_t words = llvm::divideCeil(widest.bits(), 64);
  const OpInfo &row = info(graph[node].op);
  const bool isQuadratic = graph[node].op == Op::Mul || row.newLanes[1] == Pad::One;
  const uint64_t work = widest.lanes() * (words + (isQuadratic ? words * words / 4 : 0));
  const size_t scale = widest.isScalable() ? 1 : 0;
  costs[scale] += std::max<uint64_t>(work / WordsInAStep, 1);
  if (isLanewise(row.shape) || row.shape == Shape::Reduction)
    bitCosts[scale] += widest.totalBits() * words;
}

void Plan::findLoweredCall(Value node, const llvm::DenseMap<Value, Value> &gluedTo,
                           const DataModel &model) {
  const ArrayRef<Value> operands = graph.operands(node);
  if (operands.size() < 2 || externalName(graph, operands[1]).empty())
    return;
  RoutineSite site{.callee = {.name = externalName(graph, operands[1]).str()}, .lowered = true};
  site.routine = findRoutine(site.callee.name, model);
  SmallVector<Value, 8> copies;
  for (Value at = node; !graph.operands(at).empty() && isGlue(graph, graph.operands(at).back());) {
    at = graph.nodeOf(graph.operands(at).back());
    if (graph[at].op == Op::CopyToReg) {
      copies.push_back(at);
      site.arguments.insert(site.arguments.begin(), graph.operands(at)[2]);
    }
  }
  for (auto user = gluedTo.find(node); user != gluedTo.end(); user = gluedTo.find(user->second))
    if (graph[user->second].op == Op::CopyFromReg)
      site.results.push_back(user->second);
  if (!site.routine || !assignRegisters(site, *site.routine, graph))
    return;
  for (const Value copy : llvm::concat<Value>(copies, site.results))
    silent.set(copy);
  routines[node] = std::move(site);
}

const AccessFacts *Plan::facts(Value node) const {
  const auto found = stated.find(node);
  return found == stated.end() ? nullptr : &found->second;
}

bool Plan::areApart(Value one, Value other) const {
  const AccessFacts *low = facts(one);
  const AccessFacts *high = facts(other);
  if (low == nullptr || high == nullptr)
    return false;
  if (low->number > high->number)
    std::swap(low, high);
  return low->number < high->apart.getBitWidth() && high->apart[low->number];
}

const RoutineSite *Plan::routine(Value node) const {
  const auto found = routines.find(node);
  return found == routines.end() ? nullptr : &found->second;
}

bool isFixedOperand(const Graph &graph, Value operand) {
  const Op op = graph[operand].op;
  if (op == Op::Symbol)
    return !graph.type(operand).isData() || nodeName(graph, operand).starts_with("Target");
  return op == Op::Register || op == Op::TargetConstant;
}

std::string_view nodeName(const Graph &graph, Value node) {
  const Op op = graph[node].op;
  return op == Op::Opaque || op == Op::Symbol ? graph.text(graph.foreign(node).name) : name(op);
}

std::string symbolName(const Graph &graph, Value node) {
  const llvm::StringRef detail = graph.text(graph.foreign(node).detail);
  const llvm::StringRef object = detail.take_front(detail.rfind('>'));
  llvm::StringRef kind = nodeName(graph, node);
  kind.consume_front("Target");
  return object.contains('@') ? object.substr(object.find('@')).str() : (kind + object).str();
}

std::string describe(const Graph &graph, Value node) {
  const std::string_view label = graph.text(graph.source(node).name);
  std::string what =
      graph[node].op == Op::Libcall ? graph.callee(node).name : std::string(nodeName(graph, node));
  if (label.empty())
    return what;
  return graph[node].origin == node ? std::string(label) + " (" + what + ")"
                                    : what + " (from " + std::string(label) + ")";
}

} // namespace lanefit::eval
