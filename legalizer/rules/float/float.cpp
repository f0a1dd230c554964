#include "legalizer/rules/float/float.h"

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
  const Type half = inst.is(Op::Fp16ToFp, Op::FpToFp16) ? Type::f16() : Type::bf16();
  if (inst.is(Op::Fp16ToFp, Op::BF16ToFp))
    return reconvert(b, b.bitcast(b.zext(inst[0], 16), inst.type.withElement(half)), inst.type);
  if (inst.is(Op::FpToFp16, Op::FpToBF16) && !isByte(inst[0].type))
    return b.zext(bitsOf(b, reconvert(b, inst[0], half)), inst.type.bits());
  if (isPair(inst.type) || isPair(inst[0].type) || isPair(inst.args.back().type))
    return lowerPairs(b, inst);
  if (inst.is(Op::FNeg, Op::FAbs, Op::FCopySign, Op::FGetSign))
    return lowerSign(b, inst);
  if (inst.is(Op::IsFPClass))
    return lowerClass(b, inst);
  if ((isByte(inst.type) || isByte(inst[0].type)) && !inst.is(Op::FMAD, Op::FMulAdd))
    return lowerBytes(b, inst);
  if (const Shape shape = traits(inst.op).shape; shape != Shape::Cast)
    return shape == Shape::Compare ? lowerCompare(b, inst) : lowerMath(b, inst);
  if (inst[0].type.isInt())
    return lowerFromInteger(b, inst);
  if (inst.type.isInt())
    return lowerToInteger(b, inst);
  return inst.is(Op::FpExtend) ? lowerExtend(b, inst) : lowerRound(b, inst);
}

} // namespace lanefit
