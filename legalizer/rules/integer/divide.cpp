// Quotients and remainders, by the cheapest means that the target and the operands allow.
#include "legalizer/rules/integer/integer.h"
#include "legalizer/rules/libcall.h"
#include "legalizer/rules/rules.h"

#include <algorithm>
#include <array>
#include <bit>

namespace lanefit::integer {
namespace {

using llvm::APInt;

/// The operations and routines that divide numbers of one signedness.
struct Family {
  Fill fill;
  Op quotient;
  Op remainder;
  Op both;
  std::array<std::string_view, 3> quotientRoutines;
  std::array<std::string_view, 3> remainderRoutines;
};

constexpr std::array<uint32_t, 3> RoutineWidths{32, 64, 128};
constexpr Family Signed{.fill = Fill::Sign,
                        .quotient = Op::SDiv,
                        .remainder = Op::SRem,
                        .both = Op::SDivRem,
                        .quotientRoutines = {"__divsi3", "__divdi3", "__divti3"},
                        .remainderRoutines = {"__modsi3", "__moddi3", "__modti3"}};
constexpr Family Unsigned{.fill = Fill::Zero,
                          .quotient = Op::UDiv,
                          .remainder = Op::URem,
                          .both = Op::UDivRem,
                          .quotientRoutines = {"__udivsi3", "__udivdi3", "__udivti3"},
                          .remainderRoutines = {"__umodsi3", "__umoddi3", "__umodti3"}};

// Negates where `sign` is all ones.
Val applySign(Builder &b, Val x, Val sign) { return b.sub(b.bitXor(x, sign), sign); }

// Half the widest width, of at most two limbs, in which the target divides unsigned numbers of this
// shape; zero if there is none.
uint32_t digitBits(Builder &b, Type shape) {
  const uint32_t most = b.limbType(shape).bits();
  for (uint32_t digit = most; digit >= 8; digit /= 2) {
    const Type pair = shape.withBits(2 * digit);
    const auto *width = std::find(RoutineWidths.begin(), RoutineWidths.end(), pair.bits());
    if (b.has(Op::UDiv, pair) || b.has(Op::UDivRem, pair) ||
        (!shape.isVector() && width != RoutineWidths.end() && hasRoutineWidth(b, *width) &&
         b.target.routine(Unsigned.quotientRoutines[width - RoutineWidths.begin()])))
      return digit;
  }
  return 0;
}

// Multiplies by the reciprocal, scaled by a power of two and rounded up. If it is not precise
// enough in n bits it takes n + 1, and the term of its top bit is added without overflow.
Val quotientByConstant(Builder &b, Val x, const APInt &divisor) {
  const uint32_t bits = x.type.bits();
  const uint32_t log = divisor.logBase2();
  if (divisor.isPowerOf2())
    return b.srl(x, log);
  const APInt wide = divisor.zext(2 * bits + 1);
  const APInt scale = APInt::getOneBitSet(2 * bits + 1, bits + log);
  const APInt reciprocal = scale.udiv(wide) + 1;
  if ((reciprocal * wide - scale).ule(scale.lshr(bits)))
    return b.srl(b.op(Op::MulHU, x, b.constant(x.type, reciprocal.trunc(bits))), log);
  const APInt precise = scale.shl(1).udiv(wide) + 1;
  const Val high = b.op(Op::MulHU, x, b.constant(x.type, precise.trunc(bits)));
  return b.srl(b.add(b.srl(b.sub(x, high), 1), high), log);
}

class Division {
public:
  Division(Builder &b, const Inst &inst)
      : b(b), inst(inst), family(signedness(inst.op) == Fill::Sign ? Signed : Unsigned), x(inst[0]),
        y(inst[1]), type(inst.type) {}

  Out run();

private:
  bool isSigned() const { return family.fill == Fill::Sign; }
  /// The width that holds an operand, and so its magnitude too.
  uint32_t activeBits(Val operand) {
    return std::max(type.bits() - (isSigned() ? b.signBits(operand) - 1 : b.leadingZeros(operand)),
                    1U);
  }
  uint32_t neededBits();
  uint32_t instructionWidth(Type shape, uint32_t least);
  std::optional<size_t> routineWidth(uint32_t least);
  Out byInstruction(uint32_t bits);
  Out byRoutine(size_t width);
  Out byPowerOfTwo(uint32_t log);
  Out byMagnitudes(const std::optional<APInt> &divisor);
  Out divideMagnitudes(Val top, Val bottom, uint32_t digit);
  Out fromQuotient(Val quotient);

  Builder &b;
  const Inst &inst;
  const Family &family;
  const Val x;
  const Val y;
  const Type type;
};

// The width in which this division gives the same results, and overflows only if it did before.
uint32_t Division::neededBits() {
  return std::min(type.bits(), std::max(activeBits(x) + (isSigned() ? 1 : 0), activeBits(y)));
}

// The width of the narrowest type of this shape that the target divides; zero if there is none.
uint32_t Division::instructionWidth(Type shape, uint32_t least) {
  uint32_t best = 0;
  for (const Type legal : b.target.legalTypes)
    if (legal.isInt() && legal.sameShape(shape) && legal.bits() >= least &&
        (best == 0 || legal.bits() < best) &&
        (b.has(inst.op, legal) || b.has(family.quotient, legal) || b.has(family.both, legal)))
      best = legal.bits();
  return best;
}

// The position among `RoutineWidths` of the narrowest routine that serves.
std::optional<size_t> Division::routineWidth(uint32_t least) {
  for (size_t i = 0; i < RoutineWidths.size(); ++i)
    if (RoutineWidths[i] >= least && hasRoutineWidth(b, RoutineWidths[i]) &&
        (b.target.routine(family.quotientRoutines[i]) ||
         (inst.op == family.remainder && b.target.routine(family.remainderRoutines[i]))))
      return i;
  return std::nullopt;
}

Out Division::fromQuotient(Val quotient) {
  if (inst.op == family.quotient)
    return quotient;
  const Val remainder = b.sub(x, b.mul(quotient, y));
  return inst.op == family.both ? Out(quotient, remainder) : Out(remainder);
}

Out Division::byInstruction(uint32_t bits) {
  const Type work = type.withBits(bits);
  const std::array args{fit(b, x, bits, family.fill), fit(b, y, bits, family.fill)};
  const auto back = [&](Val result) { return fit(b, result, type.bits(), family.fill); };
  if (inst.op != family.both && b.has(inst.op, work))
    return back(b.emit(inst.op, work, args, 0, inst.flags));
  if (!b.has(family.both, work))
    return fromQuotient(back(b.emit(family.quotient, work, args)));
  const auto [quotient, remainder] = b.emit(Inst{family.both, work, args, 0, Flags::None, work});
  if (inst.op == family.both)
    return {back(quotient), back(remainder)};
  return back(inst.op == family.quotient ? quotient : remainder);
}

Out Division::byRoutine(size_t width) {
  const uint32_t bits = RoutineWidths[width];
  const std::array args{Argument{fit(b, x, bits, family.fill), family.fill},
                        Argument{fit(b, y, bits, family.fill), family.fill}};
  const auto call = [&](std::string_view routine) {
    const std::optional<Called> called =
        callRoutine(b, routine, {Type::integer(bits), family.fill}, args);
    return called ? fit(b, called->value, type.bits(), family.fill) : Val{};
  };
  if (inst.op == family.remainder)
    if (const Val remainder = call(family.remainderRoutines[width]))
      return remainder;
  return fromQuotient(call(family.quotientRoutines[width]));
}

// A shift rounds down, so a negative dividend first gains one less than the divisor.
Out Division::byPowerOfTwo(uint32_t log) {
  const Val low = b.constant(type, APInt::getLowBitsSet(type.bits(), log));
  if (!isSigned() && inst.op == family.remainder)
    return b.bitAnd(x, low);
  if (!isSigned() || has(inst.flags, Flags::Exact))
    return fromQuotient(shiftRight(b, x, log, family.fill));
  const Val biased = b.add(x, b.bitAnd(signMask(b, x), low));
  if (inst.op == family.remainder)
    return b.sub(x, b.bitAnd(biased, b.bitNot(low)));
  return fromQuotient(b.sra(biased, log));
}

Out Division::divideMagnitudes(Val top, Val bottom, uint32_t digit) {
  Out parts;
  if (const uint32_t bits = std::max(top.type.bits(), bottom.type.bits()); bits <= 2 * digit) {
    const Type work = type.withBits(2 * digit);
    parts = b.emit(Inst{Op::UDivRem,
                        work,
                        {b.zext(top, work.bits()), b.zext(bottom, work.bits())},
                        0,
                        Flags::None,
                        work});
  } else {
    b.remark(Remark::Cost::Unrolled, "no instruction or routine divides numbers this wide");
    parts = digit != 0 ? divideByDigits(b, top, bottom, digit) : divideByBits(b, top, bottom);
  }
  return {fit(b, parts.value, type.bits(), Fill::Zero),
          fit(b, parts.second, type.bits(), Fill::Zero)};
}

Out Division::byMagnitudes(const std::optional<APInt> &divisor) {
  const Val xSign = isSigned() ? signMask(b, x) : b.constant(type, 0);
  const Val ySign = isSigned() ? signMask(b, y) : b.constant(type, 0);
  const Val dividend = applySign(b, x, xSign);
  const uint32_t digit = digitBits(b, type);
  if (divisor && activeBits(y) > digit) {
    const Val quotient = quotientByConstant(b, dividend, isSigned() ? divisor->abs() : *divisor);
    return fromQuotient(applySign(b, quotient, b.bitXor(xSign, ySign)));
  }
  const Val top = b.narrow(dividend, activeBits(x), Fill::Zero);
  const Val bottom = b.narrow(applySign(b, y, ySign), activeBits(y), Fill::Zero);
  const auto [quotient, remainder] = divideMagnitudes(top, bottom, digit);
  if (inst.op == family.remainder)
    return applySign(b, remainder, xSign);
  const Val signedQuotient = applySign(b, quotient, b.bitXor(xSign, ySign));
  return {signedQuotient, inst.op == family.both ? applySign(b, remainder, xSign) : Val{}};
}

Out Division::run() {
  const std::optional<APInt> divisor = b.constantOf(y);
  if (divisor && divisor->isZero())
    return {b.undef(type), inst.op == family.both ? b.undef(type) : Val{}};
  if (divisor && divisor->isPowerOf2() && !isSigned())
    return byPowerOfTwo(divisor->logBase2());
  if (const uint32_t bits = instructionWidth(type, type.bits()))
    return byInstruction(bits);
  const uint32_t needed = neededBits();
  if (const uint32_t bits = instructionWidth(type, needed))
    return byInstruction(bits);
  if (divisor && divisor->isPowerOf2() && !divisor->isNegative())
    return byPowerOfTwo(divisor->logBase2());
  const std::optional<size_t> routine = routineWidth(needed);
  if (!type.isVector() && routine)
    return byRoutine(*routine);
  if (type.isVector() && !type.isScalable() && !divisor &&
      (routine || instructionWidth(type.element(), needed) != 0))
    return unroll(b, inst, "the target cannot divide these vectors");
  return byMagnitudes(divisor);
}

} // namespace

Out divide(Builder &b, const Inst &inst) { return Division(b, inst).run(); }

} // namespace lanefit::integer
