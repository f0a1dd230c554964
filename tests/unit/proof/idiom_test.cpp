// Each SIMD idiom is recognised, and what it becomes is proved to be right. None may stay open.
#include "lanefit/check.h"
#include "lanefit/legalize.h"
#include "lanefit/text.h"
#include "legalizer/cli/solver.h"

#include <gtest/gtest.h>

namespace lanefit {
namespace {

/// A function of `x` and `y` that gives `r`, with `;` between its lines.
struct Idiom {
  const char *becomes;
  const char *from;
  const char *to;
  std::string body;
  const char *target = "wasm32-simd128";
};

std::string both(const std::string &extension, const std::string &type) {
  return "a: " + type + " = " + extension + " x; b: " + type + " = " + extension + " y;";
}

std::vector<Idiom> idioms() {
  const std::string product = both("sign_extend", "v8i32") + "p: v8i32 = mul a, b;";
  const std::string pairs =
      "e: v4i32 = vector_shuffle<0,2,4,6> p, p; o: v4i32 = vector_shuffle<1,3,5,7> p, p;"
      "r: v4i32 = add e, o";
  const std::string sum = both("zero_extend", "v16i16") + "s: v16i16 = add a, b;";
  return {
      {"pack_ssat_s", "v16i16", "v16i8",
       "a: v16i16 = smax x, -128; b: v16i16 = smin a, 127; r: v16i8 = truncate b"},
      {"pack_ssat_u", "v16i32", "v16i8",
       "a: v16i32 = smax x, 0; b: v16i32 = smin a, 255; r: v16i8 = truncate b"},
      {"smul_high", "v8i16", "v8i32", both("sign_extend", "v8i32") + "r: v8i32 = mul a, b"},
      {"mulhs", "v8i16", "v8i16", product + "h: v8i32 = srl p, 16; r: v8i16 = truncate h",
       "x86-sse2-exact"},
      {"dot_pairs", "v8i16", "v4i32", product + pairs},
      {"uadd_pairs", "v8i16", "v4i32", "p: v8i32 = zero_extend x;" + pairs},
      {"avgceilu", "v16i8", "v16i8",
       sum + "c: v16i16 = add s, 1; h: v16i16 = srl c, 1; r: v16i8 = truncate h"},
      {"umin", "v16i8", "v16i8",
       both("zero_extend", "v16i16") + "d: v16i16 = sub a, b; m: v16i16 = abs d;"
                                       "r: v16i8 = truncate m"},
      {"sint_to_fp", "v4i16", "v4f32", "r: v4f32 = uint_to_fp x"},
      {"any_true", "v16i8", "i1",
       "m: v16i1 = setcc x, y, seteq; b: i16 = bitcast m; r: i1 = setcc b, 0, setne"},
      {"fmin_select", "v8f32", "v8f32", "m: v8i1 = setcc x, y, setolt; r: v8f32 = vselect m, x, y"},
      {"shl_scalar", "v8i32", "v8i32",
       "s: v8i32 = vector_shuffle<0,0,0,0,0,0,0,0> y, y; r: v8i32 = shl x, s"},
      {"zext from v4i16", "p0", "v4i32", "l: v4i16 = load x; r: v4i32 = zero_extend l"},
      {"zext_low", "p0", "v4i32", "l: v4i8 = load x; r: v4i32 = zero_extend l"},
  };
}

TEST(Idioms, AreProved) {
  llvm::Expected<Solver> solver = cli::findSolver("");
  if (!solver)
    GTEST_SKIP() << toString(solver.takeError());
  for (Idiom &idiom : idioms()) {
    std::replace(idiom.body.begin(), idiom.body.end(), ';', '\n');
    const Target target = llvm::cantFail(Target::load(idiom.target));
    const Module input = llvm::cantFail(readModule(std::string("function @f(x: ") + idiom.from +
                                                       ", y: " + idiom.from + ") -> " + idiom.to +
                                                       " {\n" + idiom.body + "\nreturn r\n}\n",
                                                   target.model()));
    const Function output = llvm::cantFail(Legalizer(target).run(input.functions[0]));
    std::string text;
    llvm::raw_string_ostream out(text);
    writeText(out, output, target.model());
    EXPECT_NE(text.find(idiom.becomes), std::string::npos) << idiom.becomes << '\n' << text;
    const CheckResult result = prove(input.functions[0], output, target.model(),
                                     {*solver, std::chrono::minutes(1)}, {.strict = true});
    EXPECT_EQ(name(result.verdict), "proved") << result.reason << '\n' << text;
  }
}

} // namespace
} // namespace lanefit
