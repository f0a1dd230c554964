// Illegal types leave signatures and memory too, and every byte stays where it was.
#include "tests/bridge/support.h"

#include "llvm/ADT/StringExtras.h"

namespace lanefit::test {
namespace {

using Signatures = BridgeTest;

constexpr const char *PartsOnly =
    R"("legal": ["i32", "i64"], "calls": {"types": "legal", "maxParams": 3, "maxResults": 1})";

TEST_F(Signatures, AKernelTakesTheLanesOfAVectorOfPointers) {
  const std::string out = legalized(R"(
    declare spir_func void @take(<2 x i64>)
    define spir_kernel void @k(<2 x ptr addrspace(1)> %p) !kernel_arg_type !0 {
      %bits = ptrtoint <2 x ptr addrspace(1)> %p to <2 x i64>
      call spir_func void @take(<2 x i64> %bits)
      ret void
    }
    !0 = !{!"pointers"})",
                                    "spirv64");
  EXPECT_TRUE(contains(out, "@k(ptr addrspace(1) %p.elem0, ptr addrspace(1) %p.elem1) {"));
  EXPECT_FALSE(contains(out, "x ptr"));
}

TEST_F(Signatures, CallsAndRoutinesTakePartsWithinTheLimits) {
  const auto module = parse(R"(
    declare signext i8 @narrow(i16 zeroext)
    define i128 @f(ptr %callee, i128 %a, double %x, i16 %n) {
      %r = call i128 %callee(i128 %a, i128 %a)
      %square = fmul double %x, %x
      store double %square, ptr %callee
      %small = call signext i8 @narrow(i16 zeroext %n)
      ret i128 %r
    })");
  legalize(*module, targetOf(PartsOnly));
  const std::string out = printed(*module);
  for (const char *part : {"define i64 @f(ptr %callee, i64 %a.part0, ptr %0)",
                           "declare i64 @__muldf3(i64, i64)", "signext i32 @narrow(i32 zeroext)"})
    EXPECT_TRUE(contains(out, part));
  for (const char *gone : {"i128", "double", "i16", "i8 "})
    EXPECT_FALSE(contains(out, gone));
}

TEST_F(Signatures, TheResultOfAnInvokeIsPassedOn) {
  const std::string ir = R"(
    declare i32 @personality(...)
    define internal i128 @next() { ret i128 1 }
    define internal i128 @f() personality ptr @personality {
      %x = invoke i128 @next() to label %done unwind label %failed
    done:
      ret i128 %x
    failed:
      %pad = landingpad {ptr, i32} cleanup
      ret i128 0
    })";
  EXPECT_TRUE(contains(legalized(ir, "word64"), "%x = invoke { i64, i64 } @next()"));
}

TEST_F(Signatures, NoScalablePartGoesThroughMemory) {
  const auto module = parse("define internal void @f(<vscale x 16 x i32> %x) { ret void }");
  legalize(*module, targetOf(R"("extends": "aarch64-sve", "calls": {"maxParams": 2})"));
  EXPECT_TRUE(contains(printed(*module), "@f(<vscale x 16 x i32> %x)"));
}

TEST_F(Signatures, AFunctionThatTakesPartsLosesItsVectorVariants) {
  const std::string ir = R"ir(
    declare <2 x i128> @many(<2 x i128>)
    define internal i128 @one(i128 %x) "vector-function-abi-variant"="_ZGV_LLVM_N2v_one(many)" {
      ret i128 %x
    })ir";
  EXPECT_FALSE(contains(legalized(ir, "word64"), "vector-function-abi-variant"));
}

TEST_F(Signatures, AWholeWaveFunctionKeepsItsFlag) {
  const auto module = parse("declare cc124 void @f(i1, i128)");
  legalize(*module, targetOf(R"("legal": "i64", "calls": {"types": "legal"})"));
  EXPECT_TRUE(contains(printed(*module), "@f(i1, i128)"));
}

TEST_F(Signatures, WhatMustRemainIsNamed) {
  const auto module = parse(R"(
    @cut = global i128 ptrtoint (ptr @cut to i128)
    declare void @print(ptr, ...)
    define i128 @same(i128 %a) {
      %r = musttail call i128 @same(i128 %a)
      ret i128 %r
    }
    define i16 @f(i16 %a) {
      call void (ptr, ...) @print(ptr null, double 1.0)
      %r = call i16 asm "", "=r,0"(i16 %a)
      ret i16 %r
    })");
  std::vector<std::string> warnings;
  EXPECT_EQ(toString(legalizeModule(*module, targetOf(PartsOnly), programOptions(), &warnings)),
            "");
  for (const char *named : {"@cut keeps the illegal type i128", "@same keeps the illegal type i128",
                            "a call in @f keeps the illegal type double",
                            "inline assembly in @f keeps the illegal type i16"})
    EXPECT_TRUE(contains(llvm::join(warnings, "\n"), named));
}

using Objects = ClangTest;

/// Prints the bytes of its globals, and what it reads from them through typed addresses.
constexpr const char *Awkward = R"(
  %mixed = type {i8, i128, <3 x float>, i24, <8 x i16>, ptr, x86_fp80, <5 x i3>}
  @text = constant [4 x i8] c"%x \00"
  @all = global [2 x %mixed] [%mixed zeroinitializer,
      %mixed {i8 1, i128 -2, <3 x float> <float 1.0, float 2.0, float 3.0>, i24 4,
              <8 x i16> <i16 1, i16 2, i16 3, i16 4, i16 5, i16 6, i16 7, i16 8>, ptr null,
              x86_fp80 0xK3FFF8000000000000000, <5 x i3> <i3 1, i3 2, i3 3, i3 4, i3 5>}]
  @inner = global {i8, double, ptr} {i8 3, double 1.0,
                                     ptr getelementptr ([2 x %mixed], ptr @all, i64 0, i64 1, i32 3)}
  declare i32 @printf(ptr, ...)
  define internal void @show(ptr %p) {
    %byte = load i8, ptr %p
    %word = zext i8 %byte to i32
    call i32 (ptr, ...) @printf(ptr @text, i32 %word)
    ret void
  }
  define i32 @main(i32 %count) {
  entry:
    %copy = alloca %mixed
    %second = getelementptr %mixed, ptr @all, i32 %count
    %whole = load %mixed, ptr %second
    store %mixed %whole, ptr %copy
    %lane = getelementptr %mixed, ptr %copy, i32 0, i32 4, i32 6
    call void @show(ptr %lane)
    %where = getelementptr {i8, double, ptr}, ptr @inner, i32 0, i32 2
    %field = load ptr, ptr %where
    call void @show(ptr %field)
    %end = getelementptr %mixed, ptr %second, i32 1
    br label %loop
  loop:
    %at = phi ptr [%second, %entry], [%next, %loop]
    call void @show(ptr %at)
    %next = getelementptr i8, ptr %at, i32 1
    %done = icmp eq ptr %next, %end
    br i1 %done, label %out, label %loop
  out:
    ret i32 0
  })";

TEST_F(Objects, KeepEveryByte) {
  const std::string ir = hostHeader() + Awkward;
  const std::string expected = outputOf(*parse(ir));
  ASSERT_TRUE(expected.starts_with("7 4 1 0 ")) << expected;
  for (const char *target : {"word64", "small-vectors", "words"}) {
    const auto module = parse(ir);
    legalize(*module, targetNamed(target));
    EXPECT_EQ(outputOf(*module, "-O2"), expected) << target;
    for (const char *gone : {"i128", "<3 x", "<8 x", "<5 x", "x86_fp80", "double", "type {"})
      EXPECT_FALSE(contains(llvm::StringRef(printed(*module)).split("triple").second.str(), gone));
  }
}

TEST_F(Objects, InitializersFollowTheByteOrder) {
  const std::string out = legalized(R"(
    target datalayout = "E-i64:64-i128:128"
    @wide = global i128 18446744073709551618
    @bits = global <4 x i2> <i2 1, i2 0, i2 0, i2 -1>)",
                                    "aarch64-be");
  EXPECT_TRUE(contains(out, "@wide = global [2 x i64] [i64 1, i64 2], align 16"));
  EXPECT_TRUE(contains(out, "@bits = global i8 67"));
}

TEST_F(Objects, WholeWordsStayInsideTheirObjectsAndBreakNoPromise) {
  const std::string out = legalized(R"(
    @byte = global i8 1
    define void @f(ptr noalias writeonly %p, i8 %x) memory(write) {
      %own = alloca [3 x i8]
      store i8 %x, ptr %own
      store i8 %x, ptr @byte
      store i8 %x, ptr %p
      ret void
    })",
                                    "words");
  for (const char *part : {"@byte = global [1 x i64] [i64 1], align 8", "@f(ptr %p, i8 %x) {",
                           "%own = alloca [1 x i64], align 8"})
    EXPECT_TRUE(contains(out, part));
  // The slot is private, and only the last object may end within its word.
  EXPECT_EQ(llvm::StringRef(out).count("atomicrmw"), 4U) << out;
  EXPECT_EQ(llvm::StringRef(out).count("atomicrmw volatile"), 2U) << out;
}

TEST_F(Objects, AShaderAddressesByElementAndNeedsNoWideInteger) {
  const auto module = parse(R"(
    @tile = global [4 x <8 x float>] poison
    define float @f(i32 %i, i32 %lane) {
      %at = getelementptr [4 x <8 x float>], ptr @tile, i64 0, i32 %i
      %v = load <8 x float>, ptr %at
      %r = extractelement <8 x float> %v, i32 %lane
      %w = insertelement <8 x float> %v, float 1.0, i32 %lane
      %square = fmul <8 x float> %w, %w
      store <8 x float> %square, ptr @tile
      ret float %r
    })");
  legalize(*module, targetOf(R"("extends": "spirv64", "illegal": ["v{8,16}*", "i64", "v*i64"])"));
  const std::string out = printed(*module);
  EXPECT_TRUE(contains(out, "getelementptr inbounds [2 x <4 x float>], ptr %at, i32 0, i32 1"));
  for (const char *gone : {"i8", "i64", "<8 x"})
    EXPECT_FALSE(contains(out, gone));
}

TEST_F(Objects, APointerStaysOneWhereNoIntegerIsAsWide) {
  const auto module = parse(R"(
    target datalayout = "e-p:32:32"
    define void @f(ptr %p, i64 %i, i1 %c) {
      %at = getelementptr i128, ptr %p, i64 %i
      %either = select i1 %c, ptr %at, ptr %p
      %x = load i128, ptr %either
      %y = add i128 %x, 1
      store i128 %y, ptr %p
      ret void
    })");
  legalize(*module, targetOf(R"("legal": ["i64"], "pointerBits": {"0": 32})"));
  const std::string out = printed(*module);
  EXPECT_TRUE(contains(out, "store i64")) << out;
  for (const char *gone : {"load i128", "inttoptr", "ptrtoint"})
    EXPECT_FALSE(contains(out, gone)) << out;
}

} // namespace
} // namespace lanefit::test
