// The user's hooks and the meanings of opaque nodes: graphs that take a node's place.
#pragma once

#include "dag/verify_node.h"
#include "legalizer/pass/driver.h"

#include "llvm/ADT/StringMap.h"

namespace lanefit {

/// Legalizes the meaning of an opaque node that has an illegal type, if it has one.
std::optional<Vals> lowerByMeaning(Builder &b, const Surroundings &around, const InputNode &input);

class Hooks {
public:
  void add(std::string_view opcode, Type type, Hook hook) {
    byOpcode[opcode].emplace_back(type, std::move(hook));
  }
  bool empty() const { return byOpcode.empty(); }
  bool mayTake(const Node &node) const {
    // NOLINTNEXTLINE(readability-container-contains): LLVM 16 has no `contains` here.
    return byOpcode.count(spelling(node.op, node.flags)) != 0;
  }

  /// Offers a node to its hooks. If one takes it, legalizes what that builds, tells the driver what
  /// the node's results became, and says so.
  bool replace(Builder &b, Driver &driver, InputValue node);

private:
  llvm::StringMap<std::vector<std::pair<Type, Hook>>> byOpcode;
};

} // namespace lanefit
