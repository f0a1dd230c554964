// Atomic accesses. With one thread, all that is left of atomicity is which bytes go together.
#include "dag/semantics/access.h"
#include "dag/semantics/operation.h"
#include "dag/signature.h"

namespace lanefit::eval {
namespace {

Bits updatedBits(Op op, const Bits &a, const Bits &b) {
  switch (op) {
  case Op::AtomicLoadNand:
    return ~(a & b);
  case Op::AtomicLoadClr:
    return a & ~b;
  case Op::AtomicLoadUIncWrap:
    return ite(a.ult(b), a + 1, Bits::of(a.width(), 0));
  case Op::AtomicLoadUDecWrap:
    return ite(a.isZero() || b.ult(a), b, a - 1);
  default:
    assert(op == Op::AtomicLoadUSubCond);
    return ite(a.ult(b), a, a - b);
  }
}

/// What a read-modify-write leaves in one lane.
Lane updated(Machine &machine, Op op, Type type, const Lane &old, const Lane &value) {
  if (op == Op::AtomicSwap)
    return value;
  if (info(op).combine != Op::Result)
    return apply(machine, {.op = info(op).combine, .type = type, .from = type}, old, value);
  const Lane result(updatedBits(op, old.bits, value.bits));
  return machine.poisonIf(machine.isPoison(old) || machine.isPoison(value),
                          machine.undefIf(!old.known() || !value.known(), result, type));
}

/// An update of a whole word meets whatever lies beside the bytes that it is meant for, and a
/// machine has no poison.
Bytes asOnMachine(Machine &machine, Bytes old) {
  for (Lane &byte : old)
    if (machine.isAfter())
      machine.loosen(byte, Bits(byte.vague));
  return old;
}

/// Whether an update works on each bit alone, so that poison stays in its own byte.
bool isBitwise(Op op) {
  const Op step = info(op).combine;
  return step == Op::And || step == Op::Or || step == Op::Xor || op == Op::AtomicLoadClr;
}

Exchange compareAndSwap(Machine &machine, Access &access, const Bytes &old,
                        ArrayRef<Lane> operands) {
  const bool bigEndian = machine.model.bigEndian;
  Exchange exchange{joinLanes(old, bigEndian).low(operands[0].width())};
  machine.trapIfOpen(!exchange.old.known() || !operands[0].known(),
                     "it compares bits that are not defined");
  exchange.succeeded = machine.decide(exchange.old.bits == operands[0].bits);
  const Bytes stored = exchange.succeeded ? toBytes(operands[1], bigEndian) : Bytes();
  access.write(exchange.succeeded ? stored : old);
  access.finish(old, stored, /*compares=*/true);
  return exchange;
}

/// The operands of a node, each as one integer as wide as the memory.
SmallVector<Lane, 2> joinedOperands(const Step &step, ArrayRef<Value> values, Type inMemory) {
  Machine &machine = step.machine;
  SmallVector<Lane, 2> operands;
  const bool isPair = isAtomicPair(step.op);
  for (size_t i = 0; i < values.size(); i += isPair ? 2 : 1) {
    SmallVector<Lane, 2> lanes;
    if (isPair)
      lanes = {step.frame[values[i]].lanes[0], step.frame[values[i + 1]].lanes[0]};
    else
      for (const Lane &lane : step.frame[values[i]].lanes)
        lanes.push_back(
            resizeInAccess(machine, lane, step.frame[values[i]].type, inMemory, Fill::Any));
    operands.push_back(joinLanes(lanes, machine.model.bigEndian && !isPair));
  }
  return operands;
}

/// A machine that compares whole registers extends what it loads. Only sign extension is held
/// against a graph, since those that want zeros differ in who must supply them.
void checkExpected(const Step &step, unsigned width) {
  const Lane &held = step.scalar(2);
  if (step.machine.model.atomicExpected == Fill::Sign && held.width() > width)
    step.machine.trapIf(!held.known() || !held.bits.fits(width, /*isSigned=*/true),
                        "the expected value is not sign-extended, as the target needs");
}

} // namespace

Exchange atomically(Machine &machine, Op op, const Stretch &stretch, ArrayRef<Lane> operands,
                    const Hint &hint) {
  const bool bigEndian = machine.model.bigEndian;
  const unsigned width = stretch.element.bits() * stretch.lanes;
  if (op == Op::AtomicStore || op == Op::AtomicStorePair) {
    store(machine, stretch, operands);
    return {};
  }
  SmallVector<Lane, 2> lanes;
  if (operands.empty()) {
    load(machine, stretch, hint, lanes);
    return {joinLanes(lanes, bigEndian)};
  }
  Access access(machine, stretch, /*writes=*/true);
  if (machine.stopped())
    return {machine.poison(width)};
  if (isCompareAndSwap(op)) {
    // Made-up memory would hardly ever hold the expected value.
    if (!machine.isAfter() && operands[0].known().surely())
      machine.memory.favour(access.span, toBytes(operands[0], bigEndian));
    return compareAndSwap(machine, access,
                          asOnMachine(machine, access.read(hint, !machine.isAfter())), operands);
  }
  const bool isMerge = machine.model.mergeBytes == access.span.bytes && isBitwise(op);
  const Bytes held = access.read(hint, /*isAttempt=*/false);
  const Bytes old = isMerge ? asOnMachine(machine, held) : held;
  Exchange exchange{joinLanes(old, bigEndian).low(width)};
  const bool byBytes = isBitwise(op) && stretch.element.bits() % 8 == 0;
  const Type unit = byBytes ? Type::integer(8) : stretch.element;
  SmallVector<Lane, 2> values;
  reinterpret(byBytes ? ArrayRef<Lane>(old) : ArrayRef<Lane>(exchange.old), unit.bits(), bigEndian,
              lanes);
  reinterpret(operands[0], unit.bits(), bigEndian, values);
  for (size_t i = 0; i < lanes.size(); ++i)
    lanes[i] = updated(machine, op, unit, lanes[i], values[i]);
  const Bytes stored = toBytes(lanes, bigEndian);
  access.write(stored);
  access.finish(old, stored);
  return exchange;
}

void evaluateAtomic(const Step &step) {
  Machine &machine = step.machine;
  const MemAccess access = step.graph.access(step.node);
  const bool stores = !step.type().isData();
  const Bits address = addressIn(machine, step.scalar(stores ? step.operands.size() - 1 : 1));
  checkAlignment(machine, address, access.align(), machine.model.leastAlign(access.type));

  const Type type = stores ? step.in(1).type : step.type();
  const unsigned width = access.type.bits();
  if (isCompareAndSwap(step.op))
    checkExpected(step, width);
  const Stretch stretch{address,
                        type.bits() == width ? type.element() : access.type.element(),
                        machine.lanes(type),
                        access.addressSpace,
                        access.isVolatile ? Volatility::Exact : Volatility::None,
                        std::max(access.ordering, Ordering::Unordered),
                        access.failureOrdering};
  const ArrayRef<Value> values =
      stores ? step.operands.drop_front().drop_back() : step.operands.drop_front(2);
  const Exchange exchange =
      atomically(machine, step.op, stretch, joinedOperands(step, values, access.type),
                 step.plan.hints[step.node]);
  if (stores)
    return;
  if (isAtomicPair(step.op)) {
    step.out(0).lanes.push_back(exchange.old.slice(0, type.bits()));
    step.out(1).lanes.push_back(exchange.old.slice(type.bits(), type.bits()));
    return;
  }
  SmallVector<Lane, 2> old;
  reinterpret(exchange.old, width, machine.model.bigEndian, old);
  for (const Lane &lane : old)
    step.out().lanes.push_back(resizeInAccess(machine, lane, access.type, type, access.extension));
  if (step.op == Op::AtomicCmpSwapWithSuccess)
    step.out(1).lanes.push_back(
        machine.boolean(Lane(Bits::count(exchange.succeeded)), step.out(1).type));
}

} // namespace lanefit::eval
