// Calls of library routines: from parts to the routine's own values, and back.
#include "dag/semantics/access.h"
#include "dag/semantics/limbs.h"
#include "dag/semantics/operation.h"

#include "llvm/ADT/STLExtras.h"

#include <array>
#include <numeric>

namespace lanefit::eval {
namespace {

using Form = Routine::Form;

class RoutineCall {
public:
  RoutineCall(const Step &step, const RoutineSite &site, const Routine &routine)
      : step(step), machine(step.machine), site(site), routine(routine),
        highFirst(site.lowered && machine.model.bigEndian) {}

  void run() {
    ArrayRef<Value> rest = site.arguments;
    for (const auto [declared, real] : llvm::zip(site.callee.params, routine.params)) {
      arguments.push_back(join(rest.take_front(declared.parts), declared.type, real.extension));
      rest = rest.drop_front(declared.parts);
    }
    const LanePair results = site.lowered ? inUnknownEnvironment() : invoke(step.flags);
    if (!routine.result || machine.stopped())
      return;
    const ArrayRef<Value> parts = site.results;
    const unsigned first = site.callee.results[0].parts;
    const bool givesTwo = routine.form == Form::BothResults;
    split(results.first, givesTwo ? parts.take_front(first) : parts, first);
    if (givesTwo)
      split(results.second, parts.drop_front(first), site.callee.results[1].parts);
  }

private:
  Lane join(ArrayRef<Value> values, Type type, Fill extension) const {
    const auto total = [](unsigned sum, const Lane &part) { return sum + part.width(); };
    SmallVector<Lane, 4> parts;
    for (const Value value : values)
      parts.push_back(joinLanes(step.frame[value].lanes, machine.model.bigEndian));
    if (highFirst)
      std::reverse(parts.begin(), parts.end());
    Lane held(Bits::of(std::accumulate(parts.begin(), parts.end(), 0U, total), 0));
    for (unsigned first = 0; const Lane &part : parts)
      held.insert(part, std::exchange(first, first + part.width()));

    Lane argument = machine.resize(held, type.bits(), Fill::Any);
    if (extension == Fill::Any || site.lowered)
      return argument;
    const Flag isBroken =
        argument.known() && match(machine.resize(argument, held.width(), extension), held).differs;
    if (machine.trial.byLLVM)
      machine.trapIf(isBroken, "an argument is not extended as the routine expects");
    machine.noteIf(isBroken,
                   "an argument is not extended as the routine expects, which makes poison");
    return machine.poisonIf(isBroken, std::move(argument));
  }

  /// LLVM leaves out the last of the `parts` if nothing uses them.
  void split(const Lane &result, ArrayRef<Value> values, unsigned parts) const {
    unsigned total = 0;
    for (unsigned i = 0; i < std::max<size_t>(parts, values.size()); ++i)
      total += step.graph.type(values[std::min<size_t>(i, values.size() - 1)]).totalBits();
    const Lane held = machine.resize(result, total, routine.result->extension);
    unsigned first = 0;
    for (const Value value : values) {
      Datum &datum = step.frame[value];
      const Type type = step.graph.type(value);
      const unsigned width = type.totalBits();
      datum.lanes.clear();
      reinterpret(held.slice(highFirst ? total - first - width : first, width), type.bits(),
                  machine.model.bigEndian, datum.lanes);
      first += width;
    }
  }

  /// A lowered call does not say whether it stands for a strict node.
  LanePair inUnknownEnvironment() const {
    const Bits raised = std::exchange(machine.raised, Bits::of(ExceptionBits, 0));
    LanePair results = invoke(Flags::Strict);
    machine.allow(std::exchange(machine.raised, raised));
    return results;
  }

  LanePair invoke(Flags flags) const {
    switch (routine.form) {
    case Form::Compare:
    case Form::Test:
      return single(compare(flags));
    case Form::SizedAtomic:
    case Form::GenericAtomic:
      return single(atomic());
    case Form::Limbs:
      return single(callOnLimbs(machine, routine, arguments));
    case Form::Bulk:
      moveBytes(machine, routine.op, arguments, {}, /*byRoutine=*/true);
      return single(arguments[0]);
    default:
      return plain(flags);
    }
  }

  LanePair plain(Flags flags) const {
    SmallVector<const Lane *, 3> in;
    SmallVector<const Lane *, 3> pointers;
    for (const auto [param, argument] : llvm::zip(routine.params, arguments))
      (param.type.isPointer() ? pointers : in).push_back(&argument);
    // A routine that writes results has its chain for that, and stands for no strict node.
    const bool onFloats =
        pointers.empty() && (routine.operandType.isFloat() || routine.resultType.isFloat());
    // C lets `fmin` return either zero. LLVM counts on a library that orders them.
    const bool eitherZero =
        !site.lowered && (routine.op == Op::FMinNum || routine.op == Op::FMaxNum);
    LanePair results = apply(machine,
                             {.op = routine.op,
                              .flags = onFloats ? flags : Flags::None,
                              .type = routine.resultType,
                              .second = routine.secondType,
                              .from = routine.operandType,
                              .immediate = eitherZero ? EitherZero | OpenOnSignalling : 0},
                             in);
    if (!pointers.empty())
      put(*pointers.back(), machine.resize(results.second, routine.secondType.bits(), Fill::Zero));
    if (pointers.size() > 1)
      put(*pointers.front(), results.first);
    if (routine.form == Form::SecondResult)
      return single(results.second);
    if (routine.result)
      results.first = results.first.low(routine.result->type.bits());
    return results;
  }

  Lane compare(Flags flags) const {
    const auto test = [&](Cond cond) {
      return apply(machine,
                   {.op = Op::SetCC,
                    .flags = flags,
                    .from = routine.operandType,
                    .immediate = static_cast<uint64_t>(cond)},
                   arguments[0], arguments[1]);
    };
    const Lane unordered = test(Cond::UO);
    const unsigned width = routine.result->type.bits();
    // libgcc's ordering comparisons signal on a quiet NaN, and compiler-rt's do not.
    if (has(flags, Flags::Strict) && routine.cond != Cond::UO)
      machine.allow(Bits::spread(unordered.bits[0], ExceptionBits) &
                    Bits::of(ExceptionBits, APFloat::opInvalidOp));
    Lane result = machine.resize(unordered, width, Fill::Sign);
    if (routine.form == Form::Test) {
      result.bits = test(routine.cond).bits.zext(width);
    } else {
      const Bits order = test(Cond::OLT).bits.sext(width) | test(Cond::ONE).bits.zext(width);
      result.bits = ite(unordered.bits[0], Bits::ofSigned(width, routine.unordered), order);
    }
    return result;
  }

  void put(const Lane &pointer, const Lane &value) const {
    store(machine, {addressIn(machine, pointer), Type::integer(value.width())}, value);
  }
  Lane get(const Lane &pointer, Type type) const {
    return loadScalar(machine, {addressIn(machine, pointer), type});
  }

  /// From C's `memory_order`, in which `consume` counts as `acquire`.
  Ordering ordering(const Lane &order) const {
    static constexpr std::array Orderings{Ordering::Monotonic, Ordering::Acquire, Ordering::Acquire,
                                          Ordering::Release,   Ordering::AcqRel,  Ordering::SeqCst};
    const uint64_t position = machine.settle(order.bits).value_or(0);
    return order.known().surely() && position < Orderings.size() ? Orderings[position]
                                                                 : Ordering::Unordered;
  }

  Lane atomic() const {
    const bool generic = routine.form == Form::GenericAtomic;
    const Lane &size = arguments[0];
    const uint64_t bytes =
        generic ? machine.settle(size.bits).value_or(0) : routine.operandType.storeBytes();
    machine.trapIf(generic && (!size.known() || bytes == 0 || bytes > Type::MaxCount / 8),
                   [&] { return "the size is " + format(size, routine.params[0].type); });
    if (machine.stopped())
      return {};
    const Type type = Type::integer(8 * bytes);
    const ArrayRef<Lane> rest = ArrayRef<Lane>(arguments).drop_front(generic ? 1 : 0);
    const bool compares = routine.op == Op::AtomicCmpSwap;
    const Stretch stretch{.address = addressIn(machine, rest[0]),
                          .element = type,
                          .volatility = Volatility::Unsaid,
                          .ordering = ordering(rest[rest.size() - (compares ? 2 : 1)]),
                          .failureOrdering = ordering(rest.back())};
    // Only the generic routines take a lock when the object is not aligned to its size.
    checkAlignment(machine, stretch.address, generic ? 1 : bytes, 1);

    SmallVector<Lane, 2> operands;
    if (compares)
      operands.push_back(get(rest[1], type));
    if (const Lane &value = rest[compares ? 2 : 1]; routine.op != Op::AtomicLoad)
      operands.push_back(generic ? get(value, type) : value);
    const Exchange exchange = atomically(machine, routine.op, stretch, operands);
    if (compares && !exchange.succeeded)
      put(rest[1], exchange.old);
    else if (generic && !compares && routine.op != Op::AtomicStore)
      put(rest[rest.size() - 2], exchange.old);
    return compares ? Lane(Bits::count(exchange.succeeded)) : exchange.old;
  }

  const Step &step;
  Machine &machine;
  const RoutineSite &site;
  const Routine &routine;
  bool highFirst;
  SmallVector<Lane, 4> arguments;
};

} // namespace

void evaluateRoutine(const Step &step, const RoutineSite &site) {
  if (!site.routine)
    step.machine.giveUp("no routine of this name is known");
  else if (!site.fault.empty())
    step.machine.trap(site.fault);
  else
    RoutineCall(step, site, *site.routine).run();
}

} // namespace lanefit::eval
