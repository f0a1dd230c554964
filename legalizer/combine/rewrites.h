// The rewrites of single nodes. Most are idioms: what front ends write for something that a SIMD
// machine does in one instruction. They are found in the input, where the vectors are still whole.
#pragma once

#include "legalizer/combine/passes.h"

#include "llvm/ADT/BitVector.h"
#include "llvm/ADT/DenseMap.h"

namespace lanefit::combine {

/// For each block, the values that are known to hold one integer in every lane.
using UniformValues = std::vector<llvm::BitVector>;

/// A scalar load as one lane of a vector that is loaded whole.
struct LaneLoad {
  Value first; ///< The earliest of the loads that the vector stands for.
  Type window;
  uint32_t lane;
};

/// A block that is being rewritten. What is known about it is worked out when first asked for.
struct Site : Rewriter {
  Site(const Draft &draft, uint32_t block, TypeTable &types, UniformValues &uniform)
      : Rewriter(draft.graph(block)), draft(draft), block(block), types(types), uniform(uniform) {}

  /// Whether the target has `op` on some vector with the element of `type`.
  bool hasOnElement(Op op, Type type) const {
    return any_of(types.vectorsLike(type), [&](Type x) { return types.target.has(op, x); });
  }
  /// The user of a value of `from` that has just one use; else nothing.
  Match onlyUser(Value value) {
    if (onlyUsers.empty())
      onlyUsers = findOnlyUsers(from);
    return onlyUsers[value] == NoValue ? Match() : Match(from, onlyUsers[value]);
  }

  const Draft &draft;
  const uint32_t block;
  TypeTable &types;
  UniformValues &uniform;
  std::optional<llvm::DenseMap<Value, LaneLoad>> laneLoads;
  std::vector<Value> onlyUsers;
  std::optional<bool> hasWork;
};

/// Gives what replaces the first result of a node, or nothing if the node ends no such pattern.
using Rewrite = Match(Site &out, Match node);

Rewrite clampThenTruncate, average, undoExtension, distance, chosenDistance, chosenFloat, maskTest,
    signedConversion, splatShuffle;                                     // idioms.cpp
Rewrite wideningProduct, highHalf, neighbourSums, totalSum, partialSum; // widening.cpp
Rewrite loadInWindow, extendingLoad, shuffleExtracted;                  // lane_loads.cpp
Rewrite uniformAmount;                                                  // uniform.cpp

inline bool isExtension(Match x) { return x.is(Op::SignExtend, Op::ZeroExtend); }

} // namespace lanefit::combine
