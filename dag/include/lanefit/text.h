// Reading and writing graphs as text. docs/text-format.md describes the syntax.
#pragma once

#include "lanefit/data_model.h"
#include "lanefit/function.h"

#include "llvm/Support/raw_ostream.h"

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace lanefit {

/// How the reading of one function, or of one block of a dump, went.
struct ReadStatus {
  uint32_t line = 0;                ///< Where it starts.
  std::optional<Diagnostic> error;  ///< If set, the function has its name and phase but no blocks.
  std::vector<Diagnostic> warnings; ///< What the reader had to guess.
};

/// All that one text holds: either a module, or blocks of LLVM dumps.
struct Document {
  Module module;                  ///< In the order of the text. What has no error is well-typed.
  std::vector<ReadStatus> status; ///< One for each of the module's functions.

  /// The positions of the functions to work on. A log holds each block once per phase: this picks
  /// the named phase, in any letter case, or else the one that the type legalizer received.
  /// Functions, and blocks with no header, have no phase and are always picked.
  std::vector<size_t> select(std::string_view phase = {}) const;
};

/// The text as UTF-8 if it was saved as UTF-16 or UTF-32, or with bare carriage returns as line
/// ends; else nothing. The readers do this themselves: it serves to quote a diagnostic's line.
std::optional<std::string> recodeText(std::string_view bytes);

/// Reads dumps or functions. A fault in one block or function is kept in its status and spoils no
/// other. The call fails only if the text holds no DAG at all, or has a fault in its data.
///
/// A value that one block of a function takes from another is a `Shared` leaf. A host that reads
/// the input a block at a time can turn `shareValues` off, and gets block parameters instead.
llvm::Expected<Document> readDocument(std::string_view text, const DataModel &model,
                                      const Limits &limits = {}, bool shareValues = true);

/// Reads what `Document::select` picks, and fails at the first fault.
llvm::Expected<Module> readModule(std::string_view text, const DataModel &model,
                                  const Limits &limits = {}, bool shareValues = true);

/// A remark on a node of the block at a position in a function; empty for none.
using NodeNote = std::function<std::string(const Function &function, uint32_t block, Value node)>;

/// What the writers add to the graph itself.
struct WriteOptions {
  /// Gives the names of callees. It is needed only if there are calls.
  const Module *module = nullptr;
  /// Replaces the phase in the header of a dump.
  std::string phase{};
  /// A comment for each node that has a line, or a box, of its own.
  NodeNote comment{};
  /// Which types are legal. Pictures and JSON mark the values that are not.
  std::function<bool(Type)> isLegal{};
};

/// Writes a function, or a block of a dump, as text that reads back.
void writeText(llvm::raw_ostream &out, const Function &function, const DataModel &model,
               const WriteOptions &options = {});
/// Writes all of a module but its functions.
void writeDataText(llvm::raw_ostream &out, const Module &module);
/// Writes a whole module: its data, and then its functions.
void writeText(llvm::raw_ostream &out, const Module &module, const DataModel &model,
               const WriteOptions &options = {});

/// One node as its line in the text, without indentation or line end; for messages. A node that
/// was read keeps its name if `sourceNames` is set.
std::string nodeText(const Graph &graph, Value node, const DataModel &model,
                     bool sourceNames = false);
/// The name that `writeText` gives each value's node is `t` and this number; `NoValue` for the
/// leaves that it prints inline.
std::vector<uint32_t> nodeNumbers(const Graph &graph);

/// Writes a Graphviz picture of a function, and beside it what it became if `after` is given.
void writeDot(llvm::raw_ostream &out, const Function &before, const Function *after,
              const DataModel &model, const WriteOptions &options = {});

/// Writes a function as one JSON object on one line.
void writeJson(llvm::raw_ostream &out, const Function &function, const DataModel &model,
               const WriteOptions &options = {});
/// Writes all of a module but its functions as one such object, unless it has nothing else.
void writeDataJson(llvm::raw_ostream &out, const Module &module);

} // namespace lanefit
