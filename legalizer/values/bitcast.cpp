// Reinterpreting between fixed types of one size: by whole registers if possible, else by bits.
#include "legalizer/values/collect.h"
#include "legalizer/values/halves.h"
#include "legalizer/values/last_resorts.h"
#include "legalizer/values/permute.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/MathExtras.h"
#include "llvm/Support/SaveAndRestore.h"

#include <bit>
#include <numeric>
#include <utility>

namespace lanefit {
namespace {

/// Hands out the bits of a row of integers, from the least significant up.
class BitReader {
public:
  BitReader(Builder &b, llvm::ArrayRef<Val> integers)
      : b(b), limb(b.limbType(integers[0].type)), isRow(integers.size() > 1) {
    for (const Val &integer : integers) {
      if (integer.type.bits() <= limb.bits()) {
        pieces.push_back(integer);
        continue;
      }
      pieces.append(b.limbs(integer));
      pieces.back() = b.narrow(pieces.back(), (integer.type.bits() - 1) % limb.bits() + 1);
    }
  }

  /// Bits that several lanes will be cut from, none of which may catch poison from the others.
  Val takeShared(uint32_t bits) {
    const llvm::SaveAndRestore freezing(freezes, isRow);
    return take(bits);
  }

  Val take(uint32_t bits) {
    if (bits <= limb.bits())
      return takeShort(bits);
    Vals limbs;
    for (uint32_t done = 0; done < bits; done += limb.bits())
      limbs.push_back(
          b.resize(takeShort(std::min(limb.bits(), bits - done)), limb.bits(), Fill::Any));
    return b.fromLimbs(Type::integer(bits), limbs);
  }

private:
  Val takeShort(uint32_t bits) {
    Val taken;
    for (uint32_t have = 0; have < bits;) {
      const Val piece = pieces[next];
      if (used != 0 && piece.type == limb && bits > limb.bits() - used && canFunnel()) {
        std::tie(taken, have) = funnel(bits);
        continue;
      }
      const uint32_t count = std::min(bits - have, piece.type.bits() - used);
      if (!piece.isUndef()) {
        // Junk above the last piece falls off the top; all others need zeros there.
        const Val low = lowBits(freezes && count < bits ? b.freeze(piece) : piece, count);
        const Val placed =
            b.shl(b.resize(low, bits, have + count == bits ? Fill::Any : Fill::Zero), have);
        taken = taken ? b.bitOr(taken, placed) : placed;
      }
      have += count;
      advance(count);
    }
    return taken ? taken : b.undef(Type::integer(bits));
  }

  void advance(uint32_t count) {
    used += count;
    if (used == pieces[next].type.bits()) {
      ++next;
      used = 0;
    }
  }

  bool canFunnel() {
    return b.has(Op::Fshr, limb) && b.isComputed(pieces[next]) && !pieces[next + 1].isLazy();
  }

  /// The rest of a whole limb and the start of the next piece in one shift, and how many bits
  /// of the wanted ones that is.
  std::pair<Val, uint32_t> funnel(uint32_t bits) {
    const auto guarded = [&](Val piece) { return freezes ? b.freeze(piece) : piece; };
    const Val low = guarded(pieces[next]);
    const Val high = guarded(pieces[next + 1]);
    const uint32_t shift = used;
    const uint32_t rest = limb.bits() - used;
    const uint32_t count = std::min(bits - rest, high.type.bits());
    advance(rest);
    advance(count);
    const Val above = b.resize(high, limb.bits(), rest + count == bits ? Fill::Any : Fill::Zero);
    return {b.narrow(b.op(Op::Fshr, above, low, b.constant(limb, shift)), bits), rest + count};
  }

  /// The next `count` bits of a piece. It is shifted in its register, so that it needs no mask.
  Val lowBits(Val piece, uint32_t count) {
    if (used == 0)
      return b.narrow(piece, count);
    const uint32_t width = registerOf(b, piece).bits();
    return b.narrow(b.srl(b.resize(piece, width, Fill::Any), used), count);
  }

  Builder &b;
  Type limb;
  bool isRow;
  bool freezes = false;
  Vals pieces;
  size_t next = 0;
  uint32_t used = 0;
};

/// The legal type of `bits` bits in all whose lanes are `element`, or none.
Type registerWith(Builder &b, Type element, uint64_t bits) {
  if (bits % element.bits() != 0 || (element.isBool() && b.target.logicalBooleans))
    return {};
  const Type vector = Type::vector(element, static_cast<uint32_t>(bits / element.bits()));
  if (bits == element.bits() && b.isLegal(element))
    return element;
  return b.isLegal(vector) ? vector : Type();
}

/// A size of register in which both elements are legal. That of the source's chunks comes first,
/// and then the least that holds everything, or else the greatest.
uint64_t commonSize(Builder &b, Val x, Type to) {
  const auto suits = [&](uint64_t bits) {
    return registerWith(b, x.type.element(), bits) && registerWith(b, to, bits);
  };
  const Type chunk = findLane(b, x, 0).chunk.type;
  if (chunk.isVector() && suits(chunk.totalBits()))
    return chunk.totalBits();
  const uint64_t total = x.type.totalBits();
  uint64_t best = 0;
  for (const Type legal : b.target.legalTypes) {
    if (legal.element() != to || legal.isScalable())
      continue;
    const uint64_t bits = legal.totalBits();
    const bool better = best < total ? bits > best : bits >= total && bits < best;
    if (better && suits(bits))
      best = bits;
  }
  return best;
}

/// Registers are cast one by one, which is right in either endianness because lanes keep their
/// order in memory.
Val castRegisters(Builder &b, Val x, Type type) {
  const uint64_t bits = commonSize(b, x, type.element());
  if (bits == 0)
    return {};
  const Type from = registerWith(b, x.type.element(), bits);
  const Type to = registerWith(b, type.element(), bits);
  Vals regs = x.type.isVector() ? b.chunks(x, from.isVector() ? from.lanes() : Builder::Scalars)
                                : Vals{from.isVector() ? buildRegister(b, from, x) : x};
  for (Val &reg : regs)
    reg = bitcastRegister(b, reg, to);
  if (type.isVector())
    return b.fromChunks(type, regs);
  return to.isVector() ? extractLane(b, regs[0], 0) : regs[0];
}

bool hasVectorLayout(Builder &b, Type type) {
  return type.isVector() && b.chunkLanes(type) != Builder::Scalars;
}

/// The lanes of the chunks to cast into. Narrow lanes that the target would rather have as scalars
/// lie in wider ones if there are enough of them, so that what follows can work on vectors.
uint32_t lanesToFill(Builder &b, Type type) {
  constexpr uint32_t FewestLanes = 8;
  uint32_t lanes = type.isVector() ? b.chunkLanes(type) : Builder::Scalars;
  if (lanes == Builder::Scalars && type.lanes() >= FewestLanes && type.bits() < 16)
    lanes = b.chunkLanes(type.withBits(16));
  return lanes;
}

/// Whether to work on whole registers. A few scalars, or constants, are better left as they are.
bool staysInVectors(Builder &b, Val x) {
  if (!x.type.isVector() || b.chunkLanes(x) != Builder::Scalars)
    return x.type.isVector();
  return x.type.lanes() >= 4 && hasVectorLayout(b, x.type) && !findLane(b, x, 0).chunk.isLazy();
}

/// The widest integer that a vector of `element` can be cast to by registers, and that divides
/// `bits`; with `bits` zero, the narrowest that holds `least`, or else the widest.
Type unitFor(Builder &b, Val vector, uint32_t bits, uint64_t least = 0) {
  Type unit;
  for (uint32_t width = b.widestInteger().bits(); width >= 8; width /= 2)
    if (bits % width == 0 && (!unit || (least != 0 && width >= least)) &&
        commonSize(b, vector, Type::integer(width)) != 0)
      unit = Type::integer(width);
  return unit;
}

Type rowOf(Type element, uint64_t bits) {
  if (bits > uint64_t{Type::MaxCount} * element.bits())
    Builder::refuse("a step of it would pass the limit of " + llvm::Twine(Type::MaxCount) +
                    " lanes");
  return Type::vector(element, ceilDiv(bits, element.bits()));
}

/// The same vector, longer or shorter.
Val relength(Builder &b, Val x, uint32_t lanes) {
  const uint32_t each = b.chunkLanes(x);
  Vals chunks = b.chunks(x, each);
  chunks.resize(ceilDiv(lanes, std::max(each, 1U)), b.undef(chunks[0].type));
  return b.fromChunks(x.type.withLanes(lanes), chunks);
}

/// Packs runs of narrow lanes into one integer each, by shifting the lanes apart and reducing. A run
/// is a chunk, or as much of one as an integer holds.
Vals packChunks(Builder &b, Val x) {
  const uint32_t bits = x.type.bits();
  uint32_t lanes = b.chunkLanes(x.type);
  while (bits == 1 && lanes > b.widestInteger().bits())
    lanes /= 2;
  const uint32_t group = std::min(lanes, x.type.lanes());
  const auto width =
      static_cast<uint32_t>(std::max<uint64_t>(llvm::PowerOf2Ceil(uint64_t{group} * bits), 8));
  if (group < 4 || width > b.widestInteger().bits() ||
      b.chunkLanes(x.type.withBits(width)) == Builder::Scalars)
    return {};
  const Val held = b.fromChunks(x.type, b.chunks(x, b.chunkLanes(x.type)));
  Vals packed;
  for (uint32_t first = 0; first < x.type.lanes(); first += lanes) {
    const uint32_t live = std::min(x.type.lanes() - first, lanes);
    const Val run = joinRuns(b, x.type.withLanes(live), {{held, first, live}});
    const Type type = Type::vector(Type::integer(width), live);
    Vals weights;
    for (uint32_t i = 0; i < live; ++i) {
      const uint32_t place = (b.model.bigEndian ? live - 1 - i : i) * bits;
      weights.push_back(bits == 1
                            ? b.constant(type.element(), llvm::APInt::getOneBitSet(width, place))
                            : b.constant(type.element(), place));
    }
    const Val wide = b.resize(run, width, bits == 1 ? Fill::Sign : Fill::Zero);
    const Val apart = b.op(bits == 1 ? Op::And : Op::Shl, wide, b.fromChunks(type, weights));
    packed.push_back(
        b.narrow(b.emit(Op::ReduceOr, type.element(), apart), live * bits, Fill::Zero));
  }
  return packed;
}

/// The reverse: each chunk is a splat of its bits, shifted by a different amount in each lane.
Val unpackChunks(Builder &b, BitReader &reader, Type type) {
  const uint32_t lanes = lanesToFill(b, type);
  const uint32_t count = ceilDiv(type.lanes(), lanes);
  Vals chunks(count);
  for (uint32_t n = 0; n < count; ++n) {
    const uint32_t index = b.model.bigEndian ? count - 1 - n : n;
    const uint32_t live = std::min(lanes, type.lanes() - index * lanes);
    const Val bits = reader.takeShared(live * type.bits());
    const auto width = static_cast<uint32_t>(std::max<uint64_t>(
        llvm::PowerOf2Ceil(uint64_t{std::min(lanes, type.lanes())} * type.bits()),
        b.carrier(type.withLanes(lanes)).bits()));
    const Type wide = Type::vector(Type::integer(width), lanes);
    // Where lanes cannot be shifted apart, each lane of a mask tests its own bit.
    const bool tests = type.isBool() && !b.has(Op::Srl, b.layoutOf(wide).part);
    Vals places(lanes, b.constant(wide.element(), 0));
    for (uint32_t i = 0; i < live; ++i) {
      const uint32_t place = (b.model.bigEndian ? live - 1 - i : i) * type.bits();
      places[i] = tests ? b.constant(wide.element(), llvm::APInt::getOneBitSet(width, place))
                        : b.constant(wide.element(), place);
    }
    const Val each = b.fromChunks(wide, places);
    const Val copies = b.splat(wide, b.resize(bits, width, Fill::Any));
    chunks[index] = tests ? b.compare(Cond::EQ, b.bitAnd(copies, each), each)
                          : b.narrow(b.srl(copies, each), type.bits());
  }
  return b.fromChunks(type, chunks);
}

bool unpacksAsVectors(Builder &b, Type type) {
  const uint32_t lanes = std::min(lanesToFill(b, type), type.lanes());
  const uint64_t width = llvm::PowerOf2Ceil(uint64_t{lanes} * type.bits());
  return lanes >= 4 && width <= b.widestInteger().bits() &&
         b.chunkLanes(type.withBits(static_cast<uint32_t>(width))) != Builder::Scalars;
}

/// Integers whose bits, in memory order, are those of the integer or integer vector `x`. Lanes are
/// frozen if they come to share a piece and are then parted again, in the lanes of `type`.
Vals scalarPieces(Builder &b, Val x, Type type) {
  if (!staysInVectors(b, x))
    return x.type.isVector() ? b.chunks(x, Builder::Scalars) : Vals{x};
  if (b.target.hasVectorIdioms && x.type.isBool())
    if (Vals bits = maskToBits(b, type.lanes() == 1 ? x : b.freeze(x)); !bits.empty())
      return bits;
  const uint64_t total = x.type.totalBits();
  const Type unit = unitFor(b, x, 0, total);
  if (!unit || unit.bits() <= x.type.bits() || unit.bits() % x.type.bits() != 0) {
    const Vals packed = type.lanes() == 1   ? packChunks(b, x)
                        : x.type.bits() < 8 ? packChunks(b, b.freeze(x))
                                            : Vals();
    return packed.empty() ? b.chunks(x, Builder::Scalars) : packed;
  }
  if (type.lanes() > 1 && type.bits() % unit.bits() != 0)
    x = b.freeze(x);
  const Type row = rowOf(unit, total);
  const auto spare = static_cast<uint32_t>(row.totalBits() - total);
  x = relength(b, x, static_cast<uint32_t>(row.totalBits() / x.type.bits()));
  Vals pieces = b.chunks(castRegisters(b, x, row), Builder::Scalars);
  if (spare != 0) {
    // The padding in the last piece may be poison, which must not reach the lanes beside it.
    const Val last = b.freeze(pieces.back());
    pieces.back() = b.narrow(b.model.bigEndian ? b.srl(last, spare) : last, unit.bits() - spare);
  }
  return pieces;
}

/// Makes a vector from whole registers of wider integers, if its own lanes are legal.
Val fillRegisters(Builder &b, BitReader &reader, Type type) {
  const uint64_t total = type.totalBits();
  const Type unit = unitFor(b, b.undef(type), 0, total);
  if (!unit || unit.bits() <= type.bits() || unit.bits() % type.bits() != 0)
    return {};
  const Type row = rowOf(unit, total);
  const auto spare = static_cast<uint32_t>(row.totalBits() - total);
  Vals units(row.lanes());
  for (uint32_t n = 0; n < row.lanes(); ++n) {
    const uint32_t index = b.model.bigEndian ? row.lanes() - 1 - n : n;
    const uint32_t missing = index + 1 == row.lanes() ? spare : 0;
    const Val bits = b.resize(reader.takeShared(unit.bits() - missing), unit.bits(), Fill::Any);
    units[index] = b.model.bigEndian ? b.shl(bits, missing) : bits;
  }
  const Val padded = castRegisters(b, b.fromChunks(row, units), rowOf(type, row.totalBits()));
  return relength(b, padded, type.lanes());
}

/// Makes each lane from the few source lanes that it overlaps, with one shuffle and one shift of
/// whole vectors for each of them.
Val regroupVectors(Builder &b, Val x, Type type) {
  constexpr uint32_t MostTerms = 4;
  const uint32_t from = x.type.bits();
  const uint32_t to = type.bits();
  const uint32_t terms = from % to == 0 ? 1 : to % from == 0 ? to / from : (to - 1) / from + 2;
  const Type work = type.withBits(std::max(from, to));
  if (terms > MostTerms || type.lanes() < 4 || !hasVectorLayout(b, work))
    return {};
  const auto bySignificance = [&](uint32_t index, uint32_t count) {
    return b.model.bigEndian ? count - 1 - index : index;
  };
  const Val zeros = b.constant(x.type, 0);
  Val sum = b.constant(work, 0);
  for (uint32_t term = 0; term < terms; ++term) {
    llvm::SmallVector<int32_t, 64> mask;
    Vals shifts;
    for (uint32_t lane = 0; lane < type.lanes(); ++lane) {
      const int64_t first = int64_t{bySignificance(lane, type.lanes())} * to;
      const auto source = static_cast<uint32_t>(first / from) + term;
      const int64_t distance = int64_t{source} * from - first;
      const bool overlaps = std::cmp_less(distance, to);
      mask.push_back(
          static_cast<int32_t>(overlaps ? bySignificance(source, x.type.lanes()) : x.type.lanes()));
      shifts.push_back(b.constant(work.element(), overlaps ? std::abs(distance) : 0));
    }
    const Val picked = b.zext(b.shuffle(x, zeros, mask), work.bits());
    sum = b.bitOr(sum, b.op(term == 0 ? Op::Srl : Op::Shl, picked, b.fromChunks(work, shifts)));
  }
  return b.narrow(sum, to);
}

/// Bytes are cut from lanes of an odd width by way of whole words, since each step would otherwise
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
  return words ? relength(b, b.bitcast(words, rowOf(type, longer.totalBits())), type.lanes()) : words;
}

/// Where both kinds of lane are made of whole narrower ones, as `i24` and `i64` are of bytes, one
/// shuffle of those puts them in their places.
Val regroupUnits(Builder &b, Val x, Type type) {
  const uint32_t bits = std::gcd(x.type.bits(), type.bits());
  const Type from = x.type.withBits(std::bit_ceil(x.type.bits()));
  const Type to = type.withBits(std::bit_ceil(type.bits()));
  const Type unit = Type::integer(bits);
  if (bits < 8 || !std::has_single_bit(bits) || type.lanes() < 4 ||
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

Val takeLanes(Builder &b, BitReader &reader, Type type) {
  Vals lanes;
  for (uint32_t i = 0; i < type.lanes(); ++i)
    lanes.push_back(reader.take(type.bits()));
  if (b.model.bigEndian)
    std::reverse(lanes.begin(), lanes.end());
  return b.fromChunks(type, lanes);
}

Val castIntegers(Builder &b, Val x, Type type) {
  const bool toVectors = hasVectorLayout(b, type);
  if (staysInVectors(b, x) || toVectors)
    if (const Val cast = castRegisters(b, x, type))
      return cast;
  if (staysInVectors(b, x))
    if (const Val regrouped = regroupThroughWider(b, x, type))
      return regrouped;
  if (staysInVectors(b, x) && toVectors && !type.isBool()) {
    if (!std::has_single_bit(x.type.bits()) || !std::has_single_bit(type.bits()))
      if (const Val regrouped = regroupUnits(b, x, type))
        return regrouped;
    if (const Val regrouped = regroupThroughWords(b, x, type))
      return regrouped;
    // Narrow lanes are cut from bytes, so that they never take more room than that.
    const Type bytes = rowOf(Type::integer(8), type.totalBits());
    if (type.bits() < 8 && x.type.bits() > 8 && type.totalBits() % 8 == 0)
      if (const Val cast = castRegisters(b, x, bytes))
        x = cast;
    if (const Val regrouped = regroupVectors(b, x, type))
      return regrouped;
  }
  Vals pieces = scalarPieces(b, x, type);
  if (b.model.bigEndian)
    std::reverse(pieces.begin(), pieces.end());
  BitReader reader(b, pieces);
  const bool fromWider = x.type.bits() > type.bits();
  if (toVectors && fromWider)
    if (const Val filled = fillRegisters(b, reader, type))
      return filled;
  if (fromWider && unpacksAsVectors(b, type))
    return unpackChunks(b, reader, type);
  return takeLanes(b, reader, type);
}

/// Whether there are scalable registers of these floats, but none that an integer one matches.
bool hasUnmatchedRegisters(Builder &b, Type floats) {
  bool hasAny = false;
  for (const Type legal : b.target.legalTypes) {
    if (!legal.isScalable() || legal.element() != floats.element())
      continue;
    if (b.isLegal(legal.asInt()))
      return false;
    hasAny = true;
  }
  return hasAny;
}

/// A cast that keeps the lanes.
Val castElements(Builder &b, Val x, Type type) {
  if (type.isScalable() && !x.isLazy() && hasUnmatchedRegisters(b, type.isInt() ? x.type : type))
    return lowerScalableStructure(b, Inst{Op::Bitcast, type, x});
  const bool together = !x.isChunked() && b.holding(type) != Holding::Impossible;
  if (x.isLazy() || together)
    return reinterpret(b, x, type);
  const Type wanted = x.type.isInt() ? type : x.type;
  uint32_t lanes = b.chunkLanes(x);
  if (lanes != Builder::Scalars && b.holding(wanted.withLanes(lanes)) == Holding::Impossible)
    lanes = b.chunkLanes(wanted);
  if (lanes != Builder::Scalars && b.holding(type.asInt().withLanes(lanes)) == Holding::Impossible)
    lanes = type.isScalable() ? b.chunkLanes(type.asInt()) : Builder::Scalars;
  Vals chunks = b.chunks(x, lanes);
  for (Val &chunk : chunks)
    chunk = reinterpret(b, chunk, chunk.type.withElement(type));
  return b.fromChunks(type, chunks);
}

} // namespace

Vals regroupScalars(Builder &b, llvm::ArrayRef<Val> lanes, Type element) {
  Vals pieces(lanes.begin(), lanes.end());
  if (b.model.bigEndian)
    std::reverse(pieces.begin(), pieces.end());
  BitReader reader(b, pieces);
  const Type row = rowOf(element, lanes.size() * lanes[0].type.bits());
  return b.chunks(takeLanes(b, reader, row), Builder::Scalars);
}

Val Builder::bitcast(Val x, Type type) {
  if (x.type == type)
    return x;
  if (x.isUndef() || isZero(x))
    return {type, asLazy(x).id, asLazy(x).form};
  const bool plain = !x.type.isPointer() && !type.isPointer();
  const bool hasBits = !target.logicalBooleans || (!x.type.isBool() && !type.isBool());
  if (x.isWhole() && plain && hasBits && isLegal(type) && !asLazy(x).isLazy())
    return bitcastRegister(*this, x, type);
  if (x.type.sameShape(type) && (x.type.isInt() || type.isInt()))
    return castElements(*this, x, type);
  if (!x.type.sameShape(type) && type.isScalable())
    return lowerScalableStructure(*this, Inst{Op::Bitcast, type, x});
  if (x.type.isInt() && type.isInt())
    return castIntegers(*this, x, type);
  if (plain && !type.isScalable() && staysInVectors(*this, x))
    if (const Val cast = castRegisters(*this, x, type))
      return cast;
  return bitcast(bitcast(bitcast(x, x.type.asInt()), type.asInt()), type);
}

} // namespace lanefit
