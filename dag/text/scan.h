// Small steps over text. Each `take` removes what it recognises, and the space after it.
#pragma once

#include "llvm/ADT/StringRef.h"

#include <array>
#include <cstdint>
#include <cstring>
#include <optional>

namespace lanefit::text {

using llvm::StringRef;

constexpr bool isDigit(char c) { return c >= '0' && c <= '9'; }
constexpr bool isSpace(char c) { return c <= ' ' && (c == ' ' || (c >= '\t' && c <= '\r')); }
constexpr bool isLetter(char c) { return (c | 0x20) >= 'a' && (c | 0x20) <= 'z'; }

enum class Character : uint8_t { Other, InWord, Alphanumeric };
inline constexpr std::array<Character, 256> Characters = [] {
  std::array<Character, 256> table{};
  for (unsigned i = 0; i < table.size(); ++i) {
    const auto c = static_cast<char>(i);
    if (isDigit(c) || isLetter(c) || c == '_')
      table[i] = Character::Alphanumeric;
    else if (c == '.' || c == '%' || c == '$' || c == '-' || c == '+' || i >= 0x80)
      table[i] = Character::InWord;
  }
  return table;
}();
constexpr bool isAlphanumeric(char c) {
  return Characters[static_cast<uint8_t>(c)] == Character::Alphanumeric;
}
/// Whether a character can stand in a name, an opcode or a number.
constexpr bool isWordCharacter(char c) {
  return Characters[static_cast<uint8_t>(c)] != Character::Other;
}

inline bool startsWith(StringRef text, char c) { return !text.empty() && text.front() == c; }

/// Removes and returns the characters that pass a test. It leaves the space after them.
template <typename Test>
[[gnu::always_inline]] inline StringRef takeWhile(StringRef &text, Test test) {
  const char *end = text.begin();
  while (end != text.end() && test(*end))
    ++end;
  const StringRef taken(text.begin(), end - text.begin());
  text = StringRef(end, text.end() - end);
  return taken;
}

[[gnu::always_inline]] inline void skipSpace(StringRef &text) {
  takeWhile(text, [](char c) { return isSpace(c); });
}

inline StringRef trimmed(StringRef text) {
  skipSpace(text);
  while (!text.empty() && isSpace(text.back()))
    text = text.drop_back();
  return text;
}

/// The text from the start of `first` up to the start of `rest`.
inline StringRef between(StringRef first, StringRef rest) {
  return {first.begin(), static_cast<size_t>(rest.begin() - first.begin())};
}

[[gnu::always_inline]] inline bool take(StringRef &text, StringRef token) {
  if (text.size() < token.size() || std::memcmp(text.data(), token.data(), token.size()) != 0)
    return false;
  text = StringRef(text.data() + token.size(), text.size() - token.size());
  skipSpace(text);
  return true;
}

/// As `take`, if no more of a word follows.
[[gnu::always_inline]] inline bool takeKeyword(StringRef &text, StringRef word) {
  return (text.size() <= word.size() || !isWordCharacter(text[word.size()])) && take(text, word);
}

/// Removes a name and leaves the space after it.
[[gnu::always_inline]] inline StringRef takeBareWord(StringRef &text) {
  return takeWhile(text, [](char c) { return isWordCharacter(c); });
}

[[gnu::always_inline]] inline StringRef takeWord(StringRef &text) {
  const StringRef word = takeBareWord(text);
  skipSpace(text);
  return word;
}

template <typename T>
bool takeNumber(StringRef &text, T &number) {
  StringRef rest = text;
  if (rest.consumeInteger(10, number))
    return false;
  text = rest;
  skipSpace(text);
  return true;
}

inline bool isComment(StringRef text) { return startsWith(text, ';') || text.starts_with("//"); }

/// The number of a name such as `t12`.
inline std::optional<uint32_t> nodeNumber(StringRef name) {
  if (name.size() < 2 || name.size() > 10 || name[0] != 't' || (name[1] == '0' && name.size() > 2))
    return std::nullopt;
  uint32_t number = 0;
  for (const char c : name.drop_front()) {
    if (!isDigit(c))
      return std::nullopt;
    number = number * 10 + (c - '0');
  }
  return number;
}

/// Whether LLVM could have given a node this name.
inline bool isDumpName(StringRef name) {
  return nodeNumber(name) || (name.size() > 6 && name.starts_with("0x"));
}

/// Removes a bracketed group, with whatever nests or is quoted in it, and returns it with its
/// brackets. Nothing, if it does not close.
std::optional<StringRef> takeGroup(StringRef &text);

/// Removes an item of a list, up to a comma or a comment outside all brackets and quotes.
StringRef takeItem(StringRef &text);

/// Removes what may be the spelling of a type.
StringRef takeTypeName(StringRef &text);

} // namespace lanefit::text
