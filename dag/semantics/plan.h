// What is worked out about a block once, before any trial.
#pragma once

#include "dag/semantics/facts.h"
#include "dag/semantics/hints.h"
#include "dag/semantics/routines.h"
#include "dag/semantics/value.h"
#include "lanefit/function.h"

#include "llvm/ADT/BitVector.h"
#include "llvm/ADT/DenseMap.h"

#include <array>
#include <map>
#include <vector>

namespace lanefit::eval {

/// A `libcall`, or a call of a known routine that LLVM has already lowered to registers.
struct RoutineSite {
  Callee callee;
  std::optional<Routine> routine;
  std::string fault;               ///< How the call misuses the routine, if it does.
  bool lowered = false;            ///< LLVM's form, whose parts are in the order of memory.
  SmallVector<Value, 4> arguments; ///< The parts that are passed.
  SmallVector<Value, 2> results;   ///< The parts that come back.
};

/// Whether an operand of an opaque node is part of its text, and not a value passed to it.
bool isFixedOperand(const Graph &graph, Value operand);

class Plan {
public:
  Plan(const Graph &graph, const DataModel &model, const Module *module);

  /// The live nodes. Order 0 is that of the graph; the others turn unordered effects around.
  ArrayRef<Value> order(uint64_t which) const { return orders[which % orders.size()]; }
  size_t orderCount() const { return orders.size(); }
  /// Whether `later` depends on `earlier`, by way of chains alone or of any operands.
  bool precedes(Value earlier, Value later, bool byChain) const;
  /// Whether the metadata of two accesses promises that they never overlap.
  bool areApart(Value one, Value other) const;
  /// What the metadata of an access says; null if it has none.
  const AccessFacts *facts(Value node) const;
  /// Whether a node may touch memory, and chains put each other that may write before or after it.
  bool ordersWrites(Value node) const {
    return writeCuts[node] && contactOf(node) != Contact::None;
  }
  /// Likewise each other that may read or write.
  bool ordersAccesses(Value node) const {
    return accessCuts[node] && contactOf(node) != Contact::None;
  }

  /// The same for nodes that do the same to the same values: name, types and fixed operands.
  uint64_t signature(Value node) const { return signatures.lookup(node); }
  /// Whether a node only passes its chain on, as those around a lowered call do.
  bool isSilent(Value node) const { return silent[node]; }
  /// Whether anything waits for a node's chain. If not, the node may go when its values are unused.
  bool isAwaited(Value node) const { return awaited[node]; }
  /// How many operands and roots a value is. The unused offset of an access does not count.
  uint32_t uses(Value value) const { return useCounts[value]; }
  /// Whether a value does nothing but leave the block, once, as a result or in a register.
  bool onlyLeaves(Value value) const { return useCounts[value] == 1 && leaving[value]; }
  /// Whether a leaf only names something for opaque nodes and register copies, and so needs no
  /// value.
  bool onlyNames(Value leaf) const { return !takenAsValue[leaf] && isFixedOperand(graph, leaf); }
  /// The routine that a node calls, if any.
  const RoutineSite *routine(Value node) const;
  /// What a `call`, `invoke` or `tail_call` calls.
  const CallSite &call(Value node) const { return calls.at(node); }

  /// The steps that one execution takes: one for each node, and more for one of over four words.
  uint64_t cost(uint32_t vscale) const { return costs[0] + costs[1] * vscale; }
  /// The words that it would take to compute each bit of each result by a pass over its operands.
  uint64_t bitCost(uint32_t vscale) const { return bitCosts[0] + bitCosts[1] * vscale; }

  const Graph &graph;
  std::vector<Hint> hints;
  Value terminator = NoValue; ///< A dump has none.
  SmallVector<Edge, 2> edges;
  std::vector<APInt> cases; ///< Of a `switch`.

private:
  /// What a node may do to memory.
  enum class Contact : uint8_t { None, Reads, Writes };

  void study(Value node, const DataModel &model, const Module *module);
  void countUses();
  void countCost(Value node);
  void findLoweredCall(Value node, const llvm::DenseMap<Value, Value> &gluedTo,
                       const DataModel &model);
  Contact contactOf(Value node) const;
  std::vector<Value> ancestorsFirst(ArrayRef<Value> seeds) const;
  void findOrders();
  void numberChains();
  /// The nodes that are chained before or after each node with at least this much contact.
  llvm::BitVector findCuts(Contact least) const;

  std::vector<std::vector<Value>> orders;
  llvm::DenseMap<Value, uint64_t> signatures;
  llvm::DenseMap<Value, AccessFacts> stated;
  llvm::BitVector silent;
  llvm::BitVector awaited;
  llvm::BitVector leaving;
  llvm::BitVector takenAsValue;
  std::vector<uint32_t> useCounts;
  llvm::BitVector writeCuts;
  llvm::BitVector accessCuts;
  /// When a walk back along the chains enters and leaves each node. One that it visits in between
  /// comes before that node, which settles most questions of order at once.
  std::vector<std::pair<uint32_t, uint32_t>> visits;
  std::map<Value, RoutineSite> routines;
  std::map<Value, CallSite> calls;
  std::array<uint64_t, 2> costs{}; // Fixed, and for each unit of vscale.
  std::array<uint64_t, 2> bitCosts{};
  mutable std::array<llvm::DenseMap<std::pair<Value, Value>, bool>, 2> knownOrder;
};

/// A type with as many lanes as it has at some vscale.
inline Type atVScale(Type type, uint32_t vscale) {
  const uint64_t lanes = uint64_t{type.lanes()} * vscale;
  return type.isScalable() && lanes <= Type::MaxCount ? Type::vector(type, lanes) : type;
}
/// A type as a target sees it that lowers pointers to integers.
inline Type withoutPointers(Type type) { return type.isPointer() ? type.asInt() : type; }
/// The integer of the bits that an address has where it is `held`, perhaps in a wider register.
inline Type addressWithin(Type held, const DataModel &model, uint32_t space) {
  return Type::integer(std::min(held.bits(), model.pointer(space).bits()));
}
/// The opcode of a node, or an opaque node's own name.
std::string_view nodeName(const Graph &graph, Value node);
/// The name of the input that is the address of a `Symbol` leaf, such as `@table`.
std::string symbolName(const Graph &graph, Value node);
/// A node as messages name it, such as `t5 (add)`.
std::string describe(const Graph &graph, Value node);

} // namespace lanefit::eval
