// Turning the loops and branches that rules made into blocks.
#pragma once

#include "legalizer/emit/draft.h"

namespace lanefit {

/// Cuts each block of a legalized function at its marks (see emit/marks.h). A block keeps its
/// position for its first piece, and the other pieces are appended. They get values from each other
/// through `Shared` leaves.
llvm::Error outlineRegions(Draft &draft);

} // namespace lanefit
