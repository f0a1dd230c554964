#include "legalizer/bridge/storage_types.h"

#include "targets/spec.h"

#include <bit>

namespace lanefit::bridge {
namespace {

llvm::Type *repeated(llvm::Type *unit, uint64_t count) {
  return count == 1 ? unit : llvm::ArrayType::get(unit, count);
}

} // namespace

StorageTypes::Entry StorageTypes::entryOf(llvm::Type *type) {
  if (const auto known = entries.find(type); known != entries.end())
    return known->second;
  Entry entry{type};
  if (type->isAggregateType()) {
    entry = type->isSized() ? forAggregate(type) : entry;
  } else if (isa<llvm::ScalableVectorType>(legality.atVScale(type))) {
    entry.lasting = legality.isLegal(type) ? nullptr : type;
  } else if (entry.type = forMember(type); entry.type != type) {
    entry.hasPartWords = hasPartWords(entry.type);
  } else {
    entry.hasPartWords = type->isIntegerTy() && sizeOf(type) < legality.target.model().wordBytes;
  }
  return entries[type] = entry;
}

StorageTypes::Entry StorageTypes::forAggregate(llvm::Type *type) {
  Entry entry{type};
  llvm::SmallVector<llvm::Type *> elements;
  for (llvm::Type *element : type->subtypes()) {
    const Entry inner = entryOf(element);
    elements.push_back(inner.type);
    entry.lasting = entry.lasting ? entry.lasting : inner.lasting;
    entry.hasPartWords |= inner.hasPartWords;
  }
  if (type->subtypes() == llvm::ArrayRef(elements))
    return entry;
  entry.type = type->isArrayTy() ? llvm::ArrayType::get(elements[0], type->getArrayNumElements())
                                 : withFields(*cast<llvm::StructType>(type), elements);
  return entry;
}

/// Where the new fields would lie elsewhere, the structure is packed and its padding spelled out.
llvm::Type *StorageTypes::withFields(llvm::StructType &record,
                                     llvm::ArrayRef<llvm::Type *> fields) {
  llvm::LLVMContext &context = record.getContext();
  llvm::StructType *plain = llvm::StructType::get(context, fields, record.isPacked());
  const llvm::StructLayout &old = *layout.getStructLayout(&record);
  if (layout.getTypeAllocSize(&record).isScalable() ||
      (old.getMemberOffsets() == layout.getStructLayout(plain)->getMemberOffsets() &&
       sizeOf(plain) == sizeOf(&record)))
    return plain;

  llvm::SmallVector<llvm::Type *> padded;
  std::vector<unsigned> &positions = movedFields[&record];
  uint64_t end = 0;
  const auto padUpTo = [&](uint64_t offset) {
    if (offset != end)
      padded.push_back(integersOf(offset - end, context));
  };
  for (unsigned i = 0; i < fields.size(); ++i) {
    const uint64_t offset = leastBytes(old.getElementOffset(i));
    padUpTo(offset);
    positions.push_back(padded.size());
    padded.push_back(fields[i]);
    end = offset + sizeOf(fields[i]);
  }
  padUpTo(sizeOf(&record));
  return llvm::StructType::get(context, padded, true);
}

unsigned StorageTypes::fieldOf(llvm::StructType *record, unsigned field) {
  entryOf(record);
  const auto moved = movedFields.find(record);
  return moved == movedFields.end() ? field : moved->second[field];
}

/// Whether an integer is legal, or the target moves it between memory and a wider register. On
/// memory of whole words, the narrower ones still serve to count bytes.
bool StorageTypes::isMovable(Type integer) const {
  const TargetSpec &target = legality.target.spec();
  const Layout held = target.layout(integer);
  return integer.bits() >= 8 && std::has_single_bit(integer.bits()) && held.limbs == 1 &&
         (held.part == integer || integer.storeBytes() <= target.model.wordBytes ||
          target.hasTruncatingStore(held.part, integer));
}

llvm::Type *StorageTypes::integersOf(uint64_t size, llvm::LLVMContext &context) const {
  constexpr uint64_t WidestInteger = 32;
  uint64_t bytes = std::min(size & -size, WidestInteger);
  while (bytes > 1 && (!isMovable(Type::integer(8 * bytes)) ||
                       sizeOf(llvm::IntegerType::get(context, 8 * bytes)) != bytes))
    bytes /= 2;
  return repeated(llvm::IntegerType::get(context, 8 * bytes), size / bytes);
}

llvm::Type *StorageTypes::forMember(llvm::Type *type) {
  const TargetSpec &target = legality.target.spec();
  const bool hasNoBits = target.logicalBooleans && type->isIntOrIntVectorTy(1);
  if ((legality.isLegal(type) && !hasNoBits) ||
      (type->isIntegerTy() && isMovable(fromIR(type, layout))))
    return type;
  llvm::Type *fixed = legality.atVScale(type);
  const uint64_t size = sizeOf(type) * (fixed == type ? 1 : legality.vscale);
  const auto fills = [&](llvm::Type *unit) {
    return layout.getTypeSizeInBits(unit) == layout.getTypeAllocSizeInBits(unit) &&
           size % sizeOf(unit) == 0;
  };
  if (const Type own = fromIR(fixed, layout); own.isVector() && !hasNoBits) {
    const Type part = target.layout(own).part;
    if (part.isVector() && part.element() == own.element())
      if (llvm::Type *unit = toIR(part, type->getContext()); fills(unit))
        return repeated(unit, size / sizeOf(unit));
    if (llvm::Type *lane = type->getScalarType(); fills(lane))
      return repeated(of(lane), size / sizeOf(lane));
  }
  return integersOf(size, type->getContext());
}

} // namespace lanefit::bridge
