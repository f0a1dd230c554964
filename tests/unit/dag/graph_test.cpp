#include "dag/interner.h"
#include "dag/rewriter.h"

#include <gtest/gtest.h>

namespace lanefit {
namespace {

constexpr Type I32 = Type::integer(32);

Value constant(Interner &nodes, uint64_t value) {
  return nodes.intern({Op::Constant, I32, {}, pack(value)});
}

TEST(Type, ReadsBothSpellingsAndPrintsThatOfDumps) {
  for (const auto &[text, printed] : {std::pair{"<4 x float>", "v4f32"},
                                      {"<vscale x 7 x i24>", "nxv7i24"},
                                      {"<2 x ptr addrspace(1)>", "v2p1"},
                                      {"riscv_nxv8i8x2", "riscv_nxv8i8x2"},
                                      {"amdgpuBufferStridedPointer", "amdgpuBufferStridedPointer"},
                                      {"bf16", "bf16"}})
    EXPECT_EQ(Type::parse(text).value_or(Type()).str(), printed);
  for (const char *text : {"v0i8", "i0", "v4ch", "v4f33", "i16777216", "<4 x i8", ""})
    EXPECT_FALSE(Type::parse(text)) << text;
}

TEST(Interner, FindsEqualNodesAmongManyUsersOfOneValue) {
  Interner nodes;
  nodes.reset();
  std::vector<Value> constants;
  constants.reserve(500);
  for (uint64_t i = 0; i < 500; ++i)
    constants.push_back(constant(nodes, i));
  const Value newest = constant(nodes, 500);
  const auto addAll = [&] {
    std::vector<Value> sums;
    sums.reserve(constants.size());
    for (const Value other : constants)
      sums.push_back(nodes.intern({Op::Add, I32, {newest, other}}));
    return sums;
  };
  const std::vector<Value> first = addAll();
  EXPECT_EQ(addAll(), first);
  EXPECT_EQ(constant(nodes, 7), constants[7]);
  EXPECT_EQ(nodes.graph().size(), 1001U);
  EXPECT_EQ(nodes.intern({Op::Add, I32, {newest, constants[0]}, {}, Flags::Nsw}), 1001U);
}

TEST(Interner, TakesNodesBackAsIfTheyWereNeverAdded) {
  Interner nodes;
  const Value base = constant(nodes, 1000);
  // There are enough to make the table grow.
  const auto addAll = [&] {
    std::vector<Value> sums(1000);
    for (uint64_t i = 0; i < sums.size(); ++i)
      sums[i] = nodes.internSmall<2>(Op::Add, I32, Flags::None, {base, constant(nodes, i)});
    return sums;
  };
  const std::vector<Value> first = addAll();
  nodes.truncate(base + 1);
  EXPECT_EQ(constant(nodes, 1000), base);
  EXPECT_EQ(addAll(), first);
  EXPECT_EQ(addAll(), first);

  nodes.setCeiling(nodes.graph().size());
  EXPECT_EQ(constant(nodes, 1000), base);
  EXPECT_THROW(constant(nodes, 1001), Interner::Full);

  nodes.truncate(base + 1);
  const Value kept = constant(nodes, 5);
  nodes.writer().setRoots(kept);
  nodes.sweep();
  EXPECT_EQ(nodes.graph().size(), 1U);
}

TEST(Interner, MergesACopyWithoutOperandsWithANewNode) {
  const auto factor = pack(uint64_t{4});
  const NodeSpec vscale{Op::VScale, I32, {}, factor};
  Interner input;
  input.intern(vscale);
  Interner nodes;
  const uint32_t adopted = nodes.adopt(input.graph());
  const Value copy = nodes.internCopy(input.graph()[0], adopted, false, std::identity());
  EXPECT_EQ(nodes.intern(vscale), copy);
  EXPECT_EQ(nodes.graph().size(), 1U);
}

TEST(Rewriter, CopiesNothingUntilAChangeAndMatchesEitherOrder) {
  Interner nodes;
  const Value x = nodes.intern({Op::Param, I32, {}, pack(uint64_t{0})});
  const Value product = nodes.intern({Op::Mul, I32, {constant(nodes, 2), x}});
  nodes.writer().setRoots(nodes.intern({Op::Sub, I32, {constant(nodes, 2), product}}));

  Rewriter out(nodes.graph());
  out.run([&](Value node) {
    EXPECT_EQ(out.hasChanged(), node > product);
    Match other = out[node];
    EXPECT_FALSE(other.peel(Op::Sub));
    if (other.peel(Op::Mul))
      out.replace(out.add(Op::Add, I32, {other, other}));
  });
  const Graph result = out.finish();
  const Match sum = Match(result, result.roots()[0])[1].as(Op::Add);
  EXPECT_TRUE(sum.takes({result, x}, {result, x}));
  EXPECT_EQ(out.positions()[product], sum.id());
  EXPECT_EQ(result.size(), 4U);
}

TEST(Opcodes, KeepTheCastsTogether) {
  for (size_t op = 0; op < OpCount; ++op)
    EXPECT_TRUE(OpTable[op].shape != Shape::Cast ||
                (static_cast<Op>(op) >= Op::AnyExtend && static_cast<Op>(op) < Op::Bitcast))
        << OpTable[op].name;
}

// Of two integer opcodes whose names differ in one `s` or `u`, only the first may be signed.
TEST(Opcodes, StateTheirSignedness) {
  for (const OpInfo &row : OpTable)
    for (size_t i = 0; isLanewise(row.shape) && i < row.name.size(); ++i) {
      std::string sibling(row.name);
      sibling[i] = row.name[i] == 's' ? 'u' : '?';
      const auto *other =
          llvm::find_if(OpTable, [&](const OpInfo &x) { return x.name == sibling; });
      if (other != OpTable.end()) {
        EXPECT_TRUE(row.isSigned) << row.name;
        // This one reads signed lanes, and only its result is unsigned.
        EXPECT_EQ(other->isSigned, other->name == "truncate_ssat_u") << other->name;
      }
    }
}

TEST(Sweep, FollowsDeadNodesBackPastTheFirstUnusedOne) {
  Interner nodes;
  const Value kept = constant(nodes, 1);
  const Value pair = nodes.intern({Op::UAddO, {I32, Type::integer(1)}, {kept, constant(nodes, 2)}});
  const Value sum = nodes.intern({Op::Add, I32, {pair, pair}});
  const Value live = nodes.intern({Op::Mul, I32, {kept, kept}});
  nodes.intern({Op::Select, I32, {pair + 1, sum, kept}});
  nodes.writer().setRoots(nodes.intern({Op::Sub, I32, {live, kept}}));
  nodes.sweep();
  const Graph &swept = nodes.graph();
  ASSERT_EQ(swept.size(), 3U);
  EXPECT_EQ(swept.operands(1).vec(), (std::vector<Value>{0, 0}));
  EXPECT_EQ(swept.operands(2).vec(), (std::vector<Value>{1, 0}));
}

TEST(Sweep, DropsDeadNodesAndKeepsUnusedResults) {
  Interner nodes;
  nodes.reset();
  const Value kept = constant(nodes, 1);
  const Value dead = constant(nodes, 2);
  const Value other = constant(nodes, 3);
  const Value sum = nodes.intern({Op::UAddO, {I32, Type::integer(1)}, {kept, other}});
  nodes.intern({Op::Mul, I32, {sum, dead}});
  nodes.writer().setRoots(sum + 1);

  Graph live = nodes.graph();
  llvm::SmallVector<Value> renumbered;
  GraphWriter(live).sweep(renumbered);
  EXPECT_EQ(renumbered, (llvm::SmallVector<Value>{0, NoValue, 1, 2, 3, NoValue}));
  ASSERT_EQ(live.size(), 4U);
  EXPECT_EQ(live.operands(2).vec(), (std::vector<Value>{0, 1}));
  EXPECT_EQ(live.immediate(1), 3U);
  EXPECT_EQ(live.roots().vec(), std::vector<Value>{3});

  nodes.sweep();
  const Graph &taken = nodes.graph();
  ASSERT_EQ(taken.size(), 4U);
  EXPECT_EQ(taken.operands(2).vec(), (std::vector<Value>{0, 1}));
  EXPECT_EQ(taken.immediate(1), 3U);
  EXPECT_EQ(taken.roots().vec(), std::vector<Value>{3});
}

} // namespace
} // namespace lanefit
