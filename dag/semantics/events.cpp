#include "dag/semantics/events.h"

#include "dag/opaque_forms.h"
#include "dag/semantics/access.h"
#include "dag/semantics/own_nodes.h"
#include "dag/semantics/pieces.h"
#include "dag/semantics/refinement.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/MathExtras.h"

namespace lanefit::eval {
namespace {

/// Whether two values before legalization cannot be told apart.
bool mayBeEqual(const Datum &a, const Datum &b) {
  return a.type == b.type && llvm::all_of(llvm::zip(a.lanes, b.lanes), [](const auto &pair) {
           const auto &[x, y] = pair;
           return (x.bits ^ y.bits).isSubsetOf(x.vague | y.vague).surely();
         });
}

uint64_t bucketOf(const Event &event) { return mix(event.signature, event.depth) >> 1; }

/// An event may read all memory if the graph orders the stores around it. It may also write all
/// memory if the graph orders the loads too; if not, the graph has promised that it does not.
void exposeMemory(const Step &step, Event &event) {
  Machine &machine = step.machine;
  if (machine.trial.isAlone || !machine.callsAreOrdered || !step.plan.ordersWrites(step.node))
    return;
  const bool isLast = step.plan.terminator == NoValue && step.node == step.plan.order(0).back();
  if (step.plan.ordersAccesses(step.node) && !isLast) {
    event.endsEra = machine.era;
    return endEra(machine);
  }
  Record &record = machine.record;
  for (; !isLast && record.writesSeen < record.writes.size(); ++record.writesSeen) {
    Write &write = event.visible.emplace_back(record.writes[record.writesSeen]);
    Bytes bytes;
    machine.memory.read(write.span, bytes);
    write.bytes.assign(bytes.begin(), bytes.end());
  }
}

/// Events that cannot be told apart get the same results, so that it does not matter which of them
/// the second run is paired with.
const Event &record(const Step &step, Event &event, ArrayRef<Hint> hints) {
  Machine &machine = step.machine;
  std::vector<Event> &events = machine.record.events;
  SmallVector<uint32_t, 1> &alike = machine.record.eventsWith[bucketOf(event)];
  machine.work += alike.size();
  const auto twin = std::find_if(alike.rbegin(), alike.rend(), [&](uint32_t index) {
    return std::equal(events[index].operands.begin(), events[index].operands.end(),
                      event.operands.begin(), event.operands.end(), mayBeEqual);
  });
  const std::string_view label = step.graph.text(step.graph.source(step.node).name);
  for (size_t i = 0; i < event.results.size(); ++i) {
    // Even a twin takes an input, so that a proof and its replay count their inputs alike.
    event.results[i] = machine.sampleOrPoison(i == 0 ? label : "", event.results[i].type,
                                              i < hints.size() ? hints[i] : Hint{});
    if (twin != alike.rend())
      event.results[i] = events[*twin].results[i];
  }
  event.endsProgram = event.mayEndProgram && ++machine.callsMade == machine.trial.lastCall;
  exposeMemory(step, event);
  alike.push_back(events.size());
  return events.emplace_back(std::move(event));
}

/// Whether the values of the second run have the types of those of the first, or may hold them.
bool typesFit(const Machine &machine, ArrayRef<Datum> first, ArrayRef<Datum> second,
              bool inLowBits) {
  const auto fits = [&](const Datum &whole, const Datum &part) {
    return machine.isSame(withoutPointers(whole.type), withoutPointers(part.type)) ||
           (inLowBits && machine.lanes(whole.type) <= machine.lanes(part.type) &&
            whole.type.bits() <= part.type.bits());
  };
  return std::equal(first.begin(), first.end(), second.begin(), second.end(), fits);
}

/// Cuts an operand of the second run down to what it holds of a value of the first.
const Datum *lowBitsOf(const Datum &part, const Datum &whole, Datum &low) {
  if (part.type.bits() == whole.type.bits())
    return &part;
  low = {whole.type};
  for (size_t i = 0; i < whole.lanes.size(); ++i)
    low.lanes.push_back(part.lanes[i].low(whole.type.bits()));
  return &low;
}

/// The event of the first run that this one stands for: the latest that it is chained after, and
/// whose operands it refines. Failing that, the nearest miss.
std::optional<uint32_t> findPartner(const Machine &machine, const Event &event) {
  const Record &first = machine.before->record;
  std::optional<uint32_t> best;
  std::pair<size_t, int64_t> bestRank;
  Datum low;
  // Returns whether no other could be better.
  const auto consider = [&](uint32_t index) {
    const Event &other = first.events[index];
    if (other.signature != event.signature || (other.isEffect && machine.record.eventMet[index]) ||
        other.depth > event.depth ||
        !typesFit(machine, other.operands, event.operands, event.inLowBits) ||
        !typesFit(machine, other.results, event.results, event.inLowBits))
      return false;
    size_t misses = 0;
    for (const auto [wanted, given] : llvm::zip(other.operands, event.operands)) {
      const Flag differs = compare(wanted, *lowBitsOf(given, wanted, low)).differs;
      misses += differs.surely() ? 2 : differs.maybe() ? 1 : 0;
      if (best && misses > bestRank.first)
        return false;
    }
    const std::pair<size_t, int64_t> rank(misses, event.depth - other.depth);
    if (!best || rank < bestRank) {
      best = index;
      bestRank = rank;
    }
    return rank.first == 0 && rank.second == 0;
  };
  const auto alike = first.eventsWith.find(bucketOf(event));
  if (alike == first.eventsWith.end() || llvm::none_of(alike->second, consider))
    for (uint32_t index = 0; index < first.events.size(); ++index)
      consider(index);
  return best;
}

const Event *pairUp(Machine &machine, const Event &event) {
  const std::optional<uint32_t> index = findPartner(machine, event);
  if (!index) {
    machine.trap("nothing like it happens at this point before");
    return nullptr;
  }
  const Event &partner = machine.before->record.events[*index];
  machine.record.eventMet[*index] = true;
  Datum low;
  for (size_t i = 0; i < event.operands.size(); ++i)
    requireRefinement(machine,
                      event.operands.size() == 1 ? partner.name : "operand " + std::to_string(i),
                      partner.operands[i], *lowBitsOf(event.operands[i], partner.operands[i], low));
  if (!partner.visible.empty())
    checkRaces(machine, {}, /*writes=*/false);
  for (const Write &write : partner.visible)
    requireMemory(machine, write, write.bytes);
  if (partner.endsEra && *partner.endsEra != machine.era)
    machine.trap("it has changed places with another call or an atomic access");
  if (partner.endsEra)
    endEra(machine);
  return &partner;
}

constexpr Type Counter = Type::integer(64);

/// Whether these results are just enough limbs for a counter.
bool isCounter(ArrayRef<Datum> limbs) {
  const auto isLimb = [&](const Datum &limb) {
    return limb.type == Type::integer(limbs[0].type.bits());
  };
  return !limbs.empty() && llvm::all_of(limbs, isLimb) &&
         limbs.size() == llvm::divideCeil(Counter.bits(), limbs[0].type.bits());
}

void readCounter(const Step &step, Event event, ArrayRef<Value> limbs) {
  event.results = {{Counter}};
  const Data count = happen(step, std::move(event));
  for (uint32_t i = 0; i < limbs.size() && !count.empty(); ++i) {
    const Type limb = step.graph.type(limbs[i]);
    const uint32_t first = i * limb.bits();
    const Piece piece{
        .whole = Counter, .firstBit = first, .bits = std::min(limb.bits(), Counter.bits() - first)};
    step.frame[limbs[i]] = takePiece(step.machine, count[0], piece, limb);
  }
}

Hint hintOf(const Step &step, Value result) {
  const Type type = step.graph.type(result);
  if (!step.machine.trial.isTame || !type.isInt())
    return step.plan.hints[result];
  const Fill contents = step.machine.model.booleans(type);
  return {.use = Use::Boolean, .fill = contents == Fill::Any ? Fill::Zero : contents};
}

/// Deals with a node that is to have no partner in the other run, and says whether it is one.
bool standsAlone(const Step &step) {
  Machine &machine = step.machine;
  const Trial &trial = machine.trial;
  const bool isLone =
      trial.unknowns != nullptr && trial.unknowns->lone.contains(step.plan.signature(step.node));
  const Reach reach = trial.byLLVM ? reachOf(step.graph, step.node) : Reach::Anything;
  // LLVM may simplify what such a node does not read of its operands, but a callee reads all.
  const bool computes =
      trial.byLLVM && step.type().isData() &&
      !llvm::StringRef(nodeName(step.graph, step.node)).contains_insensitive("call");
  if (isLone || computes || (reach != Reach::Nothing && reach != Reach::Anything))
    machine.isUnsure = machine.isExcused = true;
  if (!isLone && reach != Reach::Nothing)
    return false;
  if (!machine.isAfter() && nodeName(step.graph, step.node) == "lifetime.end" &&
      step.operands.size() == 2 && step.in(1).type.isData())
    forgetSlot(machine, step.scalar(1).bits);
  for (Value result = step.node; result < step.graph.next(step.node); ++result)
    if (step.graph.type(result).isData())
      step.frame[result] = machine.sample("", step.graph.type(result), step.plan.hints[result]);
  return true;
}

} // namespace

Data happen(const Step &step, Event event, ArrayRef<Hint> hints) {
  event.depth = event.isEffect ? step.depth : 0;
  if (step.machine.stopped())
    return {};
  const Event *met =
      step.machine.isAfter() ? pairUp(step.machine, event) : &record(step, event, hints);
  // A run that is excused goes on.
  if (met == nullptr && !step.machine.stopped()) {
    step.machine.isUnsure = step.machine.hasUnsureEffects = true;
    for (Datum &result : event.results)
      result = step.machine.sample("", result.type, {});
    return std::move(event.results);
  }
  if (met == nullptr)
    return {};
  if (met->endsProgram) {
    step.machine.compared = true;
    step.machine.halt();
    return {};
  }
  // A copy to a register takes effect only with the node that uses the register.
  for (Value result = step.node; result < step.graph.next(step.node); ++result)
    step.frame[result].depth = met->depth + (step.op == Op::CopyToReg ? 0 : 1);
  Data results = met->results;
  if (step.machine.isAfter())
    for (Datum &result : results)
      result = Machine::inherited(std::move(result));
  return results;
}

Datum asCount(Machine &machine, const Datum &number) {
  const uint32_t bits = std::max(128U, machine.model.addressRegisterBits);
  if (number.type.isVector() ||
      (number.type.bits() > bits && !number.lanes[0].bits.fits(bits, /*isSigned=*/false).surely()))
    return number;
  return {Type::integer(bits), {machine.resize(number.lanes[0], bits, Fill::Zero)}};
}

void evaluateOpaque(const Step &step) {
  const Graph &graph = step.graph;
  if (const RoutineSite *site = step.plan.routine(step.node))
    return evaluateRoutine(step, *site);
  const auto &described = step.machine.model.lanewiseNodes;
  if (const auto own = described.find(nodeName(graph, step.node)); own != described.end())
    return evaluateOwnNode(step, own->second);

  if (isJump(graph, step.node))
    return evaluateBranch(step, Lane(Bits::of(1, 1)));
  if (standsAlone(step))
    return;

  Event event{.name = describe(graph, step.node), .signature = step.plan.signature(step.node)};
  const bool onlyLoads =
      step.machine.trial.byLLVM && reachOf(graph, step.node) == Reach::Loads &&
      !llvm::StringRef(graph.text(graph.foreign(step.node).detail)).contains("volatile");
  event.mayVanish = onlyLoads || !step.plan.isAwaited(step.node);
  const OpaqueForm form = opaqueFormOf(nodeName(graph, step.node));
  event.inLowBits = form == OpaqueForm::UsesLowBits;
  for (const Value operand : step.operands)
    if (graph.type(operand).isData() && !isFixedOperand(graph, operand))
      event.operands.push_back(form == OpaqueForm::TakesCounts
                                   ? asCount(step.machine, step.frame[operand])
                                   : step.frame[operand]);
  SmallVector<Value, 2> given;
  SmallVector<Hint, 2> hints;
  for (Value result = step.node; result < graph.next(step.node); ++result) {
    event.isEffect |= graph.type(result).kind() == Kind::Chain;
    if (graph.type(result).isData()) {
      event.results.push_back({graph.type(result)});
      given.push_back(result);
      hints.push_back(hintOf(step, result));
    }
  }
  // A dump is one block, which says nothing of what follows a call.
  event.mayEndProgram = event.isEffect && !event.mayVanish && form == OpaqueForm::Unknown &&
                        !step.machine.program.entry.isDump;
  if (form == OpaqueForm::GivesLimbs && isCounter(event.results))
    return readCounter(step, std::move(event), given);
  const Data results = happen(step, std::move(event), hints);
  for (const auto [result, datum] : llvm::zip(given, results)) {
    const Piece all{.whole = datum.type, .lanes = datum.type.lanes(), .bits = datum.type.bits()};
    step.frame[result] = datum.type == graph.type(result)
                             ? datum
                             : takePiece(step.machine, datum, all, graph.type(result));
  }
}

} // namespace lanefit::eval
