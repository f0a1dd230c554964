// Arithmetic, comparisons and casts of pointers, and the registers that hold addresses.
#include "legalizer/rules/access.h"
#include "legalizer/rules/rules.h"
#include "legalizer/values/last_resorts.h"

namespace lanefit {
namespace {

/// Where pointers do not stay pointers, such a cast is only a change of width, and is not seen
/// here. A node converts as much as one integer holds, and more than that goes through memory.
Val lowerPointerCast(Builder &b, const Inst &inst) {
  const bool toInteger = inst.op == Op::PtrToInt;
  const Type pointer = toInteger ? inst[0].type : inst.type;
  if (pointer.isVector())
    return unroll(b, inst, "the target cannot convert a vector of pointers").value;
  const Type reg = b.registerFor(pointer.asInt());
  if (reg.bits() < pointer.bits() && b.target.logicalPointers)
    b.refuse("no legal integer is as wide as " + pointer.str());
  const Val x = toInteger ? inst[0] : b.zext(inst[0], pointer.bits());
  if (reg.bits() < pointer.bits() && b.asLazy(x).isLazy())
    return toInteger ? b.zext(b.bitcast(x, pointer.asInt()), inst.type.bits())
                     : b.bitcast(x, pointer);
  if (!toInteger)
    return pointer.bits() - b.leadingZeros(x) <= reg.bits()
               ? b.node(Op::IntToPtr, pointer, b.resize(x, reg.bits(), Fill::Any))
               : reloadAs(b, pointer, x, pointer);
  return b.zext(std::min(pointer.bits(), inst.type.bits()) <= reg.bits()
                    ? b.node(Op::PtrToInt, reg, x)
                    : reloadAs(b, pointer, x, pointer.asInt()),
                inst.type.bits());
}

/// Only the target knows this cast, so its lanes may be regrouped but not widened.
Val lowerAddrSpaceCast(Builder &b, const Inst &inst) {
  if (!inst.type.isVector()) {
    const Val from = legalAddress(b, inst[0], static_cast<uint32_t>(inst.imm >> 32));
    const Type to =
        b.isLegal(inst.type) ? inst.type : b.target.addressType(static_cast<uint32_t>(inst.imm));
    if (!b.has(inst.op, to) || !b.has(inst.op, from.type))
      b.refuse("only the target knows this cast, and it needs both addresses in legal types");
    const Val cast = b.node(Inst{inst.op, to, from, inst.imm}).value;
    return to == inst.type ? cast : b.emit(Op::PtrToInt, inst.type, cast);
  }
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

Val lowerPtrAdd(Builder &b, const Inst &inst) {
  const Type bits = inst.type.asInt();
  // Such pointers are integers by now, and are known by their width.
  for (const auto &[space, width] : b.model.pointerBits)
    if (width == bits.bits() && b.model.hasWidePointers(space))
      b.refuse("only the target knows where the address lies in a pointer of " +
               llvm::Twine(width) + " bits");
  // Up to here, offsets of a byte each take fewer nodes than the pointer's trip through memory.
  constexpr int64_t Near = int64_t{8} * INT8_MAX;
  if (const auto bytes = b.constantOf(inst[1]); bytes && bytes->isNonNegative() &&
                                                bytes->ule(Near) && b.isLegal(inst.type) &&
                                                !b.fitsOffset(inst.type, inst[1]))
    return b.offset(inst[0], bytes->getSExtValue());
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
    if (const Type bits = inst[0].type.asInt(); inst[0].type.isPointer()) {
      const Val x = b.bitcast(inst[0], bits);
      return b.compare(inst.cond(), x, b.bitcast(inst[1], bits));
    }
    [[fallthrough]];
  default:
    return {};
  }
}

Val legalAddress(Builder &b, Val address, uint32_t space) {
  if (b.isLegal(address.type))
    return address;
  const Type wanted = b.target.addressType(space);
  if (!address.type.isInt() || !b.isLegal(wanted))
    b.refuse("no register of the target can hold an address of type " + address.type.str());
  return b.emit(Op::IntToPtr, wanted, b.zext(address, b.model.pointer(space).bits()));
}

Val legalSize(Builder &b, Val bytes, uint32_t space) {
  return legalAddress(b, bytes.type.isInt() ? b.zext(bytes, b.model.pointer(space).bits()) : bytes,
                      space);
}

} // namespace lanefit
