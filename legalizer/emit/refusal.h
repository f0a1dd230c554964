// How the legalizer gives up on a block.
#pragma once

#include <string>

namespace lanefit {

/// Thrown for what cannot be done. The pass catches it, and adds the name of the node.
struct Refusal {
  std::string reason;
  std::string note{};
};

} // namespace lanefit
