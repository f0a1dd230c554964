// What a target has: its tables of types and operations, its routines and its own nodes.
#include "targets/spec.h"
#include "dag/lists.h"

#include "targets/description.h"
#include "targets/feature_names.h"
#include "targets/operand_forms.h"

#include "llvm/ADT/STLExtras.h"

namespace lanefit {
namespace {

/// Whether an access is one of those that an integer scalar has unless the file says otherwise.
bool isCoreAccess(Type value, Type inMemory) {
  const uint32_t bits = inMemory.bits();
  return value.isInt() && !value.isVector() && inMemory.isInt() && bits >= 8 &&
         llvm::isPowerOf2_32(bits);
}

/// The features that an operation may depend on besides its own.
Features variantsOf(Op op) {
  const OpInfo &row = info(op);
  Features variants;
  if (row.operands.find(role::CondCode) != std::string_view::npos)
    for (size_t cond = feature::of(Cond::False); cond <= feature::of(Cond::True2); ++cond)
      variants.set(cond);
  if (row.shape == Shape::Memory)
    variants = resizingAccesses().set(feature::MaskedResize, op != Op::Load && op != Op::Store);
  if (const OperandForm *form = operandFormOf(op))
    variants.set(form->feature);
  variants[feature::MixedConversion] = row.shape == Shape::Cast && row.domain != row.from;
  variants[feature::TwoSourceShuffle] = op == Op::VectorShuffle;
  if (row.operands.find(role::Offset) != std::string_view::npos) {
    variants.set(feature::IndexedAccess);
    variants[feature::CompressedAccess] = row.operands.find(role::Mask) != std::string_view::npos;
  }
  return variants;
}

} // namespace

Features OperationRule::dispensed() const {
  return !has && aimsAtScalars ? named & dispensableFeatures() : Features();
}

TargetSpec::TargetSpec(const std::shared_ptr<const Description> &source)
    : name(source->name), model(source->model), maxAtomicBits(source->maxAtomicBits),
      minAtomicBits(source->minAtomicBits), pairAtomicBits(source->pairAtomicBits),
      logicalBooleans(source->logicalBooleans), logicalPointers(source->logicalPointers),
      strictRoutines(source->strictRoutines), calls(source->calls), source(source),
      scalarCompare(source->scalarCompare), scalarAmount(source->shiftAmount),
      fixedMasks(source->fixedMasks), scalableMasks(source->scalableMasks) {
  const auto enter = [&](Type type, size_t row) {
    size_t slot = firstSlot(type);
    while (slotTypes[slot])
      slot = (slot + 1) % slotTypes.size();
    slotTypes[slot] = type;
    slotRows[slot] = static_cast<uint16_t>(row);
  };
  // With these in the table, `isLegal` takes the same branch for all that it says yes to.
  enter(Type::chain(), NoDataRow);
  enter(Type::glue(), NoDataRow);
  for (const LegalType &legal : description().legal) {
    enter(legal.type, NoDataRow + 1 + legalTypes.size());
    legalTypes.push_back(legal.type);
  }
  tabulateTypes();
  for (const RoutineRule &rule : description().routines)
    if (const std::string &usual = rule.pattern.text();
        rule.symbol != usual && routine(usual) == rule.symbol)
      model.usualRoutineNames[rule.symbol] = usual;
  for (const OwnNode &node : description().nodes)
    model.lanewiseNodes[node.name] = node.newBits;
  for (const OperationRule &rule : description().operations)
    if (rule.named[feature::of(Op::Freeze)])
      hasFreeze = rule.has;
  tabulateOperations();
  tabulateParts();
  for (const uint32_t space : llvm::make_first_range(model.pointerBits))
    if (!model.hasWidePointers(space))
      model.addressRegisterBits = std::max(model.addressRegisterBits, addressType(space).bits());
  alignSlots();
  model.wordBytes = narrowestAccess() / 8;
  model.atomicBytes = minAtomicBits / 8;
  const uint32_t merged = std::max(model.wordBytes, model.atomicBytes);
  if (model.wordBytes > 1 && !description().hasOneThread && updatesAtomically(8 * merged))
    model.mergeBytes = merged;
}

void TargetSpec::alignSlots() {
  // Library routines take words of up to this width in slots.
  uint64_t most = std::max<uint64_t>(model.stackAlign, model.leastAlign(Type::integer(64)));
  for (const Type type : legalTypes)
    most = std::max(most, model.leastAlign(type));
  slotAlign = static_cast<uint32_t>(most);
  // Rounding an address up takes its low bits. Those of such a pointer are only had through a slot.
  if (const Type address = addressType(model.stackSpace);
      address.isPointer() && address.bits() > widestInteger.bits())
    model.stackAlign = slotAlign;
}

void TargetSpec::tabulateTypes() {
  for (const Type type : legalTypes) {
    if (type.isInt() && !contains(integerWidths, type.bits()))
      integerWidths.push_back(type.bits());
    if (type.isInt() && !type.isVector() && type.bits() > widestInteger.bits())
      widestInteger = type;
    if (type.isInt() && type.isScalable())
      widestScalableLane = std::max(widestScalableLane, type.bits());
    if (!type.isVector())
      continue;
    if (!type.isScalable() && type.lanes() >= longestFixed.lanes())
      longestFixed = type;
    const auto group = find_if(vectors, [&](auto &x) { return x.first == type.withLanes(1); });
    if (group == vectors.end())
      vectors.push_back({type.withLanes(1), {type}});
    else
      group->second.push_back(type);
  }
  llvm::sort(integerWidths);
}

llvm::ArrayRef<Type> TargetSpec::vectorsLike(Type type) const {
  for (const auto &[key, group] : vectors)
    if (key == type.withLanes(1))
      return group;
  return {};
}

Type TargetSpec::beyondIndex(Type type) const {
  const uint32_t indexBits = model.indexType.bits();
  if (!type.isVector() || indexBits >= 32)
    return {};
  // A fixed vector is counted by the register, and may pass through any of them.
  if (!type.isScalable())
    return llvm::isUIntN(indexBits, longestFixed.lanes()) ? Type() : longestFixed;
  // The rules count the lanes of up to eight joined vectors, and where lanes share bytes, the bits
  // of one that is lengthened to end on a byte.
  const uint64_t bits =
      type.bits() % 8 == 0 ? 0 : llvm::alignTo(type.lanes(), 8) * uint64_t{type.bits()};
  const uint64_t most = std::max(bits, uint64_t{8} * type.lanes()) * model.maxVScale;
  return llvm::isUIntN(indexBits, most) ? Type() : type;
}

/// Whether some nodes can change part of an integer of this width atomically.
bool TargetSpec::updatesAtomically(uint32_t bits) const {
  const Type type = layout(Type::integer(bits)).part;
  return bits <= std::min(maxAtomicBits, type.bits()) &&
         ((has(Op::AtomicLoadAnd, type) && has(Op::AtomicLoadOr, type)) ||
          has(Op::AtomicCmpSwap, type) || has(Op::AtomicCmpSwapWithSuccess, type));
}

/// The least power of two bits that can be both loaded and stored; zero if there is none.
uint32_t TargetSpec::narrowestAccess() const {
  for (Type narrow = Type::integer(8); narrow.bits() <= WidestRegister;
       narrow = Type::integer(2 * narrow.bits())) {
    const auto carries = [&](Type type) {
      const auto loads = [&](Fill fill) { return hasExtendingLoad(fill, type, narrow); };
      return type == narrow || (type.isInt() && !type.isVector() && type.bits() > narrow.bits() &&
                                hasTruncatingStore(type, narrow) &&
                                (loads(Fill::Any) || loads(Fill::Zero) || loads(Fill::Sign)));
    };
    if (any_of(legalTypes, carries))
      return narrow.bits();
  }
  return 0;
}

void TargetSpec::tabulateOperations() {
  const bool scalable = any_of(legalTypes, [](Type type) { return type.isScalable(); });
  const Features core = coreFeatures();
  std::array<std::optional<Features>, 4> required;
  for (const Features accesses = resizingAccesses();
       const OperationRule &rule : llvm::reverse(description().operations))
    if ((rule.features & accesses).any())
      accessRules.push_back(&rule);
  rows.resize(NoDataRow + 1);
  everywhere.set();
  for (const Type type : legalTypes) {
    // Here a resizing access counts only if it is had with every type in memory.
    Features row = core;
    Features dispensed;
    for (const OperationRule &rule : description().operations) {
      if (!rule.appliesTo(type))
        continue;
      dispensed |= rule.dispensed();
      if (!rule.has)
        row &= ~rule.features;
      else if (rule.memory.empty())
        row |= rule.features;
    }
    auto &least = required[type.isVector() ? 2 + type.isScalable() : type.isFloat()];
    if (!least)
      least = requiredFeatures(type, scalable);
    rows.push_back(row | (*least & ~dispensed));
    // Two registers shift twice as far as one, which the amount must be able to say.
    if (!llvm::isUIntN(shiftAmount(type).bits(), (2 * type.bits()) - 1))
      for (const Op op : {Op::ShlParts, Op::SrlParts, Op::SraParts})
        rows.back().reset(feature::of(op));
    // One constant amount is a splat, which takes a scalar as wide as the lanes.
    if (type.isScalable() && type.bits() > widestInteger.bits() &&
        !rows.back()[feature::VariableRotate])
      for (const Op op : {Op::Rotl, Op::Rotr, Op::Fshl, Op::Fshr})
        rows.back().reset(feature::of(op));
    if (logicalBooleans && type.isBool())
      rows.back() &= logicalFeatures();
    everywhere &= rows.back();
    rows[NoDataRow] |= rows.back();
  }
  for (size_t i = 0; i < OpCount; ++i)
    if (const auto op = static_cast<Op>(i); (variantsOf(op) & ~everywhere).any())
      for (const Flags form : {Flags::None, Flags::Strict, Flags::Vp})
        everywhere.reset(feature::of(op, form));
}

bool TargetSpec::hasAccess(size_t kind, Type value, Type inMemory) const {
  const uint16_t row = rowOf(value);
  if (row == IllegalRow || rows[row][kind])
    return row != IllegalRow;
  const bool core = isCoreAccess(value, inMemory);
  const auto isUsual = [&] { return core && dispensableFeatures()[kind]; };
  for (const OperationRule &rule : llvm::make_pointee_range(accessRules))
    if (rule.features[kind] && rule.appliesTo(value) &&
        (rule.has || !isUsual() || rule.dispensed()[kind]) &&
        (rule.memory.empty() || matchesAny(rule.memory, inMemory) ||
         matchesAny(rule.memory, inMemory.element())))
      return rule.has;
  return core;
}

bool TargetSpec::hasExtendingLoad(Fill extension, Type value, Type inMemory) const {
  return hasAccess(feature::extendingLoad(extension), value, inMemory);
}

bool TargetSpec::hasTruncatingStore(Type value, Type inMemory) const {
  return hasAccess(feature::TruncatingStore, value, inMemory);
}

bool TargetSpec::prefersCall(Op op, Type type) const {
  return any_of(source->preferredCalls, [&](const OperationRule &rule) {
    return rule.features[feature::of(op)] && rule.appliesTo(type);
  });
}

std::optional<std::string_view> TargetSpec::routine(std::string_view usualName) const {
  for (const RoutineRule &rule : llvm::reverse(source->routines))
    if (rule.pattern.matches(usualName)) {
      if (!rule.present)
        return std::nullopt;
      return rule.symbol.empty() ? usualName : rule.symbol;
    }
  const auto holds = [&](std::string_view part) {
    return usualName.find(part) != std::string_view::npos;
  };
  const bool isRare = holds("bitint") || holds("divmod") || usualName.starts_with("__aeabi") ||
                      (usualName.ends_with("f128") && !isLegal(Type::integer(64)));
  return isRare ? std::nullopt : std::optional(usualName);
}

uint32_t TargetSpec::convention(std::string_view symbol) const {
  for (const ConventionRule &rule : llvm::reverse(source->conventions))
    if (rule.pattern.matches(symbol))
      return rule.number;
  return 0;
}

const OwnNode *TargetSpec::ownNode(std::string_view nodeName) const {
  for (const OwnNode &node : source->nodes)
    if (node.name == nodeName)
      return &node;
  return nullptr;
}

} // namespace lanefit
