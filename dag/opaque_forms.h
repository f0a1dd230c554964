// Some of LLVM's generic nodes are opaque to lanefit, yet it is known what becomes of their
// operands and results when those have illegal types. The rules and the interpreter both ask here.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <utility>

namespace lanefit {

/// How an opaque node holds its values.
enum class OpaqueForm : uint8_t {
  Unknown,     ///< Nothing is known, so all its types must be legal.
  TakesCounts, ///< Its operands are unsigned numbers, in whichever integers hold them.
  UsesLowBits, ///< Each operand and result is one part, with junk in its spare bits and lanes.
  KeepsAlive,  ///< It only keeps its operand alive, so it is repeated for each part.
  GivesLimbs,  ///< Its result becomes one result for each limb, low bits first.
};

/// The node by which a host links a graph to code that it keeps. Each operand and result becomes
/// its parts, and an `i1` that it gives is filled as the target's booleans are.
constexpr std::string_view EdgeNode = "(edge)";

constexpr OpaqueForm opaqueFormOf(std::string_view name) {
  constexpr std::array<std::pair<std::string_view, OpaqueForm>, 8> Known = {{
      {"FRAMEADDR", OpaqueForm::TakesCounts},
      {"RETURNADDR", OpaqueForm::TakesCounts},
      {"Prefetch", OpaqueForm::TakesCounts},
      {"stackmap", OpaqueForm::UsesLowBits},
      {"patchpoint", OpaqueForm::UsesLowBits},
      {"fake_use", OpaqueForm::KeepsAlive},
      {"ReadCycleCounter", OpaqueForm::GivesLimbs},
      {"ReadSteadyCounter", OpaqueForm::GivesLimbs},
  }};
  for (const auto &[known, form] : Known)
    if (name == known)
      return form;
  return OpaqueForm::Unknown;
}

} // namespace lanefit
