// The races against LLVM.
#pragma once

#include "legalizer/bridge/tool/tool.h"

namespace lanefit::tool {

/// Times both legalizers on the project's workloads, and prints a table.
llvm::Error race(llvm::raw_ostream &out, unsigned rounds);
/// Times the bridge on a module, beside LLVM's whole code generator.
llvm::Error raceProgram(llvm::raw_ostream &out, llvm::MemoryBufferRef file, const Machine &machine,
                        const Target &target, const Options &options, unsigned rounds);

} // namespace lanefit::tool
