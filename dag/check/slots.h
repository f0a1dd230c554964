// Which stack slot of the first program each slot of the second stands for.
#pragma once

#include "dag/semantics/program.h"

namespace lanefit::eval {

/// Makes each scalable slot the fixed one that it is at a stated vscale. Zero states none.
void fixSlotSizes(Program &program, uint32_t vscale);

/// Slots with one number are one slot, unless their sizes or alignments rule that out.
SlotNames pairByNumber(const Program &first, const Program &second);

/// A number is only a name, so these are other ways to pair the slots whose addresses can be seen.
/// The first pairs those that go to the same functions and have the same size, in the order of use.
/// There are at most 24, all that four like slots allow.
std::vector<SlotNames> otherPairings(const Program &first, const Program &second);

} // namespace lanefit::eval
