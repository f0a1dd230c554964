// Runs an operation over the lanes of a node, with its mask, length and boolean contents.
#include "dag/op_info.h"
#include "dag/semantics/floating.h"
#include "dag/semantics/operation.h"

#include <array>

namespace lanefit::eval {
namespace {

/// A scalar stands for itself in every lane.
const Lane &laneOf(const Datum &datum, size_t i) {
  return datum.lanes[datum.type.isVector() ? i : 0];
}

Lane choose(Machine &machine, const Truth &test, const Lane &yes, const Lane &no) {
  Lane lane = ite(test.value, yes, no);
  if (const Flag undefined = test.unknown && !test.poison; undefined.maybe()) {
    const Lane any = machine.either(yes, no);
    lane.vague = ite(undefined, any.vague, lane.vague);
    lane.poison = ite(undefined, any.poison, lane.poison);
  }
  return machine.poisonIf(test.poison, std::move(lane));
}

void select(const Step &step) {
  Machine &machine = step.machine;
  const size_t count = machine.lanes(step.type());
  const bool compares = step.op == Op::SelectCC;
  const bool hasLength = step.op == Op::VpSelect || step.op == Op::VpMerge;
  const Enabled within(machine, nullptr, hasLength ? &step.in(3) : nullptr, count);
  const Datum &test = step.in(0);
  const Datum &yes = step.in(compares ? 2 : 1);
  const Datum &no = step.in(compares ? 3 : 2);
  const auto truth = [&](size_t i) -> Truth {
    if (compares) {
      const Operation comparison{.op = Op::SetCC, .from = test.type, .immediate = step.immediate()};
      return machine.truth(apply(machine, comparison, laneOf(test, i), laneOf(step.in(1), i)),
                           Type::integer(1));
    }
    const Flag counts = within[i].value;
    const Machine::Guard inside(machine, counts);
    const Truth bit = machine.truth(laneOf(test, i), test.type);
    if (step.op == Op::VpMerge)
      return {counts && bit.value, counts && bit.unknown, counts && bit.poison};
    return {bit.value, !counts || bit.unknown, !counts || bit.poison};
  };
  for (size_t i = 0; i < count; ++i)
    step.out().lanes.push_back(withFastMath(
        machine, step.flags, choose(machine, truth(i), yes.lanes[i], no.lanes[i]), step.type()));
}

bool isSelect(Op op) {
  return op == Op::Select || op == Op::VSelect || op == Op::SelectCC || op == Op::VpSelect ||
         op == Op::VpMerge;
}

LanePair applyIf(Machine &machine, const Operation &operation, Operands in, const Truth &enabled) {
  if (info(operation.op).newLanes[1] == Pad::One)
    machine.trapIfOpen(enabled.unknown, "the mask of a division is not defined");
  const Machine::Guard guard(machine, enabled.on());
  LanePair results = apply(machine, operation, in);
  poisonIf(machine, operation, !enabled.on(), results);
  return results;
}

} // namespace

void evaluateLanewise(const Step &step) {
  if (!step.type().isData())
    return;
  if (isSelect(step.op))
    return select(step);

  Machine &machine = step.machine;
  const OpInfo &row = info(step.op);
  const bool isVp = has(step.flags, Flags::Vp);
  const ArrayRef<Value> data =
      step.operands.drop_front(has(step.flags, Flags::Strict) ? 1 : 0).drop_back(isVp ? 2 : 0);
  const bool hasSecond = row.results.size() > 1;
  const bool takesCarry = data.size() == 3 && row.operands[2] == role::Bool;
  const Operation operation{.op = step.op,
                            .flags = step.flags,
                            .type = step.type(),
                            .second = hasSecond ? step.out(1).type : Type(),
                            .from = step.graph.type(data[0]),
                            .immediate = step.immediate(),
                            .last = step.graph.type(data.back())};
  const size_t count = machine.lanes(operation.type);
  const std::optional<Enabled> enabled =
      isVp ? std::optional(Enabled::trailing(step, count)) : std::nullopt;
  const auto put = [&](size_t result, Lane &lane) {
    Datum &out = step.out(result);
    if (row.results[result] == role::Bool)
      out.lanes.push_back(machine.boolean(lane, out.type));
    else
      out.lanes.push_back(std::move(lane));
  };

  std::array<const Lane *, 3> lanes{};
  const Operands in = Operands(lanes).take_front(data.size());
  Lane carry;
  for (size_t i = 0; i < count; ++i) {
    for (size_t k = 0; k < data.size(); ++k)
      lanes[k] = &laneOf(step.frame[data[k]], i);
    if (takesCarry) {
      carry = machine.condition(*lanes[2], step.graph.type(data[2]));
      lanes[2] = &carry;
    }
    LanePair results =
        enabled ? applyIf(machine, operation, in, (*enabled)[i]) : apply(machine, operation, in);
    put(0, results.first);
    if (hasSecond)
      put(1, results.second);
  }
  if (operation.from.isFloat() || operation.type.isFloat())
    machine.work += 3 * count;
}

} // namespace lanefit::eval
