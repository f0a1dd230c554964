#include "legalizer/cli/outcome.h"

#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"

namespace lanefit::cli {
namespace {

constexpr std::string_view UsualAfterPhase = "Type-legalized";

/// The blocks of one phase of an input.
struct Side {
  const Input &input;
  std::vector<size_t> positions;
};

/// For each function of the first input, its partner in the second. Blocks that share a name are
/// paired in their order. If no name is shared, but the counts agree, all are.
std::vector<std::optional<size_t>> pairUp(const Side &before, const Side &after) {
  llvm::StringMap<std::vector<size_t>> waiting;
  for (const size_t position : llvm::reverse(after.positions))
    waiting[after.input.function(position).name].push_back(position);
  std::vector<std::optional<size_t>> partners(before.input.document.status.size());
  bool anyNamed = false;
  for (const size_t position : before.positions) {
    std::vector<size_t> &namesakes = waiting[before.input.function(position).name];
    if (namesakes.empty())
      continue;
    partners[position] = namesakes.back();
    namesakes.pop_back();
    anyNamed = true;
  }
  if (!anyNamed && before.positions.size() == after.positions.size())
    for (size_t i = 0; i < before.positions.size(); ++i)
      partners[before.positions[i]] = after.positions[i];
  return partners;
}

std::vector<std::string> illegalTypesIn(const Function &function, const Target &target) {
  std::vector<std::string> names;
  llvm::DenseSet<uint64_t> seen;
  for (const Block &block : function.blocks) {
    for (Value value = 0; value < block.graph.size(); ++value) {
      const Node &node = block.graph[value];
      if (node.op != Op::TargetConstant && node.op != Op::Register && !target.isLegal(node.type) &&
          seen.insert(node.type.raw()).second)
        names.push_back(node.type.str());
    }
  }
  return names;
}

/// For each function, whether it has an error or calls one that has.
std::vector<bool> unreadable(const Input &input) {
  std::vector<bool> broken;
  broken.reserve(input.document.status.size());
  for (const ReadStatus &status : input.document.status)
    broken.push_back(status.error.has_value());
  return input.calls.withCallers(broken);
}

Outcome prepare(Invocation &call, const Input &before, size_t index, const Input &after,
                std::optional<size_t> partner) {
  if (const std::optional<Diagnostic> &error = before.reportReading(index))
    return {.index = index, .error = error->text};
  const Function &function = before.function(index);
  Outcome outcome{.index = index, .nodesIn = countNodes(function)};
  if (function.blocks.empty())
    return outcome;
  if (!partner) {
    outcome.error = "nothing to check " + (function.name.empty() ? "this block" : function.name) +
                    " against: no block after it has its name";
    before.print(call.console.err, "error", Diagnostic(*outcome.error), index);
  } else if (const std::optional<Diagnostic> &error = after.reportReading(*partner)) {
    outcome.error = error->text;
  } else {
    outcome.after = &after.function(*partner);
    outcome.nodesOut = countNodes(*outcome.after);
    outcome.illegalTypes = illegalTypesIn(*outcome.after, call.target());
    if (!outcome.illegalTypes.empty())
      after.print(call.console.err, "warning",
                  Diagnostic("illegal types remain: " + llvm::join(outcome.illegalTypes, ", ")),
                  partner);
  }
  return outcome;
}

void checkPairs(Invocation &call, Ledger &ledger, const Input &first, const Input &second) {
  const Settings &settings = call.settings;
  std::string afterPhase = settings.afterPhase;
  if (afterPhase.empty() && second.hasPhase(UsualAfterPhase))
    afterPhase = UsualAfterPhase;
  const Side before{first, first.inPhase(settings.phase)};
  const Side after{second, second.inPhase(afterPhase)};
  for (const Input *input : {&first, &second})
    if (input->document.status.empty())
      input->print(call.console.err, "error", Diagnostic("the module has no function to check"));
  if (before.positions.empty() || after.positions.empty())
    return ledger.fail();
  if (&first == &second && before.positions == after.positions) {
    first.print(call.console.err, "error",
                Diagnostic("one file alone must hold its blocks in two phases", 0, 0,
                           "give a second file, or choose with --phase and --after-phase"));
    return ledger.fail();
  }
  const std::vector<std::optional<size_t>> partners = pairUp(before, after);
  const std::vector<bool> doomedBefore = unreadable(first);
  const std::vector<bool> doomedAfter = unreadable(second);
  FunctionFilter filter(settings.functions);
  std::vector<Outcome> outcomes;
  for (const size_t index : filter.apply(first, before.positions)) {
    // In one log, a block that lacks the earlier phase must not be checked against itself.
    const bool itself = &first == &second && partners[index] == index;
    const std::optional<size_t> partner = itself ? std::nullopt : partners[index];
    Outcome &outcome = outcomes.emplace_back(prepare(call, first, index, second, partner));
    if (partner && outcome.after != nullptr && (doomedBefore[index] || doomedAfter[*partner]))
      outcome.result = calleeFailed();
  }
  if (!filter.allUsed(call.console))
    ledger.fail();
  ledger.enter(first, outcomes, &second.document.module, settings.operands);
}

} // namespace

Status checkCommand(Invocation &call) {
  std::vector<std::string> &files = call.settings.operands;
  if (files.empty())
    files.emplace_back("-");
  if (files.size() > 2)
    return wrongUsage(call.console, "check takes two files, or one log that holds both phases");
  if (files.size() == 2 && files[0] == "-" && files[1] == "-")
    return wrongUsage(call.console, "only one of the two files can be standard input");
  Ledger ledger(call, call.console.out, "check");
  if (const Status status = ledger.open(); status != Status::Ok)
    return status;
  const std::optional<Input> first = Input::read(files[0], call);
  const std::optional<Input> second =
      files.size() == 2 ? Input::read(files[1], call) : std::nullopt;
  if (!first || (files.size() == 2 && !second))
    return Status::Failed;
  checkPairs(call, ledger, *first, second ? *second : *first);
  return ledger.close();
}

} // namespace lanefit::cli
