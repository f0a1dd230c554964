// All that the output for a target may hold, which is what its back end must implement.
#pragma once

#include "targets/spec.h"

namespace lanefit {

/// An operation, condition, kind of access or operand form, as target files name it.
struct VocabularyEntry {
  std::string name;
  std::vector<Type> types;  ///< Those that it is had on; none for a leaf or for plumbing.
  bool onlyInDumps = false; ///< It is part of how LLVM ties a block to its function.
};

std::vector<VocabularyEntry> vocabulary(const TargetSpec &target);

} // namespace lanefit
