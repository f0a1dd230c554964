// Value types: scalars, fixed and scalable vectors, and the types that carry no data.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace lanefit {

/// What a scalar, or each lane of a vector, is.
enum class Kind : uint8_t {
  None,
  Chain,
  Glue,
  Opaque,
  Int,
  Ptr,
#define LANEFIT_FORMAT(Name, ...) Name,
#include "lanefit/formats.def"
};

/// A value type. It is one word, so pass it by value.
class Type {
public:
  /// The most lanes, or bits in an integer, that a `Type` can express.
  static constexpr uint32_t MaxCount = (1U << 24) - 1;
  /// The highest address space that a `Type` can express.
  static constexpr uint32_t MaxAddressSpace = (1U << 11) - 1;

  /// No type at all; false as a condition.
  constexpr Type() = default;

  /// @name Scalar types
  /// @{
  static constexpr Type integer(uint32_t bits) { return {Kind::Int, bits}; }
  static constexpr Type f16() { return {Kind::F16, 16}; }
  static constexpr Type bf16() { return {Kind::BF16, 16}; }
  static constexpr Type f32() { return {Kind::F32, 32}; }
  static constexpr Type f64() { return {Kind::F64, 64}; }
  static constexpr Type f80() { return {Kind::F80, 80}; }
  static constexpr Type f128() { return {Kind::F128, 128}; }
  /// The float of any kind, which must be given its own width.
  static constexpr Type floating(Kind kind, uint32_t bits) { return {kind, bits}; }
  static constexpr Type chain() { return {Kind::Chain, 0}; }
  static constexpr Type glue() { return {Kind::Glue, 0}; }
  /// A pointer of a given width. `DataModel::pointer` knows the width for a target. The address
  /// spaces from `MaxAddressSpace` up share one type.
  static constexpr Type pointer(uint32_t addressSpace, uint32_t bits) {
    const uint64_t space = addressSpace < MaxAddressSpace ? addressSpace : MaxAddressSpace;
    return fromRaw(Type(Kind::Ptr, bits).word | space << SpaceShift);
  }
  /// @}

  /// `lanes` lanes of `element`; if `scalable`, that many times the run-time factor vscale.
  static constexpr Type vector(Type element, uint32_t lanes, bool scalable = false) {
    return fromRaw(element.element().word | uint64_t{lanes} << LaneShift |
                   (scalable ? ScalableBit : 0));
  }

  /// Reads `v4f32`, `nxv2i64`, `p1` or `ch`, and IR's `<4 x float>` or `ptr addrspace(1)`.
  /// A pointer comes back with no width; `DataModel::parseType` gives it one.
  static std::optional<Type> parse(std::string_view text);
  /// The spelling in dumps, such as `v4f32`.
  std::string str() const;

  /// The kind of the scalar, or of each lane.
  constexpr Kind kind() const {
    const uint64_t low = word >> KindShift & KindMask;
    return static_cast<Kind>(low < KindMask ? low : low + (word >> SpaceShift & KindMask));
  }
  /// @name Tests on the scalar, or on each lane
  /// @{
  constexpr bool isInt() const { return kindField() == fieldOf(Kind::Int); }
  constexpr bool isPointer() const { return kindField() == fieldOf(Kind::Ptr); }
  constexpr bool isFloat() const { return kindField() >= fieldOf(Kind::F16); }
  constexpr bool isBool() const { return element() == integer(1); }
  /// @}
  /// Whether this is an integer, pointer or float, or a vector of those.
  constexpr bool isData() const { return kindField() >= fieldOf(Kind::Int); }
  /// Whether this is a vector, fixed or scalable.
  constexpr bool isVector() const { return word >> LaneShift != 0; }
  /// Whether the lane count is multiplied by vscale.
  constexpr bool isScalable() const { return (word & ScalableBit) != 0; }

  /// The lane count: 1 for a scalar, and per unit of vscale for a scalable vector.
  constexpr uint32_t lanes() const { return isVector() ? uint32_t(word >> LaneShift) : 1; }
  /// The width of the scalar, or of one lane.
  constexpr uint32_t bits() const { return uint32_t(word) & MaxCount; }
  /// The width of the whole value, per unit of vscale.
  constexpr uint64_t totalBits() const { return uint64_t{bits()} * lanes(); }
  /// The bytes that the value takes in memory, per unit of vscale. Lanes are bit-packed.
  constexpr uint64_t storeBytes() const { return (totalBits() + 7) / 8; }
  /// The address space of a pointer.
  constexpr uint32_t addressSpace() const { return uint32_t(word >> SpaceShift) & MaxAddressSpace; }

  /// The type of one lane; a scalar is its own element.
  constexpr Type element() const { return fromRaw(word & ElementMask); }
  /// The same shape with another element.
  constexpr Type withElement(Type other) const {
    return fromRaw((word & ~ElementMask) | other.element().word);
  }
  /// The same shape with integers of the given width.
  constexpr Type withBits(uint32_t width) const { return withElement(integer(width)); }
  /// A vector of the same element and scalability with another lane count.
  constexpr Type withLanes(uint32_t count) const { return vector(*this, count, isScalable()); }
  /// The integer type of the same shape and width.
  constexpr Type asInt() const { return withBits(bits()); }
  /// The `i1` type of the same shape.
  constexpr Type asBool() const { return withBits(1); }
  /// Whether both are scalars, or vectors with the same lanes.
  constexpr bool sameShape(Type other) const { return ((word ^ other.word) & ~ElementMask) == 0; }

  /// @name The type as a number, for hashing and storing within one process
  /// @{
  constexpr uint64_t raw() const { return word; }
  static constexpr Type fromRaw(uint64_t raw) {
    Type type;
    type.word = raw;
    return type;
  }
  /// @}

  constexpr explicit operator bool() const { return word != 0; }
  constexpr bool operator==(const Type &) const = default;

private:
  static constexpr uint64_t KindMask = 15;
  static constexpr unsigned KindShift = 24;
  static constexpr unsigned SpaceShift = 28;
  static constexpr uint64_t ScalableBit = uint64_t{1} << 39;
  static constexpr uint64_t ElementMask = ScalableBit - 1;
  static constexpr unsigned LaneShift = 40;

  // Four bits hold the kind. The floats past the last of those numbers count on where a pointer
  // has its address space.
  constexpr Type(Kind kind, uint32_t bits) : word(bits) {
    const auto number = static_cast<uint64_t>(kind);
    word |= number < KindMask ? number << KindShift
                              : KindMask << KindShift | (number - KindMask) << SpaceShift;
  }
  constexpr uint32_t kindField() const { return uint32_t(word & KindMask << KindShift); }
  static constexpr uint32_t fieldOf(Kind kind) { return uint32_t(kind) << KindShift; }

  uint64_t word = 0;
};

} // namespace lanefit
