// Calls, and the instructions that are kept with new operands.
#include "legalizer/bridge/export/exporter.h"

#include "legalizer/bridge/export/signature.h"
#include "legalizer/bridge/types.h"

namespace lanefit::bridge {

/// Takes the parts of one value from the front of `parts`.
llvm::Value *Exporter::join(llvm::Type *type, Parts &parts) {
  if (type->isIntegerTy(1) && at(parts[0]).flag) {
    llvm::Value *known = at(parts[0]).flag;
    parts = parts.drop_front();
    return known;
  }
  Values values;
  for (llvm::Type *carrier : edges.carriersOf(type))
    values.push_back(as(parts[values.size()], carrier));
  parts = parts.drop_front(values.size());
  return edges.join(ir, type, values);
}

void Exporter::split(llvm::Value *whole, Fill extension, llvm::SmallVectorImpl<Held> &parts) {
  Values values;
  edges.split(ir, whole, extension, values);
  for (llvm::Value *value : values)
    parts.push_back(Held::of(value));
}

/// The origin again, not yet in a block, with its operands joined from `parts`.
llvm::Instruction *Exporter::copyOrigin(Parts parts) {
  llvm::Instruction *made = origin->clone();
  for (const llvm::Use *use : dataOperands(*origin)) {
    // Immediate arguments, and those of inline assembly, must stay the constants that they are.
    if (isa<llvm::Constant>(use->get()))
      parts = parts.drop_front(edges.carriersOf(use->get()->getType()).size());
    else
      made->setOperand(use->getOperandNo(), join(use->get()->getType(), parts));
  }
  assert(parts.empty());
  if (!tokens.empty())
    for (llvm::Use &use : made->operands())
      if (llvm::Value *token = tokens.lookup(use.get()))
        use.set(token);
  if (!made->getType()->isVoidTy() && !isData(made->getType()))
    tokens[origin] = made;
  return made;
}

/// The instruction for a `call`, `invoke` or `tail_call`, not yet in a block.
llvm::Instruction *Exporter::call(Value node) {
  const CallSite site = callSite(*graph, node, nullptr);
  auto *old = dyn_cast<llvm::CallBase>(origin);
  if (llvm::Function *callee = old ? replacements.lookup(old->getCalledFunction()) : nullptr) {
    Values args;
    for (const auto &[part, param] : llvm::zip(site.args, callee->args()))
      args.push_back(as(part, param.getType()));
    return legalCall(*old, *callee, args, edges);
  }
  llvm::Instruction *made = copyOrigin(site.args);
  if (old && old->isIndirectCall())
    llvm::cast<llvm::CallBase>(made)->setCalledOperand(
        as(site.address, old->getCalledOperand()->getType()));
  return made;
}

/// The parts of what a copy of the origin gives.
llvm::SmallVector<Held, 2> Exporter::resultsOf(llvm::Instruction &made) {
  Fill extension = Fill::Any;
  if (const auto *old = dyn_cast<llvm::CallBase>(origin)) {
    // These must be the attributes that the node was built from.
    const llvm::AttributeList attributes = program.directCallee(*old)
                                               ? old->getCalledFunction()->getAttributes()
                                               : old->getAttributes();
    extension = extensionOf(attributes.getRetAttrs());
  }
  // A legal result is a part or a structure of parts, which to split only takes apart.
  llvm::SmallVector<Held, 2> parts;
  split(&made, extension, parts);
  return parts;
}

void Exporter::takeParts(Value node, llvm::ArrayRef<Held> parts) {
  for (const Held &part : parts)
    at(node++) = part;
}

void Exporter::bulk(Value node) {
  const Op op = (*graph)[node].op;
  const Parts x = graph->operands(node);
  const BulkAccess mem = graph->bulkAccess(node);
  const llvm::Align align(uint64_t{1} << mem.alignLog2);
  llvm::Value *to = pointer(x[1], mem.addressSpace);
  llvm::Value *bytes = plain(x[3]);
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
  const Parts x = graph->operands(node);
  switch ((*graph)[node].op) {
  case Op::Call: {
    llvm::Instruction *made = call(node);
    if (isa<llvm::CallBrInst>(made))
      pendingGoto = made;
    else
      takeParts(node, resultsOf(*ir.Insert(made)));
    return;
  }
  case Op::StackSave:
  case Op::StackRestore:
  case Op::VaStart:
  case Op::VaEnd:
  case Op::VaCopy:
    return takeParts(node, resultsOf(*ir.Insert(copyOrigin(x.drop_front()))));
  case Op::Libcall:
    return libcall(node);
  case Op::MemCopy:
  case Op::MemMove:
  case Op::MemSet:
    return bulk(node);
  case Op::StackAlloc: {
    llvm::AllocaInst *made = ir.CreateAlloca(ir.getInt8Ty(), program.model.stackSpace, plain(x[1]));
    made->setAlignment(llvm::Align(graph->immediate(node)));
    at(node) = {.pointer = made};
    return;
  }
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
