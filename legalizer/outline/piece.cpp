#include "legalizer/outline/piece.h"

#include "dag/control.h"

#include "llvm/ADT/STLExtras.h"

namespace lanefit::outline {

Value Piece::add(const NodeSpec &spec, Value nodeOrigin) {
  // Accesses that differed only in chains from earlier pieces are now equal.
  nodes.origin = nodeOrigin;
  const Value node = nodes.intern(spec);
  if (traits(spec.op).shape == Shape::Leaf)
    return node;
  const auto *chain = llvm::find(spec.types, Type::chain());
  if (chain == spec.types.end())
    return node;
  chains.insert(node + static_cast<Value>(chain - spec.types.begin()));
  for (const Value operand : spec.operands)
    if (nodes.graph().type(operand) == Type::chain())
      followed.insert(operand);
  return node;
}

Value Piece::entry(Value nodeOrigin) {
  if (entryChain == NoValue)
    entryChain = add({Op::EntryToken, {Type::chain(), Type::glue()}}, nodeOrigin);
  return entryChain;
}

Value Piece::addParam(std::string_view name, Type type, Value nodeOrigin) {
  params.push_back({std::string(name), type});
  return add({Op::Param, type, {}, pack(uint64_t{params.size() - 1})}, nodeOrigin);
}

uint32_t Piece::share(Value value) {
  assert(ownRoots.empty() && "no piece follows the last");
  const auto [entry, isNew] = sharedAt.try_emplace(value, shared.size());
  if (isNew)
    shared.push_back(value);
  return entry->second;
}

Value Piece::addTerminator() {
  llvm::SmallVector<Value, 16> operands;
  for (const Value chain : chains)
    if (!followed.contains(chain))
      operands.push_back(chain);
  if (operands.size() != 1)
    operands = {operands.empty() ? entry(origin)
                                 : add({Op::TokenFactor, Type::chain(), operands}, origin)};
  if (condition != NoValue)
    operands.push_back(condition);
  if (isNegated)
    std::swap(exits[0], exits[1]);
  llvm::SmallVector<EdgeRecord, 2> edges;
  for (const Exit &exit : exits) {
    edges.push_back({exit.block, static_cast<uint32_t>(exit.args.size())});
    operands.append(exit.args);
  }
  const Op op = condition != NoValue ? Op::Branch : Op::Jump;
  return add({op, Type::chain(), operands, packEdges(edges)}, origin);
}

void Piece::finish(Block &block) {
  if (ownRoots.empty()) {
    ownRoots.push_back(addTerminator());
    ownRoots.append(shared);
  }
  nodes.writer().setRoots(ownRoots);
  block.graph = nodes.graph();
  llvm::append_range(block.params, params);
}

} // namespace lanefit::outline
