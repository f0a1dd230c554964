// Building functions from code.
#pragma once

#include "lanefit/data_model.h"
#include "lanefit/function.h"

#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace lanefit {

/// A value of a function that is being built. It keeps its position in the finished function.
struct Ref {
  Value value = NoValue; ///< In the graph of `block`; `NoValue` after an error.
  uint32_t block = 0;    ///< It can be used there, and in each block that this one dominates.
};

/// Where a terminator may go.
struct Successor {
  uint32_t block = 0;         ///< A position in the function.
  llvm::ArrayRef<Ref> args{}; ///< For its parameters; see `Edge::args`.
  Tag tag = 0;                ///< The host's.
  uint64_t weight = 0;        ///< See `Edge::weight`.
};

/// One case of a `switch`.
struct SwitchCase {
  llvm::APInt value; ///< As wide as the value that is switched on.
  Successor to;      ///< Where that value leads.
};

/// What to call: a function of the module, or an address together with a signature.
struct CallTarget {
  uint32_t function = NoFunction; ///< A position in the module, for a direct call.
  Ref address{};                  ///< For an indirect call.
  /// Describes each argument that no function of the module declares. It may be left empty if none
  /// of those has an extension, a tag or attributes.
  std::vector<Param> params{};
  std::vector<Param> results{}; ///< What an indirect callee returns.
  /// How many parameters an indirect callee declares, if it is variadic.
  std::optional<uint32_t> fixedParams{};
  Attributes attributes{}; ///< Those of this call, such as `tail`.
};

/// Builds one function and checks the types of each node as it is added. It folds nothing.
///
/// The first misuse is remembered, later calls do nothing, and `finish` returns the error, so the
/// calls in between need no checks.
///
/// The builder threads the chain: a node that takes one gets the block's current chain unless its
/// first operand is a chain already, and everything that gives a chain happens before the block's
/// terminator.
///
/// A value can be used in any block that its own block dominates, in whatever order the blocks are
/// built. Chains and glue stay in their block.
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

  /// Lets callers pass more arguments than the function has parameters.
  void setVariadic();
  /// Gives the function its linkage, section or calling convention.
  void setAttributes(Attributes attributes);
  /// Gives a tag to the nodes that are added from now on; zero for none.
  void setTag(Tag tag);
  /// Gives them a source location, such as `blur.c:14:3`; empty for none.
  void setLocation(std::string_view location);

  /// Adds a block and gives its position. Nodes still go to the current block.
  uint32_t addBlock(std::string name, std::vector<Param> params = {}, Tag tag = 0,
                    Attributes attributes = {});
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
  /// The address of a new stack slot, which by default lives as long as the function runs. Slots
  /// are numbered from 0. The alignment is a power of two, and a scalable size is multiplied by
  /// vscale.
  Ref stackSlot(uint64_t bytes, uint64_t align, bool scalable = false, Lifetime lifetime = {});
  /// The address of a symbol that is defined elsewhere.
  Ref symbol(Type type, std::string_view name);
  /// The address of a global or a function. Its name may hold any bytes.
  Ref global(Type type, std::string_view name);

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

  /// A `memcpy` or `memmove` from the address `source`, or a `memset` to the low eight bits of
  /// `source`. An address that is a pointer gives `access` its address space.
  void bulk(Op op, Ref destination, Ref source, Ref bytes, BulkAccess access = {});
  /// Orders the accesses around it; `Acquire` or stronger.
  void fence(Ordering ordering);
  /// Stops the program. It is no terminator.
  void trap();
  /// The address of `bytes` more bytes of stack, which live until the function returns or an
  /// earlier state is restored.
  Ref stackAlloc(Ref bytes, uint64_t align);
  /// The state of the stack, as an address.
  Ref stackSave();
  /// Frees what `stackAlloc` has given since that state.
  void stackRestore(Ref saved);

  /// A node that lanefit does not know, such as `MyISD::DOT`. It gives a chain only if one is
  /// listed, and then takes the block's unless it has one among its operands.
  Ref opaque(std::string_view name, llvm::ArrayRef<Type> results, llvm::ArrayRef<Ref> operands);
  /// Calls the function at a position of the module. The node has the callee's results, and then
  /// a chain.
  Ref call(uint32_t callee, llvm::ArrayRef<Ref> args);
  /// The same for any callee.
  Ref call(const CallTarget &target, llvm::ArrayRef<Ref> args);

  /// @name Terminators; each block ends with exactly one
  /// @{
  void jump(uint32_t block, llvm::ArrayRef<Ref> args = {}, Tag tag = 0);
  void branch(Ref condition, uint32_t taken, llvm::ArrayRef<Ref> takenArgs, uint32_t notTaken,
              llvm::ArrayRef<Ref> notTakenArgs, Tag takenTag = 0, Tag notTakenTag = 0);
  void branch(Ref condition, Successor taken, Successor notTaken);
  /// Chooses by an integer of any width. No two cases may have one value.
  void switchOn(Ref value, Successor otherwise, llvm::ArrayRef<SwitchCase> cases);
  /// Goes to the block with a given address, which must be among `successors`. The address of a
  /// block is the `global` that its `label` attribute names.
  void jumpIndirect(Ref address, llvm::ArrayRef<Successor> successors);
  /// A call that may unwind. Its results become the first parameters of the `normal` block.
  void invoke(const CallTarget &target, llvm::ArrayRef<Ref> args, Successor normal,
              Successor unwind);
  /// Leaves the function for a callee with the same results, which returns in its place.
  void tailCall(const CallTarget &target, llvm::ArrayRef<Ref> args);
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
