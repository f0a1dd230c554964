// Reads the signatures of a module first, so that a call may precede its callee.
#include "dag/data.h"
#include "dag/sharing.h"
#include "dag/text/attribute_list.h"
#include "dag/text/attributes.h"
#include "dag/text/data_text.h"
#include "dag/text/function_body.h"
#include "dag/text/lines.h"
#include "dag/text/params.h"
#include "dag/text/readers.h"
#include "dag/verify.h"

#include "llvm/ADT/StringSet.h"

namespace lanefit::text {
namespace {

bool takeIntroducer(StringRef &line, bool &hasBody) {
  const StringRef word = takeWord(line);
  hasBody = word.equals_insensitive("function");
  return hasBody || word.equals_insensitive("declare");
}

class ModuleReader {
public:
  explicit ModuleReader(Context &context) : context(context), lines(context.text) {}

  llvm::Expected<Document> run() {
    while (lines.next() && !dataStatus.error)
      readLine(lines.text);
    if (dataStatus.error)
      return llvm::make_error<Diagnostic>(*dataStatus.error);
    if (!dataNames.empty())
      if (llvm::Error error = verifyData(document.module))
        return error;
    endBody();
    GraphReader graphs(context);
    Module &module = document.module;
    for (size_t i = 0; i < texts.size(); ++i) {
      Function &function = module.functions[i];
      context.reportTo(document.status[i]);
      if (document.status[i].error ||
          (texts[i].hasBody && !readBody(context, graphs, texts[i], module, positions, i)) ||
          !context.check(verifyFunction(function, &module, context.model, context.limits)) ||
          (!context.sharesValues && !context.check(passAsParameters(function, context.limits))))
        function.blocks.clear();
    }
    return std::move(document);
  }

private:
  void readLine(StringRef line) {
    if (line.begin() < headerEnd)
      return;
    if (!inBody && isDataHeader(line)) {
      readData(line);
    } else if (isFunctionHeader(line) || (!inBody && line.ends_with("{"))) {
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

  void readData(StringRef line) {
    dataStatus.line = lines.number;
    context.reportTo(dataStatus);
    StringRef rest = from(line.begin(), context.text);
    std::string name;
    if (!data.read(rest, name) || !checkLineEnd(rest))
      return;
    // NOLINTNEXTLINE(readability-container-contains): LLVM 16's maps have no `contains`.
    if (!name.empty() && (positions.count(name) != 0 || !dataNames.insert(name).second))
      context.fail(line, "there is already a symbol " + quoted(name));
    headerEnd = rest.begin();
    if (!document.status.empty())
      context.reportTo(document.status.back());
  }

  bool checkLineEnd(StringRef rest) {
    const StringRef tail = trimmed(rest.take_front(rest.find('\n')));
    return tail.empty() || isComment(tail) || context.expected(tail, "the end of the line");
  }

  void readStray(StringRef line) {
    if (isFence(line))
      return;
    if (startsAsNode(line) || parseDumpHeader(line)) {
      if (texts.empty())
        start(line);
      context.fail(line, "this line stands outside any function",
                   "a text holds either functions or dumps");
    } else if (texts.empty()) {
      preamble.push_back(line);
    } else {
      skip(line);
    }
  }

  void skip(StringRef line) {
    context.warn(line, quoted(line) + " stands outside any function, and is skipped",
                 startsWith(line, '@') ? "a global is written 'global @name = i32 7'" : "");
  }

  void endBody() {
    if (std::exchange(inBody, false))
      context.fail(texts.back().header, "this function has no closing '}'");
  }

  void start(StringRef line) {
    context.reportTo(document.status.emplace_back(ReadStatus{lines.number}));
    for (const StringRef stray : std::exchange(preamble, {}))
      skip(stray);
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
    ParamList list;
    if (!takeParams(context, rest, list) ||
        !takeAttributes(context, rest, function.attributes, OnFunction) ||
        !takeTag(context, rest, function.tag))
      return false;
    if (list.fixed.value_or(list.params.size()) != list.params.size())
      return context.fail(text.header, "'...' must be the last parameter");
    function.isVariadic = list.fixed.has_value();
    function.params = std::move(list.params);
    text.paramNames = std::move(list.names);
    endsHere();
    if (take(rest, "->")) {
      if (!takeResults(context, rest, function.results))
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
    return checkLineEnd(rest);
  }

  Context &context;
  Lines lines;
  Document document;
  DataReader data{context, document.module};
  ReadStatus dataStatus;
  llvm::StringSet<> dataNames;
  std::vector<FunctionText> texts;
  std::vector<StringRef> preamble; // The first function gets the warnings about these lines.
  llvm::StringMap<uint32_t> positions;
  const char *headerEnd = context.text.begin(); // A signature may take several lines.
  bool inBody = false;
};

} // namespace

bool isFunctionHeader(StringRef line) {
  bool hasBody = false;
  std::string name;
  return (line.starts_with_insensitive("f") || line.starts_with_insensitive("d")) &&
         takeIntroducer(line, hasBody) && takeFunctionName(line, name) &&
         startsWith(line.ltrim(), '(');
}

llvm::Expected<Document> readFunctions(Context &context) { return ModuleReader(context).run(); }

} // namespace lanefit::text
