#include "legalizer/rules/lane_slot.h"

#include "legalizer/rules/sizes.h"

#include "llvm/Support/MathExtras.h"

namespace lanefit {

Access freshSlot(Builder &b, Type type, std::string_view reason) {
  b.remark(Remark::Cost::ThroughStack, reason);
  const uint64_t bytes = type.storeBytes();
  const uint64_t align = std::min<uint64_t>(llvm::PowerOf2Ceil(bytes), b.target.slotAlign);
  // On a stack that is less aligned, the slot has room for its contents to move up.
  const uint64_t room = align > b.model.stackAlign ? 2 * align : 0;
  Val start = b.held(b.addSlot(bytes + room, align, type.isScalable()));
  if (const Type low = Type::integer(llvm::Log2_64(align)); room != 0)
    start = b.offset(start, b.zext(b.neg(b.emit(Op::PtrToInt, low, start)), start.type.bits()));
  return {b.entry(), start, slotAccess(b, type, align)};
}

LaneSlot::LaneSlot(Builder &b, Type contents, std::string_view reason, Type padded)
    : b(b), vector(contents), padded(padded) {
  if (contents.bits() % 8 != 0)
    b.refuse("the lanes of " + contents.str() + " must go through memory, but they share bytes");
  const Access slot = freshSlot(b, contents, reason);
  written = slot.chain;
  base = {slot.address, slot.mem.align()};
}

LaneSlot::Place LaneSlot::at(Val index, Type unit) const {
  const uint64_t size = unit.withElement(vector).storeBytes();
  // Where pointers are wider than integers, a short offset spares their trip through memory.
  const Type address = base.address.type;
  const uint32_t few = address.isPointer() ? b.target.offsetBits(address) : address.bits();
  const bool isShort = llvm::isUIntN(few - 1, mostLanes(b.model, vector) * (vector.bits() / 8));
  index = b.zext(index, isShort ? std::min(few, address.bits()) : address.bits());
  const Val bytes = unit.isScalable()
                        ? b.mul(index, b.scaled(index.type, unit, static_cast<int64_t>(size)))
                        : times(b, index, size);
  const std::optional<llvm::APInt> known = b.constantOf(bytes);
  return {b.offset(base.address, bytes),
          llvm::MinAlign(base.align, known ? known->zextOrTrunc(64).getZExtValue() : size)};
}

LaneSlot::Place LaneSlot::after(Place place, Type value) const {
  const auto size = static_cast<int64_t>(value.withElement(vector).storeBytes());
  const Val address = value.isScalable()
                          ? b.offset(place.address, b.scaled(slotOffsetType(b), value, size))
                          : b.offset(place.address, size);
  return {address, llvm::MinAlign(place.align, static_cast<uint64_t>(size))};
}

void LaneSlot::write(llvm::ArrayRef<Val> values, Place place) {
  Vals chains;
  for (size_t i = 0; i < values.size(); ++i) {
    if (i != 0)
      place = after(place, values[i - 1].type);
    if (values[i] != b.undef(values[i].type))
      chains.push_back(deposit(written, place, values[i]));
  }
  if (!chains.empty())
    written = b.join(chains);
}

Vals LaneSlot::read(Type type, size_t count, Place place) const {
  Vals values;
  for (size_t i = 0; i < count; ++i) {
    if (i != 0)
      place = after(place, type);
    values.push_back(fetch(written, place, type).value);
  }
  return values;
}

Access LaneSlot::access(Val chain, Place place, Type type) const {
  const Type inMemory = isAsItIs(type) ? type : type.withElement(vector);
  return {chain, place.address, slotAccess(b, inMemory, place.align)};
}

Loaded LaneSlot::fetch(Val chain, Place place, Type type) const {
  if (type.bits() > vector.bits() || isAsItIs(type))
    return load(b, type, access(chain, place, type));
  const auto [cells, done] = fetch(chain, place, type.withElement(vector));
  return {b.bitcast(b.narrow(cells, type.bits()), type), done};
}

Val LaneSlot::deposit(Val chain, Place place, Val value) const {
  if (value.type.bits() < vector.bits() && !isAsItIs(value.type))
    value = b.resize(b.bitcast(value, value.type.asInt()), vector.bits(), Fill::Any);
  return store(b, value, access(chain, place, value.type));
}

} // namespace lanefit
