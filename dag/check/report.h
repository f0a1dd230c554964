// The text of a counterexample, and of what a run wrote.
#pragma once

#include "dag/check/concrete.h"
#include "dag/semantics/machine.h"
#include "lanefit/check.h"

namespace lanefit::eval {

/// Each stretch of consecutive addresses that a run wrote, with its bytes as they ended.
std::vector<Binding> writtenStretches(const Machine &machine);

/// A line for each input of a first run, and for each stretch of the memory that it started with.
std::vector<std::string> describeInputs(const Machine &before, std::vector<InitialByte> memory);

/// The lines of `CheckResult::counterexample`. The frames are those of the two entry functions.
std::string describeCounterexample(const Machine &after, std::vector<InitialByte> memory,
                                   const Frame &beforeFrame, const Frame &afterFrame);

} // namespace lanefit::eval
