#include "legalizer/rules/float/float.h"

#include "legalizer/rules/float/soft/soft.h"
#include "targets/support.h"

namespace lanefit {

using namespace floats;

Type floats::castPartner(Builder &b, Op op, Type real, uint32_t bits) {
  if (!b.has(op, real))
    return {};
  return b.narrowestInteger(real, std::max(bits, 8U), [&](Type whole) {
    return b.has(op, whole) && hasConversionWidths(b.target, real, whole);
  });
}

/// Even from a half to the same format, a conversion quiets a signaling NaN.
static Val reconvert(Builder &b, Val x, Type element) {
  return convert(b, x.type.element() == element.element() ? widenHalf(b, x) : x, element);
}

Out lowerFloat(Builder &b, const Inst &inst) {
  const Type half = inst.op == Op::Fp16ToFp || inst.op == Op::FpToFp16 ? Type::f16() : Type::bf16();
  if (inst.op == Op::Fp16ToFp || inst.op == Op::BF16ToFp)
    return reconvert(b, b.bitcast(b.zext(inst[0], 16), inst.type.withElement(half)), inst.type);
  if ((inst.op == Op::FpToFp16 || inst.op == Op::FpToBF16) && !isByte(inst[0].type))
    return b.zext(bitsOf(b, reconvert(b, inst[0], half)), inst.type.bits());
  if (isPair(inst.type) || isPair(inst[0].type) || isPair(inst.args.back().type))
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
  case Op::FpExtend:
    return lowerExtend(b, inst);
  case Op::FpRound:
    return lowerRound(b, inst);
  case Op::FpTruncRound:
    if (const auto mode = static_cast<RoundingMode>(inst.imm);
        mode != RoundingMode::NearestTiesToEven)
      return softResize(b, inst[0], inst.type, mode);
    return convert(b, inst[0], inst.type);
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
