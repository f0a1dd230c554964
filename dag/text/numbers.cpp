#include "dag/text/numbers.h"

#include "dag/formats.h"

#include "llvm/ADT/APFloat.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Error.h"

#include <charconv>

namespace lanefit::text {
namespace {

using llvm::APFloat;
using llvm::APInt;

/// Whether LLVM prints constants of this type in decimal.
bool isDecimal(Type type) { return type == Type::f32() || type == Type::f64(); }

/// Whether the digits have LLVM's form, `d.dddddde+dd`.
bool hasSevenDigits(StringRef digits) {
  return digits.size() >= 12 && digits[1] == '.' && digits[8] == 'e';
}

/// Whether a number is well-formed and of moderate size, as `APFloat` needs it.
bool isPlainNumber(StringRef text) {
  constexpr size_t MostDigits = 1200;
  if (text.size() > MostDigits)
    return false;
  const bool hex = text.consume_front_insensitive("0x");
  const auto isFigure = [&](char c) { return hex ? llvm::isHexDigit(c) : isDigit(c); };
  if (takeWhile(text, isFigure).empty())
    return false;
  if (text.consume_front("."))
    takeWhile(text, isFigure);
  if (!text.consume_front_insensitive(hex ? "p" : "e"))
    return !hex && text.empty();
  if (!text.consume_front("+"))
    text.consume_front("-");
  return !text.empty() && text.size() <= 5 && llvm::all_of(text, isDigit);
}

/// For a format that `APFloat` lacks. None of those has an infinity.
std::optional<FloatConstant> parseInDouble(StringRef text, bool negative, Type type) {
  const bool isNaN = text.equals_insensitive("nan") && floatFormat(type).hasNaN();
  if (!isNaN && !isPlainNumber(text))
    return std::nullopt;
  const auto read = [&](APFloat &value, llvm::RoundingMode mode) {
    const auto status = llvm::expectedToOptional(value.convertFromString(text.lower(), mode));
    if (negative)
      value.changeSign();
    return status.value_or(APFloat::opOverflow);
  };
  const auto [bits, status] = roundFloat(type, APFloat::rmNearestTiesToEven, read);
  return (status & APFloat::opOverflow) == 0 ? std::optional(FloatConstant{bits}) : std::nullopt;
}

template <typename... Format>
std::string decimal(const APInt &bits, Format... format) {
  std::array<char, 40> buffer{};
  char *const first = buffer.data();
  char *const last = first + buffer.size();
  return {first, bits.getBitWidth() == 32
                     ? std::to_chars(first, last, bits.bitsToFloat(), format...).ptr
                     : std::to_chars(first, last, bits.bitsToDouble(), format...).ptr};
}

} // namespace

std::optional<APInt> parseInteger(StringRef text, uint32_t bits) {
  const bool negative = text.consume_front("-");
  const unsigned radix = text.consume_front_insensitive("0x") ? 16 : 10;
  APInt value;
  if (uint64_t small = 0; text.size() <= 16 && !text.getAsInteger(radix, small))
    value = APInt(64, small);
  else if (text.size() > bits / 3 + 20 || text.getAsInteger(radix, value))
    return std::nullopt;
  if (value.getActiveBits() > bits)
    return std::nullopt;
  value = value.zextOrTrunc(bits);
  if (!negative)
    return value;
  value.negate();
  return value.isNonPositive() ? std::optional(value) : std::nullopt;
}

std::optional<FloatConstant> parseFloat(StringRef text, Type type) {
  if (text.consume_front("APFloat(")) {
    const auto bits = text.consume_back(")") ? parseInteger(text, type.bits()) : std::nullopt;
    return bits ? std::optional(FloatConstant{*bits}) : std::nullopt;
  }
  const bool negative = text.consume_front("-");
  text.consume_front("+");
  if (floatFormat(type).semantics == nullptr)
    return parseInDouble(text, negative, type);
  if (text.equals_insensitive("inf"))
    return FloatConstant{APFloat::getInf(semantics(type), negative).bitcastToAPInt()};
  if (text.equals_insensitive("nan"))
    return FloatConstant{APFloat::getQNaN(semantics(type), negative).bitcastToAPInt(), true};
  if (!isPlainNumber(text))
    return std::nullopt;

  APFloat value(semantics(type));
  const auto status =
      llvm::expectedToOptional(value.convertFromString(text, APFloat::rmNearestTiesToEven));
  if (!status || (value.isInfinity() && !hasSevenDigits(text)))
    return std::nullopt;
  // Rounded to seven digits, the largest finite value becomes a number that would overflow.
  if (value.isInfinity())
    value = APFloat::getLargest(semantics(type));
  if (negative)
    value.changeSign();
  // A large number may look exact and still be rounded, since the digits that LLVM cut off may
  // have stood before the point.
  const bool plainlyExact =
      *status == APFloat::opOK && hasSevenDigits(text) && text[7] == '0' && ilogb(value) < 24;
  return FloatConstant{value.bitcastToAPInt(), hasSevenDigits(text) && !plainlyExact};
}

std::string floatText(const FloatConstant &constant, Type type) {
  const APInt &bits = constant.bits;
  const auto readsBack = [&](const std::string &text) {
    const std::optional<FloatConstant> read = parseFloat(text, type);
    return read && read->bits == bits && (constant.rounded || !read->rounded);
  };
  if (isDecimal(type)) {
    if (const APFloat value(semantics(type), bits); value.isInfinity())
      return value.isNegative() ? "-INF" : "INF";
    if (std::string text = decimal(bits, std::chars_format::scientific, 6); readsBack(text))
      return text;
    if (std::string text = decimal(bits); readsBack(text))
      return text;
  }
  return "APFloat(" + llvm::toString(bits, 10, false) + ")";
}

} // namespace lanefit::text
