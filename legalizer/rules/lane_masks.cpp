// Masks whose first lanes are set.
#include "legalizer/rules/reduction/reduction.h"
#include "legalizer/rules/rules.h"
#include "legalizer/rules/scalable/registers.h"

#include "llvm/Support/MathExtras.h"

namespace lanefit {
namespace {

/// `base + i < end` for each lane, by the target's own node on each chunk; empty if it has none.
Val nativeLaneMask(Builder &b, Type type, Val base, Val end) {
  const uint32_t lanes = b.chunkLanes(type);
  if (lanes == Builder::Scalars || !b.has(Op::ActiveLaneMask, type.withLanes(lanes)))
    return {};
  if (!b.isLegal(base.type)) {
    const uint32_t bits = b.carrier(base.type).bits();
    if (!b.isLegal(Type::integer(bits)))
      return {};
    base = b.zext(base, bits);
  }
  end = b.zext(end, base.type.bits());
  return b.makeChunks(type, ceilDiv(type.lanes(), lanes), [&](uint32_t i) {
    const Val start = b.op(Op::UAddSat, base, b.scaled(base.type, type, i * lanes));
    return b.node(Op::ActiveLaneMask, type.withLanes(lanes), {start, end});
  });
}

/// The width in which to compare lane numbers: that of the data if the numbers fit in it, so that
/// the mask comes out in the data's own layout.
uint32_t counterBits(Builder &b, Type shape) {
  const uint32_t least = countingBits(b, shape);
  const bool fitsData = llvm::isPowerOf2_32(shape.bits()) && shape.bits() >= least &&
                        shape.bits() <= b.widestInteger().bits();
  return fitsData ? shape.bits() : least;
}

/// The length may be anything, even more than the lanes.
Val compareLaneNumbers(Builder &b, Type shape, Val length) {
  uint32_t bits = counterBits(b, shape);
  const bool asScalars = b.chunkLanes(shape.withBits(bits)) == Builder::Scalars;
  if ((asScalars && b.singleRegister(length.type)) || (b.constantOf(length) && !shape.isScalable()))
    bits = std::max(bits, b.carrier(length.type).bits());
  if (length.type.bits() - b.leadingZeros(length) > bits)
    length = b.op(Op::UMin, length, b.scaled(length.type, shape, shape.lanes()));
  const Val limit = b.splat(shape, b.zext(length, bits));
  return b.compare(Cond::ULT, b.laneNumbers(limit.type), limit);
}

/// The number of lanes that start before one address reaches the other; all if it never does.
Val safeLanes(Builder &b, const Inst &inst) {
  const uint32_t bits = inst[0].type.bits();
  const Val from = inst[0];
  const Val to = b.zext(inst[1], bits);
  const Val one = b.constant(from.type, 1);
  const bool isSymmetric = inst.op == Op::LoopDependenceRaw;
  const Val distance = isSymmetric ? b.op(Op::AbdU, to, from) : b.sub(to, from);
  const Val size = b.zext(inst[2], std::max(bits, inst[2].type.bits()));
  const Val step = b.op(Op::UMax, size, b.constant(size.type, 1));
  const Val whole = b.op(Op::UDiv, b.zext(b.sub(distance, one), size.type.bits()), step);
  const Val isApart = b.compare(isSymmetric ? Cond::EQ : Cond::ULE, to, from);
  const Val never = b.bitOr(isApart, b.compare(Cond::EQ, size, b.constant(size.type, 0)));
  // However narrow the addresses are, "all" must be more than the number of any lane.
  const Val lanes = b.zext(b.add(b.narrow(whole, bits), one), std::max(bits, 32U));
  return b.select(never, b.constant(lanes.type, -1), lanes);
}

} // namespace

Val Builder::lanesBelow(Type shape, Val length) {
  if (length.type.bits() < model.intBits)
    length = zext(length, model.intBits);
  if (shape.isScalable() || !constantOf(length))
    if (const Val mask = nativeLaneMask(*this, shape.asBool(), constant(length.type, 0), length))
      return mask;
  return compareLaneNumbers(*this, shape, length);
}

Val enabledLanes(Builder &b, Type shape, Val mask, Val length, Val index) {
  if (!length)
    return mask ? mask : b.constant(shape.asBool(), 1);
  const uint32_t bits = std::max(length.type.bits(), std::min(index.type.bits(), 32U));
  length = b.zext(length, bits);
  const Val below =
      index ? b.compare(Cond::UGT, length, b.zext(index, bits)) : b.lanesBelow(shape, length);
  // Past the length the mask may be poison, which `and` would let through.
  return mask ? b.select(below, mask, b.constant(below.type, 0)) : below;
}

Val countLanes(Builder &b, Val mask, Type type) {
  const Type shape = mask.type;
  if (!shape.isScalable() && b.isLegal(shape))
    return b.zext(b.op(Op::Ctpop, b.bitcast(mask, Type::integer(shape.lanes()))), type.bits());
  const uint32_t held = mask.isInOneRegister() ? b.carrier(mask).bits() : 0;
  const Type count = Type::integer(std::max(held, scalable::counters(b, shape).bits()));
  const auto ones = [&](Val, llvm::ArrayRef<Val> flags) { return b.zext(flags[0], count.bits()); };
  const Val sum = reduction::Reducer(b, Op::ReduceAdd, count, Flags::None).reduce({}, mask, ones);
  return b.zext(sum, type.bits());
}

Val lowerLaneMask(Builder &b, const Inst &inst) {
  const bool plain = inst.op == Op::ActiveLaneMask;
  Val end = plain ? inst[1] : safeLanes(b, inst);
  Val base = plain ? inst[0] : b.scaled(end.type, inst.type, static_cast<int64_t>(inst.imm));
  const uint32_t bits = std::max({base.type.bits(), end.type.bits(), b.model.intBits});
  base = b.zext(base, bits);
  end = b.zext(end, bits);
  if (const Val mask = nativeLaneMask(b, inst.type, base, end))
    return mask;
  return compareLaneNumbers(b, inst.type, b.op(Op::USubSat, end, base));
}

} // namespace lanefit
