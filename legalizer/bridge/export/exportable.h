// What of a target can be written as IR.
#pragma once

#include "lanefit/target.h"

#include "llvm/IR/DataLayout.h"

namespace lanefit::bridge {

/// The same target, less the operations that IR could only spell in wider types or not at all. A
/// pointer that the module's layout forbids to cast is a legal type of it.
Target exportable(const Target &target, const llvm::DataLayout &layout);

} // namespace lanefit::bridge
