#include "legalizer/emit/type_table.h"

#include "llvm/Support/MathExtras.h"

namespace lanefit {

Type TypeTable::narrowestInteger(Type shape, uint32_t bits,
                                 llvm::function_ref<bool(Type)> fits) const {
  for (const uint32_t width : target.integerWidths)
    if (const Type type = shape.withBits(width);
        width >= bits && target.isLegal(type) && (!fits || fits(type)))
      return type;
  return {};
}

Type TypeTable::wideCarrier(Type type, Type limb) {
  if (!limb)
    throw Refusal{"no register holds " + type.str()};
  const uint64_t bits = llvm::alignTo(type.bits(), limb.bits());
  if (bits > Type::MaxCount)
    throw Refusal{"its registers would pass the limit of " + std::to_string(Type::MaxCount) +
                  " bits"};
  return type.withBits(static_cast<uint32_t>(bits));
}

void TypeTable::refuseToHold(Type type) {
  throw Refusal{"no register of the target can hold " + type.str(),
                type.isScalable() ? "a scalable vector needs a target that has scalable vectors"
                                  : ""};
}

TypeTable::TypeFacts &TypeTable::fill(TypeFacts &entry, Type type) const {
  constexpr uint64_t ManyBits = 1 << 20;
  entry = workOut(type);
  entry.features = &target.features(type);
  const bool isLegal = entry.holding == Holding::Legal;
  entry.hasBooleans = !type.isVector() || (isLegal && target.isLegal(target.compareResult(type)));
  entry.standing = isLegal                                           ? Standing::Legal
                   : type.isPointer() || type.totalBits() > ManyBits ? Standing::Unusual
                                                                     : Standing::Illegal;
  return entry;
}

TypeTable::TypeFacts TypeTable::workOut(Type type) const {
  if (!type)
    return {type, {}, Holding::Impossible};
  if (target.isLegal(type))
    return {type, type, Holding::Legal};
  if (type.isInt())
    return workOutInteger(type);
  // Floats are softened only where no other lane count would make them legal.
  if (type.isVector() && (!type.isScalable() || !vectorsLike(type).empty()))
    return {type, {}, Holding::Impossible};
  const Type reg = workOutInteger(type.asInt()).reg;
  return {type, reg, reg ? Holding::Softened : Holding::Impossible};
}

TypeTable::TypeFacts TypeTable::workOutInteger(Type type) const {
  if (const Type reg = narrowestInteger(type, type.bits()))
    return {type, reg, reg == type ? Holding::Legal : Holding::Promoted};
  // Wide lanes of a fixed vector become scalars. Those of a scalable one cannot, so each limb of
  // them gets a vector of its own.
  const uint32_t limb = type.isVector() ? target.widestScalableLane : target.widestInteger.bits();
  const bool hasLimbVectors =
      type.isScalable() && limb > 1 && type.bits() > limb && target.isLegal(type.withBits(limb));
  if (type.isVector() && !hasLimbVectors)
    return {type, {}, Holding::Impossible};
  return {type, type.withBits(limb),
          type.bits() % limb == 0 ? Holding::Expanded : Holding::Promoted};
}

} // namespace lanefit
