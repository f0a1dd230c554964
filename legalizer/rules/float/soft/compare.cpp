#include "legalizer/rules/float/float.h"
#include "legalizer/rules/float/soft/soft.h"

namespace lanefit::floats {

/// A signed integer that orders as `x` does, with both zeros equal.
static Val orderKey(Builder &b, Val x) {
  const uint32_t bits = workingBits(b, x.type.asInt());
  const Val magnitude = b.zext(magnitudeOf(b, x), bits);
  const Val sign = b.sra(b.sext(bitsOf(b, x), bits), bits - 1);
  return b.sub(b.bitXor(magnitude, sign), sign);
}

/// Against a constant other than zero the bits need no key. All numbers of the other sign lie on
/// one side of it, as they do when the bits are read as signed, or for a negative one as unsigned.
static Val compareWithConstant(Builder &b, Cond cond, Val x, Val y) {
  const std::optional<llvm::APInt> known = b.constantOf(y);
  if (!known || known->shl(1).isZero() || floatFormat(x.type).storesIntegerBit)
    return {};
  if (!known->isNegative() || isEquality(cond))
    return b.compare(cond, bitsOf(b, x), bitsOf(b, y));
  const auto asUnsigned = static_cast<Cond>((outcomes(cond) & Ordered) | Unordered);
  return b.compare(asUnsigned, bitsOf(b, y), bitsOf(b, x));
}

Val compareOrdered(Builder &b, Cond cond, Val x, Val y) {
  const unsigned order = outcomes(cond) & Ordered;
  if (order == 0 || order == Ordered)
    return b.constant(x.type.asBool(), order == 0 ? 0 : -1);
  if (const Val holds = compareWithConstant(b, ignoringNaN(cond), x, y))
    return holds;
  const Val left = orderKey(b, x);
  return b.compare(ignoringNaN(cond), left, orderKey(b, y));
}

Val withUnordered(Builder &b, Cond cond, Val holds, Val unordered) {
  if (ignoresNaN(cond))
    return holds;
  return (outcomes(cond) & Unordered) != 0 ? b.bitOr(holds, unordered)
                                           : b.bitAnd(holds, b.bitNot(unordered));
}

Val softCompare(Builder &b, Cond cond, Val x, Val y, bool signaling) {
  const Val unordered = anyOf(b, {isNaN(b, x), isNaN(b, y)});
  if (b.isStrict())
    raiseWhen(b, Exception::Invalid,
              signaling ? unordered : anyOf(b, {isSignaling(b, x), isSignaling(b, y)}));
  return withUnordered(b, cond, compareOrdered(b, cond, x, y), unordered);
}

} // namespace lanefit::floats
