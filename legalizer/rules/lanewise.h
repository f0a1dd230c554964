// Cutting lane-wise operations into chunks, for the kinds of node that carry more than an `Inst`.
#pragma once

#include "legalizer/rules/rules.h"

namespace lanefit {

/// Among the lane counts of legal vectors that suit, the one that cuts `type` into the fewest
/// chunks with the least padding; `Scalars` if none suits.
uint32_t fewestChunks(Builder &b, Type type, llvm::function_ref<bool(uint32_t lanes)> suits);
/// The lanes of chunks in which all these vector types can be held, given how `args` are held now.
uint32_t commonLanes(Builder &b, llvm::ArrayRef<Type> types, llvm::ArrayRef<Val> args);
/// The same for the operands and results of an operation.
uint32_t lanesFor(Builder &b, const Inst &inst);

/// Fills the padding of the last chunk of a vector as the opcode table asks.
Val padLanes(Builder &b, Val chunk, uint32_t live, Pad pad);

/// For the `vp_` form of a lane-wise operation. `vp_select` and `vp_merge` have no mask.
Val lowerPredicated(Builder &b, const Inst &inst, Val mask, Val length);

/// For a node of the target's own that its description calls lane-wise.
Vals lowerOwnNode(Builder &b, const InputNode &input, const OwnNode &description);

/// Cuts vectors of one shape into chunks, and groups the first of each, the second of each...
llvm::SmallVector<Vals, 4> zipChunks(Builder &b, llvm::ArrayRef<Val> vectors, uint32_t lanes);

} // namespace lanefit
