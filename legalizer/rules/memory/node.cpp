// Which accesses the target has as single nodes, and the making of those nodes.
#include "legalizer/layout/layout.h"
#include "legalizer/rules/memory/move.h"

namespace lanefit {
namespace memory {
namespace {

Carrier loadCarrier(const TargetSpec &target, Type wide, Type inMemory, const Move &move) {
  const Fill wanted = move.extension();
  if (wanted != Fill::Any || !wide.isInt())
    return target.hasExtendingLoad(wanted, wide, inMemory) ? Carrier{wide, wanted} : Carrier{};
  // A fill costs the same as junk here, and may spare a later mask.
  for (const Fill fill : {move.preferred, Fill::Zero, Fill::Any, Fill::Sign})
    if (target.hasExtendingLoad(fill, wide, inMemory))
      return {wide, fill};
  return {};
}

/// The attributes that mean something on a node of this kind, so that equal nodes merge.
MemAccess attributes(Op op, const Move &move, Carrier carrier) {
  MemAccess mem = move.mem;
  const bool isPlain = op == Op::Load || op == Op::Store;
  mem.extension = carrier.extension;
  mem.unknownSize = !isPlain && move.type.isVector();
  mem.dereferenceable = mem.dereferenceable && isPlain;
  mem.compressed = mem.compressed && mem.unknownSize;
  if (!move.index) {
    mem.scale = 1;
    mem.signedIndex = true;
    mem.guessedIndex = mem.scaledIndex = false;
  }
  return mem;
}

Val dataOperand(Builder &b, const Move &move, Type wide) {
  if (!move.data)
    return b.undef(wide);
  return wide == move.type ? move.data : b.resize(move.data, wide.bits(), Fill::Any);
}

Val operand(Builder &b, char letter, const Move &move, Type wide) {
  switch (letter) {
  case role::Chain:
    return move.chain;
  case role::Address:
    return move.address;
  case role::Same:
    return dataOperand(b, move, wide);
  case role::Mask:
  case role::Condition:
    return b.condition(move.mask ? move.mask : b.constant(wide.asBool(), 1), wide);
  case role::Length:
    return legalNumber(b, move.length, Fill::Zero);
  case role::Stride:
    return legalNumber(b, move.stride, Fill::Sign);
  default:
    return move.index;
  }
}

[[gnu::noinline]] Value addOtherAccess(Builder &b, Op op, const Move &move, Type wide,
                                       Payload payload) {
  Vals args;
  for (const char letter : info(op).operands)
    if (!isImmediate(letter))
      args.push_back(operand(b, letter, move, wide));
  const std::array<Type, 2> types{wide, Type::chain()};
  return b.node(op, llvm::ArrayRef(types).drop_front(move.isStore ? 1 : 0), args, payload).id;
}

Value addAccess(Builder &b, Op op, const Move &move, Carrier carrier) {
  const auto payload = pack(attributes(op, move, carrier));
  if (op == Op::Load)
    return addNode(
        b, {op, {carrier.type, Type::chain()}, {move.chain.id, b.value(move.address)}, payload});
  if (op != Op::Store)
    return addOtherAccess(b, op, move, carrier.type, payload);
  const Value data = b.value(dataOperand(b, move, carrier.type));
  return addNode(b, {op, Type::chain(), {move.chain.id, data, b.value(move.address)}, payload});
}

/// The type by which `TargetSpec::has` knows a node.
Type accessedType(const Graph &graph, Value node) {
  const Op op = graph[node].op;
  if (op == Op::Histogram)
    return graph.type(graph.operands(node)[4]);
  return graph.type(traits(op).yieldsChain ? graph.operands(node)[1] : node);
}

bool hasWidths(const TargetSpec &target, bool isStore, Type type, const MemAccess &mem) {
  return mem.type == type || (isStore ? target.hasTruncatingStore(type, mem.type)
                                      : target.hasExtendingLoad(mem.extension, type, mem.type));
}

/// `hasAccess` for all but the commonest nodes.
bool hasOtherAccess(const TargetSpec &target, const Graph &graph, Value node) {
  const Op op = graph[node].op;
  if (op == Op::VAArg)
    return true;
  if (op == Op::TransferRead || op == Op::TransferWrite)
    return false;
  const OpTraits row = traits(op);
  const MemAccess mem = graph.access(node);
  const Type type = accessedType(graph, node);
  if (row.shape == Shape::Atomic)
    return hasAtomic(target, op, type, mem);
  const bool isStore = row.yieldsChain;
  if (mem.ordering != Ordering::None &&
      !hasAtomic(target, isStore ? Op::AtomicStore : Op::AtomicLoad, type, mem))
    return false;

  const bool byLane = mem.compressed || row.addressesLanes;
  return (row.isCore || target.has(op, type)) &&
         isAligned(target.model, byLane ? mem.type.element() : mem.type, mem.align()) &&
         (op == Op::Histogram || hasWidths(target, isStore, type, mem)) &&
         (!mem.compressed || target.hasCompressedAccess(type)) &&
         (mem.indexing == Indexing::None || target.hasIndexedAccess(type));
}

} // namespace

Carrier findCarrier(Builder &b, const Move &move, Type shape, Val held) {
  const Type type = shape.withElement(move.type);
  const Type inMemory = shape.withElement(move.mem.type);
  if (held && move.isStore && type.isInt()) {
    const Type wide = registerOf(b, held);
    if (wide.isInt() && wide.bits() > type.bits() && b.target.hasTruncatingStore(wide, inMemory))
      return {wide};
  }
  const Holding holding = b.holding(type);
  if (holding != Holding::Legal && holding != Holding::Promoted)
    return {};
  const Type wide = holding == Holding::Legal ? type : b.carrier(type);
  if (wide == inMemory)
    return {wide};
  if (holding == Holding::Promoted && !b.isLegal(wide))
    return {};
  if (move.isStore)
    return b.target.hasTruncatingStore(wide, inMemory) ? Carrier{wide} : Carrier{};
  return loadCarrier(b.target, wide, inMemory, move);
}

Loaded emitNode(Builder &b, Op op, const Move &move, Carrier carrier) {
  const Value node = addAccess(b, op, move, carrier);
  if (move.isStore)
    return {{}, {Type::chain(), node}};
  const Val wide{carrier.type, node};
  const Val chain{Type::chain(), node + 1};
  if (carrier.type == move.type)
    return {wide, chain};
  // What is passed through was not extended.
  const Fill fill = move.data && op != Op::Load ? Fill::Any : carrier.extension;
  return {b.narrow(wide, move.type.bits(), fill), chain};
}

} // namespace memory

bool hasAccess(const TargetSpec &target, const Graph &graph, Value node) {
  const Op op = graph[node].op;
  if (op == Op::Load || op == Op::Store) {
    const MemAccess mem = graph.access(node);
    const Type type = graph.type(op == Op::Load ? node : graph.operands(node)[1]);
    if (mem.indexing == Indexing::None && mem.ordering == Ordering::None)
      return memory::isAligned(target.model, mem.type, mem.align()) &&
             memory::hasWidths(target, op == Op::Store, type, mem);
  }
  return memory::hasOtherAccess(target, graph, node);
}

} // namespace lanefit
