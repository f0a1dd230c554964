#include "legalizer/bridge/export/cursor.h"

#include "llvm/IR/IntrinsicInst.h"

namespace lanefit::bridge {

/// Outside the entry block, an `alloca` would be dynamic, and `llvm.localescape` is not allowed.
static bool needsEntryBlock(const llvm::Instruction &instruction) {
  if (const auto *call = dyn_cast<llvm::IntrinsicInst>(&instruction))
    return call->getIntrinsicID() == llvm::Intrinsic::localescape;
  const auto *slot = dyn_cast<llvm::AllocaInst>(&instruction);
  return slot && slot->isStaticAlloca();
}

void Cursor::advance(llvm::IRBuilderBase &ir, llvm::Instruction *next) {
  place = next;
  llvm::BasicBlock *block = ir.GetInsertBlock();
  if (waiting)
    block->splice(block->end(), waiting, waiting->begin(), next->getIterator());
  else
    ir.SetInsertPoint(block, next->getIterator());
}

void Cursor::open(llvm::IRBuilderBase &ir) {
  // The body of a loop or a branch may come after the block that follows it, which has closed.
  if (first)
    return;
  first = ir.GetInsertBlock();
  if (first->isEntryBlock())
    for (llvm::Instruction &each :
         llvm::make_early_inc_range(llvm::make_range(place->getIterator(), first->end())))
      if (needsEntryBlock(each))
        each.moveBefore(*first, place->getIterator());
  waiting = llvm::BasicBlock::Create(ir.getContext(), "", first->getParent());
  waiting->splice(waiting->end(), first, place->getIterator(), first->end());
  ir.SetInsertPoint(first);
}

void Cursor::close(llvm::IRBuilderBase &ir) {
  if (!waiting)
    return;
  llvm::BasicBlock *last = ir.GetInsertBlock();
  last->splice(last->end(), waiting);
  std::exchange(waiting, nullptr)->eraseFromParent();
  last->replaceSuccessorsPhiUsesWith(first, last);
  ir.SetInsertPoint(last, place->getIterator());
}

} // namespace lanefit::bridge
