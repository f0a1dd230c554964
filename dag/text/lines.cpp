#include "dag/text/lines.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/ConvertUTF.h"
#include "llvm/Support/Endian.h"

#include <bit>

namespace lanefit::text {
namespace {

constexpr std::array<std::pair<StringRef, StringRef>, 23> Markup = {{
    {"&lt;", "<"},         {"&gt;", ">"},          {"&amp;", "&"},         {"&quot;", "\""},
    {"&#34;", "\""},       {"&#39;", "'"},         {"&#x27;", "'"},        {"&apos;", "'"},
    {"&nbsp;", " "},       {"<pre>", ""},          {"</pre>", ""},         {"<code>", ""},
    {"</code>", ""},       {"<br>", ""},           {"<br/>", ""},          {"\xE2\x80\x98", "'"},
    {"\xE2\x80\x99", "'"}, {"\xE2\x80\x9C", "\""}, {"\xE2\x80\x9D", "\""}, {"\xE2\x80\xA6", "..."},
    {"\xC2\xA0", " "},     {"\xE2\x80\x8B", ""},   {"\xEF\xBB\xBF", ""},
}};

bool mayHaveMarkup(StringRef text) {
  return llvm::any_of(StringRef("\xE2\xC2\xEF\x1B"), [&](char c) { return text.contains(c); }) ||
         (text.contains('&') && (text.contains("&lt;") || text.contains("&gt;") ||
                                 text.contains("&#") || text.contains("&nbsp;")));
}

/// Dumps indent by depth, so that the spaces are too many, and too uneven, to step over one by one.
StringRef withoutIndent(StringRef line) {
  constexpr uint64_t Spaces = 0x2020202020202020;
  for (; line.size() >= 8; line = from(line.begin() + 8, line))
    if (const uint64_t others = llvm::support::endian::read64le(line.begin()) ^ Spaces)
      return from(line.begin() + std::countr_zero(others) / 8, line);
  return line;
}

/// Removes the `2024-05-01T12:00:00.0000000Z` with which build services start each line.
bool takeTimeStamp(StringRef &line) {
  if (line.size() < 20 || line[10] != 'T' || line[4] != '-' || !isDigit(line.front()))
    return false;
  line = trimmed(line.drop_until(isSpace));
  return true;
}

/// What a FileCheck directive, such as `; CHECK-NEXT:`, looks for; else nothing.
StringRef checkedText(StringRef line) {
  line = line.ltrim(";/# \t");
  const StringRef directive =
      takeWhile(line, [](char c) { return c == '-' || (isAlphanumeric(c) && c < 'a'); });
  if (directive.empty() || !take(line, ":") || directive.ends_with("-NOT"))
    return {};
  return startsAsNode(line) || isNodeCount(line) || parseDumpHeader(line) ? line : StringRef();
}

/// Where a mark that ends in its only colon stands, in either case.
size_t findMark(StringRef line, StringRef mark) {
  for (size_t end = line.find(':') + 1; end != 0; end = line.find(':', end) + 1)
    if (const StringRef front = line.take_front(end);
        front.ends_with(mark) || front.ends_with_insensitive(mark))
      return end - mark.size();
  return StringRef::npos;
}

} // namespace

std::optional<std::string> withoutMarkup(StringRef text) {
  if (!mayHaveMarkup(text))
    return std::nullopt;
  std::string plain;
  plain.reserve(text.size());
  while (!text.empty()) {
    plain +=
        takeWhile(text, [](char c) { return c != '&' && c != '<' && c != '\x1B' && !(c & 0x80); });
    const auto *const found =
        llvm::find_if(Markup, [&](const auto &entry) { return text.consume_front(entry.first); });
    if (found != Markup.end()) {
      plain += found->second;
    } else if (text.consume_front("\x1B[")) {
      text = text.ltrim("0123456789;");
      text.consume_front("m");
    } else {
      plain += text.take_front();
      text = text.substr(1);
    }
  }
  return plain;
}

bool Lines::next() {
  followsBlank = false;
  while (!rest.empty()) {
    const char *const start = rest.begin();
    const auto *const end = static_cast<const char *>(std::memchr(start, '\n', rest.size()));
    const StringRef line = end != nullptr ? StringRef(start, end - start) : rest;
    rest = from(line.end() + (end != nullptr), rest);
    ++number;
    text = trimmed(withoutIndent(line));
    if ((!text.empty() && isLetter(text.front())) || unwrap()) {
      column = static_cast<uint32_t>(text.begin() - start + 1);
      return true;
    }
  }
  return false;
}

[[gnu::noinline]] bool Lines::unwrap() {
  while (takeTimeStamp(text) || take(text, ">") || take(text, "# |")) {
  }
  followsBlank |= text.empty();
  if (isComment(text) || startsWith(text, '#'))
    text = checkedText(text);
  return !text.empty();
}

std::optional<std::pair<StringRef, StringRef>> parseDumpHeader(StringRef line) {
  constexpr StringRef Mark = "selection DAG:";
  const size_t position = findMark(line, Mark);
  if (position == StringRef::npos)
    return std::nullopt;
  // What precedes the phase, such as a time stamp, is no part of it.
  size_t first = position;
  while (first != 0 && line[first - 1] != ':' && line[first - 1] != ']')
    --first;
  return std::pair(trimmed(line.slice(first, position)),
                   trimmed(line.drop_front(position + Mark.size())));
}

} // namespace lanefit::text

namespace lanefit {

std::optional<std::string> recodeText(std::string_view bytes) {
  const llvm::StringRef text = bytes;
  const llvm::ArrayRef<char> raw(text.data(), text.size());
  std::string recoded;
  const bool wide = text.starts_with({"\xFF\xFE\0\0", 4}) || text.starts_with({"\0\0\xFE\xFF", 4});
  if (wide || llvm::hasUTF16ByteOrderMark(raw)) {
    // The converters need their input aligned.
    const std::vector<char> aligned(raw.begin(), raw.end());
    if (!(wide ? llvm::convertUTF32ToUTF8String(aligned, recoded)
               : llvm::convertUTF16ToUTF8String(aligned, recoded)))
      return std::nullopt;
  } else if (!text.contains('\n') && text.contains('\r')) {
    recoded = bytes;
  } else {
    return std::nullopt;
  }
  if (recoded.find('\n') == std::string::npos)
    std::replace(recoded.begin(), recoded.end(), '\r', '\n');
  return recoded;
}

} // namespace lanefit
