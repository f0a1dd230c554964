// Whole texts: logs, fragments, and the forms in which people paste them.
#include "reading.h"

#include "llvm/ADT/STLExtras.h"

namespace lanefit::test {
namespace {

std::string bodyText() {
  return R"(  t0: ch,glue = EntryToken
  t1: i64,ch = CopyFromReg t0, Register:i64 %0
  t2: i64 = add t1, Constant:i64<7>
  t3: ch = store<(store (s64) into %ir.p)> t0, t2, t1, undef:i64
)";
}
std::string dumpText() { return headerText() + "SelectionDAG has 4 nodes:\n" + bodyText() + "\n"; }

std::string replaced(llvm::StringRef text, llvm::StringRef from, llvm::StringRef to) {
  llvm::SmallVector<llvm::StringRef> pieces;
  text.split(pieces, from);
  return llvm::join(pieces, to);
}

std::string widened(const std::string &text, bool bigEndian) {
  std::string wide = bigEndian ? "\xFE\xFF" : "\xFF\xFE";
  for (const char c : text)
    wide += bigEndian ? std::string{'\0', c} : std::string{c, '\0'};
  return wide;
}

Document document(const std::string &text) {
  return llvm::cantFail(readDocument(text, DataModel()));
}

TEST(Dump, ReadsTheSameHoweverItWasPasted) {
  for (const std::string &text : {
           dumpText(),
           "\xEF\xBB\xBF" + replaced(dumpText(), "\n", "\r\n"),
           replaced(dumpText(), "\n", "\r"),
           replaced(dumpText(), "\n", " \n\n"),
           replaced(dumpText(), " t", "\xC2\xA0t"),
           replaced(dumpText(), "add", "\x1B[1;31madd\x1B[0m"),
           replaced("\n" + dumpText(), "\n", "\n2024-05-01T12:00:00.0000000Z "),
           widened(dumpText(), false),
           widened(dumpText(), true),
           "You wrote:\n> > " + replaced(replaced(dumpText(), "\n", "\n> > "), "'", "\xE2\x80\x99"),
           "; CHECK: " + replaced(dumpText(), "\n", "\n; CHECK-NEXT: "),
           "<pre>" + replaced(replaced(dumpText(), "<", "&lt;"), ">", "&gt;") + "</pre>",
           "Note: see below\n```llvm\n" + dumpText() + "```\nt2 is the odd one.\n",
           replaced(dumpText(), "t1", "0x55aa10b4fb0"),
           dumpText() + "SDDbgValues:\n DbgVal(Order=2)(SDNODE=t2:0):\"x\"\n",
           dumpText() + "SU(0): t3: ch = STR t2\n    t2: i64 = ADD t1\n",
       })
    EXPECT_EQ(canonical(text), dumpText()) << text;
  EXPECT_EQ(nodes(bodyText()), bodyText());
}

TEST(Dump, ResolvesNamesInAnyOrder) {
  llvm::SmallVector<llvm::StringRef> lines;
  const std::string body = bodyText();
  llvm::StringRef(body).split(lines, '\n');
  EXPECT_EQ(nodes(headerText() + llvm::join(llvm::reverse(lines), "\n")), bodyText());
}

TEST(Dump, ReadsADeepChainWrittenRootFirst) {
  constexpr unsigned Depth = 200000;
  std::string text = headerText();
  for (unsigned i = Depth; i > 0; --i)
    text += "t" + std::to_string(i) + ": i8 = abs t" + std::to_string(i - 1) + "\n";
  const Graph graph = read(text + "t0: i8 = undef").functions.at(0).blocks.at(0).graph;
  EXPECT_EQ(graph.roots().front(), Depth);
  EXPECT_EQ(graph.schedule().size(), Depth + 1);
}

TEST(Dump, ChoosesAmongPhases) {
  const auto phase = [](const char *name) {
    return replaced(dumpText(), "Optimized lowered", name);
  };
  const Document log =
      document(phase("Initial") + "Combining: t2: i64 = add t1, t9\n" + dumpText() +
               phase("Type-legalized") + replaced(phase("Legalized"), "'f:'", "'g:'"));
  EXPECT_EQ(log.select(), (std::vector<size_t>{1, 3}));
  EXPECT_EQ(log.select("type legalized"), std::vector<size_t>{2});
  EXPECT_TRUE(log.select("Selected").empty());
}

TEST(Dump, KeepsTheBlocksAroundABadOne) {
  const Document three = document(dumpText() + replaced(dumpText(), "t1, C", "t8, C") + dumpText());
  ASSERT_EQ(three.status.size(), 3U);
  EXPECT_FALSE(three.status[0].error || three.status[2].error);
  EXPECT_EQ(three.status[1].error.value_or(Diagnostic("")).line, 12U);
  EXPECT_EQ(three.module.functions[1].name, "%bb.0 'f:'");
  EXPECT_EQ(three.module.functions[2].blocks.size(), 1U);
}

TEST(Dump, DropsNoDamagedLine) {
  const std::string stray = ": this line stands among the nodes of a dump, but is not one";
  EXPECT_EQ(fault(replaced(dumpText(), "t3:", "t3")), "6:3" + stray);
  EXPECT_EQ(fault(replaced(dumpText(), "t3: ", "")), "6:3" + stray);
  EXPECT_EQ(fault(replaced(dumpText(), "  t3:", "what is this\nt3:")), "6:1" + stray);
  EXPECT_EQ(fault(replaced(dumpText(), "t3:", "t2:")), "6:3: 't2' is defined twice");
  EXPECT_EQ(fault(headerText()), "1:1: no nodes follow this header");
}

TEST(Dump, SaysWhatItGotInstead) {
  EXPECT_EQ(fault(" \n"), "found no DAG: the input is empty");
  EXPECT_EQ(fault("hello\n"), "found no DAG");
  EXPECT_EQ(fault("; a.ll\ndefine i8 @f(i8 %x) {\nentry:\n  %y = add i8 %x, 1\n  ret i8 %y\n}"),
            "2:1: this is LLVM IR, not a DAG");
  EXPECT_EQ(fault("BC\xC0\xDE"), "this is LLVM bitcode, not a DAG");
}

TEST(Dump, NamesRootsThatAreNotImplied) {
  EXPECT_EQ(nodes(headerText() + bodyText() + "Roots: t2, t3, t2"),
            bodyText() + "Roots: t2, t3, t2\n");
  EXPECT_EQ(nodes("a: i8 = abs 1\nb: i8,i1 = uaddo 1, 2"),
            "  t0: i8 = abs Constant:i8<1>\n  t1: i8,i1 = uaddo Constant:i8<1>, Constant:i8<2>\n");
  EXPECT_EQ(
      read("a: i8 = abs 1\nb: i8,i1 = uaddo 1, 2").functions.at(0).blocks[0].graph.roots().size(),
      3U);
}

TEST(Dump, WarnsOfALikelySlip) {
  const Document slip = document(replaced(dumpText(), "add", "addd"));
  ASSERT_EQ(slip.status.at(0).warnings.size(), 1U);
  EXPECT_EQ(slip.status[0].warnings[0].note, "did you mean 'add'?");
}

TEST(Dump, BoundsWhatShortTextsExpandTo) {
  for (const char *node : {"t1: v65536i8 = add 1, 2", "t1: i65536 = add 1, 2"}) {
    llvm::Expected<Module> module = readModule(node, DataModel(), {.nodes = 300});
    EXPECT_EQ(llvm::StringRef(llvm::toString(module.takeError())).split(": ").second,
              "the constants of the input exceed the limit of 300 nodes");
  }
}

TEST(Fragment, InfersItsInputs) {
  EXPECT_EQ(nodes("WidenVectorResult #0: t5: v3i8 = vselect t3, t1, t1\n\nLLVM ERROR: Do not know"),
            R"(  t0: ch,glue = EntryToken
  t1: v3i1,ch = CopyFromReg t0, Register:v3i1 %t3
  t2: v3i8,ch = CopyFromReg t0, Register:v3i8 %t1
  t3: v3i8 = vselect t1, t2, t2
)");
  EXPECT_EQ(fault("SplitVectorResult #0: t5: v8i64 = zero_extend t1"),
            "1:47: nothing says what type 't1', an input, has");
  EXPECT_EQ(fault("SplitVectorResult #0: t5: v8i64 = zero_extend t1:v8i8"), "no fault");
  EXPECT_EQ(fault("t5: ch = store t0, t1:glue, t2:glue"),
            "1:20: the glue 't1:glue' is not defined");
  EXPECT_EQ(fault("t5: i64 = zero_extend t1\nt6: i8 = abs t1"), "no fault");
  EXPECT_EQ(fault(headerText() + "...\nt6: i8 = abs t1"), "no fault");
}

TEST(Fragment, ReadsACannotSelectTree) {
  EXPECT_EQ(
      canonical(
          R"(LLVM ERROR: Cannot select: 0x5591a5e0: i32 = smulfix 0x5591a5f0, 0x5591a5f0, Constant:i32<3>
  0x5591a5f0: i32,ch = load<(load (s32) from %ir.p)> 0x5591a500, 0x5591a510, undef:i64
    0x5591a510: i64,ch = CopyFromReg 0x5591a500, Register:i64 %0
      0x5591a520: i64 = Register %0
    0x5591a530: i64 = undef
  0x5591a5f0: i32,ch = load<(load (s32) from %ir.p)> 0x5591a500, 0x5591a510, undef:i64
  0x5591a540: i32 = Constant<3>
In function: scale
PLEASE submit a bug report and include the crash backtrace.
 #0 0x00007f3a llvm::sys::PrintStackTrace(llvm::raw_ostream&, int)
)"),
      R"(Optimized lowered selection DAG: %bb.0 'scale:'
SelectionDAG has 4 nodes:
  t0: ch,glue = EntryToken
  t1: i64,ch = CopyFromReg t0, Register:i64 %0
  t2: i32,ch = load<(load (s32) from %ir.p)> t0, t1, undef:i64
  t3: i32 = smulfix t2, t2, TargetConstant:i32<3>

)");
}

TEST(Schedule, KeepsAGluedRunTogether) {
  const Graph graph = read(headerText() + R"(t0: ch,glue = EntryToken
first: ch,glue = CopyToReg t0, Register:i32 $w0, Constant:i32<1>
user: ch = FOO first
value: i32 = abs 5
second: ch,glue = CopyToReg first, Register:i32 $w1, value, first:1
end: ch = TokenFactor user, second)")
                          .functions.at(0)
                          .blocks.at(0)
                          .graph;
  std::string order;
  for (const Value node : graph.schedule())
    if (const TextId name = graph.source(node).name; name != 0)
      order += std::string(graph.text(name)) + " ";
  EXPECT_EQ(order, "t0 value first second user end ");
}

} // namespace
} // namespace lanefit::test
