// Vector moves as one scalar access for each lane, on a condition where the lane has one.
#include "legalizer/rules/memory/move.h"
#include "legalizer/rules/scalable/registers.h"

#include <algorithm>

namespace lanefit::memory {
namespace {

/// Whether the indices of a gather are themselves the addresses.
bool hasAddresses(Builder &b, const Move &move) {
  return move.index.type.isPointer() && b.isZero(toInteger(b, move.address));
}

/// The scalar move of the lane with a run-time number, given its data, mask and index. `cursor` is
/// the address of the next lane of any move but a gather, and is advanced.
Move laneInLoop(Builder &b, const Move &whole, llvm::ArrayRef<Val> operands, Val index,
                Val &cursor) {
  Move lane = whole;
  lane.reshape(Type());
  lane.length = lane.index = lane.stride = {};
  lane.data = operands[0];
  lane.mask = operands[1];
  if (whole.length) {
    const Val below = b.compare(Cond::ULT, index, b.zext(whole.length, index.type.bits()));
    lane.mask = lane.mask ? b.select(below, lane.mask, b.constant(below.type, 0)) : below;
  }
  if (whole.isContiguous())
    keepAligned(lane.mem, whole.laneBytes());
  forgetPlace(lane.mem);

  if (whole.index) {
    Move gather = lane;
    gather.index = operands[2];
    lane.address =
        hasAddresses(b, whole) ? gather.index : b.offset(whole.address, laneOffsets(b, gather));
    return lane;
  }
  lane.address = cursor;
  const Val after = b.offset(cursor, withStride(b, whole).stride);
  cursor = whole.mem.compressed ? b.select(lane.mask, after, cursor) : after;
  return lane;
}

} // namespace

Loaded moveInLoop(Builder &b, const Move &move, LaneRule rule) {
  const auto body = [&](Val index, llvm::ArrayRef<Val> operands, llvm::ArrayRef<Val> state) {
    Val cursor = state[1];
    Move lane = laneInLoop(b, move, operands, index, cursor);
    lane.chain = state[0];
    const auto [value, chain] = rule ? rule(lane, index) : perform(b, lane);
    return Vals{value, chain, cursor};
  };
  const Vals results =
      forEachLane(b, move.type, {move.data, move.mask, move.index},
                  move.isStore ? Type() : move.type, {move.chain, move.address}, body);
  return {results[0], results[1]};
}

LaneWalk::LaneWalk(Builder &b, const Move &move)
    : b(b), whole(move), lane(move), length(move.length), count(mostLanes(b.model, move.type)) {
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
  if (hasAddresses(b, move)) {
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
  if (mustLoop(b, move))
    return moveInLoop(b, move);
  if (b.chunkLanes(move.type) != Builder::Scalars &&
      (move.isPredicated() || !move.isContiguous() || move.type.isScalable()))
    b.remark(Remark::Cost::Unrolled, "the target has no vector access of this kind and type");
  LaneWalk walk(b, move);
  Results results;
  for (uint64_t i = 0; i < walk.size(); ++i) {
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
