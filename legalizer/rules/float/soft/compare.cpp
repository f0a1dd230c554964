#include "legalizer/rules/float/float.h"
#include "legalizer/rules/float/soft/soft.h"

namespace lanefit::floats {

/// A signed integer that orders as `x` does, with both zeros equal.
static Val orderKey(Builder &b, Val x) {
  const Val magnitude = magnitudeOf(b, x);
  const Val sign = b.sra(bitsOf(b, x), x.type.bits() - 1);
  return b.sub(b.bitXor(magnitude, sign), sign);
}

Val softCompare(Builder &b, Cond cond, Val x, Val y, bool signaling) {
  const auto unordered = [&] { return anyOf(b, {isNaN(b, x), isNaN(b, y)}); };
  if (b.isStrict())
    raiseWhen(b, Exception::Invalid,
              signaling ? unordered() : anyOf(b, {isSignaling(b, x), isSignaling(b, y)}));

  const unsigned order = outcomes(cond) & Ordered;
  Val holds = b.constant(x.type.asBool(), order == Ordered ? -1 : 0);
  if (order != 0 && order != Ordered)
    holds = b.emit(Op::SetCC, holds.type, {orderKey(b, x), orderKey(b, y)},
                   static_cast<uint64_t>(ignoringNaN(cond)));
  if (ignoresNaN(cond))
    return holds;
  return (outcomes(cond) & Unordered) != 0 ? b.bitOr(holds, unordered())
                                           : b.bitAnd(holds, b.bitNot(unordered()));
}

} // namespace lanefit::floats
