// An input file: its blocks, the choice among them, and messages that quote its lines.
#pragma once

#include "lanefit/text.h"
#include "legalizer/cli/call_graph.h"
#include "legalizer/cli/commands.h"

#include "llvm/Support/MemoryBuffer.h"

namespace lanefit::cli {

class Input {
public:
  /// Reads a file, or standard input for `-`. If it holds no DAG, says why and gives nothing.
  static std::optional<Input> read(const std::string &path, Invocation &call);

  std::string path;
  Document document;
  CallGraph calls;

  const Function &function(size_t index) const { return document.module.functions[index]; }

  /// The positions of the blocks in a phase; says so if there are blocks, but none in it.
  std::vector<size_t> inPhase(const std::string &phase) const;
  /// Whether any block has that phase.
  bool hasPhase(std::string_view phase) const;

  /// Prints the reader's warnings about a function and its error, and gives the error.
  const std::optional<Diagnostic> &reportReading(size_t index) const;
  /// Prints a message with its line and a caret. One with no place is about the function `index`.
  void print(llvm::raw_ostream &out, std::string_view severity, const Diagnostic &diagnostic,
             std::optional<size_t> index = std::nullopt) const;

private:
  explicit Input(Console &console) : console(&console) {}
  std::string_view lineText(uint32_t line) const;

  Console *console;
  std::unique_ptr<llvm::MemoryBuffer> buffer;
  mutable std::vector<size_t> lineStarts; // Found when the first message needs them.
};

/// The choice that `--function` makes, across all the inputs of a command.
class FunctionFilter {
public:
  explicit FunctionFilter(const std::vector<std::string> &patterns)
      : patterns(patterns), used(patterns.size()) {}

  /// Those of the positions whose functions are chosen.
  std::vector<size_t> apply(const Input &input, std::vector<size_t> positions);
  /// Complains of each name that chose nothing, and tells whether all chose something.
  bool allUsed(Console &console) const;

private:
  std::vector<std::string> patterns;
  std::vector<bool> used;
  std::vector<std::string> seen;
};

} // namespace lanefit::cli
