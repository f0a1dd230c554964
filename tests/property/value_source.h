// Finds or makes values of any type in the block that is being built.
#pragma once

#include "tests/property/plan.h"

namespace lanefit::property {

class ValueSource {
public:
  /// If `plain`, values are used as they come, with no producers that leave junk around them.
  ValueSource(FunctionBuilder &builder, const Target &target, Random &random, bool plain);

  /// Starts on a block. Its first parameter is a pointer to memory that is free to use.
  void enter(uint32_t block, size_t paramCount);
  Ref memory() const { return base; }
  /// Makes a value known, so that later nodes may use it.
  void offer(Ref value) { pool.push_back({value, false}); }

  /// Builds a planned node on operands that meet its needs, and offers its results.
  std::vector<Ref> add(const Plan &plan);
  /// A value of a type; by preference a known one that nothing uses yet.
  Ref value(Type type);
  Ref boolean(Type type);
  /// The type of a value that is known, by preference a recent one.
  std::optional<Type> recentType();
  /// Stores each computed value that nothing uses, so that it is not dead.
  void storeUnused();

private:
  struct Known {
    Ref value;
    bool used;
  };

  Ref operand(const Operand &wanted);
  Ref outside(Type type);
  Ref awkward(Type type);
  Ref reshaped(Type type);
  Ref patchwork(Type type);
  Ref partlyPoison(Type type);
  Ref odd(Type type);
  Ref constant(Type type);
  Ref atMost(Type type, int64_t limit);
  Ref address(Type type, int64_t align);
  Ref freshAddress(int64_t region);

  FunctionBuilder &builder;
  const DataModel &model;
  Random &random;
  TypeSource types;
  bool plain;
  Ref base;
  std::vector<Known> pool;
  size_t params = 0;
  int64_t places = 0;
};

} // namespace lanefit::property
