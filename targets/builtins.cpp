#include "targets/builtins.h"

#include <array>

namespace lanefit {

llvm::ArrayRef<Builtin> builtinTargets() {
  static constexpr std::array Table{
#include "builtin_targets.inc"
  };
  return Table;
}

const Builtin *findBuiltin(std::string_view name) {
  for (const Builtin &builtin : builtinTargets())
    if (builtin.name == name)
      return &builtin;
  return nullptr;
}

} // namespace lanefit
