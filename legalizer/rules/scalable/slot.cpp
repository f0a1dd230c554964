#include "legalizer/rules/scalable/slot.h"

#include "legalizer/rules/access.h"

#include "llvm/Support/MathExtras.h"

namespace lanefit::scalable {
namespace {

/// A scalar as a lane of another element type: an integer is resized, and all else reinterpreted.
Val asLaneOf(Builder &b, Val scalar, Type vector) {
  if (scalar.type.bits() != vector.bits())
    return b.resize(scalar, vector.bits(), Fill::Any);
  return b.bitcast(scalar, vector.element());
}

/// The `count` registers whose lanes are these scalars.
Vals collect(Builder &b, Type type, size_t count, llvm::ArrayRef<Val> scalars) {
  const Type contents = Type::vector(type, count * type.lanes() * b.model.maxVScale);
  LaneSlot slot(b, contents, "the lanes are collected in memory");
  slot.write(scalars, slot.start());
  return slot.read(type, count, slot.start());
}

} // namespace

LaneSlot::LaneSlot(Builder &b, Type contents, std::string_view reason)
    : b(b), contents(contents), chain(b.entry()) {
  const uint64_t bytes = contents.storeBytes();
  const uint64_t align = std::min<uint64_t>(llvm::PowerOf2Ceil(bytes), b.model.stackAlign);
  base = {b.stackSlot(bytes, align, contents.isScalable()), align};
  b.remark(Remark::Cost::ThroughStack, reason);
}

LaneSlot::Place LaneSlot::at(Val lane) {
  const uint64_t size = contents.element().storeBytes();
  const Val index = b.zext(lane, b.addressType().bits());
  const Val bytes = b.shl(index, llvm::Log2_64(size));
  const std::optional<llvm::APInt> known = b.constantOf(bytes);
  return {b.offset(base.address, bytes),
          llvm::MinAlign(base.align, known ? known->getZExtValue() : size)};
}

LaneSlot::Place LaneSlot::after(Place place, Type value) {
  const uint64_t size = value.withElement(contents).storeBytes();
  const Val bytes = b.scaled(b.addressType().asInt(), value, static_cast<int64_t>(size));
  return {b.offset(place.address, bytes), llvm::MinAlign(place.align, size)};
}

void LaneSlot::write(llvm::ArrayRef<Val> values, Place place) {
  Vals chains;
  for (size_t i = 0; i < values.size(); ++i) {
    if (i != 0)
      place = after(place, values[i - 1].type);
    if (isUndef(b, values[i]))
      continue;
    const MemAccess mem = plainAccess(values[i].type.withElement(contents), place.align);
    chains.push_back(store(b, values[i], {chain, place.address, mem}));
  }
  if (!chains.empty())
    chain = b.join(chains);
}

Vals LaneSlot::read(Type type, size_t count, Place place) {
  const Type inMemory = type.bits() == contents.bits() ? type : type.withElement(contents);
  Vals values;
  for (size_t i = 0; i < count; ++i) {
    if (i != 0)
      place = after(place, type);
    values.push_back(
        load(b, type, {chain, place.address, plainAccess(inMemory, place.align)}).value);
  }
  return values;
}

Val LaneSlot::gather(Type type, LaneFunction source) {
  // Only indices in one register will do: cutting them up could lead back here.
  const Type indices = type.withBits(countingBits(b, contents));
  if (type.bits() == contents.bits() && b.holding(indices) != Holding::Impossible &&
      b.isLegal(b.carrier(indices)) &&
      (b.has(Op::MaskedGather, type) || b.has(Op::VpGather, type))) {
    const uint64_t size = contents.element().storeBytes();
    Access access{chain, base.address, plainAccess(type, llvm::MinAlign(base.align, size))};
    access.mem.scale = static_cast<uint32_t>(size);
    access.mem.signedIndex = false;
    access.index = source(b.laneNumbers(b.carrier(indices)));
    return load(b, type, access).value;
  }
  const Val count = laneCount(b, contents);
  const Val last = b.sub(count, b.constant(count.type, 1));
  return fromEachLane(b, type, [&](Val lane) {
    const Place place = at(b.op(Op::UMin, source(lane), last));
    return asLaneOf(b, read(contents.element(), 1, place)[0], type);
  });
}

Val fromScalars(Builder &b, Type type, llvm::ArrayRef<Val> scalars) {
  const uint32_t lanes = workingLanes(b, b.undef(type));
  const size_t count = llvm::divideCeil(type.lanes(), lanes);
  Vals values{b.undef(type.withLanes(lanes))};
  values.append(scalars.begin(), scalars.end());
  const auto rule = [&](llvm::ArrayRef<Val> registers, Type chunk) {
    return collect(b, chunk, count, registers.drop_front());
  };
  return b.fromChunks(type, onRegisters(b, values, rule, {.memory = true}));
}

Val fromEachLane(Builder &b, Type type, LaneFunction scalar) {
  const uint64_t most = uint64_t{type.lanes()} * b.model.maxVScale;
  if (most > Type::MaxCount)
    b.refuse("a " + type.str() + " must be made lane by lane, and can have too many lanes");
  b.remark(Remark::Cost::Unrolled, "made for the greatest vscale, one lane at a time");
  Vals lanes;
  for (uint32_t i = 0; i < most; ++i)
    lanes.push_back(scalar(b.constant(b.model.indexType, i)));
  return collect(b, type, 1, lanes)[0];
}

Vals throughSlot(Builder &b, llvm::ArrayRef<Val> registers, Type type, size_t count) {
  const Type from = registers[0].type;
  const bool truncates =
      type.bits() < from.bits() && b.target.hasTruncatingStore(from, from.withElement(type));
  const Type element = truncates ? type : from;
  const size_t lanes = std::max(registers.size() * from.lanes(), count * type.lanes());
  LaneSlot slot(b, element.withLanes(lanes), "no operation moves lanes between these registers");
  slot.write(registers, slot.start());

  if (type.bits() == element.bits() ||
      (type.bits() > element.bits() &&
       b.target.hasExtendingLoad(Fill::Any, type, type.withElement(element))))
    return slot.read(type, count, slot.start());
  Vals results;
  for (uint32_t i = 0; i < count; ++i)
    results.push_back(slot.gather(type, [&](Val lane) {
      return b.add(lane, b.scaled(lane.type, type, int64_t{i} * type.lanes()));
    }));
  return results;
}

} // namespace lanefit::scalable
