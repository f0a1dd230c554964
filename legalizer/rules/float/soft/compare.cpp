#include "legalizer/rules/float/float.h"
#include "legalizer/rules/float/soft/soft.h"

namespace lanefit::floats {

/// A signed integer that orders as `x` does, with both zeros equal.
static Val orderKey(Builder &b, Val x) {
  const Val magnitude = magnitudeOf(b, x);
  const Val sign = b.sra(bitsOf(b, x), x.type.bits() - 1);
  return b.sub(b.bitXor(magnitude, sign), sign);
}

Val compareOrdered(Builder &b, Cond cond, Val x, Val y) {
  const unsigned order = outcomes(cond) & Ordered;
  if (order == 0 || order == Ordered)
    return b.constant(x.type.asBool(), order == 0 ? 0 : -1);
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
