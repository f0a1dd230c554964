#include "dag/semantics/pool.h"

#include "dag/semantics/access.h"
#include "dag/symbols.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/MathExtras.h"

namespace lanefit::eval {
namespace {

using llvm::StringRef;

constexpr uint64_t MostItems = 1 << 16;

std::optional<APInt> writtenFloat(StringRef word, Type type) {
  APInt bits;
  if (word.consume_front("0x")) {
    // A letter introduces the bits of its own format. `L` gives the low half first.
    const bool isOwn = !word.empty() && StringRef("HRKL").contains(word[0]);
    if (word.drop_front(isOwn ? 1 : 0).getAsInteger(16, bits))
      return std::nullopt;
    if (isOwn)
      return bits.zextOrTrunc(type.bits()).rotl(word[0] == 'L' ? 64 : 0);
  } else if (double value = 0; !word.getAsDouble(value)) {
    bits = APFloat(value).bitcastToAPInt();
  } else {
    return std::nullopt;
  }
  return floatBits(asFloat(bits.zextOrTrunc(64), Type::f64()), type);
}

std::optional<APInt> scalarBits(StringRef word, Type type) {
  if (word == "zeroinitializer" || word == "undef" || word == "poison" || word == "false")
    return APInt(type.bits(), 0);
  if (word == "true")
    return APInt(type.bits(), 1);
  if (type.isFloat())
    return writtenFloat(word, type);
  const bool negative = word.consume_front("-");
  APInt bits;
  if (word.getAsInteger(10, bits))
    return std::nullopt;
  return negative ? -bits.zextOrTrunc(type.bits()) : bits.zextOrTrunc(type.bits());
}

/// The lanes that follow a type: a string, a splat, a list, or one value for all of them.
std::optional<SmallVector<Lane>> readLanes(StringRef text, Type element, uint64_t count) {
  SmallVector<Lane> lanes;
  if (std::string bytes; text.consume_front("c") && takeEscaped(text, bytes)) {
    for (const char byte : bytes)
      lanes.emplace_back(Bits::of(8, byte));
    return lanes;
  }
  text.consume_front("splat ");
  for (const StringRef item : llvm::split(text.trim("[]<>()"), ',')) {
    const std::optional<APInt> bits = scalarBits(item.substr(item.rfind(' ') + 1), element);
    if (!bits)
      return std::nullopt;
    const bool isOpen = item.ends_with("undef") || item.ends_with("poison");
    lanes.emplace_back(*bits, Bits::spread(isOpen, element.bits()));
  }
  if (lanes.size() == 1)
    lanes.resize(count, Lane(lanes[0]));
  return lanes;
}

} // namespace

std::vector<Lane> poolBytes(std::string_view detail, const DataModel &model) {
  StringRef text = StringRef(detail).rsplit('>').first;
  if (!text.consume_front("<"))
    return {};
  const bool isArray = text.consume_front("[");
  const bool isList = isArray || text.consume_front("<");
  uint64_t count = 1;
  if (isList && (text.consumeInteger(10, count) || !text.consume_front(" x ")))
    return {};
  const auto [spelling, rest] = text.split(' ');
  const std::optional<Type> element = Type::parse(spelling.rtrim("]>"));
  if (!element || (!element->isInt() && !element->isFloat()) || element->isVector() || count == 0 ||
      count > MostItems || count * element->bits() > Type::MaxCount)
    return {};
  // The items of an array are padded to a size that only the module's data layout knows.
  if (isArray && (element->bits() < 8 || !llvm::isPowerOf2_32(element->bits())))
    return {};
  const std::optional<SmallVector<Lane>> lanes = readLanes(rest, *element, count);
  if (!lanes || lanes->size() != count)
    return {};
  const Bytes bytes = toBytes(*lanes, model.bigEndian);
  return {bytes.begin(), bytes.end()};
}

} // namespace lanefit::eval
