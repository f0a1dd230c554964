// `--check`: each DAG after each of LLVM's phases, held against itself before that phase.
#include "legalizer/bridge/tool/print.h"
#include "legalizer/bridge/tool/selection.h"

#include "dag/op_info.h"
#include "lanefit/text.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/CodeGen/MachineFrameInfo.h"
#include "llvm/Support/MemoryBufferRef.h"

#include <array>
#include <deque>
#include <map>
#include <set>

namespace lanefit::tool {
namespace {

const char *nameOf(Phase phase) {
  constexpr std::array Names{
      "combined",         "type-legalized",       "combined on legal types",
      "vector-legalized", "type-legalized again", "combined on legal vectors",
      "legalized",        "combined last"};
  return Names.at(static_cast<size_t>(phase));
}

/// LLVM reuses the memory of nodes, and a new node must not get an old one's name.
struct Forgetter : llvm::SelectionDAG::DAGUpdateListener {
  Forgetter(llvm::SelectionDAG &dag, Numbers &numbers) : DAGUpdateListener(dag), numbers(numbers) {}
  void NodeInserted(llvm::SDNode *node) override { numbers.known.erase(node); }
  Numbers &numbers;
};

uint64_t nodesIn(const Function &function) {
  const Graph &graph = function.blocks[0].graph;
  uint64_t count = 0;
  for (Value node = 0; node < graph.size(); node = graph.next(node))
    count += info(graph[node].op).shape == Shape::Leaf ? 0 : 1;
  return count;
}

/// The names of the nodes that lanefit does not know.
std::set<std::string_view> opaqueNames(const Function &function) {
  const Graph &graph = function.blocks[0].graph;
  std::set<std::string_view> names;
  for (Value node = 0; node < graph.size(); node = graph.next(node))
    if (graph[node].op == Op::Opaque)
      names.insert(graph.text(graph.foreign(node).name));
  return names;
}

/// The back end's own nodes that only the second DAG has.
std::string newOpaqueNames(const Function &before, const Function &after) {
  std::vector<llvm::StringRef> names;
  std::ranges::set_difference(opaqueNames(after), opaqueNames(before), std::back_inserter(names));
  return llvm::join(names, ", ");
}

/// The unknown nodes that compute a value, as opposed to calls, returns and the like.
std::string computingOpaqueNames(const Function &function) {
  const Graph &graph = function.blocks[0].graph;
  std::set<llvm::StringRef> names;
  for (Value node = 0; node < graph.size(); node = graph.next(node))
    if (graph[node].op == Op::Opaque && !graph.operands(node).empty() &&
        graph.type(graph.operands(node)[0]) != Type::chain())
      names.insert(graph.text(graph.foreign(node).name));
  return llvm::join(names, ", ");
}

/// Orders the verdicts from the best to the worst.
ptrdiff_t doubtOf(Verdict verdict) {
  constexpr std::array Order{Verdict::Proved, Verdict::Pass, Verdict::Undecided,
                             Verdict::Counterexample};
  return llvm::find(Order, verdict) - Order.begin();
}

struct BlockState {
  std::string name;
  int firstOwnSlot = 0;
  Numbers numbers;
  std::vector<std::string> sizes;
  bool isWrong = false;
};

class Checker {
public:
  Checker(llvm::raw_ostream &out, const Checking &how) : out(out), how(how) {}

  void observe(llvm::SelectionDAG &dag, const std::string &name, Phase phase,
               llvm::function_ref<void()> run) {
    if (phase == Phase::Combined)
      begin(dag, name);
    if (!target || block.isWrong || phase == Phase::Scheduled)
      return run();
    const std::string before = textOf(dag, "Optimized lowered", phase, {});
    RoutineCalls calls;
    {
      const Forgetter forgetter(dag, block.numbers);
      calls = watchCalls(target->model(), run);
    }
    const std::string after = textOf(dag, "Type-legalized", phase, calls.known);
    // The handles have kept alive what LLVM would have dropped.
    if (!calls.known.empty()) {
      for (const RoutineCall &call : calls.known)
        block.numbers.known.erase(&call);
      calls.known.clear();
      dag.RemoveDeadNodes();
    }
    judge(phase, before, after, calls.unknown);
    if (phase == Phase::LegalCombined)
      conversions->collect(dag);
  }

  /// Judges the conversions that reached the selector, where it makes one from others.
  llvm::Error judgeSelection(const Machine &machine) {
    endBlock();
    for (const Known &known : subtargets) {
      std::vector<Composition> compositions;
      if (llvm::Error error = known.conversions.decompose(machine).moveInto(compositions))
        return error;
      target = known.target;
      for (const Composition &composition : compositions)
        if (llvm::Error error = judge(composition))
          return error;
    }
    return llvm::Error::success();
  }

  llvm::Expected<Verdict> finish() {
    if (!problem.empty())
      return llvm::make_error<Diagnostic>("the subtarget cannot be described: " + problem);
    const auto count = [&](Verdict verdict) { return verdicts[verdict]; };
    out << "checked " << steps << " steps: ";
    if (how.proves)
      out << count(Verdict::Proved) << " proved, ";
    out << count(Verdict::Pass) << " passed, " << count(Verdict::Counterexample)
        << " counterexamples, " << count(Verdict::Undecided) << " undecided, " << outOfReach
        << " out of reach\n";
    for (const Verdict verdict : {Verdict::Counterexample, Verdict::Undecided})
      if (count(verdict) != 0)
        return verdict;
    return Verdict::Pass;
  }

  bool sawBlock() const { return !block.name.empty(); }

private:
  void begin(const llvm::SelectionDAG &dag, const std::string &name) {
    endBlock();
    const llvm::MachineFunction &function = dag.getMachineFunction();
    block = BlockState();
    block.name = name;
    block.firstOwnSlot = function.getFrameInfo().getObjectIndexEnd();
    const Subtarget key{
        &dag.getSubtarget(),
        function.getFunction().getFnAttribute(llvm::Attribute::VScaleRange).getAsString()};
    const auto [entry, isNew] = positions.try_emplace(key, subtargets.size());
    if (isNew) {
      std::string json;
      llvm::raw_string_ostream text(json);
      describe(text, dag);
      if (llvm::Error error = Target::parse(json).moveInto(subtargets.emplace_back().target))
        problem = toString(std::move(error));
    }
    target = subtargets[entry->second].target;
    conversions = &subtargets[entry->second].conversions;
    if (target)
      out << name << '\n';
  }

  void endBlock() {
    if (!block.sizes.empty())
      out << "  nodes: " << llvm::join(std::exchange(block.sizes, {}), ", ") << '\n';
  }

  /// The headers are those that `lanefit check` pairs by itself.
  std::string textOf(const llvm::SelectionDAG &dag, const char *header, Phase phase,
                     const std::deque<RoutineCall> &calls) {
    std::string text;
    llvm::raw_string_ostream stream(text);
    Facts facts{block.numbers, block.firstOwnSlot, calls};
    print(stream, dag, header, block.name + " " + nameOf(phase), &facts);
    return text;
  }

  llvm::Expected<Function> read(const std::string &text) const {
    llvm::Expected<Module> module = readModule(text, target->model());
    if (!module)
      return module.takeError();
    return std::move(module->functions[0]);
  }

  void noteSizes(Phase phase, const Function &before, const Function &after) {
    if (phase == Phase::TypeLegalized) {
      llvm::Expected<Function> ours = Legalizer(*target).run(before);
      block.sizes.push_back(ours ? "lanefit " + std::to_string(nodesIn(*ours)) : "lanefit refuses");
      consumeError(ours.takeError());
    }
    if (phase == Phase::TypeLegalized || phase == Phase::Legalized)
      block.sizes.push_back("LLVM " + std::to_string(nodesIn(after)) + " " + nameOf(phase));
  }

  void judge(Phase phase, const std::string &beforeText, const std::string &afterText,
             llvm::ArrayRef<std::string> unknownRoutines) {
    Function before;
    Function after;
    if (llvm::Error error =
            joinErrors(read(beforeText).moveInto(before), read(afterText).moveInto(after))) {
      const std::string reason = toString(std::move(error));
      return announce(nameOf(phase),
                      {.reason = "a DAG cannot be read: " + reason.substr(0, reason.find('\n'))},
                      beforeText + afterText);
    }
    noteSizes(phase, before, after);
    const auto nodesOf = [](llvm::StringRef text) { return text.split(" nodes:\n").second; };
    if (nodesOf(beforeText) == nodesOf(afterText))
      return;

    // LLVM mends misaligned accesses only near the end, and then in ways that the target file
    // cannot always state.
    DataModel model = target->model();
    model.scalarAlign = model.vectorAlign = 1;
    CheckResult result = how.check(before, after, model);
    std::string own = newOpaqueNames(before, after);
    // The combiner and the later phases know what a back end's nodes compute, and build on that.
    const std::string known = phase == Phase::TypeLegalized ? "" : computingOpaqueNames(before);
    if (result.verdict == Verdict::Counterexample && !known.empty())
      result = {.reason = "a difference may rest on the meaning of " + known};
    if (own.empty())
      own = known;
    if (result.verdict == Verdict::Undecided && !unknownRoutines.empty()) {
      result.reason = "it calls " + unknownRoutines[0] + ", whose meaning is not known";
    } else if (result.verdict == Verdict::Undecided && phase > Phase::TypeLegalized &&
               !own.empty()) {
      // Nearly every block comes to this in the end, so it is no reason for alarm.
      out << "  " << nameOf(phase) << ": out of reach: it involves " << own << '\n';
      ++steps;
      ++outOfReach;
      return;
    }
    announce(nameOf(phase), result, beforeText + afterText);
  }

  /// Announces the verdict on its best reading. Of one that is not complete, only a fault is news.
  llvm::Error judge(const Composition &composition) {
    const Reading *best = nullptr;
    CheckResult verdict;
    for (const Reading &reading : composition.readings) {
      Function before;
      Function after;
      if (llvm::Error error = joinErrors(read(composition.meaning()).moveInto(before),
                                         read(composition.meaning(reading)).moveInto(after)))
        return error;
      CheckResult result = how.check(before, after, target->model());
      if (best == nullptr || doubtOf(result.verdict) < doubtOf(verdict.verdict)) {
        best = &reading;
        verdict = std::move(result);
      }
    }
    if (best->isComplete || verdict.verdict == Verdict::Counterexample) {
      out << composition.whole.str() << '\n';
      announce("selected " + best->str(), verdict, "");
    }
    return llvm::Error::success();
  }

  void announce(const std::string &step, const CheckResult &result, const std::string &texts) {
    ++steps;
    ++verdicts[result.verdict];
    block.isWrong = result.verdict == Verdict::Counterexample;
    out << "  " << step << ": " << name(result.verdict) << (result.reason.empty() ? "" : ": ")
        << result.reason << '\n';
    for (const llvm::StringRef line : llvm::split(result.counterexample, '\n'))
      if (!line.trim().empty())
        out << "    " << line.ltrim() << '\n';
    out.flush();
    if (how.kept && (block.isWrong || result.verdict == Verdict::Undecided))
      *how.kept << texts;
  }

  using Subtarget = std::pair<const llvm::TargetSubtargetInfo *, std::string>;
  struct Known {
    std::optional<Target> target;
    Conversions conversions;
  };

  llvm::raw_ostream &out;
  const Checking &how;
  std::deque<Known> subtargets;
  std::map<Subtarget, size_t> positions;
  // Those of the block at hand.
  std::optional<Target> target;
  Conversions *conversions = nullptr;
  std::string problem;
  BlockState block;
  std::map<Verdict, uint64_t> verdicts;
  uint64_t steps = 0;
  uint64_t outOfReach = 0;
};

} // namespace

llvm::Expected<Verdict> checkFile(llvm::raw_ostream &out, llvm::MemoryBufferRef file,
                                  const Machine &machine, const Checking &how) {
  Checker checker(out, how);
  if (llvm::Error error = compile(file, machine, [&](auto &&...step) { checker.observe(step...); }))
    return error;
  if (!checker.sawBlock())
    return llvm::make_error<Diagnostic>(file.getBufferIdentifier().str() +
                                        " defines no function for which LLVM makes a DAG");
  if (llvm::Error error = checker.judgeSelection(machine))
    return error;
  return checker.finish();
}

} // namespace lanefit::tool
