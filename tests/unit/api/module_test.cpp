// A whole module through the legalizer, the interpreter, the checker and the helpers of back ends.
#include "lanefit/assembly.h"
#include "lanefit/check.h"
#include "lanefit/codegen.h"
#include "lanefit/legalize.h"
#include "lanefit/text.h"

#include <gtest/gtest.h>

#include <numeric>

namespace lanefit {
namespace {

class WholeModule : public testing::Test {
protected:
  Module read(const std::string &text) const {
    const llvm::ExitOnError orExit;
    return orExit(readModule(text, target.model(), {}, /*shareValues=*/true));
  }
  Module legalized(const Module &module) const {
    return llvm::cantFail(Legalizer(target, {.shareValues = true}).run(module));
  }
  /// What the last function returns, or why it stops.
  std::string result(const Module &module) const {
    const RunResult done =
        llvm::cantFail(run(module.functions.back(), target.model(), {}, &module));
    return done.trap.empty() ? done.results.at(0).value : done.trap;
  }
  Verdict verdict(const Module &before, const Module &after) const {
    return check(before.functions.back(), after.functions.back(), target.model(), {}, &before,
                 &after)
        .verdict;
  }
  static std::string replaced(std::string text, std::string_view from, std::string_view to) {
    return text.replace(text.find(from), from.size(), to);
  }

  const Target target = llvm::cantFail(Target::load("riscv32-i"));
};

constexpr const char *Tables = R"(
global @steps [internal, constant] = p0 @other, p0 @add
global @words [constant, align=2] = i16 1, i16 40
global @count = i32 1
alias @second = @words + 2
constructor @start
declare @other(i32) -> i32
function @start() {
  store<align 2> Constant:i32<2>, @count
  return
}
function @add(x: i32) -> i32 {
  y: i32 = load<zext from i16> @second
  sum: i32 = add x, y
  return sum
}
function @f() -> i32 {
  entry: p0 = ptradd @steps, 4
  callee: p0 = load entry
  x: i32 = load @count
  y: i32 = call callee(x)
  return y
}
)";

TEST_F(WholeModule, ARunHasTheDataAndTheConstructors) {
  EXPECT_EQ(result(read(Tables)), "42");
  EXPECT_EQ(result(legalized(read(Tables))), "42");
  EXPECT_NE(result(read(replaced(Tables, ", @count", ", @words"))).find("constant"),
            std::string::npos);
}

TEST_F(WholeModule, ACheckKnowsConstantsButNotVariables) {
  const Module before = read(Tables);
  const auto with = [&](std::string_view from, std::string_view to) {
    return verdict(before, read(replaced(Tables, from, to)));
  };
  EXPECT_EQ(verdict(before, legalized(before)), Verdict::Pass);
  EXPECT_EQ(with("load<zext from i16> @second", "add 40, 0"), Verdict::Pass);
  EXPECT_EQ(with("load @count", "add 1, 0"), Verdict::Counterexample);
  EXPECT_EQ(with("i16 40", "i16 41"), Verdict::Counterexample);
  EXPECT_EQ(with("= i32 1", "= i32 5"), Verdict::Counterexample);
}

constexpr const char *ByValue = R"(
function @callee(s: p0 [byval=16, align=4]) -> i32 {
  x: i32 = load s
  store Constant:i32<99>, s
  return x
}
function @f() -> i32 {
  a: p0 = FrameIndex<0> [size 16, align 4]
  store Constant:i32<1>, a
  x: i32 = call @callee(a)
  y: i32 = load a
  sum: i32 = add x, y
  return sum
}
)";

TEST_F(WholeModule, ByValGivesTheCalleeACopy) {
  const Module before = read(ByValue);
  EXPECT_EQ(result(before), "2");
  EXPECT_EQ(result(legalized(before)), "2");
  EXPECT_EQ(verdict(before, legalized(before)), Verdict::Pass);
  EXPECT_EQ(verdict(before, read(replaced(ByValue, " [byval=16, align=4]", ""))),
            Verdict::Counterexample);
}

TEST_F(WholeModule, TheAddressOfABlockLeadsThere) {
  EXPECT_EQ(result(read(R"(
global @targets [constant] = p0 @one, p0 @two
function @f() -> i32 {
  entry: p0 = ptradd @targets, 4
  to: p0 = load entry
  jump_indirect to, [a, b]
a() [label=one]:
  return 1
b() [label=two]:
  return 2
})")),
            "2");
}

TEST_F(WholeModule, LegalizingCarriesEveryFact) {
  const Module legal = legalized(read(R"(
declare @g(i64 [inreg]) [convention=fastcc]
function @f(x: i64 [member=0, offset=8], y: i32) [internal] {
  call<tail> @g(x)
  switch y, a [weight=10], [1, b [weight=3]], [5, b [weight=4]]
a() [label=here]:
  return
b:
  return
})"));
  const Function &f = legal.functions[1];
  EXPECT_TRUE(f.attributes.has(Attr::Internal));
  EXPECT_EQ(f.params[1].attributes.number(Attr::Offset), 8U);
  EXPECT_EQ(f.blocks[1].attributes.text(Attr::Label), "here");
  const Graph &graph = f.blocks[0].graph;
  const auto edges = graph.edges(graph.roots()[0]);
  EXPECT_EQ(std::minmax({edges[0].weight, edges[1].weight}),
            (std::pair<uint64_t, uint64_t>(3, 14)));
  const CallSite site = callSite(graph, graph.nodeOf(graph.operands(graph.roots()[0])[0]), &legal);
  EXPECT_TRUE(site.attributes.has(Attr::Tail));
  EXPECT_EQ(site.attributes.text(Attr::Convention), "fastcc");
  EXPECT_TRUE(site.params.at(1).attributes.has(Attr::InReg));
}

TEST_F(WholeModule, ALibcallHasThePartsOfACall) {
  const Module legal =
      legalized(read("function @f(x: f64) -> f32 {\n y: f32 = fp_round x\n return y\n}"));
  const Function &f = legal.functions[0];
  const Graph &graph = f.blocks[0].graph;
  const CallSite site = callSite(graph, graph.operands(graph.roots()[0])[1], &legal);
  EXPECT_EQ(site.routine, "__truncdfsf2");
  for (const auto &[ours, theirs] :
       {std::pair(&site.params, &f.params), {&site.results, &f.results}}) {
    ASSERT_EQ(ours->size(), theirs->size());
    for (size_t i = 0; i < ours->size(); ++i)
      EXPECT_EQ(std::memcmp(&(*ours)[i].piece, &(*theirs)[i].piece, sizeof(Piece)), 0);
  }
}

TEST_F(WholeModule, LivenessFollowsALoop) {
  const Module module = read(R"(
function @f(n: i32, unused: i32) -> i32 {
  twice: i32 = add n, n
  jump loop(0)
done:
  return twice
loop(i: i32):
  next: i32 = add i, 1
  more: i1 = setcc next, n, setlt
  branch more, loop(next), done
})");
  const Function &f = module.functions[0];
  const Liveness live(f);
  const Graph &entry = f.blocks[0].graph;
  const uint32_t n = live.param(0, 0);
  const Value sum = *llvm::find_if(entry.shared(), [&](Value x) { return entry[x].op == Op::Add; });
  const uint32_t twice = live.variable(0, sum);
  EXPECT_EQ(blockOrder(f), (std::vector<uint32_t>{0, 2, 1}));
  EXPECT_EQ(loopDepths(f), (std::vector<uint32_t>{0, 0, 1}));
  EXPECT_EQ(live.liveIn(0).size(), 0U);
  EXPECT_EQ(live.liveOut(2).vec(), (std::vector{n, twice}));
  EXPECT_EQ(live.liveIn(1).vec(), std::vector{twice});
  EXPECT_EQ(useCounts(entry)[entry.operands(sum)[0]], 3U);
}

TEST_F(WholeModule, OnlyDisjointSlotsShare) {
  const Module module = read(R"(
declare @use(...)
function @f() {
  call @use(FrameIndex:p0<0> [size 4, align 4], FrameIndex:p0<1> [size 64, align 16, live 1..2])
  call @use(FrameIndex:p0<2> [size 32, align 8, live 3..4], FrameIndex:p0<3> [size 32, align 8, live 4..9])
  return
})");
  const FrameLayout frame = llvm::cantFail(layOutFrame(module.functions[1]));
  EXPECT_EQ(frame.offsets, (std::map<int32_t, uint64_t>{{0, 0}, {1, 16}, {2, 8}, {3, 40}}));
  EXPECT_EQ(frame.size, 80U);
  EXPECT_EQ(frame.align, 16U);
}

TEST(OrderCopies, EveryAssignmentOfFivePlaces) {
  constexpr uint32_t Count = 5;
  for (uint32_t choice = 0; choice < 5 * 5 * 5 * 5 * 5; ++choice) {
    std::vector<Copy> copies;
    for (uint32_t to = 0, rest = choice; to < Count; ++to, rest /= Count)
      copies.push_back({to, rest % Count});
    std::array<uint32_t, Count + 1> places{};
    std::iota(places.begin(), places.end(), 0);
    const std::vector<Copy> ordered = orderCopies(copies, Count);
    for (const auto [to, from] : ordered)
      places[to] = places[from];
    for (const auto [to, from] : copies)
      ASSERT_EQ(places[to], from) << choice;
    ASSERT_LE(ordered.size(), Count + Count / 2);
  }
}

TEST_F(WholeModule, ANameIsOnlyTextInAssembly) {
  const Module module = read(R"(global @"a\22\0A.word" [private, constant] = i8 7, p0 @b + 1)");
  std::string text;
  llvm::raw_string_ostream out(text);
  AssemblyWriter(module, target.model()).write(out, [](const Function &) {});
  EXPECT_NE(text.find("\".L.a%22%0A.word\":\n.byte 7\n.4byte b + 1\n"), std::string::npos) << text;
}

} // namespace
} // namespace lanefit
