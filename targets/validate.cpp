// The descriptions that read well but cannot work.
#include "dag/formats.h"
#include "targets/description.h"
#include "targets/feature_names.h"

#include "llvm/ADT/STLExtras.h"

#include <bit>

namespace lanefit {
namespace {

constexpr uint32_t MostLegalLanes = 65536;

template <typename Test>
bool anyLegal(const Description &description, Test test) {
  return llvm::any_of(description.legal, [&](const LegalType &legal) { return test(legal.type); });
}

bool isListed(const Description &description, Type type) {
  return anyLegal(description, [&](Type legal) { return legal == type; });
}

/// Whether one legal scalar can hold a lane of a vector.
bool lanesFit(const Description &description, Type vector) {
  if (!vector.isInt())
    return isListed(description, vector.element());
  return anyLegal(description, [&](Type scalar) {
    return scalar.isInt() && !scalar.isVector() && scalar.bits() >= vector.bits();
  });
}

/// Whether a vector can be built and taken apart, at worst after a bitcast.
bool lanesReachable(const Description &description, Type vector) {
  return lanesFit(description, vector) || anyLegal(description, [&](Type other) {
           return other.isInt() && other.bits() >= 8 && other.totalBits() == vector.totalBits() &&
                  other.isScalable() == vector.isScalable() && lanesFit(description, other);
         });
}

llvm::Error checkLegalType(const Description &description, const LegalType &legal) {
  const Type type = legal.type;
  const uint32_t bits = type.bits();
  const auto refuse = [&](const std::string &why) {
    return legal.where.error(type.str() + " cannot be legal: " + why);
  };
  if (type.isInt() && bits != 1 && (bits % 8 != 0 || bits > TargetSpec::WidestRegister))
    return refuse("a legal integer has one bit, or whole bytes up to " +
                  std::to_string(TargetSpec::WidestRegister) + " bits");
  if (type.isScalable() && !type.isFloat() && !llvm::isPowerOf2_64(bits))
    return refuse("the lanes of a legal scalable vector are a power of two wide");
  if (isPair(type))
    return refuse("it is a pair of doubles, which no register holds");
  if (type.lanes() > MostLegalLanes)
    return refuse("a legal vector has at most " + std::to_string(MostLegalLanes) + " lanes");
  if (type.isScalable() && !llvm::isPowerOf2_64(type.lanes()))
    return refuse("the lane count of a legal scalable vector is a power of two");
  if (type.isPointer() && description.model.hasWidePointers(type.addressSpace()))
    return refuse("a pointer that is more than an address is held in integers");
  if (type.isPointer() && !isListed(description, type.element()))
    return refuse(type.element().str() + " is not");
  if (type.isVector() && !lanesReachable(description, type))
    return refuse(
        "no legal scalar holds its lanes, nor those of a legal integer vector of its size");
  if (type.isScalable() && !anyLegal(description, [](Type other) {
        return other.isScalable() && other.isInt() && !other.isBool();
      }))
    return refuse("scalable vectors need one of integers among them, for indices and lengths");
  return llvm::Error::success();
}

llvm::Error checkScalar(const Description &description, std::string_view pointer, Type type,
                        uint32_t leastBits, const std::string &use) {
  if (type.isInt() && !type.isVector() && type.bits() >= leastBits && isListed(description, type))
    return llvm::Error::success();
  std::string choices;
  for (const LegalType &legal : description.legal)
    if (legal.type.isInt() && !legal.type.isVector() && legal.type.bits() >= leastBits)
      choices += (choices.empty() ? "" : ", ") + legal.type.str();
  return description.where(pointer).error(use + " cannot be " + type.str() +
                                          "; the legal integers for that are " + choices);
}

llvm::Error checkPointers(const Description &description) {
  const DataModel &model = description.model;
  if (model.hasWidePointers(model.stackSpace))
    return description.where("/pointerBits/" + std::to_string(model.stackSpace))
        .error("the stack needs addresses of at most 64 bits, or as wide as those of space 0");
  for (const auto &[space, bits] : model.pointerBits) {
    const auto holds = [bits = bits](Type type) {
      return !type.isVector() &&
             (type.isInt() ? type.bits() >= bits : type.isPointer() && type.bits() == bits);
    };
    if (!model.hasWidePointers(space) && !anyLegal(description, holds))
      return description.where("/legal").error(
          "no legal type holds an address of " + std::to_string(bits) +
          R"( bits; give the width of addresses as in "pointerBits": {"0": 32})");
  }
  return llvm::Error::success();
}

llvm::Error checkAtomics(const Description &description) {
  if (description.minAtomicBits > std::max(8U, description.maxAtomicBits))
    return description.where("/minAtomicBits").error("the narrowest atomic is above the widest");
  if (description.pairAtomicBits == 0)
    return llvm::Error::success();
  return checkScalar(description, "/pairAtomicBits",
                     Type::integer(std::max(1U, description.pairAtomicBits / 2)), 8,
                     "half of a pair");
}

llvm::Error checkConditions(const TargetSpec &spec, Type type) {
  using enum Cond;
  // Swapping the operands and inverting the result give the rest of each family.
  for (const auto &family : {std::array{EQ, NE, EQ, NE}, {LT, LE, GT, GE}, {ULT, ULE, UGT, UGE}}) {
    if (llvm::any_of(family, [&](Cond cond) { return spec.hasCondition(cond, type); }))
      continue;
    for (const OperationRule &rule : llvm::reverse(spec.description().operations))
      if (rule.appliesTo(type) &&
          llvm::any_of(family, [&](Cond cond) { return rule.features[feature::of(cond)]; }))
        return rule.where.error(type.str() + " needs " + std::string(name(family[0])) +
                                ", or its inverse or mirror image");
  }
  return llvm::Error::success();
}

/// A rule that spells out an operation which no target can lack there would mislead its author.
llvm::Error checkLacking(const TargetSpec &spec, const OperationRule &rule) {
  const bool scalable = llvm::any_of(spec.legalTypes, [](Type type) { return type.isScalable(); });
  Features futile;
  bool first = true;
  for (const Type type : spec.legalTypes)
    if (rule.appliesTo(type) && (first || futile.any()))
      futile =
          (std::exchange(first, false) ? rule.named : futile) & requiredFeatures(type, scalable);
  futile &= ~rule.dispensed().set(feature::of(Op::Freeze));
  if (futile.any())
    for (const FeatureName &named : featureNames())
      if (futile[named.feature])
        return rule.where.error("no target can lack '" + std::string(named.name) +
                                "' on these types");
  return llvm::Error::success();
}

} // namespace

llvm::Error checkTypes(const Description &description) {
  if (!anyLegal(description, [](Type t) { return t.isInt() && !t.isVector() && t.bits() >= 8; }))
    return description.where("/legal").error(
        "no integer of 8 bits or more is legal, so expanding would never end");
  for (const LegalType &legal : description.legal)
    if (llvm::Error error = checkLegalType(description, legal))
      return error;
  const DataModel &model = description.model;
  if (llvm::Error error = checkPointers(description))
    return error;
  if (llvm::Error error = checkAtomics(description))
    return error;
  if (description.logicalBooleans &&
      (!description.scalarCompare.isBool() ||
       anyLegal(description, [](Type type) { return type.isScalable(); })))
    return description.where("/booleans/i1")
        .error("logical booleans need scalar comparisons that give i1, and no scalable vectors");
  if (model.minVScale > model.maxVScale)
    return description.where("/vscale/max").error("the greatest vscale is below the least");
  const bool shiftsFar = anyLegal(description, [](Type t) { return t.isInt() && t.bits() > 256; });
  if (description.shiftAmount)
    if (llvm::Error error = checkScalar(description, "/shiftAmount", description.shiftAmount,
                                        shiftsFar ? 16 : 8, "a shift amount"))
      return error;
  if (llvm::Error error = checkScalar(description, "/index", model.indexType, 8, "an index"))
    return error;
  return checkScalar(description, "/compareResult/scalar", description.scalarCompare, 1,
                     "the result of a comparison");
}

llvm::Error checkOperations(const TargetSpec &spec) {
  // The word around a byte is found by clearing the low bits of its address.
  if (spec.model.wordBytes == 0)
    return spec.description()
        .where("/operations")
        .error("no load and store of a power of two bytes is left, so a single byte cannot be "
               "reached");
  for (const OperationRule &rule : spec.description().operations)
    if (!rule.has && rule.named.any())
      if (llvm::Error error = checkLacking(spec, rule))
        return error;
  for (const Type type : spec.legalTypes)
    if (spec.logicalBooleans && type.isInt() && !type.isVector() && !spec.has(Op::Select, type))
      return spec.description()
          .where("/booleans/i1")
          .error("logical booleans need 'select' on " + type.str() +
                 ", since nothing else turns one into a number");
  for (const Type type : spec.legalTypes)
    if (!type.isVector() && !type.isFloat() && !(type.isBool() && spec.logicalBooleans))
      if (llvm::Error error = checkConditions(spec, type))
        return error;
  return llvm::Error::success();
}

} // namespace lanefit
