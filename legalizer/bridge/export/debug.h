// The debug records that say where variables are.
#pragma once

#include "lanefit/target.h"

#include "llvm/IR/DataLayout.h"
#include "llvm/IR/Value.h"

namespace lanefit::bridge {

/// Points the records of a value at its parts, of which any may be null. The records that cannot
/// follow stay with the value. Before LLVM 19 all do.
void describeInParts(llvm::Value &old, llvm::ArrayRef<Part> parts,
                     llvm::ArrayRef<llvm::Value *> values, const llvm::DataLayout &layout);

} // namespace lanefit::bridge
