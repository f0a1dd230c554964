// The target's own lane-wise nodes, of which only the target file's description is known.
#pragma once

#include "dag/semantics/operation.h"

namespace lanefit::eval {

/// Gives each lane an arbitrary function of the operands' lanes, which the node's name chooses. Its
/// low bits stay the same when operands are promoted as the description allows.
void evaluateOwnNode(const Step &step, ArrayRef<NewBits> newBits);

} // namespace lanefit::eval
