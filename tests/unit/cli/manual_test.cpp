// The README and the manual must show what the program does.
//
// In a `console` block, each line that starts with `$ ` is run, and what follows it is the output,
// in which a line of `...` stands for any lines. A `json` block with a "version" must load as a
// target, and each link to a file of the project must lead somewhere.
#include "lanefit/target.h"
#include "tests/unit/cli/shell.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Regex.h"

#include <algorithm>
#include <filesystem>

namespace lanefit::test {
namespace {

using llvm::StringRef;
using Lines = std::vector<StringRef>;
namespace fs = std::filesystem;

std::vector<std::string> pages() {
  std::vector<std::string> paths;
  for (const auto &entry : fs::recursive_directory_iterator(LANEFIT_SOURCE_DIR "/docs"))
    if (entry.path().extension() == ".md")
      paths.push_back(entry.path().string());
  std::ranges::sort(paths);
  if (fs::exists(LANEFIT_SOURCE_DIR "/README.md"))
    paths.emplace_back(LANEFIT_SOURCE_DIR "/README.md");
  return paths;
}

/// The lines that are not blank, without the spaces at their ends.
Lines linesOf(StringRef text) {
  Lines lines;
  for (const StringRef line : llvm::split(text, '\n'))
    if (!line.trim().empty())
      lines.push_back(line.rtrim());
  return lines;
}

std::vector<StringRef> blocksOf(StringRef page, const std::string &language) {
  std::vector<StringRef> blocks;
  while (!(page = page.split("```" + language + "\n").second).empty())
    blocks.push_back(page.split("```").first);
  return blocks;
}

bool shows(llvm::ArrayRef<StringRef> shown, llvm::ArrayRef<StringRef> printed) {
  if (shown.empty())
    return printed.empty();
  if (shown[0].trim() != "...")
    return !printed.empty() && shown[0] == printed[0] &&
           shows(shown.drop_front(), printed.drop_front());
  for (size_t skipped = 0; skipped <= printed.size(); ++skipped)
    if (shows(shown.drop_front(), printed.drop_front(skipped)))
      return true;
  return false;
}

struct Exchange {
  std::string command;
  Lines output;
};

std::vector<Exchange> exchangesOf(StringRef block) {
  std::vector<Exchange> exchanges;
  for (StringRef line : linesOf(block)) {
    if (line.consume_front("$ ")) {
      const bool viaScript =
          line.consume_front("./dev run") || line.consume_front("build/bin/lanefit");
      exchanges.push_back({(viaScript ? "lanefit" : "") + line.str(), {}});
    } else if (!exchanges.empty() && exchanges.back().command.ends_with('\\')) {
      exchanges.back().command += "\n" + line.str();
    } else if (!exchanges.empty()) {
      exchanges.back().output.push_back(line);
    }
  }
  return exchanges;
}

/// Blocks that build or install something need more than this test has.
bool needsOnlyTheProgram(const Exchange &exchange) {
  return llvm::Regex("^(lanefit|cat|echo|printf|sed) ").match(exchange.command);
}

TEST(Manual, CommandsPrintWhatIsShown) {
  unsigned commands = 0;
  for (const std::string &path : pages()) {
    const std::string page = readFile(path);
    const Scratch folder;
    for (const char *name : {"data", "docs", "tests"})
      fs::copy(fs::path(LANEFIT_SOURCE_DIR) / name, folder.path(name), fs::copy_options::recursive);
    for (const StringRef block : blocksOf(page, "console")) {
      const std::vector<Exchange> exchanges = exchangesOf(block);
      if (!llvm::all_of(exchanges, needsOnlyTheProgram))
        continue;
      for (const Exchange &exchange : exchanges) {
        ++commands;
        const Ran ran = runShell(folder, exchange.command);
        // A command that is shown without output only has to succeed.
        EXPECT_TRUE(exchange.output.empty() ? ran.status == 0
                                            : shows(exchange.output, linesOf(ran.out)))
            << path << "\n$ " << exchange.command << "\n"
            << ran.out;
      }
    }
  }
  EXPECT_GT(commands, 5U);
}

TEST(Manual, TargetsLoad) {
  unsigned targets = 0;
  for (const std::string &path : pages()) {
    const std::string page = readFile(path);
    for (const StringRef block : blocksOf(page, "json")) {
      if (!block.contains("\"version\": 1") || block.contains("\"blocks\""))
        continue;
      ++targets;
      EXPECT_EQ(llvm::toString(Target::parse(block, path).takeError()), "");
    }
  }
  EXPECT_GT(targets, 0U);
}

TEST(Manual, LinksLeadSomewhere) {
  for (const std::string &path : pages()) {
    const std::string page = readFile(path);
    for (StringRef rest = page; !(rest = rest.split("](").second).empty();) {
      const StringRef link = rest.split(')').first.split('#').first;
      if (link.contains('.') && !link.contains(':') && !link.contains(' ')) {
        EXPECT_TRUE(fs::exists(fs::path(path).parent_path() / link.str()))
            << path << ": " << link.str();
      }
    }
  }
}

TEST(Manual, EveryOptionIsListed) {
  const std::string page = readFile(LANEFIT_SOURCE_DIR "/docs/command-line.md");
  for (const char *command : {"legalize", "check", "run", "types", "targets"}) {
    const std::string help = runLanefit({command, "--help"}).out;
    for (StringRef rest = help; !(rest = rest.split(" --").second).empty();) {
      const StringRef option = rest.take_until(llvm::isSpace);
      EXPECT_NE(page.find("--" + option.str()), std::string::npos) << option.str();
    }
  }
}

} // namespace
} // namespace lanefit::test
