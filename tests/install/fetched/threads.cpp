// Many threads share one target and one input, and must all get the same output.
#include <lanefit/check.h>
#include <lanefit/legalize.h>
#include <lanefit/text.h>

#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/MemoryBuffer.h>

#include <latch>
#include <thread>

using namespace lanefit;

namespace {

constexpr int Threads = 6;

/// Uses every part of the library that takes a target, and sums up what it gave.
std::string work(const Target &target, llvm::StringRef text, const Module &shared) {
  const llvm::ExitOnError orExit("error: ");
  std::string result;
  llvm::raw_string_ostream out(result);
  Legalizer legalizer(target);
  writeText(out, orExit(legalizer.run(orExit(readModule(text, target.model())))), target.model());
  const Module legal = orExit(legalizer.run(shared));
  for (size_t i = 0; i < legal.functions.size(); ++i)
    out << name(check(shared.functions[i], legal.functions[i], target.model(),
                      {.trials = 2, .stepLimit = 200}, &shared, &legal)
                    .verdict);
  out << orExit(target.parts(Type::vector(Type::integer(24), 7))).size();
  return result;
}

} // namespace

int main(int argc, char **argv) {
  const llvm::ExitOnError orExit("error: ");
  const auto file = orExit(llvm::errorOrToExpected(llvm::MemoryBuffer::getFile(argv[argc - 1])));
  for (const char *name : {"dsp64", "aarch64-sve"}) {
    const Target target = orExit(Target::load(name));
    const Module input = orExit(readModule(file->getBuffer(), target.model()));
    std::vector<std::string> results(Threads);
    std::vector<std::thread> threads;
    std::latch start(Threads);
    for (std::string &result : results)
      threads.emplace_back([&] {
        start.arrive_and_wait();
        result = work(target, file->getBuffer(), input);
      });
    for (std::thread &thread : threads)
      thread.join();
    if (llvm::count(results, work(target, file->getBuffer(), input)) != Threads) {
      llvm::errs() << "the threads disagree on " << name << "\n";
      return 1;
    }
  }
  return 0;
}
