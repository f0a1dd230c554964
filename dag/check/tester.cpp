#include "dag/check/tester.h"

#include "dag/check/report.h"
#include "dag/semantics/sequence.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/MathExtras.h"

#include <array>

namespace lanefit::eval {
namespace {

/// Without a given number, trials go on until this many lanes have been computed...
constexpr uint64_t WorkBudget = 200'000;
/// ...within these bounds. Past `WorkCeiling` lanes, one trial that compares anything is enough.
constexpr uint32_t FewestTrials = 12;
constexpr uint32_t MostTrials = 256;
constexpr uint64_t WorkCeiling = 20'000'000;
/// How many inputs may be dropped before the checker gives up.
constexpr uint32_t MostDropped = 400;

/// LLVM leaves a load off a store's chain only if the two cannot alias, so inputs on which they do
/// are dropped. If that leaves none for this long, a use of the loaded value counts as an order.
constexpr uint32_t AttemptsBeforeRelaxing = 24;

/// How many times its own size a function may run for, as a rule.
constexpr uint64_t ShortRun = 24;

constexpr const char *SevenDigits = "a float constant was printed with only seven digits";

} // namespace

Tester::Tester(const Survey &early, const Survey &late, const DataModel &model,
               const CheckOptions &options)
    : early(early), late(late), model(model), options(options), constants(early.constants) {
  doubt = findUnknowns(early, late, options.byLLVM, unknowns);
  result.restsOnOpaque = !doubt.empty();
  llvm::append_range(constants, late.constants);
  // Each counts once, however often the graphs repeat it.
  llvm::sort(constants, [](const APInt &a, const APInt &b) {
    return a.getBitWidth() != b.getBitWidth() ? a.getBitWidth() < b.getBitWidth() : a.ult(b);
  });
  const auto same = [](const APInt &a, const APInt &b) {
    return a.getBitWidth() == b.getBitWidth() && a == b;
  };
  constants.erase(std::unique(constants.begin(), constants.end(), same), constants.end());
}

void Tester::run() {
  for (uint32_t attempt = 0; result.verdict != Verdict::Counterexample && wantsMore(attempt);
       ++attempt)
    enter(choose(attempt));
  if (options.trials == 0 && result.trials != 0)
    tryEachLane();
  tryExtras();
  conclude();
}

/// Corners and poison often leave little to compare, so these trials come on top of the others, and
/// are not counted.
void Tester::tryExtras() {
  const uint32_t trials = result.trials;
  const bool wasUndefined = sawUndefined;
  // By chance alone, two inputs are seldom zeros of unlike signs, or both infinite.
  const uint32_t cornered = std::min((trials + 9) / 10, Sampler::CornerPairs);
  for (uint32_t i = 0; i < cornered && result.verdict != Verdict::Counterexample; ++i) {
    Attempt attempt = choose(i);
    attempt.style = Style::Corners;
    attempt.variant = i;
    enter(std::move(attempt));
  }
  const uint32_t poisoned = early.program.entry.isDump ? 0 : (trials + 3) / 4;
  for (uint32_t i = 0; i < poisoned && result.verdict != Verdict::Counterexample; ++i) {
    Attempt attempt = choose(i);
    attempt.poisons = true;
    enter(std::move(attempt));
  }
  result.trials = trials;
  sawUndefined = wasUndefined;
}

/// In a wide maximum or conjunction hardly any one lane counts, unless an input is made for it.
void Tester::tryEachLane() {
  constexpr uint64_t FewestLanes = 5;
  const uint64_t ceiling = work + 8 * WorkBudget;
  for (uint32_t spike = 0; result.verdict != Verdict::Counterexample && work < ceiling; ++spike) {
    Attempt attempt = choose(8 * spike);
    const uint64_t lanes = atVScale(early.searched, attempt.trial.vscale).lanes();
    if (lanes < FewestLanes || spike >= 2 * lanes)
      break;
    attempt.style = Style::Spike;
    attempt.variant = spike;
    enter(std::move(attempt));
  }
}

void Tester::conclude() {
  result.warnings.assign(warnings.begin(), warnings.end());
  result.restsOnOpaque &= result.verdict != Verdict::Counterexample;
  if (result.verdict == Verdict::Counterexample)
    return;
  // If the first function defines nothing whatever its inputs are, the second has nothing to keep.
  const bool isEmpty = emptyRuns != 0 && (!sawUndefined || !early.computes);
  if (!doubt.empty())
    result.reason = doubt;
  else if (result.trials != 0 || isEmpty)
    result.verdict = Verdict::Pass;
  else if (lastDrop.empty() || emptyRuns != 0)
    result.reason = "no run had a defined bit to compare";
  else
    result.reason = "every input was dropped, the last because " + lastDrop;
}

bool Tester::replay(const Trial &trial, const Witness &witness) {
  using enum Style;
  static constexpr std::array Junk{Zeros, Ones, Noise, Edges};
  constexpr uint32_t Orders = 7;
  for (uint32_t i = 0; i < Junk.size() * Orders && result.verdict != Verdict::Counterexample; ++i) {
    Attempt attempt{.trial = trial,
                    .seed = mix(options.seed, i),
                    .junk = Junk[i % Junk.size()],
                    .stepLimit = options.stepLimit,
                    .witness = &witness};
    attempt.trial.order = i % Orders;
    enter(std::move(attempt));
  }
  return result.verdict == Verdict::Counterexample;
}

bool Tester::wantsMore(uint32_t attempts) const {
  const uint32_t dropped = attempts - result.trials;
  if (!doubt.empty() && (work > WorkBudget || attempts >= MostTrials))
    return false;
  if (result.trials == 0 && !sawUndefined && emptyRuns != 0 && work > WorkBudget)
    return false;
  if (options.trials != 0)
    return result.trials < options.trials && dropped < MostDropped + uint64_t{4} * options.trials &&
           (result.trials != 0 || work < WorkCeiling);
  if (dropped >= MostDropped || result.trials >= MostTrials)
    return false;
  return work < WorkBudget || (result.trials == 0 && work < WorkCeiling) ||
         (result.trials < FewestTrials && work < WorkCeiling / 8);
}

/// Mostly the least two, since large ones are slow; now and then any that is affordable.
uint32_t Tester::chooseVScale(uint32_t attempt, Random &random) const {
  const uint32_t least = std::max(model.minVScale, 1U);
  if (options.vscale != 0 || (!early.scalable && !late.scalable))
    return options.vscale != 0 ? options.vscale : least;
  uint32_t doublings = 0;
  while (uint64_t{least} << (doublings + 1) <= model.maxVScale &&
         (doublings == 0 ||
          (early.scalableLanes + late.scalableLanes) * least << doublings < WorkBudget / 8))
    ++doublings;
  if (attempt == 7)
    return least << doublings;
  return least << std::min<uint64_t>(doublings, random.below(attempt % 8 == 3 ? 5 : 2));
}

Tester::Attempt Tester::choose(uint32_t number) const {
  using enum Style;
  static constexpr std::array Inputs{Edges,  Noise,  Small,     Uniform,   Edges,   Units,
                                     Sparse, Full,   Edges,     Constants, Uniform, Small,
                                     Edges,  Sparse, Constants, Edges,     Noise};
  static constexpr std::array Junk{Noise, Ones, Zeros, Edges, Noise};
  Random random(mix(options.seed, number));
  Attempt attempt{.seed = random.next(),
                  .style = Inputs[number % Inputs.size()],
                  .junk = Junk[number % Junk.size()]};
  Trial &trial = attempt.trial;
  trial.vscale = chooseVScale(number, random);
  trial.order = random.next();
  trial.strict = options.strict;
  trial.byLLVM = options.byLLVM;
  trial.unknowns = &unknowns;
  trial.onlyChainsOrder = result.trials != 0 ? !relaxed : number < AttemptsBeforeRelaxing;
  trial.isContended = early.atomics && number % 2 == 1;
  // Small numbers make loops end.
  if (early.program.entry.blocks.size() > 1 && number % 3 == 1)
    attempt.style = Small;
  // Where all else is undefined behaviour, plain zeros often are not.
  if (number % 32 == 31 && result.trials == 0)
    attempt.style = Zeros;
  if (early.strict && !early.loweredCalls && !late.loweredCalls && random.oneIn(2))
    trial.rounding = static_cast<llvm::RoundingMode>(random.below(4));
  placeSlots(trial, early.program, /*isNew=*/false);
  placeSlots(trial, late.program, /*isNew=*/true);
  // Many short runs find more than one long one, so the full limit is kept for when none ends.
  const bool patient = result.trials == 0 && number >= AttemptsBeforeRelaxing && number % 4 == 0;
  attempt.stepLimit =
      patient ? options.stepLimit
              : std::min(options.stepLimit, ShortRun * early.program.cost(trial.vscale));
  return attempt;
}

uint64_t Tester::stepsAfter(const Machine &first) const {
  // Each block of the first function may have grown to the whole of the second, and each
  // operation to a loop over its bits with a loop over its limbs inside.
  constexpr uint64_t LoopBody = 128;
  const uint64_t size = late.program.cost(first.trial.vscale);
  const bool mayLoop = late.program.blockCount() > early.program.blockCount();
  return std::max({options.stepLimit, llvm::SaturatingMultiply(first.steps, size),
                   mayLoop ? llvm::SaturatingMultiply(first.bitSteps, LoopBody) : 0});
}

Tester::Outcome Tester::runBoth(Attempt &attempt) {
  Concrete inputs(attempt.seed,
                  Sampler(mix(attempt.seed, 0), attempt.style, attempt.trial.vscale, constants),
                  model.bigEndian, nullptr, attempt.witness);
  inputs.sampler.variant = attempt.variant;
  inputs.sampler.poisons = attempt.poisons;
  Machine first(early.program, model, attempt.trial, inputs, beforeFrames);
  first.run(attempt.stepLimit);
  work += first.work;
  if (first.stopped())
    return {.kind = Outcome::Dropped,
            .reason = first.reason,
            .callsMade = first.callsMade,
            .isUnreachable = first.isUnreachable};
  settleSequence(first);
  // Code that is not strict may raise anything, and LLVM uses strict nodes in it to stop a fold.
  if (options.byLLVM && !early.strict)
    first.mayRaise = Bits::ones(ExceptionBits);
  Outcome outcome = runSecond(attempt, first, inputs, Leniency::None);
  if (outcome.kind < Outcome::Doubted || options.strict)
    return outcome;
  // Seven digits can make a power of two of the float below it, which is the usual limit of a
  // saturating conversion. So the run is repeated with such constants one unit lower.
  if (outcome.kind == Outcome::Differs && !late.rounded.empty() &&
      runSecond(attempt, first, inputs, Leniency::Guesses).kind == Outcome::Agrees)
    return {Outcome::Doubted, outcome.reason + ", but " + SevenDigits};
  if (outcome.kind == Outcome::Differs &&
      runSecond(attempt, first, inputs, Leniency::Registers).kind == Outcome::Agrees)
    return {Outcome::Doubted, outcome.reason + ", unless the physical registers that only the "
                                               "second graph reads are zero"};
  if (late.poisonLeaves) {
    outcome = runSecond(attempt, first, inputs, Leniency::Leaves);
    if (outcome.kind == Outcome::Agrees) {
      lenient = true;
      warnings.insert("it is right only if its poison leaves are read as undef");
    }
  }
  if (outcome.kind < Outcome::Doubted || !options.byLLVM)
    return outcome;
  // Poison may hide a wrong value that comes later, and frozen poison may pass for one.
  Outcome inBits = runSecond(attempt, first, inputs, Leniency::All);
  if (inBits.kind == Outcome::Differs || outcome.kind != Outcome::Differs)
    return inBits;
  const llvm::StringRef reason = outcome.reason;
  if (inBits.kind != Outcome::Agrees && !reason.contains("poison") && !reason.contains("defined"))
    return outcome;
  if (result.poison.empty())
    result.poison = outcome.reason;
  return {.kind = Outcome::Agrees, .compared = true};
}

Tester::Outcome Tester::runSecond(const Attempt &attempt, const Machine &first,
                                  const Concrete &inputs, Leniency leniency) {
  Concrete junk(attempt.seed,
                Sampler(mix(attempt.seed, 1), attempt.junk, attempt.trial.vscale, constants),
                model.bigEndian, &inputs, attempt.witness);
  Machine second(late.program, model, first.trial, junk, afterFrames, &first);
  second.poisonLeavesAreUndef = leniency >= Leniency::Leaves;
  second.lowersGuesses = leniency == Leniency::Guesses;
  second.zeroesNewRegisters = leniency == Leniency::Registers;
  second.makesPoison = leniency != Leniency::All;
  second.run(stepsAfter(first));
  work += second.work;
  warnings.insert(second.warnings.begin(), second.warnings.end());
  sawUndefined |= second.sawUndefined;
  if (!second.excused.empty() && second.stop != Stop::Trap)
    return {.kind = Outcome::Doubted,
            .reason = second.excused + ", but an opaque node may explain that",
            .restsOnOpaque = true};
  if (!second.stopped())
    return {.kind = Outcome::Agrees, .compared = second.compared};
  if (second.stop == Stop::Unknown)
    return {Outcome::Doubted, second.reason};

  // What a dump loses could explain a difference.
  const std::string lost = hasUnsharedGuess(early, late) || hasUnsharedGuess(late, early)
                               ? SevenDigits
                           : second.doubt.empty() ? first.doubt
                                                  : second.doubt;
  if (!options.strict && !lost.empty())
    return {Outcome::Doubted, second.reason + ", but " + lost};
  return {Outcome::Differs, second.reason,
          describeCounterexample(second, inputs.bytes.initial, beforeFrames[0], afterFrames[0])};
}

/// Whatever a run does wrong after a call, that call need not have returned, and so all up to it
/// must happen again. Only a path that was meant to end there counts as a trial, though.
Tester::Outcome Tester::runUpToLastCall(Attempt &attempt, const Outcome &dropped) {
  attempt.trial.lastCall = dropped.callsMade;
  Outcome outcome = runBoth(attempt);
  return outcome.kind == Outcome::Differs || dropped.isUnreachable ? outcome : dropped;
}

void Tester::enter(Attempt attempt) {
  Outcome outcome = runBoth(attempt);
  if (outcome.callsMade != 0 && attempt.trial.lastCall == 0)
    outcome = runUpToLastCall(attempt, outcome);
  if (outcome.kind == Outcome::Differs && early.opaqueIntegers && !options.strict &&
      !options.byLLVM) {
    // Whoever wrote the second graph may know more of an opaque node than its type. The fault
    // stands if it also shows where such nodes give only booleans.
    attempt.trial.isTame = true;
    attempt.witness = nullptr;
    if (runBoth(attempt).kind != Outcome::Differs)
      outcome = {Outcome::Doubted,
                 outcome.reason + ", but only for a result that an opaque node may never give"};
  }
  switch (outcome.kind) {
  case Outcome::Dropped:
    lastDrop = outcome.reason;
    return;
  case Outcome::Agrees:
    ++(outcome.compared ? result.trials : emptyRuns);
    relaxed = !attempt.trial.onlyChainsOrder;
    return;
  case Outcome::Doubted:
    if (!result.restsOnOpaque)
      doubt = outcome.reason;
    result.restsOnOpaque |= outcome.restsOnOpaque;
    return;
  case Outcome::Differs:
    result.verdict = Verdict::Counterexample;
    result.reason = outcome.reason;
    result.counterexample = outcome.counterexample;
  }
}

} // namespace lanefit::eval
