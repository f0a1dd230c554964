// The passes that change a function before and after it is legalized.
#pragma once

#include "legalizer/emit/draft.h"
#include "legalizer/emit/type_table.h"

namespace lanefit {

/// Makes scalable types the fixed ones that they are at `vscale`, unless that is zero. It fails if
/// a vector would have more lanes than any can.
llvm::Error fixVScale(Draft &draft, uint32_t vscale);

/// Makes a tree of branches of each `switch` that the target lacks, or whose value takes more than
/// one register. The new blocks are appended, have their `origin` set, and read shared values.
void expandSwitches(Draft &draft, const TargetSpec &target);

/// Moves the shuffles that lengthen a vector from before a phi to after it.
void narrowShufflePhis(Draft &draft, const TargetSpec &target);

/// The rewrites of single nodes that apply on a target; rewrites.cpp has their table.
class Rewrites {
public:
  Rewrites(TypeTable &types, const Options &options);
  void apply(Draft &draft) const;

private:
  TypeTable &types;
  std::array<uint32_t, OpCount> rowsFor{}; ///< For each opcode, a bit for each row to try.
};

/// Keeps as integers the vectors whose lanes share bytes and only move between memory and scalars.
void keepPackedBits(Draft &draft, const TargetSpec &target);

/// Stops sharing each value that nothing needs, and drops the nodes that were kept only for it.
/// Such values are left where a reader folded its use away, or needed only some of the parts.
void dropUnreadValues(Draft &draft);

} // namespace lanefit
