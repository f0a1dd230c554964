// The passes that change a function before and after it is legalized.
#pragma once

#include "legalizer/emit/draft.h"
#include "legalizer/emit/type_table.h"

#include <map>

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
  void apply(Draft &draft, uint32_t possible) const;

private:
  TypeTable &types;
  /// For each opcode, a bit for each row that ends at it, and 32 bits higher for each that starts.
  std::array<uint64_t, OpCount> rowsFor{};
  uint32_t idioms = 0; ///< The rows that need a vector.
};

/// Keeps as integers the vectors whose lanes share bytes and only move between memory and scalars.
void keepPackedBits(Draft &draft, TypeTable &types);

/// Stops sharing each value whose readers folded it away or need only other parts, and drops the
/// nodes that were kept only for it. The blocks must have no dead nodes when this is called.
void dropUnreadValues(Draft &draft);

/// Cuts each block of a legalized function at its marks (see emit/marks.h). A block keeps its
/// position for its first piece, and the other pieces are appended. They get values from each other
/// through `Shared` leaves.
llvm::Error outlineRegions(Draft &draft);

/// A long operation that a module has more than once becomes a private function.
struct PrivateFunctions {
  /// Finds the operations of `input` that are worth a function, by legalizing one for each that is
  /// repeated. Those that a hook may replace stay where they are.
  void plan(const Module &input, Legalizer &legalizer, TypeTable &types,
            llvm::function_ref<bool(const Node &)> isHooked);
  /// Replaces these operations with calls, and says whether it made any. See `awaitCalls`.
  bool call(Draft &draft, TypeTable &types) const;

  /// Declarations of the input's functions, and then the private ones; empty if there are none.
  Module module;
  /// For each operation, as the words that tell it from all others, its function in `module`.
  std::map<llvm::SmallVector<uint64_t, 12>, uint32_t> positions;
};

/// Makes terminators wait for the calls whose chain nothing takes, once unused ones are gone.
void awaitCalls(Draft &draft);

} // namespace lanefit
