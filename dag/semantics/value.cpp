#include "dag/semantics/value.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/SmallString.h"
#include "llvm/ADT/StringExtras.h"

#include <algorithm>

namespace lanefit::eval {
namespace {

std::string hexDigits(const Lane &lane) {
  std::string digits;
  for (unsigned first = 0; first < lane.width(); first += 4) {
    const Lane digit = lane.slice(first, std::min(4U, lane.width() - first));
    digits += digit.known().surely()
                  ? llvm::hexdigit(digit.bits.number().getZExtValue(), /*LowerCase=*/true)
                  : '?';
  }
  std::reverse(digits.begin(), digits.end());
  return "0x" + digits;
}

std::string decimalFloat(const APFloat &value) {
  if (value.isInfinity())
    return value.isNegative() ? "-inf" : "inf";
  llvm::SmallString<32> text;
  value.toString(text);
  return text.str().lower();
}

void placeBits(Lane &whole, const Lane &part, unsigned first) {
  whole.bits.insert(part.bits, first);
  whole.vague.insert(part.vague, first);
  whole.poison = whole.poison || part.poison;
}

void spreadPoison(Lane &lane) {
  if (lane.poison.maybe())
    lane.vague = lane.vague | Bits::spread(lane.poison, lane.width());
}

} // namespace

void Lane::insert(const Lane &part, unsigned first) {
  placeBits(*this, part, first);
  spreadPoison(*this);
}

Lane joinLanes(ArrayRef<Lane> lanes, bool bigEndian) {
  if (lanes.size() == 1)
    return lanes[0];
  const unsigned width = lanes[0].width();
  assert(uint64_t{width} * lanes.size() <= UINT32_MAX && "Program::fitsInMemory rules this out");
  Lane whole(Bits::of(width * lanes.size(), 0));
  for (size_t i = 0; i < lanes.size(); ++i)
    placeBits(whole, lanes[i], width * (bigEndian ? lanes.size() - 1 - i : i));
  spreadPoison(whole);
  return whole;
}

void reinterpret(ArrayRef<Lane> lanes, unsigned width, bool bigEndian, Lanes &out) {
  const uint64_t from = lanes[0].width();
  if (from == width) {
    out.append(lanes.begin(), lanes.end());
    return;
  }
  // Positions count along the lanes, so on a big-endian target from the top of each.
  const Lane *source = lanes.begin();
  uint64_t within = 0;
  const auto take = [&](uint64_t count) {
    Lane part = source->slice(bigEndian ? from - within - count : within, count);
    within += count;
    if (within == from) {
      ++source;
      within = 0;
    }
    return part;
  };
  while (source != lanes.end()) {
    if (from - within >= width) {
      out.push_back(take(width));
      continue;
    }
    Lane &lane = out.emplace_back(Bits::of(width, 0));
    for (uint64_t done = 0; done < width;) {
      const uint64_t count = std::min(from - within, width - done);
      placeBits(lane, take(count), bigEndian ? width - done - count : done);
      done += count;
    }
    spreadPoison(lane);
  }
}

Lane pick(ArrayRef<Lane> lanes, const Bits &position) {
  if (position.isNumber())
    return lanes[position.number().getLimitedValue(lanes.size() - 1)];
  Lane lane = lanes.back();
  for (size_t i = lanes.size() - 1; i-- > 0;)
    lane = ite(position.is(i), lanes[i], lane);
  return lane;
}

void replace(llvm::MutableArrayRef<Lane> lanes, const Bits &position, const Lane &lane, Flag when) {
  const size_t first = position.isNumber() ? position.number().getLimitedValue(lanes.size()) : 0;
  const size_t end = position.isNumber() ? std::min(first + 1, lanes.size()) : lanes.size();
  for (size_t i = first; i < end; ++i)
    lanes[i] = ite(when && position.is(i), lane, lanes[i]);
}

Match match(const Lane &before, const Lane &after) {
  const Flag sameBits = before.bits == after.bits;
  const Flag settled = before.poison || (sameBits && after.known());
  if (settled.surely())
    return {};
  const Bits open = sameBits.surely() ? after.vague : (before.bits ^ after.bits) | after.vague;
  const Flag allowed = open.isSubsetOf(before.vague);
  return {!settled && !allowed, !settled && allowed && !after.known()};
}

Lane inByteOrder(Lane lane, Type type, bool bigEndian) {
  return bigEndian && isPair(type) ? joinLanes({lane.slice(64, 64), lane.low(64)}, false)
                                   : std::move(lane);
}

std::string format(const Lane &lane, Type type, bool bigEndian) {
  if (lane.poison.surely())
    return "poison";
  if (lane.vague.isOnes().surely())
    return "undef";
  if (lane.known().never())
    return hexDigits(lane);
  const APInt bits = inByteOrder(lane.bits.number(), type, bigEndian);
  if (type.isFloat()) {
    const APFloat value = asFloat(bits, type);
    // The digits of a pair could leave out its tail.
    const bool hasTail = isPair(type) && !bits.extractBits(63, 64).isZero();
    return value.isNaN() || hasTail ? hexDigits(lane) : decimalFloat(value);
  }
  if (lane.width() == 1)
    return bits.isOne() ? "1" : "0";
  constexpr unsigned WidestDecimal = 20;
  return bits.isSignedIntN(WidestDecimal) ? std::to_string(bits.getSExtValue()) : hexDigits(lane);
}

std::string format(const Datum &datum, bool bigEndian, size_t mostLanes) {
  SmallVector<std::string> texts;
  for (const Lane &lane : ArrayRef<Lane>(datum.lanes).take_front(mostLanes))
    texts.push_back(format(lane, datum.type, bigEndian));
  if (datum.lanes.size() > mostLanes)
    texts.emplace_back("...");
  const std::string joined = llvm::join(texts, ", ");
  return datum.type.isVector() ? "<" + joined + ">" : joined;
}

std::string formatAddress(uint64_t address) {
  return "0x" + llvm::utohexstr(address, /*LowerCase=*/true);
}

std::string formatAddress(const Bits &address) {
  return formatAddress(address.number().getZExtValue());
}

} // namespace lanefit::eval
