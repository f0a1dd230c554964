#include "legalizer/bridge/tool/routine_calls.h"

#include "dag/semantics/routines.h"
#include "legalizer/bridge/tool/tool.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/CodeGen/SelectionDAG.h"
#include "llvm/CodeGen/TargetLowering.h"
#include "llvm/Support/SaveAndRestore.h"

namespace lanefit::tool {
namespace {

using llvm::SDNode;
using llvm::SDValue;
using Lowering = llvm::TargetLowering::CallLoweringInfo;
namespace ISD = llvm::ISD;

/// The wrapper has no parameter to spare, so it finds the watch in progress here.
struct Watch {
  const DataModel &model;
  RoutineCalls &calls;
} *watch = nullptr;

/// A value without the casts and assertions that a calling convention puts around it.
SDValue bare(SDValue value) {
  while (llvm::is_contained({ISD::ANY_EXTEND, ISD::ZERO_EXTEND, ISD::SIGN_EXTEND, ISD::TRUNCATE,
                             ISD::BITCAST, ISD::AssertSext, ISD::AssertZext},
                            static_cast<ISD::NodeType>(value.getOpcode())))
    value = value.getOperand(0);
  return value;
}

/// What a register copy or a plain store passes on, or the chain that a call starts from.
SDValue passedBy(SDValue user) {
  if (user.getOpcode() == ISD::CopyToReg)
    return user.getOperand(2);
  if (ISD::isNormalStore(user.getNode()))
    return user.getOperand(1);
  return user.getOpcode() == ISD::CALLSEQ_START ? user.getOperand(0) : SDValue();
}

/// The nodes that pass something to a call, found from the chain that it ends in.
llvm::SmallVector<SDValue> passersOf(SDValue end, SDValue before) {
  llvm::SmallSetVector<SDValue, 16> seen;
  seen.insert(end);
  llvm::SmallVector<SDValue> passers;
  for (size_t i = 0; i < seen.size(); ++i) {
    const SDValue chain = seen[i];
    if (passedBy(chain))
      passers.push_back(chain);
    for (const SDValue operand : chain->op_values())
      if (operand.getValueType() == llvm::MVT::Other && operand != before &&
          chain.getOpcode() != ISD::CALLSEQ_START)
        seen.insert(operand);
  }
  return passers;
}

/// The end of a call itself, given the chain of the loads that fetch its result.
SDValue chainOfLoads(SDValue chain) {
  return (chain.getOpcode() == ISD::TokenFactor ? chain.getOperand(0) : chain).getOperand(0);
}

/// A value of a call, and the node that passes it if that is known.
using Passed = std::pair<SDValue, SDValue>;

/// A part as its register or slot gets it, so that a wrong extension shows.
Passed asPassed(SDValue part, llvm::ArrayRef<SDValue> passers) {
  for (const SDValue passer : passers)
    if (const SDValue value = passedBy(passer);
        value == part || (ISD::isExtOpcode(value.getOpcode()) && value.getOperand(0) == part))
      return {value, passer};
  return {part, {}};
}

/// The register that a part of the result came back in, which later nodes may use directly. Only
/// of an integer is it known what stands above it there.
Passed asReturned(SDValue part, Type type) {
  const SDValue source = bare(part);
  const bool isPlain = source.getOpcode() == ISD::CopyFromReg &&
                       (source.getValueSizeInBits() == part.getValueSizeInBits() ||
                        (type.isInt() && source.getValueType().isScalarInteger()));
  return {isPlain ? source : part, {}};
}

std::string spelled(const CalleeValue &value, size_t parts) {
  const char *extension = value.extension == Fill::Sign   ? " signext"
                          : value.extension == Fill::Zero ? " zeroext"
                                                          : "";
  return value.type.str() + (value.type.isInt() ? extension : "") +
         (parts == 1 ? "" : " in " + std::to_string(parts));
}

class CallNoter {
public:
  CallNoter(const Lowering &lowering, const eval::Routine &routine, RoutineCall &call)
      : lowering(lowering), routine(routine), call(call) {}

  /// Gives the list of types, or nothing if the call does not have the routine's parameters.
  std::optional<std::string> noteArguments(llvm::ArrayRef<SDValue> passers, bool hasHiddenFirst) {
    std::vector<llvm::SmallVector<Passed, 2>> arguments(lowering.Args.size());
    for (const auto &[out, part] : llvm::zip(lowering.Outs, lowering.OutVals))
      arguments[out.OrigArgIndex].push_back(asPassed(part, passers));
    arguments.erase(arguments.begin(), arguments.begin() + (hasHiddenFirst ? 1 : 0));
    if (arguments.size() != routine.params.size())
      return std::nullopt;
    std::vector<std::string> types;
    for (const auto &[param, parts] : llvm::zip(routine.params, arguments)) {
      // Some machines give a routine's name to one with other types.
      uint64_t bits = 0;
      for (const Passed &part : parts)
        bits += part.first.getValueSizeInBits().getKnownMinValue();
      if (bits < param.type.bits())
        return std::nullopt;
      types.push_back(hold(call.arguments, param, parts));
    }
    return llvm::join(types, ", ");
  }

  /// Gives the list of types.
  std::optional<std::string> noteResults(bool areInMemory) {
    if (!routine.result)
      return "";
    if (areInMemory) {
      call.storedResult = routine.result->type;
      call.arguments.emplace_back(lowering.Args[0].Node);
      return " -> " + call.storedResult.str();
    }
    llvm::SmallVector<Passed> parts;
    for (const SDValue part : lowering.InVals)
      parts.push_back(asReturned(part, routine.result->type));
    const size_t count = routine.form == eval::Routine::Form::BothResults ? 2 : 1;
    if (parts.empty() || parts.size() % count != 0)
      return std::nullopt;
    std::vector<std::string> types;
    for (size_t each = parts.size() / count, first = 0; first < parts.size(); first += each)
      types.push_back(
          hold(call.results, *routine.result, llvm::ArrayRef(parts).slice(first, each)));
    return " -> " + llvm::join(types, ", ");
  }

private:
  std::string hold(std::deque<Followed> &handles, CalleeValue value,
                   llvm::ArrayRef<Passed> parts) const {
    const bool highFirst = lowering.DAG.getDataLayout().isBigEndian();
    for (size_t i = 0; i < parts.size(); ++i) {
      const auto &[part, passer] = parts[highFirst ? parts.size() - 1 - i : i];
      handles.emplace_back(part, passer);
    }
    if (value.type.isPointer())
      value.type = watch->model.pointer().asInt();
    return spelled(value, parts.size());
  }

  const Lowering &lowering;
  const eval::Routine &routine;
  RoutineCall &call;
};

/// Says whether the call could be stated as one of a known routine.
bool note(RoutineCall &call, const char *name, const Lowering &lowering, SDValue before,
          SDValue after) {
  const std::optional<eval::Routine> routine = eval::findRoutine(name, watch->model);
  if (!routine || !after)
    return false;
  // LLVM adds a first argument for a result that no registers can return.
  const bool returnsInMemory = !lowering.Args.empty() && lowering.Args[0].IsSRet;
  const SDValue end = returnsInMemory ? chainOfLoads(after) : after;
  const llvm::SmallVector<SDValue> passers = passersOf(end, before);
  CallNoter noter(lowering, *routine, call);
  const std::optional<std::string> params = noter.noteArguments(passers, returnsInMemory);
  const std::optional<std::string> results = noter.noteResults(returnsInMemory);
  if (!params || !results)
    return false;
  call.signature = name + ("(" + *params + ")" + *results);
  call.chains.emplace_back(before, asPassed(before, passers).second);
  call.chains.emplace_back(end);
  call.hasEffects =
      lowering.DAG.getMachineFunction().getFunction().hasFnAttribute(llvm::Attribute::StrictFP) ||
      llvm::any_of(routine->params, [](const CalleeValue &x) { return x.type.isPointer(); });
  return true;
}

} // namespace

SDValue Followed::getValue() const {
  const SDValue passed = hasUser ? passedBy(user.getValue()) : SDValue();
  return passed ? passed : value.getValue();
}

using Lowered = std::pair<SDValue, SDValue>;

LANEFIT_WRAP(Lowered, LowerCall, (const llvm::TargetLowering *target, Lowering &lowering),
             "_ZNK4llvm14TargetLowering11LowerCallToERNS0_16CallLoweringInfoE") {
  const auto *callee = dyn_cast_or_null<llvm::ExternalSymbolSDNode>(lowering.Callee.getNode());
  if (!watch || !callee)
    return realLowerCall(target, lowering);
  // A tail call would take the place of the return, and the two DAGs would end differently.
  lowering.IsTailCall = false;
  const char *name = callee->getSymbol();
  const SDValue before = lowering.Chain;
  const Lowered lowered = realLowerCall(target, lowering);
  if (!note(watch->calls.known.emplace_back(), name, lowering, before, lowered.second)) {
    watch->calls.known.pop_back();
    watch->calls.unknown.emplace_back(name);
  }
  return lowered;
}

RoutineCalls watchCalls(const DataModel &model, llvm::function_ref<void()> phase) {
  RoutineCalls calls;
  Watch current{model, calls};
  const llvm::SaveAndRestore restore(watch, &current);
  phase();
  return calls;
}

void stopWatchingCalls() { watch = nullptr; }

} // namespace lanefit::tool
