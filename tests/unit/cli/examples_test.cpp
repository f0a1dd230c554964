#include "tests/support/command_line.h"

#include <filesystem>

namespace lanefit::test {
namespace {

TEST(Examples, AllAreLegalizedAndPassTheChecker) {
  unsigned count = 0;
  for (const auto &entry :
       std::filesystem::directory_iterator(LANEFIT_SOURCE_DIR "/data/examples")) {
    if (entry.path().extension() != ".dag")
      continue;
    ++count;
    // These two can hold every type, scalable ones included.
    for (const char *target : {"aarch64-sve", "riscv64-v"}) {
      const Ran ran =
          runLanefit({"legalize", "-t", target, "--verify", "--strict", entry.path().string()});
      EXPECT_EQ(ran.status, 0) << target << ": " << ran.err;
    }
  }
  EXPECT_GE(count, 4U);
}

} // namespace
} // namespace lanefit::test
