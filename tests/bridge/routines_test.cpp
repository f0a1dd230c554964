// Library routines are called as LLVM's own back ends call them. A machine is skipped if LLVM lacks
// its back end, or this one its emulator or C library.
#include "tests/bridge/support.h"

#include "llvm/Support/Program.h"

namespace lanefit::test {
namespace {

class Routines : public ClangTest {
protected:
  /// The assembly for a module that was legalized for its own subtarget; empty if there is none.
  std::string assemblyOf(const std::string &triple, const std::string &ir) {
    const std::string input = write("in.ll", "target triple = \"" + triple + "\"\n" + ir);
    const std::vector<std::string> assemble{LANEFIT_CLANG, "--target=" + triple, "-w", "-S", "-o-"};
    if (execute(with(assemble, {input})).status != 0)
      return {};
    const Outcome legalized = execute({LANEFIT_TOOL, "--legalize", input, "-o", path("legal.ll")});
    EXPECT_EQ(legalized.status, 0) << legalized.errors;
    const Outcome assembled = execute(with(assemble, {"-O1", path("legal.ll")}));
    EXPECT_EQ(assembled.status, 0) << assembled.errors;
    return assembled.out;
  }

  static std::vector<std::string> with(std::vector<std::string> words,
                                       const std::vector<std::string> &more) {
    llvm::append_range(words, more);
    return words;
  }
};

std::string quotientOf(const std::string &type) {
  return "define void @f(ptr %p, ptr %q) {\n %a = load " + type + ", ptr %p\n %b = load " + type +
         ", ptr %q\n %c = sdiv " + type + " %a, %b\n store " + type + " %c, ptr %p\n ret void\n}\n";
}

TEST_F(Routines, Of32BitWindowsPopTheirArguments) {
  const std::string assembly = assemblyOf("i686-pc-windows-msvc", quotientOf("i64"));
  if (assembly.empty())
    GTEST_SKIP();
  EXPECT_TRUE(contains(assembly, "calll\t__alldiv\n"));
  EXPECT_FALSE(contains(assembly, "$16, %esp"));
}

TEST_F(Routines, OfWin64TakeWideIntegersByAddress) {
  if (assemblyOf("x86_64-w64-windows-gnu", quotientOf("i128")).empty())
    GTEST_SKIP();
  EXPECT_TRUE(contains(contentsOf(path("legal.ll")), "call <2 x i64> @__divti3(ptr "));
}

TEST_F(Routines, OfMsp430TakeTheirOwnRegisters) {
  if (assemblyOf("msp430", quotientOf("i64")).empty())
    GTEST_SKIP();
  EXPECT_TRUE(contains(contentsOf(path("legal.ll")), "call cc94 signext i64 @__mspabi_divlli("));
}

TEST_F(Routines, OfAvrReturnQuotientAndRemainder) {
  if (assemblyOf("avr", quotientOf("i32")).empty())
    GTEST_SKIP();
  EXPECT_TRUE(contains(contentsOf(path("legal.ll")), "{ i32, i32 } @__divmodsi4(i32 "));
}

TEST_F(Routines, FollowRegisterParameters) {
  const std::string flag = "!llvm.module.flags = !{!0}\n"
                           "!0 = !{i32 1, !\"NumRegisterParameters\", i32 3}\n";
  if (assemblyOf("i686-linux-gnu", quotientOf("i64") + flag).empty())
    GTEST_SKIP();
  EXPECT_EQ(llvm::StringRef(contentsOf(path("legal.ll"))).count("inreg"),
            2U); // Declared, and called.
}

TEST_F(Routines, OfPowerPCTakeQuadsBesidePairs) {
  const std::string assembly = assemblyOf("powerpc64le-linux-gnu", R"(
    define fp128 @f(fp128 %a, fp128 %b) "target-cpu"="pwr9" {
      %rest = frem fp128 %a, %b
      %most = call fp128 @llvm.maxnum.f128(fp128 %rest, fp128 %b)
      ret fp128 %most
    }
    declare fp128 @llvm.maxnum.f128(fp128, fp128))");
  if (assembly.empty())
    GTEST_SKIP();
  EXPECT_TRUE(contains(assembly, "bl fmodf128"));
}

TEST_F(Routines, Of32BitX86TakeQuads) {
  const std::string assembly = assemblyOf("i686-unknown-linux-gnu", R"(
    define fp128 @f(fp128 %a, fp128 %b) {
      %rest = frem fp128 %a, %b
      ret fp128 %rest
    })");
  if (assembly.empty())
    GTEST_SKIP();
  EXPECT_TRUE(contains(assembly, "fmodf128"));
}

TEST_F(Routines, AreNotCalledForHalvesThatTheMachineConverts) {
  const std::string assembly = assemblyOf("powerpc64le-linux-gnu", R"(
    define void @f(ptr %p) "target-cpu"="pwr9" {
      %x = load half, ptr %p
      %square = fmul half %x, %x
      store half %square, ptr %p
      ret void
    })");
  if (assembly.empty())
    GTEST_SKIP();
  EXPECT_TRUE(contains(assembly, "xscvhpdp"));
  EXPECT_TRUE(contains(assembly, "xscvdphp"));
}

TEST_F(Routines, AssemblyAndIntrinsicsOnPairsOfRegistersAreLeftToTheBackEnd) {
  const std::string assembly = assemblyOf("i686-linux-gnu", R"(
    define i64 @f(i64 %a) {
      %start = call i64 @llvm.x86.rdtsc()
      %sum = add i64 %start, %a
      %end = call i64 asm sideeffect "rdpmc", "=A,0"(i64 %sum)
      %spent = sub i64 %end, %start
      ret i64 %spent
    }
    declare i64 @llvm.x86.rdtsc())");
  if (assembly.empty())
    GTEST_SKIP();
  EXPECT_TRUE(contains(assembly, "rdtsc"));
  EXPECT_TRUE(contains(assembly, "rdpmc"));
  EXPECT_FALSE(contains(contentsOf(path("legal.ll")), "sub i64"));
}

TEST_F(Routines, ComeFromTheModulesOwnSubtargetInThePlugin) {
  const std::string source = write("f.c", "double f(long long n) { return n; }");
  const std::vector<std::string> clang{
      LANEFIT_CLANG, "--target=armv7a-linux-gnueabihf", "-O1", "-S", "-o-", source};
  if (execute(clang).status != 0)
    GTEST_SKIP();
  const Outcome compiled = execute(with(clang, {"-emit-llvm", "-fpass-plugin=" LANEFIT_PLUGIN}));
  EXPECT_TRUE(contains(compiled.out, "arm_aapcscc double @__aeabi_l2d(")) << compiled.errors;
}

struct Emulated {
  const char *triple;
  const char *emulator;
  const char *linker = "-fuse-ld=lld"; ///< LLD lacks the ABI of big-endian PowerPC 64.
};

class EmulatedPrograms : public Routines, public testing::WithParamInterface<Emulated> {};

TEST_P(EmulatedPrograms, PrintWhatLlvmsOwnBuildPrints) {
  const llvm::ErrorOr<std::string> emulator = llvm::sys::findProgramByName(GetParam().emulator);
  const std::vector<std::string> clang{LANEFIT_CLANG, std::string("--target=") + GetParam().triple,
                                       "-w", "-fno-math-errno"};
  const auto link = [&](const std::string &source, const char *level) {
    return execute(with(
        clang, {level, source, "-static", GetParam().linker, "-lm", "-latomic", "-o", path("a")}));
  };
  if (!emulator || link(write("empty.c", "int main(void) {}"), "-O0").status != 0)
    GTEST_SKIP();
  const auto outputOf = [&](const std::string &module, const char *level) {
    const Outcome linked = link(module, level);
    EXPECT_EQ(linked.status, 0) << linked.errors;
    const Outcome ran = execute({*emulator, path("a")});
    EXPECT_EQ(ran.status, 0) << ran.errors;
    return ran.out;
  };

  const std::string source = LANEFIT_SOURCE_DIR "/tests/bridge/programs/routines.c";
  const std::string module = path("routines.ll");
  for (const std::vector<std::string> &command :
       {with(clang, {"-O1", "-S", "-emit-llvm", source, "-o", module}),
        {LANEFIT_TOOL, "--write-target=" + path("machine.json"), module, "-o", path("dags")},
        {LANEFIT_TOOL, "--legalize=" + path("machine.json"), module, "-o", path("legal.ll")}}) {
    const Outcome outcome = execute(command);
    ASSERT_EQ(outcome.status, 0) << outcome.errors;
  }
  const std::string expected = outputOf(module, "-O0");
  EXPECT_TRUE(contains(expected, "\nbytes "));
  EXPECT_EQ(outputOf(path("legal.ll"), "-O0"), expected);
  EXPECT_EQ(outputOf(path("legal.ll"), "-O2"), expected);
}

INSTANTIATE_TEST_SUITE_P(Routines, EmulatedPrograms,
                         testing::Values(Emulated{"armv7a-linux-gnueabihf", "qemu-arm"},
                                         Emulated{"aarch64-linux-gnu", "qemu-aarch64"},
                                         Emulated{"powerpc64-linux-gnu", "qemu-ppc64",
                                                  "-fuse-ld=bfd"},
                                         Emulated{"powerpc64le-linux-gnu", "qemu-ppc64le"},
                                         Emulated{"s390x-linux-gnu", "qemu-s390x"}));

} // namespace
} // namespace lanefit::test
