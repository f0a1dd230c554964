#include "legalizer/cli/explain.h"
#include "legalizer/cli/outcome.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/PrettyStackTrace.h"

#include <chrono>

namespace lanefit::cli {
namespace {

class LegalizeCommand {
public:
  explicit LegalizeCommand(Invocation &call)
      : call(call), settings(call.settings), legalizer(call.target(), settings.legalize),
        filter(settings.functions), output(call.console),
        ledger(call, call.console.err, "legalize") {}

  Status run();

private:
  void legalizeFile(const std::string &path);
  Outcome legalizeOne(const Input &input, size_t index, Module &results);
  void write(const Input &input, const Function &before, const Trace &trace);
  llvm::Error finishOutput();

  Invocation &call;
  const Settings &settings;
  Legalizer legalizer;
  Function after; // The last result, whose memory serves the next.
  FunctionFilter filter;
  Output output;
  Ledger ledger;
  Statistics statistics;
  uint64_t written = 0;
};

Status LegalizeCommand::run() {
  if (replacesAny(settings.output, settings.targets))
    return wrongUsage(call.console, "the output would replace the target file");
  if (const Status status = ledger.open(); status != Status::Ok)
    return status;
  if (llvm::Error error = output.open(settings.output))
    return complain(call.console, std::move(error));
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

/// After a failure the output lacks something, so it must not replace the only copy of the input,
/// and if it holds nothing it replaces nothing.
llvm::Error LegalizeCommand::finishOutput() {
  if (ledger.anyFailed() && written == 0)
    return llvm::Error::success();
  if (ledger.anyFailed() && replacesAny(settings.output, settings.operands))
    return llvm::make_error<Diagnostic>("'" + settings.output +
                                        "' is also an input, and is left as it was");
  return output.commit();
}

void LegalizeCommand::legalizeFile(const std::string &path) {
  const std::optional<Input> input = Input::read(path, call);
  const std::vector<size_t> inPhase =
      input ? input->inPhase(settings.phase) : std::vector<size_t>();
  if (!input || inPhase.empty())
    return ledger.fail();
  const Module &module = input->document.module;
  Module results;
  results.functions.resize(settings.verify ? module.functions.size() : 0);
  std::vector<Outcome> outcomes;
  outcomes.reserve(inPhase.size());
  std::vector<bool> broken(module.functions.size());
  for (const size_t index : withCallees(module, filter.apply(*input, inPhase))) {
    if (output.broken())
      return;
    outcomes.push_back(legalizeOne(*input, index, results));
    broken[index] = outcomes.back().error.has_value();
  }
  const std::vector<bool> doomed = withCallers(module, std::move(broken));
  for (Outcome &outcome : outcomes)
    if (outcome.after != nullptr && doomed[outcome.index])
      outcome.result = calleeFailed();
  output.stream().flush();
  ledger.enter(*input, outcomes, &results, path);
}

Outcome LegalizeCommand::legalizeOne(const Input &input, size_t index, Module &results) {
  using Clock = std::chrono::steady_clock;
  if (const std::optional<Diagnostic> &error = input.reportReading(index))
    return {.index = index, .error = error->text};
  const Function &before = input.function(index);
  const llvm::PrettyStackTraceString crashNote(before.name.c_str());
  Outcome outcome{.index = index, .nodesIn = countNodes(before)};
  Trace trace;
  Trace *const wanted = settings.explain || settings.stats ? &trace : nullptr;

  const Clock::time_point start = Clock::now();
  llvm::Error failure = legalizer.runInto(after, before, &input.document.module, wanted);
  outcome.nanoseconds = std::chrono::nanoseconds(Clock::now() - start).count();

  if (failure) {
    const Diagnostic error = toDiagnostic(std::move(failure));
    input.print(call.console.err, "error", error, index);
    outcome.error = error.text;
    return outcome;
  }
  outcome.nodesOut = countNodes(after);
  write(input, before, trace);
  if (settings.stats)
    statistics.add(before, after, trace, call.target());
  if (settings.verify) {
    results.functions[index] = std::exchange(after, {});
    outcome.after = before.blocks.empty() ? nullptr : &results.functions[index];
  }
  return outcome;
}

void LegalizeCommand::write(const Input &input, const Function &before, const Trace &trace) {
  const Target &target = call.target();
  const Explanation explanation(before, after, trace, target);
  WriteOptions options{.module = &input.document.module,
                       .isLegal = [&](Type type) { return target.isLegal(type); }};
  if (settings.explain)
    options.comment = [&](const Function &function, uint32_t block, Value node) {
      return &function == &after ? explanation.comment(block, node) : std::string();
    };
  llvm::raw_ostream &out = output.stream();
  if (settings.format == "dot") {
    writeDot(out, before, &after, target.model(), options);
  } else {
    options.phase = "Type-legalized";
    if (settings.format == "json")
      writeJson(out, after, target.model(), options);
    else
      writeText(out, after, target.model(), options);
  }
  ++written;
}

} // namespace

Status legalizeCommand(Invocation &call) {
  if (call.settings.operands.empty())
    call.settings.operands.emplace_back("-");
  return LegalizeCommand(call).run();
}

} // namespace lanefit::cli
