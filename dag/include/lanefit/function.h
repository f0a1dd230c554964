// Functions and modules: blocks with parameters, each holding a DAG.
#pragma once

#include "lanefit/attributes.h"
#include "lanefit/graph.h"

#include "llvm/Support/Error.h"

#include <optional>
#include <string>
#include <vector>

namespace lanefit {

/// No block at all.
constexpr uint32_t NoBlock = ~uint32_t{0};
/// No function of the module.
constexpr uint32_t NoFunction = ~uint32_t{0};

/// A parameter of a function or block, or a result of a function.
struct Param {
  std::string name;           ///< A result need not have one.
  Type type;                  ///< Its own type.
  Fill extension = Fill::Any; ///< What it demands above its bits, should it be held in more.
  /// In a legalized function, the share of the original parameter that this one carries. The parts
  /// of one original stand together, and the first has `index` 0.
  Piece piece{};
  Tag tag = 0;             ///< The host's. Each part has that of its original.
  Attributes attributes{}; ///< How it is passed. Each part has those of its original.
};

/// Straight-line code. It gets values from other blocks as parameters, which stand for phis, and
/// through `Shared` leaves.
struct Block {
  std::string name;          ///< Its label.
  std::vector<Param> params; ///< Empty in the first block, whose `Param` leaves are the function's.
  Graph graph;               ///< Its last node is the terminator, unless it comes from a dump.
  Tag tag = 0;               ///< The host's.
  /// In a block that the legalizer added, the input block that the origins of its nodes lie in.
  uint32_t origin = NoBlock;
  Attributes attributes{}; ///< The symbol for its address, and the clauses of a landing pad.
};

/// A function, a declaration of one, or a block of an LLVM dump.
struct Function {
  std::string name;           ///< For a dump, all that follows `selection DAG: `.
  bool isDump = false;        ///< One block with no parameters and no terminator.
  std::string phase;          ///< For a dump, what precedes ` selection DAG`, if it has a header.
  std::vector<Param> params;  ///< What callers pass.
  std::vector<Param> results; ///< What it returns.
  std::vector<Block> blocks;  ///< The first is the entry; a declaration has none.
  bool isVariadic = false;    ///< Callers may pass more than `params`.
  Tag tag = 0;                ///< The host's.
  Attributes attributes{};    ///< Its linkage, section and calling convention.

  /// The parameters that the `Param` leaves of a block refer to.
  const std::vector<Param> &paramsOf(size_t block) const {
    return block == 0 ? params : blocks[block].params;
  }
};

/// A place in a global that holds `symbol - base + addend`, which only the linker can work out.
struct Relocation {
  uint64_t offset = 0;  ///< In bytes, from the start of the global.
  uint32_t size = 0;    ///< In bytes. The value is truncated or zero-extended to it.
  std::string symbol{}; ///< A global, function or alias, or the label of a block.
  std::string base{};   ///< Likewise; empty unless the value is a difference of two addresses.
  int64_t addend = 0;   ///< In bytes.

  /// Whether two are the same.
  bool operator==(const Relocation &) const = default;
};

/// An object in memory that lives as long as the program, or its thread.
struct Global {
  std::string name;           ///< What `Graph::symbolName` gives for its address.
  bool isDeclaration = false; ///< Another module defines it, and it has no size or contents here.
  uint64_t size = 0;          ///< In bytes.
  /// What it starts with. The rest, up to `size`, is zero, as are the bytes under a relocation.
  std::vector<uint8_t> bytes{};
  std::vector<Relocation> relocations{}; ///< By offset; they do not overlap.
  Attributes attributes{}; ///< Its linkage, section, alignment, constness and thread-locality.
  Tag tag = 0;             ///< The host's.
};

/// Another name for an address.
struct Alias {
  std::string name;        ///< The new symbol.
  std::string target{};    ///< What it stands for; for an `ifunc`, the function that chooses that.
  int64_t offset = 0;      ///< Bytes from the target.
  Attributes attributes{}; ///< Its linkage.
};

/// A function that runs before the program starts, or after it ends.
struct Initializer {
  std::string function;      ///< It takes no arguments.
  uint32_t priority = 65535; ///< Constructors run from low to high, and destructors in reverse.
};

/// A whole program, or one unit of it. Functions, globals, aliases and the labels of blocks share
/// one space of names, and a name that none of them has belongs to another module.
struct Module {
  std::vector<Function> functions;         ///< A `call` names its callee by position here.
  std::vector<Global> globals{};           ///< Its data.
  std::vector<Alias> aliases{};            ///< Further names.
  std::vector<Initializer> constructors{}; ///< Those of one priority run in this order.
  std::vector<Initializer> destructors{};  ///< Those of one priority run in the reverse order.
  std::string assembly{};                  ///< Text for the assembler, outside any function.

  /// A copy of all but the functions, which is the part that legalizing leaves as it is.
  Module withoutFunctions() const;
};

/// What a `call`, `invoke`, `tail_call` or `libcall` calls, and with what.
struct CallSite {
  uint32_t callee = NoFunction; ///< A position in the module, if the call is direct.
  Value address = NoValue;      ///< What an indirect call goes through.
  llvm::ArrayRef<Value> args{}; ///< Without the arguments of an `invoke`'s edges.
  std::vector<Param> params{};  ///< One for each argument.
  std::vector<Param> results{}; ///< What the callee returns.
  /// If the callee is variadic, how many of `params` it declares.
  std::optional<uint32_t> fixedParams{};
  /// Those of the call, and those of a direct callee that bear on its calls.
  Attributes attributes{};
  std::string routine{}; ///< The symbol that a `libcall` calls.
};

/// Describes a call. The declared signature of a direct callee comes from `module`; without one,
/// `params` holds only the variadic arguments of a direct call, and `results` nothing.
CallSite callSite(const Graph &graph, Value node, const Module *module);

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
  Tag tag = 0;      ///< Of the node that it is about, if any.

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
