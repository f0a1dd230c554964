// Generic nodes that are opaque, but of which it is known how they carry values of illegal types.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <utility>

namespace lanefit {

enum class Carriage : uint8_t {
  Unknown,
  Count,    ///< Its operands are unsigned numbers, in whichever integers hold them.
  LowBits,  ///< Each operand and result is one part, with junk in its spare bits and lanes.
  EachPart, ///< It only keeps its operand alive, so it is repeated for each part.
  Limbs,    ///< Its result becomes one result for each limb, low bits first.
};

constexpr Carriage carriageOf(std::string_view name) {
  constexpr std::array<std::pair<std::string_view, Carriage>, 8> Known = {{
      {"FRAMEADDR", Carriage::Count},
      {"RETURNADDR", Carriage::Count},
      {"Prefetch", Carriage::Count},
      {"stackmap", Carriage::LowBits},
      {"patchpoint", Carriage::LowBits},
      {"fake_use", Carriage::EachPart},
      {"ReadCycleCounter", Carriage::Limbs},
      {"ReadSteadyCounter", Carriage::Limbs},
  }};
  for (const auto &[known, carriage] : Known)
    if (name == known)
      return carriage;
  return Carriage::Unknown;
}

} // namespace lanefit
