#include "legalizer/values/regroup.h"

#include "legalizer/values/collect.h"
#include "legalizer/values/permute.h"

#include <bit>
#include <numeric>

namespace lanefit {
namespace {

/// The legal type of `bits` bits in all whose lanes are `element`, or none.
Type registerWith(Builder &b, Type element, uint64_t bits) {
  if (bits % element.bits() != 0 || (element.isBool() && b.target.logicalBooleans))
    return {};
  const Type vector = Type::vector(element, static_cast<uint32_t>(bits / element.bits()));
  if (bits == element.bits() && b.isLegal(element))
    return element;
  return b.isLegal(vector) ? vector : Type();
}

/// Makes each lane from the few source lanes that it overlaps, with one shuffle and one shift of
/// whole vectors for each of them.
Val regroupVectors(Builder &b, Val x, Type type) {
  // A term takes about as many nodes as four lanes do as scalars.
  const uint32_t most = std::clamp(x.type.lanes() / 4, 4U, 10U);
  const uint32_t from = x.type.bits();
  const uint32_t to = type.bits();
  const uint32_t terms = from % to == 0 ? 1 : to % from == 0 ? to / from : (to - 1) / from + 2;
  const Type work = type.withBits(std::max(from, to));
  if (terms > most || type.lanes() < 4 || !hasVectorLayout(b, work))
    return {};
  const auto bySignificance = [isBig = b.model.bigEndian](uint32_t index, uint32_t count) {
    return isBig ? count - 1 - index : index;
  };
  const uint32_t lanes = type.lanes();
  const uint32_t given = x.type.lanes();
  const Type element = work.element();
  const Val zeros = b.constant(x.type, 0);
  Val sum = b.constant(work, 0);
  for (uint32_t term = 0; term < terms; ++term) {
    llvm::SmallVector<int32_t, 64> mask;
    int32_t *const sources = lengthen(mask, lanes);
    const Val shifts = b.makeChunks(work, lanes, [&](uint32_t lane) {
      const int64_t first = int64_t{bySignificance(lane, lanes)} * to;
      const auto source = static_cast<uint32_t>(first / from) + term;
      const int64_t distance = int64_t{source} * from - first;
      const bool overlaps = std::cmp_less(distance, to);
      sources[lane] = static_cast<int32_t>(overlaps ? bySignificance(source, given) : given);
      return b.constant(element, overlaps ? std::abs(distance) : 0);
    });
    const Val picked = b.zext(b.shuffle(x, zeros, mask), work.bits());
    sum = b.bitOr(sum, b.op(term == 0 ? Op::Srl : Op::Shl, picked, shifts));
  }
  return b.narrow(sum, to);
}

/// Bytes are cut from lanes of an odd width through whole words, since each step would otherwise
/// work on a wide lane for every byte. Zero lanes at the end complete the last word.
Val regroupThroughWords(Builder &b, Val x, Type type) {
  const Type word = Type::integer(std::bit_ceil(x.type.bits()));
  if (type.bits() != 8 || x.type.bits() < 16 || x.type.bits() % 8 == 0 ||
      commonSize(b, b.undef(type), word) == 0)
    return {};
  const Type longer = x.type.withLanes(
      llvm::alignTo(x.type.lanes(), word.bits() / std::gcd(word.bits(), x.type.bits())));
  const Val padded = b.emit(Op::InsertSubvector, longer, {b.constant(longer, 0), b.freeze(x)}, 0);
  const Val words = regroupVectors(b, padded, rowOf(word, longer.totalBits()));
  return words ? relength(b, b.bitcast(words, rowOf(type, longer.totalBits())), type.lanes())
               : words;
}

/// Where both kinds of lane are made of whole narrower ones, as `i24` and `i64` are of bytes, one
/// shuffle of those puts them in their places.
Val regroupUnits(Builder &b, Val x, Type type) {
  const uint32_t bits = std::gcd(x.type.bits(), type.bits());
  const Type from = x.type.withBits(std::bit_ceil(x.type.bits()));
  const Type to = type.withBits(std::bit_ceil(type.bits()));
  const Type unit = Type::integer(bits);
  if (bits < 8 || !llvm::isPowerOf2_64(bits) || type.lanes() < 4 ||
      commonSize(b, b.undef(from), unit) == 0 || commonSize(b, b.undef(to), unit) == 0)
    return {};
  const Type units = rowOf(unit, from.totalBits());
  if (!hasVectorLayout(b, units) || !b.has(Op::VectorShuffle, b.layoutOf(units).part))
    return {};
  // The units of a lane come first in its carrier, or last on a big-endian target. The others are
  // given copies of them, which are poison only if the lane is.
  const auto spare = [&](Type lane, Type carrier) {
    return b.model.bigEndian ? (carrier.bits() - lane.bits()) / bits : 0;
  };
  const uint32_t perSource = x.type.bits() / bits;
  const uint32_t perResult = type.bits() / bits;
  llvm::SmallVector<int32_t, 64> mask;
  for (uint32_t lane = 0; lane < type.lanes(); ++lane)
    for (uint32_t i = 0, skipped = spare(type, to); i < to.bits() / bits; ++i) {
      const uint32_t at =
          (lane * perResult) + std::min(std::max(i, skipped) - skipped, perResult - 1);
      mask.push_back(static_cast<int32_t>((at / perSource * (from.bits() / bits)) +
                                          spare(x.type, from) + (at % perSource)));
    }
  const Val row = b.bitcast(b.resize(x, from.bits(), Fill::Any), units);
  return b.narrow(b.bitcast(b.shuffle(row, b.undef(units), mask), to), type.bits());
}

/// For narrow lanes that lie, or are to lie, in wider ones though the target prefers scalars: they
/// are cut from those, or joined into them.
Val regroupThroughWider(Builder &b, Val x, Type type) {
  const Type narrow = x.type.bits() < type.bits() ? x.type : type;
  const Type other = narrow == type ? x.type : type;
  const Type wider = rowOf(Type::integer(16), type.totalBits());
  if (narrow.bits() >= 16 || other.bits() % 16 != 0 || 16 % narrow.bits() != 0 ||
      hasVectorLayout(b, narrow) || lanesToFill(b, narrow) == Builder::Scalars)
    return {};
  if (narrow == type)
    return regroupVectors(b, b.bitcast(x, wider), type);
  const Val joined = regroupVectors(b, x, wider);
  return joined ? b.bitcast(joined, type) : joined;
}

/// For each lane of a mask, a byte with just the bit set that the lane has in memory.
Val bitsInBytes(Builder &b, Type mask) {
  return b.makeChunks(mask.withBits(8), mask.lanes(), [&](uint32_t i) {
    return b.constant(Type::integer(8), 1 << (b.model.bigEndian ? 7 - (i % 8) : i % 8));
  });
}

} // namespace

Type rowOf(Type element, uint64_t bits) {
  if (bits > uint64_t{Type::MaxCount} * element.bits())
    Builder::refuse("a step of it would pass the limit of " + llvm::Twine(Type::MaxCount) +
                    " lanes");
  return Type::vector(element, ceilDiv(bits, element.bits()));
}

Val relength(Builder &b, Val x, uint32_t lanes) {
  const uint32_t each = b.chunkLanes(x);
  Vals chunks = b.chunks(x, each);
  chunks.resize(ceilDiv(lanes, std::max(each, 1U)), b.undef(chunks[0].type));
  return b.fromChunks(x.type.withLanes(lanes), chunks);
}

uint64_t commonSize(Builder &b, Val x, Type to) {
  const auto suits = [&](uint64_t bits) {
    return registerWith(b, x.type.element(), bits) && registerWith(b, to, bits);
  };
  const Type chunk = findLane(b, x, 0).chunk.type;
  if (chunk.isVector() && suits(chunk.totalBits()))
    return chunk.totalBits();
  const Type best = cheapest(
      b.vectorsLike(to), [&](Type reg) { return suits(reg.totalBits()); },
      nearestTo(ceilDiv(x.type.totalBits(), to.bits())));
  const bool takesScalar = (!best || x.type.totalBits() <= to.bits()) && suits(to.bits());
  return takesScalar ? to.bits() : best.totalBits();
}

uint32_t lanesToFill(Builder &b, Type type) {
  constexpr uint32_t FewestLanes = 8;
  uint32_t lanes = type.isVector() ? b.chunkLanes(type) : Builder::Scalars;
  if (lanes == Builder::Scalars && type.lanes() >= FewestLanes && type.bits() < 16)
    lanes = b.chunkLanes(type.withBits(16));
  return lanes;
}

// That is right in either endianness, because lanes keep their order in memory.
Val castRegisters(Builder &b, Val x, Type type) {
  const uint64_t bits = commonSize(b, x, type.element());
  if (bits == 0)
    return {};
  const Type from = registerWith(b, x.type.element(), bits);
  const Type to = registerWith(b, type.element(), bits);
  const uint32_t lanes = from.isVector() ? from.lanes() : Builder::Scalars;
  const auto cast = [&](Val reg) { return bitcastRegister(b, reg, to); };
  if (!x.type.isVector() && from.isVector())
    x = buildRegister(b, from, x);
  if (type.isVector())
    return b.mapChunks(type, x, lanes, cast);
  const Val reg = cast(b.chunkAt(b.cut(x, lanes), 0));
  return to.isVector() ? extractLane(b, reg, 0) : reg;
}

Val regroupInVectors(Builder &b, Val x, Type type) {
  if (const Val regrouped = regroupThroughWider(b, x, type))
    return regrouped;
  if (!hasVectorLayout(b, type) || type.isBool())
    return {};
  if (!llvm::isPowerOf2_64(x.type.bits()) || !llvm::isPowerOf2_64(type.bits()))
    if (const Val regrouped = regroupUnits(b, x, type))
      return regrouped;
  if (const Val regrouped = regroupThroughWords(b, x, type))
    return regrouped;
  // Narrow lanes are cut from bytes, so that they never take more room than that.
  if (type.bits() < 8 && x.type.bits() > 8 && type.totalBits() % 8 == 0)
    if (const Val cast = castRegisters(b, x, rowOf(Type::integer(8), type.totalBits())))
      x = cast;
  return regroupVectors(b, x, type);
}

Val castLongMask(Builder &b, Val x, Type type) {
  constexpr uint32_t FewestLanes = 64;
  const bool packs = x.type.isBool();
  const Type mask = packs ? x.type : type;
  const uint32_t otherBits = (packs ? type : x.type).bits();
  if (!mask.isBool() || mask.lanes() < FewestLanes || otherBits % 8 != 0 || b.hasConstantLanes(x))
    return {};
  const Type reg = b.layoutOf(mask.withBits(8)).part;
  if (!reg.isVector() || !hasVectorLayout(b, mask) || !b.has(Op::VectorShuffle, reg) ||
      !b.features(reg)[packs ? feature::UnzipShuffle : feature::OneSourceShuffle] ||
      (packs && b.has(Op::SignBits, reg) && !b.model.bigEndian) ||
      commonSize(b, b.undef(mask), b.widestInteger()) != 0)
    return {};
  const Val bits = bitsInBytes(b, mask);
  if (!packs) {
    const Val bytes = b.bitcast(x, rowOf(bits.type.element(), mask.lanes()));
    const Val copies = pickLanes(b, bytes, mask.lanes(), [](int i) { return i / 8; });
    return b.compare(Cond::EQ, b.bitAnd(copies, bits), bits);
  }
  Val bytes = b.bitAnd(b.sext(x, 8), bits);
  for (uint32_t lanes = mask.lanes() / 2; lanes >= mask.lanes() / 8; lanes /= 2) {
    const Val even = pickLanes(b, bytes, lanes, [](int i) { return 2 * i; });
    bytes = b.bitOr(even, pickLanes(b, bytes, lanes, [](int i) { return (2 * i) + 1; }));
  }
  return b.bitcast(bytes, type);
}

} // namespace lanefit
