#include "dag/text/scan.h"

namespace lanefit::text {
namespace {

/// The characters that can open or close something, or end an item.
constexpr std::array<bool, 256> Punctuation = [] {
  std::array<bool, 256> table{};
  for (const char c : std::string_view("<([>)]\"`',;/"))
    table[static_cast<uint8_t>(c)] = true;
  return table;
}();

size_t nextPunctuation(StringRef text, size_t i) {
  const auto isAt = [&](size_t at) { return Punctuation[static_cast<uint8_t>(text.data()[at])]; };
  for (; i + 4 <= text.size(); i += 4)
#pragma GCC unroll 4
    for (size_t step = 0; step < 4; ++step)
      if (isAt(i + step))
        return i + step;
  while (i < text.size() && !isAt(i))
    ++i;
  return i;
}

/// Where the name of an external symbol ends. LLVM escapes nothing in it, and inline assembly is
/// such a name, so only what follows a quote tells whether it closes.
[[gnu::noinline]] size_t symbolEnd(StringRef text, size_t open) {
  for (size_t i = text.find('\'', open + 1); i != StringRef::npos; i = text.find('\'', i + 1)) {
    const StringRef rest = text.drop_front(i + 1);
    if (rest.empty() || rest.starts_with(", ") || rest.starts_with(" [") ||
        rest.starts_with(" # D:") || rest.starts_with("  ;"))
      return i;
  }
  return text.find('\'', open + 1);
}

} // namespace

size_t findEnd(StringRef text, bool group) {
  size_t depth = 0;
  for (size_t i = 0; (i = nextPunctuation(text, i)) < text.size(); ++i) {
    switch (const char c = text[i]) {
    case '<':
    case '(':
    case '[':
      ++depth;
      break;
    case '>':
      if (i != 0 && text[i - 1] == '-')
        break;
      [[fallthrough]];
    case ')':
    case ']':
      if (depth == 1 && group)
        return i;
      depth -= depth != 0;
      break;
    case '"':
    case '`':
      i = std::min(text.find(c, i + 1), text.size());
      break;
    case '\'':
      if (depth == 0 && !text.take_front(i).take_back(40).contains('.'))
        i = std::min(symbolEnd(text, i), text.size());
      break;
    default:
      if (depth == 0 && (c != '/' || (i != 0 && isSpace(text[i - 1]) && isComment(text.substr(i)))))
        return i;
    }
  }
  return text.size();
}

StringRef takeTypeName(StringRef &text) {
  const StringRef start = text;
  if (startsWith(text, '<')) {
    text = text.drop_front(std::min(text.find('>'), text.size() - 1) + 1);
  } else if (takeWhile(text, [](char c) { return isAlphanumeric(c); }) == "ptr") {
    if (StringRef rest = text.ltrim(); rest.consume_front("addrspace") && takeGroup(rest))
      return trimmed(between(start, text = rest));
  }
  return between(start, text);
}

} // namespace lanefit::text
