// Each file tests/golden/<target>/*.test is one run of the program:
//
//   What the case shows, in any number of lines.
//   $ lanefit legalize --explain
//   --- input
//   ...
//   --- output
//   ...
//   --- errors, status 1      (only if there are any, or the status is not 0)
//   ...
//
// The target is the folder's name. A new case ends after its input; `./dev bless` writes the rest.
// What is legalized must also pass the strict checker, and must not change when legalized again.
#include "tests/support/command_line.h"

#include "llvm/ADT/StringExtras.h"

#include <algorithm>
#include <cstdlib>
#include <filesystem>

namespace lanefit::test {
namespace {

using llvm::StringRef;

constexpr std::string_view Folder = LANEFIT_SOURCE_DIR "/tests/golden/";

/// Such as `dsp64/widen.test`.
std::vector<std::string> caseNames() {
  std::vector<std::string> names;
  for (const auto &entry : std::filesystem::recursive_directory_iterator(Folder))
    if (entry.is_regular_file() && entry.path().parent_path() / "" != Folder)
      names.push_back(entry.path().lexically_relative(Folder).generic_string());
  std::ranges::sort(names);
  return names;
}

struct Case {
  std::string given; ///< The file up to the end of its input.
  std::string target;
  std::vector<std::string> args;
  std::string input;
};

Case parseCase(StringRef name, StringRef text) {
  const size_t end = text.find("\n--- output\n");
  const StringRef given = end == StringRef::npos ? text : text.take_front(end + 1);
  const auto [head, input] = given.split("--- input\n");
  Case parsed{.given = given.str(), .target = name.split('/').first.str(), .input = input.str()};
  llvm::SmallVector<StringRef> words;
  llvm::SplitString(head.split("$ lanefit ").second, words);
  parsed.args.assign(words.begin(), words.end());
  parsed.args.insert(parsed.args.end(), {"-t", parsed.target});
  return parsed;
}

std::string render(const Case &golden, const Ran &ran) {
  std::string text = golden.given + "--- output\n" + ran.out;
  if (ran.status != 0 || !ran.err.empty())
    text += "--- errors, status " + std::to_string(ran.status) + "\n" + ran.err;
  return text;
}

void expectRightAndSettled(const Case &golden, const Ran &ran) {
  const Scratch scratch;
  const Ran checked = runLanefit(
      {"check", "-t", golden.target, "--strict", "-j1", "-", scratch.file("after", ran.out)},
      golden.input);
  EXPECT_EQ(checked.status, 0) << checked.out << checked.err;
  EXPECT_EQ(checked.err.find("illegal types"), std::string::npos) << checked.err;

  std::vector<std::string> plain = golden.args;
  std::erase(plain, "--explain");
  EXPECT_EQ(runLanefit(plain, ran.out).out, runLanefit(plain, golden.input).out);
}

class Golden : public testing::TestWithParam<std::string> {};

TEST_P(Golden, Holds) {
  const std::string path = std::string(Folder) + GetParam();
  const std::string text = readFile(path);
  const Case golden = parseCase(GetParam(), text);
  ASSERT_GT(golden.args.size(), 2U) << path << " has no line that starts with '$ lanefit '";
  const Ran ran = runLanefit(golden.args, golden.input);
  if (std::getenv("LANEFIT_BLESS") != nullptr)
    writeFile(path, render(golden, ran));
  else
    EXPECT_EQ(text, render(golden, ran)) << "If the change is meant, run ./dev bless";
  if (ran.status == 0 && golden.args[0] == "legalize" &&
      !llvm::is_contained(golden.args, "--format"))
    expectRightAndSettled(golden, ran);
}

std::string testName(const testing::TestParamInfo<std::string> &info) {
  std::string name = StringRef(info.param).rsplit('.').first.str();
  std::ranges::replace_if(name, [](char c) { return !llvm::isAlnum(c); }, '_');
  return name;
}

INSTANTIATE_TEST_SUITE_P(, Golden, testing::ValuesIn(caseNames()), testName);

} // namespace
} // namespace lanefit::test
