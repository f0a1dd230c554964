#include "dag/check/slots.h"

#include "llvm/ADT/MapVector.h"

namespace lanefit::eval {
namespace {

using Slot = Program::Slot;
using Slots = llvm::MapVector<SlotName, const Slot *>;

constexpr size_t MostPairings = 24;

/// Each slot that states its size, in the order of first use.
Slots sizedSlots(const Program &program) {
  Slots slots;
  for (const Slot &entry : program.slots)
    if (entry.slot.size != 0 && entry.owner != PoolOwner)
      slots.insert({{entry.owner, entry.index}, &entry});
  return slots;
}

/// A number that no slot and no `byval` copy has.
int64_t unshared(const Slot &entry) { return entry.index + (int64_t{1} << 40); }

/// Whoever is given the address may count on the size and alignment of the first. A slot that
/// nobody sees is better off with its own.
bool canStandFor(const Slot &late, const Slot &early) {
  const StackSlot &now = late.slot;
  const StackSlot &was = early.slot;
  return late.owner == early.owner && now.scalable == was.scalable &&
         (early.isPrivate ? now.size == was.size && now.alignLog2 == was.alignLog2
                          : now.size >= was.size && now.alignLog2 >= was.alignLog2);
}

/// Zero for slots that are alike, more if their sizes differ, and most if their uses do.
unsigned distance(const Slot &late, const Slot &early) {
  return (late.uses != early.uses ? 2 : 0) + (late.slot.size != early.slot.size ? 1 : 0);
}

std::vector<const Slot *> visibleSlots(const Program &program) {
  std::vector<const Slot *> visible;
  for (const auto &[name, entry] : sizedSlots(program))
    if (!entry->isPrivate)
      visible.push_back(entry);
  return visible;
}

} // namespace

void fixSlotSizes(Program &program, uint32_t vscale) {
  for (Slot &entry : program.slots)
    if (vscale != 0 && std::exchange(entry.slot.scalable, false))
      entry.slot.size *= vscale;
}

SlotNames pairByNumber(const Program &first, const Program &second) {
  const Slots early = sizedSlots(first);
  SlotNames names;
  for (const auto &[name, late] : sizedSlots(second))
    if (const Slot *namesake = early.lookup(name); namesake && !canStandFor(*late, *namesake))
      names[name] = unshared(*late);
  return names;
}

std::vector<SlotNames> otherPairings(const Program &first, const Program &second) {
  const std::vector<const Slot *> early = visibleSlots(first);
  const std::vector<const Slot *> late = visibleSlots(second);
  SlotNames apart;
  for (const auto &[name, entry] : sizedSlots(second))
    apart[name] = unshared(*entry);

  // The first few ways to serve the slots so far. Those of the most similar slots come first.
  std::vector<SlotNames> pairings{apart};
  for (const Slot *wanted : early) {
    std::vector<SlotNames> longer;
    for (const unsigned wantedDistance : {0, 1, 2, 3})
      for (const SlotNames &names : pairings)
        for (const Slot *offered : late)
          if (const SlotName name{offered->owner, offered->index};
              longer.size() < MostPairings && canStandFor(*offered, *wanted) &&
              distance(*offered, *wanted) == wantedDistance &&
              names.lookup(name) == unshared(*offered))
            longer.emplace_back(names)[name] = wanted->index;
    if (!longer.empty())
      pairings = std::move(longer);
  }
  llvm::erase_if(pairings, [&](const SlotNames &names) {
    return llvm::all_of(early, [&](const Slot *entry) {
      const auto found = names.find({entry->owner, entry->index});
      return found != names.end() && found->second == entry->index;
    });
  });
  return pairings;
}

} // namespace lanefit::eval
