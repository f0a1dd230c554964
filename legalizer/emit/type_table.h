// How the target's registers hold each type.
#pragma once

#include "dag/lists.h"
#include "targets/spec.h"

#include <array>
#include <bit>

namespace lanefit {

/// Thrown for what cannot be done. The pass catches it, and adds the name of the node.
struct Refusal {
  std::string reason;
  std::string note{};
};

constexpr uint32_t ceilDiv(uint64_t x, uint64_t y) {
  // Lanes and widths are nearly always powers of two, and a division is slow.
  const uint64_t sum = x + y - 1;
  return uint32_t(LLVM_LIKELY((y & (y - 1)) == 0) ? sum >> std::countr_zero(y) : sum / y);
}

/// How values of a type are held when all their lanes stay together in one chunk.
enum class Holding : uint8_t {
  Legal,
  Promoted,   ///< An integer in the low bits of the wider `TypeTable::carrier`.
  Expanded,   ///< An integer of two or more whole limbs.
  Softened,   ///< A float, or a pointer, as the integer of its bits.
  Impossible, ///< No register has this many lanes of it.
};

/// An unusual type is a pointer that is lowered, or is so large that its parts may not fit.
enum class Standing : uint8_t { Legal, Illegal, Unusual };

/// Among the types that `fits` accepts, the first with the least cost; none if it accepts none.
template <typename Fits, typename Cost>
Type cheapest(llvm::ArrayRef<Type> types, Fits fits, Cost cost) {
  Type best;
  for (const Type type : types)
    if ((!best || cost(type) < cost(best)) && fits(type))
      best = type;
  return best;
}

/// Orders registers by how few of them hold the lanes of `type`, and then by their size.
inline auto fewestRegisters(Type type) {
  return [=](Type reg) { return std::pair(ceilDiv(type.lanes(), reg.lanes()), reg.lanes()); };
}

/// Puts first the shortest vector that has at least this many lanes, or else the longest.
inline auto nearestTo(uint64_t lanes) {
  return [=](Type reg) { return reg.lanes() >= lanes ? reg.lanes() : ~reg.lanes(); };
}

/// Answers questions about types. It remembers all that the rules ask about a type in one record,
/// so that any question takes one look-up.
class TypeTable {
public:
  explicit TypeTable(const TargetSpec &target) : target(target), model(target.model) {
    fill(cache[0], Type());
  }

  const TargetSpec &target;
  const DataModel &model;

  /// Whether the target packs or extends halves of registers, or may need zips in place of
  /// shuffles.
  const bool movesByHalves =
      hasAnywhere({Op::ZExtLow, Op::SExtLow, Op::PackSSatS, Op::PackSSatU}) ||
      !target.hasAnyShuffle();

  /// The type of the addresses into space 0 that need no fitting; none if there are no such.
  const Type usualAddress = model.pointer().bits() <= 64 ? model.pointer().asInt() : Type();

  /// Stands for the lanes of a chunk that is one scalar, rather than a vector of one lane.
  static constexpr uint32_t Scalars = 0;

  /// The type of a chunk with these lanes of a vector. That of no type is none.
  static Type chunkType(Type type, uint32_t lanes) {
    return lanes == Scalars || LLVM_UNLIKELY(!type) ? type.element() : type.withLanes(lanes);
  }

  [[gnu::always_inline]] bool isLegal(Type type) { return facts(type).holding == Holding::Legal; }
  [[gnu::always_inline]] Holding holding(Type type) { return facts(type).holding; }
  /// The legal type of the one register that holds a type, or of each limb; none if impossible.
  Type registerFor(Type type) { return facts(type).reg; }
  /// The same if one register holds all of a legal or promoted type; else none.
  [[gnu::always_inline]] Type singleRegister(Type type) {
    const TypeFacts &entry = facts(type);
    return entry.holding <= Holding::Promoted && entry.reg.bits() >= type.bits() ? entry.reg
                                                                                 : Type();
  }
  /// Whether the type of the comparisons and masks that go with a legal type is legal too.
  bool hasBooleans(Type type) { return facts(type).hasBooleans; }
  /// What the target has on a type; nothing, unless it is legal.
  const Features &features(Type type) { return *facts(type).features; }
  /// Whether the target has one of these operations on any type.
  bool hasAnywhere(llvm::ArrayRef<Op> ops) const {
    return any_of(ops, [&](Op op) { return op != Op::Result && target.has(op, Type()); });
  }

  /// The legal vectors that have the element of `type`, and are scalable if it is.
  llvm::ArrayRef<Type> vectorsLike(Type type) const { return target.vectorsLike(type); }
  /// The narrowest legal integer type with the lanes of `shape` and at least `bits` bits that
  /// `fits` accepts; none if there is none.
  Type narrowestInteger(Type shape, uint32_t bits, llvm::function_ref<bool(Type)> fits = {}) const;

  /// The narrowest integer type with the same lanes that is legal or made of whole limbs, and is
  /// at least as wide as `type`.
  Type carrier(Type type) {
    const Type reg = registerFor(type.asInt());
    return reg.bits() >= type.bits() ? reg : wideCarrier(type, reg);
  }
  /// The legal type of the limbs of wide integers with these lanes.
  Type limbType(Type type) const {
    return type.withBits(type.isScalable() ? target.widestScalableLane : widestInteger().bits());
  }
  /// The widest legal scalar integer.
  Type widestInteger() const { return target.widestInteger; }
  /// The legal parts of a type. Their type is none if the target cannot hold it.
  Layout findLayout(Type type) {
    TypeFacts &entry = facts(type);
    return LLVM_LIKELY(entry.layout.part) ? entry.layout : entry.layout = target.layout(type);
  }
  /// The same, but it refuses such a type.
  Layout layoutOf(Type type) {
    const Layout layout = findLayout(type);
    if (!layout.part)
      refuseToHold(type);
    return layout;
  }
  /// The type of those parts, and their number.
  Type partOf(Type type) { return layoutOf(type).part; }
  uint64_t countParts(Type type) {
    const Layout layout = layoutOf(type);
    return uint64_t{layout.groups} * layout.limbs;
  }
  /// The lanes of a chunk in that layout of a vector type.
  uint32_t chunkLanes(Type type) {
    const Type part = partOf(type);
    return part.isVector() ? part.lanes() : Scalars;
  }
  [[gnu::always_inline]] Standing standing(Type type) { return facts(type).standing; }
  /// The type that stands for an input type: integers for pointers, where those are lowered.
  Type lowered(Type type) {
    return type.isPointer() && !isLegal(type.element()) ? type.asInt() : type;
  }

protected:
  struct TypeFacts {
    Type type;
    Type reg;
    Holding holding{};
    bool hasBooleans = false;
    Standing standing{};
    const Features *features = nullptr;
    Layout layout{{}, 0, 0}; ///< Its part is none until it is asked for.
  };
  static constexpr unsigned CacheBits = 8;

  /// The reference holds until the next call.
  [[gnu::always_inline]] TypeFacts &facts(Type type) {
    TypeFacts &entry = cache[type.raw() * 0x9E3779B97F4A7C15 >> (64 - CacheBits)];
    return LLVM_LIKELY(entry.type == type) ? entry : fill(entry, type);
  }

private:
  [[gnu::noinline]] TypeFacts &fill(TypeFacts &entry, Type type) const;
  [[noreturn]] static void refuseToHold(Type type);
  static Type wideCarrier(Type type, Type limb);
  TypeFacts workOut(Type type) const;
  TypeFacts workOutInteger(Type type) const;

  std::array<TypeFacts, size_t{1} << CacheBits> cache{};
};

} // namespace lanefit
