#include "legalizer/pass/params.h"

#include "legalizer/rules/control.h"
#include "targets/spec.h"

namespace lanefit {

llvm::Error splitParams(const Target &target, const std::vector<Param> &params,
                        std::vector<Param> &legal, uint64_t &partsLeft) {
  legal.clear();
  for (const Param &param : params) {
    if (target.isLegal(param.type)) {
      legal.push_back(param);
      continue;
    }
    const Layout layout = target.spec().layout(param.type);
    const uint64_t count = uint64_t{layout.groups} * layout.limbs;
    if (count > partsLeft)
      return llvm::make_error<Diagnostic>(
          "with " + param.type.str() + ", the parameters' parts would pass the limit on nodes", 0,
          0,
          "raise the limit on nodes, use narrower types, or let blocks share values "
          "(--share-values)");
    partsLeft -= count;
    if (llvm::Error error = appendPartParams(target, param, legal))
      return error;
  }
  return llvm::Error::success();
}

} // namespace lanefit
