// `--check`: each DAG after each of LLVM's phases, held against itself before that phase.
#include "legalizer/bridge/tool/check.h"

#include "legalizer/bridge/tool/replay.h"
#include "legalizer/bridge/tool/routine_calls.h"
#include "legalizer/cli/commands.h"
#include "legalizer/cli/process.h"

#include "llvm/ADT/SmallPtrSet.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/ErrorHandling.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/JSON.h"
#include "llvm/Support/MemoryBufferRef.h"
#include "llvm/Target/TargetMachine.h"

#include <atomic>

namespace lanefit::tool {
namespace {

/// Blocks wait until there are enough to keep all threads busy.
constexpr size_t BlocksPerThread = 64;
/// qemu has no longer vectors.
constexpr uint32_t MostRunnableVScale = 16;

/// Stops LLVM where a phase goes on making nodes, before that takes all of the machine's memory.
struct NodeBudget : llvm::SelectionDAG::DAGUpdateListener {
  NodeBudget(llvm::SelectionDAG &dag, Phase phase)
      : DAGUpdateListener(dag), phase(phase), most(1'000'000 + (100 * dag.allnodes_size())) {}
  void NodeInserted(llvm::SDNode * /*node*/) override {
    if (++made > most)
      llvm::report_fatal_error(llvm::Twine("the phase '") + nameOf(phase) + "' makes more than " +
                                   llvm::Twine(most) + " nodes, and may never end",
                               /*gen_crash_diag=*/false);
  }
  Phase phase;
  uint64_t most;
  uint64_t made = 0;
};

/// Stops LLVM where a phase goes round without making nodes. A usual one takes microseconds a node.
void runInTime(const llvm::SelectionDAG &dag, Phase phase, llvm::function_ref<void()> run) {
  const std::chrono::seconds limit(20 + (dag.allnodes_size() / 100));
  runAtMost(limit,
            llvm::formatv("the phase '{0}' takes more than {1} seconds, and may never end",
                          nameOf(phase), limit.count()),
            run);
}

/// Gives each value the number that the file calls it by, since LLVM's passes would renumber them.
void nameValues(llvm::Module &module) {
  for (llvm::Function &function : module) {
    unsigned number = 0;
    const auto name = [&](llvm::Value &value) {
      if (!value.hasName() && !value.getType()->isVoidTy())
        value.setName(llvm::Twine(number++));
    };
    llvm::for_each(function.args(), name);
    for (llvm::BasicBlock &block : function) {
      name(block);
      llvm::for_each(block, name);
    }
  }
}

} // namespace

llvm::Error Checker::checkFile(llvm::MemoryBufferRef source) {
  file = source;
  llvm::LLVMContext context;
  std::unique_ptr<llvm::Module> module;
  if (llvm::Error error = readIR(file, context).moveInto(module))
    return error;
  nameValues(*module);
  functionsDone = 0;
  functionCount = llvm::count_if(*module, [](const llvm::Function &f) { return !f.empty(); });

  bool sawBlock = false;
  Capture capture(how, [&](CapturedBlock block) {
    sawBlock = true;
    waiting.push_back(std::move(block));
    if (waiting.size() >= BlocksPerThread * cli::threadCount(how.jobs))
      judgeWaiting();
  });
  const uint64_t earlierStops = stops;
  if (llvm::Error error = captureAll(*module, capture))
    return error;
  if (!capture.problem.empty())
    return llvm::make_error<Diagnostic>("the subtarget cannot be described: " + capture.problem);
  if (!sawBlock && how.functions.empty() && stops == earlierStops)
    return llvm::make_error<Diagnostic>(file.getBufferIdentifier().str() +
                                        " defines no function for which LLVM makes a DAG");
  for (const Subtarget &subtarget : capture.subtargets)
    judgeSelection(subtarget);
  return llvm::Error::success();
}

/// Where LLVM stops, it is started again without the functions that it has come to.
llvm::Error Checker::captureAll(llvm::Module &module, Capture &capture) {
  std::unique_ptr<llvm::TargetMachine> generator;
  if (llvm::Error error = prepare(module, machine).moveInto(generator))
    return error;
  llvm::SmallPtrSet<const llvm::Function *, 16> reached;
  const auto observe = [&](llvm::SelectionDAG &dag, const std::string &block, Phase phase,
                           llvm::function_ref<void()> run) {
    reached.insert(lastSelected());
    const NodeBudget budget(dag, phase);
    capture.observe(dag, block, phase, [&] { runInTime(dag, phase, run); });
  };
  for (;;) {
    std::optional<llvm::Error> ending;
    const std::optional<std::string> reason =
        survive([&] { ending.emplace(compile(module, *generator, observe)); });
    // Even the block at which LLVM stops is judged, since a wrong step may be the cause.
    stopWatchingCalls();
    capture.finish();
    judgeWaiting();
    if (!reason)
      return std::move(*ending);
    announceStop(lastSelected(), *reason);
    if (lastSelected() == nullptr)
      return llvm::Error::success();
    reached.insert(lastSelected());
    for (llvm::Function &function : module)
      if (reached.erase(&function))
        function.deleteBody();
  }
}

void Checker::announceStop(const llvm::Function *function, const std::string &reason) {
  const std::string name = function != nullptr ? function->getName().str() : "";
  if (function != nullptr && !how.wants(name))
    return;
  ++stops;
  functionsSeen.insert(name);
  progress.wipe();
  const std::string place =
      function != nullptr ? "after it starts on '" + name + "'"
                          : "before the next function, so the rest of the file is not checked";
  // Only the first line is kept, since "Cannot select" goes on to print a whole DAG.
  report(llvm::make_error<Diagnostic>(cli::printable(file.getBufferIdentifier().str() +
                                                     ": LLVM stops " + place + ": " +
                                                     reason.substr(0, reason.find('\n')))));
}

void Checker::judgeWaiting() {
  std::vector<JudgedBlock> judged(waiting.size());
  std::atomic<size_t> next = 0;
  cli::onThreads(std::min(cli::threadCount(how.jobs), waiting.size()), [&](size_t) {
    for (size_t i = next++; i < waiting.size(); i = next++)
      judged[i] = judge(waiting[i], how);
  });
  progress.wipe();
  for (const auto &[block, verdicts] : llvm::zip(waiting, judged)) {
    functionsDone += functionsSeen.insert(block.function).second ? 1 : 0;
    out << cli::printable(block.name) << '\n';
    for (const Judgement &judgement : verdicts.steps)
      announce(judgement, block.function, block.name, *block.subtarget);
    if (!verdicts.sizes.empty())
      out << "  nodes: " << verdicts.sizes << '\n';
  }
  out.flush();
  waiting.clear();
  progress.show(functionsDone, functionCount);
}

/// Judges the conversions that reached the selector, where it makes one from others.
void Checker::judgeSelection(const Subtarget &subtarget) {
  progress.wipe();
  for (const Composition &composition : subtarget.conversions.decompose(machine))
    if (const std::optional<Judgement> judgement = judge(composition, subtarget.model, how)) {
      out << composition.whole.str() << '\n';
      announce(*judgement, subtarget.conversions.functionWith(composition.whole),
               composition.whole.str(), subtarget);
    }
}

void Checker::announce(const Judgement &judgement, const std::string &function,
                       const std::string &block, const Subtarget &subtarget) {
  ++findings[judgement.finding];
  out << "  " << judgement.step << ": " << nameOf(judgement.finding)
      << (judgement.reason.empty() ? "" : ": ") << cli::printable(judgement.reason) << '\n';
  std::string replayed;
  if (judgement.finding == Finding::Counterexample) {
    Cause &cause = causes[judgement.cause];
    if (cause.count++ != 0)
      out << "    like the one in " << cli::printable(cause.first) << '\n';
    else
      cause.first = block + " of " + file.getBufferIdentifier().str();
    for (const std::string &line :
         cause.count == 1 ? judgement.details : std::vector<std::string>())
      out << "    " << cli::printable(line) << '\n';
    if (how.replays) {
      out.flush();
      replayed = replay(
          file, function, machine,
          std::max(std::min(judgement.vscale, MostRunnableVScale), subtarget.model.minVScale));
      out << "    replay: " << cli::printable(replayed) << '\n';
    }
  }
  if (how.kept != nullptr && !judgement.dags.empty()) {
    *how.kept << judgement.dags;
    if (keptTarget.empty())
      keptTarget = subtarget.json;
  }
  if (how.report == nullptr)
    return;
  llvm::json::Object record{{"file", cli::validUtf8(file.getBufferIdentifier())},
                            {"function", cli::validUtf8(function)},
                            {"block", cli::validUtf8(block)},
                            {"phase", judgement.step},
                            {"verdict", nameOf(judgement.finding)},
                            {"message", cli::validUtf8(judgement.reason)}};
  if (!judgement.cause.empty())
    record["cause"] = judgement.cause;
  if (!replayed.empty())
    record["replay"] = cli::validUtf8(replayed);
  *how.report << llvm::json::Value(std::move(record)) << '\n';
}

llvm::Expected<cli::Status> Checker::finish() {
  progress.wipe();
  for (const std::string &name : how.functions)
    if (!functionsSeen.contains(name))
      return llvm::make_error<Diagnostic>("LLVM makes no DAG for a function named '" + name + "'");
  if (findings[Finding::Counterexample] > 1)
    for (const auto &[name, cause] : causes)
      out << cause.count << " like the one in " << cli::printable(cause.first) << ", " << name
          << '\n';
  uint64_t steps = 0;
  for (const auto &[finding, count] : findings)
    steps += count;
  out << "checked " << steps << " steps: ";
  if (how.proves)
    out << findings[Finding::Proved] << " proved, ";
  out << findings[Finding::Pass] << " passed, " << findings[Finding::Poison] << " poison only, "
      << findings[Finding::Counterexample] << " counterexamples, " << findings[Finding::Undecided]
      << " undecided, " << findings[Finding::OutOfReach] << " out of reach"
      << (stops != 0 ? "; LLVM stopped " + cli::counted(stops, "time") : "") << '\n';
  if (findings[Finding::Counterexample] != 0 || stops != 0)
    return cli::Status::Failed;
  return findings[Finding::Undecided] != 0 ? cli::Status::Undecided : cli::Status::Ok;
}

} // namespace lanefit::tool
