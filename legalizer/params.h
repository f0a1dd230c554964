// The parameters and results of functions and blocks, as legal parts.
#pragma once

#include "lanefit/function.h"
#include "lanefit/target.h"

namespace lanefit {

/// Fills `legal` with the parts of `params`, and takes their number from `partsLeft`.
llvm::Error replaceByPieces(const Target &target, const std::vector<Param> &params,
                            std::vector<Param> &legal, uint64_t &partsLeft);

/// The same, without a call for a dump, which has none.
inline llvm::Error splitParams(const Target &target, const std::vector<Param> &params,
                               std::vector<Param> &legal, uint64_t &partsLeft) {
  if (params.empty() && legal.empty())
    return llvm::Error::success();
  return replaceByPieces(target, params, legal, partsLeft);
}

} // namespace lanefit
