// What calls see of memory, the sequence of volatile and atomic accesses, and other things that a
// difference in values alone would not show.
#include "pairs.h"

#include "llvm/Support/FormatVariadic.h"

namespace lanefit::test {
namespace {

constexpr const char *Pointers = "(p: p0, q: p0, x: i32) -> i32";

TEST(Order, CallsReadAndWriteMemory) {
  const char *callThenStore = "call @h(p); store x, p; return x";
  const char *storeThenCall = "store x, p; call @h(p); return x";
  const char *loadsTwice =
      "a: i32 = load p; call @h(p); b: i32 = load p; r: i32 = sub a, b; return r";
  const char *slot =
      "s: p0 = FrameIndex<0> [size 4, align 4]; store x, s; call @h(s); r: i32 = load s; return r";
  const char *hidden =
      "s: p0 = FrameIndex<0> [size 4, align 4]; store x, s; call @h(p); r: i32 = load s; return r";
  expectAll({
      {Pointers, callThenStore, callThenStore, Pass},
      {Pointers, callThenStore, storeThenCall, Fault, "not written before at this point"},
      {Pointers, storeThenCall, callThenStore, Fault, "not stored"},
      {Pointers, "call @h(p); r: i32 = load p; return r", "r: i32 = load p; call @h(p); return r",
       Fault},
      {Pointers, "r: i32 = load p; call @h(p); return r", "call @h(p); r: i32 = load p; return r",
       Fault},
      {Pointers, loadsTwice, loadsTwice, Pass},
      {Pointers, loadsTwice, "a: i32 = load p; call @h(p); return 0", Fault, "result is"},
      {Pointers, slot, slot, Pass},
      {Pointers, slot, "s: p0 = FrameIndex<0> [size 4, align 4]; store x, s; call @h(s); return x",
       Fault},
      {Pointers, hidden, "call @h(p); return x", Pass},
      {Pointers, "call @h(p); return x", hidden, Pass},
      {Pointers, "store x, p; c: ch = Foo::BARRIER; return x",
       "c: ch = Foo::BARRIER; store x, p; return x", Fault},
      {Pointers, "store x, p; fence<release>; return x", "fence<release>; store x, p; return x",
       Fault},
      {Pointers, "fence<seq_cst>; return x", "fence<acquire>; return x", Fault},
  });
}

TEST(Order, TheNumberOfASlotIsOnlyAName) {
  const auto slot = [](const char *name, int number, int size, int align = 4) {
    return llvm::formatv("{0}: p0 = FrameIndex<{1}> [size {2}, align {3}];", name, number, size,
                         align)
        .str();
  };
  const std::string shows = "store x, a; call @h(a); call @h(b); r: i32 = load b; return r";
  const std::string swaps = "store x, a; call @h(b); call @h(a); r: i32 = load b; return r";
  const std::string keeps = "store x, a; r: i32 = load a; return r";
  const std::string both = slot("a", 0, 4) + slot("b", 1, 4);
  const auto expect = [](const std::string &first, const std::string &second, auto verdict) {
    expectAll({{Pointers, first.c_str(), second.c_str(), verdict}});
  };
  expect(both + shows, slot("a", 1, 4) + slot("b", 0, 4) + shows, Pass);
  expect(both + shows, slot("b", 7, 4) + slot("a", 5, 16, 8) + shows, Pass);
  expect(both + shows, both + swaps, Fault);
  // New slots of the same size come first, and their addresses can be seen too.
  std::string others = slot("holder", 20, 8, 8);
  for (int i = 0; i < 12; ++i)
    others += slot(("n" + std::to_string(i)).c_str(), i, 4) +
              llvm::formatv("store n{0}, holder;", i).str();
  others += slot("a", 12, 4) + slot("b", 13, 4);
  expect(both + shows, others + shows, Pass);
  expect(both + shows, others + swaps, Fault);
  expect(both + shows, slot("a", 0, 4) + slot("b", 0, 4) + shows, Fault);
  // The callee may use all of a slot, and count on its alignment.
  expect(slot("a", 0, 8) + slot("b", 1, 4) + shows, both + shows, Fault);
  expect(slot("a", 0, 4, 8) + slot("b", 1, 4) + shows, both + shows, Fault);
  // A slot that stays in the function has its own bounds.
  expect(slot("a", 0, 4) + keeps, slot("a", 0, 2) + keeps, Fault);
  const std::string touches = "y: i8 = truncate x; store y, a; return x";
  expect(slot("a", 0, 1) + touches, slot("a", 0, 4) + keeps, Pass);
}

TEST(Order, ALoadThatTheGraphLeavesUnorderedMayGoEitherWay) {
  const char *floating =
      "e: ch = EntryToken; r: i32,ch = load e, p; c: ch = Foo::HINT e; return c, r";
  expectAll({{Pointers, floating, "c: ch = Foo::HINT; r: i32 = load p; return r", Pass},
             {Pointers, floating, "r: i32 = load p; c: ch = Foo::HINT; return r", Pass}});
}

TEST(Order, AcquiresAndReleases) {
  expectAll({
      {Pointers, "store x, p; AtomicStore<release> x, q; return x",
       "AtomicStore<release> x, q; store x, p; return x", Fault},
      {Pointers, "r: i32 = load p; AtomicStore<release> x, q; return r",
       "AtomicStore<release> x, q; r: i32 = load p; return r", Fault},
      {Pointers, "a: i32 = AtomicLoad<acquire> q; r: i32 = load p; return r",
       "r: i32 = load p; a: i32 = AtomicLoad<acquire> q; return r", Fault},
      {Pointers, "AtomicStore<monotonic> x, q; r: i32 = load p; return r",
       "AtomicStore<seq_cst> x, q; r: i32 = load p; return r", Pass},
  });
}

TEST(Order, VolatileAndAtomicAccessesHappenOnceAndInOrder) {
  const char *two = "a: i32 = load<volatile> p; b: i32 = load<volatile> q; return a";
  const char *twice = "store<volatile> Constant:i32<1>, p; store<volatile> x, p; return x";
  const char *once = "store<volatile> x, p; return x";
  const char *atomic = "a: i32 = AtomicLoad<monotonic> p; return a";
  expectAll({
      {Pointers, two, "b: i32 = load<volatile> q; a: i32 = load<volatile> p; return a", Fault,
       "out of order"},
      {Pointers, twice, once, Fault},
      {Pointers, once, "store<volatile> x, p; store<volatile> x, p; return x", Fault, "is new"},
      {Pointers, twice, "store<volatile> Constant:i32<2>, p; store<volatile> x, p; return x", Fault,
       "is 1 before"},
      {Pointers, once,
       "u: i32 = srl x, 16; l: i16 = truncate x; h: i16 = truncate u; s: p0 = ptradd p, 2;"
       "store<volatile> h, s; store<volatile> l, p; return x",
       Pass},
      {Pointers, atomic,
       "b: i32 = AtomicLoad<monotonic> p; a: i32 = AtomicLoad<monotonic> p; return a", Fault,
       "is new"},
      {Pointers, "AtomicStore<monotonic> x, p; AtomicStore<monotonic> x, q; return x",
       "AtomicStore<monotonic> x, q; AtomicStore<monotonic> x, p; return x", Fault, "out of order"},
      {Pointers, "a: i32 = AtomicLoad<volatile, monotonic> p; return a", atomic, Fault,
       "no longer volatile"},
      {Pointers, "a: i32 = AtomicLoad<volatile, seq_cst> p; return a",
       "a: i32,ch = libcall<__atomic_load_4(p0, i32 signext) -> i32 zeroext> p, Constant:i32<5>; "
       "return a",
       Pass},
  });
}

/// `again` starts the edge that is taken when the swap fails, and `retry` is its last argument.
std::string maximumLoop(const std::string &retry, const std::string &again) {
  return "l: i32 = AtomicLoad<monotonic> p; first: i32 = freeze l; jump try(p, x, first);"
         "try(at: p0, v: i32, seen: i32):; wanted: i32 = umax seen, v;"
         "old: i32,i1 = AtomicCmpSwapWithSuccess at, seen, wanted;"
         "branch old:1, done(old), " +
         again + retry + "); done(r: i32):; return r";
}

TEST(Order, ACompareAndSwapLoopMustSurviveContention) {
  const char *update = "r: i32 = AtomicLoadUMax p, x; return r";
  expectAll({{Pointers, update, maximumLoop("old", "try(at, v, ").c_str(), Pass},
             {Pointers, update, maximumLoop("old", "done(").c_str(), Fault},
             {Pointers, update,
              "r: i32 = AtomicLoad p; m: i32 = umax r, x; AtomicStore m, p; return r", Fault}});
}

TEST(Order, ANarrowStoreMayRewriteItsWordOnlyWhereTheTargetSaysSo) {
  const char *byte = "b: i8 = truncate x; store<align 4> b, p; return x";
  const auto merge = [](const std::string &kept) {
    return "l: i32 = load p; w: i32 = freeze l; k: i32 = and w, " + kept +
           "; f: i32 = freeze x; b: i32 = and f, 255; m: i32 = or k, b; store m, p; return x";
  };
  expectAll({{Pointers, byte, merge("-256").c_str(), Pass},
             {Pointers, byte, merge("0xff00").c_str(), Fault}},
            {.wordBytes = 4});
  expectAll({{Pointers, byte, merge("-256").c_str(), Fault}});
}

TEST(Order, AMergeMustBeAtomicWhereTheTargetSaysSo) {
  const char *byte = "b: i8 = truncate x; store<align 4> b, p; return x";
  const auto merge = [](const std::string &kept) {
    return "f: i32 = freeze x; b: i32 = and f, 255; o: i32 = AtomicLoadOr<monotonic> p, b;"
           "k: i32 = or b, " +
           kept + "; a: i32 = AtomicLoadAnd<monotonic> p, k; return x";
  };
  const char *plain = "w: i32 = load p; k: i32 = and w, -256; b: i32 = and x, 255; m: i32 = or k, "
                      "b; store m, p; return x";
  expectAll({{Pointers, byte, merge("-256").c_str(), Pass},
             {Pointers, byte, merge("0xff00").c_str(), Fault},
             {Pointers, byte, plain, Fault}},
            {.wordBytes = 4, .mergeBytes = 4});
  expectAll({{Pointers, byte, merge("-256").c_str(), Fault}}, {.wordBytes = 4});
}

TEST(Order, AStoreOfUndefMayGoWithItsPadding) {
  expectAll({{Pointers, "store undef:i1, p; return x", "return x", Pass},
             {Pointers, "store Constant:i1<0>, p; return x", "store Constant:i8<2>, p; return x",
              Fault}});
}

TEST(Order, AnAccessKeepsItsAddressSpace) {
  const char *far = "r: i32 = load<addrspace 1> p; return r";
  expectAll({{Pointers, far, far, Pass},
             {Pointers, far, "r: i32 = load p; return r", Fault, "address space 0"},
             {Pointers, "store<addrspace 256> x, p; return x", "store x, p; return x", Fault}});
}

TEST(Inputs, TakeConstantsFromBothGraphs) {
  expectAll({{"(x: i32) -> i32", "return x",
              "e: i1 = setcc x, 0x5eed1234, seteq; r: i32 = select e, 0, x; return r", Fault},
             {"(x: f64) -> f64", "return x",
              "e: i1 = setcc x, 1234.5, setoeq; r: f64 = select e, 0.0, x; return r", Fault}});
}

TEST(Inputs, SingleOutEachLaneOfAReduction) {
  const auto skipping = [](const std::string &type, const std::string &lane, const std::string &op,
                           const std::string &neutral, int position) {
    const std::string signature = "(x: " + type + ") -> " + lane;
    const std::string reduce = "r: " + lane + " = vecreduce_" + op;
    const std::string after = "y: " + type + " = insert_vector_elt x, " + neutral + ", " +
                              std::to_string(position) + ";" + reduce + " y; return r";
    expectAll({{signature.c_str(), (reduce + " x; return r").c_str(), after.c_str(), Fault}});
  };
  skipping("v64i1", "i1", "and", "1", 37);
  skipping("v128i8", "i8", "or", "0", 127);
  skipping("v256i8", "i8", "umax", "0", 137);
  skipping("v96i16", "i16", "smin", "32767", 50);
}

std::string block(const std::string &lines) {
  return "t0: ch,glue = EntryToken\nt1: i16,ch = CopyFromReg t0, Register:i16 %0\n" + lines +
         "\nt9: ch = CopyToReg t0, Register:i16 %1, t8\n";
}

TEST(Dumps, ConstantPoolsSlotsAndOpaqueBooleans) {
  const DataModel model{.pointerBits = {{0, 16}}, .indexType = Type::integer(16)};
  const auto verdict = [&](const std::string &before, const std::string &after) {
    return checkTexts(before, after, model, {}).verdict;
  };
  const std::string square = block("t2: i16 = and t1, Constant:i16<3>\nt8: i16 = mul t2, t2");
  const auto table = [](const std::string &contents) {
    return block("t2: i16 = and t1, Constant:i16<3>\nt3: i16 = add ConstantPool:i16<" + contents +
                 "> 0, t2\nt8: i16,ch = load<(load (s8) from constant-pool), zext from i8> t0, t3, "
                 "undef:i16");
  };
  EXPECT_EQ(verdict(square, table(R"([4 x i8] c"\00\01\04\09")")), Pass);
  EXPECT_EQ(verdict(square, table("<2 x i16> <i16 256, i16 2308>")), Pass);
  EXPECT_EQ(verdict(square, table("i32 151257344")), Pass);
  EXPECT_EQ(verdict(square, table(R"([4 x i8] c"\00\01\04\08")")), Fault);
  EXPECT_EQ(verdict(square, table("ptr @elsewhere")), Undecided);

  const std::string copy = block("t8: i16 = freeze t1");
  EXPECT_EQ(verdict(copy, block("t2: i16 = add FrameIndex:i16<0>, Constant:i16<30>\n"
                                "t3: ch = store<(store (s16))> t0, t1, t2, undef:i16\n"
                                "t8: i16,ch = load<(load (s16))> t3, t2, undef:i16")),
            Pass);

  const std::string flag = "t2: i16 = FooISD::SETCC t1\n";
  const std::string masked = block(flag + "t8: i16 = and t2, Constant:i16<1>");
  EXPECT_EQ(verdict(masked, block(flag + "t8: i16 = freeze t2")), Undecided);
  EXPECT_EQ(verdict(masked, block(flag + "t8: i16 = xor t2, Constant:i16<1>")), Fault);
}

TEST(Dumps, AFragmentPassesIfItsPartsLieAsUsual) {
  const auto verdict = [](const std::string &after) {
    const std::string input =
        "t0: ch,glue = EntryToken\nt1: i8,ch = CopyFromReg t0, Register:i8 %0\n";
    return checkTexts(input + "t2: i8 = add t1, t1\n", input + "t2: i32 = any_extend t1\n" + after,
                      {}, {})
        .verdict;
  };
  EXPECT_EQ(verdict("t3: i32 = add t2, t2\n"), Pass);
  EXPECT_EQ(verdict("t3: i32 = mul t2, t2\n"), Undecided);
}

} // namespace
} // namespace lanefit::test
