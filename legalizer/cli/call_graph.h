// Which functions of a module lead to which.
#pragma once

#include "lanefit/function.h"

namespace lanefit::cli {

/// To take the address of a function, or of data that holds it, counts here as calling it. A list
/// of marks has one for each function of the module.
class CallGraph {
public:
  CallGraph() = default;
  explicit CallGraph(const Module &module);

  /// Marks each function that one at these positions calls, directly or not.
  std::vector<bool> calledBy(llvm::ArrayRef<size_t> positions) const;
  /// The positions, and those of the functions that `calledBy` marks, in order.
  std::vector<size_t> withCallees(llvm::ArrayRef<size_t> positions) const;
  /// Marks also each function that calls a marked one, directly or not.
  std::vector<bool> withCallers(const std::vector<bool> &marked) const;

private:
  /// A list for each symbol: the functions, then the globals, then the aliases.
  using Edges = std::vector<std::vector<size_t>>;

  std::vector<bool> reach(const Edges &edges, std::vector<size_t> open) const;

  size_t functions = 0;
  Edges callees;
  Edges callers;
};

} // namespace lanefit::cli
