// The effects that only functions have: traps, fences, the stack, argument lists, and `memcpy` and
// its kin.
#include "dag/semantics/access.h"
#include "dag/semantics/events.h"

namespace lanefit::eval {
namespace {

constexpr uint64_t MostBytes = 1 << 20;

/// The node as an event whose operands are unsigned numbers.
Data asEvent(const Step &step, Type result = {}) {
  Event event{.name = describe(step.graph, step.node),
              .signature = mix(mix(2, name(step.op)), step.immediate()),
              .isEffect = true};
  for (const Value operand : step.operands.drop_front())
    event.operands.push_back(asCount(step.machine, step.frame[operand]));
  if (result)
    event.results.push_back({result});
  return happen(step, std::move(event), Hint{.use = Use::Address, .alignLog2 = 4});
}

std::optional<uint64_t> sizeIn(Machine &machine, const Lane &size) {
  machine.trapIfOpen(!size.known(), "the size is not defined");
  const std::optional<uint64_t> bytes = machine.settle(size.bits);
  if (bytes > MostBytes)
    machine.giveUp("it is on more than " + llvm::Twine(MostBytes) + " bytes");
  return machine.stopped() ? std::nullopt : bytes;
}

Type stackPointer(const Step &step) {
  return addressWithin(step.type(), step.machine.model, step.machine.model.stackSpace);
}

void allocate(const Step &step) {
  Machine &machine = step.machine;
  if (!machine.trial.isAlone)
    (void)asEvent(step);
  const std::optional<uint64_t> size = sizeIn(machine, step.scalar(1));
  if (!size)
    return;
  const Stack::Slot *slot =
      machine.trial.stack.place({AllocationOwner, machine.record.allocations++, *size},
                                {.size = *size, .align = step.immediate()}, stackPointer(step));
  if (slot == nullptr)
    return machine.giveUp("the stack is full");
  step.out().lanes.emplace_back(Bits::of(step.type().bits(), slot->base));
}

/// A list of arguments is one pointer; see `evaluateVAArg`.
Stretch listAt(const Step &step, size_t operand) {
  return {addressIn(step.machine, step.scalar(operand)),
          addressWithin(step.in(operand).type, step.machine.model, 0)};
}

} // namespace

void moveBytes(Machine &machine, Op op, ArrayRef<Lane> operands, const BulkAccess &access,
               bool byRoutine) {
  const std::optional<uint64_t> size = sizeIn(machine, operands[2]);
  if (size.value_or(0) == 0)
    return;
  const auto bytesAt = [&](const Lane &pointer, uint32_t space, uint8_t alignLog2) {
    const Stretch stretch{addressIn(machine, pointer), Type::integer(8), *size,
                          byRoutine ? AnySpace : space,
                          byRoutine           ? Volatility::Unsaid
                          : access.isVolatile ? Volatility::Loose
                                              : Volatility::None};
    checkAlignment(machine, stretch.address, uint64_t{1} << alignLog2, 1);
    return stretch;
  };
  machine.steps += *size / 32;
  const Stretch to = bytesAt(operands[0], access.addressSpace, access.alignLog2);
  if (op == Op::MemSet)
    return store(machine, to, Bytes(*size, machine.resize(operands[1], 8, Fill::Zero)));
  const Stretch from = bytesAt(operands[1], access.sourceAddressSpace, access.sourceAlignLog2);
  const Bits distance = to.address.zext(64) - from.address.zext(64);
  if (op == Op::MemCopy)
    machine.trapIf(!distance.isZero() && (distance + (*size - 1)).below(2 * *size - 1),
                   "its source and its destination overlap");
  Bytes bytes;
  load(machine, from, {}, bytes);
  store(machine, to, bytes);
}

void evaluateEffect(const Step &step) {
  Machine &machine = step.machine;
  switch (step.op) {
  case Op::Trap:
    (void)asEvent(step);
    machine.compared = true;
    return machine.halt();
  case Op::Fence:
  case Op::StackRestore:
  case Op::VaEnd:
    return (void)asEvent(step);
  case Op::StackAlloc:
    return allocate(step);
  case Op::StackSave:
    for (const Datum &saved : asEvent(step, stackPointer(step)))
      step.out().lanes = {machine.resize(saved.lanes[0], step.type().bits(), Fill::Zero)};
    return;
  case Op::VaStart:
    for (const Datum &first : asEvent(step, addressWithin(step.in(1).type, machine.model, 0)))
      store(machine, listAt(step, 1), first.lanes);
    return;
  case Op::VaCopy:
    return store(machine, listAt(step, 1),
                 loadScalar(machine, listAt(step, 2), {.use = Use::Address, .alignLog2 = 4}));
  case Op::MemCopy:
  case Op::MemMove:
  case Op::MemSet:
    return moveBytes(machine, step.op, {step.scalar(1), step.scalar(2), step.scalar(3)},
                     step.graph.bulkAccess(step.node), /*byRoutine=*/false);
  default:
    return machine.giveUp("the interpreter has no meaning for it");
  }
}

} // namespace lanefit::eval
