// Expansion: an operation on a wide integer is done on its limbs. Logic, reversals and counts are
// here; the other families have files of their own.
#include "legalizer/rules/integer/integer.h"

#include <algorithm>

namespace lanefit::integer {
namespace {

Val limbwise(Builder &b, Op op, Val x, Val y) {
  Vals result = b.limbs(x);
  const Vals others = b.limbs(y);
  for (size_t i = 0; i < result.size(); ++i)
    result[i] = b.op(op, result[i], others[i]);
  return b.fromLimbs(x.type, result);
}

Val sum(Builder &b, Op op, Val x, Val y) {
  Vals result = b.limbs(x);
  accumulate(b, op, result, b.limbs(y));
  return b.fromLimbs(x.type, result);
}

Val reverse(Builder &b, Op op, Val x) {
  Vals result = b.limbs(x);
  std::reverse(result.begin(), result.end());
  for (Val &limb : result)
    if (op == Op::BitReverse || limb.type.bits() > 8)
      limb = b.op(op, limb);
  return b.fromLimbs(x.type, result);
}

Val sumOfCounts(Builder &b, Val x) {
  const uint32_t work = countBits(b, x.type);
  Vals counts = b.limbs(x);
  for (Val &limb : counts)
    limb = b.zext(b.op(Op::Ctpop, limb), work);
  return b.zext(combineAll(b, Op::Add, std::move(counts)), x.type.bits());
}

// Finds the first limb that is not zero, and counts in that one alone.
Val zeroCount(Builder &b, Op op, Val x) {
  Vals limbs = b.limbs(x);
  if (op == Op::Ctlz || op == Op::CtlzZeroUndef)
    std::reverse(limbs.begin(), limbs.end());
  const Type work = x.type.withBits(countBits(b, x.type));
  const auto bitsBefore = [&](size_t limb) {
    return b.constant(work, limb * limbs[0].type.bits());
  };
  Val first = limbs.back();
  Val skipped = bitsBefore(limbs.size() - 1);
  for (size_t i = limbs.size() - 1; i-- > 0;) {
    const Val stops = isNonZero(b, limbs[i]);
    first = b.select(stops, limbs[i], first);
    skipped = b.select(stops, bitsBefore(i), skipped);
  }
  return b.zext(b.add(b.zext(b.op(op, first), work.bits()), skipped), x.type.bits());
}

// The converse of promotion: if the top limbs of the operands only extend them in a way that the
// opcode table allows, the operation needs none of those. Gives nothing if they do not.
Val inFewerLimbs(Builder &b, const Inst &inst) {
  const OpInfo &row = info(inst.op);
  const uint32_t bits = inst.type.bits();
  const uint32_t limb = b.limbType(inst.type).bits();
  for (const Fill fill : {Fill::Zero, Fill::Sign}) {
    const NewBits newBits = fill == Fill::Zero ? NewBits::Zero : NewBits::Sign;
    if (row.newBits[0] != newBits && row.newBits[0] != NewBits::Either)
      continue;
    uint32_t spare = bits - 1;
    for (const Val arg : inst.args)
      spare = std::min(spare, fill == Fill::Zero ? b.leadingZeros(arg) : b.signBits(arg) - 1);
    if (spare < limb)
      continue;
    Vals args;
    for (const Val arg : inst.args)
      args.push_back(b.narrow(arg, bits - spare / limb * limb));
    const Val result = b.emit(inst.op, args[0].type, args);
    return b.resize(result, bits, row.resultBits == NewBits::Zero ? Fill::Zero : fill);
  }
  return {};
}

} // namespace

Val combineAll(Builder &b, Op op, Vals values) {
  for (size_t distance = 1; distance < values.size(); distance *= 2)
    for (size_t i = 0; i + distance < values.size(); i += 2 * distance)
      values[i] = b.op(op, values[i], values[i + distance]);
  return values[0];
}

Out expand(Builder &b, const Inst &inst) {
  using enum Op;
  const Val x = inst[0];
  switch (inst.op) {
  case And:
  case Or:
  case Xor:
    return limbwise(b, inst.op, x, inst[1]);
  case Add:
  case Sub:
    return sum(b, inst.op, x, inst[1]);
  case SAddO:
  case UAddO:
  case SAddOCarry:
  case UAddOCarry:
    return expandCheckedSum(b, Add, inst);
  case SSubO:
  case USubO:
  case SSubOCarry:
  case USubOCarry:
    return expandCheckedSum(b, Sub, inst);
  case SetCC:
    return expandCompare(b, inst.cond(), x, inst[1]);
  case Mul:
    return expandProduct(b, x, inst[1]);
  case Clmul:
    return expandCarrylessProduct(b, x, inst[1]);
  case Shl:
  case Srl:
  case Sra:
    return expandShift(b, inst.op, x, inst[1]);
  case Fshl:
  case Fshr:
    return expandFunnel(b, inst.op, x, inst[1], inst[2]);
  case Bswap:
  case BitReverse:
    return reverse(b, inst.op, x);
  case SignExtendInReg:
    return b.sext(b.narrow(x, inst.typeOperand().bits()), x.type.bits());
  case Ctpop:
    return sumOfCounts(b, x);
  case Parity:
    return b.zext(b.op(Parity, combineAll(b, Xor, b.limbs(x))), x.type.bits());
  case Ctlz:
  case CtlzZeroUndef:
  case Cttz:
  case CttzZeroUndef:
    return zeroCount(b, inst.op, x);
    // clang-format off
  case SMin: case SMax: case UMin: case UMax: case Abs: case AbdS: case AbdU: case AvgFloorS:
  case AvgFloorU: case AvgCeilS: case AvgCeilU:
    // clang-format on
    if (const Val result = inFewerLimbs(b, inst))
      return result;
    return applyIdentity(b, inst);
  default:
    return applyIdentity(b, inst);
  }
}

} // namespace lanefit::integer
