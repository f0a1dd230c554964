// What becomes of signatures, metadata and the things that cannot be taken.
#include "tests/bridge/support.h"

#include "lanefit/check.h"
#include "lanefit/text.h"

#include "llvm/Config/llvm-config.h"
#include "llvm/IR/Verifier.h"

namespace lanefit::test {
namespace {

using Modules = BridgeTest;

TEST_F(Modules, OnlyPrivateSignaturesBecomeLegal) {
  const std::string out = legalized(R"(
    @escaped = global ptr @taken
    define internal i128 @private(i8 signext %a, ptr nonnull %p, {float, i128} %pair) noinline {
      %wide = sext i8 %a to i128
      %second = extractvalue {float, i128} %pair, 1
      %sum = add i128 %wide, %second
      ret i128 %sum
    }
    define internal i8 @taken(i8 %a) {
      ret i8 %a
    }
    define i128 @outward(i8 signext %a, ptr %p, {float, i128} %pair) {
      %r = call i128 @private(i8 signext %a, ptr %p, {float, i128} %pair)
      ret i128 %r
    })",
                                    "word64");
  EXPECT_TRUE(contains(out,
                       "internal { i64, i64 } @private(i64 %a, ptr nonnull %p, i64 %pair.part0, "
                       "i64 %pair.part1, i64 %pair.part2) #0"));
  EXPECT_TRUE(contains(out, "internal i8 @taken(i8 %a)"));
  EXPECT_TRUE(contains(out, "i128 @outward(i8 signext %a, ptr %p, { float, i128 } %pair)"));
}

TEST_F(Modules, PointersAndMetadataSurvive) {
  const std::string out = legalized(R"(
    define i32 @walk(ptr %list) {
    entry:
      br label %loop
    loop:
      %at = phi ptr [%list, %entry], [%next, %loop]
      %link = getelementptr inbounds {i32, ptr}, ptr %at, i32 0, i32 1
      %next = load ptr, ptr %link, align 8, !tbaa !0
      %more = icmp ne ptr %next, null
      br i1 %more, label %loop, label %done, !prof !3, !llvm.loop !4
    done:
      %value = load atomic i32, ptr %at syncscope("singlethread") acquire, align 4
      ret i32 %value
    }
    !0 = !{!1, !1, i64 0}
    !1 = !{!"pointer", !2}
    !2 = !{!"root"}
    !3 = !{!"branch_weights", i32 99, i32 1}
    !4 = distinct !{!4})",
                                    "x86-sse2");
  for (const char *kept : {"phi ptr", "getelementptr inbounds { i32, ptr }", "align 8, !tbaa",
                           "icmp ne ptr", "label %done, !prof", "!llvm.loop", "singlethread"})
    EXPECT_TRUE(contains(out, kept));
  EXPECT_FALSE(contains(out, "inttoptr"));
}

TEST_F(Modules, VariablesFollowTheirParts) {
  const std::string out = legalized(R"(
    define i128 @f(i128 %a) !dbg !3 {
      %square = mul i128 %a, %a, !dbg !6
      call void @llvm.dbg.value(metadata i128 %square, metadata !4, metadata !DIExpression()), !dbg !6
      ret i128 %square, !dbg !7
    }
    declare void @llvm.dbg.value(metadata, metadata, metadata)
    !llvm.dbg.cu = !{!1}
    !llvm.module.flags = !{!0}
    !0 = !{i32 2, !"Debug Info Version", i32 3}
    !1 = distinct !DICompileUnit(language: DW_LANG_C99, file: !2, emissionKind: FullDebug)
    !2 = !DIFile(filename: "f.c", directory: "")
    !3 = distinct !DISubprogram(name: "f", file: !2, type: !8, unit: !1, spFlags: DISPFlagDefinition)
    !4 = !DILocalVariable(name: "square", scope: !3, type: !5)
    !5 = !DIBasicType(name: "wide", size: 128, encoding: DW_ATE_signed)
    !6 = !DILocation(line: 2, column: 7, scope: !3)
    !7 = !DILocation(line: 3, column: 1, scope: !3)
    !8 = !DISubroutineType(types: !{}))",
                                    "x86-sse2");
  EXPECT_TRUE(contains(out, "line: 2, column: 7"));
  EXPECT_TRUE(contains(out, "line: 3, column: 1"));
#if LLVM_VERSION_MAJOR >= 19
  EXPECT_TRUE(contains(out, "DW_OP_LLVM_fragment, 0, 64"));
  EXPECT_TRUE(contains(out, "DW_OP_LLVM_fragment, 64, 64"));
#endif
}

TEST_F(Modules, ARefusedFunctionStaysAndTheOthersGoOn) {
  const auto module = parse(R"(
    define internal i8 @helper(i8 %a) {
      %twice = add i8 %a, %a
      ret i8 %twice
    }
    define <2 x i64> @vendor(<2 x i64> %a) {
      %unused = call i8 @helper(i8 1)
      %r = call <2 x i64> @llvm.x86.aesni.aesenc(<2 x i64> %a, <2 x i64> %a)
      ret <2 x i64> %r
    }
    define i128 @assembly(i128 %a) {
      %r = call i128 asm "", "=r,0"(i128 %a)
      ret i128 %r
    }
    define void @unsized(ptr %p) {
      store <vscale x 4 x i32> zeroinitializer, ptr %p
      ret void
    }
    declare <2 x i64> @llvm.x86.aesni.aesenc(<2 x i64>, <2 x i64>))");
  const std::string errors = toString(legalizeModule(*module, targetNamed("word64")));
  EXPECT_TRUE(contains(errors, "in @vendor, at `%r = call <2 x i64> @llvm.x86.aesni.aesenc("));
  EXPECT_TRUE(contains(errors, "in @assembly, at `%r = call i128 asm"));
  EXPECT_TRUE(contains(errors, "in @unsized, at `store <vscale x 4 x i32>"));
  EXPECT_FALSE(verifyModule(*module, &llvm::errs()));
  const std::string out = printed(*module);
  EXPECT_TRUE(contains(out, "internal i8 @helper(i8 %a)"));
  EXPECT_TRUE(contains(out, "%unused = call i8 @helper(i8 1)"));
  EXPECT_FALSE(contains(out, "add i8"));
}

TEST_F(Modules, TheLayoutMustAgree) {
  const auto errorOf = [&](const std::string &layout, const std::string &target) {
    const auto module = parse("target datalayout = \"" + layout + R"("
      define i8 @f(ptr addrspace(3) %p) {
        %x = load i8, ptr addrspace(3) %p
        ret i8 %x
      })");
    const std::string before = printed(*module);
    const std::string error = toString(legalizeModule(*module, targetNamed(target)));
    EXPECT_EQ(printed(*module), before);
    return error;
  };
  EXPECT_TRUE(contains(errorOf("e", "dsp64"), "pointers have 64 bits, but those of dsp64 have 32"));
  EXPECT_TRUE(contains(errorOf("e", "aarch64-be"), "byte order is little-endian"));
  EXPECT_TRUE(contains(errorOf("e-p3:32:32", "word64"), "ptr addrspace(3) has 32 bits"));
}

TEST_F(Modules, ARoutineIsNotALocalFunctionOfItsName) {
  const std::string out = legalized(R"(
    define internal void @fmodf() {
      ret void
    }
    define float @f(float %a) {
      call void @fmodf()
      %r = frem float %a, 3.0
      ret float %r
    })",
                                    "word64");
  EXPECT_TRUE(contains(out, "declare float @fmodf(float, float)"));
  EXPECT_TRUE(contains(out, "call void @fmodf.local()"));
}

TEST_F(Modules, AKnownVScaleMakesVectorsFixed) {
  Options options = programOptions();
  options.vscale = 2;
  const std::string out = legalized(R"(
    define internal <vscale x 4 x i32> @twice(<vscale x 4 x i32> %a) {
      %slot = alloca <vscale x 4 x i32>
      store volatile <vscale x 4 x i32> %a, ptr %slot
      %r = add <vscale x 4 x i32> %a, %a
      ret <vscale x 4 x i32> %r
    }
    define i64 @f(ptr %p) {
      %a = load <vscale x 4 x i32>, ptr %p
      %r = call <vscale x 4 x i32> @twice(<vscale x 4 x i32> %a)
      store <vscale x 4 x i32> %r, ptr %p
      %n = call i64 @llvm.vscale.i64()
      ret i64 %n
    }
    declare i64 @llvm.vscale.i64())",
                                    "x86-sse2", options);
  EXPECT_FALSE(contains(out, "<vscale"));
  EXPECT_TRUE(contains(out, "alloca [2 x <4 x i32>]"));
  EXPECT_TRUE(contains(out, "ret i64 2"));
}

TEST_F(Modules, WideDivisionIsALoopByDefault) {
  const std::string ir = R"(
    define void @f(ptr %p, ptr %q) {
      %a = load i2048, ptr %p, align 8
      %b = load i2048, ptr %q, align 8
      %r = udiv i2048 %a, %b
      store i2048 %r, ptr %p, align 8
      ret void
    })";
  const auto module = parse(ir);
  legalize(*module, targetNamed("word64"));
  EXPECT_LT(module->getInstructionCount(), 3000U);
}

TEST_F(Modules, ImportedTextReadsBackAndRuns) {
  const auto module = parse(R"(
    define i24 @"odd name"(i24 %n) {
    entry:
      switch i24 %n, label %"a: b" [i24 0, label %done]
    "a: b":
      %less = sub i24 %n, 1
      %rest = call i24 @"odd name"(i24 %less)
      %product = mul i24 %rest, %n
      br label %done
    done:
      %r = phi i24 [1, %entry], [%product, %"a: b"]
      ret i24 %r
    })");
  const DataModel model = dataModelOf(*module);
  Module imported;
  ASSERT_EQ(toString(importModule(*module, model, imported)), "");
  std::string text;
  llvm::raw_string_ostream out(text);
  writeText(out, imported, model);
  Module read;
  ASSERT_EQ(toString(readModule(text, model).moveInto(read)), "") << text;
  RunResult result;
  ASSERT_EQ(
      toString(run(read.functions[0], model, {.inputs = {{"n", "5"}}}, &read).moveInto(result)),
      "");
  EXPECT_EQ(result.results.at(0).value, "120");
}

using Rewrites = BridgeTest;

TEST_F(Rewrites, APhiOfShufflesIsNarrowed) {
  const std::string ir = R"(
    define void @f(i1 %c, <2 x float> %v, ptr %p) {
      br i1 %c, label %left, label %right
    left:
      %a = shufflevector <2 x float> %v, <2 x float> poison,
             <8 x i32> <i32 0, i32 0, i32 0, i32 0, i32 0, i32 0, i32 0, i32 0>
      br label %join
    right:
      %b = shufflevector <2 x float> %v, <2 x float> poison,
             <8 x i32> <i32 1, i32 1, i32 1, i32 1, i32 1, i32 1, i32 1, i32 1>
      br label %join
    join:
      %r = phi <8 x float> [%a, %left], [%b, %right]
      store <8 x float> %r, ptr %p
      ret void
    })";
  const auto phis = [&](bool narrows) {
    Options options;
    options.narrowShufflePhis = narrows;
    return llvm::StringRef(legalized(ir, "aarch64-neon", options)).count("= phi");
  };
  EXPECT_EQ(phis(true), 1U);
  EXPECT_EQ(phis(false), 2U);
}

TEST_F(Rewrites, WidenedScalableArithmeticIsNarrowed) {
  const std::string out = legalized(R"(
    define <vscale x 4 x float> @f(<vscale x 4 x float> %x) {
      %wide = fpext <vscale x 4 x float> %x to <vscale x 4 x double>
      %sum = fadd <vscale x 4 x double> %wide, shufflevector (
          <vscale x 4 x double> insertelement (<vscale x 4 x double> poison, double -1.0, i64 0),
          <vscale x 4 x double> poison, <vscale x 4 x i32> zeroinitializer)
      %r = fptrunc <vscale x 4 x double> %sum to <vscale x 4 x float>
      ret <vscale x 4 x float> %r
    })",
                                    "aarch64-sve");
  EXPECT_TRUE(contains(out, "fadd <vscale x 4 x float> %x"));
  EXPECT_FALSE(contains(out, "double"));
}

TEST_F(Rewrites, VectorsOfPointersAreTakenApart) {
  const std::string out = legalized(R"(
    define <2 x i64> @f(<2 x ptr addrspace(1)> %p) {
      %r = ptrtoint <2 x ptr addrspace(1)> %p to <2 x i64>
      ret <2 x i64> %r
    })",
                                    "spirv64");
  EXPECT_EQ(llvm::StringRef(out).count("ptrtoint ptr addrspace(1)"), 2U) << out;
}

using Tool = BridgeTest;

constexpr const char *Sum = "define i8 @f(i8 %a) {\n %r = add i8 %a, 1\n ret i8 %r\n}\n";

TEST_F(Tool, IRWithNoLayoutSuitsAnyTarget) {
  const std::string bitcode = path("out.bc");
  EXPECT_EQ(execute({LANEFIT_TOOL, "--legalize=dsp64", write("f.ll", Sum), "-o", bitcode}).status,
            0);
  const Outcome imported = execute({LANEFIT_TOOL, "--import", bitcode});
  EXPECT_EQ(imported.status, 0) << imported.errors;
  EXPECT_TRUE(contains(imported.out, "i32 = add"));
}

TEST_F(Tool, BadInputAndBadUsageHaveTheirStatuses) {
  const std::string good = write("f.ll", Sum);
  const auto expect = [&](std::vector<std::string> args, int status, const std::string &message) {
    args.insert(args.begin(), LANEFIT_TOOL);
    const Outcome outcome = execute(args);
    EXPECT_EQ(outcome.status, status) << outcome.errors;
    EXPECT_TRUE(contains(outcome.errors, message));
    EXPECT_EQ(outcome.out, "");
  };
  expect({"--legalize=dsp46", good}, 1, "did you mean 'dsp64'");
  expect({"--import", path("none.ll")}, 1, "none.ll");
  expect({"--import", write("text.ll", "\nnonsense")}, 1, "text.ll:2:1");
  expect({"--import", write("self.ll", "define i8 @f() {\n %a = add i8 %a, 1\n ret i8 %a\n}")}, 1,
         "is not valid IR");
  expect({"--legalize=dsp64", write("x86.ll", "target triple = \"x86_64-linux-gnu\"")}, 1,
         "pointers have 64 bits");
  expect({"--legalize", "dsp46", good}, 1, "did you mean 'dsp64'");
  expect({"--import", "--legalize=dsp64", good}, 2, "only one of");
  expect({"--no-such-flag", good}, 2, "no-such-flag");
}

TEST_F(Tool, ThePluginRunsInOpt) {
  const Outcome outcome = execute({LANEFIT_OPT, "-S", "-load-pass-plugin", LANEFIT_PLUGIN,
                                   "-passes=lanefit<aarch64-neon>", write("f.ll", Sum)});
  EXPECT_EQ(outcome.status, 0) << outcome.errors;
  EXPECT_TRUE(contains(outcome.out, "add i32"));
}

} // namespace
} // namespace lanefit::test
