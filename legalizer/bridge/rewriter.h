// The steps by which a module becomes legal.
#pragma once

#include "lanefit/legalize.h"

#include "llvm/IR/Module.h"

namespace lanefit::bridge {

/// `legalizeModule`, for a module whose layout suits the target.
llvm::Error rewriteModule(llvm::Module &module, const Target &target, const Options &options,
                          std::vector<std::string> *warnings);

} // namespace lanefit::bridge
