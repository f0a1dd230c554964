// The rules for the reduction shape, as they call each other.
#pragma once

#include "legalizer/values/builder.h"

namespace lanefit::reduction {

/// Combines the lanes of vectors with one operation, in any order unless the opcode fixes it.
class Reducer {
public:
  Reducer(Builder &b, Op op, Type element, Flags flags);

  /// Gives what is to be combined from some vectors, or from their lanes number `index`, if that is
  /// not empty.
  using Term = llvm::function_ref<Val(Val index, llvm::ArrayRef<Val> operands)>;
  /// Combines `start`, which may be empty, and the terms of all lanes.
  Val reduce(Val start, llvm::ArrayRef<Val> vectors, Term term);
  /// The same for the lanes of `x` that are set in `mask` and below `length`.
  Val reduce(Val start, Val x, Val mask, Val length);
  Val byLoop(Val start, llvm::ArrayRef<Val> vectors, Term term);

private:
  bool isOrdered() const { return op == Op::ReduceSeqFAdd || op == Op::ReduceSeqFMul; }
  Val neutral();
  Val combine(Val x, Val y);
  Val combineAll(Val start, Vals values);

  Type nativeType(Val chunk, Flags modifiers);
  Val native(Val start, Val chunk, Val mask = {}, Val length = {});

  Val byChunks(Val start, Val x);
  Val reduceChunk(Val start, Val chunk);
  Val reduceRagged(Val start, Val chunk, uint32_t live);
  Val byLimbs(Val chunk);
  Val byHalves(Val chunk);
  Val bySlides(Val chunk);
  Val byLanes(Val start, Val chunk, uint32_t live);
  bool combinesWhole(Type chunk);

  Builder &b;
  Op op;
  Type element;
  Flags flags;
};

/// The `partial_reduce_` operations.
Val reducePartly(Builder &b, const Inst &inst);
/// `vp_cttz_elts` and its `zero_undef` form.
Val findFirstSet(Builder &b, const Inst &inst);
/// `find_last_active`.
Val findLastSet(Builder &b, const Inst &inst);

} // namespace lanefit::reduction
