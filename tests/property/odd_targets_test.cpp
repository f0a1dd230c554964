// Rare cases on machines with odd words, or with gaps among their registers and operations.
#include "tests/property/expect.h"

#include "lanefit/text.h"

#include <gtest/gtest.h>

namespace lanefit::property {
namespace {

TEST(Words, AnEnabledLaneMayLiePastTheWrapOfANarrowAddress) {
  expectRight("(m: i1) -> v2i8",
              "p: p0 = inttoptr Constant:i16<-1>; k: v2i1 = BUILD_VECTOR Constant:i1<0>, m;"
              "r: v2i8 = masked_load<align 1> p, undef, k, 0; return r",
              onlyTarget(R"("pointerBits": {"0": 16}, "legal": ["i32"])"));
}

TEST(Words, AByteNumbersFewerLanesAndBitsThanALoopMeets) {
  const auto bytes = onlyTarget(R"("pointerBits": {"0": 16}, "legal": ["i8"])");
  expectRight("(x: v300i8, i: i1) -> i8",
              "n: i16 = select i, Constant:i16<299>, Constant:i16<43>; r: i8 = extract_vector_elt "
              "x, n; return r",
              bytes);
  expectRight("(x: v260i8) -> v260i8", "r: v260i8 = ctpop x; return r", bytes,
              {.unrollLimit = 100});
}

TEST(Words, ShiftsReachAsFarAsOddRegistersDo) {
  expectRight(
      "(x: i512, n: i512) -> i512", "r: i512 = srl x, n; return r",
      onlyTarget(R"("legal": ["i8", "i256"], "shiftAmount": "i8", "operations": [{"has": "*"}])"));
  expectRight("(x: v4i24, n: v4i24) -> v4i24", "r: v4i24 = shl x, n; return r",
              onlyTarget(R"("legal": ["i64", "v4i24"], "operations": [{"has": "shl_scalar"},
                {"lacks": "shl", "types": "v*"}])"));
}

TEST(Words, AByteCannotCountTheLanesOfALongVector) {
  const auto target = onlyTarget(R"("legal": ["i8", "i64", "v64i8", "v64i1"], "index": "i8",
    "compareResult": {"fixed": "i1"}, "operations": [{"has": "*"}])");
  const std::string operands = "(p: p0, x: v320i8, m: v320i1, n: i32)";
  const std::string length = "low: i32 = and n, 63; l: i32 = add low, 257; ";
  expectRight(operands + " -> v320i8", length + "r: v320i8 = vp_add x, x, m, l; return r", target);
  expectRight(operands + " -> i8",
              length + "r: i8 = vp_reduce_add Constant:i8<0>, x, m, l; return r", target);
  expectRight(operands + " -> i32", length + "r: i32 = vp_cttz_elts x, m, l; return r", target);
  expectRight("(x: v320i8, m: v320i1, l: i8) -> v320i8", "r: v320i8 = vp_add x, x, m, l; return r",
              target);

  const Target scalable = onlyTarget(R"("legal": ["i8", "i64", "nxv8i8"], "index": "i8",
    "vscale": {"min": 1, "max": 16})")[0];
  const Module input = llvm::cantFail(readModule("function @f(x: nxv32i8) -> nxv32i8 {\n"
                                                 "r: nxv32i8 = vector_reverse x\nreturn r\n}\n",
                                                 scalable.model()));
  EXPECT_NE(
      llvm::toString(Legalizer(scalable).run(input).takeError()).find("too narrow for nxv32i8"),
      std::string::npos);

  const auto small = onlyTarget(R"("legal": ["i8", "i64", "nxv8i8", "nxv4i16"], "index": "i8",
    "vscale": {"min": 1, "max": 2})");
  expectRight("(p: p0) -> nxv4i15", "r: nxv4i15 = load p; return r", small, {.unrollLimit = 0});
  const Module padded = llvm::cantFail(readModule(
      "function @f(p: p0) -> nxv4i29 {\nr: nxv4i29 = load p\nreturn r\n}\n", small[0].model()));
  EXPECT_NE(llvm::toString(Legalizer(small[0]).run(padded).takeError()).find("too narrow"),
            std::string::npos);
}

TEST(Words, AnIndexMustCountTheLanesOfEachRegister) {
  const auto targets = onlyTarget(R"("legal": ["i8", "i64", "v512i8"], "index": "i8")");
  const Module input = llvm::cantFail(
      readModule("function @f(x: v300i8) -> v300i8 {\nr: v300i8 = vector_reverse x\nreturn r\n}\n",
                 targets[0].model()));
  EXPECT_NE(llvm::toString(Legalizer(targets[0]).run(input).takeError()).find("narrow for v512i8"),
            std::string::npos);
  expectRight("(x: i32) -> i32", "r: i32 = add x, x; return r", targets);
}

TEST(Words, APackedLaneMayBeAFloat) {
  expectRight("(p: p0) -> f4E2M1FN",
              "x: v4f4E2M1FN = load p; r: f4E2M1FN = extract_vector_elt x, 3; return r");
}

TEST(Words, AShortIntDoesNotLimitTheExponentOfALegalNode) {
  expectRight("(n: i8) -> f128",
              "w: i64 = zero_extend n; e: i64 = sub -40000, w;"
              "r: f128 = fldexp ConstantFP:f128<1e4931>, e; return r",
              onlyTarget(R"("legal": ["i32", "f128"], "pointerBits": {"0": 32},
                "c": {"intBits": 16}, "operations": [{"has": "fldexp"}])"));
}

TEST(Words, AByteCannotHoldEveryShiftOfAWideLane) {
  for (const std::string others : {R"("i512")", R"("v128i8")"})
    expectRight("(x: v2i512) -> v2i512", "r: v2i512 = sra x, 300; return r",
                onlyTarget(R"("legal": ["i8", "v2i512", )" + others + R"(],
                "index": "i8", "pointerBits": {"0": 16},
                "operations": [{"lacks": "sra", "types": "v*"}, {"has": "sra_scalar"}])"));
}

TEST(UnevenTargets, AnOperationOnOneTypeIsNotTakenForGrantedOnAnother) {
  expectRight("(x: v4i8) -> v4f32", "r: v4f32 = sint_to_fp x; return r",
              onlyTarget(R"("legal": ["i64", "f32", "v4i16", "v{2,4}{i32,f32}"],
                "operations": [{"lacks": "sint_to_fp", "types": "v4i32"},
                               {"has": "sint_to_fp_low", "types": "v*"}])"));
  expectRight("(x: v8i16, y: v8i16) -> v8i16", "r: v8i16 = mulhu x, y; return r",
              onlyTarget(R"("legal": ["i64", "v4i16", "v8i16"],
                "operations": [{"has": "mulhu", "types": "v4i16"}])"));
  expectRight("(m: v2i1) -> i2", "r: i2 = bitcast m; return r",
              onlyTarget(R"("legal": ["i8", "i64", "v2i1", "v2i64"],
                "compareResult": {"fixed": "i1"},
                "operations": [{"has": "sign_bits", "types": "i8"}])"));
  expectRight("(x: nxv1f64, y: nxv1f64) -> nxv1i1", "r: nxv1i1 = setcc x, y, setolt; return r",
              onlyTarget(R"("legal": ["i64", "f64", "nxv8i32", "nxv8i1", "nxv4f64", "nxv4i1"],
                "compareResult": {"scalable": "same-width"}, "vscale": {"max": 2})"));
  expectRight("(x: nxv2i64, y: nxv2i64) -> nxv2i64", "r: nxv2i64 = fshl x, y, 3; return r",
              onlyTarget(R"("legal": ["i32", "nxv4i32", "nxv4i1", "nxv2i64", "nxv2i1"],
                "pointerBits": {"0": 32}, "vscale": {"max": 2},
                "operations": [{"has": "fsh{l,r}"}, {"lacks": "variable_rotate"}])"));
  expectRight("(x: nxv4i32) -> nxv4i1", "r: nxv4i1 = truncate x; return r",
              onlyTarget(R"("legal": ["i64", "nxv4i32", "nxv4i1"], "vscale": {"max": 2},
                "operations": [{"lacks": ["truncate", "xor", "setne"], "types": "nxv*"}])"));
}

TEST(UnevenTargets, ScalableRegistersMayHaveAnySizes) {
  expectRight("(p: p0) -> nxv1i1", "r: nxv1i1 = load p; return r",
              onlyTarget(R"("legal": ["i64", "nxv8i1", "nxv4i32"], "vscale": {"max": 2})"));
  expectRight("(x: nxv8i8) -> nxv1i64", "r: nxv1i64 = bitcast x; return r",
              onlyTarget(R"("legal": ["i64", "nxv16i8", "nxv1i8", "nxv1i64", "nxv2i64"],
                "vscale": {"max": 2})"));
}

TEST(UnevenTargets, LongerRegistersMayHaveNarrowerOrWiderLanes) {
  expectRight("(x: nxv8i16) -> nxv4i16", "r: nxv4i16 = extract_subvector x, 4; return r",
              onlyTarget(R"("legal": ["i64", "nxv8i64", "nxv4i32"], "vscale": {"max": 2})"));
  expectRight("(x: nxv4i32, y: nxv4i32, a: nxv4i64, b: nxv4i64) -> nxv4i64",
              "m: nxv4i1 = setcc x, y, setlt; r: nxv4i64 = vselect m, a, b; return r",
              onlyTarget(R"("legal": ["i64", "nxv4i32", "nxv2i64"], "vscale": {"max": 2},
                "compareResult": {"scalable": "same-width"})"));
}

TEST(UnevenTargets, AFloatRegisterMayHaveNoMaskWithItsLanes) {
  expectRight("(x: nxv2f32, y: nxv2f32) -> nxv2i1", "r: nxv2i1 = setcc x, y, setult; return r",
              onlyTarget(R"("legal": ["i64", "f32", "nxv1f32", "nxv4i32"], "vscale": {"max": 2})"));
  expectRight("(x: nxv2f32, m: nxv2i1, y: nxv2f32) -> nxv2f32",
              "r: nxv2f32 = vector_compress x, m, y; return r",
              onlyTarget(R"("legal": ["i64", "f32", "nxv8f32", "nxv4i64"], "vscale": {"max": 2})"));
}

TEST(UnevenTargets, LanesOfFourBitFloatsShareBytes) {
  const auto fixed = onlyTarget(R"("legal": ["i64", "f32", "f4E2M1FN", "v32f4E2M1FN", "v16i8"])");
  expectRight("(x: v64f4E2M1FN, i: i64) -> f4E2M1FN",
              "r: f4E2M1FN = extract_vector_elt x, i; return r", fixed);
  expectRight("(x: v64f4E2M1FN) -> v64f4E2M1FN", "r: v64f4E2M1FN = fsqrt x; return r", fixed,
              {.unrollLimit = 100});

  const Target scalable = onlyTarget(R"("legal": ["i64", "f4E2M1FN", "nxv16f4E2M1FN", "nxv16i8"],
    "vscale": {"max": 2})")[0];
  const Module input = llvm::cantFail(readModule(
      "function @f(x: nxv16i4) -> nxv16f4E2M1FN {\nr: nxv16f4E2M1FN = bitcast x\nreturn r\n}\n",
      scalable.model()));
  EXPECT_NE(llvm::toString(Legalizer(scalable).run(input).takeError()).find("they share bytes"),
            std::string::npos);
}

} // namespace
} // namespace lanefit::property
