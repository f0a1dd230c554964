// Formulas as SMT-LIB, and a solver's answers.
#pragma once

#include "dag/semantics/term.h"

#include "llvm/ADT/StringRef.h"

#include <vector>

namespace lanefit::eval {

/// How much of its meaning a query gives to what is not a plain bit-vector operation. With less, a
/// query is easier and has more models, so `unsat` is always final.
struct Precision {
  bool memory = false; ///< Equal addresses hold equal bytes. If not, each byte is a variable.
  bool floats = false; ///< Float steps round. If not, they are only known to be functions.
};

/// The variables of a formula, and the bytes that it reads from memory, in the order of their ids.
std::vector<const Term *> variablesOf(const Term *formula);

/// Asks whether some formulas can all hold. Two that differ only in their variables have one text.
class Query {
public:
  Query(ArrayRef<const Term *> formulas, Precision precision);

  /// A whole script, up to its `check-sat`.
  const std::string &text() const { return script; }
  /// Whether more precision would make another query of it.
  bool hasFloats() const { return floats; }
  /// The command that asks for a model of the variables and of memory.
  std::string modelRequest() const;
  /// Reads the reply to that, for each term that it names.
  llvm::DenseMap<const Term *, APInt> readModel(llvm::StringRef reply) const;
  /// Those that read memory.
  ArrayRef<const Term *> reads() const { return memoryReads; }

private:
  void define(const Term *term, std::string &out);
  void defineApplication(const Term *term, std::string &out);
  std::string name(const Term *term) const;
  std::string bits(const Term *term) const;
  std::string expression(const Term *term) const;
  std::string asFloat(const Term *term, Type type) const;
  std::optional<std::string> floatStep(const Term *term, const FloatCall &call) const;

  Precision precision;
  std::string script;
  std::vector<const Term *> named;
  llvm::DenseMap<const Term *, size_t> numbers;
  llvm::DenseMap<uint32_t, size_t> functions;
  std::vector<const Term *> memoryReads;
  bool floats = false;
};

enum class Answer : uint8_t { Unknown, Sat, Unsat };

/// The answers to the `count` queries of one script. Those that are missing are unknown, and
/// so are all if the reply holds anything but answers.
std::vector<Answer> readAnswers(llvm::StringRef reply, size_t count);

} // namespace lanefit::eval
