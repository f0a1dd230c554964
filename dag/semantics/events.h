// What a graph does that has no meaning here, and must therefore simply happen again.
#pragma once

#include "dag/semantics/machine.h"

namespace lanefit::eval {

/// The first run records an event and takes its results as inputs. The second finds the one that
/// its own stands for, and traps if there is none. `event.results` has the types of the results,
/// and `hints` what is known of their uses. Returns the results, unless the run has stopped.
Data happen(const Step &step, Event event, ArrayRef<Hint> hints = {});

/// An unsigned number in a type that does not depend on the register that holds it.
Datum asCount(Machine &machine, const Datum &number);

} // namespace lanefit::eval
