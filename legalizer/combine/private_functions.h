// A long operation that a module has more than once becomes a private function.
#pragma once

#include "legalizer/emit/draft.h"
#include "legalizer/emit/type_table.h"

#include <map>

namespace lanefit {

struct PrivateFunctions {
  /// Finds the operations of `input` that are worth a function, by legalizing one for each that is
  /// repeated. Those that a hook may replace stay where they are.
  void plan(const Module &input, Legalizer &legalizer, TypeTable &types,
            llvm::function_ref<bool(const Node &)> isHooked);
  /// Replaces these operations with calls. Nothing waits for the calls, so unused ones are dropped.
  void call(Draft &draft, TypeTable &types) const;

  /// Declarations of the input's functions, and then the private ones; empty if there are none.
  Module module;
  /// For each operation, as the words that tell it from all others, its function in `module`.
  std::map<llvm::SmallVector<uint64_t, 12>, uint32_t> positions;
};

/// Makes each terminator wait for the calls whose chain nothing else takes.
void awaitCalls(Draft &draft);

} // namespace lanefit
