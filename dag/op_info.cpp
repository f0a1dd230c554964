#include "dag/op_info.h"

#include "dag/op_traits.h"

namespace lanefit {
namespace {

constexpr std::array<OpInfo, OpCount> rows() noexcept {
  using enum Shape;
  using Bits = NewBits;
  constexpr Domain Int = Domain::Int;
  constexpr Domain Float = Domain::Float;
  return {
#define LANEFIT_OP(Name, ...) OpInfo{__VA_ARGS__},
#include "lanefit/opcodes.def"
  };
}

constexpr bool holdsAny(std::string_view letters, std::string_view wanted) {
  return letters.find_first_of(wanted) != std::string_view::npos;
}

/// A bit for each operand or result, immediates aside, that has one of the wanted roles.
constexpr uint8_t positionsOf(std::string_view letters, std::string_view wanted) {
  uint32_t positions = 0;
  uint32_t next = 1;
  for (const char letter : letters) {
    if (letter == '*' && (positions & next / 2) != 0)
      positions |= ~(next - 1);
    if (wanted.find(letter) != std::string_view::npos)
      positions |= next;
    next *= isImmediate(letter) ? 1 : 2;
  }
  return static_cast<uint8_t>(positions);
}

constexpr bool staysDistinct(const OpInfo &row) {
  if (row.merging != Merging::ByShape)
    return row.merging == Merging::Never;
  return row.shape == Shape::Plumbing || row.shape == Shape::Opaque || row.shape == Shape::Atomic;
}

constexpr OpTraits traitsOf(Op op, const OpInfo &row) {
  OpTraits derived{.shape = row.shape, .hasImmediate = row.hasDetail};
  for (size_t i = 0; i < row.operands.size(); ++i) {
    const char letter = row.operands[i];
    const bool adapts = letter == role::Bool || letter == role::Condition ||
                        (letter == role::Amount && !row.ownAmount);
    if (adapts && isLanewise(row.shape))
      derived.adapted |= 1U << i;
    if (letter == role::Address)
      derived.address = static_cast<uint8_t>(i);
    derived.hasImmediate = derived.hasImmediate || isImmediate(letter);
  }
  derived.booleanOperands = positionsOf(row.operands, "bqm");
  derived.elementOperands = positionsOf(row.operands, "e");
  derived.booleanResults = positionsOf(row.results, "bq");
  derived.hasCondition = holdsAny(row.operands, "C");
  derived.hasFactor = holdsAny(row.operands, "V");
  derived.hasStrictForm = !row.strict.empty();
  derived.yieldsBoolean = row.results.back() == role::Bool;
  derived.yieldsElement = row.results.front() == role::Element;
  derived.yieldsChain = row.results.front() == role::Chain;
  derived.addressesLanes = holdsAny(row.operands, "id");
  derived.mayBeUniform = row.mayBeUniform;
  derived.isBinary = row.shape == Shape::Lanewise && row.operands.size() == 2 &&
                     row.results.size() == 1 && !derived.hasImmediate;
  derived.isNormal = !holdsAny(row.operands, "bqme") && !holdsAny(row.results, "bqe");
  derived.staysDistinct = staysDistinct(row);
  derived.isOperation = row.shape >= Shape::Lanewise && row.shape <= Shape::Structure &&
                        op != Op::VectorInterleave && op != Op::VectorDeinterleave;
  derived.isPlain = derived.isOperation && row.results.size() == 1 && op != Op::VectorShuffle &&
                    op != Op::BuildVector && op != Op::VpSelect && op != Op::VpMerge;
  derived.needsPadding = row.newLanes != std::array<Pad, 3>{};
  derived.hasPattern = row.pattern != LanePattern::None;
  return derived;
}

constexpr std::array<OpTraits, OpCount> allTraits() noexcept {
  const std::array<OpInfo, OpCount> table = rows();
  std::array<OpTraits, OpCount> derived;
  for (size_t i = 0; i < OpCount; ++i)
    derived[i] = traitsOf(static_cast<Op>(i), table[i]);
  return derived;
}

} // namespace

constinit const std::array<OpInfo, OpCount> OpTable = rows();
constinit const std::array<OpTraits, OpCount> TraitTable = allTraits();

std::string_view name(Op op) { return info(op).name; }

std::string_view name(Cond cond) {
  static constexpr std::array<std::string_view, 24> Names = {
      "setfalse",  "setoeq", "setogt", "setoge", "setolt", "setole", "setone", "seto",
      "setuo",     "setueq", "setugt", "setuge", "setult", "setule", "setune", "settrue",
      "setfalse2", "seteq",  "setgt",  "setge",  "setlt",  "setle",  "setne",  "settrue2"};
  return Names[static_cast<size_t>(cond)];
}

} // namespace lanefit
