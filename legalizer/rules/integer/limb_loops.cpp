// Products, quotients and shifts of wide scalars as loops over limbs in stack slots.
#include "legalizer/rules/integer/integer.h"
#include "legalizer/rules/lane_slot.h"
#include "legalizer/rules/sizes.h"

#include <algorithm>
#include <bit>

namespace lanefit::integer {
namespace {

using State = llvm::ArrayRef<Val>;

/// Makes the numbers of limbs, in a type that holds twice the greatest with either sign.
struct Counter {
  Counter(Builder &b, size_t most) : b(b), type(slotOffsetType(b)) {
    if (!b.singleRegister(type))
      type = b.carrier(Type::integer(std::bit_width(most) + 2));
  }
  Val operator()(size_t value) const { return b.constant(type, value); }

  Builder &b;
  Type type;
};

Val next(Builder &b, Val index) { return b.add(index, b.constant(index.type, 1)); }

LaneSlot emptySlot(Builder &b, Type limb, size_t count) {
  return {b, withLaneCount(b, limb, count), "a loop reaches the limbs by their number"};
}

LaneSlot spill(Builder &b, llvm::ArrayRef<Val> limbs) {
  LaneSlot slot = emptySlot(b, limbs[0].type, limbs.size());
  slot.write(limbs, slot.start());
  return slot;
}

/// Limb `index` if that is below `end`, and otherwise `outside`.
Val readOr(Builder &b, const LaneSlot &slot, Val index, Val end, Val outside) {
  const Val isInside = b.compare(Cond::ULT, index, end);
  return b.select(isInside, slot.read(b.select(isInside, index, b.constant(index.type, 0))),
                  outside);
}

/// Makes a limb from its number, and updates what is carried to the next one.
using LimbStep = llvm::function_ref<Val(Val index, Val &carried)>;

/// Makes the first `count` limbs of a slot, low first.
void fill(Builder &b, LaneSlot &slot, Val count, Val carried, LimbStep step) {
  const auto body = [&](Val index, State state) {
    Val onward = state[1];
    const Val limb = step(index, onward);
    return Vals{slot.put(state[0], index, limb), onward};
  };
  slot.follow(b.repeat(count, {slot.chain(), carried}, body)[0]);
}

/// The same for limbs that are wanted as values.
Vals makeLimbs(const Counter &number, Type limb, size_t count, Val carried, LimbStep step) {
  Builder &b = number.b;
  LaneSlot slot = emptySlot(b, limb, count);
  fill(b, slot, number(count), carried, step);
  return slot.read(limb, count, slot.start());
}

Val pairOf(Builder &b, Val high, Val low) {
  return b.fromLimbs(low.type.withBits(2 * low.type.bits()), {low, high});
}

/// Among the first `count` limbs, the number of the highest that is not zero, or else `least`; and
/// that limb.
Out findTop(const Counter &number, const LaneSlot &slot, size_t count, size_t least) {
  Builder &b = number.b;
  const Val zero = b.constant(slot.contents().element(), 0);
  const Vals found = b.loop({number(count), zero}, [&](State state) {
    const Val index = b.sub(state[0], number(1));
    const Val top = b.freeze(slot.read(index));
    const Val isZero = b.compare(Cond::EQ, top, zero);
    return Builder::Iteration{{index, top},
                              b.bitAnd(isZero, b.compare(Cond::NE, index, number(least)))};
  });
  return {found[0], found[1]};
}

/// Long division with a limb for a digit. It takes as many iterations as the divisor's length at
/// run time calls for, and leaves the remainder and then the quotient in one row of limbs.
class LongDivision {
public:
  LongDivision(Builder &b, Vals x, const Vals &y);

  Vals quotient(size_t count) {
    return makeLimbs(number, limb, count, last, [&](Val, Val &place) {
      place = next(b, place);
      return readOr(b, row, place, number(size), zero);
    });
  }

  Vals remainder(size_t count) {
    return makeLimbs(number, limb, count, row.read(number(0)), [&](Val index, Val &here) {
      const Val above = readOr(b, row, next(b, index), next(b, last), zero);
      return b.op(Op::Fshr, above, std::exchange(here, above), scale);
    });
  }

private:
  // The limbs decide branches, and a dividend may be poison, so they are frozen here.
  void normalize(LaneSlot &to, const LaneSlot &from, Val count) {
    fill(b, to, count, zero, [&](Val index, Val &below) {
      const Val here = b.freeze(from.read(index));
      return b.op(Op::Fshl, here, std::exchange(below, here), scale);
    });
  }

  // The top two limbs over the divisor's top one give a guess that is at most two too high. Each
  // time that it is, the limb above the remainder is left negative. The digit then takes its place.
  Val step(Val chain, Val position) {
    const Val lower = b.add(position, last);
    const Loaded low = row.get(chain, lower);
    const Loaded high = row.get(low.chain, next(b, lower));
    const Val top = pairOf(b, high.value, low.value);
    const Val ratio = b.op(Op::UDiv, top, b.zext(divisor.read(last), top.type.bits()));
    const Val guess = saturate(b, ratio, Fill::Zero, limb.bits(), Fill::Zero);
    const Vals reduced = subtractMultiple(high.chain, position, guess);

    const auto correct = [&](State state) {
      const Vals added = addBack(state[0], position);
      return Vals{added[0], applyCarry(b, Op::Add, state[1], added[1]),
                  b.sub(state[2], b.constant(limb, 1))};
    };
    const auto keep = [](State state) { return Vals(state); };
    const Vals settled = b.repeat(
        number(2), {reduced[0], b.sub(high.value, reduced[1]), guess},
        [&](Val, State state) { return b.when(isNonZero(b, state[1]), state, correct, keep); });
    return row.put(settled[0], next(b, lower), settled[2]);
  }

  // Gives the chain, and what is left to subtract from the limb above.
  Vals subtractMultiple(Val chain, Val position, Val factor) {
    const uint32_t wide = 2 * limb.bits();
    return b.repeat(next(b, last), {chain, zero}, [&](Val index, State state) {
      const Val term = b.zext(divisor.read(index), wide);
      const Val product = b.mul(term, b.zext(factor, wide));
      const Vals owed = b.limbs(b.add(product, b.zext(state[1], wide)));
      const Val place = b.add(position, index);
      const Loaded old = row.get(state[0], place);
      const auto [rest, borrow] = b.twoResults(Op::USubO, {old.value, owed[0]});
      return Vals{row.put(old.chain, place, rest), applyCarry(b, Op::Add, owed[1], borrow)};
    });
  }

  // Gives the chain and the carry.
  Vals addBack(Val chain, Val position) {
    const Val clear = b.constant(limb.asBool(), 0);
    return b.repeat(next(b, last), {chain, clear}, [&](Val index, State state) {
      const Val place = b.add(position, index);
      const Loaded old = row.get(state[0], place);
      const Out sum = b.twoResults(Op::UAddOCarry, {old.value, divisor.read(index), state[1]});
      return Vals{row.put(old.chain, place, sum.value), sum.second};
    });
  }

  Builder &b;
  const Type limb;
  const Val zero;
  const size_t size; ///< Of `row`, which has a limb more than either operand.
  const Counter number;
  LaneSlot row;
  LaneSlot divisor;
  Val last;  ///< The number of the divisor's highest limb that is not zero.
  Val scale; ///< How far both operands are shifted up, so that the top bit of that limb is set.
};

LongDivision::LongDivision(Builder &b, Vals x, const Vals &y)
    : b(b), limb(x[0].type), zero(b.constant(limb, 0)), size(std::max(x.size(), y.size()) + 1),
      number(b, size), row(emptySlot(b, limb, size)), divisor(emptySlot(b, limb, y.size())) {
  const LaneSlot given = spill(b, y);
  const Out top = findTop(number, given, y.size(), 0);
  last = top.value;
  scale = b.op(Op::CtlzZeroUndef, top.second);
  normalize(divisor, given, next(b, last));
  x.resize(size, zero);
  normalize(row, spill(b, x), number(size));

  const Val digits = b.sub(number(size - 1), last);
  const auto body = [&](Val done, State state) {
    return Vals{step(state[0], b.sub(digits, next(b, done)))};
  };
  row.follow(b.repeat(digits, row.chain(), body)[0]);
}

/// For a divisor of one limb, under which each digit of the quotient is one exact division.
Out shortDivision(Builder &b, Val x, Val y) {
  const Vals limbs = b.limbs(x, Fill::Zero);
  const Type limb = limbs[0].type;
  const Counter number(b, limbs.size());
  const LaneSlot dividend = spill(b, limbs);
  LaneSlot quotient = emptySlot(b, limb, limbs.size());
  const auto body = [&](Val done, State state) {
    const Val index = b.sub(number(limbs.size() - 1), done);
    const Val low = dividend.read(index);
    const Val pair = pairOf(b, state[1], low);
    const Val digit = b.narrow(b.op(Op::UDiv, pair, b.zext(y, pair.type.bits())), limb.bits());
    const Val rest = b.sub(low, b.mul(digit, b.zext(y, limb.bits())));
    return Vals{quotient.put(state[0], index, digit), rest};
  };
  const Vals end = b.repeat(number(limbs.size()), {quotient.chain(), b.constant(limb, 0)}, body);
  quotient.follow(end[0]);
  return {b.fromLimbs(x.type, quotient.read(limb, limbs.size(), quotient.start()), Fill::Zero),
          b.narrow(end[1], y.type.bits(), Fill::Zero)};
}

} // namespace

// Each limb of the product is the low limb of its column's sum, and the rest of that sum starts
// the next column.
Vals multiplyInLoops(Builder &b, Op op, llvm::ArrayRef<Val> x, llvm::ArrayRef<Val> y,
                     size_t count) {
  const Type limb = x[0].type;
  const uint32_t spare = op == Op::Mul ? static_cast<uint32_t>(std::bit_width(count)) : 0;
  const Type total = b.carrier(limb.withBits(2 * limb.bits() + spare));
  // With zeros above one factor, every column has a term.
  Vals longer(x);
  longer.resize(std::max(x.size() + y.size(), count + 1) - y.size(), b.constant(limb, 0));
  const Counter number(b, longer.size() + y.size());
  const LaneSlot left = spill(b, longer);
  const LaneSlot right = x == y ? left : spill(b, y);

  return makeLimbs(number, limb, count, b.constant(total, 0), [&](Val column, Val &carried) {
    const Val first = b.op(Op::USubSat, column, number(y.size() - 1));
    const Val end = b.op(Op::UMin, next(b, column), number(longer.size()));
    const auto addTerm = [&](Val done, State state) {
      const Val index = b.add(first, done);
      const Val u = b.zext(left.read(index), 2 * limb.bits());
      const Val v = b.zext(right.read(b.sub(column, index)), 2 * limb.bits());
      const Val term = b.zext(b.op(op, u, v), total.bits());
      return Vals{b.op(op == Op::Mul ? Op::Add : Op::Xor, state[0], term)};
    };
    const Val sum = b.repeat(b.sub(end, first), carried, addTerm)[0];
    carried = b.srl(sum, limb.bits());
    return b.narrow(sum, limb.bits());
  });
}

Out divideInLoops(Builder &b, Val x, Val y, bool wantsQuotient, bool wantsRemainder) {
  if (y.type.bits() <= b.limbType(x.type).bits())
    return shortDivision(b, x, y);
  const Vals dividend = b.limbs(x, Fill::Zero);
  const Vals divisor = b.limbs(y, Fill::Zero);
  LongDivision division(b, dividend, divisor);
  Out parts{b.undef(x.type), b.undef(y.type)};
  if (wantsQuotient)
    parts.value = b.fromLimbs(x.type, division.quotient(dividend.size()), Fill::Zero);
  if (wantsRemainder)
    parts.second = b.fromLimbs(y.type, division.remainder(divisor.size()), Fill::Zero);
  return parts;
}

Vals slideInLoop(Builder &b, bool left, Vals row, size_t count, Val amount) {
  const Val above = row.back();
  const Type limb = above.type;
  // The window of a shift to the left starts at the top of the row.
  const size_t start = left ? row.size() - count : 0;
  const Counter number(b, row.size());
  while (row.size() > 1 && row.back() == above)
    row.pop_back();
  const LaneSlot slot = spill(b, row);
  const Val end = number(row.size());
  const auto limbAt = [&](Val index) {
    const Val outside = left ? b.select(isNegative(b, index), b.constant(limb, 0), above) : above;
    return readOr(b, slot, index, end, outside);
  };

  // Any amount reads inside the slot, so long as it is the same amount each time.
  amount = b.freeze(amount);
  const llvm::APInt each(amount.type.bits(), limb.bits());
  const Val whole = b.zext(unsignedQuotient(b, amount, each), end.type.bits());
  const Val first = left ? b.sub(number(start), next(b, whole)) : whole;
  const Val bits = b.resize(amount, limb.bits(), Fill::Any);
  return makeLimbs(number, limb, count, limbAt(first), [&](Val index, Val &low) {
    const Val high = limbAt(b.add(next(b, first), index));
    return b.op(left ? Op::Fshl : Op::Fshr, high, std::exchange(low, high), bits);
  });
}

LeadingLimbs leadingLimbsInLoop(Builder &b, llvm::ArrayRef<Val> limbs, size_t count) {
  const Type limb = limbs[0].type;
  const Val zero = b.constant(limb, 0);
  const LaneSlot slot = spill(b, limbs);
  const Counter number(b, limbs.size());
  const Val last = findTop(number, slot, limbs.size(), count - 1).value;
  const Val skipped = b.sub(last, number(count - 1));
  const auto gather = [&](Val index, State state) {
    return Vals{b.bitOr(state[0], readOr(b, slot, index, skipped, zero))};
  };
  const Val rest = b.repeat(next(b, skipped), zero, gather)[0];
  const Vals leading = slot.read(limb, count, slot.at(skipped));
  const Type window = integerOf(b, count * limb.bits());
  return {b.fromLimbs(window, leading), skipped, rest};
}

} // namespace lanefit::integer
