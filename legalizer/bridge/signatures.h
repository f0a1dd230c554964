// Functions and calls that take and give parts.
#pragma once

#include "legalizer/bridge/export/crossings.h"
#include "legalizer/bridge/reports.h"

#include "llvm/ADT/DenseSet.h"

namespace lanefit::bridge {

/// Gives legal signatures to the functions that no outsider can call, and to all functions and
/// calls if the target says so. What the `refused` functions are, and what they call, stays.
void legalizeSignatures(llvm::Module &module, Legality &legality, Crossings &crossings,
                        const llvm::DenseSet<const llvm::Function *> &refused, Reports &reports);

} // namespace lanefit::bridge
