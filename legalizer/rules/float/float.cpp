#include "legalizer/rules/float/float.h"

#include "legalizer/rules/float/soft/soft.h"
#include "targets/support.h"

namespace lanefit {

using namespace floats;

Type floats::castPartner(Builder &b, Op op, Type real, uint32_t bits) {
  if (!b.has(op, real))
    return {};
  for (uint32_t width = 8; width <= 128; width *= 2)
    if (width >= bits && b.has(op, real.withBits(width)) &&
        hasConversionWidths(b.target, real, real.withBits(width)))
      return real.withBits(width);
  return {};
}

/// Even from a half to the same format, a conversion quiets a signaling NaN.
static Val reconvert(Builder &b, Val x, Type element) {
  return convert(b, x.type.element() == element.element() ? widenHalf(b, x) : x, element);
}

/// `fp16_to_fp` and `bf16_to_fp`.
static Val fromHalfBits(Builder &b, const Inst &inst, Type half) {
  const Val x = b.bitcast(b.zext(inst[0], 16), inst.type.withElement(half));
  return reconvert(b, x, inst.type);
}

/// `fp_to_fp16` and `fp_to_bf16`.
static Val toHalfBits(Builder &b, const Inst &inst, Type half) {
  return b.zext(bitsOf(b, reconvert(b, inst[0], half)), inst.type.bits());
}

static Val roundInMode(Builder &b, Val x, Type type, RoundingMode mode) {
  return mode == RoundingMode::NearestTiesToEven ? convert(b, x, type)
                                                 : softResize(b, x, type, mode);
}

Out lowerFloat(Builder &b, const Inst &inst) {
  const bool takesHalfBits = llvm::is_contained(
      std::array{Op::Fp16ToFp, Op::FpToFp16, Op::BF16ToFp, Op::FpToBF16}, inst.op);
  if ((isPair(inst.type) || isPair(inst[0].type) || isPair(inst.args.back().type)) &&
      !takesHalfBits)
    return lowerPairs(b, inst);
  if (isByte(inst.type) || isByte(inst[0].type))
    if (const Out out = lowerBytes(b, inst); out.value)
      return out;
  switch (inst.op) {
  case Op::FNeg:
  case Op::FAbs:
  case Op::FCopySign:
  case Op::FGetSign:
    return lowerSign(b, inst);
  case Op::IsFPClass:
    return lowerClass(b, inst);
  case Op::SetCC:
  case Op::SetCCSignaling:
    return lowerCompare(b, inst);
  case Op::SelectCC:
    return b.select(b.compare(inst.cond(), inst[0], inst[1]), inst[2], inst[3]);
  case Op::FpExtend:
    return lowerExtend(b, inst);
  case Op::FpRound:
    return lowerRound(b, inst);
  case Op::FpTruncRound:
    return roundInMode(b, inst[0], inst.type, static_cast<RoundingMode>(inst.imm));
  case Op::Fp16ToFp:
    return fromHalfBits(b, inst, Type::f16());
  case Op::BF16ToFp:
    return fromHalfBits(b, inst, Type::bf16());
  case Op::FpToFp16:
    return toHalfBits(b, inst, Type::f16());
  case Op::FpToBF16:
    return toHalfBits(b, inst, Type::bf16());
  case Op::SIntToFp:
  case Op::UIntToFp:
    return lowerFromInteger(b, inst);
  case Op::FpToSInt:
  case Op::FpToUInt:
    return lowerToInteger(b, inst);
  case Op::FpToSIntSat:
  case Op::FpToUIntSat:
    return lowerToIntegerSaturating(b, inst);
  case Op::LRound:
  case Op::LLRound:
  case Op::LRint:
  case Op::LLRint:
    return lowerRoundToInteger(b, inst);
  default:
    return lowerMath(b, inst);
  }
}

} // namespace lanefit
