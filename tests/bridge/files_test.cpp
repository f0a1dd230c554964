// What `lanefit-llvm` does to the files that it is told to write.
#include "tests/bridge/support.h"

#include <filesystem>

namespace lanefit::test {
namespace {

namespace fs = std::filesystem;

constexpr const char *Plain = "define i32 @f(i32 %a) {\n  ret i32 %a\n}\n";
constexpr const char *Word64 = R"({"version": 1, "name": "word64", "legal": ["i64"]})";

using Files = BridgeTest;

TEST_F(Files, NoOutputReplacesAnInputOrAnotherOutput) {
  const std::string input = write("in.ll", Plain);
  const std::string target = write("target.json", Word64);
  const std::string again = path("./in.ll");
  for (const std::vector<std::string> &flags :
       std::vector<std::vector<std::string>>{{"--import", "-o", again},
                                             {"-o", again},
                                             {"--write-target", again},
                                             {"--write-target", path("new"), "-o", path("./new")},
                                             {"--check", "-o", again},
                                             {"--check", "--keep", again},
                                             {"--legalize", target, "-o", target}}) {
    std::vector<std::string> command{LANEFIT_TOOL, input};
    llvm::append_range(command, flags);
    const Outcome outcome = execute(command);
    EXPECT_EQ(outcome.status, 2) << flags[0];
    EXPECT_TRUE(contains(outcome.errors, "would replace"));
    EXPECT_EQ(contentsOf(input), Plain);
    EXPECT_EQ(contentsOf(target), Word64);
  }
}

TEST_F(Files, AFailedRunLeavesTheOutputAsItWas) {
  const std::string output = write("out.ll", "precious");
  EXPECT_EQ(execute({LANEFIT_TOOL, "--import", write("in.ll", "not IR"), "-o", output}).status, 1);
  EXPECT_EQ(contentsOf(output), "precious");
}

TEST_F(Files, LinksPermissionsAndPercentSignsSurvive) {
  fs::create_directory(path("a%20b"));
  const std::string real = write("a%20b/real.ll", "");
  constexpr fs::perms Private = fs::perms::owner_read | fs::perms::owner_write;
  fs::permissions(real, Private);
  fs::create_symlink(real, path("link.ll"));
  const std::string input = write("in.ll", Plain);
  EXPECT_EQ(execute({LANEFIT_TOOL, "--legalize=x86-sse2", input, "-o", path("link.ll")}).status, 0);
  EXPECT_TRUE(fs::is_symlink(path("link.ll")));
  EXPECT_EQ(fs::status(real).permissions(), Private);
  EXPECT_TRUE(contains(contentsOf(real), "define i32 @f"));
}

} // namespace
} // namespace lanefit::test
