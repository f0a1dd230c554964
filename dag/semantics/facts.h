// What a host knows of an access, and states among its metadata.
#pragma once

#include "lanefit/graph.h"

namespace lanefit::eval {

struct AccessFacts {
  /// `!access N`: its number within the block, from one; zero if it has none.
  uint32_t number = 0;
  /// `!apart 0x6`: a bit for each lower number, set if the two accesses never overlap.
  llvm::APInt apart;
  /// `!within LEAST COUNT`: each lane that it loads is one of `count` numbers from `least` up, with
  /// wrapping. A count of zero says nothing.
  uint64_t least = 0;
  uint64_t count = 0;
};

AccessFacts factsOf(const Graph &graph, Value node);

} // namespace lanefit::eval
