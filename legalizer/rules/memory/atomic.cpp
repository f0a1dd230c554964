// Chooses how to do an atomic operation, and makes the nodes for those that the target has.
#include "legalizer/rules/memory/atomic.h"

#include "dag/signature.h"
#include "legalizer/rules/identities/integer.h"
#include "legalizer/rules/sizes.h"

namespace lanefit::memory {
namespace {

/// The widest access for which the library has routines that take values, and not addresses.
constexpr uint64_t MostSizedBytes = 16;

bool isCompareSwap(Op op) { return op == Op::AtomicCmpSwap || op == Op::AtomicCmpSwapWithSuccess; }

Outcome emitAtomic(Builder &b, const Atomic &atomic, Op op, Type wide) {
  const Type type = atomic.mem.type;
  Vals args{atomic.chain, atomic.address};
  // Some targets compare whole registers.
  if (atomic.expected)
    args.push_back(b.resize(atomic.expected, wide.bits(), b.model.atomicExpected));
  if (atomic.value)
    args.push_back(b.resize(atomic.value, wide.bits(), fillFor(info(op).newBits[0])));

  const MemAccess &mem = atomic.mem;
  if (op == Op::AtomicStore) {
    std::swap(args[1], args[2]);
    return {.chain = b.node(op, {Type::chain()}, args, pack(mem))};
  }
  llvm::SmallVector<Type, 3> types{wide, Type::chain()};
  if (op == Op::AtomicCmpSwapWithSuccess)
    types.insert(types.begin() + 1, b.target.compareResult(wide));
  const Vals made = b.results(b.node(op, types, args, pack(mem)));
  return {b.narrow(made[0], type.bits()), made.size() == 3 ? b.boolean(made[1]) : Val{},
          made.back()};
}

/// The type of each register, if the target can do an access in a pair of them by this opcode.
/// LLVM has no such opcodes, so they stay out of dumps.
Type pairHalf(Builder &b, Op op, const MemAccess &mem) {
  const Type half = Type::integer(b.target.pairAtomicBits / 2);
  const bool fits = mem.type == Type::integer(b.target.pairAtomicBits) && isNatural(mem);
  return fits && b.mayLoop() && b.has(op, half) ? half : Type();
}

std::optional<Outcome> tryPair(Builder &b, const Atomic &atomic) {
  const bool isStore = atomic.op == Op::AtomicStore;
  if (!isStore && atomic.op != Op::AtomicLoad && !isCompareSwap(atomic.op))
    return std::nullopt;
  const Op op = isStore           ? Op::AtomicStorePair
                : atomic.expected ? Op::AtomicCmpSwapPair
                                  : Op::AtomicLoadPair;
  const Type half = pairHalf(b, op, atomic.mem);
  if (!half)
    return std::nullopt;
  Vals args{atomic.chain};
  for (const Val operand : {atomic.expected, atomic.value})
    for (uint64_t i = 0; operand && i < 2; ++i)
      args.push_back(b.emit(Op::ExtractElement, half, {operand}, i));
  args.insert(isStore ? args.end() : args.begin() + 1, atomic.address);
  const MemAccess &mem = atomic.mem;
  if (isStore)
    return Outcome{.chain = b.node(op, {Type::chain()}, args, pack(mem))};
  const Val low = b.node(op, {half, half, Type::chain()}, args, pack(mem));
  return Outcome{b.emit(Op::BuildPair, mem.type, {low, b.result(low, 1)}), {}, b.result(low, 2)};
}

/// The opcode and the legal type with which one register does an operation; none if there are none.
std::pair<Op, Type> findNode(Builder &b, Op wanted, const MemAccess &mem) {
  const Type type = mem.type;
  const Type wide = type.isInt() && !type.isVector() ? b.carrier(type) : type;
  if (!b.isLegal(wide) || (wide.isVector() && isCompareSwap(wanted)))
    return {};
  for (const Op op : {wanted, Op::AtomicCmpSwap, Op::AtomicCmpSwapWithSuccess})
    if ((op == wanted || isCompareSwap(wanted)) && hasAtomic(b.target, op, wide, mem))
      return {op, wide};
  return {};
}

std::optional<Outcome> tryNode(Builder &b, const Atomic &atomic) {
  if (const auto [op, wide] = findNode(b, atomic.op, atomic.mem); wide)
    return emitAtomic(b, atomic, op, wide);
  return tryPair(b, atomic);
}

/// Tries an operation, and then its sibling: `x - y` is `x + -y`, and clearing `y` is `x & ~y`.
std::optional<Outcome> tryWithSibling(Builder &b, Atomic atomic, decltype(tryNode) attempt) {
  using enum Op;
  const bool isSum = atomic.op == AtomicLoadSub || atomic.op == AtomicLoadAdd;
  const bool clears = atomic.op == AtomicLoadClr || atomic.op == AtomicLoadAnd;
  if (auto outcome = attempt(b, atomic); outcome || !(isSum || clears))
    return outcome;
  atomic.op = isSum ? (atomic.op == AtomicLoadSub ? AtomicLoadAdd : AtomicLoadSub)
                    : (atomic.op == AtomicLoadClr ? AtomicLoadAnd : AtomicLoadClr);
  atomic.value = isSum ? b.neg(atomic.value) : b.bitNot(atomic.value);
  return attempt(b, atomic);
}

/// Whether the operation does the same to a value as to the integer of its bytes.
bool ignoresLanes(Op op) {
  const Op step = info(op).combine;
  return onlyMoves(op) || step == Op::And || step == Op::Or || step == Op::Xor ||
         op == Op::AtomicLoadClr;
}

/// The update that does the same on lanes of one bit.
Op asLogic(Op op) {
  const Op step = integer::onOneBit(info(op).combine);
  if (step == info(op).combine)
    return op;
  return step == Op::Xor  ? Op::AtomicLoadXor
         : step == Op::Or ? Op::AtomicLoadOr
                          : Op::AtomicLoadAnd;
}

/// Does the operation on values of another type, to and from which these functions convert.
Outcome performAs(Builder &b, Atomic atomic, Type type, llvm::function_ref<Val(Val)> to,
                  llvm::function_ref<Val(Val)> from) {
  for (Val *operand : {&atomic.value, &atomic.expected})
    if (*operand)
      *operand = to(*operand);
  atomic.mem.type = type;
  Outcome outcome = performAtomic(b, atomic);
  if (outcome.old)
    outcome.old = from(outcome.old);
  return outcome;
}

Outcome performAsInteger(Builder &b, Atomic atomic, Type bytes) {
  const Type type = atomic.mem.type;
  // The routines for any size take values in memory, to which a vector goes best as it is.
  if (type.isVector() && type.bits() % 8 == 0 && type.storeBytes() > MostSizedBytes)
    if (const std::optional<Outcome> outcome = tryAtomicRoutine(b, atomic))
      return *outcome;
  // An update of the whole would spread the poison of one lane.
  if (type.lanes() > 1 && !onlyMoves(atomic.op))
    atomic.value = b.freeze(atomic.value);
  return performAs(
      b, atomic, bytes, [&](Val x) { return toStoredBits(b, x); },
      [&](Val bits) { return fromStoredBits(b, bits, type); });
}

/// Whether a loop is used although a routine may exist. A routine may take a lock, which is not
/// atomic against what the target does to the same bytes in a pair of registers or in a word.
bool swapsBeforeCalling(Builder &b, const MemAccess &mem) {
  return b.mayLoop() && (liesInWord(b, mem) || pairHalf(b, Op::AtomicCmpSwapPair, mem));
}

/// For an integer of whole bytes, on which the target has no node for the operation.
Outcome performOnInteger(Builder &b, Atomic atomic) {
  const MemAccess &mem = atomic.mem;
  if (liesInWord(b, mem))
    if (const std::optional<Outcome> outcome = tryInWord(b, atomic))
      return *outcome;
  const bool isUpdate = atomic.op != Op::AtomicLoad && !atomic.expected;
  if (!swapsBeforeCalling(b, mem) && !(isUpdate && b.mayLoop() && hasSwapNode(b, mem)))
    if (const std::optional<Outcome> outcome = tryWithSibling(b, atomic, tryAtomicRoutine))
      return *outcome;

  if (atomic.expected)
    b.refuse("the target has neither a node nor a library routine that compares and swaps " +
             mem.type.str() + " at alignment " + llvm::Twine(mem.align()));
  if (!isUpdate)
    return loadBySwapping(b, atomic);
  if (atomic.op == Op::AtomicStore) {
    atomic.op = Op::AtomicSwap;
    atomic.mem.ordering = std::max(mem.ordering, Ordering::Monotonic);
    if (const std::optional<Outcome> outcome = tryNode(b, atomic))
      return *outcome;
  }
  return updateInLoop(b, atomic);
}

/// For a pair of registers in the input, which may be another target's.
Vals lowerPair(Builder &b, llvm::ArrayRef<Val> args, Op op, const MemAccess &mem) {
  const auto whole = [&](size_t low) {
    return b.emit(Op::BuildPair, mem.type, args.slice(low, 2));
  };
  if (op == Op::AtomicStorePair)
    return {performAtomic(b, {Op::AtomicStore, args[0], args[3], mem, whole(1)}).chain};
  Atomic atomic{Op::AtomicLoad, args[0], args[1], mem};
  if (op == Op::AtomicCmpSwapPair) {
    atomic.op = Op::AtomicCmpSwap;
    atomic.expected = whole(2);
    atomic.value = whole(4);
  }
  const Outcome outcome = performAtomic(b, atomic);
  const Type half = Type::integer(mem.type.bits() / 2);
  return {b.emit(Op::ExtractElement, half, {outcome.old}, 0),
          b.emit(Op::ExtractElement, half, {outcome.old}, 1), outcome.chain};
}

} // namespace

Val toStoredBits(Builder &b, Val x) {
  const Type bytes = integerOf(b, x.type.storeBytes() * 8);
  return b.zext(b.bitcast(toInteger(b, x), integerOf(b, x.type.totalBits())), bytes.bits());
}

Val fromStoredBits(Builder &b, Val bits, Type type) {
  const Val low = b.narrow(bits, static_cast<uint32_t>(type.totalBits()));
  return b.bitcast(b.bitcast(low, type.asInt()), type);
}

bool hasSwapNode(Builder &b, const MemAccess &mem) {
  return findNode(b, Op::AtomicCmpSwap, mem).second || pairHalf(b, Op::AtomicCmpSwapPair, mem);
}

Val succeeded(Builder &b, const Atomic &swap, const Outcome &outcome) {
  if (outcome.success)
    return outcome.success;
  const Val seen = toStoredBits(b, outcome.old);
  return b.compare(Cond::EQ, seen, toStoredBits(b, swap.expected));
}

std::optional<Outcome> tryAtomicNode(Builder &b, const Atomic &atomic) {
  return tryWithSibling(b, atomic, tryNode);
}

Outcome performAtomic(Builder &b, Atomic atomic) {
  atomic.mem.extension = Fill::Any;
  const Type type = atomic.mem.type;
  if (const std::optional<Outcome> outcome = tryAtomicNode(b, atomic))
    return *outcome;
  if (type.isVector() && type.lanes() == 1)
    return performAs(
        b, atomic, type.element(), [&](Val x) { return b.lane(x, 0); },
        [&](Val lane) { return b.fromChunks(type, lane); });
  const Type bytes = integerOf(b, type.storeBytes() * 8);
  if (type == bytes)
    return performOnInteger(b, atomic);
  if (type.isBool() && type.isVector())
    atomic.op = asLogic(atomic.op);
  return ignoresLanes(atomic.op) ? performAsInteger(b, atomic, bytes) : updateInLoop(b, atomic);
}

Vals lowerAtomic(Builder &b, const InputNode &input, Op op, const MemAccess &mem) {
  const llvm::ArrayRef<Val> args = input.args;
  if (isAtomicPair(op))
    return lowerPair(b, args, op, mem);
  const bool isStore = op == Op::AtomicStore;
  Atomic atomic{op, args[0], args[isStore ? 2 : 1], mem, {}, {}};
  if (op != Op::AtomicLoad)
    atomic.value = isStore ? args[1] : args.back();
  if (isCompareSwap(op))
    atomic.expected = args[2];

  const Type type = isStore ? atomic.value.type : input.types[0];
  const bool extends = mem.type.bits() < type.bits();
  atomic.mem.type = extends ? mem.type : type;
  for (Val *operand : {&atomic.value, &atomic.expected})
    if (*operand && extends)
      *operand = resized(b, *operand, mem.type, Fill::Any);

  const Outcome outcome = performAtomic(b, atomic);
  if (isStore)
    return {outcome.chain};
  const Val old = extends ? resized(b, outcome.old, type, mem.extension) : outcome.old;
  if (op != Op::AtomicCmpSwapWithSuccess)
    return {old, outcome.chain};
  return {old, succeeded(b, atomic, outcome), outcome.chain};
}

} // namespace lanefit::memory
