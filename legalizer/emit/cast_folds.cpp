#include "legalizer/emit/cast_folds.h"

#include "dag/formats.h"

#include "llvm/ADT/APSInt.h"

namespace lanefit {
namespace {

using llvm::APInt;
using llvm::RoundingMode;

/// Saturates, and gives zero for a NaN. Casts that do not saturate may give anything there.
APInt toInteger(Type from, const APInt &bits, uint32_t width, bool isSigned,
                RoundingMode mode = RoundingMode::TowardZero) {
  llvm::APSInt result(width, !isSigned);
  bool isExact = false;
  asFloat(bits, from).convertToInteger(result, mode, &isExact);
  return static_cast<APInt &&>(result);
}

/// One lane of the result; nothing if the cast depends on more than its operand.
std::optional<APInt> castLane(Op op, Type from, Type to, uint64_t immediate, const APInt &x) {
  const uint32_t width = to.bits();
  const Type half = op == Op::Fp16ToFp || op == Op::FpToFp16 ? Type::f16() : Type::bf16();
  // `APFloat` converts only the head of a pair, and where a bitcast puts that depends on the
  // target.
  if (isPair(from) || isPair(to))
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
    return floatBits(asFloat(x, from), to);
  case Op::FpTruncRound:
    if (immediate > static_cast<uint64_t>(RoundingMode::NearestTiesToAway))
      return std::nullopt;
    return floatBits(asFloat(x, from), to, static_cast<RoundingMode>(immediate));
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
    return toInteger(from, x, width, true, RoundingMode::NearestTiesToEven);
  case Op::FGetSign:
    return APInt(width, x.isNegative() ? 1 : 0);
  case Op::Fp16ToFp:
  case Op::BF16ToFp:
    return floatBits(asFloat(x.zextOrTrunc(16), half), to);
  case Op::FpToFp16:
  case Op::FpToBF16:
    return floatBits(asFloat(x, from), half).zextOrTrunc(width);
  default:
    return std::nullopt;
  }
}

} // namespace

std::optional<ConstantLanes> castConstants(Op op, Type from, Type to, uint64_t immediate,
                                           std::optional<ConstantLanes> constants) {
  // A bitcast that changes the shape is not lane-wise, and no constant has a pointer type.
  if (!constants || !from.sameShape(to) || to.isPointer() || from.isPointer())
    return std::nullopt;
  // A cast that can give every value leaves an undefined lane undefined.
  const bool reachesAll = op == Op::Bitcast || op == Op::AnyExtend || op == Op::Truncate;
  for (std::optional<APInt> &lane : constants->lanes) {
    if (!lane && reachesAll)
      continue;
    lane = castLane(op, from, to, immediate, lane.value_or(APInt::getZero(from.bits())));
    if (!lane)
      return std::nullopt;
  }
  return constants;
}

std::optional<ConstantLanes> exactConstants(Match x, Type narrow) {
  std::optional<ConstantLanes> constants = x.constants();
  for (size_t i = 0; constants && i < constants->lanes.size(); ++i)
    if (std::optional<APInt> &lane = constants->lanes[i]) {
      const llvm::APFloat number = asFloat(*lane, x.type());
      const APInt wide = std::exchange(*lane, floatBits(number, narrow));
      if (number.isNaN() || floatBits(asFloat(*lane, narrow), x.type()) != wide)
        return std::nullopt;
    }
  return constants;
}

std::optional<Flags> narrowArithmeticFlags(Match wide, Type narrow, const TargetSpec &target) {
  const auto isNarrow = [&](Match x) {
    return x.as(Op::FpExtend)[0].type() == narrow || exactConstants(x, narrow);
  };
  // Rounding a sum, product or quotient of p-bit numbers to 2p + 2 bits or more never moves it onto
  // a midpoint between p-bit numbers, so rounding that again gives the correctly rounded result.
  if (!wide.is(Op::FAdd, Op::FSub, Op::FMul, Op::FDiv) || isPair(wide.type()) ||
      floatFormat(wide.type()).precision < 2 * floatFormat(narrow).precision + 2 ||
      !isNarrow(wide[0]) || !isNarrow(wide[1]))
    return std::nullopt;
  // Legalizing would only widen an operation again that the registers lack.
  if (const Type part = target.layout(narrow).part; part.isFloat() && !target.has(wide.op(), part))
    return std::nullopt;
  // The narrow result can overflow, perhaps into a NaN, where the wide one was promised not to.
  return wide.flags() - Flags::NoInfs -
         (floatFormat(narrow).hasInfinity() ? Flags::None : Flags::NoNaNs);
}

} // namespace lanefit
