// The tester: chooses trials, runs both functions on each, and reaches a verdict.
#pragma once

#include "dag/check/concrete.h"
#include "dag/check/survey.h"
#include "dag/semantics/machine.h"
#include "lanefit/check.h"

namespace lanefit::eval {

class Tester {
public:
  Tester(const Survey &early, const Survey &late, const DataModel &model,
         const CheckOptions &options);

  /// Runs as many trials as the options ask for.
  void run();
  /// Runs on a solver's model. Returns whether that gives a counterexample.
  bool replay(const Trial &trial, const Witness &witness);

  /// The most steps that the second run may take, once the first has ended.
  uint64_t stepsAfter(const Machine &first) const;

  const Survey &early;
  const Survey &late;
  const DataModel &model;
  const CheckOptions &options;
  CheckResult result;
  /// Whether the use of a loaded value had to count as an order; see `Trial::onlyChainsOrder`.
  bool relaxed = false;
  /// Whether the second function is right only if its poison leaves are read as undef.
  bool lenient = false;

private:
  /// A trial, and where its numbers come from.
  struct Attempt {
    Trial trial;
    uint64_t seed = 0;
    Style style = Style::Zeros; ///< Of the inputs.
    Style junk = Style::Zeros;  ///< Of the undefined bits after legalization.
    uint64_t variant = 0;       ///< See `Sampler::variant`.
    bool poisons = false;
    uint64_t stepLimit = 0;
    const Witness *witness = nullptr;
  };
  /// What became of one. It `agrees` even if there was no defined bit to compare.
  struct Outcome {
    enum Kind : uint8_t { Dropped, Agrees, Doubted, Differs } kind;
    std::string reason{};
    std::string counterexample{};
    bool compared = false;
    uint32_t callsMade = 0; ///< Before the first run was dropped.
    bool isUnreachable = false;
    bool restsOnOpaque = false;
  };

  /// What the second run is spared: the rounding of its constants, the contents of the physical
  /// registers that only it reads, or some or all of its poison.
  enum class Leniency : uint8_t { None, Guesses, Registers, Leaves, All };

  bool wantsMore(uint32_t attempts) const;
  uint32_t chooseVScale(uint32_t attempt, Random &random) const;
  Attempt choose(uint32_t number) const;
  void tryEachLane();
  void tryExtras();
  Outcome runBoth(Attempt &attempt);
  Outcome runUpToLastCall(Attempt &attempt, const Outcome &dropped);
  Outcome runSecond(const Attempt &attempt, const Machine &first, const Concrete &inputs,
                    Leniency leniency);
  void enter(Attempt attempt);
  void conclude();

  std::vector<APInt> constants;
  Unknowns unknowns;
  std::deque<Frame> beforeFrames;
  std::deque<Frame> afterFrames;
  std::set<std::string> warnings;
  std::string doubt;      ///< Why some trial could not be decided.
  std::string lastDrop;   ///< Why the first function could not run on some input.
  uint32_t emptyRuns = 0; ///< Those that agreed, with no defined bit to compare.
  bool sawUndefined = false;
  uint64_t work = 0;
};

} // namespace lanefit::eval
