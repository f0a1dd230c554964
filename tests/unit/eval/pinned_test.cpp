// Results that were worked out from each operation's definition, without the interpreter.
#include "support.h"

namespace lanefit::test {
namespace {

/// One node. Its operands are written `type=value`, with `;` between them; anything else among
/// them is passed as it stands.
struct Case {
  const char *types;
  const char *opcode;
  const char *operands;
  const char *expected;
};

std::string evaluate(const Case &c, const DataModel &model) {
  llvm::SmallVector<llvm::StringRef> words;
  llvm::StringRef(c.operands).split(words, ';', -1, /*KeepEmpty=*/false);
  RunOptions options;
  std::vector<std::string> params;
  std::vector<std::string> operands;
  for (const llvm::StringRef word : words) {
    const auto [type, value] = word.trim().split('=');
    operands.push_back(value.empty() ? type.str() : "a" + std::to_string(params.size()));
    if (value.empty())
      continue;
    params.push_back(operands.back() + ": " + type.str());
    options.inputs.push_back({operands.back(), value.str()});
  }
  const std::string types = c.types;
  const std::string text =
      function("(" + llvm::join(params, ", ") + ") -> (" + types + ")",
               "r: " + types + " = " + c.opcode + " " + llvm::join(operands, ", ") +
                   (types.find(',') == std::string::npos ? "; return r" : "; return r, r:1"));
  return outcome(parse(text, model), model, options);
}

void expectAll(llvm::ArrayRef<Case> cases, const DataModel &model = {}) {
  for (const Case &c : cases)
    EXPECT_EQ(evaluate(c, model), c.expected) << c.types << " = " << c.opcode << " " << c.operands;
}

TEST(Pinned, Integers) {
  expectAll({
      {"i8", "add nsw", "i8=127; i8=1", "poison"},
      {"i8", "sub nuw", "i8=1; i8=2", "poison"},
      {"i8", "mul nsw", "i8=-16; i8=8", "-128"},
      {"i8", "sdiv", "i8=-128; i8=-1", "trap"},
      {"i8", "udiv", "i8=1; i8=poison", "trap"},
      {"i8", "udiv exact", "i8=7; i8=2", "poison"},
      {"i8,i8", "sdivrem", "i8=-7; i8=2", "-3 | -1"},
      {"i8,i8", "smul_lohi", "i8=-100; i8=3", "-44 | -2"},
      {"i128", "mulhu", "i128=-1; i128=-1", "-2"},
      {"i8", "abds", "i8=-128; i8=127", "-1"},
      {"i8", "avgfloors", "i8=-3; i8=0", "-2"},
      {"i8", "avgceilu", "i8=255; i8=254", "-1"},
      {"i8", "or disjoint", "i8=3; i8=2", "poison"},
      {"i8", "shl", "i8=1; i8=8", "poison"},
      {"i8", "sra exact", "i8=-8; i8=3", "-1"},
      {"i7", "rotl", "i7=0x41; i7=8", "3"},
      {"i8", "fshl", "i8=0x12; i8=0x34; i8=12", "35"},
      {"i8", "fshr", "i8=0x12; i8=0x34; i8=8", "52"},
      {"i8,i8", "sra_parts", "i8=0; i8=0x80; i8=9", "-64 | -1"},
      {"i8", "clmul", "i8=7; i8=3", "9"},
      {"i8", "clmulh", "i8=0x80; i8=0x80", "64"},
      {"i8", "clmulr", "i8=0x80; i8=3", "3"},
      {"i48", "bswap", "i48=0x010203040506", "0x060504030201"},
      {"i5", "bitreverse", "i5=6", "12"},
      {"i70", "cttz", "i70=0", "70"},
      {"i8", "ctlz_zero_undef", "i8=0", "poison"},
      {"i8", "ctls", "i8=-4", "5"},
      {"i8", "parity", "i8=7", "1"},
      {"i16", "sign_extend_inreg", "i16=0x1280; i8", "-128"},
      {"i8,i1", "saddo_carry", "i8=127; i8=0; i1=1", "-128 | 1"},
      {"i8,i1", "usubo_carry", "i8=0; i8=255; i1=1", "0 | 1"},
      {"i8,i1", "umulo", "i8=16; i8=16", "0 | 1"},
      {"i1", "setcccarry", "i8=5; i8=5; i1=1; setlt", "1"},
      {"i2", "scmp", "i8=-1; i8=1", "-1"},
      {"i8", "sshlsat", "i8=-65; i8=1", "-128"},
      {"i8", "ushlsat", "i8=128; i8=7", "-1"},
      {"i8", "smulfix", "i8=6; i8=-6; 2", "-9"},
      {"i8", "umulfixsat", "i8=200; i8=200; 4", "-1"},
      {"i8", "sdivfix", "i8=3; i8=-2; 1", "-3"},
      {"i8", "truncate_ssat_u", "i16=-5", "0"},
      {"i8", "truncate_usat_u", "i16=-5", "-1"},
  });
}

TEST(Pinned, UndefinedBitsAndPoison) {
  expectAll({
      {"i16", "any_extend", "i8=0x5a", "0x??5a"},
      {"i8", "and", "i8=undef; i8=15", "0x0?"},
      {"i8", "and", "i8=poison; i8=0", "poison"},
      {"i8", "shl", "i8=undef; i8=4", "0x?0"},
      {"i8", "add nsw", "i8=undef; i8=1", "poison"},
      {"i8", "freeze", "i8=poison", "undef"},
      {"i8", "select", "i1=1; i8=3; i8=poison", "3"},
      {"i8", "select", "i1=undef; i8=0x31; i8=0x32", "0x3?"},
      {"v2i8", "vselect", "v2i8=-1,1; v2i8=3; v2i8=4", "<3, poison>"},
      {"v2i16", "bitcast", "v4i8=poison,1,2,0", "<poison, 2>"},
      {"v3i8", "vp_udiv", "v3i8=8; v3i8=2,0,0; v3i1=1,0,1; i32=2", "<4, poison, poison>"},
      {"v3i8", "vp_add", "v3i8=8; v3i8=2; v3i1=1; i32=4", "trap"},
      {"v3i8", "vp_merge", "v3i1=1; v3i8=1; v3i8=2; i32=1", "<1, 2, 2>"},
  });
}

TEST(Pinned, Floats) {
  expectAll({
      {"f16", "fadd", "f16=2048; f16=1", "2048"},
      {"f16", "fadd", "f16=2048; f16=3", "2052"},
      // 1 + 2^-11 + 2^-40 is just past a tie, which a stop at f32 would hide.
      {"i16", "fp_to_fp16", "f64=0x3ff0020000001000", "15361"},
      {"f16", "fsqrt", "f16=2", "1.4141"},
      {"f128", "fsqrt", "f128=152399025", "12345"},
      {"f80", "frem", "f80=-7.5; f80=2", "-1.5"},
      {"f32", "fminimum", "f32=0; f32=-0", "-0"},
      {"f32", "fminnum", "f32=0; f32=-0", "-0"},
      {"f32", "fminnum nsz", "f32=0; f32=-0", "0x?0000000"},
      {"f32", "fmaximumnum", "f32=nan; f32=3", "3"},
      {"f32", "fadd nnan", "f32=inf; f32=-inf", "poison"},
      {"f32", "fcopysign", "f32=2; f64=-0", "-2"},
      {"f32", "fround", "f32=2.5", "3"},
      {"f32", "froundeven", "f32=2.5", "2"},
      {"f32", "fldexp", "f32=3; i64=0x100000000", "inf"},
      {"f32,i32", "ffrexp", "f32=12", "0.75 | 4"},
      {"f32,f32", "fmodf", "f32=-3", "-0 | -3"},
      {"f64,f64", "fsincos", "f64=0", "0 | 1"},
      {"f32", "fpowi", "f32=2; i32=-2", "0.25"},
      {"i8", "fp_to_sint", "f32=128", "poison"},
      {"i8", "fp_to_uint", "f32=-0.75", "0"},
      {"i16", "fp_to_sint_sat", "f32=-1000; i8", "-128"},
      {"i8", "fp_to_uint_sat", "f32=nan; i8", "0"},
      {"f16", "uint_to_fp", "i200=-1", "inf"},
      {"v4i1", "is_fpclass", "v4f16=-0,0x0001,inf,nan; 160", "<1, 1, 0, 0>"},
      {"v2i32", "setcc", "v2f32=nan,1; v2f32=1; setune", "<-1, 0>"},
      {"f32", "strict_fdiv", "f32=1; f32=0", "inf | {divide-by-zero}"},
      {"f16", "strict_fmul", "f16=300; f16=300", "inf | {overflow, inexact}"},
      {"i1", "strict_fsetcc", "f32=nan; f32=0; setolt", "0"},
      {"i1", "strict_fsetccs", "f32=nan; f32=0; setolt", "0 | {invalid}"},
      {"f32", "strict_frint", "f32=1.5", "2 | {inexact}"},
      {"f32", "strict_fnearbyint", "f32=1.5", "2"},
  });
}

TEST(Pinned, StructureAndReductions) {
  expectAll({
      {"i16", "build_pair", "i8=1; i8=2", "513"},
      {"i3", "bitcast", "v3i1=1,0,0", "1"},
      {"v3i8", "vector_shuffle<3,u,0>", "v2i8=1,2; v2i8=3,4", "<4, undef, 1>"},
      {"i16", "extract_vector_elt", "v2i8=1,2; i64=1", "0x??02"},
      {"v2i8", "insert_vector_elt", "v2i8=1; i8=5; i64=2", "<poison, poison>"},
      {"v3i8", "vector_splice_right", "v3i8=1,2,3; v3i8=4,5,6; i64=1", "<3, 4, 5>"},
      {"v4i8", "experimental_vp_splice", "v4i8=1,2,3,4; v4i8=5,6,7,8; -1; v4i1=1; i32=2; i32=3",
       "<2, 5, 6, poison>"},
      {"v3i8", "experimental_vp_reverse", "v3i8=1,2,3; v3i1=1; i32=2", "<2, 1, poison>"},
      {"v2i8,v2i8", "vector_interleave", "v2i8=1,2; v2i8=3,4", "<1, 3> | <2, 4>"},
      {"v3i8,v3i8", "vector_deinterleave", "v3i8=1,2,3; v3i8=4,5,6", "<1, 3, 5> | <2, 4, 6>"},
      {"v4i8", "vector_compress", "v4i8=1,2,3,4; v4i1=0,1,0,1; v4i8=5,6,7,8", "<2, 4, 7, 8>"},
      {"v2i16", "sign_extend_vector_inreg", "v4i8=-1,2,3,4", "<-1, 2>"},
      {"v3i1", "get_active_lane_mask", "i8=254; i8=255", "<1, 0, 0>"},
      {"v4i1", "loop_dep_war", "i64=16; i64=24; i64=4; 0", "<1, 1, 0, 0>"},
      {"i8", "vecreduce_smin", "v3i8=4,-2,9", "-2"},
      {"i8", "vp_reduce_add", "i8=10; v3i8=1,2,4; v3i1=0,1,1; i32=2", "12"},
      {"f16", "vecreduce_seq_fadd", "f16=2048; v2f16=1,1", "2048"},
      {"f16", "vecreduce_fadd", "v3f16=2048,1,1", "undef"},
      {"f16", "vecreduce_fadd", "v3f16=20,1,1", "22"},
      {"v1i16", "partial_reduce_sumla", "v1i16=5; v2i8=-1,2; v2i8=255,3", "<-244>"},
      {"i32", "vp_cttz_elts", "v4i1=1,0,1,0; v4i1=0,1,1,1; i32=4", "2"},
      {"i32", "find_last_active", "v4i1=1,0,1,0", "2"},
  });
  expectAll({{"i3", "bitcast", "v3i1=1,0,0", "-4"},
             {"v2i8", "bitcast", "i16=0x0102", "<1, 2>"},
             {"i16", "build_pair", "i8=1; i8=2", "513"}},
            {.bigEndian = true});
  expectAll({{"nxv2i8", "step_vector", "-3", "<0, -3, -6, -9>"},
             {"i64", "vscale", "5", "10"},
             {"nxv1i8", "extract_subvector", "nxv2i8=1,2,3,4; 1", "<3, 4>"},
             {"v1i8", "extract_subvector", "nxv2i8=1,2,3,4; 1", "<2>"},
             {"v2i8", "extract_subvector", "nxv2i8=1,2,3,4; 3", "<poison, poison>"}},
            {.minVScale = 2, .maxVScale = 2});
}

TEST(Pinned, Routines) {
  expectAll({
      {"i32,i32", "libcall<__divdi3(i64 signext in 2, i64 signext in 2) -> i64 signext in 2>",
       "i32=0; i32=-1; i32=2; i32=0", "0x80000000 | -1"},
      {"i64", "libcall<__fixunssfsi(f32) -> i32 zeroext>", "f32=4e9", "0x00000000ee6b2800"},
      {"i32", "libcall<__truncsfhf2(f32) -> f16>", "i32=0x3f800000", "0x????3c00"},
      {"f32", "libcall<__floatsisf(i32 signext) -> f32>", "i64=0xffffffff", "poison"},
      {"i32", "libcall<__gesf2(f32, f32) -> i32 signext>", "f32=nan; f32=0", "-1"},
      {"i32", "libcall<__lesf2(f32, f32) -> i32 signext>", "f32=nan; f32=0", "1"},
      {"f128", "libcall<ceill(f128) -> f128>", "f128=1.25", "2"},
      {"f32", "libcall<ceil(f32) -> f32>", "f32=1.25", "trap"},
  });
}

struct Access {
  const char *body;
  const char *little;
  const char *big;
};

TEST(Pinned, Memory) {
  const std::vector<Access> accesses{
      {"x: i24 = load p; return x", "197121", "66051"},
      {"x: v2i16 = load<sext from v2i8> p; return x", "<1, 2>", "<1, 2>"},
      {"x: v2i4 = load p; return x", "<1, 0>", "<0, 1>"},
      {"store m, p; return", "0x100: 05", "0x100: 0a"},
      {"store Constant:i12<0x123>, p; return", "0x100: 23 01", "0x100: 01 23"},
      {"x: v4i8 = masked_load<expanding> p, undef, m, v; return x", "<1, 8, 2, 6>", "<1, 8, 2, 6>"},
      {"masked_store v, p, undef, m; return", "0x100: 09 | 0x102: 07", "0x100: 09 | 0x102: 07"},
      {"masked_store<compressing> v, p, undef, m; return", "0x100: 09 07", "0x100: 09 07"},
      {"x: v4i8 = experimental_vp_strided_load p, undef, Constant:i64<1>, m, Constant:i32<3>;"
       "return x",
       "<1, poison, 3, poison>", "<1, poison, 3, poison>"},
      {"masked_scatter<signed scaled offset> v, m, p, v, 2; return", "0x10e: 07 | 0x112: 09",
       "0x10e: 07 | 0x112: 09"},
      {"x: v4i8 = transfer_read Constant:i8<7>, p, Constant:i64<0>, Constant:i64<2>,"
       "Constant:i64<2>, Constant:i64<-1>; return x",
       "<7, 1, 3, 7>", "<7, 1, 3, 7>"},
      {"x: i16 = AtomicLoadAdd p, Constant:i16<255>; return x", "513 | 0x100: 00 03",
       "258 | 0x100: 02 01"},
      {"x: i8 = AtomicCmpSwap p, Constant:i8<1>, Constant:i8<9>; return x", "1 | 0x100: 09",
       "1 | 0x100: 09"},
  };
  const RunOptions options{
      .inputs = {{"p", "0x100"}, {"m", "1,0,1,0"}, {"v", "9,8,7,6"}, {"v4i8@0x100", "1,2,3,4"}}};
  for (const Access &access : accesses)
    for (const bool bigEndian : {false, true}) {
      const DataModel model{.bigEndian = bigEndian};
      const llvm::StringRef body = access.body;
      const std::string result =
          body.starts_with("x: ") ? " -> " + body.drop_front(3).split(' ').first.str() : "";
      const Module module =
          parse(function("(p: p0, m: v4i1, v: v4i8)" + result, access.body), model);
      EXPECT_EQ(outcome(module, model, options), bigEndian ? access.big : access.little)
          << access.body;
    }
}

TEST(Run, LoopsAndCallsWithinTheStepLimit) {
  const Module module =
      parse("function @twice(x: i32) -> i32 {\n y: i32 = add x, x\n return y\n}\n" +
                function("(n: i32) -> i32", R"(
      jump loop(n, 1)
    loop(i: i32, power: i32):
      done: i1 = setcc i, 0, seteq
      branch done, end, body
    body:
      next: i32 = call @twice(power)
      j: i32 = sub i, 1
      jump loop(j, next)
    end:
      return power)"),
            {});
  EXPECT_EQ(outcome(module, {}, {.inputs = {{"n", "10"}}}), "1024");
  EXPECT_EQ(outcome(module, {}, {.inputs = {{"n", "-1"}}, .stepLimit = 1000}), "trap");
}

TEST(Run, RefusesInputsThatDoNotFit) {
  const Module module = parse(function("(v: v2i8) -> v2i8", "return v"), {});
  const std::vector<std::pair<Binding, std::string>> cases{
      {{"v", "<255, -128>"}, "<-1, -128>"},
      {{"w", "1"}, "there is no input named 'w'"},
      {{"v", "1,2,3"}, "has 2 lanes, and 3 are given"},
      {{"v", "256"}, "'256' is not a value of type i8"},
      {{"v", "-129"}, "'-129' is not a value of type i8"},
      {{"v", ""}, "'' is not a value of type i8"},
      {{"f32@0", "one"}, "'one' is not a value of type f32"},
      {{"ch@0", "1"}, "is not a type and an address"},
  };
  for (const auto &[binding, expected] : cases) {
    const std::string shown = outcome(module, {}, {.inputs = {binding}});
    EXPECT_NE(shown.find(expected), std::string::npos) << shown;
  }
  EXPECT_EQ(outcome(module, {}, {.vscale = 3}),
            "error: vscale must be a power of two from 1 to 1 on this target");
}

} // namespace
} // namespace lanefit::test
