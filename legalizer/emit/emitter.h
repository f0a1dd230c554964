// The output graph of the block that is being legalized.
#pragma once

#include "dag/interner.h"
#include "dag/op_traits.h"
#include "lanefit/legalize.h"
#include "legalizer/emit/marks.h"
#include "legalizer/emit/refusal.h"
#include "legalizer/emit/type_table.h"

#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/ADT/Twine.h"

namespace lanefit {

/// Arrays for the output start with room for this many values. Pages that are never touched cost
/// nothing, while growing into new ones costs more than making the nodes in them.
constexpr size_t ReservedValues = 1 << 14;

/// The unroll limit for what would be refused without one.
constexpr uint32_t RescuingLimit = 1000;
/// Whether that could help where this limit did not.
constexpr bool mayRescue(uint32_t unrollLimit) {
  return unrollLimit == 0 || unrollLimit > RescuingLimit;
}

/// Whether two nodes like this must stay two, even if they are equal.
inline bool staysDistinct(Op op, Flags flags, Payload payload) {
  const OpTraits row = traits(op);
  if (row.staysDistinct)
    return true;
  if (row.shape == Shape::Memory && payload.size() * 4 == sizeof(MemAccess))
    return reinterpret_cast<const char *>(payload.data())[offsetof(MemAccess, isVolatile)] != 0;
  return row.shape == Shape::Plumbing && has(flags, Flags::Strict);
}

/// Makes nodes of legal types, within the budget. Throughout the legalizer a `Value` is a position
/// in this graph.
class Emitter : public TypeTable {
public:
  Emitter(const TargetSpec &target, const Options &options) : TypeTable(target), options(options) {
    nodes.reset(ReservedValues);
  }

  const Options options;

  const Graph &graph() const { return nodes.graph(); }
  /// Adds a node just as it is, unless it can be merged with an equal one.
  Value addNode(const NodeSpec &spec);
  /// The same for a lane-wise node with two operands.
  Value addBinary(Op op, Type type, Value x, Value y, Flags flags = Flags::None) {
    assert(target.isLegal(type) && traits(op).isBinary);
    expect(0);
    return nodes.internBinary(op, type, x, y, flags);
  }
  /// The same for a node of the input, or of any other graph, on these operands. That graph has
  /// each leaf once, so its leaves need no merging.
  Value addCopy(const Graph &from, Value node, llvm::ArrayRef<Value> operands) {
    const Node &record = from[node];
    const bool distinct = traits(record.op).shape == Shape::Leaf ||
                          staysDistinct(record.op, record.flags, GraphWriter::payload(from, node));
    return nodes.internCopy(from, node, operands, distinct);
  }
  /// The same for a constant of at most 64 bits.
  Value addConstant(Op op, Type type, uint64_t bits) { return nodes.internLeaf(op, type, bits); }
  /// The chain that the block starts with. The first call says which results its node has.
  Value blockEntry(llvm::ArrayRef<Type> types = {Type::chain(), Type::glue()});
  /// The same, or inside a region the chain that its turn or arm starts with.
  Value entryChain() { return regionEntry != NoValue ? regionEntry : blockEntry(); }
  /// A chain that follows all of these.
  Value joinChains(llvm::ArrayRef<Value> chains);
  /// A slot that no other node of the function uses. Its alignment is at most the stack's.
  Value addSlot(uint64_t bytes, uint64_t align, bool scalable);
  /// Whether an address is known to lie in a stack slot that no other thread can reach.
  bool isPrivate(Value address);
  /// Refuses at once if the block cannot take this many more nodes.
  void expect(uint64_t count) const {
    if (graph().size() + count > options.limits.nodes)
      refuseOverBudget(options.limits);
  }
  /// A text among those of the output block, which start as the input's.
  TextId addText(std::string_view text);
  std::shared_ptr<const Annotations> annotations() const {
    return texts ? texts : GraphWriter::annotations(*input);
  }
  /// On memory of whole words, the chains of stores that may share a word with later ones. Both are
  /// `NoValue` at the start of a block or region.
  struct WordWrites {
    Value merged = NoValue;  ///< The last store that was merged into the word around it.
    Value partial = NoValue; ///< All stores since then that write part of a word by themselves.
  };
  WordWrites &wordWrites() { return words; }

  /// Whether loops and branches can be made. A dump has no terminators, so there they cannot.
  bool mayLoop() const { return !function->isDump; }
  /// Whether to make a loop where straight-line code would take about this many nodes.
  bool prefersLoop(uint64_t count) const { return hasUnrollLimit() && count > unrollLimit; }
  bool hasUnrollLimit() const { return LLVM_UNLIKELY(unrollLimit != 0) && mayLoop(); }
  uint32_t currentUnrollLimit() const { return unrollLimit; }
  /// A count that grows by one with each node that is made, for measuring a step.
  uint64_t nodesMade() const { return graph().size(); }
  /// Whether what is made now must never be used, since its slots will be numbered again.
  bool isTentative() const { return tentatives != 0; }
  Value addMark(Mark mark, Type type, llvm::ArrayRef<Value> operands);

  /// Whether a strict node is being legalized. Then each operation that has a strict form is made
  /// in it: it takes `strictChain()`, and passes the chain that it gives to `noteStrictResult`.
  bool isStrict() const { return LLVM_UNLIKELY(strictStart != NoValue); }
  Value strictChain() const { return strictStart; }
  void noteStrictResult(Value chain) { strictResults.push_back(chain); }
  /// `Flags::Strict` if an operation on this type is now made in its strict form.
  Flags strictness(Op op, Type type) const {
    return isStrict() && traits(op).hasStrictForm && (op != Op::SetCC || type.isFloat())
               ? Flags::Strict
               : Flags::None;
  }
  /// Whether `type` is legal and the target has `op` on it, in the form that would now be made.
  bool has(Op op, Type type) {
    return target.has(op, type, strictness(op, type)) &&
           ((op != Op::VSelect && !traits(op).yieldsBoolean) || hasBooleans(type));
  }

  /// Records a costly choice for `--explain`. The reason must be a literal.
  void remark(Remark::Cost cost, std::string_view reason);
  /// Gives up on the block, for what cannot be done.
  [[noreturn]] static void refuse(const llvm::Twine &reason, const llvm::Twine &note = {});

  // What the pass calls around the rules.

  /// Remarks go to `remarks`, if there is one. `isLent` says that the output's memory will come
  /// back with the next function, so that a graph may take the emitter's own and need no copy.
  /// `limit` is the unroll limit that each block starts with.
  void startFunction(const Function &source, Trace *remarks, bool isLent, uint32_t limit);
  /// Starts a graph, in the memory of `spare` if that has any.
  void startGraph(uint32_t position, const Graph &source, Graph &spare);
  /// Forgets the slots and remarks of a block that passed the budget, and has the next attempt make
  /// loops. Says no if that would change nothing.
  bool retryWithLoops();
  /// Whether the function has any marks so far.
  bool hasRegions() const { return madeMarks; }
  /// Makes a node of the input the origin of what is made next.
  void startNode(const Node &node) {
    nodes.origin = node.origin;
    nodes.inherited = node.flags & Flags::Divergent;
  }
  void startStrict(Value chain);
  /// Gives the chain that follows all that was made since `startStrict`.
  Value finishStrict();
  /// Drops the nodes that the roots do not reach, and moves the others to `out`. If `renumbered` is
  /// given, it receives the new number of each value.
  void finishGraph(llvm::ArrayRef<Value> roots, Graph &out,
                   llvm::SmallVectorImpl<Value> *renumbered = nullptr);

private:
  friend class Attempt;
  friend class Nesting;
  friend class Relaxed;
  friend class RegionScope;
  friend class Tentative;

  void clearGraph();

  Interner nodes;
  Value entry = NoValue;
  Value regionEntry = NoValue;
  WordWrites words;
  Value strictStart = NoValue;
  llvm::SmallVector<Value, 8> strictResults;

  const Graph *input = nullptr;
  std::shared_ptr<Annotations> texts; ///< Null until one is added to those of the input.
  llvm::StringMap<TextId> addedTexts;

  const Function *function = nullptr;
  uint32_t block = 0;
  std::optional<int32_t> nextSlot; ///< Worked out when the function first needs a slot.
  std::optional<int32_t> firstSlotOfBlock;
  std::optional<llvm::DenseSet<int64_t>> escapingSlots; ///< Likewise on first use.
  uint32_t firstUnrollLimit = 0;
  uint32_t unrollLimit = 0;
  uint32_t depth = 0; ///< How many rules are at work, one inside the other.
  uint32_t tentatives = 0;
  bool madeMarks = false;
  bool lendsMemory = false;
  Trace *trace = nullptr;
};

/// For its lifetime, effects and strict operations belong to the region that a mark opens.
class RegionScope {
public:
  RegionScope(Emitter &b, Value opening);
  ~RegionScope();
  RegionScope(const RegionScope &) = delete;
  RegionScope &operator=(const RegionScope &) = delete;

  /// A chain that follows these, the opening mark and all that was strict since.
  Value lastChain(llvm::ArrayRef<Value> chains);

private:
  Emitter &b;
  Value outerEntry;
  Emitter::WordWrites outerWords;
  Value outerStrict;
  size_t outerResults;
};

/// Counts a rule for its lifetime. Rules that restate an operation in a circle are a fault of
/// lanefit's, and this makes it a refusal rather than an overflow of the stack.
class Nesting {
public:
  explicit Nesting(Emitter &b) : b(b) {
    constexpr uint32_t Deepest = 200;
    if (b.depth == Deepest)
      Emitter::refuse("its rules do not come to an end", "that is a bug; please report it");
    ++b.depth;
  }
  ~Nesting() { --b.depth; }
  Nesting(const Nesting &) = delete;
  Nesting &operator=(const Nesting &) = delete;

private:
  Emitter &b;
};

/// Turns strictness off for its lifetime, for steps that must neither raise nor be ordered.
class Relaxed {
public:
  explicit Relaxed(Emitter &b) : b(b), saved(std::exchange(b.strictStart, NoValue)) {}
  ~Relaxed() { b.strictStart = saved; }
  Relaxed(const Relaxed &) = delete;
  Relaxed &operator=(const Relaxed &) = delete;

private:
  Emitter &b;
  Value saved;
};

/// What is made in its lifetime is not used unless it is kept: no later store or strict operation
/// waits for it, and it leaves no remark.
class Attempt {
public:
  explicit Attempt(Emitter &b)
      : b(b), words(b.words), strictResults(b.strictResults.size()),
        remarks(b.trace ? b.trace->remarks.size() : 0) {}
  ~Attempt();
  Attempt(const Attempt &) = delete;
  Attempt &operator=(const Attempt &) = delete;

  void keep() { isKept = true; }

private:
  Emitter &b;
  Emitter::WordWrites words;
  size_t strictResults;
  size_t remarks;
  bool isKept = false;
};

/// An attempt that is never kept, and so takes no slot number either.
class Tentative {
public:
  explicit Tentative(Emitter &b) : b(b), attempt(b), slot(b.nextSlot) { ++b.tentatives; }
  ~Tentative() {
    b.nextSlot = slot;
    --b.tentatives;
  }
  Tentative(const Tentative &) = delete;
  Tentative &operator=(const Tentative &) = delete;

private:
  Emitter &b;
  Attempt attempt;
  std::optional<int32_t> slot;
};

} // namespace lanefit
