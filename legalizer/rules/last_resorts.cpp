#include "legalizer/values/last_resorts.h"

#include "legalizer/rules/access.h"
#include "legalizer/rules/scalable/registers.h"
#include "legalizer/rules/scalable/scalable.h"

#include "llvm/Support/MathExtras.h"

namespace lanefit {

Val reloadAs(Builder &b, Type slot, llvm::ArrayRef<Val> written, Type type, uint64_t at) {
  b.remark(Remark::Cost::ThroughStack, "no instruction moves bits between these registers");
  const auto align = std::min<uint64_t>(llvm::PowerOf2Ceil(slot.storeBytes()), b.model.stackAlign);
  const Val address = b.stackSlot(slot.storeBytes(), align, slot.isScalable());
  const auto place = [&](Type accessed, uint64_t offset) {
    const Val chain = b.entry();
    const MemAccess mem = slotAccess(b, accessed, llvm::MinAlign(align, offset));
    return Access{chain, b.offset(address, static_cast<int64_t>(offset)), mem};
  };
  Vals stores;
  for (const Val &value : written)
    stores.push_back(store(b, value, place(value.type, stores.size() * value.type.storeBytes())));
  Access access = place(type, at);
  access.chain = b.join(stores);
  return load(b, type, access).value;
}

Val bitcastInLoop(Builder &b, Val x, Type type) {
  const LaneSlot::Place slot = LaneSlot(b, withLaneCount(b, type.withBits(8), type.storeBytes()),
                                        "a loop reaches the bits by their number")
                                   .start();
  // Only an access under a mask takes such lanes one at a time.
  const auto access = [&](Type moved, Val chain) {
    const Val mask = sharesBytes(moved) ? b.constant(moved.asBool(), 1) : Val{};
    return Access{chain, slot.address, slotAccess(b, moved, slot.align), mask};
  };
  return load(b, type, access(type, store(b, x, access(x.type, b.entry())))).value;
}

Val fillEachLane(Builder &b, Type type, Val source, Fill fill) {
  return scalable::fromEachLane(b, type, [&](Val index) {
    if (!source.type.isVector())
      return source;
    return b.resize(scalable::extractElement(b, source, index), type.bits(), fill);
  });
}

} // namespace lanefit
