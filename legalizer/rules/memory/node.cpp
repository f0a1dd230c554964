// Making the single nodes that accesses come down to.
#include "legalizer/rules/memory/move.h"
#include "legalizer/values/registers.h"

namespace lanefit::memory {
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
MemAccess attributes(const Move &move, Carrier carrier) {
  MemAccess mem = move.mem;
  mem.extension = carrier.extension;
  mem.unknownSize = move.type.isVector();
  mem.dereferenceable = false;
  mem.compressed = mem.compressed && mem.unknownSize;
  if (!move.index) {
    mem.scale = 1;
    mem.signedIndex = true;
    mem.guessedIndex = mem.scaledIndex = false;
  }
  return mem;
}

inline Val dataOperand(Builder &b, const Move &move, Type wide) {
  if (move.data.type == wide)
    return move.data;
  return move.data ? b.resize(move.data, wide.bits(), Fill::Any) : b.undef(wide);
}

Value addOtherAccess(Builder &b, Op op, const Move &move, Carrier carrier) {
  const Type wide = carrier.type;
  std::array<Value, 6> all;
  Value *args = all.data();
  for (const char letter : info(op).operands)
    if (letter == role::Chain)
      *args++ = move.chain.id();
    else if (letter == role::Address)
      *args++ = b.value(move.address);
    else if (letter == role::Same)
      *args++ = b.value(dataOperand(b, move, wide));
    else if (letter == role::Mask || letter == role::Condition)
      *args++ = b.condition(move.mask ? move.mask : b.constant(wide.asBool(), 1), wide).id();
    else if (letter == role::Length)
      *args++ = b.value(legalNumber(b, move.length, Fill::Zero));
    else if (letter == role::Stride)
      *args++ = b.value(legalNumber(b, move.stride, Fill::Sign));
    else if (!isImmediate(letter))
      *args++ = b.value(move.index);
  const std::array<Type, 2> types{wide, Type::chain()};
  return b.addNode({op,
                    llvm::ArrayRef(types).drop_front(move.isStore ? 1 : 0),
                    {all.data(), args},
                    pack(attributes(move, carrier))});
}

[[gnu::always_inline]] inline Value addStore(Builder &b, const Move &move, Carrier carrier) {
  const Value data = b.value(dataOperand(b, move, carrier.type));
  const Value address = b.value(move.address);
  return b.nodes.internStore(move.chain.id(), data, address, move.mem);
}

/// Makes a store after the last merge into a word, and has the next merge wait for it.
[[gnu::noinline]] Loaded storeBetweenMerges(Builder &b, Op op, const Move &given, Carrier carrier) {
  Move move = given;
  move.chain = alsoAfter(b, move.chain, b.wordWrites().merged);
  const Val stored =
      b.held(op == Op::Store ? addStore(b, move, carrier) : addOtherAccess(b, op, move, carrier));
  b.wordWrites().partial = alsoAfter(b, stored, b.wordWrites().partial).id();
  return {{}, stored};
}

inline Loaded loaded(Builder &b, const Move &move, Carrier carrier, Value node) {
  const Val wide{carrier.type, node};
  return {carrier.type == move.type ? wide : b.narrow(wide, move.type.bits(), carrier.extension),
          {Type::chain(), node + 1}};
}

} // namespace

Carrier findOtherCarrier(Builder &b, const Move &move, Type shape, Val held) {
  const Type type = shape.withElement(move.type);
  const Type inMemory = shape.withElement(move.mem.type);
  if (held && move.isStore && type.isInt()) {
    const Type wide = registerOf(b, held);
    if (wide.isInt() && wide.bits() > type.bits() && b.target.hasTruncatingStore(wide, inMemory))
      return {wide};
  }
  const Type wide = b.singleRegister(type);
  if (!wide || (b.target.logicalBooleans && wide.isBool()))
    return {};
  if (wide == inMemory)
    return {wide};
  if (move.isStore)
    return b.target.hasTruncatingStore(wide, inMemory) ? Carrier{wide} : Carrier{};
  return loadCarrier(b.target, wide, inMemory, move);
}

Loaded emitLoad(Builder &b, const Move &move, Carrier carrier) {
  const Value address = b.value(move.address);
  return loaded(
      b, move, carrier,
      b.nodes.internLoad(carrier.type, move.chain.id(), address, move.mem, carrier.extension));
}

Loaded emitStore(Builder &b, const Move &move, Carrier carrier) {
  if (b.model.wordBytes > 1 && writesPartOfWord(b.model, Op::Store, move.mem))
    return storeBetweenMerges(b, Op::Store, move, carrier);
  return {{}, {Type::chain(), addStore(b, move, carrier)}};
}

Loaded emitNode(Builder &b, Op op, const Move &move, Carrier carrier) {
  if (move.isStore && b.model.wordBytes > 1 && writesPartOfWord(b.model, op, move.mem))
    return storeBetweenMerges(b, op, move, carrier);
  const Value node = addOtherAccess(b, op, move, carrier);
  // What is passed through was not extended.
  return move.isStore
             ? Loaded{{}, {Type::chain(), node}}
             : loaded(b, move, {carrier.type, move.data ? Fill::Any : carrier.extension}, node);
}

} // namespace lanefit::memory
