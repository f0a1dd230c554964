#include "legalizer/values/fold.h"

#include "legalizer/emit/cast_folds.h"

namespace lanefit {
namespace {

using llvm::APInt;

bool holds(Cond cond, const APInt &x, const APInt &y) {
  const bool less = isSigned(cond) ? x.slt(y) : x.ult(y);
  const unsigned outcome = x == y ? 1 : less ? 4 : 2;
  return (static_cast<unsigned>(cond) & outcome) != 0;
}

std::optional<APInt> evaluate(const Inst &inst, const APInt &x, const APInt &y) {
  const auto amount = static_cast<unsigned>(y.getLimitedValue(x.getBitWidth()));
  switch (inst.op) {
    // clang-format off
  case Op::Add: return x + y;
  case Op::Sub: return x - y;
  case Op::Mul: return x * y;
  case Op::And: return x & y;
  case Op::Or: return x | y;
  case Op::Xor: return x ^ y;
  case Op::Shl: return x.shl(amount);
  case Op::Srl: return x.lshr(amount);
  case Op::Sra: return x.ashr(amount);
  case Op::SMin: return x.slt(y) ? x : y;
  case Op::SMax: return x.slt(y) ? y : x;
  case Op::UMin: return x.ult(y) ? x : y;
  case Op::UMax: return x.ult(y) ? y : x;
  case Op::UAddSat: return x.uadd_sat(y);
  case Op::USubSat: return x.usub_sat(y);
  case Op::UDiv: return y.isZero() ? std::nullopt : std::optional(x.udiv(y));
  case Op::URem: return y.isZero() ? std::nullopt : std::optional(x.urem(y));
  case Op::SetCC: return APInt(1, holds(inst.cond(), x, y) ? 1 : 0);
  default: return std::nullopt;
    // clang-format on
  }
}

/// `x & mask` is `x` if the mask clears only bits that are known to be zero.
[[gnu::noinline]] Val foldMask(Builder &b, Val x, Val mask) {
  const APInt bits = poolOf(b).constantBits(mask);
  return bits.isMask() && bits.getActiveBits() + b.leadingZeros(x) >= x.type.bits() ? x : Val{};
}

Val foldSameOperands(Builder &b, const Inst &inst) {
  switch (inst.op) {
  case Op::And:
  case Op::Or:
  case Op::SMin:
  case Op::SMax:
  case Op::UMin:
  case Op::UMax:
    return inst[0];
  case Op::Sub:
  case Op::Xor:
    return b.constant(inst.type, 0);
  case Op::SetCC:
    return b.constant(inst.type, inst.imm & 1);
  default:
    return {};
  }
}

[[gnu::noinline]] Val foldBinary(Builder &b, const Inst &inst) {
  const Val x = b.asLazy(inst[0]);
  const Val y = b.asLazy(inst[1]);
  // Of one signed bit, only 0 / -1 is defined; padding and disabled lanes must not divide at all.
  if (inst.type.isBool() && (inst.op == Op::SDiv || inst.op == Op::SRem))
    return b.constant(inst.type, 0);
  const bool isShift = inst.op == Op::Shl || inst.op == Op::Srl || inst.op == Op::Sra;
  if (x.isConstant() && y.isConstant()) {
    const auto bits = evaluate(inst, poolOf(b).constantBits(x), poolOf(b).constantBits(y));
    return bits ? b.constant(inst.type, *bits) : Val{};
  }
  if (inst.op == Op::SetCC && isSmallConstant(y, 0) &&
      (inst.cond() == Cond::ULT || inst.cond() == Cond::UGE))
    return b.constant(inst.type, inst.cond() == Cond::UGE ? 1 : 0);
  if (y.isConstant())
    return foldWithConstant(b, inst.op, inst[0], y);
  if (x.isConstant() && info(inst.op).commutes)
    return foldWithConstant(b, inst.op, inst[1], x);
  if (isShift && isSmallConstant(x, 0))
    return x;
  return x == y ? foldSameOperands(b, inst) : Val{};
}

[[gnu::noinline]] Val foldSelect(Builder &b, const Inst &inst) {
  const Val condition = b.asLazy(inst[0]);
  if (condition.isConstant())
    return isSmallConstant(condition, 0) ? inst[2] : inst[1];
  if (inst[1] == inst[2] || condition.isUndef())
    return inst[1];
  if (inst.type == condition.type && b.isAllOnes(inst[1]) && b.isZero(inst[2]))
    return inst[0];
  return {};
}

[[gnu::noinline]] Val foldSignExtendInReg(Builder &b, const Inst &inst) {
  const uint32_t from = inst.typeOperand().bits();
  if (const auto bits = b.constantOf(inst[0]))
    return b.constant(inst.type, bits->sextOrTrunc(from).sextOrTrunc(inst.type.bits()));
  return b.signBits(inst[0]) + from > inst.type.bits() ? inst[0] : Val{};
}

[[gnu::noinline]] Val foldFreeze(Builder &b, Val x) {
  const Val lazy = b.asLazy(x);
  if (lazy.isUndef())
    return b.constant(x.type, 0);
  if (lazy.isConstant())
    return lazy;
  return x.isWhole() && b.graph()[x.id()].op == Op::Freeze ? x : Val{};
}

Val valueOf(Builder &b, Type type, const ConstantLanes &constants) {
  const Type element = type.element();
  Vals lanes;
  for (const std::optional<APInt> &lane : constants.lanes)
    lanes.push_back(lane ? b.constant(element, *lane) : b.undef(element));
  return lanes.size() == 1 ? b.splat(type, lanes[0]) : b.emit(Op::BuildVector, type, lanes);
}

// Rules can make nodes that the rewrites of combine/ would simplify. They are simplified here, so
// that legalizing the output again changes nothing.

std::optional<ConstantLanes> constantsIn(Builder &b, Val x) {
  if (const std::optional<APInt> bits = b.constantOf(x))
    return ConstantLanes{{bits}};
  const Match node = x.isWhole() ? Match(b.graph(), x.id()) : Match();
  if (node.is(Op::Bitcast))
    return castConstants(Op::Bitcast, node[0].type(), x.type, 0, node[0].constants());
  return node.as(Op::BuildVector).constants();
}

Val foldRounding(Builder &b, Val x, Type type) {
  const Match wide = x.isWhole() && b.isLegal(type) ? Match(b.graph(), x.id()) : Match();
  const std::optional<Flags> flags = narrowArithmeticFlags(wide, type, b.target);
  if (!flags)
    return {};
  Vals operands;
  for (const Match side : wide.operands())
    operands.push_back(side.is(Op::FpExtend) ? b.held(side[0].id())
                                             : valueOf(b, type, *exactConstants(side, type)));
  return b.emit(wide.op(), type, operands, 0, *flags - Flags::Divergent);
}

[[gnu::noinline]] Val foldCast(Builder &b, const Inst &inst) {
  const Options &options = b.options;
  if (b.isStrict())
    return {};
  if (inst.type.isVector() && options.foldSplatCasts)
    if (const auto constants =
            castConstants(inst.op, inst[0].type, inst.type, inst.imm, constantsIn(b, inst[0])))
      return valueOf(b, inst.type, *constants);
  return inst.op == Op::FpRound && options.narrowFloats ? foldRounding(b, inst[0], inst.type)
                                                        : Val{};
}

} // namespace

Val foldWithConstant(Builder &b, Op op, Val x, Val y) {
  const bool zero = isSmallConstant(y, 0);
  const bool ones = isSmallConstant(y, -1);
  switch (op) {
  case Op::Shl:
  case Op::Srl:
  case Op::Sra:
    if (b.numberOf(y) >= x.type.bits())
      return b.undef(x.type);
    [[fallthrough]];
  case Op::Add:
  case Op::PtrAdd:
  case Op::Sub:
  case Op::Xor:
  case Op::Rotl:
  case Op::Rotr:
  case Op::UAddSat:
  case Op::USubSat:
    return zero ? x : Val{};
  case Op::Or:
  case Op::UMax:
    return zero ? x : ones ? y : Val{};
  case Op::And:
    return zero ? y : ones ? x : foldMask(b, x, y);
  case Op::UMin:
    return zero ? y : ones ? x : Val{};
  case Op::Mul:
    return zero ? y : isSmallConstant(y, 1) ? x : Val{};
  case Op::UDiv:
  case Op::SDiv:
    return isSmallConstant(y, 1) ? x : Val{};
  default:
    return {};
  }
}

bool foldsConstants(Op op) {
  const APInt one(1, 1);
  return op == Op::VSelect || evaluate(Inst{op, {}, {}}, one, one).has_value();
}

Val fold(Builder &b, const Inst &inst) {
  switch (inst.op) {
  case Op::Select:
  case Op::VSelect:
    return foldSelect(b, inst);
  case Op::SignExtendInReg:
    return foldSignExtendInReg(b, inst);
  case Op::Freeze:
    return foldFreeze(b, inst[0]);
  default:
    if (traits(inst.op).shape == Shape::Cast)
      return foldCast(b, inst);
    if (inst.args.size() != 2 || inst.second || inst[0].type.isFloat())
      return {};
    const auto isUnknown = [&](Val x) { return x.isWhole() ? b.isComputed(x) : !x.isLazy(); };
    const bool staysAsItIs = isUnknown(inst[0]) && isUnknown(inst[1]) &&
                             inst[0].id() != inst[1].id() && inst.type.bits() > 1;
    return staysAsItIs ? Val{} : foldBinary(b, inst);
  }
}

} // namespace lanefit
