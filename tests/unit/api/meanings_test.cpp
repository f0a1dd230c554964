// The legalizer expands a foreign node on an illegal type through its meaning.
#include "lanefit/check.h"
#include "lanefit/legalize.h"
#include "lanefit/text.h"

#include <gtest/gtest.h>

#include <set>

namespace lanefit {
namespace {

/// Legalizes a function of `a` and `b` that gives `r`, and checks it. Gives the output.
std::string expandAndCheck(const Target &target, const std::string &from, const std::string &to,
                           const std::string &node) {
  const Module input =
      llvm::cantFail(readModule("function @f(a: " + from + ", b: " + from + ", n: i32) -> " + to +
                                    " {\nr: " + to + " = " + node + "\nreturn r\n}\n",
                                target.model()));
  llvm::Expected<Function> output = Legalizer(target).run(input.functions[0]);
  if (!output)
    return toString(output.takeError());
  const CheckResult result =
      check(input.functions[0], *output, target.model(), {.trials = 40, .strict = true});
  EXPECT_EQ(name(result.verdict), "pass") << node << ": " << result.reason;
  std::string text;
  llvm::raw_string_ostream out(text);
  writeText(out, *output, target.model());
  return text;
}

TEST(Expansion, TheIntegerIntrinsicsOfSse2RunWithoutVectors) {
  const Target target = llvm::cantFail(Target::load("riscv32-im"));
  const auto expand = [&](const char *from, const char *to, const std::string &node) {
    const std::string text = expandAndCheck(target, from, to, "llvm.x86.sse2." + node);
    EXPECT_EQ(text.find("sse2"), std::string::npos) << text;
  };
  for (const char *node : {"pmulh.w a, b", "pmulhu.w a, b", "pavg.w a, b", "psll.w a, b",
                           "psra.w a, b", "psrli.w a, n"})
    expand("v8i16", "v8i16", node);
  expand("v2i64", "v2i64", "psrl.q a, b");
  expand("v8i16", "v4i32", "pmadd.wd a, b");
  expand("v16i8", "v2i64", "psad.bw a, b");
  expand("v4i32", "v8i16", "packssdw.128 a, b");
  expand("v8i16", "v16i8", "packuswb.128 a, b");
  expand("v16i8", "i32", "pmovmskb.128 a");
}

TEST(Expansion, WhatOnlyCountsAsZeroInACheckIsRefused) {
  const Target target = llvm::cantFail(Target::load("riscv32-im"));
  for (const std::string node :
       {"AArch64ISD::THREAD_POINTER", "X86ISD::GlobalBaseReg", "RISCVISD::ADD_TPREL a, b, b"}) {
    const std::string text = expandAndCheck(target, "i64", "i64", node);
    EXPECT_TRUE(text.ends_with("it is opaque, and its type i64 is not legal")) << text;
  }
}

TEST(Expansion, AStatedVScaleHoldsInAMeaning) {
  const Target target = llvm::cantFail(Target::load("x86-sse2"));
  const Module input = llvm::cantFail(readModule(
      "function @f() -> i24 {\nr: i24 = llvm.experimental.get.vector.length Constant:i24<99>, "
      "TargetConstant:i32<4>, TargetConstant:i1<1>\nreturn r\n}\n",
      target.model()));
  const Function output = llvm::cantFail(Legalizer(target, {.vscale = 2}).run(input.functions[0]));
  EXPECT_EQ(llvm::cantFail(run(output, target.model(), {})).results[0].value, "8");
}

// A legalizer remembers the meanings that it has worked out, up to some number of them.
TEST(Expansion, ANodeComesOutAlikeWhateverWasLegalizedBefore) {
  const Target target = llvm::cantFail(Target::load("riscv32-im"));
  std::vector<std::pair<std::string, std::string>> nodes{
      {"v4i8", "X86ISD::PCMPEQ a, b"},           {"v4i8", "X86ISD::PCMPGT a, b"},
      {"v2i16", "X86ISD::PCMPGT a, b"},          {"v2i16", "X86ISD::PCMPGT b, a"},
      {"v2i16", "X86ISD::VSHLI a, b"},           {"i8", "X86ISD::ANDNP a, Constant:i8<5>"},
      {"i8", "X86ISD::ANDNP Constant:i8<5>, a"}, {"i8", "X86ISD::ANDNP a, b"}};
  for (int constant = 0; constant < 1100; ++constant)
    nodes.emplace_back("i16", "X86ISD::ANDNP a, Constant:i16<" + std::to_string(constant) + ">");

  const auto outcome = [&](Legalizer &legalizer, const std::string &type, const std::string &node) {
    const std::string source = "function @f(a: " + type + ", b: " + type + ") -> " + type +
                               " {\nr: " + type + " = " + node + "\nreturn r\n}\n";
    llvm::Expected<Function> output =
        legalizer.run(llvm::cantFail(readModule(source, target.model())).functions[0]);
    std::string text = output ? "" : toString(output.takeError());
    if (llvm::raw_string_ostream out(text); text.empty())
      writeText(out, *output, target.model());
    return text;
  };
  Legalizer veteran(target);
  std::set<std::string> outcomes;
  for (const auto &[type, node] : nodes) {
    Legalizer fresh(target);
    const std::string expected = outcome(fresh, type, node);
    EXPECT_EQ(outcome(veteran, type, node), expected);
    EXPECT_EQ(outcome(veteran, type, node), expected);
    outcomes.insert(expected);
  }
  EXPECT_EQ(outcomes.size(), nodes.size());
}

TEST(Expansion, ATargetFileGivesItsOwnNodesMeanings) {
  const auto targetWith = [](const std::string &line) {
    return Target::parse(R"({"version": 1, "extends": "riscv32-im", "meanings": [
      "meaning DSP::AVG(a: T, b: T) -> T {", ")" +
                         line + R"(", "return r", "}"]})");
  };
  const Target target = llvm::cantFail(targetWith("r: T = avgflooru a, b"));
  EXPECT_NE(expandAndCheck(target, "i32", "i32", "DSP::AVG a, b").find("DSP::"), std::string::npos);
  EXPECT_EQ(expandAndCheck(target, "v3i8", "v3i8", "DSP::AVG a, b").find("DSP::"),
            std::string::npos);
  EXPECT_NE(expandAndCheck(llvm::cantFail(targetWith("r: T = add a")), "i8", "i8", "DSP::AVG a, b")
                .find("the meaning of 'DSP::AVG' is wrong"),
            std::string::npos);
  EXPECT_NE(toString(targetWith("}").takeError()).find("line 3 of the meanings"),
            std::string::npos);
}

} // namespace
} // namespace lanefit
