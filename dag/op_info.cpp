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

constexpr OpTraits traitsOf(Op op, const OpInfo &row) {
  OpTraits derived{.shape = row.shape};
  for (size_t i = 0; i < row.operands.size(); ++i) {
    const char letter = row.operands[i];
    const bool adapts = letter == role::Bool || letter == role::Condition ||
                        (letter == role::Amount && op != Op::FLdexp);
    if (adapts && isLanewise(row.shape))
      derived.adapted |= 1U << i;
    if (letter == role::Bool || letter == role::Condition || letter == role::Mask)
      derived.booleans |= 1U << i;
    if (letter == role::Address)
      derived.address = static_cast<uint8_t>(i);
    derived.hasImmediate = derived.hasImmediate || isImmediate(letter);
  }
  derived.hasImmediate = derived.hasImmediate || op == Op::AssertAlign || op == Op::AddrSpaceCast;
  derived.hasStrictForm = !row.strict.empty();
  derived.yieldsBoolean = row.results.back() == role::Bool;
  derived.yieldsElement = row.results.front() == role::Element;
  derived.yieldsChain = row.results.front() == role::Chain;
  derived.addressesLanes = row.operands.find(role::Index) != std::string_view::npos ||
                           row.operands.find(role::Stride) != std::string_view::npos;
  derived.isCore = row.core;
  derived.mayBeUniform = op == Op::Constant || op == Op::ConstantFP || op == Op::Undef ||
                         op == Op::Poison || op == Op::BuildVector || op == Op::SplatVector;
  derived.isBinary = row.shape == Shape::Lanewise && row.operands.size() == 2 &&
                     row.results.size() == 1 && !derived.hasImmediate;
  derived.converts = row.shape == Shape::Cast || op == Op::Bitcast;
  derived.isAlwaysHad = row.shape == Shape::Opaque || op == Op::CopyFromReg ||
                        op == Op::CopyToReg || op == Op::TokenFactor || op == Op::BrCond;
  derived.isHadByResult = (row.shape == Shape::Lanewise || row.shape == Shape::Structure) &&
                          op != Op::VectorShuffle && !derived.yieldsElement &&
                          !row.operands.ends_with(role::Factor) &&
                          !row.operands.ends_with(role::CondCode);
  const bool isAccess = row.shape == Shape::Memory || row.shape == Shape::Atomic || op == Op::VAArg;
  derived.isPlain = row.shape == Shape::Leaf
                        ? op == Op::Register || op == Op::TargetConstant || op == Op::Symbol ||
                              op == Op::Poison || op == Op::Result
                        : !isAccess && op != Op::FpRound && op != Op::VectorShuffle &&
                              !row.operands.ends_with(role::Factor);
  derived.isNormal = !holdsAny(row.operands, "bqme") && !holdsAny(row.results, "bqe");
  derived.staysDistinct =
      row.shape == Shape::Opaque || row.shape == Shape::Atomic || op == Op::Histogram ||
      (row.shape == Shape::Plumbing && op != Op::TokenFactor && op != Op::Libcall);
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
