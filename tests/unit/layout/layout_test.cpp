// Layouts that no built-in target has, and on which the random tests found faults.
#include "dag/verify.h"
#include "lanefit/check.h"
#include "lanefit/legalize.h"
#include "lanefit/text.h"

#include <gtest/gtest.h>

namespace lanefit {
namespace {

/// Legalizes one function for a target with these members, and checks the result.
void expectEquivalent(const std::string &members, const char *text) {
  const Target target = llvm::cantFail(
      Target::parse(R"({"version": 1, "name": "test", "pointerBits": {"0": 32}, "index": "i32",)" +
                    members + "}"));
  const Module input = llvm::cantFail(readModule(text, target.model()));
  llvm::Expected<Module> output = Legalizer(target).run(input);
  ASSERT_EQ(llvm::toString(output.takeError()), "");
  ASSERT_EQ(llvm::toString(verifyModule(*output, target.model(), {})), "");
  const CheckResult result = check(input.functions[0], output->functions[0], target.model(), {});
  EXPECT_EQ(result.verdict, Verdict::Pass) << result.reason;
}

TEST(Layout, AShortMaskBecomesScalarsWhileALongOneIsARegister) {
  expectEquivalent(R"("legal": ["i32", "v16i32", "v16i1"], "compareResult": {"fixed": "i1"},
                      "prefer": [{"action": "split", "types": ["v*i1"]}])",
                   R"(function @f(x: v9i1) -> v3i1 {
                        r: v3i1 = extract_subvector x, Constant:i32<3>
                        return r
                      })");
}

TEST(Layout, ScalableAddressesAreCastInRegistersThatFitExactly) {
  expectEquivalent(R"("legal": ["i32", "i64", "nxv4i32", "nxv4i1", "nxv2i64", "nxv2i1"],
                      "vscale": {"min": 1, "max": 4}, "compareResult": {"scalable": "i1"})",
                   R"(function @f(x: nxv2p1) -> nxv2p3 {
                        r: nxv2p3 = addrspacecast[1 -> 3] x
                        return r
                      })");
}

} // namespace
} // namespace lanefit
