// `transfer_read` and `transfer_write`: an address, the bounds as a mask or a length, and a move.
#include "legalizer/rules/memory/move.h"

#include <bit>

namespace lanefit::memory {
namespace {

/// One dimension of the buffer, in elements.
struct Dimension {
  Val size;
  Val stride;
  Val index;
};

bool isKnownInside(Builder &b, const Dimension &last, Type type) {
  const auto size = b.constantOf(last.size);
  const auto index = b.constantOf(last.index);
  return size && index && index->isNonNegative() && index->sle(*size) &&
         (*size - *index).uge(mostLanes(b.model, type));
}

/// Moves the lanes for which `0 <= index + lane < size`. The bounds are clamped to the vector as
/// scalars first, so that the lanes can be compared in a narrow type.
Loaded moveInBounds(Builder &b, Move move, const Dimension &last) {
  const Type number = last.index.type;
  const Val zero = b.constant(number, 0);
  const Val lanes = b.scaled(number, move.type, move.type.lanes());
  const Val size = b.leadingZeros(last.size) != 0 ? last.size : b.op(Op::SMax, last.size, zero);
  const Val start = b.op(Op::SMin, last.index, size);
  const Val end = b.op(Op::UMin, b.sub(size, start), lanes);
  if (b.leadingZeros(last.index) != 0) {
    move.length = end;
    return perform(b, move);
  }

  const Val begin = b.op(Op::UMin, b.neg(b.op(Op::SMin, start, zero)), lanes);
  const auto masked = [&] {
    const uint32_t asData = std::min(std::bit_ceil(move.type.bits()), number.bits());
    const Type narrow = move.type.withBits(std::max(countingBits(b, move.type), asData));
    const auto inLanes = [&](Val x) { return b.splat(narrow, b.zext(x, narrow.bits())); };
    // A lane before `begin` wraps around to a number above any count.
    const Val numbers = b.laneNumbers(narrow);
    const Val shifted = b.sub(numbers, inLanes(begin));
    Move bounded = move;
    bounded.mask = b.compare(Cond::ULT, shifted, inLanes(b.sub(end, begin)));
    return perform(b, bounded);
  };
  // A loop compares the number of each lane, and needs no mask.
  const auto looped = [&] {
    return moveInLoop(b, move, [&](Move lane, Val index) {
      const Val shifted = b.sub(b.zext(index, number.bits()), begin);
      lane.mask = b.compare(Cond::ULT, shifted, b.sub(end, begin));
      return perform(b, lane);
    });
  };
  return unrollOrLoop(b, move, masked, looped);
}

} // namespace

Loaded lowerTransfer(Builder &b, Move move, llvm::ArrayRef<Val> shape) {
  const uint32_t bits = move.address.type.bits();
  Val elements = b.sext(shape[0], bits);
  Dimension last;
  for (size_t i = 1; i + 2 < shape.size(); i += 3) {
    // Addresses wrap, but bounds must see every bit of a size or an index that is wider.
    const uint32_t exact = std::max({bits, shape[i].type.bits(), shape[i + 2].type.bits()});
    last = {b.sext(shape[i], exact), b.sext(shape[i + 1], bits), b.sext(shape[i + 2], exact)};
    elements = b.add(elements, b.mul(b.narrow(last.index, bits), last.stride));
  }

  const uint64_t size = move.laneBytes();
  move.address = b.offset(move.address, times(b, elements, size));
  move.stride = times(b, last.stride, size);
  keepAligned(move.mem, size);
  forgetPlace(move.mem);
  if (!move.isStore)
    move.data = b.splat(move.type, move.data);
  return isKnownInside(b, last, move.type) ? perform(b, move) : moveInBounds(b, move, last);
}

} // namespace lanefit::memory
