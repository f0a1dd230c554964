// Targets that come from LLVM's own back ends. The program and the plugin share this; the library
// does not, since it links no code generator.
#pragma once

#include "lanefit/target.h"

#include "llvm/Support/JSON.h"

namespace llvm {
class Function;
class Module;
class TargetMachine;
} // namespace llvm

namespace lanefit::subtarget {

/// The keys of a target file for the subtarget that a function is compiled for.
llvm::Expected<llvm::json::Object> describe(const llvm::TargetMachine &machine,
                                            const llvm::Function &function);
/// Writes a target file, with one line for each key and for each rule.
void write(llvm::raw_ostream &out, const llvm::json::Object &description);

/// The back end for a triple, with its default options. It must have been registered.
llvm::Expected<std::unique_ptr<llvm::TargetMachine>> machineFor(llvm::StringRef triple);
/// The target for a module. Where its functions differ, it is that of the one with the most types,
/// so that the intrinsics of each keep their types.
llvm::Expected<Target> targetOf(const llvm::Module &module, const llvm::TargetMachine &machine);

} // namespace lanefit::subtarget
