// Filling in a template: bound words, `{expression}`, `for` and `if`.
#include "dag/meanings/meanings.h"

#include "llvm/ADT/StringExtras.h"

#include <array>

namespace lanefit {
namespace {

using llvm::StringRef;

constexpr size_t MostCharacters = 1 << 24;
constexpr int64_t MostRounds = 1 << 20;
constexpr unsigned DeepestNesting = 64;

bool isWordLetter(char c) { return llvm::isAlnum(c) || c == '_' || c == '.'; }

std::optional<int64_t> numberOf(Type type, StringRef property) {
  if (property == "bits")
    return type.bits();
  if (property == "lanes")
    return type.lanes();
  if (property == "size")
    return type.totalBits();
  if (property == "isVector")
    return type.isVector();
  if (property == "isScalable")
    return type.isScalable();
  if (property == "isFloat")
    return type.isFloat();
  return std::nullopt;
}

/// The same shape with an element of the same kind and another width.
Type resized(Type type, uint32_t bits) {
  if (!type.isFloat())
    return bits == 0 || bits > Type::MaxCount ? Type() : type.withBits(bits);
  const std::optional<Type> element = Type::parse("f" + std::to_string(bits));
  return element ? type.withElement(*element) : Type();
}

Type relatedTo(Type type, StringRef property) {
  if (property == "element")
    return type.element();
  if (property == "int")
    return type.asInt();
  if (property == "bool")
    return type.asBool();
  if (property == "wide" || property == "narrow")
    return resized(type, property == "wide" ? 2 * type.bits() : type.bits() / 2);
  if (const uint32_t lanes = property == "twice" ? 2 * type.lanes() : type.lanes() / 2;
      property == "twice" || property == "half")
    return lanes == 0 || lanes > Type::MaxCount ? Type() : type.withLanes(lanes);
  const std::optional<Type> element = Type::parse(property);
  return element ? type.withElement(*element) : Type();
}

int64_t combine(StringRef op, int64_t a, int64_t b) {
  const auto x = static_cast<uint64_t>(a);
  const auto y = static_cast<uint64_t>(b);
  if (op == "/" || op == "%")
    return b <= 0 ? 0 : op == "/" ? a / b : a % b;
  if (op == "<<" || op == ">>")
    return y >= 64 ? 0 : static_cast<int64_t>(op == "<<" ? x << y : x >> y);
  if (op == "&&" || op == "||")
    return op == "&&" ? a != 0 && b != 0 : a != 0 || b != 0;
  if (op == "!=")
    return a != b;
  if (op.find_first_of("<=>") == 0)
    return op.contains(a < b ? '<' : a > b ? '>' : '=');
  switch (op[0]) {
  case '|':
    return a | b;
  case '^':
    return a ^ b;
  case '&':
    return a & b;
  default:
    return static_cast<int64_t>(op == "+" ? x + y : op == "-" ? x - y : x * y);
  }
}

class Calculator {
public:
  Calculator(StringRef text, const Bindings &bindings) : rest(text), bindings(bindings) {}

  std::optional<int64_t> run() {
    const int64_t value = conditional();
    return failed || !rest.trim().empty() ? std::nullopt : std::optional(value);
  }

private:
  bool take(StringRef token) { return (rest = rest.ltrim()).consume_front(token); }

  int64_t conditional() {
    const int64_t test = binary(1);
    if (failed || !take("?"))
      return test;
    ++depth;
    const int64_t yes = conditional();
    failed |= !take(":");
    const int64_t no = conditional();
    --depth;
    return test != 0 ? yes : no;
  }

  int64_t binary(int least) {
    // An operator stands before those that it starts with.
    static constexpr std::array<std::pair<const char *, int>, 18> Precedences{{{"||", 1},
                                                                               {"&&", 2},
                                                                               {"|", 3},
                                                                               {"^", 4},
                                                                               {"&", 5},
                                                                               {"==", 6},
                                                                               {"!=", 6},
                                                                               {"<<", 8},
                                                                               {">>", 8},
                                                                               {"<=", 7},
                                                                               {">=", 7},
                                                                               {"<", 7},
                                                                               {">", 7},
                                                                               {"+", 9},
                                                                               {"-", 9},
                                                                               {"*", 10},
                                                                               {"/", 10},
                                                                               {"%", 10}}};
    for (int64_t value = primary();;) {
      rest = rest.ltrim();
      const auto *const op =
          llvm::find_if(Precedences, [&](const auto &row) { return rest.starts_with(row.first); });
      if (failed || op == Precedences.end() || op->second < least)
        return value;
      take(op->first);
      value = combine(op->first, value, binary(op->second + 1));
    }
  }

  int64_t primary() {
    failed |= ++depth > DeepestNesting;
    if (failed)
      return 0;
    int64_t value = 0;
    if (take("!")) {
      value = primary() == 0 ? 1 : 0;
    } else if (take("-")) {
      value = combine("-", 0, primary());
    } else if (take("(")) {
      value = conditional();
      failed |= !take(")");
    } else if (take("pick(")) {
      const int64_t chosen = conditional();
      for (int64_t i = 0; !failed && take(","); ++i)
        if (const int64_t item = conditional(); i == chosen)
          value = item;
      failed |= !take(")");
    } else {
      const StringRef word = rest.take_while(isWordLetter);
      rest = rest.drop_front(word.size());
      failed |= StringRef(valueOfWord(word, bindings).value_or(word.str())).getAsInteger(0, value);
    }
    --depth;
    return value;
  }

  StringRef rest;
  const Bindings &bindings;
  unsigned depth = 0;
  bool failed = false;
};

llvm::Error problem(const llvm::Twine &text) { return llvm::make_error<Diagnostic>(text.str()); }

class Filler {
public:
  explicit Filler(Bindings bindings) : bindings(std::move(bindings)) {}

  /// Text that may start with `for i < N:` or `if TEST:`. Each time it is repeated after the first
  /// is preceded by `separator`.
  llvm::Error statement(StringRef text, StringRef separator, unsigned depth) {
    const bool loops = text.consume_front("for ");
    if (depth > DeepestNesting)
      return problem("it nests too deeply");
    if (!loops && !text.consume_front("if "))
      return plain(text, depth);
    const auto [head, body] = text.split(':');
    const auto [counter, bound] = loops ? head.split('<') : std::pair(StringRef(), head);
    llvm::Expected<int64_t> count = evaluate(bound, bindings);
    if (!count)
      return count.takeError();
    for (int64_t i = 0; i < (loops ? *count : *count != 0); ++i) {
      if (++rounds > MostRounds || out.size() > MostCharacters)
        return problem("its text grows too long");
      out += i == 0 ? "" : separator;
      if (loops)
        bindings[counter.trim().str()] = std::to_string(i);
      if (llvm::Error error = statement(body.ltrim(), separator, depth + 1))
        return error;
    }
    bindings.erase(counter.trim().str());
    return llvm::Error::success();
  }

  std::string out;

private:
  llvm::Error plain(StringRef text, unsigned depth) {
    while (!text.empty()) {
      if (text[0] != '{') {
        const StringRef word =
            isWordLetter(text[0]) ? text.take_while(isWordLetter) : text.take_front();
        out += valueOfWord(word, bindings).value_or(word.str());
        text = text.drop_front(word.size());
        continue;
      }
      size_t end = 1;
      for (int open = 1; open != 0; ++end) {
        if (end == text.size())
          return problem("'" + text + "' lacks a '}'");
        open += text[end] == '{' ? 1 : text[end] == '}' ? -1 : 0;
      }
      if (llvm::Error error = braces(text.slice(1, end - 1), depth))
        return error;
      text = text.drop_front(end);
    }
    return llvm::Error::success();
  }

  llvm::Error braces(StringRef inside, unsigned depth) {
    if (inside.starts_with("for ") || inside.starts_with("if "))
      return statement(inside, ", ", depth + 1);
    llvm::Expected<int64_t> value = evaluate(inside, bindings);
    if (value)
      out += std::to_string(*value);
    return value.takeError();
  }

  Bindings bindings;
  int64_t rounds = 0;
};

} // namespace

std::optional<std::string> valueOfWord(StringRef word, const Bindings &bindings) {
  auto [head, properties] = word.split('.');
  const auto found = bindings.find(std::string_view(head));
  if (found == bindings.end())
    return std::nullopt;
  if (properties.empty())
    return found->second;
  Type type = Type::parse(found->second).value_or(Type());
  for (const StringRef property : llvm::split(properties, '.')) {
    if (!type)
      break;
    if (const std::optional<int64_t> number = numberOf(type, property))
      return std::to_string(*number);
    type = relatedTo(type, property);
  }
  return type ? std::optional(type.str()) : std::nullopt;
}

llvm::Expected<int64_t> evaluate(StringRef expression, const Bindings &bindings) {
  if (const std::optional<int64_t> value = Calculator(expression, bindings).run())
    return *value;
  return problem("'" + expression.trim() + "' is not a number");
}

llvm::Expected<std::string> fillIn(llvm::ArrayRef<std::string> lines, Bindings bindings) {
  Filler filler(std::move(bindings));
  for (const std::string &line : lines) {
    if (llvm::Error error = filler.statement(line, "\n", 0))
      return error;
    filler.out += '\n';
  }
  return std::move(filler.out);
}

} // namespace lanefit
