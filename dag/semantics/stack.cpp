#include "dag/semantics/stack.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/MathExtras.h"

#include <algorithm>

namespace lanefit::eval {
namespace {

unsigned spaceLog2Of(Type pointer) { return std::clamp(pointer.bits(), 16U, 32U); }

} // namespace

/// The stack starts a quarter of the way up, clear of the addresses that inputs are given.
uint64_t Stack::firstFree(Type pointer) const {
  return slots.empty() ? uint64_t{1} << (spaceLog2Of(pointer) - 2)
                       : slots.back().base + slots.back().size + 2 * GuardBytes;
}

void Stack::avoid(uint64_t address, uint64_t bytes, Type pointer) {
  if (address + bytes + GuardBytes > firstFree(pointer))
    ceiling = std::min(ceiling, address);
}

const Stack::Slot *Stack::place(Key key, Slot slot, Type pointer) {
  if (const Slot *known = placed.lookup(key))
    return known;
  const unsigned spaceLog2 = spaceLog2Of(pointer);
  if (!slot.isSized) {
    slot.size = uint64_t{1} << std::max(spaceLog2 - 12, 8U);
    slot.align = uint64_t{1} << (spaceLog2 / 2 - 2);
  }
  // An odd multiple of the alignment shows any access that counts on more.
  slot.base = llvm::alignTo(firstFree(pointer), 2 * slot.align) + slot.align;
  if (slot.size >> spaceLog2 != 0 ||
      (slot.base + slot.size) >> std::min(spaceLog2, pointer.bits()) != 0 ||
      slot.base + slot.size + GuardBytes > ceiling)
    return nullptr;
  return placed[key] = &slots.emplace_back(slot);
}

const Stack::Slot *Stack::near(uint64_t address) const {
  if (slots.empty())
    return nullptr;
  const auto found = llvm::partition_point(
      slots, [&](const Slot &slot) { return slot.base + slot.size + GuardBytes <= address; });
  return found != slots.end() && address >= found->base - GuardBytes ? &*found : nullptr;
}

} // namespace lanefit::eval
