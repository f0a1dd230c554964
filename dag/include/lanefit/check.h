// Running functions, and checking that one refines another. All of it may run on many threads.
#pragma once

#include "lanefit/data_model.h"
#include "lanefit/function.h"

#include "llvm/Support/Error.h"

#include <chrono>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace lanefit {

/// How to check. The same options always give the same result.
struct CheckOptions {
  uint64_t seed = 0; ///< Chooses the inputs.
  /// How many inputs to try. Zero suits the number to the size of the graphs.
  uint32_t trials = 0;
  /// The most steps that one run of the first function may take. A node is a step, and so are
  /// each four lanes or 256 bits of a wider one.
  uint64_t stepLimit = 200'000;
  /// Makes faults of two warnings: poison in place of undef, and an overstated `align`.
  bool strict = false;
  /// The only vscale to try, at which a scalable type is the same as the fixed one with as many
  /// lanes. Zero tries the target's range.
  uint32_t vscale = 0;
  /// Whether to run the functions that are called. If not, each call must simply happen again,
  /// which is enough, and takes linear time, when every function is checked in its turn.
  bool followCalls = true;
  /// Judges the second graph as one that LLVM's code generator made of the first. LLVM may know
  /// what opaque nodes compute and use every fast-math flag, and it relies on each `align`. Unless
  /// the check is strict, a difference in nothing but poison goes to `CheckResult::poison`.
  bool byLLVM = false;
};

/// What a check found. A pass is evidence from tests. Only `prove` gives `Proved`.
enum class Verdict : uint8_t { Pass, Counterexample, Undecided, Proved };

/// `pass`, `counterexample`, `undecided` or `proved`.
std::string_view name(Verdict verdict);

/// The outcome of a check.
struct CheckResult {
  Verdict verdict = Verdict::Undecided;
  /// One line: what differs, why nothing was decided or proved, or the bounds of a proof.
  std::string reason;
  std::vector<std::string> warnings; ///< One line each, without repeats.
  /// For a counterexample, whole lines with the inputs, vscale and the earliest node that differs.
  /// The same options find it again.
  std::string counterexample;
  uint32_t trials = 0; ///< How many inputs were compared.
  /// With `CheckOptions::byLLVM`, one line on where the second graph has the right bits as poison.
  std::string poison{};
  /// Whether it is undecided because of what an opaque node may do.
  bool restsOnOpaque = false;
};

/// Runs both on the same inputs, and tells whether `after` did only what `before` may do.
/// Both must be well-typed. A function that calls others needs the module that holds them.
CheckResult check(const Function &before, const Function &after, const DataModel &model,
                  const CheckOptions &options = {}, const Module *beforeModule = nullptr,
                  const Module *afterModule = nullptr);

/// Gives an SMT-LIB script to a solver, and returns all that it printed. An error means that it
/// could not be run, or did not end well within the limit.
using Solver = std::function<llvm::Expected<std::string>(std::string_view script,
                                                         std::chrono::milliseconds limit)>;

/// How to prove.
struct ProofOptions {
  Solver solver;                             ///< Without one, only equal formulas are proved.
  std::chrono::milliseconds timeout{10'000}; ///< For the whole proof.
  /// How often a branch that depends on the inputs is followed in one run.
  uint32_t rounds = 4;
};

/// As `check`. After a pass, it goes on to ask whether any input at all shows a difference. A
/// solver's answer becomes a counterexample only if the interpreter confirms it.
CheckResult prove(const Function &before, const Function &after, const DataModel &model,
                  const ProofOptions &proof, const CheckOptions &options = {},
                  const Module *beforeModule = nullptr, const Module *afterModule = nullptr);

/// A value or a stretch of memory, as text.
///
/// A value is `7`, `-1`, `0xff`, `1.5`, `nan`, `inf` or `poison`; on a float, `0x` gives the bits,
/// unless an exponent makes it a hexadecimal float such as `0x1.8p3`.
/// A vector is its lanes with commas between, perhaps in `<>`, or one value for all of them.
struct Binding {
  /// A parameter, a register such as `%3`, or a node such as `t5` whose value comes from outside.
  /// For memory, a type and an address: `v4i32@0x1000`.
  std::string name;
  std::string value; ///< As above.
};

/// What to run a function on.
struct RunOptions {
  std::vector<Binding> inputs;  ///< Inputs and memory that are not given here are zero.
  uint32_t vscale = 0;          ///< Zero for the target's least.
  uint64_t stepLimit = 200'000; ///< See `CheckOptions::stepLimit`.
};

/// What a run did.
struct RunResult {
  /// What it returned, copied to registers or passed to opaque nodes. `?` is an undefined digit.
  std::vector<Binding> results;
  /// Each stretch of memory that it wrote, by address: `0x1000` and `01 02 ff`.
  std::vector<Binding> writes;
  std::string exceptions; ///< What strict nodes raised, such as `overflow, inexact`.
  std::string trap;       ///< Why it stopped early, if it did.
};

/// Runs a well-typed function or a dump's block. An input that has no such name, or whose value
/// does not fit its type, is an error.
llvm::Expected<RunResult> run(const Function &function, const DataModel &model,
                              const RunOptions &options = {}, const Module *module = nullptr);

} // namespace lanefit
