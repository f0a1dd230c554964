// The builder that rules emit through. It takes operations on any types, folds them, legalizes
// them by calling the rules again, and merges equal nodes.
#pragma once

#include "dag/interner.h"
#include "lanefit/legalize.h"
#include "legalizer/val.h"
#include "targets/spec.h"

#include "llvm/ADT/Twine.h"

namespace lanefit {

class Store;

/// How values of a type are held when all their lanes stay together in one chunk.
enum class Holding : uint8_t {
  Legal,
  Promoted,   ///< An integer in the low bits of the wider `Builder::carrier`.
  Expanded,   ///< An integer of two or more whole limbs.
  Softened,   ///< A float, or a pointer, as the integer of its bits.
  Impossible, ///< No register has this many lanes of it.
};

class Builder {
public:
  Builder(const TargetSpec &target, const Options &options);
  ~Builder();
  Builder(const Builder &) = delete;
  Builder &operator=(const Builder &) = delete;

  const TargetSpec &target;
  const DataModel &model;

  // Any lane-wise, cast, compare, reduction or structural operation with up to two results.

  Out emit(const Inst &inst);
  Val emit(Op op, Type type, llvm::ArrayRef<Val> args, uint64_t imm = 0,
           Flags flags = Flags::None) {
    return emit(Inst{op, type, args, imm, flags}).value;
  }
  /// An operation whose result has the type of its first operand.
  Val op(Op op, Val x) { return emit(op, x.type, {x}); }
  Val op(Op op, Val x, Val y, Flags flags = Flags::None);
  Val op(Op op, Val x, Val y, Val z) { return emit(op, x.type, {x, y, z}); }
  /// An operation that yields a value and its overflow or carry.
  Out withFlag(Op op, llvm::ArrayRef<Val> args) {
    return emit(Inst{op, args[0].type, args, 0, Flags::None, args[0].type.asBool()});
  }

  Val add(Val x, Val y) { return op(Op::Add, x, y); }
  Val sub(Val x, Val y) { return op(Op::Sub, x, y); }
  Val mul(Val x, Val y) { return op(Op::Mul, x, y); }
  Val bitAnd(Val x, Val y) { return op(Op::And, x, y); }
  Val bitOr(Val x, Val y) { return op(Op::Or, x, y); }
  Val bitXor(Val x, Val y) { return op(Op::Xor, x, y); }
  Val bitNot(Val x) { return bitXor(x, constant(x.type, -1)); }
  Val neg(Val x) { return sub(constant(x.type, 0), x); }
  /// Shifts take an amount of any integer type with the same lanes; one past the width is poison.
  Val shl(Val x, Val amount) { return op(Op::Shl, x, amount); }
  Val srl(Val x, Val amount) { return op(Op::Srl, x, amount); }
  Val sra(Val x, Val amount) { return op(Op::Sra, x, amount); }
  Val shl(Val x, uint32_t amount) { return shl(x, constant(x.type, amount)); }
  Val srl(Val x, uint32_t amount) { return srl(x, constant(x.type, amount)); }
  Val sra(Val x, uint32_t amount) { return sra(x, constant(x.type, amount)); }
  /// Compares integers or floats, and gives `i1` lanes.
  Val compare(Cond cond, Val x, Val y) {
    return emit(Op::SetCC, x.type.asBool(), {x, y}, static_cast<uint64_t>(cond));
  }
  /// Chooses by an `i1`, or lane by lane by a vector of them.
  Val select(Val condition, Val x, Val y) {
    return emit(condition.type.isVector() ? Op::VSelect : Op::Select, x.type, {condition, x, y});
  }
  Val freeze(Val x) { return op(Op::Freeze, x); }

  // Changes of width cost nothing where the bits are already in place, so promoting an operation
  // is just: resize, operate, narrow.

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

  // Constants take any integer or float type; for a vector, every lane gets the same bits.

  Val constant(Type type, int64_t value); ///< Sign-extends or truncates `value`.
  Val constant(Type type, const llvm::APInt &bits);
  Val undef(Type type) { return {type, 0, Form::Undef}; }
  /// `scalar` in every lane of the shape of `shape`, which may be a scalar's.
  Val splat(Type shape, Val scalar);
  /// The bits of a scalar constant, or of each lane of a constant splat.
  std::optional<llvm::APInt> constantOf(Val x);
  bool isZero(Val x);
  bool isAllOnes(Val x);

  // Elements. These take values and types that are one chunk, as rules for elements get them.

  bool isLegal(Type type) { return holding(type) == Holding::Legal; }
  Holding holding(Type type);
  /// Whether `type` is legal and the target has `op` on it, in the strict form if `isStrict`.
  bool has(Op op, Type type);
  /// The narrowest integer type with the same lanes that is legal or made of whole limbs, and is
  /// at least as wide as `type`.
  Type carrier(Type type);
  /// The type to promote `x` to: for a vector the one that it is already held in, if any.
  Type carrier(Val x);
  /// The legal type of the limbs of wide integers with these lanes.
  Type limbType(Type type);
  /// The limbs of an integer, low first. If the top one is not whole, `fill` completes it.
  Vals limbs(Val x, Fill fill = Fill::Any);
  /// Joins as many limbs as `type` needs; `fill` says what is known to complete the top one.
  Val fromLimbs(Type type, llvm::ArrayRef<Val> limbs, Fill fill = Fill::Any);

  // Lanes. A chunk is a vector of `lanes` lanes whose holding is possible or, where `lanes` is
  // `Scalars`, one scalar. The last chunk of a value may end in padding, which may be poison.

  static constexpr uint32_t Scalars = 0;
  /// The lanes of a chunk in the target's layout of a vector type. Refuses a type that has none.
  uint32_t chunkLanes(Type type);
  /// The lanes of the chunks that `x` is held in now, which cost nothing to ask for.
  uint32_t chunkLanes(Val x);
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
  /// `count`, times vscale if `shape` is scalable, as a scalar of type `type`.
  Val scaled(Type type, Type shape, int64_t count);
  /// The vector 0, 1, 2...
  Val laneNumbers(Type type) { return emit(Op::StepVector, type, {}, 1); }
  /// The mask with the lanes of `shape` in which those below `length` are set.
  Val lanesBelow(Type shape, Val length);
  /// The share of a `vp_` length that falls to chunk `index` of `whole`, cut into `lanes`.
  Val chunkLength(Val length, Type whole, uint32_t lanes, uint32_t index);

  // Nodes of the output, for rules that have reached legal types.

  /// Adds a node just as it is, unless an equal one exists. Gives its first result.
  Val node(Op op, llvm::ArrayRef<Type> types, llvm::ArrayRef<Val> args, Payload payload = {},
           Flags flags = Flags::None);
  /// Adds the node for an `Inst` that the target has, putting its booleans and shift amounts into
  /// the target's form, and making it strict if it should be.
  Out node(const Inst &inst);
  /// Another result of the node whose first result is given.
  Val result(Val first, uint32_t index) { return held(first.id + index); }
  Val held(Value value) { return {graph().type(value), value}; }
  /// The output value of something that has a legal type.
  Value value(Val x) { return x.form == Form::Legal ? x.id : materialize(x); }
  /// `i1` lanes as the legal condition or mask that goes with the legal type `data`.
  Val condition(Val flag, Type data);
  /// The `i1` lanes that a boolean with the target's contents stands for.
  Val boolean(Val wide) { return narrow(wide, 1, model.booleans(wide.type)); }
  /// The legal values that carry `x` in the target's layout, as `Target::parts` lists them.
  Vals parts(Val x, Fill fill = Fill::Any);
  Val fromParts(Type type, llvm::ArrayRef<Val> parts, Fill fill = Fill::Any);
  const Graph &graph() const { return nodes.graph(); }

  // Effects.

  Val entry();
  /// A chain that follows all of these.
  Val join(llvm::ArrayRef<Val> chains);
  /// The legal type of an address: an integer, unless pointers stay pointers.
  Type addressType(uint32_t addressSpace = 0);
  /// The address of a fresh stack slot. Its alignment is at most `model.stackAlign`.
  Val stackSlot(uint64_t bytes, uint64_t align, bool scalable = false);
  /// `address` plus a signed number of bytes, for integers and pointers, scalars and vectors.
  Val offset(Val address, Val bytes);
  Val offset(Val address, int64_t bytes);

  /// While a strict node is legalized, every operation that has a strict form is emitted in it. It
  /// takes `strictChain` and adds its own chain to `strictResults`; so must a library call.
  bool isStrict() const { return bool(strictChain); }
  Val strictChain;
  Vals strictResults;

  /// Records a costly choice for `--explain`. The reason must be a literal.
  void remark(Remark::Cost cost, std::string_view reason);
  /// Gives up on the block, for what cannot be done.
  [[noreturn, gnu::cold]] void refuse(const llvm::Twine &reason, const llvm::Twine &note = {});

  /// For the driver and layout/.
  Interner nodes;
  std::unique_ptr<Store> store;

private:
  Val extend(Val x, uint32_t bits, Fill fill);
  Val truncate(Val x, uint32_t bits, Fill dropped);
  Value materialize(Val x);
};

/// Turns strictness off for its lifetime, for steps that must neither raise nor be ordered.
class Relaxed {
public:
  explicit Relaxed(Builder &b) : b(b), saved(std::exchange(b.strictChain, Val{})) {}
  ~Relaxed() { b.strictChain = saved; }
  Relaxed(const Relaxed &) = delete;
  Relaxed &operator=(const Relaxed &) = delete;

private:
  Builder &b;
  Val saved;
};

} // namespace lanefit
