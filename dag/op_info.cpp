#include "dag/op_info.h"

namespace lanefit {
namespace {

constexpr std::array<OpInfo, OpCount> rows() {
  using enum Shape;
  using Bits = NewBits;
  constexpr Domain Int = Domain::Int;
  constexpr Domain Float = Domain::Float;
  return {
#define LANEFIT_OP(Name, ...) OpInfo{__VA_ARGS__},
#include "lanefit/opcodes.def"
  };
}

} // namespace

constinit const std::array<OpInfo, OpCount> OpTable = rows();

std::string_view name(Op op) { return info(op).name; }

std::string_view name(Cond cond) {
  static constexpr std::array<std::string_view, 24> Names = {
      "setfalse",  "setoeq", "setogt", "setoge", "setolt", "setole", "setone", "seto",
      "setuo",     "setueq", "setugt", "setuge", "setult", "setule", "setune", "settrue",
      "setfalse2", "seteq",  "setgt",  "setge",  "setlt",  "setle",  "setne",  "settrue2"};
  return Names[static_cast<size_t>(cond)];
}

} // namespace lanefit
