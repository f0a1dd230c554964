// The bridge beside LLVM's whole code generator, on one module. Neither time includes reading the
// IR or writing it, and each is the best over the rounds.
#include "bench/llvm/race.h"

#include "lanefit/llvm.h"

#include "llvm/IR/LLVMContext.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/Format.h"
#include "llvm/Support/MemoryBufferRef.h"

#include <chrono>

namespace lanefit::tool {
namespace {

using Milliseconds = std::chrono::duration<double, std::milli>;

/// Gives `work` a fresh copy of the module, and lowers `best` if that took less time.
llvm::Error timeOnce(Milliseconds &best, llvm::MemoryBufferRef file,
                     llvm::function_ref<llvm::Error(llvm::Module &)> work) {
  llvm::LLVMContext context;
  llvm::Expected<std::unique_ptr<llvm::Module>> module = readIR(file, context);
  if (!module)
    return module.takeError();
  const auto start = std::chrono::steady_clock::now();
  llvm::Error error = work(**module);
  best = std::min<Milliseconds>(best, std::chrono::steady_clock::now() - start);
  return error;
}

} // namespace

llvm::Error raceProgram(llvm::raw_ostream &out, llvm::MemoryBufferRef file, const Machine &machine,
                        const Target &target, const Options &options, unsigned rounds) {
  Milliseconds theirs = Milliseconds::max();
  Milliseconds ours = Milliseconds::max();
  for (unsigned round = 0; round < rounds; ++round) {
    if (llvm::Error error = timeOnce(ours, file, [&](llvm::Module &module) {
          return legalizeModule(module, target, options);
        }))
      return error;
    if (llvm::Error error = timeOnce(
            theirs, file, [&](llvm::Module &module) { return compile(module, machine, {}); }))
      return error;
  }
  out << llvm::format("LLVM's code generator at -O%u %.1f ms  lanefit for %s %.1f ms  %.1f%%\n",
                      machine.optimization, theirs.count(), target.name().c_str(), ours.count(),
                      100 * ours / theirs);
  return llvm::Error::success();
}

} // namespace lanefit::tool
