// A long value below the target's least alignment. In straight-line code each of its registers is
// put together from pieces; a loop copies the pieces to or from an aligned slot instead.
#include "legalizer/rules/lane_slot.h"
#include "legalizer/rules/memory/move.h"

#include "llvm/Support/MathExtras.h"

namespace lanefit::memory {

uint64_t realigningStep(Builder &b, const Move &move) {
  const uint64_t bytes = move.mem.type.storeBytes();
  const uint64_t wanted =
      std::min<uint64_t>(b.model.leastAlign(b.partOf(move.type)), b.model.stackAlign);
  // Pieces that are at least half a register take no more nodes than the slot would.
  if (4 * move.mem.align() > wanted || bytes < 2 * wanted || move.type.isScalable() || move.mask)
    return 0;
  return llvm::MinAlign(move.mem.align(), bytes);
}

Loaded realign(Builder &b, const Move &move, uint64_t step) {
  const uint64_t bytes = move.mem.type.storeBytes();
  const Type piece = Type::integer(static_cast<uint32_t>(8 * step));
  LaneSlot slot(b, withLaneCount(b, piece, bytes / step), "the value is not aligned in memory");
  Move whole = move;
  whole.chain = slot.chain();
  whole.address = slot.start().address;
  whole.mem = slotAccess(b, move.mem.type, slot.start().align);
  whole.mem.extension = move.mem.extension;
  const Val start = move.isStore ? b.join({move.chain, perform(b, whole).chain}) : move.chain;

  Move outside = move;
  outside.retype(piece, {});
  keepAligned(outside.mem, step);
  forgetPlace(outside.mem);
  const auto copy = [&](Val index, llvm::ArrayRef<Val> state) {
    outside.address =
        b.offset(move.address, times(b, b.zext(index, move.address.type.bits()), step));
    outside.chain = state[0];
    if (!move.isStore) {
      const auto [value, chain] = perform(b, outside);
      return Vals{slot.put(chain, index, value)};
    }
    outside.data = slot.get(state[0], index).value;
    return Vals{perform(b, outside).chain};
  };
  const Val count = b.constant(slotOffsetType(b), bytes / step);
  whole.chain = b.repeat(count, start, copy)[0];
  return {move.isStore ? Val{} : perform(b, whole).value, whole.chain};
}

} // namespace lanefit::memory
