// Legal types for the objects in memory, and for the addresses into them.
#pragma once

#include "legalizer/bridge/reports.h"
#include "legalizer/bridge/storage_types.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/IR/IRBuilder.h"

namespace lanefit::bridge {

/// Whether a value, which may be null, is an object that this module alone lays out.
bool canPad(const llvm::Value *object);

class Storage {
public:
  /// `overreached` has the objects that must become whole, aligned words.
  Storage(Legality &legality, const llvm::SetVector<llvm::Value *> &overreached, Reports &reports)
      : legality(legality), layout(legality.shapes.layout), types(legality),
        overreached(overreached), reports(reports) {}

  /// Whether an instruction is an `alloca` or `getelementptr` that names an illegal type.
  bool namesIllegalType(const llvm::Instruction &instruction);
  /// Retypes those instructions, the module's globals and the overreached objects.
  void run(llvm::Module &module, llvm::ArrayRef<llvm::Instruction *> named);

private:
  bool namesIllegalType(const llvm::GEPOperator &address);
  bool hasIllegalCount(const llvm::AllocaInst &slot);
  llvm::Value *retyped(llvm::IRBuilderBase &ir, llvm::GEPOperator &address);
  void retypeAddressesInto(llvm::GlobalVariable &global);
  llvm::IntegerType *wordFor(llvm::Value &object, llvm::Type *type);
  void retype(llvm::AllocaInst &slot);
  void retype(llvm::GlobalVariable &global);
  llvm::AttributeList retyped(llvm::AttributeList attributes, llvm::LLVMContext &context);

  Legality &legality;
  const llvm::DataLayout &layout;
  StorageTypes types;
  const llvm::SetVector<llvm::Value *> &overreached;
  Reports &reports;
};

} // namespace lanefit::bridge
