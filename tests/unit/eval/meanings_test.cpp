// Meanings of foreign nodes, and what the checker makes of nodes that have none.
#include "dag/meanings/meanings.h"
#include "tests/unit/eval/pairs.h"

namespace lanefit::test {
namespace {

DataModel modelWith(llvm::StringRef text) {
  auto meanings = std::make_shared<Meanings>();
  llvm::cantFail(meanings->read(text));
  return {.meanings = std::move(meanings)};
}

std::string filled(const std::string &line) {
  llvm::Expected<std::string> text = fillIn(line, {{"T", "nxv4f32"}, {"n", "3"}});
  return text ? *text : toString(text.takeError());
}

TEST(Meanings, TemplatesComputeTypesNumbersAndLists) {
  EXPECT_EQ(filled("T T.int.wide T.half.element T.twice.i8 T.size Tn"),
            "nxv4f32 nxv4i64 f32 nxv8i8 128 Tn\n");
  EXPECT_EQ(filled("{1 << n + 1} {7 - n - 1} {n >= 3 && !0 ? -1 : 2} {pick(n - 2, 5, 6)}"),
            "16 3 -1 6\n");
  EXPECT_EQ(filled("<{for i < n: {i ^ 1}}> {if n == 2: a}{if n != 2: b}"), "<1, 0, 3> b\n");
  EXPECT_EQ(filled("for i < 2: x{i}: i8"), "x0: i8\nx1: i8\n");
  EXPECT_EQ(filled("{n +}"), "'n +' is not a number");
  EXPECT_EQ(filled("for i < 1 << 40: x"), "its text grows too long");
  EXPECT_NE(filled("{" + std::string(100000, '(') + "}").find("not a number"), std::string::npos);
}

TEST(Meanings, AFaultInAHeaderNamesItsLine) {
  for (const char *text : {"\nmeaning A(x) -> T {\n}", "\nmeaning<OP> A(x: T) {\n}",
                           "\nmeaning A(x: T) {", "\nfunction @f() {\n}"})
    EXPECT_EQ(toString(Meanings().read(text)).find("line 2 of the meanings"), 0U) << text;
}

TEST(Meanings, AHostsNodeIsHeldToItsMeaning) {
  const DataModel model = modelWith(R"(
    meaning<OP> DSP::AVG<avgflooru>, DSP::MAX<umax>(a: T, b: T) -> T {
      r: T = OP a, b
      return r
    }
    meaning DSP::GET(p: P, #offset) -> T if offset < 16 {
      at: P = ptradd p, offset
      r: T = load<align 1> at
      return r
    }
    meaning DSP::LOOP(a: T) -> T {
      r: T = DSP::LOOP a
      return r
    })");
  const char *two = "(x: v3i8, y: v3i8) -> v3i8";
  const char *average = "r: v3i8 = DSP::AVG x, y; return r";
  const char *pointer = "(p: p0) -> i16";
  const char *load = "q: p0 = ptradd p, 2; r: i16 = load<align 1> q; return r";
  expectAll({{two, average, "r: v3i8 = avgflooru y, x; return r", Pass},
             {two, average, "r: v3i8 = avgceilu y, x; return r", Fault},
             {two, average, "r: v3i8 = DSP::MAX y, x; return r", Fault},
             {two, average, "r: v3i8 = DSP::LOOP x; return r", Undecided, "never ends"},
             {pointer, load, "r: i16,ch = DSP::GET p, Constant:i8<2>; return r", Pass},
             {pointer, load, "r: i16,ch = DSP::GET p, Constant:i8<3>; return r", Fault},
             {pointer, load, "r: i16,ch = DSP::GET p, Constant:i8<16>; return r", Undecided}},
            model);
}

TEST(Meanings, TakeWideConstantsAndResultsInParentheses) {
  const DataModel model = modelWith(R"(
    meaning DSP::ADDI(a: T, #n) -> (T, T) {
      r: T = add a, n
      return r, a
    })");
  expectAll({{"(x: i128) -> i128",
              "r: i128,i128 = DSP::ADDI x, Constant:i128<18446744073709551617>; return r",
              "r: i128 = add x, 18446744073709551617; return r", Pass}},
            model);
}

TEST(Meanings, LanesLieInARegisterLowFirstInEitherByteOrder) {
  for (const bool bigEndian : {false, true})
    expectAll({{"(x: v2i32) -> i16",
                "y: v4i16 = AArch64ISD::NVCAST x; r: i16 = extract_vector_elt y, 2; return r",
                "y: i32 = extract_vector_elt x, 1; r: i16 = truncate y; return r", Pass},
               {"() -> v2i64", "r: v2i64 = AArch64ISD::MOVIedit Constant:i32<3>; return r",
                "r: v2i64 = splat_vector 0xffff; return r", Pass},
               {"(x: i32, y: i32) -> i32",
                "r: i32 = AMDGPUISD::PERM x, y, Constant:i32<0x0c0c0c04>; return r",
                "r: i32 = and x, 255; return r", Pass}},
              {.bigEndian = bigEndian});
}

TEST(Meanings, ARiscVMaskOfAnotherTypeCountsByItsFirstLanes) {
  const char *signature = "(x: nxv2i32, s: nxv2i32, m: nxv4i1) -> i32";
  const char *before =
      "t: nxv2i32 = RISCVISD::VECREDUCE_ADD_VL s, x, s, m, Constant:i64<2>, Constant:i64<1>; "
      "r: i32 = extract_vector_elt t, 0; return r";
  const auto sumUnder = [](const std::string &firstLane) {
    return "on: nxv2i1 = extract_subvector m, " + firstLane +
           "; a: i32 = extract_vector_elt s, 0; "
           "r: i32 = vp_reduce_add a, x, on, Constant:i64<2>; return r";
  };
  expectAll({{signature, before, sumUnder("0").c_str(), Pass},
             {signature, before, sumUnder("2").c_str(), Fault}},
            {.maxVScale = 2});
}

TEST(Unknowns, HideOnlyWhatDependsOnThem) {
  const char *signature = "(p: p0, x: i32) -> i32";
  const char *before = "store x, p; r: i32 = add x, 1; return r";
  const char *inRegister = "u: i32 = My::F x; store x, p; return u";
  expectAll(
      {{signature, before, inRegister, Undecided, "only the second graph has it"},
       {signature, before, "u: i32 = My::F x; store Constant:i32<1>, p; return u", Fault},
       {signature, before, "u: i32 = My::F x; store u, p; return x", Fault, "result"},
       {signature, before, "u: i32 = My::F x; store u, p; r: i32 = load p; return r", Undecided},
       {signature, before, "c: ch = My::STORE x, p; r: i32 = add x, 1; return r", Undecided}});
}

CheckResult byLLVM(const char *signature, const char *before, const char *after) {
  return checkPair({signature, before, after, Pass}, {}, {.byLLVM = true});
}

TEST(ByLLVM, PoisonIsReportedApartFromWrongValues) {
  const char *one = "(x: i8) -> i8";
  const char *sum = "r: i8 = add x, 1; return r";
  const CheckResult lax = byLLVM(one, sum, "r: i8 = add nsw x, 1; return r");
  EXPECT_EQ(lax.verdict, Pass);
  EXPECT_NE(lax.poison.find("poison after"), std::string::npos);
  EXPECT_EQ(byLLVM(one, sum, "r: i8 = add nsw x, 2; return r").verdict, Fault);
  const CheckResult open = byLLVM("(x: f32) -> i8", "r: i8 = fp_to_sint_sat x, i8; return r",
                                  "r: i8 = fp_to_sint x; return r");
  EXPECT_EQ(open.verdict, Pass);
  EXPECT_NE(open.poison, "");
}

TEST(ByLLVM, AVolatileLoadFromAnUnknownAddressIsNotLost) {
  const char *signature = "(p: p0) -> i32";
  const char *before = "r: i32 = load<volatile> p; return r";
  EXPECT_EQ(byLLVM(signature, before, "q: p0 = My::ADDRESS p; r: i32 = load<volatile> q; return r")
                .verdict,
            Verdict::Undecided);
  EXPECT_EQ(byLLVM(signature, before, "q: p0 = My::ADDRESS p; r: i32 = load q; return r").verdict,
            Fault);
}

TEST(ByLLVM, RoundingMayLeaveANaNSignallingButNotMakeItInfinite) {
  const auto cut = [](const std::string &bits) {
    const std::string before =
        "s: f32 = bitcast Constant:i32<" + bits + ">; r: bf16 = fp_round s, 0; return r";
    const std::string after = "r: bf16 = bitcast Constant:i16<" + bits.substr(0, 6) + ">; return r";
    return byLLVM("() -> bf16", before.c_str(), after.c_str()).verdict;
  };
  EXPECT_EQ(cut("0x7fa00000"), Pass);
  EXPECT_EQ(cut("0x7f800001"), Fault);
}

TEST(Check, AStrictNodeQuietsASignallingNaN) {
  const char *before =
      "s: bf16 = bitcast Constant:i16<0x7fa0>; r: f32 = strict_fp_extend s; return r";
  const std::string raises =
      "s: f32 = bitcast Constant:i32<0x7fa00000>; q: f32 = strict_fmul s, 1.0; ";
  expectAll({{"() -> f32", before, (raises + "return q").c_str(), Pass},
             {"() -> f32", before, (raises + "return s").c_str(), Fault}});
}

TEST(ByLLVM, ASignallingNaNMayCountAsAQuietOne) {
  const char *one = "(x: f32) -> f32";
  const std::string start = "s: f32 = bitcast Constant:i32<0x7fa00000>; ";
  const std::string before = start + "r: f32 = fmaxnum s, 1.0; return r";
  EXPECT_EQ(byLLVM(one, before.c_str(), "return 1.0").verdict, Pass);
  EXPECT_EQ(byLLVM(one, before.c_str(), before.c_str()).verdict, Pass);
  EXPECT_EQ(byLLVM(one, before.c_str(), "return 0.0").verdict, Fault);
  expectAll({{one, before.c_str(), "return 1.0", Fault}});
}

TEST(ByLLVM, AMaskThatKeepsOnlyItsSignDiffersInPoison) {
  const auto select = [](const char *mask) {
    const std::string choice = "; r: v4i32 = vselect m, x, 7; return r";
    return checkPair({"(x: v4i32) -> v4i32", ("m: v4i32 = sra x, 31" + choice).c_str(),
                      (mask + choice).c_str(), Pass},
                     {.vectorBooleans = Fill::Sign}, {.byLLVM = true});
  };
  const CheckResult sign = select("m: v4i32 = and x, -2");
  EXPECT_EQ(sign.verdict, Pass);
  EXPECT_NE(sign.poison, "");
  EXPECT_EQ(select("m: v4i32 = srl x, 31").verdict, Fault);
}

TEST(ByLLVM, AnUnknownLoadMayExplainARead) {
  const char *signature = "(p: p0) -> i32";
  const char *loads = "r: i32 = load p; return r";
  const CheckResult result =
      byLLVM(signature, "u: i32,ch = My::LOAD<(load (s32))> p; return u", loads);
  EXPECT_EQ(result.verdict, Undecided) << result.reason;
  EXPECT_EQ(byLLVM(signature, "u: i32 = My::F p; return u", loads).verdict, Fault);
}

TEST(ByLLVM, FactsOfAccessesCount) {
  const char *two = "(p: p0, q: p0) -> i32";
  const char *forwarded = "store Constant:i32<1>, p; store Constant:i32<2>, q; return 1";
  const auto reloaded = [](const std::string &facts) {
    return "store<!access 1> Constant:i32<1>, p; store<!access 2" + facts +
           "> Constant:i32<2>, q; r: i32 = load p; return r";
  };
  EXPECT_EQ(byLLVM(two, reloaded("").c_str(), forwarded).verdict, Fault);
  EXPECT_EQ(byLLVM(two, reloaded(", !apart 0x2").c_str(), forwarded).verdict, Pass);

  const char *masked = "r: i32 = load p; m: i32 = and r, 15; return m";
  EXPECT_EQ(byLLVM(two, "r: i32 = load<!within 3 13> p; return r", masked).verdict, Pass);
  EXPECT_EQ(byLLVM(two, "r: i32 = load<!within 3 14> p; return r", masked).verdict, Fault);
  EXPECT_EQ(byLLVM(two, "r: i32 = load p; return r", "r: i32 = load<align 8> p; return r").verdict,
            Fault);
}

TEST(ByLLVM, OnlyFlagsAllowAFusedStep) {
  const char *three = "(a: f32, b: f32, c: f32) -> f32";
  const char *loose = "m: f32 = fmul contract a, b; r: f32 = fadd contract m, c; return r";
  const char *fused = "r: f32 = fma a, b, c; return r";
  EXPECT_EQ(byLLVM(three, loose, fused).verdict, Pass);
  EXPECT_EQ(byLLVM(three, loose, "r: f32 = fma a, c, b; return r").verdict, Fault);
  EXPECT_EQ(byLLVM(three, "m: f32 = fmul a, b; r: f32 = fadd m, c; return r", fused).verdict,
            Fault);
}

TEST(Dumps, ABranchCountsByWhereItLeads) {
  const auto branch = [](const std::string &cond, const std::string &to, const std::string &other) {
    return "t0: ch,glue = EntryToken\nt1: i32,ch = CopyFromReg t0, Register:i32 %0\n"
           "t2: i1 = setcc t1, Constant:i32<5>, " +
           cond + "\nt3: ch = brcond t0, t2, BasicBlock:ch<" + to +
           ">\nt4: ch = br t3, BasicBlock:ch<" + other + ">\n";
  };
  const std::string before = branch("seteq", "a 0x10", "b 0x20");
  EXPECT_EQ(checkTexts(before, branch("setne", "b 0x20", "a 0x10"), {}, {}).verdict, Pass);
  EXPECT_EQ(checkTexts(before, branch("seteq", "b 0x20", "a 0x10"), {}, {}).verdict, Fault);
}

} // namespace
} // namespace lanefit::test
