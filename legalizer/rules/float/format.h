// The bits of a float, as integers of the same shape.
#pragma once

#include "dag/formats.h"
#include "legalizer/values/builder.h"

#include "llvm/ADT/APFloat.h"

namespace lanefit::floats {

using llvm::APFloat;
using llvm::APInt;

/// A float format. A *magnitude* is an exponent field above a fraction, in an integer as wide as
/// the float and of at least a byte, so magnitudes order as absolute values do. It never has the
/// leading one of `f80`.
struct Format : FloatFormat {
  explicit Format(Type type) : FloatFormat(floatFormat(type)) {
    assert(!isPair && "a pair has no fields of its own");
    bits = std::max(bits, 8U);
  }

  uint32_t fractionBits() const { return precision - 1; }
  /// The magnitude of two to a power in the normal range, or one above it.
  APInt powerOfTwo(int32_t exponent) const {
    return APInt(bits, static_cast<uint64_t>(exponent) + bias()) << fractionBits();
  }
  /// One more than the greatest magnitude.
  APInt end() const { return APInt::getOneBitSet(bits, exponentBits + fractionBits()); }
  /// The magnitude after the greatest finite one. Without infinities, it has the bits of the NaN.
  APInt infinity() const {
    return hasInfinity() ? powerOfTwo(bias() + 1) : end() - (specials == Specials::TopNaN ? 1 : 0);
  }
  /// What a magnitude that is too great for the format becomes.
  APInt overflow() const { return infinity() - (hasNaN() ? 0 : 1); }
  APInt firstNaN() const { return infinity() + (hasInfinity() ? 1 : 0); }
  APInt leastNormal() const { return powerOfTwo(leastExponent()); }
  APInt quietBit() const { return leastNormal().lshr(1); }
  APInt quietNaN() const { return hasInfinity() ? infinity() | quietBit() : infinity(); }
};

/// Whether this is `f16` or `bf16`, or a vector of them.
inline bool isHalf(Type type) { return type.isFloat() && type.bits() == 16; }
/// Whether this is a float of eight bits or fewer, or a vector of them.
inline bool isByte(Type type) { return type.isFloat() && type.bits() <= 8; }

/// A `double` or an `APFloat`, rounded to a type.
Val floatConstant(Builder &b, Type type, const auto &value) {
  return b.constant(type, inByteOrder(floatBits(APFloat(value), type), type, b.model.bigEndian));
}

inline Val quietNaN(Builder &b, Type type) {
  return floatConstant(b, type, APFloat::getQNaN(semantics(type)));
}

inline Val bitsOf(Builder &b, Val x) { return b.bitcast(x, x.type.asInt()); }
/// Whether the sign bit is set.
Val isNegative(Builder &b, Val x);
Val magnitudeOf(Builder &b, Val x);
Val fromMagnitude(Builder &b, Type type, Val negative, Val magnitude);
/// Whether a result drops its sign: a zero without a negative one, or a NaN that becomes a number.
Val losesSign(Builder &b, const Format &format, Val magnitude, Val nan);
/// The same number in its proper encoding, which only an `f80` can lack.
Val wellFormed(Builder &b, Val x);

Val isNaN(Builder &b, Val x);
Val isSignaling(Builder &b, Val x);
Val isInfinite(Builder &b, Val x);

/// Compares integers with a constant.
Val compareWith(Builder &b, Cond cond, Val x, const auto &bits) {
  return b.compare(cond, x, b.constant(x.type, bits));
}

/// Applies an integer operation to `x` and a constant.
Val applyWith(Builder &b, Op op, Val x, const auto &bits) {
  return b.op(op, x, b.constant(x.type, bits));
}

// Combine booleans. They take braces, whose elements are made in order with every compiler.
Val anyOf(Builder &b, std::initializer_list<Val> flags);
Val allOf(Builder &b, std::initializer_list<Val> flags);

/// False in every lane of a shape.
inline Val never(Builder &b, Type shape) { return b.constant(shape.asBool(), 0); }
/// Extends or truncates integers at the low end.
Val resizeAtBottom(Builder &b, Val x, uint32_t bits);
/// The width in which to work on integers of this type, so that no step needs a mask.
uint32_t workingBits(Builder &b, Type type);
/// Limits signed integers to a range.
Val clamp(Builder &b, Val x, int64_t least, int64_t most);

} // namespace lanefit::floats
