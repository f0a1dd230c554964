// Products of legal types on which the target has no `mul`.
#include "legalizer/rules/integer/integer.h"
#include "legalizer/rules/integer/routines.h"

namespace lanefit::integer {
namespace {

/// A vector is multiplied by shifts, and not in wider lanes, if that takes no more than this many.
constexpr uint32_t FewShifts = 3;

// Doubles the sum so far, and adds `x` where the next bit of `y`, from the top, is set.
Val productBySums(Builder &b, Val x, Val y) {
  if (b.leadingZeros(x) > b.leadingZeros(y))
    std::swap(x, y);
  const uint32_t zeros = std::min(b.leadingZeros(y), y.type.bits() - 1);
  const uint32_t steps = y.type.bits() - zeros;
  const auto step = [&](Val, llvm::ArrayRef<Val> state) {
    const Val term = b.bitAnd(x, signMask(b, state[1]));
    return Vals{b.add(b.shl(state[0], 1), term), b.shl(state[1], 1)};
  };
  const Vals start{b.constant(x.type, 0), b.shl(y, zeros)};
  const auto unrolled = [&] {
    Vals state = start;
    for (uint32_t i = 0; i < steps; ++i)
      state = step({}, state);
    return state;
  };
  return b.unrollOrLoop(x.type, unrolled, [&] {
    return b.repeat(b.constant(b.model.indexType, steps), start, step);
  })[0];
}

Val vectorProduct(Builder &b, Val x, Val y) {
  const std::optional<llvm::APInt> factor = b.constantOf(y);
  const bool shifts = factor && shiftsFor(*factor) <= FewShifts && b.has(Op::Shl, x.type) &&
                      b.has(Op::Add, x.type) && b.has(Op::Sub, x.type);
  return shifts ? multiplyByShifts(b, x, *factor) : Val{};
}

} // namespace

bool hasMultiplier(Builder &b, Type limb) {
  return limb.isVector() || b.has(Op::Mul, limb) || b.has(Op::UMulLoHi, limb);
}

Val multiplyWithout(Builder &b, Val x, Val y) {
  const Type type = x.type;
  if (b.constantOf(x))
    std::swap(x, y);
  if (type.isVector())
    return vectorProduct(b, x, y);
  const std::optional<llvm::APInt> factor = b.constantOf(y);
  if (factor && shiftsFor(*factor) == 1)
    return multiplyByShifts(b, x, *factor);
  if (b.has(Op::UMulLoHi, type))
    return b.emit(Inst{Op::UMulLoHi, type, {x, y}, 0, Flags::None, type}).value;
  if (const Type wide =
          b.narrowestInteger(type, type.bits() + 1, [&](Type t) { return b.has(Op::Mul, t); }))
    return promoteTo(b, Inst{Op::Mul, type, {x, y}}, wide).value;
  if (!factor || b.target.prefersCall(Op::Mul, type))
    if (const Val product = callProduct(b, x, y))
      return product;
  return factor ? multiplyByShifts(b, x, *factor) : productBySums(b, x, y);
}

Out highProductWithout(Builder &b, const Inst &inst) {
  const uint32_t bits = inst.type.bits();
  if (!b.constantOf(inst[0]) && !b.constantOf(inst[1]) && !hasProductRoutine(b, 2 * bits))
    return applyIdentity(b, inst);
  const Fill fill = signedness(inst.op);
  const Val x = b.resize(inst[0], 2 * bits, fill);
  const Val product = b.mul(x, b.resize(inst[1], 2 * bits, fill));
  const Val high = b.narrow(b.srl(product, bits), bits, Fill::Zero);
  return inst.second ? Out(b.narrow(product, bits), high) : Out(high);
}

} // namespace lanefit::integer
