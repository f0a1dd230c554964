// Pairs of functions, and what the checker must say of each.
#include "pairs.h"

namespace lanefit::test {
namespace {

TEST(Check, GenericOpaqueNodesInParts) {
  const char *counter = "e: ch,glue = EntryToken; n: i64,ch = ReadCycleCounter e; return n:1, n";
  const char *frame = "f: i64 = FRAMEADDR d; return f";
  const char *map = "e: ch,glue = EntryToken; c: ch = stackmap e, d; return c";
  expectAll({
      {"() -> i64", counter,
       "e: ch,glue = EntryToken; n: i32,i32,ch = ReadCycleCounter e;"
       "r: i64 = build_pair n, n:1; return n:2, r",
       Pass},
      {"() -> i64", counter,
       "e: ch,glue = EntryToken; n: i32,i32,ch = ReadCycleCounter e;"
       "r: i64 = build_pair n:1, n; return n:2, r",
       Fault},
      {"(d: i8) -> i64", frame, "w: i32 = zero_extend d; f: i64 = FRAMEADDR w; return f", Pass},
      {"(d: i8) -> i64", frame, "w: i32 = any_extend d; f: i64 = FRAMEADDR w; return f", Fault},
      {"(d: i8)", map,
       "e: ch,glue = EntryToken; w: i32 = any_extend d; c: ch = stackmap e, w; return c", Pass},
      {"(d: i8)", map,
       "e: ch,glue = EntryToken; w: i4 = truncate d; c: ch = stackmap e, w; return c", Fault},
  });
}

TEST(Check, ANameThatIsUsedAsAValueHasOne) {
  const char *global = "return TargetGlobalAddress:i64<ptr @a>";
  const char *external = "return TargetExternalSymbol:i64'a'";
  const char *reg = "return Register:i64 $x4";
  expectAll({
      {"() -> i64", global, "return GlobalAddress:i64<ptr @a>", Pass},
      {"() -> i64", global, "return TargetGlobalAddress:i64<ptr @b>", Fault},
      {"() -> i64", global, "return 0", Fault},
      {"() -> i64", external, "return ExternalSymbol:i64'a'", Pass},
      {"() -> i64", external, "return TargetExternalSymbol:i64'b'", Fault},
      {"() -> i64", reg,
       "e: ch,glue = EntryToken; x: i64,ch = CopyFromReg e, Register:i64 $x4; return x:1, x", Pass},
      {"() -> i64", reg, "return Register:i64 $x5", Fault},
      {"() -> i64", reg, "return 0", Fault},
  });
}

TEST(Check, ARegisterThatOnlyTheSecondGraphReadsIsNotTakenForZero) {
  const auto verdict = [](const std::string &sum, const CheckOptions &options) {
    const std::string after = "r: i64 = add " + sum + "; return r";
    return name(checkPair({"(x: i64) -> i64", "return x", after.c_str()}, {}, options).verdict);
  };
  EXPECT_EQ(verdict("x, Register:i64 $x5", {}), "undecided");
  EXPECT_EQ(verdict("x, Register:i64 $x5", {.strict = true}), "counterexample");
  EXPECT_EQ(verdict("1, Register:i64 $x5", {}), "counterexample");
  EXPECT_EQ(verdict("x, Register:i64 $xzr", {.strict = true}), "pass");
  EXPECT_EQ(verdict("x, Register:i64 $x0", {.byLLVM = true}), "pass");
}

TEST(Check, Values) {
  const char *bytes = "(a: i8, b: i8) -> i8";
  const char *divide = "r: i8 = udiv a, b; return r";
  expectAll({
      {bytes, divide,
       "x: i32 = zero_extend a; y: i32 = zero_extend b; q: i32 = udiv x, y; r: i8 = truncate q;"
       "return r",
       Pass},
      {bytes, divide,
       "x: i32 = any_extend a; y: i32 = zero_extend b; q: i32 = udiv x, y; r: i8 = truncate q;"
       "return r",
       Fault, "result is"},
      {bytes, "r: i8 = add nsw a, b; return r", "r: i8 = add a, b; return r", Pass},
      {bytes, "r: i8 = add a, b; return r", "r: i8 = add nsw a, b; return r", Fault,
       "poison after"},
      {bytes, "return a", "q: i8 = udiv a, b; r: i8 = select Constant:i1<1>, a, q; return r", Fault,
       "the divisor is zero"},
      {bytes, "return undef", "return a", Pass},
      {"()", "return", "return", Pass},
      {bytes, "r: i8 = shl a, 8; return r", "return a", Undecided, "no run had a defined bit"},
      {bytes, "r: i8 = udiv a, 0; return r", "return a", Undecided, "the divisor is zero"},
      {"(a: i64) -> i1", "r: i1 = setcc a, 0x123456789, setult; return r",
       "r: i1 = setcc a, 0x123456789, setule; return r", Fault},
      {"(c: i1, a: v2i8) -> v2i8", "r: v2i8 = select c, a, 0; return r",
       "w: i8 = zero_extend c; m: v2i8 = splat_vector w; r: v2i8 = vselect m, a, 0; return r",
       Fault, "poison after"},
  });
}

TEST(Check, Floats) {
  const char *vector = "(v: v4f32) -> f32";
  const char *ordered = "r: f32 = vecreduce_seq_fadd ConstantFP:f32<-0.0>, v; return r";
  const char *unordered = "r: f32 = vecreduce_fadd v; return r";
  const char *scalars = "(a: f32, b: f32) -> f32";
  expectAll({
      {"(a: f64) -> f16", "r: f16 = fp_round a; return r",
       "m: f32 = fp_round a; r: f16 = fp_round m; return r", Fault},
      {vector, unordered, ordered, Pass},
      {vector, ordered, unordered, Fault},
      {vector, unordered, "r: f32 = vecreduce_seq_fadd ConstantFP:f32<1.0>, v; return r", Fault},
      {scalars, "r: f32 = fminnum a, b; return r", "r: f32 = fminnum_ieee b, a; return r", Pass},
      // A signalling NaN makes the first a NaN, and the second its other operand.
      {scalars, "r: f32 = fminnum a, b; return r", "r: f32 = fminimumnum b, a; return r", Fault},
      {scalars, "r: f32 = fminimum a, b; return r", "r: f32 = fminnum a, b; return r", Fault},
      {scalars, "r: f32 = fsin a; return r", "r: f32 = libcall<sinf(f32) -> f32> a; return r",
       Pass},
      {scalars, "r: f32 = fsin a; return r", "r: f32 = libcall<sin(f32) -> f32> a; return r", Fault,
       "takes f64"},
      {scalars, "r: f32 = fsin a; return r", "r: f32 = libcall<sine(f32) -> f32> a; return r",
       Undecided, "no routine"},
      {scalars, "r: f32 = strict_fadd a, b; return a", "return a", Fault, "raised only before"},
      {scalars, "return a", "r: f32 = strict_fadd a, b; return a", Fault, "raised only after"},
      {scalars, "r: f32 = strict_fadd a, b; return r",
       "s: f32 = strict_fadd a, b; r: f32 = fadd a, b; return r", Fault, "result is"},
  });
}

TEST(Check, Memory) {
  const char *pointers = "(p: p0, q: p0) -> i8";
  const char *wide = "x: i32 = load<align 1> p; r: i8 = truncate x; return r";
  const char *swap =
      "e: ch = EntryToken; x: i8,ch = load e, p; s: ch = store x:1, Constant:i8<7>, q;"
      "return s, x";
  const char *plain = "r: i8 = load p; return r";
  expectAll({
      {pointers, "r: i8 = load<align 4> p; return r", wide, Pass},
      {pointers, "r: i8 = load<align 2> p; return r", wide, Fault, "might fault"},
      {pointers, plain, "r: i8 = load<align 2> p; return r", Fault, "overstated"},
      {pointers, plain, "r: i8 = load p; store r, p; return r", Fault, "not written before"},
      {pointers, "r: i8 = load<volatile> p; return r", plain, Fault, "volatile"},
      {pointers, "r: i8 = AtomicLoad p; return r", plain, Fault, "torn or lost"},
      {pointers, "r: i8 = AtomicLoad p; return r", "r: i8 = AtomicLoad<acquire> p; return r", Fault,
       "weaker"},
      {pointers, swap,
       "e: ch = EntryToken; x: i8,ch = load e, p; s: ch = store e, Constant:i8<7>, q; return s, x",
       Fault, "result is"},
      {pointers, plain,
       "x: i8 = load p; store x, FrameIndex:p0<0> [size 1, align 1];"
       "r: i8 = load FrameIndex:p0<0> [size 1, align 1]; return r",
       Pass},
      {pointers, plain,
       "r: i8 = load p; store<align 1> Constant:i16<0>, FrameIndex:p0<0> [size 1, align 1]; return "
       "r",
       Fault, "leaves a stack slot"},
  });
  expectAll({{pointers, wide, wide, Fault, "the target needs an alignment of 4"}},
            {.scalarAlign = 8});
}

TEST(Check, CallsAndParts) {
  const char *one = "(a: i32, p: p0) -> i32";
  const char *storeAndCall = "store a, p; r: i32 = call @g(a); return r";
  const char *narrow = "(a: i8) -> (i8 signext)";
  const char *held = "(a: i32 [part 0 of i8, bits 0..7]) -> (i32 [part 0 of i8, signext])";
  expectAll({
      {one, storeAndCall, storeAndCall, Pass},
      {one, storeAndCall, "store a, p; r: i32 = call @g(1); return r", Fault, "the call of g"},
      {one, storeAndCall, "r: i32 = call @g(a); store a, p; return r", Fault, "not stored"},
      {one, "r: i32 = call @g(a); return a", "return a", Fault, "no longer happens"},
      {narrow, "return a", "r: i32 = sign_extend_inreg a, i8; return r", Pass, "", held},
      {narrow, "return a", "return a", Fault, "poison after", held},
      {narrow, "return a", "return a", Fault, "extension that it demands",
       "(a: i32 [part 0 of i8]) -> (i32 [part 0 of i8])"},
      {narrow, "return a", "return a", Undecided, "different types", "(a: i16) -> i16"},
  });
}

TEST(Check, LoopsAndLimits) {
  const auto loop = [](const std::string &step) {
    return "jump loop(p, n, 0); loop(at: p0, left: i32, sum: i32):; x: i32 = load<align 4> at;"
           "total: i32 = add sum, x; next: p0 = ptradd at, " +
           step +
           "; rest: i32 = sub left, 1;"
           "more: i1 = setcc rest, 0, setgt; branch more, loop(next, rest, total), end; end:; "
           "return total";
  };
  const char *signature = "(p: p0, n: i32) -> i32";
  expectAll({{signature, loop("4").c_str(), loop("4").c_str(), Pass},
             {signature, loop("4").c_str(), loop("0").c_str(), Fault},
             {"()", "jump spin; spin:; jump spin", "return", Undecided, "steps"},
             {"(a: v65536i65536) -> v65536i65536", "return a", "return a", Undecided, "256 MiB"}});
}

TEST(Check, TriesFullLengthsAndMasksTogether) {
  const Pair pair{
      "(v: v64i8, m: v64i1, a: i32, b: i32) -> v64i8",
      "r: v64i8 = experimental_vp_splice v, v, 2, m, a, b; return r",
      "c: i32 = umin a, 63; r: v64i8 = experimental_vp_splice v, v, 2, m, c, b; return r", Fault};
  for (uint64_t seed = 0; seed < 8; ++seed)
    EXPECT_EQ(checkPair(pair, {}, {.seed = seed, .trials = 12}).verdict, Fault) << seed;
}

TEST(Check, TriesPairsOfSpecialValuesWhateverTheSeed) {
  const char *two = "(x: f32, y: f32) -> f32";
  const std::array<Pair, 3> wrong{
      {// On zeros of unlike signs.
       {two, "r: f32 = fmaximum nnan x, y; return r",
        "c: i1 = setcc x, y, setogt; r: f32 = select c, x, y; return r", Fault},
       // On two like infinities.
       {two, "r: f32 = fsub x, y; return r",
        "c: i1 = setcc x, y, setoeq; z: i1 = setcc x, 0.0, setone; d: i1 = and c, z; "
        "s: f32 = fsub x, y; r: f32 = select d, 0.0, s; return r",
        Fault},
       // On zero less the least integer.
       {"(x: i32, y: i32) -> i32", "r: i32 = ssubsat x, y; return r",
        "s: i32 = ssubsat x, y; b: i32 = shl y, 1; a: i32 = or x, b; p: i1 = setcc a, 0, seteq; "
        "r: i32 = select p, y, s; return r",
        Fault}}};
  for (const Pair &pair : wrong)
    for (uint64_t seed = 0; seed < 20; ++seed)
      EXPECT_EQ(checkPair(pair, {}, {.seed = seed}).verdict, Fault) << pair.after << ' ' << seed;
}

TEST(Check, TriesSeveralVScales) {
  expectAll({{"() -> i64", "r: i64 = vscale 1; return r",
              "v: i64 = vscale 1; r: i64 = and v, 15; return r", Fault}},
            {.maxVScale = 16});
}

TEST(Check, OnlyWarnsOfPoisonForUndefUnlessStrict) {
  const Pair pair{"(a: i8) -> v2i8", "r: v2i8 = BUILD_VECTOR a, undef:i8; return r",
                  "r: v2i8 = BUILD_VECTOR a, poison:i8; return r", Fault, "only undefined"};
  expectAll({pair});
  const CheckResult lenient = checkPair(pair, {}, {});
  EXPECT_EQ(lenient.verdict, Pass);
  EXPECT_EQ(lenient.warnings.size(), 1U);
}

TEST(Check, CounterexampleNamesInputsAndTheEarliestNode) {
  const Pair pair{"(a: i8, b: i8) -> i8", "d: i8 = sub a, b; r: i8 = xor d, 1; return r",
                  "d: i8 = sub b, a; r: i8 = xor d, 1; return r", Fault};
  const CheckResult result = checkPair(pair, {}, {.seed = 5});
  EXPECT_NE(result.counterexample.find("b: i8 = "), std::string::npos) << result.counterexample;
  EXPECT_NE(result.counterexample.find("earliest difference: d (sub)"), std::string::npos);
  EXPECT_EQ(result.counterexample, checkPair(pair, {}, {.seed = 5}).counterexample);
}

/// A block of a dump that returns `t9`, with `t1` and `t2` as its inputs.
std::string dump(const std::string &lines) {
  return "Initial selection DAG: %bb.0 'f:'\n t0: ch,glue = EntryToken\n"
         " t1: f32,ch = CopyFromReg t0, Register:f32 %0\n"
         " t2: f32,ch = CopyFromReg t0, Register:f32 %1\n" +
         lines +
         "\n t20: ch,glue = CopyToReg t0, Register:f32 $f0, t9\n"
         " t21: ch = FooISD::RET t20, Register:f32 $f0, t20:1\n";
}

std::string loweredCall(const std::string &routine) {
  return " t3: ch,glue = callseq_start t0, TargetConstant:i32<0>, TargetConstant:i32<0>\n"
         " t4: ch,glue = CopyToReg t3, Register:f32 $f0, t1\n"
         " t5: ch,glue = CopyToReg t4, Register:f32 $f1, t2, t4:1\n"
         " t6: ch,glue = FooISD::CALL t5, TargetExternalSymbol:i64'" +
         routine +
         "', Register:f32 $f0, Register:f32 $f1, RegisterMask:Untyped, t5:1\n"
         " t7: ch,glue = callseq_end t6, TargetConstant:i32<0>, TargetConstant:i32<0>, t6:1\n"
         " t9: f32,ch,glue = CopyFromReg t7, Register:f32 $f0, t7:1";
}

TEST(Check, Dumps) {
  const auto verdict = [](const std::string &before, const std::string &after) {
    return checkTexts(dump(before), dump(after), {}, {}).verdict;
  };
  const std::string subtract = " t9: f32 = fsub t1, t2";
  const std::string opaque = " t9: f32 = FooISD::MIX t1, t2";
  EXPECT_EQ(verdict(subtract, loweredCall("__subsf3")), Pass);
  EXPECT_EQ(verdict(subtract, loweredCall("__addsf3")), Fault);
  EXPECT_EQ(verdict(subtract, loweredCall("mystery")), Undecided);
  EXPECT_EQ(verdict(opaque, opaque), Pass);
  EXPECT_EQ(verdict(opaque, " t9: f32 = FooISD::MIX t2, t1"), Fault);
  EXPECT_EQ(verdict(subtract, opaque), Undecided);

  const std::string near = " t9: f32 = fmul t1, ConstantFP:f32<APFloat(1051372203)>";
  EXPECT_EQ(verdict(" t9: f32 = fmul t1, ConstantFP:f32<3.333333e-01>", near), Undecided);
  EXPECT_EQ(verdict(" t9: f32 = fmul t1, ConstantFP:f32<5.000000e-01>", near), Fault);

  // Two to the 99th and the float below it are printed alike.
  const auto clamp = [](const std::string &limit) {
    return " t9: f32 = fminimum t1, ConstantFP:f32<" + limit + ">";
  };
  EXPECT_EQ(verdict(clamp("APFloat(1895825407)"), clamp("6.338253e+29")), Undecided);
  EXPECT_EQ(verdict(clamp("APFloat(1895825408)"), clamp("6.338253e+29")), Pass);
  EXPECT_EQ(verdict(clamp("APFloat(1879048192)"), clamp("6.338253e+29")), Fault);
}

} // namespace
} // namespace lanefit::test
