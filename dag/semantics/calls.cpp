// Calls of functions. One with a body is run. Any other is an event, which may read and write
// memory, return anything, and unwind if the caller is ready for that.
#include "dag/semantics/events.h"
#include "dag/semantics/pieces.h"

#include "llvm/ADT/STLExtras.h"

namespace lanefit::eval {
namespace {

bool haveSameTypes(ArrayRef<Param> a, ArrayRef<Param> b) {
  return std::equal(a.begin(), a.end(), b.begin(), b.end(),
                    [](const Param &x, const Param &y) { return x.type == y.type; });
}

/// The function of the module whose address a lane surely is, if it has the call's signature.
const Function *functionAt(const Machine &machine, const Lane &address, const CallSite &site) {
  const Record &first = (machine.isAfter() ? *machine.before : machine).record;
  for (const auto &[global, name] : first.globals)
    if (global.width() <= address.width() &&
        (global.zext(address.width()) == address.bits).surely())
      if (const Function *function = machine.program.functionNamed(name))
        if (machine.program.follows(*function) && haveSameTypes(function->params, site.params) &&
            haveSameTypes(function->results, site.results))
          return function;
  return nullptr;
}

/// The parameters of an invoke's second block that the unwinder fills.
ArrayRef<Param> delivered(const Step &step) {
  const Edge &edge = step.plan.edges[1];
  return ArrayRef<Param>(step.machine.running().blocks[edge.block].params)
      .drop_back(edge.args.size());
}

void addWholes(ArrayRef<Param> params, llvm::SmallVectorImpl<Datum> &data) {
  for (const ArrayRef<Param> parts : groupParts(params))
    data.push_back({wholeType(parts[0])});
}

Returned callOutside(const Step &step, const CallSite &site, const Function *callee,
                     ArrayRef<Datum> values) {
  Machine &machine = step.machine;
  Event event{.name = callee != nullptr ? "the call of " + callee->name : "the indirect call",
              .signature =
                  mix(conventionOf(site.attributes, site.params) + (step.op == Op::Invoke ? 1 : 0),
                      callee != nullptr ? callee->name : ""),
              .isEffect = true,
              .mayEndProgram = true,
              .operands = joinAll(machine, values, site.params)};
  if (callee == nullptr) {
    const Lane &address = step.frame[site.address].lanes[0];
    const Datum held{Type::integer(address.width()), {address}};
    // The second function may hold the address in a wider register.
    event.operands.push_back(machine.model.addressRegisterBits > machine.model.pointer().bits()
                                 ? asCount(machine, held)
                                 : held);
  }
  addWholes(site.results, event.results);
  const size_t count = event.results.size();
  SmallVector<Hint, 1> hints;
  for (size_t i = 0; step.op == Op::Call && count == site.results.size() && i < count; ++i)
    hints.push_back(site.results[i].piece.whole ? Hint{} : step.plan.hints[step.node + i]);
  if (step.op == Op::Invoke) {
    event.results.push_back({Type::integer(1)});
    addWholes(delivered(step), event.results);
  }
  const Data results = happen(step, std::move(event), hints);
  if (machine.stopped())
    return {};
  if (step.op == Op::Invoke && machine.decide(results[count].lanes[0].bits[0]))
    return {splitAll(machine, ArrayRef<Datum>(results).drop_front(count + 1), delivered(step)),
            /*unwinds=*/true};
  return {splitAll(machine, results, site.results)};
}

} // namespace

Returned makeCall(const Step &step) {
  Machine &machine = step.machine;
  const CallSite &site = step.plan.call(step.node);
  const Function *callee = machine.program.callee(site);
  if (site.address != NoValue) {
    const Lane &address = step.frame[site.address].lanes[0];
    machine.trapIfOpen(!address.known(), "the callee is not defined");
    callee = functionAt(machine, address, site);
  } else if (callee == nullptr) {
    machine.giveUp("the callee is not at hand");
  }
  if (machine.stopped())
    return {};
  Data values;
  for (const Value argument : site.args)
    values.push_back(step.frame[argument]);
  if (callee == nullptr || !machine.program.follows(*callee))
    return callOutside(step, site, callee, values);
  Datum &chain = step.out(step.graph[step.node].results - 1);
  return {machine.call(*callee, std::move(values), chain.depth)};
}

} // namespace lanefit::eval
