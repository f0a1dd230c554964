// The builder that rules emit through. It is made in steps, each of which knows only those before:
// `TypeTable`, `Emitter`, `ValueTable` and `Operations`. This last one changes how values are held.
#pragma once

#include "legalizer/values/operations.h"

#include "llvm/ADT/STLFunctionalExtras.h"

namespace lanefit {

class Builder : public Operations {
public:
  Builder(const TargetSpec &target, const Options &options) : Operations(target, options) {}

  // Elements. Changes of width cost nothing where the bits are already in place, so promoting an
  // operation is just: resize, operate, narrow.

  /// Extends with `fill`, truncates, or does nothing, to make each lane `bits` wide.
  Val resize(Val x, uint32_t bits, Fill fill) {
    return bits > x.type.bits() ? extend(x, bits, fill) : narrow(x, bits);
  }
  Val zext(Val x, uint32_t bits) { return resize(x, bits, Fill::Zero); }
  Val sext(Val x, uint32_t bits) { return resize(x, bits, Fill::Sign); }
  /// Truncates, and remembers that the bits it drops are known to be `dropped`.
  Val narrow(Val x, uint32_t bits, Fill dropped = Fill::Any) {
    return bits == x.type.bits() ? x : truncate(x, bits, dropped);
  }
  /// Whether extending with this fill would cost no mask or shift.
  bool isFilled(Val x, Fill fill);
  /// How many of the top bits of each lane are known to be zero, or copies of the sign.
  uint32_t leadingZeros(Val x);
  uint32_t signBits(Val x);
  /// Reinterprets as any type of the same size; free between a float and the integer of its bits.
  Val bitcast(Val x, Type type);
  /// The type to promote `x` to: for a vector the one that it is already held in, if any.
  Type carrier(Val x);
  using TypeTable::carrier;
  /// The limbs of an integer that is one chunk, low first. `fill` completes the top one.
  Vals limbs(Val x, Fill fill = Fill::Any);
  /// Joins as many limbs as `type` needs; `fill` says what is known to complete the top one.
  Val fromLimbs(Type type, llvm::ArrayRef<Val> limbs, Fill fill = Fill::Any);

  // Lanes. A chunk is a vector of `lanes` lanes whose holding is possible or, where `lanes` is
  // `Scalars`, one scalar. The last chunk of a value may end in padding, which may be poison.

  /// The lanes of the chunks that `x` is held in now, which cost nothing to ask for.
  uint32_t chunkLanes(Val x);
  using TypeTable::chunkLanes;
  /// Repacks a vector, fixed or scalable, into chunks.
  Vals chunks(Val x, uint32_t lanes);
  /// The vector made of these chunks, which have one type and are just enough.
  Val fromChunks(Type type, llvm::ArrayRef<Val> chunks);
  /// Lane `index` of a vector, which for a scalable one is not multiplied by vscale.
  Val lane(Val x, uint32_t index);
  /// Replaces the lanes of a chunk from `live` (times vscale) up by a scalar.
  Val pad(Val chunk, uint32_t live, Val scalar);
  /// Picks lanes of two fixed vectors of one type, or undef for -1; the result may be any length.
  Val shuffle(Val x, Val y, llvm::ArrayRef<int32_t> mask);
  /// The mask with the lanes of `shape` in which those below `length` are set. It is a rule.
  Val lanesBelow(Type shape, Val length);
  /// The share of a `vp_` length that falls to chunk `index` of `whole`, cut into `lanes`.
  Val chunkLength(Val length, Type whole, uint32_t lanes, uint32_t index);

  // Nodes of the output, for rules that have reached legal types.

  /// The output value of something that has a legal type.
  Value value(Val x) { return LLVM_LIKELY(x.isWhole()) ? x.id() : materialize(x); }
  /// As `addNode`, on values. Gives the node's first result.
  Val node(Op op, llvm::ArrayRef<Type> types, llvm::ArrayRef<Val> args, Payload payload = {},
           Flags flags = Flags::None);
  /// Adds the node for an `Inst` that the target has, putting its booleans and shift amounts into
  /// the target's form, and making it strict if it should be.
  Out node(const Inst &inst);
  /// The amount of a shift or rotation of a legal type, in the type that the target wants.
  Val shiftAmount(Op op, Type type, Val amount);
  /// `i1` lanes as the legal condition or mask that goes with the legal type `data`.
  Val condition(Val flag, Type data);
  /// The `i1` lanes that a boolean with the target's contents stands for.
  Val boolean(Val wide) { return narrow(wide, 1, model.booleans(wide.type)); }
  /// The legal values that carry `x` in the target's layout, as `Target::parts` lists them.
  Vals parts(Val x, Fill fill = Fill::Any);
  Val fromParts(Type type, llvm::ArrayRef<Val> parts, Fill fill = Fill::Any);
  /// `address` plus a signed number of bytes, for integers and pointers, scalars and vectors.
  Val offset(Val address, Val bytes);
  Val offset(Val address, int64_t bytes);

  // Loops and branches, on values of any types and on chains. A body may use any outer value, but
  // what depends on neither its parameters nor `entry()` runs before it, whether the body does or
  // not.

  struct Turn {
    Vals next; ///< The state for the next turn, and after the last the loop's results.
    Val again; ///< The `i1` that says whether there is a next turn.
  };
  using Body = llvm::function_ref<Vals(llvm::ArrayRef<Val>)>;
  /// Takes at least one turn. Refuses unless `mayLoop()`.
  Vals loop(llvm::ArrayRef<Val> initial, llvm::function_ref<Turn(llvm::ArrayRef<Val>)> body);
  /// Takes `count` turns, which must be at least one, and tells the body the number of each.
  Vals repeat(Val count, llvm::ArrayRef<Val> initial,
              llvm::function_ref<Vals(Val index, llvm::ArrayRef<Val> state)> body);
  /// Gives `inputs` to one of two arms, which must give values of the same types.
  Vals when(Val flag, llvm::ArrayRef<Val> inputs, Body then, Body otherwise);

private:
  Val extend(Val x, uint32_t bits, Fill fill);
  Val truncate(Val x, uint32_t bits, Fill dropped);
  Value materialize(Val x);
};

} // namespace lanefit
