// When the rewrites fire, and that they keep the meaning.
#include "lanefit/check.h"
#include "lanefit/legalize.h"
#include "lanefit/text.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

#include <gtest/gtest.h>

namespace lanefit {
namespace {

constexpr Options NoRewrites{
    .limits = {}, .foldSplatCasts = false, .narrowFloats = false, .narrowShufflePhis = false};

/// Whether the one rewrite that `rewrite` switches on changes the output. Either way, the output
/// must refine the input.
bool fires(std::string_view targetName, const std::string &text, bool Options::*rewrite) {
  SCOPED_TRACE(text);
  const Target target = llvm::cantFail(Target::load(targetName));
  llvm::Expected<Module> module = readModule(text, target.model());
  if (!module) {
    ADD_FAILURE() << llvm::toString(module.takeError());
    return false;
  }
  const Function &input = module->functions[0];
  const auto output = [&](const Options &options) {
    const Function legal = llvm::cantFail(Legalizer(target, options).run(input));
    const CheckResult result = check(input, legal, target.model(), {.trials = 8, .strict = true});
    EXPECT_EQ(result.verdict, Verdict::Pass) << result.reason << result.counterexample;
    std::string written;
    llvm::raw_string_ostream out(written);
    writeText(out, legal, target.model());
    return written;
  };
  Options options = NoRewrites;
  options.*rewrite = true;
  return output(options) != output(NoRewrites);
}

std::string broadcast(uint32_t lane, uint32_t lanes) {
  return llvm::join(std::vector<std::string>(lanes, std::to_string(lane)), ",");
}

/// A phi of broadcasts of lanes 0 and 1. `before` stands between the entry and the branch.
std::string phiOf(std::string_view element, uint32_t from, uint32_t to,
                  std::string_view before = "  x: v{1}{0} = freeze v\n") {
  const std::string pattern = "function @f(v: v{1}{0}, c: i1) -> v{2}{0} {{\n" +
                              std::string(before) + R"(  branch c, left, right
left:
  a: v{2}{0} = vector_shuffle<{3}> x, undef:v{1}{0}
  jump join(a)
right:
  b: v{2}{0} = vector_shuffle<{4}> x, undef:v{1}{0}
  jump join(b)
join(r: v{2}{0}):
  return r
})";
  return llvm::formatv(pattern.c_str(), element, from, to, broadcast(0, to), broadcast(1, to));
}

TEST(ShufflePhi, NarrowsEveryElementAndLength) {
  for (const std::string_view element : {"i8", "i16", "i32", "f16", "bf16", "f32"})
    for (const uint32_t from : {2, 3, 4, 8})
      for (const uint32_t to : {3, 4, 5, 8, 16, 32}) {
        if (to <= from)
          continue;
        const bool hasFired =
            fires("amdgpu-gfx900", phiOf(element, from, to), &Options::narrowShufflePhis);
        EXPECT_TRUE(hasFired) << from << " to " << to << " lanes of " << element;
      }
}

TEST(ShufflePhi, FollowsTheVectorThroughALoop) {
  const std::string_view loop = R"(  jump spin(v, 3)
spin(x: v{1}{0}, n: i32):
  m: i32 = sub n, 1
  more: i1 = setcc m, 0, setgt
  branch more, spin(x, m), choose
choose:
)";
  EXPECT_TRUE(fires("amdgpu-gfx900", phiOf("i32", 3, 4, loop), &Options::narrowShufflePhis));
}

TEST(ShufflePhi, StaysWhereTheShortVectorTakesMoreParts) {
  // The short vector is four scalars here, and the long one a single register.
  const Target target = llvm::cantFail(Target::parse(
      R"({"version": 1, "extends": "riscv32-im", "name": "t", "legal": ["i32", "v8i32"],
          "prefer": [{"types": ["v{2,4}i32"], "action": "split"}]})"));
  const Module module = llvm::cantFail(readModule(phiOf("i32", 4, 8), target.model()));
  const Function legal = llvm::cantFail(Legalizer(target).run(module.functions[0]));
  EXPECT_EQ(legal.blocks.back().params.size(), 1U);
}

TEST(SplatCasts, FoldEveryCast) {
  struct Case {
    std::string_view from, constant, to, cast;
  };
  for (const Case &c : std::initializer_list<Case>{
           {"i64", "Constant:i64<-300>", "i8", "truncate_ssat_s c"},
           {"i64", "Constant:i64<-300>", "i8", "truncate_ssat_u c"},
           {"i64", "Constant:i64<-300>", "i8", "truncate_usat_u c"},
           {"i32", "Constant:i32<16777217>", "f32", "sint_to_fp c"},
           {"i8", "Constant:i32<-1>", "f16", "uint_to_fp c"},
           {"f64", "ConstantFP:f64<0.1>", "f16", "fp_round c, TargetConstant:i64<0>"},
           {"f64", "ConstantFP:f64<0.1>", "f32", "fptrunc_round c, TargetConstant:i32<3>"},
           {"f32", "ConstantFP:f32<0.1>", "f64", "fp_extend c"},
           {"f32", "ConstantFP:f32<-7.9>", "i16", "fp_to_sint c"},
           {"f32", "ConstantFP:f32<7.9>", "i16", "fp_to_uint c"},
           {"f32", "ConstantFP:f32<-1e9>", "i32", "fp_to_sint_sat c, ValueType:ch:i8"},
           {"f32", "ConstantFP:f32<1e9>", "i32", "fp_to_uint_sat c, ValueType:ch:i8"},
           {"f32", "ConstantFP:f32<2.5>", "i64", "lround c"},
           {"f32", "ConstantFP:f32<2.5>", "i64", "llrint c"},
           {"i16", "Constant:i16<15360>", "f32", "fp16_to_fp c"},
           {"f32", "ConstantFP:f32<0.1>", "i16", "fp_to_bf16 c"}}) {
    const std::string text = llvm::formatv("function @f() -> nxv2{2} {{\n c: nxv2{0} = "
                                           "splat_vector {1}\n r: nxv2{2} = {3}\n return r\n}",
                                           c.from, c.constant, c.to, c.cast);
    EXPECT_TRUE(fires("riscv64-v", text, &Options::foldSplatCasts)) << c.cast;
  }
}

TEST(NarrowFloats, NeedEnoughSpareBits) {
  const auto narrows = [](std::string_view narrow, std::string_view wide) {
    const std::string text = llvm::formatv(R"(function @f(x: {0}) -> {0} {{
  w: {1} = fp_extend x
  q: {1} = fdiv w, 3.0
  r: {0} = fp_round q, TargetConstant:i64<0>
  return r
})",
                                           narrow, wide);
    return fires("x86-sse2", text, &Options::narrowFloats);
  };
  EXPECT_TRUE(narrows("v4f32", "v4f64"));
  EXPECT_TRUE(narrows("f32", "f80"));
  EXPECT_TRUE(narrows("f64", "f128"));
  EXPECT_FALSE(narrows("f64", "f80"));
  EXPECT_FALSE(narrows("f80", "f128"));
}

} // namespace
} // namespace lanefit
