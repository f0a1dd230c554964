#include "legalizer/cli/outcome.h"

#include "legalizer/cli/process.h"
#include "legalizer/cli/progress.h"
#include "legalizer/cli/solver.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/JSON.h"
#include "llvm/Support/PrettyStackTrace.h"

#include <atomic>
#include <chrono>

namespace lanefit::cli {
namespace {

/// Whether some functions call others with a body, and all of those are among them. Each call can
/// then stand for itself, and checking a chain of calls takes linear time.
bool coversCallees(const Input &input, llvm::ArrayRef<Outcome *> open) {
  std::vector<size_t> positions;
  std::vector<bool> isOpen(input.document.module.functions.size());
  for (const Outcome *outcome : open) {
    positions.push_back(outcome->index);
    isOpen[outcome->index] = true;
  }
  const std::vector<bool> called = input.calls.calledBy(positions);
  bool any = false;
  for (size_t i = 0; i < called.size(); ++i) {
    const bool runs = called[i] && !input.function(i).blocks.empty();
    if (runs && !isOpen[i])
      return false;
    any |= runs;
  }
  return any;
}

} // namespace

std::string validUtf8(std::string_view text) {
  return llvm::json::isUTF8(text) ? std::string(text) : llvm::json::fixUTF8(text);
}

Status Ledger::open() {
  const Settings &settings = call.settings;
  for (const auto &[what, path] :
       {std::pair("the report", settings.report), std::pair("the queries", settings.smt)})
    if (replacesAny(path, settings.operands) || replacesAny(path, settings.targets) ||
        replacesAny(path, settings.output))
      return wrongUsage(call.console, std::string(what) + " would replace '" + path +
                                          "', which this command also uses");
  if (replacesAny(settings.smt, settings.report))
    return wrongUsage(call.console, "the queries and the report need a file each");
  if (!settings.prove && !(settings.smt.empty() && settings.solver.empty()))
    return wrongUsage(call.console, "--smt and --solver are options of --prove");
  if (settings.prove)
    if (llvm::Error error = findSolver(settings.solver).moveInto(solver))
      return complain(call.console, std::move(error));
  llvm::Error error = report.open(settings.report);
  if (!error)
    error = queries.open(settings.smt);
  return error ? complain(call.console, std::move(error)) : Status::Ok;
}

CheckResult Ledger::checkOne(const Input &input, Outcome &outcome, const Module *afterModule,
                             bool followCalls) {
  const Settings &settings = call.settings;
  CheckOptions options = settings.check;
  options.followCalls = followCalls;
  options.vscale = std::max(settings.vscale, settings.legalize.vscale);
  const Function &before = input.function(outcome.index);
  const DataModel &model = call.target().model();
  if (!settings.prove)
    return check(before, *outcome.after, model, options, &input.document.module, afterModule);
  const auto saving = [&](std::string_view script, std::chrono::milliseconds limit) {
    if (!settings.smt.empty())
      outcome.queries += std::string(script) + "(reset)\n";
    return solver(script, limit);
  };
  return prove(before, *outcome.after, model, {saving, std::chrono::seconds(settings.timeout)},
               options, &input.document.module, afterModule);
}

void Ledger::checkAll(const Input &input, std::vector<Outcome> &outcomes,
                      const Module *afterModule) {
  std::vector<Outcome *> open;
  for (Outcome &outcome : outcomes)
    if (outcome.after != nullptr && !outcome.result)
      open.push_back(&outcome);
  if (open.empty())
    return;
  const bool eachInTurn = coversCallees(input, open);
  std::atomic<size_t> next = 0;
  const auto work = [&](Progress *progress) {
    for (size_t i = next++; i < open.size(); i = next++) {
      if (progress != nullptr)
        progress->show(i, open.size());
      const Function &before = input.function(open[i]->index);
      const llvm::PrettyStackTraceFormat crashNote("checking %s", before.name.c_str());
      open[i]->result = checkOne(input, *open[i], afterModule, !eachInTurn);
      // A caller may count on what its callee really does.
      if (eachInTurn && open[i]->result->verdict == Verdict::Counterexample)
        if (CheckResult whole = checkOne(input, *open[i], afterModule, /*followCalls=*/true);
            whole.verdict != Verdict::Undecided)
          open[i]->result = std::move(whole);
    }
  };
  Progress progress(call.console.err);
  onThreads(std::min(threadCount(call.settings.jobs), open.size()),
            [&](size_t thread) { work(thread == 0 ? &progress : nullptr); });
}

void Ledger::enter(const Input &input, std::vector<Outcome> &outcomes, const Module *afterModule,
                   llvm::ArrayRef<std::string> files) {
  checkAll(input, outcomes, afterModule);
  for (const Outcome &outcome : outcomes) {
    failed |= outcome.error.has_value();
    if (outcome.result)
      announce(input, outcome.index, *outcome.result, files);
    if (!call.settings.report.empty())
      record(input, outcome);
    if (!outcome.result || call.settings.smt.empty())
      continue;
    // A line end in the name would end the comment.
    queries.stream() << "; ";
    llvm::printEscapedString(input.function(outcome.index).name, queries.stream());
    queries.stream() << (outcome.queries.empty() ? " needs no query\n" : "\n") << outcome.queries;
  }
}

void Ledger::announce(const Input &input, size_t index, const CheckResult &result,
                      llvm::ArrayRef<std::string> files) {
  ++checked;
  ++verdicts[static_cast<size_t>(result.verdict)];
  const std::string &block = input.function(index).name;
  const std::string subject = block.empty() ? "" : block + ": ";
  for (const std::string &warning : result.warnings)
    input.print(call.console.err, "warning", Diagnostic(subject + warning), index);
  if (result.reason.empty())
    return;
  input.print(out, name(result.verdict), Diagnostic(subject + result.reason), index);
  if (result.verdict != Verdict::Counterexample)
    return;
  failed = true;
  std::string replay = "lanefit " + command + replayOptions(call.settings);
  if (!block.empty())
    replay += " --function " + shellWord(block);
  for (const std::string &file : files)
    replay += " " + shellWord(file);
  for (const llvm::StringRef line : llvm::split(result.counterexample, '\n'))
    if (!line.empty())
      out << "  " + printable(line) + "\n";
  out << "  replay: " + printable(replay) + "\n";
}

void Ledger::record(const Input &input, const Outcome &outcome) {
  llvm::json::OStream json(report.stream());
  const auto list = [&](llvm::StringRef key, const std::vector<std::string> &texts) {
    if (!texts.empty())
      json.attributeArray(key, [&] {
        for (const std::string &text : texts)
          json.value(validUtf8(text));
      });
  };
  json.object([&] {
    json.attribute("block", outcome.added.empty() ? validUtf8(input.function(outcome.index).name)
                                                  : outcome.added);
    json.attribute("file", validUtf8(input.path));
    json.attribute("status", outcome.error ? "error" : "ok");
    json.attribute("message",
                   validUtf8(outcome.error.value_or(outcome.result ? outcome.result->reason : "")));
    json.attribute("nodes_in", outcome.nodesIn);
    json.attribute("nodes_out", outcome.nodesOut);
    json.attribute("legalize_ns", outcome.nanoseconds);
    if (outcome.result) {
      json.attribute("verdict", llvm::StringRef(name(outcome.result->verdict)));
      json.attribute("trials", outcome.result->trials);
      list("warnings", outcome.result->warnings);
    }
    list("illegal_types", outcome.illegalTypes);
  });
  report.stream() << '\n';
}

Status Ledger::close() {
  const auto count = [&](Verdict verdict) { return verdicts[static_cast<size_t>(verdict)]; };
  const std::string proved =
      call.settings.prove ? std::to_string(count(Verdict::Proved)) + " proved, " : "";
  if (checked != 0)
    out << "checked " + std::to_string(checked) + ": " + proved +
               std::to_string(count(Verdict::Pass)) + " passed, " +
               counted(count(Verdict::Counterexample), "counterexample") + ", " +
               std::to_string(count(Verdict::Undecided)) + " undecided\n";
  for (Output *file : {&report, &queries})
    if (llvm::Error error = file->commit())
      return complain(call.console, std::move(error));
  if (failed)
    return Status::Failed;
  return count(Verdict::Undecided) == 0 ? Status::Ok : Status::Undecided;
}

uint64_t countNodes(const Function &function) {
  uint64_t count = 0;
  for (const Block &block : function.blocks)
    for (Value node = 0; node < block.graph.size(); node = block.graph.next(node))
      ++count;
  return count;
}

CheckResult calleeFailed() { return {.reason = "it calls a function that has an error"}; }

} // namespace lanefit::cli
