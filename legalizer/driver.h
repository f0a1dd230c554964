// The one forward pass over a block.
#pragma once

#include "legalizer/combine/combine.h"
#include "legalizer/hooks.h"
#include "legalizer/rules/plumbing.h"

namespace lanefit {

/// The operand whose lanes an element operand or result stands for, or else the first result.
Type vectorOf(const Graph &graph, Value node);

class Driver {
public:
  /// The target must outlive the driver.
  Driver(const Target &target, const Options &options);

  /// Legalizes one block of `function` into `out`. Calls take their signatures from `callees`.
  llvm::Error run(const Combined &function, uint32_t block, const Module *callees, Graph &out);

  Builder b;
  Hooks hooks;
  /// Whether to build each block in the memory of `out`, rather than copy it there.
  bool inPlace = false;

private:
  /// The type that stands for an input type: an integer for a pointer, where those are lowered.
  Type lowered(Type type);
  /// What a value of the input became.
  Val valueOf(Value value) const {
    return copies[value] < Rewritten ? Val{in->type(value), copies[value]} : values[value];
  }
  /// The same for an operand that a rule will compute with.
  Val argument(Value node, const Value &operand);
  /// Makes a node the origin of what is made next.
  void enter(const Node &record) {
    b.nodes.origin = record.origin;
    b.nodes.inherited = record.flags & Flags::Divergent;
  }
  /// Passes over the nodes that need no rule and no hook, and says whether one is left.
  bool copyRun(Value &next);
  /// The part of that which needs no decision but whether to go on. Gives where it stopped.
  Value copyPlain(Value first);
  void tabulatePlain();
  void visit(Value node);
  void apply(Value node);
  void visitLeaf(Value node);
  void visitOtherLeaf(Value node);
  /// Whether a hook replaced a node. This and the next are in hooks.cpp.
  bool tryHooks(Value node);
  Vals lowerReplacement(const Replacement &replacement);
  /// Copies a node that has legal types and that the target has, as most nodes are.
  bool tryCopy(Value node);
  /// The same for a comparison of scalars of which only the `i1` is illegal, as ends most blocks.
  bool tryCopyComparison(Value node);
  /// Whether a copy can take the operands that are pending or rewritten, and making them nodes.
  bool canSettle(Value node) const;
  void settle(Value node, llvm::MutableArrayRef<Value> mapped);
  void defineCopy(Value node, Value copy);
  /// Hands a node that is already in the rules' normal form straight to the builder.
  bool tryDirectly(Value node);
  void lowerBranch(Value node);
  /// Records what a rule made of one result of a node.
  void define(Value node, Value result, Val value);
  /// Brings a node into the normal form, applies its rule, and takes the results out of that form.
  void lower(Value node);
  Vals lowerByShape(const InputNode &input);
  Vals lowerOperation(const InputNode &input);
  Val lowerLeaf(Value node, Type type);
  Val lowerParam(uint32_t position, Type type);
  void finish(Graph &out);
  void addRoot(Val value);
  [[gnu::cold]] void sweepTraced();
  void handOver(Graph &out);
  [[gnu::cold]] std::vector<std::vector<PartValue>> tracedParts();
  [[gnu::cold]] llvm::Error explain(Value node, const Refusal &refusal);

  const Target &target;
  const Graph *in = nullptr;
  const Module *module = nullptr;
  const std::vector<Param> *params = nullptr;
  bool inHook = false;
  /// For each opcode, the most results with which `copyPlain` takes a node of a legal type.
  std::array<uint8_t, OpCount> plainResults{};
  /// For each value, the output value if its users can take that as it is, or one of the next two.
  llvm::SmallVector<Value, 0> copies;
  static constexpr Value Rewritten = NoValue - 1; ///< A rule made it, so its users may now fold.
  static constexpr Value Pending = NoValue;       ///< A leaf that has no one node yet.
  /// What those became.
  llvm::SmallVector<Val, 0> values;
  llvm::SmallVector<Value, 0> scratch;
  /// The first legal parameter for each of the block's own, once one has been asked for.
  llvm::SmallVector<uint32_t, 0> firstPart;
};

} // namespace lanefit
