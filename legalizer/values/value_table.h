// Making and recognising the values that take no work: constants, splats, undef and output values.
#pragma once

#include "legalizer/emit/emitter.h"
#include "legalizer/values/val.h"

#include <memory>

namespace lanefit {

class ValuePool;

class ValueTable : public Emitter {
public:
  ValueTable(const TargetSpec &target, const Options &given);
  ~ValueTable();
  ValueTable(const ValueTable &) = delete;
  ValueTable &operator=(const ValueTable &) = delete;

  /// As `startGraph`. No value of the last block may be used again.
  void startBlock(uint32_t block, const Graph &input, Graph &spare);
  /// Likewise for `retryWithLoops`.
  bool restartBlock();

  /// Refuses at once a type whose parts the block could never hold.
  void expectParts(Type type) const;

  // Constants take any integer or float type; for a vector, every lane gets the same bits.

  Val constant(Type type, int64_t value); ///< Sign-extends or truncates `value`.
  Val constant(Type type, const llvm::APInt &bits);
  static Val undef(Type type) { return {type, 0, Form::Undef}; }
  static Val poison(Type type) { return {type, 1, Form::Undef}; }
  /// `scalar` in every lane of the shape of `shape`, which may be a scalar's.
  Val splat(Type shape, Val scalar);

  /// `x` as a constant or undef if the node that holds it is one; else `x`.
  Val asLazy(Val x) { return LLVM_LIKELY(isComputed(x) || !x.isWhole()) ? x : lookBehind(x); }
  /// Whether `x` is an output value that is plainly no constant or undef.
  bool isComputed(Val x) const { return x.isWhole() && !traits(graph()[x.id()].op).mayBeUniform; }
  /// The bits of a scalar constant, or of each lane of a constant splat.
  std::optional<llvm::APInt> constantOf(Val x);
  /// Whether each lane of a vector is known, though they may differ.
  bool hasConstantLanes(Val x);
  bool isZero(Val x);
  bool isAllOnes(Val x);

  /// The value that an output value holds.
  Val held(Value value) const { return {graph().type(value), value}; }
  /// Another result of the node whose first result is given.
  Val result(Val first, uint32_t index) const { return held(first.id() + index); }
  /// The chain that the block, or the current turn of a loop or arm of a branch, starts with.
  Val entry() { return held(entryChain()); }
  /// A chain that follows all of these.
  Val join(llvm::ArrayRef<Val> chains);
  /// The address of a fresh stack slot. Its alignment is at most `model.stackAlign`.
  Val stackSlot(uint64_t bytes, uint64_t align, bool scalable = false) {
    return held(addSlot(bytes, align, scalable));
  }

private:
  friend ValuePool &poolOf(const ValueTable &table);
  Val lookBehind(Val x);

  std::unique_ptr<ValuePool> pool;
};

} // namespace lanefit
