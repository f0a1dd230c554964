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
    return !type || (type == inst[0].type ? inst[0].isWhole() : type.isBool()) ||
           b.holding(type) != Holding::Impossible;
  };
  return fits(inst.type) && fits(inst.second);
}

[[gnu::noinline]] bool isSupported(Builder &b, const Inst &inst, Flags form) {
  const Val last = inst.args.back();
  return b.target.hasEverywhere(inst.op, form) ||
         supports(b.target, {inst.op, form, inst.type, inst[0].type, inst.imm, last.type,
                             operandFormOf(inst.op) && b.asLazy(last).isConstant()});
}

/// Booleans and shift amounts may have any type, since they get the target's as the node is made.
bool isOneNode(Builder &b, const Inst &inst) {
  const OpTraits row = traits(inst.op);
  for (uint32_t adapted = row.adapted; const Val &arg : inst.args) {
    if (!arg.isWhole() && (adapted & 1) == 0 && !b.isLegal(arg.type))
      return false;
    adapted >>= 1;
  }
  const Type data = row.shape == Shape::Compare ? inst[0].type : inst.type;
  if ((row.yieldsBoolean || inst.op == Op::VSelect) && data.isVector() && !b.hasBooleans(data))
    return false;
  if (!row.yieldsBoolean &&
      (((!inst[0].isWhole() || inst[0].type != inst.type) && !b.isLegal(inst.type)) ||
       (inst.second && !b.isLegal(inst.second))))
    return false;
  if (inst.op == Op::PtrAdd && !b.fitsOffset(inst.type, inst[1]))
    return false;
  return (!b.isStrict() && b.target.hasEverywhere(inst.op)) ||
         isSupported(b, inst, b.strictness(inst.op, data));
}

/// For an operation on one chunk that is not one node.
[[gnu::noinline]] Out lowerElements(Builder &b, const Inst &inst) {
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

[[gnu::noinline]] Out emitLanewise(Builder &b, const Inst &inst) {
  const uint32_t bits = inst.type.bits();
  switch (inst.op) {
  case Op::SelectCC:
    return lowerSelectCC(b, inst);
  case Op::SDivRem:
    // As in the fold of `sdiv`: no divisor keeps the padding of one signed bit from overflowing.
    if (bits == 1)
      return {b.constant(inst.type, 0), b.constant(inst.type, 0)};
    break;
  // The casts between integers only change the form of a value.
  case Op::Truncate:
    return b.narrow(inst[0], bits,
                    has(inst.flags, Flags::Nuw)   ? Fill::Zero
                    : has(inst.flags, Flags::Nsw) ? Fill::Sign
                                                  : Fill::Any);
  case Op::AnyExtend:
  case Op::SignExtend:
    return b.resize(inst[0], bits, inst.op == Op::SignExtend ? Fill::Sign : Fill::Any);
  case Op::ZeroExtend:
  case Op::PtrToInt:
  case Op::IntToPtr:
    if (inst.type.isInt() && inst[0].type.isInt())
      return b.zext(inst[0], bits);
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

inline Out emitByShape(Builder &b, const Inst &inst) {
  const Shape shape = traits(inst.op).shape;
  if (isLanewise(shape))
    return emitLanewise(b, inst);
  if (traits(inst.op).hasPattern)
    return lowerSimd(b, inst);
  return shape == Shape::Reduction ? lowerReduction(b, inst) : lowerStructure(b, inst);
}

/// Tries the rules for SIMD instructions first, and lets an operation on the lanes of vectors
/// become a loop.
[[gnu::noinline]] Out emitWithChoices(Builder &b, const Inst &inst) {
  const auto straight = [&] {
    const Val result =
        b.hasSimdRule[static_cast<size_t>(inst.op)] ? applySimdRules(b, inst) : Val{};
    return result ? result : emitByShape(b, inst);
  };
  if (!b.choosesLoops() || (inst.type.lanes() == 1 && !inst.type.isScalable()) ||
      (!isLanewise(traits(inst.op).shape) && info(inst.op).pattern != LanePattern::Choice))
    return straight();
  llvm::SmallVector<Type, 6> types{inst.type, inst.second};
  for (const Val &arg : inst.args)
    if (arg.type == inst.type || takesRegisters(b, arg))
      types.push_back(arg.type);
  return b.unrollOrLoop(types, straight, [&] { return loopOverChunks(b, inst); });
}

inline Out emitAny(Builder &b, const Inst &inst) {
  if ((b.choosesLoops() && inst.type.isVector()) || b.hasSimdRule[static_cast<size_t>(inst.op)])
    return emitWithChoices(b, inst);
  return emitByShape(b, inst);
}

/// Whether a binary operation on this legal type is one node, whatever its operands are.
[[gnu::always_inline]] inline bool isOneBinaryNode(Builder &b, Op op, Type type) {
  return traits(op).isBinary && !type.isBool() && !b.isStrict() &&
         (b.target.hasEverywhere(op) || (b.target.has(op, type) && !operandFormOf(op)));
}

[[gnu::noinline]] Val emitBinary(Builder &b, Operator what, Val x, Val y) {
  return emitAny(b, {what.op(), x.type, {x, y}, 0, what.flags()}).value;
}

[[gnu::noinline]] Val binaryNode(Builder &b, Operator what, Type type, Value x, Value y) {
  return {type, b.nodes.internInline<2>(what.op(), type, what.flags(), {x, y})};
}

/// For a register and a constant.
[[gnu::noinline]] Val withConstant(Builder &b, Operator what, Val x, Val y) {
  const Op op = what.op();
  const bool takesAmount = traits(op).adapted != 0 && !x.type.isVector();
  if ((!takesAmount && x.type != y.type) || (op == Op::PtrAdd && !b.fitsOffset(x.type, y)))
    return emitBinary(b, what, x, y);
  assert(isOneNode(b, {op, x.type, {x, y}}));
  if (const Val folded = foldWithConstant(b, op, x, y))
    return folded;
  return binaryNode(b, what, x.type, x.id(),
                    b.value(takesAmount ? b.shiftAmount(op, x.type, y) : y));
}

/// Where a vector lies in the target's own parts, each takes one node and so no loop is shorter.
[[gnu::noinline]] Val onChunks(Builder &b, Operator what, Val x, Val y) {
  const Val first = b.chunkAt(x, 0);
  const Layout layout = b.findLayout(x.type);
  const bool isUniform = y.isConstant() && !b.hasSimdRule[static_cast<size_t>(what.op())];
  if (x.type != y.type || x == y || first.type != layout.part || !b.isComputed(first) ||
      !(y.isChunked() ? b.chunkAt(y, 0).type == first.type : isUniform) ||
      (!first.type.isVector() && b.choosesLoops()) || traits(what.op()).needsPadding ||
      !isOneBinaryNode(b, what.op(), first.type))
    return emitBinary(b, what, x, y);
  // What holds for the first pair of registers holds for all, as does what became of a constant.
  const Val other = y.isChunked() ? y : Val(first.type, y.id(), y.form());
  const bool takesAnyRegister = traits(what.op()).adapted == 0 || first.type.isVector();
  Value constant = NoValue;
  return b.makeChunks(x.type, layout.groups, [&](uint32_t i) __attribute__((always_inline)) {
    const Val left = b.chunkAt(x, i);
    const Val right = b.chunkAt(other, i);
    if (b.isComputed(left) && (constant != NoValue || (takesAnyRegister && b.isComputed(right) &&
                                                       left.id() != right.id())))
      return Val(left.type,
                 b.nodes.internInline<2>(what.op(), left.type, what.flags(),
                                         {left.id(), constant != NoValue ? constant : right.id()}));
    const Val made = b.apply(what, left, right);
    if (isUniform && what.op() != Op::And && b.isComputed(left) && made.isWhole() && made != left)
      constant = b.graph().operands(made.id())[1];
    return made;
  });
}

} // namespace

Out Builder::emit(const Inst &inst) {
  if (traits(inst.op).isBinary && inst.args.size() == 2 && inst.type == inst[0].type)
    return op(inst.op, inst[0], inst[1], inst.flags);
  const bool compares = inst.op == Op::SetCC && inst.args.size() == 2;
  return compares ? compare(inst.cond(), inst[0], inst[1], inst.flags) : emitAny(*this, inst);
}

// Most of what rules emit is a binary operation that the target has, on a register and a constant
// or another register. This skips the questions whose answers are then known, and assertions check
// it against the general path.
Val Builder::apply(Operator what, Val x, Val y) {
  if (!isComputed(x) || !isOneBinaryNode(*this, what.op(), x.type))
    return x.isChunked() ? onChunks(*this, what, x, y) : emitBinary(*this, what, x, y);
  if (x.type != y.type || !isComputed(y) || x.id() == y.id() ||
      (traits(what.op()).adapted != 0 && !x.type.isVector()))
    return y.isConstant() ? withConstant(*this, what, x, y) : emitBinary(*this, what, x, y);
  assert(isOneNode(*this, {what.op(), x.type, {x, y}}) &&
         !fold(*this, {what.op(), x.type, {x, y}}));
  return binaryNode(*this, what, x.type, x.id(), y.id());
}

// Likewise for the steps of long sums and products.
Out Builder::twoResults(Op op, llvm::ArrayRef<Val> args) {
  const Type type = args[0].type;
  const bool isFlagged = traits(op).yieldsBoolean;
  const Inst inst{op, type, args, 0, Flags::None, isFlagged ? type.asBool() : type};
  if (!args[0].isWhole() || type.isVector() || type.isBool() || (!isFlagged && args.size() > 2) ||
      !has(op, type))
    return emitAny(*this, inst);
  assert(isOneNode(*this, inst) && !fold(*this, inst));
  const std::array types{type, isFlagged ? target.compareResult(type) : type};
  const auto [x, y] = std::pair(args[0].id(), value(args[1]));
  const Value first = args.size() == 2
                          ? nodes.internPair<2>(op, types, {x, y})
                          : nodes.internPair<3>(op, types, {x, y, condition(args[2], type).id()});
  return {{type, first}, isFlagged ? boolean({types[1], first + 1}) : Val(type, first + 1)};
}

// Likewise for comparisons, which are all that is illegal in most blocks of real programs.
Val Builder::compare(Cond cond, Val x, Val y, Flags flags) {
  const std::array args{x, y};
  const Inst inst{Op::SetCC, x.type.asBool(), args, static_cast<uint64_t>(cond), flags};
  const bool mayFold = isSmallConstant(y, 0) ? cond == Cond::ULT || cond == Cond::UGE
                                             : !y.isConstant() && (!isComputed(y) || x == y);
  if (!isComputed(x) || mayFold || isStrict() || (x.type.isVector() && !hasBooleans(x.type)) ||
      !(target.hasEverywhere(Op::SetCC) || isSupported(*this, inst, Flags::None)))
    return emitAny(*this, inst).value;
  assert(isOneNode(*this, inst) && !fold(*this, inst));
  const Type wide = target.compareResult(x.type);
  const std::array operands{x.id(), value(y)};
  return boolean({wide, nodes.internInline(inst.op, wide, flags, operands, pack(inst.imm))});
}

} // namespace lanefit
