// The user's hooks, and what they build.
#pragma once

#include "legalizer/builder.h"

#include "llvm/ADT/StringMap.h"

namespace lanefit {

/// What a hook built, as a graph that the driver can go through in place of the node.
struct Replacement {
  /// Its root is a `return` of the chain and of each part of each result.
  Graph graph;
  Vals params; ///< What its `Param` leaves stand for.
  Val chain;   ///< What its `EntryToken` stands for.
  std::vector<std::vector<Part>> results;
};

class Hooks {
public:
  void add(std::string_view opcode, Type type, Hook hook) {
    byOpcode[opcode].emplace_back(type, std::move(hook));
  }
  bool empty() const { return byOpcode.empty(); }

  /// The first replacement that a hook gives for a node, where `values` has what its operands
  /// became.
  std::optional<Replacement> offer(Builder &b, const Target &target, const Graph &graph, Value node,
                                   llvm::ArrayRef<Val> values);

  /// The texts of the current block with those that hooks have added; null if they added none.
  std::shared_ptr<Annotations> texts;

private:
  Graph adopt(const Graph &built, const Graph &graph, Value node);
  Foreign adopt(const Graph &built, Foreign foreign, const Graph &graph);

  llvm::StringMap<std::vector<std::pair<Type, Hook>>> byOpcode;
};

} // namespace lanefit
