// Functions that handle exceptions as Windows and WebAssembly do.
#include "tests/bridge/support.h"

#include "legalizer/bridge/reports.h"

#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Instructions.h"

#include <map>

namespace lanefit::test {
namespace {

using Funclets = BridgeTest;

std::string handling(const std::string &body) {
  return R"(
    declare i32 @__CxxFrameHandler3(...)
    declare void @mayThrow()
    declare void @take(i128)
    declare void @llvm.localescape(...)
    define void @f(ptr %p, i128 %x) personality ptr @__CxxFrameHandler3 {)" +
         body + "}";
}

// The code generator deletes a call that names the wrong funclet.
TEST_F(Funclets, ARoutineNamesTheFuncletThatCallsIt) {
  const auto module = parse(handling(R"(
    entry:
      %v = load volatile double, ptr %p
      invoke void @mayThrow() to label %done unwind label %outer
    outer:
      %first = catchswitch within none [label %handler] unwind label %cleanup
    handler:
      %caught = catchpad within %first [ptr null, i32 64, ptr null]
      invoke void @mayThrow() ["funclet"(token %caught)] to label %resume unwind label %inner
    inner:
      %second = catchswitch within %caught [label %nested] unwind label %cleanup
    nested:
      %again = catchpad within %second [ptr null, i32 64, ptr null]
      %sum = fadd double %v, %v
      store volatile double %sum, ptr %p
      catchret from %again to label %resume
    resume:
      %product = fmul double %v, %v
      store volatile double %product, ptr %p
      catchret from %caught to label %done
    cleanup:
      %left = cleanuppad within none []
      %quotient = fdiv double 1.0, %v
      store volatile double %quotient, ptr %p
      cleanupret from %left unwind to caller
    done:
      %difference = fsub double 1.0, %v
      store volatile double %difference, ptr %p
      ret void)"));
  legalize(*module, targetNamed("word64"));
  std::map<std::string, std::string> pads;
  for (const llvm::Instruction &each : instructions(module->getFunction("f")))
    if (const auto *call = dyn_cast<llvm::CallInst>(&each)) {
      const auto bundle = call->getOperandBundle("funclet");
      pads[call->getCalledFunction()->getName().str()] = bundle ? bundle->Inputs[0]->getName() : "";
    }
  const std::map<std::string, std::string> expected{
      {"__adddf3", "again"}, {"__muldf3", "caught"}, {"__divdf3", "left"}, {"__subdf3", ""}};
  EXPECT_EQ(pads, expected);
}

TEST_F(Funclets, PartsPassThroughCatchSwitches) {
  const auto module = parse(handling(R"(
    entry:
      invoke void @mayThrow() to label %next unwind label %inner
    next:
      %y = add i128 %x, 1
      invoke void @mayThrow() to label %last unwind label %inner
    last:
      invoke void @mayThrow() to label %done unwind label %outer
    inner:
      %a = phi i128 [%x, %entry], [%y, %next]
      %pair = phi {i64, i64} [{i64 1, i64 2}, %entry], [{i64 3, i64 4}, %next]
      %first = catchswitch within none [label %handler] unwind label %outer
    handler:
      %caught = catchpad within %first [ptr null, i32 64, ptr null]
      call void @take(i128 %a) ["funclet"(token %caught)]
      store {i64, i64} %pair, ptr %p
      catchret from %caught to label %done
    outer:
      %b = phi i128 [%a, %inner], [5, %last]
      %flag = phi i1 [true, %inner], [false, %last]
      %second = catchswitch within none [label %other] unwind to caller
    other:
      %again = catchpad within %second [ptr null, i32 64, ptr null]
      call void @take(i128 %b) ["funclet"(token %again)]
      br i1 %flag, label %leave, label %leave
    leave:
      catchret from %again to label %done
    done:
      ret void)"));
  legalize(*module, targetNamed("word64"));
  EXPECT_TRUE(contains(printed(*module), "[ 5, %last ]"));
}

TEST_F(Funclets, ABlockThatSeveralShareTakesNoRoutine) {
  const std::string text = handling(R"(
    entry:
      invoke void @mayThrow() to label %end unwind label %cleanup
    cleanup:
      %left = cleanuppad within none []
      br label %end
    end:
      %v = load volatile double, ptr %p
      %sum = fadd double %v, %v
      store volatile double %sum, ptr %p
      br label %end)");
  const auto module = parse(text);
  EXPECT_TRUE(contains(toString(legalizeModule(*module, targetNamed("word64"))),
                       "several funclets share its block"));
  EXPECT_EQ(printed(*module), printed(*parse(text)));
}

TEST_F(Funclets, ALoopLeavesEscapedSlotsInTheEntryBlock) {
  const auto module = parse(handling(R"(
      %slot = alloca i64
      %a = load i2048, ptr %p, align 8
      %b = udiv i2048 %a, 12345678901234567890123456789
      store i2048 %b, ptr %p, align 8
      call void (...) @llvm.localescape(ptr %slot)
      ret void)"));
  legalize(*module, targetNamed("word64"));
  const llvm::Function &function = *module->getFunction("f");
  EXPECT_GT(function.size(), 1U);
  EXPECT_TRUE(contains(bridge::spelled(function.getEntryBlock()), "@llvm.localescape"));
}

} // namespace
} // namespace lanefit::test
