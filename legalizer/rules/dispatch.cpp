// Where each operation goes: to a fold, to a node, or to the rule for its shape.
#include "legalizer/rules/rules.h"
#include "legalizer/rules/simd/simd.h"
#include "legalizer/values/fold.h"
#include "targets/operand_forms.h"
#include "targets/support.h"

namespace lanefit {
namespace {

/// Whether the lanes of the operation's vectors can stay together as they are.
bool isOneChunk(Builder &b, const Inst &inst) {
  for (const Val &arg : inst.args)
    if (arg.isChunked() ||
        (arg.isLazy() && arg.type.isVector() && b.holding(arg.type) == Holding::Impossible))
      return false;
  const auto fits = [&](Type type) {
    return !type || (type.isBool() && type != inst[0].type) ||
           b.holding(type) != Holding::Impossible;
  };
  return fits(inst.type) && fits(inst.second);
}

/// Whether the node for an operation would have only legal types. Its booleans and shift amounts
/// get the target's types as it is made.
bool hasLegalTypes(Builder &b, const Inst &inst, Type data) {
  const OpTraits row = traits(inst.op);
  for (size_t i = 0; i < inst.args.size(); ++i)
    if (!inst[i].isWhole() && !row.adapts(i) && !b.isLegal(inst[i].type))
      return false;
  if (inst.op == Op::PtrAdd && !b.fitsOffset(inst.type, inst[1])) [[unlikely]]
    return false;
  if ((row.yieldsBoolean || inst.op == Op::VSelect) && !b.hasBooleans(data))
    return false;
  return row.yieldsBoolean || (b.isLegal(inst.type) && (!inst.second || b.isLegal(inst.second)));
}

bool isOneNode(Builder &b, const Inst &inst) {
  const Type data = traits(inst.op).shape == Shape::Compare ? inst[0].type : inst.type;
  const Flags form = b.strictness(inst.op, data);
  const Val last = inst.args.back();
  return hasLegalTypes(b, inst, data) &&
         (b.target.hasEverywhere(inst.op, form) ||
          supports(b.target, {inst.op, form, inst.type, inst[0].type, inst.imm, last.type,
                              operandFormOf(inst.op) && b.asLazy(last).isConstant()}));
}

/// For an operation on one chunk that is not one node.
Out lowerElements(Builder &b, const Inst &inst) {
  const Scope scope(b);
  switch (inst.op) {
  case Op::Select:
  case Op::VSelect:
    return lowerSelect(b, inst);
  case Op::Freeze:
    return lowerFreeze(b, inst[0]);
  case Op::AssertSext:
  case Op::AssertZext:
  case Op::AssertAlign:
  case Op::AssertNoFPClass:
  case Op::ArithFence:
    return inst[0];
  default:
    break;
  }
  if (const Val result = lowerPointers(b, inst))
    return result;
  if (inst.op == Op::SetCC && b.isLegal(inst[0].type) && !b.hasBooleans(inst[0].type))
    return unroll(b, inst, "the result of comparing such vectors is not legal");
  return inst.type.isFloat() || inst[0].type.isFloat() ? lowerFloat(b, inst)
                                                       : lowerInteger(b, inst);
}

/// For the casts between integers, which only change the form of a value; empty for all others.
Val resizeInteger(Builder &b, const Inst &inst) {
  const uint32_t bits = inst.type.bits();
  switch (inst.op) {
  case Op::Truncate:
    return b.narrow(inst[0], bits,
                    has(inst.flags, Flags::Nuw)   ? Fill::Zero
                    : has(inst.flags, Flags::Nsw) ? Fill::Sign
                                                  : Fill::Any);
  case Op::AnyExtend:
    return b.resize(inst[0], bits, Fill::Any);
  case Op::SignExtend:
    return b.sext(inst[0], bits);
  case Op::ZeroExtend:
  case Op::PtrToInt:
  case Op::IntToPtr:
    return inst.type.isInt() && inst[0].type.isInt() ? b.zext(inst[0], bits) : Val{};
  default:
    return {};
  }
}

Out emitLanewise(Builder &b, const Inst &inst) {
  if (inst.op == Op::SelectCC)
    return lowerSelectCC(b, inst);
  // As in the fold of `sdiv`: no divisor keeps the padding of one signed bit from overflowing.
  if (inst.op == Op::SDivRem && inst.type.isBool())
    return {b.constant(inst.type, 0), b.constant(inst.type, 0)};
  if (const Val resized = resizeInteger(b, inst))
    return resized;
  if (const Val folded = fold(b, inst))
    return folded;
  if (inst.type.isVector() && !isOneChunk(b, inst))
    return splitLanes(b, inst);
  return isOneNode(b, inst) ? b.node(inst) : lowerElements(b, inst);
}

Out emitByShape(Builder &b, const Inst &inst) {
  if (b.hasSimdRule[static_cast<size_t>(inst.op)]) [[unlikely]]
    if (const Val result = applySimdRules(b, inst))
      return result;
  const Shape shape = traits(inst.op).shape;
  if (isLanewise(shape))
    return emitLanewise(b, inst);
  if (info(inst.op).pattern != LanePattern::None)
    return lowerSimd(b, inst);
  return shape == Shape::Reduction ? lowerReduction(b, inst) : lowerStructure(b, inst);
}

/// Lets an operation on the lanes of vectors become a loop.
Out emitOrLoop(Builder &b, const Inst &inst) {
  if (!b.choosesLoops() || (inst.type.lanes() == 1 && !inst.type.isScalable()) ||
      (!isLanewise(traits(inst.op).shape) && info(inst.op).pattern != LanePattern::Choice))
    return emitByShape(b, inst);
  llvm::SmallVector<Type, 6> types{inst.type, inst.second};
  for (const Val &arg : inst.args)
    types.push_back(arg.type);
  return b.unrollOrLoop(
      types, [&] { return emitByShape(b, inst); }, [&] { return loopOverChunks(b, inst); });
}

} // namespace

Out Builder::emit(const Inst &inst) {
  if (traits(inst.op).isBinary && inst.args.size() == 2 && inst.type == inst[0].type)
    return op(inst.op, inst[0], inst[1], inst.flags);
  return emitOrLoop(*this, inst);
}

// Most of what rules emit is a binary operation that the target has, on a register and a constant
// or another register. This skips the questions whose answers are then known, and assertions check
// it against the general path.
Val Builder::op(Op op, Val x, Val y, Flags flags) {
  const OpTraits row = traits(op);
  const bool takesAmount = row.adapted != 0 && !x.type.isVector();
  if (row.isBinary && isComputed(x) && (x.type == y.type || takesAmount) && !x.type.isBool() &&
      (op != Op::PtrAdd || fitsOffset(x.type, y)) && !isStrict() &&
      (target.hasEverywhere(op) || (has(op, x.type) && !operandFormOf(op)))) {
    assert(isOneNode(*this, {op, x.type, {x, y}}));
    if (y.isConstant()) {
      if (const Val folded = foldWithConstant(*this, op, x, y))
        return folded;
      const Value second = value(takesAmount ? shiftAmount(op, x.type, y) : y);
      return {x.type, nodes.internBinary(op, x.type, x.id(), second, flags)};
    }
    if (!takesAmount && isComputed(y) && x.id() != y.id()) {
      assert(!fold(*this, {op, x.type, {x, y}}));
      return {x.type, nodes.internBinary(op, x.type, x.id(), y.id(), flags)};
    }
  }
  return emitOrLoop(*this, {op, x.type, {x, y}, 0, flags}).value;
}

} // namespace lanefit
