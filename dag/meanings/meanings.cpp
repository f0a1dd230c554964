// Reading a text of meanings: the header of each, and its body as lines.
#include "dag/meanings/meanings.h"

#include "llvm/ADT/StringExtras.h"

#include <array>

namespace lanefit {
namespace {

using llvm::StringRef;

llvm::Error fault(uint32_t line, const llvm::Twine &text) {
  return llvm::make_error<Diagnostic>(
      ("line " + llvm::Twine(line) + " of the meanings: " + text).str());
}

std::vector<std::string> itemsOf(StringRef list) {
  std::vector<std::string> items;
  if (!list.trim().empty())
    for (const StringRef item : llvm::split(list, ','))
      items.push_back(item.trim().str());
  return items;
}

/// Removes `<a, b>`, if that is what a text starts with.
std::vector<std::string> takeArguments(StringRef &text) {
  if (!text.consume_front("<"))
    return {};
  const auto [list, rest] = text.split('>');
  text = rest.ltrim();
  return itemsOf(list);
}

bool isName(StringRef word) {
  return !word.empty() && llvm::isAlpha(word[0]) &&
         llvm::all_of(word, [](char c) { return llvm::isAlnum(c) || c == '_'; });
}

std::optional<Meaning::Operand> readOperand(StringRef item) {
  using enum Meaning::Operand::Kind;
  if (item == "_" || item.starts_with("$"))
    return Meaning::Operand{item == "_" ? Ignored : Register, item.str()};
  const auto kind = item.consume_front("#")   ? Immediate
                    : item.consume_front("@") ? Address
                    : item.consume_front("^") ? Label
                                              : Data;
  const auto [name, type] = item.split(':');
  if (!isName(name.trim()) || type.trim().empty() != (kind == Immediate || kind == Label))
    return std::nullopt;
  return Meaning::Operand{kind, name.trim().str(), type.trim().str()};
}

} // namespace

llvm::Error Meanings::readHeader(StringRef header, Meaning &meaning) {
  const std::vector<std::string> parameters = takeArguments(header);
  auto [names, rest] = header.split('(');
  if (!rest.contains(')') || names.trim().empty())
    return fault(meaning.line, "expected a header such as 'meaning NAME(x: T) -> T {'");
  for (const std::string &item : itemsOf(rest.split(')').first)) {
    const std::optional<Meaning::Operand> operand = readOperand(item);
    if (meaning.takesMore || (!operand && item != "..."))
      return fault(meaning.line, "'" + item + "' is not an operand such as 'x: T', '#n' or '_'");
    if (operand)
      meaning.operands.push_back(*operand);
    meaning.takesMore = !operand;
  }
  auto [results, condition] = rest.split(')').second.split(" if ");
  meaning.condition = condition.trim().str();
  results = results.trim();
  if (!results.empty() && !results.consume_front("->"))
    return fault(meaning.line, "expected '->', 'if' or '{' after the operands");
  meaning.results = itemsOf(results.trim("() \t"));

  for (names = names.trim(); !names.empty(); names = names.ltrim(", ")) {
    const StringRef name = names.take_until([](char c) { return StringRef("<, ").contains(c); });
    names = names.drop_front(name.size());
    const std::vector<std::string> arguments = takeArguments(names);
    if (name.empty() || arguments.size() != parameters.size())
      return fault(meaning.line,
                   "'" + name + "' needs " + llvm::Twine(parameters.size()) + " arguments in '<>'");
    Row &row = rows[name].emplace_back(Row{&meaning, {}});
    for (size_t i = 0; i < arguments.size(); ++i)
      row.arguments[parameters[i]] = arguments[i];
  }
  return llvm::Error::success();
}

llvm::Error Meanings::read(StringRef text) {
  enum class Place : uint8_t { Outside, Header, Body } place = Place::Outside;
  std::string header;
  uint32_t number = 0;
  for (StringRef line : llvm::split(text, '\n')) {
    ++number;
    line = line.split(';').first.trim();
    if (line.empty())
      continue;
    if (place == Place::Body && line == "}") {
      place = Place::Outside;
    } else if (place == Place::Body) {
      all.back().body.push_back(line.str());
    } else if (place == Place::Header) {
      header += ' ' + line.str();
    } else if (line.consume_front("meaning")) {
      all.push_back({.line = number});
      header = line.str();
      place = Place::Header;
    } else {
      return fault(number, "expected 'meaning'");
    }
    if (place != Place::Header || header.empty() || header.back() != '{')
      continue;
    if (llvm::Error error = readHeader(StringRef(header).drop_back(), all.back()))
      return error;
    place = Place::Body;
  }
  return place == Place::Outside
             ? llvm::Error::success()
             : fault(all.back().line, "the meaning must end with '}' on a line of its own");
}

llvm::ArrayRef<Meanings::Row> Meanings::of(StringRef name) const {
  const auto found = rows.find(name);
  return found == rows.end() ? llvm::ArrayRef<Row>() : llvm::ArrayRef(found->second);
}

const Meanings &Meanings::builtIn() {
  static const Meanings shipped = [] {
    static constexpr std::array Texts{
#include "builtin_meanings.inc"
    };
    Meanings meanings;
    for (const char *text : Texts)
      llvm::cantFail(meanings.read(text));
    return meanings;
  }();
  return shipped;
}

} // namespace lanefit
