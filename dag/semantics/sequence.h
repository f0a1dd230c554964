// The sequence of volatile and atomic accesses, which the second run must repeat.
#pragma once

#include "dag/semantics/machine.h"

namespace lanefit::eval {

/// The bytes of the narrowest atomic access that a target has.
inline uint64_t atomicWord(const DataModel &model) { return model.atomicBytes; }

/// Notes an access of the first run, or finds what an access of the second stands for and traps if
/// there is nothing. An acquire or a release then ends the era.
void enterSequence(Machine &machine, OrderedAccess access);

/// Ends the first run's sequence. The second run's accesses to bytes that need only be covered
/// cannot be told apart, so a volatile access that shares such a byte need only be covered too.
void settleSequence(Machine &first);

/// Traps if the second run has left one out.
void finishSequence(Machine &after);

} // namespace lanefit::eval
