// What `importModule` keeps of a module beside its instructions.
#include "lanefit/codegen.h"
#include "lanefit/text.h"
#include "tests/bridge/support.h"

#include "llvm/IR/Instructions.h"

namespace lanefit::test {
namespace {

class Import : public BridgeTest {
protected:
  /// The errors, and then the text, which must read back.
  std::string imported(const std::string &ir) {
    source = parse(ir);
    const DataModel model = dataModelOf(*source);
    const std::string errors = toString(importModule(*source, model, module));
    std::string text;
    llvm::raw_string_ostream out(text);
    writeText(out, module, model);
    EXPECT_EQ(toString(readModule(text, model).takeError()), "") << text;
    return errors + text;
  }
  void expect(const std::string &ir, std::initializer_list<const char *> parts) {
    const std::string text = imported(ir);
    for (const char *part : parts)
      EXPECT_NE(text.find(part), std::string::npos) << part << " in\n" << text;
  }

  std::unique_ptr<llvm::Module> source;
  Module module;
};

TEST_F(Import, Data) {
  expect(R"(
    module asm "nop"
    @0 = private constant [2 x i16] [i16 1, i16 42]
    @where = weak hidden global ptr getelementptr (i8, ptr @0, i32 2), section "own", align 32
    @near = constant i32 trunc (i64 sub (i64 ptrtoint (ptr @f to i64), i64 ptrtoint (ptr @near to i64)) to i32)
    @fixed = global ptr inttoptr (i64 65 to ptr)
    @huge = internal thread_local(localexec) global [4000000000 x i8] zeroinitializer
    @labels = constant [2 x ptr] [ptr blockaddress(@f, %live), ptr blockaddress(@f, %dead)]
    @bad = global i64 add (i64 ptrtoint (ptr @f to i64), i64 ptrtoint (ptr @near to i64))
    @other = alias i8, getelementptr (i8, ptr @where, i32 3)
    @llvm.global_ctors = appending global [1 x {i32, ptr, ptr}] [{i32, ptr, ptr} {i32 7, ptr @f, ptr null}]
    @llvm.used = appending global [1 x ptr] [ptr @fixed], section "llvm.metadata"
    define void @f() {
      br label %live
    live:
      ret void
    dead:
      ret void
    })",
         {R"(global @unnamed.2 [private, constant, align=2] = "\01\00*\00")",
          "[weak, hidden, dso_local, section=own, align=32] = i64 @unnamed.2 + 2",
          "= i32 @f - @near", R"(@fixed [used, align=8] = "A\00)",
          "tls_model=localexec, align=1] = zero 4000000000", R"(live() [label="label.)",
          R"(dead() [label="label.)", "in @bad: the value at byte 0", "alias @other = @where + 3",
          "constructor @f, priority 7", R"(assembly "nop\0A")"});
}

TEST_F(Import, Calls) {
  expect(R"(
    @type = external constant ptr
    declare fastcc void @g(ptr sret(i64), ptr byval([3 x i32]) align 8, i32 inreg, ptr swiftself noundef)
    declare i32 @setjmp(ptr) returns_twice
    declare void @plain(ptr)
    declare i32 @unwinder(...)
    define void @f(ptr %p, {i8, i32} %pair, i1 %c) noredzone "interrupt"="user" personality ptr @unwinder {
      tail call fastcc void @g(ptr sret(i64) %p, ptr byval([3 x i32]) align 8 %p, i32 inreg 1, ptr swiftself %p)
      call void @plain(ptr byval(i32) %p)
      call i32 asm sideeffect "x $0", "=r,~{memory}"()
      br i1 %c, label %try, label %done, !prof !{!"branch_weights", i32 20, i32 1}
    try:
      invoke void @plain(ptr %p) to label %done unwind label %pad
    pad:
      landingpad {ptr, i32} cleanup catch ptr @type catch ptr null filter [1 x ptr] [ptr @type]
      br label %done
    done:
      ret void
    })",
         {"p0 [sret=8, align=4], p0 [byval=12, align=8], i32 [inreg], p0 [other=swiftself])",
          "[convention=fastcc]", "[returns_twice]", "i8 [member=0, offset=0]",
          "i32 [member=1, offset=4]",
          R"([other=noredzone, other="interrupt=user", personality=unwinder])", "call<tail> ",
          "call<(p0 [byval=4, align=4])>", R"(asm="x $0", constraints="=r,~{memory}", sideeffect)",
          "try [weight=20], done [weight=1]",
          R"([cleanup, catch=type, catch="", filter, allow=type])"});
}

TEST_F(Import, WhatCannotBeExpressedIsRefused) {
  expect("define void @f(ptr inalloca(i32) %p) { ret void }", {"cannot express 'inalloca'"});
  expect("define void @f(ptr swifterror %p) { ret void }", {"cannot express 'swifterror'"});
  expect("define void @f() prefix i32 1 { ret void }", {"data before a function's code"});
}

TEST_F(Import, IntrinsicsAreExpandedOrDeclared) {
  const std::string text = imported(R"(
    declare i64 @llvm.objectsize.i64.p0(ptr, i1, i1, i1)
    declare ptr @llvm.load.relative.i32(ptr, i32)
    declare void @llvm.prefetch.p0(ptr, i32, i32, i32)
    declare void @llvm.ubsantrap(i8)
    declare void @llvm.debugtrap()
    define i64 @f(ptr %p) {
      %q = call ptr @llvm.load.relative.i32(ptr %p, i32 4)
      call void @llvm.prefetch.p0(ptr %q, i32 0, i32 0, i32 1)
      call void @llvm.ubsantrap(i8 1)
      call void @llvm.debugtrap()
      %n = call i64 @llvm.objectsize.i64.p0(ptr %q, i1 false, i1 true, i1 false)
      ret i64 %n
    })");
  ASSERT_EQ(module.functions.size(), 2U);
  EXPECT_EQ(module.functions[1].name, "llvm.debugtrap");
  for (const char *part : {"= trap", "= load", "Constant:i64<-1>"})
    EXPECT_NE(text.find(part), std::string::npos) << part << " in\n" << text;
}

TEST_F(Import, SlotsShareUnlessSomePathUsesBoth) {
  const auto frameBytes = [&](const std::string &end) {
    imported(R"(
      declare void @llvm.lifetime.start.p0(i64, ptr)
      declare void @llvm.lifetime.end.p0(i64, ptr)
      declare i1 @use(ptr)
      define void @f() {
        %a = alloca [64 x i8]
        %b = alloca [64 x i8]
        br label %loop
      loop:
        call void @llvm.lifetime.start.p0(i64 64, ptr %a)
        call i1 @use(ptr %a)
        call void @llvm.lifetime.end.p0(i64 64, ptr %a)
        call void @llvm.lifetime.start.p0(i64 64, ptr %b)
        call i1 @use(ptr %b)
        )" + end +
             R"(
        br label %loop
      })");
    return cantFail(layOutFrame(module.functions[1])).size;
  };
  EXPECT_EQ(frameBytes("call void @llvm.lifetime.end.p0(i64 64, ptr %b)"), 64U);
  EXPECT_EQ(frameBytes(""), 128U);
}

TEST_F(Import, ATagLeadsBackToItsValue) {
  source = parse("@g = global i8 0\ndefine i8 @f(i8 %x) {\n %y = mul i8 %x, %x\n ret i8 %y\n}");
  std::vector<const llvm::Value *> values;
  ASSERT_EQ(toString(importModule(*source, dataModelOf(*source), module, &values)), "");
  const Function &f = module.functions[0];
  const Graph &graph = f.blocks[0].graph;
  EXPECT_EQ(values.at(module.globals[0].tag)->getName(), "g");
  EXPECT_EQ(values.at(f.tag)->getName(), "f");
  EXPECT_EQ(values.at(f.params[0].tag)->getName(), "x");
  EXPECT_EQ(values.at(graph.source(graph.operands(graph.roots()[0])[1]).tag)->getName(), "y");
}

} // namespace
} // namespace lanefit::test
