// The legalizer.
#pragma once

#include "lanefit/builder.h"
#include "lanefit/function.h"
#include "lanefit/target.h"

#include <functional>
#include <memory>
#include <optional>
#include <vector>

namespace lanefit {

/// A choice of the legalizer that makes slow code.
struct Remark {
  /// The kinds of such choice.
  enum class Cost : uint8_t { Unrolled, ThroughStack, LibraryCall, Loop };
  uint32_t block;          ///< The position of the block in its function.
  Value origin;            ///< The input node that it was made for.
  Cost cost;               ///< What was done.
  std::string_view reason; ///< Why; the text lives as long as the program.
};

/// A legal part of an input value, and the output value that holds it.
struct PartValue {
  Part part;   ///< Its type, lanes and bits.
  Value value; ///< In `block`; `NoValue` if nothing needed it.
  /// The output block with the input block's position, or one that was cut from it for a loop.
  uint32_t block = 0;
};

/// What happened on the way, for those who ask.
struct Trace {
  /// Each costly choice, once per node and kind.
  std::vector<Remark> remarks;
  /// For each block, and each value of its input graph, the parts that carry it.
  std::vector<std::vector<std::vector<PartValue>>> parts;
};

/// How to legalize.
struct Options {
  Limits limits;                 ///< Bounds on types and on the nodes made.
  bool foldSplatCasts = true;    ///< Fold casts of constant vectors first.
  bool narrowFloats = true;      ///< Do widened float arithmetic in the narrow format where exact.
  bool narrowShufflePhis = true; ///< Move widening shuffles from before a phi to after it.
  /// Keep `Shared` leaves in the output. Otherwise their values are passed as block parameters,
  /// whose number can grow as values times blocks.
  bool shareValues = false;
  /// In a function, make a loop wherever one operation would take more than about this many nodes.
  /// With zero, loops are made only for what cannot be done without one.
  uint32_t unrollLimit = 1000;
  /// If not zero, scalable types become the fixed ones that they are at this vscale.
  uint32_t vscale = 0;
  /// Make one private function of a long operation that a module has more than once.
  bool privateFunctions = true;
};

/// A node of the input that a hook may replace.
struct HookCall {
  /// A legal part of an operand.
  struct Operand {
    Part part; ///< Its type, lanes and bits; what it does not carry is junk.
    Ref value; ///< What holds it in `builder`.
  };
  const Graph &graph;                         ///< The input block.
  Value node;                                 ///< The node there.
  std::vector<std::vector<Operand>> operands; ///< The parts of each operand; none for a chain.
  std::vector<std::vector<Part>> results;     ///< The parts that each result needs; likewise.
  /// Takes the replacement, in one block and with no terminator. Its chain starts at the node's.
  FunctionBuilder &builder;
};

/// Gives a value for each part of each result, in order, or declines with `std::nullopt`. What it
/// builds may have any types and operations: it is legalized in turn, but offered to no hook.
using Hook = std::function<std::optional<std::vector<Ref>>(const HookCall &)>;

/// Legalizes for one target, and reuses its memory from call to call. Use one for each thread.
class Legalizer {
public:
  /// A legalizer for a target.
  explicit Legalizer(Target target, Options options = {});
  ~Legalizer();
  /// @name Moving
  /// @{
  Legalizer(Legalizer &&) noexcept;
  Legalizer &operator=(Legalizer &&) noexcept;
  /// @}

  /// Offers `hook` each input node that dumps call `opcode` and that has `type` among its results
  /// or operands; any such node if `type` is none. Hooks are asked in the order they were added.
  /// Leaves, terminators, calls, register copies and nodes with glue are not offered.
  void addHook(std::string_view opcode, Type type, Hook hook);

  /// A function that means the same in the target's own types. Its calls keep their callees'
  /// positions and pass the legal parts that `module`'s signatures come to; `module` is needed
  /// only if there are calls. The input must be well-typed, as all that is read or built is.
  llvm::Expected<Function> run(const Function &function, const Module *module = nullptr,
                               Trace *trace = nullptr);
  /// The same, in the memory of `out`, which spares a caller who goes block by block every
  /// allocation. `out` must not be the input or in `module`; after an error it is empty.
  llvm::Error runInto(Function &out, const Function &function, const Module *module = nullptr,
                      Trace *trace = nullptr);
  /// Gives a module that declares the functions of `module`, and after them defines a private one
  /// for each long operation that is repeated; or `module` itself if there is none. A function that
  /// is run with the result as its module calls those. The result lasts until the next such call.
  const Module &addPrivateFunctions(const Module &module);
  /// The result may be the module itself, so that cannot be a temporary.
  const Module &addPrivateFunctions(const Module &&module) = delete;
  /// Legalizes every function of a module, and then those private ones.
  llvm::Expected<Module> run(const Module &module);

private:
  struct Workspace;
  std::unique_ptr<Workspace> workspace;
};

} // namespace lanefit
