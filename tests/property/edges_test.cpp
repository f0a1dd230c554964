// Results at the edges of what a target promises: memory of whole words, routines that ignore the
// floating-point environment, signaling NaNs and pairs of doubles.
#include "tests/property/audit.h"

#include "lanefit/text.h"
#include "targets/description.h"

#include "llvm/ADT/STLExtras.h"

#include "llvm/Support/FormatVariadic.h"

#include <gtest/gtest.h>

#include <algorithm>

namespace lanefit::property {
namespace {

Target targetWith(const std::string &keys) {
  return llvm::cantFail(Target::parse(R"({"version": 1, "name": "edge", )" + keys + "}"));
}

Target wordMemory(const std::string &atomics, const std::string &more = "") {
  return targetWith(R"("legal": ["i64"], "align": {"scalar": 8}, "minAtomicBits": 64, )" + more +
                    R"("operations": [{"has": ")" + atomics + R"("}, {"lacks": ["*extload",
                    "extload", "truncstore"], "types": "i64", "memory": "i{8,16,32}"}])");
}

/// `;` separates the lines of `body`.
Module parse(const Target &target, const std::string &signature, std::string body) {
  std::ranges::replace(body, ';', '\n');
  return llvm::cantFail(readModule(
      "declare @g(p0)\nfunction @f" + signature + " {\n" + body + "\n}\n", target.model()));
}

/// The output as text, once it has passed the audit; or else the refusal.
std::string legalized(const Target &target, const std::string &signature, const std::string &body) {
  const Module input = parse(target, signature, body);
  llvm::Expected<Module> output = Legalizer(target).run(input);
  if (!output)
    return llvm::toString(output.takeError());
  const Outcome outcome = audit(input, {.target = target, .check = {.trials = 48, .strict = true}});
  EXPECT_EQ(outcome.kind, Outcome::Kind::Passed) << body << "\n"
                                                 << outcome.message << outcome.detail;
  return textOf(*output, target.model());
}

bool holds(const std::string &text, const char *words) {
  return llvm::StringRef(text).contains(words);
}

TEST(WordMemory, ANarrowStoreIsAtomicUnlessNoOtherThreadCanSeeIt) {
  const auto isAtomic = [](const Target &target, const std::string &body) {
    return holds(legalized(target, "(p: p0, x: i8) -> i8", body), "Atomic");
  };
  const std::string shared = "store x, p; return x";
  EXPECT_TRUE(isAtomic(wordMemory("Atomic*"), shared));
  EXPECT_TRUE(isAtomic(wordMemory("AtomicCmpSwap"), shared));
  EXPECT_FALSE(isAtomic(wordMemory("Atomic*", R"("threads": "one", )"), shared));
  const std::string local =
      "a: p0 = ptradd FrameIndex:p0<0> [size 16, align 8], Constant:i64<3>; store x, a; ";
  EXPECT_FALSE(isAtomic(wordMemory("Atomic*"), local + "y: i8 = load a; return y"));
  EXPECT_TRUE(isAtomic(wordMemory("Atomic*"), local + "call @g(a); return x"));
}

TEST(WordMemory, VolatileAccessesAreRight) {
  for (const Target &target : {wordMemory("Atomic*"), wordMemory("ctpop")})
    for (const std::string type : {"i8", "i24", "i32", "i48", "i64", "i72", "v3i8", "v5i16"})
      for (const std::string align : {"1", "4", "8"}) {
        const std::string access = "<volatile, align " + align + "> ";
        EXPECT_TRUE(holds(
            legalized(target, llvm::formatv("(p: p0, x: {0}) -> {0}", type),
                      llvm::formatv("y: {0} = load{1}p; store{1}x, p; return y", type, access)),
            "volatile"));
      }
}

TEST(WordMemory, PoisonStaysInItsOwnByte) {
  for (const std::string access : {"store x, p", "o: i8 = AtomicLoadOr p, x",
                                   "o: i8 = AtomicLoadAnd p, x", "o: i8 = AtomicLoadAdd p, x"})
    EXPECT_TRUE(
        holds(legalized(wordMemory("Atomic*"), "(p: p0, x: i8) -> i8",
                        "n: p0 = ptradd p, Constant:i64<1>; s: i8 = shl nuw x, 4; store s, n; " +
                            access + "; y: i8 = load p; return y"),
              "Atomic"));
}

TEST(Loads, AreNotWidenedForAHostThatForbidsIt) {
  const Target usual = llvm::cantFail(Target::load("x86-sse2"));
  const Target exact = usual.spec().amended(
      OperationRule{.has = false, .features = Features().set(feature::WidenedLoad)});
  for (const auto &[type, wide] :
       {std::pair{"v3i32", "(s128)"}, {"i24", "(s32)"}, {"v7i8", "(s64)"}}) {
    const std::string name = type;
    const std::string body =
        "y: " + name + " = load<align " + (name == "v3i32" ? "16" : "8") + "> p; return y";
    EXPECT_FALSE(holds(legalized(exact, "(p: p0) -> " + name, body), wide)) << name;
  }
  EXPECT_TRUE(holds(legalized(usual, "(p: p0) -> v3i32", "y: v3i32 = load<align 16> p; return y"),
                    "(s128)"));
}

TEST(Routines, ServeAStrictNodeOnlyIfTheyHonourTheEnvironment) {
  const auto divide = [](const std::string &keys) {
    return legalized(targetWith(keys), "(x: f64, y: f64) -> f64",
                     "q: f64 = strict_fdiv x, y; return q");
  };
  EXPECT_TRUE(holds(divide(R"("legal": "i64")"), "nor routines that honour them"));
  EXPECT_TRUE(holds(divide(R"("legal": "i64", "strictRoutines": "all")"), "__divdf3"));
  const std::string inlined = divide(R"("legal": ["i64", "f32"], "operations": [{"has": "*"}])");
  EXPECT_TRUE(holds(inlined, "strict_fdiv") && !holds(inlined, "__divdf3"));

  const auto root = [](const std::string &more) {
    return legalized(
        targetWith(R"("legal": ["i64", "f32"], "operations": [{"has": "strict_f{add,mul,div}"}])" +
                   more),
        "(x: f32, y: f64) -> (f32, f64)",
        "a: f32 = strict_fsqrt x; b: f64 = strict_fsqrt y; return a, b");
  };
  EXPECT_TRUE(holds(root(""), "sqrtf(") && !holds(root(""), "sqrt("));
  EXPECT_TRUE(holds(root(R"(, "strictRoutines": "math")"), "sqrt("));
}

TEST(Routines, TakePointersWhereCDoes) {
  const Target target = llvm::cantFail(Target::load("riscv32-i"));
  EXPECT_TRUE(holds(
      legalized(target, "(p: p0, q: p0, n: i32)", "m: i32 = and n, 63; memmove p, q, m; return"),
      "memmove(p0, p0, i32 zeroext) -> p0"));
  EXPECT_TRUE(holds(legalized(target, "(x: f32) -> f32", "m: f32,i32 = ffrexp x; return m"),
                    "frexpf(f32, p0)"));
}

/// What the legalized form of a function of `x` returns. The result must fit one register.
std::string resultOf(const char *targetName, const std::string &signature, const std::string &body,
                     const std::string &x) {
  const Target target = llvm::cantFail(Target::load(targetName));
  const Module output = llvm::cantFail(Legalizer(target).run(parse(target, signature, body)));
  const RunResult ran =
      llvm::cantFail(run(output.functions.back(), target.model(), {{{"x", x}}}, &output));
  return ran.results.empty() ? ran.trap : ran.results[0].value;
}

TEST(SignalingNaN, IsQuietedWithoutAStepThatAnOptimizerWouldFold) {
  const Target target = llvm::cantFail(Target::load("x86-sse2-exact"));
  EXPECT_FALSE(
      holds(legalized(target, "(x: f32) -> f32", "y: f32 = fcanonicalize x; return y"), "fmul"));
}

TEST(SignalingNaN, MakesMinimumAndMaximumANaN) {
  for (const char *target : {"x86-sse2-exact", "riscv32-im"})
    for (const std::string op : {"fminnum", "fmaxnum"})
      for (const auto &[type, load, signaling] :
           {std::array<std::string, 3>{"f32", "i32 = freeze", "0x7f800001"},
            {"f16", "i16 = truncate", "0x7c01"}}) {
        const std::string body =
            llvm::formatv("n: {0} x; f: {1} = bitcast n; m: {1} = {2} f, 1.0; "
                          "u: i1 = setcc m, m, setuo; r: i32 = zero_extend u; return r",
                          load, type, op);
        EXPECT_EQ(resultOf(target, "(x: i32) -> i32", body, signaling), "1")
            << target << op << type;
        EXPECT_EQ(resultOf(target, "(x: i32) -> i32", body, "0"), "0") << target << op << type;
      }
}

TEST(Pairs, TheirLowHalfIsTheTail) {
  const auto result = [](const std::string &steps) {
    return resultOf("x86-sse2", "(x: f64) -> f64", steps + "; return r", "3");
  };
  EXPECT_EQ(result("p: ppcf128 = build_pair 0.0, x; r: f64 = fp_round p, 0"), "3");
  EXPECT_EQ(result("p: ppcf128 = fp_extend x; r: f64 = extract_element p, 1"), "3");
  EXPECT_EQ(result("p: ppcf128 = fp_extend x; r: f64 = extract_element p, 0"), "0");
}

TEST(Pairs, HaveTheirHeadFirstInMemory) {
  for (const char *target : {"aarch64-neon", "aarch64-be"}) {
    const auto lane = [&](const char *pair, const char *position) {
      const std::string body =
          llvm::formatv("{0}; v: v2f64 = bitcast p; r: f64 = extract_vector_elt v, {1}; return r",
                        pair, position);
      return resultOf(target, "(x: f64) -> f64", body, "3");
    };
    EXPECT_EQ(lane("p: ppcf128 = fp_extend x", "0"), "3") << target;
    EXPECT_EQ(lane("p: ppcf128 = build_pair 0.0, x", "0"), "3") << target;
    EXPECT_EQ(lane("p: ppcf128 = freeze ConstantFP:ppcf128<5.0>", "0"), "5") << target;
    EXPECT_EQ(lane("p: ppcf128 = freeze ConstantFP:ppcf128<5.0>", "1"), "0") << target;
  }
}

TEST(Pairs, KeepDigitsThatLieFarApart) {
  const auto lowWord = [](const std::string &steps) {
    return resultOf("x86-sse2", "(x: i64) -> i64",
                    "w: i128 = zero_extend x; n: i128 = add w, 0x40000000000000000000000000000000; "
                    "p: ppcf128 = sint_to_fp n; " +
                        steps + "; r: i64 = truncate b; return r",
                    "5");
  };
  EXPECT_EQ(lowWord("b: i128 = fp_to_sint p"), "5");
  EXPECT_EQ(lowWord("b: i128 = fp_to_sint_sat p, ValueType:ch:i128"), "5");
  EXPECT_EQ(lowWord("q: ppcf128 = ffloor p; b: i128 = fp_to_sint q"), "5");
  EXPECT_EQ(lowWord("q: ppcf128 = fcanonicalize p; b: i128 = fp_to_sint q"), "5");
}

} // namespace
} // namespace lanefit::property
