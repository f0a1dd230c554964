#include "legalizer/bridge/tool/capture.h"

#include "llvm/CodeGen/FunctionLoweringInfo.h"
#include "llvm/CodeGen/MachineFrameInfo.h"
#include "llvm/CodeGen/MachineRegisterInfo.h"
#include "llvm/IR/DebugInfoMetadata.h"

#include <array>

namespace lanefit::tool {
namespace {

/// LLVM reuses the memory of nodes, and a new node must not get an old one's name.
struct Forgetter : llvm::SelectionDAG::DAGUpdateListener {
  Forgetter(llvm::SelectionDAG &dag, Numbers &numbers) : DAGUpdateListener(dag), numbers(numbers) {}
  void NodeInserted(llvm::SDNode *node) override { numbers.known.erase(node); }
  Numbers &numbers;
};

} // namespace

const char *nameOf(Phase phase) {
  constexpr std::array Names{
      "combined",         "type-legalized",       "combined on legal types",
      "vector-legalized", "type-legalized again", "combined on legal vectors",
      "legalized",        "combined last",        "selected"};
  return Names.at(static_cast<size_t>(phase));
}

void Capture::observe(llvm::SelectionDAG &dag, const std::string &name, Phase phase,
                      llvm::function_ref<void()> run) {
  if (phase == Phase::Combined)
    begin(dag, name);
  if (!block || phase == Phase::Scheduled)
    return run();
  const bool isWanted = how.wants(phase);
  std::string before = isWanted ? nodesOf(dag, {}) : "";
  if (isWanted)
    noteNames(dag);
  RoutineCalls calls;
  {
    const Forgetter forgetter(dag, numbers);
    calls = watchCalls(subtarget->model, run);
  }
  if (isWanted)
    block->steps.push_back(
        {phase, std::move(before), nodesOf(dag, calls.known), std::move(calls.unknown)});
  // The handles have kept alive what LLVM would have dropped.
  if (!calls.known.empty()) {
    for (const RoutineCall &call : calls.known)
      numbers.known.erase(&call);
    calls.known.clear();
    dag.RemoveDeadNodes();
  }
  if (phase != Phase::LegalCombined)
    return;
  if (how.wants(Phase::Scheduled))
    subtarget->conversions.collect(dag);
  finish();
}

void Capture::finish() {
  if (std::optional<CapturedBlock> done = std::exchange(block, std::nullopt))
    take(std::move(*done));
}

void Capture::begin(const llvm::SelectionDAG &dag, const std::string &name) {
  finish();
  const llvm::MachineFunction &machineFunction = dag.getMachineFunction();
  const std::string owner = machineFunction.getName().str();
  if (!how.wants(owner))
    return;
  subtarget = &subtargetOf(dag);
  if (!subtarget->target)
    return;
  block = CapturedBlock{name, owner, subtarget};
  firstOwnSlot = machineFunction.getFrameInfo().getObjectIndexEnd();
  numbers = Numbers();
  accesses = Accesses();
  if (std::exchange(function, &machineFunction.getFunction()) == &machineFunction.getFunction())
    return;
  heldIn.clear();
  for (const auto &[value, holder] : currentLowering().ValueMap)
    heldIn[holder] = value;
  // Which register has which argument is plain only if each has one.
  const auto arriving = machineFunction.getRegInfo().liveins();
  if (arriving.size() == function->arg_size())
    for (const auto &[argument, registers] : llvm::zip(function->args(), arriving))
      heldIn[registers.second] = &argument;
}

Subtarget &Capture::subtargetOf(const llvm::SelectionDAG &dag) {
  const llvm::Function &owner = dag.getMachineFunction().getFunction();
  Subtarget *&found = known[{&dag.getSubtarget(),
                             owner.getFnAttribute(llvm::Attribute::VScaleRange).getAsString()}];
  if (found != nullptr)
    return *found;
  found = &subtargets.emplace_back();
  llvm::raw_string_ostream text(found->json);
  describe(text, dag);
  if (llvm::Error error = Target::parse(found->json).moveInto(found->target)) {
    problem = toString(std::move(error));
    return *found;
  }
  found->model = found->target->model();
  // LLVM mends misaligned accesses only near the end, and then in ways that the target file cannot
  // always state.
  found->model.scalarAlign = found->model.vectorAlign = 1;
  boundVScale(found->model, dag);
  return *found;
}

void Capture::noteNames(const llvm::SelectionDAG &dag) {
  for (const llvm::SDNode &node : dag.allnodes()) {
    if (const auto *leaf = llvm::dyn_cast<llvm::RegisterSDNode>(&node))
      if (const llvm::Value *value = heldIn.lookup(leaf->getReg()); value && value->hasName())
        block->values["%" + std::to_string(leaf->getReg().id() & INT32_MAX)] =
            "%" + value->getName().str();
    const llvm::DILocation *place = node.getDebugLoc().get();
    if (const auto number = numbers.known.find(&node);
        place && place->getLine() != 0 && number != numbers.known.end())
      block->locations.try_emplace("t" + std::to_string(number->second),
                                   place->getFilename().str() + ":" +
                                       std::to_string(place->getLine()));
  }
}

std::string Capture::nodesOf(const llvm::SelectionDAG &dag, const std::deque<RoutineCall> &calls) {
  std::string text;
  llvm::raw_string_ostream stream(text);
  Facts facts{numbers, firstOwnSlot, calls, accesses};
  printNodes(stream, dag, &facts);
  return text;
}

} // namespace lanefit::tool
