// Bitcasts between scalable vectors. A vector is a string of bits, from the low bit of lane 0 on a
// little-endian target and from its high bit on a big-endian one, so any cut of the string that
// falls between lanes of both types can be reinterpreted alone.
#include "legalizer/rules/scalable/scalable.h"
#include "legalizer/values/last_resorts.h"
#include "legalizer/values/registers.h"
#include "targets/support.h"

#include "llvm/Support/MathExtras.h"

#include <numeric>

namespace lanefit::scalable {
namespace {

/// The greatest factor of interleaving to ask for, where smaller steps are possible.
constexpr uint32_t GreatestFactor = 8;

uint32_t distance(uint32_t lanes, uint32_t other) {
  return llvm::Log2_32(std::max(lanes, other)) - llvm::Log2_32(std::min(lanes, other));
}

/// The bits of a vector, cut into integers of another width.
Type viewAs(Builder &b, Type type, uint32_t bits) {
  return withLaneCount(b, type.withBits(bits), type.totalBits() / bits);
}

/// The register of `x`'s element that is nearest to its chunks, among those that have the size of a
/// register of `type`'s element; none if there is no such pair.
Type commonRegister(Builder &b, Val x, Type type) {
  const uint32_t held = b.chunkLanes(x);
  const uint32_t wanted = b.chunkLanes(type);
  const auto lanesIn = [&](Type from) {
    return static_cast<uint32_t>(from.totalBits() / type.bits());
  };
  if (const Type own = x.type.withLanes(held); own.totalBits() == uint64_t{wanted} * type.bits() &&
                                               b.isLegal(own) && b.isLegal(type.withLanes(wanted)))
    return own;
  return cheapest(
      b.vectorsLike(x.type),
      [&](Type from) {
        return from.totalBits() % type.bits() == 0 && b.isLegal(type.withLanes(lanesIn(from)));
      },
      [&](Type from) {
        return 3 * distance(from.lanes(), held) + 2 * distance(lanesIn(from), wanted);
      });
}

/// Changes the element to another of the same width, where no two registers match.
Val retype(Builder &b, Val x, Type type) {
  const Type floats = x.type.isInt() ? type : x.type;
  const uint32_t lanes = b.chunkLanes(floats);
  const Type chunk = floats.withLanes(lanes);
  for (uint32_t bits = chunk.bits() / 2; bits >= 8 && b.isLegal(chunk); bits /= 2) {
    const Type view = viewAs(b, type, bits);
    if (commonRegister(b, b.undef(floats), view))
      return bitcast(b, bitcast(b, x, view), type);
  }
  if (!b.isLegal(chunk))
    return b.mapChunks(type, x, lanes, [&](Val y) { return b.bitcast(y, type.withLanes(lanes)); });
  // Each side goes in whole chunks, since part of a float register would be moved as its bits.
  const uint32_t written = b.chunkLanes(x.type);
  const uint32_t read = b.chunkLanes(type);
  LaneSlot slot(
      b, withLaneCount(b, floats.asInt(), llvm::alignTo(type.lanes(), std::lcm(written, read))),
      "no integer register has the size of this one");
  slot.write(b.chunks(x, written), slot.start());
  return b.fromChunks(type,
                      slot.read(type.withLanes(read), ceilDiv(type.lanes(), read), slot.start()));
}

/// The factor by which to change the width in one step toward a change by `ratio`.
uint32_t stepFactor(uint32_t ratio) {
  for (uint32_t factor = GreatestFactor; factor > 1; --factor)
    if (ratio % factor == 0)
      return factor;
  return ratio;
}

/// Cuts each integer lane into `factor` lanes.
Val splitLanesBy(Builder &b, Val x, uint32_t factor) {
  const uint32_t bits = x.type.bits() / factor;
  Vals fields(factor);
  for (uint32_t i = 0; i < factor; ++i)
    fields[b.model.bigEndian ? factor - 1 - i : i] = b.narrow(b.srl(x, i * bits), bits);
  return weave(b, fields);
}

/// Joins every `factor` integer lanes into one.
Val joinLanesBy(Builder &b, Val x, uint32_t factor) {
  const Type part = x.type.withLanes(x.type.lanes() / factor);
  Vals fields = unweave(b, x, factor, workingLanes(b, b.undef(part)));
  if (b.model.bigEndian)
    std::reverse(fields.begin(), fields.end());
  return b.fromFields(part.bits() * factor, fields);
}

/// The narrowest integer lanes, no narrower than `least`, that a bitcast of registers connects
/// with those of `type`.
Type finestView(Builder &b, Type type, uint32_t least) {
  for (uint32_t bits = std::max(least, 8U); bits < type.bits(); bits *= 2) {
    if (type.bits() % bits != 0 || bits % least != 0)
      continue;
    const Type view = viewAs(b, type, bits);
    if (commonRegister(b, b.undef(type), view))
      return view;
  }
  return type;
}

/// Whether masks go to memory in whole registers, and the other lanes as whole bytes.
bool meetInMemory(Builder &b, Type mask, Type other) {
  if (!mask.isBool() || other.bits() < 8 || !llvm::isPowerOf2_32(other.bits()))
    return false;
  const Type reg = mask.withLanes(b.chunkLanes(mask));
  return b.isLegal(reg) && reg.lanes() % 8 == 0 && mask.lanes() % reg.lanes() == 0 &&
         !b.target.logicalBooleans && isAligned(b.model, reg, b.target.slotAlign);
}

} // namespace

Val bitcast(Builder &b, Val x, Type type) {
  if (x.type == type)
    return x;
  if (isUndef(b, x))
    return b.undef(type);
  if (const Type from = commonRegister(b, x, type)) {
    const Type to = type.withLanes(from.totalBits() / type.bits());
    return b.mapChunks(type, x, from.lanes(), [&](Val y) { return bitcastRegister(b, y, to); });
  }
  if (x.type.bits() == type.bits() && (x.type.isInt() || type.isInt()))
    return retype(b, x, type);
  if (!x.type.isInt() || !type.isInt())
    return bitcast(b, bitcast(b, x, (x.type.isInt() ? type : x.type).asInt()), type);

  if (meetInMemory(b, x.type, type) || meetInMemory(b, type, x.type))
    return reloadAs(b, type, x, type);

  // Down to the greatest width that divides both, and up from there.
  const uint32_t common = std::gcd(x.type.bits(), type.bits());
  if (type.totalBits() / common > Type::MaxCount / 2)
    b.refuse("the lanes of " + x.type.str() + " and " + type.str() +
             " cut each other into more pieces than the limit of " +
             llvm::Twine(Type::MaxCount / 2));
  if (const Type view = finestView(b, x.type, common); view != x.type)
    return bitcast(b, bitcast(b, x, view), type);
  if (x.type.bits() > common)
    return bitcast(b, splitLanesBy(b, x, stepFactor(x.type.bits() / common)), type);
  const uint32_t goal = finestView(b, type, common).bits();
  return bitcast(b, joinLanesBy(b, x, stepFactor((goal > common ? goal : type.bits()) / common)),
                 type);
}

} // namespace lanefit::scalable
