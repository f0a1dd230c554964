// The builder's memory: what lies behind a `Val`'s id, and what is known about each type.
#pragma once

#include "legalizer/builder.h"

namespace lanefit {

inline constexpr Features NoFeatures;

/// How a type is held, worked out once.
struct TypeFacts {
  Type type;
  /// The legal type of the one register, or of each limb, when the lanes stay together.
  Type reg;
  Holding holding = Holding::Impossible;
  bool hasBooleans = false; ///< The type of its comparisons and masks is legal.
  bool knowsChunks = false;
  uint32_t chunkLanes = 0; ///< In the target's layout.
  const Features *features = &NoFeatures;
};

class Store {
public:
  Store(const TargetSpec &target, const Options &options);

  /// The reference holds until the next call.
  TypeFacts &facts(Type type) {
    TypeFacts &entry = cache[(type.raw() * Scatter) >> (64 - CacheBits)];
    if (entry.type != type) [[unlikely]]
      fill(entry, type);
    return entry;
  }
  bool isLegal(Type type) { return !type.isData() || facts(type).holding == Holding::Legal; }
  /// Whether the target has a `feature` on a type that holds data.
  bool has(size_t feature, Type type) { return (*facts(type).features)[feature]; }

  /// Keeps the limbs or chunks of a value, or the scalar of a splat, and gives the id for it.
  uint32_t keep(llvm::ArrayRef<Val> members);
  /// Limb or chunk `index` of a value, or with 0 the scalar of a splat.
  Val member(Val whole, size_t index) const { return pool[whole.id + index]; }
  /// How many limbs or chunks a value has.
  uint32_t memberCount(Val whole) const {
    const Type first = pool[whole.id].type;
    return whole.form == Form::Limbs ? ceilDiv(whole.type.bits(), first.bits())
                                     : ceilDiv(whole.type.lanes(), first.lanes());
  }
  Vals members(Val whole) const {
    return {pool.begin() + whole.id, pool.begin() + whole.id + memberCount(whole)};
  }

  // Nearly all constants are small, and lie in their id: odd, with the value in the upper bits.
  static constexpr bool fitsId(int64_t value) { return value >= -(1 << 30) && value < (1 << 30); }
  static constexpr uint32_t smallId(int64_t value) { return static_cast<uint32_t>(value) << 1 | 1; }
  static constexpr bool isSmall(Val x) { return x.form == Form::Constant && (x.id & 1) != 0; }
  static constexpr int32_t smallValue(Val x) { return static_cast<int32_t>(x.id) >> 1; }
  uint32_t keepConstant(const llvm::APInt &bits);
  llvm::APInt constantBits(Val constant) const;

  /// The place of the node that was last made for a constant, splat or undef, or of `NoValue`.
  Value &madeFor(Val lazy) {
    const uint64_t key = uint64_t{lazy.id} << 32 | uint64_t{blockNumber} << 3 | uint64_t(lazy.form);
    Made &entry = made[((lazy.type.raw() + lazy.id) * Scatter) >> (64 - MadeBits)];
    const bool isIts = entry.key == key && entry.type == lazy.type;
    entry.value = isIts ? entry.value : NoValue;
    entry.type = lazy.type;
    entry.key = key;
    return entry.value;
  }

  /// Forgets the values of the last block.
  void startBlock();
  static constexpr uint32_t ceilDiv(uint64_t x, uint64_t y) {
    return static_cast<uint32_t>((x + y - 1) / y);
  }

  const Options options;
  Type widestInteger;              ///< Among legal scalars.
  uint32_t widestScalableLane = 0; ///< Among legal scalable integer vectors.
  Val entry;
  /// The function being legalized, and the number of its next stack slot once one is needed.
  const Function *function = nullptr;
  std::optional<int32_t> nextSlot;
  uint32_t block = 0;
  Trace *trace = nullptr;

private:
  static constexpr uint64_t Scatter = 0x9E3779B97F4A7C15;
  static constexpr unsigned CacheBits = 8;
  static constexpr unsigned MadeBits = 7;
  static constexpr size_t UsualMembers = 2048;

  struct Made {
    Type type;
    uint64_t key = 0;
    Value value = NoValue;
  };

  void fill(TypeFacts &entry, Type type) const;
  TypeFacts workOut(Type type) const;
  TypeFacts workOutInteger(Type type) const;
  bool hasScalableLanesOf(Type element) const;

  const TargetSpec &target;
  llvm::SmallVector<uint32_t, 8> integerWidths; // Of the lanes of legal types, rising.
  std::array<TypeFacts, size_t{1} << CacheBits> cache{};
  std::array<Made, size_t{1} << MadeBits> made{};
  uint32_t blockNumber = 0; // Tells the entries of `made` from those of earlier blocks.
  llvm::SmallVector<Val, 0> pool;
  llvm::SmallVector<llvm::APInt, 0> constants;
};

/// The refusal for a block that outgrows its budget.
[[noreturn, gnu::cold]] void refuseOverBudget(const Limits &limits);

constexpr bool isLazy(Val x) { return x.form >= Form::Constant; }

} // namespace lanefit
