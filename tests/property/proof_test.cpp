// The prover on the cells of the sweep: its formulas against the interpreter's numbers, and proofs
// of the rules on small types.
#include "dag/check/concrete.h"
#include "dag/check/symbolic.h"
#include "dag/signature.h"
#include "legalizer/cli/solver.h"
#include "tests/property/campaign.h"
#include "tests/property/cases.h"
#include "tests/property/refusals.h"
#include "tests/support/formulas.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Format.h"

#include <gtest/gtest.h>

namespace lanefit::property {
namespace {

using eval::Bits;
using eval::Lane;

Palette paletteOf(const Target &target) { return {target.model(), target.model().maxVScale > 1}; }

std::vector<Type> smallTypes(const Target &target) {
  static const std::vector<std::string> Usual{
      "i1",  "i7",  "i16",   "i32",    "i65", "v3i1", "v3i8",   "v5i12",  "v2i32",  "f16",
      "f32", "f64", "v3f32", "v2bf16", "p0",  "v3p0", "nxv1i8", "nxv2i1", "nxv1f32"};
  std::vector<Type> types;
  for (const std::string &spelling : settings().types.empty() ? Usual : settings().types)
    if (const std::optional<Type> type = target.model().parseType(spelling))
      if (!type->isScalable() || paletteOf(target).hasScalable)
        types.push_back(*type);
  return types;
}

/// Runs on formulas, while it knows what their variables stand for and so which path to take.
class Shadow final : public eval::Domain {
public:
  Shadow(uint64_t seed, uint32_t vscale, bool bigEndian)
      : sampler(seed, seed % 2 == 0 ? eval::Style::Edges : eval::Style::Small, vscale) {
    sampler.bigEndian = bigEndian;
  }

  bool isSymbolic() const override { return true; }
  eval::Memory &memory() override { return log; }
  void input(Type type, size_t count, const eval::Hint &hint, eval::Lanes &out) override {
    llvm::SmallVector<Lane> numbers;
    sampler.fill(type, count, hint, numbers);
    witness.inputs.emplace_back();
    for (const Lane &lane : numbers) {
      witness.inputs.back().push_back(lane.bits.number());
      valueOf.set(out.emplace_back(Bits(terms.variable(type.bits()))).bits.term(),
                  lane.bits.number());
    }
  }
  Bits junk(Type type, uint64_t) override { return Bits(terms.variable(type.bits())); }
  Bits unknown(const std::string &, llvm::ArrayRef<Bits>, unsigned width) override {
    return Bits(terms.variable(width));
  }
  bool decide(eval::Flag test) override { return valueOf(test); }
  void stopIf(eval::Flag condition, eval::Stop) override { stops |= valueOf(condition); }

  /// The lane with numbers for formulas.
  Lane evaluated(const Lane &lane) {
    return {valueOf(lane.bits), valueOf(lane.vague), valueOf(lane.poison)};
  }

  eval::Terms terms;
  eval::LoggedMemory log{terms, /*isAfter=*/false};
  test::Assignment valueOf;
  eval::Witness witness;
  bool stops = false;

private:
  eval::Sampler sampler;
};

/// All that a run leaves behind, as text. `number` takes the formulas out of a lane.
template <typename Number>
std::string effectsOf(const eval::Machine &machine, Number number) {
  std::string text;
  const auto add = [&](const Lane &lane) {
    text += format(number(lane), Type::integer(lane.width())) + " ";
  };
  for (const auto &[key, output] : machine.outputs)
    llvm::for_each(output.datum.lanes, add);
  for (const eval::Write &write : machine.record.writes)
    if (number(Lane(Bits::count(write.when))).bits.isOnes().surely()) {
      llvm::SmallVector<Lane> bytes{Lane(write.span.address)};
      machine.memory.read(write.span, bytes);
      llvm::for_each(bytes, add);
    }
  add(Lane(machine.raised));
  add(Lane(machine.mayRaise));
  return text;
}

/// Returns whether the two runs could be compared.
bool compareDomains(const Module &module, const DataModel &model, uint64_t seed) {
  eval::Program program(module.functions.back(), &module, model);
  program.findHints(model);
  eval::Trial trial{.vscale = model.minVScale,
                    .rounding = static_cast<llvm::RoundingMode>(seed % 4)};
  placeSlots(trial, program, /*isNew=*/false);
  std::deque<eval::Frame> frames;
  Shadow shadow(seed, trial.vscale, model.bigEndian);
  eval::Machine symbolic(program, model, trial, shadow, frames);
  symbolic.run(CheckOptions().stepLimit);
  if (symbolic.stop == eval::Stop::Unknown)
    return false;
  const std::string proved =
      shadow.stops || symbolic.stopped()
          ? "trap"
          : effectsOf(symbolic, [&](const Lane &lane) { return shadow.evaluated(lane); });

  for (const auto &[era, address] : shadow.valueOf.reads)
    shadow.witness.memory.push_back({era, address, test::Assignment::byteAt(era, address)});
  eval::Concrete numbers(seed, eval::Sampler(seed, eval::Style::Zeros, trial.vscale),
                         model.bigEndian, nullptr, &shadow.witness);
  eval::Machine concrete(program, model, trial, numbers, frames);
  concrete.run(CheckOptions().stepLimit);
  const std::string tested = concrete.stopped() ? "trap" : effectsOf(concrete, std::identity());
  EXPECT_EQ(proved, tested) << concrete.reason << "\n" << textOf(module, model);
  return !concrete.stopped();
}

TEST(Proof, FormulasAgreeWithNumbersOnEveryOpcode) {
  const std::array targets{llvm::cantFail(Target::load("riscv64-v")),
                           llvm::cantFail(Target::load("aarch64-be"))};
  for (const Form &form : settings().forms) {
    unsigned compared = 0;
    unsigned cells = 0;
    for (uint64_t seed = 0; seed < (settings().isLong ? 100U : 4U); ++seed)
      for (const Target &target = targets[seed % 3 / 2]; const Type type : smallTypes(target)) {
        Random random(seed, std::string(form.name) + type.str());
        const Module module =
            llvm::cantFail(sweepCase(form, type, paletteOf(target), random, /*plain=*/seed == 0));
        if (module.functions.empty())
          continue;
        ++cells;
        compared += compareDomains(module, target.model(), random.next()) ? 1 : 0;
      }
    // A proof takes no change of the rounding mode.
    EXPECT_TRUE(compared != 0 || cells == 0 || form.op == Op::SetRounding) << form.name;
  }
}

bool computesWithFloats(const Function &function) {
  const Graph &graph = function.blocks[0].graph;
  for (Value value = 0; value < graph.size(); ++value)
    if (graph.type(value).isFloat())
      return true;
  return false;
}

/// Whether a solver may need any time at all: for products and quotients, for lanes that are
/// combined, and for lanes or addresses that the inputs choose.
bool isHard(const Form &form, const Function &before) {
  const OpInfo &row = info(form.op);
  const llvm::StringRef name = row.name;
  // These take their amount modulo the width, which is a true remainder unless that is 2^n.
  if (name.starts_with("fsh") || name.starts_with("rot"))
    return !llvm::isPowerOf2_32(before.results[0].type.bits());
  return name.contains("mul") || name.contains("div") || name.contains("rem") ||
         row.shape == Shape::Reduction || row.operands.find_first_of("id") != std::string::npos ||
         name.contains("splice") || name.contains("compress") || name.contains("reverse") ||
         name.starts_with("transfer") || name.starts_with("masked") || name.starts_with("loop_dep");
}

/// All that may stay without a proof.
bool mayStayOpen(const Form &form, const Function &before, llvm::StringRef reason) {
  // Steps on floats are compared as unknown functions first, and some always are.
  const Shape shape = info(form.op).shape;
  if (computesWithFloats(before) && shape != Shape::Memory && shape != Shape::Plumbing)
    return true;
  if (reason.contains("the time ran out") || reason.contains("paths"))
    return isHard(form, before);
  // An operation that leaves bits undefined, such as a fixed-point one that may round either way.
  if (reason.contains(eval::Machine::Approximated))
    return llvm::StringRef(form.name).contains("fix") || info(form.op).shape == Shape::Reduction;
  // Lanes that share bytes are read and written back.
  if (reason.contains("may overlap") || reason.contains("a size or a mode"))
    return info(form.op).shape == Shape::Memory || isBulk(form.op) || form.op == Op::StackAlloc;
  return form.op == Op::SetRounding;
}

/// Which cells of the sweep were proved.
class Proofs {
public:
  explicit Proofs(Solver solver)
      : options{std::move(solver), std::chrono::seconds(settings().isLong ? 10 : 2)} {}

  void attempt(const Bench &bench, const Form &form, Type type) {
    const DataModel &model = bench.target.model();
    Random random(bench.seed, std::string(form.name) + type.str());
    const Module before =
        llvm::cantFail(sweepCase(form, type, paletteOf(bench.target), random, /*plain=*/true));
    if (before.functions.empty())
      return;
    llvm::Expected<Module> after = Legalizer(bench.target).run(before);
    if (!after) {
      const std::string message = toString(after.takeError());
      EXPECT_TRUE(isAccepted(refusalIn(message, bench.target.name()))) << message;
      return;
    }
    const Function &first = before.functions.back();
    const auto attemptWithin = [&](std::chrono::milliseconds limit) {
      return prove(first, after->functions.back(), model, {options.solver, limit},
                   {.trials = settings().trials, .strict = true}, &before, &*after);
    };
    CheckResult result = attemptWithin(options.timeout);
    const auto isExpected = [&] {
      // A length of zero leaves nothing to prove.
      const bool isEmpty = llvm::StringRef(form.name).contains("vp_") &&
                           result.reason == "no run had a defined bit to compare";
      return result.verdict == Verdict::Proved || isEmpty ||
             (result.verdict == Verdict::Pass && mayStayOpen(form, first, result.reason));
    };
    // What must be proved does not depend on the speed of the machine.
    if (!isExpected())
      result = attemptWithin(std::chrono::minutes(2));
    const std::scoped_lock lock(mutex);
    EXPECT_TRUE(isExpected()) << bench.option << bench.json << ": " << result.reason << "\n"
                              << textOf(before, model) << result.counterexample;
    ++made[name(info(form.op).shape)];
    if (result.verdict == Verdict::Proved)
      ++proved[name(info(form.op).shape)];
    else
      open[form.name].insert(type.str());
  }

  void conclude() {
    for (const auto &[form, types] : open)
      llvm::outs() << "not always proved: " << form << " on " << llvm::join(types, ", ") << "\n";
    unsigned all = 0;
    unsigned allProved = 0;
    for (const auto &[shape, count] : made) {
      llvm::outs() << shape << ": " << proved[shape] << " of " << count << " proved\n";
      all += count;
      allProved += proved[shape];
    }
    llvm::outs().flush();
    if (settings().opcodeOptions.empty()) {
      EXPECT_GE(allProved, all * 2 / 3);
    }
  }

private:
  ProofOptions options;
  std::mutex mutex;
  std::map<std::string_view, unsigned> made;
  std::map<std::string_view, unsigned> proved;
  std::map<std::string_view, std::set<std::string>> open;
};

/// With `--long`, or for the opcodes that are named, it takes every cell. Otherwise a sample.
TEST(Proof, Sweep) {
  llvm::Expected<Solver> solver = cli::findSolver("");
  if (!solver)
    GTEST_SKIP() << toString(solver.takeError());
  Proofs proofs(std::move(*solver));
  std::vector<std::string_view> names;
  for (const Form &form : settings().forms)
    names.push_back(form.name);
  const bool takesAll = settings().isLong || !settings().opcodeOptions.empty();
  Campaign("Proof.Sweep").forEach(1, 1, names, [&](const Bench &bench, size_t index) {
    Random random(bench.seed, bench.option + std::string(names[index]));
    const uint32_t sparseness = 25 * settings().targets.size();
    for (const Type type : smallTypes(bench.target))
      if (takesAll || random.oneIn(sparseness))
        proofs.attempt(bench, settings().forms[index], type);
  });
  proofs.conclude();
}

} // namespace
} // namespace lanefit::property
