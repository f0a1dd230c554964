// Products of legal types on which the target has no `mul`.
#include "legalizer/rules/integer/integer.h"

namespace lanefit::integer {

bool hasMultiplier(Builder &b, Type limb) {
  return limb.isVector() || b.has(Op::Mul, limb) || b.has(Op::UMulLoHi, limb);
}

Val multiplyWithout(Builder &b, Val x, Val y) {
  const Type type = x.type;
  if (b.constantOf(x))
    std::swap(x, y);
  const std::optional<llvm::APInt> factor = b.constantOf(y);
  if (type.isVector()) {
    // Past this many shifts, a product in wider lanes is shorter.
    constexpr uint32_t FewShifts = 3;
    const bool shifts = factor && shiftsFor(*factor) <= FewShifts && b.has(Op::Shl, type) &&
                        b.has(Op::Add, type) && b.has(Op::Sub, type);
    return shifts ? multiplyByShifts(b, x, *factor) : Val{};
  }
  if (factor && shiftsFor(*factor) == 1)
    return multiplyByShifts(b, x, *factor);
  if (b.has(Op::UMulLoHi, type))
    return b.twoResults(Op::UMulLoHi, {x, y}).value;
  if (const Type wide =
          b.narrowestInteger(type, type.bits() + 1, [&](Type t) { return b.has(Op::Mul, t); }))
    return promote(b, Inst{Op::Mul, type, {x, y}}, wide).value;
  if (!factor || b.target.prefersCall(Op::Mul, type))
    if (const Val product = callBinary(b, Op::Mul, x, y))
      return product;
  return factor ? multiplyByShifts(b, x, *factor) : productBySums(b, x, y);
}

} // namespace lanefit::integer
