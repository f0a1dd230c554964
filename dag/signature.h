// The roles of a node's results and operands, once its modifiers are applied to its table row.
#pragma once

#include "dag/op_info.h"

#include <algorithm>
#include <cstdint>

namespace lanefit {

/// A list of role letters, the last of which may repeat.
class Roles {
public:
  void add(char letter) {
    if (letter == '*') {
      repeated = letters[count - 1];
      repeats = true;
      return;
    }
    letters[count++] = letter;
    hasLetter |= bitOf(letter);
  }

  /// How many there must be.
  size_t least() const { return repeats ? count - 1 : count; }
  bool allows(size_t size) const { return repeats ? size >= least() : size == count; }
  bool isVariadic() const { return repeats; }
  bool contains(char letter) const { return (hasLetter & bitOf(letter)) != 0; }
  std::string_view view() const { return {letters.data(), count}; }

  /// The first position of a role; past the end if there is none.
  size_t find(char letter) const {
    return std::find(letters.begin(), letters.begin() + count, letter) - letters.begin();
  }

  /// The role at a position; past the end, the one that repeats or else `role::Free`.
  char operator[](size_t position) const { return position < count ? letters[position] : repeated; }

private:
  static uint64_t bitOf(char letter) { return uint64_t{1} << (letter & 63); }

  uint64_t hasLetter = 0;
  std::array<char, 13> letters{};
  char repeated = role::Free;
  uint8_t count = 0;
  bool repeats = false;
};

/// The roles of the results.
const Roles &resultRoles(Op op, Flags flags, bool indexed);
/// The roles of the operands as a dump prints them, immediates included.
const Roles &printedRoles(Op op, Flags flags);
/// The roles of the operands as the graph holds them.
const Roles &operandRoles(Op op, Flags flags, bool indexed);

inline bool accessesMemory(Op op) {
  return info(op).shape == Shape::Memory || info(op).shape == Shape::Atomic;
}

constexpr bool isTerminator(Op op) {
  return op == Op::Jump || op == Op::Branch || op == Op::Return || op == Op::Unreachable;
}

} // namespace lanefit
