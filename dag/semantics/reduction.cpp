// Reductions. One that may be reassociated has a defined result only if every order agrees.
#include "dag/op_info.h"
#include "dag/semantics/floating.h"
#include "dag/semantics/math.h"
#include "dag/semantics/operation.h"

#include "llvm/ADT/STLExtras.h"

namespace lanefit::eval {
namespace {

/// No partial sum is rounded if all are multiples of one unit, and small enough in that unit.
bool sumIsExact(ArrayRef<APFloat> terms, Type type) {
  APFloat total = APFloat::getZero(semantics(type));
  int unit = INT_MAX;
  for (const APFloat &term : terms) {
    total.add(abs(term), APFloat::rmTowardPositive);
    unit = std::min(unit, decompose(term).exponent);
  }
  return terms.empty() || (total.isFinite() && total <= largestFloat(type) &&
                           ilogb(total) - unit < static_cast<int>(precision(type)));
}

/// No partial product is rounded if the odd parts fit together and no choice of exponents leaves
/// the range.
bool productIsExact(ArrayRef<APFloat> terms, Type type) {
  const unsigned digits = precision(type);
  APInt odd(2 * digits, 1);
  int64_t up = 0;
  int64_t down = 0;
  for (const APFloat &term : terms) {
    const Dyadic parts = decompose(term);
    odd *= parts.odd.zextOrTrunc(2 * digits);
    if (!odd.isIntN(digits))
      return false;
    (parts.exponent > 0 ? up : down) += parts.exponent;
  }
  return up + odd.getActiveBits() <= floatFormat(type).greatestExponent() &&
         down >= floatFormat(type).leastExponent();
}

/// A term of a reduction, which takes part if `counts` holds.
struct Summand {
  Lane lane;
  Flag counts = true;
};
using Summands = SmallVector<Summand, 16>;

bool orderMatters(Machine &machine, Op combine, ArrayRef<Summand> summands, Type type) {
  if (summands.size() <= 2 || (combine != Op::FAdd && combine != Op::FMul))
    return false;
  SmallVector<APFloat, 16> terms;
  for (const auto &[lane, counts] : summands) {
    if (!lane.bits.isNumber() || !counts.surely()) {
      machine.giveUp("floats that may be added or multiplied in any order have no one result");
      return true;
    }
    if (isSurelyNaN(lane, type).surely())
      return false;
    if (APFloat term = asFloat(lane.bits.number(), type); term.isFiniteNonZero())
      terms.push_back(std::move(term));
  }
  return !(combine == Op::FAdd ? sumIsExact(terms, type) : productIsExact(terms, type));
}

Lane fold(Machine &machine, const Operation &operation, ArrayRef<Summand> terms) {
  Summand total = terms[0];
  for (const Summand &term : terms.drop_front()) {
    const Lane both = apply(machine, operation, total.lane, term.lane);
    total.lane = ite(term.counts, ite(total.counts, both, term.lane), total.lane);
    total.counts = total.counts || term.counts;
  }
  machine.work += terms.size() * (operation.type.isFloat() ? 4 : 1);
  return total.lane;
}

/// What else the `total` of some pairs may be. The `unordered` terms may be taken in any order.
Lane loosenPair(Machine &machine, Op combine, Type type, Lane total, ArrayRef<Summand> unordered) {
  total = apply(machine, {.op = Op::FCanonicalize, .type = type, .from = type}, {&total}).first;
  if (machine.isAfter() || (combine != Op::FAdd && combine != Op::FMul))
    return total;
  // Even one term may have been through an operation with the neutral element, which rounds it.
  const bool bigEndian = machine.model.bigEndian;
  const Lane one(inByteOrder(floatBits(APFloat(1.0), type), type, bigEndian));
  total = machine.either(total,
                         apply(machine, {.op = Op::FMul, .type = type, .from = type}, total, one));
  // Every order agrees if the terms have no tails, and that is so for their heads.
  Summands heads;
  bool hasTails = false;
  for (const auto &[lane, counts] : unordered) {
    const Lane pair = inByteOrder(lane, type, bigEndian);
    heads.push_back({pair.low(64), counts});
    hasTails |= !pair.bits.slice(64, 63).isZero().surely();
  }
  if (heads.size() > 2 && (hasTails || orderMatters(machine, combine, heads, Type::f64())))
    total.vague = Bits::ones(type.bits());
  return total;
}

Lane foldFloats(const Step &step, const Operation &operation, Summands &terms) {
  Machine &machine = step.machine;
  const Type type = operation.type;
  const bool ordered = (step.op == Op::ReduceSeqFAdd || step.op == Op::ReduceSeqFMul) &&
                       !has(step.flags, Flags::Reassoc);
  if (!ordered && machine.isAfter())
    std::reverse(terms.begin(), terms.end());
  Lane total = fold(machine, operation, terms);
  if (isPair(type))
    return loosenPair(machine, operation.op, type, total, ordered ? ArrayRef<Summand>() : terms);
  const bool isOpen = !ordered && (!machine.isAfter() || machine.domain.isSymbolic()) &&
                      orderMatters(machine, operation.op, terms, type);
  if (!machine.isAfter()) {
    // Even one term may have been through an operation with the neutral element.
    const Float value(total.bits, type);
    loosenNaN(total, type, value.isNaN(), /*quiet=*/true);
    total.vague = total.vague | Bits::spread(isOpen || value.isSignalling(), type.bits());
  }
  return withFastMath(machine, step.flags, std::move(total), type);
}

void reduce(const Step &step) {
  Machine &machine = step.machine;
  const bool isVp = has(step.flags, Flags::Vp);
  const bool hasStart = step.operands.size() == (isVp ? 4 : 2);
  const Datum &vector = step.in(hasStart ? 1 : 0);
  const Type element = vector.type.element();
  const size_t count = vector.lanes.size();
  const Enabled enabled =
      isVp ? Enabled::trailing(step, count) : Enabled(machine, nullptr, nullptr, count);

  Summands terms;
  if (hasStart)
    terms.push_back({machine.resize(step.scalar(0), element.bits(), Fill::Any)});
  const bool onlySum = vector.onlySum && step.op == Op::ReduceAdd && !isVp;
  Flag unknown;
  for (size_t i = 0; i < count; ++i) {
    const Truth on = enabled[i];
    unknown = unknown || on.unknown;
    if (on.value.maybe())
      terms.push_back({onlySum ? Lane(vector.lanes[i].bits) : vector.lanes[i], on.value});
  }

  const Op combine = info(step.op).combine;
  const Operation operation{
      .op = combine,
      .flags = step.flags & (Flags::NoNaNs | Flags::NoInfs),
      .type = element,
      .from = element,
      .immediate = combine == Op::FMinNum || combine == Op::FMaxNum ? OpenOnSignalling : 0};
  const Lane total =
      element.isFloat() ? foldFloats(step, operation, terms) : fold(machine, operation, terms);
  step.out().lanes.push_back(
      machine.resize(machine.poisonIf(unknown, total), step.type().bits(), Fill::Any));
}

/// Before legalization, all that is settled of a partial reduction is the sum of its lanes.
void keepOnlySum(const Step &step, Summands &terms, Op add) {
  Machine &machine = step.machine;
  Datum &out = step.out();
  // Pairs add up exactly if they have no tails, and their heads do.
  const bool arePairs = isPair(out.type);
  const Type type = arePairs ? Type::f64() : out.type.element();
  Flag poison;
  Flag settled = true;
  Flag addsNothing = !type.isFloat() && !step.in(0).onlySum;
  for (size_t i = 0; i < terms.size(); ++i) {
    Lane &lane = terms[i].lane;
    if (arePairs) {
      lane = inByteOrder(lane, out.type, machine.model.bigEndian);
      const Lane tail = lane.slice(64, 63);
      settled = settled && tail.known() && tail.bits.isZero();
      lane = lane.low(64);
    }
    poison = poison || (i < out.lanes.size() ? out.lanes[i] : lane).poison;
    settled =
        settled && lane.known() && (type.isFloat() ? Float(lane.bits, type).isFinite() : true);
    if (i >= out.lanes.size())
      addsNothing = addsNothing && lane.known() && lane.bits.isZero();
  }
  // With nothing to add, each lane is the accumulator's.
  if (machine.decide(addsNothing))
    return;
  out.onlySum = machine.decide(settled) && !orderMatters(machine, add, terms, type);
  for (Lane &lane : out.lanes)
    lane = {lane.bits, Bits::ones(lane.width()), poison};
}

void partialReduce(const Step &step) {
  Machine &machine = step.machine;
  const Type wide = step.type().element();
  const auto extend = [&](size_t operand, size_t i, bool isSigned) {
    const Lane &lane = step.in(operand).lanes[i];
    if (!wide.isFloat())
      return machine.resize(lane, wide.bits(), isSigned ? Fill::Sign : Fill::Zero);
    const Operation widen{.op = Op::FpExtend, .type = wide, .from = step.in(operand).type};
    return apply(machine, widen, {&lane}).first;
  };
  const Operation multiply{.op = wide.isFloat() ? Op::FMul : Op::Mul, .type = wide, .from = wide};
  const Operation add{.op = wide.isFloat() ? Op::FAdd : Op::Add, .type = wide, .from = wide};

  Summands terms;
  Datum &out = step.out();
  for (const Lane &lane : step.in(0).lanes)
    terms.push_back({out.lanes.emplace_back(step.in(0).onlySum ? Lane(lane.bits) : lane)});
  for (size_t i = 0; i < step.in(1).lanes.size(); ++i) {
    terms.push_back({apply(machine, multiply, extend(1, i, step.op != Op::PartialReduceUMLA),
                           extend(2, i, step.op == Op::PartialReduceSMLA))});
    Lane &lane = out.lanes[i % out.lanes.size()];
    lane = apply(machine, add, lane, terms.back().lane);
  }
  if (!machine.isAfter() && (out.lanes.size() > 1 || wide.isFloat()))
    keepOnlySum(step, terms, add.op);
}

/// The number of lanes before the first that is enabled and not zero.
Lane countLeadingLanes(const Step &step) {
  const Datum &vector = step.in(0);
  const Enabled enabled = Enabled::trailing(step, vector.lanes.size());
  const unsigned width = step.type().bits();
  Bits first = enabled.length;
  Flag broken;
  Flag found;
  for (size_t i = vector.lanes.size(); i-- > 0;) {
    const Truth on = enabled[i];
    const Flag stops = on.value && !vector.lanes[i].bits.isZero();
    broken = broken || on.unknown || (on.value && !vector.lanes[i].known());
    found = found || stops;
    first = ite(stops, Bits::of(64, i), first);
  }
  broken = broken || (!found && step.op == Op::VpCttzEltsZeroUndef) || !first.fits(width, false);
  return step.machine.poisonIf(broken, Lane(first.zext(width)));
}

Lane findLastActive(const Step &step) {
  const Datum &mask = step.in(0);
  Lane last = step.machine.undef(step.type());
  Flag unknown;
  for (size_t i = 0; i < mask.lanes.size(); ++i) {
    const Truth on = step.machine.truth(mask.lanes[i], mask.type);
    unknown = unknown || on.unknown;
    last = ite(on.value, Lane(Bits::of(last.width(), i)), last);
  }
  return step.machine.poisonIf(unknown, std::move(last));
}

} // namespace

void evaluateReduction(const Step &step) {
  if (info(step.op).combine != Op::Result)
    reduce(step);
  else if (step.type().isVector())
    partialReduce(step);
  else
    step.out().lanes.push_back(step.op == Op::FindLastActive ? findLastActive(step)
                                                             : countLeadingLanes(step));
}

} // namespace lanefit::eval
