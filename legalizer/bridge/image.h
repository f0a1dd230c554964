// A constant as it lies in memory.
#pragma once

#include "llvm/IR/Constants.h"
#include "llvm/IR/DataLayout.h"

#include <map>
#include <vector>

namespace lanefit::bridge {

class Image {
public:
  /// Padding and undefined values are zero, and so are the bytes from the constant's end to `size`.
  Image(llvm::Constant &value, uint64_t size, const llvm::DataLayout &layout);

  /// The constant of a type that lies at an offset. Null if that would cut through a symbol.
  llvm::Constant *read(llvm::Type *type, uint64_t offset = 0) const;
  /// All of it as integers of one type, with the symbols between them. Null likewise.
  llvm::Constant *inWords(llvm::IntegerType *word) const;
  /// Overwrites bytes with an integer, in the module's byte order.
  void writeBits(const llvm::APInt &bits, uint64_t offset);

  std::vector<uint8_t> bytes;
  /// By their offsets, the scalars that only the linker can work out. Their bytes are zero.
  std::map<uint64_t, llvm::Constant *> symbols;

private:
  void write(llvm::Constant &value, uint64_t offset);
  uint64_t offsetOf(llvm::Type *whole, uint64_t index) const;
  uint64_t sizeOf(llvm::Type *type) const;

  const llvm::DataLayout &layout;
};

} // namespace lanefit::bridge
