// What a run does that the world can see. The first run writes it down, and the second is held to
// it.
#pragma once

#include "dag/semantics/domain.h"

#include "llvm/ADT/BitVector.h"
#include "llvm/ADT/DenseMap.h"

#include <vector>

namespace lanefit::eval {

/// A value that entered or left a run.
struct Named {
  std::string name;
  Datum datum;
};

/// Bytes that were stored to, if `when` holds.
struct Write {
  Span span;
  Flag when = true;
  Flag isTemporary = false;  ///< They lie in a stack slot, which is gone when the function returns.
  std::vector<Lane> bytes{}; ///< What an event saw there.
};

/// An opaque node, a call that is not followed, a fence or the like, a branch of a dump, or a copy
/// to a physical register.
struct Event {
  std::string name;
  uint64_t signature = 0;
  uint32_t depth = 0; ///< See `Datum::depth`.
  bool isEffect = false;
  bool mayVanish = false;     ///< Nothing waits for its chain.
  bool mayEndProgram = false; ///< It is a call, which need not return.
  bool endsProgram = false;   ///< In this trial, it does not.
  bool inLowBits = false;     ///< Its values may move to the low bits and lanes of other types.
  SmallVector<Datum, 1> operands{};
  SmallVector<Datum, 1> results{};
  std::optional<Era> endsEra{};
  /// If it ends no era, because some load is not ordered with it: the stores that it sees.
  std::vector<Write> visible{};
};

/// A volatile or atomic access.
struct OrderedAccess {
  bool isAtomic() const { return ordering != Ordering::None; }

  Span span;
  bool reads = false;
  bool writes = false;   ///< A compare-and-swap that fails does not.
  bool compares = false; ///< It is a compare-and-swap.
  bool isVolatile = false;
  bool byRoutine = false; ///< A call cannot say that it is volatile.
  bool mayMerge = false;  ///< It may be a step that merges a plain store into its word.
  Ordering ordering = Ordering::None;
  Ordering failureOrdering = Ordering::None;
  std::vector<Lane> old{};    ///< The bytes that it read.
  std::vector<Lane> stored{}; ///< The bytes that it left, if it writes.
  Place place{};
  bool endsEra = false;
};

struct Record {
  /// @name Of the first run
  /// @{
  std::vector<Event> events;
  llvm::DenseMap<uint64_t, SmallVector<uint32_t, 1>> eventsWith; ///< By signature and depth.
  std::vector<Write> writes;
  std::vector<OrderedAccess> ordered;
  std::vector<Write> looseVolatiles; ///< See `Mark::Volatile`.
  /// The address of each global, with the function that it is, if any.
  std::vector<std::pair<Bits, std::string>> globals;
  /// @}

  /// @name How far the second run has matched that
  /// @{
  struct Progress {
    llvm::BitVector covered; ///< By byte; empty until the first part is met.
    SmallVector<Place, 1> parts;
    bool isDone = false;
  };
  std::vector<bool> eventMet;
  std::vector<Progress> progress; ///< For each ordered access.
  size_t firstOpen = 0;           ///< The first of those that is not done.
  /// @}

  size_t writesSeen = 0;    ///< How many of the first run's writes have been shown or compared.
  uint32_t allocations = 0; ///< How many times `stack_alloc` has run.
};

} // namespace lanefit::eval
