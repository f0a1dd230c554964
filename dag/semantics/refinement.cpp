#include "dag/semantics/refinement.h"

#include "dag/semantics/access.h"
#include "dag/semantics/sequence.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/SaveAndRestore.h"

#include <array>

namespace lanefit::eval {
namespace {

Lane sumOfLanes(const Datum &datum, bool trustBits) {
  // The sum of pairs is that of all their halves.
  const Type type = isPair(datum.type) ? Type::f64() : datum.type.element();
  SmallVector<Lane, 16> terms;
  reinterpret(datum.lanes, type.bits(), /*bigEndian=*/false, terms);
  Bits sum = terms[0].bits;
  for (const Lane &term : llvm::drop_begin(terms))
    sum =
        type.isFloat() ? perform({Op::FAdd, type, type}, {sum, term.bits}).value : sum + term.bits;
  if (type.isFloat())
    sum = ite(Float(sum, type).isZero(), Bits::of(type.bits(), 0), sum);
  Flag known = true;
  for (const Lane &lane : datum.lanes)
    known = known && (trustBits || lane.known());
  return {sum.zext(datum.type.bits()), Bits::spread(!known, datum.type.bits())};
}

Match matchSums(const Datum &before, const Datum &after) {
  return match(sumOfLanes(before, true), sumOfLanes(after, after.onlySum));
}

std::string formatAfter(const Lane &lane, Type type, bool bigEndian = false) {
  if (lane.vague.isOnes().surely())
    return "poison";
  return format(lane, type, bigEndian) + (lane.known().surely() ? "" : " (partly poison)");
}

void noteCompared(Machine &machine, const Lane &before) {
  (before.vague.isOnes().surely() ? machine.sawUndefined : machine.compared) = true;
}

/// Where the first run only approximates what it may give, a proof accepts just the one value that
/// it surely may.
void doubtRough(Machine &machine, const Lane &before, const Lane &after) {
  const Machine &first = *machine.before;
  if (!machine.domain.isSymbolic() || first.rough.never())
    return;
  const Flag differs = before.bits != after.bits;
  machine.doubtIf(
      ite(before.poison, first.roughPoison && (differs || !after.known()), first.rough && differs));
}

/// A frozen value is never poison. For undef, LLVM itself often gives poison.
template <typename What>
void checkPoisonForUndef(Machine &machine, Flag when, const What &what) {
  const auto said = [&](const char *state) {
    return (llvm::Twine(what()) + " is poison where it was " + state).str();
  };
  if (machine.before->hasFrozen && !machine.before->madeUndef)
    return machine.trapIf(when, [&] { return said("frozen"); });
  machine.warnIf(when, [&] { return said("only undefined"); });
  if (!machine.trial.strict && machine.before->madeUndef)
    machine.doubtIf(when);
}

void compareOutputs(Machine &after) {
  for (const auto &[key, wanted] : after.before->outputs) {
    const bool isBranch = wanted.name == NextBlock;
    if (isBranch && after.trial.unknowns != nullptr && after.trial.unknowns->hideBranch)
      continue;
    const auto found = after.outputs.find(key);
    after.isExcused = false;
    if (found == after.outputs.end())
      return after.trap(wanted.name + " is no longer set");
    if (!after.isSame(found->second.datum.type, wanted.datum.type))
      return after.giveUp(wanted.name + " has another type, and nothing says how it is laid out");
    const bool hadCompared = after.compared;
    requireRefinement(after, wanted.name, wanted.datum, found->second.datum);
    // A jump that depends on no input says nothing of whether these inputs were good ones.
    if (isBranch && !after.before->hasBranched)
      after.compared = hadCompared;
  }
  for (const auto &[key, given] : after.outputs)
    if (const auto wanted = after.before->outputs.find(key); wanted == after.before->outputs.end())
      after.giveUp(given.name + " is set only after");
}

/// Compares what the first run wrote up to the end of the present era.
void compareMemory(Machine &after, bool withStack) {
  const std::vector<Write> &writes = after.before->record.writes;
  SmallVector<Lane, 16> wanted;
  for (size_t &next = after.record.writesSeen;
       next < writes.size() && writes[next].span.era <= after.era && !after.stopped(); ++next) {
    const Machine::Guard observed(after, withStack || !writes[next].isTemporary);
    if (after.guard.never())
      continue;
    wanted.clear();
    after.before->memory.read(writes[next].span, wanted);
    requireMemory(after, writes[next], wanted);
  }
}

void compareEnvironment(Machine &after) {
  const Machine &before = *after.before;
  const Bits added = after.raised & ~(before.raised | before.mayRaise);
  after.trapIf(!added.isZero(),
               [&] { return "the exception " + exceptionNames(added) + " is raised only after"; });
  const Bits lost = before.raised & ~(after.raised | after.mayRaise);
  after.trapIf(!lost.isZero(),
               [&] { return "the exception " + exceptionNames(lost) + " is raised only before"; });
  if (before.rounding != after.rounding)
    after.trap("the rounding mode ends up different");
  after.compared |= !before.raised.isZero().surely();
}

} // namespace

Difference compare(const Datum &before, const Datum &after) {
  if (before.onlySum)
    return {matchSums(before, after).differs};
  Difference found;
  for (; found.lane < before.lanes.size(); ++found.lane) {
    found.differs =
        found.differs || match(before.lanes[found.lane], after.lanes[found.lane]).differs;
    if (found.differs.surely())
      break;
  }
  return found;
}

std::string explain(const Datum &before, const Datum &after, size_t lane, bool bigEndian) {
  const Type type = before.type;
  if (before.onlySum)
    return "has lanes that sum to " + format(sumOfLanes(before, true), type) + " before and " +
           formatAfter(sumOfLanes(after, false), type) + " after";
  return (type.isVector() ? "lane " + std::to_string(lane) + " is " : "is ") +
         format(before.lanes[lane], type, bigEndian) + " before and " +
         formatAfter(after.lanes[lane], type, bigEndian) + " after";
}

void requireRefinement(Machine &machine, const llvm::Twine &what, const Datum &before,
                       const Datum &after) {
  const llvm::SaveAndRestore excuse(machine.isExcused,
                                    machine.isExcused || before.isUnsure || after.isUnsure);
  machine.compared |= before.onlySum;
  Flag poisonForUndef;
  for (size_t i = 0; i < (before.onlySum ? 1 : before.lanes.size()); ++i) {
    const Match found =
        before.onlySum ? matchSums(before, after) : match(before.lanes[i], after.lanes[i]);
    machine.trapIf(found.differs, [&] {
      return what.str() + " " + explain(before, after, i, machine.model.bigEndian);
    });
    poisonForUndef = poisonForUndef || found.poisonForUndef;
    noteCompared(machine, before.lanes[i]);
    if (!before.onlySum)
      doubtRough(machine, before.lanes[i], after.lanes[i]);
  }
  checkPoisonForUndef(machine, poisonForUndef, [&] { return what.str(); });
}

void requireBytes(Machine &machine, const Span &span, ArrayRef<Lane> before, ArrayRef<Lane> after) {
  for (size_t i = 0; i < before.size(); ++i) {
    const llvm::SaveAndRestore excuse(
        machine.isExcused, machine.effectsAreUnsure() || holdsUnsure(machine, span.byte(i)) ||
                               holdsUnsure(*machine.before, span.byte(i)));
    const Match found = match(before[i], after[i]);
    noteCompared(machine, before[i]);
    doubtRough(machine, before[i], after[i]);
    checkPoisonForUndef(machine, found.poisonForUndef, [] { return std::string("a stored byte"); });
    machine.trapIf(found.differs, [&] {
      const Type byte = Type::integer(8);
      const bool isStored = machine.memory.isMarked(span.byte(i), Written).surely();
      return "the byte at " + formatAddress(span.address + i) + " is " + format(before[i], byte) +
             " before and " + (isStored ? formatAfter(after[i], byte) : "not stored") + " after";
    });
  }
}

void requireMemory(Machine &machine, const Write &write, ArrayRef<Lane> before) {
  const Machine::Guard happened(machine, write.when);
  SmallVector<Lane, 16> given;
  machine.memory.read(write.span, given);
  requireBytes(machine, write.span, before, given);
}

void endEra(Machine &machine) {
  if (machine.isAfter()) {
    checkRaces(machine, {}, /*writes=*/true);
    compareMemory(machine, /*withStack=*/true);
  } else {
    machine.record.writesSeen = machine.record.writes.size();
  }
  ++machine.era;
}

void compareRuns(Machine &after) {
  compareOutputs(after);
  after.isExcused = after.effectsAreUnsure();
  compareMemory(after, /*withStack=*/false);
  for (const auto [event, met] : llvm::zip(after.before->record.events, after.record.eventMet))
    if (event.isEffect && !event.mayVanish && !met)
      after.trap(event.name + " no longer happens");
  finishSequence(after);
  compareEnvironment(after);
}

std::string exceptionNames(const Bits &raised) {
  static constexpr std::array<std::pair<unsigned, const char *>, 5> Names{
      {{APFloat::opInvalidOp, "invalid"},
       {APFloat::opDivByZero, "divide-by-zero"},
       {APFloat::opOverflow, "overflow"},
       {APFloat::opUnderflow, "underflow"},
       {APFloat::opInexact, "inexact"}}};
  SmallVector<llvm::StringRef> names;
  for (const auto &[flag, name] : Names)
    if ((raised.number().getZExtValue() & flag) != 0)
      names.push_back(name);
  return llvm::join(names, ", ");
}

} // namespace lanefit::eval
