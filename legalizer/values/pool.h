// What lies behind the id of a `Val` that is not an output value. Rules do not use this.
#pragma once

#include "legalizer/emit/emitter.h"
#include "legalizer/values/val.h"

#include <array>

namespace lanefit {

class ValuePool {
public:
  explicit ValuePool(const Limits &limits)
      : most(std::min<uint64_t>(uint64_t{limits.nodes} * 2 + limits.lanes, IsFork / 2)) {
    kept.reserve(ReservedValues);
  }
  /// Forgets the values of the last block.
  void clear();
  /// Forgets the members that were kept since `size` gave this count, and all noted nodes.
  void truncate(uint32_t count);
  uint32_t size() const { return kept.size(); }

  // Members are the limbs or chunks of a value, or the one scalar of a splat.

  /// Gives up if there is no room for so many more. Values that make no nodes still take memory.
  void expect(uint64_t members) const {
    if (kept.size() + constantWords + members > most)
      throw Interner::Full{};
  }
  /// Keeps the members that `make` gives by their number, and gives the id of the value that has
  /// them. It may keep others meanwhile.
  template <typename Make>
  [[gnu::always_inline]] uint32_t keep(size_t count, Make make) {
    expect(count);
    const auto id = static_cast<uint32_t>(kept.size());
    lengthen(kept, count);
    for (uint32_t i = 0; i < count; ++i) {
      const Val member = make(i);
      kept[id + i] = member;
    }
    return id;
  }
  uint32_t keep(llvm::ArrayRef<Val> members) {
    return keep(members.size(), [&](uint32_t i) { return members[i]; });
  }
  /// Those that were kept together. The list holds until more are kept.
  llvm::ArrayRef<Val> row(uint32_t id, uint32_t count) const { return {&kept[id], count}; }
  [[gnu::always_inline]] Val member(Val whole, size_t index) const {
    const uint32_t id = whole.id();
    return kept[LLVM_LIKELY((id & IsFork) == 0) ? id + index : findInForks(id, index)];
  }
  uint32_t memberCount(Val whole) const {
    assert(whole.form() == Form::Limbs || whole.form() == Form::Chunks);
    const Type first = member(whole, 0).type;
    return whole.form() == Form::Limbs ? ceilDiv(whole.type.bits(), first.bits())
                                       : ceilDiv(whole.type.lanes(), first.lanes());
  }
  Vals members(Val whole) const;
  /// The vector with one chunk replaced. It shares most members with the old one, so that a run of
  /// changes to a long vector takes time in proportion to their number.
  Val withMember(Val whole, uint32_t index, Val chunk);

  // Nearly all constants are small, and lie in their id: odd, with the value in the upper bits.
  static constexpr bool fitsId(int64_t value) { return value >= -(1 << 30) && value < (1 << 30); }
  static constexpr uint32_t smallId(int64_t value) { return static_cast<uint32_t>(value) << 1 | 1; }
  static bool isSmall(Val x) { return x.isConstant() && (x.id() & 1) != 0; }
  static int32_t smallValue(Val x) { return static_cast<int32_t>(x.id()) >> 1; }
  uint32_t keepConstant(const llvm::APInt &bits);
  llvm::APInt constantBits(Val constant) const;
  [[gnu::noinline]] uint32_t limitedValue(Val constant) const {
    return constantBits(constant).getLimitedValue(UINT32_MAX);
  }

  /// The node that was noted for a lazy value, or `NoValue`. This is only a cache;
  /// docs/performance.md has its gain.
  Value nodeFor(Val lazy) const {
    const Made &entry = made[placeOf(lazy)];
    return entry.lazy == lazy && entry.epoch == epoch ? entry.node : NoValue;
  }
  void noteNode(Val lazy, Value node) { made[placeOf(lazy)] = {lazy, epoch, node}; }

private:
  static constexpr uint32_t IsFork = 1U << 31;
  static constexpr uint32_t BranchBits = 4;
  static constexpr uint32_t Branches = 1U << BranchBits;
  /// An inner node of a tree of members. Each branch is the id of `1 << shift` of them.
  struct Fork {
    uint32_t shift;
    std::array<uint32_t, Branches> branches;
  };

  static constexpr unsigned MadeBits = 7;
  struct Made {
    Val lazy;
    uint32_t epoch = 0;
    Value node = NoValue;
  };
  static size_t placeOf(Val lazy) {
    return (lazy.type.raw() + lazy.id()) * 0x9E3779B97F4A7C15 >> (64 - MadeBits);
  }

  [[gnu::pure]] size_t findInForks(uint32_t id, size_t index) const noexcept;
  uint32_t replace(uint32_t id, uint32_t count, uint32_t shift, uint32_t index, Val chunk);

  const uint64_t most;
  llvm::SmallVector<Val, 0> kept;
  llvm::SmallVector<Fork, 0> forks;
  llvm::SmallVector<llvm::APInt, 0> constants;
  uint64_t constantWords = 0;
  std::array<Made, size_t{1} << MadeBits> made{};
  uint32_t epoch = 0; ///< Tells the valid entries of `made` from older ones.
};

inline bool isSmallConstant(Val x, int32_t value) {
  return x.isConstant() && x.id() == ValuePool::smallId(value);
}

} // namespace lanefit
