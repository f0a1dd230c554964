// The command line of `lanefit-llvm --check`, and the miscompiles that it is known to find.
#include "tests/bridge/support.h"

#include "llvm/Config/llvm-config.h"
#include "llvm/Support/FormatVariadic.h"

#include <filesystem>

namespace lanefit::test {
namespace {

constexpr const char *Right = R"(
  target triple = "x86_64-linux-gnu"
  define i32 @right(ptr noalias %p, ptr noalias %q, i32 %n) {
    store i32 %n, ptr %p
    store i32 7, ptr %q
    %x = load i32, ptr %p
    %c = icmp slt i32 %x, 5
    br i1 %c, label %small, label %large
  small:
    ret i32 %x
  large:
    %y = sdiv i32 %x, 7
    ret i32 %y
  })";

class Check : public BridgeTest {
protected:
  void SetUp() override {
    if (contains(check({write("right.ll", Right)}).errors, "target"))
      GTEST_SKIP() << "LLVM lacks x86";
  }
  Outcome check(std::vector<std::string> words) {
    words.insert(words.begin(), {LANEFIT_TOOL, "--check"});
    return execute(words);
  }
};

TEST_F(Check, EachStepOfRightCodeGetsAVerdict) {
  const Outcome outcome = check({path("right.ll"), "-j2", "--report=" + path("report")});
  EXPECT_EQ(outcome.status, 0);
  EXPECT_TRUE(contains(outcome.out, "'right:large'"));
  EXPECT_TRUE(contains(outcome.out, " 0 counterexamples, 0 undecided, 0 out of reach"));
  EXPECT_TRUE(contains(contentsOf(path("report")), R"("phase":"legalized","verdict":"pass")"));
}

TEST_F(Check, TheThreadPointerRaisesNoAlarm) {
  const std::string module = write("threads.ll", R"(
    @c = external thread_local(initialexec) global i32
    declare ptr @llvm.thread.pointer()
    define ptr @own() {
      %p = call ptr @llvm.thread.pointer()
      ret ptr %p
    }
    define i32 @get() {
      %x = load i32, ptr @c
      ret i32 %x
    })");
  for (const std::string machine : {"riscv64", "powerpc64le"}) {
    const Outcome outcome = check({"-mtriple=" + machine + "-linux-gnu", module});
    if (contains(outcome.errors, "target"))
      GTEST_SKIP() << "LLVM lacks " << machine;
    EXPECT_TRUE(contains(outcome.out, " 0 counterexamples")) << outcome.out;
  }
}

TEST_F(Check, ARoundingThatKeepsItsValueMayBeDropped) {
  const Outcome outcome = check({"--phase=combined", write("kept.ll", R"(
    target triple = "x86_64-linux-gnu"
    define void @kept(ptr %p, ptr %q, i1 %c) {
      %x = load <3 x bfloat>, ptr %p
      br i1 %c, label %change, label %join
    change:
      %lane = load bfloat, ptr %q
      %y = insertelement <3 x bfloat> %x, bfloat %lane, i32 0
      br label %join
    join:
      %z = phi <3 x bfloat> [%x, %0], [%y, %change]
      store <3 x bfloat> %z, ptr %q
      ret void
    })")});
  EXPECT_TRUE(contains(outcome.out, " 0 counterexamples")) << outcome.out;
}

TEST_F(Check, ASumAcrossLanesRaisesNoAlarmInEitherByteOrder) {
  const std::string module = write("count.ll", R"(
    declare i128 @llvm.ctpop.i128(i128)
    define i128 @count(i128 %x) {
      %n = call i128 @llvm.ctpop.i128(i128 %x)
      ret i128 %n
    })");
  for (const std::string machine : {"aarch64", "aarch64_be"}) {
    const Outcome outcome = check({"-mtriple=" + machine + "-linux-gnu", module});
    if (contains(outcome.errors, "target"))
      GTEST_SKIP() << "LLVM lacks " << machine;
    EXPECT_TRUE(contains(outcome.out, " 0 counterexamples")) << outcome.out;
  }
}

TEST_F(Check, TheRestIsCheckedWhereLLVMStops) {
  const std::string module = write("stops.ll", R"(
    target triple = "x86_64-linux-gnu"
    @other = alias i32 (i32), ptr @first
    declare i32 @llvm.x86.sse42.crc32.32.32(i32, i32)
    define i32 @first(i32 %x) {
      %y = sdiv i32 %x, 7
      ret i32 %y
    }
    define void @reported() {
      call void asm sideeffect "", "{nowhere}"(i32 1)
      ret void
    }
    define i32 @fatal(i32 %x) {
      %y = call i32 @llvm.x86.sse42.crc32.32.32(i32 %x, i32 1)
      ret i32 %y
    }
    define i32 @last(i32 %x) {
      %y = sdiv i32 %x, 9
      ret i32 %y
    })");
  const Outcome all = check({module, path("right.ll"), "--report=" + path("report")});
  EXPECT_EQ(all.status, 1);
  EXPECT_TRUE(contains(all.errors, "LLVM stops after it starts on 'reported'")) << all.errors;
  EXPECT_TRUE(contains(all.errors, "on 'fatal': Cannot select")) << all.errors;
  EXPECT_TRUE(contains(all.out, "; LLVM stopped 2 times")) << all.out;
  EXPECT_EQ(llvm::StringRef(all.out).count("'first:0'"), 1U);
  for (const std::string name : {"first", "last", "right"})
    EXPECT_TRUE(contains(contentsOf(path("report")), R"("function":")" + name)) << name;

  const Outcome one = check({module, "--function=last"});
  EXPECT_EQ(one.status, 0) << one.errors;
  EXPECT_TRUE(contains(one.out, "'last:0'"));
}

TEST_F(Check, FunctionsAndPhasesCanBeChosen) {
  const Outcome outcome = check({path("right.ll"), "--phase=legalized", "--function=right"});
  EXPECT_TRUE(contains(outcome.out, "  legalized: pass"));
  EXPECT_FALSE(contains(outcome.out, "  combined"));
  EXPECT_TRUE(contains(check({path("right.ll"), "--function=wrong"}).errors, "named 'wrong'"));
  EXPECT_TRUE(contains(check({path("right.ll"), "--phase=last"}).errors, "the phases are"));
  EXPECT_TRUE(contains(check({path("right.ll"), "-global-isel"}).errors, "-global-isel cannot"));
}

#if LLVM_VERSION_MAJOR == 22 && LLVM_VERSION_MINOR == 1
constexpr const char *Miscompiles = LANEFIT_SOURCE_DIR "/data/miscompiles/";

TEST_F(Check, ACounterexampleLeadsToABugReport) {
  const std::string wrong = Miscompiles + std::string("uitofp-bf16.ll");
  const Outcome outcome = check(
      {wrong, path("right.ll"), wrong, "--keep=" + path("kept"), "--reduce-test=" + path("test")});
  EXPECT_EQ(outcome.status, 1);
  EXPECT_TRUE(contains(outcome.out, "    %a, in register "));
  EXPECT_TRUE(contains(outcome.out, "bf16 = uint_to_fp"));
  EXPECT_TRUE(contains(outcome.out, "\n2 like the one in %bb.0 'f:0'"));
  EXPECT_TRUE(contains(contentsOf(path("kept.json")), "\"legal\""));
  EXPECT_EQ(execute({path("test"), wrong}).status, 0);
  EXPECT_EQ(execute({path("test"), path("right.ll")}).status, 1);
}

TEST_F(Check, APhaseThatNeverEndsIsStopped) {
  const Outcome outcome = check({write("endless.ll", R"(
    target triple = "riscv64-linux-gnu"
    define void @endless(ptr %p) "target-features"="+v" {
      %x = load <2 x double>, ptr %p
      %y = call <2 x i1> @llvm.fptosi.sat(<2 x double> %x)
      store <2 x i1> %y, ptr %p
      ret void
    }
    define i32 @next(i32 %x) {
      %y = sdiv i32 %x, 9
      ret i32 %y
    })")});
  EXPECT_EQ(outcome.status, 1);
  EXPECT_TRUE(contains(outcome.errors, "on 'endless': the phase 'vector-legalized' makes more"))
      << outcome.errors;
  EXPECT_TRUE(contains(outcome.out, "'next:0'")) << outcome.out;
}

TEST_F(Check, APhaseThatGoesRoundInPlaceIsStopped) {
  const Outcome outcome = check({write("endless.ll", R"(
    target triple = "wasm32"
    define <8 x i1> @endless(ptr %p, <8 x half> %y) "target-features"="+simd128" {
      %x = load <8 x half>, ptr %p
      %less = fcmp ule <8 x half> %x, %y
      ret <8 x i1> %less
    }
    define i32 @next(i32 %x) {
      %y = sdiv i32 %x, 9
      ret i32 %y
    })")});
  EXPECT_EQ(outcome.status, 1);
  EXPECT_TRUE(contains(outcome.errors, "on 'endless': the phase 'type-legalized' takes more"));
  EXPECT_TRUE(contains(outcome.out, "'next:0'"));
}

TEST_F(Check, AnExponentCountsAsFarAsItsTypeInIR) {
  const auto checkWith = [&](const std::string &type) {
    return check({write("frexp.ll", llvm::formatv(R"(
      target triple = "riscv64-linux-gnu"
      define {0} @f(float %x) "target-features"="+f" {{
        %both = call {{float, {0}} @llvm.frexp(float %x)
        %exponent = extractvalue {{float, {0}} %both, 1
        ret {0} %exponent
      })",
                                                  type))});
  };
  EXPECT_EQ(checkWith("i32").status, 0);
  // The library stores only an `int`.
  EXPECT_TRUE(contains(checkWith("i64").out, "legalized: counterexample"));
}

TEST_F(Check, AReplayDoesNotBlameLLVMForTheRoundingOfALibrary) {
  // The maximum has a counterexample, but only in the sign of a zero, which is not stored.
  const Outcome outcome = check({"--replay", write("library.ll", R"(
    target triple = "x86_64-linux-gnu"
    define void @f(float %a, float %b, fp128 %x, ptr %p) {
      %most = call float @llvm.maxnum(float %a, float %b)
      br label %rest
    rest:
      %size = call float @llvm.fabs(float %most)
      %power = call fp128 @llvm.exp(fp128 %x)
      store float %size, ptr %p
      %q = getelementptr i8, ptr %p, i64 16
      store fp128 %power, ptr %q
      ret void
    })")});
  EXPECT_TRUE(contains(outcome.out, "replay: not confirmed: ")) << outcome.out;
}

TEST_F(Check, EachMiscompileIsFoundAndConfirmed) {
  const std::string table = contentsOf(LANEFIT_SOURCE_DIR "/docs/llvm-miscompiles.md");
  for (const auto &entry : std::filesystem::directory_iterator(Miscompiles)) {
    EXPECT_TRUE(contains(table, "miscompiles/" + entry.path().filename().string()));
    const Outcome outcome = check({"--replay", entry.path().string()});
    EXPECT_TRUE(contains(outcome.out, ": counterexample: ")) << entry.path();
    const bool cannotRun = contains(outcome.out, "; install ") ||
                           contains(outcome.out, "; that needs ") ||
                           contains(outcome.out, "lacks an instruction");
    EXPECT_TRUE(cannotRun || contains(outcome.out, "replay: confirmed: ")) << outcome.out;
  }
}
#endif

} // namespace
} // namespace lanefit::test
