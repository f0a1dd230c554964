#include "dag/check/prover.h"

#include "dag/check/inquiry.h"
#include "dag/semantics/sequence.h"

#include "llvm/ADT/StringExtras.h"

namespace lanefit::eval {
namespace {

constexpr uint32_t MostPaths = 4096;

class Prover {
public:
  Prover(Tester &tester, const ProofOptions &options)
      : tester(tester), options(options),
        deadline(std::chrono::steady_clock::now() + options.timeout),
        inquiry(options.solver, deadline) {}

  void run() {
    CheckResult &result = tester.result;
    if (tester.lenient) {
      result.reason = "not proved: its poison leaves must be read as undef";
      return;
    }
    if (!result.poison.empty()) {
      result.reason = "not proved: it differs in poison";
      return;
    }
    const SmallVector<uint32_t, 2> vscales = chooseVScales();
    const bool rounds =
        tester.early.strict && !tester.early.loweredCalls && !tester.late.loweredCalls;
    for (const uint32_t vscale : vscales)
      for (int mode = rounds ? 0 : 1; mode < (rounds ? 4 : 2); ++mode)
        if (!proveAllEndings(trialFor(vscale, static_cast<llvm::RoundingMode>(mode)))) {
          if (result.verdict == Verdict::Pass)
            result.reason = "not proved: " + obstacle;
          return;
        }
    if (completePaths == 0) {
      result.reason =
          "not proved: no path ends within " + std::to_string(options.rounds) + " rounds of a loop";
      return;
    }
    result.verdict = Verdict::Proved;
    SmallVector<std::string, 2> bounds;
    if (tester.early.scalable || tester.late.scalable)
      bounds.push_back("for vscale " + std::to_string(vscales[0]) +
                       (vscales.size() > 1 ? " and " + std::to_string(vscales[1]) : ""));
    if (isBounded)
      bounds.push_back("for up to " + std::to_string(options.rounds) + " rounds of each loop");
    result.reason = llvm::join(bounds, ", ");
  }

private:
  SmallVector<uint32_t, 2> chooseVScales() const {
    if (tester.options.vscale != 0)
      return {tester.options.vscale};
    const uint32_t least = std::max(tester.model.minVScale, 1U);
    if ((tester.early.scalable || tester.late.scalable) && 2 * least <= tester.model.maxVScale)
      return {least, 2 * least};
    return {least};
  }

  Trial trialFor(uint32_t vscale, llvm::RoundingMode rounding) const {
    Trial trial{.vscale = vscale,
                .rounding = rounding,
                .strict = tester.options.strict,
                .byLLVM = tester.options.byLLVM,
                .onlyChainsOrder = !tester.relaxed};
    placeSlots(trial, tester.early.program, /*isNew=*/false);
    placeSlots(trial, tester.late.program, /*isNew=*/true);
    return trial;
  }

  /// The inputs that a proof assumes away still count up to any call that they make, since that
  /// need not return.
  bool proveAllEndings(Trial trial) {
    callsBeforeTraps.clear();
    if (!proveAllPaths(trial))
      return false;
    for (const uint32_t last : std::exchange(callsBeforeTraps, {})) {
      trial.lastCall = last;
      if (!proveAllPaths(trial))
        return false;
    }
    return true;
  }

  /// Depth first: each path repeats the last one up to its last open decision.
  bool proveAllPaths(Trial trial) {
    std::vector<Path::Decision> decisions;
    for (uint32_t count = 0; count < MostPaths; ++count) {
      Path path;
      path.decisions = std::move(decisions);
      path.rounds = options.rounds;
      path.deadline = deadline;
      path.memoryHoldsPoison = !tester.early.program.entry.isDump;
      path.settle = [&](const Path &known, const Term *test) {
        return inquiry.settle(known, test);
      };
      if (!provePath(trial, path))
        return false;
      decisions = std::move(path.decisions);
      while (!decisions.empty() && !decisions.back().isOpen)
        decisions.pop_back();
      if (decisions.empty())
        return true;
      decisions.back() = {!decisions.back().answer, /*isOpen=*/false};
    }
    return fail("there are more than " + std::to_string(MostPaths) + " paths");
  }

  bool provePath(Trial &trial, Path &path) {
    Symbolic inputs(path, /*isAfter=*/false);
    std::deque<Frame> beforeFrames;
    Machine first(tester.early.program, tester.model, trial, inputs, beforeFrames);
    inputs.place = &first.place;
    first.run(tester.options.stepLimit);
    if (!first.stopped())
      settleSequence(first);
    isBounded |= path.isCut;
    callsBeforeTraps.insert(first.callsBeforeTraps.begin(), first.callsBeforeTraps.end());
    if (path.isCut)
      return true;
    if (!inputs.exhausted().empty())
      return fail(std::string(inputs.exhausted()));
    if (first.stop == Stop::Unknown)
      return fail(first.reason);

    if (first.callsMade < trial.lastCall)
      return true;
    bool isRough = first.hasDoubted;
    if (!first.stopped()) {
      Symbolic junk(path, /*isAfter=*/true);
      std::deque<Frame> afterFrames;
      Machine second(tester.late.program, tester.model, trial, junk, afterFrames, &first);
      junk.place = &second.place;
      second.run(tester.stepsAfter(first));
      if (!junk.exhausted().empty())
        return fail(std::string(junk.exhausted()));
      if (second.stop == Stop::Unknown)
        return fail(second.reason);
      // Then only a path that no input takes is right.
      if (second.stopped())
        path.faults.push_back(path.terms.constant(APInt(1, 1)));
      isRough |= second.hasDoubted;
      ++completePaths;
    }
    const auto confirms = [&](const Witness &witness) { return tester.replay(trial, witness); };
    if (inquiry.rulesOutFaults(path, confirms))
      return true;
    return fail(isRough && inquiry.failure == Inquiry::Unconfirmed ? Machine::Approximated
                                                                   : inquiry.failure);
  }

  bool fail(std::string why) {
    obstacle = std::move(why);
    return false;
  }

  Tester &tester;
  const ProofOptions &options;
  Deadline deadline;
  Inquiry inquiry;
  std::string obstacle;
  std::set<uint32_t> callsBeforeTraps;
  uint32_t completePaths = 0;
  bool isBounded = false;
};

} // namespace

void attemptProof(Tester &tester, const ProofOptions &options) { Prover(tester, options).run(); }

} // namespace lanefit::eval
