#include "legalizer/bridge/storage.h"

#include "legalizer/bridge/image.h"
#include "targets/spec.h"

#include "llvm/IR/GetElementPtrTypeIterator.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/ValueHandle.h"

namespace lanefit::bridge {

// The objects of one section may be laid end to end as an array.
bool canPad(const llvm::Value *object) {
  if (const auto *slot = llvm::dyn_cast_or_null<llvm::AllocaInst>(object))
    return isa<llvm::ConstantInt>(slot->getArraySize()) && !slot->isUsedWithInAlloca() &&
           !slot->getModule()
                ->getDataLayout()
                .getTypeAllocSize(slot->getAllocatedType())
                .isScalable();
  const auto *global = llvm::dyn_cast_or_null<llvm::GlobalVariable>(object);
  return global && global->isStrongDefinitionForLinker() && !global->hasSection();
}

bool Storage::namesIllegalType(const llvm::Instruction &instruction) {
  if (const auto *address = dyn_cast<llvm::GEPOperator>(&instruction))
    return namesIllegalType(*address);
  const auto *slot = dyn_cast<llvm::AllocaInst>(&instruction);
  if (!slot)
    return false;
  llvm::Type *type = slot->getAllocatedType();
  return types.of(type) != type || types.hasPartWords(type) || types.lastingIn(type) ||
         hasIllegalCount(*slot);
}

bool Storage::hasIllegalCount(const llvm::AllocaInst &slot) {
  return !isa<llvm::ConstantInt>(slot.getArraySize()) &&
         !legality.isLegal(slot.getArraySize()->getType());
}

/// A constant index needs no register, so it is illegal only if it is wider than all of them.
bool Storage::namesIllegalType(const llvm::GEPOperator &address) {
  if (types.of(address.getSourceElementType()) != address.getSourceElementType())
    return true;
  for (auto step = gep_type_begin(address); step != gep_type_end(address); ++step)
    if (llvm::Type *type = step.getOperand()->getType();
        !step.isStruct() && isa<llvm::Constant>(step.getOperand()) && !legality.isLegal(type) &&
        type->getScalarSizeInBits() > legality.offsetType(address.getType())->getBitWidth())
      return true;
  return false;
}

llvm::Value *Storage::retyped(llvm::IRBuilderBase &ir, llvm::GEPOperator &address) {
  llvm::Value *base = address.getPointerOperand();
  llvm::Type *source = address.getSourceElementType();
  llvm::SmallVector<llvm::Value *> indices;
  llvm::Type *entered = nullptr;
  for (auto step = gep_type_begin(address); step != gep_type_end(address); ++step) {
    llvm::Value *index = step.getOperand();
    if (llvm::StructType *record = step.getStructTypeOrNull()) {
      const uint64_t field = cast<llvm::Constant>(index)->getUniqueInteger().getZExtValue();
      index = ir.getInt32(types.fieldOf(record, field));
    } else if (const auto *number = dyn_cast<llvm::ConstantInt>(index);
               number && !legality.isLegal(index->getType())) {
      const llvm::APInt fitted = legality.asIndex(address.getType(), number->getValue());
      index = llvm::ConstantInt::get(index->getType()->getWithNewBitWidth(fitted.getBitWidth()),
                                     fitted);
    }
    // The lanes of a vector that has become other vectors are counted from its start.
    if (entered && entered->isVectorTy() && types.of(entered) != entered) {
      base = ir.CreateGEP(types.of(source), base, indices, "", address.isInBounds());
      source = step.getIndexedType();
      indices.clear();
    }
    indices.push_back(index);
    entered = step.getIndexedType();
  }
  return ir.CreateGEP(types.of(source), base, indices, "", address.isInBounds());
}

void Storage::retypeAddressesInto(llvm::GlobalVariable &global) {
  llvm::IRBuilder<> folder(global.getContext());
  llvm::SmallVector<llvm::WeakTrackingVH> pending;
  const auto addUsers = [&](llvm::Value &base) {
    for (llvm::User *user : base.users())
      if (isa<llvm::ConstantExpr>(user) && isa<llvm::GEPOperator>(user))
        pending.emplace_back(user);
  };
  for (addUsers(global); !pending.empty();) {
    auto *address = llvm::dyn_cast_or_null<llvm::GEPOperator>(pending.pop_back_val());
    llvm::Value *made = address && namesIllegalType(*address) ? retyped(folder, *address) : address;
    if (made != address)
      address->replaceAllUsesWith(made);
    if (llvm::isa_and_nonnull<llvm::ConstantExpr>(made))
      addUsers(*made);
  }
}

/// The word that an object must consist of; null if it need not.
llvm::IntegerType *Storage::wordFor(llvm::Value &object, llvm::Type *type) {
  const DataModel &model = legality.target.model();
  const bool isOverreached = overreached.contains(&object);
  if ((!isOverreached && !types.hasPartWords(type)) || !canPad(&object))
    return nullptr;
  return llvm::IntegerType::get(
      object.getContext(), 8 * std::max(model.wordBytes, isOverreached ? model.atomicBytes : 1));
}

void Storage::retype(llvm::AllocaInst &slot) {
  llvm::Type *type = slot.getAllocatedType();
  if (const llvm::Type *lasting = types.lastingIn(type))
    reports.remains("an alloca in " + reports.nameOf(*slot.getFunction()), *lasting,
                    "no legal type has its size");
  if (hasIllegalCount(slot))
    reports.remains("an alloca in " + reports.nameOf(*slot.getFunction()),
                    *slot.getArraySize()->getType(), "no legal integer holds its count");
  slot.setAllocatedType(types.of(type));
  if (llvm::IntegerType *word = wordFor(slot, type)) {
    const uint64_t bytes = word->getBitWidth() / 8;
    const uint64_t size = leastBytes(*slot.getAllocationSize(layout));
    slot.setAllocatedType(llvm::ArrayType::get(word, llvm::divideCeil(size, bytes)));
    slot.setOperand(0, llvm::ConstantInt::get(slot.getArraySize()->getType(), 1));
    slot.setAlignment(std::max(slot.getAlign(), llvm::Align(bytes)));
  }
}

void Storage::retype(llvm::GlobalVariable &global) {
  llvm::Type *old = global.getValueType();
  llvm::Type *type = types.of(old);
  llvm::IntegerType *word = wordFor(global, old);
  if (type == old && !word)
    return;
  const llvm::Align least(word ? word->getBitWidth() / 8 : 1);
  const uint64_t size = alignTo(leastBytes(layout.getTypeAllocSize(old)), least);
  if (word)
    type = llvm::ArrayType::get(word, size / least.value());

  llvm::Constant *value = global.hasInitializer() ? global.getInitializer() : nullptr;
  if (value && isa<llvm::UndefValue>(value)) {
    value =
        isa<llvm::PoisonValue>(value) ? llvm::PoisonValue::get(type) : llvm::UndefValue::get(type);
  } else if (value && value->isNullValue()) {
    value = llvm::Constant::getNullValue(type);
  } else if (value) {
    const Image image(*value, size, layout);
    value = word ? image.inWords(word) : image.read(type);
    if (!value)
      return reports.remains(reports.nameOf(global), *old,
                             "an address in its initializer cannot be cut");
  }

  auto *made =
      new llvm::GlobalVariable(*global.getParent(), value ? value->getType() : type,
                               global.isConstant(), global.getLinkage(), value, "", &global,
                               global.getThreadLocalMode(), global.getAddressSpace());
  made->copyAttributesFrom(&global);
  made->copyMetadata(&global, 0);
  made->setComdat(global.getComdat());
  made->setAlignment(std::max(global.getPointerAlignment(layout), least));
  made->takeName(&global);
  global.replaceAllUsesWith(made);
  global.eraseFromParent();
}

/// `byval` and its kin name the type that a parameter points to.
llvm::AttributeList Storage::retyped(llvm::AttributeList attributes, llvm::LLVMContext &context) {
  using llvm::Attribute;
  for (const unsigned index : attributes.indexes())
    for (const Attribute::AttrKind kind :
         {Attribute::ByVal, Attribute::ByRef, Attribute::StructRet}) {
      const Attribute named = attributes.getAttributeAtIndex(index, kind);
      llvm::Type *old = named.isValid() ? named.getValueAsType() : nullptr;
      if (!old || types.of(old) == old)
        continue;
      if (!attributes.hasAttributeAtIndex(index, Attribute::Alignment))
        attributes = attributes.addAttributeAtIndex(
            context, index, Attribute::getWithAlignment(context, layout.getABITypeAlign(old)));
      attributes = attributes.replaceAttributeTypeAtIndex(context, index, kind, types.of(old));
    }
  return attributes;
}

void Storage::run(llvm::Module &module, llvm::ArrayRef<llvm::Instruction *> named) {
  llvm::IRBuilder<> ir(module.getContext());
  for (llvm::Value *object : overreached)
    if (auto *slot = llvm::dyn_cast_or_null<llvm::AllocaInst>(object))
      retype(*slot);
  for (llvm::Instruction *old : named) {
    if (auto *slot = dyn_cast<llvm::AllocaInst>(old)) {
      retype(*slot);
      continue;
    }
    ir.SetInsertPoint(old);
    llvm::Value *made = retyped(ir, cast<llvm::GEPOperator>(*old));
    if (auto *address = dyn_cast<llvm::GetElementPtrInst>(made); address && address->use_empty()) {
      address->copyIRFlags(old);
      address->takeName(old);
    }
    old->replaceAllUsesWith(made);
    old->eraseFromParent();
  }
  for (llvm::GlobalVariable &global : llvm::make_early_inc_range(module.globals())) {
    retypeAddressesInto(global);
    if (!global.getName().starts_with("llvm.") && !global.hasAppendingLinkage())
      retype(global);
  }
  // Elsewhere, the type may choose how the ABI passes the value.
  if (legality.target.spec().calls.legalTypesOnly)
    for (llvm::Function &function : module) {
      function.setAttributes(retyped(function.getAttributes(), module.getContext()));
      for (llvm::Instruction &each : instructions(function))
        if (auto *call = dyn_cast<llvm::CallBase>(&each))
          call->setAttributes(retyped(call->getAttributes(), module.getContext()));
    }
}

} // namespace lanefit::bridge
