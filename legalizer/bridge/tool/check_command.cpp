#include "legalizer/bridge/tool/check_command.h"

#include "legalizer/bridge/tool/check.h"
#include "legalizer/cli/commands.h"
#include "legalizer/cli/output.h"
#include "legalizer/cli/settings.h"
#include "legalizer/cli/solver.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/MemoryBuffer.h"

namespace lanefit::tool {
namespace {

namespace cl = llvm::cl;
using cli::Status;

/// A phase as `--phase` spells it.
std::string wordFor(Phase phase) {
  std::string word = nameOf(phase);
  std::replace(word.begin(), word.end(), ' ', '-');
  return word;
}

llvm::Expected<std::vector<Phase>> phasesNamed(llvm::ArrayRef<std::string> words) {
  std::vector<std::string> all;
  for (int phase = 0; phase <= static_cast<int>(Phase::Scheduled); ++phase)
    all.push_back(wordFor(static_cast<Phase>(phase)));
  std::vector<Phase> phases;
  for (std::string word : words) {
    std::replace(word.begin(), word.end(), ' ', '-');
    const auto found = llvm::find(all, llvm::StringRef(word).lower());
    if (found == all.end())
      return llvm::make_error<Diagnostic>("there is no phase '" + word + "'", 0, 0,
                                          "the phases are " + llvm::join(all, ", "));
    phases.push_back(static_cast<Phase>(found - all.begin()));
  }
  return phases;
}

} // namespace

struct CheckCommand::Arguments {
  explicit Arguments(cl::OptionCategory &own) : own(own) {}

  cl::OptionCategory &own;
  cl::opt<bool> check{"check", cl::desc("Check each step of LLVM's with each DAG"), cl::cat(own)};
  cl::opt<uint64_t> seed{"seed", cl::value_desc("N"), cl::cat(own),
                         cl::desc("Chooses the inputs of --check")};
  cl::opt<uint32_t> trials{"trials", cl::value_desc("N"), cl::cat(own),
                           cl::desc("How many inputs --check tries")};
  cl::opt<bool> strict{"strict", cl::desc("Make a counterexample of a difference in poison"),
                       cl::cat(own)};
  cl::list<std::string> functions{"function", cl::value_desc("NAME"), cl::cat(own),
                                  cl::desc("Check only this function; may be repeated")};
  cl::list<std::string> phases{"phase", cl::value_desc("NAME"), cl::CommaSeparated, cl::cat(own),
                               cl::desc("Check only these phases, such as type-legalized")};
  cl::opt<uint32_t> jobs{"j", cl::value_desc("N"), cl::Prefix, cl::cat(own),
                         cl::desc("How many threads check; by default one for each core")};
  cl::alias longJobs{"jobs", cl::aliasopt(jobs), cl::desc("The same as -j")};
  cl::opt<bool> replay{"replay", cl::cat(own),
                       cl::desc("Run LLVM's code for each counterexample, to confirm it")};
  cl::opt<bool> prove{"prove", cl::desc("Check, and go on to prove each pass with z3 or cvc5"),
                      cl::cat(own)};
  cl::opt<std::string> solver{"solver", cl::value_desc("PATH"), cl::cat(own),
                              cl::desc("The solver for --prove")};
  cl::opt<uint32_t> timeout{"timeout", cl::value_desc("SECONDS"), cl::init(10), cl::cat(own),
                            cl::desc("The time for each proof")};
  cl::opt<std::string> report{"report", cl::value_desc("FILE"), cl::cat(own),
                              cl::desc("Write a line of JSON for each step of --check")};
  cl::opt<std::string> keep{
      "keep", cl::value_desc("FILE"), cl::cat(own),
      cl::desc("Save both DAGs of each step that does not pass, and the target in FILE.json")};
  cl::opt<std::string> reduceTest{"reduce-test", cl::value_desc("FILE"), cl::cat(own),
                                  cl::desc("Write a script for llvm-reduce --test")};

  /// A script that succeeds on IR with a counterexample, under the same options.
  llvm::Error writeReduceTest(const Machine &machine) const {
    const auto write = [&](llvm::raw_ostream &out) {
      out << "#!/bin/sh\n";
      for (const std::string &word : machine.command)
        out << cli::shellWord(word) << ' ';
      out << "--check --seed=" << seed << " --trials=" << trials << (strict ? " --strict" : "");
      for (const std::string &phase : phases)
        out << " --phase=" << cli::shellWord(phase);
      out << " \"$1\" 2>/dev/null | grep -q '^  [^:]*: counterexample: '\n";
      return llvm::Error::success();
    };
    namespace fs = llvm::sys::fs;
    if (llvm::Error error = cli::writeFile(reduceTest, {}, write))
      return error;
    if (const auto permissions = fs::getPermissions(reduceTest); fs::is_regular_file(reduceTest))
      return llvm::errorCodeToError(
          permissions ? fs::setPermissions(reduceTest, *permissions | fs::owner_exe)
                      : permissions.getError());
    return llvm::Error::success();
  }
};

CheckCommand::CheckCommand(cl::OptionCategory &category)
    : arguments(std::make_unique<Arguments>(category)) {}

CheckCommand::~CheckCommand() = default;

bool CheckCommand::isWanted() const {
  return arguments->check || arguments->prove || arguments->replay;
}

Status CheckCommand::run(llvm::ArrayRef<std::string> inputs, const std::string &output,
                         const Machine &machine) const {
  const Arguments &given = *arguments;
  const std::string keptTarget =
      given.keep.empty() || given.keep == "-" ? "" : given.keep + ".json";
  Checking how{.proves = given.prove,
               .replays = given.replay,
               .jobs = given.jobs,
               .functions = {given.functions.begin(), given.functions.end()}};
  if (llvm::Error error =
          joinErrors(cli::requireDistinct(
                         {output, given.keep, keptTarget, given.report, given.reduceTest}, inputs),
                     phasesNamed(given.phases).moveInto(how.phases)))
    return report(std::move(error), Status::Usage);
  const CheckOptions options{
      .seed = given.seed, .trials = given.trials, .strict = given.strict, .byLLVM = true};
  ProofOptions proof{.timeout = std::chrono::seconds(given.timeout)};
  if (given.prove)
    if (llvm::Error error = cli::findSolver(given.solver).moveInto(proof.solver))
      return report(std::move(error));
  how.check = [&](const Function &before, const Function &after, const DataModel &model) {
    return given.prove ? prove(before, after, model, proof, options)
                       : lanefit::check(before, after, model, options);
  };

  cli::Output verdicts(llvm::outs());
  cli::Output kept(llvm::outs());
  cli::Output records(llvm::outs());
  if (llvm::Error error = joinErrors(joinErrors(verdicts.open(output), kept.open(given.keep)),
                                     records.open(given.report)))
    return report(std::move(error));
  how.kept = given.keep.empty() ? nullptr : &kept.stream();
  how.report = given.report.empty() ? nullptr : &records.stream();

  Checker checker(verdicts.stream(), machine, how);
  size_t failures = 0;
  for (const std::string &input : inputs) {
    const auto file = llvm::MemoryBuffer::getFileOrSTDIN(input);
    if (file && inputs.size() > 1)
      verdicts.stream() << cli::printable(input) << ":\n";
    failures += report(file ? checker.checkFile(**file)
                            : llvm::createFileError(input, file.getError())) != Status::Ok;
  }
  Status status = Status::Failed;
  if (failures == inputs.size() || report(checker.finish().moveInto(status)) != Status::Ok)
    return Status::Failed;

  llvm::Error errors = joinErrors(joinErrors(verdicts.commit(), kept.commit()), records.commit());
  if (!keptTarget.empty() && !checker.keptTarget.empty())
    errors =
        joinErrors(std::move(errors), cli::writeFile(keptTarget, {}, [&](llvm::raw_ostream &out) {
                     out << checker.keptTarget;
                     return llvm::Error::success();
                   }));
  if (!given.reduceTest.empty())
    errors = joinErrors(std::move(errors), given.writeReduceTest(machine));
  return report(std::move(errors)) != Status::Ok || failures != 0 ? Status::Failed : status;
}

} // namespace lanefit::tool
