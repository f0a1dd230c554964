#include "legalizer/bridge/tool/check_command.h"

#include "legalizer/cli/output.h"
#include "legalizer/cli/solver.h"

#include "llvm/Support/MemoryBuffer.h"

namespace lanefit::tool {

namespace cl = llvm::cl;
using cli::Status;

struct CheckCommand::Arguments {
  explicit Arguments(cl::OptionCategory &own) : own(own) {}

  cl::OptionCategory &own;
  cl::opt<bool> check{"check", cl::desc("Check each step of LLVM's with each DAG"), cl::cat(own)};
  cl::opt<uint64_t> seed{"seed", cl::value_desc("N"), cl::cat(own),
                         cl::desc("Chooses the inputs of --check")};
  cl::opt<uint32_t> trials{"trials", cl::value_desc("N"), cl::cat(own),
                           cl::desc("How many inputs --check tries")};
  cl::opt<bool> prove{"prove", cl::desc("Check, and go on to prove each pass with z3 or cvc5"),
                      cl::cat(own)};
  cl::opt<std::string> solver{"solver", cl::value_desc("PATH"), cl::cat(own),
                              cl::desc("The solver for --prove")};
  cl::opt<uint32_t> timeout{"timeout", cl::value_desc("SECONDS"), cl::init(10), cl::cat(own),
                            cl::desc("The time for each proof")};
  cl::opt<std::string> keep{"keep", cl::value_desc("FILE.dag"), cl::cat(own),
                            cl::desc("Save both DAGs of each step that does not pass --check")};
};

CheckCommand::CheckCommand(cl::OptionCategory &category)
    : arguments(std::make_unique<Arguments>(category)) {}

CheckCommand::~CheckCommand() = default;

bool CheckCommand::isWanted() const { return arguments->check || arguments->prove; }

Status CheckCommand::run(llvm::ArrayRef<std::string> inputs, const std::string &output,
                         const Machine &machine) const {
  if (inputs.size() > 1)
    return report(llvm::make_error<Diagnostic>("give only one file"), Status::Usage);
  if (llvm::Error error = cli::requireDistinct({output, arguments->keep}, inputs))
    return report(std::move(error), Status::Usage);
  const auto file = llvm::MemoryBuffer::getFileOrSTDIN(inputs[0]);
  if (!file)
    return report(llvm::createFileError(inputs[0], file.getError()));
  CheckOptions options;
  options.seed = arguments->seed;
  options.trials = arguments->trials;
  ProofOptions proof;
  proof.timeout = std::chrono::seconds(arguments->timeout);
  if (arguments->prove)
    if (llvm::Error error = cli::findSolver(arguments->solver).moveInto(proof.solver))
      return report(std::move(error));
  const auto judge = [&](const Function &before, const Function &after, const DataModel &model) {
    return arguments->prove ? prove(before, after, model, proof, options)
                            : lanefit::check(before, after, model, options);
  };
  Checking how{judge, arguments->prove};
  Verdict worst = Verdict::Pass;
  const auto check = [&](llvm::raw_ostream &out) {
    return checkFile(out, **file, machine, how).moveInto(worst);
  };
  const auto checkAndKeep = [&](llvm::raw_ostream &kept) {
    how.kept = &kept;
    return cli::writeFile(output, {}, check);
  };
  if (llvm::Error error = arguments->keep.empty()
                              ? cli::writeFile(output, {}, check)
                              : cli::writeFile(arguments->keep, {}, checkAndKeep))
    return report(std::move(error));
  return worst == Verdict::Counterexample ? Status::Failed
         : worst == Verdict::Undecided    ? Status::Undecided
                                          : Status::Ok;
}

} // namespace lanefit::tool
