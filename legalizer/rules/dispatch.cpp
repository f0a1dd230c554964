// Where each operation goes: to a fold, to a node, or to the rule for its shape.
#include "legalizer/rules/rules.h"
#include "legalizer/rules/simd/simd.h"
#include "legalizer/values/fold.h"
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
  if ((row.yieldsBoolean || inst.op == Op::VSelect) && !b.hasBooleans(data))
    return false;
  return row.yieldsBoolean || (b.isLegal(inst.type) && (!inst.second || b.isLegal(inst.second)));
}

bool isOneNode(Builder &b, const Inst &inst) {
  const Type data = traits(inst.op).shape == Shape::Compare ? inst[0].type : inst.type;
  const Val last = inst.args.back();
  const bool rotates = inst.op >= Op::Rotl && inst.op <= Op::Fshr;
  return hasLegalTypes(b, inst, data) &&
         supports(b.target, {inst.op, b.strictness(inst.op, data), inst.type, inst[0].type,
                             inst.imm, last.type, rotates && b.asLazy(last).isConstant()});
}

/// For an operation on one chunk that is not one node.
Out lowerElements(Builder &b, const Inst &inst) {
  const Nesting nesting(b);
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

Out emitLanewise(Builder &b, const Inst &inst) {
  switch (inst.op) {
  case Op::AnyExtend:
  case Op::Truncate:
    return b.narrow(b.resize(inst[0], std::max(inst.type.bits(), inst[0].type.bits()), Fill::Any),
                    inst.type.bits(),
                    has(inst.flags, Flags::Nuw)   ? Fill::Zero
                    : has(inst.flags, Flags::Nsw) ? Fill::Sign
                                                  : Fill::Any);
  case Op::ZeroExtend:
    return b.zext(inst[0], inst.type.bits());
  case Op::SignExtend:
    return b.sext(inst[0], inst.type.bits());
  case Op::PtrToInt:
  case Op::IntToPtr:
    if (inst.type.isInt() && inst[0].type.isInt())
      return b.zext(inst[0], inst.type.bits());
    break;
  case Op::SelectCC:
    return lowerSelectCC(b, inst);
  case Op::SDivRem:
    // As in the fold of `sdiv`: no divisor keeps the padding of one signed bit from overflowing.
    if (inst.type.isBool())
      return {b.constant(inst.type, 0), b.constant(inst.type, 0)};
    break;
  default:
    break;
  }
  if (const Val folded = fold(b, inst))
    return folded;
  if (inst.type.isVector() && !isOneChunk(b, inst))
    return splitLanes(b, inst);
  return isOneNode(b, inst) ? b.node(inst) : lowerElements(b, inst);
}

Out emitByShape(Builder &b, const Inst &inst) {
  if (b.target.hasVectorIdioms) [[unlikely]]
    if (const Val result = lowerByIdiom(b, inst))
      return result;
  switch (traits(inst.op).shape) {
  case Shape::Reduction:
    if (info(inst.op).pattern != LanePattern::None)
      return lowerSimd(b, inst);
    return lowerReduction(b, inst);
  case Shape::Structure:
    return lowerStructure(b, inst);
  default:
    assert(isLanewise(traits(inst.op).shape));
    return emitLanewise(b, inst);
  }
}

/// Does a binary operation on operands of one type. Most of what rules emit is one that the target
/// has, on a register and a constant or another register. This skips the questions whose answers
/// are then known. Together with `Interner::internBinary`, that takes a fifth off the time.
/// Assertions hold it to the general way.
class Binary {
public:
  Binary(Builder &b, Op op, Type xType, Type yType, Flags flags)
      : b(b), op(op), flags(flags), takesAmount(traits(op).adapted != 0 && !xType.isVector()),
        isPlain(xType == yType && !xType.isBool() && !b.isStrict() && b.isLegal(xType) &&
                (b.target.hasEverywhere(op) ||
                 supports(b.target, {op, Flags::None, xType, xType, 0, xType}))) {}

  Val operator()(const Val &x, const Val &y) const {
    if (isPlain && b.isComputed(x)) {
      assert(isOneNode(b, {op, x.type, {x, y}}));
      if (y.isConstant())
        return withConstant(x, y);
      if (!takesAmount && b.isComputed(y) && x.id() != y.id()) {
        assert(!fold(b, {op, x.type, {x, y}}));
        return {x.type, b.addBinary(op, x.type, x.id(), y.id(), flags)};
      }
    }
    return emitByShape(b, {op, x.type, {x, y}, 0, flags}).value;
  }

private:
  Val withConstant(Val x, Val y) const {
    if (const Val folded = foldWithConstant(b, op, x, y))
      return folded;
    const Value second = b.value(takesAmount ? b.shiftAmount(op, x.type, y) : y);
    return {x.type, b.addBinary(op, x.type, x.id(), second, flags)};
  }

  Builder &b;
  Op op;
  Flags flags;
  bool takesAmount; ///< Its second operand gets the type that the target wants.
  bool isPlain;
};

} // namespace

Out Operations::emit(const Inst &inst) {
  if (inst.isBinary())
    return op(inst.op, inst[0], inst[1], inst.flags);
  return emitByShape(static_cast<Builder &>(*this), inst);
}

Val Operations::op(Op op, Val x, Val y, Flags flags) {
  auto &b = static_cast<Builder &>(*this);
  if (!traits(op).isBinary) [[unlikely]]
    return emitByShape(b, {op, x.type, {x, y}, 0, flags}).value;
  return Binary(b, op, x.type, y.type, flags)(x, y);
}

void Operations::opEach(Op op, llvm::MutableArrayRef<Val> xs, llvm::ArrayRef<Val> ys, Flags flags) {
  assert(traits(op).isBinary && xs.size() == ys.size());
  const Binary apply(static_cast<Builder &>(*this), op, xs[0].type, ys[0].type, flags);
  for (size_t i = 0; i < xs.size(); ++i)
    xs[i] = apply(xs[i], ys[i]);
}

} // namespace lanefit
