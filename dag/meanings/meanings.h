// What foreign nodes mean, as templates of function text. docs/meanings.md describes the syntax.
#pragma once

#include "lanefit/data_model.h"
#include "lanefit/function.h"

#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/ADT/StringMap.h"

#include <deque>
#include <map>

namespace lanefit {

/// The words that a template's text may use, with what each stands for.
using Bindings = std::map<std::string, std::string, std::less<>>;

/// What one or several nodes do on operands and results of some form.
struct Meaning {
  struct Operand {
    enum Kind : uint8_t { Data, Immediate, Address, Label, Register, Ignored } kind;
    std::string name;
    std::string type{};
  };

  uint32_t line = 0;
  std::vector<Operand> operands{};
  bool takesMore = false; ///< Further operands are ignored.
  std::vector<std::string> results{};
  std::string condition{};
  std::vector<std::string> body{};
};

class Meanings {
public:
  /// A meaning, as one of the nodes that share it has it.
  struct Row {
    const Meaning *meaning;
    Bindings arguments;
  };

  /// Adds the meanings of a text. Their bodies are not read until a node needs them.
  llvm::Error read(llvm::StringRef text);
  /// In the order in which they are tried.
  llvm::ArrayRef<Row> of(llvm::StringRef name) const;
  auto names() const { return rows.keys(); }

  /// Those of data/meanings.
  static const Meanings &builtIn();

private:
  llvm::Error readHeader(llvm::StringRef header, Meaning &meaning);

  std::deque<Meaning> all;
  llvm::StringMap<std::vector<Row>> rows;
};

/// @name template.cpp
/// @{
/// What a word such as `T`, `T.bits` or `T.int.wide` stands for, if it starts with a bound one.
std::optional<std::string> valueOfWord(llvm::StringRef word, const Bindings &bindings);
/// The value of an expression in C's syntax.
llvm::Expected<int64_t> evaluate(llvm::StringRef expression, const Bindings &bindings);
/// Lines of a template as plain text.
llvm::Expected<std::string> fillIn(llvm::ArrayRef<std::string> lines, Bindings bindings);
/// @}

/// @name inliner.cpp. A target's own meanings come before the built-in ones.
/// @{
/// A copy of a function in which each node that has a meaning is replaced by it; nothing if there
/// is no such node. The new nodes have the origin of the one that they replace.
llvm::Expected<std::optional<Function>> inlineMeanings(const Function &function,
                                                       const DataModel &model);
/// The meanings of single nodes, for one data model. To fill in a template and read it takes as
/// long as legalizing a thousand nodes, and programs use few intrinsics many times over.
class MeaningCache {
public:
  /// The meaning of a node that has no chain, as a graph that returns its results; null if it has
  /// none. Its `Param` leaves stand for the node's operands. It lasts until the next call.
  llvm::Expected<const Graph *> of(const Graph &graph, Value node, const DataModel &model);

private:
  llvm::StringMap<Graph> graphs;     ///< By all that a meaning can see of a node.
  llvm::StringMap<Module> instances; ///< By the text of a template that is filled in.
};
/// Whether any form of a node has a meaning.
bool hasMeaning(llvm::StringRef name, const DataModel &model);
/// @}

} // namespace lanefit
