#include "dag/semantics/math.h"

#include "llvm/ADT/APSInt.h"

#include <cmath>
#include <numbers>

namespace lanefit::eval {
namespace {

using llvm::RoundingMode;

constexpr auto Nearest = RoundingMode::NearestTiesToEven;

/// A result, and the exceptions that it raises.
struct Rounded {
  APFloat value;
  unsigned status = APFloat::opOK;
};

/// Adds the overflow that `APFloat` leaves out when the mode rounds it to the largest number.
/// `exponent` is what the result's would be if it had no bound.
void noteOverflow(Rounded &result, int exponent) {
  if (exponent > APFloat::semanticsMaxExponent(result.value.getSemantics()))
    result.status |= APFloat::opOverflow;
}

APFloat asDouble(APFloat value) {
  bool inexact = false;
  value.convert(APFloat::IEEEdouble(), APFloat::rmTowardZero, &inexact);
  return value;
}

/// A format without infinities spends its last number on NaN, so that a value can overflow within
/// the greatest exponent. `APFloat` leaves that out too when it gives the largest number. `exact`
/// may have been rounded toward zero.
void noteOverflowIntoNaN(Rounded &result, const APFloat &exact) {
  const llvm::fltSemantics &format = result.value.getSemantics();
  if (!result.value.isLargest() || APFloat::getInf(format).isInfinity())
    return;
  const auto precision = static_cast<int>(APFloat::semanticsPrecision(format));
  const double lastNumber = std::ldexp(2 - std::ldexp(2.0, -precision), ilogb(result.value));
  if (std::abs(asDouble(exact).convertToDouble()) >= lastNumber)
    result.status |= APFloat::opOverflow;
}

Rounded convert(const APFloat &value, Type to, RoundingMode mode) {
  bool inexact = false;
  Rounded result{value};
  result.status = result.value.convert(semantics(to), mode, &inexact);
  if (value.isFiniteNonZero())
    noteOverflow(result, ilogb(value));
  noteOverflowIntoNaN(result, value);
  return result;
}

double toHost(const APFloat &value) {
  return convert(value, Type::f64(), Nearest).value.convertToDouble();
}

std::optional<double> hostFunction(Op op, bool second, double x, double y) {
  switch (op) {
  case Op::FSinCosPi:
    return hostFunction(Op::FSinCos, second, std::fmod(x, 2) * std::numbers::pi, y);
  case Op::FSinCos:
    return second ? std::cos(x) : std::sin(x);
  case Op::FCbrt:
    return std::cbrt(x);
  case Op::FSin:
    return std::sin(x);
  case Op::FCos:
    return std::cos(x);
  case Op::FTan:
    return std::tan(x);
  case Op::FAsin:
    return std::asin(x);
  case Op::FAcos:
    return std::acos(x);
  case Op::FAtan:
    return std::atan(x);
  case Op::FSinh:
    return std::sinh(x);
  case Op::FCosh:
    return std::cosh(x);
  case Op::FTanh:
    return std::tanh(x);
  case Op::FExp:
    return std::exp(x);
  case Op::FExp2:
    return std::exp2(x);
  case Op::FExp10:
    return std::pow(10.0, x);
  case Op::FLog:
    return std::log(x);
  case Op::FLog2:
    return std::log2(x);
  case Op::FLog10:
    return std::log10(x);
  case Op::FAtan2:
    return std::atan2(x, y);
  case Op::FPow:
    return std::pow(x, y);
  default:
    return std::nullopt;
  }
}

/// Hosts differ in the flags that they set, so these are read off the values.
unsigned likelyStatus(double x, double y, double result) {
  if (std::isnan(result))
    return std::isnan(x) || std::isnan(y) ? APFloat::opOK : APFloat::opInvalidOp;
  if (std::isinf(result) && std::isfinite(x) && std::isfinite(y))
    return x == 0 ? APFloat::opDivByZero : APFloat::opOverflow | APFloat::opInexact;
  return result == std::trunc(result) ? APFloat::opOK : APFloat::opInexact;
}

Rounded squareRoot(const APFloat &value, RoundingMode mode) {
  if (value.isNegative() && !value.isZero() && !value.isNaN())
    return {APFloat::getQNaN(value.getSemantics()), APFloat::opInvalidOp};
  if (!value.isFiniteNonZero())
    return {value};
  // The whole root of a scaled significand has a bit or two to spare, and one more is made sticky.
  const unsigned digits = APFloat::semanticsPrecision(value.getSemantics());
  const Dyadic parts = decompose(value);
  int shift = static_cast<int>(2 * digits + 2 - parts.odd.getActiveBits());
  shift += (parts.exponent - shift) & 1;
  const APInt square = parts.odd.zext(2 * digits + 6).shl(shift);
  APInt root = square.sqrt();
  while ((root * root).ugt(square))
    --root;
  APFloat result(value.getSemantics());
  const unsigned status =
      result.convertFromAPInt(root.shl(1) + (root * root == square ? 0 : 1), false, mode);
  return {scalbn(result, (parts.exponent - shift) / 2 - 1, mode), status};
}

Rounded scale(const APFloat &value, int exponent, RoundingMode mode) {
  const APFloat result = scalbn(value, exponent, mode);
  if (!value.isFiniteNonZero())
    return {result};
  const llvm::fltSemantics &format = value.getSemantics();
  // In a format without infinities, the last number of the greatest exponent is NaN.
  const int beyond = ilogb(value) + exponent - APFloat::semanticsMaxExponent(format);
  if (beyond > 0 || (beyond == 0 && !scalbn(result, -exponent, mode).bitwiseIsEqual(value)))
    return {result, APFloat::opOverflow | APFloat::opInexact};
  if (decompose(value).exponent + exponent < ilogb(APFloat::getSmallest(format)))
    return {result, APFloat::opUnderflow | APFloat::opInexact};
  return {result};
}

Rounded floatRemainder(const APFloat &a, const APFloat &b, Type type) {
  if (!a.isFiniteNonZero() || !b.isFiniteNonZero()) {
    Rounded special{a};
    special.status = special.value.mod(b);
    return special;
  }
  if (abs(a) < abs(b))
    return {a};
  // Whole numbers do in one division what `APFloat` does a bit at a time.
  const Dyadic x = decompose(a);
  const Dyadic y = decompose(b);
  const int unit = std::min(x.exponent, y.exponent);
  const unsigned width = precision(type) + std::max(x.exponent, y.exponent) - unit;
  const APInt rest = x.odd.zextOrTrunc(width)
                         .shl(x.exponent - unit)
                         .urem(y.odd.zextOrTrunc(width).shl(y.exponent - unit));
  APFloat result(semantics(type));
  result.convertFromAPInt(rest, /*IsSigned=*/false, Nearest);
  result.copySign(a);
  return {scalbn(result, unit, Nearest)};
}

Rounded transcendental(const FloatCall &call, const APFloat &a, const APFloat &b) {
  const double x = toHost(a);
  const double y = toHost(b);
  const double host = *hostFunction(call.op, call.second, x, y);
  Rounded result = convert(APFloat(host), call.to, call.mode);
  result.status |= likelyStatus(x, y, host);
  return result;
}

APFloat halved(const APFloat &value) { return scalbn(value, -1, RoundingMode::TowardZero); }

using Binary = APFloat::opStatus (APFloat::*)(const APFloat &, RoundingMode);
Rounded step(APFloat left, Binary method, const APFloat &right, RoundingMode mode) {
  Rounded result{left};
  result.status = (result.value.*method)(right, mode);
  if (result.value.isLargest()) {
    APFloat wide = asDouble(left);
    (wide.*method)(asDouble(right), APFloat::rmTowardZero);
    noteOverflowIntoNaN(result, wide);
    const bool isSum = method == &APFloat::add || method == &APFloat::subtract;
    left = halved(left);
    (left.*method)(isSum ? halved(right) : right, mode);
    noteOverflow(result, ilogb(left) + 1);
  }
  return result;
}

Rounded fused(const APFloat &a, const APFloat &b, const APFloat &c, RoundingMode mode) {
  Rounded result{a};
  result.status = result.value.fusedMultiplyAdd(b, c, mode);
  if (result.value.isLargest()) {
    APFloat wide = asDouble(a);
    wide.fusedMultiplyAdd(asDouble(b), asDouble(c), APFloat::rmTowardZero);
    noteOverflowIntoNaN(result, wide);
    APFloat half = halved(a);
    half.fusedMultiplyAdd(b, halved(c), mode);
    noteOverflow(result, ilogb(half) + 1);
  }
  return result;
}

/// By repeated squaring, as `__powisf2` does it.
Rounded power(APFloat base, const APInt &exponent, RoundingMode mode) {
  const APInt count = exponent.abs();
  const APFloat one(base.getSemantics(), 1);
  Rounded product{one};
  const auto noted = [&](const Rounded &rounded) {
    product.status |= rounded.status;
    return rounded.value;
  };
  for (unsigned position = 0; position < count.getActiveBits(); ++position) {
    if (position > 0)
      base = noted(step(base, &APFloat::multiply, base, mode));
    if (count[position])
      product.value = noted(step(product.value, &APFloat::multiply, base, mode));
  }
  if (exponent.isNegative())
    product.value = noted(step(one, &APFloat::divide, product.value, mode));
  return product;
}

Rounded fromInteger(const FloatCall &call, const APInt &integer) {
  const bool isSigned = call.op == Op::SIntToFp;
  Rounded result{APFloat(semantics(call.to))};
  result.status = result.value.convertFromAPInt(integer, isSigned, call.mode);
  noteOverflow(result, static_cast<int>((isSigned ? integer.abs() : integer).getActiveBits()) - 1);
  APFloat wide(APFloat::IEEEdouble());
  wide.convertFromAPInt(integer, isSigned, APFloat::rmTowardZero);
  noteOverflowIntoNaN(result, wide);
  return result;
}

Rounded rounded(const FloatCall &call, ArrayRef<APInt> operands) {
  const auto x = [&](size_t i) { return asFloat(operands[i], call.from); };
  switch (call.op) {
  case Op::FAdd:
    return step(x(0), &APFloat::add, x(1), call.mode);
  case Op::FSub:
    return step(x(0), &APFloat::subtract, x(1), call.mode);
  case Op::FMul:
    return step(x(0), &APFloat::multiply, x(1), call.mode);
  case Op::FDiv:
    return step(x(0), &APFloat::divide, x(1), call.mode);
  case Op::FRem:
    return floatRemainder(x(0), x(1), call.to);
  case Op::FMA:
    return fused(x(0), x(1), x(2), call.mode);
  case Op::FSqrt:
    return squareRoot(x(0), call.mode);
  case Op::FPowI:
    return power(x(0), operands[1], call.mode);
  case Op::FLdexp:
    return scale(x(0), static_cast<int>(operands[1].getSExtValue()), call.mode);
  case Op::FFrexp: {
    int unused = 0;
    return {frexp(x(0), unused, call.mode)};
  }
  case Op::FRint: {
    Rounded result{x(0)};
    result.status = result.value.roundToIntegral(call.mode);
    return result;
  }
  case Op::FpRound:
    return convert(x(0), call.to, call.mode);
  case Op::SIntToFp:
  case Op::UIntToFp:
    return fromInteger(call, operands[0]);
  default:
    return transcendental(call, x(0), x(operands.size() - 1));
  }
}

} // namespace

Dyadic decompose(const APFloat &value) {
  const auto digits = static_cast<int>(APFloat::semanticsPrecision(value.getSemantics()));
  int exponent = 0;
  const APFloat whole = scalbn(frexp(abs(value), exponent, Nearest), digits, Nearest);
  llvm::APSInt significand(digits, /*isUnsigned=*/true);
  bool exact = false;
  whole.convertToInteger(significand, Nearest, &exact);
  Dyadic parts{significand, exponent - digits};
  for (; !parts.odd[0] && !parts.odd.isZero(); ++parts.exponent)
    parts.odd.lshrInPlace(1);
  return parts;
}

bool isTranscendental(Op op) { return hostFunction(op, /*second=*/false, 1, 1).has_value(); }

std::pair<APInt, unsigned> calculate(const FloatCall &call, ArrayRef<APInt> operands) {
  if (call.op == Op::FFrexp && call.second) {
    int exponent = 0;
    (void)frexp(asFloat(operands[0], call.from), exponent, call.mode);
    return {signedNumber(call.to.bits(), exponent), APFloat::opOK};
  }
  const auto compute = [&](APFloat &value, RoundingMode mode) {
    FloatCall directed = call;
    directed.mode = mode;
    const Rounded result = rounded(directed, operands);
    value = result.value;
    return result.status;
  };
  // A whole number is exact in every format, and `frint` rounds to one by the mode.
  if (call.op == Op::FRint && floatFormat(call.to).semantics == nullptr) {
    const Rounded whole = rounded(call, operands);
    return {floatBits(whole.value, call.to), whole.status};
  }
  auto [bits, status] = roundFloat(call.to, call.mode, compute);
  return {std::move(bits), status};
}

} // namespace lanefit::eval
