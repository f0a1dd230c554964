// A block's DAG, as something to read. Builders and readers make graphs; nothing edits one.
#pragma once

#include "lanefit/opcode.h"
#include "lanefit/type.h"

#include "llvm/ADT/APInt.h"
#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/SmallVector.h"

#include <array>
#include <cassert>
#include <cstring>
#include <memory>
#include <string>
#include <vector>

namespace lanefit {

/// One result of a node, as a position in its graph. A node is named by its first result, and its
/// others follow: result 1 of `node` is `node + 1`. Operands come before their users.
using Value = uint32_t;
/// No value at all.
constexpr Value NoValue = ~Value{0};

/// A text that the graph carries along; see `Graph::text`. Zero is the empty text.
using TextId = uint32_t;

/// A number that a host attaches to a node, edge, parameter, block or function. lanefit carries it
/// to whatever is made from that, and never looks at it. Zero is no tag.
using Tag = uint64_t;

/// The ordering of an atomic access or a fence.
enum class Ordering : uint8_t { None, Unordered, Monotonic, Acquire, Release, AcqRel, SeqCst };

/// How an indexed access updates its address.
enum class Indexing : uint8_t { None, PreInc, PreDec, PostInc, PostDec };

/// What a node of the memory or atomic shape accesses, and how.
struct MemAccess {
  /// The type in memory. It has the value's lanes, and narrower ones if the access extends or
  /// truncates.
  Type type;
  int64_t offset = 0;         ///< Bytes from `object`.
  TextId object = 0;          ///< What the address points into, such as `%ir.p`, if known.
  TextId qualifiers = 0;      ///< Words that lanefit only carries, such as a sync scope.
  TextId metadata = 0;        ///< Such as `!tbaa !3`.
  uint32_t addressSpace = 0;  ///< The space of the address.
  uint32_t scale = 1;         ///< The bytes that one unit of a gather's index stands for.
  uint8_t alignLog2 = 0;      ///< Of the address; for a gather or strided access, of each lane's.
  uint8_t baseAlignLog2 = 0;  ///< Of `object`.
  Fill extension = Fill::Any; ///< What an extending load puts above each lane.
  Indexing indexing = Indexing::None;        ///< Whether the node also gives a new address.
  Ordering ordering = Ordering::None;        ///< Set on atomic accesses.
  Ordering failureOrdering = Ordering::None; ///< Of a compare-and-swap that fails.
  bool isVolatile = false;                   ///< Never merged, dropped or widened.
  bool nonTemporal = false;                  ///< A hint to bypass caches.
  bool dereferenceable = false;              ///< The address cannot fault.
  bool invariant = false;                    ///< The memory never changes.
  bool unknownSize = false;                  ///< A dump says `unknown-size`.
  bool compressed = false;                   ///< Enabled lanes lie side by side in memory.
  bool signedIndex = true;                   ///< How a narrow index is extended.
  bool guessedIndex = false;                 ///< The dump did not say whether it is signed.
  bool scaledIndex = false;                  ///< A dump says `scaled offset`.
  bool reserved = false;                     ///< Keeps the record free of padding.
  uint32_t reservedWord = 0;                 ///< Likewise.

  /// The alignment in bytes.
  uint64_t align() const { return uint64_t{1} << alignLog2; }
};

/// How a `memcpy`, `memmove` or `memset` accesses memory.
struct BulkAccess {
  uint32_t addressSpace = 0;       ///< Of the destination.
  uint32_t sourceAddressSpace = 0; ///< Of the source.
  uint8_t alignLog2 = 0;           ///< Of the destination.
  uint8_t sourceAlignLog2 = 0;     ///< Of the source.
  bool isVolatile = false;         ///< Every byte is accessed, in accesses of any width.
  bool alwaysInline = false;       ///< It may not become a call, so its size must be a constant.
};

/// The share of a value that one legal part carries: bits `firstBit` up of each of the lanes
/// `firstLane` up, in the low bits of the part's first lanes. Its other lanes hold junk.
struct Piece {
  Type whole;             ///< The type of the value; none if the part is no piece of anything.
  uint32_t firstLane = 0; ///< Multiplied by vscale if `whole` is scalable.
  uint32_t lanes = 1;     ///< Likewise.
  uint32_t firstBit = 0;  ///< Counted from the least significant, in either endianness.
  uint32_t bits = 0;      ///< How many bits of each lane.
  uint32_t index = 0;     ///< The part's position among those of the value.
  Fill fill = Fill::Any;  ///< What stands above `bits`.
  std::array<uint8_t, 3> reserved{}; ///< Keeps the record free of padding.
};

/// A `Register` leaf.
struct RegisterRef {
  TextId name = 0;       ///< `%3` is virtual and `$w0` is physical.
  uint32_t reserved = 0; ///< Keeps the record free of padding.
  Piece piece;           ///< Set if this register carries a part of the one that is named.
};

/// The moments from `first` to `last`, on a scale of the front end's choosing. Two stack slots
/// whose lifetimes have no moment in common are never in use at once, and so may share their
/// memory.
struct Lifetime {
  uint32_t first = 0;         ///< Included.
  uint32_t last = UINT32_MAX; ///< Included.

  /// Whether two are the same.
  bool operator==(const Lifetime &) const = default;
};

/// A `FrameIndex` leaf.
struct StackSlot {
  uint64_t size = 0;     ///< In bytes; zero for a slot of the input, whose size is not known.
  int32_t index = 0;     ///< Unique within a function, or a dump's block.
  uint8_t alignLog2 = 0; ///< The alignment that the slot needs.
  bool scalable = false; ///< The size is multiplied by vscale.
  bool isTarget = false; ///< A dump says `TargetFrameIndex`.
  bool reserved = false; ///< Keeps the record free of padding.
  Lifetime lifetime{};   ///< When it is in use.
};

/// A `Symbol` leaf or an `Opaque` node: text that passes through.
struct Foreign {
  TextId name = 0;   ///< `GlobalAddress` or `X86ISD::CALL`.
  TextId detail = 0; ///< What follows the name and type, such as `<ptr @table> + 16`.
};

/// One parameter or result of a library routine.
struct CalleeValue {
  Type type;                  ///< The type in the routine's own signature.
  Fill extension = Fill::Any; ///< `Sign` for a signed C integer, `Zero` for an unsigned one.
  uint32_t parts = 1;         ///< The operands or results that carry it, low bits first.
};

/// The routine that a `libcall` node calls.
struct Callee {
  std::string name;                          ///< The symbol to call.
  llvm::SmallVector<CalleeValue, 4> params;  ///< In the order of the operands.
  llvm::SmallVector<CalleeValue, 1> results; ///< None if the routine returns nothing.
};

/// Where a terminator may go, and what it passes to that block's parameters.
struct Edge {
  uint32_t block; ///< A position in the function.
  /// One for each parameter. An `invoke` passes only the last ones: those before them receive the
  /// results of its call or, on its second edge, whatever the unwinder delivers.
  llvm::ArrayRef<Value> args;
  Tag tag = 0; ///< The host's.
  /// How often it is taken, relative to the other edges of its terminator; zero if that is unknown.
  uint64_t weight = 0;
};

/// A `Shared` leaf: a value as it was when a block that dominates this one last ran.
struct SharedRef {
  uint32_t block = 0;    ///< A position in the function.
  uint32_t position = 0; ///< Among that block's `Graph::shared` values.
};

/// Where a node was written.
struct Source {
  uint32_t line = 0;   ///< Of the text that was read, from 1; zero if the node was built.
  uint32_t column = 0; ///< Of the opcode, from 1.
  TextId name = 0;     ///< The node's name there, such as `t5`.
  TextId location = 0; ///< The debug location, such as `blur.c:14:3`.
  Tag tag = 0;         ///< The host's.
};

/// The fixed record behind a value.
struct Node {
  Type type;                 ///< Of this result.
  Op op = Op::Result;        ///< `Result` for each result after the first.
  uint16_t results = 1;      ///< How many results the node has; on a `Result`, its own number.
  Flags flags = Flags::None; ///< Flags and modifiers.
  /// The node that this one came from, in the graph that was first read or built.
  Value origin = NoValue;

private:
  friend class Graph;
  friend class GraphWriter;
  uint32_t start = 0; // The operands, and then the payload, lie here among the graph's words.
  uint32_t operandCount = 0;
  uint32_t payloadWords = 0;
};

struct Annotations;

/// A DAG. Each accessor that names an opcode or shape must be given a node of that kind.
class Graph {
public:
  /// @name Copying and moving
  /// A move cannot throw, so a growing vector of blocks moves its graphs rather than copy them.
  /// @{
  Graph() = default;
  Graph(const Graph &) = default;
  Graph(Graph &&) noexcept = default;
  Graph &operator=(const Graph &) = default;
  Graph &operator=(Graph &&) noexcept = default;
  /// @}

  /// One more than the last value.
  Value size() const { return static_cast<Value>(nodes.size()); }
  /// The record of a value.
  const Node &operator[](Value value) const { return nodes[value]; }
  /// The type of a value.
  Type type(Value value) const { return nodes[value].type; }
  /// The node that makes a value.
  Value nodeOf(Value value) const {
    return nodes[value].op == Op::Result ? value - nodes[value].results : value;
  }
  /// The node after `node`: `for (Value n = 0; n < g.size(); n = g.next(n))` visits each once.
  Value next(Value node) const { return node + nodes[node].results; }
  /// The operands of a node. Immediates are not among them.
  llvm::ArrayRef<Value> operands(Value node) const {
    return {words.data() + nodes[node].start, nodes[node].operandCount};
  }
  /// What the block is run for. In a function that is the terminator, and then the values that the
  /// block shares. In a dump it is one chain as a rule, and in a fragment the unused values.
  llvm::ArrayRef<Value> roots() const { return rootValues; }
  /// The values of a function's block that `Shared` leaves of other blocks may read.
  llvm::ArrayRef<Value> shared() const { return roots().drop_front(roots().empty() ? 0 : 1); }
  /// Every node, in an order fit for emitting code: operands first, and each glued run unbroken.
  std::vector<Value> schedule() const;

  /// The bits of a `Constant`, `ConstantFP` or `TargetConstant`.
  llvm::APInt constant(Value node) const;
  /// The number that a node carries: a position, scale or factor, or a constant's low 64 bits.
  /// Zero if it carries none.
  uint64_t immediate(Value node) const {
    return nodes[node].payloadWords < 2 ? 0 : payloadAs<uint64_t>(node);
  }
  /// The condition of a comparison.
  Cond condition(Value node) const { return static_cast<Cond>(immediate(node)); }
  /// The `ValueType` operand of an assertion, `sign_extend_inreg` or a saturating conversion,
  /// always as a scalar.
  Type typeOperand(Value node) const { return Type::fromRaw(immediate(node)); }
  /// For each lane of a `vector_shuffle`, the lane of the joined inputs, or -1 for undef.
  llvm::ArrayRef<int32_t> shuffleMask(Value node) const {
    const llvm::ArrayRef<uint32_t> mask = payload(node);
    return {reinterpret_cast<const int32_t *>(mask.data()), mask.size()};
  }
  /// The access of a node of the memory or atomic shape.
  MemAccess access(Value node) const { return payloadAs<MemAccess>(node); }
  /// The register of a `Register` leaf.
  RegisterRef registerRef(Value node) const { return payloadAs<RegisterRef>(node); }
  /// The slot of a `FrameIndex` leaf.
  StackSlot slot(Value node) const { return payloadAs<StackSlot>(node); }
  /// The text of a `Symbol` leaf or an `Opaque` node.
  Foreign foreign(Value node) const { return payloadAs<Foreign>(node); }
  /// The name of the global, function or external symbol whose address a `Symbol` leaf is; empty
  /// for any other kind of symbol.
  std::string symbolName(Value node) const;
  /// What a `Shared` leaf reads.
  SharedRef sharedRef(Value node) const { return payloadAs<SharedRef>(node); }
  /// The access of a `memcpy`, `memmove` or `memset`.
  BulkAccess bulkAccess(Value node) const { return payloadAs<BulkAccess>(node); }
  /// The routine of a `libcall`.
  Callee callee(Value node) const;
  /// Where a terminator may go; nowhere for other nodes. The first edge is the taken one of a
  /// `branch`, the default of a `switch`, and the one that an `invoke` takes if its call returns.
  llvm::SmallVector<Edge, 2> edges(Value node) const;
  /// The value for which a `switch` takes each of its edges after the first.
  std::vector<llvm::APInt> cases(Value node) const;

  /// The text with an id.
  std::string_view text(TextId id) const;
  /// Where the origin of a node was written.
  Source source(Value node) const;

private:
  friend class GraphWriter;

  llvm::ArrayRef<uint32_t> payload(Value node) const {
    return {operands(node).end(), nodes[node].payloadWords};
  }
  template <typename T>
  T payloadAs(Value node) const {
    T record;
    std::memcpy(static_cast<void *>(&record), payload(node).data(), sizeof(T));
    return record;
  }

  template <typename T>
  struct Array : llvm::SmallVector<T, 0> {
    /// Lengthens the array within its capacity, and gives the first new element, which is not set.
    T *extend(size_t count) {
      assert(this->size() + count <= this->capacity());
      T *const first = this->end();
      this->Size += static_cast<uint32_t>(count);
      return first;
    }
    /// A move, which is quicker than the general one where this array has no memory.
    void take(Array &other) {
      if (this->Capacity != 0 || other.Capacity == 0)
        return void(*this = std::move(other));
      std::tie(this->BeginX, this->Size, this->Capacity) =
          std::tie(other.BeginX, other.Size, other.Capacity);
      other.resetToSmall();
    }
  };

  Array<Node> nodes;
  Array<uint32_t> words;
  llvm::SmallVector<Value, 2> rootValues;
  std::shared_ptr<const Annotations> annotations;
};

} // namespace lanefit
