// Globals, aliases and attributes, as text and as JSON.
#include "lanefit/text.h"

#include <gtest/gtest.h>

namespace lanefit {
namespace {

std::string rewritten(const std::string &text, const DataModel &model = {}) {
  llvm::Expected<Module> module = readModule(text, model);
  if (!module)
    return llvm::toString(module.takeError());
  std::string written;
  llvm::raw_string_ostream out(written);
  writeText(out, *module, model);
  return written;
}

constexpr const char *Whole =
    R"x(global @table [internal, constant, section=".ro \22x\22; ]", align=8] [tag=3] =
  "\01\02\00\00",
  i32 @"a+b" - @table - 4,
  i64 @f + 16,
  zero 100
global @errno [thread_local, tls_model=initialexec]
global @empty = zero 0
alias @"a+b" [weak] = @table + 8
constructor @f, priority 101
destructor @f
assembly "nop\0A"

declare @setjmp(p0, ...) [returns_twice] -> (i32 [inreg])

function @f(s: p0 [byval=16, align=4], x: i1 [member=0, offset=0]) [hidden, convention=fastcc] {
entry:
  t0: ch,glue = EntryToken
  t1: i32,ch = call<tail> t0, @setjmp(FrameIndex:p0<0> [size 8, align 8, live 2..5])
  t2: ch = call<asm="a > b; 'c' // d", constraints=r, (p0 [sret=4])> t1:1, s, (s)
  t3: ch = branch t2, x, pad [weight=9] [tag=1], pad [weight=1]
pad() [label=there, cleanup, catch=a, catch="", filter]:
  t0: ch,glue = EntryToken
  t1: ch = return t0
}

)x";

TEST(ModuleText, ReadsBack) { EXPECT_EQ(rewritten(Whole), Whole); }

TEST(ModuleText, NumbersFollowTheByteOrder) {
  const std::string text = "global @g = i16 258, ; the first\n f32 1.0, \"a\"\n";
  EXPECT_EQ(rewritten(text), "global @g = \"\\02\\01\\00\\00\\80?a\"\n\n");
  DataModel big;
  big.bigEndian = true;
  EXPECT_EQ(rewritten(text, big), "global @g = \"\\01\\02?\\80\\00\\00a\"\n\n");
}

TEST(ModuleText, AModuleMayBeEmpty) { EXPECT_EQ(rewritten("assembly \"\""), ""); }

TEST(ModuleText, FaultsAreNamed) {
  for (const auto &[text, message] : std::vector<std::pair<std::string, std::string>>{
           {"global @g [intrnal]", "1:12: expected an attribute"},
           {"global @g [internal, weak]", "'weak' contradicts 'internal'"},
           {"global @g [align=3]", "'align' needs a power of two"},
           {"global @g [byval=4]", "'byval' cannot stand on a global"},
           {"global @g = i8 256", "expected a value of type i8"},
           {"global @g = i3 1", "a scalar of whole bytes"},
           {"global @g = i8 1 i8 2", "expected the end of the line"},
           {"global @g = \"open\nglobal @h = \"x\"", "no closing quote"},
           {"global @g = p0 @h+8", "a '+' needs a space"},
           {"global @g = zero 99999999999, i8 1", "exceeds the limit of 256 MiB"},
           {"global @g\nglobal @g", "2:1: there is already a symbol 'g'"},
           {"global @g\ndeclare @g()", "there is already a symbol 'g'"},
           {"alias @a = @b\nalias @b = @a", "the alias stands for itself"},
           {"declare @f(f32 [byval=4])", "'byval' needs an address"}})
    EXPECT_NE(rewritten(text).find(message), std::string::npos) << rewritten(text);
}

TEST(ModuleText, Json) {
  const Module module = llvm::cantFail(readModule(Whole, {}));
  std::string text;
  llvm::raw_string_ostream out(text);
  writeDataJson(out, module);
  writeJson(out, module.functions[1], {}, {.module = &module});
  for (const char *part :
       {R"("kind":"data")", R"("size":116,"bytes":"0102")",
        R"({"offset":4,"size":4,"symbol":"a+b","base":"table","addend":-4})",
        R"("constructors":[{"function":"f","priority":101}])", R"({"name":"byval","value":16})",
        R"("attributes":[{"name":"tail"}])", R"("live":[2,5])", R"("weight":9)"})
    EXPECT_NE(text.find(part), std::string::npos) << part << " in " << text;
}

} // namespace
} // namespace lanefit
