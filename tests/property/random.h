// Seeded choices that come out the same with every compiler and standard library.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <iterator>
#include <string_view>

namespace lanefit::property {

class Random {
public:
  /// A stream of its own for each seed and topic.
  explicit Random(uint64_t seed, std::string_view topic = {}) : state(seed) {
    for (const char letter : topic)
      state = next() + static_cast<unsigned char>(letter);
  }

  /// The next output of SplitMix64.
  uint64_t next() {
    uint64_t word = state += 0x9e3779b97f4a7c15;
    word = (word ^ word >> 30) * 0xbf58476d1ce4e5b9;
    word = (word ^ word >> 27) * 0x94d049bb133111eb;
    return word ^ word >> 31;
  }
  uint32_t below(uint64_t limit) { return limit == 0 ? 0 : static_cast<uint32_t>(next() % limit); }
  /// Both ends are included.
  int32_t between(int32_t low, int32_t high) {
    return low + static_cast<int32_t>(below(static_cast<uint32_t>(high - low + 1)));
  }
  bool oneIn(uint32_t count) { return below(count) == 0; }

  template <typename Range>
  auto pick(const Range &range) {
    return std::begin(range)[below(std::size(range))];
  }
  template <typename T>
  T pick(std::initializer_list<T> list) {
    return list.begin()[below(list.size())];
  }

private:
  uint64_t state;
};

} // namespace lanefit::property
