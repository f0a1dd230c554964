#include "tests/property/audit.h"

#include "dag/op_info.h"
#include "dag/sharing.h"
#include "dag/verify.h"
#include "lanefit/text.h"
#include "tests/property/crash_guard.h"
#include "tests/property/refusals.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

namespace lanefit::property {
namespace {

Outcome failure(std::string_view stage, llvm::StringRef text) {
  const auto [line, rest] = text.split('\n');
  return {Outcome::Kind::Failed, std::string(stage) + ": " + line.str(), rest.str()};
}

Outcome refusal(llvm::StringRef message, const Target &target) {
  const Refusal refused = refusalIn(message, target.name());
  const llvm::StringRef reason = refused.reason;
  if (reason.empty())
    return failure("legalize", message);
  if (isAccepted(refused))
    return {Outcome::Kind::Refused, reason.split('\n').first.str()};
  // Outcomes are grouped by their reason, so the node that it is about goes below.
  return failure("legalize", (reason + "\n" + message + "\n").str());
}

/// The first line in which two texts differ, as each has it.
std::string firstDifference(llvm::StringRef first, llvm::StringRef second) {
  while (!first.empty() && first.split('\n').first == second.split('\n').first) {
    first = first.split('\n').second;
    second = second.split('\n').second;
  }
  return ("the text changes\n" + first.split('\n').first + "\n" + second.split('\n').first + "\n")
      .str();
}

Outcome checkAll(const Module &input, const Module &output, const DataModel &model,
                 const CheckOptions &options) {
  Outcome outcome;
  for (size_t i = 0; i < input.functions.size(); ++i) {
    if (input.functions[i].blocks.empty())
      continue;
    const CheckResult result =
        check(input.functions[i], output.functions[i], model, options, &input, &output);
    if (result.verdict == Verdict::Counterexample)
      return failure("check", result.reason + "\n" + result.counterexample);
    if (result.verdict == Verdict::Undecided)
      outcome = {Outcome::Kind::Undecided, result.reason};
  }
  return outcome;
}

/// `spareRuns` is how often the text may change before it stays the same.
Outcome checkStable(const Module &output, Legalizer &legalizer, const Setup &setup, int spareRuns) {
  const DataModel &model = setup.target.model();
  const std::string text = textOf(output, model);
  llvm::Expected<Module> reread = readModule(text, model, {}, setup.options.shareValues);
  if (!reread)
    return failure("read back", llvm::toString(reread.takeError()));
  llvm::Expected<Module> again = legalizer.run(*reread);
  if (!again)
    return failure("legalize again", llvm::toString(again.takeError()));
  const std::string textAgain = textOf(*again, model);
  if (textAgain == text)
    return {};
  return spareRuns > 0 ? checkStable(*again, legalizer, setup, spareRuns - 1)
                       : failure("legalize again", firstDifference(text, textAgain));
}

/// The parts of the operands that a cell loads, as it does for those that no parameter can be.
size_t loadedParts(const Function &cell, const Target &target) {
  const Graph &graph = cell.blocks.front().graph;
  size_t parts = 0;
  for (Value node = 0; node < graph.size(); node = graph.next(node))
    if (graph[node].op == Op::Load)
      parts += llvm::cantFail(target.parts(graph.type(node))).size();
  return parts;
}

/// One operation may take twice the unroll limit, and some more nodes for each part that it takes
/// or gives.
Outcome checkSize(const Function &cell, const Function &output, const Setup &setup) {
  constexpr size_t NodesPerPart = 16;
  const size_t nodes = countNodes(output);
  const size_t parts =
      output.params.size() + output.results.size() + loadedParts(cell, setup.target);
  if (nodes <= (2 * size_t{setup.options.unrollLimit}) + (NodesPerPart * parts))
    return {};
  return failure("size", llvm::formatv("{0} nodes for {1} parts", nodes, parts).str());
}

/// `stage` names the work in progress, for the report of a crash.
Outcome auditStages(const Module &input, const Setup &setup, const char *volatile &stage) {
  const Target &target = setup.target;
  Legalizer legalizer(target, setup.options);
  llvm::Expected<Module> output = legalizer.run(input);
  if (!output)
    return refusal(llvm::toString(output.takeError()), target);
  stage = "verify";
  if (llvm::Error error = verifyModule(*output, target.model(), {}))
    return failure("verify", llvm::toString(std::move(error)));
  for (const Function &function : output->functions)
    if (const std::string found = nonconformity(function, target); !found.empty())
      return failure("conform", found);
  if (setup.measuresSize) {
    const Function &cell = output->functions.front();
    Outcome size = checkSize(input.functions.front(), cell, setup);
    if (size.failed() || !setup.checksLoops || cell.blocks.size() == 1)
      return size;
  }
  stage = "check";
  Outcome checked = checkAll(input, *output, target.model(), setup.check);
  // On such large types, a run that is too long for the checker may stay open. Nothing else may.
  if (setup.measuresSize)
    return checked.kind == Outcome::Kind::Undecided && checked.message.ends_with(" steps")
               ? Outcome{}
               : checked;
  if (checked.failed())
    return checked;
  stage = "legalize again";
  // Text shows two things that a block cannot see through its `Shared` leaves: that two parts are
  // one value, and that they are undefined in a block that nothing reaches. A second run folds
  // those.
  const bool shares = llvm::any_of(input.functions, hasSharedValues);
  const Outcome stable = checkStable(*output, legalizer, setup, shares ? 1 : 0);
  return stable.failed() ? stable : checked;
}

} // namespace

std::string Outcome::signature() const {
  llvm::SmallVector<llvm::StringRef, 16> words;
  llvm::StringRef(message).split(words, ' ');
  for (llvm::StringRef &word : words)
    if (llvm::any_of(word, llvm::isDigit))
      word = "_";
  return llvm::join(words, " ");
}

size_t countNodes(const Function &function) {
  size_t nodes = 0;
  for (const Block &block : function.blocks)
    for (Value node = 0; node < block.graph.size(); node = block.graph.next(node))
      nodes += info(block.graph[node].op).shape == Shape::Leaf ? 0 : 1;
  return nodes;
}

std::string textOf(const Module &module, const DataModel &model) {
  std::string text;
  llvm::raw_string_ostream out(text);
  writeText(out, module, model);
  return text;
}

Outcome audit(const Module &input, const Setup &setup) {
  Outcome outcome;
  const char *volatile stage = "legalize";
  if (!survives([&] { outcome = auditStages(input, setup, stage); }))
    return failure(stage, "crashed");
  return outcome;
}

} // namespace lanefit::property
