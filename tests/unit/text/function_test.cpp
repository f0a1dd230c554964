// The text of functions, and the picture and JSON of one.
#include "reading.h"

#include "llvm/Support/JSON.h"

namespace lanefit::test {
namespace {

TEST(Function, FillsInWhatAPersonLeavesOut) {
  EXPECT_EQ(canonical(R"(; Sums n vectors.
function @sum(p: ptr addrspace(1), n: i32 signext) -> <2 x float> {
  jump loop(0)
loop(i: i32):
  total: v2f32 = phi [undef, entry], [next, body]
  more: i1 = setcc i, n, setlt
  branch more, body, done
body:  // p and n come from the entry
  x: v2f32 = load<align 8> p
  next: v2f32 = fadd total, x
  call @note(i)
  j: i32 = add i, 1
  jump loop(j)
done:
  half: v2f32 = fmul total, 0.5
  store half, p
  return half
}
declare @note(i32 zeroext)
)",
                      /*shareValues=*/false),
            R"(function @sum(p: p1, n: i32 signext) -> (v2f32) {
entry:
  t0: ch,glue = EntryToken
  t1: ch = jump t0, loop(Constant:i32<0>, undef:v2f32, n, p)
loop(i: i32, total: v2f32, n: i32, p: p1):
  t0: i1 = setcc i, n, setlt:ch
  t1: ch,glue = EntryToken
  t2: ch = branch t1, t0, body(n, p, total, i), done(p, total)
body(n: i32, p: p1, total: v2f32, i: i32):
  t0: ch,glue = EntryToken
  t1: v2f32,ch = load<(load (s64), addrspace 1)> t0, p, undef:p1
  t2: v2f32 = fadd total, t1
  t3: ch = call t1:1, @note(i)
  t4: i32 = add i, Constant:i32<1>
  t5: ch = jump t3, loop(t4, t2, n, p)
done(p: p1, total: v2f32):
  t0: v2f32 = BUILD_VECTOR ConstantFP:f32<5.000000e-01>, ConstantFP:f32<5.000000e-01>
  t1: v2f32 = fmul total, t0
  t2: ch,glue = EntryToken
  t3: ch = store<(store (s64), align 4, addrspace 1)> t2, t1, p, undef:p1
  t4: ch = return t3, t1
}

declare @note(i32 zeroext)

)");
}

TEST(Function, PassesAlongANameThatSeveralBlocksDefine) {
  const std::string start = "function @f(c: i1, a: i8) -> i8 {\nbranch c, yes, no\n"
                            "yes:\nx: i8 = add a, a\njump join\nno:\n";
  const std::string end = "jump join\njoin:\njump out\nout:\nreturn x\n}\n";
  EXPECT_EQ(canonical(start + "x: i8 = mul a, a\n" + end),
            canonical("function @f(c: i1, a: i8) -> i8 {\nbranch c, yes, no\n"
                      "yes:\nx: i8 = add a, a\njump join(x)\nno:\nx: i8 = mul a, a\njump join(x)\n"
                      "join(x: i8):\njump out(x)\nout(x: i8):\nreturn x\n}\n"));
  EXPECT_NE(fault(start + "jump join\ndead:\nx: i8 = mul a, a\n" + end)
                .find("'x' is not defined on every path to here"),
            std::string::npos);
}

TEST(Function, KeepsPartsAndOddNames) {
  const std::string text = R"(function @"a\22 b"(
    x.lo: i32 [part 0 of i40, bits 0..31],
    x.hi: i32 signext [part 1 of i40, bits 32..39, signext]) -> (r: v4i8 [part 0 of v3i8]) {
entry:
  t0: ch,glue = EntryToken
  t1: v4i8,ch = call t0, @"a\22 b"(x.lo, x.hi)
  t2: ch = jump t1:1, next(t1, t1)
next(
    a: v4i8 [part 0 of v7i8, lanes 0..3],
    b: v4i8 [part 1 of v7i8, lanes 4..6]):
  t0: ch,glue = EntryToken
  t1: ch = return t0, b
}

)";
  EXPECT_EQ(canonical(text), text);
  const Piece piece = read(text).functions.at(0).params.at(1).piece;
  EXPECT_EQ(std::tuple(piece.index, piece.firstBit, piece.bits, piece.fill),
            std::tuple(1U, 32U, 8U, Fill::Sign));
}

TEST(Function, RenamesWhatWouldNotReadBack) {
  Module module = read("function @f(a: i8, b: i8, c: i8) -> (i8, i8, i8) {\nreturn a, b, c\n}");
  std::vector<Param> &params = module.functions.at(0).params;
  params[0].name = "t0";
  params[1].name = params[2].name = "x y";
  EXPECT_NE(canonical(written(module)).find("return t0, %t0, x_y, x_y.1\n"), std::string::npos);
}

TEST(Function, IsRefusedWithItsPlace) {
  const std::vector<std::pair<const char *, const char *>> cases = {
      {"return c", "2:1: the function returns (i8), not (i1)"},
      {"y: i8 = abs x",
       "2:1: block 'entry' must end in jump, branch, return or another terminator"},
      {"return x\nreturn x", "3:1: this line follows the end of its block"},
      {"return y", "2:8: 'y' is not defined"},
      {"x: i8 = abs 1\nreturn x", "2:1: 'x' is defined twice in this block"},
      {"y = abs x\nreturn y", "2:3: expected ':' and the result's type before '='"},
      {"jump nowhere", "2:6: there is no block 'nowhere'"},
      {"jump entry", "2:6: nothing may go to the first block"},
      {"jump b(x)\nb:\nreturn x", "2:6: 'b' takes 0 arguments, not 1"},
      {"jump c, b(x)\nb(y: i8):\nreturn y",
       "2:1: 'jump' has an operand too many; arguments go in parentheses after their block"},
      {"y: i8 = load_if<acquire> 8, c, x\nreturn y",
       "2:9: 'load_if' cannot be atomic, so it takes no ordering"},
      {"y: nxv2i8 = load<acquire> 8\nreturn x",
       "2:13: 'load' cannot work on a scalable vector atomically"},
      {"jump b(c)\nb(y: i8):\nreturn y", "2:1: 'b' takes (i8), not (i1)"},
      {"branch c, a, b\na:\ny: i8 = abs x\njump b\nb:\nreturn y",
       "7:8: 'y' is not defined on every path to here"},
      {"branch c, a, b\na:\njump b\nb:\ny: i8 = phi [x, a]\nreturn y",
       "6:1: this phi has no value for 'entry'"},
      {"call @g()\nreturn x", "2:6: there is no function 'g'"},
      {"y: i16 = call @f(x, c)\nreturn x", "2:10: 'f' returns (i8), not (i16)"},
      {"e: ch = EntryToken\nstore e, x, 8\nreturn e, x",
       "3:1: nothing uses this node's chain, so its effect would be lost"},
  };
  for (const auto &[body, message] : cases)
    EXPECT_EQ(fault("function @f(x: i8, c: i1) -> i8 {\n" + std::string(body) + "\n}"), message);
  EXPECT_EQ(fault("function @f() {\nreturn"), "1:1: this function has no closing '}'");
  EXPECT_EQ(fault("declare @f()\ndeclare @f()"), "2:1: there is already a function 'f'");
}

TEST(Function, KeepsTheOthersWhenOneIsBad) {
  const Document two = llvm::cantFail(
      readDocument("function @f() {\nx: i8 = add\nreturn\n}\nfunction @g() {\nreturn\n}", {}));
  ASSERT_EQ(two.status.size(), 2U);
  EXPECT_TRUE(two.status[0].error);
  EXPECT_EQ(two.module.functions[1].blocks.size(), 1U);
}

class Export : public testing::Test {
protected:
  Module module = read("Initial selection DAG: \"<b>\\N&\xFF\n"
                       "t0: ch = EntryToken\n"
                       "x: i7,ch = load<align 2> t0, 64\n"
                       "y: i1 = setcc x, -2, setlt\n");
  WriteOptions options{.isLegal = [](Type type) { return type.bits() != 7; }};
  std::string text;
  llvm::raw_string_ostream out{text};
};

TEST_F(Export, DrawsNamesAsPlainText) {
  writeDot(out, module.functions.at(0), nullptr, {}, options);
  for (const char *wanted :
       {"label=\"\\\"<b>\\\\N&amp;\xEF\xBF\xBD\"",
        R"([label="x: i7,ch = load\ni7\nConstant:i64<64>", fillcolor="#ffd8d3")",
        R"([label="y: i1 = setcc\nConstant:i7<-2>, setlt:ch"];)"})
    EXPECT_NE(text.find(wanted), std::string::npos) << wanted << "\nin:\n" << text;
}

TEST_F(Export, GivesJsonToScripts) {
  writeJson(out, module.functions.at(0), {}, options);
  const char *const wanted = R"({"version": 1, "kind": "dump", "name": "\"<b>\\N&\ufffd",
    "phase": "Initial", "params": [], "results": [],
    "blocks": [{"name": "", "params": [], "roots": [[4, 0]], "nodes": [
      {"name": "t0", "op": "EntryToken", "types": ["ch", "glue"], "operands": [],
       "source": {"line": 2, "column": 10, "name": "t0"}},
      {"op": "Constant", "types": ["i64"], "operands": [], "bits": "0x40",
       "source": {"line": 3, "column": 12}},
      {"name": "t1", "op": "load", "types": ["i7", "ch"], "illegal": true,
       "operands": [[0, 0], [1, 0]], "memory": {"type": "i7", "align": 2, "address_space": 0},
       "source": {"line": 3, "column": 12, "name": "x"}},
      {"op": "Constant", "types": ["i7"], "illegal": true, "operands": [], "bits": "0x7E",
       "source": {"line": 4, "column": 9}},
      {"name": "t2", "op": "setcc", "types": ["i1"], "operands": [[2, 0], [3, 0]],
       "condition": "setlt", "source": {"line": 4, "column": 9, "name": "y"}}]}]})";
  EXPECT_TRUE(llvm::cantFail(llvm::json::parse(text)) == llvm::cantFail(llvm::json::parse(wanted)))
      << text;
}

} // namespace
} // namespace lanefit::test
