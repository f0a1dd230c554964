// The places of stack slots in memory.
#pragma once

#include "lanefit/graph.h"

#include "llvm/ADT/DenseMap.h"

#include <deque>
#include <tuple>

namespace lanefit::eval {

/// The slots of both functions. A slot that both have is in one place.
class Stack {
public:
  /// The function that has a slot, how many other calls of it are under way, and its number.
  using Key = std::tuple<uint32_t, uint32_t, int64_t>;

  struct Slot {
    uint64_t size = 0;
    uint64_t align = 1;
    /// If not, the size is a guess. The slots of a dump have none.
    bool isSized = true;
    bool isNew = false;     ///< Only the function after legalization has it.
    bool isPrivate = false; ///< Its address never leaves the function.
    bool isPool = false;    ///< It is a constant pool.
    bool isGlobal = false;  ///< It outlives the run.
    uint64_t base = 0;

    /// It starts undefined, ends unobserved, and has bounds. The others are ordinary memory.
    bool isTemporary() const { return (isSized && !isGlobal) || isPrivate; }
  };

  /// How far from a slot an address still counts as meant for it.
  static constexpr uint64_t GuardBytes = 128;

  /// Gives a slot its place, unless it has one. Null if the stack is full.
  const Slot *place(Key key, Slot slot, Type pointer);
  const Slot *find(Key key) const { return placed.lookup(key); }
  /// The slot that an address lies in or near, if any.
  const Slot *near(uint64_t address) const;
  /// Keeps later slots below ordinary memory that the first run has accessed. If a slot lay beside
  /// it, the same access in the second run would look like one that overruns the slot.
  void avoid(uint64_t address, uint64_t bytes, Type pointer);

private:
  uint64_t firstFree(Type pointer) const;

  uint64_t ceiling = UINT64_MAX; ///< The lowest address to `avoid`.
  std::deque<Slot> slots;        // By address.
  llvm::DenseMap<Key, const Slot *> placed;
};

} // namespace lanefit::eval
