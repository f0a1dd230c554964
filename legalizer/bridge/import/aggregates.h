// The members of aggregate values.
#pragma once

#include "lanefit/builder.h"
#include "legalizer/bridge/types.h"

#include <vector>

namespace lanefit::bridge {

/// The members of a value: one for a scalar or vector, and any number for an aggregate.
using Refs = llvm::SmallVector<Ref, 2>;

/// Holds each aggregate as a balanced tree over its elements. An insertion shares all but one path
/// with the tree that it starts from, so a long chain of them takes little time and memory.
class Aggregates {
public:
  /// Zero stands for a value that has no members.
  using Tree = uint32_t;

  explicit Aggregates(Shapes &shapes) : shapes(shapes) {}

  Tree leaf(Ref member) { return add({member.value, member.block}); }
  /// Takes the members of a value from the front of `members`.
  Tree build(llvm::Type *type, llvm::ArrayRef<Ref> &members);
  Refs members(Tree tree, llvm::Type *type);
  Tree extract(Tree tree, llvm::Type *type, llvm::ArrayRef<unsigned> indices) const;
  Tree insert(Tree tree, llvm::Type *type, llvm::ArrayRef<unsigned> indices, Tree element);

private:
  /// The trees of two halves, or the fields of a `Ref`.
  using Cell = std::array<uint32_t, 2>;
  /// Some elements of an aggregate.
  struct Span {
    llvm::Type *aggregate;
    uint64_t first = 0;
    uint64_t count;

    explicit Span(llvm::Type *type) : aggregate(type), count(elementCount(type)) {}
    Span half(unsigned side) const;
    unsigned sideOf(uint64_t index) const { return index - first < count / 2 ? 0 : 1; }
    llvm::Type *only() const { return elementType(aggregate, first); }
  };

  Tree add(Cell cell);
  Tree build(Span span, llvm::ArrayRef<Ref> &members);
  void collect(Tree tree, llvm::Type *type, Refs &members);
  void collect(Tree tree, Span span, Refs &members);
  Tree insert(Tree tree, Span span, llvm::ArrayRef<unsigned> indices, Tree element);
  Cell at(Tree tree) const { return cells[tree - 1]; }

  Shapes &shapes;
  std::vector<Cell> cells;
};

} // namespace lanefit::bridge
