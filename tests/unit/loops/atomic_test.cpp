// Atomic operations that a target lacks.
#include "tests/unit/loops/legalized.h"

namespace lanefit::test {
namespace {

std::string update(const std::string &op, const std::string &type) {
  return withType("function @f(p: p0, x: $T) -> $T {\n r: $T = " + op + " p, x\n return r\n}",
                  type);
}

std::string compareAndSwap(const std::string &type) {
  return withType(R"(function @f(p: p0, e: $T, n: $T) -> ($T, i1) {
    r: $T,i1 = AtomicCmpSwapWithSuccess p, e, n
    return r, r:1
  })",
                  type);
}

std::string copy(const std::string &type) {
  return withType(R"(function @f(p: p0, q: p0) {
    x: $T = AtomicLoad<acquire> p
    AtomicStore<release> x, q
    return
  })",
                  type);
}

std::vector<std::string> updates(Domain domain) {
  std::vector<std::string> names{"AtomicSwap"};
  for (const OpInfo &row : OpTable)
    if (row.shape == Shape::Atomic && row.operands == "cpx" && row.domain == domain)
      names.emplace_back(row.name);
  return names;
}

Target swapping(const std::string &members = R"("description": "")") {
  return variantOf("dsp64", R"("maxAtomicBits": 32, "routines": {"__atomic*": null},
      "operations": [{"has": ["AtomicCmpSwap"]}],)" +
                                members);
}

TEST(Atomics, EveryUpdateLoopsAroundASwap) {
  for (const Target &target : {swapping(), variantOf("dsp64")}) {
    for (const std::string &op : updates(Domain::Int))
      for (const char *type : {"i8", "i32", "v2i16"})
        Legalized(target, update(op, type)).checked();
    for (const std::string &op : updates(Domain::Float))
      for (const char *type : {"f32", "v2f16"})
        Legalized(target, update(op, type)).checked();
  }
  EXPECT_TRUE(Legalized(variantOf("dsp64"), update("AtomicLoadAdd", "i256")).checked().loops());
}

TEST(Atomics, LoadsAndStoresNeedOnlyASwap) { Legalized(swapping(), copy("i32")).checked(); }

TEST(Atomics, ALoopIsPreferredToARoutineWhateverTheLimit) {
  const Target target =
      variantOf("dsp64", R"("maxAtomicBits": 32, "operations": [{"has": ["AtomicCmpSwap"]}])");
  const std::string source = update("AtomicLoadAdd", "i32");
  for (const uint32_t limit : {0, 1000})
    EXPECT_FALSE(Legalized(target, source, limitOf(limit)).checked().has("libcall"));
}

TEST(Atomics, NarrowOnesWorkOnTheWordAround) {
  for (const std::string endian : {"little", "big"}) {
    const Target target = variantOf(
        "riscv32-im", R"("minAtomicBits": 32, "maxAtomicBits": 32, "endian": ")" + endian + "\"");
    for (const char *type : {"i8", "i16"}) {
      for (const std::string &op : updates(Domain::Int))
        EXPECT_FALSE(Legalized(target, update(op, type)).checked().has(R"(libcall|\(s(8|16)\))"));
      EXPECT_FALSE(Legalized(target, compareAndSwap(type)).checked({.trials = 100}).has("libcall"));
      EXPECT_FALSE(Legalized(target, update("AtomicLoadOr", type)).loops());
    }
  }
}

TEST(Atomics, WideOnesUseAPairOfRegisters) {
  const std::string pairs = R"("pairAtomicBits": 128, "operations": [{"has": ["AtomicCmpSwapPair")";
  for (const Target &target :
       {variantOf("x86-sse2", pairs + "]}]"),
        variantOf("aarch64-be", pairs + R"(, "AtomicLoadPair", "AtomicStorePair"]}])")})
    for (const std::string &source :
         {copy("i128"), copy("v4i32"), compareAndSwap("i128"), update("AtomicLoadAdd", "i128"),
          update("AtomicSwap", "f128")})
      EXPECT_FALSE(Legalized(target, source).checked().has("libcall")) << source;
}

TEST(Atomics, ExtendTheExpectedValueAsTheTargetSays) {
  const Legalized legal(variantOf("riscv64-v", R"("atomicExpected": "sign")"),
                        compareAndSwap("i32"));
  EXPECT_TRUE(legal.checked().has("sign_extend_inreg e"));
}

TEST(Atomics, WithoutAnySwapAreRefused) {
  const Target target = variantOf("dsp64", R"("routines": {"__atomic*": null})");
  const Legalized legal(target, update("AtomicLoadAdd", "i32"));
  EXPECT_NE(legal.error.find("compares and swaps i32"), std::string::npos) << legal.error;
}

} // namespace
} // namespace lanefit::test
