// For a type that lies in memory, a legal one with the same layout.
#pragma once

#include "legalizer/bridge/legality.h"

namespace lanefit::bridge {

class StorageTypes {
public:
  explicit StorageTypes(Legality &legality) : legality(legality), layout(legality.shapes.layout) {}

  /// A type of the same size, in which each element lies where it did. Its alignment may differ.
  /// The narrow integers that the target can load and store count as legal.
  llvm::Type *of(llvm::Type *type) { return entryOf(type).type; }
  /// The position of a structure's field in that type.
  unsigned fieldOf(llvm::StructType *record, unsigned field);
  /// Whether that type still has integers that are narrower than the words of the target's memory.
  bool hasPartWords(llvm::Type *type) { return entryOf(type).hasPartWords; }
  /// A vector within a type that no other can replace, since its size is not known; else null.
  llvm::Type *lastingIn(llvm::Type *type) { return entryOf(type).lasting; }

private:
  struct Entry {
    llvm::Type *type = nullptr;
    llvm::Type *lasting = nullptr;
    bool hasPartWords = false;
  };
  Entry entryOf(llvm::Type *type);
  Entry forAggregate(llvm::Type *type);
  llvm::Type *withFields(llvm::StructType &record, llvm::ArrayRef<llvm::Type *> fields);
  llvm::Type *forMember(llvm::Type *type);
  llvm::Type *integersOf(uint64_t size, llvm::LLVMContext &context) const;
  bool isMovable(Type integer) const;
  uint64_t sizeOf(llvm::Type *type) const { return leastBytes(layout.getTypeAllocSize(type)); }

  Legality &legality;
  const llvm::DataLayout &layout;
  llvm::DenseMap<llvm::Type *, Entry> entries;
  llvm::DenseMap<llvm::StructType *, std::vector<unsigned>> movedFields;
};

} // namespace lanefit::bridge
