#include "dag/check/sampler.h"

#include "dag/semantics/float_unit.h"

#include <algorithm>
#include <array>

namespace lanefit::eval {
namespace {

/// `significand` scaled so that its top bit stands for two to the `exponent`.
APInt makeFloat(Type type, bool negative, APInt significand, int exponent) {
  significand.setSignBit();
  APFloat value(APFloat::IEEEquad());
  value.convertFromAPInt(significand, /*IsSigned=*/false, APFloat::rmTowardZero);
  value = scalbn(value, exponent + 1 - static_cast<int>(significand.getBitWidth()),
                 APFloat::rmTowardZero);
  return floatBits(negative ? -value : value, type, APFloat::rmTowardZero);
}

APInt wholeFloat(Type type, int64_t whole) {
  return floatBits(signedNumber(64, whole), /*isSigned=*/true, type, APFloat::rmTowardZero);
}

APInt resize(const APInt &value, unsigned width, bool isSigned) {
  return isSigned ? value.sextOrTrunc(width) : value.zextOrTrunc(width);
}

APInt extended(const APInt &bits, const Hint &hint) {
  if (hint.assertedBits == 0 || hint.assertedBits >= bits.getBitWidth())
    return bits;
  return resize(bits.trunc(hint.assertedBits), bits.getBitWidth(), hint.fill == Fill::Sign);
}

} // namespace

Sampler::Sampler(uint64_t seed, Style style, uint32_t vscale, ArrayRef<APInt> constants)
    : random(seed), style(style), vscale(vscale), constants(constants), aliasing(random.oneIn(3)),
      farOffsets(random.oneIn(5)) {}

void Sampler::fill(Type type, size_t count, const Hint &hint, Lanes &out) {
  if (hint.use == Use::Poison) {
    for (size_t i = 0; i < count; ++i)
      out.emplace_back(number(1, poisonsLane() ? 1 : 0));
    return;
  }
  const unsigned width = type.bits();
  if (hint.count != 0) {
    for (size_t i = 0; i < count; ++i)
      out.emplace_back(number(width, hint.least) + position(width, hint.count - 1));
    return;
  }
  const Type readAs = hint.element.isData() ? hint.element : type.element();
  const size_t first = out.size();
  const bool grouped = count > 1 && readAs.bits() > width && readAs.bits() % width == 0;
  const size_t period = grouped ? readAs.bits() / width : 1;
  if (style == Style::Spike && count > 1 && !grouped && hint.use <= Use::Boolean &&
      hint.use != Use::Position && hint.assertedBits == 0)
    return spiked(type, count, out);
  if (type.isBool() && count > 1 && style == Style::Full)
    return out.append(count, Lane(APInt(1, 1)));
  if (type.isBool() && count > 1 && style < Style::Zeros && random.oneIn(2))
    return mask(count, out);
  const bool alike = style == Style::Uniform;
  while (out.size() < first + count) {
    if (alike && out.size() >= first + period)
      out.push_back(Lane(out[out.size() - period]));
    else if (grouped)
      reinterpret(Lane(element(readAs, hint)), width, bigEndian, out);
    else
      out.emplace_back(extended(lane(width, readAs, hint), hint));
  }
  out.truncate(first + count);
}

/// The first vector has the spike, and each later one may, so that two can differ in that lane.
void Sampler::spiked(Type type, size_t count, Lanes &out) {
  const bool stands = !std::exchange(hasSpiked, true) || random.oneIn(2);
  for (size_t i = 0; i < count; ++i) {
    const bool isHigh = (variant % 2 == 1) != (stands && i == variant / 2 % count);
    out.emplace_back(type.isFloat() ? inByteOrder(wholeFloat(type, isHigh ? 2 : 1), type, bigEndian)
                                    : signedNumber(type.bits(), isHigh ? -1 : 0));
  }
}

/// One of the graphs' constants, by preference of this width.
std::optional<APInt> Sampler::constant(unsigned width) {
  if (constants.empty())
    return std::nullopt;
  const APInt *chosen = &constants[random.below(constants.size())];
  for (int tries = 0; tries < 3 && chosen->getBitWidth() != width; ++tries)
    chosen = &constants[random.below(constants.size())];
  return chosen->sextOrTrunc(width);
}

/// A run of one value and then of the other, perhaps with a few lanes flipped.
void Sampler::mask(size_t count, Lanes &out) {
  const uint64_t turn = position(64, count).getZExtValue();
  const bool first = !random.oneIn(3);
  const bool speckled = random.oneIn(2);
  for (size_t i = 0; i < count; ++i)
    out.emplace_back(number(1, ((i < turn) == first) != (speckled && random.oneIn(8)) ? 1 : 0));
}

/// A lane that is a stretch of one element, or holds several.
APInt Sampler::lane(unsigned width, Type readAs, const Hint &hint) {
  if (readAs.bits() == width)
    return element(readAs, hint);
  if (readAs.bits() > width)
    return element(readAs, hint).lshr(std::min(hint.firstBit, readAs.bits())).trunc(width);
  APInt bits(width, 0);
  for (unsigned first = 0; first < width; first += readAs.bits())
    bits.insertBits(element(readAs, hint).zextOrTrunc(std::min(readAs.bits(), width - first)),
                    first);
  return bits;
}

APInt Sampler::element(Type type, const Hint &hint) {
  const unsigned width = type.bits();
  if (style == Style::Zeros || style == Style::Ones)
    return signedNumber(width, style == Style::Ones ? -1 : 0);
  if (type.isFloat())
    return floating(type, hint);
  const uint64_t bound = uint64_t{hint.bound} * (hint.scalable ? vscale : 1);
  switch (hint.use) {
  case Use::Address:
  case Use::Offset:
    return address(width, hint);
  case Use::Length:
    return style == Style::Full ? number(width, bound) : position(width, bound);
  case Use::Position:
    return random.oneIn(16) ? integer(width, hint) : position(width, bound - 1);
  case Use::Boolean:
    return hint.fill == Fill::Any ? random.bits(width)
                                  : resize(random.bits(1), width, hint.fill == Fill::Sign);
  case Use::Divisor: {
    APInt divisor = integer(width, hint);
    return divisor.isZero() ? number(width, 1) : divisor;
  }
  case Use::Data:
  case Use::Poison:
    break;
  }
  return integer(width, hint);
}

/// A number from zero to `last`, often an end or beside a power of two, where parts meet.
APInt Sampler::position(unsigned width, uint64_t last) {
  uint64_t chosen = random.below(last + 1);
  if (random.oneIn(4)) {
    chosen = random.oneIn(3) ? 0 : last;
  } else if (random.oneIn(3)) {
    const uint64_t power = uint64_t{1} << random.below(APInt(64, last).getActiveBits());
    chosen = std::min(last, power - 1 + random.below(3));
  }
  return number(width, chosen);
}

/// Addresses are aligned no better than they must be, so that an overstated alignment shows.
APInt Sampler::address(unsigned width, const Hint &hint) {
  const uint64_t align = uint64_t{1} << hint.alignLog2;
  const uint64_t residue = hint.residue & (align - 1);
  if (hint.use == Use::Offset && farOffsets && random.oneIn(2))
    return (edgeInteger(width, hint) & -number(width, align)) + number(width, residue);
  if (hint.use == Use::Offset) {
    const int64_t reach = random.oneIn(2) ? 4 : 40;
    const uint64_t steps = random.between(random.oneIn(3) ? -reach : 0, reach);
    return signedNumber(width, static_cast<int64_t>(steps * align + residue));
  }
  const unsigned regionLog2 = std::clamp(width, 16U, 32U) - 8;
  const uint64_t region = aliasing ? 1 : 1 + regions++ % 31;
  const uint64_t steps = random.below(aliasing ? std::max<uint64_t>(3, 32 / align) : 8);
  const uint64_t high = aliasing ? 0 : random.below(4) << 32;
  return number(width, high + (region << regionLog2 & ~(align - 1)) + steps * align + residue);
}

APInt Sampler::integer(unsigned width, const Hint &hint) {
  if (style == Style::Noise || style == Style::Full || width == 1)
    return random.bits(width);
  if (style == Style::Corners)
    return corner(Type::integer(width));
  if (style == Style::Constants && !random.oneIn(4))
    if (std::optional<APInt> known = constant(width))
      return *known;
  if (style == Style::Small)
    return signedNumber(width, random.between(random.oneIn(4) ? -8 : 0, 20));
  if (style == Style::Sparse)
    return sparseInteger(width);
  if (style == Style::Units)
    return signedNumber(width, random.between(-1, 2));
  APInt value = edgeInteger(width, hint);
  if (recent.size() < 8)
    recent.push_back(value);
  else
    recent[random.below(recent.size())] = value;
  return value;
}

/// Each variant walks through the corners from its own start, in its own stride. So two draws meet
/// in every pair of corners, unless they are a multiple of `CornerCount` apart.
APInt Sampler::corner(Type type) {
  const uint64_t start = variant + variant / CornerCount;
  const uint64_t which = (start + (variant + 1) * corners++) % CornerCount;
  const bool negative = which % 2 == 1;
  if (type.isFloat())
    return (which < 2   ? APFloat::getZero(semantics(type), negative)
            : which < 4 ? APFloat::getInf(semantics(type), negative)
                        : APFloat::getQNaN(semantics(type)))
        .bitcastToAPInt();
  if (which < 3)
    return signedNumber(type.bits(), static_cast<int64_t>(which) - 1);
  return negative ? APInt::getSignedMinValue(type.bits()) : APInt::getSignedMaxValue(type.bits());
}

APInt Sampler::sparseInteger(unsigned width) {
  const unsigned limb = width > 32 ? 32 : 8;
  APInt bits = random.bits(width);
  for (unsigned first = 0; first < width; first += limb)
    if (!random.oneIn(4))
      bits.insertBits(signedNumber(std::min(limb, width - first), random.between(-1, 1)), first);
  return bits;
}

/// Two of these multiply to one bit more than the type holds, and a tiny third breaks the tie.
APInt Sampler::sparseFloat(Type type) {
  const auto digits = static_cast<int>(precision(type));
  const int least = std::min(floatFormat(type).leastExponent() - digits + 1, -digits);
  const bool negative = random.oneIn(2);
  const auto exponent =
      static_cast<int>(random.oneIn(3) ? random.between(std::max(least, -12 * digits), -digits)
                                       : random.between(0, 6));
  return makeFloat(type, negative, random.bits(digits / 2 + 1) | 1, exponent);
}

/// Bits that are at or beside a tie when only the top `kept` of them stay.
APInt Sampler::nearMidpoint(unsigned width, unsigned kept) {
  APInt bits = random.oneIn(4) ? APInt::getAllOnes(width) : random.bits(width);
  if (kept >= width)
    return bits;
  bits.setSignBit();
  bits.clearLowBits(width - kept);
  bits.setBit(width - kept - 1);
  return bits + signedNumber(width, random.between(-1, 1));
}

APInt Sampler::edgeInteger(unsigned width, const Hint &hint) {
  if (hint.roundedTo && random.oneIn(3)) {
    const unsigned used = random.oneIn(2) ? width : 1 + random.below(width);
    const APInt bits = nearMidpoint(used, precision(hint.roundedTo)).zextOrTrunc(width);
    return random.oneIn(4) ? -bits : bits;
  }
  APInt nudge = signedNumber(width, random.oneIn(2) ? 0 : random.between(-1, 1));
  switch (random.below(12)) {
  case 0:
    return nudge;
  case 1:
    return nudge - 1;
  case 2:
    return APInt::getSignedMinValue(width) + nudge;
  case 3:
    return APInt::getSignedMaxValue(width) + nudge;
  case 4:
    return APInt::getOneBitSet(width, random.below(width)) + nudge;
  case 5:
    return APInt::getHighBitsSet(width, random.below(width)) + nudge;
  case 6:
    return random.bits(width).ashr(random.below(width));
  case 7:
    return signedNumber(width, random.between(-4, 70));
  case 8:
    if (const std::optional<APInt> known = constant(width))
      return *known + nudge;
    [[fallthrough]];
  case 9:
  case 10:
    if (!recent.empty()) {
      // Flipping one bit leaves the other limbs equal.
      APInt seen = recent[random.below(recent.size())].sextOrTrunc(width);
      if (random.oneIn(3))
        seen.flipBit(random.below(width));
      return seen;
    }
    [[fallthrough]];
  default:
    return random.bits(width);
  }
}

/// Neighbours often share a head, so that their tails decide between them. A tail may lie far below
/// its head, but not below a head so large that the interpreter could not convert the pair.
APInt Sampler::pair(const Hint &hint) {
  if (!lastHead || !random.oneIn(4))
    lastHead = floating(Type::f64(), hint);
  const APFloat head = asFloat(*lastHead, Type::f64());
  APInt bits = lastHead->zext(128);
  if (head.isNormal() && random.oneIn(2)) {
    const auto gap = static_cast<int>(ilogb(head) < 100 && random.oneIn(2) ? random.below(200) : 0);
    bits.insertBits(
        makeFloat(Type::f64(), random.oneIn(2), random.bits(53), ilogb(head) - 56 - gap), 64);
  }
  return bits;
}

APInt Sampler::floating(Type type, const Hint &hint) {
  if (isPair(type))
    return inByteOrder(pair(hint), type, bigEndian);
  APInt bits;
  // Other bits could make an `f80` that no operation gives.
  const std::optional<APInt> known =
      style == Style::Constants && !random.oneIn(4) ? constant(type.bits()) : std::nullopt;
  if (known && floatBits(asFloat(*known, type), type) == *known &&
      !Float(*known, type).isNaN().surely()) {
    bits = *known;
  } else if (style == Style::Small) {
    bits = wholeFloat(type, random.between(-4, 7));
  } else if (style == Style::Units) {
    const int64_t size = random.oneIn(8) ? random.between(2, 3) : 1;
    bits = wholeFloat(type, random.oneIn(2) ? size : -size);
  } else if (style == Style::Sparse) {
    bits = sparseFloat(type);
  } else if (style == Style::Corners && floatFormat(type).semantics != nullptr) {
    bits = corner(type);
  } else if (style == Style::Noise || style == Style::Full) {
    const bool negative = random.oneIn(3);
    const auto exponent = static_cast<int>(random.between(-3, 7));
    bits = makeFloat(type, negative, random.bits(precision(type)), exponent);
  } else {
    bits = edgeFloat(type, hint);
  }
  const bool excluded =
      hint.excludedClasses != 0 && Float(bits, type).isIn(hint.excludedClasses).surely();
  return excluded ? wholeFloat(type, 1) : bits;
}

APInt Sampler::edgeFloat(Type type, const Hint &hint) {
  // Such a format is so small that all its numbers are drawn, and the ends of each sign most often.
  if (floatFormat(type).semantics == nullptr)
    return random.oneIn(2) ? random.bits(type.bits())
                           : random.bits(type.bits()).getHiBits(1).shl(type.bits() - 1) +
                                 signedNumber(type.bits(), random.between(-1, 1));
  const llvm::fltSemantics &format = semantics(type);
  const unsigned digits = precision(type);
  const bool negative = random.oneIn(2);
  const Type narrow = hint.roundedTo && !random.oneIn(4) ? hint.roundedTo : type;
  const int least = floatFormat(narrow).leastExponent();
  const int most = floatFormat(narrow).greatestExponent();
  const auto scaled = [&](const APInt &significand, int64_t low, int64_t high) {
    return makeFloat(type, negative, significand, static_cast<int>(random.between(low, high)));
  };
  if (narrow != type && random.oneIn(2))
    return scaled(nearMidpoint(digits, precision(narrow)), -8, 8);

  switch (random.below(14)) {
  case 0:
    return APFloat::getZero(format, negative).bitcastToAPInt();
  case 1:
    return APFloat::getInf(format, negative).bitcastToAPInt();
  case 2: {
    const APInt payload = random.bits(random.oneIn(2) ? 1 : digits - 2);
    return (random.oneIn(3) ? APFloat::getSNaN(format, negative, &payload)
                            : APFloat::getQNaN(format, negative, &payload))
        .bitcastToAPInt();
  }
  case 3:
    return (random.oneIn(2) ? APFloat::getLargest(format, negative)
                            : APFloat::getSmallest(format, negative))
        .bitcastToAPInt();
  case 4: // Denormals and their neighbours.
    return scaled(nearMidpoint(digits, random.below(precision(narrow))),
                  least - static_cast<int>(precision(narrow)), least);
  case 5:
    return scaled(nearMidpoint(digits, precision(narrow)), most - 1, most);
  case 6: { // Where conversions to integers overflow.
    static constexpr std::array Widths{0, 1, 7, 8, 15, 16, 31, 32, 63, 64, 127, 128};
    const int exponent = Widths[random.below(Widths.size())];
    return random.oneIn(2) ? scaled(APInt(1, 1), exponent, exponent)
                           : scaled(APInt::getAllOnes(digits), exponent - 1, exponent - 1);
  }
  case 7: { // Halfway between whole numbers.
    const auto exponent = random.between(-1, 4);
    return scaled(nearMidpoint(digits, exponent + 1), exponent, exponent);
  }
  case 8: // Products of these are often ties.
    return scaled(random.bits(digits / 2 + 1), -2, 2);
  case 9:
    return wholeFloat(type, random.between(-2, 3));
  case 10:
    return scaled(random.bits(digits), least, most);
  case 11:
    return scaled(random.bits(digits), -30, 130);
  default:
    return scaled(random.bits(digits), -12, 12);
  }
}

} // namespace lanefit::eval
