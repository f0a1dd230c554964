#include "legalizer/bridge/tool/judge.h"

#include "dag/meanings/meanings.h"
#include "dag/op_info.h"
#include "dag/semantics/unknowns.h"
#include "lanefit/text.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringExtras.h"

#include <array>
#include <set>

namespace lanefit::tool {
namespace {

using llvm::StringRef;

constexpr size_t MostChangedLines = 10;

llvm::Expected<Function> read(const std::string &text, const DataModel &model) {
  llvm::Expected<Module> module = readModule(text, model);
  if (!module)
    return module.takeError();
  return std::move(module->functions[0]);
}

uint64_t nodesIn(const Function &function) {
  const Graph &graph = function.blocks[0].graph;
  uint64_t count = 0;
  for (Value node = 0; node < graph.size(); node = graph.next(node))
    count += info(graph[node].op).shape == Shape::Leaf ? 0 : 1;
  return count;
}

/// The nodes without a meaning, but for the calls, returns and markers that both graphs have.
std::string unknownNames(const Function &before, const Function &after, const DataModel &model) {
  std::map<std::string, int> counts;
  for (const Function *function : {&before, &after}) {
    const std::optional<Function> inlined =
        llvm::expectedToStdOptional(inlineMeanings(*function, model)).value_or(std::nullopt);
    const Graph &graph = (inlined ? *inlined : *function).blocks[0].graph;
    for (Value node = 0; node < graph.size(); node = graph.next(node)) {
      const StringRef name = eval::nodeName(graph, node);
      if (graph[node].op != Op::Opaque || name == "br" || name.starts_with("callseq"))
        continue;
      const eval::Reach reach = eval::reachOf(graph, node);
      const bool computes = reach == eval::Reach::Computes || reach == eval::Reach::Loads ||
                            reach == eval::Reach::Stores;
      if (reach != eval::Reach::Nothing)
        counts[name.str()] += computes || function == &after ? 1 : -1;
    }
  }
  std::erase_if(counts, [](const auto &entry) { return entry.second == 0; });
  return llvm::join(llvm::make_first_range(counts), ", ");
}

StringRef nameIn(StringRef line) { return line.trim().split(':').first; }

StringRef opcodeIn(StringRef line) {
  return line.split(" = ").second.take_until([](char c) { return c == ' ' || c == '<'; });
}

/// The lines of the nodes that are not in the other text, or failing those, that differ there.
std::vector<StringRef> changedLines(StringRef text, StringRef other) {
  llvm::StringMap<StringRef> others;
  for (const StringRef line : llvm::split(other, '\n'))
    others[nameIn(line)] = line;
  std::vector<StringRef> absent;
  std::vector<StringRef> changed;
  for (const StringRef line : llvm::split(text, '\n'))
    if (const StringRef partner = others.lookup(nameIn(line)); partner != line)
      (partner.empty() ? absent : changed).push_back(line.trim());
  return absent.empty() ? changed : absent;
}

/// A node's line without what was added to it for the checker, and with a run of equal operands
/// cut short.
std::string plainLine(StringRef line) {
  const auto [start, facts] = line.split(", !access ");
  const std::string whole = (start + facts.substr(facts.find(')'))).str();
  std::string text;
  StringRef last;
  unsigned repeats = 0;
  for (const StringRef item : llvm::split(whole, ", ")) {
    repeats = item == std::exchange(last, item) ? repeats + 1 : 0;
    if (repeats < 2)
      text += (text.empty() ? "" : ", ") + item.str();
    else if (repeats == 2)
      text += "...";
  }
  return text;
}

void showChanges(Judgement &judgement, const Step &step, const CapturedBlock &block) {
  const std::vector<StringRef> gone = changedLines(step.before, step.after);
  llvm::SetVector<std::string, std::vector<std::string>, std::set<std::string>> places;
  for (const StringRef line : gone)
    if (const std::string place = block.locations.lookup(nameIn(line)); !place.empty())
      places.insert(place);
  if (!places.empty())
    judgement.details.push_back("from " + llvm::join(places.getArrayRef().take_front(4), ", "));
  for (const auto &[mark, lines] :
       {std::pair("- ", gone), std::pair("+ ", changedLines(step.after, step.before))}) {
    for (const StringRef line : llvm::ArrayRef(lines).take_front(MostChangedLines))
      judgement.details.push_back(mark + plainLine(line));
    if (lines.size() > MostChangedLines)
      judgement.details.push_back(mark + std::to_string(lines.size() - MostChangedLines) +
                                  " more nodes");
  }

  // Nodes that only move values come and go in every rewrite.
  static constexpr std::array Movers{
      "load",        "store",          "bitcast",      "truncate",    "any_extend",
      "zero_extend", "TokenFactor",    "BUILD_VECTOR", "CopyFromReg", "CopyToReg",
      "build_pair",  "concat_vectors", "AssertZext",   "AssertSext",  "extract_element"};
  std::set<StringRef> opcodes;
  for (const bool skipsMovers : {true, false})
    if (opcodes.empty())
      for (const StringRef line : gone)
        if (!skipsMovers || !llvm::is_contained(Movers, opcodeIn(line)))
          opcodes.insert(opcodeIn(line));
  judgement.cause = judgement.step + ": " + llvm::join(opcodes, ", ") +
                    (StringRef(judgement.reason).ends_with("overstated") ? " (alignment)" : "");
}

Judgement fromResult(std::string step, const CheckResult &result,
                     const llvm::StringMap<std::string> &values = {}) {
  constexpr std::array Findings{Finding::Pass, Finding::Counterexample, Finding::Undecided,
                                Finding::Proved};
  Judgement judgement{std::move(step), Findings.at(static_cast<size_t>(result.verdict)),
                      result.reason};
  if (result.verdict == Verdict::Pass && !result.poison.empty())
    judgement = {judgement.step, Finding::Poison, result.poison};
  for (StringRef line : llvm::split(result.counterexample, '\n')) {
    const auto [name, rest] = line.split(':');
    if (name == "vscale")
      (void)rest.trim().getAsInteger(10, judgement.vscale);
    if (const std::string value = values.lookup(name); !value.empty())
      judgement.details.push_back((value + ", in register " + line).str());
    else if (!line.trim().empty())
      judgement.details.push_back(line.ltrim().str());
  }
  return judgement;
}

void noteSizes(std::vector<std::string> &sizes, Phase phase, const Function &before,
               const Function &after, const Target &target) {
  if (phase == Phase::TypeLegalized) {
    llvm::Expected<Function> ours = Legalizer(target).run(before);
    sizes.push_back(ours ? "lanefit " + std::to_string(nodesIn(*ours)) : "lanefit refuses");
    consumeError(ours.takeError());
  }
  if (phase == Phase::TypeLegalized || phase == Phase::Legalized)
    sizes.push_back("LLVM " + std::to_string(nodesIn(after)) + " " + nameOf(phase));
}

std::optional<Judgement> judgeStep(const Step &step, const CapturedBlock &block,
                                   const Checking &how, std::vector<std::string> &sizes) {
  const bool isSized = step.phase == Phase::TypeLegalized || step.phase == Phase::Legalized;
  if (step.before == step.after && !isSized)
    return std::nullopt;
  // The headers are those that `lanefit check` pairs by itself.
  const std::string header = " selection DAG: " + block.name + " " + nameOf(step.phase) + "\n";
  const std::string beforeText = "Optimized lowered" + header + step.before + "\n";
  const std::string afterText = "Type-legalized" + header + step.after + "\n";
  const DataModel &model = block.subtarget->model;
  Function before;
  Function after;
  if (llvm::Error error = joinErrors(read(beforeText, model).moveInto(before),
                                     read(afterText, model).moveInto(after))) {
    const std::string reason = toString(std::move(error));
    return Judgement{.step = nameOf(step.phase),
                     .reason = "a DAG cannot be read: " + reason.substr(0, reason.find('\n')),
                     .dags = beforeText + afterText};
  }
  noteSizes(sizes, step.phase, before, after, *block.subtarget->target);
  if (step.before == step.after)
    return std::nullopt;

  const CheckResult result = how.check(before, after, model);
  Judgement judgement = fromResult(nameOf(step.phase), result, block.values);
  if (result.verdict == Verdict::Undecided && !step.unknownRoutines.empty()) {
    judgement.reason = "it calls " + step.unknownRoutines[0] + ", whose meaning is not known";
  } else if (result.verdict == Verdict::Undecided && result.restsOnOpaque) {
    judgement.finding = Finding::OutOfReach;
    if (const std::string names = unknownNames(before, after, model); !names.empty())
      judgement.reason = "it involves " + names;
  }
  if (judgement.finding == Finding::Counterexample)
    showChanges(judgement, step, block);
  if (judgement.finding > Finding::Pass)
    judgement.dags = beforeText + afterText;
  return judgement;
}

} // namespace

const char *nameOf(Finding finding) {
  constexpr std::array Names{"proved",      "pass",      "out of reach",
                             "poison only", "undecided", "counterexample"};
  return Names.at(static_cast<size_t>(finding));
}

JudgedBlock judge(const CapturedBlock &block, const Checking &how) {
  JudgedBlock judged;
  std::vector<std::string> sizes;
  for (const Step &step : block.steps)
    if (std::optional<Judgement> judgement = judgeStep(step, block, how, sizes))
      if (judged.steps.emplace_back(std::move(*judgement)).finding == Finding::Counterexample)
        break;
  judged.sizes = llvm::join(sizes, ", ");
  return judged;
}

std::optional<Judgement> judge(const Composition &composition, const DataModel &model,
                               const Checking &how) {
  std::optional<Judgement> best;
  bool isComplete = false;
  for (const Reading &reading : composition.readings) {
    const Function before = llvm::cantFail(read(composition.meaning(), model));
    const Function after = llvm::cantFail(read(composition.meaning(reading), model));
    CheckResult result = how.check(before, after, model);
    // Here poison stands for whatever an instruction makes of a value that is out of its range.
    if (result.verdict == Verdict::Pass && !result.poison.empty())
      result = {Verdict::Counterexample, result.poison};
    if (Judgement judgement = fromResult("selected " + reading.str(), result);
        !best || judgement.finding < best->finding) {
      best = std::move(judgement);
      best->cause = "selected: " + composition.whole.str();
      isComplete = reading.isComplete;
    }
  }
  return isComplete || best->finding == Finding::Counterexample ? best : std::nullopt;
}

} // namespace lanefit::tool
