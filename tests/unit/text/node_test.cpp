// Single node lines: how they are spelled, what they mean, and which are refused.
#include "reading.h"

#include <random>

namespace lanefit::test {
namespace {

std::string inputsText() {
  return headerText() + R"(t0: ch,glue = EntryToken
t1: i64,ch = CopyFromReg t0, Register:i64 %1
t2: v4i32,ch = CopyFromReg t0, Register:v4i32 %2
t3: v4i1,ch = CopyFromReg t0, Register:v4i1 %3
t4: v4f32,ch = CopyFromReg t0, Register:v4f32 %4
t5: i32,ch = CopyFromReg t0, Register:i32 %5
t6: )";
}

/// How a node that uses `inputsText` is written back.
std::string respelled(const std::string &node) {
  return llvm::StringRef(canonical(inputsText() + node)).split("  t6: ").second.rtrim().str();
}

Graph graphOf(const std::string &node) {
  return read(inputsText() + node).functions.at(0).blocks.at(0).graph;
}
Value last(const Graph &graph) { return graph.nodeOf(graph.size() - 1); }

TEST(Node, KeepsItsText) {
  for (const char *node : {
           "v4i32 = add nuw nsw # D:1 t2, t2, a b.c:14:3 @[ main.c:2 ]",
           "v4i32 = vector_shuffle<3,u,7,0> t2, undef:v4i32",
           "v4i1 = vp_setcc t4, t4, setolt:ch, t3, t5",
           "v4f16,ch = strict_fp_round nofpexcept t0, t4, TargetConstant:i64<1>",
           "v4f16 = vp_fptrunc t4, t3, t5",
           "f32 = vp_reduce_fadd ConstantFP:f32<-INF>, t4, t3, t5",
           "f32 = vp_reduce_fadd reassoc ConstantFP:f32<0.1>, t4, t3, t5",
           "v4i32 = sign_extend_inreg t2, ValueType:ch:v4i3",
           "v4i32 = vector_splice t2, t2, Constant:i64<-1>",
           "nxv2i8 = step_vector TargetConstant:i8<-3>",
           "i64 = vscale Constant:i64<16>",
           "i64 = AssertAlign<16> t1",
           "i64 = addrspacecast[3 -> 0] t5",
           "i128 = add Constant:i128<-36893488147419103232>, Constant:i128<1> [rounded]",
           "f16 = fadd ConstantFP:f16<APFloat(15360)>, ConstantFP:f16<APFloat(1)> [rounded]",
           "i64 = add FrameIndex:i64<-1>, FrameIndex:i64<3> [size vscale x 32, align 16]",
           "ch = CopyToReg t0, Register:i32 %9 [part 1 of v3i40, lanes 1..1, bits 32..39, "
           "signext], t5",
           "i64,i64 = libcall<__fixsfti(f32) -> i128 signext in 2> ConstantFP:f32<1.000000e+00>",
           "ch = libcall<__atomic_store_8(i64, i64, i32 signext)> t0, t1, t1, t5",
           "ch = store<(volatile store (s32) into `ptr addrspace(1) undef` + 4, align 2, basealign "
           "16, !tbaa !3, addrspace 1), trunc to v4i8> t0, t2, t1, undef:i64",
           "i32,i64,ch = load<(load (s8) from @\"a, >b\" - 1), sext from i8, <post-inc>> t0, t1, "
           "t1",
           "nxv4i32,ch = load<(load (<vscale x 1 x s128>) from %stack.0)> t0, t1, undef:i64",
           "v4i32,ch = vp_load<(load unknown-size, align 1), zext from v4i8, expanding> t0, t1, "
           "undef:i64, t3, t5",
           "ch = vp_scatter<(store unknown-size, align 4), unsigned scaled offset> t0, t4, t1, t2, "
           "TargetConstant:i64<4>, t3, t5",
           "i32,i1,ch = AtomicCmpSwapWithSuccess<(load store syncscope(\"agent\") acq_rel acquire "
           "(s32) on %ir.p)> t0, t1, t5, t5",
           "ch = store_if<(store (s32))> t0, t5, t1, Constant:i1<-1>",
           "ch,glue = X86ISD::CALL t0, TargetGlobalAddress:i64<ptr @f> + 16 [TF=2], setlt:ch, "
           "ValueType:ch:i8, RegisterMask:Untyped",
           "ch = inlineasm t0, TargetExternalSymbol:i64'mov $1, $0; it's\n\tnop', MDNode:ch<null>",
           "i32 = <<Unknown Node #501>> t5",
           "x86mmx,ch = load<(load (s64))> t0, t1, undef:i64",
       })
    EXPECT_EQ(respelled(node), node);
}

TEST(Node, TakesOtherSpellings) {
  const std::vector<std::pair<const char *, const char *>> cases = {
      {"<4 x i32> = add  t2 ,t2 ; doubled", "v4i32 = add t2, t2"},
      {"V2I32 = build_vector t5, 0xff", "v2i32 = BUILD_VECTOR t5, Constant:i32<255>"},
      {"i32,i1 = addcarry t5, t5, 1", "i32,i1 = uaddo_carry t5, t5, Constant:i1<-1>"},
      {"v4f32 = <<Unknown DAG Node>> t4", "v4f32 = arith_fence t4"},
      {"i32 = add [ORD=3] [ID=7] # D:0 t5, OpaqueConstant:i32<4294967295> # D:0",
       "i32 = add t5, Constant:i32<-1>"},
      {"i1 = setcc t5, 0, setlt", "i1 = setcc t5, Constant:i32<0>, setlt:ch"},
      {"v4i32,ch = load t0, t1", "v4i32,ch = load<(load (s128), align 4)> t0, t1, undef:i64"},
      {"i32,ch = load<volatile, align 1, zext from i16> t0, t1",
       "i32,ch = load<(volatile load (s16), align 1), zext from i16> t0, t1, undef:i64"},
      {"i32,ch = load<(load 4 from %ir.p + 2, align 16)> t0, t1, undef:i64",
       "i32,ch = load<(load (s32) from %ir.p + 2, align 2, basealign 16)> t0, t1, undef:i64"},
      {"ch = store<Volatile ST4[%p(addrspace=1)+8](align=2)> t0, t5, t1, undef:i64",
       "ch = store<(volatile store (s32) into %p + 8, align 2, addrspace 1)> t0, t5, t1, "
       "undef:i64"},
      {"ch = AtomicStore<(store release (s8))> t0, t1, t5",
       "ch = AtomicStore<(store release (s8)), trunc to i8> t0, t5, t1"},
  };
  for (const auto &[given, wanted] : cases)
    EXPECT_EQ(respelled(given), wanted);
}

TEST(Node, CarriesItsMeaning) {
  Graph graph = graphOf("f32 = vp_reduce_fadd 0.0, t4, t3, t5");
  EXPECT_EQ(graph[last(graph)].op, Op::ReduceSeqFAdd);

  graph = graphOf("v4f32,ch = vp_gather<(load unknown-size, align 2)> t0, t1, t2, 8, t3, t5");
  const MemAccess access = graph.access(last(graph));
  EXPECT_EQ(access.type.str(), "v4f32");
  EXPECT_EQ(access.scale, 8U);
  EXPECT_EQ(access.align(), 2U);
  EXPECT_TRUE(access.signedIndex && access.guessedIndex);
  EXPECT_EQ(graph.operands(last(graph)).size(), 5U);
  EXPECT_EQ(graph.source(last(graph)).line, 8U);
  EXPECT_EQ(graph.text(graph.source(last(graph)).name), "t6");
}

TEST(Node, MarksFloatsThatMayBeRounded) {
  const std::vector<std::tuple<std::string, uint64_t, bool>> cases = {
      {"1.500000e+00", 0x3FC00000, false}, {"1.000000e-01", 0x3DCCCCCD, true},
      {"0.1", 0x3DCCCCCD, false},          {"1.677722e+07", 0x4B800002, true},
      {"3.402823e+38", 0x7F7FFFFD, true},  {"nan", 0x7FC00000, true},
      {"-0.000000e+00", 0x80000000, false}};
  for (const auto &[text, bits, rounded] : cases) {
    const Graph graph = graphOf("f32 = ConstantFP<" + text + ">");
    EXPECT_EQ(graph.immediate(last(graph)), bits) << text;
    EXPECT_EQ(has(graph[last(graph)].flags, Flags::Rounded), rounded) << text;
  }
}

TEST(Node, WritesFloatsExactly) {
  std::mt19937_64 random(1); // NOLINT(bugprone-random-generator-seed): the test must repeat.
  for (unsigned trial = 0; trial < 400; ++trial) {
    const bool wide = trial % 2 == 0;
    const uint64_t bits = (random() >> (trial % 5 * 9) << (trial % 7 * 8)) >> (wide ? 0 : 32);
    const std::string node = std::string("t0: ") + (wide ? "f64" : "f32") +
                             " = ConstantFP<APFloat(" + std::to_string(bits) + ")>";
    const Graph graph = read(canonical(node)).functions.at(0).blocks.at(0).graph;
    EXPECT_EQ(graph.immediate(0), bits);
    EXPECT_EQ(graph[0].flags, Flags::None);
  }
}

TEST(Node, IsRefusedWithItsPlace) {
  const std::vector<std::pair<const char *, const char *>> cases = {
      {"i32 = add t5", "8:11: 'add' takes 2 operands, not 1"},
      {"i32 = add t5, t1", "8:11: 'add' needs i32 as operand 1, not i64"},
      {"i32 = add t5, t9", "8:19: 't9' is not defined"},
      {"i32 = add t5, t5:2", "8:19: 't5' has no result 2"},
      {"i32 = add t5, t6", "8:19: 't6' depends on itself"},
      {"i32 = add t5,", "8:18: expected an operand"},
      {"i32 add t5, t5", "8:9: expected '=' after the types, found 'add'"},
      {"ch = FOO t0 t5", "8:14: 't0 t5' is not an operand"},
      {"ch = FOO RegisterMask:Untyped t5", "8:35: expected ',' between operands, found 't5'"},
      {"q7 = add t5, t5", "8:5: 'q7' is not a type that lanefit knows"},
      {"v65537i8 = undef", "8:5: v65537i8 exceeds the limit of 65536 lanes"},
      {"i65537 = undef", "8:5: i65537 exceeds the limit of 65536 bits in an integer"},
      {"i8 = Constant<256>", "8:19: '256' is not a value of type i8"},
      {"i8 = Constant<-129>", "8:19: '-129' is not a value of type i8"},
      {"v4f32 = add t4, t4", "8:13: 'add' needs an integer type as result 0, not v4f32"},
      {"i16 = zero_extend t5", "8:11: 'zero_extend' must widen, but goes from i32 to i16"},
      {"i64 = bitcast t2", "8:11: 'bitcast' must keep the size, but goes from v4i32 to i64"},
      {"v3i32 = BUILD_VECTOR t5, t5", "8:13: 'BUILD_VECTOR' has 2 operands for v3i32"},
      {"v1i64 = BUILD_VECTOR t5",
       "8:13: 'BUILD_VECTOR' needs a lane of v1i64 as operand 0, not i32"},
      {"v2i32 = extract_subvector t2, 3",
       "8:13: 'extract_subvector' places v2i32 at lane 3, outside v4i32"},
      {"v2i32 = extract_subvector t2, t1",
       "8:35: expected a constant of at most 64 bits, found 't1'"},
      {"v2i32 = vector_shuffle<0,8> t2, t2",
       "8:13: 'vector_shuffle' picks a lane that its operands do not have"},
      {"i1 = setcc t5, t5, setolt:ch", "8:10: 'setcc' cannot compare i32 with setolt"},
      {"i32 = vp_add t5, t5, t5, t5", "8:11: 'vp_add' works on vectors, not on i32"},
      {"i32 = smulfix t5, t5, 33", "8:11: 'smulfix' has a scale above its width"},
      {"i32,ch = load<zext from i64> t0, t1", "8:14: 'load' cannot hold i32 in memory as i64"},
      {"i32,ch = load<align 3> t0, t1",
       "8:25: expected an alignment that is a power of two, found '3'"},
      {"i32,ch = load<aligned> t0, t1", "8:19: 'aligned' is not a detail of a memory access"},
      {"i32,ch = load<(load (s32) t0, t1", "8:18: this bracket is never closed"},
      {"i32 = libcall<f(i64) -> i32> t5",
       "8:11: 'libcall' has operands that do not fit its routine"},
      {"ch = FOO t0:1, t0:1", "8:10: glue can have only one user"},
  };
  for (const auto &[node, message] : cases)
    EXPECT_EQ(fault(inputsText() + node), message);
}

} // namespace
} // namespace lanefit::test
