// Leaves, and the forms in which a value is held.
#include "legalizer/bridge/export/exporter.h"

#include "lanefit/text.h"

namespace lanefit::bridge {

/// `exportable` keeps such nodes away, so this is a fault of the bridge.
llvm::Value *Exporter::fail(Value node) {
  if (problem.empty())
    problem = "IR has no form for `" + nodeText(*graph, node, model) + "`";
  for (Value result = node; result < graph->next(node); ++result)
    if (graph->type(result).isData())
      at(result) = Held::of(llvm::PoisonValue::get(irType(graph->type(result))));
  return at(node).plain;
}

llvm::Type *Exporter::irType(Type type) {
  llvm::Type *&known = types[type.raw()];
  if (!known)
    known = toIR(type, context);
  return known;
}

Held Exporter::leaf(Value node) {
  const Type type = graph->type(node);
  switch ((*graph)[node].op) {
  case Op::Constant:
  case Op::TargetConstant: {
    llvm::Constant *number = ir.getInt(graph->constant(node));
    return Held::of(type.isPointer() ? ir.CreateIntToPtr(number, irType(type)) : number);
  }
  case Op::ConstantFP:
    return {llvm::ConstantFP::get(
        context, llvm::APFloat(irType(type)->getFltSemantics(), graph->constant(node)))};
  case Op::Undef:
    // LLVM's optimizer turns some `undef` lanes into poison.
    return Held::of(type.isVector() && target.hasFreeze
                        ? frozen(llvm::PoisonValue::get(irType(type)))
                        : llvm::Constant::getNullValue(irType(type)));
  case Op::Poison:
    return Held::of(llvm::PoisonValue::get(irType(type)));
  case Op::Param:
    return Held::of(block->phis[graph->immediate(node)]);
  case Op::Shared: {
    const SharedRef ref = graph->sharedRef(node);
    const Value value = input->blocks[ref.block].graph.shared()[ref.position];
    return held[blocks[ref.block].firstValue + value];
  }
  case Op::FrameIndex:
    return {.pointer = slot(graph->slot(node))};
  default:
    return {};
  }
}

llvm::Value *Exporter::slot(const StackSlot &wanted) {
  if (static_cast<size_t>(wanted.index) < excerpt->privateAddresses.size())
    return excerpt->privateAddresses[wanted.index];
  llvm::AllocaInst *&made = newSlots[wanted.index];
  if (made)
    return made;
  // An access may touch the whole word around it, and in IR must stay within its object.
  const llvm::Align word(std::max(model.wordBytes, model.mergeBytes));
  llvm::Type *type = llvm::ArrayType::get(ir.getInt8Ty(), alignTo(wanted.size, word));
  if (wanted.scalable)
    type = llvm::ScalableVectorType::get(ir.getInt8Ty(), wanted.size);
  made = new llvm::AllocaInst(type, model.stackSpace, nullptr,
                              std::max(word, llvm::Align(uint64_t{1} << wanted.alignLog2)));
  made->insertInto(blocks[0].start, blocks[0].start->begin());
  memory.slots.push_back(made);
  return made;
}

llvm::Value *Exporter::plain(Value value) {
  Held &forms = at(value);
  if (forms.plain)
    return forms.plain;
  const Type type = graph->type(value);
  if (forms.pointer)
    forms.plain = ir.CreatePointerCast(forms.pointer, irType(type));
  else
    forms.plain = ir.CreateIntCast(forms.flag, irType(type), model.booleans(type) == Fill::Sign);
  return forms.plain;
}

llvm::Value *Exporter::pointer(Value value, unsigned space) {
  llvm::Value *known = at(value).pointer;
  if (known && known->getType()->getPointerAddressSpace() == space)
    return known;
  const Type type = graph->type(value);
  llvm::Value *number = ir.CreateBitOrPointerCast(plain(value), irType(type.asInt()));
  const Type wanted = model.pointer(space);
  llvm::Value *made = ir.CreateIntToPtr(number, irType(type.withElement(wanted)));
  if (!known && type.bits() == wanted.bits())
    at(value).pointer = made;
  return made;
}

// Whatever else a wide boolean holds, its lowest bit is right.
llvm::Value *Exporter::flag(Value value) {
  if (!at(value).flag)
    at(value).flag = ir.CreateTrunc(plain(value), irType(graph->type(value).asBool()));
  return at(value).flag;
}

llvm::Value *Exporter::as(Value value, llvm::Type *type) {
  if (type->isPtrOrPtrVectorTy())
    return pointer(value, type->getPointerAddressSpace());
  return type->isIntegerTy(1) ? flag(value) : plain(value);
}

/// An unsigned integer in another width, or any other value as it is.
llvm::Value *Exporter::resized(Value value, llvm::Type *type) {
  return type->isIntOrIntVectorTy() ? ir.CreateZExtOrTrunc(plain(value), type) : as(value, type);
}

/// A back end that has no `freeze` makes no use of poison.
llvm::Value *Exporter::frozen(llvm::Value *value) {
  const bool isDefined =
      isa<llvm::ConstantInt, llvm::ConstantFP, llvm::ConstantDataVector,
          llvm::ConstantAggregateZero, llvm::AllocaInst, llvm::FreezeInst>(value);
  return isDefined || !target.hasFreeze ? value : crossings.mayBeUnused(ir.CreateFreeze(value));
}

} // namespace lanefit::bridge
