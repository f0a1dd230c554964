// The short way through a line must give what the general way gives, faults included.
#include "reading.h"

#include "dag/text/text_map.h"

namespace lanefit::test {
namespace {

std::string outcome(const std::string &text) {
  llvm::Expected<Module> module = readModule(text, DataModel());
  return module ? written(*module) : llvm::toString(module.takeError());
}

/// A line takes the short way only if its types are known and a line feed follows it.
void expectSameBothWays(const std::string &line) {
  const std::string text = headerText() + R"(t0: ch,glue = EntryToken
t1: i64,ch = CopyFromReg t0, Register:i64 %0
t2: v4f32,ch = CopyFromReg t0, Register:v4f32 %1
t3: i1 = truncate t1
t4: i32 = truncate t1
t5: f32 = bitcast t4
)" + line;
  EXPECT_EQ(outcome(text + "\n"), outcome(text)) << line;
}

TEST(PrintedLine, MeansTheSameAfterAnySlipOfOneCharacter) {
  for (const std::string line : {
           "t9: i64 = add nuw nsw t1, Constant:i64<-7>",
           "t9: v4f32 = fadd nnan # D:1 t2, t2",
           "t9: f32 = fadd # D:0 t5, ConstantFP:f32<1>",
           "t9: i32,ch = load<(load (s8) from %ir.p), zext from i8> t1:1, t1, undef:i64",
           "t9: v4f32 = vector_shuffle<0,u,5,1> t2, undef:v4f32",
           "t9: i1 = setcc t1, t1, setult:ch",
           "t9: ch,glue = CopyToReg t0, Register:i64 %5, t1",
           "t9: ch = X86ISD::RET_GLUE t0, TargetConstant:i32<0>, Register:i32 $eax",
           "t9: i64 = sign_extend_inreg t1, ValueType:ch:i8",
           "t9: i64 = GlobalAddress<ptr @g> 0",
           "t9: i64 = undef",
           "t9: i64 = abs t1, a.c:3:1",
       }) {
    expectSameBothWays(line);
    for (size_t at = 0; at <= line.size(); ++at) {
      expectSameBothWays(line.substr(0, at));
      expectSameBothWays(std::string(line).erase(at, 1));
      for (const char c : std::string_view(" \t,:;<>()[]#%$@.-_='\"0tx"))
        expectSameBothWays(std::string(line).insert(at, 1, c));
    }
  }
}

TEST(TextMap, TellsApartTextsWithTheSameEndsAsItGrows) {
  std::vector<std::string> keys;
  for (size_t size = 1; size <= 40; ++size)
    for (size_t at = 0; at < size; ++at)
      keys.push_back(std::string(size, 'a').replace(at, 1, "b"));
  text::TextMap<size_t> map(2);
  for (size_t i = 0; i < keys.size(); ++i)
    ASSERT_EQ(map.at(keys[i], i), i);
  for (size_t i = 0; i < keys.size(); ++i)
    ASSERT_EQ(map.at(keys[i], 0), i);
  map.clear();
  EXPECT_EQ(map.find(keys.back()), nullptr);
  EXPECT_EQ(map.at(keys.back(), 7), 7U);
}

} // namespace
} // namespace lanefit::test
