// Legal code stays as it is, and what replaces the rest keeps to IR's own rules.
#include "tests/bridge/support.h"

#include "legalizer/bridge/reports.h"

#include "llvm/Config/llvm-config.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/Verifier.h"
#include "llvm/Support/FormatVariadic.h"

namespace lanefit::test {
namespace {

using InPlace = BridgeTest;

constexpr const char *LegalLoop = R"(
  define <4 x float> @sum(ptr %rows, i64 %n, <4 x float> %v) {
  entry:
    %some = icmp sgt i64 %n, 0
    call void @llvm.assume(i1 %some)
    br label %loop
  loop:
    %i = phi i64 [0, %entry], [%next, %loop]
    %at = getelementptr inbounds {i32, [3 x i32]}, ptr %rows, i64 %i, i32 1, i64 2
    %cell = load i32, ptr %at, align 4, !range !0
    %pair = call {i32, i1} @llvm.sadd.with.overflow.i32(i32 %cell, i32 1)
    %over = extractvalue {i32, i1} %pair, 1
    %step = zext i1 %over to i64
    call void @llvm.memset.p0.i64(ptr %at, i8 0, i64 %n, i1 false)
    ; MORE
    %next = add nuw nsw i64 %i, %step
    switch i64 %next, label %loop [i64 9, label %out]
  out:
    %less = fcmp olt <4 x float> %v, zeroinitializer
    %r = select <4 x i1> %less, <4 x float> zeroinitializer, <4 x float> %v
    ret <4 x float> %r
  }
  declare void @llvm.assume(i1)
  declare void @llvm.memset.p0.i64(ptr, i8, i64, i1)
  declare {i32, i1} @llvm.sadd.with.overflow.i32(i32, i32)
  !0 = !{i32 0, i32 100})";

TEST_F(InPlace, ALegalFunctionIsNotTouched) {
  EXPECT_EQ(legalized(LegalLoop, "x86-sse2"), printed(*parse(LegalLoop)));
}

TEST_F(InPlace, LegalInstructionsStayBesideIllegalOnes) {
  std::string mixed = LegalLoop;
  mixed.replace(mixed.find("; MORE"), 6, R"(
    %wide = load <3 x i32>, ptr %at
    %square = mul <3 x i32> %wide, %wide
    store <3 x i32> %square, ptr %at)");
  const std::string out = legalized(mixed, "x86-sse2");
  const std::string before = printed(*parse(LegalLoop));
  for (const llvm::StringRef line : llvm::split(before, '\n'))
    EXPECT_TRUE(contains(out, line.str()));
  EXPECT_FALSE(contains(out, "<3 x i32>"));
}

TEST_F(InPlace, ARefusalUndoesTheBlocksThatItAdded) {
  const auto module = parse(R"(
    declare i8 @next()
    declare i32 @personality(...)
    define i8 @f(i8 %x, ptr %p) personality ptr @personality {
    entry:
      switch i8 %x, label %call [i8 1, label %done
                                 i8 2, label %done]
    call:
      %got = invoke i8 @next() to label %done unwind label %failed
    failed:
      %pad = landingpad {ptr, i32} cleanup
      store <vscale x 4 x i32> zeroinitializer, ptr %p
      resume {ptr, i32} %pad
    done:
      %r = phi i8 [%x, %entry], [%got, %call], [%x, %entry]
      ret i8 %r
    })");
  const auto lineCount = [&] { return llvm::StringRef(printed(*module)).count('\n'); };
  const size_t lines = lineCount();
  EXPECT_TRUE(contains(toString(legalizeModule(*module, targetNamed("word64"))), "in @f"));
  EXPECT_FALSE(verifyModule(*module, &llvm::errs()));
  EXPECT_EQ(lineCount(), lines);
  EXPECT_TRUE(contains(printed(*module), "[ %x, %entry ], [ %got, %call ], [ %x, %entry ]"));
}

TEST_F(InPlace, NewLoopsLeaveSlotsStaticAndPhisRight) {
  const auto module = parse(R"(
    define i64 @f(ptr %p, i1 %c) {
    entry:
      %a = load i2048, ptr %p, align 8
      %b = udiv i2048 %a, 12345678901234567890123456789
      %late = alloca i64
      store volatile i64 1, ptr %late
      %d = urem i2048 %a, %b
      store i2048 %d, ptr %p, align 8
      br i1 %c, label %done, label %done
    dead:
      %self = add i24 %self, 1
      %at = getelementptr i128, ptr %p, i64 1
      br label %done
    done:
      %r = phi i64 [1, %entry], [1, %entry], [2, %dead]
      ret i64 %r
    })");
  legalize(*module, targetNamed("word64"));
  EXPECT_GT(module->getFunction("f")->size(), 4U);
  EXPECT_TRUE(
      contains(bridge::spelled(module->getFunction("f")->getEntryBlock()), "%late = alloca"));
}

TEST_F(InPlace, TheOutputsOfAsmGotoAreCutOnEachPath) {
  const auto module = parse(R"(
    define internal void @take(i16 %x) { ret void }
    define void @passed() {
      %x = callbr i16 asm "", "=r,!i"() to label %done [label %failed]
    done:
      call void @take(i16 %x)
      ret void
    failed:
      ret void
    }
    define i16 @chosen(i1 %c) {
    entry:
      br i1 %c, label %ask, label %done
    ask:
      %x = callbr i16 asm "", "=r,!i"() to label %done [label %done]
    done:
      %r = phi i16 [7, %entry], [%x, %ask], [%x, %ask]
      ret i16 %r
    }
    define i8 @both() {
      %pair = callbr {i8, i8} asm "", "=r,=r,!i"() to label %done [label %failed]
    done:
      %first = extractvalue {i8, i8} %pair, 0
      %next = add i8 %first, 1
      ret i8 %next
    failed:
      %second = extractvalue {i8, i8} %pair, 1
      ret i8 %second
    })");
  legalize(*module, targetNamed("word64"));
}

TEST_F(InPlace, WhatTheMachineHasIsNoCall) {
  EXPECT_FALSE(contains(legalized(R"(
    define i128 @f(ptr %p) {
      %old = atomicrmw add ptr %p, i128 1 seq_cst, align 16
      store atomic i128 %old, ptr %p release, align 16
      %now = load atomic i128, ptr %p acquire, align 16
      ret i128 %now
    })",
                                  "aarch64-neon"),
                        "__atomic"));
  const std::string out = legalized(
      "define i32 @f(i32 %a, i32 %b) {\n %r = sdiv i32 %a, %b\n ret i32 %r\n}", "x86-avx2-exact");
  EXPECT_TRUE(contains(out, "%r = sdiv i32 %a, %b"));
  EXPECT_FALSE(contains(out, "srem"));
}

TEST_F(InPlace, RoutinesGetPointersAndNoPoison) {
  const std::string out = legalized(R"(
    define {double, i32} @f(double %x) {
      %s = call double @llvm.sin.f64(double %x)
      %r = call {double, i32} @llvm.frexp.f64.i32(double %s)
      ret {double, i32} %r
    })",
                                    "x86-sse2-exact");
  EXPECT_TRUE(contains(out, "freeze double %x"));
  EXPECT_TRUE(contains(out, "declare double @frexp(double, ptr)"));
}

TEST_F(InPlace, ARoutinesBoolIsZeroOrOneWhateverComparisonsGive) {
  const auto module = parse(R"(
    define i64 @f(ptr %p, i64 %old, i64 %new) {
      %pair = cmpxchg ptr %p, i64 %old, i64 %new seq_cst seq_cst
      %swapped = extractvalue {i64, i1} %pair, 1
      %r = zext i1 %swapped to i64
      ret i64 %r
    })");
  legalize(*module, targetOf(R"("legal": "i64", "maxAtomicBits": 0,
                                "booleans": {"scalar": "zero-or-all-ones"})"));
  EXPECT_TRUE(contains(printed(*module), "%r = zext i1 %"));
}

TEST_F(InPlace, NoSwapHasAnOddNumberOfBytes) {
  const auto module = parse(R"(
    target datalayout = "e-p:24:8"
    declare i48 @llvm.bswap.i48(i48)
    define i48 @f(i48 %x) {
      %r = call i48 @llvm.bswap.i48(i48 %x)
      ret i48 %r
    })");
  legalize(*module, targetOf(R"("legal": ["i8", "i24"], "pointerBits": {"0": 24},
                                "operations": [{"has": "bswap"}])"));
  EXPECT_FALSE(contains(printed(*module), "bswap"));
}

TEST_F(InPlace, AnExponentIsNotCutToAnInt) {
  const auto module = parse(R"(
    declare <2 x float> @llvm.powi.v2f32.i32(<2 x float>, i32)
    define <2 x float> @f(<2 x float> %x, i32 %n) {
      %r = call <2 x float> @llvm.powi.v2f32.i32(<2 x float> %x, i32 %n)
      ret <2 x float> %r
    }
    declare <2 x float> @llvm.experimental.constrained.powi.v2f32(<2 x float>, i32, metadata, metadata)
    define <2 x float> @strict(<2 x float> %x) strictfp {
      %r = call <2 x float> @llvm.experimental.constrained.powi.v2f32(
          <2 x float> %x, i32 3, metadata !"round.dynamic", metadata !"fpexcept.strict") strictfp
      ret <2 x float> %r
    })");
  legalize(*module, targetOf(R"("legal": ["i16", "i32", "i64", "f32"], "c": {"intBits": 16},
                                "operations": [{"has": "{,strict_}fpowi"}])"));
  EXPECT_TRUE(contains(printed(*module), "@llvm.powi.f32.i32("));
  EXPECT_TRUE(contains(printed(*module), "constrained.powi.f32("));
}

TEST_F(InPlace, NoLoadPassesTheEndOfItsObject) {
  const std::string out = legalized(R"(
    define i32 @f(ptr %p) {
      %v = load <3 x i32>, ptr %p, align 16
      %r = call i32 @llvm.vector.reduce.add.v3i32(<3 x i32> %v)
      ret i32 %r
    })",
                                    "x86-sse2");
  EXPECT_FALSE(contains(out, "load <4 x i32>"));
  EXPECT_FALSE(contains(out, "undef"));
}

TEST_F(InPlace, AVolatileAccessStaysVolatile) {
  for (const auto &[target, type] : {std::pair{"x86-avx512", "<7 x double>"},
                                     {"riscv64-v", "<7 x i8>"},
                                     {"aarch64-sve", "<vscale x 3 x i32>"},
                                     {"riscv64-v", "<vscale x 3 x i32>"}}) {
    const std::string out = legalized(llvm::formatv(R"(
      define void @f(ptr %p, ptr %q) {{
        %x = load volatile {0}, ptr %p
        store volatile {0} %x, ptr %q
        ret void
      })",
                                                    type),
                                      target);
    EXPECT_TRUE(contains(out, "load volatile"));
    EXPECT_TRUE(contains(out, "store volatile"));
    EXPECT_FALSE(contains(out, "@llvm.masked"));
    EXPECT_FALSE(contains(out, "@llvm.vp."));
  }
}

TEST_F(InPlace, AnIntegerNeverPointsIntoAnObject) {
  const std::string out = legalized(R"(
    define void @f(ptr %p) {
      %bits = ptrtoint <2 x ptr> <ptr @f, ptr @f> to <2 x i128>
      %moved = add <2 x i128> %bits, <i128 4, i128 4>
      %back = inttoptr <2 x i128> %moved to <2 x ptr>
      %at = extractelement <2 x ptr> %back, i32 0
      store i16 1, ptr %at, align 2
      ret void
    })",
                                    "word64");
  EXPECT_FALSE(contains(out, "getelementptr"));
}

TEST_F(InPlace, NonIntegralPointersAreNeverCast) {
  const std::string layout = "target datalayout = \"e-ni:1\"\n";
  const std::string out = legalized(layout + R"(
    define ptr addrspace(1) @f(ptr %p, ptr addrspace(1) %q) {
      %pair = load {ptr addrspace(1), i32}, ptr %p
      %many = load <3 x ptr addrspace(1)>, ptr addrspace(1) %q
      store <3 x ptr addrspace(1)> %many, ptr %p
      %r = extractvalue {ptr addrspace(1), i32} %pair, 0
      ret ptr addrspace(1) %r
    })",
                                    "word64");
  EXPECT_FALSE(contains(out, "ptrtoint"));
  EXPECT_FALSE(contains(out, "inttoptr"));

  const auto bytewise = parse(layout + R"(
    define ptr addrspace(1) @f(ptr %p) {
      %r = load ptr addrspace(1), ptr %p, align 1
      ret ptr addrspace(1) %r
    })");
  EXPECT_TRUE(contains(toString(legalizeModule(*bytewise, targetNamed("word64"))), "not integral"));
}

TEST_F(InPlace, VectorsOfPointersThatStayPointersComeInLanes) {
  for (const std::string layout : {"ni:1", "p1:16:16"}) {
    const auto module = parse("target datalayout = \"" + layout + R"("
      define <8 x ptr addrspace(1)> @f(<8 x i1> %c, <8 x ptr addrspace(1)> %x, ptr %p) {
        %y = load <8 x ptr addrspace(1)>, ptr %p
        %r = select <8 x i1> %c, <8 x ptr addrspace(1)> %x, <8 x ptr addrspace(1)> %y
        ret <8 x ptr addrspace(1)> %r
      })");
    const std::string bits = layout == "ni:1" ? "64" : "16";
    legalize(*module, targetOf(R"("legal": ["i64", "v2i64", "v8i16"],
                                  "pointerBits": {"0": 64, "1": )" +
                               bits + "}"));
    EXPECT_TRUE(contains(printed(*module), "load ptr addrspace(1), ptr %p"));
  }
}

TEST_F(InPlace, AnUnreachableLabelKeepsItsAddress) {
  EXPECT_TRUE(contains(legalized(R"(
    define void @f(ptr %p) {
      %bits = ptrtoint ptr blockaddress(@f, %label) to i128
      store i128 %bits, ptr %p
      ret void
    label:
      store i8 1, ptr %p
      ret void
    })",
                                 "word64"),
                       "blockaddress(@f, %label)"));
}

TEST_F(InPlace, ACastStaysIfItChangesNothingOrGivesATargetsType) {
  const std::string out = legalized(R"(
    define i32 @forward(ptr %p) {
      %r = musttail call i32 %p(ptr null)
      %same = bitcast i32 %r to i32
      ret i32 %same
    }
    define void @tile(ptr %p) {
      %lanes = load <256 x i32>, ptr %p
      %tile = bitcast <256 x i32> %lanes to x86_amx
      ret void
    })",
                                    "word64");
  EXPECT_TRUE(contains(out, "%same = bitcast"));
  EXPECT_TRUE(contains(out, "%tile = bitcast"));
}

TEST_F(InPlace, AnInlineCopyOfAnyLengthIsALoop) {
  if (LLVM_VERSION_MAJOR < 20)
    GTEST_SKIP() << "the length must be a constant";
  const std::string out = legalized(R"(
    define void @f(ptr %p, ptr %q, i64 %n) {
      call void @llvm.memcpy.inline.p0.p0.i64(ptr %p, ptr %q, i64 %n, i1 false)
      ret void
    })",
                                    "word64");
  EXPECT_TRUE(contains(out, "phi i64"));
  EXPECT_FALSE(contains(out, "call "));
}

TEST_F(InPlace, AStrictFunctionHasOnlyConstrainedOperations) {
  const std::string out = legalized(R"(
    define i64 @f(double %x) strictfp {
      %r = call i64 @llvm.experimental.constrained.fptoui.i64.f64(double %x,
                 metadata !"fpexcept.strict") strictfp
      ret i64 %r
    })",
                                    "x86-sse2-exact");
  for (const char *plain : {"= fcmp", "= fsub", "= fadd", "= fptosi"})
    EXPECT_FALSE(contains(out, plain));
}

TEST_F(InPlace, ACallThatMustBeReturnedStillIs) {
  const std::string out = legalized(R"(
    define internal i32 @leave(i32 %x) {
      %y = add i32 %x, 1
      %r = call i32 (...) @llvm.experimental.deoptimize.i32(i32 %y) ["deopt"(i32 %y)]
      ret i32 %r
    }
    define internal i32 @jump(i32 %x) {
      %y = mul i32 %x, 3
      %r = musttail call i32 @leave(i32 %y)
      ret i32 %r
    }
    declare i32 @llvm.experimental.deoptimize.i32(...))",
                                    "word64");
  EXPECT_TRUE(contains(out, "internal i32 @leave(i32 %x)"));
}

TEST_F(InPlace, ADescribedIntrinsicIsSplit) {
  const auto module = parse(R"(
    define <16 x i16> @f(<16 x i16> %a) {
      %r = call <16 x i16> @llvm.aarch64.neon.sqrdmulh.v16i16(<16 x i16> %a, <16 x i16> %a)
      ret <16 x i16> %r
    })");
  legalize(*module, targetOf(R"("extends": "aarch64-neon",
                                "nodes": {"llvm.aarch64.neon.sqrdmulh": {}})"));
  EXPECT_EQ(llvm::StringRef(printed(*module)).count("call <8 x i16> @llvm.aarch64.neon.sqrd"), 2U);
}

TEST_F(InPlace, OutputIsLinearInMembersAndLanes) {
  constexpr unsigned Members = 3000;
  const std::string type = "[" + std::to_string(Members) + " x i128]";
  std::string ir = "define <8000 x i32> @f(ptr %p, i128 %x, <8000 x i32> %v) {\n%a0 = freeze " +
                   type + " zeroinitializer\n";
  for (unsigned i = 0; i < Members; ++i)
    ir += llvm::formatv("%a{0} = insertvalue {1} %a{2}, i128 %x, {2}\n", i + 1, type, i);
  ir += llvm::formatv("store {0} %a{1}, ptr %p\n", type, Members);
  ir += "%r = add <8000 x i32> %v, %v\nret <8000 x i32> %r\n}";
  EXPECT_LT(legalized(ir, "x86-sse2").size(), 3'000'000U);
}

TEST_F(InPlace, ADeepConstantAndAVastAggregateAreNoTrouble) {
  const auto module = parse("@g = global i8 0\ndefine void @f(ptr %p) {\n"
                            "store i128 0, ptr %p\nret void\n}");
  llvm::Type *wide = llvm::Type::getInt128Ty(context);
  llvm::Constant *address = llvm::ConstantExpr::getPtrToInt(module->getNamedValue("g"), wide);
  llvm::Constant *deep = address;
  for (unsigned i = 0; i < 20000; ++i)
    deep = llvm::ConstantExpr::getAdd(deep, address);
  module->getFunction("f")->front().front().setOperand(0, deep);
  EXPECT_EQ(toString(legalizeModule(*module, targetNamed("x86-sse2"))), "");
  module->getNamedValue("g")->removeDeadConstantUsers();

  std::string ir = "%s0 = type {i8, i8}\n";
  for (unsigned i = 1; i <= 40; ++i)
    ir += llvm::formatv("%s{0} = type {{%s{1}, %s{1}}\n", i, i - 1);
  const auto vast = parse(ir + "define void @f(ptr %p) {\n%x = load %s40, ptr %p\nret void\n}");
  EXPECT_TRUE(contains(toString(legalizeModule(*vast, targetNamed("x86-sse2"))), "at most 65536"));
}

} // namespace
} // namespace lanefit::test
