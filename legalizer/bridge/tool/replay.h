// `--replay`: running the code that LLVM makes of a function, beside the interpreter.
#pragma once

#include "legalizer/bridge/tool/tool.h"

#include "llvm/Support/MemoryBufferRef.h"

namespace lanefit::tool {

/// One line that starts with `confirmed` if the code goes wrong on some input, and otherwise with
/// `not confirmed` and the reason.
std::string replay(llvm::MemoryBufferRef file, const std::string &function, const Machine &machine,
                   uint32_t vscale);

/// Calls of one function with what each must do, as the script that data/replay/driver.c reads.
struct Trials {
  /// The function takes each argument from memory, and leaves each result there, this far apart.
  static constexpr uint64_t Spacing = 0x1000;
  // These lie below 2 GB, where any code model reaches them, and more than 1 GB past the driver's
  // data, since Linux puts the heap at a random place in that gigabyte.
  static constexpr uint64_t Arguments = 0x54000000;
  static constexpr uint64_t Results = 0x58000000;
  static constexpr uint64_t Globals = 0x50000000;

  std::string script;
  std::vector<std::string> inputs; ///< Of each call, for people.
};

/// A variable that lies at an address of lanefit's choice.
struct PlacedGlobal {
  std::string name;
  uint64_t address;
  std::vector<uint8_t> constant{}; ///< Its bytes, if they never change.
};

/// Chooses inputs as the checker does, and keeps those on which the function is defined.
llvm::Expected<Trials> makeTrials(const Function &function, const Module &module,
                                  const DataModel &model, llvm::ArrayRef<PlacedGlobal> globals,
                                  uint32_t vscale);
/// Links the driver with an object file that defines `lanefit_call`, and runs the trials natively
/// or under qemu. Gives the difference that it finds; an empty text if there is none.
llvm::Expected<std::string> runTrials(const Trials &trials, const std::string &object,
                                      llvm::ArrayRef<PlacedGlobal> globals,
                                      const std::string &triple, uint32_t vscale);

} // namespace lanefit::tool
