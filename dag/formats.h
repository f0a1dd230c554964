// What there is to know of each float format. The rows are in lanefit/formats.def.
#pragma once

#include "lanefit/type.h"

#include "llvm/ADT/APFloat.h"
#include "llvm/ADT/STLFunctionalExtras.h"

#include <array>
#include <cassert>

namespace lanefit {

/// Which bits of a format are not finite numbers.
enum class Specials : uint8_t {
  Ieee,    ///< The top exponent holds the infinities and the NaNs.
  TopNaN,  ///< There is no infinity, and a magnitude of all ones is a NaN. Overflow gives that.
  ZeroNaN, ///< The same, but the one NaN takes the place of -0, and the bias is one higher.
  None,    ///< All are numbers. Overflow gives the greatest of its sign, and NaN the positive one.
};

/// One row of the table.
struct FloatFormat {
  Kind kind;
  std::string_view name;     ///< Its spelling in dumps.
  std::string_view irName{}; ///< Its spelling in LLVM IR, if it has one.
  uint32_t bits;
  uint32_t exponentBits;
  uint32_t precision;      ///< The bits of the significand, the leading one included.
  std::string_view mode{}; ///< Its letters in the names of compiler-rt and libgcc, if it has any.
  /// Null for a format that `APFloat` lacks in the oldest LLVM that is supported. Such a format
  /// must be much narrower than a double, in which its numbers are then held.
  const llvm::fltSemantics &(*semantics)() = nullptr;
  bool storesIntegerBit = false; ///< The leading bit of the significand is not implied.
  Specials specials = Specials::Ieee;
  bool isPair = false; ///< The sum of two doubles, a head and a much smaller tail.

  /// The scalar type with this format.
  constexpr Type type() const { return Type::floating(kind, bits); }
  constexpr bool hasInfinity() const { return specials == Specials::Ieee; }
  constexpr bool hasNaN() const { return specials != Specials::None; }
  constexpr bool hasNegativeZero() const { return specials != Specials::ZeroNaN; }
  constexpr int32_t bias() const { return (1 << (exponentBits - 1)) - (hasNegativeZero() ? 1 : 0); }
  /// The exponents of the least and of the greatest normal number.
  constexpr int32_t leastExponent() const { return 1 - bias(); }
  constexpr int32_t greatestExponent() const {
    return (1 << exponentBits) - (hasInfinity() ? 2 : 1) - bias();
  }
};

/// Every format, in the order of `Kind`.
inline constexpr std::array FloatFormats = [] {
  using llvm::APFloat;
  return std::array{
#define LANEFIT_FORMAT(Name, ...) FloatFormat{.kind = Kind::Name, __VA_ARGS__},
#include "lanefit/formats.def"
  };
}();

/// The highest `Kind`.
constexpr Kind LastKind = FloatFormats.back().kind;
static_assert(static_cast<unsigned>(LastKind) < 31, "a Type has no room for more kinds");

/// The position in `FloatFormats` of a float, or of the lanes of a vector of floats.
constexpr size_t formatIndex(Type type) {
  assert(type.isFloat() && type.kind() <= LastKind);
  return static_cast<size_t>(type.kind()) - static_cast<size_t>(FloatFormats.front().kind);
}

/// The row of a float, or of the lanes of a vector of floats.
constexpr const FloatFormat &floatFormat(Type type) { return FloatFormats[formatIndex(type)]; }

/// Whether this is a pair of doubles, or a vector of them.
constexpr bool isPair(Type type) { return type.isFloat() && floatFormat(type).isPair; }

/// A pair's head comes first in memory, so the byte order says in which bits of a value it lies.
constexpr bool hasLowHead(Type type, bool bigEndian) { return isPair(type) && !bigEndian; }
/// Exchanges the halves of a pair on a big-endian target, and leaves any other bits alone. A value
/// has its head high there, while an `APFloat` or a `ConstantFP` always has it low.
inline llvm::APInt inByteOrder(llvm::APInt bits, Type type, bool bigEndian) {
  return bigEndian && isPair(type) ? bits.rotl(64) : std::move(bits);
}

/// The format in which an `APFloat` holds the numbers of a type. It may be a wider one, so only the
/// functions below may go between bits and numbers.
inline const llvm::fltSemantics &semantics(Type type) {
  const auto own = floatFormat(type).semantics;
  return own != nullptr ? own() : llvm::APFloat::IEEEdouble();
}

/// The number that some bits stand for.
llvm::APFloat asFloat(const llvm::APInt &bits, Type type);
/// The greatest finite number of a type.
llvm::APFloat largestFloat(Type type);

/// A number that has been rounded to a type, and the exceptions that this raised.
struct FloatBits {
  llvm::APInt bits;
  unsigned status = llvm::APFloat::opOK;
};
/// Sets a number that has `semantics(type)`, rounding as it is told to, and gives the exceptions.
using FloatMaker = llvm::function_ref<unsigned(llvm::APFloat &, llvm::RoundingMode)>;
/// What `make` computes, rounded once to a type. It may be called twice.
FloatBits roundFloat(Type type, llvm::RoundingMode mode, FloatMaker make);
/// The bits of a number of any format, rounded to a type.
llvm::APInt floatBits(const llvm::APFloat &value, Type type,
                      llvm::RoundingMode mode = llvm::RoundingMode::NearestTiesToEven);
/// The same for an integer.
llvm::APInt floatBits(const llvm::APInt &whole, bool isSigned, Type type,
                      llvm::RoundingMode mode = llvm::RoundingMode::NearestTiesToEven);

} // namespace lanefit
