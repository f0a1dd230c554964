// The nodes that only functions have, run and checked.
#include "pairs.h"

namespace lanefit::test {
namespace {

std::string ran(const std::string &text, std::vector<Binding> inputs = {}) {
  return outcome(parse(text, {}), {}, {.inputs = std::move(inputs)});
}

std::string choosing(const std::string &cases) {
  return "y: i32 = add x, 100; switch x, other, " + cases +
         "; one:; return y; two:; return 2; other:; return 0";
}

TEST(Functions, SwitchAndSharedValues) {
  const std::string right = choosing("[7, one], [-123456, two]");
  const std::string text = function("(x: i32) -> i32", right);
  EXPECT_EQ(ran(text, {{"x", "7"}}), "107");
  EXPECT_EQ(ran(text, {{"x", "-123456"}}), "2");
  EXPECT_EQ(ran(text, {{"x", "8"}}), "0");
  expectAll(
      {{"(x: i32) -> i32", right.c_str(), choosing("[-123456, two], [7, one]").c_str(), Pass},
       {"(x: i32) -> i32", right.c_str(), choosing("[7, one], [-123457, two]").c_str(), Fault}});
}

TEST(Functions, EachCallHasItsOwnSlots) {
  const std::string text =
      function("(n: i32) -> i32",
               "store n, FrameIndex:p0<0> [size 4, align 4]; z: i1 = setcc n, 0, seteq;"
               "branch z, end, more; end:; return 0; more:; m: i32 = sub n, 1; s: i32 = call @f(m);"
               "k: i32 = load FrameIndex:p0<0> [size 4, align 4]; r: i32 = add s, k; return r");
  EXPECT_EQ(ran(text, {{"n", "4"}}), "10");
}

TEST(Functions, IndirectAndTailCallsReachTheModulesFunctions) {
  const std::string text =
      "function @twice(a: i32) -> i32 {\nr: i32 = add a, a\nreturn r\n}\n"
      "function @negate(a: i32) -> i32 {\nr: i32 = sub 0, a\nreturn r\n}\n" +
      function("(c: i1) -> i32", "to: p0 = select c, @twice, @negate; r: i32 = call "
                                 "to(Constant:i32<21>); tail_call @negate(r)");
  EXPECT_EQ(ran(text, {{"c", "1"}}), "-42");
  EXPECT_EQ(ran(text, {{"c", "0"}}), "21");
}

TEST(Functions, BothEdgesOfAnInvokeAreTried) {
  const auto catching = [](const std::string &result) {
    return "invoke @g(x), ok, pad; ok(r: i32):; return r; pad(e: p0, kind: i32):; return " + result;
  };
  expectAll({{"(x: i32) -> i32", catching("kind").c_str(), catching("kind").c_str(), Pass},
             {"(x: i32) -> i32", catching("kind").c_str(), catching("0").c_str(), Fault}});
}

TEST(Functions, ADivisionComesAfterTheCallsThatAreWrittenBeforeIt) {
  const char *signature = "(x: i32, y: i32) -> i32";
  const char *inLanes = "r: i32 = call @g(x); v: v2i32 = BUILD_VECTOR y, r;"
                        "d: i32 = extract_vector_elt v, 0; q: i32 = udiv x, d; return q";
  expectAll({{signature, inLanes, "r: i32 = call @g(x); q: i32 = udiv x, y; return q", Pass},
             {signature, inLanes, "q: i32 = udiv x, y; r: i32 = call @g(x); return q", Fault}});
}

TEST(Functions, ATrapIsNoUndefinedBehaviour) {
  const char *signature = "(p: p0, x: i32)";
  const char *stops = "store x, p; trap; unreachable";
  expectAll({{signature, stops, stops, Pass},
             {signature, stops, "trap; unreachable", Fault, "not stored"},
             {signature, stops, "store x, p; return", Fault},
             {signature, "store x, p; return", stops, Fault}});
}

TEST(Functions, StackAllocation) {
  const char *signature = "(n: i64, x: i8) -> i8";
  const char *used = "d: p0 = stack_alloc<align 16> n; store x, d; r: i8 = load d; return r";
  EXPECT_EQ(ran(function(signature, used), {{"n", "1"}, {"x", "5"}}), "5");
  EXPECT_EQ(ran(function(signature, used), {{"n", "0"}}), "trap");
  expectAll({{signature, used, used, Pass},
             {signature, used,
              "m: i64 = sub n, 1; d: p0 = stack_alloc<align 16> m; store x, d; return x", Fault}});

  // The checker's stack starts at this address, which is ordinary memory until it is allocated.
  const char *stray = "a: p0 = inttoptr Constant:i64<0x3ffffff8>; r: i8 = load a; "
                      "d: p0 = stack_alloc<align 1> n; store x, d; return r";
  EXPECT_NE(checkPair({signature, stray, stray, Pass}, {}, {}).verdict, Fault);
}

TEST(Functions, BulkOperations) {
  const char *signature = "(p: p0, q: p0)";
  const std::vector<Binding> memory{{"p", "0x101"}, {"q", "0x100"}, {"v3i8@0x100", "1,2,3"}};
  EXPECT_EQ(ran(function(signature, "memmove p, q, 3; return"), memory), "0x101: 01 02 03");
  EXPECT_EQ(ran(function(signature, "memcpy p, q, 3; return"), memory), "trap");
  EXPECT_EQ(ran(function(signature, "memset p, 0xab, 2; return"), memory), "0x101: ab ab");
  const auto routine = [](const std::string &name) {
    return "r: p0,ch = libcall<" + name +
           "(p0, p0, i64 zeroext) -> p0> p, q, Constant:i64<9>; return";
  };
  expectAll(
      {{signature, "memcpy p, q, 4; return",
        "x: i32 = load<align 1> q; store<align 1> x, p; return", Pass},
       {signature, "memcpy p, q, 5; return",
        "x: i32 = load<align 1> q; store<align 1> x, p; return", Fault},
       {signature, "memcpy<volatile> p, q, 4; return", "memcpy p, q, 4; return", Fault, "volatile"},
       {signature, "store<volatile> Constant:i32<7>, p; memcpy<volatile, align 1> p, q, 2; return",
        "store<volatile> Constant:i32<7>, p; x: i16 = load<volatile, align 1> q; "
        "store<volatile> x, p; return",
        Pass},
       {signature, "store<volatile> Constant:i32<7>, p; memcpy<volatile, align 1> p, q, 2; return",
        "store Constant:i32<7>, p; x: i16 = load<volatile, align 1> q; "
        "store<volatile> x, p; return",
        Fault, "volatile"},
       {signature, "memmove<volatile> p, q, 9; return", routine("memmove").c_str(), Pass},
       {signature, "memmove p, q, 9; return", routine("memcpy").c_str(), Fault, "overlap"}});
}

TEST(Functions, AStatedVScaleMakesScalableTypesFixed) {
  const Pair pair{"(a: nxv2i32) -> nxv2i32",
                  "r: nxv2i32 = vector_reverse a; return r",
                  "r: v4i32 = vector_shuffle<3,2,1,0> a, a; return r",
                  Pass,
                  "",
                  "(a: v4i32) -> v4i32"};
  EXPECT_EQ(checkPair(pair, {}, {.vscale = 2}).verdict, Pass);
  EXPECT_EQ(checkPair(pair, {}, {.vscale = 4}).verdict, Undecided);
}

TEST(Functions, CallsNeedNotBeFollowed) {
  const auto module = [](const std::string &step, const std::string &argument) {
    return "function @step(a: i32) -> i32 {\nr: i32 = add a, " + step + "\nreturn r\n}\n" +
           function("(x: i32) -> i32", "r: i32 = call @step(" + argument + "); return r");
  };
  EXPECT_EQ(checkTexts(module("1", "x"), module("2", "x"), {}, {}).verdict, Fault);
  EXPECT_EQ(checkTexts(module("1", "x"), module("2", "x"), {}, {.followCalls = false}).verdict,
            Pass);
  EXPECT_EQ(checkTexts(module("1", "x"), module("1", "0"), {}, {.followCalls = false}).verdict,
            Fault);
}

TEST(Functions, AWideNodeTakesMoreSteps) {
  const auto counting = [](const std::string &type) {
    return function("(a: " + type + ") -> i32",
                    "jump l(a, 1000); l(x: " + type + ", n: i32):; y: " + type +
                        " = add x, x; m: i32 = sub n, 1;"
                        "c: i1 = setcc m, 0, setne; branch c, l(y, m), end; end:; return 7");
  };
  EXPECT_EQ(ran(counting("v4i32")), "7");
  EXPECT_EQ(ran(counting("v4096i32")), "trap");
}

TEST(Functions, RunTakesHexadecimalFloats) {
  const std::string text = function("(x: f32) -> f32", "return x");
  EXPECT_EQ(ran(text, {{"x", "0x1.8p3"}}), "12");
  EXPECT_EQ(ran(text, {{"x", "-0X1P-1"}}), "-0.5");
  EXPECT_EQ(ran(text, {{"x", "0x3f800000"}}), "1");
}

TEST(Functions, RoutinesFollowTheTargetsConventions) {
  const char *convert = "r: f32 = uint_to_fp x; return r";
  const auto calling = [](const std::string &extension) {
    return "w: i64 = " + extension + " x; r: f32 = libcall<__floatunsisf(i32) -> f32> w; return r";
  };
  const char *signature = "(x: i32) -> f32";
  expectAll({{signature, convert, calling("sign_extend").c_str(), Pass},
             {signature, convert, calling("zero_extend").c_str(), Fault}},
            {.extend32 = Fill::Sign});
  const auto comparing = [](const std::string &type) {
    return "c: " + type + " = libcall<__ltsf2(f32, f32) -> " + type +
           "> a, b; r: i1 = setcc c, 0, setlt; return r";
  };
  const char *less = "r: i1 = setcc a, b, setolt; return r";
  expectAll({{"(a: f32, b: f32) -> i1", less, comparing("i8").c_str(), Pass},
             {"(a: f32, b: f32) -> i1", less, comparing("i32").c_str(), Fault, "returns i8"}},
            {.compareBits = 8});
}

} // namespace
} // namespace lanefit::test
