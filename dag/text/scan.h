// Small steps over text. Each `take` removes what it recognises, and the space after it.
#pragma once

#include "llvm/ADT/StringRef.h"

#include <array>
#include <charconv>
#include <cstdint>
#include <cstring>
#include <optional>

namespace lanefit::text {

using llvm::StringRef;

constexpr bool isDigit(char c) { return c >= '0' && c <= '9'; }
constexpr bool isLetter(char c) { return (c | 0x20) >= 'a' && (c | 0x20) <= 'z'; }

enum class Character : uint8_t { Space, Other, InWord, Alphanumeric };
inline constexpr std::array<Character, 256> Characters = [] {
  std::array<Character, 256> table{};
  for (unsigned i = 0; i < table.size(); ++i) {
    const auto c = static_cast<char>(i);
    if (isDigit(c) || isLetter(c) || c == '_')
      table[i] = Character::Alphanumeric;
    else if (c == '.' || c == '%' || c == '$' || c == '-' || c == '+' || i >= 0x80)
      table[i] = Character::InWord;
    else if (c != ' ' && (c < '\t' || c > '\r'))
      table[i] = Character::Other;
  }
  return table;
}();
constexpr Character classOf(char c) { return Characters[static_cast<uint8_t>(c)]; }
constexpr bool isSpace(char c) { return classOf(c) == Character::Space; }
constexpr bool isAlphanumeric(char c) { return classOf(c) == Character::Alphanumeric; }
/// Whether a character can stand in a name, an opcode or a number.
constexpr bool isWordCharacter(char c) { return classOf(c) >= Character::InWord; }

/// The text from `first` to the end of `text`.
inline StringRef from(const char *first, StringRef text) {
  return {first, static_cast<size_t>(text.end() - first)};
}

inline bool startsWith(StringRef text, char c) { return !text.empty() && text.front() == c; }

/// Removes and returns the characters that pass a test. It leaves the space after them.
template <typename Test>
[[gnu::always_inline]] inline StringRef takeWhile(StringRef &text, Test test) {
  const char *end = text.begin();
  while (end != text.end() && test(*end))
    ++end;
  const StringRef taken(text.begin(), end - text.begin());
  text = from(end, text);
  return taken;
}

[[gnu::always_inline]] inline void skipSpace(StringRef &text) {
  takeWhile(text, [](char c) { return isSpace(c); });
}

inline StringRef trimmed(StringRef text) {
  skipSpace(text);
  while (!text.empty() && isSpace(text.back()))
    text = {text.data(), text.size() - 1};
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
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  if (error != std::errc())
    return false;
  text = from(end, text);
  skipSpace(text);
  return true;
}

inline bool isComment(StringRef text) { return startsWith(text, ';') || text.starts_with("//"); }

constexpr uint32_t NoNumber = ~uint32_t{0};

/// Removes a name such as `t12`, leaves the space after it, and gives its number or `NoNumber`.
[[gnu::always_inline]] inline uint32_t takeNodeNumber(StringRef &text) {
  if (text.size() < 2 || text[0] != 't' || !isDigit(text[1]))
    return NoNumber;
  const char *end = text.begin() + 2;
  uint32_t number = text[1] - '0';
  for (; end != text.end() && isWordCharacter(*end); ++end) {
    if (!isDigit(*end) || number == 0 || number >= 100'000'000)
      return NoNumber;
    number = number * 10 + (*end - '0');
  }
  text = from(end, text);
  return number;
}

/// The number of a name such as `t12`, or `NoNumber`.
inline uint32_t nodeNumber(StringRef name) {
  const uint32_t number = takeNodeNumber(name);
  return name.empty() ? number : NoNumber;
}

/// Whether LLVM could have given a node this name.
inline bool isDumpName(StringRef name) {
  return nodeNumber(name) != NoNumber || (name.size() > 6 && name.starts_with("0x"));
}

/// The position of the bracket that closes a group, or of the comma or comment that ends an item.
size_t findEnd(StringRef text, bool group);

/// Removes a bracketed group, with whatever nests or is quoted in it, and returns it with its
/// brackets. Nothing, if it does not close.
inline std::optional<StringRef> takeGroup(StringRef &text) {
  const size_t end = findEnd(text, true);
  if (end == 0 || end == text.size())
    return std::nullopt;
  const StringRef group(text.begin(), end + 1);
  text = from(group.end(), text);
  skipSpace(text);
  return group;
}

/// Removes an item of a list, up to a comma or a comment outside all brackets and quotes.
[[gnu::always_inline]] inline StringRef takeItem(StringRef &text) {
  const StringRef item(text.begin(), findEnd(text, false));
  text = from(item.end(), text);
  return trimmed(item);
}

/// Removes what may be the spelling of a type.
StringRef takeTypeName(StringRef &text);

} // namespace lanefit::text
