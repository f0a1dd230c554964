// The text of switches, calls, effects, tags and shared values.
#include "tests/unit/text/reading.h"

#include "llvm/Support/JSON.h"

namespace lanefit::test {
namespace {

std::string inFunction(const std::string &body) {
  return "declare @print(p0, ...) -> i32\n"
         "declare @risky(i8 signext) -> i64\n"
         "function @f(p: p0, x: i8, ...) -> i64 {\n" +
         body + "\n}\n";
}

testing::AssertionResult holds(const std::string &text, std::string_view piece) {
  if (text.find(piece) != std::string::npos)
    return testing::AssertionSuccess();
  return testing::AssertionFailure() << "no '" << piece << "' in:\n" << text;
}

TEST(ControlText, IsWrittenInFull) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"switch x, a, [-1, b(3)], [0x10, a [tag=2]]\na:\nreturn 0\nb(v: i64):\nreturn v",
       "switch t0, x, a, [-1, b(Constant:i64<3>)], [16, a [tag=2]]"},
      {"jump_indirect p, [a, a]\na:\nreturn 0", "jump_indirect t0, p, [a, a]"},
      {"n: i32 = call @print(@text, x)\nreturn 0",
       "call t0, @print(GlobalAddress:p0<ptr @text>, x)"},
      {"n: i32 = call<(..., i8 zeroext)> @print(p, x)\nreturn 0",
       "call<(..., i8 zeroext)> t0, @print(p, x)"},
      {"r: i64 = call p(x)\nreturn r", "call<(i8) -> (i64)> t0, p, (x)"},
      {"call<(i32, ...)> p(7)\nreturn 0", "call<(i32, ...)> t0, p, (Constant:i32<7>)"},
      {"tail_call @risky(x)", "tail_call t0, @risky(x)"},
      {"invoke p(x), a, b(x)\na(r: i64):\nreturn r\nb(thrown: p0, y: i8):\nunreachable",
       "invoke<(i8) -> (i64)> t0, p, (x), a, b(x)"},
      {"fence\ntrap\nunreachable", "t1: ch = fence<seq_cst> t0\n  t2: ch = trap t1"},
      {"s: p0 = stack_alloc x\nva_start s\nreturn 0", "p0,ch = stack_alloc<align 16> t0, x"},
      {"memset<volatile> p, 255, 300\nreturn 0",
       "memset<volatile, align 1> t0, p, Constant:i8<-1>, Constant:i64<300>"},
      {"memcpy<inline, source align 4, addrspace 2> p, @\"a b\", 9\nreturn 0",
       "memcpy<inline, align 1, addrspace 2, source align 4> t0, p, GlobalAddress:p0<ptr @\"a "
       "b\">"},
      {"q: p3 = addrspacecast p\nstore<addrspace 0> x, q\nreturn 0", "(store (s8), addrspace 0)"},
      {"q: p3 = addrspacecast p\nmemcpy<addrspace 0, source addrspace 0> q, q, 9\nreturn 0",
       "memcpy<align 1, addrspace 0, source align 1, source addrspace 0>"},
      {"r: i64 = sign_extend [tag=18446744073709551615] [loc=\"a, \\22b\"] x\nreturn r",
       R"(sign_extend [tag=18446744073709551615] [loc="a, \22b"] x)"},
      {"jump a(x)\na(y: i8 [tag=1]) [tag=2]:\nreturn 0", "a(y: i8 [tag=1]) [tag=2]:"},
  };
  for (const auto &[body, full] : cases)
    EXPECT_TRUE(holds(canonical(inFunction(body)), full));
}

TEST(ControlText, IsRefusedWithItsReason) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"switch x, a, [255, a], [-1, a]\na:\nreturn 0", "has two cases for -1"},
      {"switch x, a, [256, a]\na:\nreturn 0", "'256' is not a value of type i8"},
      {"switch p, a\na:\nreturn 0", "needs a scalar integer, not p0"},
      {"switch x, [1, a]\na:\nreturn 0", "expected 'switch value, default"},
      {"call missing(x)\nreturn 0", "there is no function 'missing'"},
      {"r: i64 = call @risky(x, x)\nreturn r", "'@risky' takes 1 arguments, not 2"},
      {"r: i64 = call<(i8)> @risky(x)\nreturn r", "describes only its variadic arguments"},
      {"r: i64 = call<(i16) -> i64> p(x)\nreturn r", "the callee takes (i16), not (i8)"},
      {"tail_call @print(p)", "the function returns (i64), but 'print' returns (i32)"},
      {"invoke @risky(x), a, a\na:\nreturn 0", "'a' starts with the parameters (), but"},
      {"invoke @risky(x), a, a\na(r: i64 zeroext):\nreturn r", "does not extend result 0"},
      {"fence<monotonic>\nreturn 0", "needs the ordering acquire"},
      {"r: f32 = fptrunc_round ConstantFP:f64<1>, 7\nreturn 0", "a rounding mode from 0 to 4"},
      {"r: i8 = load<addrspace 4294967295> p\nreturn 0", "the highest is 16777215"},
      {"r: v4i1 = loop_dep_war 1, 2, 0, 0\nreturn 0", "an element size of at least 1"},
      {"r: v4i1 = loop_dep_war 1, 2, 4, -1\nreturn 0", "a first lane that no vector has"},
      {"branch 1, a, b\na:\nv: i64 = zero_extend x\njump b\nb:\nreturn a::v",
       "'a::v' is not defined on every path to here"},
  };
  for (const auto &[body, reason] : cases)
    EXPECT_TRUE(holds(fault(inFunction(body)), reason));
}

TEST(ControlText, NodesThatOnlyShareANameStayOpaque) {
  const Module module = read(inFunction("r: i64 = switch x, x\ns: i64 = memcpy r\nreturn s"));
  const Graph &graph = module.functions.at(2).blocks[0].graph;
  const Value returned = graph.operands(graph.roots()[0])[1];
  EXPECT_EQ(graph[returned].op, Op::Opaque);
  EXPECT_EQ(graph[graph.operands(returned)[0]].op, Op::Opaque);
  EXPECT_EQ(read("t0: ch = EntryToken\nt1: ch = trap t0").functions[0].blocks[0].graph[2].op,
            Op::Opaque);
}

TEST(ControlText, AnOpaqueEffectFollowsEarlierOnes) {
  EXPECT_TRUE(holds(canonical(inFunction("store x, p\nf: ch = MyISD::FLUSH p\nreturn 0")),
                    "t2: ch = MyISD::FLUSH t1, p"));
}

TEST(ControlText, AnOmittedFailureOrderingIsTheStrongest) {
  EXPECT_TRUE(holds(canonical(inFunction("r: i8 = AtomicCmpSwap<acquire> p, x, x\nreturn 0")),
                    "acquire seq_cst"));
}

TEST(ControlText, SharedValuesBecomeParametersOnRequest) {
  const std::string text =
      inFunction("s: i8,i1 = uaddo x, 1\njump a\na:\njump b\nb:\nr: i8 = select s:1, s, x\n"
                 "w: i64 = zero_extend r\nreturn w");
  const auto passed = [](const std::string &input) { return canonical(input, false); };
  EXPECT_TRUE(holds(canonical(text), "a:\n"));
  EXPECT_TRUE(holds(canonical(text), "select entry::t0:1, entry::t0, entry::x"));
  EXPECT_TRUE(holds(passed(text), "a(s: i1, s.1: i8, x: i8):"));
  EXPECT_TRUE(holds(passed(canonical(text)), "jump t1, a(t0:1, t0, x)"));
}

TEST(ControlText, JsonHasEveryDetail) {
  const Module module = llvm::cantFail(readModule(
      inFunction("memmove<align 2> [tag=5] p, @table, x\nfence<release>\n"
                 "switch x, a, [-1, a [tag=6]]\na:\ntail_call<(i8 signext, ...) -> i64> p(x)"),
      DataModel(), {}, true));
  std::string json;
  llvm::raw_string_ostream out(json);
  writeJson(out, module.functions.at(2), DataModel(), {.module = &module});
  EXPECT_FALSE(llvm::errorToBool(llvm::json::parse(json).takeError()));
  for (const char *piece :
       {R"("variadic":true)", R"("symbol":"table")", R"("memory":{"align":2,)", R"("tag":5)",
        R"("ordering":"release")", R"("case":"0xFF","tag":6)", R"("fixed_params":1)",
        R"("op":"shared","types":["i8"],"operands":[],"block":0,"position":1)"})
    EXPECT_TRUE(holds(json, piece));
}

TEST(Cleaning, LeavesQuotedNamesAlone) {
  const std::string node = "t0: ch = EntryToken\nt1: ch = MyISD::ASM t0, ";
  const std::string symbols =
      "GlobalAddress:i64<ptr @\"v<code>\xE2\x80\x99\">, ExternalSymbol:i64'a <br> &lt;&amp;'";
  EXPECT_TRUE(holds(nodes("; &lt;\n" + node + symbols), symbols));
  EXPECT_TRUE(holds(nodes("<pre>" + node + "GlobalAddress:i64&lt;ptr @\"v&lt;code&gt;\"&gt;</pre>"),
                    "GlobalAddress:i64<ptr @\"v<code>\">"));
}

std::string warnings(const std::string &text) {
  std::string all;
  for (const ReadStatus &status : llvm::cantFail(readDocument(text, DataModel())).status)
    for (const Diagnostic &warning : status.warnings)
      all += std::to_string(warning.line) + ": " + warning.text + "\n";
  return all;
}

TEST(Cleaning, NothingIsDroppedOrGuessedInSilence) {
  EXPECT_EQ(warnings("@a = global i8 1\nfunction @f() {\nreturn\n}\n@b = global i8 2\n"),
            "1: '@a = global i8 1' stands outside any function, and is skipped\n"
            "5: '@b = global i8 2' stands outside any function, and is skipped\n");
  const std::string store = "t0: ch = EntryToken\nt1: ch = AtomicStore t0, Constant:i64<8>, ";
  EXPECT_TRUE(holds(warnings(store + "Constant:i64<1>"), "which operand is the address"));
  EXPECT_EQ(warnings(store + "Constant:i32<1>"), "");
}

TEST(Traces, AreReadAsFragments) {
  const Module module = read("Legalizing node: t2: v3i8 = add t1, t1\n"
                             "Analyzing result type: v3i8\n"
                             "Widen node result 0: t2: v3i8 = add t1, t1\n"
                             "Legalizing node: t3: v3i16 = zero_extend t2\n"
                             "Legalizing node: t2: i3 = mul t1, t1\n");
  ASSERT_EQ(module.functions.size(), 2U);
  EXPECT_TRUE(holds(written(module), "t3: v3i16 = zero_extend t2\n"
                                     "  t4: ch = CopyToReg t0, Register:v3i16 %t3, t3\n"));
  EXPECT_TRUE(holds(fault("%7:_(s3) = G_ADD %1:_, %2:_"), "GlobalISel"));
}

} // namespace
} // namespace lanefit::test
