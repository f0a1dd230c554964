// Arithmetic, comparisons and casts of pointers, and the registers that hold addresses.
#include "legalizer/rules/access.h"
#include "legalizer/rules/rules.h"
#include "legalizer/values/last_resorts.h"

namespace lanefit {
namespace {

/// Where pointers do not stay pointers, such a cast is only a change of width, and is not seen
/// here. A node converts as much as one integer holds, and more than that goes through memory.
Val lowerPointerCast(Builder &b, const Inst &inst) {
  const Type pointer = inst.op == Op::PtrToInt ? inst[0].type : inst.type;
  if (pointer.isVector())
    return unroll(b, inst, "the target cannot convert a vector of pointers").value;
  const Type reg = b.registerFor(pointer.asInt());
  if (reg.bits() < pointer.bits() && b.target.logicalPointers)
    b.refuse("no legal integer is as wide as " + pointer.str());
  if (const uint32_t bits = inst.type.bits(); inst.op == Op::PtrToInt)
    return std::min(pointer.bits(), bits) <= reg.bits()
               ? b.zext(b.node(Op::PtrToInt, reg, inst[0]), bits)
               : b.zext(reloadAs(b, pointer, inst[0], pointer.asInt()), bits);
  const Val x = b.zext(inst[0], pointer.bits());
  if (pointer.bits() - b.leadingZeros(x) <= reg.bits())
    return b.node(Op::IntToPtr, pointer, b.resize(x, reg.bits(), Fill::Any));
  return x.isLazy() ? b.bitcast(x, pointer) : reloadAs(b, pointer, x, pointer);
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
    return b.mapChunks(inst.type, inst[0], legal.lanes(),
                       [&](Val x) { return b.node(Inst{inst.op, legal, x, inst.imm}).value; });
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
  // A few offsets of a byte each take fewer nodes than the pointer's trip through memory.
  const std::optional<llvm::APInt> bytes = b.constantOf(inst[1]);
  if (bytes && bytes->ule(8 * uint64_t{INT8_MAX}) && !b.fitsOffset(inst.type, inst[1]))
    return b.offset(inst[0], bytes->getSExtValue());
  const Val base = b.bitcast(inst[0], bits);
  return b.bitcast(b.add(base, b.sext(inst[1], bits.bits())), inst.type);
}

} // namespace

Val lowerPointers(Builder &b, const Inst &inst) {
  if (inst.is(Op::PtrAdd))
    return lowerPtrAdd(b, inst);
  if (inst.is(Op::PtrToInt, Op::IntToPtr))
    return lowerPointerCast(b, inst);
  if (inst.is(Op::AddrSpaceCast))
    return lowerAddrSpaceCast(b, inst);
  if (!inst.is(Op::SetCC) || !inst[0].type.isPointer())
    return {};
  const Val x = b.bitcast(inst[0], inst[0].type.asInt());
  return b.compare(inst.cond(), x, b.bitcast(inst[1], x.type));
}

Val legalAddress(Builder &b, Val address, uint32_t space) {
  if (b.isLegal(address.type))
    return address;
  const Type wanted = b.target.addressType(space);
  if (!address.type.isInt() || !b.isLegal(wanted))
    b.refuse("no register of the target can hold an address of type " + address.type.str());
  return b.emit(Op::IntToPtr, wanted, b.zext(address, b.model.pointer(space).bits()));
}

Val fitAddress(Builder &b, Val address, uint32_t space, bool addressesLanes) {
  const uint32_t bits = b.model.pointer(space).bits();
  if (bits > 64 && b.model.hasWidePointers(space))
    b.refuse("a pointer into address space " + llvm::Twine(space) +
                 " is more than an address, and only the target can reach memory through it",
             "use the target's own nodes for such accesses");
  if (address.type.bits() >= bits && b.isLegal(address.type))
    return address;
  address = b.zext(b.bitcast(address, address.type.asInt()), bits);
  return addressesLanes && b.singleRegister(address.type) ? address
                                                          : legalAddress(b, address, space);
}

Val legalSize(Builder &b, Val bytes, uint32_t space) {
  const uint32_t bits = b.model.pointer(space).bits();
  return legalAddress(b, bytes.type.isInt() ? b.zext(bytes, bits) : bytes, space);
}

} // namespace lanefit
