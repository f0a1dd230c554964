// Operations that only choose or pin bits, whatever those bits mean.
#include "legalizer/rules/rules.h"

namespace lanefit {
namespace {

/// Does the same to each register of two values of one type, which keeps a fill that they share.
template <typename Step>
Val mapRegisters(Builder &b, Val x, Val y, bool keepsFill, Step step) {
  const Type type = x.type;
  if (!type.isInt()) {
    x = b.bitcast(x, type.asInt());
    y = b.bitcast(y, type.asInt());
  }
  const Fill fill = keepsFill ? commonFill(b, {x, y}) : Fill::Any;
  const uint32_t width = b.carrier(x.isLazy() ? y : x).bits();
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

} // namespace

Fill commonFill(Builder &b, llvm::ArrayRef<Val> values) {
  const Fill first = values[0].type.isBool() ? b.model.booleans(values[0].type) : Fill::Zero;
  for (const Fill fill : {first, Fill::Zero, Fill::Sign})
    if (fill != Fill::Any && all_of(values, [&](Val x) { return b.isFilled(x, fill); }))
      return fill;
  return Fill::Any;
}

Val lowerSelect(Builder &b, const Inst &inst) {
  const auto select = [&](Val x, Val y) { return b.select(inst[0], x, y); };
  const Type type = inst.type;
  if (!b.isLegal(type) || (!type.isVector() && !type.isInt()))
    return mapRegisters(b, inst[1], inst[2], true, select);
  if (!type.isVector())
    return blend(b, inst[0], inst[1], inst[2]);
  if (inst.op == Op::Select && b.has(Op::VSelect, type))
    return b.select(b.splat(type, inst[0]), inst[1], inst[2]);
  // The condition must become a mask as wide as the lanes without a select.
  const bool conditionIsVector =
      type.isBool() || (!b.isLegal(inst[0].type.withLanes(type.lanes())) && b.has(Op::SetCC, type));
  if (type.isScalable() ||
      (conditionIsVector && b.has(Op::And, type.asInt()) && b.has(Op::Xor, type.asInt())))
    return blend(b, inst.op == Op::Select ? b.splat(type, inst[0]) : inst[0], inst[1], inst[2]);
  return unroll(b, inst, "the target cannot select between such vectors").value;
}

Val lowerFreeze(Builder &b, Val x) {
  return mapRegisters(b, x, x, false, [&](Val reg, Val) { return b.freeze(reg); });
}

Val lowerSelectCC(Builder &b, const Inst &inst) {
  const Val flag = b.compare(inst.cond(), inst[0], inst[1]);
  const Val chosen = b.select(flag, inst[2], inst[3]);
  if (!chosen.isInOneRegister())
    return chosen;

  // Where both steps came out as one node each, they go back together.
  const Graph &graph = b.graph();
  const Type type = graph.type(chosen.id());
  if (graph[chosen.id()].op != Op::Select || !b.has(Op::SelectCC, type))
    return chosen;
  const llvm::ArrayRef<Value> arms = graph.operands(chosen.id());
  if (graph[arms[0]].op != Op::SetCC || has(graph[arms[0]].flags, Modifiers))
    return chosen;
  const llvm::ArrayRef<Value> compared = graph.operands(arms[0]);
  const std::array operands{compared[0], compared[1], arms[1], arms[2]};
  return chosen.withId(b.addNode({Op::SelectCC, type, operands, pack(graph.immediate(arms[0]))}));
}

} // namespace lanefit
