#include "legalizer/bridge/detour.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/IR/IRBuilder.h"

namespace lanefit::bridge {
namespace {

llvm::BasicBlock *detourOn(llvm::Instruction &terminator, llvm::ArrayRef<unsigned> edges) {
  llvm::BasicBlock *from = terminator.getParent();
  llvm::BasicBlock *to = terminator.getSuccessor(edges[0]);
  auto *detour = llvm::BasicBlock::Create(to->getContext(), "", to->getParent(), to);
  llvm::IRBuilder<>(detour).CreateBr(to)->setDebugLoc(terminator.getDebugLoc());
  for (const unsigned edge : edges)
    terminator.setSuccessor(edge, detour);
  // A phi has an entry for each edge, and now has one edge for all of them.
  for (llvm::PHINode &phi : to->phis()) {
    size_t left = edges.size();
    for (unsigned i = phi.getNumIncomingValues(); left != 0;)
      if (phi.getIncomingBlock(--i) == from)
        --left == 0 ? phi.setIncomingBlock(i, detour) : void(phi.removeIncomingValue(i));
  }
  return detour;
}

} // namespace

llvm::BasicBlock *addDetour(llvm::InvokeInst &invoke) {
  const llvm::BasicBlock *next = invoke.getNormalDest();
  // While a signature changes, the block has the old `invoke` and the new one.
  const bool isOwn = next->getUniquePredecessor() && next->phis().empty();
  return isOwn ? nullptr : detourOn(invoke, 0);
}

void addDetours(llvm::Instruction &choice, llvm::SmallVectorImpl<llvm::BasicBlock *> &added) {
  llvm::MapVector<llvm::BasicBlock *, llvm::SmallVector<unsigned, 2>> edgesTo;
  for (unsigned i = 0; i < choice.getNumSuccessors(); ++i)
    if (!choice.getSuccessor(i)->phis().empty())
      edgesTo[choice.getSuccessor(i)].push_back(i);
  for (const auto &[successor, edges] : edgesTo)
    added.push_back(detourOn(choice, edges));
}

void removeDetour(llvm::BasicBlock &detour) {
  llvm::BasicBlock *from = detour.getUniquePredecessor();
  llvm::BasicBlock *to = detour.getSingleSuccessor();
  const unsigned edges = detour.getNumUses();
  for (llvm::PHINode &phi : to->phis()) {
    const int entry = phi.getBasicBlockIndex(&detour);
    phi.setIncomingBlock(entry, from);
    for (unsigned i = 1; i < edges; ++i)
      phi.addIncoming(phi.getIncomingValue(entry), from);
  }
  detour.replaceAllUsesWith(to);
  detour.eraseFromParent();
}

} // namespace lanefit::bridge
