// Tests the checker itself: each golden output is damaged in one place at a time, and the checker
// should notice. Set LANEFIT_MUTANTS for all files, more mutants of each function, and a list of
// survivors.
#include "dag/check/inquiry.h"
#include "dag/check/prover.h"
#include "dag/op_info.h"
#include "dag/verify.h"
#include "lanefit/check.h"
#include "lanefit/target.h"
#include "lanefit/text.h"
#include "legalizer/cli/solver.h"
#include "tests/support/files.h"

#include "llvm/ADT/STLExtras.h"

#include <array>
#include <cstdlib>
#include <filesystem>
#include <iostream>
#include <map>
#include <set>

namespace lanefit::test {
namespace {

/// A node that is being copied.
struct Draft {
  Op op;
  Flags flags;
  llvm::SmallVector<Type, 2> types;
  llvm::SmallVector<Value, 4> operands;
  llvm::SmallVector<uint32_t, 8> payload;
};

/// Damages a node, and returns false if it is not of a kind that it can damage.
using Mutation = bool (*)(Draft &draft, const Graph &graph, eval::Random &random);

bool swapOpcode(Draft &draft, const Graph &, eval::Random &) {
  using enum Op;
  static const std::vector<std::pair<Op, Op>> Pairs{
      {Add, Sub},           {And, Or},          {Xor, And},
      {Mul, Add},           {Srl, Sra},         {Shl, Srl},
      {SDiv, UDiv},         {SRem, URem},       {SMin, UMin},
      {SMax, UMax},         {MulHS, MulHU},     {UAddO, USubO},
      {UAddSat, SAddSat},   {USubSat, Sub},     {UAddOCarry, USubOCarry},
      {Fshl, Fshr},         {Ctlz, Cttz},       {ZeroExtend, SignExtend},
      {FAdd, FSub},         {FMul, FDiv},       {SIntToFp, UIntToFp},
      {FpToSInt, FpToUInt}, {FMinNum, FMaxNum}, {ReduceAdd, ReduceXor}};
  for (const auto &[one, other] : Pairs)
    if (draft.op == one || draft.op == other) {
      draft.op = draft.op == one ? other : one;
      return true;
    }
  return false;
}

bool swapOperands(Draft &draft, const Graph &graph, eval::Random &random) {
  const Op op = draft.op;
  const auto cond = static_cast<Cond>(op == Op::SetCC ? draft.payload[0] : 0);
  const bool symmetric = info(op).commutes || op == Op::FAdd || op == Op::FMul ||
                         op == Op::UAddOCarry || op == Op::PtrAdd ||
                         (op == Op::SetCC && swapped(cond) == cond);
  if (symmetric || draft.operands.size() < 2)
    return false;
  Value &first = draft.operands[random.below(draft.operands.size())];
  for (Value &second : draft.operands)
    if (second != first && graph.type(second) == graph.type(first) && graph.type(first).isData()) {
      std::swap(first, second);
      return true;
    }
  return false;
}

bool changeConstant(Draft &draft, const Graph &, eval::Random &random) {
  if (draft.op != Op::Constant && draft.op != Op::ConstantFP)
    return false;
  const uint64_t bit = random.below(std::min(draft.types[0].bits(), 8U));
  draft.payload[0] ^= 1U << bit;
  return true;
}

/// A mask here is what clears junk: an `and`, a lane select, or an extension in place.
bool dropMask(Draft &draft, const Graph &graph, eval::Random &) {
  const bool masks =
      draft.op == Op::And && llvm::is_contained({Op::Constant, Op::BuildVector, Op::SplatVector},
                                                graph[draft.operands[1]].op);
  if (!masks && draft.op != Op::SignExtendInReg && draft.op != Op::VSelect)
    return false;
  draft = {Op::ArithFence, Flags::None, draft.types, {draft.operands[draft.op == Op::VSelect]}, {}};
  return true;
}

bool dropChain(Draft &draft, const Graph &graph, eval::Random &random) {
  if (draft.operands.empty())
    return false;
  const size_t which = draft.op == Op::TokenFactor ? random.below(draft.operands.size()) : 0;
  Value &chain = draft.operands[which];
  if (graph.type(chain) != Type::chain() || graph[chain].op == Op::EntryToken)
    return false;
  // Only the chain of something that writes is sure to matter.
  const Op source = graph[graph.nodeOf(chain)].op;
  if (info(source).shape != Shape::Memory || info(source).results != "c")
    return false;
  chain = graph.operands(chain)[0];
  return true;
}

constexpr std::array<std::pair<const char *, Mutation>, 5> Mutations{
    {{"swap an opcode", swapOpcode},
     {"swap two operands", swapOperands},
     {"change a constant", changeConstant},
     {"drop a mask", dropMask},
     {"drop a chain", dropChain}}};

std::optional<Graph> mutate(const Graph &graph, Value victim, Mutation mutation,
                            eval::Random &random) {
  Graph mutant;
  GraphWriter writer(mutant);
  for (Value node = 0; node < graph.size(); node = graph.next(node)) {
    Draft draft{graph[node].op, graph[node].flags, {}, {}, {}};
    for (Value result = node; result < graph.next(node); ++result)
      draft.types.push_back(graph.type(result));
    llvm::append_range(draft.operands, graph.operands(node));
    llvm::append_range(draft.payload, GraphWriter::payload(graph, node));
    if (node == victim && !mutation(draft, graph, random))
      return std::nullopt;
    writer.append({draft.op, draft.types, draft.operands, draft.payload, draft.flags});
  }
  writer.setRoots(graph.roots());
  writer.setAnnotations(GraphWriter::annotations(graph));
  return mutant;
}

struct Tally {
  unsigned made = 0;
  unsigned caught = 0;
  unsigned refuted = 0; ///< Of those that the tester missed.
  unsigned proved = 0;  ///< Likewise.
};

/// What the prover alone says of two functions, as if every test had passed.
Verdict proveUntested(const Module &before, const Module &after, size_t index,
                      const DataModel &model, const ProofOptions &proof) {
  const eval::Program first(before.functions[index], &before, model);
  const eval::Program second(after.functions[index], &after, model);
  const eval::Survey early(first, model);
  const eval::Survey late(second, model);
  const CheckOptions options{.strict = true};
  eval::Tester tester(early, late, model, options);
  tester.result.verdict = Verdict::Pass;
  eval::attemptProof(tester, proof);
  return tester.result.verdict;
}

/// The limits of the prover that docs/proof.md states. Nothing else may leave a survivor unsettled.
bool mayStayOpen(llvm::StringRef reason) {
  return llvm::any_of(std::array{"the time ran out", eval::Machine::Approximated,
                                 eval::Inquiry::Unconfirmed, "may overlap an access",
                                 "in any order", "a size or a mode", "rounding mode"},
                      [&](const char *limit) { return reason.contains(limit); });
}

class Campaign {
public:
  /// With a solver, each mutant is also put to the prover.
  explicit Campaign(Solver solver = {}) : proof{std::move(solver), std::chrono::seconds(1)} {}

  /// Unless all are wanted, it takes one file in `stride`.
  void run(uint64_t stride) {
    std::set<std::filesystem::path> files;
    for (const auto &entry : std::filesystem::recursive_directory_iterator(Golden))
      if (entry.is_regular_file())
        files.insert(entry.path().lexically_relative(Golden));
    for (const std::filesystem::path &file : files)
      if (wanted != nullptr || eval::mix(0, file.string()) % stride == 0)
        runFile(file);
  }

  std::map<std::string, Tally> tallies;

private:
  static constexpr const char *Golden = LANEFIT_SOURCE_DIR "/tests/golden";

  void runFile(const std::filesystem::path &path) {
    const std::string text = readFile((Golden / path).string());
    const auto [head, rest] = llvm::StringRef(text).split("--- input\n");
    const auto [input, output] = rest.split("--- output\n");
    if (!head.ends_with("$ lanefit legalize\n") || output.contains("--- errors"))
      return;
    const Target target = llvm::cantFail(Target::load(path.begin()->string()));
    const Module before = llvm::cantFail(readModule(input, target.model()));
    Module after = llvm::cantFail(readModule(output, target.model()));
    place = path.string();
    for (size_t i = 0; i < after.functions.size(); ++i)
      for (const auto &[name, mutation] : Mutations)
        runFunction(before, after, i, target.model(), name, mutation);
  }

  /// Returns the last word on a mutant.
  Verdict judge(const Module &before, const Module &after, size_t index, const DataModel &model,
                Tally &tally) {
    const Function &first = before.functions[index];
    const Function &second = after.functions[index];
    Verdict verdict = check(first, second, model, {.strict = true}, &before, &after).verdict;
    ++tally.made;
    tally.caught += verdict == Verdict::Counterexample ? 1 : 0;
    if (proof.solver && verdict == Verdict::Counterexample) {
      EXPECT_NE(proveUntested(before, after, index, model, proof), Verdict::Proved)
          << place << ": " << first.name;
    } else if (proof.solver) {
      const CheckResult result =
          prove(first, second, model, {proof.solver, std::chrono::seconds(5)}, {.strict = true},
                &before, &after);
      verdict = result.verdict;
      EXPECT_TRUE(verdict == Verdict::Proved || verdict == Verdict::Counterexample ||
                  mayStayOpen(result.reason))
          << place << ": " << first.name << ": " << result.reason;
      tally.refuted += verdict == Verdict::Counterexample ? 1 : 0;
      tally.proved += verdict == Verdict::Proved ? 1 : 0;
    }
    return verdict;
  }

  void runFunction(const Module &before, Module &after, size_t index, const DataModel &model,
                   const std::string &kind, Mutation mutation) {
    Function &function = after.functions[index];
    // The input lacks a private function. In the golden files, the first function calls it.
    const size_t compared = index < before.functions.size() ? index : 0;
    eval::Random random(eval::mix(index, place + kind));
    std::vector<std::pair<Block *, Value>> sites;
    for (Block &block : function.blocks)
      for (Value node = 0; node < block.graph.size(); node = block.graph.next(node)) {
        sites.emplace_back(&block, node);
        std::swap(sites.back(), sites[random.below(sites.size())]);
      }

    unsigned made = 0;
    for (const auto &[block, node] : sites) {
      std::optional<Graph> mutant = mutate(block->graph, node, mutation, random);
      if (!mutant)
        continue;
      std::swap(block->graph, *mutant);
      if (!llvm::errorToBool(verifyFunction(function, &after, model, {}))) {
        const Verdict verdict = judge(before, after, compared, model, tallies[kind]);
        ++made;
        if (verdict != Verdict::Counterexample && wanted != nullptr)
          std::cout << name(verdict) << ": " << place << ": " << function.name << ": " << kind
                    << ": " << nodeText(*mutant, node, model, true) << "  became  "
                    << nodeText(block->graph, node, model, true) << "\n";
      }
      std::swap(block->graph, *mutant);
      if (made == perKind)
        break;
    }
  }

  ProofOptions proof;
  const char *wanted = std::getenv("LANEFIT_MUTANTS");
  unsigned perKind = wanted == nullptr ? (proof.solver ? 1 : 2) : std::strtoul(wanted, nullptr, 10);
  std::string place;
};

TEST(Mutation, CheckerCatchesMostMutants) {
  Campaign campaign;
  campaign.run(/*stride=*/1);

  // Some mutants mean the same as the original, as when they change only a padding lane.
  Tally all;
  for (const auto &[kind, mutation] : Mutations) {
    const Tally &tally = campaign.tallies[kind];
    std::cout << kind << ": " << tally.caught << " of " << tally.made << " caught\n";
    EXPECT_GE(tally.made, 20U) << kind;
    EXPECT_GE(tally.caught, tally.made * 3 / 4) << kind;
    all = {all.made + tally.made, all.caught + tally.caught};
  }
  EXPECT_GE(all.caught, all.made * 9 / 10);
}

TEST(Mutation, ProverProvesNoneThatIsCaughtAndSettlesTheRest) {
  llvm::Expected<Solver> solver = cli::findSolver("");
  if (!solver)
    GTEST_SKIP() << toString(solver.takeError());
  Campaign campaign(std::move(*solver));
  campaign.run(/*stride=*/16);
  Tally all;
  for (const auto &[kind, tally] : campaign.tallies)
    all = {all.made + tally.made, all.caught + tally.caught, all.refuted + tally.refuted,
           all.proved + tally.proved};
  std::cout << "of " << all.made - all.caught << " survivors among " << all.made << " mutants, "
            << all.proved << " are proved and " << all.refuted << " refuted\n";
  EXPECT_GE(all.caught, 50U);
  EXPECT_GE(2 * (all.proved + all.refuted), all.made - all.caught);
}

} // namespace
} // namespace lanefit::test
