// Both legalizers get each block in turn, in the midst of LLVM's other passes, so that both start
// equally cold. lanefit then gets the same blocks again, one after another. A block's time is its
// best over the rounds.
#include "bench/llvm/race.h"

#include "legalizer/bridge/tool/print.h"

#include "lanefit/legalize.h"
#include "lanefit/text.h"

#include "llvm/ADT/StringExtras.h"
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

struct Source {
  const char *file;
  std::vector<const char *> sizes; ///< Each is filled into one copy of the file.
};

struct Workload {
  const char *name;
  std::vector<Source> sources;
  bool scalable = false;
};

std::vector<Workload> workloads() {
  return {{"short", {{"vectors.ll.in", {"2", "3", "4", "7", "8"}}}},
          {"long", {{"vectors.ll.in", {"17", "32", "100", "256"}}}},
          {"wide", {{"vectors.ll.in", {"1024"}}}},
          {"scalable", {{"vectors.ll.in", {"vscale x 2", "vscale x 16", "vscale x 64"}}}, true},
          {"integers", {{"integers.ll.in", {"24", "128", "200", "512"}}}},
          {"operations",
           {{"integer_operations.txt",
             {"3 x i8", "17 x i16", "5 x i24", "32 x i32", "7 x i64", "2 x i128"}},
            {"float_operations.txt", {"5 x half", "3 x float", "9 x double"}}}}};
}

/// A function for each line of a list of operations.
std::string functionsFor(llvm::StringRef operations) {
  std::string text;
  for (const llvm::StringRef line : llvm::split(operations, '\n'))
    if (line.starts_with("%"))
      text += "define void @f" + std::to_string(text.size()) +
              "(ptr %r, ptr %a, ptr %b) {\n%x = load @T, ptr %a, align 4\n"
              "%y = load @T, ptr %b, align 4\n" +
              line.str() + "\nstore @T %v, ptr %r, align 4\nret void\n}\n";
  return text;
}

/// The text for one size, which is a number, `vscale x` a number, or a number `x` a type.
std::string instantiate(llvm::StringRef text, llvm::StringRef size) {
  llvm::StringRef rest = size;
  const std::string vscale = rest.consume_front("vscale x ") ? "vscale x " : "";
  const auto [count, element] = rest.split(" x ");
  const std::string spelled = element == "half"     ? "f16"
                              : element == "float"  ? "f32"
                              : element == "double" ? "f64"
                                                    : element.str();
  const std::map<llvm::StringRef, std::string> words{
      {"@N", vscale + count.str()},
      {"@E", element.str()},
      {"@T", "<" + size.str() + ">"},
      {"@S", (vscale.empty() ? "v" : "nxv") + count.str() + spelled}};
  std::string result;
  while (!text.empty()) {
    const auto word = words.find(text.take_front(2));
    result += word == words.end() ? text.take_front().str() : word->second;
    text = text.drop_front(word == words.end() ? 1 : 2);
  }
  return result;
}

struct Times {
  Clock::duration llvm = Clock::duration::max();
  Clock::duration cold = Clock::duration::max();
  Clock::duration inARow = Clock::duration::max();
  Function input{};
};

/// How many times faster lanefit is.
struct Ratios {
  double cold = 0;
  double inARow = 0;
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
      timeBest(once.cold, [&] { outcome = legalizer.runInto(output, input->functions[0]); });
      error = std::move(*outcome);
    }
    if (error) {
      left[name] = llvm::toString(std::move(error));
      return;
    }
    Times &best = times[name];
    best.llvm = std::min(best.llvm, once.llvm);
    best.cold = std::min(best.cold, once.cold);
    best.input = std::move(input->functions[0]);
  }

  void runInARow() {
    for (Times &best : llvm::make_second_range(times))
      timeBest(best.inARow, [&] { llvm::cantFail(legalizer.runInto(output, best.input)); });
  }

  bool isEmpty() const { return times.empty() && left.empty(); }

  /// Prints a row.
  Ratios report(llvm::raw_ostream &out, const char *workload) const {
    const auto total = [&](Clock::duration Times::*time) {
      std::chrono::duration<double, std::micro> sum{};
      for (const Times &best : llvm::make_second_range(times))
        sum += best.*time;
      return sum.count();
    };
    const double theirs = total(&Times::llvm);
    const Ratios ratios{theirs / total(&Times::cold), theirs / total(&Times::inARow)};
    out << llvm::format("%-14s %-10s %3zu blocks  LLVM %8.0f us  cold %5.1f x  in a row %5.1f x\n",
                        target.name().c_str(), workload, times.size(), theirs, ratios.cold,
                        ratios.inARow);
    for (const auto &[name, reason] : left)
      out << "  left out: " << name << ": " << reason << '\n';
    return ratios;
  }

private:
  const Target &target;
  Legalizer legalizer;
  Function output;
  std::map<std::string, Times> times;
  std::map<std::string, std::string> left;
};

/// A module of IR to race on. Its label is added to the names of its blocks, which others share.
struct Course {
  std::string label;
  std::string path;
  std::string text;
};

llvm::Expected<std::vector<Course>> coursesOf(const Workload &workload) {
  std::vector<Course> courses;
  for (const Source &source : workload.sources) {
    const std::string path = std::string(LANEFIT_WORKLOADS "/") + source.file;
    const auto file = llvm::MemoryBuffer::getFile(path);
    if (!file)
      return llvm::createFileError(path, file.getError());
    const llvm::StringRef text = (*file)->getBuffer();
    const std::string functions = path.ends_with(".txt") ? functionsFor(text) : text.str();
    for (const char *size : source.sizes)
      courses.push_back({size, path, instantiate(functions, size)});
  }
  return courses;
}

llvm::Expected<Ratios> runHeat(llvm::raw_ostream &out, const Entrant &entrant, const char *name,
                               llvm::ArrayRef<Course> courses, unsigned rounds) {
  llvm::Expected<Target> target = Target::load(entrant.target);
  if (!target)
    return target.takeError();
  Heat heat(*target);
  for (unsigned round = 0; round < rounds; ++round) {
    for (const Course &course : courses)
      if (llvm::Error error = compile(llvm::MemoryBufferRef(course.text, course.path),
                                      {entrant.triple, entrant.cpu, entrant.features},
                                      [&](llvm::SelectionDAG &dag, const std::string &block,
                                          Phase phase, llvm::function_ref<void()> run) {
                                        if (phase != Phase::TypeLegalized)
                                          return run();
                                        heat.run(dag, block + " " + course.label, run);
                                      }))
        return error;
    heat.runInARow();
  }
  if (heat.isEmpty())
    return llvm::make_error<Diagnostic>("there is nothing to race: no block has an illegal type");
  return heat.report(out, name);
}

void summarize(llvm::raw_ostream &out, const char *name, llvm::ArrayRef<Ratios> rows) {
  out << llvm::format("%-10s", name);
  for (const auto &[label, ratio] :
       {std::pair("cold", &Ratios::cold), {"in a row", &Ratios::inARow}}) {
    double logarithms = 0;
    for (const Ratios &row : rows)
      logarithms += std::log(row.*ratio);
    const auto [least, most] = std::ranges::minmax(rows, {}, ratio);
    out << llvm::format("  %s %5.1f x (%4.1f to %5.1f)", label,
                        std::exp(logarithms / static_cast<double>(rows.size())), least.*ratio,
                        most.*ratio);
  }
  out << '\n';
}

} // namespace

llvm::Error race(llvm::raw_ostream &out, unsigned rounds) {
  std::string summary;
  llvm::raw_string_ostream means(summary);
  std::vector<Ratios> rows;
  for (const Workload &workload : workloads()) {
    llvm::Expected<std::vector<Course>> courses = coursesOf(workload);
    if (!courses)
      return courses.takeError();
    const size_t first = rows.size();
    for (const Entrant &entrant : Entrants)
      if (entrant.scalable || !workload.scalable)
        if (llvm::Error error = runHeat(out, entrant, workload.name, *courses, rounds)
                                    .moveInto(rows.emplace_back()))
          return error;
    summarize(means, workload.name, llvm::ArrayRef(rows).drop_front(first));
  }
  summarize(means, "all", rows);
  out << "\nTimes LLVM's speed, as geometric means over the targets:\n" << summary;
  return llvm::Error::success();
}

llvm::Error raceBlocks(llvm::raw_ostream &out, llvm::MemoryBufferRef file, llvm::StringRef target,
                       unsigned rounds) {
  const Course course{"", file.getBufferIdentifier().str(), file.getBuffer().str()};
  std::string known;
  for (const Entrant &entrant : Entrants) {
    if (target == entrant.target)
      return runHeat(out, entrant, "module", course, rounds).takeError();
    known += std::string(known.empty() ? "" : ", ") + entrant.target;
  }
  return llvm::make_error<Diagnostic>("'" + target.str() + "' is not raced", 0, 0,
                                      "the targets are " + known);
}

} // namespace lanefit::tool
