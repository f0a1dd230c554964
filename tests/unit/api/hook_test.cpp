#include "lanefit/check.h"
#include "lanefit/legalize.h"
#include "lanefit/text.h"

#include <gtest/gtest.h>

namespace lanefit {
namespace {

using Refs = std::optional<std::vector<Ref>>;

constexpr Type V6I32 = Type::vector(Type::integer(32), 6);

class HookTest : public testing::Test {
protected:
  /// A function that loads a `v6i32`, applies a node to it twice and stores the result.
  Function twice(const std::string &node) const {
    const std::string text = "function @f(p: p0, y: v6i32) {\nentry:\n t0: ch = EntryToken\n"
                             " x: v6i32,ch = load<(load (s192), align 4)> t0, p, undef:p0\n"
                             " a: v6i32 = " +
                             node + " x, y\n b: v6i32 = " + node +
                             " a, y\n"
                             " s: ch = store<(store (s192), align 4)> x:1, b, p, undef:p0\n"
                             " r: ch = return s\n}\n";
    return llvm::cantFail(readModule(text, target.model())).functions.at(0);
  }

  std::string outputOf(const Function &input) {
    llvm::Expected<Function> output = legalizer.run(input);
    if (!output)
      return llvm::toString(output.takeError());
    std::string text;
    llvm::raw_string_ostream out(text);
    writeText(out, *output, target.model());
    EXPECT_EQ(llvm::toString(readModule(text, target.model()).takeError()), "");
    return text;
  }

  /// Whether legalizing one function gives what the other means.
  bool comesTo(const Function &input, const Function &meaning) {
    llvm::Expected<Function> output = legalizer.run(input);
    if (!output) {
      ADD_FAILURE() << llvm::toString(output.takeError());
      return false;
    }
    return check(meaning, *output, target.model()).verdict == Verdict::Pass;
  }

  Target target = llvm::cantFail(Target::load("x86-sse2"));
  Legalizer legalizer{target};
};

/// A hook that combines the two operands part by part.
template <typename Combine>
Hook partByPart(Combine combine) {
  return [combine](const HookCall &call) {
    std::vector<Ref> parts(call.results[0].size());
    for (size_t i = 0; i < parts.size(); ++i)
      parts[i] = combine(call.builder, call.operands[0][i].value, call.operands[1][i].value);
    return parts;
  };
}

Hook partByPart(Op op) {
  return partByPart([op](FunctionBuilder &b, Ref x, Ref y) { return b.binary(op, x, y); });
}

size_t count(llvm::StringRef text, llvm::StringRef word) { return text.count(word); }

TEST_F(HookTest, GivesAnOpaqueNodeItsMeaning) {
  EXPECT_EQ(count(outputOf(twice("MyISD::DIFF")), "cannot legalize"), 1U);
  legalizer.addHook("MyISD::DIFF", V6I32, partByPart(Op::Sub));
  EXPECT_TRUE(comesTo(twice("MyISD::DIFF"), twice("sub")));
  EXPECT_FALSE(comesTo(twice("MyISD::DIFF"), twice("add")));
}

TEST_F(HookTest, MakesOpaqueNodesThatKeepTheirOrigin) {
  legalizer.addHook("mul", {}, partByPart([](FunctionBuilder &b, Ref x, Ref y) {
                      return b.opaque("MyISD::MUL", b.type(x), {x, y});
                    }));
  const Function input = twice("mul");
  EXPECT_EQ(count(outputOf(input), "v4i32 = MyISD::MUL"), 4U);
  const Graph graph = llvm::cantFail(legalizer.run(input)).blocks[0].graph;
  for (const Value node : graph.schedule())
    EXPECT_EQ(graph[node].op == Op::Opaque,
              input.blocks[0].graph[graph[node].origin].op == Op::Mul);
}

TEST_F(HookTest, IsKeyedByOpcodeAndTypeAndMayDecline) {
  std::string asked;
  const auto declining = [&](char letter) {
    return [&asked, letter](const HookCall &call) -> Refs {
      asked += letter;
      EXPECT_EQ(call.operands[1][1].part.piece.firstLane, 4U);
      EXPECT_EQ(call.operands[1][1].part.piece.lanes, 2U);
      call.builder.integer(Type::f32(), 0);
      return std::nullopt;
    };
  };
  legalizer.addHook("add", V6I32.withLanes(4), declining('t'));
  legalizer.addHook("sub", V6I32, declining('o'));
  legalizer.addHook("add", V6I32, declining('a'));
  legalizer.addHook("add", {}, declining('b'));
  EXPECT_TRUE(comesTo(twice("add"), twice("add")));
  EXPECT_EQ(asked, "abab");
}

TEST_F(HookTest, HasItsOutputLegalizedAndNotOfferedAgain) {
  legalizer.addHook("add", {}, partByPart([](FunctionBuilder &b, Ref x, Ref y) {
                      const Type wide = b.type(x).withBits(96);
                      const Ref slot = b.stackSlot(48, 4);
                      b.store(b.node(Op::ZeroExtend, wide, x), slot, 4);
                      const Ref sum = b.node(
                          Op::Add, wide, {b.load(wide, slot, 4), b.node(Op::SignExtend, wide, y)});
                      return b.node(Op::Truncate, b.type(x), sum);
                    }));
  EXPECT_TRUE(comesTo(twice("add"), twice("add")));
  EXPECT_EQ(count(outputOf(twice("add")), "i96"), 0U);
}

TEST_F(HookTest, ContinuesTheChain) {
  legalizer.addHook("store", V6I32, [](const HookCall &call) {
    FunctionBuilder &b = call.builder;
    const Ref base = call.operands[2][0].value;
    for (const HookCall::Operand &held : call.operands[1])
      for (uint32_t i = 0; i < held.part.piece.lanes; ++i) {
        const Ref offset = b.integer(b.type(base), 4 * (held.part.piece.firstLane + i));
        b.store(
            b.node(Op::ExtractVectorElt, V6I32.element(), {held.value, b.integer(b.type(base), i)}),
            b.binary(Op::Add, base, offset), 4);
      }
    return std::vector<Ref>();
  });
  EXPECT_TRUE(comesTo(twice("xor"), twice("xor")));
  EXPECT_EQ(count(outputOf(twice("xor")), "store (s32)"), 6U);
}

TEST_F(HookTest, PassesOnTheImmediatesOfAnIntrinsicInADump) {
  const Module dump = llvm::cantFail(readModule(R"(
    t0: ch,glue = EntryToken
    t1: v8f32,ch = CopyFromReg t0, Register:v8f32 %0
    t2: v8f32 = llvm.x86.avx.round.ps.256 TargetConstant:i64<14430>, t1, TargetConstant:i128<3>
    t3: ch = CopyToReg t0, Register:v8f32 %1, t2)",
                                                target.model()));
  legalizer.addHook("llvm.x86.avx.round.ps.256", {}, [](const HookCall &call) {
    EXPECT_EQ(call.graph.immediate(call.graph.operands(call.node)[2]), 3U);
    std::vector<Ref> parts(2);
    for (size_t i = 0; i < parts.size(); ++i)
      parts[i] = call.builder.opaque("X86ISD::VRNDSCALE", call.results[0][i].type,
                                     {call.operands[1][i].value, call.operands[0][0].value});
    return parts;
  });
  const std::string output = outputOf(dump.functions.at(0));
  EXPECT_EQ(count(output, "v4f32 = X86ISD::VRNDSCALE"), 2U) << output;
  EXPECT_EQ(count(output, ", TargetConstant:i64<14430>"), 2U);
}

TEST_F(HookTest, ReturnsItsMistakesAsErrors) {
  legalizer.addHook("add", {}, partByPart(Op::FAdd));
  legalizer.addHook("sub", {},
                    [](const HookCall &call) { return std::vector{call.operands[0][0].value}; });
  legalizer.addHook("mul", {}, partByPart([](FunctionBuilder &b, Ref x, Ref) {
                      const Ref wide = b.opaque("MyISD::WIDE", V6I32, x);
                      return b.node(Op::ExtractSubvector, b.type(x), wide);
                    }));
  EXPECT_EQ(count(outputOf(twice("add")), "its hook made an error"), 1U);
  EXPECT_EQ(count(outputOf(twice("sub")), "returns (v4i32, v4i32), not (v4i32)"), 1U);
  EXPECT_EQ(count(outputOf(twice("mul")), "cannot legalize a, 'mul'"), 1U);
  EXPECT_TRUE(comesTo(twice("xor"), twice("xor")));
}

} // namespace
} // namespace lanefit
