// Lets a run of many cases go on, and name the case, when one of them crashes.
#pragma once

#include "llvm/ADT/STLFunctionalExtras.h"

namespace lanefit::property {

/// Makes `survives` catch failed assertions, bad accesses and stack overflows from now on.
void catchCrashes();

/// Runs `work`, and tells whether it came back. If not, what it held is leaked.
bool survives(llvm::function_ref<void()> work);

} // namespace lanefit::property
