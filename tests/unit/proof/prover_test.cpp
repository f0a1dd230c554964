// The prover with a real solver: its verdicts, its SMT-LIB, and its command line.
#include "dag/check/sampler.h"
#include "dag/check/smt.h"
#include "dag/semantics/float_unit.h"
#include "legalizer/cli/solver.h"
#include "tests/support/command_line.h"
#include "tests/support/formulas.h"
#include "tests/unit/eval/pairs.h"

#include "llvm/Support/FileSystem.h"

namespace lanefit::test {
namespace {

using eval::Bits;
using namespace std::chrono_literals;

constexpr auto Proved = Verdict::Proved;

class Proof : public testing::TestWithParam<const char *> {
protected:
  void SetUp() override {
    if (llvm::Error error = cli::findSolver(GetParam()).moveInto(solver))
      GTEST_SKIP() << toString(std::move(error));
  }

  /// One trial leaves nearly all the finding to the prover.
  void expectProofs(llvm::ArrayRef<Pair> pairs, const DataModel &model = {}) const {
    for (const Pair &pair : pairs) {
      const std::string declared = "declare @g(i32) -> i32\n";
      const Module first = parse(declared + function(pair.signature, pair.before), model);
      const Module second = parse(declared + function(pair.signature, pair.after), model);
      const CheckResult result = prove(first.functions.back(), second.functions.back(), model,
                                       {solver, 60s}, {.trials = 1}, &first, &second);
      EXPECT_EQ(name(result.verdict), name(pair.verdict)) << pair.after << "\n" << result.reason;
      EXPECT_NE(result.reason.find(pair.reason), std::string::npos) << result.reason;
    }
  }

  /// Each list of formulas must be unable to hold.
  void expectUnsat(llvm::ArrayRef<std::vector<const eval::Term *>> questions) const {
    std::string script;
    for (const auto &question : questions)
      script += eval::Query(question, {.floats = true}).text() + "(reset)\n";
    const std::string reply = llvm::cantFail(solver(script, 120s));
    const std::vector<eval::Answer> answers = eval::readAnswers(reply, questions.size());
    for (size_t i = 0; i < questions.size(); ++i)
      ASSERT_EQ(answers[i], eval::Answer::Unsat)
          << eval::Query(questions[i], {.floats = true}).text() << reply;
  }

  Solver solver;
};

INSTANTIATE_TEST_SUITE_P(Solvers, Proof, testing::Values("z3", "cvc5"),
                         [](const auto &solver) { return std::string(solver.param); });

TEST_P(Proof, Integers) {
  const char *divide = "r: i16 = udiv x, 10; return r";
  const auto multiplying = [](const std::string &magic) {
    return "w: i32 = zero_extend x; m: i32 = mul w, " + magic +
           "; s: i32 = srl m, 19; r: i16 = truncate s; return r";
  };
  const char *one = "(x: i16) -> i16";
  expectProofs({
      {one, divide, multiplying("52429").c_str(), Proved},
      {one, divide, multiplying("52430").c_str(), Fault, "result is"},
      {one, "r: i16 = add x, 1; return r", "r: i16 = add nsw x, 1; return r", Fault,
       "poison after"},
      {one, "r: i16 = add nsw x, 1; return r", "r: i16 = add x, 1; return r", Proved},
      {one, "return x",
       "f: i16 = freeze x; d: i16 = xor f, 12345; q: i16 = udiv x, d; r: i16 = select "
       "Constant:i1<1>, x, q; return r",
       Fault, "the divisor is zero"},
      {one, "return x",
       "w: i64 = any_extend x; h: i64 = srl w, 16; m: i64 = mul h, 77; e: i1 = setcc m, "
       "0x3456789a, seteq;"
       "k: i64 = and m, 0xffffffff; f: i1 = setcc k, 0x3456789a, seteq; r: i16 = select f, 0, x; "
       "return r",
       Fault},
  });
}

TEST_P(Proof, Floats) {
  const char *one = "(x: f32) -> f32";
  expectProofs({
      {one, "r: f32 = fsin x; return r", "r: f32 = libcall<sinf(f32) -> f32> x; return r", Proved},
      {one, "r: f32 = fadd x, x; return r", "r: f32 = fmul x, 2.0; return r", Proved},
      {one, "r: f32 = fadd x, -0.0; return r", "r: f32 = fadd x, 0.0; return r", Fault},
      {"(v: v4f32) -> f32", "r: f32 = vecreduce_fadd v; return r",
       "r: f32 = vecreduce_fadd v; return r", Pass, "any order"},
  });
}

TEST_P(Proof, Memory) {
  const char *pointers = "(p: p0, q: p0, x: i8) -> i8";
  const char *ordered = "store x, q; r: i8 = load p; return r";
  expectProofs({
      {pointers, ordered, ordered, Proved},
      {pointers, ordered, "r: i8 = load p; store x, q; return r", Fault},
      {pointers, ordered,
       "e: ch = EntryToken; s: ch = store e, x, q; r: i8,ch = load e, p; return s, r", Fault},
      {pointers, "r: i8 = load p; return r",
       "a: i8 = load p; c: i1 = setcc a, 77, seteq; n: i8 = mul a, 3; d: i1 = setcc n, 77, seteq; "
       "r: i8 = select d, x, a; return r",
       Fault},
      {pointers, "r: i8 = load<align 4> p; return r",
       "w: i32 = load p; r: i8 = truncate w; return r", Proved},
      {pointers, "store x, p; n: i32 = call @g(1); r: i8 = load p; return r",
       "store x, p; n: i32 = call @g(1); r: i8 = load p; return r", Proved},
  });
}

TEST_P(Proof, ACallNeedNotReturn) {
  const char *two = "(i: i32, n: i32) -> i32";
  const auto guarded = [](const std::string &bound, const std::string &code) {
    return "m: i32 = mul i, 77; bad: i1 = setcc m, " + bound + ", seteq; branch bad, fail, ok;" +
           "fail:; r: i32 = call @g(" + code + "); unreachable; ok:; return i";
  };
  const std::string checked = guarded("0x5eed1234", "1");
  expectProofs({
      {two, checked.c_str(), checked.c_str(), Proved},
      {two, checked.c_str(), "return i", Fault},
      {two, checked.c_str(), guarded("0x5eed1234", "2").c_str(), Fault},
      // The division by zero is no excuse for what comes before the call.
      {two, "r: i32 = call @g(n); jump b; b:; q: i32 = udiv i, n; return q",
       "z: i32 = umax n, 1; r: i32 = call @g(z); jump b; b:; q: i32 = udiv i, n; return q", Fault},
  });
}

TEST_P(Proof, WhatOthersPassMayBePoison) {
  const char *bits = "(a: i1, b: i1) -> i1";
  const char *logical = "u: i1 = select a, b, 0; return u";
  expectProofs({
      {bits, logical, "u: i1 = and a, b; return u", Fault, "poison after"},
      {bits, logical, "f: i1 = freeze b; u: i1 = and a, f; return u", Proved},
      {"(a: i1, p: p0) -> i8", "b: i8 = load p; u: i8 = select a, b, 0; return u",
       "b: i8 = load p; m: i8 = sign_extend a; u: i8 = and m, b; return u", Fault, "poison after"},
      {bits, "u: i1 = freeze a; return u", "return a", Fault, "where it was frozen"},
      {bits, "u: i1 = freeze a; return u", "u: i1 = freeze a; return u", Proved},
      {bits, "r: i32 = call @g(1); t: i1 = truncate r; u: i1 = select a, t, 0; return u",
       "r: i32 = call @g(1); t: i1 = truncate r; u: i1 = and a, t; return u", Fault},
  });
}

TEST_P(Proof, WhatIsOnlyApproximatedIsNotProved) {
  const char *two = "(x: i32, n: i32) -> i32";
  expectProofs({
      {two, "s: i32 = shl x, n; u: i32 = freeze s; y: i32 = urem u, 10; return y",
       "s: i32 = shl x, n; u: i32 = freeze s; y: i32 = urem u, 10; m: i32 = freeze n; c: i1 = "
       "setcc m, 32, setult;"
       "z: i32 = select c, y, 99; return z",
       Pass, "approximate"},
      {two, "u: i32 = freeze x; y: i32 = xor u, u; return y",
       "u: i32 = freeze x; k: i32 = or x, 0; v: i32 = freeze k; y: i32 = xor u, v; return y", Pass,
       "approximate"},
      {two, "u: i32 = freeze x; c: i1 = truncate u; branch c, a, b; a:; return 1; b:; return 2",
       "c: i1 = truncate x; branch c, a, b; a:; return 1; b:; return 2", Pass, "approximate"},
      {"(x: f32) -> i1",
       "u: f32 = fadd x, 1.0; b: i32 = bitcast u; c: i1 = setcc b, 0, seteq; return c",
       "u: f32 = fadd x, 1.0; c: i1 = setcc u, 0.0, setueq; return c", Pass, "approximate"},
  });
}

TEST_P(Proof, StatesItsBounds) {
  const auto summing = [](const std::string &step) {
    return "jump l(n, 0); l(left: i8, sum: i8):; more: i8 = " + step +
           "; rest: i8 = sub left, 1;"
           "c: i1 = setcc rest, 0, setgt; branch c, l(rest, more), end(more); end(r: i8):; return "
           "r";
  };
  expectProofs(
      {{"(n: i8) -> i8", summing("add sum, left").c_str(), summing("add left, sum").c_str(), Proved,
        "4 rounds"},
       {"(n: i8) -> i8", "c: i1 = setcc n, 0, setlt; branch c, a, b; a:; return 1; b:; return 2",
        "c: i1 = setcc n, 127, setule; branch c, a, b; a:; return 2; b:; return 1", Proved}});
  expectProofs({{"(a: nxv2i8) -> nxv2i8", "r: nxv2i8 = add a, a; return r",
                 "r: nxv2i8 = shl a, 1; return r", Proved, "vscale 1 and 2"}},
               {.maxVScale = 16});
}

TEST_P(Proof, TheSolverReadsEachPrimitiveAsTheInterpreterDoes) {
  eval::Terms terms;
  std::vector<std::vector<const eval::Term *>> questions;
  for (uint64_t seed = 0; seed < 30; ++seed) {
    Expressions expressions(terms, seed);
    eval::Flag wrong;
    for (int step = 0; step < 20; ++step) {
      const auto [formula, number] = expressions.next();
      wrong = wrong || formula != number;
    }
    auto &question = questions.emplace_back(1, Bits::count(wrong).termIn(terms));
    for (const auto &[variable, value] : expressions.variables)
      question.push_back((variable == value).term());
  }
  expectUnsat(questions);
}

TEST_P(Proof, TheSolverRoundsAsTheInterpreterDoes) {
  const Type half = Type::f16();
  const std::vector<std::pair<eval::FloatCall, size_t>> steps{
      {{Op::FAdd, half, half}, 2},
      {{Op::FSub, half, half}, 2},
      {{Op::FMul, Type::bf16(), Type::bf16()}, 2},
      {{Op::FDiv, half, half}, 2},
      {{Op::FSqrt, half, half}, 1},
      {{Op::FRint, Type::f32(), Type::f32()}, 1},
      {{Op::FpRound, Type::f64(), half}, 1},
      {{Op::FpRound, half, Type::f128()}, 1},
      {{Op::SIntToFp, Type::integer(20), half}, 1},
      {{Op::UIntToFp, Type::integer(32), Type::f32()}, 1}};
  eval::Terms terms;
  eval::Sampler sampler(1, eval::Style::Edges, 1);
  std::vector<std::vector<const eval::Term *>> questions;
  for (auto [call, count] : steps)
    for (int mode = 0; mode < 5; ++mode) {
      call.mode = static_cast<llvm::RoundingMode>(mode);
      auto &question = questions.emplace_back();
      std::vector<Bits> variables;
      std::vector<Bits> numbers;
      for (size_t i = 0; i < count; ++i) {
        numbers.emplace_back(sampler.any(call.from));
        question.push_back(
            (variables.emplace_back(terms.variable(call.from.bits())) == numbers[i]).term());
      }
      const Bits formula = perform(call, variables).value;
      const Bits number = perform(call, numbers).value;
      question.push_back((eval::Float(number, call.to).isNaN().surely()
                              ? !eval::Float(formula, call.to).isNaN()
                              : formula != number)
                             .term());
    }
  expectUnsat(questions);
}

constexpr const char *Wide =
    "function @f(x: i64, y: i64) -> i64 {\nr: i64 = add x, y\nreturn r\n}\n";

TEST_P(Proof, CommandLine) {
  const Scratch folder;
  const Ran ran = runLanefit({"legalize", "-t", "riscv32-im", "--prove", "--solver", GetParam(),
                              "--smt", folder.path("q.smt2"), "--report", folder.path("report")},
                             Wide);
  EXPECT_EQ(ran.status, 0);
  EXPECT_EQ(ran.err, "checked 1: 1 proved, 0 passed, 0 counterexamples, 0 undecided\n");
  EXPECT_NE(readFile(folder.path("report")).find(R"("verdict":"proved")"), std::string::npos);
  EXPECT_EQ(llvm::cantFail(solver(readFile(folder.path("q.smt2")), 60s)), "unsat\n");
}

TEST(Solver, AnyTroubleWithItLeavesAPassAndItsReason) {
  const Scratch folder;
  const auto with = [&](const std::string &script) {
    const std::string path = folder.file("solver", "#!/bin/sh\n" + script + "\n");
    EXPECT_FALSE(llvm::sys::fs::setPermissions(path, llvm::sys::fs::owner_all));
    const Ran ran = runLanefit(
        {"legalize", "-t", "riscv32-im", "--prove", "--timeout", "1", "--solver", path}, Wide);
    EXPECT_EQ(ran.status, 0);
    EXPECT_NE(ran.err.find("0 proved, 1 passed"), std::string::npos) << ran.err;
    return ran.err;
  };
  EXPECT_NE(with("exec sleep 600").find("the time ran out"), std::string::npos);
  EXPECT_NE(with("echo '(error \"no\")'; echo unsat").find("the solver says (error"),
            std::string::npos);
  EXPECT_NE(with("echo unsupported; echo unsat").find("says unsupported"), std::string::npos);
  EXPECT_NE(with("echo unsat; echo unsat").find("gave no answer"), std::string::npos);
  EXPECT_NE(with("echo unsat; exit 3").find("ended with status 3"), std::string::npos);
  EXPECT_NE(with("echo unsat; kill -s SEGV $$").find("by signal"), std::string::npos);
  EXPECT_NE(with("exit 0").find("gave no answer"), std::string::npos);
  EXPECT_NE(with("echo sat").find("shows no difference"), std::string::npos);
}

TEST_P(Proof, ANameInTheQueriesStaysText) {
  const Scratch folder;
  runLanefit({"legalize", "-t", "riscv32-im", "--prove", "--solver", GetParam(), "--smt",
              folder.path("q.smt2")},
             "function @\"f\\0A(assert false)\"(x: i64) -> i64 {\nreturn x\n}\n");
  EXPECT_EQ(readFile(folder.path("q.smt2")), "; f\\0A(assert false) needs no query\n");
}

TEST(Solver, AMissingOneIsAnErrorThatSaysWhatToInstall) {
  const Ran ran =
      runLanefit({"legalize", "-t", "riscv32-im", "--prove", "--solver", "/no/such/z3"}, Wide);
  EXPECT_EQ(ran.status, 1);
  EXPECT_NE(ran.err.find("install"), std::string::npos) << ran.err;
  EXPECT_EQ(runLanefit({"legalize", "-t", "riscv32-im", "--smt", "-"}, Wide).status, 2);
}

} // namespace
} // namespace lanefit::test
