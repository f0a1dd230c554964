#include "dag/semantics/access.h"

#include "dag/semantics/operation.h"
#include "dag/semantics/refinement.h"
#include "dag/semantics/sequence.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/MathExtras.h"
#include "llvm/Support/SaveAndRestore.h"

namespace lanefit::eval {
namespace {

/// The slot that an address is near. A formula counts as near what its constant summand is near.
const Stack::Slot *slotOf(const Machine &machine, const Bits &address, uint64_t bytes) {
  const uint64_t first =
      address.isNumber() ? address.number().getZExtValue() : address.term()->anchor;
  const Stack::Slot *slot = machine.trial.stack.near(first);
  if (slot == nullptr)
    slot = machine.trial.stack.near(first + bytes - 1);
  return slot != nullptr && slot->isTemporary() ? slot : nullptr;
}

Span spanOf(const Machine &machine, const Stretch &stretch, const Stack::Slot *slot) {
  const bool isPrivate = slot != nullptr && slot->isPrivate;
  return {stretch.address, stretch.bytes(), isPrivate ? PrivateEra : machine.era, stretch.space,
          isPrivate || (slot != nullptr && machine.era == 0 && stretch.address.isNumber())};
}

Flag isMultiple(const Bits &address, uint64_t align) {
  const unsigned zeros = std::min(llvm::Log2_64(align), address.width());
  return zeros == 0 ? true : address.slice(0, zeros).isZero();
}

/// The first byte of a span that lacks a mark.
std::string firstWithout(const Memory &memory, const Span &span, Mark mark) {
  uint64_t i = 0;
  while (i + 1 < span.bytes && memory.isMarked(span.byte(i), mark).surely())
    ++i;
  return formatAddress(span.address + i);
}

} // namespace

Bytes toBytes(ArrayRef<Lane> lanes, bool bigEndian) {
  Bytes bytes;
  if (lanes[0].width() % 8 == 0) {
    reinterpret(lanes, 8, bigEndian, bytes);
    return bytes;
  }
  const Lane whole = joinLanes(lanes, bigEndian);
  Lane padded(Bits::of(llvm::alignTo(whole.width(), 8), 0));
  // A store of nothing but undef may be dropped, so it does not define its padding either.
  padded.vague = Bits::spread(whole.vague.isOnes(), padded.width());
  padded.insert(whole, 0);
  reinterpret(padded, 8, bigEndian, bytes);
  return bytes;
}

Bits addressIn(Machine &machine, const Lane &lane) {
  // A dump from a machine with wider pointers addresses this one's memory by their low bits.
  uint32_t widest = 0;
  for (const auto &[space, bits] : machine.model.pointerBits)
    widest = std::max(widest, std::min(bits, 64U));
  const Lane used = lane.low(std::min(widest, lane.width()));
  machine.trapIfOpen(!used.known(), [&] {
    return machine.isPoison(lane).surely() ? "the address is poison" : "the address is undefined";
  });
  // Memory has at most 64 address bits, and a register that has more must not point beyond it.
  if (const unsigned counted = std::min(machine.model.addressRegisterBits, lane.width());
      counted > used.width()) {
    const Lane above = lane.slice(used.width(), counted - used.width());
    machine.trapIf(!above.known() || !above.bits.isZero(), "the address lies beyond all memory");
  }
  return used.bits;
}

/// Whether the first graph has an unknown load, which may have vouched for an address.
static bool hasHiddenReads(const Machine &machine) {
  return machine.trial.unknowns != nullptr && machine.trial.unknowns->hideReads;
}

void checkAlignment(Machine &machine, const Bits &address, uint64_t claimed, uint64_t needed) {
  if (!machine.isAfter())
    return machine.trapIf(!isMultiple(address, claimed), [&] {
      return formatAddress(address) + " lacks the alignment of " + std::to_string(claimed);
    });
  const llvm::SaveAndRestore excuse(machine.isExcused,
                                    machine.isExcused || hasHiddenReads(machine));
  machine.trapIf(!isMultiple(address, std::max<uint64_t>(needed, 1)), [&] {
    return "the target needs an alignment of " + std::to_string(needed) + ", which " +
           formatAddress(address) + " lacks";
  });
  const auto overstated = [&] {
    return "its alignment of " + std::to_string(claimed) + " is overstated";
  };
  if (machine.trial.byLLVM)
    return machine.trapIf(!isMultiple(address, claimed), overstated);
  machine.warnIf(!isMultiple(address, claimed), overstated);
}

/// A graph promises that the accesses that it leaves unordered do not overlap. The tester holds the
/// second graph to that by running it in several orders. A proof, which runs it in one, asks.
void checkRaces(Machine &machine, const Span &span, bool writes) {
  if (machine.isAfter() && !machine.domain.isSymbolic())
    return;
  SmallVector<Memory::Race, 2> races;
  machine.memory.findRaces(span, writes, machine.guard, machine.place,
                           !machine.isAfter() && machine.trial.onlyChainsOrder, races);
  for (const Memory::Race &race : races) {
    if (machine.isAfter())
      machine.giveUpIf(race.when, "it may overlap an access that is not ordered with it");
    else
      machine.trapIf(race.when, [&] {
        return "it overlaps " + describe(race.other.plan->graph, race.other.node) +
               ", and neither is chained after the other";
      });
  }
}

Access::Access(Machine &machine, const Stretch &stretch, bool writes)
    : machine(machine), stretch(stretch) {
  const Stack::Slot *slot = slotOf(machine, stretch.address, stretch.bytes());
  span = spanOf(machine, stretch, slot);
  // No object straddles the top or the middle of an address space, so offsets never wrap.
  if (!machine.isAfter())
    machine.trapIf(span.address.sign() != (span.address + span.bytes).sign(),
                   "the access wraps around");
  if (slot != nullptr)
    checkBounds(*slot, writes);
  else if (!machine.isAfter() && span.address.isNumber())
    machine.trial.stack.avoid(span.address.number().getZExtValue(), span.bytes,
                              machine.model.pointer(machine.model.stackSpace));
}

void Access::checkBounds(const Stack::Slot &slot, bool writes) {
  const uint64_t word = machine.isAfter()
                            ? std::max<uint64_t>(machine.model.wordBytes, atomicWord(machine.model))
                            : 1;
  const uint64_t unit = std::max(writes ? 1 : slot.align, word);
  const Bits offset = span.address - slot.base;
  // A load may be widened as far as the slot is aligned, and any access to the word around it.
  const uint64_t lead = slot.base % word;
  const uint64_t room = llvm::alignTo(slot.base + slot.size, unit) - slot.base + lead;
  inSlot = span.bytes <= room && (offset + lead).below(room - span.bytes + 1);
  const uint64_t reach = Stack::GuardBytes + span.bytes - 1;
  const Flag isNear = (offset + reach).below(reach + slot.size + Stack::GuardBytes);
  const auto leaves = [&] {
    return "the access of " + std::to_string(span.bytes) + " bytes at offset " +
           std::to_string(offset.number().getSExtValue()) +
           (slot.isGlobal ? " leaves a constant of " : " leaves a stack slot of ") +
           (slot.isSized ? std::to_string(slot.size) : "unknown size");
  };
  if (slot.isPrivate)
    machine.giveUpIf(!isNear || (!slot.isSized && !inSlot), leaves);
  machine.trapIf(isNear && (!inSlot || (slot.isNew && !machine.isAfter())), leaves);
  machine.trapIf(writes && slot.isPool,
                 slot.isGlobal ? "it writes to a constant" : "it writes to a constant pool");
  if (machine.isAfter() && slot.isNew && slot.isSized && !slot.isPool && span.space != AnySpace)
    machine.trapIf(span.space != machine.model.stackSpace,
                   "it is not in the stack's address space");
}

void Access::checkPermission(bool writes) const {
  if (span.era == PrivateEra)
    return;
  const Memory &first = machine.before->memory;
  const Mark mark = !writes ? Readable : stretch.ordering != Ordering::None ? Atomic : Writable;
  Flag allowed = first.isMarked(span, mark);
  if (mark == Atomic && machine.model.mergeBytes != 0)
    allowed = allowed || first.isMarked(span, Merged);
  const llvm::SaveAndRestore excuse(machine.isExcused,
                                    machine.isExcused || (!writes && hasHiddenReads(machine)));
  machine.trapIf(!allowed && !(inSlot && !writes), [&] {
    Span anywhere = span;
    anywhere.space = AnySpace;
    if (first.isMarked(anywhere, mark).surely())
      return "it reaches " + formatAddress(span.address) + " through address space " +
             std::to_string(span.space) + ", and the first graph through another";
    const char *when = machine.before->era != 0 ? " at this point" : "";
    if (!writes)
      return "it reads " + firstWithout(first, anywhere, mark) + ", which might fault" + when;
    return "it writes " + firstWithout(first, anywhere, mark) + ", which is not written " +
           (mark == Atomic ? "atomically before" : "before") + when;
  });
}

/// A target that has no access as narrow as this one needs the words at its two ends.
void Access::permitWords(bool writes, bool isSteady) const {
  const bool isAtomic = stretch.ordering != Ordering::None;
  const uint64_t merged = writes && !isAtomic ? machine.model.mergeBytes : 0;
  const uint64_t plain = machine.model.wordBytes;
  const uint64_t bytes = isAtomic ? atomicWord(machine.model) : std::max(merged, plain);
  if (bytes == 1 || machine.trial.isAlone)
    return;
  // Where merges are atomic, a plain one is right only in a stack slot.
  const bool mayRewrite = writes && (merged == 0 || !inSlot.never());
  const unsigned marks = Readable |
                         (isAtomic     ? Atomic
                          : mayRewrite ? Writable
                                       : 0) |
                         (merged != 0 ? Merged : 0) | (isAtomic && !isSteady ? 0 : Steady) |
                         (stretch.volatility == Volatility::Loose ? Volatile : 0);
  for (const uint64_t end : {uint64_t{0}, span.bytes - 1}) {
    Span word = span;
    word.address =
        (span.address + end) & Bits::ofSigned(span.address.width(), -static_cast<int64_t>(bytes));
    word.bytes = bytes;
    machine.memory.mark(word, marks, machine.guard);
    if (!writes || isAtomic || span.era == PrivateEra)
      continue;
    // The other bytes count as written with what they hold, so that a change to them shows.
    machine.memory.expect(word, Type::integer(8), bytes, {});
    machine.record.writes.push_back({word, machine.guard, inSlot});
  }
}

Bytes Access::read(const Hint &hint, bool isAttempt) {
  Memory &memory = machine.memory;
  checkRaces(machine, span, /*writes=*/false);
  if (machine.isAfter()) {
    checkPermission(/*writes=*/false);
  } else {
    memory.expect(span, stretch.element, stretch.lanes, hint);
    const bool isAtomic = stretch.ordering != Ordering::None;
    memory.mark(span, Readable | (isAtomic ? Atomic : 0) | (isAttempt ? Steady : 0), machine.guard);
    permitWords(/*writes=*/false);
  }
  Bytes bytes;
  memory.read(span, bytes);
  machine.isUnsure |= machine.hasUnsureEffects || holdsUnsure(machine, span);
  machine.madeUndef |= span.startsUndefined;
  machine.work += 2 * span.bytes;
  if (isAttempt && machine.isAfter() && machine.trial.isContended)
    for (uint64_t i = 0; i < span.bytes; ++i) {
      const Memory &first = machine.before->memory;
      if ((first.isMarked(span.byte(i), Atomic) && !first.isMarked(span.byte(i), Steady)).surely())
        bytes[i] = machine.undef(Type::integer(8));
    }
  return bytes;
}

void Access::write(ArrayRef<Lane> bytes) {
  checkRaces(machine, span, /*writes=*/true);
  if (machine.isAfter()) {
    checkPermission(/*writes=*/true);
  } else {
    permitWords(/*writes=*/true);
    // No other thread may change what a plain store writes, and a merge into its words reads that.
    if (machine.model.wordBytes > 1 && stretch.ordering == Ordering::None)
      machine.memory.mark(span, Steady | (machine.model.mergeBytes != 0 ? Merged : 0),
                          machine.guard);
    if (span.era != PrivateEra)
      machine.record.writes.push_back({span, machine.guard, inSlot});
  }
  const unsigned marks = Readable | Written | Writable;
  machine.memory.mark(span, marks | (stretch.ordering != Ordering::None ? Atomic : 0),
                      machine.guard);
  machine.memory.write(span, bytes, machine.guard);
  if (machine.isUnsure && !machine.domain.isSymbolic()) {
    machine.memory.mark(span, Unsure, machine.guard);
    machine.hasStoredUnsure = true;
  }
  machine.work += 2 * span.bytes;
}

void Access::finish(ArrayRef<Lane> old, ArrayRef<Lane> stored, bool compares) const {
  const Volatility volatility = stretch.volatility;
  if (volatility == Volatility::None && stretch.ordering == Ordering::None)
    return;
  if (stretch.ordering == Ordering::None) {
    const bool isLoose = volatility != Volatility::Exact ||
                         (machine.isAfter() && !machine.before->record.looseVolatiles.empty() &&
                          machine.decide(machine.before->memory.isMarked(span, Volatile)));
    if (isLoose && volatility == Volatility::Loose && !machine.isAfter())
      machine.record.looseVolatiles.push_back({span, machine.guard});
    if (isLoose)
      return machine.memory.mark(span, Volatile, machine.guard);
  }
  const bool mayMerge =
      machine.isAfter() && machine.model.mergeBytes == span.bytes &&
      stretch.ordering == Ordering::Monotonic &&
      (span.era == PrivateEra || machine.decide(machine.before->memory.isMarked(span, Merged)));
  if (mayMerge && volatility != Volatility::None)
    machine.memory.mark(span, Volatile, machine.guard);
  // A failure is final only if the rest of the word is as the second run last saw it.
  if (compares && stored.empty() && !machine.isAfter())
    permitWords(/*writes=*/false, /*isSteady=*/true);
  enterSequence(machine, {.span = span,
                          .reads = !old.empty(),
                          .writes = !stored.empty(),
                          .compares = compares,
                          .isVolatile = volatility == Volatility::Exact,
                          .byRoutine = volatility == Volatility::Unsaid,
                          .mayMerge = mayMerge,
                          .ordering = stretch.ordering,
                          .failureOrdering = compares ? stretch.failureOrdering : Ordering::None,
                          .old = old.vec(),
                          .stored = stored.vec()});
}

bool holdsUnsure(const Machine &machine, Span span) {
  span.space = AnySpace;
  for (uint64_t i = 0; machine.hasStoredUnsure && i < span.bytes; ++i)
    if (machine.memory.isMarked(span.byte(i), Unsure).surely())
      return true;
  return false;
}

void forgetSlot(Machine &machine, const Bits &address) {
  const Stack &stack = machine.trial.stack;
  const auto slotAt = [&](const Bits &at) {
    return stack.near(at.isNumber() ? at.number().getZExtValue() : at.term()->anchor);
  };
  const Stack::Slot *slot = slotAt(address);
  const Lane undefined(Bits::of(8, 0), Bits::ones(8));
  for (const Write &write : llvm::reverse(machine.record.writes)) {
    if (slot == nullptr || write.span.era != machine.era)
      break;
    if (slotAt(write.span.address) == slot)
      machine.memory.write(write.span, Bytes(write.span.bytes, undefined), write.when);
  }
}

void permitReading(Machine &machine, const Stretch &stretch, uint64_t bytes) {
  if (machine.isAfter() || bytes <= stretch.bytes())
    return;
  Span span = spanOf(machine, stretch, slotOf(machine, stretch.address, stretch.bytes()));
  span.bytes = bytes;
  machine.memory.mark(span, Readable, machine.guard);
}

void fillPools(Machine &machine) {
  for (const Program::Slot &entry : machine.program.slots) {
    if (entry.contents.empty())
      continue;
    // Undefined bytes of a pool are zeros once they are laid down.
    std::vector<Lane> bytes = entry.contents;
    for (Lane &byte : bytes)
      byte = machine.isAfter() ? Lane(byte.bits) : byte;
    if (const Stack::Slot *slot = machine.trial.stack.find({entry.owner, 0, entry.index}))
      machine.memory.write(
          {Bits::of(std::min(entry.pointer.bits(), 64U), slot->base), bytes.size(), PrivateEra},
          bytes, true);
  }
}

Lane resizeInAccess(Machine &machine, const Lane &lane, Type from, Type to, Fill extension) {
  if (!from.isFloat() || !to.isFloat() || from.element() == to.element())
    return machine.resize(lane, to.bits(), extension);
  const Op op = to.bits() > from.bits() ? Op::FpExtend : Op::FpRound;
  return apply(machine, {.op = op, .type = to, .from = from}, {&lane}).first;
}

void load(Machine &machine, const Stretch &stretch, const Hint &hint, Lanes &out) {
  const unsigned width = stretch.element.bits();
  Access access(machine, stretch, /*writes=*/false);
  if (machine.stopped())
    return out.append(stretch.lanes, machine.poison(width));
  const Bytes bytes = access.read(hint, /*isAttempt=*/true);
  access.finish(bytes, {});

  const bool bigEndian = machine.model.bigEndian;
  if (width % 8 == 0)
    return reinterpret(bytes, width, bigEndian, out);
  const Lane whole = joinLanes(bytes, bigEndian);
  const unsigned used = width * stretch.lanes;
  if (!machine.isAfter())
    machine.trapIf(!whole.vague.isOnes() &&
                       !(whole.bits | whole.vague).fits(used, /*isSigned=*/false),
                   "the bits that pad the value are not zero, so it was not stored as this type");
  reinterpret(whole.low(used), width, bigEndian, out);
}

Lane loadScalar(Machine &machine, const Stretch &stretch, const Hint &hint) {
  SmallVector<Lane, 1> lanes;
  load(machine, stretch, hint, lanes);
  return lanes[0];
}

void store(Machine &machine, const Stretch &stretch, ArrayRef<Lane> lanes) {
  Access access(machine, stretch, /*writes=*/true);
  if (machine.stopped())
    return;
  const Bytes bytes = toBytes(lanes, machine.model.bigEndian);
  access.write(bytes);
  access.finish({}, bytes);
}

} // namespace lanefit::eval
