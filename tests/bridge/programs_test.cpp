// Whole programs, which must print what they printed before they were legalized.
#include "tests/bridge/support.h"

namespace lanefit::test {
namespace {

class Programs : public ClangTest {
protected:
  void expectSame(const std::string &source, const std::vector<std::string> &flags,
                  const std::vector<std::string> &targets) {
    const std::unique_ptr<llvm::Module> original = compile(source, flags);
    const std::string expected = outputOf(*original);
    ASSERT_NE(expected, "");
    for (const std::string &target : targets) {
      const std::unique_ptr<llvm::Module> module = parse(printed(*original));
      legalize(*module, targetNamed(target));
      EXPECT_EQ(outputOf(*module), expected) << source << " on " << target;
    }
  }
};

TEST_F(Programs, Control) {
  expectSame("control.c", {"-O2", "-g"}, {"word64", "x86-sse2"});
  expectSame("control.c", {"-O0", "-g"}, {"small-vectors"});
}

TEST_F(Programs, Numbers) {
  expectSame("numbers.c", {"-O2", "-g", "-fno-math-errno", "-mllvm", "-force-vector-width=16"},
             {"word64", "small-vectors", "x86-sse2"});
}

TEST_F(Programs, StrictNumbers) {
  expectSame("numbers.c", {"-O1", "-ffp-model=strict", "-fno-math-errno"}, {"word64", "x86-sse2"});
}

TEST_F(Programs, Exceptions) {
  expectSame("exceptions.cpp", {"-O2", "-g", "-std=c++17"}, {"word64", "x86-sse2"});
}

TEST_F(Programs, AtomicLoopsCountExactly) {
  const std::string original = printed(*compile("threads.c", {"-O1"}));
  // The first has only a compare-and-swap of whole words, and the second no atomics at all.
  for (const std::string atomics :
       {R"("minAtomicBits": 64, "operations": [{"has": "AtomicCmpSwap"}])",
        R"("maxAtomicBits": 0)"}) {
    const std::unique_ptr<llvm::Module> module = parse(original);
    legalize(*module,
             llvm::cantFail(Target::parse(R"({"version": 1, "legal": "i64", )" + atomics + "}")));
    EXPECT_FALSE(contains(printed(*module), "atomicrmw"));
    EXPECT_EQ(outputOf(*module),
              "64 64 23744 200000000 200000 -20000 400000 200000.0 -100000.0 100000\n");
  }
}

TEST_F(Programs, APoisonLaneSpoilsNoOtherInMemory) {
  const std::string original = hostHeader() + R"(
    @text = constant [7 x i8] c"%d %d\0A\00"
    declare i32 @printf(ptr, ...)
    define internal i32 @first(<4 x i8> %x, <4 x i8> %amounts) {
      %slot = alloca <4 x i8>
      %shifted = shl <4 x i8> %x, %amounts
      store <4 x i8> %shifted, ptr %slot
      call void @llvm.sideeffect()
      %back = load <4 x i8>, ptr %slot
      %twice = add <4 x i8> %back, %back
      %lane = extractelement <4 x i8> %twice, i32 0
      %r = zext i8 %lane to i32
      ret i32 %r
    }
    declare void @llvm.sideeffect()
    define i32 @main() {
      %a = call i32 @first(<4 x i8> <i8 1, i8 2, i8 3, i8 poison>, <4 x i8> zeroinitializer)
      %b = call i32 @first(<4 x i8> <i8 1, i8 2, i8 3, i8 4>, <4 x i8> <i8 1, i8 99, i8 1, i8 1>)
      call i32 (ptr, ...) @printf(ptr @text, i32 %a, i32 %b)
      ret i32 0
    })";
  for (const char *target : {"word64", "small-vectors", "x86-sse2"}) {
    const std::unique_ptr<llvm::Module> module = parse(original);
    legalize(*module, targetNamed(target));
    EXPECT_EQ(outputOf(*module, "-O2"), "2 4\n") << target;
  }
}

TEST_F(Programs, ThePluginRunsInClang) {
  const std::string source = LANEFIT_SOURCE_DIR "/tests/bridge/programs/numbers.c";
  const std::string plugin = LANEFIT_PLUGIN;
  const Outcome compiled =
      execute({LANEFIT_CLANG, "-O1", "-S", "-emit-llvm", "-o", "-", source, "-fplugin=" + plugin,
               "-fpass-plugin=" + plugin, "-mllvm", "-lanefit-target=x86-sse2"});
  ASSERT_EQ(compiled.status, 0) << compiled.errors;
  EXPECT_EQ(firstIllegal(*parse(compiled.out), targetNamed("x86-sse2")), "");
}

} // namespace
} // namespace lanefit::test
