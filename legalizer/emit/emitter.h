// The output graph of the block that is being legalized.
#pragma once

#include "dag/interner.h"
#include "lanefit/legalize.h"
#include "legalizer/emit/type_table.h"

#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/ADT/Twine.h"

namespace lanefit {

/// Arrays for the output start with room for this many values. Pages that are never touched cost
/// nothing, while growing into new ones costs more than making the nodes in them.
constexpr size_t ReservedValues = 1 << 14;

/// Makes nodes of legal types. Throughout the legalizer a `Value` is a position in this graph.
/// Whatever would take the graph past the node limit throws `Interner::Full`.
class Emitter : public TypeTable {
public:
  Emitter(const TargetSpec &target, const Options &options)
      : TypeTable(target), options(options), nodes(ReservedValues) {}

  const Options options;
  /// Rules add nodes through `Builder`. The pass copies them here, as do the quickest paths.
  Interner nodes;
  const Graph &graph() const { return nodes.graph(); }

  /// Adds a node just as it is, unless it can be merged with an equal one.
  Value addNode(const NodeSpec &spec) {
    assert(all_of(spec.types, [&](Type type) { return target.isLegal(type); }));
    return nodes.intern(spec);
  }
  /// Gives up at once if the graph cannot take this many more nodes.
  void expect(uint64_t count) const {
    if (graph().size() + count > nodes.ceiling())
      throw Interner::Full{};
  }

  /// The chain that the block starts with.
  Value blockEntry() {
    return hasEntry() ? progress.entry
                      : startWith(addNode({Op::EntryToken, {Type::chain(), Type::glue()}}));
  }
  bool hasEntry() const { return progress.entry != NoValue; }
  Value startWith(Value entry) { return progress.entry = entry; }
  /// The same, or inside a region the chain that its iteration or arm starts with.
  Value entryChain() { return context.regionEntry != NoValue ? context.regionEntry : blockEntry(); }
  /// A chain that follows all of these.
  Value joinChains(llvm::ArrayRef<Value> chains);

  /// A slot that no other node of the function uses. Its alignment is at most the stack's.
  Value addSlot(uint64_t bytes, uint64_t align, bool scalable);
  /// Whether an address is known to lie in a stack slot that no other thread can reach.
  bool isPrivate(Value address);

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
  WordWrites &wordWrites() { return progress.words; }

  /// Whether loops and branches can be made. A dump has no terminators, so there they cannot.
  bool mayLoop() const { return !function->isDump; }
  /// Whether the function has any so far.
  bool hasRegions() const { return progress.hasRegions; }

  /// Whether a strict node is being legalized. Then each operation that has a strict form is made
  /// in it: it takes `strictChain()`, and passes the chain that it gives to `noteStrictResult`.
  bool isStrict() const { return LLVM_UNLIKELY(context.strictStart != NoValue); }
  Value strictChain() const { return context.strictStart; }
  void noteStrictResult(Value chain) { strictResults.push_back(chain); }
  /// `Flags::Strict` if an operation on this type is now made in its strict form.
  Flags strictness(Op op, Type type) const {
    return isStrict() && traits(op).hasStrictForm && (op != Op::SetCC || type.isFloat())
               ? Flags::Strict
               : Flags::None;
  }

  /// Whether `type` is legal and the target has `op` on it, in the form that would now be made.
  [[gnu::always_inline]] bool has(Op op, Type type) {
    const TypeFacts &known = facts(type);
    return (*known.features)[feature::of(op, strictness(op, type))] &&
           (known.hasBooleans || (op != Op::VSelect && !traits(op).yieldsBoolean));
  }

  /// Records a costly choice for `--explain`. The reason must be a literal.
  void remark(Remark::Cost cost, std::string_view reason);
  /// Gives up on the block, for what cannot be done.
  [[noreturn]] static void refuse(const llvm::Twine &reason, const llvm::Twine &note = {});

  // What the pass calls around the rules.

  /// Remarks go to `traced`, if there is one. `isLent` says that the output's memory will come back
  /// with the next function, so that a graph may take the emitter's own and need no copy.
  void startFunction(const Function &source, Trace *traced, bool isLent);
  /// Makes a node of the input the origin of what is made next.
  void startNode(const Node &node) {
    nodes.origin = node.origin;
    nodes.inherited = node.flags & Flags::Divergent;
    context.operationStart = graph().size();
  }
  void startStrict(Value chain);
  /// Gives the chain that follows all that was made since `startStrict`.
  Value finishStrict();
  /// Gives the live nodes to `out`. With a trace it gives all, and `Draft::sweep` drops the dead.
  void finishGraph(llvm::ArrayRef<Value> roots, Graph &out);

protected:
  friend class Scope;
  friend class Relaxed;

  /// Starts a block of the function, in the memory of `spare` if that has any.
  void startGraph(uint32_t position, Graph &spare);

  /// What holds for the rule at work and those that it calls. A `Scope` restores it.
  struct Context {
    Value regionEntry = NoValue;
    Value strictStart = NoValue;
    Value operationStart = 0; ///< Where the input node's expansion begins, or its first loop.
    uint16_t depth = 0;
    bool choosesLoops = false;
  } context;

  /// What the nodes so far have left behind, besides the two lists below.
  struct Progress {
    Value entry = NoValue;
    Value firstLoop = 0; ///< Where the first loop of the last input node that had one begins.
    WordWrites words;
    int32_t slots = 0;
    bool hasRegions = false;
  } progress;
  llvm::SmallVector<Value, 8> strictResults;
  Trace *trace = nullptr;

private:
  const Function *function = nullptr;
  uint32_t block = 0; ///< The one that remarks name.
  const Graph *input = nullptr;
  std::shared_ptr<Annotations> texts; ///< Null until one is added to those of the input.
  llvm::StringMap<TextId> addedTexts;
  // These two are worked out on first use.
  std::optional<int32_t> firstSlot;
  std::optional<llvm::DenseSet<int64_t>> escapingSlots;
  bool lendsMemory = false;
};

/// Restores the emitter's context when it ends. Scopes are counted: rules that restate an operation
/// in a circle are a fault of lanefit's, and this makes it a refusal rather than a stack overflow.
class Scope {
public:
  explicit Scope(Emitter &b) : b(b), outer(b.context) {
    constexpr uint16_t Deepest = 250;
    if (outer.depth == Deepest)
      Emitter::refuse("its rules do not come to an end", "that is a bug; please report it");
    ++b.context.depth;
  }
  ~Scope() { b.context = outer; }
  Scope(const Scope &) = delete;
  Scope &operator=(const Scope &) = delete;

private:
  Emitter &b;
  Emitter::Context outer;
};

/// A scope without strictness, for steps that must neither raise nor be ordered.
class Relaxed : Scope {
public:
  explicit Relaxed(Emitter &b) : Scope(b) { b.context.strictStart = NoValue; }
};

} // namespace lanefit
