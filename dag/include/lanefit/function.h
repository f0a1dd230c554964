// Functions and modules: blocks with parameters, each holding a DAG.
#pragma once

#include "lanefit/graph.h"

#include "llvm/Support/Error.h"

#include <string>
#include <vector>

namespace lanefit {

/// A parameter of a function or block, or a result of a function.
struct Param {
  std::string name;           ///< A result need not have one.
  Type type;                  ///< Its own type.
  Fill extension = Fill::Any; ///< What it demands above its bits, should it be held in more.
  /// In a legalized function, the share of the original parameter that this one carries. The parts
  /// of one original stand together, and the first has `index` 0.
  Piece piece{};
};

/// Straight-line code. Values cross between blocks only as parameters, which stand for phis.
struct Block {
  std::string name;          ///< Its label.
  std::vector<Param> params; ///< Empty in the first block, whose `Param` leaves are the function's.
  Graph graph;               ///< Its root is the terminator, unless it comes from a dump.
};

/// A function, a declaration of one, or a block of an LLVM dump.
struct Function {
  std::string name;           ///< For a dump, all that follows `selection DAG: `.
  bool isDump = false;        ///< One block with no parameters and no terminator.
  std::string phase;          ///< For a dump, what precedes ` selection DAG`, if it has a header.
  std::vector<Param> params;  ///< What callers pass.
  std::vector<Param> results; ///< What it returns.
  std::vector<Block> blocks;  ///< The first is the entry; a declaration has none.

  /// The parameters that the `Param` leaves of a block refer to.
  const std::vector<Param> &paramsOf(size_t block) const {
    return block == 0 ? params : blocks[block].params;
  }
};

/// Functions that may call each other.
struct Module {
  std::vector<Function> functions; ///< A `call` names its callee by position here.
};

/// The payload of every `llvm::Error` that lanefit returns.
class Diagnostic : public llvm::ErrorInfo<Diagnostic> {
public:
  /// A message, with the place it is about and advice if there are any.
  explicit Diagnostic(std::string text, uint32_t line = 0, uint32_t column = 0,
                      std::string note = {})
      : text(std::move(text)), note(std::move(note)), line(line), column(column) {}

  std::string text; ///< What is wrong.
  std::string note; ///< What to do about it; may be empty.
  uint32_t line;    ///< In the text that was read, from 1; zero if unknown.
  uint32_t column;  ///< Likewise.

  /// @name What `llvm::Error` asks of a payload
  /// @{
  void log(llvm::raw_ostream &out) const override;
  std::error_code convertToErrorCode() const override;
  static char ID;
  /// @}
};

/// Bounds on the work that one input may cause. Past one, the error names it.
struct Limits {
  uint32_t lanes = 65536;       ///< In one vector.
  uint32_t integerBits = 65536; ///< In one integer.
  uint32_t nodes = 6'000'000;   ///< Made while legalizing one block.
};

} // namespace lanefit
