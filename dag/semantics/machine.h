// One run of a function: its state, and the record that it leaves.
#pragma once

#include "dag/semantics/float_unit.h"
#include "dag/semantics/program.h"
#include "dag/semantics/record.h"
#include "dag/semantics/stack.h"
#include "dag/semantics/unknowns.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/ADT/Twine.h"

#include <deque>
#include <set>
#include <type_traits>

namespace lanefit::eval {

/// What the two runs of one trial share.
struct Trial {
  uint32_t vscale = 1;
  llvm::RoundingMode rounding = llvm::RoundingMode::NearestTiesToEven;
  uint64_t order = 0; ///< See `Plan::order`.
  bool strict = false;
  bool byLLVM = false; ///< See `CheckOptions::byLLVM`.
  const Unknowns *unknowns = nullptr;
  /// Overlapping accesses must be chained: that one uses the value of the other is not enough.
  bool onlyChainsOrder = false;
  /// Another thread changes a word between the second run's first look and its atomic update.
  bool isContended = false;
  /// The integers that opaque nodes give are all booleans.
  bool isTame = false;
  /// Which of the first run's calls does not return, counted from one; zero if all do.
  uint32_t lastCall = 0;
  /// There is no second run, and nothing else writes memory.
  bool isAlone = false;
  /// The run is held against real code, whose library need not round as the interpreter does.
  bool isReplayed = false;
  Stack stack;
  const llvm::StringMap<Datum> *given = nullptr; ///< Inputs by name, in place of the domain's.
};

/// Gives the stack slots and constant pools of a program their addresses.
void placeSlots(Trial &trial, const Program &program, bool isNew);

/// The answer to a question about a lane.
struct Truth {
  Flag on() const { return value && !unknown; }
  Flag off() const { return !value && !unknown; }

  Flag value;
  Flag unknown{}; ///< It is undefined or poison, and `value` means nothing.
  Flag poison{};
};

/// The values of one execution of a block. Their storage is used again by later runs.
using Frame = std::vector<Datum>;
using Data = SmallVector<Datum, 1>;

/// The run before legalization tracks undefined bits, and takes inputs as it needs them. The run
/// after it takes its inputs from that one, and is held to what that one did.
class Machine {
public:
  Machine(const Program &program, const DataModel &model, Trial &trial, Domain &domain,
          std::deque<Frame> &frames, const Machine *before = nullptr);

  /// Runs the entry function. The second run also compares what the two have left behind.
  void run(uint64_t stepLimit);
  /// Runs a function with a body, on the parts that its parameters list.
  Data call(const Function &function, Data arguments, uint32_t &depth);

  bool isAfter() const { return before != nullptr; }
  size_t lanes(Type type) const { return scaled(type.lanes(), type); }
  /// A count that is multiplied by vscale if the type is scalable.
  uint64_t scaled(uint64_t count, Type type) const {
    return type.isScalable() ? count * trial.vscale : count;
  }
  /// Whether two types are one at this vscale.
  bool isSame(Type a, Type b) const {
    return atVScale(a, trial.vscale) == atVScale(b, trial.vscale);
  }
  const Function &running() const { return *calls.back(); }
  /// What a stack slot of the running function is filed under.
  Stack::Key slotKey(int64_t index) const;

  /// @name Undefined bits and poison
  /// @{
  Lane poison(unsigned width) const { return poisonIf(true, Lane(Bits::of(width, 0))); }
  Lane poisonIf(Flag when, Lane lane) const;
  Flag isPoison(const Lane &lane) const { return isAfter() ? !lane.known() : lane.poison; }
  Lane undef(Type type);
  Lane undefIf(Flag when, Lane lane, Type type);
  /// Lets the bits of a mask be anything.
  void loosen(Lane &lane, const Bits &mask);
  /// After legalization, anything where `matters` holds. Otherwise false.
  Flag coin(Flag matters);
  /// One of two answers that are both right.
  Lane either(const Lane &a, const Lane &b);
  /// Notes that vague bits are only approximate where a condition holds; see `rough`.
  void roughenIf(Flag when) {
    if (!isAfter())
      rough = rough || when;
  }
  /// Truncates a lane, or extends it bit for bit.
  Lane resize(const Lane &lane, unsigned width, Fill fill);
  /// @}

  /// An `i1` as a lane of a boolean type.
  Lane boolean(const Lane &bit, Type type) {
    return resize(bit, type.bits(), model.booleans(type));
  }
  /// A lane of a boolean type as an `i1`, which is poison if it breaks the boolean contents.
  Lane condition(const Lane &lane, Type type);
  Truth truth(const Lane &lane, Type type);

  /// The input with this name, which the first run takes from its domain.
  Datum input(std::string_view name, uint32_t depth, Type type, const Hint &hint);
  Datum sample(std::string_view name, Type type, const Hint &hint);
  /// The same for what another function passes or returns, of which any lane may be poison.
  Datum sampleOrPoison(std::string_view name, Type type, const Hint &hint);
  /// An input of the first run, as the second holds it.
  static Datum inherited(Datum datum);

  /// While it lives, traps, exceptions and accesses happen only if a condition holds.
  class Guard {
  public:
    Guard(Machine &machine, Flag condition) : machine(machine), outer(machine.guard) {
      machine.guard = outer && condition;
    }
    ~Guard() { machine.guard = outer; }
    Guard(const Guard &) = delete;
    Guard &operator=(const Guard &) = delete;

  private:
    Machine &machine;
    Flag outer;
  };

  /// A condition that the run cannot go on without knowing. A proof tries both answers.
  bool decide(Flag test) { return test.term() == nullptr ? test.surely() : domain.decide(test); }
  /// Likewise a count, but a proof gives up if it is a formula.
  std::optional<uint64_t> settle(const Bits &count);

  /// @name Ending the run. `why` is a text, or a function that makes one out of numbers.
  /// @{
  template <typename Why>
  void trapIf(Flag when, const Why &why) {
    stopIf(when, Stop::Trap, why);
  }
  template <typename Why>
  void giveUpIf(Flag when, const Why &why) {
    stopIf(when, Stop::Unknown, why);
  }
  /// A trap on a value that is not known. A frozen one is known to the program, if not to us.
  template <typename Why>
  void trapIfOpen(Flag open, const Why &why) {
    doubtIf(open && rough);
    trapIf(domain.isSymbolic() ? open && !rough : open, why);
  }
  /// Withholds a proof, where it would rest on allowing the second run too much.
  void doubtIf(Flag when) {
    if (!domain.isSymbolic() || when.never())
      return;
    hasDoubted = true;
    giveUpIf(when, Approximated);
  }
  static constexpr const char *Approximated =
      "it turns on frozen or undefined bits, which formulas only approximate";
  /// A trap in a strict check.
  template <typename Why>
  void warnIf(Flag when, const Why &why) {
    if (trial.strict)
      trapIf(when, why);
    else if ((guard && when).surely() && !domain.isSymbolic())
      warnings.insert(here() + explain(why));
  }
  /// Records something that may explain a later difference.
  template <typename Why>
  void noteIf(Flag when, const Why &why) {
    if ((guard && when).surely() && firstNote.empty())
      firstNote = here() + explain(why);
  }
  void trap(const llvm::Twine &why) { trapIf(true, why); }
  void giveUp(const llvm::Twine &why) { end(Stop::Unknown, why.str()); }
  void halt() { end(Stop::Halt, "the program stops"); }
  bool stopped() const { return stop != Stop::None; }
  /// @}

  /// @name Floating-point exceptions, which are raised, or allowed and not required
  /// @{
  void raise(const Bits &which) { raised = raised | (which & Bits::spread(guard, ExceptionBits)); }
  void allow(const Bits &which) {
    mayRaise = mayRaise | (which & Bits::spread(guard, ExceptionBits));
  }
  /// @}

  const Program &program;
  const DataModel &model;
  Trial &trial;
  Domain &domain;
  Memory &memory;
  const Machine *const before;
  bool poisonLeavesAreUndef = false;
  bool lowersGuesses = false; ///< A float that was read from seven digits is one unit nearer zero.
  bool zeroesNewRegisters = false; ///< A physical register that the first run did not read is zero.
  bool makesPoison = true;         ///< If not, each operation gives the bits that it computes.
  mutable bool skippedPoison = false; ///< The node at hand would otherwise have made some.

  /// @name Differences that an opaque node may explain
  /// @{
  /// Whether one may have changed memory or registers, in either run.
  bool effectsAreUnsure() const {
    return hasUnsureEffects || (isAfter() && before->hasUnsureEffects);
  }
  bool hasUnsureEffects = false;
  bool hasStoredUnsure = false;
  bool isUnsure = false;  ///< The results of the node at hand depend on one.
  bool isExcused = false; ///< So does what is being checked. Then a trap only sets `excused`.
  std::string excused;
  /// @}

  Place place; ///< The node that is being evaluated.
  /// Whether each call that is under way is ordered with every access around it.
  bool callsAreOrdered = true;
  Flag guard = true;
  /// The first run's vague bits may now stand for more values than it can really have: a frozen
  /// value is one value in all its uses, and few operations give every value on undefined bits.
  Flag rough;
  Flag roughPoison; ///< Likewise its poison, which some value of such bits might have made.
  bool hasDoubted = false;
  bool sawFloat = false; ///< So some vague bits may be those of a NaN, which are as good as frozen.
  bool hasFrozen = false; ///< A `freeze` has met vague bits.
  bool madeUndef = false; ///< Something else than that has made some.
  Era era = 0;
  llvm::RoundingMode rounding;
  Bits raised = Bits::of(ExceptionBits, 0);
  Bits mayRaise = Bits::of(ExceptionBits, 0);

  Stop stop = Stop::None;
  bool hasHalted = false;
  bool hasBranched = false;   ///< A dump has chosen its next block by a condition.
  bool isUnreachable = false; ///< The run has come to an `unreachable`.
  uint32_t callsMade = 0;     ///< Of those that need not return.
  /// The values of `callsMade` at which the run may have had undefined behaviour.
  std::set<uint32_t> callsBeforeTraps;
  std::string reason;
  std::string firstNote;
  std::string doubt; ///< What a dump lost that this run depended on.
  std::set<std::string> warnings;
  uint64_t steps = 0;        ///< See `Plan::cost`.
  uint64_t bitSteps = 0;     ///< The steps that loops over limbs and bits would take for the same.
  uint64_t work = 0;         ///< About the number of lanes computed.
  size_t entryNodesRun = 0;  ///< How far the entry function got in its latest block.
  bool compared = false;     ///< Some defined bit was held against the first run.
  bool sawUndefined = false; ///< Something would have been, had the first run defined it.

  llvm::MapVector<uint64_t, Named> inputs;
  llvm::MapVector<uint64_t, Named> outputs;
  Record record;

private:
  /// What one call of a function keeps between its blocks.
  struct Activation;

  template <typename Why>
  std::string explain(const Why &why) const {
    if constexpr (std::is_invocable_v<Why>)
      return domain.isSymbolic() ? "it stops" : why();
    else
      return llvm::Twine(why).str();
  }
  template <typename Why>
  void stopIf(Flag when, Stop how, const Why &why) {
    if (when.never() || stopped())
      return;
    if (how == Stop::Trap && isExcused && isAfter() && !domain.isSymbolic()) {
      if (excused.empty() && (guard && when).surely())
        excused = here() + explain(why);
      return;
    }
    if (how == Stop::Trap && callsMade != 0)
      callsBeforeTraps.insert(callsMade);
    if (const Flag happens = guard && when; happens.surely())
      end(how, explain(why));
    else if (happens.maybe())
      domain.stopIf(happens, how);
  }
  void end(Stop how, const std::string &why);
  std::string here() const;
  Bits junk(Type type) { return domain.junk(type, nodesRun << 24 | junkSites++); }
  Data takeArguments();
  void giveResults(Data results);
  /// Runs a block up to its terminator. Returns the next block, if there is one.
  std::optional<uint32_t> runBlock(uint32_t block, Activation &activation);
  void runNode(const Plan &plan, Value node, Activation &activation);
  void finishBeside(const Plan &plan, ArrayRef<Value> rest, Activation &activation);

  std::deque<Frame> &frames;
  SmallVector<const Function *, 4> calls; // Those that are under way.
  uint32_t activations = 0;
  uint64_t nodesRun = 0;
  uint64_t junkSites = 0; // Within the node. One that needs no junk counts too.
  SmallVector<Type, 1> resultTypes;
  bool layoutIsGuessed = false;
  uint64_t stepLimit = 0;
};

/// The key of a name among inputs and outputs.
inline uint64_t keyOf(std::string_view name, uint32_t depth = 0) { return mix(depth, name) >> 1; }

/// The output that says where the branches of a dump lead.
constexpr std::string_view NextBlock = "the next block";

/// A node that is being evaluated.
struct Step {
  const Datum &in(size_t i) const { return frame[operands[i]]; }
  const Lane &scalar(size_t i) const { return in(i).lanes[0]; }
  Datum &out(size_t i = 0) const { return frame[node + i]; }
  Type type() const { return graph.type(node); }
  uint64_t immediate() const { return graph.immediate(node); }

  Machine &machine;
  const Plan &plan;
  const Graph &graph;
  Frame &frame;
  Value node;
  Op op;
  Flags flags;
  ArrayRef<Value> operands;
  uint32_t depth; ///< The greatest among the operands.
};

/// The lanes that a mask and a length leave on. Either may be absent.
class Enabled {
public:
  /// Traps on a length that is not known or is past the lanes.
  Enabled(Machine &machine, const Datum *mask, const Datum *length, size_t lanes);
  /// From the last two operands.
  static Enabled trailing(const Step &step, size_t lanes);

  Truth operator[](size_t lane) const;
  Bits length; ///< In 64 bits.

private:
  Machine &machine;
  const Datum *mask;
  bool hasLength;
};

/// What a call gave, or what the unwinder delivered in its place.
struct Returned {
  Data values;
  bool unwinds = false;
};
/// Makes the call of a `call`, `invoke` or `tail_call`.
Returned makeCall(const Step &step);

/// @name The families of opcodes
/// @{
void evaluateLeaf(const Step &step);
void evaluatePlumbing(const Step &step);
void evaluateEffect(const Step &step);
void evaluateOpaque(const Step &step);
/// Goes to the block of a dump that the last operand names, if `taken` is one.
void evaluateBranch(const Step &step, const Lane &taken);
void evaluateRoutine(const Step &step, const RoutineSite &site);
void evaluateLanewise(const Step &step);
void evaluateStructure(const Step &step);
void evaluateReduction(const Step &step);
void evaluateSimd(const Step &step);
void evaluateMemory(const Step &step);
void evaluateAtomic(const Step &step);
void evaluateVAArg(const Step &step);
/// @}

} // namespace lanefit::eval
