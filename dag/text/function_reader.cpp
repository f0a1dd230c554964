// Reads the signatures of a module first, so that a call may precede its callee.
#include "dag/text/attributes.h"
#include "dag/text/function_body.h"
#include "dag/text/lines.h"
#include "dag/text/readers.h"
#include "dag/verify.h"

namespace lanefit::text {
namespace {

void skipComments(StringRef &text) {
  for (skipSpace(text); isComment(text); skipSpace(text))
    takeWhile(text, [](char c) { return c != '\n'; });
}

bool takeIntroducer(StringRef &line, bool &hasBody) {
  const StringRef word = takeWord(line);
  hasBody = word.equals_insensitive("function");
  return hasBody || word.equals_insensitive("declare");
}

class ModuleReader {
public:
  explicit ModuleReader(Context &context) : context(context), lines(context.text) {}

  Document run() {
    while (lines.next())
      readLine(lines.text);
    endBody();
    GraphReader graphs(context);
    Module &module = document.module;
    for (size_t i = 0; i < texts.size(); ++i) {
      Function &function = module.functions[i];
      context.reportTo(document.status[i]);
      if (document.status[i].error ||
          (texts[i].hasBody && !readBody(context, graphs, texts[i], module, positions, i)) ||
          !context.check(verifyFunction(function, &module, context.model, context.limits)))
        function.blocks.clear();
    }
    return std::move(document);
  }

private:
  void readLine(StringRef line) {
    if (line.begin() < headerEnd)
      return;
    if (isFunctionHeader(line) || (!inBody && line.ends_with("{"))) {
      endBody();
      start(line);
    } else if (!inBody) {
      readStray(line);
    } else if (StringRef rest = line; take(rest, "}") && (rest.empty() || isComment(rest))) {
      inBody = false;
    } else if (line != "{" || !texts.back().lines.empty()) {
      texts.back().lines.push_back(lines.asNode());
    }
  }

  void readStray(StringRef line) {
    if (isFence(line))
      return;
    if (startsAsNode(line) || parseDumpHeader(line)) {
      if (texts.empty())
        start(line);
      context.fail(line, "this line stands outside any function",
                   "a text holds either functions or dumps");
    } else if (!texts.empty()) {
      context.warn(line, "this line stands outside any function, and is skipped");
    }
  }

  void endBody() {
    if (std::exchange(inBody, false))
      context.fail(texts.back().header, "this function has no closing '}'");
  }

  void start(StringRef line) {
    context.reportTo(document.status.emplace_back(ReadStatus{lines.number}));
    Function &function = document.module.functions.emplace_back();
    FunctionText &text = texts.emplace_back(FunctionText{line});
    StringRef rest(line.begin(), context.text.end() - line.begin());
    if (!isFunctionHeader(line)) {
      context.expected(line, "'function @name(' or 'declare @name('");
      inBody = line.ends_with("{");
      return;
    }
    takeIntroducer(rest, text.hasBody);
    takeFunctionName(rest, function.name);
    inBody = text.hasBody;
    if (!positions.try_emplace(function.name, texts.size() - 1).second)
      context.fail(line, "there is already a function " + quoted(function.name));
    skipSpace(rest);
    if (readSignature(rest, function, text))
      headerEnd = rest.begin();
  }

  bool readSignature(StringRef &rest, Function &function, FunctionText &text) {
    const char *end = nullptr;
    const auto endsHere = [&] { end = between(text.header, rest).rtrim().end(); };
    if (!takeParams(context, rest, function.params, text.paramNames))
      return false;
    endsHere();
    if (take(rest, "->")) {
      std::vector<StringRef> names(1);
      if (startsWith(rest, '(')
              ? !takeParams(context, rest, function.results, names)
              : !takeParam(context, rest, function.results.emplace_back(), names.front()))
        return false;
      endsHere();
    }
    if (text.hasBody) {
      skipComments(rest);
      if (!rest.consume_front("{"))
        return context.expected(rest, "'{'");
      end = rest.begin();
    }
    rest = StringRef(end, context.text.end() - end);
    const StringRef tail = trimmed(rest.take_front(rest.find('\n')));
    return tail.empty() || isComment(tail) || context.expected(tail, "the end of the line");
  }

  Context &context;
  Lines lines;
  Document document;
  std::vector<FunctionText> texts;
  llvm::StringMap<uint32_t> positions;
  const char *headerEnd = context.text.begin(); // A signature may take several lines.
  bool inBody = false;
};

} // namespace

bool takeParam(Context &context, StringRef &text, Param &param, StringRef &name) {
  StringRef rest = text;
  name = takeWord(rest);
  if (take(rest, ":"))
    text = rest;
  else
    name = {};
  param.name = name.str();
  param.extension = takeExtension(text);
  if (!context.takeType(text, param.type))
    return false;
  skipSpace(text);
  if (param.extension == Fill::Any)
    param.extension = takeExtension(text);
  return takePiece(context, text, param.piece);
}

bool takeParams(Context &context, StringRef &text, std::vector<Param> &params,
                std::vector<StringRef> &names) {
  if (!take(text, "("))
    return context.expected(text, "'('");
  for (skipComments(text); !take(text, ")"); skipComments(text)) {
    if (!takeParam(context, text, params.emplace_back(), names.emplace_back()))
      return false;
    skipComments(text);
    if (!take(text, ",") && !startsWith(text, ')'))
      return context.expected(text, "',' or ')'");
  }
  return true;
}

bool isFunctionHeader(StringRef line) {
  bool hasBody = false;
  std::string name;
  return (line.starts_with_insensitive("f") || line.starts_with_insensitive("d")) &&
         takeIntroducer(line, hasBody) && takeFunctionName(line, name) &&
         startsWith(line.ltrim(), '(');
}

Document readFunctions(Context &context) { return ModuleReader(context).run(); }

} // namespace lanefit::text
