// A function and all that it may call, ready to run.
#pragma once

#include "dag/semantics/globals.h"
#include "dag/semantics/plan.h"
#include "dag/semantics/random.h"

#include "llvm/ADT/StringMap.h"

#include <deque>

namespace lanefit::eval {

constexpr unsigned MostValueMiB = 256;

/// The function that has a stack slot, and the slot's number.
using SlotName = std::pair<uint32_t, int64_t>;
/// The slots that go by another number than their own.
using SlotNames = llvm::DenseMap<SlotName, int64_t>;

class Program {
public:
  /// Unless `followsCalls`, every callee counts as only declared. With `startsProgram`, the
  /// variables of the module have their first contents, and its constructors run.
  Program(const Function &entry, const Module *module, const DataModel &model,
          bool followsCalls = true, bool startsProgram = false);

  /// Fills in the hints of each plan. Only a program that makes up inputs needs them.
  void findHints(const DataModel &model);
  /// The hints of a block's parameters.
  std::vector<Hint> paramHints(const Function &function, uint32_t block) const;

  const Plan &plan(const Graph &graph) const { return plans[planOf.lookup(&graph)]; }
  /// The function that a direct call names, or null without a module that has it.
  const Function *callee(const CallSite &site) const;
  /// The function that a global is, if an indirect call may reach it.
  const Function *functionNamed(std::string_view name) const {
    return prepared(addressed.lookup(name));
  }
  /// A function of the module as it is run, with the meanings of its nodes inlined.
  const Function *prepared(const Function *function) const;
  /// Whether a call of this function runs its body. The legalizer's private functions stand for
  /// single operations, so there is no call before them to compare with.
  bool follows(const Function &function) const {
    return (followsCalls ||
            (function.name.starts_with("lanefit.") && function.attributes.has(Attr::Private))) &&
           !function.blocks.empty() && !function.isVariadic;
  }
  /// Whether the values of a run stay within `MostValueMiB`.
  bool fitsInMemory(uint32_t vscale) const;
  /// A number that a function shares with its counterpart in the other program.
  uint32_t frameOwner(const Function &function) const;
  /// The number that a slot shares with its counterpart there.
  int64_t slotNumber(SlotName name) const {
    const auto found = slotNames.find(name);
    return found == slotNames.end() ? name.second : found->second;
  }
  size_t blockCount() const { return plans.size(); }
  /// The steps that it takes to run each block once.
  uint64_t cost(uint32_t vscale) const;

  /// Calls `visit(function, plan, node)` for each live node.
  template <typename Visit>
  void forEachNode(Visit visit) const {
    for (const Function *function : functions)
      for (const Block &block : function->blocks)
        for (const Plan &blockPlan = plan(block.graph); const Value node : blockPlan.order(0))
          visit(*function, blockPlan, node);
  }

  /// A stack slot, or an entry of a constant pool.
  struct Slot {
    uint32_t owner;
    int64_t index;
    StackSlot slot;
    Type pointer;
    bool isPrivate;               ///< Its address is only ever accessed, perhaps at an offset.
    std::vector<Lane> contents{}; ///< The bytes of a constant.
    /// Where its address goes: a hashed bit for each function that is passed it, and the top bit
    /// for any other use but an access.
    uint64_t uses = 0;
  };
  /// The narrowest and the widest lanes that one operand of an opcode has.
  struct Widths {
    uint32_t least = UINT32_MAX;
    uint32_t most = 0;
  };

private:
  /// The functions that have nodes with meanings, with those inlined.
  std::map<const Function *, Function> inlined;

public:
  std::string problem; ///< Why a meaning could not be inlined, if one could not.
  const Function &entry;
  Globals globals;
  std::vector<Slot> slots;
  SlotNames slotNames;
  /// For each operand of the target's own lane-wise nodes, its widths before any promotion.
  std::map<std::pair<std::string_view, size_t>, Widths> ownWidths;

private:
  /// A function as it is run.
  const Function &prepare(const Function &function, const DataModel &model);

  using SharedHints = llvm::DenseMap<uint32_t, std::vector<std::pair<uint32_t, Hint>>>;

  void findFunctions(const Function &first, const DataModel &model);
  void findOwnWidths(const DataModel &model);
  void findSlots(const Function &function, const DataModel &model);
  std::vector<std::pair<Value, Hint>> passedHints(const Function &function, uint32_t block,
                                                  const SharedHints &shared) const;

  const Module *module;
  bool followsCalls;
  std::vector<const Function *> functions;
  std::deque<Plan> plans;
  llvm::DenseMap<const Graph *, size_t> planOf;
  llvm::StringMap<const Function *> addressed;
};

/// Whether a `Symbol` leaf is the address of an entry of a constant pool.
inline bool isPool(const Graph &graph, Value node) {
  return graph[node].op == Op::Symbol && nodeName(graph, node) == "ConstantPool";
}
/// What that entry is filed under among the slots of `PoolOwner`.
inline int64_t poolIndex(const Graph &graph, Value node) {
  return static_cast<int64_t>(mix(0, symbolName(graph, node)) >> 2);
}
constexpr uint32_t PoolOwner = 1U << 31;
/// Whose slots those of `stack_alloc` are.
constexpr uint32_t AllocationOwner = PoolOwner + 1;
/// Whose slots the globals are.
constexpr uint32_t GlobalOwner = PoolOwner + 2;

} // namespace lanefit::eval
