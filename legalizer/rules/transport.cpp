#include "legalizer/rules/transport.h"

#include "legalizer/layout/layout.h"
#include "legalizer/rules/rules.h"

namespace lanefit {
namespace {

/// The fill that both values have at no cost, and that one of them really has.
Fill commonFill(Builder &b, Val x, Val y) {
  const Fill first = x.type.isBool() ? b.model.booleans(x.type) : Fill::Zero;
  for (const Fill fill : {first, Fill::Zero, Fill::Sign})
    if (fill != Fill::Any && b.isFilled(x, fill) && b.isFilled(y, fill))
      return fill;
  return Fill::Any;
}

/// Does the same to each register of two values of one type, which keeps a fill that they share.
template <typename Step>
Val mapRegisters(Builder &b, Val x, Val y, bool keepsFill, Step step) {
  const Type type = x.type;
  if (!type.isInt()) {
    x = b.bitcast(x, type.asInt());
    y = b.bitcast(y, type.asInt());
  }
  const Fill fill = keepsFill ? commonFill(b, x, y) : Fill::Any;
  const uint32_t width = b.carrier(isLazy(x) ? y : x).bits();
  if (b.isLegal(type.withBits(width))) {
    x = b.resize(x, width, fill);
    y = b.resize(y, width, fill);
    return b.bitcast(b.narrow(step(x, y), type.bits(), fill), type);
  }
  Vals limbs = b.limbs(x, fill);
  const Vals others = b.limbs(y, fill);
  for (size_t i = 0; i < limbs.size(); ++i)
    limbs[i] = step(limbs[i], others[i]);
  return b.bitcast(b.fromLimbs(type.asInt(), limbs, fill), type);
}

/// A blend by bit operations, which unlike a select would spread poison from the other side.
Val blend(Builder &b, Val condition, Val x, Val y) {
  const Type bits = x.type.asInt();
  const Val mask = b.sext(condition, bits.bits());
  const Val chosen = b.freeze(b.bitcast(x, bits));
  const Val other = b.freeze(b.bitcast(y, bits));
  return b.bitcast(b.bitXor(other, b.bitAnd(mask, b.bitXor(chosen, other))), x.type);
}

Val lowerSelect(Builder &b, const Inst &inst) {
  const auto select = [&](Val x, Val y) { return b.select(inst[0], x, y); };
  const Type type = inst.type;
  if (!b.isLegal(type) || (!type.isVector() && !type.isInt()))
    return mapRegisters(b, inst[1], inst[2], true, select);
  if (inst.op == Op::Select && b.has(Op::VSelect, type))
    return b.select(b.splat(type, inst[0]), inst[1], inst[2]);
  const bool conditionIsVector =
      inst.op == Op::VSelect && !b.isLegal(inst[0].type) && b.has(Op::SetCC, type);
  if (type.isScalable() ||
      (conditionIsVector && b.has(Op::And, type.asInt()) && b.has(Op::Xor, type.asInt())))
    return blend(b, inst.op == Op::Select ? b.splat(type, inst[0]) : inst[0], inst[1], inst[2]);
  return unroll(b, inst, "the target cannot select between such vectors").value;
}

/// The address as an integer, where pointers stay pointers; elsewhere it is one already.
Val lowerPointerCast(Builder &b, const Inst &inst) {
  const Val x = inst[0];
  const Type pointer = inst.op == Op::PtrToInt ? x.type : inst.type;
  if (!pointer.isPointer())
    return b.zext(x, inst.type.bits());
  if (pointer.isVector())
    return unroll(b, inst, "the target cannot convert a vector of pointers").value;
  const Type integer = b.carrier(pointer.asInt());
  if (!b.isLegal(integer) || !b.isLegal(pointer))
    b.refuse("no legal integer is as wide as " + pointer.str());
  if (inst.op == Op::PtrToInt)
    return b.zext(b.node(Op::PtrToInt, integer, x), inst.type.bits());
  return b.node(Op::IntToPtr, pointer, b.zext(x, integer.bits()));
}

/// Only the target knows this cast, so its lanes may be regrouped but not widened.
Val lowerAddrSpaceCast(Builder &b, const Inst &inst) {
  if (!inst.type.isVector())
    b.refuse("only the target knows this cast, and it needs both addresses in legal types");
  for (const Type legal : b.target.legalTypes) {
    if (!legal.isScalable() || legal != inst.type.withLanes(legal.lanes()) ||
        !b.has(inst.op, legal) || !b.has(inst.op, inst[0].type.withLanes(legal.lanes())))
      continue;
    Vals chunks = b.chunks(inst[0], legal.lanes());
    for (Val &chunk : chunks)
      chunk = b.node(Inst{inst.op, legal, chunk, inst.imm}).value;
    return b.fromChunks(inst.type, chunks);
  }
  return unroll(b, inst, "the target casts addresses one at a time").value;
}

Val comparePointers(Builder &b, const Inst &inst) {
  const Val x = b.bitcast(inst[0], inst[0].type.asInt());
  const Val y = b.bitcast(inst[1], inst[1].type.asInt());
  return b.compare(inst.cond(), x, y);
}

Val lowerPtrAdd(Builder &b, const Inst &inst) {
  const Type bits = inst.type.asInt();
  const Val base = b.bitcast(inst[0], bits);
  return b.bitcast(b.add(base, b.sext(inst[1], bits.bits())), inst.type);
}

} // namespace

Val lowerTransport(Builder &b, const Inst &inst) {
  switch (inst.op) {
  case Op::Select:
  case Op::VSelect:
    return lowerSelect(b, inst);
  case Op::Freeze:
    return mapRegisters(b, inst[0], inst[0], false, [&](Val x, Val) { return b.freeze(x); });
  case Op::AssertSext:
  case Op::AssertZext:
  case Op::AssertAlign:
  case Op::AssertNoFPClass:
  case Op::ArithFence:
    return inst[0];
  case Op::PtrAdd:
    return lowerPtrAdd(b, inst);
  case Op::PtrToInt:
  case Op::IntToPtr:
    return lowerPointerCast(b, inst);
  case Op::AddrSpaceCast:
    return lowerAddrSpaceCast(b, inst);
  case Op::SetCC:
    if (inst[0].type.isPointer())
      return comparePointers(b, inst);
    if (inst.type.isVector() && b.isLegal(inst[0].type) &&
        !b.isLegal(b.target.compareResult(inst[0].type)))
      return unroll(b, inst, "the result of comparing such vectors is not legal").value;
    return {};
  default:
    return {};
  }
}

Val lowerSelectCC(Builder &b, const Inst &inst) {
  const Val flag = b.compare(inst.cond(), inst[0], inst[1]);
  const Val chosen = b.select(flag, inst[2], inst[3]);
  if (chosen.form != Form::Legal && chosen.form != Form::Carried)
    return chosen;

  // Where both steps came out as one node each, they go back together.
  const Graph &graph = b.graph();
  const Type type = graph.type(chosen.id);
  if (graph[chosen.id].op != Op::Select || !b.has(Op::SelectCC, type))
    return chosen;
  const llvm::ArrayRef<Value> arms = graph.operands(chosen.id);
  if (graph[arms[0]].op != Op::SetCC || has(graph[arms[0]].flags, Modifiers))
    return chosen;
  const llvm::ArrayRef<Value> compared = graph.operands(arms[0]);
  const std::array operands{compared[0], compared[1], arms[1], arms[2]};
  Val fused = chosen;
  fused.id = addNode(b, {Op::SelectCC, type, operands, pack(graph.immediate(arms[0]))});
  return fused;
}

} // namespace lanefit
