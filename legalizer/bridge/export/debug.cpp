#include "legalizer/bridge/export/debug.h"

#include "llvm/Config/llvm-config.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/Instruction.h"

#if LLVM_VERSION_MAJOR >= 19
#include "llvm/IR/DebugProgramInstruction.h"
#endif

namespace lanefit::bridge {

#if LLVM_VERSION_MAJOR >= 19
namespace {

/// Whether a part's bits lie as they do in the whole value.
bool isPacked(const Part &part) {
  return part.piece.lanes == 1 || part.type.bits() == part.piece.whole.bits();
}

/// Describes a variable by one fragment for each part of its value.
void addFragments(llvm::DbgVariableRecord &record, llvm::Value &old, llvm::ArrayRef<Part> parts,
                  llvm::ArrayRef<llvm::Value *> values) {
  const Type whole = parts[0].piece.whole;
  if (!record.isDbgValue() || record.hasArgList() || record.getExpression()->isComplex() ||
      whole.isScalable() || record.getFragmentSizeInBits() != whole.totalBits())
    return;
  for (const auto &[part, value] : llvm::zip(parts, values)) {
    const Piece &piece = part.piece;
    const auto fragment = llvm::DIExpression::createFragmentExpression(
        record.getExpression(), (piece.firstLane * whole.bits()) + piece.firstBit,
        piece.lanes * piece.bits);
    if (!value || !fragment || !isPacked(part))
      continue;
    llvm::DbgVariableRecord *share = record.clone();
    share->replaceVariableLocationOp(&old, value);
    share->setExpression(*fragment);
    share->insertAfter(&record);
  }
}

} // namespace

void describeInParts(llvm::Value &old, llvm::ArrayRef<Part> parts,
                     llvm::ArrayRef<llvm::Value *> values, const llvm::DataLayout &layout) {
  llvm::LocalAsMetadata *reference = llvm::LocalAsMetadata::getIfExists(&old);
  if (!reference || parts.empty())
    return;
  const Part &first = parts[0];
  for (llvm::DbgVariableRecord *record : reference->getAllDbgVariableRecordUsers()) {
    if (!llvm::is_contained(record->location_ops(), &old))
      continue;
    if (parts.size() > 1 && layout.isLittleEndian())
      addFragments(*record, old, parts, values);
    // An expression would compute with the junk above a promoted value.
    const bool isWhole = first.type.bits() == first.piece.bits;
    if (parts.size() == 1 && values[0] && isPacked(first) &&
        (isWhole || !record->getExpression()->isComplex()))
      record->replaceVariableLocationOp(&old, values[0]);
  }
}
#else
void describeInParts(llvm::Value &, llvm::ArrayRef<Part>, llvm::ArrayRef<llvm::Value *>,
                     const llvm::DataLayout &) {}
#endif

} // namespace lanefit::bridge
