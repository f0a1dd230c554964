// Floats in the domain of values: their classes and order, which are read off their bits, and the
// steps that round, which are `APFloat`'s on numbers and a solver's on formulas.
#pragma once

#include "dag/semantics/value.h"

namespace lanefit::eval {

/// A set of exceptions has the bits of `APFloat::opStatus`.
constexpr unsigned ExceptionBits = 5;
constexpr unsigned AllExceptions = (1U << ExceptionBits) - 1;

/// The bit that tells a quiet NaN from a signalling one. All from it up are set in a quiet NaN.
inline unsigned quietBit(Type type) {
  return floatFormat(type).hasInfinity() ? precision(type) - 2 : 0;
}

/// Whether the NaNs of a format have a sign, and ones from `quietBit` up. Any other format has one
/// NaN or none.
inline bool hasSignedNaNs(Type type) {
  return floatFormat(type).hasNaN() && floatFormat(type).hasNegativeZero();
}

/// The bits of a float, taken apart.
class Float {
public:
  Float(const Bits &bits, Type type);

  Flag isNegative() const { return bits.sign(); }
  Flag isZero() const { return exponent.isZero() && !leading && emptyFraction && !nan; }
  Flag isDenormal() const { return exponent.isZero() && !leading && !emptyFraction; }
  Flag isInfinite() const { return special && leading && emptyFraction; }
  Flag isNaN() const { return nan; }
  Flag isFinite() const { return !nan && !special; }
  Flag isSignalling() const {
    return nan.never() || !floatFormat(type).hasInfinity() ? Flag() : nan && !bits[digits - 2];
  }
  /// Whether it is in one of the classes that a mask of `is_fpclass` names.
  Flag isIn(uint64_t classes) const;

  /// @name The order of two that are not NaNs
  /// @{
  /// Here -0 is below +0.
  Flag isBefore(const Float &other) const { return rank().slt(other.rank()); }
  Flag equals(const Float &other) const {
    return rank() == other.rank() || (isZero() && other.isZero());
  }
  /// @}

  /// The usual bits of the same number. Only an `f80` has others.
  Bits canonical() const;
  /// The whole part as an integer, and whether the integer can hold it.
  std::pair<Bits, Flag> truncated(unsigned width, bool isSigned) const;

  Bits bits;
  Type type;

private:
  Bits rank() const;

  unsigned digits;
  Bits exponent;
  Flag leading; ///< The bit before the point, which only `f80` spells out.
  Flag emptyFraction;
  Flag special; ///< The exponent is that of the infinities and NaNs.
  Flag nan;
};

/// A result, and the exceptions that it raises.
struct FloatResult {
  Bits value;
  Bits status;
};

/// One of `fadd`, `fsub`, `fmul`, `fdiv`, `frem`, `fma`, `fsqrt`, `fpowi`, `fldexp`, `ffrexp`,
/// `frint`, `fp_round` between any two types, the conversions from integers, and the
/// transcendental functions. A NaN that comes out has any payload.
FloatResult perform(FloatCall call, ArrayRef<Bits> operands);

} // namespace lanefit::eval
