// Indices, counts and address bits on machines whose registers are not as wide as their pointers.
#include "tests/bridge/support.h"

#include "llvm/ADT/StringExtras.h"

namespace lanefit::test {
namespace {

using Addresses = ClangTest;

/// Reaches element 1,000 of a table in four ways, none of which a byte can span.
constexpr const char *FarElements = R"(
  @text = constant [13 x i8] c"%d %d %d %d\0A\00"
  @table = global [1024 x i16] zeroinitializer
  @far = global i64 1000
  @lane = global i32 200
  declare i32 @printf(ptr, ...)
  define void @fill(ptr %table) noinline {
    %fixed = getelementptr i16, ptr %table, i64 1000
    store i16 7, ptr %fixed
    ret void
  }
  define i32 @main() {
    call void @fill(ptr @table)
    %i = load volatile i64, ptr @far
    %indexed = getelementptr i16, ptr @table, i64 %i
    %a = load i16, ptr %indexed

    %negative = sub i64 0, %i
    %start = getelementptr i16, ptr %indexed, i64 %negative
    %bits = ptrtoint ptr %start to i64
    %sum = add i64 %bits, 2000
    %cast = inttoptr i64 %sum to ptr
    %b = load i16, ptr %cast

    %run = load <256 x i16>, ptr getelementptr (i16, ptr @table, i64 800), align 2
    %position = load volatile i32, ptr @lane
    %c = extractelement <256 x i16> %run, i32 %position

    %set = icmp ne <256 x i16> %run, zeroinitializer
    %kept = select <256 x i1> %set, <256 x i16> %run, <256 x i16> zeroinitializer
    %d = call i16 @llvm.vector.reduce.add.v256i16(<256 x i16> %kept)

    %wa = zext i16 %a to i32
    %wb = zext i16 %b to i32
    %wc = zext i16 %c to i32
    %wd = zext i16 %d to i32
    call i32 (ptr, ...) @printf(ptr @text, i32 %wa, i32 %wb, i32 %wc, i32 %wd)
    ret i32 0
  }
  declare i16 @llvm.vector.reduce.add.v256i16(<256 x i16>))";

TEST_F(Addresses, NoOffsetIsCutToFitARegister) {
  for (const char *keys : {R"("legal": ["i8"])", R"("legal": ["i8", "i32"], "index": "i8")",
                           R"("legal": ["i8", "i256"], "index": "i8")"}) {
    const auto module = parse(hostHeader() + FarElements);
    legalize(*module, targetOf(std::string(keys) + R"(, "pointerBits": {"0": 64})"));
    for (const char *level : {"-O0", "-O2"})
      EXPECT_EQ(outputOf(*module, level), "7 7 7 7\n") << keys << ' ' << level;
  }
}

TEST_F(Addresses, AShortIndexNeedsNoTripThroughMemory) {
  const auto module = parse(R"(
    define ptr @f(ptr %p, i32 %i) {
      %wide = sext i32 %i to i64
      %at = getelementptr i32, ptr %p, i64 %wide
      ret ptr %at
    })");
  legalize(*module, targetOf(R"("legal": ["i32"], "pointerBits": {"0": 64})"));
  EXPECT_TRUE(contains(printed(*module), "getelementptr i32, ptr %p, i32 %i"));
}

TEST_F(Addresses, ACountThatNoRegisterHoldsStaysWhole) {
  const auto module = parse(R"(
    target datalayout = "e-p:16:8"
    declare void @use(ptr)
    define void @f(i16 %n) {
      %slot = alloca i8, i16 %n
      call void @use(ptr %slot)
      ret void
    })");
  std::vector<std::string> warnings;
  const Target target = targetOf(R"("legal": ["i8"], "pointerBits": {"0": 16})");
  EXPECT_EQ(toString(legalizeModule(*module, target, programOptions(), &warnings)), "");
  EXPECT_TRUE(contains(printed(*module), "alloca i8, i16 %n"));
  EXPECT_TRUE(contains(llvm::join(warnings, "\n"), "an alloca in @f keeps the illegal type i16"));
}

TEST_F(Addresses, AScalableVectorIsNotMovedLaneByLane) {
  const auto module = parse(R"(
    target datalayout = "e-p:32:32"
    declare <vscale x 2 x float> @llvm.sin.nxv2f32(<vscale x 2 x float>)
    define <vscale x 2 x float> @f(<vscale x 2 x float> %x) {
      %r = call <vscale x 2 x float> @llvm.sin.nxv2f32(<vscale x 2 x float> %x)
      ret <vscale x 2 x float> %r
    })");
  legalize(*module, targetOf(R"("legal": ["i1", "i16", "nxv8{i16,i1}"], "pointerBits": {"0": 32},
                                "vscale": {"max": 2})"));
  EXPECT_TRUE(contains(printed(*module), "load <vscale x 8 x i16>"));
}

TEST_F(Addresses, LanesOfThreeBytesAreNoElementsOfAnArray) {
  const auto module = parse(hostHeader() + R"(
    @text = constant [4 x i8] c"%d\0A\00"
    @lanes = global <8 x i32> <i32 10, i32 11, i32 12, i32 13, i32 14, i32 15, i32 16, i32 17>
    @lane = global i8 5
    declare i32 @printf(ptr, ...)
    define i32 @main() {
      %wide = load <8 x i32>, ptr @lanes
      %narrow = trunc <8 x i32> %wide to <8 x i24>
      %twice = add <8 x i24> %narrow, %narrow
      %position = load i8, ptr @lane
      %one = extractelement <8 x i24> %twice, i8 %position
      %r = zext i24 %one to i32
      call i32 (ptr, ...) @printf(ptr @text, i32 %r)
      ret i32 0
    })");
  legalize(*module, targetOf(R"("legal": ["i8", "i24", "v2i24"], "pointerBits": {"0": 64})"));
  EXPECT_EQ(outputOf(*module), "30\n");
}

TEST_F(Addresses, ANewSlotIsWholeWordsWhereStoresAre) {
  const auto module = parse(R"(
    define half @f(half %a, half %b, i1 %c) {
      %r = select i1 %c, half %a, half %b
      ret half %r
    })");
  legalize(*module, targetOf(R"("legal": ["i32", "i64", "f16"], "threads": "one", "operations": [
      {"lacks": "select", "types": "f*"}, {"lacks": "truncstore", "types": "i*", "memory": "i{8,16}"}])"));
  EXPECT_TRUE(contains(printed(*module), "alloca [2 x half], align 4"));
  EXPECT_FALSE(contains(printed(*module), "alloca [1 x half]"));
}

TEST_F(Addresses, ARefusalNamesItsOwnInstruction) {
  const auto module = parse(R"(
    target datalayout = "e-p:64:64-p1:32:32"
    define void @f(ptr %p) {
      %x = load <2 x ptr addrspace(1)>, ptr %p
      store <2 x ptr addrspace(1)> %x, ptr %p
      ret void
    })");
  const Target target = targetOf(R"("legal": ["i64"], "pointerBits": {"0": 64})");
  EXPECT_TRUE(contains(toString(legalizeModule(*module, target)), "at `%x = load"));
}

} // namespace
} // namespace lanefit::test
