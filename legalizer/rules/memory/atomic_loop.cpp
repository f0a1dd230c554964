// Atomic operations in terms of a compare-and-swap, of their own bytes or of the word around them.
#include "legalizer/rules/memory/atomic.h"
#include "legalizer/rules/sizes.h"

#include <cassert>

namespace lanefit::memory {
namespace {

/// What an update leaves in memory.
Val updated(Builder &b, Op op, Val old, Val value) {
  const Type type = old.type;
  switch (op) {
  case Op::AtomicStore:
  case Op::AtomicSwap:
    return value;
  case Op::AtomicLoadNand:
    return b.bitNot(b.bitAnd(old, value));
  case Op::AtomicLoadClr:
    return b.bitAnd(old, b.bitNot(value));
  case Op::AtomicLoadUIncWrap: {
    const Val wraps = b.compare(Cond::UGE, old, value);
    return b.select(wraps, b.constant(type, 0), b.add(old, b.constant(type, 1)));
  }
  case Op::AtomicLoadUDecWrap:
    // One less than zero is above any limit but the greatest, which it equals.
    return b.op(Op::UMin, b.sub(old, b.constant(type, 1)), value);
  case Op::AtomicLoadUSubCond: {
    const Val fits = b.compare(Cond::UGE, old, value);
    return b.select(fits, b.sub(old, value), old);
  }
  default:
    assert(info(op).combine != Op::Result && "the table names the step of any other update");
    return b.emit(info(op).combine, type, {old, value});
  }
}

/// The same for the bits of a mask, under an update that is no `and`, `or` or `xor` of them.
Val updatedBits(Builder &b, Op op, Val old, Val mask) {
  const Val bits = toStoredBits(b, mask);
  if (op == Op::AtomicLoadNand) {
    const Val both = b.bitAnd(old, bits);
    return b.bitXor(both, toStoredBits(b, b.constant(mask.type, 1)));
  }
  const bool wraps = op == Op::AtomicLoadUIncWrap || op == Op::AtomicLoadUDecWrap;
  return wraps ? b.bitAnd(b.bitNot(old), bits) : b.bitAnd(old, b.bitNot(bits));
}

/// What the first iteration expects. It need not be right, since a swap that fails tells what is
/// there.
Outcome firstGuess(Builder &b, const Atomic &access) {
  Atomic read{Op::AtomicLoad, access.chain, access.address, access.mem};
  read.mem.ordering = Ordering::Monotonic;
  read.mem.failureOrdering = Ordering::None;
  if (!access.mem.isVolatile)
    if (const std::optional<Outcome> loaded = tryAtomicNode(b, read))
      return {b.freeze(loaded->old), {}, loaded->chain};
  return {b.constant(access.mem.type, 0), {}, access.chain};
}

/// The compare-and-swap with the place and the ordering of another access.
Atomic swapFor(const Atomic &access, Val chain, Val expected, Val value) {
  Atomic swap{Op::AtomicCmpSwapWithSuccess, chain, access.address, access.mem, value, expected};
  swap.mem.ordering = std::max(swap.mem.ordering, Ordering::Monotonic);
  swap.mem.failureOrdering = std::max(swap.mem.failureOrdering, Ordering::Monotonic);
  swap.mem.invariant = false;
  return swap;
}

WordAround wordAround(Builder &b, const Atomic &atomic) {
  return {b, atomic.address, atomic.mem, Type::integer(b.target.minAtomicBits)};
}

Atomic onWord(const Atomic &atomic, const WordAround &around) {
  return {atomic.op, atomic.chain, around.address(), around.access()};
}

/// A swap of the word fails too if only the neighbours differ, and then it must be tried again.
Outcome swapInWord(Builder &b, const Atomic &atomic, const WordAround &around) {
  const Atomic word = onWord(atomic, around);
  const Outcome first = firstGuess(b, word);
  const Vals last = b.loop({first.chain, first.old}, [&](llvm::ArrayRef<Val> state) {
    const Val expected = around.insert(state[1], atomic.expected);
    const Atomic swap = swapFor(word, state[0], expected, around.insert(state[1], atomic.value));
    const Outcome outcome = performAtomic(b, swap);
    const Val inField = b.bitAnd(b.bitXor(outcome.old, expected), around.mask());
    const Val matched = b.compare(Cond::EQ, inField, b.constant(inField.type, 0));
    const Val again = b.bitAnd(matched, b.bitNot(succeeded(b, swap, outcome)));
    return Builder::Iteration{{outcome.chain, outcome.old}, again};
  });
  return {around.extract(last[1]), {}, last[0]};
}

} // namespace

Outcome swapUntilDone(Builder &b, const Atomic &access, llvm::function_ref<Val(Val old)> change) {
  const Outcome first = firstGuess(b, access);
  const Vals last = b.loop({first.chain, first.old}, [&](llvm::ArrayRef<Val> state) {
    const Atomic swap = swapFor(access, state[0], state[1], change(state[1]));
    const Outcome outcome = performAtomic(b, swap);
    return Builder::Iteration{{outcome.chain, outcome.old}, b.bitNot(succeeded(b, swap, outcome))};
  });
  return {last[1], {}, last[0]};
}

bool liesInWord(Builder &b, const MemAccess &mem) {
  const Type word = Type::integer(b.target.minAtomicBits);
  return mem.type.storeBytes() < word.storeBytes() && isNatural(mem) &&
         hasSwapNode(b, plainAccess(word, word.storeBytes()));
}

std::optional<Outcome> tryInWord(Builder &b, const Atomic &atomic) {
  const WordAround around = wordAround(b, atomic);
  if (atomic.expected)
    return b.mayLoop() ? std::optional(swapInWord(b, atomic, around)) : std::nullopt;

  Atomic word = onWord(atomic, around);
  switch (atomic.op) {
  case Op::AtomicLoad:
    break;
  case Op::AtomicLoadAnd:
    word.value = b.bitOr(around.position(atomic.value), b.bitNot(around.mask()));
    break;
  case Op::AtomicLoadOr:
  case Op::AtomicLoadXor:
  case Op::AtomicLoadClr:
    word.value = around.position(atomic.value);
    break;
  default:
    return std::nullopt;
  }
  std::optional<Outcome> outcome = tryAtomicNode(b, word);
  if (outcome)
    outcome->old = around.extract(outcome->old);
  return outcome;
}

Outcome updateInLoop(Builder &b, const Atomic &atomic) {
  const Type type = atomic.mem.type;
  // A swap of the whole would spread the poison of one lane.
  const Val value = type.lanes() > 1 ? b.freeze(atomic.value) : atomic.value;
  const auto change = [&](Val bits) {
    if (type.isBool() && type.isVector())
      return updatedBits(b, atomic.op, bits, value);
    return toStoredBits(b, updated(b, atomic.op, fromStoredBits(b, bits, type), value));
  };
  Atomic access = atomic;
  access.mem.type = integerOf(b, type.storeBytes() * 8);
  Outcome outcome;
  if (liesInWord(b, access.mem)) {
    const WordAround around = wordAround(b, access);
    outcome = swapUntilDone(b, onWord(access, around), [&](Val word) {
      return around.insert(word, change(around.extract(word)));
    });
    outcome.old = around.extract(outcome.old);
  } else {
    outcome = swapUntilDone(b, access, change);
  }
  outcome.old = fromStoredBits(b, outcome.old, type);
  return outcome;
}

Outcome loadBySwapping(Builder &b, Atomic atomic) {
  // A swap of the word tells what is there whether it fails or not, so it needs no second try.
  if (liesInWord(b, atomic.mem)) {
    const WordAround around = wordAround(b, atomic);
    const Outcome word = loadBySwapping(b, onWord(atomic, around));
    return {around.extract(word.old), {}, word.chain};
  }
  const Val zero = b.constant(atomic.mem.type, 0);
  atomic.mem.failureOrdering = atomic.mem.ordering;
  Atomic swap = swapFor(atomic, atomic.chain, zero, zero);
  swap.op = Op::AtomicCmpSwap;
  return performAtomic(b, swap);
}

} // namespace lanefit::memory
