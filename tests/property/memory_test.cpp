// Rare cases of accesses, addresses, stack slots and the routines that take them.
#include "tests/property/expect.h"

#include "lanefit/text.h"

#include <gtest/gtest.h>

namespace lanefit::property {
namespace {

TEST(Alignment, AFullChunkOfACompressingStoreIsOnlyAsAlignedAsItsLanes) {
  const auto target = onlyTarget(R"("legal": ["i32", "i64", "v4i16", "v4i1"],
    "compareResult": {"fixed": "i1"}, "align": {"vector": 16}, "operations": [{"has": "*"}])");
  for (const std::string align : {"2", "16"})
    expectRight("(x: v8i16, p: p0)",
                "m: v8i1 = BUILD_VECTOR 1, 1, 1, 1, 0, 1, 0, 0; c: ch = masked_store<(store "
                "(s128), align " +
                    align + "), compressing> x, p, m; return",
                target);
}

TEST(Atomics, AMergedStoreIsNotTakenForAFirstLook) {
  expectRight("(p: p0, v: v4i8, x: i16) -> i16",
              "store<align 1> v, p; r: i16 = AtomicLoadUDecWrap<align 2> p, x; return r",
              onlyTarget(R"("legal": ["i32", "i64"], "align": {"scalar": 4}, "operations": [
                {"lacks": ["{,s,z}extload", "truncstore"], "memory": ["i8", "i16"]}])"));
}

TEST(Atomics, PoisonBesideANarrowUpdateStaysPoison) {
  expectRight("(p: p0, v: v16i8, x: i16) -> i16",
              "store<align 1> v, p; r: i16 = AtomicLoadClr<align 2> p, x; return r",
              {llvm::cantFail(Target::load("riscv64-g-exact"))});
}

TEST(Atomics, ANarrowLoadTakesOneSwapOfItsWord) {
  expectRight("(p: p0) -> i16", "r: i16 = AtomicLoad<acquire, align 2> p; return r",
              onlyTarget(R"("legal": ["i32", "i64"], "minAtomicBits": 32,
                "operations": [{"has": "*"}, {"lacks": "AtomicLoad"}])"));
}

TEST(Atomics, MayBeIndexed) {
  const auto target = onlyTarget(R"("legal": ["i32"], "pointerBits": {"0": 32})");
  expectRight("(p: p0, x: i64) -> p0",
              "q: p0 = store<align 8, monotonic, <post-dec>> x, p, Constant:i32<16>; return q",
              target);
  expectRight("(p: p0) -> (i8, p0)",
              "x: i8,p0 = load<acquire, <pre-inc>> p, Constant:i32<3>; return x, x:1", target);
}

TEST(Atomics, ConvertAFloatThatIsNarrowerInMemory) {
  const auto target = onlyTarget(R"("legal": ["i64", "f32", "f64"])");
  expectRight("(p: p0) -> f64", "r: f64 = load<align 2, acquire, anyext from f16> p; return r",
              target);
  expectRight("(p: p0, x: f64)", "store<align 4, release, trunc to f32> x, p; return", target);
  expectRight("(p: p0, x: f64) -> f64",
              "r: f64 = AtomicSwap<align 4, anyext from f32> p, x; return r", target);
}

TEST(Memory, APoisonLaneLeavesItsNeighboursInAWordAlone) {
  expectRight("(p: p0, x: v4i32, n: v4i32)",
              "y: v4i32 = sra exact x, n; z: v4i8 = truncate y; store<align 1> z, p; return",
              onlyTarget(R"("legal": ["i32", "i64", "v4i8", "v2i16"], "align": {"vector": 4},
                "operations": [{"has": "*"},
                  {"lacks": ["{,s,z}extload", "truncstore"], "memory": ["i8", "i16"]}])"));
}

TEST(Memory, MisalignedLanesKeepAStridedStore) {
  expectRight("(x: nxv9f64, p: p0)", "store<align 1> x, p; return",
              onlyTarget(R"("legal": ["i64", "nxv8i64", "nxv8i1"], "operations": [
                {"has": "*"}, {"lacks": "masked_*"},
                {"lacks": ["{,s,z}extload", "truncstore"], "memory": ["i8", "i16"], "types": "i*"}])"));
}

TEST(Pointers, MayBeConstants) {
  expectRight("(p: p0, c: i1, m: v3i1) -> (p0, v3p0)",
              "q: p0 = select c, p, 7; v: v3p0 = BUILD_VECTOR p, 0, q; w: v3p0 = vselect m, v, 16; "
              "return q, w");
}

TEST(Routines, GetAddressesAndSizesInTheWidthOfAPointer) {
  const auto wide = onlyTarget(R"("legal": ["i32", "i64", "p0"])");
  expectRight("(p: i32, q: i64)", "memcpy q, p, Constant:i32<200>; return", wide);
  for (const std::string details : {"", "<inline>"})
    expectRight("(p: p0, n: i6)",
                "size: p0 = inttoptr n; memset" + details + " p, Constant:i8<1>, size; return",
                wide);
  const auto narrow = onlyTarget(R"("legal": ["i32", "i64"], "pointerBits": {"0": 32})");
  expectRight("(p: i64) -> i128", "r: i128 = AtomicLoad<align 16> p; return r", narrow);
  expectRight("() -> p0", "r: p0 = RETURNADDR Constant:i32<0>; return r",
              onlyTarget(R"("legal": ["i24", "i256"], "pointerBits": {"0": 24})"));
}

TEST(Slots, AMaskThatIsStoredInLongerChunksIsNotReadPastItsEnd) {
  expectRight("(x: v1i1, y: v1i1, n: i32) -> v1i1",
              "r: v1i1 = vector_splice_left x, y, n; return r");
  expectRight("(x: v1i1, m: v1i1, n: i32) -> v1i1",
              "r: v1i1 = experimental_vp_reverse x, m, n; return r");
}

TEST(Slots, PartOfAMaskRegisterIsStoredAsAShorterOne) {
  for (const uint32_t unrollLimit : {0, 1000})
    expectRight("(m: nxv24i1, p: p0)", "store<align 16> m, p; return", builtins(),
                {.unrollLimit = unrollLimit});
}

TEST(Slots, HoldAlignedRegistersOnAStackThatIsLessAligned) {
  expectRight("(x: v128i1, p: p0)", "store x, p; return",
              onlyTarget(R"("legal": ["i32", "v16i1", "v64i1", "v16i8"], "pointerBits": {"0": 32},
                "align": {"vector": 16, "stack": 4})"),
              {.unrollLimit = 10});
  expectRight("(x: i256, y: i256) -> i256", "r: i256 = sdiv x, y; return r",
              onlyTarget(R"("legal": ["i64"], "align": {"scalar": 8, "stack": 1},
                "routines": {"__*bitint*": true})"));
  expectRight("(x: nxv4i32) -> nxv4i32", "r: nxv4i32 = vector_reverse x; return r",
              onlyTarget(R"("legal": ["i64", "nxv4i32", "nxv4i1"], "vscale": {"max": 4},
                "align": {"vector": 16, "stack": 4})"));
}

TEST(Slots, AreNotReadPastTheirEndForUndefinedLanes) {
  expectRight("(x: v520i1) -> v520i1",
              "r: v520i1 = vector_splice_right undef:v520i1, x, 176; return r",
              onlyTarget(R"("legal": ["i8", "i64", "v128i8", "v128i32"],
                "operations": [{"lacks": "vector_shuffle"}])"),
              {.unrollLimit = 10});
}

TEST(Slots, StayTheSameToACalleeAtAStatedVScale) {
  const Target target = llvm::cantFail(Target::load("x86-sse2"));
  const Module input = llvm::cantFail(
      readModule("declare @use(p0)\nfunction @f() {\n"
                 "call @use(FrameIndex:p0<0> [size vscale x 16, align 16])\nreturn\n}\n",
                 target.model()));
  const Module output = llvm::cantFail(Legalizer(target, {.vscale = 2}).run(input));
  EXPECT_EQ(
      check(input.functions[1], output.functions[1], target.model(), {.vscale = 2}, &input, &output)
          .verdict,
      Verdict::Pass);
}

} // namespace
} // namespace lanefit::property
