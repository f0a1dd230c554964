// The rules for atomic accesses, as they call each other. Such an access is never cut: it is one
// node, one routine, or a loop around a compare-and-swap that is.
#pragma once

#include "legalizer/rules/memory/move.h"

namespace lanefit::memory {

/// An atomic operation, whose values have the type that memory holds.
struct Atomic {
  Op op;
  Val chain;
  Val address;
  MemAccess mem;
  Val value{};    ///< What is stored, swapped in or combined.
  Val expected{}; ///< Of a compare-and-swap.
};

struct Outcome {
  Val old{};
  Val success{}; ///< Of a compare-and-swap, if that came for free.
  Val chain{};
};

/// Whether the operation only moves bits, so that any type can go as an integer.
inline bool onlyMoves(Op op) { return info(op).domain == Domain::Any; }

/// Whether an access has a size that processors and the sized routines know, and is aligned to it.
inline bool isNatural(const MemAccess &mem) {
  const uint64_t size = mem.type.storeBytes();
  return llvm::isPowerOf2_64(size) && mem.align() >= size;
}

// atomic.cpp

/// Legalizes any atomic operation.
Outcome performAtomic(Builder &b, Atomic atomic);
/// Does the operation, or its sibling, in one node; gives nothing if the target has none.
std::optional<Outcome> tryAtomicNode(Builder &b, const Atomic &atomic);
/// Whether one node can compare and swap the integer that `mem` describes.
bool hasSwapNode(Builder &b, const MemAccess &mem);
/// Whether a compare-and-swap found what it expected.
Val succeeded(Builder &b, const Atomic &swap, const Outcome &outcome);
/// A value as the integer of the bytes that hold it in memory, and back.
Val toStoredBits(Builder &b, Val x);
Val fromStoredBits(Builder &b, Val bits, Type type);

// atomic_routines.cpp

/// Calls `__atomic_*`; gives nothing if no routine does the operation.
std::optional<Outcome> tryAtomicRoutine(Builder &b, const Atomic &atomic);

// atomic_loop.cpp

/// Whether an access is too narrow for the target, which can compare and swap the word around it.
bool liesInWord(Builder &b, const MemAccess &mem);
/// For a load, a compare-and-swap or a bitwise update of such an integer; else nothing.
std::optional<Outcome> tryInWord(Builder &b, const Atomic &atomic);
/// Swaps in `change(old)` for the integer `old` in memory, again and again until no other thread
/// has come between.
Outcome swapUntilDone(Builder &b, const Atomic &access, llvm::function_ref<Val(Val old)> change);
/// Any update or store, as a loop that works out the new value and tries to swap it in.
Outcome updateInLoop(Builder &b, const Atomic &atomic);
/// A load of an integer, as a compare-and-swap that changes nothing.
Outcome loadBySwapping(Builder &b, Atomic atomic);

// subword.cpp

/// The aligned word around an integer of whole bytes that is aligned to at least its own size.
class WordAround {
public:
  /// `field` describes the access to the integer at `address`.
  WordAround(Builder &b, Val address, const MemAccess &field, Type word);

  Val address() const { return start; }
  /// The attributes of an access to the whole word.
  const MemAccess &access() const { return mem; }

  /// The field of a word.
  Val extract(Val word) const;
  /// A word with `value` in the field, and zeros around it.
  Val position(Val value) const;
  /// A word with ones in the field.
  Val mask() const;
  /// `word` with `value` in the field.
  Val insert(Val word, Val value) const;

private:
  Builder &b;
  Type field;
  MemAccess mem;
  Val start;
  Val shift; ///< The number of bits below the field.
};

} // namespace lanefit::memory
