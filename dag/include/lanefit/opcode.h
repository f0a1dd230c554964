// Opcodes, node flags and condition codes.
#pragma once

#include <cstdint>
#include <string_view>

namespace lanefit {

/// What a node does. docs/opcodes.md lists each one with its operands.
/// The numbers are not stable between releases; the names are.
enum class Op : uint16_t {
#define LANEFIT_OP(Name, ...) Name,
#include "lanefit/opcodes.def"
};

/// The spelling of an opcode in dumps, without a `vp_` or `strict_` modifier.
std::string_view name(Op op);

/// A set of node flags. Most are LLVM's; `Strict` and `Vp` are modifiers that add operands.
enum class Flags : uint32_t {
  None = 0,
  Nuw = 1U << 0,
  Nsw = 1U << 1,
  Exact = 1U << 2,
  Disjoint = 1U << 3,
  NonNeg = 1U << 4,
  SameSign = 1U << 5,
  InBounds = 1U << 6,
  NoNaNs = 1U << 7,
  NoInfs = 1U << 8,
  NoSignedZeros = 1U << 9,
  AllowReciprocal = 1U << 10,
  Contract = 1U << 11,
  ApproxFunc = 1U << 12,
  Reassoc = 1U << 13,
  NoFpExcept = 1U << 14,
  Unpredictable = 1U << 15,
  /// The value differs between the threads of a GPU wave: `# D:1` in a dump.
  Divergent = 1U << 16,
  /// The `strict_` form: a chain comes first among the operands and last among the results.
  Strict = 1U << 17,
  /// The `vp_` form: a mask and a length follow the operands, and a reduction has a start value
  /// before them.
  Vp = 1U << 18,
  /// A float constant that was read from rounded text, so that its last bits are a guess.
  Rounded = 1U << 19,
};

/// @name Set operations on flags
/// @{
constexpr Flags operator|(Flags a, Flags b) { return Flags(uint32_t(a) | uint32_t(b)); }
constexpr Flags operator&(Flags a, Flags b) { return Flags(uint32_t(a) & uint32_t(b)); }
constexpr Flags operator-(Flags a, Flags b) { return Flags(uint32_t(a) & ~uint32_t(b)); }
constexpr Flags &operator|=(Flags &a, Flags b) { return a = a | b; }
/// Whether `set` holds any of `wanted`.
constexpr bool has(Flags set, Flags wanted) { return (set & wanted) != Flags::None; }
/// @}

/// A comparison. The low four bits say which outcomes make it true: 1 equal, 2 greater, 4 less,
/// 8 unordered. On integers, `U` means unsigned and `GT` to `LE` are signed; on floats, `EQ` to
/// `NE` leave the result undefined for a NaN.
enum class Cond : uint8_t {
  // clang-format off
  False, OEQ, OGT, OGE, OLT, OLE, ONE, O, UO, UEQ, UGT, UGE, ULT, ULE, UNE, True,
  False2, EQ, GT, GE, LT, LE, NE, True2,
  // clang-format on
};

/// The spelling of a condition in dumps, such as `setult`.
std::string_view name(Cond cond);

/// What stands in the bits above a narrow value that is held in a wider one.
enum class Fill : uint8_t { Any, Zero, Sign };

} // namespace lanefit
