#include "legalizer/bridge/import/aggregates.h"

namespace lanefit::bridge {

Aggregates::Span Aggregates::Span::half(unsigned side) const {
  Span part = *this;
  part.first += side * (count / 2);
  part.count = side == 0 ? count / 2 : count - (count / 2);
  return part;
}

Aggregates::Tree Aggregates::add(Cell cell) {
  cells.push_back(cell);
  return static_cast<Tree>(cells.size());
}

Aggregates::Tree Aggregates::build(llvm::Type *type, llvm::ArrayRef<Ref> &members) {
  if (shapes.count(type) == 0)
    return 0;
  if (type->isAggregateType())
    return build(Span(type), members);
  return leaf(std::exchange(members, members.drop_front()).front());
}

Aggregates::Tree Aggregates::build(Span span, llvm::ArrayRef<Ref> &members) {
  if (span.count == 1)
    return build(span.only(), members);
  const Tree low = build(span.half(0), members);
  return add({low, build(span.half(1), members)});
}

Refs Aggregates::members(Tree tree, llvm::Type *type) {
  Refs all;
  collect(tree, type, all);
  return all;
}

void Aggregates::collect(Tree tree, llvm::Type *type, Refs &members) {
  if (!type->isAggregateType())
    members.push_back({at(tree)[0], at(tree)[1]});
  else if (shapes.count(type) != 0)
    collect(tree, Span(type), members);
}

void Aggregates::collect(Tree tree, Span span, Refs &members) {
  if (span.count == 1)
    return collect(tree, span.only(), members);
  for (const unsigned side : {0, 1})
    collect(at(tree)[side], span.half(side), members);
}

Aggregates::Tree Aggregates::extract(Tree tree, llvm::Type *type,
                                     llvm::ArrayRef<unsigned> indices) const {
  for (const unsigned index : indices) {
    for (Span span(type); span.count > 1; span = span.half(span.sideOf(index)))
      tree = at(tree)[span.sideOf(index)];
    type = elementType(type, index);
  }
  return tree;
}

Aggregates::Tree Aggregates::insert(Tree tree, llvm::Type *type, llvm::ArrayRef<unsigned> indices,
                                    Tree element) {
  if (element == 0)
    return tree;
  return indices.empty() ? element : insert(tree, Span(type), indices, element);
}

Aggregates::Tree Aggregates::insert(Tree tree, Span span, llvm::ArrayRef<unsigned> indices,
                                    Tree element) {
  if (span.count == 1)
    return insert(tree, span.only(), indices.drop_front(), element);
  const unsigned side = span.sideOf(indices.front());
  Cell halves = at(tree);
  halves[side] = insert(halves[side], span.half(side), indices, element);
  return add(halves);
}

} // namespace lanefit::bridge
