#include "lanefit/legalize.h"
#include "lanefit/text.h"

#include <gtest/gtest.h>

namespace lanefit {
namespace {

class RunInto : public testing::Test {
protected:
  Function read(std::string_view text) const {
    return llvm::cantFail(readModule(text, target.model())).functions.front();
  }
  std::string textOf(const Function &function) const {
    std::string text;
    llvm::raw_string_ostream stream(text);
    writeText(stream, function, target.model());
    return text;
  }

  Target target = llvm::cantFail(Target::load("aarch64-neon"));
  Legalizer legalizer{target};
  Function out;
};

TEST_F(RunInto, LeavesNothingOfTheLastResult) {
  const std::vector<Function> inputs{
      read("function @loop(x: v9i32) -> v9i32 {\n jump next(x)\nnext(y: v9i32):\n return y\n}"),
      read("t0: ch,glue = EntryToken\nt1: i8,ch = CopyFromReg t0, Register:i8 %0"),
      read("function @add(x: i128) {\n return\n}"), read("declare @g(i128) -> i7")};
  for (const Function &earlier : inputs) {
    for (const Function &input : inputs) {
      llvm::cantFail(legalizer.runInto(out, earlier));
      llvm::cantFail(legalizer.runInto(out, input));
      const Function fresh = llvm::cantFail(Legalizer(target).run(input));
      EXPECT_EQ(textOf(out), textOf(fresh));
      EXPECT_EQ(out.phase, fresh.phase);
    }
  }
}

TEST_F(RunInto, EmptiesTheResultAfterAnError) {
  llvm::cantFail(legalizer.runInto(out, read("function @f(x: i8) -> i8 {\n return x\n}")));
  const Function scalable = read("function @g(x: nxv4i32) {\n return\n}");
  EXPECT_NE(llvm::toString(legalizer.runInto(out, scalable)), "");
  EXPECT_TRUE(out.blocks.empty());
}

TEST_F(RunInto, RefusesToOverwriteItsInput) {
  out = read("function @f(x: i8) -> i8 {\n return x\n}");
  const std::string before = textOf(out);
  EXPECT_NE(llvm::toString(legalizer.runInto(out, out)).find("itself"), std::string::npos);
  EXPECT_EQ(textOf(out), before);
}

TEST_F(RunInto, KeepsTheOriginsOfManyUsersOfOneValue) {
  std::string text = "function @f(p: i64, x: i64) {\n a: i8 = truncate x\n store a, p\n";
  for (const char *op : {"add", "sub", "mul", "and", "or", "xor", "smin", "smax", "umin"})
    text += std::string(" r") + op + ": i64 = " + op + " p, x\n store r" + op + ", p\n";
  const Function input = read(text + " return\n}");
  llvm::cantFail(legalizer.runInto(out, input));
  const Graph &graph = out.blocks[0].graph;
  for (Value node = 0; node < graph.size(); node = graph.next(node))
    EXPECT_EQ(name(input.blocks[0].graph[graph[node].origin].op), name(graph[node].op));
}

} // namespace
} // namespace lanefit
