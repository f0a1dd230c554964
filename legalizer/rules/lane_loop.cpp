#include "legalizer/rules/lane_loop.h"

#include "legalizer/rules/scalable/registers.h"

#include "llvm/Support/MathExtras.h"

#include <bit>

namespace lanefit {
namespace {

constexpr std::string_view Reason = "a loop reaches the lanes by their number";

/// What holds a lane of a fixed vector in a slot: a power of two bytes, or whole limbs. Where such
/// lanes lie in wider ones, it is those, so that registers can be moved as they are.
Type cellFor(Builder &b, Type vector) {
  const Type element = vector.element();
  const uint32_t bits = std::bit_ceil(std::max(element.bits(), 8U));
  if (element.isPointer() || (element.isFloat() && bits == element.bits()))
    return element;
  if (const Type part = b.partOf(vector.withBits(bits)); part.isVector() && part.bits() >= bits)
    return part.element();
  if (const Type mask = b.partOf(vector); mask.isBool() && mask.isVector())
    if (const Type wide = b.narrowestInteger(mask, bits, [](Type) { return true; }))
      return wide.element();
  const Type integer = Type::integer(bits);
  return bits == element.bits() || b.isLegal(b.carrier(integer)) ? integer
                                                                 : b.carrier(element.asInt());
}

constexpr scalable::Needs InMemory{.memory = true, .keepsFill = false};

} // namespace

/// A chunk of the kind in which a scalable vector goes to memory and back.
Val LaneArray::emptyChunk() const {
  const Val none = b.undef(vector.type);
  return b.undef(
      none.type.withLanes(lanes != Builder::Scalars ? lanes : scalable::workingLanes(b, none)));
}

LaneArray::LaneArray(Builder &b, Val vector, uint32_t lanes) : b(b), vector(vector), lanes(lanes) {
  const Type type = vector.type;
  if (!type.isVector() || vector.isLazy())
    return;
  const auto spill = [&](Type contents, llvm::ArrayRef<Val> values) {
    LaneSlot &slot = slots.emplace_back(b, contents, Reason);
    slot.write(values, slot.start());
    return Vals{};
  };
  const auto rule = [&](llvm::ArrayRef<Val> registers, Type chunk) {
    return spill(withLaneCount(b, chunk, registers.size() * chunk.lanes()), registers);
  };
  if (type.isScalable())
    scalable::onRegisters(b, b.chunks(vector, emptyChunk().type.lanes()), rule, InMemory);
  else
    spill(type.withElement(cellFor(b, type)), vector);
}

Val LaneArray::at(Val index) const {
  if (!vector.type.isVector())
    return vector;
  if (vector.isLazy())
    return b.splat(Builder::chunkType(vector.type, lanes), b.lane(vector, 0));
  const LaneSlot *slot = slots.data();
  const auto rule = [&](llvm::ArrayRef<Val>, Type chunk) {
    const Val written = slot->chain();
    return Vals{slot++->get(written, index, Builder::chunkType(chunk, lanes)).value};
  };
  return vector.type.isScalable() ? scalable::onRegisters(b, emptyChunk(), rule, InMemory)[0]
                                  : rule({}, vector.type)[0];
}

Val LaneArray::put(Val chain, Val index, Val value) {
  const Type type = vector.type;
  size_t plane = 0;
  const auto rule = [&](llvm::ArrayRef<Val> values, Type chunk) {
    if (plane == slots.size())
      slots.emplace_back(b, withLaneCount(b, chunk, llvm::alignTo(type.lanes(), chunk.lanes())),
                         Reason);
    chain = slots[plane++].put(chain, index, values.back());
    return Vals{};
  };
  if (type.isScalable())
    scalable::onRegisters(b, {emptyChunk(), value}, rule, InMemory);
  else if (type)
    rule(value, type.withElement(cellFor(b, type)));
  return chain;
}

Val LaneArray::whole(Val chain) {
  const Type type = vector.type;
  size_t plane = 0;
  const auto rule = [&](llvm::ArrayRef<Val>, Type chunk) {
    LaneSlot &slot = slots[plane++];
    slot.follow(chain);
    return slot.read(chunk, slot.contents().lanes() / chunk.lanes(), slot.start());
  };
  if (type.isScalable())
    return b.fromChunks(type, scalable::onRegisters(b, emptyChunk(), rule, InMemory));
  return type ? rule({}, type)[0] : Val{};
}

Vals forEachLane(Builder &b, Type shape, llvm::ArrayRef<Val> vectors, llvm::ArrayRef<Type> made,
                 llvm::ArrayRef<Val> state, LaneBody body, uint32_t lanes) {
  llvm::SmallVector<LaneArray, 4> inputs;
  llvm::SmallVector<LaneArray, 2> outputs;
  for (const Val vector : vectors)
    inputs.emplace_back(b, vector, lanes);
  for (const Type type : made)
    outputs.emplace_back(b, b.undef(type), lanes);
  const Val count =
      lanes == Builder::Scalars ? laneCount(b, shape) : b.laneIndex(shape.lanes() / lanes);
  Vals initial(state);
  initial.push_back(b.entry());
  Vals last = b.repeat(count, initial, [&](Val index, llvm::ArrayRef<Val> now) {
    Vals given;
    for (const LaneArray &input : inputs)
      given.push_back(input.at(index));
    const Vals results = body(index, given, now.drop_back());
    Vals next(results.begin() + made.size(), results.end());
    next.push_back(now.back());
    Val &chain = *llvm::find_if(next, [](Val x) { return x.type == Type::chain(); });
    for (size_t i = 0; i < made.size(); ++i)
      chain = outputs[i].put(chain, index, results[i]);
    return next;
  });
  const Val chain = last.pop_back_val();
  for (size_t i = 0; i < made.size(); ++i)
    last.insert(last.begin() + i, outputs[i].whole(chain));
  return last;
}

} // namespace lanefit
