// Where each operation goes: to a fold, to a node, or to the rule for its shape.
#include "legalizer/binary.h"
#include "legalizer/rules/rules.h"
#include "legalizer/rules/transport.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/MathExtras.h"

namespace lanefit {
namespace {

/// Whether an operand is brought into the target's form, whatever its type, as the node is made.
bool adapts(OpTraits row, size_t operand) {
  return operand < 8 && (row.adapted >> operand & 1) != 0;
}

/// Whether the lanes of the operation's vectors can stay together as they are.
bool isOneChunk(Builder &b, const Inst &inst) {
  for (const Val &arg : inst.args) {
    if (!arg.type.isVector())
      continue;
    if (arg.form == Form::Chunks || (isLazy(arg) && b.holding(arg.type) == Holding::Impossible))
      return false;
  }
  const auto fits = [&](Type type) {
    return !type || (type.isBool() && type != inst[0].type) ||
           b.holding(type) != Holding::Impossible;
  };
  return fits(inst.type) && fits(inst.second);
}

bool isNative(Builder &b, const Inst &inst) {
  const OpTraits row = traits(inst.op);
  for (size_t i = 0; i < inst.args.size(); ++i)
    if (inst[i].form != Form::Legal && !adapts(row, i) && !b.store->isLegal(inst[i].type))
      return false;
  if (inst.second && !row.yieldsBoolean && !b.isLegal(inst.second))
    return false;
  if (row.shape == Shape::Lanewise)
    return b.has(inst.op, inst.type);
  if (!b.has(inst.op, inst[0].type))
    return false;
  if (row.shape == Shape::Cast)
    return b.has(inst.op, inst.type);
  if (row.hasImmediate && inst.op != Op::IsFPClass)
    return b.target.hasCondition(inst.cond(), inst[0].type);
  return row.yieldsBoolean || b.isLegal(inst.type);
}

Val shiftAmount(Builder &b, Op op, Type type, Val amount) {
  if (op == Op::PtrAdd)
    return b.sext(amount, type.bits());
  const bool funnels = op == Op::Fshl || op == Op::Fshr;
  const uint32_t bits =
      funnels || type.isVector() ? type.bits() : b.target.shiftAmount(type).bits();
  // These count modulo the width, which a truncated amount still does only for a power of two.
  const bool wraps = funnels || op == Op::Rotl || op == Op::Rotr;
  if (wraps && amount.type.bits() > bits && !llvm::isPowerOf2_32(type.bits()))
    amount = b.op(Op::URem, amount, b.constant(amount.type, type.bits()));
  return b.zext(amount, bits);
}

[[gnu::noinline]] Out emitLanewise(Builder &b, const Inst &inst) {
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
  if (isNative(b, inst))
    return b.node(inst);
  if (const Val moved = lowerTransport(b, inst))
    return moved;
  return inst.type.isFloat() || inst[0].type.isFloat() ? lowerFloat(b, inst)
                                                       : lowerInteger(b, inst);
}

Out emitByShape(Builder &b, const Inst &inst) {
  switch (traits(inst.op).shape) {
  case Shape::Reduction:
    return lowerReduction(b, inst);
  case Shape::Structure:
    return lowerStructure(b, inst);
  default:
    return emitLanewise(b, inst);
  }
}

[[gnu::noinline]] Val emitAnyBinary(Builder &b, Op op, Val x, Val y, Flags flags) {
  return emitByShape(b, {op, x.type, {x, y}, 0, flags}).value;
}

[[gnu::noinline]] Val emitWithConstant(Builder &b, Op op, Val x, Val y, Flags flags) {
  if (const Val folded = foldWithConstant(b, op, x, y))
    return folded;
  if (adaptsAmount(op, x.type))
    y = shiftAmount(b, op, x.type, y);
  return {x.type, addBinary(b, op, x.type, x.id, b.value(y), flags)};
}

} // namespace

Val Builder::op(Op op, Val x, Val y, Flags flags) {
  if (x.type == y.type && isComputed(*this, x) && isPlainBinary(*this, op, x.type)) {
    if (y.form == Form::Constant)
      return emitWithConstant(*this, op, x, y, flags);
    if (isComputed(*this, y) && x.id != y.id && !adaptsAmount(op, x.type))
      return {x.type, addBinary(*this, op, x.type, x.id, y.id, flags)};
  }
  return emitAnyBinary(*this, op, x, y, flags);
}

Out Builder::emit(const Inst &inst) {
  if (isBinary(inst))
    return op(inst.op, inst[0], inst[1], inst.flags);
  return emitByShape(*this, inst);
}

Out Builder::node(const Inst &inst) {
  const OpTraits row = traits(inst.op);
  const Type data = row.shape == Shape::Compare ? inst[0].type : inst.type;
  const bool strict = isStrict() && row.hasStrictForm && (inst.op != Op::SetCC || data.isFloat());

  llvm::SmallVector<Value, 8> operands;
  if (strict)
    operands.push_back(strictChain.id);
  for (size_t i = 0; i < inst.args.size(); ++i) {
    Val arg = inst[i];
    if (adapts(row, i))
      arg = info(inst.op).operands[i] == role::Amount ? shiftAmount(*this, inst.op, inst.type, arg)
                                                      : condition(arg, data);
    operands.push_back(value(arg));
  }

  // An operand that was in pieces, or one that has a mask, has not been seen whole until now.
  if (row.shape == Shape::Cast &&
      (inst[0].form != Form::Legal || lanefit::has(inst.flags, Flags::Vp)))
    if (const Val folded =
            fold(*this, {inst.op, inst.type, held(operands[strict ? 1 : 0]), inst.imm}))
      return held(value(folded));

  std::array<Type, 3> types{inst.type, inst.second};
  const size_t results = inst.second ? 2 : 1;
  const bool flagged = row.yieldsBoolean && isLanewise(row.shape);
  if (flagged)
    types[results - 1] = target.compareResult(data);
  types[results] = Type::chain();

  const auto immediate = pack(inst.imm);
  const Op op = inst.op == Op::SetCCSignaling && !strict ? Op::SetCC : inst.op;
  const Value first = addNode(*this, {op, llvm::ArrayRef(types.data(), results + (strict ? 1 : 0)),
                                      operands, row.hasImmediate ? Payload(immediate) : Payload(),
                                      strict ? inst.flags | Flags::Strict : inst.flags});
  if (strict)
    strictResults.push_back({Type::chain(), first + static_cast<Value>(results)});

  const Val last{types[results - 1], first + static_cast<Value>(results - 1)};
  if (!inst.second)
    return flagged ? boolean(last) : last;
  return {{inst.type, first}, flagged ? boolean(last) : last};
}

Val Builder::condition(Val flag, Type data) {
  const bool perLane = flag.type.isVector();
  Type type = target.compareResult(perLane || !data.isVector() ? data : model.indexType);
  // A scalar condition may stay in whichever register has it.
  if (!perLane && flag.form == Form::Carried && !type.isBool())
    type = graph().type(flag.id);
  const Fill fill = model.booleans(type);
  if (flag.form == Form::Carried && type == graph().type(flag.id) &&
      (fill == Fill::Zero ? flag.zeroFilled : flag.signFilled))
    return {type, flag.id};
  return held(value(resize(flag, type.bits(), fill)));
}

} // namespace lanefit
