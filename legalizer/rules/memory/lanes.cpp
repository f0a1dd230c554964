// Vector moves as one scalar access for each lane, on a condition where the lane has one.
#include "legalizer/rules/memory/move.h"
#include "legalizer/rules/scalable/slot.h"

#include <algorithm>

namespace lanefit::memory {
namespace {

/// A scalable vector is unrolled to its greatest length only if that is no more than this.
constexpr uint64_t MostScalableLanes = 1U << 14;

uint32_t mostLanes(Builder &b, Type type) {
  if (!type.isScalable())
    return type.lanes();
  const uint64_t most = uint64_t{type.lanes()} * b.model.maxVScale;
  if (most > MostScalableLanes)
    b.refuse("it needs a loop over up to " + llvm::Twine(most) + " lanes of " + type.str(),
             "the target has no masked, strided or gathering access that fits");
  return static_cast<uint32_t>(most);
}

} // namespace

LaneWalk::LaneWalk(Builder &b, const Move &move)
    : b(b), whole(move), lane(move), length(move.length), count(mostLanes(b, move.type)) {
  lane.reshape(Type());
  lane.length = lane.index = lane.stride = {};
  if (move.mem.compressed)
    keepAligned(lane.mem, move.laneBytes());
  if (move.mem.compressed || !move.isContiguous())
    forgetPlace(lane.mem);
  if (!length && move.type.isScalable())
    length = b.scaled(b.model.indexType, move.type, move.type.lanes());
  if (!move.index)
    return;
  if (move.index.type.isPointer() && b.isZero(toInteger(b, move.address))) {
    places = move.index;
    return;
  }
  places = laneOffsets(b, move);
  if (!move.address.type.isPointer())
    places = b.add(places, b.splat(places.type, move.address));
}

void LaneWalk::findAddress() {
  if (places) {
    const Val found = laneOf(places);
    const bool isOffset = whole.address.type.isPointer() && !found.type.isPointer();
    lane.address = isOffset ? b.offset(whole.address, found) : found;
  } else if (position == 0) {
    return;
  } else if (whole.stride) {
    lane.address = b.offset(lane.address, b.sext(whole.stride, whole.address.type.bits()));
  } else if (whole.mem.compressed) {
    const Val after = b.offset(lane.address, static_cast<int64_t>(whole.laneBytes()));
    lane.address = b.select(lane.mask, after, lane.address);
  } else {
    place(b, lane, whole, position * whole.laneBytes());
  }
}

void LaneWalk::findCondition() {
  lane.mask = whole.mask ? laneOf(whole.mask) : Val{};
  if (!length)
    return;
  const Val no = b.constant(Type::integer(1), 0);
  const uint32_t bits = length.type.bits();
  if (bits < 32 && position >> bits != 0) {
    lane.mask = no;
    return;
  }
  const Val below = b.compare(Cond::UGT, length, b.constant(length.type, position));
  lane.mask = lane.mask ? b.select(below, lane.mask, no) : below;
}

Move &LaneWalk::next() {
  findAddress();
  findCondition();
  if (whole.data)
    lane.data = laneOf(whole.data);
  ++position;
  return lane;
}

Loaded moveEachLane(Builder &b, const Move &move) {
  if (b.chunkLanes(move.type) != Builder::Scalars &&
      (move.isPredicated() || !move.isContiguous() || move.type.isScalable()))
    b.remark(Remark::Cost::Unrolled, "the target has no vector access of this kind and type");
  LaneWalk walk(b, move);
  Results results;
  for (uint32_t i = 0; i < walk.size(); ++i) {
    Move &lane = walk.next();
    if (move.isOrdered() && i != 0)
      lane.chain = results.chains.pop_back_val();
    results.add(perform(b, lane));
  }
  // Disabled lanes leave the chain as it was.
  const auto *kept = std::remove(results.chains.begin() + 1, results.chains.end(), move.chain);
  results.chains.erase(kept, results.chains.end());
  if (move.type.isScalable() && !move.isStore)
    return {scalable::fromScalars(b, move.type, results.values), b.join(results.chains)};
  return results.asChunks(b, move);
}

} // namespace lanefit::memory
