#include "legalizer/rules/scalable/registers.h"

#include "legalizer/rules/rules.h"

namespace lanefit::scalable {
namespace {

bool isWide(Builder &b, Type chunk) { return !b.isLegal(b.carrier(chunk)); }

/// Cuts each lane into integers of `bits` bits, low first.
Vals slices(Builder &b, Val x, uint32_t bits) {
  if ((x.type.isScalable() || !x.type.isVector()) && isWide(b, x.type) &&
      b.limbType(x.type).bits() == bits)
    return b.limbs(x);
  Vals result;
  for (uint32_t first = 0; first < x.type.bits(); first += bits)
    result.push_back(b.narrow(b.srl(x, first), bits));
  return result;
}

Vals onLimbs(Builder &b, llvm::ArrayRef<Val> values, uint32_t bits, RegisterRule rule,
             Needs needs) {
  const uint32_t width = values[0].type.bits();
  llvm::SmallVector<Vals, 2> planes(ceilDiv(width, bits));
  for (const Val value : values) {
    const Vals limbs = slices(b, value, bits);
    for (size_t i = 0; i < planes.size(); ++i)
      planes[i].push_back(limbs[i]);
  }
  for (Vals &plane : planes)
    plane = onRegisters(b, plane, rule, needs);

  Vals results;
  for (size_t i = 0; i < planes[0].size(); ++i) {
    Vals limbs;
    for (const Vals &plane : planes)
      limbs.push_back(plane[i]);
    results.push_back(b.fromFields(width, limbs));
  }
  return results;
}

/// The register for integer lanes that need addresses.
Type addressable(Builder &b, Type chunk) {
  if (chunk.bits() % 8 == 0)
    return chunk;
  const Type bytes = chunk.withBits(8);
  if (b.holding(bytes) == Holding::Impossible)
    b.refuse("the lanes of " + chunk.str() + " must go through memory, and no legal integer " +
             "vector has as many, so it needs a loop");
  return b.carrier(bytes);
}

Vals onCarriers(Builder &b, llvm::ArrayRef<Val> values, Type other, RegisterRule rule,
                Needs needs) {
  const Type type = values[0].type;
  Type from = b.isLegal(type) ? type : b.carrier(values[0]);
  Type to = other == type ? from : b.carrier(other);
  if (needs.memory || from.isBool() != to.isBool()) {
    from = addressable(b, from);
    to = addressable(b, to);
  }
  // Moving lanes keeps a fill that all the values have.
  const bool keepsFill =
      needs.keepsFill && !b.isLegal(type) && none_of(values, [&](Val x) { return isUndef(b, x); });
  const Fill fill = keepsFill ? commonFill(b, values) : Fill::Any;
  Vals registers;
  for (const Val value : values)
    registers.push_back(b.resize(value, from.bits(), fill));
  Vals results = rule(registers, to);
  // A result may be wider than its operands, and the fill reaches only to their width.
  for (Val &x : results)
    if (x.type.bits() > type.bits())
      x = b.narrow(b.narrow(x, std::min(x.type.bits(), from.bits())), type.bits(), fill);
  return results;
}

} // namespace

Vals onRegisters(Builder &b, llvm::ArrayRef<Val> values, RegisterRule rule, Needs needs) {
  const Type type = values[0].type;
  const Type other = needs.lanes != 0 ? type.withLanes(needs.lanes) : type;
  if (b.isLegal(type) && b.isLegal(other) && !(needs.memory && type.bits() % 8 != 0))
    return rule(values, other);
  if (!type.isInt() && b.holding(type.asInt()) == Holding::Impossible)
    b.refuse("no integer register has the lanes of " + type.str());
  if (!type.isInt()) {
    const auto retyped = [&](Vals all, Type element) {
      for (Val &x : all)
        x = b.bitcast(x, x.type.withElement(element));
      return all;
    };
    return retyped(onRegisters(b, retyped(Vals(values), type.asInt()), rule, needs), type);
  }

  uint32_t limbBits = type.bits();
  for (const Type chunk : {type, other})
    if (isWide(b, chunk))
      limbBits = std::min(limbBits, b.limbType(chunk).bits());
  if (limbBits < type.bits())
    return onLimbs(b, values, limbBits, rule, needs);
  return onCarriers(b, values, other, rule, needs);
}

Type registerType(Builder &b, Type chunk) {
  if (b.isLegal(chunk))
    return chunk;
  const Type bits = chunk.asInt();
  return isWide(b, bits) ? b.limbType(bits) : b.carrier(bits);
}

bool isBare(Builder &b, Type chunk) {
  return chunk.bits() < (chunk.isScalable() ? 2 : 8) &&
         b.holding(chunk.withBits(8)) == Holding::Impossible;
}

uint32_t workingLanes(Builder &b, Val x) {
  const uint32_t lanes = std::min(b.chunkLanes(x), b.chunkLanes(x.type));
  // A mask must be able to become integers, should it have to go through memory.
  return isBare(b, x.type.withLanes(lanes)) ? b.chunkLanes(x.type.withBits(8)) : lanes;
}

Type counters(Builder &b, Type vector) {
  const Type least = vector.withBits(countingBits(b, vector));
  return vector.withBits(std::max(least.bits(), b.findLayout(least).part.bits()));
}

} // namespace lanefit::scalable
