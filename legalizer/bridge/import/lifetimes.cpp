// A slot is in use from a start to the next end, on any path. The moments are the entries of the
// blocks and the starts, and a lifetime spans all the moments at which its slot may be in use. If
// two slots are ever in use at once, they both are at the moment before that.
#include "legalizer/bridge/import/lifetimes.h"

#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/IR/CFG.h"
#include "llvm/IR/IntrinsicInst.h"

namespace lanefit::bridge {
namespace {

struct Marker {
  uint32_t block;
  uint32_t moment; ///< For an end, the last moment before it.
  bool starts;
};

/// Follows the slots through the blocks one at a time, so each costs as much as its own lifetime.
class Walker {
public:
  explicit Walker(const llvm::Function &function) {
    uint32_t moment = 0;
    for (const llvm::BasicBlock *block : llvm::ReversePostOrderTraversal(&function)) {
      const auto position = static_cast<uint32_t>(blocks.size());
      positions[block] = position;
      const uint32_t entry = ++moment;
      for (const llvm::Instruction &instruction : *block) {
        if (!instruction.isLifetimeStartOrEnd())
          continue;
        const auto &call = cast<llvm::IntrinsicInst>(instruction);
        const llvm::Value *object = call.getArgOperand(call.arg_size() - 1)->stripPointerCasts();
        const bool starts = call.getIntrinsicID() == llvm::Intrinsic::lifetime_start;
        if (const auto *slot = dyn_cast<llvm::AllocaInst>(object))
          markers[slot].push_back({position, moment += starts ? 1 : 0, starts});
        else
          isUnderstood &= isa<llvm::UndefValue>(object);
      }
      blocks.push_back({block, entry, moment});
    }
  }

  Lifetimes run() {
    Lifetimes all;
    if (!isUnderstood)
      return all;
    for (const auto &[slot, own] : markers)
      if (llvm::any_of(own, [](const Marker &marker) { return marker.starts; }))
        all[slot] = follow(own);
    return all;
  }

private:
  struct Block {
    const llvm::BasicBlock *block;
    uint32_t entry;
    uint32_t exit;
    const Marker *visitor = nullptr; ///< The markers of the last slot that was live on entry.
  };

  Lifetime follow(llvm::ArrayRef<Marker> own) {
    Lifetime span{UINT32_MAX, 0};
    llvm::SmallVector<uint32_t> pending;
    // The slot is in use at `from`, and stays so up to the marker `next` or the end of the block.
    const auto live = [&](uint32_t block, uint32_t from, const Marker *next) {
      const bool isCut = next != own.end() && next->block == block;
      span.first = std::min(span.first, from);
      span.last = std::max(span.last, isCut ? next->moment : blocks[block].exit);
      if (isCut)
        return;
      for (const llvm::BasicBlock *successor : successors(blocks[block].block))
        if (const uint32_t to = positions.lookup(successor);
            std::exchange(blocks[to].visitor, own.data()) != own.data())
          pending.push_back(to);
    };
    for (const Marker &marker : own)
      if (marker.starts)
        live(marker.block, marker.moment, &marker + 1);
    while (!pending.empty()) {
      const uint32_t block = pending.pop_back_val();
      live(block, blocks[block].entry,
           llvm::partition_point(own, [&](const Marker &marker) { return marker.block < block; }));
    }
    return span;
  }

  std::vector<Block> blocks;
  llvm::DenseMap<const llvm::BasicBlock *, uint32_t> positions;
  llvm::DenseMap<const llvm::AllocaInst *, llvm::SmallVector<Marker, 2>> markers;
  bool isUnderstood = true;
};

} // namespace

Lifetimes lifetimesOf(const llvm::Function &function) {
  // A second return is an edge that the blocks do not show.
  return function.callsFunctionThatReturnsTwice() ? Lifetimes() : Walker(function).run();
}

} // namespace lanefit::bridge
