// Expansion: an operation on a wide integer is done on its limbs. Logic, reversals and counts are
// here; the other families have files of their own.
#include "legalizer/rules/integer/integer.h"

#include <algorithm>

namespace lanefit::integer {
namespace {

// Logic, sums and differences.
Val combineLimbs(Builder &b, Op op, Val x, Val y) {
  Vals result = b.limbs(x);
  const Vals others = b.limbs(y);
  if (op == Op::Add || op == Op::Sub)
    accumulate(b, op, result, others);
  else
    for (size_t i = 0; i < result.size(); ++i)
      result[i] = b.op(op, result[i], others[i]);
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

Val combineAll(Builder &b, Op op, Vals values, Flags flags) {
  for (size_t distance = 1; distance < values.size(); distance *= 2)
    for (size_t i = 0; i + distance < values.size(); i += 2 * distance)
      values[i] = b.op(op, values[i], values[i + distance], flags);
  return values[0];
}

Out expand(Builder &b, const Inst &inst) {
  using enum Op;
  const Val x = inst[0];
  if (inst.is(And, Or, Xor, Add, Sub))
    return combineLimbs(b, inst.op, x, inst[1]);
  if (inst.is(SetCC))
    return expandCompare(b, inst.cond(), x, inst[1]);
  if (inst.is(Mul))
    return expandProduct(b, x, inst[1]);
  if (inst.is(Clmul))
    return expandCarrylessProduct(b, x, inst[1]);
  if (inst.is(Shl, Srl, Sra))
    return expandShift(b, inst.op, x, inst[1]);
  if (inst.is(Fshl, Fshr))
    return expandFunnel(b, inst.op, x, inst[1], inst[2]);
  if (inst.is(Bswap, BitReverse))
    return reverse(b, inst.op, x);
  if (inst.is(SignExtendInReg))
    return b.sext(b.narrow(x, inst.typeOperand().bits()), x.type.bits());
  if (inst.is(Ctpop))
    return sumOfCounts(b, x);
  if (inst.is(Parity))
    return b.zext(b.op(Parity, combineAll(b, Xor, b.limbs(x))), x.type.bits());
  if (inst.is(Ctlz, CtlzZeroUndef, Cttz, CttzZeroUndef))
    return zeroCount(b, inst.op, x);
  if (const Op op = uncheckedOp(inst.op); (op == Add || op == Sub) && inst.second)
    return expandCheckedSum(b, op, inst);
  if (inst.is(SMin, SMax, UMin, UMax, Abs, AbdS, AbdU, AvgFloorS, AvgFloorU, AvgCeilS, AvgCeilU))
    if (const Val result = inFewerLimbs(b, inst))
      return result;
  return applyIdentity(b, inst);
}

} // namespace lanefit::integer
