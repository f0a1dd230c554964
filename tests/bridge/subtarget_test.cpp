// `--write-target` and `--check`, which ask LLVM's back ends. Each is skipped if LLVM lacks it.
#include "tests/bridge/support.h"

#include "targets/spec.h"

#include "llvm/Config/llvm-config.h"

namespace lanefit::test {
namespace {

constexpr const char *Wide = R"(
  define void @product(ptr %p, ptr %q) {
    %a = load i128, ptr %p
    %b = load i128, ptr %q
    %c = mul i128 %a, %b
    store i128 %c, ptr %p
    ret void
  }
  define i64 @quotient(i64 %a, i64 %b) {
    %c = sdiv i64 %a, %b
    ret i64 %c
  })";

class Subtargets : public BridgeTest {
protected:
  Outcome run(const std::string &ir, std::vector<std::string> flags) {
    flags.insert(flags.begin(), {LANEFIT_TOOL, write("in.ll", ir)});
    return execute(flags);
  }
  /// Nothing if the back end is missing.
  std::optional<Target> described(std::vector<std::string> flags) {
    flags.push_back("--write-target=" + path("target.json"));
    const Outcome outcome = run("define void @f() {\n ret void\n}", flags);
    if (lacksBackEnd(outcome))
      return std::nullopt;
    llvm::Expected<Target> target = Target::load(path("target.json"));
    if (target)
      return *target;
    ADD_FAILURE() << flags[0] << ": " << outcome.errors << toString(target.takeError());
    return std::nullopt;
  }
  static bool lacksBackEnd(const Outcome &outcome) {
    return contains(outcome.errors, "unable to get target") ||
           contains(outcome.errors, "No available targets");
  }
};

TEST_F(Subtargets, AVRHasASmallInt) {
  const auto avr = described({"-mtriple=avr", "-mcpu=atmega328"});
  if (!avr)
    GTEST_SKIP();
  EXPECT_EQ(avr->model().intBits, 16U);
  EXPECT_EQ(avr->model().softCompareType(), Type::integer(8));
  EXPECT_FALSE(avr->spec().routine("__divsi3"));
}

TEST_F(Subtargets, Thumb1HasNoLongMultiplyAndItsOwnRoutines) {
  const auto thumb = described({"-mtriple=thumbv6m-none-eabi"});
  const auto arm = described({"-mtriple=armv7-none-eabi"});
  if (!thumb || !arm)
    GTEST_SKIP();
  const Type i32 = Type::integer(32);
  EXPECT_FALSE(thumb->spec().has(Op::UMulLoHi, i32));
  EXPECT_TRUE(arm->spec().has(Op::UMulLoHi, i32));
  EXPECT_EQ(thumb->model().scalarAlign, 4U);
  EXPECT_EQ(thumb->spec().routine("__addsf3"), "__aeabi_fadd");
  // This one gives a boolean, so it is not the usual routine under another name.
  EXPECT_EQ(thumb->spec().routine("__eqsf2"), "__eqsf2");
  EXPECT_TRUE(thumb->spec().routine("__aeabi_fcmpeq"));
}

TEST_F(Subtargets, RiscVFollowsItsExtensions) {
  const auto bare = described({"-mtriple=riscv64"});
  const auto rich = described({"-mtriple=riscv64", "-mattr=+m,+a,+zbb"});
  if (!bare || !rich)
    GTEST_SKIP();
  const Type i64 = Type::integer(64);
  for (const Op op : {Op::Mul, Op::Ctpop, Op::AtomicLoadAdd}) {
    EXPECT_FALSE(bare->spec().has(op, i64)) << name(op);
    EXPECT_TRUE(rich->spec().has(op, i64)) << name(op);
  }
  EXPECT_EQ(bare->spec().maxAtomicBits, 0U);
  EXPECT_EQ(rich->spec().minAtomicBits, 32U);
  EXPECT_EQ(rich->model().atomicExpected, Fill::Sign);
  EXPECT_EQ(rich->model().extend32, Fill::Sign);
}

TEST_F(Subtargets, EachDescriptionServesTheLegalizer) {
  for (const std::vector<std::string> &flags :
       std::vector<std::vector<std::string>>{{"-mtriple=x86_64-linux-gnu"},
                                             {"-mtriple=x86_64-linux-gnu", "-mcpu=x86-64-v4"},
                                             {"-mtriple=aarch64-linux-gnu", "-mattr=+sve"},
                                             {"-mtriple=riscv64", "-mattr=+v"},
                                             {"-mtriple=powerpc64le-linux-gnu"},
                                             {"-mtriple=arm64ec-pc-windows-msvc"},
                                             {"-mtriple=nvptx64"},
                                             {"-mtriple=wasm64", "-mattr=+simd128"},
                                             {"-mtriple=amdgcn-amd-amdhsa", "-mcpu=gfx900"}})
    if (const auto target = described(flags))
      legalize(*parse(Wide), *target);
}

TEST_F(Subtargets, ZOSHasItsOwnSymbols) {
  const auto target = described({"-mtriple=s390x-ibm-zos"});
  if (!target || LLVM_VERSION_MAJOR < 19)
    GTEST_SKIP();
  EXPECT_TRUE(contains(std::string(target->spec().routine("cbrt").value_or("")), "@@"));
}

TEST_F(Subtargets, MVEComparesIntoPredicates) {
  const auto target = described({"-mtriple=thumbv8.1m.main-none-eabi", "-mattr=+mve"});
  if (!target)
    GTEST_SKIP();
  EXPECT_EQ(target->spec().compareResult(*Type::parse("v4i32")).str(), "v4i1");
}

TEST_F(Subtargets, ABackEndThatIgnoresStrictnessHasStrictNodes) {
  const auto target = described({"-mtriple=amdgcn-amd-amdhsa", "-mcpu=gfx900"});
  if (!target)
    GTEST_SKIP();
  EXPECT_TRUE(target->has(Op::FAdd, Type::f32(), Flags::Strict));
}

TEST_F(Subtargets, RegistersForFloatsDoNotMakeArithmeticStrict) {
  const auto target = described({"-mtriple=thumbv8.1m.main-none-eabi", "-mattr=+mve"});
  if (!target)
    GTEST_SKIP();
  EXPECT_EQ(target->spec().strictRoutines, StrictRoutines::All);
}

TEST_F(Subtargets, AccumulatorsDoNotRaiseTheAlignmentOfVectors) {
  const auto target = described({"-mtriple=powerpc64le-linux-gnu", "-mcpu=pwr10"});
  if (!target)
    GTEST_SKIP();
  EXPECT_LE(target->model().vectorAlign, 16U);
}

TEST_F(Subtargets, AMDGPUKeepsWhatOnlyItsBackEndCanDo) {
  const Outcome outcome = run(R"(
    target triple = "amdgcn-amd-amdhsa"
    define <3 x half> @f(i128 %bits, <3 x half> %x, <3 x i16> %n) "target-cpu"="gfx900" {
      %buffer = inttoptr i128 %bits to ptr addrspace(8)
      %p = addrspacecast ptr addrspace(8) %buffer to ptr addrspace(7)
      %y = load <3 x half>, ptr addrspace(7) %p
      %rest = frem <3 x half> %x, %y
      %r = call <3 x half> @llvm.ldexp(<3 x half> %rest, <3 x i16> %n)
      ret <3 x half> %r
    })",
                              {"--legalize", "-o", path("legal.ll")});
  if (lacksBackEnd(outcome) || LLVM_VERSION_MAJOR < 22)
    GTEST_SKIP();
  EXPECT_TRUE(contains(outcome.errors, "warning: @f keeps the illegal type i128"));
  EXPECT_EQ(execute({LANEFIT_LLC, path("legal.ll"), "-o", path("legal.s")}).status, 0);
}

TEST_F(Subtargets, CallsAreUnderstoodHoweverTheyPassArguments) {
  // In registers, on the stack, under other names, and with the high half first.
  for (const std::string triple : {"riscv32", "i686-linux-gnu", "msp430", "mips"}) {
    const Outcome outcome = run(Wide, {"--check", "-mtriple=" + triple});
    if (lacksBackEnd(outcome))
      continue;
    EXPECT_EQ(outcome.status, 0) << triple << outcome.out << outcome.errors;
    EXPECT_EQ(llvm::StringRef(outcome.out).count("  type-legalized: pass"), 2U) << outcome.out;
    EXPECT_TRUE(contains(outcome.out, "nodes: lanefit "));
  }
}

TEST_F(Subtargets, AtomicAccessesRaiseNoFalseAlarm) {
  // RISC-V extends the word that it compares. SystemZ loads with a node that has no meaning, and
  // LoongArch branches with one.
  for (const auto &[triple, flag] : {std::pair("-mtriple=riscv64-linux-gnu", "-mattr=+a"),
                                     {"-mtriple=s390x-linux-gnu", "-mcpu=z15"},
                                     {"-mtriple=loongarch64-linux-gnu", "-mattr=+d"}}) {
    const Outcome outcome = run(R"(
      define i1 @swap(ptr %p, i32 %old, i32 %new) {
        %both = cmpxchg ptr %p, i32 %old, i32 %new seq_cst seq_cst
        %done = extractvalue {i32, i1} %both, 1
        ret i1 %done
      }
      define double @sum(ptr %p, double %x) {
        %old = atomicrmw fadd ptr %p, double %x seq_cst
        ret double %old
      }
      define i128 @wide(ptr %p) {
        %x = load atomic i128, ptr %p acquire, align 16
        ret i128 %x
      })",
                                {"--check", triple, flag});
    if (!lacksBackEnd(outcome)) {
      EXPECT_TRUE(contains(outcome.out, " 0 counterexamples"));
    }
  }
}

TEST_F(Subtargets, ThePairsOfPowerPCAreUnderstood) {
  const Outcome outcome = run(R"(
    define i64 @whole(ppc_fp128 %a, i64 %b) {
      %c = sitofp i64 %b to ppc_fp128
      %d = fsub ppc_fp128 %a, %c
      %e = fptosi ppc_fp128 %d to i64
      ret i64 %e
    })",
                              {"--check", "-mtriple=powerpc64le-linux-gnu"});
  if (lacksBackEnd(outcome))
    GTEST_SKIP();
  EXPECT_TRUE(contains(outcome.out, "  type-legalized: pass")) << outcome.errors;
}

TEST_F(Subtargets, AStepCanBeProved) {
  const Outcome outcome = run(R"(
    define i64 @sum(i64 %a, i64 %b) {
      %c = add i64 %a, %b
      ret i64 %c
    })",
                              {"--check", "--prove", "-mtriple=riscv32"});
  if (lacksBackEnd(outcome) || contains(outcome.errors, "install"))
    GTEST_SKIP();
  EXPECT_TRUE(contains(outcome.out, "type-legalized: proved"));
}

#if LLVM_VERSION_MAJOR == 22 && LLVM_VERSION_MINOR == 1
TEST_F(Subtargets, ACrashOfLLVMsIsAnError) {
  const Outcome outcome = run(R"(
    define i128 @least(ptr %p, i128 %x) {
      %old = atomicrmw min ptr %p, i128 %x seq_cst
      ret i128 %old
    })",
                              {"-mtriple=powerpc64le-linux-gnu"});
  if (lacksBackEnd(outcome))
    GTEST_SKIP();
  EXPECT_EQ(outcome.status, 1);
  EXPECT_TRUE(contains(outcome.errors, "error: LLVM stops: it crashes"));
}

TEST_F(Subtargets, TypesThatLLVMMishandlesAreLeftOut) {
  const auto z15 = described({"-mtriple=s390x-linux-gnu", "-mcpu=z15"});
  const auto power8 = described({"-mtriple=powerpc64le-linux-gnu", "-mcpu=pwr8"});
  const auto sparc = described({"-mtriple=sparc-linux-gnu"});
  if (!z15 || !power8 || !sparc)
    GTEST_SKIP();
  EXPECT_TRUE(z15->isLegal(Type::f16()));
  EXPECT_FALSE(z15->isLegal(Type::vector(Type::f16(), 8)));
  EXPECT_FALSE(power8->isLegal(Type::vector(Type::integer(128), 1)));
  EXPECT_FALSE(sparc->isLegal(Type::vector(Type::integer(32), 2)));
}

TEST_F(Subtargets, AMiscompileIsFoundAndKept) {
  const Outcome outcome = execute({LANEFIT_TOOL, "--check", "--keep=" + path("wrong.dag"),
                                   LANEFIT_SOURCE_DIR "/data/examples/compress.ll"});
  if (lacksBackEnd(outcome))
    GTEST_SKIP();
  EXPECT_EQ(outcome.status, 1);
  EXPECT_TRUE(contains(outcome.out, "  type-legalized: counterexample: "));
  EXPECT_TRUE(contains(contentsOf(path("wrong.dag")), "vp_store"));
}

TEST_F(Subtargets, AConversionIsHeldAgainstThoseThatItIsSelectedAs) {
  const auto check = [&](const std::string &from, const std::string &cast, const std::string &to) {
    return run("define void @f(ptr %p, ptr %q) {\n %x = load " + from + ", ptr %p\n %y = " + cast +
                   " " + from + " %x to " + to + "\n store " + to + " %y, ptr %q\n ret void\n}",
               {"--check", "-mtriple=loongarch64-linux-gnu", "-mattr=+lasx"});
  };
  const Outcome wrong = check("<4 x float>", "fptoui", "<4 x i64>");
  if (lacksBackEnd(wrong))
    GTEST_SKIP();
  EXPECT_EQ(wrong.status, 1);
  EXPECT_TRUE(contains(wrong.out, "  selected as fp_to_uint to v4i32 and more: counterexample: "));
  EXPECT_EQ(check("<4 x double>", "fptosi", "<4 x i32>").status, 0);
  EXPECT_EQ(check("<4 x i32>", "sitofp", "<4 x double>").status, 0);
}
#endif

} // namespace
} // namespace lanefit::test
