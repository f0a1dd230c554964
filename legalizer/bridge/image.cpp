#include "legalizer/bridge/image.h"

#include "dag/formats.h"
#include "legalizer/bridge/types.h"

namespace lanefit::bridge {
namespace {

uint64_t countOf(const llvm::Type *whole) {
  const auto *vector = dyn_cast<llvm::FixedVectorType>(whole);
  return vector ? vector->getNumElements() : elementCount(whole);
}

/// Whether the elements of a type each start at a byte. The lanes of a vector are packed.
bool hasByteElements(const llvm::Type *type) {
  return type->isAggregateType() || (type->isVectorTy() && type->getScalarSizeInBits() % 8 == 0);
}

} // namespace

Image::Image(llvm::Constant &value, uint64_t size, const llvm::DataLayout &layout)
    : bytes(size), layout(layout) {
  write(value, 0);
}

uint64_t Image::sizeOf(llvm::Type *type) const { return leastBytes(layout.getTypeStoreSize(type)); }

uint64_t Image::offsetOf(llvm::Type *whole, uint64_t index) const {
  if (auto *record = dyn_cast<llvm::StructType>(whole))
    return leastBytes(layout.getStructLayout(record)->getElementOffset(index));
  llvm::Type *element = whole->getContainedType(0);
  return index *
         (whole->isVectorTy() ? sizeOf(element) : leastBytes(layout.getTypeAllocSize(element)));
}

void Image::writeBits(const llvm::APInt &bits, uint64_t offset) {
  const unsigned size = llvm::divideCeil(bits.getBitWidth(), 8);
  const llvm::APInt whole = bits.zext(8 * size);
  for (unsigned i = 0; i < size; ++i)
    bytes[offset + (layout.isBigEndian() ? size - 1 - i : i)] =
        whole.extractBitsAsZExtValue(8, 8 * i);
}

void Image::write(llvm::Constant &value, uint64_t offset) {
  llvm::Type *type = value.getType();
  if (value.isNullValue() || isa<llvm::UndefValue>(value))
    return;
  if (isa<llvm::ConstantExpr>(value) || type->isPointerTy()) {
    symbols[offset] = &value;
  } else if (hasByteElements(type)) {
    for (uint64_t i = 0; i < countOf(type); ++i)
      write(*value.getAggregateElement(i), offset + offsetOf(type, i));
  } else if (type->isVectorTy()) {
    const uint64_t lanes = countOf(type);
    const unsigned each = type->getScalarSizeInBits();
    llvm::APInt bits(lanes * each, 0);
    for (uint64_t i = 0; i < lanes; ++i)
      if (const auto *lane = dyn_cast<llvm::ConstantInt>(value.getAggregateElement(i)))
        bits.insertBits(lane->getValue(), each * (layout.isBigEndian() ? lanes - 1 - i : i));
      else if (!isa<llvm::UndefValue>(value.getAggregateElement(i)))
        symbols[offset] = &value;
    writeBits(bits, offset);
  } else if (const auto *real = dyn_cast<llvm::ConstantFP>(&value)) {
    const llvm::APInt bits = real->getValueAPF().bitcastToAPInt();
    writeBits(inByteOrder(bits, fromIR(type, layout), layout.isBigEndian()), offset);
  } else {
    writeBits(cast<llvm::ConstantInt>(value).getValue(), offset);
  }
}

llvm::Constant *Image::read(llvm::Type *type, uint64_t offset) const {
  const uint64_t size = sizeOf(type);
  const auto next = symbols.lower_bound(offset);
  if (next != symbols.begin())
    if (const auto [start, symbol] = *std::prev(next); start + sizeOf(symbol->getType()) > offset)
      return nullptr;
  const bool hasSymbol = next != symbols.end() && next->first < offset + size;
  const llvm::ArrayRef<uint8_t> own = llvm::ArrayRef(bytes).slice(offset, size);
  if (!hasSymbol && llvm::all_of(own, [](uint8_t byte) { return byte == 0; }))
    return llvm::Constant::getNullValue(type);
  if (hasSymbol && next->first == offset && next->second->getType() == type)
    return next->second;

  if (hasByteElements(type)) {
    llvm::SmallVector<llvm::Constant *> elements;
    for (uint64_t i = 0; i < countOf(type); ++i)
      if (!elements.emplace_back(
              read(type->getContainedType(type->isStructTy() ? i : 0), offset + offsetOf(type, i))))
        return nullptr;
    if (auto *record = dyn_cast<llvm::StructType>(type))
      return llvm::ConstantStruct::get(record, elements);
    return type->isVectorTy() ? llvm::ConstantVector::get(elements)
                              : llvm::ConstantArray::get(cast<llvm::ArrayType>(type), elements);
  }
  if (hasSymbol || type->isPointerTy())
    return nullptr;
  llvm::APInt bits(8 * size, 0);
  for (uint64_t i = 0; i < size; ++i)
    bits.insertBits(own[layout.isBigEndian() ? size - 1 - i : i], 8 * i, 8);
  if (!type->isVectorTy())
    return llvm::ConstantExpr::getBitCast(
        llvm::ConstantInt::get(type->getContext(), bits.trunc(type->getScalarSizeInBits())), type);
  const uint64_t lanes = countOf(type);
  const unsigned each = type->getScalarSizeInBits();
  llvm::SmallVector<llvm::Constant *> elements;
  for (uint64_t i = 0; i < lanes; ++i)
    elements.push_back(llvm::ConstantInt::get(
        type->getContext(),
        bits.extractBits(each, each * (layout.isBigEndian() ? lanes - 1 - i : i))));
  return llvm::ConstantVector::get(elements);
}

llvm::Constant *Image::inWords(llvm::IntegerType *word) const {
  llvm::SmallVector<llvm::Type *> runs;
  uint64_t done = 0;
  const auto addWordsUpTo = [&](uint64_t end) {
    if (end != done)
      runs.push_back(llvm::ArrayType::get(word, (end - done) / sizeOf(word)));
  };
  for (const auto &[offset, symbol] : symbols) {
    if (offset % sizeOf(word) != 0 || sizeOf(symbol->getType()) % sizeOf(word) != 0)
      return nullptr;
    addWordsUpTo(offset);
    runs.push_back(symbol->getType());
    done = offset + sizeOf(symbol->getType());
  }
  addWordsUpTo(bytes.size());
  return read(runs.size() == 1 ? runs[0] : llvm::StructType::get(word->getContext(), runs, true));
}

} // namespace lanefit::bridge
