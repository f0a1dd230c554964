// Plain vectors that the target holds as scalars. Narrow lanes share an access where that pays.
#include "legalizer/rules/memory/move.h"
#include "legalizer/values/registers.h"

#include "llvm/ADT/STLExtras.h"

#include <bit>

namespace lanefit::memory {
namespace {

Val laneOfWord(Builder &b, Val word, uint32_t i, uint32_t bits) {
  const uint32_t shift = (b.model.bigEndian ? word.type.bits() / bits - 1 - i : i) * bits;
  const bool isTop = shift + bits == word.type.bits();
  return b.narrow(b.srl(word, shift), bits, isTop ? Fill::Zero : Fill::Any);
}

/// The lanes as one integer, if that takes fewer nodes than storing them apart: they are constants,
/// or all the same, or were cut from one word.
Val cheapWord(Builder &b, llvm::ArrayRef<Val> lanes) {
  const auto count = static_cast<uint32_t>(lanes.size());
  const uint32_t bits = lanes[0].type.bits();
  const Type type = Type::integer(count * bits);
  if (all_of(lanes, [&](Val lane) { return b.constantOf(lane).has_value(); }))
    return b.bitcast(b.fromChunks(Type::vector(lanes[0].type, count), lanes), type);
  if (lanes[0] == lanes[1] && llvm::all_equal(lanes)) {
    const llvm::APInt ones = llvm::APInt::getSplat(type.bits(), llvm::APInt(bits, 1));
    return b.mul(b.zext(lanes[0], type.bits()), b.constant(type, ones));
  }
  const Val lowest = b.model.bigEndian ? lanes.back() : lanes.front();
  if (registerOf(b, lowest).bits() < type.bits())
    return {};
  const Val word = b.resize(lowest, type.bits(), Fill::Any);
  // What is cut from an undefined word may fold to anything, which the word itself need not hold.
  if (b.asLazy(word).isLazy())
    return {};
  for (uint32_t i = 0; i < count; ++i)
    if (lanes[i] != laneOfWord(b, word, i, bits))
      return {};
  return word;
}

/// The lanes as one integer, or nothing if they are better stored apart.
Val wordToStore(Builder &b, llvm::ArrayRef<Val> lanes) {
  const Type lane = lanes[0].type;
  if (const Val word = cheapWord(b, lanes); word || canMove(b, lane, true))
    return word;
  const Type vector = Type::vector(lane, static_cast<uint32_t>(lanes.size()));
  return b.bitcast(b.freeze(b.fromChunks(vector, lanes)), integerOf(b, vector.totalBits()));
}

/// How many lanes from `part` on make the widest word that the target can move at once. A load must
/// be one node, since joining several would spread the poison of a lane.
uint32_t lanesInWord(Builder &b, const Move &part, uint32_t left, uint32_t widest) {
  const uint32_t bits = part.type.bits();
  for (uint32_t count = std::bit_floor(std::min(left, widest / bits)); count > 1; count /= 2)
    if (const Type word = Type::integer(count * bits);
        isAligned(b.model, word, part.mem.align()) && (part.isStore || canMove(b, word, false)))
      return count;
  return 1;
}

/// Whether a load for each lane takes no more nodes than cutting the lanes from words. It extends
/// them for nothing.
bool loadsLanesApart(Builder &b, const Move &move) {
  const Type lane = move.type.element();
  return !move.isStore && (move.needsFill || (move.isComputedOn && lane.bits() > 8)) &&
         isAligned(b.model, lane, move.mem.align()) && canMove(b, lane, false);
}

} // namespace

Loaded moveScalars(Builder &b, const Move &move) {
  const uint32_t bits = move.type.bits();
  const uint32_t widest = std::min(b.limbType(Type::integer(bits)).bits(), 32U);
  if (move.changesWidth() || !move.type.isInt() || !llvm::isPowerOf2_64(bits) || bits >= widest ||
      loadsLanesApart(b, move))
    return moveEachLane(b, move);

  const Vals data = move.isStore ? b.chunks(move.data, Builder::Scalars) : Vals{};
  Results results;
  Move part = move;
  for (uint32_t first = 0, count = 0; first < move.type.lanes(); first += count) {
    part.retype(move.type.element(), move.isStore ? data[first] : Val{});
    place(b, part, move, first * move.laneBytes());
    count = lanesInWord(b, part, move.type.lanes() - first, widest);
    if (count > 1 && !move.isStore)
      part.retype(Type::integer(count * bits), {});
    else if (const Val word =
                 count > 1 ? wordToStore(b, llvm::ArrayRef(data).slice(first, count)) : Val{})
      part.retype(word.type, word);
    else
      count = 1;

    const auto [value, chain] = moveScalar(b, part);
    results.chains.push_back(chain.id());
    // A shift would spread the poison of one lane over the others in its word.
    const Val word = value && count > 1 ? b.freeze(value) : value;
    for (uint32_t i = 0; word && i < count; ++i)
      results.values.push_back(count == 1 ? word : laneOfWord(b, word, i, bits));
  }
  return results.asChunks(b, move);
}

} // namespace lanefit::memory
