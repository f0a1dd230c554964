// The rules that `emit` and the pass hand work to.
#pragma once

#include "legalizer/rules/input.h"
#include "legalizer/values/last_resorts.h"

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

/// For `select_cc` on any types.
Val lowerSelectCC(Builder &b, const Inst &inst);

/// For the reduction shape, fixed or scalable, on any types. The result has the element's own type.
/// With `Flags::Vp`, the operands are the start value, the vector, the mask and the length.
Val lowerReduction(Builder &b, const Inst &inst);

/// For the structural shape. Shuffles and interleaves carry too much for an `Inst`; see permute.h.
Val lowerStructure(Builder &b, const Inst &inst);
/// For `vector_interleave` and `vector_deinterleave` of scalable vectors.
Vals interleaveScalable(Builder &b, Op op, llvm::ArrayRef<Val> args);

/// For the memory and atomic shapes, and `vaarg`. Gives one value for each result.
Vals lowerMemory(Builder &b, const InputNode &input);

} // namespace lanefit
