// The nodes that have an effect, but neither access one value in memory nor call a routine.
#include "legalizer/bridge/export/exporter.h"

namespace lanefit::bridge {

void Exporter::bulk(Value node) {
  const Op op = (*graph)[node].op;
  const Parts x = graph->operands(node);
  const BulkAccess mem = graph->bulkAccess(node);
  const llvm::Align align(uint64_t{1} << mem.alignLog2);
  llvm::Value *to = pointer(x[1], mem.addressSpace);
  llvm::Value *bytes = plain(x[3]);
  // A size that only a pointer's register holds is still an integer in IR.
  if (bytes->getType()->isPointerTy())
    bytes = ir.CreatePtrToInt(bytes, irType(graph->type(x[3]).asInt()));
  if (op == Op::MemSet) {
    llvm::Value *byte = resized(x[2], ir.getInt8Ty());
    mem.alwaysInline ? ir.CreateMemSetInline(to, align, byte, bytes, mem.isVolatile)
                     : ir.CreateMemSet(to, byte, bytes, align, mem.isVolatile);
    return;
  }
  const llvm::Align fromAlign(uint64_t{1} << mem.sourceAlignLog2);
  llvm::Value *from = pointer(x[2], mem.sourceAddressSpace);
  if (op == Op::MemMove)
    ir.CreateMemMove(to, align, from, fromAlign, bytes, mem.isVolatile);
  else if (mem.alwaysInline)
    ir.CreateMemCpyInline(to, align, from, fromAlign, bytes, mem.isVolatile);
  else
    ir.CreateMemCpy(to, align, from, fromAlign, bytes, mem.isVolatile);
}

void Exporter::effect(Value node) {
  switch ((*graph)[node].op) {
  case Op::Libcall:
    return libcall(node);
  case Op::MemCopy:
  case Op::MemMove:
  case Op::MemSet:
    return bulk(node);
  case Op::Fence:
    ir.CreateFence(orderingFor(static_cast<Ordering>(graph->immediate(node))), syncScope());
    return;
  case Op::Trap:
    ir.CreateCall(declaration(llvm::Intrinsic::trap, ir.getVoidTy(), {}));
    return;
  default:
    return intrinsic(node);
  }
}

} // namespace lanefit::bridge
