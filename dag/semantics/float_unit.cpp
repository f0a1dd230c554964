#include "dag/semantics/float_unit.h"

#include "dag/semantics/math.h"

#include "llvm/ADT/STLExtras.h"

#include <array>

namespace lanefit::eval {
namespace {

/// An integer that was only extended on its way to a conversion is converted as it was.
const Term *withoutExtension(FloatCall &call, const Term *integer) {
  while (integer->is(Prim::Concat) || integer->is(Prim::SExt)) {
    const Term *top = integer->is(Prim::Concat) ? integer->args.back() : integer;
    const bool zeros = top->is(Prim::Const) && top->value.isZero();
    if (!zeros && (!top->is(Prim::SExt) || call.op != Op::SIntToFp))
      break;
    call.op = zeros ? Op::UIntToFp : call.op;
    const unsigned spare = top->width - (zeros ? 0 : top->args[0]->width);
    integer = integer->pool->extract(integer, 0, integer->width - spare);
  }
  call.from = Type::integer(integer->width);
  return integer;
}

FloatResult asFormula(FloatCall call, ArrayRef<Bits> operands, Terms &pool) {
  SmallVector<const Term *, 3> args;
  for (const Bits &operand : operands)
    args.push_back(operand.termIn(pool));
  if (call.op == Op::SIntToFp || call.op == Op::UIntToFp)
    args[0] = withoutExtension(call, args[0]);
  const std::string function = std::string(name(call.op)) + "." + call.from.str() + "." +
                               call.to.str() + "." + std::to_string(static_cast<int>(call.mode)) +
                               (call.second ? ".second" : "");
  return {
      Bits(pool.apply({function, call}, args, call.to.bits())),
      Bits(pool.apply({function + ".raises", call, {}, /*isStatus=*/true}, args, ExceptionBits))};
}

} // namespace

Float::Float(const Bits &bits, Type type) : bits(bits), type(type), digits(precision(type)) {
  const bool spellsLeading = floatFormat(type).storesIntegerBit;
  const unsigned first = spellsLeading ? digits : digits - 1;
  exponent = bits.slice(first, bits.width() - 1 - first);
  emptyFraction = bits.slice(0, digits - 1).isZero();
  leading = spellsLeading ? bits[digits - 1] : !exponent.isZero();
  const Specials specials = floatFormat(type).specials;
  if (specials == Specials::Ieee)
    special = exponent.isOnes();
  else if (specials == Specials::TopNaN)
    special = bits.slice(0, type.bits() - 1).isOnes();
  nan = specials == Specials::ZeroNaN ? bits == APInt::getSignMask(type.bits())
                                      : special && !emptyFraction;
  if (spellsLeading)
    nan = nan || (!leading && !exponent.isZero());
}

Flag Float::isIn(uint64_t classes) const {
  // The two NaNs come first, and then the classes from negative infinity up to positive infinity.
  const auto asks = [&](unsigned bit) { return Flag((classes >> bit & 1) != 0); };
  const std::array sizes{isZero(), isDenormal(), isFinite() && leading, isInfinite()};
  Flag found = (asks(0) && isSignalling()) || (asks(1) && nan && !isSignalling());
  for (unsigned size = 0; size < sizes.size(); ++size)
    found = found || (sizes[size] && ite(isNegative(), asks(5 - size), asks(6 + size)));
  return found;
}

Bits Float::canonical() const {
  Bits mended = bits;
  if (floatFormat(type).storesIntegerBit)
    mended.insert(Bits::count(exponent[0] || (exponent.isZero() && leading)), digits);
  return mended;
}

/// A signed integer that grows with the float.
Bits Float::rank() const {
  return canonical() ^ Bits::spread(isNegative(), bits.width() - 1).zext(bits.width());
}

std::pair<Bits, Flag> Float::truncated(unsigned width, bool isSigned) const {
  const auto bias = static_cast<uint64_t>(floatFormat(type).bias());
  Bits significand = bits.slice(0, digits);
  significand.insert(Bits::count(leading), digits - 1);
  significand = significand.zext(std::max(width, digits));
  // At this exponent the last digit counts ones.
  const Bits scale = exponent.zext(32);
  const Bits units = Bits::of(32, bias + digits - 1);
  const Bits down = significand.shift(Prim::Lshr, units - scale);
  const Bits up = significand.shift(Prim::Shl, scale - units);
  const Bits size = ite(scale.ult(units), down, up).zext(width);
  const Flag inRange = isSigned
                           ? !size.sign() || (isNegative() && size == APInt::getSignMask(width))
                           : !isNegative() || size.isZero();
  return {ite(isNegative(), -size, size), isFinite() && scale.below(bias + width) && inRange};
}

FloatResult perform(FloatCall call, ArrayRef<Bits> operands) {
  call.from = call.from.element();
  call.to = call.to.element();
  SmallVector<APInt, 3> numbers;
  for (const Bits &operand : operands) {
    if (!operand.isNumber())
      return asFormula(call, operands, *operand.term()->pool);
    numbers.push_back(operand.number());
  }
  auto [value, status] = calculate(call, numbers);
  return {std::move(value), Bits::of(ExceptionBits, status)};
}

} // namespace lanefit::eval
