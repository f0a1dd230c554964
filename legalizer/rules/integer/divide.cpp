// Quotients and remainders, by the cheapest means that the target and the operands allow.
#include "legalizer/rules/integer/integer.h"
#include "legalizer/rules/rules.h"

#include "llvm/Support/MathExtras.h"

#include <algorithm>
#include <array>

namespace lanefit::integer {
namespace {

using llvm::APInt;

/// The operations that divide numbers of one signedness.
struct Family {
  Fill fill;
  Op quotient;
  Op remainder;
  Op both;
};

constexpr Family Signed{Fill::Sign, Op::SDiv, Op::SRem, Op::SDivRem};
constexpr Family Unsigned{Fill::Zero, Op::UDiv, Op::URem, Op::UDivRem};

// Negates where `sign` is all ones.
Val applySign(Builder &b, Val x, Val sign) { return b.sub(b.bitXor(x, sign), sign); }

// Half the widest width, of at most two limbs, in which the target divides unsigned numbers of this
// shape; zero if there is none.
uint32_t digitBits(Builder &b, Type shape) {
  const uint32_t most = b.limbType(shape).bits();
  for (uint32_t digit = most; digit >= 8; digit /= 2) {
    const Type pair = shape.withBits(2 * digit);
    if (b.has(Op::UDiv, pair) || b.has(Op::UDivRem, pair) ||
        (!shape.isVector() &&
         divisionRoutineWidth(b, Fill::Zero, {true, false}, pair.bits()) == pair.bits()))
      return digit;
  }
  return 0;
}

class Division {
public:
  Division(Builder &b, const Inst &inst)
      : b(b), inst(inst), family(signedness(inst.op) == Fill::Sign ? Signed : Unsigned),
        wanted{inst.op != family.remainder, inst.op != family.quotient}, x(inst[0]), y(inst[1]),
        type(inst.type) {}

  Out run() {
    const std::optional<APInt> divisor = b.constantOf(y);
    if (divisor && divisor->isZero())
      return {b.undef(type), inst.op == family.both ? b.undef(type) : Val{}};
    if (divisor && divisor->isPowerOf2() && !isSigned())
      return byPowerOfTwo(divisor->logBase2(), false);
    if (const uint32_t bits = instructionWidth(type, type.bits()))
      return byInstruction(bits);
    const uint32_t needed = neededBits();
    if (const uint32_t bits = instructionWidth(type, needed))
      return byInstruction(bits);

    const uint32_t routine = divisionRoutineWidth(b, family.fill, wanted, needed);
    const bool calls = routine != 0 && !type.isVector();
    if (divisor && (isReciprocalQuicker(calls) || (isSigned() && divisor->abs().isPowerOf2())))
      return byConstant(*divisor);
    if (calls) {
      const Val dividend = fitted(x, routine);
      return fittedResults(callDivision(b, family.fill, wanted, dividend, fitted(y, routine)));
    }
    if (type.isVector() && !type.isScalable() &&
        (routine != 0 || instructionWidth(type.element(), needed) != 0))
      return unroll(b, inst, "the target cannot divide these vectors");
    if (const Out called = callWideDivision(b, family.fill, wanted, x, y);
        called.value || called.second)
      return results(called.value, called.second);
    return byMagnitudes(digitBits(b, type));
  }

private:
  bool isSigned() const { return family.fill == Fill::Sign; }
  /// The width that holds an operand, and so its magnitude too.
  uint32_t activeBits(Val operand) {
    return std::max(type.bits() - (isSigned() ? b.signBits(operand) - 1 : b.leadingZeros(operand)),
                    1U);
  }
  uint32_t limbBits() { return b.limbType(type).bits(); }
  uint64_t limbsFor(uint32_t bits) { return llvm::divideCeil(bits, limbBits()); }
  /// A value that fits both widths, in the other one.
  Val fitted(Val value, uint32_t bits) { return value ? fit(b, value, bits, family.fill) : value; }

  // Without a multiplier, the product with a reciprocal is long, or is itself a call. On two lanes
  // of 64 bits it takes four products of halves, which cost more than two scalar divisions.
  bool isReciprocalQuicker(bool hasRoutine) {
    if (type == Type::vector(Type::integer(64), 2))
      return b.has(Op::MulHU, type) || neededBits() <= 32 ||
             instructionWidth(type.element(), 64) == 0;
    return !hasRoutine ||
           (!b.target.prefersCall(inst.op, type) && hasMultiplier(b, b.limbType(type)));
  }

  // The width in which this division gives the same results, and overflows only if it did before.
  uint32_t neededBits() {
    return std::min(type.bits(), std::max(activeBits(x) + (isSigned() ? 1 : 0), activeBits(y)));
  }

  // The width of the narrowest type of this shape that the target divides; zero if there is none.
  uint32_t instructionWidth(Type shape, uint32_t least) {
    const auto divides = [&](Type legal) {
      return b.has(inst.op, legal) || b.has(family.quotient, legal) || b.has(family.both, legal);
    };
    return b.narrowestInteger(shape, least, divides).bits();
  }

  // What the operation gives. A remainder that is wanted and not given comes from the quotient.
  Out results(Val quotient, Val remainder = {}) {
    if (!wanted.remainder)
      return quotient;
    if (!remainder)
      remainder = b.sub(x, b.mul(quotient, y));
    return wanted.quotient ? Out(quotient, remainder) : Out(remainder);
  }

  Out byInstruction(uint32_t bits) {
    const Type work = type.withBits(bits);
    const std::array args{fitted(x, bits), fitted(y, bits)};
    if (inst.op != family.both && b.has(inst.op, work))
      return fitted(b.emit(inst.op, work, args, 0, inst.flags), type.bits());
    if (!b.has(family.both, work))
      return results(fitted(b.emit(family.quotient, work, args), type.bits()));
    return fittedResults(b.twoResults(family.both, args));
  }

  Out fittedResults(Out both) {
    const Val quotient = fitted(both.value, type.bits());
    return results(quotient, fitted(both.second, type.bits()));
  }
  // A shift rounds down, so a negative dividend first gains one less than the divisor.
  Out byPowerOfTwo(uint32_t log, bool isNegative) {
    const Val low = b.constant(type, APInt::getLowBitsSet(type.bits(), log));
    if (!isSigned()) {
      const Val quotient = wanted.quotient ? b.srl(x, log) : Val{};
      return results(quotient, wanted.remainder ? b.bitAnd(x, low) : Val{});
    }
    const Val biased = has(inst.flags, Flags::Exact) ? x : b.add(x, b.bitAnd(signMask(b, x), low));
    Val quotient;
    if (wanted.quotient)
      quotient = isNegative ? b.neg(b.sra(biased, log)) : b.sra(biased, log);
    return results(quotient, wanted.remainder ? b.sub(x, b.bitAnd(biased, b.bitNot(low))) : Val{});
  }

  Out byConstant(const APInt &divisor) {
    if (const APInt magnitude = isSigned() ? divisor.abs() : divisor; magnitude.isPowerOf2())
      return byPowerOfTwo(magnitude.logBase2(), isSigned() && divisor.isNegative());
    // A reciprocal is as long as the dividend, so a short divisor takes that a limb at a time.
    const uint32_t needed = neededBits();
    if (limbsFor(needed) > 2 && activeBits(y) <= limbBits())
      return byMagnitudes(limbBits());
    const uint32_t bits = std::min(type.bits(), b.carrier(type.withBits(needed)).bits());
    const auto quotientOf = isSigned() ? signedQuotient : unsignedQuotient;
    return results(fitted(quotientOf(b, fitted(x, bits), divisor.zextOrTrunc(bits)), type.bits()));
  }

  Out byMagnitudes(uint32_t digit) {
    const Val xSign = isSigned() ? signMask(b, x) : b.constant(type, 0);
    const Val ySign = isSigned() ? signMask(b, y) : b.constant(type, 0);
    const Val top = b.narrow(applySign(b, x, xSign), activeBits(x), Fill::Zero);
    const Val bottom = b.narrow(applySign(b, y, ySign), activeBits(y), Fill::Zero);
    const Out parts = divideMagnitudes(top, bottom, digit);
    const auto withSign = [&](Val magnitude, Val sign) {
      return applySign(b, fit(b, magnitude, type.bits(), Fill::Zero), sign);
    };
    const Val quotient = wanted.quotient ? withSign(parts.value, b.bitXor(xSign, ySign)) : Val{};
    return results(quotient, wanted.remainder ? withSign(parts.second, xSign) : Val{});
  }

  Out divideMagnitudes(Val top, Val bottom, uint32_t digit) {
    const uint32_t bits = std::max(top.type.bits(), bottom.type.bits());
    // The only divisor of one bit is 1, and long division has no room to shift there.
    if (bits == 1)
      return {top, b.constant(bottom.type, 0)};
    if (bits <= 2 * digit)
      return b.twoResults(Op::UDivRem, {b.zext(top, 2 * digit), b.zext(bottom, 2 * digit)});
    // The loops over limbs divide pairs of limbs themselves, which is long without wide digits.
    if (b.choosesLoops() && (limbsFor(bits) > 2 ? !type.isVector() : 4 * digit < limbBits()))
      return b.unrollOrLoop(
          {top.type, bottom.type}, [&] { return divideMagnitudes(top, bottom, digit); },
          [&] {
            return limbsFor(bits) > 2
                       ? divideInLoops(b, top, bottom, wanted.quotient, wanted.remainder)
                       : divideInBitLoop(b, top, bottom);
          });
    // Each digit or bit of the dividend takes some nodes for each limb of the divisor.
    b.expect(limbsFor(bottom.type.bits()) *
             (digit == 0 ? top.type.bits() : 2 * top.type.bits() / digit));
    if (!b.constantOf(bottom))
      b.remark(Remark::Cost::Unrolled, "no instruction or routine divides numbers this wide");
    // Undefined bits that each step saw anew could make some step's divisor zero.
    return digit != 0 ? divideByDigits(b, top, b.freeze(bottom), digit)
                      : divideByBits(b, top, bottom);
  }

  Builder &b;
  const Inst &inst;
  const Family &family;
  const Wanted wanted;
  const Val x;
  const Val y;
  const Type type;
};

} // namespace

Out divide(Builder &b, const Inst &inst) { return Division(b, inst).run(); }

} // namespace lanefit::integer
