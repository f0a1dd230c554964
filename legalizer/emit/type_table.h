// How the target's registers hold each type.
#pragma once

#include "targets/spec.h"

#include <array>
#include <bit>

namespace lanefit {

constexpr uint32_t ceilDiv(uint64_t x, uint64_t y) {
  // Lanes and widths are nearly always powers of two, and a division is slow.
  const uint64_t sum = x + y - 1;
  return static_cast<uint32_t>(LLVM_LIKELY((y & (y - 1)) == 0) ? sum >> std::countr_zero(y)
                                                               : sum / y);
}

/// How values of a type are held when all their lanes stay together in one chunk.
enum class Holding : uint8_t {
  Legal,
  Promoted,   ///< An integer in the low bits of the wider `TypeTable::carrier`.
  Expanded,   ///< An integer of two or more whole limbs.
  Softened,   ///< A float, or a pointer, as the integer of its bits.
  Impossible, ///< No register has this many lanes of it.
};

/// Answers questions about types, and remembers the answers.
class TypeTable {
public:
  explicit TypeTable(const TargetSpec &target);

  const TargetSpec &target;
  const DataModel &model;

  /// Stands for the lanes of a chunk that is one scalar, rather than a vector of one lane.
  static constexpr uint32_t Scalars = 0;

  bool isLegal(Type type) { return holding(type) == Holding::Legal; }
  Holding holding(Type type) { return facts(type).holding; }
  /// The legal type of the one register that holds a type, or of each limb; none if impossible.
  Type registerFor(Type type) { return facts(type).reg; }
  /// Whether the type of the comparisons and masks that go with a legal type is legal too.
  bool hasBooleans(Type type) { return facts(type).hasBooleans; }
  /// The narrowest integer type with the same lanes that is legal or made of whole limbs, and is
  /// at least as wide as `type`.
  Type carrier(Type type);
  /// The legal type of the limbs of wide integers with these lanes.
  Type limbType(Type type) const {
    return type.withBits(type.isScalable() ? widestScalableLane : widestScalar.bits());
  }
  /// The widest legal scalar integer.
  Type widestInteger() const { return widestScalar; }
  /// The legal parts of a type. Refuses one that the target cannot hold.
  Layout layoutOf(Type type) const;
  /// The type of those parts.
  Type partOf(Type type) {
    TypeFacts &entry = facts(type);
    return entry.part ? entry.part : entry.part = layoutOf(type).part;
  }
  /// The lanes of a chunk in that layout of a vector type.
  uint32_t chunkLanes(Type type) {
    const Type part = partOf(type);
    return part.isVector() ? part.lanes() : Scalars;
  }
  /// The legal type of an address: an integer, unless pointers stay pointers.
  Type addressType(uint32_t addressSpace = 0) { return lowered(model.pointer(addressSpace)); }
  /// The type that stands for an input type: integers for pointers, where those are lowered.
  Type lowered(Type type) {
    return LLVM_UNLIKELY(type.isPointer()) && !isLegal(type.element()) ? type.asInt() : type;
  }

private:
  struct TypeFacts {
    Type type;
    Type reg;
    Holding holding = Holding::Impossible;
    bool hasBooleans = false;
    Type part{}; ///< None until it is asked for.
  };
  static constexpr unsigned CacheBits = 8;

  /// The reference holds until the next call.
  TypeFacts &facts(Type type) {
    TypeFacts &entry = cache[type.raw() * 0x9E3779B97F4A7C15 >> (64 - CacheBits)];
    if (entry.type != type) [[unlikely]]
      fill(entry, type);
    return entry;
  }
  void fill(TypeFacts &entry, Type type) const;
  TypeFacts workOut(Type type) const;
  TypeFacts workOutInteger(Type type) const;

  Type widestScalar;
  uint32_t widestScalableLane = 0;
  llvm::SmallVector<uint32_t, 8> integerWidths; ///< Of the lanes of legal types, rising.
  std::array<TypeFacts, size_t{1} << CacheBits> cache{};
};

} // namespace lanefit
