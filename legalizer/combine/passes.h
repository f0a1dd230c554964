// The passes that change a function before and after it is legalized.
#pragma once

#include "legalizer/emit/draft.h"
#include "legalizer/emit/type_table.h"

namespace lanefit {

/// Makes scalable types the fixed ones that they are at `vscale`. It fails if
/// a vector would have more lanes than any can.
llvm::Error fixVScale(Draft &draft, uint32_t vscale);

/// Makes a tree of branches of each `switch` that the target lacks, or whose value takes more than
/// one register. The new blocks are appended, have their `origin` set, and read shared values.
void expandSwitches(Draft &draft, const TargetSpec &target);

/// Moves the shuffles that lengthen a vector from before a phi to after it.
void narrowShufflePhis(Draft &draft, const TargetSpec &target);

/// What one look at each node tells of the passes that a function needs.
struct Cues {
  /// The bits of all its types, merged. So each count is at least the greatest of its kind.
  Type types;
  uint32_t rows; ///< A bit for each rewrite that could apply.
};

/// The rewrites of single nodes that apply on a target; rewrites.cpp has their table.
class Rewrites {
public:
  Rewrites(TypeTable &types, const Options &options);
  Cues survey(const Function &function) const;
  void apply(Draft &draft, uint32_t rows) const;

private:
  TypeTable &types;
  /// For each opcode, a bit for each row that ends at it, and 32 bits higher for each that starts.
  std::array<uint64_t, OpCount> rowsFor{};
  uint32_t startAnywhere = 0;
};

/// Keeps as integers the vectors whose lanes share bytes and only move between memory and scalars.
void keepPackedBits(Draft &draft, TypeTable &types);

/// Stops sharing each value that nothing needs, and drops the nodes that were kept only for it.
/// Such values are left where a reader folded its use away, or needed only some of the parts.
void dropUnreadValues(Draft &draft);

} // namespace lanefit
