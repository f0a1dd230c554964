// The races against LLVM.
#pragma once

#include "legalizer/bridge/tool/tool.h"

namespace lanefit::tool {

/// Times both legalizers on the project's workloads, and prints a table.
llvm::Error race(llvm::raw_ostream &out, unsigned rounds);
/// The same on the blocks of a module, for one of the targets of that table.
llvm::Error raceBlocks(llvm::raw_ostream &out, llvm::MemoryBufferRef file, llvm::StringRef target,
                       unsigned rounds);
/// Times the bridge on a module, beside LLVM's whole code generator.
llvm::Error raceProgram(llvm::raw_ostream &out, llvm::MemoryBufferRef file, const Machine &machine,
                        const Target &target, const Options &options, unsigned rounds);

} // namespace lanefit::tool
