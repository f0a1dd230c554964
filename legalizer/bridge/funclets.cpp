#include "legalizer/bridge/funclets.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/IR/CFG.h"
#include "llvm/IR/Constants.h"

namespace lanefit::bridge {
namespace {

llvm::Instruction &afterPhis(llvm::BasicBlock &block) {
  return *llvm::find_if(block, [](llvm::Instruction &each) { return !isa<llvm::PHINode>(each); });
}

llvm::Instruction *copyBefore(const llvm::Instruction &original, llvm::Instruction &place) {
  llvm::Instruction *copy = original.clone();
  copy->insertInto(place.getParent(), place.getIterator());
  return copy;
}

/// Gives a copy to each user that has room before it. So a value that is joined from its parts
/// needs no phi of its own type.
void moveToUsers(llvm::Instruction &made) {
  if (made.mayReadOrWriteMemory())
    return;
  llvm::SmallSetVector<llvm::User *, 4> users(made.user_begin(), made.user_end());
  for (llvm::User *each : users)
    if (auto &user = *cast<llvm::Instruction>(each);
        !isa<llvm::PHINode>(user) && !user.isEHPad() && user.getParent() != made.getParent())
      user.replaceUsesOfWith(&made, copyBefore(made, user));
  if (made.use_empty())
    made.eraseFromParent();
}

/// Only edges that unwind lead here. They cannot have blocks of their own, so the copies run
/// whether or not anything is thrown. That is safe: they only cut and join values.
void moveToPredecessors(llvm::Instruction &made) {
  llvm::BasicBlock &block = *made.getParent();
  llvm::PHINode *phi = made.use_empty() ? nullptr : llvm::PHINode::Create(made.getType(), 2);
  for (llvm::BasicBlock *from : predecessors(&block)) {
    llvm::Instruction *copy = copyBefore(made, *from->getTerminator());
    for (llvm::Use &operand : copy->operands())
      operand = operand->DoPHITranslation(&block, from);
    if (phi)
      phi->addIncoming(copy, from);
  }
  if (phi) {
    phi->insertInto(&block, block.begin());
    made.replaceAllUsesWith(phi);
  }
  made.eraseFromParent();
}

/// What stands between the phis of a block and its `catchswitch`, if it has one.
llvm::SmallVector<llvm::Instruction *> misplacedIn(llvm::BasicBlock &block) {
  llvm::Instruction *end = block.getTerminator();
  if (!isa<llvm::CatchSwitchInst>(end))
    return {};
  return llvm::to_vector(llvm::make_pointer_range(
      llvm::make_range(afterPhis(block).getIterator(), end->getIterator())));
}

} // namespace

Funclets funcletsOf(llvm::Function &function) {
  const auto startsFunclet = [](llvm::BasicBlock &block) {
    return isa<llvm::FuncletPadInst>(afterPhis(block));
  };
  Funclets funclets;
  if (!function.hasPersonalityFn() || llvm::none_of(function, startsFunclet))
    return funclets;
  llvm::SmallVector<std::pair<llvm::BasicBlock *, llvm::Value *>> pending{
      {&function.getEntryBlock(), llvm::ConstantTokenNone::get(function.getContext())}};
  while (!pending.empty()) {
    auto [block, pad] = pending.pop_back_val();
    if (block->isEHPad())
      pad = &afterPhis(*block);
    if (const auto [known, isNew] = funclets.try_emplace(block, pad); !isNew) {
      if (known->second == pad || !known->second)
        continue;
      pad = known->second = nullptr;
    }
    if (auto *exit = dyn_cast<llvm::CatchReturnInst>(block->getTerminator()))
      pad = exit->getCatchSwitchParentPad();
    for (llvm::BasicBlock *next : successors(block))
      pending.emplace_back(next, pad);
  }
  return funclets;
}

llvm::BasicBlock::iterator firstPlace(llvm::BasicBlock &block) {
  const llvm::BasicBlock::iterator place = block.getFirstInsertionPt();
  return place == block.end() ? std::prev(place) : place;
}

void clearCatchSwitches(llvm::Function &function) {
  if (!function.hasPersonalityFn())
    return;
  // A user or a predecessor may lie before another `catchswitch`. Those never form a circle.
  for (bool hasMoved = true; std::exchange(hasMoved, false);)
    for (llvm::BasicBlock &block : function) {
      for (const auto all = misplacedIn(block); llvm::Instruction *made : llvm::reverse(all)) {
        moveToUsers(*made);
        hasMoved = true;
      }
      for (llvm::Instruction *made : misplacedIn(block))
        moveToPredecessors(*made);
    }
}

} // namespace lanefit::bridge
