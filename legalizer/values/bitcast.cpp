// Reinterpreting between fixed types of one size: by whole registers if possible, else by bits.
#include "legalizer/values/bit_reader.h"
#include "legalizer/values/collect.h"
#include "legalizer/values/last_resorts.h"
#include "legalizer/values/permute.h"
#include "legalizer/values/regroup.h"

#include "llvm/Support/MathExtras.h"

namespace lanefit {
namespace {

/// Whether to work on whole registers. A few scalars, or constants, are better left as they are.
bool staysInVectors(Builder &b, Val x) {
  if (!x.type.isVector() || b.chunkLanes(x) != Builder::Scalars)
    return x.type.isVector();
  return x.type.lanes() >= 4 && hasVectorLayout(b, x.type) && !findLane(b, x, 0).chunk.isLazy();
}

/// Among the integers that a vector can be cast to by registers, the narrowest that holds all of
/// it, or else the widest. None unless that holds several whole lanes.
Type unitFor(Builder &b, Val vector) {
  Type unit;
  for (uint32_t width = std::bit_floor(b.widestInteger().bits()); width >= 8; width /= 2)
    if ((!unit || width >= vector.type.totalBits()) &&
        commonSize(b, vector, Type::integer(width)) != 0)
      unit = Type::integer(width);
  return unit.bits() > vector.type.bits() && unit.bits() % vector.type.bits() == 0 ? unit : Type();
}

/// For each of the first `live` lanes, where it lies among them if all have so many bits: as a
/// position, or as the integer with just that bit set.
Val placesOf(Builder &b, Type type, uint32_t live, uint32_t bits, bool asBit) {
  return b.makeChunks(type, type.lanes(), [&](uint32_t i) {
    const uint32_t place = (b.model.bigEndian ? live - 1 - i : i) * bits;
    return asBit && i < live
               ? b.constant(type.element(), llvm::APInt::getOneBitSet(type.bits(), place))
               : b.constant(type.element(), i < live ? place : 0);
  });
}

/// Packs runs of narrow lanes into one integer each, by shifting the lanes apart and reducing. A
/// run is a chunk, or as much of one as an integer holds.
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
    const Val weights = placesOf(b, type, live, bits, bits == 1);
    const Val wide = b.resize(run, width, bits == 1 ? Fill::Sign : Fill::Zero);
    const Val apart = b.op(bits == 1 ? Op::And : Op::Shl, wide, weights);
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
    const bool tests = type.isBool() && !b.has(Op::Srl, b.partOf(wide));
    const Val each = placesOf(b, wide, live, type.bits(), tests);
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
  if (x.type.isBool() && b.hasAnywhere(Op::SignBits))
    if (Vals bits = maskToBits(b, type.lanes() == 1 ? x : b.freeze(x)); !bits.empty())
      return bits;
  const uint64_t total = x.type.totalBits();
  const Type unit = unitFor(b, x);
  if (!unit) {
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
  const Type unit = unitFor(b, b.undef(type));
  if (!unit)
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
  if (const Val cast = castLongMask(b, x, type))
    return cast;
  if (staysInVectors(b, x))
    if (const Val regrouped = regroupInVectors(b, x, type))
      return regrouped;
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
  const llvm::ArrayRef<Type> all = b.vectorsLike(floats);
  return !all.empty() && none_of(all, [&](Type reg) { return b.isLegal(reg.asInt()); });
}

/// Whether a long vector lies in float registers that no integer one matches, so that memory may be
/// the shorter way to its bits.
bool movesEachLane(Builder &b, Type floats) {
  return b.mayLoop() && floats.isFloat() && floats.bits() >= 8 && !floats.isScalable() &&
         isLong(b, floats) && hasVectorLayout(b, floats) && !b.isLegal(b.partOf(floats).asInt());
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
    lanes = Builder::Scalars;
  if (lanes == Builder::Scalars && type.isScalable())
    return lowerScalableStructure(b, Inst{Op::Bitcast, type, x});
  return b.mapChunks(type, x, lanes,
                     [&](Val y) { return reinterpret(b, y, y.type.withElement(type)); });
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
    return {type, asLazy(x).id(), asLazy(x).form()};
  const bool plain = !x.type.isPointer() && !type.isPointer();
  const bool hasBits = !target.logicalBooleans || (!x.type.isBool() && !type.isBool());
  if (x.isWhole() && plain && hasBits && isLegal(type) && !asLazy(x).isLazy())
    return bitcastRegister(*this, x, type);
  if (x.type.element() == type)
    return lane(x, 0);
  if (x.type.sameShape(type) && (x.type.isInt() || type.isInt())) {
    if (!x.isChunked() || !movesEachLane(*this, x.type.isInt() ? type : x.type))
      return castElements(*this, x, type);
    const auto straight = [&] { return fromParts(type, parts(castElements(*this, x, type))); };
    return unrollOrLoop({x.type, type}, straight, [&] { return bitcastInLoop(*this, x, type); });
  }
  if (choosesLoops() && plain && type.totalBits() % 8 == 0 &&
      (sharesBytes(x.type) || sharesBytes(type) || (isLong(*this, x.type) && isLong(*this, type))))
    return unrollOrLoop(
        {x.type, type},
        [&] {
          // Lanes that came out as scalars have yet to be packed, which is part of the cost.
          const Val cast = bitcast(x, type);
          const bool isLoose =
              type.isVector() && isLong(*this, type) && chunkLanes(cast) == Scalars;
          return isLoose ? fromChunks(type, chunks(cast, chunkLanes(type))) : cast;
        },
        [&] { return bitcastInLoop(*this, x, type); });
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
