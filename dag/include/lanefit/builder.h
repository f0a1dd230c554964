// Building functions from code.
#pragma once

#include "lanefit/data_model.h"
#include "lanefit/function.h"

#include <memory>
#include <string>
#include <vector>

namespace lanefit {

/// A value of a function that is being built. It keeps its position in the finished function.
struct Ref {
  Value value = NoValue; ///< In the graph of `block`; `NoValue` after an error.
  uint32_t block = 0;    ///< The only block that may use it.
};

/// Builds one function and checks the types of each node as it is added. It folds nothing.
///
/// The first misuse is remembered, later calls do nothing, and `finish` returns the error, so the
/// calls in between need no checks.
///
/// The builder threads the chain: a node that takes one gets the block's current chain unless its
/// first operand is a chain already, and everything that gives a chain happens before the block's
/// terminator.
class FunctionBuilder {
public:
  /// Starts a function in its entry block, block 0. `model` must outlive the builder, and so must
  /// `module`, which holds the functions that this one may call.
  FunctionBuilder(const DataModel &model, std::string name, std::vector<Param> params,
                  std::vector<Param> results, const Module *module = nullptr);
  ~FunctionBuilder();
  /// @name Moving
  /// @{
  FunctionBuilder(FunctionBuilder &&) noexcept;
  FunctionBuilder &operator=(FunctionBuilder &&) noexcept;
  /// @}

  /// Adds a block and gives its position. Nodes still go to the current block.
  uint32_t addBlock(std::string name, std::vector<Param> params = {});
  /// Makes a block the one that nodes go to.
  void setBlock(uint32_t block);
  /// A parameter of the current block; in the entry block, of the function.
  Ref param(uint32_t index);
  /// The current block's chain so far.
  Ref chain();
  /// Result `index` of a node that has several.
  Ref result(Ref node, uint32_t index);
  /// The type of a value; none after an error.
  Type type(Ref value) const;

  /// An integer or float with the given bits, or a vector with those bits in every lane.
  Ref constant(Type type, const llvm::APInt &bits);
  /// An integer, sign-extended or truncated to the type, or a vector of it.
  Ref integer(Type type, int64_t value);
  /// The float of a type that is nearest to `value`, or a vector of it.
  Ref real(Type type, double value);
  /// The address of a new stack slot. The alignment is a power of two.
  Ref stackSlot(uint64_t bytes, uint64_t align);
  /// The address of a symbol that is defined elsewhere.
  Ref symbol(Type type, std::string_view name);

  /// A node of any opcode that has no method of its own here, with the results and operands that
  /// docs/opcodes.md lists. `immediate` is its number, its `Cond`, or the `raw()` of its type
  /// operand. The chain that `Flags::Strict` or the opcode adds to `results` may be left out.
  Ref node(Op op, llvm::ArrayRef<Type> results, llvm::ArrayRef<Ref> operands,
           Flags flags = Flags::None, uint64_t immediate = 0);
  /// A node such as `add` or `shl`, whose result has the type of its first operand.
  Ref binary(Op op, Ref left, Ref right, Flags flags = Flags::None);
  /// A `setcc` that gives one `i1` for each lane.
  Ref compare(Cond cond, Ref left, Ref right);
  /// A `vector_shuffle` with a lane for each entry of `mask`; see `Graph::shuffleMask`.
  Ref shuffle(Ref left, Ref right, llvm::ArrayRef<int32_t> mask);

  /// As `node`, for an opcode of the memory or atomic shape. The texts of `access` must be zero.
  Ref access(Op op, llvm::ArrayRef<Type> results, llvm::ArrayRef<Ref> operands,
             const MemAccess &access);
  /// A plain load from an address that is a multiple of `align`.
  Ref load(Type type, Ref address, uint64_t align);
  /// A plain store to an address that is a multiple of `align`.
  void store(Ref value, Ref address, uint64_t align);

  /// A node that lanefit does not know, such as `MyISD::DOT`. It takes and gives a chain only if
  /// one is listed.
  Ref opaque(std::string_view name, llvm::ArrayRef<Type> results, llvm::ArrayRef<Ref> operands);
  /// Calls the function at a position of the module. The node has the callee's results, and then
  /// a chain.
  Ref call(uint32_t callee, llvm::ArrayRef<Ref> args);

  /// @name Terminators; each block ends with exactly one
  /// @{
  void jump(uint32_t block, llvm::ArrayRef<Ref> args = {});
  void branch(Ref condition, uint32_t taken, llvm::ArrayRef<Ref> takenArgs, uint32_t notTaken,
              llvm::ArrayRef<Ref> notTakenArgs);
  void ret(llvm::ArrayRef<Ref> values = {});
  void unreachable();
  /// @}

  /// Whether a misuse has been seen.
  bool failed() const;
  /// The function, or the first misuse. Any later call is a misuse too.
  llvm::Expected<Function> finish();

private:
  struct State;
  std::unique_ptr<State> state;
};

} // namespace lanefit
