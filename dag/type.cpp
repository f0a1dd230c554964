#include "lanefit/type.h"

#include "dag/formats.h"

#include "llvm/ADT/StringRef.h"

#include <array>

namespace lanefit {
namespace {

using llvm::StringRef;

/// LLVM's register types that hold no plain data. An opaque type keeps its position here where a
/// pointer keeps its address space; RISC-V's register tuples follow, by field count and size.
constexpr std::array<std::string_view, 16> OpaqueNames = {"Untyped",
                                                          "isVoid",
                                                          "Metadata",
                                                          "x86mmx",
                                                          "x86amx",
                                                          "i64x8",
                                                          "aarch64svcount",
                                                          "aarch64mfp8",
                                                          "funcref",
                                                          "externref",
                                                          "exnref",
                                                          "spirvbuiltin",
                                                          "c64",
                                                          "c128",
                                                          "amdgpuBufferFatPointer",
                                                          "amdgpuBufferStridedPointer"};
constexpr uint32_t TupleFields = 16;

constexpr Type opaque(uint32_t number) {
  const uint64_t place = Type::pointer(number, 0).raw() - Type::pointer(0, 0).raw();
  return Type::fromRaw(Type::floating(Kind::Opaque, 0).raw() + place);
}

std::optional<uint32_t> takeNumber(StringRef &text, uint32_t least, uint32_t most) {
  uint64_t number = 0;
  if (text.consumeInteger(10, number) || number < least || number > most)
    return std::nullopt;
  return static_cast<uint32_t>(number);
}

std::optional<Type> parseOpaque(StringRef text) {
  for (uint32_t i = 0; i < OpaqueNames.size(); ++i)
    if (text == StringRef(OpaqueNames[i]))
      return opaque(i);
  if (!text.consume_front("riscv_nxv"))
    return std::nullopt;
  const auto bytes = takeNumber(text, 1, 64);
  const auto fields = text.consume_front("i8x") ? takeNumber(text, 2, 8) : std::nullopt;
  if (!bytes || !fields || !text.empty())
    return std::nullopt;
  return opaque(*bytes * TupleFields + *fields);
}

std::optional<Type> parsePointer(StringRef text) {
  if (text == "ptr")
    return Type::pointer(0, 0);
  if (text.consume_front("ptr")) {
    text = text.ltrim();
    if (!text.consume_front("addrspace(") || !text.consume_back(")"))
      return std::nullopt;
  } else if (!text.consume_front("p")) {
    return std::nullopt;
  }
  const auto space = takeNumber(text, 0, Type::MaxAddressSpace);
  return space && text.empty() ? std::optional(Type::pointer(*space, 0)) : std::nullopt;
}

std::optional<Type> parseScalar(StringRef text) {
  if (StringRef rest = text; rest.consume_front("i"))
    if (const auto bits = takeNumber(rest, 1, Type::MaxCount); bits && rest.empty())
      return Type::integer(*bits);
  if (text == "ch" || text == "glue")
    return text == "ch" ? Type::chain() : Type::glue();
  for (const FloatFormat &format : FloatFormats)
    if (text == StringRef(format.name) || (text == StringRef(format.irName) && !text.empty()))
      return format.type();
  if (const auto pointer = parsePointer(text))
    return pointer;
  return parseOpaque(text);
}

bool takeWord(StringRef &text, StringRef word) {
  text = text.ltrim();
  const bool found = text.consume_front(word);
  text = text.ltrim();
  return found;
}

/// Reads the lane count and the element, with an `x` between them in IR's spelling.
std::optional<Type> parseLanes(StringRef text, bool scalable, bool inIr) {
  const auto lanes = takeNumber(text, 1, Type::MaxCount);
  if (!lanes || (inIr && !takeWord(text, "x")))
    return std::nullopt;
  const auto element = parseScalar(text.rtrim());
  if (!element || !element->isData())
    return std::nullopt;
  return Type::vector(*element, *lanes, scalable);
}

} // namespace

std::optional<Type> Type::parse(std::string_view text) {
  StringRef rest = text;
  if (rest.consume_front("nxv"))
    return parseLanes(rest, true, false);
  if (rest.consume_front("v"))
    return parseLanes(rest, false, false);
  if (!rest.consume_front("<"))
    return parseScalar(rest);
  const bool scalable = takeWord(rest, "vscale");
  if (!rest.consume_back(">") || (scalable && !takeWord(rest, "x")))
    return std::nullopt;
  return parseLanes(rest, scalable, true);
}

std::string Type::str() const {
  if (isVector())
    return (isScalable() ? "nxv" : "v") + std::to_string(lanes()) + element().str();
  if (isInt())
    return "i" + std::to_string(bits());
  const uint32_t number = addressSpace();
  if (isPointer())
    return "p" + std::to_string(number);
  if (kind() == Kind::Opaque && number < OpaqueNames.size())
    return std::string(OpaqueNames[number]);
  if (kind() == Kind::Opaque)
    return "riscv_nxv" + std::to_string(number / TupleFields) + "i8x" +
           std::to_string(number % TupleFields);
  for (const FloatFormat &format : FloatFormats)
    if (format.type() == *this)
      return std::string(format.name);
  if (*this == chain() || *this == glue())
    return *this == chain() ? "ch" : "glue";
  return "none";
}

} // namespace lanefit
