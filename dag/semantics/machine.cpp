// A run's undefined bits, booleans, inputs and ways of ending.
#include "dag/semantics/machine.h"

namespace lanefit::eval {

namespace {

/// Every plain load and store has an `undef` leaf for the offset that it lacks.
bool isUsedAsData(const Place &place) {
  return place.plan == nullptr || place.node == NoValue || place.plan->uses(place.node) != 0;
}

} // namespace

void placeSlots(Trial &trial, const Program &program, bool isNew) {
  for (const Program::Slot &entry : program.slots) {
    const StackSlot &slot = entry.slot;
    (void)trial.stack.place({entry.owner, 0, program.slotNumber({entry.owner, entry.index})},
                            {.size = slot.size * (slot.scalable ? trial.vscale : 1),
                             .align = uint64_t{1} << slot.alignLog2,
                             .isSized = slot.size != 0,
                             .isNew = isNew,
                             .isPrivate = isNew || entry.isPrivate,
                             .isPool = !entry.contents.empty()},
                            entry.pointer);
  }
  placeGlobals(trial, program, isNew);
}

Machine::Machine(const Program &program, const DataModel &model, Trial &trial, Domain &domain,
                 std::deque<Frame> &frames, const Machine *before)
    : program(program), model(model), trial(trial), domain(domain), memory(domain.memory()),
      before(before), rounding(trial.rounding), frames(frames) {
  hasUnsureEffects = trial.unknowns != nullptr && trial.unknowns->hideEffects;
  if (isAfter()) {
    record.eventMet.resize(before->record.events.size());
    record.progress.resize(before->record.ordered.size());
  }
}

Stack::Key Machine::slotKey(int64_t index) const {
  const uint32_t owner = program.frameOwner(*calls.back());
  return {owner, llvm::count(calls, calls.back()) - 1, program.slotNumber({owner, index})};
}

Lane Machine::poisonIf(Flag when, Lane lane) const {
  skippedPoison |= !makesPoison && when.maybe();
  if (when.never() || !makesPoison)
    return lane;
  lane.vague = lane.vague | Bits::spread(when, lane.width());
  lane.poison = lane.poison || (when && !isAfter());
  return lane;
}

Lane Machine::undef(Type type) {
  madeUndef |= !isAfter() && isUsedAsData(place);
  return isAfter() ? Lane(junk(type)) : Lane(Bits::of(type.bits(), 0), Bits::ones(type.bits()));
}

Lane Machine::undefIf(Flag when, Lane lane, Type type) {
  madeUndef |= when.maybe();
  if (when.never())
    ++junkSites;
  else if (isAfter())
    lane = ite(when, undef(type), lane);
  else
    lane.vague = lane.vague | Bits::spread(when, lane.width());
  return lane;
}

void Machine::loosen(Lane &lane, const Bits &mask) {
  if (mask.isZero().surely()) {
    ++junkSites;
  } else if (isAfter()) {
    lane.bits = (lane.bits & ~mask) | (junk(Type::integer(lane.width())) & mask);
    lane.vague = lane.vague & ~mask;
  } else {
    lane.vague = lane.vague | mask;
    madeUndef = true;
  }
}

Flag Machine::coin(Flag matters) {
  if (isAfter() && matters.maybe())
    return matters && junk(Type::integer(1))[0];
  ++junkSites;
  return false;
}

Lane Machine::either(const Lane &a, const Lane &b) {
  if (isAfter())
    return ite(coin(true), a, b);
  roughenIf(a.bits != b.bits);
  madeUndef = true;
  return {a.bits, a.vague | b.vague | (a.bits ^ b.bits), a.poison || b.poison};
}

Lane Machine::resize(const Lane &lane, unsigned width, Fill fill) {
  if (width <= lane.width())
    return lane.low(width);
  const bool isSigned = fill == Fill::Sign;
  Lane wide(lane.bits.resize(width, isSigned), lane.vague.resize(width, isSigned));
  if (fill == Fill::Any)
    loosen(wide, APInt::getBitsSetFrom(width, lane.width()));
  return poisonIf(lane.poison, std::move(wide));
}

Lane Machine::condition(const Lane &lane, Type type) {
  const Fill contents = model.booleans(type);
  if (lane.width() == 1 || contents == Fill::Any)
    return lane.low(1);
  const Flag breaks = !lane.bits.fits(1, contents == Fill::Sign);
  noteIf(lane.known() && breaks, "a lane breaks the target's boolean contents, which makes poison");
  // A run that makes no poison reads a malformed mask as machines do, by its sign bit.
  const unsigned read = !makesPoison && contents == Fill::Sign ? lane.width() - 1 : 0;
  return poisonIf(!lane.known() || breaks, lane.slice(read, 1));
}

Truth Machine::truth(const Lane &lane, Type type) {
  const Lane bit = condition(lane, type);
  if (sawFloat)
    roughenIf(!bit.known() && !isPoison(bit));
  return {bit.bits[0], !bit.known(), isPoison(bit)};
}

Datum Machine::sample(std::string_view name, Type type, const Hint &hint) {
  if (trial.given != nullptr)
    if (const auto found = trial.given->find(name);
        found != trial.given->end() && found->second.type == type)
      return found->second;
  Datum datum{type};
  domain.input(type, lanes(type), hint, datum.lanes);
  return datum;
}

Datum Machine::sampleOrPoison(std::string_view name, Type type, const Hint &hint) {
  Datum datum = sample(name, type, hint);
  if (trial.isAlone || program.entry.isDump)
    return datum;
  SmallVector<Lane, 4> marks;
  domain.input(Type::integer(1), datum.lanes.size(), {.use = Use::Poison}, marks);
  for (auto [lane, mark] : llvm::zip(datum.lanes, marks))
    lane = poisonIf(mark.bits[0], std::move(lane));
  return datum;
}

Datum Machine::inherited(Datum datum) {
  for (Lane &lane : datum.lanes)
    lane.poison = false;
  return datum;
}

Datum Machine::input(std::string_view name, uint32_t depth, Type type, const Hint &hint) {
  const uint64_t key = keyOf(name, depth);
  const auto &first = isAfter() ? before->inputs : inputs;
  const auto found = first.find(key);
  const bool isNew = found == first.end();
  if (isNew && !inputs[key].datum.type)
    inputs[key] = {std::string(name), sample(name, type, hint)};
  const Datum &datum = isNew ? inputs[key].datum : found->second.datum;
  if (isSame(withoutPointers(datum.type), withoutPointers(type)))
    return {type, datum.lanes};
  giveUp(llvm::Twine(name) + " is read as both " + datum.type.str() + " and " + type.str());
  return sample(name, type, hint);
}

std::optional<uint64_t> Machine::settle(const Bits &count) {
  if (count.isNumber())
    return count.number().getLimitedValue();
  giveUp("a size or a mode depends on the inputs");
  return std::nullopt;
}

std::string Machine::here() const {
  return place.plan == nullptr || place.node >= place.plan->graph.size()
             ? ""
             : describe(place.plan->graph, place.node) + ": ";
}

void Machine::end(Stop how, const std::string &why) {
  if (stopped())
    return;
  stop = how;
  reason = here() + why;
}

Enabled::Enabled(Machine &machine, const Datum *mask, const Datum *length, size_t lanes)
    : length(Bits::of(64, lanes)), machine(machine), mask(mask), hasLength(length != nullptr) {
  if (length == nullptr)
    return;
  const Lane &count = length->lanes[0];
  const auto why = [&] {
    return "the length is " + format(*length) + ", with " + std::to_string(lanes) + " lanes";
  };
  machine.trapIfOpen(!count.known(), why);
  machine.trapIf(!count.bits.below(lanes + 1), why);
  this->length = count.bits.zext(64);
}

Enabled Enabled::trailing(const Step &step, size_t lanes) {
  const size_t count = step.operands.size();
  return {step.machine, &step.in(count - 2), &step.in(count - 1), lanes};
}

Truth Enabled::operator[](size_t lane) const {
  const Flag within = hasLength ? !length.below(lane + 1) : true;
  if (mask == nullptr || within.never())
    return {within};
  // LLVM lets a wide mask lose all but its sign, where the machine reads no more.
  const Lane &held = mask->lanes[lane];
  const Truth bit = machine.trial.byLLVM && machine.model.booleans(mask->type) == Fill::Sign
                        ? machine.truth(held.slice(held.width() - 1, 1), mask->type.asBool())
                        : machine.truth(held, mask->type);
  return {within && bit.value, within && bit.unknown, within && bit.poison};
}

} // namespace lanefit::eval
