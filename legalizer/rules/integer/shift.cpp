// Shifts of limbs. Every shift slides a window over a row of limbs: whole limbs first, and then
// one funnel shift for each limb of the result.
#include "legalizer/rules/integer/integer.h"

#include <algorithm>
#include <bit>

namespace lanefit::integer {
namespace {

/// The limbs that a shift reads, in the order in which they enter the window: the high one first
/// for a shift to the left, and the low one first for a shift to the right.
class Row {
public:
  Row(Builder &b, bool left, Vals inside, Vals outside, bool arithmetic)
      : b(b), left(left), arithmetic(arithmetic), count(inside.size()), limb(inside[0].type),
        limbs(std::move(inside)) {
    if (left) {
      std::reverse(limbs.begin(), limbs.end());
      std::reverse(outside.begin(), outside.end());
    }
    limbs.append(outside);
  }

  /// The window after a shift by less than its width.
  Val shift(Type type, Val amount) {
    if (const std::optional<llvm::APInt> known = b.constantOf(amount)) {
      const uint64_t bits = known->getLimitedValue(type.bits() - 1);
      const size_t gone = bits / limb.bits();
      limbs.erase(limbs.begin(), limbs.begin() + gone);
      if (const uint64_t rest = bits % limb.bits())
        slideBits(b.constant(limb, rest), count - gone);
    } else {
      slideBits(b.resize(slideLimbs(amount), limb.bits(), Fill::Any), count);
    }
    limbs.truncate(count);
    if (left)
      std::reverse(limbs.begin(), limbs.end());
    return b.fromLimbs(type, limbs);
  }

private:
  // A barrel shifter: each bit of the amount moves the row by a power of two limbs, or not. Where
  // a limb has an odd width, each step takes its distance off the amount. Gives what is left to
  // shift, modulo a limb.
  Val slideLimbs(Val amount) {
    const bool isOdd = !llvm::isPowerOf2_64(limb.bits());
    const uint32_t active = amount.type.bits() - b.leadingZeros(amount);
    for (size_t step = std::bit_floor(count - 1); step > 0; step /= 2) {
      const uint32_t bit = llvm::Log2_64(step * limb.bits());
      if (bit >= active)
        continue;
      const Val weight = b.constant(amount.type, step * limb.bits());
      // The highest bit that can be set needs no mask.
      const bool highest = isOdd || 2 * step >= count || bit + 1 == active;
      const Val moves =
          highest ? b.compare(Cond::UGE, amount, weight) : isNonZero(b, b.bitAnd(amount, weight));
      for (size_t i = 0; i < count + step && i + step < limbs.size(); ++i)
        limbs[i] = b.select(moves, limbs[i + step], limbs[i]);
      if (isOdd)
        amount = b.select(moves, b.sub(amount, weight), amount);
    }
    return isOdd ? b.zext(b.narrow(amount, std::bit_width(limb.bits())), limb.bits()) : amount;
  }

  // The first `own` limbs may be of the shifted value; an arithmetic shift has only signs beyond.
  void slideBits(Val amount, size_t own) {
    for (size_t i = 0; i < (arithmetic ? own - 1 : count); ++i)
      limbs[i] = funnel(limbs[i], limbs[i + 1], amount);
    if (arithmetic)
      limbs[own - 1] = b.sra(limbs[own - 1], reduceAmount(b, amount, limb));
  }

  Val funnel(Val inside, Val entering, Val amount) {
    if (b.isZero(entering))
      return b.isZero(inside)
                 ? inside
                 : b.op(left ? Op::Shl : Op::Srl, inside, reduceAmount(b, amount, limb));
    if (b.isZero(inside))
      if (const std::optional<llvm::APInt> known = b.constantOf(amount)) {
        const auto rest = static_cast<uint32_t>(limb.bits() - known->getZExtValue());
        return left ? b.srl(entering, rest) : b.shl(entering, rest);
      }
    return left ? b.op(Op::Fshl, inside, entering, amount)
                : b.op(Op::Fshr, entering, inside, amount);
  }

  Builder &b;
  const bool left;
  const bool arithmetic;
  const size_t count;
  const Type limb;
  Vals limbs;
};

/// Shifts the limbs `inside`, and brings in those `outside`.
Val slide(Builder &b, Op op, Type type, const Vals &inside, const Vals &outside, Val amount) {
  const bool left = op == Op::Shl || op == Op::Fshl;
  const auto straight = [&] {
    return Row(b, left, inside, outside, op == Op::Sra).shift(type, amount);
  };
  // Up to four limbs, a barrel shifter takes no more nodes than storing them would.
  if (type.isVector() || inside.size() <= 4 || b.constantOf(amount))
    return straight();
  return b.unrollOrLoop(type, straight, [&] {
    Vals row = op == Op::Fshl ? outside : inside;
    if (op != Op::Shl)
      row.append(op == Op::Fshl ? inside : outside);
    return b.fromLimbs(type, slideInLoop(b, left, row, inside.size(), amount));
  });
}

} // namespace

Val expandShift(Builder &b, Op op, Val x, Val amount) {
  const Vals limbs = b.limbs(x);
  const Type limb = limbs[0].type;
  if (!b.constantOf(amount)) {
    if (b.target.prefersCall(op, x.type))
      if (const Val called = callBinary(b, op, x, amount))
        return called;
    amount = fit(b, amount, countBits(b, x.type), Fill::Zero);
    const Op onParts = op == Op::Shl ? Op::ShlParts : op == Op::Srl ? Op::SrlParts : Op::SraParts;
    if (limbs.size() == 2 && b.has(onParts, limb)) {
      const Out parts = b.twoResults(onParts, {limbs[0], limbs[1], amount});
      return b.fromLimbs(x.type, {parts.value, parts.second});
    }
  }
  const Val entering = op == Op::Sra ? signMask(b, limbs.back()) : b.constant(limb, 0);
  return slide(b, op, x.type, limbs, Vals(limbs.size(), entering), amount);
}

Val expandFunnel(Builder &b, Op op, Val high, Val low, Val amount) {
  const Vals inside = b.limbs(op == Op::Fshl ? high : low);
  const Vals outside = b.limbs(op == Op::Fshl ? low : high);
  return slide(b, op, high.type, inside, outside, reduceAmount(b, amount, high.type));
}

} // namespace lanefit::integer
