// `legalize` on whole modules: refusals, threads, and output that replaces its input.
#include "tests/unit/cli/shell.h"

#include "llvm/Support/FormatVariadic.h"

namespace lanefit::test {
namespace {

using llvm::StringRef;

constexpr const char *OneRefused = "function @bad(x: i64) -> i64 {\n"
                                   "  r: i64 = MyISD::ODD x\n"
                                   "  return r\n"
                                   "}\n"
                                   "function @good(x: i64) -> i64 {\n"
                                   "  tail_call @bad(x)\n"
                                   "}\n";

TEST(Module, ARefusedFunctionIsNamedAndLeavesItsDeclaration) {
  const Ran ran = runLanefit({"legalize", "-t", "dsp64"}, OneRefused);
  EXPECT_EQ(ran.status, 1);
  EXPECT_TRUE(StringRef(ran.err).contains("error: in function 'bad': ")) << ran.err;
  EXPECT_TRUE(StringRef(ran.out).starts_with("declare @bad(")) << ran.out;
  const Ran again = runLanefit({"legalize", "-t", "dsp64"}, ran.out);
  EXPECT_EQ(again.status, 0) << again.err;
  EXPECT_EQ(again.out, ran.out);
}

TEST(Module, PrivateFunctionsAreWrittenOnceAndOnlyIfCalled) {
  std::string text;
  for (int i = 0; i < 6; ++i)
    text += llvm::formatv("function @f{0}(x: f32) -> f32 {{\nr: f32 = {1} x, 3.0\nreturn r\n}\n", i,
                          i % 2 == 0 ? "fadd" : "fmul")
                .str();
  const Ran all = runLanefit({"legalize", "-t", "bpf", "--verify", "--trials=8"}, text);
  EXPECT_EQ(all.status, 0) << all.err;
  EXPECT_EQ(StringRef(all.out).count("function @lanefit."), 2U);
  EXPECT_EQ(runLanefit({"legalize", "-t", "bpf", "-j3"}, text).out, all.out);
  const Ran one = runLanefit({"legalize", "-t", "bpf", "--function", "f1"}, text);
  EXPECT_EQ(StringRef(one.out).count("function @"), 2U);
  EXPECT_EQ(runLanefit({"run", "-t", "bpf", "--function", "f1", "-", "x=2"}, one.out).out,
            "result = 6\n");
  const Ran none = runLanefit({"legalize", "-t", "bpf", "--no-private-functions"}, text);
  EXPECT_EQ(StringRef(none.out).count("function @"), 6U);
}

TEST(Module, ThreadsChangeNoOutput) {
  std::string text = OneRefused;
  for (int i = 0; i < 800; ++i) {
    text += llvm::formatv("function @f{0}(x: i{1}) -> i{1} {{\nr: i{1} = {2} x\nreturn r\n}\n", i,
                          1 + (i % 97), i % 300 == 0 ? "fneg" : "abs")
                .str();
  }
  const Ran alone = runLanefit({"legalize", "-t", "dsp64", "--explain", "--stats"}, text);
  const Ran together = runLanefit({"legalize", "-t", "dsp64", "--explain", "--stats", "-j3"}, text);
  EXPECT_EQ(StringRef(alone.out).count("function @"), 798U);
  EXPECT_TRUE(together.out == alone.out);
  EXPECT_EQ(together.err, alone.err);
  EXPECT_EQ(together.status, 1);
}

TEST(Module, ChoosingAFunctionTakesThoseWhoseAddressItUses) {
  const Ran ran = runLanefit({"legalize", "-t", "dsp64", "--function", "f"},
                             "declare @g()\ndeclare @h()\nfunction @f() -> p0 {\nreturn @h\n}\n");
  EXPECT_TRUE(StringRef(ran.out).starts_with("declare @h()")) << ran.out << ran.err;
}

TEST(Module, ACalleeThatIsNotCheckedIsRunHoweverItIsReached) {
  const Scratch scratch;
  for (const char *address :
       {"load @table", "load @other", "freeze @hidden",
        "freeze TargetGlobalAddress:p0<ptr @hidden>", "freeze ExternalSymbol:p0'hidden'"}) {
    const auto returning = [&](const std::string &number) {
      return scratch.file(number, "global @table [constant] = p0 @hidden\n"
                                  "alias @other = @table\n"
                                  "function @hidden() -> i32 {\nreturn " +
                                      number +
                                      "\n}\n"
                                      "function @plain() {\nreturn\n}\n"
                                      "function @f() -> i32 {\ncall @plain()\n"
                                      "p: p0 = " +
                                      address +
                                      "\n"
                                      "r: i32 = call<() -> i32> p, ()\nreturn r\n}\n");
    };
    const Ran ran = runLanefit({"check", "-t", "dsp64", "--function", "f", "--function", "plain",
                                returning("1"), returning("2")});
    EXPECT_TRUE(StringRef(ran.out).contains("f: result is 1 before and 2 after"))
        << address << ": " << ran.out << ran.err;
  }
}

TEST(Module, AFunctionThatUsesAGlobalIsVerified) {
  const Ran ran = runLanefit({"legalize", "-t", "dsp64", "--verify"},
                             "global @g = i32 7\n"
                             "function @f() -> i32 {\nx: i32 = load @g\nreturn x\n}\n");
  EXPECT_TRUE(StringRef(ran.err).contains("checked 1: 1 passed")) << ran.err;
}

TEST(Module, APartOfAFileDoesNotReplaceIt) {
  const Scratch scratch;
  const std::string text = "function @f() {\nreturn\n}\nfunction @g() {\nreturn\n}\n";
  const std::string path = scratch.file("two", text);
  const Ran ran = runLanefit({"legalize", "-t", "dsp64", "--function", "f", "-o", path, path});
  EXPECT_EQ(ran.status, 1);
  EXPECT_TRUE(StringRef(ran.err).contains("is left as it was")) << ran.err;
  EXPECT_EQ(readFile(path), text);
  EXPECT_EQ(runLanefit({"legalize", "-t", "dsp64", "--function", "*", "-o", path, path}).status, 0);
  EXPECT_NE(readFile(path), text);
}

TEST(Module, ALimitOnTimeIsNoBug) {
  const Scratch scratch;
  scratch.file("endless", "function @f() {\njump again\nagain:\njump again\n}\n");
  const Ran ran =
      runShell(scratch, "ulimit -S -t 1; lanefit run -t dsp64 --max-steps 99999999999999 endless");
  EXPECT_EQ(ran.status, 1);
  EXPECT_EQ(ran.out, "lanefit: error: the limit on CPU time is used up\n");
}

} // namespace
} // namespace lanefit::test
