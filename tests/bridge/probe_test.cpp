// `--probe`, on scripts that stand for back ends, and the built-in targets of LLVM's own.
#include "tests/bridge/support.h"

#include "targets/spec.h"

#include "llvm/Config/llvm-config.h"
#include "llvm/Support/FileSystem.h"

namespace lanefit::test {
namespace {

constexpr Type I32 = Type::integer(32);
constexpr Type I64 = Type::integer(64);

class Probe : public BridgeTest {
protected:
  Outcome probe(const std::string &command, const std::string &triple,
                const std::string &base = {}) {
    std::vector<std::string> words{LANEFIT_TOOL, "--probe=" + command, "-mtriple=" + triple, "-o",
                                   path("found.json")};
    if (!base.empty())
      words.push_back("--extend=" + write("base.json", R"({"version": 1, )" + base + "}"));
    return execute(words);
  }

  /// The target for a script that gets the IR as `$1`, on a machine that LLVM does not know.
  llvm::Expected<Target> targetOf(const std::string &script, const std::string &base = {}) {
    const Outcome outcome = probe("sh '" + write("cc.sh", script) + "' {}", "chip", base);
    EXPECT_EQ(outcome.status, 0) << outcome.errors;
    return Target::load(path("found.json"));
  }

  std::string found() const { return contentsOf(path("found.json")); }
};

TEST_F(Probe, FindsTypesOperationsAndCalls) {
  llvm::Expected<Target> target = targetOf(R"(
    awk '/^define/ { name = $0; sub(/.*@/, "", name); sub(/\(.*/, "", name) }
         /^(declare|attributes)/ { next }
         /i128|i256|half|bfloat|fp128|double|<[0-9]+ x| freeze |strictfp|constrained/ ||
         /ctpop.i32| sdiv i64|call void @outside.*,.*,.*,.*,|call .*[{].*@outside/ ||
         /(load|store) .*i64.*align 1$/ { print "error: no good in " name; status = 1; exit }
         END { exit status }' "$1")");
  ASSERT_TRUE(static_cast<bool>(target)) << toString(target.takeError());
  const TargetSpec &spec = target->spec();
  EXPECT_EQ(spec.legalTypes,
            (std::vector{Type::integer(8), Type::integer(16), I32, I64, Type::f32()}));
  EXPECT_FALSE(spec.has(Op::Ctpop, I32));
  EXPECT_TRUE(spec.has(Op::Ctpop, I64));
  EXPECT_TRUE(spec.has(Op::SDiv, I32));
  EXPECT_FALSE(spec.has(Op::SDiv, I64));
  EXPECT_FALSE(spec.hasFreeze);
  EXPECT_EQ(spec.model.leastAlign(I64), 8U);
  EXPECT_TRUE(spec.calls.legalTypesOnly);
  EXPECT_EQ(spec.calls.maxParams, 4U);
  EXPECT_EQ(spec.calls.maxResults, 1U);
  EXPECT_FALSE(spec.routine("__divdi3"));
  EXPECT_TRUE(contains(found(), "// ctpop on i32: error: no good"));
}

TEST_F(Probe, SurvivesCrashesAndLoopsAndBlamesNoBystander) {
  llvm::Expected<Target> target = targetOf(
      R"(
    if [ $(ulimit -t) = unlimited ] || [ $(ulimit -d) = unlimited ]; then exit 1; fi
    if grep -q 'call.*llvm.smin' "$1"; then kill -SEGV $$; fi
    if grep -q 'call.*llvm.umin' "$1"; then echo "while writing lanefit_trial_0"; exit 1; fi
    if grep -q 'call.*llvm.bswap' "$1"; then kill -XCPU $$; fi)",
      R"("legal": "i64", "operations": [{"has": ["{s,u}{min,max}", "bswap"]}])");
  ASSERT_TRUE(static_cast<bool>(target)) << toString(target.takeError());
  for (const Op op : {Op::SMin, Op::UMin, Op::Bswap})
    EXPECT_FALSE(target->has(op, I64)) << name(op);
  for (const Op op : {Op::SMax, Op::UMax, Op::Mul})
    EXPECT_TRUE(target->has(op, I64)) << name(op);
  EXPECT_TRUE(contains(found(), "// smin on i64: it ends with signal 11"));
  EXPECT_TRUE(contains(found(), "// bswap on i64: it does not end in time"));
}

TEST_F(Probe, FindsWhatFailsOnlyInCompany) {
  llvm::Expected<Target> target = targetOf(
      R"(
    awk '/^define/ { name = $0; sub(/.*@/, "", name); sub(/\(.*/, "", name); seen = 0 }
         /call.*llvm.ctpop/ && ++seen == 2 { print "error: twice in " name; status = 1; exit }
         END { exit status }' "$1")",
      R"("legal": "i64", "operations": [{"has": ["ctpop", "abs"]}])");
  ASSERT_TRUE(static_cast<bool>(target)) << toString(target.takeError());
  EXPECT_FALSE(target->has(Op::Ctpop, I64));
  EXPECT_TRUE(target->has(Op::Abs, I64));
  EXPECT_TRUE(contains(found(), ", legalized: error: twice"));
}

TEST_F(Probe, ExplainsABadCommandAndKeepsTheOldFile) {
  write("found.json", "old");
  const std::string marker = path("marker");
  const std::string forAShell = "false {} ; touch " + marker + " $(touch " + marker + ")";
  for (const auto &[command, message] : std::vector<std::pair<std::string, std::string>>{
           {"true", "the command needs {}"},
           {"lanefit-has-no-such-compiler {}", "cannot find the program"},
           {forAShell, "the command fails on an empty function for chip: it ends with status 1"},
           {"sh -c '! grep -q i64 $0' {}", "the command cannot compute in i64"}}) {
    const Outcome outcome = probe(command, "chip");
    EXPECT_EQ(outcome.status, 1) << command;
    EXPECT_TRUE(contains(outcome.errors, message));
    EXPECT_EQ(found(), "old");
  }
  EXPECT_FALSE(llvm::sys::fs::exists(marker));
}

// The built-in targets say what this version's back ends can do.
#if LLVM_VERSION_MAJOR == 22
struct Served {
  const char *target;
  const char *triple;
  const char *flags;
  const char *keys = "";
};

class Vocabulary : public Probe, public testing::WithParamInterface<Served> {};

TEST_P(Vocabulary, IsCompiledByLlc) {
  const auto &[target, triple, flags, keys] = GetParam();
  const std::string llc = std::string("'" LANEFIT_LLC "' ") + flags;
  const Outcome outcome =
      probe(llc + " {} -o out", triple, R"("extends": ")" + std::string(target) + '"' + keys);
  if (contains(outcome.errors, "unable to get target"))
    GTEST_SKIP();
  ASSERT_EQ(outcome.status, 0) << outcome.errors;
  EXPECT_EQ(found().find("\"lacks\""), std::string::npos) << found();
  EXPECT_EQ(found().find("\"illegal\""), std::string::npos) << found();
  EXPECT_EQ(found().find("Still fails"), std::string::npos) << found();
}

INSTANTIATE_TEST_SUITE_P(
    Builtins, Vocabulary,
    testing::Values(Served{"bpf", "bpfel", "-mcpu=v3 -bpf-stack-size=32000"},
                    Served{"nvptx64", "nvptx64-nvidia-cuda", "-mcpu=sm_80"},
                    Served{"amdgpu-gfx900", "amdgcn-amd-amdhsa", "-mcpu=gfx900"},
                    Served{"spirv64", "spirv64-unknown-unknown", "-O0"},
                    // A shader's `memcpy` stays because it copies a whole object, as no trial does.
                    Served{"spirv-vulkan", "spirv1.6-unknown-vulkan1.3-compute", "-O0",
                           R"(, "irKeeps": ["switch"])"}));
#endif

} // namespace
} // namespace lanefit::test
