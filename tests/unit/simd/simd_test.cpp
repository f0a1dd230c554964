// What becomes of SIMD idioms, and of the forms of operands that a target lacks. Each case is also
// checked against its input.
#include "lanefit/check.h"
#include "lanefit/legalize.h"
#include "lanefit/text.h"
#include "targets/support.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

#include <gtest/gtest.h>

#include <map>

namespace lanefit {
namespace {

constexpr std::string_view Wasm = "wasm32-simd128";
constexpr std::string_view Sse2 = "x86-sse2-exact";

/// The operations of the output, by name and with their counts, as in `2 mul, srl`. Those that only
/// name, reinterpret or pin a value are left out.
std::string operationsOf(std::string_view targetText, const std::string &text) {
  const Target target = llvm::cantFail(targetText.starts_with("{") ? Target::parse(targetText)
                                                                   : Target::load(targetText));
  const Module input = llvm::cantFail(readModule("function @f" + text, target.model()));
  const Function output = llvm::cantFail(Legalizer(target).run(input.functions[0]));
  const CheckResult checked = check(input.functions[0], output, target.model(), {.trials = 60});
  EXPECT_EQ(checked.verdict, Verdict::Pass) << text << checked.reason << checked.counterexample;

  std::map<std::string, unsigned> counts;
  for (const Block &block : output.blocks)
    for (const Value node : block.graph.schedule()) {
      const Op op = block.graph[node].op;
      if (info(op).shape <= Shape::Opaque)
        continue;
      EXPECT_TRUE(supports(target.spec(), block.graph, node)) << name(op) << " in " << text;
      if (op != Op::Bitcast && op != Op::Freeze && op != Op::BuildVector)
        ++counts[std::string(name(op))];
    }
  std::vector<std::string> words;
  words.reserve(counts.size());
  for (const auto &[op, count] : counts)
    words.push_back(count == 1 ? op : std::to_string(count) + " " + op);
  return llvm::join(words, ", ");
}

/// A function of `x` and `y` that gives `r`.
std::string kernel(const std::string &from, const std::string &to, const std::string &body) {
  return "(x: " + from + ", y: " + from + ") -> " + to + " {\n" + body + "\nreturn r\n}";
}

std::string extended(const std::string &how, const std::string &type) {
  return "a: " + type + " = " + how + " x\nb: " + type + " = " + how + " y\n";
}

TEST(Simd, WidensAndNarrowsByHalves) {
  EXPECT_EQ(operationsOf(Wasm, kernel("v16i8", "v16i32", "r: v16i32 = sign_extend x")),
            "3 sext_high, 3 sext_low");
  EXPECT_EQ(operationsOf(Wasm, kernel("v5i8", "v5i16", "r: v5i16 = zero_extend x")), "zext_low");
  EXPECT_EQ(operationsOf(Wasm, kernel("v16i16", "v16i8", "r: v16i8 = truncate x")),
            "2 and, pack_ssat_u");
  EXPECT_EQ(operationsOf(Sse2, kernel("v8i16", "v8i32", "r: v8i32 = zero_extend x")),
            "2 vector_shuffle");
  EXPECT_EQ(operationsOf(Sse2, kernel("v4f32", "v4f64", "r: v4f64 = fp_extend x")),
            "2 fp_extend_low, vector_shuffle");
  EXPECT_EQ(operationsOf(Sse2, kernel("v4f64", "v4i32", "r: v4i32 = fp_to_sint x")),
            "2 fp_to_sint_zero, vector_shuffle");
}

TEST(Simd, DividesNarrowLanesAsFloats) {
  for (const char *op : {"sdiv", "udiv", "srem", "urem"})
    for (const auto &[type, divisions] :
         {std::pair("v16i8", "4 fdiv"), {"v8i16", "2 fdiv"}, {"v3i8", "fdiv"}})
      for (const std::string_view target : {Wasm, Sse2})
        EXPECT_NE(operationsOf(target,
                               kernel(type, type, std::string("r: ") + type + " = " + op + " x, y"))
                      .find(divisions),
                  std::string::npos)
            << op << type << target;
  // Twenty-four bits would not divide exactly in every rounding mode.
  EXPECT_EQ(operationsOf(Wasm, kernel("v4i24", "v4i24", "r: v4i24 = udiv x, y")).find("fdiv"),
            std::string::npos);
}

TEST(Simd, TwoWideLanesTakeTheQuickerWay) {
  EXPECT_EQ(operationsOf(Wasm, kernel("v2i64", "v2i64", "r: v2i64 = ctlz x")),
            "2 ctlz, 2 extract_vector_elt");
  EXPECT_EQ(operationsOf(Wasm, kernel("v2i64", "v2i64", "r: v2i64 = sdiv x, 10")),
            "2 extract_vector_elt, 2 sdiv");
  EXPECT_EQ(operationsOf(Sse2, kernel("v2i64", "v2f64", "r: v2f64 = uint_to_fp x")),
            "and, fadd, fsub, 2 or, srl_scalar");
}

TEST(Simd, APartialReductionAddsPairs) {
  const auto partial = [](const std::string &from, const std::string &work) {
    return operationsOf(Wasm, "(s: v4i32, x: " + from + ", y: " + from + ") -> i32 {\nt: v4i32 = " +
                                  work + "\nr: i32 = vecreduce_add t\nreturn r\n}");
  };
  const std::string total = "extract_vector_elt, ";
  EXPECT_EQ(partial("v8i16", "partial_reduce_smla s, x, y"),
            "3 add, dot_pairs, " + total + "2 vector_shuffle");
  EXPECT_EQ(partial("v16i8", "partial_reduce_umla s, x, 1"),
            "3 add, " + total + "2 uadd_pairs, 2 vector_shuffle");
}

TEST(Simd, AClampBeforeATruncationIsAPack) {
  const auto clamp = [](const std::string &least, const std::string &most) {
    return kernel("v16i32", "v16i8",
                  "a: v16i32 = smax x, " + least + "\nb: v16i32 = smin a, " + most +
                      "\nr: v16i8 = truncate b");
  };
  EXPECT_EQ(operationsOf(Wasm, clamp("-128", "127")), "3 pack_ssat_s");
  EXPECT_EQ(operationsOf(Wasm, clamp("0", "255")), "2 pack_ssat_s, pack_ssat_u");
  EXPECT_NE(operationsOf(Wasm, clamp("1", "255")).find("4 smax"), std::string::npos);
}

TEST(Simd, ExtendedLanesMultiplyAndAddInPairs) {
  const std::string product = extended("sign_extend", "v8i32") + "p: v8i32 = mul a, b\n";
  EXPECT_EQ(operationsOf(Wasm, kernel("v8i16", "v8i32", product + "r: v8i32 = freeze p")),
            "smul_high, smul_low");
  EXPECT_EQ(operationsOf(Wasm, kernel("v8i16", "v4i32",
                                      product + "e: v4i32 = vector_shuffle<0,2,4,6> p, p\n"
                                                "o: v4i32 = vector_shuffle<1,3,5,7> p, p\n"
                                                "r: v4i32 = add o, e")),
            "dot_pairs");
  EXPECT_EQ(operationsOf(Wasm, kernel("v16i8", "i32",
                                      "a: v16i32 = zero_extend x\nr: i32 = vecreduce_add a")),
            "2 add, extract_vector_elt, 2 uadd_pairs, 2 vector_shuffle");
  EXPECT_EQ(operationsOf(Sse2, kernel("v8i16", "v8i32", product + "r: v8i32 = freeze p")),
            "mul, mulhs, 2 vector_shuffle");
  EXPECT_EQ(operationsOf(Sse2, kernel("v8i16", "v8i16",
                                      product + "h: v8i32 = srl p, 16\nr: v8i16 = truncate h")),
            "mulhs");
  EXPECT_EQ(operationsOf(Wasm, kernel("v16i8", "v16i8",
                                      extended("zero_extend", "v16i16") +
                                          "c: v16i16 = add a, 1\ns: v16i16 = add c, b\n"
                                          "h: v16i16 = srl s, 1\nr: v16i8 = truncate h")),
            "avgceilu");
}

TEST(Simd, ConversionsAreSignedWhereTheyCanBe) {
  EXPECT_EQ(operationsOf(Wasm, kernel("v4i16", "v4f32", "r: v4f32 = uint_to_fp x")),
            "sint_to_fp, zext_low");
  EXPECT_EQ(operationsOf(Wasm, kernel("v4i32", "v4f32", "r: v4f32 = uint_to_fp nneg x")),
            "sint_to_fp");
  EXPECT_EQ(operationsOf(Wasm, kernel("v4i32", "v4f32", "r: v4f32 = uint_to_fp x")), "uint_to_fp");
  EXPECT_EQ(operationsOf(Wasm, kernel("v4i32", "v4i32", "r: v4i32 = ctlz x")),
            "and, sint_to_fp, smax, smin, 2 srl_scalar, sub, xor");
}

TEST(Simd, ASelectOfDifferencesIsADistance) {
  const auto distance = [](const std::string &cond) {
    return kernel("v16i8", "v16i8",
                  "m: v16i1 = setcc y, x, " + cond +
                      "\na: v16i8 = sub x, y\nb: v16i8 = sub y, x\nr: v16i8 = vselect m, a, b");
  };
  EXPECT_EQ(operationsOf(Wasm, distance("setult")), "sub, umax, umin");
  EXPECT_EQ(operationsOf(Wasm, distance("setugt")), "setcc, 2 sub, vselect");
}

TEST(Simd, MasksAreSummedUpInOneInstruction) {
  const std::string bits = "m: v16i1 = setcc x, y, seteq\nb: i16 = bitcast m\n";
  EXPECT_EQ(operationsOf(Wasm, kernel("v16i8", "i16", bits + "r: i16 = freeze b")),
            "setcc, sign_bits");
  EXPECT_EQ(operationsOf(Wasm, kernel("v16i32", "i16", bits + "r: i16 = freeze b")),
            "3 pack_ssat_s, 4 setcc, sign_bits");
  EXPECT_EQ(operationsOf(Wasm, kernel("v16i8", "i1", bits + "r: i1 = setcc b, 0, setne")),
            "any_true, setcc");
  EXPECT_EQ(operationsOf(Wasm, kernel("v16i16", "i1", bits + "r: i1 = setcc b, -1, seteq")),
            "all_true, and, 2 setcc");
}

TEST(Simd, ASplatIsKnownInLaterBlocks) {
  const auto loop = [](const std::string &next) {
    return "(x: v8i16, by: i16, again: i1) -> v8i16 {\nentry:\n"
           "small: i16 = and by, 7\ns: v8i16 = splat_vector small\njump body(x, s, again)\n"
           "body(y: v8i16, amount: v8i16, more: i1):\nr: v8i16 = srl y, amount\n"
           "low: v8i16 = and r, 7\nbranch more, body(r, " +
           next + ", Constant:i1<0>), done(r)\ndone(z: v8i16):\nreturn z\n}";
  };
  EXPECT_EQ(operationsOf(Wasm, loop("amount")), "3 and, extract_vector_elt, srl_scalar");
  EXPECT_NE(operationsOf(Wasm, loop("low")).find("4 vselect"), std::string::npos);
}

TEST(Simd, NeighbouringLoadsOfLanesBecomeVectors) {
  std::string body;
  for (int i = 0; i < 8; ++i)
    body += "p" + std::to_string(i) + "a: p0 = ptradd x, " + std::to_string(4 * (7 - i)) + "\nl" +
            std::to_string(i) + ": i32 = load p" + std::to_string(i) + "a\n";
  body += "e: v4i32 = BUILD_VECTOR l0, l2, l4, l6\no: v4i32 = BUILD_VECTOR l1, l3, l5, l7\n"
          "w: v4i8 = truncate o\nz: v4i32 = zero_extend w\nr: v4i32 = sub e, z";
  EXPECT_NE(operationsOf(Wasm, kernel("p0", "v4i32", body)).find("2 load"), std::string::npos);
}

std::string dsp(const std::string &lacks) {
  return R"({"version": 1, "extends": "dsp64", "operations": [{"lacks": ")" + lacks + R"("}]})";
}

TEST(Simd, ShufflesKeepToTheFormsThatExist) {
  const auto shuffle = [](const std::string &mask) {
    return kernel("v4i16", "v4i16", "r: v4i16 = vector_shuffle<" + mask + "> x, y");
  };
  const std::string zips = dsp("{one,two}_source_shuffle");
  EXPECT_EQ(operationsOf(zips, shuffle("6,2,7,3")), "vector_shuffle");
  EXPECT_EQ(operationsOf(zips, shuffle("0,2,0,2")), "vector_shuffle");
  EXPECT_EQ(operationsOf(zips, shuffle("0,1,4,5")), "vector_shuffle");
  EXPECT_EQ(operationsOf(zips, shuffle("3,0,5,1")), "4 extract_vector_elt");
  EXPECT_EQ(operationsOf(dsp("two_source_shuffle"), shuffle("3,0,5,1")),
            "2 vector_shuffle, vselect");
  EXPECT_EQ(operationsOf(dsp("vector_shuffle"), shuffle("0,4,1,5")), "4 extract_vector_elt");
}

TEST(Simd, FindsIdiomsInTheirLessUsualForms) {
  EXPECT_EQ(
      operationsOf(
          Wasm, kernel("v16i16", "v16i8",
                       "a: v16i16 = smin x, 127\nb: v16i16 = smax a, -128\nr: v16i8 = truncate b")),
      "pack_ssat_s");
  EXPECT_EQ(operationsOf(
                Sse2, kernel("v8i16", "v8i32", "a: v8i32 = sign_extend x\nr: v8i32 = mul a, -3")),
            "mul, mulhs, 2 vector_shuffle");
  std::string parted;
  for (const auto &[side, mask] : {std::pair("even", "0,2,4,6"), {"odd", "1,3,5,7"}})
    parted += llvm::formatv("x{0}: v4i16 = vector_shuffle<{1}> x, x\n"
                            "y{0}: v4i16 = vector_shuffle<{1}> y, y\n"
                            "a{0}: v4i32 = sign_extend x{0}\nb{0}: v4i32 = sign_extend y{0}\n"
                            "{0}: v4i32 = mul a{0}, b{0}\n",
                            side, mask);
  EXPECT_EQ(operationsOf(Wasm, kernel("v8i16", "v4i32", parted + "r: v4i32 = add even, odd")),
            "dot_pairs");
  EXPECT_EQ(
      operationsOf(
          dsp("vector_shuffle"),
          kernel(
              "i16", "v4i16",
              "a: v4i16 = insert_vector_elt undef, x, 1\nr: v4i16 = vector_shuffle<1,1,1,1> a, a")),
      "");
}

TEST(Simd, OperandsKeepToTheFormsThatExist) {
  EXPECT_EQ(
      operationsOf(dsp("variable_lane"),
                   "(x: v8i8, at: i32) -> i8 {\nr: i8 = extract_vector_elt x, at\nreturn r\n}"),
      "add, and, load, store");
  const std::string rotates = R"({"version": 1, "extends": "dsp64", "operations": [
      {"has": "rot{l,r}"}, {"lacks": "variable_rotate"}]})";
  EXPECT_EQ(operationsOf(rotates, kernel("i32", "i32", "r: i32 = rotl x, 3")), "rotl");
  EXPECT_EQ(operationsOf(rotates, kernel("i32", "i32", "r: i32 = rotl x, y")).find("rot"),
            std::string::npos);
  EXPECT_EQ(operationsOf(Wasm, kernel("f32", "i8", "r: i8 = fp_to_uint_sat x, ValueType:ch:i8")),
            "fp_to_uint_sat, select, setcc");
}

TEST(Simd, LogicalBooleansTakePartInNoArithmetic) {
  EXPECT_EQ(operationsOf("spirv64", kernel("v4i1", "v4i1", "r: v4i1 = add x, y")), "xor");
  EXPECT_EQ(operationsOf("spirv64", kernel("v4i1", "v4i8", "r: v4i8 = sign_extend x")), "vselect");
  EXPECT_EQ(operationsOf("spirv64", kernel("p0", "i1", "r: i1 = load x")), "and, load, setcc");
}

} // namespace
} // namespace lanefit
