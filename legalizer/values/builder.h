// The builder that rules emit through: operations on values of any types, and the forms that those
// values are held in.
#pragma once

#include "legalizer/emit/emitter.h"
#include "legalizer/emit/marks.h"
#include "legalizer/values/pool.h"

#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/Support/MathExtras.h"

namespace lanefit {

class LaneArray;

class Builder : public Emitter {
public:
  Builder(const TargetSpec &target, const Options &given)
      : Emitter(target, given), pool(options.limits) {}

  /// The opcodes for which a SIMD rule applies on this target; see rules/simd/simd.h.
  std::array<bool, OpCount> hasSimdRule{};

  /// What rules have made of a value by way of memory, in this block or region.
  struct Copy {
    std::shared_ptr<LaneArray> array; ///< Of a vector's lanes, and only read.
    Val bits;                         ///< Of a float that no instruction moves to integers.
  };
  /// The reference holds until the next node is made.
  Copy &copyInMemory(Val x) {
    return copies[{x.type.raw(), x.id(), static_cast<uint32_t>(x.form()), context.regionEntry}];
  }

  /// Starts a block of the function. No value of the last block may be used again.
  void startBlock(uint32_t position, Graph &spare) {
    pool.clear();
    copies.clear();
    startGraph(position, spare);
  }
  /// Gives up at once on a type whose parts the block could never hold.
  void expectParts(Type type) { pool.expect(countParts(type)); }

  // Constants take any integer or float type; for a vector, every lane gets the same bits.

  /// Sign-extends or truncates `value`.
  Val constant(Type type, int64_t value) {
    if (type.bits() < 64)
      value = llvm::SignExtend64(static_cast<uint64_t>(value), type.bits());
    return ValuePool::fitsId(value) ? Val(type, ValuePool::smallId(value), Form::Constant)
                                    : largeConstant(type, value);
  }
  Val constant(Type type, std::unsigned_integral auto value) {
    return constant(type, static_cast<int64_t>(value));
  }
  Val constant(Type type, const llvm::APInt &bits);
  /// The type that numbers lanes, or a wider one if that cannot count up to `most`.
  Type indexType(uint64_t most) const {
    return llvm::isUIntN(model.indexType.bits(), most) ? model.indexType : Type::integer(32);
  }
  Val laneIndex(uint64_t number) {
    return number <= INT8_MAX ? Val(model.indexType, ValuePool::smallId(number), Form::Constant)
                              : constant(indexType(number), number);
  }
  static Val undef(Type type) { return {type, 0, Form::Undef}; }
  static Val poison(Type type) { return {type, 1, Form::Undef}; }
  /// `scalar` in every lane of the shape of `shape`, which may be a scalar's.
  Val splat(Type shape, Val scalar);

  /// `x` as a constant or undef if the node that holds it is one; else `x`.
  [[gnu::always_inline]] Val asLazy(Val x) {
    return !x.isWhole() || isComputed(x) ? x : lookBehind(x);
  }
  /// Whether `x` is an output value that is plainly no constant or undef.
  [[gnu::always_inline]] bool isComputed(Val x) const {
    return x.isWhole() && LLVM_LIKELY(!traits(graph()[x.id()].op).mayBeUniform);
  }
  /// The bits of a scalar constant, or of each lane of a constant splat.
  std::optional<llvm::APInt> constantOf(Val x);
  /// The same as an unsigned number, or the greatest if it is larger.
  std::optional<uint32_t> numberOf(Val x) {
    if (x = asLazy(x); ValuePool::isSmall(x) && ValuePool::smallValue(x) >= 0)
      return ValuePool::smallValue(x);
    return x.isConstant() ? std::optional(pool.limitedValue(x)) : std::nullopt;
  }
  /// Whether each lane of a vector is known, though they may differ.
  bool hasConstantLanes(Val x);
  bool isZero(Val x) { return isSmallConstant(asLazy(x), 0); }
  bool isAllOnes(Val x) { return isSmallConstant(asLazy(x), -1); }

  /// The value that an output value holds.
  Val held(Value value) const { return {graph().type(value), value}; }
  /// Another result of the node whose first result is given.
  Val result(Val first, uint32_t index) const { return held(first.id() + index); }
  /// All results of that node.
  Vals results(Val first) const;
  /// The chain that the block, or the current iteration of a loop or arm of a branch, starts with.
  Val entry() { return held(entryChain()); }
  /// A chain that follows all of these.
  Val join(llvm::ArrayRef<Val> chains);

  // Operations.

  /// Does any lane-wise, cast, compare, reduction or structural operation with up to two results.
  /// It folds the operation, or makes a node if the target has one, or else hands it to the rule
  /// for its shape, which calls this again. So it is defined with the rules, in rules/dispatch.cpp.
  Out emit(const Inst &inst);
  Val emit(Op op, Type type, llvm::ArrayRef<Val> args, uint64_t imm = 0,
           Flags flags = Flags::None) {
    return emit(Inst{op, type, args, imm, flags}).value;
  }
  /// An operation whose result has the type of its first operand.
  Val op(Op op, Val x) { return emit(op, x.type, {x}); }
  Val op(Op op, Val x, Val y, Flags flags = Flags::None) { return apply({op, flags}, x, y); }
  Val apply(Operator what, Val x, Val y);
  Val op(Op op, Val x, Val y, Val z) { return emit(op, x.type, {x, y, z}); }
  /// An operation that yields a value and its overflow or carry, or two values of one type.
  Out twoResults(Op op, llvm::ArrayRef<Val> args);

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
  Val compare(Cond cond, Val x, Val y, Flags flags = Flags::None);
  /// Chooses by an `i1`, or lane by lane by a vector of them.
  Val select(Val condition, Val x, Val y) {
    return emit(condition.type.isVector() ? Op::VSelect : Op::Select, x.type, {condition, x, y});
  }
  Val freeze(Val x) { return op(Op::Freeze, x); }
  /// The vector 0, 1, 2...
  Val laneNumbers(Type type) { return emit(Op::StepVector, type, {}, 1); }
  /// `count`, times vscale if `shape` is scalable, as a scalar of type `type`.
  Val scaled(Type type, Type shape, int64_t count) {
    return shape.isScalable() && count != 0
               ? emit(Op::VScale, type, {}, static_cast<uint64_t>(count))
               : constant(type, count);
  }

  // Elements. Changes of width cost nothing where the bits are already in place, so promoting an
  // operation is just: resize, operate, narrow.

  /// Extends with `fill`, truncates, or does nothing, to make each lane `bits` wide.
  [[gnu::always_inline]] Val resize(Val x, uint32_t bits, Fill fill) {
    return bits > x.type.bits() ? extend(x, bits, fill) : narrow(x, bits);
  }
  Val zext(Val x, uint32_t bits) { return resize(x, bits, Fill::Zero); }
  Val sext(Val x, uint32_t bits) { return resize(x, bits, Fill::Sign); }
  /// Truncates, and remembers that the bits it drops are known to be `dropped`.
  [[gnu::always_inline]] Val narrow(Val x, uint32_t bits, Fill dropped = Fill::Any) {
    if (bits == x.type.bits())
      return x;
    return isComputed(x) ? Val(x.type.withBits(bits), x.id(), Form::Carried).withFill(dropped)
                         : truncate(x, bits, dropped);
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
  /// The integer of `bits` bits that has these of one type side by side, the first lowest.
  Val fromFields(uint32_t bits, llvm::ArrayRef<Val> fields);
  /// Joins as many limbs as `type` needs; `fill` says what is known to complete the top one.
  Val fromLimbs(Type type, llvm::ArrayRef<Val> limbs, Fill fill = Fill::Any);

  // Lanes. A chunk is a vector of `lanes` lanes whose holding is possible or, where `lanes` is
  // `Scalars`, one scalar. The last chunk of a value may end in padding, which may be poison.

  /// The lanes of the chunks that `x` is held in now, which cost nothing to ask for.
  [[gnu::always_inline]] uint32_t chunkLanes(Val x) {
    if (x.isLazy())
      return chunkLanes(x.type);
    const Type chunk = x.isChunked() ? pool.member(x, 0).type : x.type;
    return chunk.isVector() ? chunk.lanes() : Scalars;
  }
  using TypeTable::chunkLanes;
  /// The same for a type. Integers that the target would have as scalars get the lanes of a vector
  /// that can hold them, if there is one.
  uint32_t densestLanes(Type type);
  /// Repacks a vector, fixed or scalable, into chunks.
  Vals chunks(Val x, uint32_t lanes);
  /// The same without a list of them: `chunkAt` gives each. A scalar stands for every chunk.
  [[gnu::always_inline]] Val cut(Val x, uint32_t lanes) {
    const Type held = x.isChunked() ? pool.member(x, 0).type : x.type;
    return held == chunkType(x.type, lanes) || !x.type.isVector() ? x : cutAnew(x, lanes);
  }
  Val asCut(Type type, llvm::ArrayRef<Val> chunks) {
    return {type, pool.keep(chunks), Form::Chunks};
  }
  [[gnu::always_inline]] Val chunkAt(Val cut, uint32_t index) {
    return cut.isChunked() ? pool.member(cut, index) : cut;
  }
  /// The vector made of these chunks, which have one type and are just enough.
  Val fromChunks(Type type, llvm::ArrayRef<Val> chunks);
  /// The same for the `count` chunks that `make` gives by their number.
  template <typename Make>
  [[gnu::always_inline]] Val makeChunks(Type type, uint32_t count, Make make) {
    bool areFlat = true;
    const uint32_t id = pool.keep(count, [&](uint32_t i) __attribute__((always_inline)) {
      const Val chunk = make(i);
      areFlat &= chunk.form() < Form::Chunks;
      return chunk;
    });
    const bool isCut = areFlat && (count > 1 || pool.row(id, 1)[0].type != type);
    return isCut ? Val(type, id, Form::Chunks) : fromKept(type, id, count);
  }
  /// The same for what `change` makes of each chunk of `x`, once that is cut into these lanes.
  Val mapChunks(Type type, Val x, uint32_t lanes, llvm::function_ref<Val(Val)> change);
  /// Lane `index` of a vector, which for a scalable one is not multiplied by vscale.
  Val lane(Val x, uint32_t index);
  /// Replaces the lanes of a chunk from `live` (times vscale) up by a scalar.
  Val pad(Val chunk, uint32_t live, Val scalar);
  /// Picks lanes of two fixed vectors of one type, or undef for -1; the result may be any length.
  Val shuffle(Val x, Val y, llvm::ArrayRef<int32_t> mask);
  /// The mask with the lanes of `shape` in which those below `length` are set. It is a rule.
  Val lanesBelow(Type shape, Val length);
  /// The share of a `vp_` length that falls to chunk `index` of `whole`, cut into `lanes`. It has
  /// a legal type.
  Val chunkLength(Val length, Type whole, uint32_t lanes, uint32_t index);

  // Nodes of the output, for rules that have reached legal types.

  /// The output value of something that has a legal type.
  [[gnu::always_inline]] Value value(Val x) { return x.isWhole() ? x.id() : materialize(x); }
  /// As `addNode`, on values. Gives the node's first result.
  Val node(Op op, llvm::ArrayRef<Type> types, llvm::ArrayRef<Val> args, Payload payload = {},
           Flags flags = Flags::None);
  /// The same for an operation on one or two values.
  Val node(Op op, Type type, Val x, Flags flags = Flags::None) {
    assert(isLegal(type));
    return {type, nodes.internSmall<1>(op, type, flags, {value(x)})};
  }
  Val node(Op op, Type type, std::same_as<Val> auto x, std::array<uint32_t, 2> immediate) {
    assert(isLegal(type));
    return {type, nodes.internSmall<1, 2>(op, type, Flags::None, {value(x)}, immediate)};
  }
  Val node(Op op, Type type, std::pair<Val, Val> args) {
    assert(isLegal(type));
    const Value x = value(args.first);
    return {type, nodes.internSmall<2>(op, type, Flags::None, {x, value(args.second)})};
  }
  /// Adds the node for an `Inst` that the target has, putting its booleans and shift amounts into
  /// the target's form, and making it strict if it should be.
  Out node(const Inst &inst);
  /// The amount of a shift or rotation of a legal type, in the type that the target wants.
  Val shiftAmount(Op op, Type type, Val amount);
  /// `i1` lanes as the legal condition or mask that goes with the legal type `data`.
  Val condition(Val flag, Type data);
  /// The same for a branch, without its negations. For each, it flips `isNegated`.
  Val branchCondition(Val flag, bool &isNegated);
  /// The `i1` lanes that a boolean with the target's contents stands for.
  Val boolean(Val wide) { return narrow(wide, 1, model.booleans(wide.type)); }
  /// The legal values that carry `x` in the target's layout, as `Target::parts` lists them.
  Vals parts(Val x, Fill fill = Fill::Any);
  Val fromParts(Type type, llvm::ArrayRef<Val> parts, Fill fill = Fill::Any);
  /// Whether a `ptradd` can take an offset, on a target whose pointers may be wider than that.
  bool fitsOffset(Type address, Val bytes) {
    const uint32_t bits = target.offsetBits(address);
    return bits >= address.bits() || target.logicalPointers ||
           bytes.type.bits() - signBits(bytes) < bits;
  }
  /// `address` plus a signed number of bytes, for integers and pointers. Both have one shape.
  Val offset(Val address, Val bytes);
  Val offset(Val address, int64_t bytes);

  // Loops and branches, on values of any types and on chains. A body may use any outer value, but
  // what depends on neither its parameters nor `entry()` runs before it, whether the body does or
  // not.

  struct Iteration {
    Vals next; ///< The state for the next iteration, and after the last the loop's results.
    Val again; ///< The `i1` that says whether there is a next iteration.
  };
  using Body = llvm::function_ref<Vals(llvm::ArrayRef<Val>)>;
  /// Runs at least once. Refuses unless `mayLoop()`.
  Vals loop(llvm::ArrayRef<Val> initial, llvm::function_ref<Iteration(llvm::ArrayRef<Val>)> body);
  /// Runs `count` times, which must be at least once, and gives the body its index.
  Vals repeat(Val count, llvm::ArrayRef<Val> initial,
              llvm::function_ref<Vals(Val index, llvm::ArrayRef<Val> state)> body);
  /// The same for a constant count and a body that needs no index. It may be unrolled.
  Vals iterate(uint32_t count, llvm::ArrayRef<Val> initial, Body body);
  /// Gives `inputs` to one of two arms, which must give values of the same types.
  Vals when(Val flag, llvm::ArrayRef<Val> inputs, Body then, Body otherwise);

  /// Does an operation in straight-line code or as a loop. This is the only place where that is
  /// decided, and it decides by making the nodes and counting them. Straight-line code is kept if
  /// it fits what the operation has left of the unroll limit, takes only a few nodes for each part
  /// of the `types` that go in and out, or is no longer than the loop.
  ///
  /// Either function may be abandoned at any node and called again, so neither may change anything
  /// outside itself. Within `straight`, inner operations do not loop by choice.
  template <typename Straight, typename Loop>
  auto unrollOrLoop(llvm::ArrayRef<Type> types, Straight straight, Loop looped) {
    if (!choosesLoops())
      return straight();
    decltype(straight()) result;
    chooseForm(types, [&] { result = straight(); }, [&] { result = looped(); });
    return result;
  }
  /// Whether `unrollOrLoop` has a choice. It has none inside `straight`, so a rule that asks this
  /// first can pass a call of itself.
  bool choosesLoops() const { return context.choosesLoops; }

  /// A point to which all that has been made can be taken back.
  struct Checkpoint {
    Value nodes;
    uint32_t members;
    size_t strictResults;
    size_t remarks;
    Progress progress;
  };
  Checkpoint checkpoint() const {
    return {graph().size(), pool.size(), strictResults.size(), trace ? trace->remarks.size() : 0,
            progress};
  }
  void rollBack(const Checkpoint &point);

private:
  friend ValuePool &poolOf(Builder &b) { return b.pool; }

  Val largeConstant(Type type, int64_t value);
  Out anyNode(const Inst &inst);
  Val lookBehind(Val x);
  Val cutAnew(Val x, uint32_t lanes);
  Val fromPieces(Type type, uint32_t id, uint32_t count);
  Val laneOfChunk(Val chunk, uint32_t at);
  Val fromKept(Type type, uint32_t id, uint32_t count);
  Val extend(Val x, uint32_t bits, Fill fill);
  Val truncate(Val x, uint32_t bits, Fill dropped);
  Value materialize(Val x);

  using Action = llvm::function_ref<void()>;
  void chooseForm(llvm::ArrayRef<Type> types, Action straight, Action looped);
  bool fitsIn(uint64_t budget, Action straight);
  Value addMark(Mark mark, Type type, llvm::ArrayRef<Value> operands, bool isNegated = false);
  Value inRegion(Value opening, llvm::function_ref<llvm::SmallVector<Value, 8>()> body);

  ValuePool pool;
  llvm::DenseMap<std::tuple<uint64_t, uint32_t, uint32_t, Value>, Copy> copies;
};

} // namespace lanefit
