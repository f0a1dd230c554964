#include "legalizer/bridge/export/addresses.h"

#include "legalizer/bridge/export/lanes.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Operator.h"

#include <bit>

#include "llvm/Support/ModRef.h"

namespace lanefit::bridge {
namespace {

/// An access, and its address as a sum of bytes.
struct Access {
  llvm::Instruction *instruction;
  llvm::Value *base;
  int64_t offset = 0;
  llvm::SmallVector<llvm::Value *, 1> terms{};

  explicit Access(llvm::Instruction *instruction)
      : instruction(instruction), base(getLoadStorePointerOperand(instruction)) {
    for (llvm::GEPOperator *step = nullptr;
         (step = dyn_cast<llvm::GEPOperator>(base)) &&
         step->getSourceElementType()->isIntegerTy(8) && step->getNumIndices() == 1;
         base = step->getPointerOperand())
      if (const auto *number = dyn_cast<llvm::ConstantInt>(step->getOperand(1));
          number && number->getValue().isSignedIntN(32))
        offset += number->getSExtValue();
      else
        terms.push_back(step->getOperand(1));
  }

  llvm::Type *type() const { return getLoadStoreType(instruction); }
  llvm::Align align() const { return getLoadStoreAlignment(instruction); }
  void setAddress(llvm::Value *address) const {
    instruction->setOperand(isa<llvm::StoreInst>(instruction) ? 1 : 0, address);
  }
};

/// The type that an address is known to point to; null if there is none.
llvm::Type *pointeeOf(const llvm::Value *address) {
  if (const auto *global = dyn_cast<llvm::GlobalVariable>(address))
    return global->getValueType();
  if (const auto *slot = dyn_cast<llvm::AllocaInst>(address))
    return slot->getAllocatedType();
  const auto *element = dyn_cast<llvm::GEPOperator>(address);
  return element ? element->getResultElementType() : nullptr;
}

class Addresser {
public:
  Addresser(Legality &legality, llvm::LLVMContext &context)
      : legality(legality), layout(legality.shapes.layout), ir(context),
        indexType(toIR(legality.target.model().indexType, context)) {}

  bool isTyped(const llvm::Value *address) const {
    return legality.target.isLegal(fromIR(address->getType(), layout));
  }

  void typeSlot(llvm::AllocaInst &slot, llvm::ArrayRef<Access> accesses) {
    llvm::Type *element = elementFor(accesses);
    const uint64_t each = sizeOf(element);
    slot.setAllocatedType(
        llvm::ArrayType::get(element, llvm::divideCeil(sizeOf(slot.getAllocatedType()), each)));
    for (const Access &access : accesses) {
      const bool isAligned = std::min(access.align(), slot.getAlign()) >= each;
      if (access.terms.empty() ? !isAligned && access.offset % each != 0
                               : !isAligned || !canSum(access.terms, slot))
        continue;
      ir.SetInsertPoint(access.instruction);
      llvm::Value *index = indexOf(access, each);
      if (isTyped(&slot) && isa<llvm::FixedVectorType>(access.type()) &&
          access.type()->getScalarType() == element && legality.isLegal(element) &&
          isDense(element))
        moveLanes(access, slot, index);
      else if (access.offset != 0 || !access.terms.empty() || isTyped(&slot))
        access.setAddress(elementOf(slot, index));
    }
  }

  /// For a constant offset into any object.
  void typeOffset(const Access &access) {
    ir.SetInsertPoint(access.instruction);
    llvm::Type *whole = pointeeOf(access.base);
    Values path{index(0)};
    uint64_t rest = access.offset;
    for (llvm::Type *type = whole;
         type && type->isAggregateType() && type->isSized() && rest < sizeOf(type);) {
      auto *record = dyn_cast<llvm::StructType>(type);
      const llvm::StructLayout *fields = record ? layout.getStructLayout(record) : nullptr;
      const uint64_t position =
          fields ? fields->getElementContainingOffset(rest) : rest / sizeOf(elementType(type, 0));
      type = elementType(type, position);
      rest -= fields ? leastBytes(fields->getElementOffset(position)) : position * sizeOf(type);
      path.push_back(fields ? ir.getInt32(position) : index(position));
    }
    if (rest == 0)
      return access.setAddress(ir.CreateInBoundsGEP(whole, access.base, path));
    for (llvm::Type *unit : {access.type(), access.type()->getScalarType()})
      if (const auto each = static_cast<int64_t>(sizeOf(unit)); access.offset % each == 0)
        return access.setAddress(ir.CreateGEP(unit, access.base, index(access.offset / each)));
  }

private:
  uint64_t sizeOf(llvm::Type *type) const { return leastBytes(layout.getTypeAllocSize(type)); }
  /// Whether a type lies in an array as it does in a vector, a power of two bytes apart.
  bool isDense(llvm::Type *type) const {
    return std::has_single_bit(sizeOf(type)) &&
           layout.getTypeSizeInBits(type) == layout.getTypeAllocSizeInBits(type);
  }
  llvm::Value *index(uint64_t position) const {
    const llvm::APInt number(64, position);
    const unsigned bits = indexType->getIntegerBitWidth();
    return llvm::ConstantInt::get(
        ir.getContext(),
        number.isSignedIntN(bits)
            ? number.sextOrTrunc(bits)
            : legality.asIndex(llvm::PointerType::get(ir.getContext(), 0), number));
  }
  /// Whether the terms' type holds every offset into a slot.
  bool canSum(llvm::ArrayRef<llvm::Value *> terms, const llvm::AllocaInst &slot) const {
    return llvm::isIntN(terms[0]->getType()->getIntegerBitWidth(),
                        static_cast<int64_t>(sizeOf(slot.getAllocatedType())));
  }
  llvm::Value *elementOf(llvm::AllocaInst &slot, llvm::Value *position) {
    return ir.CreateInBoundsGEP(slot.getAllocatedType(), &slot, {index(0), position});
  }

  /// The narrowest scalar or lane that is accessed.
  llvm::Type *elementFor(llvm::ArrayRef<Access> accesses) {
    llvm::Type *least = nullptr;
    for (const Access &access : accesses)
      if (llvm::Type *lane = access.type()->getScalarType();
          (!least || sizeOf(lane) < sizeOf(least)) && isDense(lane))
        least = legality.isLegal(lane) ? lane : ir.getIntNTy(8 * sizeOf(lane));
    return least ? least : indexType;
  }

  llvm::Value *indexOf(const Access &access, uint64_t each) {
    if (access.terms.empty())
      return index(access.offset / each);
    llvm::Value *bytes = access.terms[0];
    for (llvm::Value *term : llvm::drop_begin(access.terms))
      bytes = ir.CreateAdd(bytes, ir.CreateSExtOrTrunc(term, bytes->getType()));
    if (access.offset != 0)
      bytes = ir.CreateAdd(bytes, llvm::ConstantInt::getSigned(bytes->getType(), access.offset));
    return each == 1 ? bytes : ir.CreateLShr(bytes, std::countr_zero(each), "", true);
  }

  void moveLanes(const Access &access, llvm::AllocaInst &slot, llvm::Value *first) {
    const auto *vector = cast<llvm::FixedVectorType>(access.type());
    llvm::Type *element = vector->getElementType();
    const llvm::Align align = commonAlignment(access.align(), sizeOf(element));
    const bool stores = isa<llvm::StoreInst>(access.instruction);
    Values lanes;
    for (unsigned i = 0; i < vector->getNumElements(); ++i) {
      llvm::Value *position = first;
      if (const auto *number = dyn_cast<llvm::ConstantInt>(first))
        position = index(number->getSExtValue() + i);
      else if (i != 0)
        position = ir.CreateAdd(first, llvm::ConstantInt::get(first->getType(), i));
      llvm::Value *address = elementOf(slot, position);
      if (stores)
        ir.CreateAlignedStore(
            ir.CreateExtractElement(access.instruction->getOperand(0), ir.getInt32(i)), address,
            align);
      else
        lanes.push_back(ir.CreateAlignedLoad(element, address, align));
    }
    if (!stores)
      access.instruction->replaceAllUsesWith(joinLanes(ir, lanes));
    access.instruction->eraseFromParent();
  }

  Legality &legality;
  const llvm::DataLayout &layout;
  llvm::IRBuilder<> ir;
  llvm::Type *indexType;
};

/// A narrow store now reads, and touches its neighbours.
llvm::AttributeList withoutPromises(llvm::AttributeList attributes, llvm::LLVMContext &context) {
  for (const unsigned index : attributes.indexes())
    for (const char *name : {"noalias", "writeonly", "initializes"})
      if (const auto kind = llvm::Attribute::getAttrKindFromName(name);
          kind != llvm::Attribute::None && index != llvm::AttributeList::ReturnIndex)
        attributes = attributes.removeAttributeAtIndex(context, index, kind);
  return attributes.getMemoryEffects().onlyReadsMemory()
             ? attributes
             : attributes.removeFnAttribute(context, llvm::Attribute::Memory);
}

} // namespace

void addressByElement(const NewMemory &memory, Legality &legality) {
  if (memory.slots.empty() && memory.accesses.empty())
    return;
  llvm::MapVector<llvm::Value *, std::vector<Access>> inSlot;
  for (llvm::AllocaInst *slot : memory.slots)
    if (slot->getAllocatedType()->isArrayTy())
      inSlot[slot];
  Addresser addresser(legality, memory.slots.empty() ? memory.accesses[0]->getContext()
                                                     : memory.slots[0]->getContext());
  for (llvm::Instruction *instruction : memory.accesses) {
    const Access access(instruction);
    if (const auto found = inSlot.find(access.base); found != inSlot.end())
      found->second.push_back(access);
    else if (access.offset != 0 && access.terms.empty() && addresser.isTyped(access.base))
      addresser.typeOffset(access);
  }
  for (const auto &[slot, accesses] : inSlot)
    addresser.typeSlot(*cast<llvm::AllocaInst>(slot), accesses);
}

void allowWholeWords(llvm::Module &module) {
  llvm::LLVMContext &context = module.getContext();
  for (llvm::Function &function : module) {
    if (function.isDeclaration())
      continue;
    function.setAttributes(withoutPromises(function.getAttributes(), context));
    for (llvm::Instruction &each : instructions(function)) {
      each.setMetadata(llvm::LLVMContext::MD_noalias, nullptr);
      if (auto *call = dyn_cast<llvm::CallBase>(&each))
        call->setAttributes(withoutPromises(call->getAttributes(), context));
    }
  }
}

} // namespace lanefit::bridge
