#include "lanefit/target.h"
#include "tests/property/cases.h"
#include "tests/property/crash_guard.h"
#include "tests/property/settings.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/Regex.h"

#include <gtest/gtest.h>

#include <thread>

namespace lanefit::property {
namespace {

namespace cl = llvm::cl;

struct CommandLine {
  using List = cl::list<std::string>;

  cl::OptionCategory category{"Property tests"};
  cl::cat ours{category};
  List opcodes{"op", cl::desc("Only these opcodes, as regular expressions"), cl::CommaSeparated,
               ours};
  List shapes{"shape", cl::desc("Only these shapes, such as cast"), cl::CommaSeparated, ours};
  List types{"type", cl::desc("Sweep only these types or patterns"), cl::CommaSeparated, ours};
  List targets{"target", cl::desc("Only these names, files, 'random' or 'odd'"), cl::CommaSeparated,
               ours};
  cl::opt<std::string> seeds{"seeds", cl::desc("A seed N, or a range N-M"), ours};
  cl::opt<uint32_t> unrollLimit{"unroll-limit", cl::desc("Always this limit; 0 for none"), ours};
  cl::opt<uint32_t> vscale{"vscale", cl::desc("Always this known vscale; 0 for none"), ours};
  cl::opt<bool> isLong{"long", cl::desc("Run many more seeds"), ours};
  cl::opt<bool> plain{"plain", cl::desc("Sweep with parameters and results only"), ours};
  cl::opt<bool> verbose{"verbose", cl::desc("Print each case first, and catch no crash"), ours};
  cl::opt<uint32_t> trials{"trials", cl::desc("Inputs for each check"), cl::init(8), ours};
  cl::opt<uint32_t> shown{"show", cl::desc("Kinds of failure to reduce"), cl::init(3), ours};
  cl::opt<uint32_t> threads{"j", cl::desc("Threads; one for each core if zero"), cl::Prefix, ours};

  bool chooses(const Form &form) const {
    const auto matches = [&](const std::string &pattern) {
      return llvm::Regex("^(" + pattern + ")$", llvm::Regex::IgnoreCase).match(form.name);
    };
    return (opcodes.empty() || llvm::any_of(opcodes, matches)) &&
           (shapes.empty() || llvm::is_contained(shapes, name(info(form.op).shape)));
  }
};

std::optional<SeedRange> parseSeeds(llvm::StringRef text) {
  const auto [first, last] = text.split('-');
  SeedRange range;
  if (first.getAsInteger(10, range.first) ||
      (last.empty() ? first : last).getAsInteger(10, range.last) || range.last < range.first)
    return std::nullopt;
  return range;
}

std::optional<uint32_t> ifGiven(const cl::opt<uint32_t> &option) {
  return option.getNumOccurrences() > 0 ? std::optional<uint32_t>(option) : std::nullopt;
}

Settings settingsOf(CommandLine &line) {
  Settings chosen{.targets = line.targets,
                  .types = line.types,
                  .seeds = parseSeeds(line.seeds),
                  .unrollLimit = ifGiven(line.unrollLimit),
                  .vscale = ifGiven(line.vscale),
                  .isLong = line.isLong,
                  .plain = line.plain,
                  .verbose = line.verbose,
                  .trials = line.trials,
                  .shown = line.shown,
                  .threads =
                      line.threads != 0 ? line.threads : std::thread::hardware_concurrency()};
  llvm::copy_if(sweptForms(), std::back_inserter(chosen.forms),
                [&](const Form &form) { return line.chooses(form); });
  for (const std::string &pattern : line.opcodes)
    chosen.opcodeOptions += " --op='" + pattern + "'";
  for (const std::string &shape : line.shapes)
    chosen.opcodeOptions += " --shape=" + shape;
  if (chosen.plain)
    chosen.caseOptions += " --plain";
  if (chosen.unrollLimit)
    chosen.caseOptions += " --unroll-limit=" + std::to_string(*chosen.unrollLimit);
  if (chosen.vscale)
    chosen.caseOptions += " --vscale=" + std::to_string(*chosen.vscale);
  if (chosen.targets.empty()) {
    chosen.targets = Target::builtins();
    chosen.targets.insert(chosen.targets.end(), {"random", "odd"});
  }
  return chosen;
}

const Settings *current = nullptr;

int run(int argc, char **argv) {
  testing::InitGoogleTest(&argc, argv);
  CommandLine line;
  cl::HideUnrelatedOptions(line.category);
  if (!cl::ParseCommandLineOptions(argc, argv, "", &llvm::errs()))
    return 2;
  const Settings chosen = settingsOf(line);
  if (chosen.forms.empty() || (!line.seeds.empty() && !chosen.seeds)) {
    llvm::errs() << "error: "
                 << (chosen.forms.empty() ? "no opcode matches" : "--seeds takes N or N-M") << "\n";
    return 2;
  }
  current = &chosen;
  if (!chosen.verbose)
    catchCrashes();
  return RUN_ALL_TESTS();
}

} // namespace

const Settings &settings() { return *current; }

} // namespace lanefit::property

int main(int argc, char **argv) { return lanefit::property::run(argc, argv); }
