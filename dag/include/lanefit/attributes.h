// What a linker or a calling convention needs to know about a symbol, parameter, call or block.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace lanefit {

/// A kind of attribute. docs/modules.md lists each one with its value and its places.
/// The numbers are not stable between releases; the names are.
enum class Attr : uint8_t {
#define LANEFIT_ATTRIBUTE(Name, ...) Name,
#include "lanefit/attributes.def"
};

/// The spelling of an attribute in text, such as `byval`.
std::string_view name(Attr kind);

/// One fact. Its kind says whether it has a number, a text or neither.
struct Attribute {
  Attr kind;           ///< Which fact.
  uint64_t number = 0; ///< As in `align=8`.
  std::string text{};  ///< As in `section=".init"`.

  /// Whether two say the same.
  bool operator==(const Attribute &) const = default;
};

/// The attributes of one thing. The legalizer carries them to its output.
struct Attributes {
  std::vector<Attribute> list{}; ///< In the order in which they were given.

  /// The first of a kind, or null.
  const Attribute *find(Attr kind) const;
  /// Whether there is one of a kind.
  bool has(Attr kind) const { return find(kind) != nullptr; }
  /// The number of the first of a kind.
  uint64_t number(Attr kind, uint64_t otherwise = 0) const;
  /// Its text; empty if there is none.
  std::string_view text(Attr kind) const;

  /// Appends a flag, or an attribute with a number.
  Attributes &add(Attr kind, uint64_t number = 0);
  /// Appends an attribute with a text.
  Attributes &add(Attr kind, std::string_view text);

  /// Whether two hold the same, in the same order.
  bool operator==(const Attributes &) const = default;
};

} // namespace lanefit
