#include "tests/unit/cli/shell.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/JSON.h"

#include <filesystem>

namespace lanefit::test {
namespace {

using Args = std::vector<std::string>;

/// A block that stores what an operation makes of a loaded value and a constant.
std::string block(const std::string &name, const std::string &operation = "add",
                  const std::string &phase = "Optimized lowered") {
  return phase + " selection DAG: %bb.0 '" + name + ":entry'\n" +
         "  t0: ch,glue = EntryToken\n"
         "  t1: i64,ch = CopyFromReg t0, Register:i64 %0\n"
         "  t2: i128,ch = load<(load (s128) from %ir.p)> t0, t1, undef:i64\n"
         "  t3: i128 = " +
         operation +
         " t2, Constant:i128<5>\n"
         "  t4: ch = store<(store (s128) into %ir.p)> t2:1, t3, t1, undef:i64\n\n";
}

std::string damaged(const std::string &name) { return block(name, "fadd"); }

Ran onX86(Args args, std::string_view input = {}) {
  args.insert(args.begin() + 1, {"-t", "x86-sse2"});
  return runLanefit(args, input);
}

testing::AssertionResult holds(const std::string &text, std::string_view piece) {
  if (text.find(piece) != std::string::npos)
    return testing::AssertionSuccess();
  return testing::AssertionFailure() << "no '" << piece << "' in:\n" << text;
}

/// The values of one key in a report, with spaces between.
std::string column(const std::string &report, llvm::StringRef key) {
  std::vector<std::string> values;
  for (const llvm::StringRef line : llvm::split(llvm::StringRef(report).rtrim(), '\n')) {
    const llvm::json::Value row = llvm::cantFail(llvm::json::parse(line));
    values.push_back(row.getAsObject()->getString(key).value_or("-").str());
  }
  return llvm::join(values, " ");
}

TEST(Program, WrongUsageSaysWhatWasMeant) {
  const std::vector<std::pair<Args, std::string_view>> cases = {
      {{}, "Usage: lanefit COMMAND"},
      {{"legalise"}, "did you mean 'legalize'?"},
      {{"legalize"}, "no target; name one with -t"},
      {{"legalize", "-t"}, "-t needs a value"},
      {{"legalize", "-t", "aarch64-svf"}, "did you mean 'aarch64-sve'?"},
      {{"legalize", "-t", "dsp64", "-t", "spirv64"}, "legalize takes one target"},
      {{"legalize", "--verfy"}, "did you mean '--verify'?"},
      {{"legalize", "--verify=yes"}, "--verify takes no value"},
      {{"legalize", "--format", "jsn"}, "did you mean 'json'?"},
      {{"legalize", "-j0"}, "--jobs takes a number from 1 to 1024"},
      {{"legalize", "--max-nodes=many"}, "not 'many'"},
      {{"check", "--explain"}, "this command has no option '--explain'"},
      {{"check", "-t", "dsp64", "a", "b", "c"}, "check takes two files"},
      {{"types", "-t", "dsp64"}, "no type"},
      {{"types", "-t", "dsp64", "<4 x flaot>"}, "did you mean '<4 x float>'?"},
      {{"run", "-t", "dsp64", "a", "b"}, "'b' is not an input"},
  };
  for (const auto &[args, message] : cases) {
    const Ran ran = runLanefit(args);
    EXPECT_EQ(ran.status, 2) << message;
    EXPECT_EQ(ran.out, "");
    EXPECT_TRUE(holds(ran.err, message));
  }
}

TEST(Program, TypesAsTsv) {
  EXPECT_EQ(onX86({"types", "--format=tsv", "<2 x float>", "i128", "i8"}).out,
            "v2f32\twiden\tv4f32\ni128\texpand-integer\ti64\ni8\tlegal\ti8\n");
}

TEST(Program, APrintedTargetLoads) {
  const Scratch scratch;
  const std::string copy = scratch.file("copy.json", runLanefit({"targets", "aarch64-sve"}).out);
  EXPECT_EQ(runLanefit({"types", "-t", copy, "--format=tsv", "nxv2i8"}).out,
            "nxv2i8\tpromote-integer\tnxv2i64\n");
}

TEST(Program, OneBadBlockLosesNoOther) {
  const Scratch scratch;
  const Ran ran = onX86({"legalize", "--verify", "--report", scratch.path("report")},
                        block("a") + damaged("b") + block("c"));
  EXPECT_EQ(ran.status, 1);
  EXPECT_EQ(ran.out, onX86({"legalize"}, block("a") + block("c")).out);
  EXPECT_TRUE(holds(ran.err, "<stdin>:12:14: error: "));
  EXPECT_TRUE(holds(ran.err, "\n  t3: i128 = fadd t2, Constant:i128<5>\n             ^\n"));
  const std::string report = readFile(scratch.path("report"));
  EXPECT_EQ(column(report, "block"), "%bb.0 'a:entry' %bb.0 'b:entry' %bb.0 'c:entry'");
  EXPECT_EQ(column(report, "status"), "ok error ok");
  EXPECT_EQ(column(report, "verdict"), "pass - pass");
}

TEST(Program, ChoosesAmongFilesFunctionsAndPhases) {
  const Scratch scratch;
  const std::string first = scratch.file("first", block("a", "sub", "Initial") + block("a"));
  const std::string second = scratch.file("second", block("b") + block("c"));
  const auto plain = [](const std::string &text) { return onX86({"legalize"}, text).out; };
  EXPECT_EQ(onX86({"legalize", first, second}).out, plain(block("a") + block("b") + block("c")));
  EXPECT_EQ(onX86({"legalize", "--function", "c", first, second}).out, plain(block("c")));
  EXPECT_EQ(onX86({"legalize", "--phase", "initial", first}).out, plain(block("a", "sub")));
  EXPECT_TRUE(holds(onX86({"legalize", "--phase", "Intial", first}).err, "mean 'Initial'?"));
  EXPECT_EQ(onX86({"legalize", "--function", "d", second}).status, 1);

  const Ran partly = onX86({"legalize", scratch.path("absent"), second});
  EXPECT_EQ(partly.status, 1);
  EXPECT_EQ(partly.out, plain(block("b") + block("c")));
}

TEST(Program, AFailureDestroysNoFile) {
  const Scratch scratch;
  const std::string old = scratch.file("old", "precious");
  EXPECT_EQ(onX86({"legalize", "-o", old}, "no DAG here").status, 1);
  EXPECT_EQ(readFile(old), "precious");

  const std::string text = block("a") + damaged("b");
  const std::string input = scratch.file("input", text);
  EXPECT_TRUE(holds(onX86({"legalize", "-o", input, input}).err, "is left as it was"));
  EXPECT_EQ(onX86({"legalize", "--report", input, input}).status, 2);
  EXPECT_EQ(runShell(scratch, "lanefit legalize -t x86-sse2 -o input < input").status, 1);
  std::filesystem::remove(scratch.path(".log"));
  EXPECT_EQ(readFile(input), text);

  EXPECT_EQ(onX86({"legalize", "-o", old, input}).status, 1);
  EXPECT_EQ(readFile(old), onX86({"legalize"}, block("a")).out);
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(scratch.path("")), {}), 2);
}

TEST(Program, OutputKeepsLinksAndPermissionsInAnyFolder) {
  const Scratch scratch;
  scratch.file("in", block("a"));
  const Ran ran = runShell(scratch, "mkdir 100%; echo old > 100%/real; chmod 600 100%/real\n"
                                    "ln -s 100%/real link\n"
                                    "lanefit legalize -t x86-sse2 in -o link && test -L link &&\n"
                                    "ls -A 100% && ls -l 100%/real | cut -c 1-10");
  EXPECT_EQ(ran.out, "real\n-rw-------\n");
  EXPECT_EQ(readFile(scratch.path("link")), onX86({"legalize"}, block("a")).out);
}

TEST(Program, OutputNeverReplacesALink) {
  const Scratch scratch;
  scratch.file("in", block("a"));
  const Ran ran = runShell(scratch, "ln -s unmade link\n"
                                    "lanefit legalize -t x86-sse2 in -o link && test -L link");
  EXPECT_EQ(ran.status, 0) << ran.out;
  EXPECT_EQ(readFile(scratch.path("unmade")), onX86({"legalize"}, block("a")).out);
}

TEST(Program, AFailedWriteIsAFailure) {
  const Scratch scratch;
  std::string many;
  for (int i = 0; i < 1000; ++i)
    many += block("f" + std::to_string(i));
  scratch.file("in", many);
  scratch.file("old", "precious");
  const std::string legalize = "lanefit legalize -t x86-sse2 in";
  EXPECT_EQ(runShell(scratch, "{ " + legalize + "; echo $? >&2; } | true").out, "1\n");

  const Ran quota = runShell(scratch, "ulimit -f 8; " + legalize + " -o old");
  EXPECT_EQ(quota.status, 1);
  EXPECT_TRUE(holds(quota.out, "cannot write 'old'"));
  EXPECT_EQ(readFile(scratch.path("old")), "precious");

  const Ran redirected = runShell(scratch, "ulimit -f 8; " + legalize + " > new");
  EXPECT_EQ(redirected.status, 1);
  EXPECT_TRUE(holds(redirected.out, "cannot write standard output"));
}

TEST(Program, NoSolverOutlivesItsTimeOrTheProgram) {
  const Scratch folder;
  folder.file("f.dag", "function @f(x: i64, y: i64) -> i64 {\nr: i64 = add x, y\nreturn r\n}\n");
  // The reader of the pipe ends only when the solver's own child, which writes to it, has.
  folder.file("solver", "#!/bin/sh\n(echo >started; sleep 30; echo survived) >alive &\nwait\n");
  const Ran ran = runShell(folder, R"(chmod +x solver; mkfifo alive started
    prove="lanefit legalize -t riscv32-im --prove --solver ./solver f.dag -o out"
    $prove --timeout 1 2>/dev/null & cat alive & read line <started; wait
    $prove --timeout 60 & program=$!; cat alive & read line <started; kill $program; wait 2>&-
    echo done)");
  EXPECT_TRUE(holds(ran.out, "done\n"));
  EXPECT_FALSE(holds(ran.out, "survived"));
}

TEST(Program, WorkGoesOnWhereNoThreadCanStart) {
  const Scratch folder;
  folder.file("in.dag", block("f") + block("g") + block("h"));
  // Each thread would get a stack that is larger than any address space.
  const Ran ran = runShell(folder, "ulimit -s 1000000000000 2>/dev/null\n"
                                   "lanefit legalize -t x86-sse2 -j 600 --verify in.dag -o out");
  EXPECT_EQ(ran.status, 0) << ran.out;
  EXPECT_TRUE(holds(ran.out, "3 passed"));
}

TEST(Program, LimitsAreNamedAndAdjustable) {
  EXPECT_TRUE(holds(onX86({"types", "v65537i8"}).err, "limit of 65536 lanes"));
  EXPECT_EQ(onX86({"types", "--max-lanes", "70000", "v65537i8"}).status, 0);
  for (const char *limit : {"--max-integer-bits=100", "--max-nodes=5"}) {
    const Ran ran = onX86({"legalize", limit}, block("a"));
    EXPECT_EQ(ran.status, 1);
    EXPECT_TRUE(holds(ran.err, "limit"));
  }
  EXPECT_TRUE(holds(onX86({"legalize"}, "declare @f(v65536i1024)\n").err, "limit on nodes"));
}

TEST(Program, CheckPairsByNameElseByPosition) {
  const Scratch scratch;
  const std::string before = scratch.file("before", block("a") + block("b", "xor"));
  const auto verdicts = [&](const std::string &after) {
    return column(onX86({"check", "--report", scratch.path("report"), before, "-"}, after).status <
                          2
                      ? readFile(scratch.path("report"))
                      : "{}",
                  "verdict");
  };
  EXPECT_EQ(verdicts(block("b", "xor") + block("a")), "pass pass");
  EXPECT_EQ(verdicts(block("x") + block("y", "or")), "pass counterexample");
  EXPECT_EQ(verdicts(block("b", "xor")), "- pass");
}

TEST(Program, CheckFindsBothPhasesInALog) {
  const Ran right = onX86({"check"}, block("a") + block("a", "add", "Type-legalized"));
  EXPECT_EQ(right.status, 0);
  EXPECT_TRUE(holds(right.err, "illegal types remain: i128"));
  EXPECT_TRUE(holds(onX86({"check"}, block("a")).err, "two phases"));
}

TEST(Program, ACounterexampleReplays) {
  const Scratch scratch;
  scratch.file("a log", block("a") + block("b") + block("a", "add", "Type-legalized") +
                            block("b", "or", "Type-legalized"));
  const Ran found = runShell(scratch, "lanefit check -t x86-sse2 --seed 7 'a log' 2>.warnings");
  EXPECT_EQ(found.status, 1);
  const auto [details, rest] = llvm::StringRef(found.out).split("  replay: ");
  EXPECT_TRUE(holds(details.str(), "a log:8:1: counterexample: %bb.0 'b:entry': "));
  const Ran again = runShell(scratch, rest.split('\n').first.str() + " 2>.warnings");
  EXPECT_EQ(llvm::StringRef(again.out).split("  replay: ").first.str(), details.str());
}

TEST(Program, RunPrintsWrites) {
  const Ran ran = onX86({"run", "%0=0x1000", "i128@0x1000=0xff"}, block("a"));
  EXPECT_EQ(ran.status, 0) << ran.err;
  EXPECT_TRUE(holds(ran.out, "memory 0x1000 = 04 01 00"));
  EXPECT_TRUE(holds(onX86({"run"}, block("a") + block("b")).err, "--function"));
}

TEST(Program, ExplanationsReadBack) {
  std::string text = block("a", "sdiv");
  text.replace(text.find("t2, Constant:i128<5>"), strlen("t2, Constant:i128<5>"),
               "Constant:i128<5>, t2");
  const Ran explained = onX86({"legalize", "--explain", "--stats"}, text);
  EXPECT_TRUE(holds(explained.out, "; from t3 sdiv i128: expand-integer (library call: "));
  EXPECT_TRUE(holds(explained.err, "1  library call: "));
  EXPECT_EQ(onX86({"legalize"}, explained.out).out, onX86({"legalize"}, text).out);
}

TEST(Program, ADeepChainOverflowsNoStack) {
  constexpr int Depth = 100'000;
  std::string text = "t0: ch,glue = EntryToken\nt1: i24,ch = CopyFromReg t0, Register:i24 %0\n";
  for (int i = 1; i < Depth; ++i)
    text += "t" + std::to_string(i + 1) + ": i24 = " + (i % 2 == 0 ? "add" : "mul") + " t" +
            std::to_string(i) + ", t1\n";
  text += "last: ch = CopyToReg t0, Register:i24 %1, t" + std::to_string(Depth) + "\n";
  const Scratch scratch;
  scratch.file("deep", text);
  // A stack that has under three bytes for each node stands for a chain of many millions.
  for (const char *command : {"legalize --verify --trials 1 --explain", "legalize --format dot",
                              "legalize --format json", "check --trials 1 deep", "run"}) {
    const Ran ran = runShell(scratch, "ulimit -s 256; lanefit " + std::string(command) +
                                          " -t x86-sse2 deep > out");
    EXPECT_EQ(ran.status, 0) << command << "\n" << ran.out;
  }
}

} // namespace
} // namespace lanefit::test
