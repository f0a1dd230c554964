// A hash table for the short texts of a dump, which costs nothing to empty.
#pragma once

#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Endian.h"

#include <vector>

namespace lanefit::text {

/// It does not own its keys. A reference to a value holds until the next key is added.
template <typename T>
class TextMap {
public:
  /// There is room for half as many keys as `slots`, a power of two, before the table grows.
  explicit TextMap(size_t slots = 64) : slots(slots), mask(slots - 1) {}

  const T *find(llvm::StringRef text) const {
    const Slot &slot = slots[position(Key(text))];
    return slot.age == age ? &slot.value : nullptr;
  }

  /// The value of a key, which is `initial` if the key is new.
  T &at(llvm::StringRef text, T initial) {
    if (used * 2 > mask) [[unlikely]]
      grow();
    const Key key(text);
    Slot &slot = slots[position(key)];
    if (slot.age != age) {
      slot = {key, age, initial};
      ++used;
    }
    return slot.value;
  }

  void clear() {
    ++age;
    used = 0;
  }

private:
  /// With its size, the two ends of a text are all of it, up to sixteen characters.
  struct Key {
    Key() = default;
    explicit Key(llvm::StringRef text) : text(text) {
      using namespace llvm::support::endian;
      if (text.size() >= 8) {
        head = read64le(text.begin());
        tail = read64le(text.end() - 8);
      } else if (text.size() >= 4) {
        head = read32le(text.begin());
        tail = read32le(text.end() - 4);
      } else {
        for (const uint8_t byte : text.bytes())
          head = head << 8 | byte;
      }
    }
    bool operator==(const Key &other) const {
      return head == other.head && tail == other.tail && text.size() == other.text.size() &&
             (text.size() <= 16 || text == other.text);
    }
    uint64_t hash() const {
      const auto mix = [](uint64_t x) { return (x ^ x >> 32) * 0x9E3779B97F4A7C15; };
      uint64_t hash = mix(head + text.size());
      for (size_t i = 8; i + 8 < text.size(); i += 8)
        hash = mix(hash + llvm::support::endian::read64le(text.data() + i));
      return mix(hash + tail) >> 32;
    }

    llvm::StringRef text;
    uint64_t head = 0;
    uint64_t tail = 0;
  };
  struct Slot {
    Key key;
    uint32_t age = 0; ///< The slot is empty unless this is the table's.
    T value{};
  };

  size_t position(const Key &key) const {
    size_t at = key.hash() & mask;
    while (slots[at].age == age && slots[at].key != key)
      at = (at + 1) & mask;
    return at;
  }

  [[gnu::noinline]] void grow() {
    const std::vector<Slot> old = std::exchange(slots, std::vector<Slot>(slots.size() * 2));
    mask = slots.size() - 1;
    for (const Slot &slot : old)
      if (slot.age == age)
        slots[position(slot.key)] = slot;
  }

  std::vector<Slot> slots;
  size_t mask;
  size_t used = 0;
  uint32_t age = 1;
};

} // namespace lanefit::text
