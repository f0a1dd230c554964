#include "legalizer/cli/input.h"

#include "targets/pattern.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"

namespace lanefit::cli {
namespace {

using llvm::StringRef;

/// A line and a caret below its column. Of a long line, only the part around the caret.
std::string excerpt(std::string_view line, size_t column) {
  constexpr size_t Width = 120;
  size_t caret = std::min(std::max<size_t>(column, 1) - 1, line.size());
  std::string shown(line);
  const auto continues = [](char c) { return (c & 0xC0) == 0x80; }; // Within a UTF-8 character.
  if (size_t cut = caret - (Width / 2); caret > Width * 3 / 4 && line.size() > Width) {
    while (cut < caret && continues(line[cut]))
      ++cut;
    shown = "..." + shown.substr(cut);
    caret -= cut - 3;
  }
  if (size_t cut = Width; shown.size() > Width) {
    while (cut > caret && continues(shown[cut]))
      --cut;
    shown = shown.substr(0, cut) + "...";
  }
  std::string marker;
  for (const char c : StringRef(shown).take_front(caret))
    if (!continues(c))
      marker += c == '\t' ? '\t' : ' ';
  return shown + "\n" + marker + "^\n";
}

/// The names that a block answers to: `%bb.0 'blur:entry'`, `blur:entry` and `blur`.
std::array<std::string_view, 3> namesOf(const Function &function) {
  const StringRef quoted = StringRef(function.name).split('\'').second.rsplit('\'').first;
  if (!function.isDump || quoted.empty())
    return {function.name, function.name, function.name};
  return {function.name, quoted, quoted.rsplit(':').first};
}

} // namespace

std::optional<Input> Input::read(const std::string &path, Invocation &call) {
  Console &console = call.console;
  Input input(console);
  input.path = path;
  auto bytes = path == "-" && console.input ? llvm::MemoryBuffer::getMemBufferCopy(*console.input)
                                            : llvm::MemoryBuffer::getFileOrSTDIN(path);
  if (!bytes) {
    complain(console, Diagnostic("cannot read '" + path + "': " + bytes.getError().message()));
    return std::nullopt;
  }
  input.buffer = std::move(*bytes);
  if (const std::optional<std::string> recoded = recodeText(input.buffer->getBuffer()))
    input.buffer = llvm::MemoryBuffer::getMemBufferCopy(*recoded);
  const Options &options = call.settings.legalize;
  llvm::Expected<Document> document =
      readDocument(input.buffer->getBuffer(), call.target().model(), options.limits);
  if (!document) {
    input.print(console.err, "error", toDiagnostic(document.takeError()));
    return std::nullopt;
  }
  input.document = std::move(*document);
  input.calls = CallGraph(input.document.module);
  return input;
}

bool Input::hasPhase(std::string_view phase) const {
  return llvm::any_of(document.module.functions, [&](const Function &function) {
    return StringRef(function.phase).equals_insensitive(phase);
  });
}

std::vector<size_t> Input::inPhase(const std::string &phase) const {
  std::vector<size_t> positions = document.select(phase);
  if (!positions.empty() || document.status.empty())
    return positions;
  constexpr size_t MostListed = 16;
  std::vector<std::string> phases;
  for (const Function &function : document.module.functions)
    if (phases.size() < MostListed && !llvm::is_contained(phases, function.phase))
      phases.push_back(function.phase);
  const std::vector<std::string_view> choices(phases.begin(), phases.end());
  print(console->err, "error",
        Diagnostic("no block has the phase '" + phase + "'" + didYouMean(phase, choices), 0, 0,
                   "its phases are " + llvm::join(phases, ", ")));
  return {};
}

const std::optional<Diagnostic> &Input::reportReading(size_t index) const {
  const ReadStatus &status = document.status[index];
  for (const Diagnostic &warning : status.warnings)
    print(console->err, "warning", warning, index);
  if (status.error)
    print(console->err, "error", *status.error, index);
  return status.error;
}

std::string_view Input::lineText(uint32_t line) const {
  StringRef text = buffer->getBuffer();
  text.consume_front("\xEF\xBB\xBF");
  if (lineStarts.empty())
    for (size_t end = StringRef::npos; lineStarts.empty() || end != StringRef::npos;) {
      lineStarts.push_back(end + 1);
      end = text.find('\n', end + 1);
    }
  if (line > lineStarts.size())
    return {};
  return text.substr(lineStarts[line - 1]).split('\n').first.rtrim('\r');
}

void Input::print(llvm::raw_ostream &out, std::string_view severity, const Diagnostic &diagnostic,
                  std::optional<size_t> index) const {
  std::string text = path == "-" ? "<stdin>" : path;
  if (diagnostic.line != 0)
    text += ":" + std::to_string(diagnostic.line) + ":" +
            std::to_string(std::max(diagnostic.column, 1U));
  else if (index)
    text += ":" + std::to_string(document.status[*index].line) + ":1";
  text += ": " + std::string(severity) + ": " + diagnostic.text + "\n";
  if (diagnostic.line != 0)
    text += excerpt(lineText(diagnostic.line), diagnostic.column);
  if (!diagnostic.note.empty())
    text += "note: " + diagnostic.note + "\n";
  out << printable(text);
}

std::vector<size_t> FunctionFilter::apply(const Input &input, std::vector<size_t> positions) {
  if (patterns.empty())
    return positions;
  std::erase_if(positions, [&](size_t position) {
    const auto names = namesOf(input.function(position));
    seen.emplace_back(names.back());
    bool chosen = false;
    for (size_t i = 0; i < patterns.size(); ++i)
      if (llvm::any_of(names,
                       [&](std::string_view name) { return matchesName(patterns[i], name); }))
        used[i] = chosen = true;
    return !chosen;
  });
  return positions;
}

bool FunctionFilter::allUsed(Console &console) const {
  const std::vector<std::string_view> choices(seen.begin(), seen.end());
  for (size_t i = 0; i < patterns.size(); ++i)
    if (!used[i])
      complain(console, Diagnostic("no function or block is named '" + patterns[i] + "'" +
                                   didYouMean(patterns[i], choices)));
  return !llvm::is_contained(used, false);
}

} // namespace lanefit::cli
