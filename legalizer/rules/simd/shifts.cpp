// Shifts of vectors whose lanes cannot each be shifted by an amount of their own.
#include "legalizer/rules/simd/simd.h"

#include "llvm/Support/MathExtras.h"

namespace lanefit::simd {
namespace {

using llvm::APInt;

/// With this many lanes, a shift and a select for each bit of the amount beat one lane at a time.
constexpr uint32_t ManyLanes = 8;

Op byScalar(Op shift) {
  return shift == Op::Shl ? Op::ShlScalar : shift == Op::Srl ? Op::SrlScalar : Op::SraScalar;
}

/// The scalar may be as narrow as a byte, which must hold every amount.
bool shiftsByScalar(Builder &b, Op shift, Type type) {
  return b.has(byScalar(shift), type) && type.bits() - 1 <= UINT8_MAX;
}

/// The scalar in every defined lane of a legal vector, if a short look behind it finds one.
Val uniformScalar(Builder &b, Val x, unsigned depth = 0) {
  if (b.asLazy(x).isConstant())
    return b.lane(b.asLazy(x), 0);
  const Value reg = b.value(x);
  const Graph &graph = b.graph();
  const Op op = graph[reg].op;
  const auto commonLane = [&](auto items, auto isDefined) -> Val {
    const auto *first = find_if(items, isDefined);
    if (first == items.end() || any_of(items, [&](auto i) { return i != *first && isDefined(i); }))
      return {};
    // Behind an `and`, an undefined lane is a valid amount. It must not get a neighbour's poison.
    const bool freezes = depth != 0 && !llvm::all_equal(items);
    const Val lane = b.lane(b.held(reg), static_cast<uint32_t>(first - items.begin()));
    return freezes ? b.freeze(lane) : lane;
  };
  if (op == Op::BuildVector || op == Op::SplatVector)
    return commonLane(graph.operands(reg), [&](Value v) { return graph[v].op != Op::Undef; });
  if (op == Op::VectorShuffle)
    return commonLane(graph.shuffleMask(reg), [](int32_t source) { return source >= 0; });
  if (depth == 3 || has(graph[reg].flags, Modifiers) ||
      !contains(std::array{Op::And, Op::Or, Op::Xor, Op::Add, Op::Sub}, op))
    return {};
  const std::array sides{graph.operands(reg)[0], graph.operands(reg)[1]};
  const Val left = uniformScalar(b, b.held(sides[0]), depth + 1);
  const Val right = left ? uniformScalar(b, b.held(sides[1]), depth + 1) : Val{};
  return right ? b.op(op, left, right) : Val{};
}

bool shiftsInPairs(Builder &b, Op shift, Type type) {
  return shift != Op::Sra && type.lanes() % 2 == 0 && b.has(Op::And, type) &&
         shiftsUniformly(b, shift, widerLanes(type));
}

/// Shifts pairs of lanes as one, and clears the bits that crossed between them.
Val shiftInPairs(Builder &b, Op shift, Val x, Val amount) {
  const Type wide = widerLanes(x.type);
  const Val pairs = b.bitcast(b.freeze(x), wide);
  const Val shifted = b.op(shift, pairs, b.splat(wide, b.zext(amount, wide.bits())));
  const Val kept = b.op(shift, b.constant(amount.type, -1), amount);
  return b.bitAnd(b.bitcast(shifted, x.type), b.splat(x.type, kept));
}

/// Whether `shiftUniformly` can do this shift.
bool reachesUniformly(Builder &b, Op shift, Type type) {
  return shiftsUniformly(b, shift, type) || shiftsInPairs(b, shift, type) ||
         (shift == Op::Sra && b.has(Op::Xor, type) && b.has(Op::Sub, type) &&
          reachesUniformly(b, Op::Srl, type));
}

Val shiftUniformly(Builder &b, Op shift, Val x, Val amount) {
  const Type type = x.type;
  const Type count = b.target.shiftAmount(b.model.indexType);
  if (shiftsByScalar(b, shift, type))
    return b.node(byScalar(shift), type, {x, b.zext(amount, count.bits())});
  if (shift != Op::Sra)
    return shiftInPairs(b, shift, x, amount);
  // Flipping the bit where the sign landed, and subtracting it, spreads the sign above it.
  const Val top = b.constant(amount.type, APInt::getSignMask(type.bits()));
  const Val sign = b.splat(type, b.srl(top, amount));
  return b.sub(b.bitXor(b.srl(x, b.splat(type, amount)), sign), sign);
}

/// Takes the bits of the amount from the highest that can be set down, each at the sign's place.
Val shiftBitByBit(Builder &b, Op shift, Val x, Val amount) {
  const uint32_t steps = llvm::Log2_32_Ceil(x.type.bits());
  Val pending = b.shl(amount, x.type.bits() - steps);
  for (uint32_t distance = 1U << (steps - 1); distance != 0; distance /= 2) {
    const Val moves = b.compare(Cond::LT, pending, b.constant(x.type, 0));
    x = b.select(moves, b.op(shift, x, b.constant(x.type, distance)), x);
    pending = b.add(pending, pending);
  }
  return x;
}

/// Multiplies by a power of two that is made in the exponent of a float. The power is negative,
/// since a signed lane holds minus two to the 31 and not its opposite.
Val shiftByExponent(Builder &b, Val x, Val amount) {
  constexpr uint32_t FractionBits = 23;
  const Val minusOne = b.constant(x.type, APInt::floatToBits(-1.0F));
  const Val bits = b.add(b.shl(amount, FractionBits), minusOne);
  const Val power =
      b.emit(Op::FpToSInt, x.type, {b.bitcast(bits, x.type.withElement(Type::f32()))});
  return b.neg(b.mul(x, power));
}

/// The powers of two that a vector of constant amounts stands for; nothing for any other vector.
Val powersOfTwo(Builder &b, Val amount) {
  if (b.graph()[b.value(amount)].op != Op::BuildVector)
    return {};
  Vals powers;
  for (uint32_t i = 0; i < amount.type.lanes(); ++i) {
    const Val lane = b.lane(amount, i);
    if (!b.constantOf(lane))
      return {};
    powers.push_back(b.shl(b.constant(lane.type, 1), lane));
  }
  return b.fromChunks(amount.type, powers);
}

} // namespace

bool shiftsUniformly(Builder &b, Op shift, Type type) {
  return b.has(shift, type) || shiftsByScalar(b, shift, type);
}

Val shiftOtherwise(Builder &b, Op shift, Val x, Val amount) {
  const Type type = x.type;
  if (!reachesUniformly(b, shift, type))
    return {};
  amount = b.zext(amount, type.bits());
  if (const Val scalar = uniformScalar(b, amount))
    return shiftUniformly(b, shift, x, scalar);
  if (shift == Op::Shl && b.has(Op::Mul, type)) {
    if (const Val powers = powersOfTwo(b, amount))
      return b.mul(x, powers);
    if (type.bits() == 32 && !b.isStrict() && b.has(Op::FpToSInt, type) &&
        b.has(Op::FpToSInt, type.withElement(Type::f32())))
      return shiftByExponent(b, x, amount);
  }
  const bool selects = b.has(Op::SetCC, type) && reachesUniformly(b, Op::Shl, type);
  return selects && type.lanes() >= ManyLanes && !b.has(Op::Srl, type)
             ? shiftBitByBit(b, shift, x, amount)
             : Val{};
}

} // namespace lanefit::simd
