// Rare cases that long runs of the random tests found. Those of memory are in `memory_test.cpp`.
#include "tests/property/expect.h"

#include "lanefit/text.h"

#include "llvm/Support/FormatVariadic.h"

#include <gtest/gtest.h>

namespace lanefit::property {
namespace {

/// With an unroll limit of 1,000, a function must be right and take at most 1,000 nodes.
void expectShortAndRight(const char *targetName, const std::string &text) {
  const Setup setup{.target = llvm::cantFail(Target::load(targetName)),
                    .options = {.unrollLimit = 1000},
                    .check = {.trials = 8, .strict = true}};
  const Module input = llvm::cantFail(readModule(text, setup.target.model()));
  const Outcome outcome = audit(input, setup);
  ASSERT_EQ(outcome.kind, Outcome::Kind::Passed) << outcome.message << "\n" << outcome.detail;
  const Module output = llvm::cantFail(Legalizer(setup.target, setup.options).run(input));
  EXPECT_LE(countNodes(output.functions.front()), 1000U);
}

/// Defines `x`, in which a lane is poison if an odd number was shifted.
std::string partlyPoison(const std::string &lanes, const std::string &element) {
  const std::string words = "v" + lanes + "i32";
  return "n: " + words + " = and m, 1; w: " + words + " = sra exact a, n; x: v" + lanes + element +
         " = truncate w;";
}

TEST(Poison, StaysInItsLaneOfAWordInMemory) {
  expectRight("(a: v8i32, m: v8i32, p: p0) -> v8i8",
              partlyPoison("8", "i8") + "store<align 8> x, p; y: v8i8 = load<align 8> p; return y");
  expectRight("(a: v4i32, m: v4i32, keep: v4i1, rest: v4i8) -> v4i8",
              partlyPoison("4", "i8") + "y: v4i8 = vector_compress x, keep, rest; return y");
}

TEST(Poison, DoesNotComeFromBytesOrLanesThatWereNotAskedFor) {
  expectRight("(a: v4i32, m: v4i32, p: p0) -> i32",
              partlyPoison("4", "i8") +
                  "store<align 4> x, p; y: i32 = load<align 4, zext from i24> p; return y");
  expectRight("(a: v2i32, m: v2i32, keep: v2i1) -> v2i8",
              partlyPoison("2", "i8") + "y: v2i8 = vector_compress x, keep, undef; return y");
}

TEST(Poison, StaysInItsLaneOfAPieceThatIsMovedAsAScalar) {
  const Target noShortLanes = llvm::cantFail(Target::parse(
      R"({"version": 1, "name": "t", "legal": ["i16", "i32", "i64", "f16", "v2i64", "v8f16"]})"));
  expectRight("(a: v4i32, m: v4i32, keep: v4i1) -> v4f16",
              partlyPoison("4", "i16") +
                  "h: v4f16 = bitcast x; y: v4f16 = vector_compress h, keep, h; return y",
              {noShortLanes});
}

TEST(Poison, StaysInItsBytesOfAMaskedPackedAccess) {
  expectRight("(a: v16i32, m: v16i32, p: p0, on: v16i1)",
              partlyPoison("16", "i5") + "masked_store<align 1> x, p, on; return");
  expectRight("(a: v16i32, m: v16i32, p: p0)",
              partlyPoison("16", "i5") +
                  "on: v16i1 = splat_vector 1; masked_store<align 1> x, p, on; return");
  expectRight("(a: v8i32, m: v8i32, p: p0, on: v12i1) -> v12i5",
              partlyPoison("8", "i8") +
                  "store<align 1> x, p; y: v12i5 = masked_load<align 1> p, on, 0; return y");
}

TEST(Poison, ReachesOnlyTheLanesOfABitcastThatItTouches) {
  for (const auto &[element, result] : {std::pair("i8", "v16i4"), std::pair("i3", "v3i8"),
                                        std::pair("i24", "v24i8"), std::pair("i5", "v20i2")})
    expectRight(std::string("(a: v8i32, m: v8i32) -> ") + result,
                partlyPoison("8", element) + "y: " + result + " = bitcast x; return y");
}

TEST(Undef, DoesNotStandInForTheLaneBesideIt) {
  expectRight("(x: v4i8, p: p0)",
              "z: v4i8 = splat_vector 0; y: v4i8 = vector_shuffle<0,u,5,6> x, z;"
              "store<align 1> y, p; return");
}

TEST(IllFormedF80, IsMendedByEveryOperationAndByNothingElse) {
  // The first has a leading one but no exponent, and the second the reverse.
  for (const char *kept : {"0x8000FFFFFFFFFFFFFFFF", "0xFFFF7FFFFFFFFFFFFFFF"})
    for (const char *node :
         {"y: f80 = fminimum x, z", "y: f80 = fcanonicalize x", "y: f80,i32 = ffrexp x",
          "v: v2f80 = splat_vector z; y: f80 = vp_reduce_fmax x, v, on, Constant:i32<2>"})
      expectRight(
          "(bits: i80, z: f80, on: v2i1) -> f80",
          llvm::formatv("k: i80 = and bits, {0}; x: f80 = bitcast k; {1}; return y", kept, node));
}

TEST(Stability, WhatRulesLeaveForTheRewritesIsFoldedAtOnce) {
  expectRight("(h: v16f16) -> v16f32",
              "x: v16f64 = fp_extend h; y: v16f64 = fmul x, x; r: v16f32 = fp_round y; return r");
  expectRight("() -> nxv4f64",
              "x: nxv4i32 = scalar_to_vector Constant:i32<2>; r: nxv4f64 = sint_to_fp x; return r");
  expectRight("(a: v2i8) -> (v2i8, v2f64)",
              "x: v2i8,v2i32 = ssubo a, a; r: v2f64 = uint_to_fp x:1; return x, r");
  expectRight("() -> (i8, i8)",
              "x: i8 = vscale Constant:i64<259>; y: i8 = vscale Constant:i8<3>; return x, y");
}

TEST(Shift, TakesAnAmountWithItsTopBitSetAsUnsigned) {
  for (const std::string op : {"shl", "srl", "sra"})
    expectRight("(x: i191) -> i191", "y: i191 = " + op + " x, Constant:i8<-126>; return y");
}

TEST(Scalable, CallsARoutineForEachLaneThatItCanHave) {
  expectRight("(x: nxv1f128) -> nxv1f128", "y: nxv1f128 = fsin x; return y");
}

TEST(Scalable, TakesAndGivesFixedSubvectors) {
  for (const auto &[whole, part, at] : {std::tuple("nxv4i32", "v4i32", 0),
                                        {"nxv4i32", "v2i32", 2},
                                        {"nxv16i8", "v3i8", 0},
                                        {"nxv8i64", "v4i64", 4},
                                        {"nxv16i1", "v8i1", 8},
                                        {"nxv2i128", "v2i128", 0}})
    for (const char *into : {"x", "undef"})
      expectRight(llvm::formatv("(x: {0}, y: {1}) -> ({0}, {1})", whole, part),
                  llvm::formatv("a: {0} = insert_subvector {2}, y, {3};"
                                "b: {1} = extract_subvector x, {3}; return a, b",
                                whole, part, into, at));
}

TEST(Scalable, FindsTheLeastSoftFloatInHalvingSteps) {
  expectRight("(x: nxv16f80) -> f80", "y: f80 = vecreduce_fminimum x; return y");
}

TEST(Loops, DivideWideIntegers) {
  expectShortAndRight("dsp64", R"(function @f(x: i512, y: i512) -> i512 {
    r: i512 = srem x, y
    return r
  })");
}

TEST(Loops, GoOverTheLanesThatThereAre) {
  expectShortAndRight("riscv64-v", R"(function @f(x: nxv16f32) -> nxv16f32 {
    r: nxv16f32 = frem x, x
    s: nxv16f64 = fp_extend r
    t: nxv16f128 = fp_extend s
    u: nxv16f128 = fadd t, t
    v: nxv16f32 = fp_round u, 0
    return v
  })");
  expectShortAndRight("riscv64-v", R"(function @f(start: bf16, x: nxv63bf16) -> bf16 {
    r: bf16 = vecreduce_seq_fadd start, x
    return r
  })");
}

TEST(Shuffle, EndsWhereABlendWouldGoLaneByLane) {
  expectRight("(x: v2i64, y: v2i64) -> v2i64", "r: v2i64 = vector_shuffle<1,2> x, y; return r",
              onlyTarget(R"("legal": ["i64", "v2i64", "v2i1"], "compareResult": {"fixed": "i1"},
                "operations": [{"has": "*"}, {"lacks": ["vselect", "two_source_shuffle"]}])"));
}

TEST(Loops, LeaveAConstantInPartsAConstant) {
  expectRight(
      "(x: nxv64i128, y: nxv64i128) -> nxv64i128",
      "a: nxv64i128 = srl x, 5; b: nxv64i128 = udiv a, y; r: nxv64i128 = srl b, 5; return r",
      onlyTarget(R"("pointerBits": {"0": 32}, "legal": ["i32", "nxv8{i32,i1}", "nxv4{i64,i1}"],
                "vscale": {"min": 1, "max": 2},
                "operations": [{"has": "*"}, {"lacks": ["variable_rotate", "*vp_*"]}])"));
}

TEST(Predicated, FunnelShiftsKeepToTheFormsOfTheTarget) {
  expectRight("(x: v4i32, y: v4i32, n: v4i32, m: v4i1, l: i32) -> v4i32",
              "r: v4i32 = vp_fshr x, y, n, m, l; return r",
              onlyTarget(R"("legal": ["i32", "i64", "v4i32"],
                "operations": [{"has": "*"}, {"lacks": "variable_rotate"}])"));
}

TEST(Predicated, ALegalMaskedLoadExtendsOnlyWhereTheTargetCan) {
  expectRight("(p: p0, m: v1i1, x: v1i64) -> v1i64",
              "r: v1i64 = masked_load<(load (s8)), sext from v1i8> p, undef, m, x; return r",
              {llvm::cantFail(Target::load("riscv64-v"))});
}

TEST(Integers, ADivisorWithUndefinedBitsNeverBecomesZero) {
  expectRight("(x: i97, y: i1) -> (i97, i1)",
              "d: i97 = any_extend y; r: i97 = udiv x, d; return r, y");
}

TEST(Loops, WhatIsOnlyMeasuredLeavesNoStrictChainOrSlot) {
  const std::vector<Target> narrow = onlyTarget(R"("pointerBits": {"0": 32},
    "legal": ["i1", "i16", "i32", "nxv4i16", "nxv4i1", "nxv2i32", "nxv2i1", "nxv1i64", "nxv1i1"],
    "vscale": {"min": 1, "max": 8}, "operations": [{"has": "*vp_*"}], "strictRoutines": "all")");
  const property::Setup setup{.target = narrow[0],
                              .options = {.unrollLimit = 100},
                              .check = {.trials = 16, .strict = true}};
  const char *const text = R"(function @f(x: nxv8f64, p: p0, q: p0) -> nxv8i8 {
    r: nxv8i16 = strict_fp_to_uint x
    z: nxv8i8 = load<align 1> q
    store<align 4> r, p
    return z
  })";
  const Module input = llvm::cantFail(readModule(text, setup.target.model()));
  const Outcome outcome = audit(input, setup);
  EXPECT_EQ(outcome.kind, Outcome::Kind::Passed) << outcome.message << "\n" << outcome.detail;
}

TEST(Floats, StrictStepsAtTheEdgesOfRareFormats) {
  const std::vector<Target> some = {llvm::cantFail(Target::load("x86-avx2"))};
  expectRight("(z: f8E4M3FN) -> f8E4M3FN",
              "r: f8E4M3FN = strict_fma ConstantFP:f8E4M3FN<-20>, ConstantFP:f8E4M3FN<24>, z; "
              "return r",
              some);
  expectRight("(x: v2ppcf128, y: ppcf128) -> v2ppcf128",
              "v: v2ppcf128 = BUILD_VECTOR undef, y; r: v2ppcf128 = strict_fsub x, v; return r",
              some);
}

TEST(Loops, ReplaceBranchesThatWouldPassTooManyValues) {
  const std::vector<Target> plain = onlyTarget(
      R"("legal": ["i32", "i64", "v16i8"], "operations": [{"lacks": "load_if", "types": "i*"}])");
  const property::Setup setup{.target = plain[0], .options = {.limits = {.nodes = 10'000}}};
  const char *const text = R"(function @f(p: p0, m: v512i1, x: v512i8) -> v512i8 {
    r: v512i8 = masked_load p, undef, m, x
    return r
  })";
  const Outcome outcome = audit(llvm::cantFail(readModule(text, plain[0].model())), setup);
  EXPECT_EQ(outcome.kind, Outcome::Kind::Passed) << outcome.message << "\n" << outcome.detail;
}

TEST(Poison, GivesWayToAnUndefinedLane) {
  expectRight("(x: v64i8, i: i32) -> v64i8",
              "k: i32 = and i, 63; r: v64i8 = insert_vector_elt x, undef:i8, k; return r");
}

TEST(Masks, AreExtendedWhereNoSelectTakesThem) {
  const Target target = llvm::cantFail(Target::parse(R"({
    "version": 1, "name": "own", "legal": ["i32", "i64", "v2i1", "v2i64"],
    "compareResult": {"fixed": "same-width"},
    "operations": [{"lacks": "*_extend", "types": "v2i1"}]})"));
  expectRight("(x: v2i1) -> v2i64", "r: v2i64 = zero_extend x; return r", {target});
}

TEST(Floats, RareOperandsOfConversions) {
  const std::vector<Target> some = {llvm::cantFail(Target::load("x86-avx2")),
                                    llvm::cantFail(Target::load("dsp64"))};
  expectRight("(x: v8ppcf128) -> v8f64", "r: v8f64 = fp_round x, 0; return r", some);
  expectRight("(x: f8E4M3FN) -> f8E4M3FN", "r: f8E4M3FN = strict_fdiv x, 0.0; return r", some);
  expectRight("(x: f32) -> v2i32",
              "v: v2f32 = BUILD_VECTOR undef, x; r: v2i32 = fp_to_uint_sat v, i5; return r", some);
}

TEST(Loops, WorkOutWhereInterleavedLanesLie) {
  for (const std::string op : {"vector_interleave", "vector_deinterleave"})
    expectRight("(a: v70i8, b: v70i8, c: v70i8) -> (v70i8, v70i8, v70i8)",
                "r: v70i8,v70i8,v70i8 = " + op + " a, b, c; return r, r:1, r:2", builtins(),
                {.unrollLimit = 10});
}

TEST(Loops, MoveScalableLanesOneByOneWhereChunksAreMisaligned) {
  const auto target = onlyTarget(R"("legal": ["i32", "i64", "nxv2i16", "nxv2i1"],
    "vscale": {"min": 1, "max": 4}, "align": {"vector": 16})");
  const std::string two = "(a: nxv35i16, b: nxv35i16) -> ";
  const Options options{.unrollLimit = 10};
  expectRight(two + "nxv35i16", "r: nxv35i16 = vector_reverse a; return r", target, options);
  expectRight(two + "nxv70i16", "r: nxv70i16 = concat_vectors a, b; return r", target, options);
  for (const std::string op : {"vector_interleave", "vector_deinterleave"})
    expectRight(two + "(nxv35i16, nxv35i16)",
                "r: nxv35i16,nxv35i16 = " + op + " a, b; return r, r:1", target, options);
}

TEST(Floats, APairNeedsNoMoreBitsThanItsRange) {
  for (const std::string cast : {"fp_to_sint x", "fp_to_uint_sat x, ValueType:ch:i1500",
                                 "fp_to_sint_sat x, ValueType:ch:i1027"})
    expectRight("(x: ppcf128) -> i2048", "r: i2048 = " + cast + "; return r",
                {llvm::cantFail(Target::load("aarch64-neon"))});
}

TEST(Floats, PairsWithOneHeadAreOrderedByTailsOfAnySize) {
  for (const std::string result :
       {"c: i1 = setcc x, y, setolt; r: ppcf128 = select c, x, y", "r: ppcf128 = fmaximum x, y",
        "v: v2ppcf128 = BUILD_VECTOR x, y; r: ppcf128 = vecreduce_fminimum v"})
    expectRight("(h: f64) -> ppcf128",
                "x: ppcf128 = build_pair 0x1p-301, h; y: ppcf128 = build_pair 0x1p-300, h; "
                "z: ppcf128 = build_pair 0x1p-302, h; " +
                    result + "; s: ppcf128 = fmaximum r, z; return s",
                {llvm::cantFail(Target::load("aarch64-neon"))});
}

TEST(Opaque, GenericNodesCarryIllegalTypes) {
  expectRight("(depth: i7) -> p0", "frame: p0 = FRAMEADDR depth; return frame");
  expectRight("(p: p0, write: i1)",
              "e: ch,glue = EntryToken; c: ch = Prefetch e, p, write; return c");
  expectRight("() -> i64",
              "e: ch,glue = EntryToken; n: i64,ch = ReadCycleCounter e; return n:1, n");
  expectRight("(x: i7, h: bf16) -> i5",
              "e: ch,glue = EntryToken; r: i5,ch = patchpoint e, x, h; return r:1, r");
  expectRight("(x: v5i72) -> v5i72", "e: ch,glue = EntryToken; c: ch = fake_use e, x; return c, x");
}

TEST(Poison, AnUndefinedAmountOfARotationTakesNoneFromItsNeighbours) {
  expectRight("(x: v4i32, n: i32) -> v4i32",
              "a: v4i32 = BUILD_VECTOR undef:i32, n, n, n; r: v4i32 = rotr x, a; return r");
  expectRight("(x: v4i32, n: v4i32) -> v4i32",
              "a: v4i32 = vector_shuffle<u,1,1,1> n, n; r: v4i32 = fshl x, x, a; return r");
}

TEST(Poison, StaysInItsLaneWhereTheTargetLacksOneWidthOfAccess) {
  for (const char *legal : {R"("i64")", R"("i64", "v16i8", "v8i16", "v4i32", "v2i64")"})
    for (const char *memory : {"i16", "i32", "i{8,32}"}) {
      const auto target = onlyTarget(llvm::formatv(
          R"("legal": [{0}], "operations": [{{"lacks": ["{{,s,z}extload", "truncstore"],
          "types": "i*", "memory": "{1}"}])",
          legal, memory));
      expectRight("(p: p0) -> v6i8", "r: v6i8 = load<align 4> p; return r", target);
      expectRight("(p: p0) -> v2i32", "r: v2i32 = load<align 4> p; return r", target);
      expectRight("(p: p0) -> v7i24", "r: v7i24 = load<align 4> p; return r", target);
      expectRight("(p: p0, q: p0)",
                  "memmove<align 4, source align 4> p, q, Constant:i64<6>; return", target);
    }
}

TEST(Pairs, AreNotTakenForOtherTypes) {
  expectRight("(p: p0)",
              "x: v2i128 = BUILD_VECTOR 5, -2; y: v2ppcf128 = bitcast x; store y, p; return",
              onlyTarget(R"("legal": ["i64", "f64"], "endian": "big")"));
  expectRight("(x: i134) -> f128", "r: f128 = sint_to_fp x; return r",
              onlyTarget(R"("legal": ["i64"], "c": {"longDouble": "ppcf128"},
                "routines": {"__*bitint*": true})"));
}

TEST(Extremum, OfAnIllFormedNumberIsWellFormed) {
  expectRight("(n: i16) -> i80",
              "m: i80 = zero_extend n; b: i80 = or m, 0x8000000000000000; x: f80 = bitcast b;"
              "y: f80 = fminnum x, x; r: i80 = bitcast y; return r",
              onlyTarget(R"("legal": ["i64"], "c": {"longDouble": "f80"})"));
}

TEST(Poison, StaysInItsLaneOfAVariableArgument) {
  for (const std::string type : {"v2f80", "v3i16", "v2p0"})
    expectRight("(list: p0) -> " + type,
                "r: " + type + " = vaarg list, SrcValue:ch<null>, TargetConstant:i32<0>; return r");
}

TEST(Poison, FillsAnAtomicLoadOrStoreOfAVector) {
  const auto target = onlyTarget(R"("legal": ["i32"], "pointerBits": {"0": 32})");
  expectRight("(p: p0) -> v8i8", "r: v8i8 = load<seq_cst, align 8> p; return r", target);
  expectRight("(p: p0, x: v8i8)", "store<seq_cst, align 8> x, p; return", target);
}

} // namespace
} // namespace lanefit::property
