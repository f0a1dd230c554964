// Switches, calls, shared values and tags, from the builder through the legalizer.
#include "dag/verify.h"
#include "lanefit/check.h"
#include "lanefit/legalize.h"
#include "lanefit/text.h"

#include "llvm/ADT/StringExtras.h"

#include <gtest/gtest.h>

#include <map>
#include <random>

namespace lanefit {
namespace {

constexpr Type I8 = Type::integer(8);
constexpr Type Word = Type::integer(32);
constexpr Type I64 = Type::integer(64);

Target dsp(const std::string &more = "") {
  return llvm::cantFail(Target::parse(R"({"version": 1, "extends": "dsp64")" + more + "}"));
}

Function legalized(const Target &target, const Function &function, const Options &options = {}) {
  Function legal = llvm::cantFail(Legalizer(target, options).run(function));
  EXPECT_EQ(llvm::toString(verifyFunction(legal, nullptr, target.model(), {})), "");
  return legal;
}

size_t count(const Function &function, Op op) {
  size_t found = 0;
  for (const Block &block : function.blocks)
    for (Value value = 0; value < block.graph.size(); ++value)
      found += block.graph[value].op == op ? 1 : 0;
  return found;
}

std::string resultOf(const Function &function, const Target &target, std::vector<Binding> inputs) {
  llvm::Expected<RunResult> result = run(function, target.model(), {std::move(inputs)});
  return result ? result->results.at(0).value + result->trap : llvm::toString(result.takeError());
}

/// Switches on five bits of `x`, at the top of `bits` bits unless `isDense`, and returns the number
/// that goes with them.
Function lookup(const DataModel &model, uint32_t bits, const std::map<uint32_t, int> &table,
                bool isDense = false) {
  const uint32_t shift = isDense ? 0 : bits - 5;
  FunctionBuilder b(model, "lookup", {{"x", Word}}, {{"", Word}});
  const Type type = Type::integer(bits);
  const uint32_t done = b.addBlock("done", {{"", Word}});
  const Ref narrow = b.node(Op::Truncate, Type::integer(5), b.param(0));
  const Ref value =
      bits == 5 ? narrow
                : b.binary(Op::Shl, b.node(Op::ZeroExtend, type, narrow), b.integer(type, shift));
  const std::array numbers{b.integer(Word, 100), b.integer(Word, 101), b.param(0)};
  std::vector<SwitchCase> cases;
  cases.reserve(table.size());
  for (const auto &[key, which] : table)
    cases.push_back({llvm::APInt(bits, key).shl(shift), {done, numbers[which]}});
  b.switchOn(value, {done, numbers[0]}, cases);
  b.setBlock(done);
  b.ret(b.param(0));
  return llvm::cantFail(b.finish());
}

TEST(Switch, BranchesAndTablesTakeEveryValueWhereItBelongs) {
  const std::array targets{dsp(),
                           dsp(R"(, "operations": [{"has": ["jump_table"], "types": ["i32"]}])")};
  size_t tables = 0;
  for (uint32_t seed = 0; seed < 72; ++seed) {
    const bool hasTables = seed >= 36;
    const Target &target = targets[hasTables ? 1 : 0];
    std::mt19937 random(seed);
    std::map<uint32_t, int> table;
    for (uint32_t key = 0; key < 32; ++key)
      if (random() % 5 < seed % 6)
        table[key] = static_cast<int>(seed % 2 == 0 ? random() % 3 : (key / 7) % 3);
    const uint32_t bits = std::array{5U, 32U, 77U}[seed / 12 % 3];
    const Function legal = legalized(target, lookup(target.model(), bits, table, hasTables));
    EXPECT_EQ(count(legal, Op::Shared), 0U);
    EXPECT_LE(count(legal, Op::Switch), hasTables ? 1U : 0U);
    tables += count(legal, Op::Switch);
    for (uint32_t x = 32; x < 64; ++x) {
      const int which = table.contains(x % 32) ? table[x % 32] : 0;
      ASSERT_EQ(resultOf(legal, target, {{"x", std::to_string(x)}}),
                std::to_string(which == 2 ? x : 100 + which))
          << seed;
    }
  }
  EXPECT_GT(tables, 20U);
}

TEST(Switch, StaysWhereTheTargetNamesItAndOneRegisterHoldsTheValue) {
  const Target target = dsp(R"(, "operations": [{"has": ["switch"], "types": ["i32"]}])");
  const Function kept = legalized(target, lookup(target.model(), 5, {{31, 1}}));
  const Graph &graph = kept.blocks[0].graph;
  ASSERT_EQ(graph[graph.roots()[0]].op, Op::Switch);
  EXPECT_EQ(graph.cases(graph.roots()[0]), std::vector{llvm::APInt(32, 31)});
  EXPECT_EQ(graph[graph.operands(graph.roots()[0])[1]].op, Op::And);
  EXPECT_EQ(count(legalized(target, lookup(target.model(), 33, {{31, 1}})), Op::Switch), 0U);
}

TEST(Switch, TheTraceIsThatOfTheInput) {
  const Target target = dsp();
  const Function input = lookup(target.model(), 64, {{1, 1}, {3, 2}, {9, 1}, {20, 2}});
  Trace trace;
  const Function legal = llvm::cantFail(Legalizer(target).run(input, nullptr, &trace));
  ASSERT_GT(legal.blocks.size(), 2U);
  EXPECT_EQ(legal.blocks.back().origin, 0U);
  ASSERT_EQ(trace.parts.size(), 2U);
  const Graph &graph = input.blocks[0].graph;
  ASSERT_EQ(trace.parts[0].size(), graph.size());
  EXPECT_EQ(trace.parts[0][graph.operands(graph.roots()[0])[1]].size(), 2U);
  EXPECT_TRUE(trace.parts[0].back().empty());
}

/// Makes `values` multiples of `x` at the start, and adds them up after a loop of `blocks` blocks.
Function longLived(const DataModel &model, int values, int blocks) {
  FunctionBuilder b(model, "f", {{"x", Word}}, {{"", Word}});
  const Ref x = b.node(Op::ZeroExtend, I64, b.param(0));
  std::vector<Ref> multiples;
  for (int i = 1; i <= values; ++i)
    multiples.push_back(b.binary(Op::Mul, x, b.integer(I64, int64_t{i} << 32)));
  const Ref one = b.integer(I8, 1);
  const uint32_t head = b.addBlock("head", {{"turns", I8}});
  b.jump(head, b.integer(I8, 3));
  b.setBlock(head);
  const Ref left = b.binary(Op::Sub, b.param(0), one);
  for (int i = 0; i < blocks; ++i) {
    const uint32_t next = b.addBlock("");
    b.jump(next);
    b.setBlock(next);
  }
  const uint32_t last = b.addBlock("last");
  b.branch(b.compare(Cond::UGE, left, one), head, left, last, {});
  b.setBlock(b.addBlock("unreachable"));
  b.ret(b.node(Op::Truncate, Word, multiples[0]));
  b.setBlock(last);
  Ref sum = x;
  for (const Ref multiple : multiples)
    sum = b.binary(Op::Add, sum, multiple);
  b.ret(b.node(Op::Truncate, Word, b.binary(Op::Srl, sum, b.integer(I64, 32))));
  return llvm::cantFail(b.finish());
}

TEST(SharedValues, BecomeParametersUnlessAskedFor) {
  const Target target = dsp();
  const Function passed = legalized(target, longLived(target.model(), 4, 3));
  EXPECT_EQ(count(passed, Op::Shared), 0U);
  EXPECT_EQ(resultOf(passed, target, {{"x", "7"}}), "70");

  const Function shared =
      legalized(target, longLived(target.model(), 400, 2000), {.shareValues = true});
  EXPECT_LT(count(shared, Op::Shared), 1000U);
  EXPECT_EQ(count(shared, Op::Param), 2U);
}

TEST(SharedValues, OnlyPartsThatAreReadAndUnknownAreShared) {
  const Target target = dsp();
  const Module input = llvm::cantFail(readModule(R"(
    function @f(x: i64, y: i32, p: p0) -> (i32, i64, i32) {
      product: i64 = mul x, x
      wide: i64 = zero_extend y
      byte: i8 = load<zext from i4> p
      jump next
    next:
      low: i32 = truncate product
      sum: i64 = or wide, x
      word: i32 = zero_extend byte
      return low, sum, word
    })",
                                                 target.model(), {}, true));
  Trace trace;
  const Function legal = llvm::cantFail(
      Legalizer(target, {.shareValues = true}).run(input.functions[0], nullptr, &trace));
  EXPECT_EQ(check(input.functions[0], legal, target.model()).verdict, Verdict::Pass);
  EXPECT_EQ(count(legal, Op::Mul), 1U);
  EXPECT_EQ(count(legal, Op::Or), 1U);
  EXPECT_EQ(count({.blocks = {legal.blocks[1]}}, Op::And), 0U);
  const std::vector<PartValue> &product =
      trace.parts[0][input.functions[0].blocks[0].graph.shared()[0]];
  EXPECT_EQ(legal.blocks[0].graph[product.at(0).value].op, Op::Mul);
  EXPECT_EQ(product.at(1).value, NoValue);
}

TEST(SharedValues, AnUnreadValueTakesAlongWhatOnlyItReads) {
  const Target target = dsp();
  const Module input = llvm::cantFail(readModule(R"(
    function @f(x: i32, y: i32) -> i32 {
      square: i32 = mul x, x
      difference: i32 = sub x, y
      jump middle
    middle:
      mixed: i32 = xor square, difference
      kept: i32 = or difference, y
      jump last
    last:
      wide: i64 = build_pair kept, mixed
      low: i32 = truncate wide
      return low
    })",
                                                 target.model(), {}, true));
  const Function legal = legalized(target, input.functions[0], {.shareValues = true});
  EXPECT_EQ(count(legal, Op::Mul) + count(legal, Op::Xor), 0U);
  EXPECT_EQ(legal.blocks[0].graph.shared().size(), 2U);
  EXPECT_EQ(legal.blocks[1].graph.shared().size(), 1U);
  EXPECT_EQ(resultOf(legal, target, {{"x", "13"}, {"y", "4"}}), "13");
}

TEST(SharedValues, TooManyParametersAreAnError) {
  const Target target = dsp();
  llvm::Expected<Function> legal =
      Legalizer(target, {.limits = {.nodes = 4000}}).run(longLived(target.model(), 40, 40));
  EXPECT_NE(llvm::toString(legal.takeError()).find("exceed the node limit"), std::string::npos);
}

TEST(SharedValues, MustDominateTheirUses) {
  const DataModel model;
  FunctionBuilder b(model, "f", {{"c", Type::integer(1)}}, {{"", I8}});
  const Ref flag = b.param(0);
  b.branch(flag, b.addBlock("side"), {}, 2, {});
  b.addBlock("join");
  b.setBlock(1);
  const Ref wide = b.node(Op::ZeroExtend, I8, flag);
  b.jump(2);
  b.setBlock(2);
  b.ret(wide);
  EXPECT_EQ(llvm::toString(b.finish().takeError()),
            "block 'join' uses a value of block 'side', which is not on every path to it");
}

std::string spelled(const std::vector<Param> &params) {
  llvm::SmallVector<std::string> words;
  for (const Param &param : params)
    words.push_back(param.type.str() + "/" + param.piece.whole.str() +
                    (param.piece.fill == Fill::Sign ? "/signed" : "") +
                    (param.tag != 0 ? "#" + std::to_string(param.tag) : ""));
  return llvm::join(words, " ");
}

TEST(Calls, SayWhichPartsTheyPassAndKeepTheirTags) {
  const Target target = dsp();
  const Type pointer = target.model().pointer();
  FunctionBuilder b(target.model(), "f", {{"x", I8}, {.name = "w", .type = I64, .tag = 1}}, {});
  const uint32_t normal = b.addBlock("normal", {{"r", I64}}, 2);
  const uint32_t pad = b.addBlock("pad", {{"thrown", pointer}, {"w", I64}});
  b.setTag(3);
  b.setLocation("f.c:9");
  b.invoke({.address = b.global(pointer, "\x01odd \"name\""),
            .params = {{.type = I8, .extension = Fill::Sign, .tag = 4}, {"", I64}},
            .results = {{"", I64}},
            .fixedParams = 1},
           {b.param(0), b.param(1)}, {normal}, {pad, b.param(1), 5});
  for (const uint32_t block : {normal, pad}) {
    b.setBlock(block);
    b.ret();
  }
  const Function legal = legalized(target, llvm::cantFail(b.finish()));

  const Graph &graph = legal.blocks[0].graph;
  const Value invoke = graph.roots()[0];
  const CallSite site = callSite(graph, invoke, nullptr);
  EXPECT_EQ(graph.symbolName(site.address), "\x01odd \"name\"");
  EXPECT_EQ(spelled(site.params), "i32/i8/signed#4 i32/i64 i32/i64");
  EXPECT_EQ(spelled(site.results), "i32/i64 i32/i64");
  EXPECT_EQ(site.fixedParams, 1U);
  EXPECT_EQ(spelled(legal.params), "i32/i8 i32/i64#1 i32/i64#1");
  EXPECT_EQ(legal.blocks[normal].tag, 2U);
  EXPECT_EQ(graph.source(site.args[0]).tag, 3U);
  EXPECT_EQ(graph.text(graph.source(invoke).location), "f.c:9");
  EXPECT_EQ(graph.edges(invoke)[1].tag, 5U);
  EXPECT_EQ(graph.edges(invoke)[1].args.size(), 2U);
}

} // namespace
} // namespace lanefit
