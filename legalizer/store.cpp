#include "legalizer/store.h"

#include "llvm/ADT/STLExtras.h"

namespace lanefit {

Store::Store(const TargetSpec &target, const Options &options) : options(options), target(target) {
  pool.reserve(UsualMembers);
  for (const Type type : target.legalTypes) {
    if (type.isInt() && !type.isVector() && type.bits() > widestInteger.bits())
      widestInteger = type;
    if (type.isInt() && type.isScalable())
      widestScalableLane = std::max(widestScalableLane, type.bits());
    if (type.isInt() && !llvm::is_contained(integerWidths, type.bits()))
      integerWidths.push_back(type.bits());
  }
  llvm::sort(integerWidths);
}

void refuseOverBudget(const Limits &limits) {
  throw Refusal{"the result would pass the limit of " + std::to_string(limits.nodes) + " nodes",
                "raise the limit on nodes, or use narrower types"};
}

uint32_t Store::keep(llvm::ArrayRef<Val> members) {
  // Values that make no nodes still take memory.
  const Limits &limits = options.limits;
  if (pool.size() > size_t{limits.nodes} * 2 + limits.lanes)
    refuseOverBudget(limits);
  const auto id = static_cast<uint32_t>(pool.size());
  pool.append(members.begin(), members.end());
  return id;
}

uint32_t Store::keepConstant(const llvm::APInt &bits) {
  if (bits.isSignedIntN(31))
    return smallId(bits.getSExtValue());
  constants.push_back(bits);
  return static_cast<uint32_t>(constants.size() - 1) << 1;
}

llvm::APInt Store::constantBits(Val constant) const {
  if (isSmall(constant))
    return {constant.type.bits(), static_cast<uint64_t>(int64_t{smallValue(constant)}), true};
  return constants[constant.id >> 1];
}

void Store::startBlock() {
  pool.clear();
  constants.clear();
  entry = {};
  blockNumber = (blockNumber + 1) % (1U << 29);
  if (blockNumber == 0)
    made.fill({});
}

bool Store::hasScalableLanesOf(Type element) const {
  return llvm::any_of(target.legalTypes,
                      [&](Type type) { return type.isScalable() && type.element() == element; });
}

TypeFacts Store::workOutInteger(Type type) const {
  for (const uint32_t bits : integerWidths)
    if (bits >= type.bits() && target.isLegal(type.withBits(bits)))
      return {type, type.withBits(bits), bits == type.bits() ? Holding::Legal : Holding::Promoted};

  // Wide lanes of a fixed vector become scalars; those of a scalable one can only be planes.
  const uint32_t limb = type.isVector() ? widestScalableLane : widestInteger.bits();
  const bool hasPlanes =
      type.isScalable() && limb > 1 && type.bits() > limb && target.isLegal(type.withBits(limb));
  if (type.isVector() && !hasPlanes)
    return {type};
  return {type, type.withBits(limb),
          type.bits() % limb == 0 ? Holding::Expanded : Holding::Promoted};
}

[[gnu::noinline]] void Store::fill(TypeFacts &entry, Type type) const {
  entry = workOut(type);
  entry.features = type ? &target.features(type) : &NoFeatures;
  entry.hasBooleans = !type.isVector() || target.isLegal(target.compareResult(type));
}

TypeFacts Store::workOut(Type type) const {
  if (target.isLegal(type))
    return {type, type, Holding::Legal};
  if (type.isInt())
    return workOutInteger(type);
  // Floats are softened only where no other lane count would make them legal.
  if (type.isVector() && (!type.isScalable() || hasScalableLanesOf(type.element())))
    return {type};
  const Type reg = workOutInteger(type.asInt()).reg;
  return {type, reg, reg ? Holding::Softened : Holding::Impossible};
}

} // namespace lanefit
