// The public readers: they decode the text, tell its kind, and choose among phases.
#include "dag/text/data_text.h"
#include "dag/text/lines.h"
#include "dag/text/readers.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"

#include <numeric>

namespace lanefit {
namespace {

using llvm::StringRef;

constexpr StringRef LegalizerInput = "Optimized lowered";

/// A phase's letters in lower case, so that `type legalized` names `Type-legalized`.
std::string folded(StringRef phase) {
  std::string letters;
  for (const char c : phase)
    if (llvm::isAlnum(c))
      letters += llvm::toLower(c);
  return letters;
}

std::vector<size_t> positionsBelow(size_t count) {
  std::vector<size_t> positions(count);
  std::iota(positions.begin(), positions.end(), 0);
  return positions;
}

bool holdsFunctions(StringRef text) {
  for (text::Lines lines(text); lines.next();) {
    if (text::isFunctionHeader(lines.text) || text::isDataHeader(lines.text))
      return true;
    if (StringRef rest = lines.text;
        !text::isDumpName(text::takeBareWord(rest)) && text::parseDumpHeader(lines.text))
      return false;
  }
  return false;
}

llvm::Error noDag(StringRef text) {
  const auto error = [](const char *message, uint32_t line, const char *note) {
    return llvm::make_error<Diagnostic>(message, line, line == 0 ? 0 : 1, note);
  };
  constexpr const char *HowToDump =
      "'lanefit-llvm --import FILE' turns IR into functions that lanefit reads, and 'lanefit-llvm "
      "FILE' prints LLVM's DAGs for it; in a checkout that program is './dev llvm'";
  if (text.starts_with("BC\xC0\xDE") || text.starts_with("\xDE\xC0\x17\x0B"))
    return error("this is LLVM bitcode, not a DAG", 0, HowToDump);
  if (text.contains('\0'))
    return error("this is not text, or is in an encoding that it does not announce", 0,
                 "save it as UTF-8, or as UTF-16 with a byte order mark");
  for (text::Lines lines(text); lines.next();) {
    for (const StringRef start : {"define ", "declare ", "target triple", "source_filename"})
      if (lines.text.starts_with(start))
        return error("this is LLVM IR, not a DAG", lines.number, HowToDump);
    if (lines.text.contains("unable to legalize instruction") || lines.text.contains("= G_"))
      return error(
          "this is an instruction of GlobalISel, not a node of a SelectionDAG", lines.number,
          "compile with '-global-isel=0' to get DAGs, or write the operation as a function");
    if (lines.text.contains("Unknown command line argument '-debug"))
      return error("this llc is a release build and printed no DAG", lines.number, HowToDump);
  }
  return error(text.trim().empty() ? "found no DAG: the input is empty" : "found no DAG", 0,
               "expected a dump with lines such as 't5: i32 = add t1, t2', or a function such as "
               "'function @f(x: i32) -> i32 {'");
}

} // namespace

std::vector<size_t> Document::select(std::string_view phase) const {
  const auto isOther = [](const Function &function) { return function.phase != LegalizerInput; };
  if (phase.empty() && llvm::none_of(module.functions, isOther))
    return positionsBelow(module.functions.size());
  llvm::StringMap<StringRef> usual;
  for (const Function &function : module.functions) {
    StringRef &chosen = usual[function.name];
    if (chosen.empty() || LegalizerInput.equals_insensitive(function.phase))
      chosen = function.phase;
  }
  const std::string wanted = folded(phase);
  std::vector<size_t> positions;
  for (size_t i = 0; i < module.functions.size(); ++i) {
    const Function &function = module.functions[i];
    if (function.phase.empty() ||
        (phase.empty() ? usual[function.name] == function.phase : folded(function.phase) == wanted))
      positions.push_back(i);
  }
  return positions;
}

llvm::Expected<Document> readDocument(std::string_view text, const DataModel &model,
                                      const Limits &limits, bool shareValues) {
  const std::optional<std::string> recoded = recodeText(text);
  StringRef input = recoded ? *recoded : text;
  const std::optional<std::string> plain = text::withoutMarkup(input);
  input = plain ? *plain : input;
  if (input.size() > INT32_MAX)
    return llvm::make_error<Diagnostic>("the input exceeds the limit of 2 GiB");

  text::Context context(input, model, limits);
  context.sharesValues = shareValues;
  if (holdsFunctions(input))
    return text::readFunctions(context);
  Document document = text::readDumps(context);
  if (document.status.empty())
    return noDag(input);
  return document;
}

llvm::Expected<Module> readModule(std::string_view text, const DataModel &model,
                                  const Limits &limits, bool shareValues) {
  llvm::Expected<Document> document = readDocument(text, model, limits, shareValues);
  if (!document)
    return document.takeError();
  std::vector<Function> &functions = document->module.functions;
  size_t kept = 0;
  for (const size_t position : document->select()) {
    if (const std::optional<Diagnostic> &error = document->status[position].error)
      return llvm::make_error<Diagnostic>(*error);
    if (kept++ != position)
      functions[kept - 1] = std::move(functions[position]);
  }
  functions.resize(kept);
  return std::move(document->module);
}

} // namespace lanefit
