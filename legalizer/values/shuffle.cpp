// One shuffle of legal vectors, in the forms that the target has.
#include "dag/simd.h"
#include "legalizer/values/collect.h"
#include "targets/support.h"

namespace lanefit {
namespace {

using Mask = llvm::SmallVector<int32_t, 32>;

Val nodeIfHad(Builder &b, Val x, Val y, llvm::ArrayRef<int32_t> mask) {
  if (!hasShuffle(b.target, x.type, mask))
    return {};
  return {x.type, b.addNode({Op::VectorShuffle, x.type, {b.value(x), b.value(y)}, packMask(mask)})};
}

/// The same shuffle with its operands exchanged, or with one of them given twice.
Val rearranged(Builder &b, Val x, Val y, llvm::ArrayRef<int32_t> mask) {
  const auto lanes = static_cast<int32_t>(mask.size());
  Mask other(mask);
  for (int32_t &lane : other)
    lane = lane < 0 ? lane : (lane + lanes) % (2 * lanes);
  if (const Val exchanged = nodeIfHad(b, y, x, other))
    return exchanged;
  if (any_of(mask, [&](int32_t lane) { return lane >= lanes; }))
    return {};
  // A zip takes every second lane from its second operand, and an unzip its upper half.
  for (const bool zips : {true, false}) {
    for (int32_t i = 0; i < lanes; ++i)
      other[i] = mask[i] + (mask[i] >= 0 && (zips ? i % 2 == 1 : 2 * i >= lanes) ? lanes : 0);
    if (const Val doubled = nodeIfHad(b, x, x, other))
      return doubled;
  }
  return {};
}

/// Moves pairs of lanes as one. They are frozen, so that neither catches the other's poison.
Val inPairs(Builder &b, Val x, Val y, llvm::ArrayRef<int32_t> mask) {
  const Type wide = widerLanes(x.type);
  if (mask.size() % 2 != 0 || x.type.isBool() || x.type.isPointer() ||
      !b.has(Op::VectorShuffle, wide))
    return {};
  Mask pairs;
  for (size_t i = 0; i < mask.size(); i += 2) {
    const int32_t pair = std::max(mask[i], mask[i + 1]) / 2;
    if ((mask[i] >= 0 && mask[i] != 2 * pair) ||
        (mask[i + 1] >= 0 && mask[i + 1] != (2 * pair) + 1))
      return {};
    pairs.push_back(mask[i] < 0 && mask[i + 1] < 0 ? -1 : pair);
  }
  const Val first = bitcastRegister(b, b.freeze(x), wide);
  const Val moved = shuffleRegisters(b, first, bitcastRegister(b, b.freeze(y), wide), pairs);
  return moved ? bitcastRegister(b, moved, x.type) : moved;
}

/// Brings the lanes of each operand to their places, and selects between the two.
Val byBlending(Builder &b, Val x, Val y, llvm::ArrayRef<int32_t> mask) {
  const Type type = x.type;
  const auto lanes = static_cast<int32_t>(mask.size());
  if (!b.features(type)[feature::OneSourceShuffle] || type.isPointer() || type.isBool())
    return {};
  std::array<Mask, 2> masks{Mask(lanes, -1), Mask(lanes, -1)};
  Vals fromSecond;
  for (int32_t i = 0; i < lanes; ++i) {
    masks[mask[i] >= lanes ? 1 : 0][i] = mask[i] % lanes;
    fromSecond.push_back(b.constant(Type::integer(1), mask[i] >= lanes ? -1 : 0));
  }
  const Val first = nodeIfHad(b, x, b.undef(type), masks[0]);
  const Val second = nodeIfHad(b, y, b.undef(type), masks[1]);
  const Val chosen = b.select(b.fromChunks(type.asBool(), fromSecond), second, first);
  // A select that went lane by lane is no help: joining its lanes would be this shuffle again.
  return chosen.isChunked() ? Val{} : b.held(b.value(chosen));
}

} // namespace

Val shuffleRegisters(Builder &b, Val x, Val y, llvm::ArrayRef<int32_t> mask) {
  if (const Val direct = nodeIfHad(b, x, y, mask))
    return direct;
  if (const Val other = rearranged(b, x, y, mask))
    return other;
  if (const Val paired = inPairs(b, x, y, mask))
    return paired;
  return byBlending(b, x, y, mask);
}

} // namespace lanefit
