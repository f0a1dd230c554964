// Chooses the rule for an operation on integers.
#include "legalizer/rules/integer/integer.h"
#include "legalizer/rules/rules.h"

namespace lanefit {
namespace integer {
namespace {

/// Whether two lanes take one instruction each, where the vector would take a dozen.
bool isQuickerInScalars(Builder &b, const Inst &inst) {
  using enum Op;
  const Op op = inst.is(CtlzZeroUndef) ? Ctlz : inst.is(CttzZeroUndef) ? Cttz : inst.op;
  return (op == Ctlz || op == Cttz || op == Ctpop) &&
         inst.type == Type::vector(Type::integer(64), 2) && b.has(op, inst.type.element());
}

// The ordering -1, 0 or 1 is found in any legal type, and then resized.
Out orderLegal(Builder &b, const Inst &inst) {
  const Type work = inst.type.withBits(countBits(b, inst.type));
  if (!b.isLegal(work))
    return applyIdentity(b, inst);
  const Val order = b.node(Inst{inst.op, work, inst.args}).value;
  return fit(b, order, inst.type.bits(), Fill::Sign);
}

// A core operation that these vectors lack stays whole if other ones, or wider lanes, can do it.
Out lowerCore(Builder &b, const Inst &inst) {
  if (const Val result = applyCoreIdentity(b, inst))
    return result;
  const Type type = inst[0].type;
  const Type wide = type.withBits(2 * type.bits());
  const auto converts = [&](Op op) { return b.has(op, type) && b.has(op, wide); };
  if (b.has(inst.op, wide) && converts(Op::ZeroExtend) && converts(Op::SignExtend) &&
      converts(Op::Truncate))
    return promote(b, inst, wide);
  return unroll(b, inst, "the target lacks the operation on these vectors");
}

Out lowerLegal(Builder &b, const Inst &inst) {
  const bool isHad = b.has(inst.op, inst[0].type);
  if (isHad && inst.op == Op::SetCC)
    return compareOtherwise(b, inst.cond(), inst[0], inst[1]);
  if (isHad && inst.is(Op::SCmp, Op::UCmp))
    return orderLegal(b, inst);
  if (inst.op == Op::Mul)
    if (const Val product = multiplyWithout(b, inst[0], inst[1]))
      return product;
  if (isQuickerInScalars(b, inst))
    return unroll(b, inst, "two scalar instructions are quicker than its expansion on vectors");
  if (info(inst.op).core)
    return lowerCore(b, inst);
  return applyIdentity(b, inst);
}

} // namespace
} // namespace integer

Out lowerInteger(Builder &b, const Inst &inst) {
  const Type type = inst[0].type;
  if (const Cond cond = inst.cond();
      inst.is(Op::SetCC, Op::SetCCCarry) &&
      contains(std::array{Cond::False, Cond::False2, Cond::True, Cond::True2}, cond))
    return b.constant(inst.type, cond == Cond::True || cond == Cond::True2 ? 1 : 0);
  if (type.isBool())
    if (const Val result = integer::applyBooleanIdentity(b, inst))
      return result;
  if (inst.is(Op::SDiv, Op::UDiv, Op::SRem, Op::URem, Op::SDivRem, Op::UDivRem))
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
