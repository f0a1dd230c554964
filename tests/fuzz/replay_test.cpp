// Runs the seeds, and every input on which a fuzzer once found a fault, through the harnesses.
#include "tests/fuzz/harness.h"

#include "lanefit/target.h"

#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>
#include <sstream>

namespace lanefit::fuzz {
namespace {

void replay(const char *folder) {
  unsigned count = 0;
  for (const auto &entry : std::filesystem::directory_iterator(folder)) {
    std::ostringstream contents;
    contents << std::ifstream(entry.path(), std::ios::binary).rdbuf();
    std::string text = contents.str();
    ++count;
    if (entry.path().extension() == ".json") {
      EXPECT_EQ(target(text), "") << entry.path();
      continue;
    }
    // Each length picks another target.
    for (size_t turn = 0; turn < Target::builtins().size(); ++turn, text += '\n')
      EXPECT_EQ(dump(text) + function(text), "") << entry.path();
  }
  EXPECT_GT(count, 0U);
}

TEST(Fuzz, Seeds) { replay("seeds"); }
TEST(Fuzz, Findings) { replay("findings"); }

} // namespace
} // namespace lanefit::fuzz
