#include "legalizer/values/last_resorts.h"

#include "legalizer/rules/scalable/scalable.h"

#include "llvm/Support/MathExtras.h"

namespace lanefit {

Val reloadAs(Builder &b, Type slot, llvm::ArrayRef<Val> written, Type type, uint64_t at) {
  const Access all = freshSlot(b, slot, "no instruction moves bits between these registers");
  const auto place = [&](Val chain, Type accessed, uint64_t offset) {
    return Access{chain, b.offset(all.address, static_cast<int64_t>(offset)),
                  slotAccess(b, accessed, llvm::MinAlign(all.mem.align(), offset))};
  };
  Vals stores;
  for (const Val x : written)
    stores.push_back(store(b, x, place(all.chain, x.type, stores.size() * x.type.storeBytes())));
  return load(b, type, place(b.join(stores), type, at)).value;
}

Val bitcastInLoop(Builder &b, Val x, Type type) {
  const Access slot = freshSlot(b, type, "a loop reaches the bits by their number");
  // Only an access under a mask takes such lanes one at a time.
  const auto access = [&](Type moved, Val chain) {
    const Val mask = sharesBytes(moved) ? b.constant(moved.asBool(), 1) : Val{};
    return Access{chain, slot.address, slotAccess(b, moved, slot.mem.align()), mask};
  };
  return load(b, type, access(type, store(b, x, access(x.type, slot.chain)))).value;
}

Val pickInLoop(Builder &b, Val source, Val places, uint32_t lanes) {
  const Type type = places ? places.type.withElement(source.type) : source.type;
  if (places)
    places = b.narrow(places, countingBits(b, source.type));
  LaneArray from = LaneArray::ofLanes(b, source);
  LaneArray to = LaneArray::ofLanes(b, b.undef(type), lanes);
  const auto body = [&](Val index, llvm::ArrayRef<Val> own, llvm::ArrayRef<Val> state) {
    to.chain = state[0];
    to.set(index, from.get(places ? own[0] : index));
    return Vals{to.chain};
  };
  to.chain = forEachLane(b, type, places, {}, to.chain, body)[0];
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
