// The rules that `Builder::emit` and the driver hand work to.
#pragma once

#include "legalizer/builder.h"

namespace lanefit {

/// Cuts a lane-wise operation into chunks, and fills their padding where it could show.
Out splitLanes(Builder &b, const Inst &inst);
/// Does a lane-wise operation one scalar at a time; a scalable one, for the greatest vscale.
Out unroll(Builder &b, const Inst &inst, std::string_view reason);

// Rules for elements get a lane-wise operation on scalars, or on vectors that are one chunk, when
// one of its types is not legal or the target lacks it. Extends, truncates, selects, `freeze`,
// hints and pointer operations never reach them.

/// For operations on integers alone.
Out lowerInteger(Builder &b, const Inst &inst);
/// For operations with a float operand or result.
Out lowerFloat(Builder &b, const Inst &inst);

/// For the reduction shape, fixed or scalable, on any types. The result has the element's own type.
/// With `Flags::Vp`, the operands are the start value, the vector, the mask and the length.
Val lowerReduction(Builder &b, const Inst &inst);

/// For the structural shape. Shuffles and interleaves carry too much for an `Inst`; see permute.h.
Val lowerStructure(Builder &b, const Inst &inst);
/// For the structural shape when a type is scalable, `bitcast` included, on any types. Splats,
/// `vscale` and the operations that `lowerStructure` states as lane-wise identities (lane masks,
/// `splat_vector_parts`, `experimental_vp_splat`) never reach it.
Val lowerScalableStructure(Builder &b, const Inst &inst);
/// For `vector_interleave` and `vector_deinterleave` of scalable vectors.
Vals interleaveScalable(Builder &b, Op op, llvm::ArrayRef<Val> args);
/// Turns the chunks of the scalable type `type` into chunks of another number of lanes.
Vals repackScalable(Builder &b, Type type, llvm::ArrayRef<Val> chunks, uint32_t lanes);

/// A node of the input, as the driver hands it over: the operands are in `Inst`'s normal form, and
/// so must the results be. Pointer types are already integers where the target lowers them.
struct InputNode {
  const Graph &graph;
  Value node;
  llvm::ArrayRef<Type> types;
  llvm::ArrayRef<Val> args;
};

/// For the memory and atomic shapes, and `vaarg`. Gives one value for each result.
Vals lowerMemory(Builder &b, const InputNode &input);
/// Whether the target has a node of those shapes as it is, given that its types are legal.
bool hasAccess(const TargetSpec &target, const Graph &graph, Value node);

} // namespace lanefit
