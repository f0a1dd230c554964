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

cl::OptionCategory category("Property tests");
cl::list<std::string> opcodes("op", cl::desc("Only these opcodes; each is a regular expression"),
                              cl::CommaSeparated, cl::cat(category));
cl::list<std::string> shapes("shape", cl::desc("Only these shapes, such as cast or memory"),
                             cl::CommaSeparated, cl::cat(category));
cl::list<std::string> types("type",
                            cl::desc("Sweep only these types; each is a type, or a regular "
                                     "expression over the usual ones"),
                            cl::CommaSeparated, cl::cat(category));
cl::list<std::string> targets("target", cl::desc("Only these targets: names, files or 'random'"),
                              cl::CommaSeparated, cl::cat(category));
cl::opt<std::string> seeds("seeds", cl::desc("A seed N, or a range N-M"), cl::cat(category));
cl::opt<bool> isLong("long", cl::desc("Run many more seeds"), cl::cat(category));
cl::opt<bool> plain("plain", cl::desc("Sweep with parameters and results only"), cl::cat(category));
cl::opt<bool> verbose("verbose", cl::desc("Print each case before it runs, and catch no crash"),
                      cl::cat(category));
cl::opt<uint32_t> trials("trials", cl::desc("Inputs for each check"), cl::init(8),
                         cl::cat(category));
cl::opt<uint32_t> shown("show", cl::desc("How many kinds of failure to reduce and print"),
                        cl::init(3), cl::cat(category));
cl::opt<uint32_t> threads("j", cl::desc("Threads; the default is one for each core"), cl::Prefix,
                          cl::cat(category));

Settings current;

bool isChosen(const Form &form) {
  const auto matches = [&](const std::string &pattern) {
    return llvm::Regex("^(" + pattern + ")$", llvm::Regex::IgnoreCase).match(form.name);
  };
  return (opcodes.empty() || llvm::any_of(opcodes, matches)) &&
         (shapes.empty() || llvm::is_contained(shapes, name(info(form.op).shape)));
}

std::optional<SeedRange> parseSeeds(llvm::StringRef text) {
  const auto [first, last] = text.split('-');
  SeedRange range;
  if (first.getAsInteger(10, range.first) ||
      (last.empty() ? first : last).getAsInteger(10, range.last) || range.last < range.first)
    return std::nullopt;
  return range;
}

bool readSettings() {
  current = {.targets = targets,
             .types = types,
             .seeds = parseSeeds(seeds),
             .isLong = isLong,
             .plain = plain,
             .verbose = verbose,
             .trials = trials,
             .shown = shown,
             .threads = threads != 0 ? threads : std::thread::hardware_concurrency()};
  llvm::copy_if(sweptForms(), std::back_inserter(current.forms), isChosen);
  for (const std::string &pattern : opcodes)
    current.opcodeOptions += " --op='" + pattern + "'";
  for (const std::string &shape : shapes)
    current.opcodeOptions += " --shape=" + shape;
  if (current.targets.empty()) {
    current.targets = Target::builtins();
    current.targets.emplace_back("random");
  }
  if (current.forms.empty())
    llvm::errs() << "error: no opcode matches\n";
  else if (!seeds.empty() && !current.seeds)
    llvm::errs() << "error: --seeds takes N or N-M\n";
  else
    return true;
  return false;
}

} // namespace

const Settings &settings() { return current; }

} // namespace lanefit::property

int main(int argc, char **argv) {
  using namespace lanefit::property;
  testing::InitGoogleTest(&argc, argv);
  llvm::cl::HideUnrelatedOptions(category);
  if (!llvm::cl::ParseCommandLineOptions(argc, argv, "", &llvm::errs()) || !readSettings())
    return 2;
  if (!settings().verbose)
    catchCrashes();
  return RUN_ALL_TESTS();
}
