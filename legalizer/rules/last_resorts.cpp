#include "legalizer/values/last_resorts.h"

#include "legalizer/rules/scalable/scalable.h"

#include "llvm/Support/MathExtras.h"

namespace lanefit {

Val reloadAs(Builder &b, Type slot, llvm::ArrayRef<Val> written, Type type, uint64_t at) {
  const Scope scope(b);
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

Val joinInMemory(Builder &b, Type type, llvm::ArrayRef<Run> runs, uint32_t lanes) {
  const Type index = type.isScalable() ? b.model.indexType : slotOffsetType(b);
  const auto place = [&](uint32_t lane) { return b.scaled(index, type, lane); };
  LaneArray all(b, b.undef(type), lanes, lanes);
  bool hasUndef = false;
  for (uint32_t position = 0; const Run &each : runs) {
    const Val source = each.source;
    hasUndef = hasUndef || (source && scalable::isUndef(b, source));
    if (source && each.count != 0 && !scalable::isUndef(b, source)) {
      LaneArray from(b, source, lanes, lanes);
      const auto byChunks = [&] {
        LaneArray to = all;
        const Val run = from.whole(type.withLanes(each.count), place(each.first));
        for (uint32_t done = 0; const Val chunk : b.chunks(run, lanes))
          to.set(place(position + std::exchange(done, done + lanes)), chunk);
        return to.chain;
      };
      // The chunks may be too misaligned to be stored whole.
      const auto copyLane = [&](Val lane, llvm::ArrayRef<Val> state) {
        LaneArray to = all;
        to.chain = state[0];
        to.set(b.add(place(position), lane), from.get(b.add(place(each.first), lane)));
        return Vals{to.chain};
      };
      all.chain = b.unrollOrLoop({source.type, source.type}, byChunks, [&] {
        return b.repeat(place(each.count), all.chain, copyLane)[0];
      });
    }
    position += each.count;
  }
  return hasUndef ? b.freeze(all.whole(type)) : all.whole(type);
}

Val fillEachLane(Builder &b, Type type, Val source, Fill fill) {
  return scalable::fromEachLane(b, type, [&](Val index) {
    if (!source.type.isVector())
      return source;
    return b.resize(scalable::extractElement(b, source, index), type.bits(), fill);
  });
}

} // namespace lanefit
