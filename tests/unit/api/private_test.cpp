// The private functions that long operations become.
#include "dag/verify.h"
#include "lanefit/check.h"
#include "lanefit/legalize.h"
#include "lanefit/text.h"

#include "llvm/ADT/StringExtras.h"

#include <gtest/gtest.h>

namespace lanefit {
namespace {

class PrivateFunction : public testing::Test {
protected:
  /// The names of the functions that a module of these two gains. The output must pass the checker.
  std::string added(const std::string &first, const std::string &second) {
    const Module input = llvm::cantFail(
        readModule("function @f" + first + "\nfunction @g" + second, target.model()));
    const Module output = llvm::cantFail(legalizer.run(input));
    EXPECT_EQ(llvm::toString(verifyModule(output, target.model(), {})), "");
    for (size_t i = 0; i < 2; ++i) {
      const CheckResult result = check(input.functions[i], output.functions[i], target.model(),
                                       {.trials = 20, .followCalls = false}, &input, &output);
      EXPECT_EQ(result.verdict, Verdict::Pass) << result.reason << result.counterexample;
    }
    std::vector<std::string> names;
    for (const Function &function : llvm::drop_begin(output.functions, input.functions.size()))
      names.push_back(function.name);
    return llvm::join(names, " ");
  }
  static std::string of(const std::string &type, const std::string &work,
                        const std::string &before = "") {
    return "(x: " + type + ", y: " + type + ", n: i32) -> " + type + " {\n" + before +
           "\nr: " + type + " = " + work + "\nreturn r\n}";
  }

  const Target target = llvm::cantFail(Target::parse(
      R"({"version": 1, "legal": ["i64", "f32"], "routines": {"*": null}, "calls": {"maxResults": 4},
          "operations": [{"has": ["strict_f{add,sub,mul,div}"]}]})"));
  Legalizer legalizer{target};
};

TEST_F(PrivateFunction, IsForWhatIsLongAndRepeated) {
  EXPECT_EQ(added(of("f64", "fadd x, y"), of("f64", "fadd nsz x, 0.5")), "lanefit.fadd.f64");
  EXPECT_EQ(added(of("f64", "fadd x, y"), of("v2f64", "fmul x, y")), "lanefit.fmul.f64");
  EXPECT_EQ(added(of("f64", "fadd x, y"), of("f64", "fmul x, y")), "");
  EXPECT_EQ(added(of("i128", "shl x, y"), of("i128", "shl y, x")), "");
}

TEST_F(PrivateFunction, KeepsTheOrderOfStrictOperations) {
  EXPECT_EQ(added(of("f64", "strict_fmul x, y"), of("v2f64", "strict_fmul x, y")),
            "lanefit.strict_fmul.f64");
}

TEST_F(PrivateFunction, TakesInConstantsAndExtensions) {
  const std::string tenth = of("i256", "udiv x, 10");
  EXPECT_EQ(added(tenth, tenth), "lanefit.udiv.i256");
  EXPECT_EQ(added(tenth, of("i256", "udiv x, 7")), "");
  const std::string zeros = of("i256", "sdiv x, e", "e: i256 = zero_extend n");
  const std::string signs = of("i256", "sdiv x, e", "e: i256 = sign_extend n");
  EXPECT_EQ(added(signs, signs), "lanefit.sdiv.i256");
  EXPECT_EQ(added(signs, zeros), "");
}

TEST_F(PrivateFunction, StaysWithinWhatTheHostAllows) {
  const std::string sum = of("f64", "fadd x, y");
  EXPECT_EQ(added(of("i320", "mul x, y"), of("i320", "mul x, y")), "");
  EXPECT_EQ(added(sum, sum + "\ndeclare @lanefit.fadd.f64()"), "lanefit.fadd.f64.3");
  legalizer.addHook("fadd", {}, [](const HookCall &) { return std::nullopt; });
  EXPECT_EQ(added(sum, sum), "");
  legalizer = Legalizer(target, {.privateFunctions = false});
  EXPECT_EQ(added(sum, sum), "");
}

} // namespace
} // namespace lanefit
