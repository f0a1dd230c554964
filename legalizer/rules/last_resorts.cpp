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

Val pickInLoop(Builder &b, Val source, Val places, uint32_t lanes) {
  const Type type = places ? places.type.withElement(source.type) : source.type;
  // Any integer vector can hold a table of bytes.
  Vals tables;
  for (uint32_t shift = 0; places && shift < llvm::Log2_32_Ceil(source.type.lanes() + 1);
       shift += 8)
    tables.push_back(b.narrow(b.srl(places, shift), 8));
  LaneArray from = LaneArray::ofLanes(b, source);
  LaneArray to = LaneArray::ofLanes(b, b.undef(type), lanes);
  const auto body = [&](Val index, llvm::ArrayRef<Val> bytes, llvm::ArrayRef<Val> state) {
    to.chain = state[0];
    to.set(index, from.get(places ? b.fromFields(32, bytes) : index));
    return Vals{to.chain};
  };
  to.chain = forEachLane(b, type, tables, {}, to.chain, body)[0];
  return to.whole(type);
}

Val fillEachLane(Builder &b, Type type, Val source, Fill fill) {
  return scalable::fromEachLane(b, type, [&](Val index) {
    if (!source.type.isVector())
      return source;
    return b.resize(scalable::extractElement(b, source, index), type.bits(), fill);
  });
}

} // namespace lanefit
