#include "dag/control.h"
#include "legalizer/cli/explain.h"
#include "legalizer/cli/outcome.h"
#include "legalizer/cli/process.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/PrettyStackTrace.h"

#include <atomic>
#include <chrono>
#include <set>

namespace lanefit::cli {
namespace {

using Clock = std::chrono::steady_clock;

/// What one thread works with.
struct Worker {
  Legalizer legalizer;
  /// The input's module with its private functions; null until the first job of each input.
  const Module *callees = nullptr;
};

/// The work on one function. Its memory serves one function after another.
struct Job {
  Outcome outcome;
  std::optional<Diagnostic> refusal;
  Function after;
  Trace trace;
  std::string text; ///< The output, if it has to wait for its turn.
};

class LegalizeCommand {
public:
  explicit LegalizeCommand(Invocation &call)
      : call(call), settings(call.settings), filter(settings.functions), output(call.console),
        ledger(call, call.console.err, "legalize") {}

  Status run();

private:
  void legalizeFile(const std::string &path);
  void legalizeBatch(const Input &input, llvm::ArrayRef<size_t> batch);
  void legalizeOne(Worker &worker, const Input &input, size_t index, Job &job,
                   llvm::raw_ostream &out) const;
  void legalizePrivate(const Input &input, Module &results, std::vector<Outcome> &outcomes);
  void write(const Module &callees, const Function &before, const Job &job,
             llvm::raw_ostream &out) const;
  void account(const Input &input, Job &job, Module &results);
  void declare(const Input &input, Job &job);
  llvm::Error finishOutput();

  Invocation &call;
  const Settings &settings;
  std::vector<Worker> workers;
  std::vector<Job> jobs;
  FunctionFilter filter;
  Output output;
  Ledger ledger;
  Statistics statistics;
  std::set<size_t> privateCallees; // Those that the output of this input calls.
  uint64_t written = 0;
  bool leftOut = false; // The options chose only a part of some input.
};

Status LegalizeCommand::run() {
  if (replacesAny(settings.output, settings.targets))
    return wrongUsage(call.console, "the output would replace the target file");
  if (const Status status = ledger.open(); status != Status::Ok)
    return status;
  if (llvm::Error error = output.open(settings.output))
    return complain(call.console, std::move(error));
  workers.push_back({Legalizer(call.target(), settings.legalize)});
  for (const std::string &path : settings.operands)
    if (!output.broken())
      legalizeFile(path);
  if (!output.broken() && !filter.allUsed(call.console))
    ledger.fail();
  if (llvm::Error error = finishOutput()) {
    complain(call.console, std::move(error));
    ledger.fail();
  }
  if (settings.stats)
    statistics.print(call.console.err);
  return ledger.close();
}

/// Output that lacks a part of the input must not replace the only copy of that, and after a
/// failure, output that holds nothing replaces nothing.
llvm::Error LegalizeCommand::finishOutput() {
  if (ledger.anyFailed() && written == 0)
    return llvm::Error::success();
  if ((ledger.anyFailed() || leftOut) && replacesAny(settings.output, settings.operands))
    return llvm::make_error<Diagnostic>(
        "'" + settings.output + "' is also an input, and is left as it was", 0, 0,
        leftOut ? "it would lose what --function or --phase leaves out; write to another file"
                : "");
  return output.commit();
}

void LegalizeCommand::legalizeFile(const std::string &path) {
  const std::optional<Input> input = Input::read(path, call);
  const std::vector<size_t> inPhase =
      input ? input->inPhase(settings.phase) : std::vector<size_t>();
  if (!input || (inPhase.empty() && !input->document.status.empty()))
    return ledger.fail();
  const Module &module = input->document.module;
  const std::vector<size_t> chosen = input->calls.withCallees(filter.apply(*input, inPhase));
  leftOut |= chosen.size() < (settings.phase.empty() ? inPhase.size() : module.functions.size());
  const std::vector<bool> isCalled = input->calls.calledBy(chosen);

  if (settings.format == "json")
    writeDataJson(output.stream(), module);
  else if (settings.format != "dot")
    writeDataText(output.stream(), module);

  Module results = settings.verify ? module.withoutFunctions() : Module();
  results.functions.resize(settings.verify ? module.functions.size() : 0);
  for (Worker &worker : workers)
    worker.callees = nullptr;
  std::vector<Outcome> outcomes;
  std::vector<bool> broken(module.functions.size());
  // Threads take functions by the batch, which bounds the output that waits in memory.
  constexpr size_t BatchPerThread = 256;
  const size_t batchSize = settings.jobs > 1 ? threadCount(settings.jobs) * BatchPerThread : 1;
  for (size_t first = 0; first < chosen.size(); first += batchSize) {
    if (output.broken())
      return;
    const auto batch = llvm::ArrayRef(chosen).drop_front(first).take_front(batchSize);
    legalizeBatch(*input, batch);
    for (Job &job : llvm::MutableArrayRef(jobs).take_front(batch.size())) {
      account(*input, job, results);
      broken[job.outcome.index] = job.outcome.error.has_value();
      if (job.refusal && isCalled[job.outcome.index])
        declare(*input, job);
      outcomes.push_back(std::move(job.outcome));
    }
  }
  legalizePrivate(*input, results, outcomes);
  const std::vector<bool> doomed = input->calls.withCallers(broken);
  for (Outcome &outcome : outcomes) {
    if (!settings.verify || outcome.error || !outcome.added.empty() ||
        input->function(outcome.index).blocks.empty())
      continue;
    outcome.after = &results.functions[outcome.index];
    if (doomed[outcome.index])
      outcome.result = calleeFailed();
  }
  output.stream().flush();
  ledger.enter(*input, outcomes, &results, path);
}

/// Fills the first of `jobs`, one for each function of the batch.
void LegalizeCommand::legalizeBatch(const Input &input, llvm::ArrayRef<size_t> batch) {
  jobs.resize(std::max(jobs.size(), batch.size()));
  if (batch.size() == 1)
    return legalizeOne(workers.front(), input, batch.front(), jobs.front(), output.stream());
  while (workers.size() < std::min(threadCount(settings.jobs), batch.size()))
    workers.push_back({Legalizer(call.target(), settings.legalize)});
  std::atomic<size_t> next = 0;
  onThreads(workers.size(), [&](size_t thread) {
    for (size_t i = next++; i < batch.size(); i = next++) {
      llvm::raw_string_ostream out(jobs[i].text);
      legalizeOne(workers[thread], input, batch[i], jobs[i], out);
    }
  });
}

/// This runs on any thread, so it prints no message.
void LegalizeCommand::legalizeOne(Worker &worker, const Input &input, size_t index, Job &job,
                                  llvm::raw_ostream &out) const {
  job.outcome = {.index = index};
  job.refusal.reset();
  if (const std::optional<Diagnostic> &error = input.document.status[index].error) {
    job.outcome.error = error->text;
    return;
  }
  const Function &before = input.function(index);
  const llvm::PrettyStackTraceString crashNote(before.name.c_str());
  job.outcome.nodesIn = countNodes(before);
  Trace *const trace = settings.explain || settings.stats ? &job.trace : nullptr;

  const Clock::time_point start = Clock::now();
  // Each worker comes to the same private functions, in the same order. Dumps have none.
  if (worker.callees == nullptr)
    worker.callees = before.isDump ? &input.document.module
                                   : &worker.legalizer.addPrivateFunctions(input.document.module);
  llvm::Error failure = worker.legalizer.runInto(job.after, before, worker.callees, trace);
  job.outcome.nanoseconds = std::chrono::nanoseconds(Clock::now() - start).count();

  if (failure) {
    Diagnostic &refusal = job.refusal.emplace(toDiagnostic(std::move(failure)));
    job.outcome.error = refusal.text;
    if (!before.isDump)
      refusal.text.insert(0, "in function '" + before.name + "': ");
    return;
  }
  job.outcome.nodesOut = countNodes(job.after);
  write(*worker.callees, before, job, out);
}

/// Writes the private functions that the output calls. They are checked as parts of their callers.
void LegalizeCommand::legalizePrivate(const Input &input, Module &results,
                                      std::vector<Outcome> &outcomes) {
  Worker &worker = workers.front();
  for (const size_t index : std::exchange(privateCallees, {})) {
    if (worker.callees == nullptr)
      worker.callees = &worker.legalizer.addPrivateFunctions(input.document.module);
    const Function &before = worker.callees->functions[index];
    Job job;
    const Clock::time_point start = Clock::now();
    llvm::cantFail(worker.legalizer.runInto(job.after, before, worker.callees, &job.trace));
    const uint64_t time = std::chrono::nanoseconds(Clock::now() - start).count();
    outcomes.push_back(
        {.nodesOut = countNodes(job.after), .nanoseconds = time, .added = before.name});
    write(*worker.callees, before, job, output.stream());
    if (settings.stats)
      statistics.add(before, job.after, job.trace, call.target());
    if (settings.verify) {
      results.functions.resize(index + 1);
      results.functions.back() = std::move(job.after);
    }
  }
}

void LegalizeCommand::write(const Module &callees, const Function &before, const Job &job,
                            llvm::raw_ostream &out) const {
  const Target &target = call.target();
  const Function &after = job.after;
  const Explanation explanation(before, after, job.trace, target);
  WriteOptions options{.module = &callees,
                       .isLegal = [&](Type type) { return target.isLegal(type); }};
  if (settings.explain)
    options.comment = [&](const Function &function, uint32_t block, Value node) {
      return &function == &after ? explanation.comment(block, node) : std::string();
    };
  if (settings.format == "dot")
    return writeDot(out, before, &after, target.model(), options);
  options.phase = "Type-legalized";
  if (settings.format == "json")
    writeJson(out, after, target.model(), options);
  else
    writeText(out, after, target.model(), options);
}

/// Passes on the messages and output of a job, in the order of the input.
void LegalizeCommand::account(const Input &input, Job &job, Module &results) {
  const size_t index = job.outcome.index;
  input.reportReading(index);
  if (job.refusal)
    input.print(call.console.err, "error", *job.refusal, index);
  if (job.outcome.error)
    return;
  output.stream() << std::exchange(job.text, {});
  ++written;
  const Function &before = input.function(index);
  if (settings.stats)
    statistics.add(before, job.after, job.trace, call.target());
  for (const Block &block : job.after.blocks)
    for (Value node = 0; !before.isDump && node < block.graph.size(); ++node)
      if (block.graph[node].op == Op::Call)
        if (const uint64_t callee = block.graph.immediate(node);
            callee != NoFunction && callee >= input.document.module.functions.size())
          privateCallees.insert(callee);
  if (settings.verify)
    results.functions[index] = std::exchange(job.after, {});
}

/// A function that is refused leaves its declaration, so that the text of its callers reads back.
void LegalizeCommand::declare(const Input &input, Job &job) {
  const Function declaration = declarationOf(input.function(job.outcome.index));
  job.trace = {};
  if (settings.format != "dot" &&
      !llvm::errorToBool(workers.front().legalizer.runInto(job.after, declaration)))
    write(input.document.module, declaration, job, output.stream());
}

} // namespace

Status legalizeCommand(Invocation &call) {
  if (call.settings.operands.empty())
    call.settings.operands.emplace_back("-");
  return LegalizeCommand(call).run();
}

} // namespace lanefit::cli
