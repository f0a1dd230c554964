// Loops over the lanes and chunks of vectors, and a vscale that is known.
#include "tests/unit/loops/legalized.h"

namespace lanefit::test {
namespace {

Target plainSve() {
  return variantOf("aarch64-sve", R"("operations": [{"types": ["nxv*"], "lacks": ["masked_*",
      "histogram", "vecreduce_*", "vector_*", "frem"]}])");
}

void expectShortLoop(const Target &target, const std::string &source) {
  const Legalized legal(target, source, limitOf(100));
  EXPECT_TRUE(legal.checked({.trials = 8, .strict = true}).loops()) << source;
  EXPECT_LE(legal.nodes, 700U) << source;
}

TEST(LaneLoops, DoLanewiseOperations) {
  for (const char *type : {"nxv3f32", "nxv5bf16", "nxv2f128"})
    expectShortLoop(plainSve(), binary("frem", type));
  for (const char *op : {"mul", "udiv"})
    expectShortLoop(plainSve(), binary(op, "nxv2i832"));
  expectShortLoop(variantOf("dsp64"), binary("sdiv", "v101i16"));
  expectShortLoop(variantOf("dsp64", R"("routines": {"*": null})"), binary("fadd", "v20f32"));
}

TEST(LaneLoops, LeaveCheapChunksAlone) {
  EXPECT_FALSE(Legalized(variantOf("x86-sse2"), binary("add", "v4096i32"), limitOf(100)).loops());
}

TEST(LaneLoops, Reduce) {
  const Target target = variantOf("aarch64-sve", R"("operations": [{"lacks": ["vecreduce_*"]}])");
  for (const auto &[vector, element] :
       {std::pair("nxv7bf16", "bf16"), {"nxv3f64", "f64"}, {"v200f32", "f32"}})
    expectShortLoop(target,
                    withType("function @f(s: $T, x: " + std::string(vector) +
                                 ") -> $T {\n r: $T = vecreduce_seq_fadd s, x\n return r\n}",
                             element));
}

TEST(LaneLoops, AccessMemory) {
  for (const char *type : {"nxv5i8", "nxv5i24", "nxv5f64", "nxv5i128"})
    expectShortLoop(plainSve(), withType(R"(function @f(p: p0, q: p0, m: nxv5i1, d: $T) {
      x: $T = masked_load<align 1, expanding> p, m, d
      masked_store<align 1> x, q, m
      return
    })",
                                         type));
}

TEST(LaneLoops, ExpandLanesWhoseLimbsTakeALoop) {
  const Legalized legal(variantOf("dsp64"), R"(function @f(p: p0, m: v3i1, d: v3i200) -> v3i200 {
    x: v3i200 = masked_load<align 1, expanding> p, m, d
    return x
  })",
                        limitOf(10));
  EXPECT_TRUE(legal.checked({.trials = 8, .strict = true}).loops());
}

TEST(LaneLoops, Permute) {
  expectShortLoop(plainSve(), R"(function @f(x: nxv16i8, m: nxv16i1) -> nxv16i8 {
    y: nxv16i8 = vector_reverse x
    r: nxv16i8 = vector_compress y, m, x
    return r
  })");
}

TEST(LaneLoops, MakeMasksThatNoOperationDoes) {
  for (const std::string endian : {"little", "big"}) {
    const Target target = variantOf("aarch64-sve", R"("endian": ")" + endian + R"(",
        "operations": [{"types": ["nxv*"], "lacks": ["truncate", "setcc"]}])");
    for (const char *lanes : {"nxv2", "nxv16"}) {
      const Legalized legal(target, withType(R"(function @f(x: $Ti8) -> $Ti1 {
        r: $Ti1 = truncate x
        return r
      })",
                                             lanes));
      EXPECT_TRUE(legal.checked().loops());
    }
  }
}

TEST(LaneLoops, RepackMasksThatNoIntegerVectorMatches) {
  const Target target = llvm::cantFail(Target::parse(R"({"version": 1, "name": "test",
      "legal": ["i8", "i32", "i64", "f16", "f64",
                "v16i32", "v16i1", "v32f16", "v32i1", "v8f64", "v8i1"],
      "compareResult": {"fixed": "i1"},
      "prefer": [{"action": "split", "types": ["v*i1"]},
                 {"action": "scalarize", "types": ["v*{i8,i16}"]}]})"));
  Legalized(target, R"(function @f(x: v512i1, y: v512i1, m: v512i1, n: i32) -> v512i1 {
    d: v512i1 = or y, -1
    k: i32 = and n, 511
    r: v512i1 = vp_udiv x, d, m, k
    return r
  })",
            limitOf(1000))
      .checked({.trials = 4, .strict = true});
}

// The lanes go to the slot from `v8i64`, and their usual register is `v8i24`.
TEST(LaneArrays, AreReadAsTheyWereWritten) {
  const Target target = llvm::cantFail(Target::parse(R"({"version": 1, "name": "test",
      "endian": "big", "legal": ["i8", "i24", "i64", "v8i64", "v8i24"],
      "operations": [{"types": ["v*"], "lacks": ["setcc", "insert_vector_elt", "*extload"]}]})"));
  Legalized(target, R"(function @f(p: p0, x: i5, i: i32) -> (v7i5, i5) {
    v: v7i5 = load<align 16> p
    k: i32 = and i, 3
    r: v7i5 = insert_vector_elt v, x, k
    e: i5 = extract_vector_elt v, k
    return r, e
  })")
      .checked();
}

TEST(LaneLoops, LongRunsAreJoinedWithoutATable) {
  const Target target =
      variantOf("x86-avx512", R"("operations": [{"lacks": "{one,two}_source_shuffle"}])");
  const Legalized legal(target, R"(function @f(a: v1000i8, b: v1000i8, c: v1000i8) -> v3000i8 {
    r: v3000i8 = concat_vectors a, b, c
    return r
  })");
  EXPECT_FALSE(legal.checked().has("BUILD_VECTOR"));
}

TEST(KnownVScale, LetsScalableCodeRunOnAnyTarget) {
  const std::string source = R"(function @f(p: p0, x: nxv2i32, y: v4i32) -> (nxv4i32, i32, v4i32) {
    a: nxv4i32 = load<align 4> p
    b: nxv4i32 = insert_subvector a, x, Constant:i64<2>
    c: nxv4i32 = insert_subvector b, y, Constant:i64<0>
    d: nxv4i32 = vector_splice c, a, -3
    s: nxv4i32 = step_vector 3
    r: nxv4i32 = add d, s
    n: i32 = vscale -5
    e: v4i32 = extract_subvector r, Constant:i64<4>
    return r, n, e
  })";
  for (const uint32_t vscale : {1U, 2U, 8U}) {
    Options options;
    options.vscale = vscale;
    CheckOptions checking;
    checking.vscale = vscale;
    for (const char *base : {"x86-avx2", "dsp64", "aarch64-sve"})
      EXPECT_FALSE(Legalized(variantOf(base), source, options).checked(checking).has(R"(: nxv)"));
  }
}

TEST(KnownVScale, FixesTheSignatureOfAnIndirectCall) {
  Options options;
  options.vscale = 2;
  const Legalized legal(variantOf("x86-sse2"), R"(function @f(g: p0, x: nxv4i32) -> nxv4i32 {
    r: nxv4i32 = call g(x)
    return r
  })",
                        options);
  EXPECT_EQ(legal.error, "");
  EXPECT_TRUE(legal.has("v4i32,v4i32,ch = call"));
}

} // namespace
} // namespace lanefit::test
