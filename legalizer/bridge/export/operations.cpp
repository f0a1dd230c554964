// The operations that are instructions.
#include "legalizer/bridge/export/exporter.h"

#include "llvm/TargetParser/Triple.h"

namespace lanefit::bridge {
namespace {

/// LLVM 22's PowerPC back end can make an `fp128` of a vector of doubles, but not of one of `i64`.
/// The fence keeps it from joining the two casts.
llvm::Value *bitcast(llvm::IRBuilderBase &ir, llvm::Value *value, llvm::Type *type) {
  if (type->isFP128Ty() && value->getType()->isVectorTy() &&
      llvm::Triple(ir.GetInsertBlock()->getModule()->getTargetTriple()).isPPC()) {
    llvm::Type *doubles = llvm::FixedVectorType::get(ir.getDoubleTy(), 2);
    value = ir.CreateArithmeticFence(ir.CreateBitCast(value, doubles), doubles);
  }
  return ir.CreateBitOrPointerCast(value, type);
}

/// Whether a `bitcast` joins lanes that its origin keeps apart. A node moves poison bit by bit, but
/// in IR one such lane would spoil the others.
bool spreadsPoison(const llvm::Type *from, const llvm::Type *to, const llvm::Instruction *origin) {
  const unsigned bits = to->getScalarSizeInBits();
  if (!from->isVectorTy() || bits == 0 || from->getScalarSizeInBits() % bits == 0)
    return false;
  return !llvm::isa_and_nonnull<llvm::BitCastInst>(origin) ||
         origin->getType()->getScalarSizeInBits() % bits != 0;
}

} // namespace

/// Gives nothing for an operation that takes an intrinsic.
Held Exporter::operation(Value node) {
  const Op op = (*graph)[node].op;
  const Type type = graph->type(node);
  const Parts x = graph->operands(node);
  if (op == Op::SetCC || op == Op::SetCCSignaling)
    return compare(node);
  // These need no mask or length, since the lanes that those disable may hold anything.
  if (op == Op::PtrToInt || op == Op::IntToPtr || op == Op::AddrSpaceCast)
    return pointerCast(node);
  if (has((*graph)[node].flags, Modifiers) || isConstrained(node))
    return {};
  switch (op) {
  case Op::Add:
  case Op::PtrAdd:
    return add(node);
  case Op::Select:
  case Op::VSelect:
    return select(node);
  case Op::Freeze:
    return Held::of(frozen(at(x[0]).pointer ? at(x[0]).pointer : plain(x[0])));
  case Op::SDivRem:
  case Op::UDivRem:
    return divide(node);
  case Op::ArithFence:
    return type.isFloat() ? Held() : at(x[0]);
  case Op::Rotl:
  case Op::Rotr: {
    llvm::Value *value = plain(x[0]);
    const Values args{value, value, resized(x[1], value->getType())};
    const auto id = op == Op::Rotl ? llvm::Intrinsic::fshl : llvm::Intrinsic::fshr;
    return {ir.CreateCall(declaration(id, value->getType(), args), args)};
  }
  // These two become casts, since LLVM's intrinsics for them take no vectors.
  case Op::Fp16ToFp: {
    llvm::Value *bits = resized(x[0], irType(type.withElement(Type::integer(16))));
    return {ir.CreateFPExt(ir.CreateBitCast(bits, irType(type.withElement(Type::f16()))),
                           irType(type))};
  }
  case Op::FpToFp16: {
    llvm::Value *half = ir.CreateFPTrunc(plain(x[0]), irType(type.withElement(Type::f16())));
    return {ir.CreateZExt(ir.CreateBitCast(half, irType(type.withBits(16))), irType(type))};
  }
  case Op::SignExtendInReg: {
    const uint64_t spare = type.bits() - graph->typeOperand(node).bits();
    return {ir.CreateAShr(ir.CreateShl(plain(x[0]), spare), spare)};
  }
  default:
    break;
  }
  if (const unsigned opcode = instructionFor(op))
    return Held::of(instruction(node, opcode));
  llvm::Value *made = structure(node);
  return made ? Held::of(made) : Held();
}

llvm::Value *Exporter::withFlags(llvm::Value *made, Value node) {
  const Flags flags = (*graph)[node].flags;
  if (auto *fresh = dyn_cast<llvm::Instruction>(made); fresh && flags != Flags::None)
    setFlags(*fresh, flags);
  return made;
}

llvm::Value *Exporter::instruction(Value node, unsigned opcode) {
  using llvm::Instruction;
  const Parts x = graph->operands(node);
  llvm::Type *type = irType(graph->type(node));
  llvm::Value *first = plain(x[0]);
  if (opcode == Instruction::BitCast)
    return bitcast(ir, spreadsPoison(first->getType(), type, origin) ? frozen(first) : first, type);
  if (Instruction::isCast(opcode))
    return withFlags(ir.CreateCast(static_cast<Instruction::CastOps>(opcode), first, type), node);
  if (opcode == Instruction::FNeg)
    return withFlags(ir.CreateFNeg(first), node);
  // The amount of a shift may have another width.
  llvm::Value *second = resized(x[1], type);
  return withFlags(ir.CreateBinOp(static_cast<Instruction::BinaryOps>(opcode), first, second),
                   node);
}

/// What was a pointer plus an offset is one again, so that it keeps its provenance.
Held Exporter::add(Value node) {
  const Parts x = graph->operands(node);
  const bool isPtrAdd = (*graph)[node].op == Op::PtrAdd;
  llvm::Value *offset = plain(x[1]);
  llvm::Value *base = at(x[0]).pointer;
  if (base && (isPtrAdd || (origin && !origin->isBinaryOp())))
    return {.pointer = crossings.mayBeUnused(ir.CreateGEP(
                ir.getInt8Ty(), base, offset, "", has((*graph)[node].flags, Flags::InBounds)))};
  llvm::Value *left = plain(x[0]);
  return {withFlags(ir.CreateAdd(left, ir.CreateSExtOrTrunc(offset, left->getType())), node)};
}

/// A back end that has only the combined operation makes one of the two instructions.
Held Exporter::divide(Value node) {
  using llvm::Instruction;
  const bool isSigned = (*graph)[node].op == Op::SDivRem;
  const auto make = [&](unsigned opcode) {
    return crossings.mayBeUnused(instruction(node, opcode));
  };
  llvm::Value *quotient = make(isSigned ? Instruction::SDiv : Instruction::UDiv);
  at(node + 1) = {make(isSigned ? Instruction::SRem : Instruction::URem)};
  return {quotient};
}

Held Exporter::select(Value node) {
  const Parts x = graph->operands(node);
  llvm::Value *known = at(x[1]).pointer ? at(x[1]).pointer : at(x[2]).pointer;
  const bool onPointers = known && origin && !origin->getType()->isIntOrIntVectorTy();
  llvm::Type *type = onPointers ? known->getType() : irType(graph->type(node));
  llvm::Value *condition = flag(x[0]);
  llvm::Value *yes = as(x[1], type);
  return Held::of(withFlags(ir.CreateSelect(condition, yes, as(x[2], type)), node));
}

Held Exporter::compare(Value node) {
  const Cond cond = graph->condition(node);
  const bool always = cond == Cond::True || cond == Cond::True2;
  if (always || cond == Cond::False || cond == Cond::False2)
    return {.flag = llvm::ConstantInt::getBool(irType(graph->type(node).asBool()), always)};
  if (has((*graph)[node].flags, Modifiers) || isConstrained(node))
    return {};
  const Parts x = graph->operands(node);
  llvm::Value *known = at(x[0]).pointer;
  const bool onPointers = known && llvm::isa_and_nonnull<llvm::ICmpInst>(origin) &&
                          origin->getOperand(0)->getType() == known->getType();
  llvm::Value *left = onPointers ? known : plain(x[0]);
  llvm::Value *right = as(x[1], left->getType());
  const llvm::CmpInst::Predicate predicate = predicateFor(cond, graph->type(x[0]).isFloat());
  return {.flag = withFlags(ir.CreateCmp(predicate, left, right), node)};
}

/// In the graph, either side of these may be an integer.
Held Exporter::pointerCast(Value node) {
  const Value x = graph->operands(node)[0];
  const Type type = graph->type(node);
  if ((*graph)[node].op == Op::AddrSpaceCast) {
    const uint64_t spaces = graph->immediate(node);
    const Type to = type.withElement(model.pointer(static_cast<uint32_t>(spaces)));
    return {.pointer = ir.CreateAddrSpaceCast(pointer(x, spaces >> 32), irType(to))};
  }
  if (type.isPointer())
    return {.pointer = pointer(x, type.addressSpace())};
  return {graph->type(x).isPointer() ? ir.CreatePtrToInt(plain(x), irType(type))
                                     : resized(x, irType(type))};
}

} // namespace lanefit::bridge
