// The parameters and results of functions and blocks, as legal parts.
#pragma once

#include "lanefit/function.h"
#include "lanefit/target.h"

namespace lanefit {

/// Fills `legal` with the parts of `params`, and takes their number from `partsLeft`.
llvm::Error splitParams(const Target &target, const std::vector<Param> &params,
                        std::vector<Param> &legal, uint64_t &partsLeft);

} // namespace lanefit
