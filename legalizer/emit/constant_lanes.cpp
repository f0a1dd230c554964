#include "legalizer/emit/constant_lanes.h"

#include "dag/formats.h"

#include "llvm/ADT/APSInt.h"

namespace lanefit {
namespace {

using llvm::APInt;
using llvm::RoundingMode;

constexpr RoundingMode Nearest = RoundingMode::NearestTiesToEven;

APInt convert(Type from, const APInt &bits, Type to, RoundingMode mode = Nearest) {
  return floatBits(asFloat(bits, from), to, mode);
}

/// Saturates, and gives zero for a NaN. Casts that do not saturate may give anything there.
APInt toInteger(Type from, const APInt &bits, uint32_t width, bool isSigned,
                RoundingMode mode = RoundingMode::TowardZero) {
  llvm::APSInt result(width, !isSigned);
  bool isExact = false;
  asFloat(bits, from).convertToInteger(result, mode, &isExact);
  return static_cast<APInt &&>(result);
}

/// One lane of the result; nothing if the cast depends on more than its operand.
std::optional<APInt> castLane(const LaneCast &cast, const APInt &x) {
  const auto [op, from, to, immediate] = cast;
  const uint32_t width = to.bits();
  // `APFloat` converts only the head of a pair.
  if (op != Op::Bitcast && (isPair(from) || isPair(to)))
    return std::nullopt;
  switch (op) {
  case Op::Bitcast:
  case Op::AnyExtend:
  case Op::ZeroExtend:
  case Op::Truncate:
  case Op::PtrToInt:
  case Op::IntToPtr:
    return x.zextOrTrunc(width);
  case Op::SignExtend:
    return x.sext(width);
  case Op::TruncateSSatS:
    return x.truncSSat(width);
  case Op::TruncateSSatU:
    return x.isNegative() ? APInt::getZero(width) : x.truncUSat(width);
  case Op::TruncateUSatU:
    return x.truncUSat(width);
  case Op::FpExtend:
  case Op::FpRound:
    return convert(from, x, to);
  case Op::FpTruncRound:
    if (immediate > static_cast<uint64_t>(RoundingMode::NearestTiesToAway))
      return std::nullopt;
    return convert(from, x, to, static_cast<RoundingMode>(immediate));
  case Op::SIntToFp:
  case Op::UIntToFp:
    return floatBits(x, info(op).isSigned, to);
  case Op::FpToSInt:
  case Op::FpToUInt:
    return toInteger(from, x, width, info(op).isSigned);
  case Op::FpToSIntSat:
    return toInteger(from, x, Type::fromRaw(immediate).bits(), true).sextOrTrunc(width);
  case Op::FpToUIntSat:
    return toInteger(from, x, Type::fromRaw(immediate).bits(), false).zextOrTrunc(width);
  case Op::LRound:
  case Op::LLRound:
    return toInteger(from, x, width, true, RoundingMode::NearestTiesToAway);
  case Op::LRint:
  case Op::LLRint:
    return toInteger(from, x, width, true, Nearest);
  case Op::FGetSign:
    return APInt(width, x.isNegative() ? 1 : 0);
  case Op::Fp16ToFp:
  case Op::BF16ToFp:
    return convert(op == Op::Fp16ToFp ? Type::f16() : Type::bf16(), x.zextOrTrunc(16), to);
  case Op::FpToFp16:
  case Op::FpToBF16:
    return convert(from, x, op == Op::FpToFp16 ? Type::f16() : Type::bf16()).zextOrTrunc(width);
  default:
    return std::nullopt;
  }
}

/// Whether the cast can give every value, so that it leaves an undefined lane undefined.
bool reachesAll(Op op) { return op == Op::Bitcast || op == Op::AnyExtend || op == Op::Truncate; }

} // namespace

std::optional<ConstantLanes> castConstants(const LaneCast &cast, ConstantLanes constants) {
  // A bitcast that changes the shape is not lane-wise, and no constant has a pointer type.
  if (!cast.from.sameShape(cast.to) || cast.to.isPointer() || cast.from.isPointer())
    return std::nullopt;
  for (std::optional<APInt> &lane : constants.lanes) {
    if (!lane && reachesAll(cast.op))
      continue;
    lane = castLane(cast, lane.value_or(APInt::getZero(cast.from.bits())));
    if (!lane)
      return std::nullopt;
  }
  return constants;
}

std::optional<ConstantLanes> castConstants(const Graph &graph, Value node) {
  const Value operand = graph.operands(node)[0];
  std::optional<ConstantLanes> constants = constantsOf(graph, operand);
  if (!constants || has(graph[node].flags, Flags::Strict))
    return std::nullopt;
  return castConstants(
      {graph[node].op, graph.type(operand), graph.type(node), graph.immediate(node)},
      std::move(*constants));
}

} // namespace lanefit
