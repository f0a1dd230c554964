// `--explain` and `--stats`: where each output node came from, and what was costly.
#pragma once

#include "lanefit/legalize.h"

#include "llvm/Support/raw_ostream.h"

#include <map>

namespace lanefit::cli {

/// The story of one function's legalization.
class Explanation {
public:
  Explanation(const Function &before, const Function &after, const Trace &trace,
              const Target &target);

  /// Such as `t5 fadd: widen, split`, with the costly choices on the last node made for `t5`.
  std::string comment(uint32_t block, Value node) const;

private:
  const Function &before;
  const Function &after;
  const Target &target;
  std::map<std::pair<uint32_t, Value>, std::string> remarks; // By output block and node.
};

/// Totals over many functions.
class Statistics {
public:
  void add(const Function &before, const Function &after, const Trace &trace, const Target &target);
  void print(llvm::raw_ostream &out) const;

private:
  struct Nodes {
    uint64_t in = 0;
    uint64_t out = 0;
  };
  uint64_t blocks = 0;
  std::map<std::string, Nodes> byActions;
  std::map<std::string, uint64_t> byRemark;
};

} // namespace lanefit::cli
