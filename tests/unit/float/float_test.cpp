// The float rules on targets that force each fallback, and the routines that they name.
#include "lanefit/check.h"
#include "lanefit/legalize.h"
#include "lanefit/text.h"

#include "llvm/ADT/StringExtras.h"

#include <gtest/gtest.h>

namespace lanefit {
namespace {

/// Integers only, and no library.
constexpr std::string_view Bare = R"({"version": 1, "extends": "riscv32-im", "name": "bare",
                                      "routines": {"*": null}})";
/// No library, but f32 through which strict nodes can round and raise.
constexpr std::string_view Single = R"({"version": 1, "extends": "riscv32-im", "name": "single",
                                        "legal": ["i32", "i64", "f32"], "routines": {"*": null}})";

/// Scalable vectors of integers only, so that every witness is a scalar.
constexpr std::string_view Lanes = R"({"version": 1, "extends": "riscv64-v", "name": "lanes",
    "legal": ["i64", "f32", "nxv2{i1,i8,i32,i64}"], "vscale": {"min": 1, "max": 2}})";

/// One node between registers, and what is expected of it.
struct Case {
  std::string_view target; ///< A name, or JSON.
  std::string op;
  std::string result;
  std::vector<std::string> operands; ///< Types, or immediates such as `setolt:ch`.
  std::string expected{};            ///< The routines that it calls, or words of its refusal.
};

std::string dumpOf(const Case &c) {
  const bool strict = c.op.starts_with("strict_");
  std::string text = "t0: ch,glue = EntryToken\n";
  std::string operands = strict ? ", t0" : "";
  for (size_t i = 0; i < c.operands.size(); ++i) {
    const std::string &operand = c.operands[i];
    const std::string number = std::to_string(i + 1);
    const bool isType = operand.find(':') == std::string::npos;
    if (isType)
      text += llvm::join_items("", "t", number, ": ", operand,
                               ",ch = CopyFromReg t0, Register:", operand, " %", number, "\n");
    operands += ", " + (isType ? "t" + number : operand);
  }
  text += "t8: " + c.result + (strict ? ",ch = " : " = ") + c.op + operands.substr(1) + "\n";
  return text + "t9: ch = CopyToReg " + (strict ? "t8:1" : "t0") + ", Register:" + c.result +
         " %0, t8\n";
}

/// Legalizes and checks a case. Gives the routines that it calls, or the error.
std::string outcomeOf(const Case &c) {
  const Target target =
      llvm::cantFail(c.target.starts_with("{") ? Target::parse(c.target) : Target::load(c.target));
  const Module input = llvm::cantFail(readModule(dumpOf(c), target.model()));
  llvm::Expected<Function> output = Legalizer(target).run(input.functions[0]);
  if (!output)
    return llvm::toString(output.takeError());
  const CheckResult checked = check(input.functions[0], *output, target.model(), {.trials = 200});
  EXPECT_EQ(checked.verdict, Verdict::Pass)
      << dumpOf(c) << checked.reason << checked.counterexample;

  std::vector<std::string> routines;
  const Graph &graph = output->blocks[0].graph;
  for (Value node = 0; node < graph.size(); node = graph.next(node))
    if (graph[node].op == Op::Libcall)
      routines.push_back(graph.callee(node).name);
  return llvm::join(routines, " ");
}

void expectRoutines(const std::vector<Case> &cases) {
  for (const Case &c : cases)
    EXPECT_EQ(outcomeOf(c), c.expected) << dumpOf(c);
}

TEST(Float, InlineArithmeticIsRightInEveryFormat) {
  const std::vector<std::pair<std::string, size_t>> arities{
      {"fadd", 2},     {"fsub", 2},  {"fmul", 2},   {"fdiv", 2},  {"fma", 3},
      {"fminimum", 2}, {"fsqrt", 1}, {"ffloor", 1}, {"frint", 1}, {"fround", 1}};
  for (const std::string type : {"f16", "bf16", "f64", "f80", "f128"})
    for (const auto &[op, arity] : arities)
      expectRoutines({{Bare, op, type, std::vector(arity, type)},
                      {Single, "strict_" + op, type, std::vector(arity, type)}});
}

TEST(Float, InlineConversionsTakeAnyWidth) {
  for (const std::string real : {"f16", "bf16", "f64", "f80"})
    for (const std::string whole : {"i8", "i33", "i64", "i200"})
      expectRoutines({{Bare, "sint_to_fp", real, {whole}},
                      {Bare, "fp_to_uint", whole, {real}},
                      {Bare, "fp_to_sint_sat", whole, {real, "ValueType:ch:" + whole}},
                      {Single, "strict_uint_to_fp", real, {whole}},
                      {Single, "strict_fp_to_sint", whole, {real}}});
}

TEST(Float, ScalarWitnessesServeScalableVectors) {
  expectRoutines({{Lanes, "strict_fsub", "nxv2f32", {"nxv2f32", "nxv2f32"}},
                  {Lanes, "strict_fnearbyint", "nxv2f64", {"nxv2f64"}},
                  {Lanes, "strict_fp_round", "nxv2bf16", {"nxv2f64", "TargetConstant:i64<0>"}}});
}

TEST(Float, CallsOnlyRoutinesThatExist) {
  expectRoutines({
      {"riscv32-im",
       "fadd",
       "f16",
       {"f16", "f16"},
       "__extendhfsf2 __extendhfsf2 __addsf3 __truncsfhf2"},
      {"riscv32-im", "fp_round", "f16", {"f64", "TargetConstant:i32<0>"}, "__truncdfhf2"},
      {"riscv32-im", "setcc", "i1", {"f64", "f64", "setult:ch"}, "__gedf2"},
      {"riscv32-im", "lround", "i64", {"f32"}, "llroundf"},
      {"riscv32-im", "fsin", "f128", {"f128"}, "sinl"},
      {"riscv32-im", "fp_to_sint", "i64", {"f32"}, "__fixsfdi"},
      {"riscv32-im", "fp_to_sint", "i128", {"f32"}, ""},
      {"riscv64-v", "fp_to_sint", "i128", {"f32"}, "__fixsfti"},
      {"riscv64-v", "fmul", "f80", {"f80", "f80"}, ""},
      {"x86-sse2", "uint_to_fp", "f80", {"i128"}, "__floatuntixf"},
      {"x86-sse2-exact", "fp_round", "f16", {"f80", "TargetConstant:i32<0>"}, "__truncxfhf2"},
      {"x86-sse2-exact", "fp_round", "bf16", {"f80", "TargetConstant:i32<0>"}, "__truncsfbf2"},
      {"amdgpu-gfx900", "fsin", "f128", {"f128"}, "sinf128"},
      {"dsp64", "fadd", "f128", {"f128", "f128"}, ""},
  });
}

TEST(Float, BytesConvertInline) {
  for (const std::string byte : {"f8E4M3FN", "f8E5M2"})
    for (const std::string wide : {"f16", "bf16", "f32", "f64", "f80"})
      for (const std::string_view target : {Bare, Single})
        expectRoutines({{target, "fp_extend", wide, {byte}},
                        {target, "fp_round", byte, {wide, "TargetConstant:i32<0>"}}});
  expectRoutines({{"x86-sse2", "fmad", "f8E5M2", {"f8E5M2", "f8E5M2", "f8E5M2"}},
                  {"x86-avx2", "fmul", "v6f8E4M3FN", {"v6f8E4M3FN", "v6f8E4M3FN"}},
                  {Single, "strict_fp_round", "f8E4M3FN", {"f32", "TargetConstant:i32<0>"}}});
}

TEST(Float, PairsOfDoublesCallLibgcc) {
  constexpr std::string_view Power = R"({"version": 1, "legal": ["i32", "i64", "f32", "f64"],
      "c": {"longDouble": "ppcf128"}, "operations": [{"has": "*"}]})";
  expectRoutines({{Power, "fdiv", "ppcf128", {"ppcf128", "ppcf128"}, "__gcc_qdiv"},
                  {Power, "fsqrt", "ppcf128", {"ppcf128"}, "sqrtl"},
                  {Power, "fpowi", "ppcf128", {"ppcf128", "i32"}, "__powitf2"},
                  {Power, "frem", "f128", {"f128", "f128"}, "fmodf128"},
                  {Power, "fadd", "f128", {"f128", "f128"}},
                  {Power, "sint_to_fp", "ppcf128", {"i64"}, "__gcc_qadd"},
                  {Power, "fp_to_sint", "i32", {"ppcf128"}},
                  {Power, "fp_round", "f32", {"ppcf128", "TargetConstant:i32<0>"}},
                  {Power, "setcc", "i1", {"ppcf128", "ppcf128", "setult:ch"}}});
}

TEST(Float, FollowsTheAbiOfComparisons) {
  constexpr std::string_view Arm = R"({"version": 1, "extends": "riscv32-im",
      "routines": {"__aeabi_*cmp*": true}})";
  const auto compares = [&](const std::string &type, const std::string &cond,
                            const std::string &routines) {
    return Case{Arm, "setcc", "i1", {type, type, cond + ":ch"}, routines};
  };
  expectRoutines(
      {compares("f32", "setolt", "__aeabi_fcmplt"), compares("f64", "setuge", "__aeabi_dcmplt"),
       compares("f64", "setune", "__aeabi_dcmpeq"), compares("f32", "setne", "__aeabi_fcmpeq"),
       compares("f32", "seto", "__aeabi_fcmpun"),
       compares("f32", "setone", "__aeabi_fcmpun __aeabi_fcmpeq"),
       compares("f128", "setolt", "__lttf2")});
  constexpr std::string_view Avr = R"({"version": 1, "legal": ["i8", "i16"],
      "pointerBits": {"0": 16}, "c": {"intBits": 16, "compareBits": 8}})";
  expectRoutines({{Avr, "setcc", "i1", {"f32", "f32", "setolt:ch"}, "__ltsf2"}});
}

TEST(Float, CallsARoutineOnlyForLiveLanes) {
  expectRoutines({{"dsp64", "fsin", "v3f32", {"v3f32"}, "sinf sinf sinf"},
                  {"x86-sse2-exact", "strict_fsin", "v3f32", {"v3f32"}, "sinf sinf sinf"},
                  {"aarch64-neon-exact", "fsin", "v3f16", {"v3f16"}, "sinf sinf sinf"}});
}

TEST(Float, RefusesWhatItCannotExpand) {
  const std::vector<Case> cases{
      {Bare, "fsin", "f32", {"f32"}, "no library routine"},
      {Bare, "strict_fadd", "f32", {"f32", "f32"}, "rounding mode"},
      {"aarch64-sve", "fsin", "nxv2f80", {"nxv2f80"}, "no library routine"},
  };
  for (const Case &c : cases)
    EXPECT_NE(outcomeOf(c).find(c.expected), std::string::npos) << dumpOf(c);
}

} // namespace
} // namespace lanefit
