#include "legalizer/emit/type_table.h"

#include "legalizer/emit/refusal.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/MathExtras.h"

namespace lanefit {

TypeTable::TypeTable(const TargetSpec &target) : target(target), model(target.model) {
  for (const Type type : target.legalTypes) {
    if (type.isInt() && !type.isVector() && type.bits() > widestScalar.bits())
      widestScalar = type;
    if (type.isInt() && type.isScalable())
      widestScalableLane = std::max(widestScalableLane, type.bits());
    if (type.isInt() && !llvm::is_contained(integerWidths, type.bits()))
      integerWidths.push_back(type.bits());
  }
  llvm::sort(integerWidths);
}

Type TypeTable::carrier(Type type) {
  const Type reg = registerFor(type.asInt());
  if (!reg)
    throw Refusal{"no register holds " + type.str()};
  const uint64_t bits = llvm::alignTo(type.bits(), reg.bits());
  if (bits > Type::MaxCount)
    throw Refusal{"its registers would pass the limit of " + std::to_string(Type::MaxCount) +
                  " bits"};
  return type.withBits(static_cast<uint32_t>(bits));
}

Layout TypeTable::layoutOf(Type type) const {
  const Layout layout = target.layout(type);
  if (!layout.part)
    throw Refusal{"no register of the target can hold " + type.str(),
                  type.isScalable() ? "a scalable vector needs a target that has scalable vectors"
                                    : ""};
  return layout;
}

void TypeTable::fill(TypeFacts &entry, Type type) const {
  entry = workOut(type);
  entry.hasBooleans = !type.isVector() || target.isLegal(target.compareResult(type));
}

TypeTable::TypeFacts TypeTable::workOut(Type type) const {
  if (!type)
    return {};
  if (target.isLegal(type))
    return {type, type, Holding::Legal};
  if (type.isInt())
    return workOutInteger(type);
  // Floats are softened only where no other lane count would make them legal.
  const auto isScalableKin = [&](Type legal) {
    return legal.isScalable() && legal.element() == type.element();
  };
  if (type.isVector() && (!type.isScalable() || llvm::any_of(target.legalTypes, isScalableKin)))
    return {type};
  const Type reg = workOutInteger(type.asInt()).reg;
  return {type, reg, reg ? Holding::Softened : Holding::Impossible};
}

TypeTable::TypeFacts TypeTable::workOutInteger(Type type) const {
  for (const uint32_t bits : integerWidths)
    if (bits >= type.bits() && target.isLegal(type.withBits(bits)))
      return {type, type.withBits(bits), bits == type.bits() ? Holding::Legal : Holding::Promoted};

  // Wide lanes of a fixed vector become scalars. Those of a scalable one cannot, so each limb of
  // them gets a vector of its own.
  const uint32_t limb = type.isVector() ? widestScalableLane : widestScalar.bits();
  const bool hasLimbVectors =
      type.isScalable() && limb > 1 && type.bits() > limb && target.isLegal(type.withBits(limb));
  if (type.isVector() && !hasLimbVectors)
    return {type};
  return {type, type.withBits(limb),
          type.bits() % limb == 0 ? Holding::Expanded : Holding::Promoted};
}

} // namespace lanefit
