#include "dag/text/printed.h"

#include "dag/op_info.h"

namespace lanefit::text {
namespace {

/// No step here passes a line feed, so where one follows, none has to look for the end of the text.
class PrintedLine {
public:
  PrintedLine(const Context &context, const NodeLine &line, NodeSyntax &node)
      : context(context), node(node), at(line.name().end()), end(line.text().end()) {}

  bool parse() {
    if (!take(": ") || !takeResults() || !takeOpcode() || !takeAttributes())
      return false;
    if (at == end)
      return true;
    do {
      Operand &operand = node.operands.emplace_back();
      const char *const start = at;
      if (!(startsName() ? takeName(operand) : takeLeaf(operand)))
        return false;
      operand.text = since(start);
    } while (take(", "));
    return at == end;
  }

private:
  StringRef since(const char *start) const { return {start, static_cast<size_t>(at - start)}; }
  bool startsName() const { return at[0] == 't' && isDigit(at[1]); }

  template <size_t Size>
  bool take(const char (&token)[Size]) { // NOLINT(modernize-avoid-c-arrays): a literal.
#pragma GCC unroll 8
    for (size_t i = 0; i + 1 < Size; ++i)
      if (at[i] != token[i])
        return false;
    at += Size - 1;
    return true;
  }

  StringRef takeWord() {
    const char *const start = at;
    while (isWordCharacter(*at))
      ++at;
    return since(start);
  }

  Type takeType() {
    const char *const start = at;
    uint64_t spelling = 0;
    for (; isAlphanumeric(*at); ++at)
      spelling = spelling << 8 | static_cast<uint8_t>(*at);
    return context.knownType(spelling, at - start);
  }

  bool takeResults() {
    do {
      const Type type = takeType();
      if (!type)
        return false;
      node.types.push_back(type);
    } while (take(","));
    return take(" = ");
  }

  bool takeOpcode() {
    const char *const start = at;
    do {
      if (takeWord().empty())
        return false;
    } while (take("::"));
    node.opcode = since(start);
    node.meaning = lookUp(node.opcode);
    node.flags = node.meaning.modifiers;
    return at == end || info(node.meaning.op).shape != Shape::Leaf;
  }

  /// Removes flags, details and the mark of divergence, and the space before the operands.
  bool takeAttributes() {
    while (at < end) {
      if (at[0] == '<' && at[1] != '<' && node.detail.empty()) {
        const char *const start = at;
        at += findEnd({at, static_cast<size_t>(end - at)}, true);
        if (at++ == end)
          return false;
        node.detail = since(start);
      } else if (!take(" ")) {
        return false;
      } else if (take("# D:")) {
        if (take("1"))
          node.flags |= Flags::Divergent;
        else if (!take("0"))
          return false;
      } else if (startsName() || !takeFlag()) {
        return true;
      }
    }
    return true;
  }

  bool takeFlag() {
    const char *const start = at;
    const Flags flag = *at >= 'a' ? parseFlag(takeWord()) : Flags::None;
    if (flag == Flags::None || *at == ',' || *at == ':') {
      at = start;
      return false;
    }
    node.flags |= flag;
    return true;
  }

  /// `t5` or `t5:1`.
  bool takeName(Operand &operand) {
    const char *const start = at++;
    uint32_t number = 0;
    for (; isDigit(*at); ++at)
      number = number * 10 + (*at - '0');
    operand.word = since(start);
    operand.number = number;
    if (at[0] == ':' && isDigit(at[1])) {
      operand.result = at[1] - '0';
      at += 2;
    }
    return operand.word.size() == 2 || (start[1] != '0' && operand.word.size() <= 10);
  }

  /// A leaf whose details are one word at most: `undef:i64`, `Constant:i32<7>`, `Register:i64 %1`.
  bool takeLeaf(Operand &operand) {
    operand.form = Operand::Form::Leaf;
    operand.word = takeWord();
    if (!isLetter(*operand.word.data()) || !take(":"))
      return false;
    const char *const start = at;
    if (operand.type = takeType(); !operand.type)
      return false;
    operand.detailStart = static_cast<uint8_t>(at - start);
    if (take("<") ? takeWord().empty() || at[-1] == '-' || !take(">")
                  : at != end && take(" ") && takeWord().empty())
      return false;
    operand.rest = since(start);
    return true;
  }

  const Context &context;
  NodeSyntax &node;
  const char *at;
  const char *const end;
};

} // namespace

[[gnu::flatten]] bool parsePrinted(const Context &context, const NodeLine &line, NodeSyntax &node) {
  node.start(line);
  return line.number != NoNumber && context.isBeforeLineFeed(line.text()) &&
         PrintedLine(context, line, node).parse();
}

} // namespace lanefit::text
