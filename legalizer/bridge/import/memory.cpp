// Loads, stores and atomics.
#include "legalizer/bridge/import/importer.h"

#include "dag/signature.h"

namespace lanefit::bridge {
namespace {

uint8_t log2Of(llvm::MaybeAlign align) { return static_cast<uint8_t>(Log2(align.valueOrOne())); }

} // namespace

MemAccess Importer::describe(const llvm::Instruction &instruction, Type type, Ref address,
                             llvm::Align align) {
  return {.type = type,
          .addressSpace = b.type(address).addressSpace(),
          .alignLog2 = log2Of(align),
          .isVolatile = instruction.isVolatile(),
          .nonTemporal = instruction.hasMetadata(llvm::LLVMContext::MD_nontemporal),
          .invariant = instruction.hasMetadata(llvm::LLVMContext::MD_invariant_load)};
}

Ref Importer::memberAddress(Ref base, const Member &member) {
  if (member.offset == 0)
    return base;
  const bool scalable = isa<llvm::ScalableVectorType>(member.type);
  return b.binary(Op::PtrAdd, base, scaled(b.type(base).asInt(), member.offset, scalable));
}

Refs Importer::load(const llvm::LoadInst &instruction) {
  if (typesOf(instruction.getType()).empty())
    return {};
  const Ref base = operand(instruction.getPointerOperand());
  Refs loaded;
  for (const Member &member : shapes.members(instruction.getType())) {
    MemAccess access = describe(instruction, typeOf(member.type), base,
                                commonAlignment(instruction.getAlign(), member.offset));
    access.ordering = orderingFor(instruction.getOrdering());
    beginMember(member.type);
    loaded.push_back(b.access(instruction.isAtomic() ? Op::AtomicLoad : Op::Load, access.type,
                              memberAddress(base, member), access));
  }
  return loaded;
}

Refs Importer::store(const llvm::StoreInst &instruction) {
  llvm::Type *type = instruction.getValueOperand()->getType();
  if (typesOf(type).empty())
    return {};
  const Ref base = operand(instruction.getPointerOperand());
  const Refs values = members(instruction.getValueOperand());
  for (const auto &[member, value] : llvm::zip(shapes.members(type), values)) {
    MemAccess access = describe(instruction, b.type(value), base,
                                commonAlignment(instruction.getAlign(), member.offset));
    access.ordering = orderingFor(instruction.getOrdering());
    beginMember(member.type);
    b.access(instruction.isAtomic() ? Op::AtomicStore : Op::Store, {},
             {value, memberAddress(base, member)}, access);
  }
  return {};
}

Refs Importer::update(const llvm::AtomicRMWInst &instruction) {
  const std::optional<Op> op = opFor(instruction.getOperation());
  if (!op)
    return {fail("lanefit does not know this update")};
  const Ref place = operand(instruction.getPointerOperand());
  const Ref value = operand(instruction.getValOperand());
  MemAccess access = describe(instruction, b.type(value), place, instruction.getAlign());
  access.ordering = orderingFor(instruction.getOrdering());
  beginMember(instruction.getType());
  return {b.access(*op, access.type, {place, value}, access)};
}

Refs Importer::exchange(const llvm::AtomicCmpXchgInst &instruction) {
  const Ref place = operand(instruction.getPointerOperand());
  const Ref expected = operand(instruction.getCompareOperand());
  MemAccess access = describe(instruction, b.type(expected), place, instruction.getAlign());
  access.ordering = orderingFor(instruction.getSuccessOrdering());
  access.failureOrdering = orderingFor(instruction.getFailureOrdering());
  beginMember(instruction.getCompareOperand()->getType());
  return results(b.access(Op::AtomicCmpSwapWithSuccess, {access.type, Type::integer(1)},
                          {place, expected, operand(instruction.getNewValOperand())}, access),
                 2);
}

void Importer::bulk(const llvm::MemIntrinsic &call, Op op) {
  const auto *transfer = dyn_cast<llvm::MemTransferInst>(&call);
  BulkAccess access;
  access.alignLog2 = log2Of(call.getDestAlign());
  access.sourceAlignLog2 = transfer ? log2Of(transfer->getSourceAlign()) : 0;
  access.isVolatile = call.isVolatile();
  access.alwaysInline = call.getIntrinsicID() == llvm::Intrinsic::memcpy_inline ||
                        call.getIntrinsicID() == llvm::Intrinsic::memset_inline;
  const Ref to = operand(call.getRawDest());
  const Ref from = operand(call.getArgOperand(1));
  b.bulk(op, to, from, operand(call.getLength()), access);
}

Refs Importer::accessIntrinsic(const llvm::CallBase &call, const IntrinsicForm &form) {
  const auto place = static_cast<unsigned>(form.arguments.find_first_of("pi"));
  const bool statesAlign = call.arg_size() > form.arguments.size();
  const auto argument = [&](char letter) {
    const auto position = static_cast<unsigned>(form.arguments.find(letter));
    return call.getArgOperand(position + (statesAlign && position > place ? 1 : 0));
  };

  const Types types = typesOf(call.getType());
  const Ref pointers = operand(call.getArgOperand(place));
  const bool counts = form.op == Op::Histogram;
  const Type data =
      types.empty() ? typeOf(argument(counts ? role::Number : role::Same)->getType()) : types[0];
  if (!call.getArgOperand(place)->getType()->isPtrOrPtrVectorTy())
    fail("its addresses are not pointers");
  if (!problem.empty())
    return {};
  llvm::MaybeAlign align = call.getParamAlign(place);
  if (statesAlign)
    align = cast<llvm::ConstantInt>(call.getArgOperand(place + 1))->getMaybeAlignValue();
  // The lanes of a `vp_` access are aligned unless it says otherwise.
  if (!align && isa<llvm::VPIntrinsic>(call))
    align = layout.getABITypeAlign(toIR(data.element(), call.getContext()));
  MemAccess access = describe(call, data, pointers, align.valueOrOne());
  access.compressed = form.compressed;

  llvm::SmallVector<Ref, 6> operands;
  for (const char letter : operandRoles(form.op, Flags::None, false).view()) {
    if (form.arguments.find(letter) != std::string_view::npos)
      operands.push_back(operand(argument(letter)));
    else if (letter != role::Chain) // Such as the base of a gather whose lanes are whole pointers.
      operands.push_back(b.integer(b.type(pointers).element().asInt(), 0));
  }
  return results(b.access(form.op, types, operands, access), types.size());
}

} // namespace lanefit::bridge
