// The roles of a node's results and operands, once its modifiers are applied to its table row.
#pragma once

#include "dag/op_info.h"

#include <cstdint>

namespace lanefit {

/// A list of role letters, the last of which may repeat.
class Roles {
public:
  void add(char letter) {
    if (letter == '*')
      repeats = true;
    else
      letters[count++] = letter;
  }

  /// How many there must be.
  size_t least() const { return repeats ? count - 1 : count; }
  bool allows(size_t size) const { return repeats ? size >= least() : size == count; }
  bool isVariadic() const { return repeats; }
  bool contains(char letter) const { return view().find(letter) != std::string_view::npos; }
  std::string_view view() const { return {letters.data(), count}; }

  /// The role at a position; past the end, the one that repeats or else `role::Free`.
  char operator[](size_t position) const {
    if (position < count)
      return letters[position];
    return repeats ? letters[count - 1] : role::Free;
  }

private:
  std::array<char, 14> letters{};
  uint8_t count = 0;
  bool repeats = false;
};

/// The roles of the results.
Roles resultRoles(Op op, Flags flags, bool indexed);
/// The roles of the operands as a dump prints them, immediates included.
Roles printedRoles(Op op, Flags flags);
/// The roles of the operands as the graph holds them.
Roles operandRoles(Op op, Flags flags, bool indexed);

inline bool accessesMemory(Op op) {
  return info(op).shape == Shape::Memory || info(op).shape == Shape::Atomic;
}

constexpr bool isTerminator(Op op) {
  return op == Op::Jump || op == Op::Branch || op == Op::Return || op == Op::Unreachable;
}

} // namespace lanefit
