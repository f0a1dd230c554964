// Arithmetic, comparisons and casts of pointers.
#include "legalizer/rules/rules.h"

namespace lanefit {
namespace {

/// Where pointers do not stay pointers, such a cast is only a change of width, and is not seen
/// here.
Val lowerPointerCast(Builder &b, const Inst &inst) {
  const Val x = inst[0];
  const Type pointer = inst.op == Op::PtrToInt ? x.type : inst.type;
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
  for (const Type legal : b.vectorsLike(inst.type)) {
    if (!legal.isScalable() || !b.has(inst.op, legal) ||
        !b.has(inst.op, inst[0].type.withLanes(legal.lanes())))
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
  // Such pointers are integers by now, and are known by their width.
  for (const auto &[space, width] : b.model.pointerBits)
    if (width == bits.bits() && b.model.hasWidePointers(space))
      b.refuse("only the target knows where the address lies in a pointer of " +
               llvm::Twine(width) + " bits");
  const Val base = b.bitcast(inst[0], bits);
  return b.bitcast(b.add(base, b.sext(inst[1], bits.bits())), inst.type);
}

} // namespace

Val lowerPointers(Builder &b, const Inst &inst) {
  switch (inst.op) {
  case Op::PtrAdd:
    return lowerPtrAdd(b, inst);
  case Op::PtrToInt:
  case Op::IntToPtr:
    return lowerPointerCast(b, inst);
  case Op::AddrSpaceCast:
    return lowerAddrSpaceCast(b, inst);
  case Op::SetCC:
    return inst[0].type.isPointer() ? comparePointers(b, inst) : Val{};
  default:
    return {};
  }
}

} // namespace lanefit
