// What a target does with each type: the single steps, and the layout that they come to.
//
// The steps end, whatever the file prefers: one that grows a type lands on a legal type or on a
// power of two lanes or limbs, and all others halve it.
#include "dag/formats.h"
#include "dag/lists.h"
#include "targets/description.h"
#include "targets/spec.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/MathExtras.h"

#include <bit>
#include <tuple>

namespace lanefit {
namespace {

/// Among the legal types that fit, the first with the least key; none if none fits.
template <typename Fits, typename Key>
Type leastType(llvm::ArrayRef<Type> types, Fits fits, Key key) {
  Type best;
  for (const Type type : types)
    if (fits(type) && (!best || key(type) < key(best)))
      best = type;
  return best;
}

/// The same shape with the narrowest legal wider integer.
Type promoted(const TargetSpec &target, Type type) {
  for (const uint32_t width : target.integerWidths)
    if (width > type.bits() && target.isLegal(type.withBits(width)))
      return type.withBits(width);
  return {};
}

/// The same element with the fewest legal lanes that are more.
Type widened(const TargetSpec &target, Type type) {
  return leastType(
      target.vectorsLike(type), [&](Type t) { return t.lanes() > type.lanes(); },
      [](Type t) { return t.lanes(); });
}

/// Whether a count must grow to a power of two before it is halved. The largest cannot.
bool roundsUp(uint32_t count) {
  return !llvm::isPowerOf2_64(count) && std::bit_ceil(count) <= Type::MaxCount;
}

uint32_t halved(uint32_t count) { return std::bit_ceil(count) / 2; }

const Preference *preferenceFor(const Description &description, Type type) {
  for (const Preference &preference : llvm::reverse(description.preferences))
    if (matchesAny(preference.types, type))
      return &preference;
  return nullptr;
}

// An illegal type's part depends on its lane count only through the next power of two, so a small
// table holds the parts of all everyday types.
constexpr size_t UsualIntegers = 9;
constexpr auto UsualElements = [] {
  std::array<Type, UsualIntegers + FloatFormats.size()> elements;
  for (size_t i = 0; i < elements.size(); ++i)
    elements[i] =
        i < UsualIntegers ? Type::integer(1U << i) : FloatFormats[i - UsualIntegers].type();
  return elements;
}();
constexpr size_t UsualLaneLogs = 11;
constexpr size_t UsualShapes = 1 + (2 * UsualLaneLogs);

std::optional<size_t> usualPlace(Type type) {
  const size_t element =
      type.isFloat() ? UsualIntegers + formatIndex(type) : std::countr_zero(type.bits());
  const size_t laneLog = std::bit_width(type.lanes() - 1);
  if (element >= UsualElements.size() || UsualElements[element] != type.element() ||
      laneLog >= UsualLaneLogs)
    return std::nullopt;
  return (element * UsualShapes) + (type.isVector() ? 1 + (2 * laneLog) + type.isScalable() : 0);
}

} // namespace

std::string_view name(Action action) {
  static constexpr std::array<std::string_view, 10> Names = {
      "legal",     "promote-integer", "expand-integer", "soften-float",  "soft-promote-half",
      "scalarize", "split",           "widen",          "lower-pointer", "scalarize-scalable"};
  return Names[static_cast<size_t>(action)];
}

Step TargetSpec::step(Type type) const {
  if (isLegal(type))
    return {Action::Legal, type};
  if (type.isPointer() && !isLegal(type.element()))
    return {Action::LowerPointer, type.asInt()};
  return type.isVector() ? vectorStep(type) : scalarStep(type);
}

Step TargetSpec::scalarStep(Type type) const {
  if (type.isFloat())
    return type.bits() <= 16 ? Step{Action::SoftPromoteHalf, Type::f32()}
                             : Step{Action::SoftenFloat, type.asInt()};
  if (const Type wider = promoted(*this, type))
    return {Action::PromoteInteger, wider};
  const uint32_t limb = widestInteger.bits();
  const uint32_t whole = limb * std::bit_ceil((type.bits() + limb - 1) / limb);
  if (whole != type.bits() && whole <= Type::MaxCount)
    return {Action::PromoteInteger, Type::integer(whole)};
  return {Action::ExpandInteger, Type::integer(whole / 2)};
}

Type TargetSpec::addressType(uint32_t space) const {
  const Type pointer = model.pointer(space);
  if (isLegal(pointer))
    return pointer;
  if (isLegal(pointer.asInt()) || model.hasWidePointers(space))
    return pointer.asInt();
  if (const Type wider = promoted(*this, pointer.asInt()))
    return wider;
  const auto found = find_if(legalTypes, [&](Type type) {
    return type.isPointer() && !type.isVector() && type.bits() == pointer.bits();
  });
  return found != legalTypes.end() ? *found : pointer.asInt();
}

Step TargetSpec::vectorStep(Type type) const {
  const uint32_t lanes = type.lanes();
  if (roundsUp(lanes))
    return {Action::Widen, type.withLanes(std::bit_ceil(lanes))};
  Action first = lanes == 1 && !type.isScalable() ? Action::Scalarize : Action::PromoteInteger;
  if (const Preference *preference = preferenceFor(*source, type))
    first = preference->action;
  if (first == Action::PromoteInteger && type.isInt())
    if (const Type wider = promoted(*this, type))
      return {Action::PromoteInteger, wider};
  if (first == Action::PromoteInteger || first == Action::Widen)
    if (const Type longer = widened(*this, type))
      return {Action::Widen, longer};
  if (lanes > 1)
    return {Action::Split, type.withLanes(halved(lanes))};
  return {type.isScalable() ? Action::ScalarizeScalable : Action::Scalarize, type.element()};
}

std::string TargetSpec::reason(Type type) const {
  for (const LegalType &legal : source->legal)
    if (legal.type == type)
      return legal.where.str();
  const Step next = step(type);
  if (type.isVector() && next.action != Action::LowerPointer) {
    if (roundsUp(type.lanes()))
      return "the lane count is not a power of two";
    if (const Preference *preference = preferenceFor(*source, type))
      return preference->where.str() + " prefers " +
             std::string(lanefit::name(preference->action)) +
             (preference->action == next.action ? "" : ", but no legal type fits");
  }
  switch (next.action) {
  case Action::Legal:
    return "it carries no data";
  case Action::PromoteInteger:
    return isLegal(next.next)                      ? "the narrowest legal type with wider integers"
           : llvm::isPowerOf2_64(next.next.bits()) ? "the width is not a power of two"
                                                   : "the width is not a power of two limbs";
  case Action::ExpandInteger:
    return "wider than every legal integer";
  case Action::SoftenFloat:
    return "not a legal float: library calls work on its bits";
  case Action::SoftPromoteHalf:
    return "not a legal float: kept as bits, computed in a wider one";
  case Action::Scalarize:
    return "one fixed lane";
  case Action::Split:
    return "no legal type has wider lanes or more of them";
  case Action::Widen:
    return "the legal type with the fewest more lanes";
  case Action::LowerPointer:
    return "not a legal pointer";
  case Action::ScalarizeScalable:
    break;
  }
  return "no legal scalable type has this element";
}

/// The legal scalable integer vector that holds the lanes in the fewest and smallest parts.
Type TargetSpec::scalableCarrier(Type type) const {
  const auto key = [&](Type part) {
    return std::tuple(llvm::divideCeil(type.bits(), part.bits()),
                      llvm::divideCeil(type.lanes(), part.lanes()), part.totalBits(), part.lanes());
  };
  return leastType(
      legalTypes,
      [&](Type part) {
        return part.isScalable() && part.isInt() && (!part.isBool() || type.isBool());
      },
      key);
}

Type TargetSpec::findPart(Type type) const {
  for (Type now = type;;) {
    const Step next = step(now);
    if (next.action == Action::Legal)
      return now;
    if (next.action != Action::ScalarizeScalable)
      now = next.action == Action::SoftPromoteHalf ? now.asInt() : next.next;
    else if (!type.isInt())
      now = type = type.asInt();
    else
      return scalableCarrier(type.withLanes(std::min(std::bit_ceil(type.lanes()), Type::MaxCount)));
  }
}

void TargetSpec::tabulateParts() {
  const bool scalable = any_of(legalTypes, [](Type type) { return type.isScalable(); });
  usualParts.reserve(UsualElements.size() * UsualShapes);
  for (const Type element : UsualElements) {
    usualParts.push_back(findPart(element));
    for (size_t laneLog = 0; laneLog < UsualLaneLogs; ++laneLog) {
      for (const bool isScalable : {false, true}) {
        const Type type = Type::vector(element, 1U << laneLog, isScalable);
        const Step next = step(type);
        // A fixed vector that splits has the part of its half, which is in the table already.
        if (next.action == Action::Split && !isScalable)
          usualParts.push_back(usualParts[usualParts.size() - 2]);
        else
          usualParts.push_back(isScalable && !scalable ? Type() : findPart(type));
      }
    }
  }
}

Layout TargetSpec::layout(Type type) const {
  if (isLegal(type))
    return {type};
  const std::optional<size_t> place = usualPlace(type);
  const Type part = place ? usualParts[*place] : findPart(type);
  if (!part)
    return {};
  return {part, (type.lanes() + part.lanes() - 1) / part.lanes(),
          (type.bits() + part.bits() - 1) / part.bits()};
}

} // namespace lanefit
