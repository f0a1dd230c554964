// libFuzzer's entry points, for the harness that the build names.
#include "tests/fuzz/harness.h"

#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <iostream>

extern "C" size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t maxSize);

extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  const std::string problem =
      lanefit::fuzz::LANEFIT_HARNESS({reinterpret_cast<const char *>(data), size});
  if (problem.empty())
    return 0;
  std::cerr << problem << '\n';
  std::abort();
}

extern "C" size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t maxSize,
                                          unsigned seed) {
  if (seed % 2 == 0)
    return LLVMFuzzerMutate(data, size, maxSize);
  const std::string text = lanefit::fuzz::mutate({reinterpret_cast<char *>(data), size}, seed);
  size = std::min(text.size(), maxSize);
  std::memcpy(data, text.data(), size); // NOLINT(bugprone-not-null-terminated-result)
  return size;
}
