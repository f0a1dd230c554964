// The rules that `emit` and the pass hand work to.
#pragma once

#include "legalizer/rules/access.h"
#include "legalizer/rules/input.h"
#include "legalizer/values/last_resorts.h"
#include "legalizer/values/permute.h"

namespace lanefit {

/// Cuts a lane-wise operation into chunks, and fills their padding where it could show.
Out splitLanes(Builder &b, const Inst &inst);
/// Does a lane-wise operation on vectors in a loop: over its chunks if it has several, and else
/// over its lanes.
Out loopOverChunks(Builder &b, const Inst &inst);
/// Does a lane-wise operation one scalar at a time; a scalable one, for the greatest vscale.
Out unroll(Builder &b, const Inst &inst, std::string_view reason);

// Rules for elements get a lane-wise operation on scalars, or on vectors that are one chunk, when
// one of its types is not legal or the target lacks it. Extends and truncates never reach them.

Val lowerSelect(Builder &b, const Inst &inst);
Val lowerFreeze(Builder &b, Val x);
/// For operations on pointers, and casts to and from them; empty for anything else.
Val lowerPointers(Builder &b, const Inst &inst);
/// For operations on integers alone.
Out lowerInteger(Builder &b, const Inst &inst);
/// For operations with a float operand or result.
Out lowerFloat(Builder &b, const Inst &inst);

/// The fill that all these values of one type have at no cost.
Fill commonFill(Builder &b, llvm::ArrayRef<Val> values);
/// For `select_cc` on any types.
Val lowerSelectCC(Builder &b, const Inst &inst);

/// For the reduction shape, fixed or scalable, on any types. The result has the element's own type.
/// With `Flags::Vp`, the operands are the start value, the vector, the mask and the length.
Val lowerReduction(Builder &b, const Inst &inst);

/// For the structural shape. Shuffles and interleaves carry too much for an `Inst`.
Val lowerStructure(Builder &b, const Inst &inst);
/// For `vector_interleave` and `vector_deinterleave` of scalable vectors.
Vals interleaveScalable(Builder &b, Op op, llvm::ArrayRef<Val> args);

/// For the memory and atomic shapes, and `vaarg`. Gives one value for each result.
Vals lowerMemory(Builder &b, const InputNode &input);
/// The same for a `load` or `store` that is not indexed. A load has no `data`. It gives nothing for
/// an atomic one.
Loaded lowerPlainAccess(Builder &b, InputGraph in, InputValue node, Value chain, const Val &address,
                        const Val *data);

/// For `sint_to_fp`, `uint_to_fp`, `fp_to_sint` and `fp_to_uint`: calls a `_BitInt` routine, or
/// loops over the limbs. Gives nothing if the integer is too narrow for either to pay.
Val convertWideInteger(Builder &b, const Inst &inst);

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

/// For `vector_interleave` and `vector_deinterleave`, fixed or scalable.
Vals interleave(Builder &b, Op op, llvm::ArrayRef<Val> args);

/// For elements at a run-time index, on fixed vectors.
Val extractAt(Builder &b, Val vector, Val index);
Val insertAt(Builder &b, Val vector, Val element, Val index);

// These are for fixed and scalable vectors.

/// Joins vectors of one type. Scalable ones come in chunks of `lanes`, if that is given.
Val concat(Builder &b, llvm::ArrayRef<Val> vectors, uint32_t lanes = 0);
/// A lane number that cannot leave a vector, whatever the input was.
Val clampedLane(Builder &b, Val index, Type vector);
Val compress(Builder &b, Val vector, Val mask, Val passThru);
/// `vector_splice_left` or `vector_splice_right` of the two halves of `both`, through a slot.
Val spliceInMemory(Builder &b, Op op, Val both, Val offset);
/// Whether the target has `vector_splice_left` or `vector_splice_right` with such an offset.
bool hasSplice(Builder &b, Op op, Type type, Val offset);

/// For `get_active_lane_mask` and the loop dependence masks.
Val lowerLaneMask(Builder &b, const Inst &inst);
/// A mask and a length as one mask; either may be empty. With `index`, this and `mask` are for that
/// lane alone.
Val enabledLanes(Builder &b, Type shape, Val mask, Val length, Val index = {});
/// How many lanes of a mask are set.
Val countLanes(Builder &b, Val mask, Type type);

} // namespace lanefit
