// Wide integers in loops and routines, constants, and machines without a multiplier.
#include "tests/unit/loops/legalized.h"

namespace lanefit::test {
namespace {

constexpr std::array Divisions{"udiv", "urem", "sdiv", "srem"};

Target withoutRoutines() { return variantOf("dsp64", R"("routines": {"*": null})"); }

std::string cast(const std::string &op, const std::string &from, const std::string &to) {
  return "function @f(x: " + from + ") -> " + to + " {\n r: " + to + " = " + op +
         " x\n return r\n}";
}

std::string both(const std::string &op, const std::string &type) {
  return withType("function @f(x: $T, y: $T) -> ($T, $T) {\n r: $T,$T = " + op +
                      " x, y\n return r, r:1\n}",
                  type);
}

TEST(WideLoops, AgreeWithTheOperation) {
  for (const Target &target :
       {variantOf("riscv32-im"), variantOf("aarch64-be"), withoutRoutines()}) {
    const auto expectLoops = [&](auto ops, auto types) {
      for (const char *type : types)
        for (const char *op : ops)
          EXPECT_TRUE(
              Legalized(target, binary(op, type), limitOf(20)).checked({.trials = 8}).loops())
              << op << " " << type;
    };
    expectLoops(std::array{"mul", "mulhs", "clmul", "udiv", "srem"}, std::array{"i576", "i601"});
    // A shift must be wider than these before its loop is the shorter form.
    expectLoops(std::array{"shl", "srl", "sra", "rotl"}, std::array{"i2112", "i2137"});
  }
}

// With short limbs, a guess is often too high, and so the corrections are reached.
TEST(WideLoops, CorrectTheGuessOfADigit) {
  const Target target = llvm::cantFail(Target::parse(
      R"({"version": 1, "name": "test", "pointerBits": {"0": 16}, "legal": ["i16"]})"));
  EXPECT_TRUE(
      Legalized(target, both("udivrem", "i80"), limitOf(20)).checked({.trials = 2000}).loops());
}

TEST(WideLoops, ConvertToAndFromFloats) {
  for (const char *base : {"riscv32-im", "x86-sse2"})
    for (const char *format : {"bf16", "f32", "f64", "f128"}) {
      for (const char *op : {"sint_to_fp", "uint_to_fp"})
        EXPECT_TRUE(
            Legalized(variantOf(base), cast(op, "i2700", format), limitOf(20)).checked().loops());
      for (const char *op : {"fp_to_sint", "fp_to_uint"})
        // Shifting the few limbs of a significand can be shorter without a loop than with one.
        EXPECT_LE(
            Legalized(variantOf(base), cast(op, format, "i2700"), limitOf(20)).checked().nodes,
            6 * 2700 / 32)
            << op << " " << format;
    }
}

TEST(WideLoops, TakeAFewNodesForEachLimb) {
  for (const char *op : {"mul", "udiv", "urem", "shl", "rotr"})
    EXPECT_LE(Legalized(variantOf("riscv32-im"), binary(op, "i16384"), limitOf(1000)).nodes,
              300 + 6 * 512)
        << op;
}

TEST(WideLoops, AreOnByDefaultAndOffAtALimitOfZero) {
  const Target target = variantOf("riscv32-im");
  EXPECT_FALSE(Legalized(target, binary("mul", "i256")).loops());
  EXPECT_TRUE(Legalized(target, binary("mul", "i1024")).loops());
  EXPECT_FALSE(Legalized(target, binary("mul", "i1024"), limitOf(0)).loops());
  EXPECT_NE(Legalized(target, binary("mul", "i65536"), limitOf(0)).error, "");
}

TEST(WideLoops, AreNotMadeWhereTheyAreLonger) {
  EXPECT_FALSE(Legalized(variantOf("x86-sse2"), binary("mul", "i256"), limitOf(1)).loops());
}

TEST(Constants, DivideWithoutACall) {
  for (const char *base : {"riscv32-im", "dsp64"})
    for (const char *type : {"i8", "i32", "i64", "i100"})
      for (const char *op : Divisions)
        for (const char *divisor : {"3", "7", "10", "-1", "-7", "-8", "127", "-128"})
          EXPECT_FALSE(
              Legalized(variantOf(base), binary(op, type, divisor)).checked().has("libcall"));
  for (const char *op : Divisions)
    for (const char *divisor : {"10", "1000000000000000003"})
      EXPECT_FALSE(Legalized(variantOf("riscv32-im"), binary(op, "i512", divisor), limitOf(100))
                       .checked()
                       .has("libcall"));
}

TEST(Constants, DivideEveryByteExactly) {
  for (int divisor = -128; divisor < 128; ++divisor)
    if (divisor != 0)
      Legalized(variantOf("dsp64"), binary("sdiv", "v8i8", std::to_string(divisor)))
          .checked({.trials = 16});
}

std::string comparison(const std::string &type, const std::string &op, const std::string &cond) {
  return withType("function @f(x: $T, y: $T, c: i1) -> i1 {\n r: i1 = " + op + ", " + cond +
                      "\n return r\n}",
                  type);
}

TEST(Constants, MakeConditionsThatNeedNoOperands) {
  for (const char *cond : {"settrue", "setfalse", "settrue2", "setfalse2"})
    for (const char *type : {"i1", "i8", "i200"})
      for (const char *op : {"setcc x, y", "setcccarry x, y, c"})
        Legalized(variantOf("dsp64"), comparison(type, op, cond)).checked();
}

TEST(NoMultiplier, CallsOrShifts) {
  const std::string lacks = R"("operations": [{"lacks": ["mul"], "types": ["i32"]}])";
  const Target calling = variantOf("dsp64", lacks);
  const Target bare = variantOf("dsp64", lacks + R"(, "routines": {"*": null})");
  for (const char *type : {"i8", "i32", "i64", "i96"})
    for (const char *op : {"mul", "mulhu", "mulhs"}) {
      EXPECT_TRUE(Legalized(calling, binary(op, type)).checked().has("__mul[sd]i3"));
      EXPECT_FALSE(Legalized(calling, binary(op, type, "-37")).checked().has("libcall"));
      Legalized(bare, binary(op, type)).checked({.trials = 8});
      Legalized(bare, binary(op, type), limitOf(100)).checked({.trials = 8});
    }
  EXPECT_TRUE(Legalized(calling, binary("udiv", "i64", "10")).checked().has("__udivdi3"));
}

TEST(Routines, AreCalledWhereTheTargetAsks) {
  const Target target = variantOf(
      "riscv32-im",
      R"("operations": [{"calls": ["mul", "shl", "srl", "sra", "udiv"], "types": ["i64"]}])");
  for (const char *op : {"mul", "shl", "srl", "sra"})
    EXPECT_TRUE(Legalized(target, binary(op, "i64")).checked().has("libcall<__[a-z]+di3"));
  EXPECT_TRUE(Legalized(target, binary("udiv", "i64", "10")).checked().has("__udivdi3"));
}

TEST(Routines, GiveQuotientAndRemainderAtOnce) {
  for (const std::string names : {"__aeabi_*divmod", "__*divmod*4"}) {
    const Target target = variantOf(
        "dsp64", R"("routines": {"__*div*i3": null, "__*mod*i3": null, ")" + names + R"(": true})");
    for (const char *type : {"i20", "i64"}) {
      for (const char *op : {"udivrem", "sdivrem"})
        EXPECT_TRUE(Legalized(target, both(op, type)).checked().has("divmod"));
      for (const char *op : Divisions)
        EXPECT_TRUE(Legalized(target, binary(op, type)).checked().has("divmod"));
    }
  }
}

TEST(Routines, TakeBitIntsInMemory) {
  for (const char *base : {"riscv32-im", "aarch64-be", "spirv64"}) {
    const Target target = variantOf(base, R"("routines": {"__*bitint*": true})");
    for (const char *op : {"mul", "mulhs", "udiv", "urem", "sdiv", "srem"})
      EXPECT_TRUE(Legalized(target, binary(op, "i333")).checked().has("bitint")) << op;
    EXPECT_TRUE(Legalized(target, both("sdivrem", "i333")).checked().has("bitint"));
    for (const std::string sign : {"s", "u"}) {
      EXPECT_TRUE(
          Legalized(target, cast(sign + "int_to_fp", "i333", "f64")).checked().has("bitint"));
      EXPECT_TRUE(
          Legalized(target, cast("fp_to_" + sign + "int", "f32", "i333")).checked().has("bitint"));
    }
  }
}

TEST(FixedPoint, DividesInTheNextWiderType) {
  for (const std::string op : {"sdivfix", "udivfix", "sdivfixsat", "udivfixsat"})
    EXPECT_FALSE(Legalized(variantOf("x86-sse2"), binary(op, "i33", "y, 3")).checked().has("fix"));
}

TEST(LongDivision, TakesOperandsOfOneBit) {
  const Target target = variantOf("aarch64-sve", R"("operations": [
      {"types": ["nxv*"], "lacks": ["{s,u}{div,rem,divrem}"]}])");
  Legalized(target, R"(function @f(x: nxv2i1, y: nxv2i1) -> (nxv2i1, nxv2i1) {
    r: nxv2i1,nxv2i1 = udivrem x, y
    return r, r:1
  })")
      .checked();
}

} // namespace
} // namespace lanefit::test
