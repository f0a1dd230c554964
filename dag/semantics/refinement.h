// Holding what the run after legalization does against the run before it.
#pragma once

#include "dag/semantics/machine.h"

namespace lanefit::eval {

/// Whether any lane differs, and the first that surely does.
struct Difference {
  Flag differs;
  size_t lane = 0;
};
Difference compare(const Datum &before, const Datum &after);
/// Such as `lane 2 is 7 before and poison after`.
std::string explain(const Datum &before, const Datum &after, size_t lane, bool bigEndian);

/// Traps unless the second value refines the first. `what` names it.
void requireRefinement(Machine &machine, const llvm::Twine &what, const Datum &before,
                       const Datum &after);
/// The same for bytes of memory that lie at a span.
void requireBytes(Machine &machine, const Span &span, ArrayRef<Lane> before, ArrayRef<Lane> after);
/// The same for what memory holds now, where the first run wrote.
void requireMemory(Machine &machine, const Write &write, ArrayRef<Lane> before);

/// Lets others see memory and change it. The second run must have stored by now what the first had.
void endEra(Machine &machine);
/// Traps if a finished run left anything that the first did not allow, or left anything out.
void compareRuns(Machine &after);

/// Such as `overflow, inexact`.
std::string exceptionNames(const Bits &raised);

} // namespace lanefit::eval
