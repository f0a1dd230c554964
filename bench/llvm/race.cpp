// Both legalizers get each block in turn, in the midst of LLVM's other passes, so that both start
// equally cold. A block's time is its best over the rounds.
#include "bench/llvm/race.h"

#include "legalizer/bridge/tool/print.h"

#include "lanefit/legalize.h"
#include "lanefit/text.h"

#include "llvm/Support/Format.h"
#include "llvm/Support/MemoryBuffer.h"

#include <chrono>
#include <cmath>
#include <map>

namespace lanefit::tool {
namespace {

using Clock = std::chrono::steady_clock;

struct Entrant {
  const char *target;
  const char *triple;
  const char *cpu;
  const char *features;
  bool scalable = false;
};

constexpr std::array<Entrant, 9> Entrants = {{
    {"x86-sse2", "x86_64-linux-gnu", "x86-64", ""},
    {"x86-avx2", "x86_64-linux-gnu", "x86-64-v3", ""},
    {"x86-avx512", "x86_64-linux-gnu", "x86-64-v4", ""},
    {"aarch64-neon", "aarch64-linux-gnu", "", ""},
    {"aarch64-be", "aarch64_be-linux-gnu", "", ""},
    {"aarch64-sve", "aarch64-linux-gnu", "", "+sve,+bf16", true},
    {"riscv64-v", "riscv64-linux-gnu", "", "+m,+a,+f,+d,+zfh,+v,+zvfh", true},
    {"riscv32-im", "riscv32-unknown-elf", "", "+m"},
    {"amdgpu-gfx900", "amdgcn-amd-amdhsa", "gfx900", ""},
}};

struct Workload {
  const char *name;
  const char *file;
  std::vector<const char *> sizes; ///< Each stands for `@N` in one copy of the file.
  bool scalable = false;
};

std::vector<Workload> workloads() {
  return {{"short", "vectors.ll.in", {"2", "3", "4", "7", "8"}},
          {"long", "vectors.ll.in", {"17", "32", "100", "256"}},
          {"scalable", "vectors.ll.in", {"vscale x 2", "vscale x 16", "vscale x 64"}, true},
          {"integers", "integers.ll.in", {"24", "128", "200", "512"}}};
}

/// The file for one size: `@N` becomes the size, and `@S` its spelling in an intrinsic's name.
std::string instantiate(llvm::StringRef text, llvm::StringRef size) {
  llvm::StringRef count = size;
  const bool scalable = count.consume_front("vscale x ");
  const std::string suffix = (scalable ? "nxv" : "v") + std::string(count);
  std::string result;
  for (; !text.empty(); text = text.drop_front()) {
    if (text.consume_front("@N"))
      result += size;
    else if (text.consume_front("@S"))
      result += suffix;
    result += text.front();
  }
  return result;
}

struct Times {
  Clock::duration llvm = Clock::duration::max();
  Clock::duration lanefit = Clock::duration::max();
};

template <typename Work>
void timeBest(Clock::duration &best, Work work) {
  const Clock::time_point start = Clock::now();
  work();
  best = std::min(best, Clock::now() - start);
}

bool hasIllegalType(const Graph &graph, const Target &target) {
  for (Value value = 0; value < graph.size(); ++value)
    if (graph[value].op != Op::TargetConstant && !target.isLegal(graph.type(value)))
      return true;
  return false;
}

class Heat {
public:
  explicit Heat(const Target &target) : target(target), legalizer(target) {}

  /// Blocks with only legal types do not count, nor do those that lanefit refuses.
  void run(llvm::SelectionDAG &dag, const std::string &name, llvm::function_ref<void()> theirs) {
    std::string text;
    llvm::raw_string_ostream stream(text);
    print(stream, dag, "Optimized lowered", name);
    Times once;
    timeBest(once.llvm, theirs);
    llvm::Expected<Module> input = readModule(text, target.model());
    llvm::Error error = input.takeError();
    if (!error && !hasIllegalType(input->functions[0].blocks[0].graph, target))
      return;
    if (!error) {
      std::optional<llvm::Error> outcome;
      timeBest(once.lanefit, [&] { outcome = legalizer.runInto(output, input->functions[0]); });
      error = std::move(*outcome);
    }
    if (error) {
      left[name] = llvm::toString(std::move(error));
      return;
    }
    Times &best = times[name];
    best = {std::min(best.llvm, once.llvm), std::min(best.lanefit, once.lanefit)};
  }

  /// Prints a row, and gives the ratio.
  double report(llvm::raw_ostream &out, const char *workload) const {
    std::chrono::duration<double, std::micro> theirs{};
    std::chrono::duration<double, std::micro> ours{};
    for (const auto &[name, best] : times) {
      theirs += best.llvm;
      ours += best.lanefit;
    }
    out << llvm::format("%-14s %-9s %3zu blocks  LLVM %8.0f us  lanefit %7.0f us  %5.1f x\n",
                        target.name().c_str(), workload, times.size(), theirs.count(), ours.count(),
                        theirs / ours);
    for (const auto &[name, reason] : left)
      out << "  left out: " << name << ": " << reason << '\n';
    return theirs / ours;
  }

private:
  const Target &target;
  Legalizer legalizer;
  Function output;
  std::map<std::string, Times> times;
  std::map<std::string, std::string> left;
};

llvm::Expected<double> runHeat(llvm::raw_ostream &out, const Entrant &entrant,
                               const Workload &workload, unsigned rounds) {
  const std::string path = std::string(LANEFIT_WORKLOADS "/") + workload.file;
  const auto file = llvm::MemoryBuffer::getFile(path);
  if (!file)
    return llvm::createFileError(path, file.getError());
  llvm::Expected<Target> target = Target::load(entrant.target);
  if (!target)
    return target.takeError();
  Heat heat(*target);
  for (unsigned round = 0; round < rounds; ++round)
    for (const char *size : workload.sizes)
      if (llvm::Error error =
              compile(llvm::MemoryBufferRef(instantiate((*file)->getBuffer(), size), path),
                      {entrant.triple, entrant.cpu, entrant.features},
                      [&](llvm::SelectionDAG &dag, const std::string &block, Phase phase,
                          llvm::function_ref<void()> run) {
                        if (phase != Phase::TypeLegalized)
                          return run();
                        heat.run(dag, block + " " + size, run);
                      }))
        return error;
  return heat.report(out, workload.name);
}

} // namespace

llvm::Error race(llvm::raw_ostream &out, unsigned rounds) {
  double logarithms = 0;
  unsigned rows = 0;
  for (const Workload &workload : workloads())
    for (const Entrant &entrant : Entrants) {
      if (workload.scalable && !entrant.scalable)
        continue;
      llvm::Expected<double> ratio = runHeat(out, entrant, workload, rounds);
      if (!ratio)
        return ratio.takeError();
      logarithms += std::log(*ratio);
      ++rows;
    }
  out << llvm::format("%.1f x LLVM's speed (geometric mean)\n", std::exp(logarithms / rows));
  return llvm::Error::success();
}

} // namespace lanefit::tool
