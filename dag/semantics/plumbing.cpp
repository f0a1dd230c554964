// Leaves, registers and the other nodes that join a graph to the world outside.
#include "dag/semantics/events.h"
#include "dag/semantics/operation.h"
#include "dag/semantics/pieces.h"

#include "llvm/ADT/STLExtras.h"

namespace lanefit::eval {
namespace {

void passOut(const Step &step, std::string name, Datum value) {
  (void)happen(step, {.name = std::move(name),
                      .signature = step.plan.signature(step.node),
                      .isEffect = true,
                      .operands = {std::move(value)}});
}

void copyToRegister(const Step &step) {
  if (step.graph[step.operands[1]].op != Op::Register)
    return step.machine.giveUp("the destination is not a register");
  const RegisterRef target = step.graph.registerRef(step.operands[1]);
  const std::string name(step.graph.text(target.name));
  if (name.starts_with('$') && !target.piece.whole)
    return passOut(step, name, step.in(2));
  Named &output = step.machine.outputs[keyOf(name)];
  output.name = name;
  if (target.piece.whole)
    putPiece(step.machine, output.datum, target.piece, step.in(2));
  else
    output.datum = step.in(2);
  output.datum.isUnsure |= step.in(2).isUnsure;
}

void readRegister(const Step &step, Value leaf) {
  if (step.graph[leaf].op != Op::Register)
    return step.machine.giveUp("the source is not a register");
  if (!step.type().isData())
    return;
  const RegisterRef source = step.graph.registerRef(leaf);
  const std::string_view name = step.graph.text(source.name);
  // Each call may change a physical register.
  const uint32_t depth = name.starts_with('$') ? step.depth : 0;
  Machine &machine = step.machine;
  machine.isUnsure |= name.starts_with('$') && machine.effectsAreUnsure();
  if (source.piece.whole)
    step.out() = takePiece(machine, machine.input(name, depth, source.piece.whole, {}),
                           source.piece, step.type());
  else
    step.out() = machine.input(name, depth, step.type(), step.plan.hints[step.node]);
}

/// A zero register is known by its name only on some machines: `$x0` is one on RISC-V, and holds an
/// argument on AArch64. The physical registers that LLVM's own steps add are zero registers and the
/// thread pointer, which data/meanings takes for zero too.
bool countsAsZero(const Step &step) {
  if (step.op != Op::Register)
    return false;
  const Machine &machine = step.machine;
  const std::string_view name = step.graph.text(step.graph.registerRef(step.node).name);
  if (name == "$wzr" || name == "$xzr" || name == "$zero" || name == "$zero_64")
    return true;
  return (machine.trial.byLLVM || machine.zeroesNewRegisters) && machine.isAfter() &&
         // NOLINTNEXTLINE(readability-container-contains): LLVM 16's maps have no `contains`.
         name.starts_with('$') && machine.before->inputs.count(keyOf(name, step.depth)) == 0;
}

void branchOut(const Step &step) {
  Machine &machine = step.machine;
  const Lane bit = step.op == Op::BrCond ? machine.condition(step.scalar(1), step.in(1).type)
                                         : apply(machine,
                                                 {.op = Op::SetCC,
                                                  .type = Type::integer(1),
                                                  .from = step.in(1).type,
                                                  .immediate = step.immediate()},
                                                 step.scalar(1), step.scalar(2));
  machine.trapIf(machine.isPoison(bit), "the condition is poison");
  machine.hasBranched = true;
  evaluateBranch(step, bit);
}

void call(const Step &step) {
  Data values = makeCall(step).values;
  for (size_t i = 0; i < values.size() && !step.machine.stopped(); ++i) {
    step.out(i).lanes = std::move(values[i].lanes);
    step.out(i).onlySum = values[i].onlySum;
  }
}

/// `addc`, `adde`, `subc` and `sube`, whose glue holds one bit.
void gluedCarry(const Step &step) {
  const Lane none(Bits::of(1, 0));
  const bool carried = step.operands.size() > 2 && !step.in(2).lanes.empty();
  const bool adds = step.op == Op::AddC || step.op == Op::AddE;
  LanePair sum = apply(step.machine,
                       {.op = adds ? Op::UAddOCarry : Op::USubOCarry,
                        .type = step.type(),
                        .second = Type::integer(1),
                        .from = step.type()},
                       {&step.scalar(0), &step.scalar(1), carried ? &step.scalar(2) : &none});
  step.out().lanes.push_back(std::move(sum.first));
  step.out(1).lanes.push_back(std::move(sum.second));
}

void setRounding(const Step &step) {
  const Lane &mode = step.scalar(1);
  constexpr auto Last = static_cast<uint64_t>(llvm::RoundingMode::NearestTiesToAway);
  Machine &machine = step.machine;
  machine.trapIf(!mode.known() || !mode.bits.below(Last + 1),
                 [&] { return "the rounding mode is " + format(step.in(1)); });
  // A proof runs the second graph in one order, and would not see a node slip past this one.
  if (machine.domain.isSymbolic())
    machine.giveUp("it changes the rounding mode");
  if (!machine.stopped())
    machine.rounding = static_cast<llvm::RoundingMode>(mode.bits.number().getZExtValue());
}

Bits slotAddress(const Step &step) {
  Machine &machine = step.machine;
  Stack &stack = machine.trial.stack;
  const bool isConstant = step.op == Op::Symbol;
  const Stack::Key key = isConstant ? Stack::Key(PoolOwner, 0, poolIndex(step.graph, step.node))
                                    : machine.slotKey(step.graph.slot(step.node).index);
  // A function that has called itself gets slots like those of its first call.
  const Stack::Slot *slot = stack.find({std::get<0>(key), 0, std::get<2>(key)});
  if (slot != nullptr)
    slot = stack.place(key, *slot,
                       addressWithin(step.type(), machine.model, machine.model.stackSpace));
  if (slot == nullptr)
    machine.giveUp(isConstant ? "the contents of the constant pool are not understood"
                              : "the stack is full");
  return Bits::of(step.type().bits(), slot != nullptr ? slot->base : 0);
}

Bits globalAddress(const Step &step) {
  const std::string symbol = step.graph.symbolName(step.node);
  const std::string input = symbolName(step.graph, step.node);
  return input.starts_with('@') && !step.machine.program.entry.isDump
             ? symbolAddress(step.machine, symbol, step.type())
             : outsideAddress(step.machine, input, symbol, step.type());
}

/// `<ptr @table> + 16` lies sixteen bytes past the global.
void symbol(const Step &step) {
  const llvm::StringRef detail = step.graph.text(step.graph.foreign(step.node).detail);
  const size_t end = detail.rfind('>') + 1;
  llvm::StringRef rest = detail.drop_front(end).ltrim(" +");
  int64_t offset = 0;
  if (end == 0 || rest.consumeInteger(10, offset))
    offset = 0;
  const Bits start = isPool(step.graph, step.node) ? slotAddress(step) : globalAddress(step);
  step.out().lanes.assign(step.machine.lanes(step.type()),
                          Lane(start + Bits::ofSigned(start.width(), offset)));
}

} // namespace

/// A block is known by the number at the end of its label. Minus one is none, and falls through.
void evaluateBranch(const Step &step, const Lane &taken) {
  Machine &machine = step.machine;
  const llvm::StringRef label = step.graph.text(step.graph.foreign(step.operands.back()).detail);
  uint64_t number = 0;
  if (label.substr(label.find_last_of("< ") + 1).rtrim('>').getAsInteger(0, number))
    number = mix(0, label);
  const Lane none(Bits::ones(64));
  Named &next = machine.outputs[keyOf(NextBlock)];
  if (next.name.empty())
    next = {std::string(NextBlock), {Type::integer(64), {none}}};
  Lane chosen = ite(taken.bits[0], Lane(Bits::of(64, number)), none);
  chosen.vague = Bits::spread(!taken.known(), 64);
  machine.roughenIf(!taken.known());
  Lane &lane = next.datum.lanes[0];
  lane = ite(lane.known() && lane.bits.isOnes(), chosen, lane);
  next.datum.isUnsure |= machine.isUnsure;
}

static Lane floatConstant(const Step &step) {
  APInt bits = step.graph.constant(step.node);
  if (step.machine.lowersGuesses && has(step.graph[step.node].flags, Flags::Rounded))
    --bits;
  return Lane(inByteOrder(bits, step.type(), step.machine.model.bigEndian));
}

void evaluateLeaf(const Step &step) {
  Machine &machine = step.machine;
  const Type type = step.type();
  auto &lanes = step.out().lanes;
  if (!type.isData())
    return;
  switch (step.op) {
  case Op::Poison:
    if (!machine.poisonLeavesAreUndef)
      return lanes.assign(machine.lanes(type), machine.poison(type.bits()));
    [[fallthrough]];
  case Op::Undef:
    while (lanes.size() < machine.lanes(type))
      lanes.push_back(machine.undef(type));
    return;
  case Op::FrameIndex:
    lanes.emplace_back(slotAddress(step));
    return;
  case Op::Symbol:
  case Op::Register:
    if (step.plan.onlyNames(step.node) || countsAsZero(step))
      return lanes.assign(machine.lanes(type), Lane(Bits::of(type.bits(), 0)));
    return step.op == Op::Symbol ? symbol(step) : readRegister(step, step.node);
  case Op::ConstantFP:
    return lanes.assign(machine.lanes(type), floatConstant(step));
  default:
    return lanes.assign(machine.lanes(type),
                        Lane(type.bits() <= 64 ? Bits::of(type.bits(), step.immediate())
                                               : Bits(step.graph.constant(step.node))));
  }
}

void evaluatePlumbing(const Step &step) {
  switch (step.op) {
  case Op::MergeValues:
    for (size_t i = 0; i < step.operands.size(); ++i)
      step.out(i) = step.in(i);
    return;
  case Op::CopyToReg:
    return copyToRegister(step);
  case Op::CopyFromReg:
    return readRegister(step, step.operands[1]);
  case Op::BrCond:
  case Op::BrCC:
    return branchOut(step);
  case Op::GetRounding:
    step.out().lanes.emplace_back(
        Bits::of(step.type().bits(), static_cast<uint64_t>(step.machine.rounding)));
    return;
  case Op::SetRounding:
    return setRounding(step);
  case Op::VAArg:
    return evaluateVAArg(step);
  case Op::Libcall:
    return evaluateRoutine(step, *step.plan.routine(step.node));
  case Op::Call:
    return call(step);
  case Op::TokenFactor:
    return;
  case Op::AddC:
  case Op::SubC:
  case Op::AddE:
  case Op::SubE:
    return gluedCarry(step);
  default:
    return evaluateEffect(step);
  }
}

} // namespace lanefit::eval
