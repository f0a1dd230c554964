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

/// The scalar move of the first lane, without its operands.
Move firstLane(const Move &whole) {
  Move lane = whole;
  lane.reshape(Type());
  lane.length = lane.index = lane.stride = {};
  lane.mem.compressed = false;
  if (whole.mem.compressed)
    keepAligned(lane.mem, whole.laneBytes());
  if (whole.mem.compressed || !whole.isContiguous())
    forgetPlace(lane.mem);
  return lane;
}

/// Gives the move of lane `number` its share of the data, the mask and the index.
void takeOperands(Builder &b, Move &lane, const Move &whole, Val number, llvm::ArrayRef<Val> own) {
  lane.data = own[0];
  lane.mask = whole.length ? lanefit::enabledLanes(b, {}, own[1], whole.length, number) : own[1];
  if (!whole.index)
    return;
  Move gather = whole;
  gather.index = own[2];
  lane.address = hasAddresses(b, whole) ? own[2] : b.offset(whole.address, laneOffsets(b, gather));
}

/// The address of the lane after this one, for any move but a gather.
Val nextAddress(Builder &b, const Move &lane, const Move &whole) {
  const Val after = whole.stride ? b.offset(lane.address, whole.stride)
                                 : b.offset(lane.address, static_cast<int64_t>(whole.laneBytes()));
  return whole.mem.compressed ? b.select(lane.mask, after, lane.address) : after;
}

} // namespace

Loaded moveInLoop(Builder &b, const Move &move, LaneRule rule) {
  const auto body = [&](Val index, llvm::ArrayRef<Val> operands, llvm::ArrayRef<Val> state) {
    Move lane = firstLane(withStride(b, move));
    lane.chain = state[0];
    lane.address = state[1];
    takeOperands(b, lane, move, index, operands);
    const auto [value, chain] = rule ? rule(lane, index) : perform(b, lane);
    return Vals{value, chain, move.index ? state[1] : nextAddress(b, lane, move)};
  };
  const Vals results =
      forEachLane(b, move.type, {move.data, move.mask, move.index},
                  move.isStore ? Type() : move.type, {move.chain, move.address}, body);
  return {results[0], results[1]};
}

Loaded moveEachLane(Builder &b, Move move, LaneRule rule) {
  const uint64_t count = mostLanes(b.model, move.type);
  if (move.type.isScalable() && count > MostUnrolledLanes)
    return moveInLoop(b, move, rule);
  if ((move.isPredicated() || !move.isContiguous() || move.type.isScalable()) &&
      b.chunkLanes(move.type) != Builder::Scalars)
    b.remark(Remark::Cost::Unrolled, "the target has no vector access of this kind and type");
  if (move.type.isScalable() && !move.length)
    move.length = laneCount(b, move.type);
  // As much of the addresses as can be is worked out on whole vectors.
  if (move.index && !hasAddresses(b, move)) {
    move.index = laneOffsets(b, move);
    move.mem.scale = 1;
    if (const Type type = move.address.type; !type.isPointer())
      move.index =
          b.add(move.index, b.splat(move.type, std::exchange(move.address, b.constant(type, 0))));
  }
  Move lane = firstLane(move);
  Results results;
  for (uint32_t i = 0; i < count; ++i) {
    if (i != 0 && (move.stride || move.mem.compressed))
      lane.address = nextAddress(b, lane, move);
    else if (i != 0 && !move.index)
      place(b, lane, move, i * move.laneBytes());
    const auto share = [&](Val x) { return x ? b.lane(x, i) : x; };
    if (move.isPredicated() || move.index)
      takeOperands(b, lane, move, b.laneIndex(i),
                   {share(move.data), share(move.mask), share(move.index)});
    else
      lane.data = share(move.data);
    if (move.isOrdered() && i != 0)
      lane.chain = results.takeChain();
    results.add(rule ? rule(lane, {}) : perform(b, lane));
  }
  // Disabled lanes leave the chain as it was.
  const auto *kept = std::remove(results.chains.begin() + 1, results.chains.end(), move.chain.id());
  results.chains.erase(kept, results.chains.end());
  if (move.type.isScalable() && !move.isStore)
    return {scalable::fromScalars(b, move.type, results.values), results.chain(b)};
  return results.asChunks(b, move);
}

} // namespace lanefit::memory
