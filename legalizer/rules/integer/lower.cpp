// Chooses the rule for an operation on integers.
#include "legalizer/rules/integer/integer.h"
#include "legalizer/rules/rules.h"

#include <bit>

namespace lanefit {
namespace integer {
namespace {

bool isDivision(Op op) {
  using enum Op;
  return op == SDiv || op == UDiv || op == SRem || op == URem || op == SDivRem || op == UDivRem;
}

Out compareLegal(Builder &b, const Inst &inst) {
  const Type type = inst[0].type;
  if (!b.has(Op::SetCC, type) || !b.isLegal(b.target.compareResult(type)))
    return unroll(b, inst, "the target cannot compare these vectors");
  if (b.target.hasCondition(inst.cond(), type))
    return b.node(inst);
  return compareOtherwise(b, inst.cond(), inst[0], inst[1]);
}

// The ordering -1, 0 or 1 is found in any legal type, and then resized.
Out orderLegal(Builder &b, const Inst &inst) {
  const Type work = inst.type.withBits(countBits(b, inst.type));
  if (!b.isLegal(work))
    return applyIdentity(b, inst);
  const Val order = b.node(Inst{inst.op, work, inst.args}).value;
  return fit(b, order, inst.type.bits(), Fill::Sign);
}

// The target has the operation on this type, so only the type of the amount is at fault.
Out shiftLegal(Builder &b, const Inst &inst) {
  const Type type = inst.type;
  const uint32_t bits = type.isVector() ? type.bits() : b.target.shiftAmount(type).bits();
  Vals args(inst.args.begin(), inst.args.end());
  Val &amount = args.back();
  const bool wraps =
      inst.op == Op::Rotl || inst.op == Op::Rotr || inst.op == Op::Fshl || inst.op == Op::Fshr;
  if (!wraps)
    amount = fit(b, amount, bits, Fill::Zero);
  else if (std::has_single_bit(type.bits()) &&
           std::bit_width(type.bits() - 1) <= amount.type.bits())
    amount = b.resize(amount, bits, Fill::Any);
  else
    amount = reduceAmount(b, amount, type);
  return b.node(Inst{inst.op, type, args, inst.imm, inst.flags, inst.second});
}

Out lowerLegal(Builder &b, const Inst &inst) {
  if (inst.op == Op::SetCC)
    return compareLegal(b, inst);
  const OpInfo &row = info(inst.op);
  if (b.has(inst.op, inst[0].type)) {
    if (inst.op == Op::SCmp || inst.op == Op::UCmp)
      return orderLegal(b, inst);
    if (row.operands.back() == role::Amount)
      return shiftLegal(b, inst);
  }
  if (row.core)
    return unroll(b, inst, "the target lacks the operation on these vectors");
  return applyIdentity(b, inst);
}

} // namespace
} // namespace integer

Out lowerInteger(Builder &b, const Inst &inst) {
  const Type type = inst[0].type;
  if (type.isBool())
    if (const Val result = integer::applyBooleanIdentity(b, inst))
      return result;
  if (integer::isDivision(inst.op))
    return integer::divide(b, inst);
  switch (b.holding(type)) {
  case Holding::Promoted:
    return integer::promote(b, inst);
  case Holding::Expanded:
    return integer::expand(b, inst);
  default:
    return integer::lowerLegal(b, inst);
  }
}

} // namespace lanefit
