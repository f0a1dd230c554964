// The target files that are compiled in.
#pragma once

#include "llvm/ADT/ArrayRef.h"

#include <string_view>

namespace lanefit {

struct Builtin {
  std::string_view name; ///< The file's name without `.json`.
  std::string_view text;
};

llvm::ArrayRef<Builtin> builtinTargets();

/// The built-in target of that name, if there is one.
const Builtin *findBuiltin(std::string_view name);

} // namespace lanefit
