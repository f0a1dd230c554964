// Identities for arithmetic on single bits, and for conditions that a target lacks.
#include "legalizer/rules/identities/integer.h"
#include "legalizer/rules/rules.h"

namespace lanefit::integer {
namespace {

// As a signed number a set bit is -1, so the signed order is the unsigned one reversed.
Val compareBooleans(Builder &b, Cond cond, Val x, Val y) {
  if (isEquality(cond))
    return cond == Cond::NE ? b.bitXor(x, y) : b.bitNot(b.bitXor(x, y));
  const bool less = cond == Cond::ULT || cond == Cond::ULE || cond == Cond::GT || cond == Cond::GE;
  const bool strict =
      cond == Cond::ULT || cond == Cond::UGT || cond == Cond::LT || cond == Cond::GT;
  return b.op(strict ? Op::And : Op::Or, b.bitNot(less ? x : y), less ? y : x);
}

// Whether the target has a condition as it is, with the operands swapped, or negated.
bool reaches(const Builder &b, Cond cond, Type type) {
  const Cond opposite = inverted(cond, false);
  return b.target.hasCondition(cond, type) || b.target.hasCondition(swapped(cond), type) ||
         b.target.hasCondition(opposite, type) || b.target.hasCondition(swapped(opposite), type);
}

// The same order with the other signedness.
Cond otherSignedness(Cond cond) {
  const auto outcomes = static_cast<unsigned>(cond) & 7U;
  return static_cast<Cond>(outcomes |
                           static_cast<unsigned>(isSigned(cond) ? Cond::UO : Cond::False2));
}

// x < y is the sign of x - y, unless the signs of x and y differ and so decide it themselves.
Val orderByEquality(Builder &b, Cond cond, Val x, Val y) {
  const Cond less = isSigned(cond) ? Cond::LT : Cond::ULT;
  if (cond == swapped(less) || cond == inverted(swapped(less), false))
    return orderByEquality(b, swapped(cond), y, x);
  const Val difference = b.sub(x, y);
  const Val differ = b.bitXor(x, y);
  const Val correction = b.bitAnd(differ, b.bitXor(difference, isSigned(cond) ? x : y));
  const Val sign = signMask(b, b.bitXor(difference, correction));
  return b.compare(cond == less ? Cond::NE : Cond::EQ, sign, b.constant(x.type, 0));
}

} // namespace

Op onOneBit(Op op) {
  using enum Op;
  const auto is = [&](std::initializer_list<Op> ops) { return contains(ops, op); };
  return is({Add, Sub, AbdS, AbdU})                                  ? Xor
         : is({Mul, UMin, SMax, AvgFloorU, AvgCeilS, Clmul, ClmulR}) ? And
         : is({UMax, SMin, AvgCeilU, AvgFloorS, UAddSat, SAddSat})   ? Or
                                                                     : op;
}

Val applyBooleanIdentity(Builder &b, const Inst &inst) {
  using enum Op;
  if (const Op logic = onOneBit(inst.op); logic != inst.op)
    return b.op(logic, inst[0], inst[1]);
  if (inst.is(USubSat, SSubSat))
    return b.bitAnd(inst[0], b.bitNot(inst[1]));
  // The only divisor is a set bit, and the only amount is zero.
  if (inst.is(SDiv, UDiv, Shl, Srl, Sra, SShlSat, UShlSat, Rotl, Rotr, Fshl, Fshr, Abs, BitReverse,
              Ctpop, Parity, SignExtendInReg))
    return inst[inst.is(Fshr) ? 1 : 0];
  if (inst.is(SRem, URem, MulHS, MulHU, ClmulH, Ctls, CtlzZeroUndef, CttzZeroUndef))
    return b.constant(inst.type, 0);
  if (inst.is(Ctlz, Cttz))
    return b.bitNot(inst[0]);
  return inst.is(SetCC) ? compareBooleans(b, inst.cond(), inst[0], inst[1]) : Val{};
}

Val compareOtherwise(Builder &b, Cond cond, Val x, Val y) {
  const Type type = x.type;
  if (b.target.hasCondition(swapped(cond), type))
    return b.compare(swapped(cond), y, x);
  if (reaches(b, cond, type))
    return b.bitNot(b.compare(inverted(cond, false), x, y));
  if (isEquality(cond) && (reaches(b, Cond::ULT, type) || reaches(b, Cond::LT, type)))
    return b.compare(cond == Cond::EQ ? Cond::ULT : Cond::UGE, b.bitXor(x, y), b.constant(type, 1));
  if (!isEquality(cond) && reaches(b, otherSignedness(cond), type)) {
    // Flipping the sign bits turns one order into the other.
    const Val sign = b.constant(type, llvm::APInt::getSignMask(type.bits()));
    const Val flipped = b.bitXor(x, sign);
    return b.compare(otherSignedness(cond), flipped, b.bitXor(y, sign));
  }
  if (reaches(b, Cond::EQ, type))
    return orderByEquality(b, cond, x, y);
  if (!type.isVector())
    b.refuse("the target has no condition that compares " + type.str());
  return unroll(b, Inst{Op::SetCC, type.asBool(), {x, y}, static_cast<uint64_t>(cond)},
                "the target has no condition for these vectors")
      .value;
}

} // namespace lanefit::integer
