// Ordinary casts, divisions and reductions, by means of SIMD instructions.
#include "legalizer/rules/identities/integer.h"
#include "legalizer/rules/simd/simd.h"

#include "llvm/ADT/STLExtras.h"

namespace lanefit {
namespace {

using namespace simd;

bool hasCast(Builder &b, Op op, Type from, Type to) { return b.has(op, from) && b.has(op, to); }

/// Converts each half of each register of `x` to a register of type `wide`.
Val widenHalves(Builder &b, Op op, Val x, Type wide) {
  const uint32_t half = wide.lanes();
  const auto upper = [&](uint32_t i) { return i < half ? int64_t{i} + half : -1; };
  Vals results;
  for (const Val chunk : b.chunks(x, 2 * half)) {
    results.push_back(b.node(op, wide, {chunk}));
    if (results.size() * half < x.type.lanes())
      results.push_back(b.node(op, wide, {pickLanes(b, chunk, 2 * half, upper)}));
  }
  return b.fromChunks(x.type.withElement(wide), results);
}

/// Converts each register of `x` to half of a register of type `narrow`, and joins the halves.
Val narrowHalves(Builder &b, Op op, Val x, Type narrow) {
  const uint32_t half = narrow.lanes() / 2;
  const auto lower = [&](uint32_t i) { return i < half ? i : i + half; };
  Vals results;
  for (const auto &chunk : llvm::enumerate(b.chunks(x, half))) {
    const Val converted = b.node(op, narrow, {chunk.value()});
    if (chunk.index() % 2 == 0)
      results.push_back(converted);
    else
      results.back() = pickLanes(b, {results.back(), converted}, 2 * half, lower);
  }
  return b.fromChunks(x.type.withElement(narrow), results);
}

/// A conversion between floats and lanes that are at most half as wide.
Val convertByHalves(Builder &b, const Inst &inst) {
  constexpr std::array OnHalves{Op::SIntToFpLow,  Op::UIntToFpLow,  Op::FpExtendLow,
                                Op::FpToSIntZero, Op::FpToUIntZero, Op::FpRoundZero};
  Op op = *find_if(OnHalves, [&](Op each) { return info(each).combine == inst.op; });
  const Val x = inst[0];
  const bool widens = info(op).pattern == LanePattern::Low;
  const Type wide = widens ? inst.type : x.type;
  const Type narrow = widens ? x.type : inst.type;
  const uint32_t half = wide.bits() / 2;
  const uint32_t lanes = b.chunkLanes(wide);
  if (b.isStrict() || lanes == Builder::Scalars || narrow.bits() > half)
    return {};
  const Type wideReg = wide.withLanes(lanes);
  const Type narrowReg = (narrow.isInt() ? narrow.withBits(half) : narrow).withLanes(2 * lanes);
  // Unsigned lanes that have a bit to spare can be taken as signed.
  if (narrow.isInt() && narrow.bits() < half)
    op = widens ? Op::SIntToFpLow : Op::FpToSIntZero;
  const Type result = widens ? wideReg : narrowReg;
  const Type operand = widens ? narrowReg : wideReg;
  if (hasCast(b, inst.op, wideReg, narrowReg.withLanes(lanes)) || !b.has(op, result) ||
      !b.isLegal(operand) || !patternProblem(op, result, operand).empty())
    return {};

  const Fill fill = signedness(inst.op);
  if (widens)
    return widenHalves(b, op, x.type.isInt() ? b.resize(x, half, fill) : x, wideReg);
  const Val converted = narrowHalves(b, op, x, narrowReg);
  return narrow.isInt() ? b.narrow(converted, narrow.bits(), fill) : converted;
}

/// A conversion of integers narrower than the floats, by the signed one of their width, which is
/// quicker than the unsigned.
Val convertAsSigned(Builder &b, const Inst &inst) {
  const bool toFloat = inst.type.isFloat();
  const Op op = toFloat ? Op::SIntToFp : Op::FpToSInt;
  const Type real = toFloat ? inst.type : inst[0].type;
  const uint32_t bits = (toFloat ? inst[0].type : inst.type).bits();
  const auto converts = [&](Type reg) { return hasCast(b, op, reg, reg.asInt()); };
  const bool cycles = b.isLegal(real) && !converts(real); // Lowering would undo the extension.
  if (b.isStrict() || bits >= real.bits() || cycles || !registerFor(b, real, converts))
    return {};
  if (toFloat)
    return b.emit(op, real, {b.resize(inst[0], real.bits(), signedness(inst.op))});
  return b.narrow(b.emit(op, real.asInt(), {inst[0]}), bits, Fill::Zero);
}

/// `uint_to_fp` from 64-bit lanes to `f64`. Each half of a lane becomes the fraction of a float
/// whose exponent gives it its weight. Taking away those two powers is exact, so only the last sum
/// rounds.
Val convertByFractions(Builder &b, const Inst &inst) {
  const Val x = inst[0];
  const auto lacks = [&](Type reg) {
    return b.has(Op::FAdd, reg) && b.has(Op::FSub, reg) &&
           shiftsUniformly(b, Op::Srl, reg.asInt()) && !hasCast(b, inst.op, reg, reg.asInt());
  };
  if (b.isStrict() || inst.type.element() != Type::f64() || x.type.bits() != 64 ||
      !registerFor(b, inst.type, lacks))
    return {};
  const auto bitsOf = [&](double real) {
    return b.constant(x.type, llvm::APInt::doubleToBits(real));
  };
  const Val low = b.bitOr(b.bitAnd(x, b.constant(x.type, UINT32_MAX)), bitsOf(0x1p52));
  const Val high = b.bitOr(b.srl(x, 32), bitsOf(0x1p84));
  const Val powers = b.bitcast(bitsOf(0x1p84 + 0x1p52), inst.type);
  return b.op(Op::FAdd, b.op(Op::FSub, b.bitcast(high, inst.type), powers),
              b.bitcast(low, inst.type));
}

/// Both operands are below 2^23, so they convert exactly. A quotient x / y that is not whole lies
/// at least 1 / y from the next whole number, and rounding moves it by less than x / y / 2^23.
Val divideAsFloats(Builder &b, const Inst &inst) {
  const Fill fill = signedness(inst.op);
  const Type real = inst.type.withElement(Type::f32());
  const auto isNarrow = [&](Val x) {
    return x.type.bits() - (fill == Fill::Sign ? b.signBits(x) : b.leadingZeros(x)) < 23;
  };
  const auto dividesIntegers = [&](Type reg) {
    return reg.isVector() && reg.isInt() && reg.bits() >= inst.type.bits() && b.has(inst.op, reg);
  };
  const auto dividesFloats = [&](Type reg) {
    return b.has(Op::FDiv, reg) && hasCast(b, Op::SIntToFp, reg.asInt(), reg) &&
           hasCast(b, Op::FpToSInt, reg, reg.asInt());
  };
  if (b.isStrict() || inst.type.isBool() || inst.type.lanes() <= 2 || b.constantOf(inst[1]) ||
      any_of(b.target.legalTypes, dividesIntegers) || !registerFor(b, real, dividesFloats) ||
      !all_of(inst.args, isNarrow))
    return {};
  const Val x = b.emit(Op::SIntToFp, real, {b.resize(inst[0], 32, fill)});
  const Val y = b.emit(Op::SIntToFp, real, {b.resize(inst[1], 32, fill)});
  const Val whole = b.emit(Op::FpToSInt, real.asInt(), {b.op(Op::FDiv, x, y)});
  const Val quotient = integer::fit(b, whole, inst.type.bits(), fill);
  return inst.is(Op::SDiv, Op::UDiv) ? quotient : b.sub(inst[0], b.mul(quotient, inst[1]));
}

Val packSaturating(Builder &b, const Inst &inst) {
  const Val x = inst[0];
  const uint32_t half = x.type.bits() / 2;
  if (hasCast(b, inst.op, x.type, inst.type) || half < inst.type.bits())
    return {};
  // Every step but the last keeps the sign, and the range of each holds that of the next.
  const bool isLast = half == inst.type.bits();
  const Op pack = isLast && inst.op == Op::TruncateSSatU ? Op::PackSSatU : Op::PackSSatS;
  const Type reg =
      registerFor(b, x.type, [&](Type type) { return b.has(pack, narrowerLanes(type)); });
  if (!reg)
    return {};
  const Vals chunks = b.chunks(x, reg.lanes());
  const Val halved = b.makeChunks(x.type.withBits(half), ceilDiv(chunks.size(), 2), [&](size_t i) {
    const Val second = chunks[std::min(2 * i + 1, chunks.size() - 1)];
    return b.node(pack, narrowerLanes(reg), {chunks[2 * i], second});
  });
  return isLast ? halved : b.emit(inst.op, inst.type, {halved});
}

/// Whether any lane, or every lane, of a mask is set.
Val testMask(Builder &b, const Inst &inst) {
  const Val mask = inst[0];
  const bool all = inst.op == Op::ReduceAnd;
  const uint32_t lanes = b.chunkLanes(mask);
  if (!mask.type.isBool() || lanes == Builder::Scalars)
    return {};
  Vals chunks = b.chunks(mask, lanes);
  const Type reg = b.carrier(chunks[0]);
  const Op test = all ? Op::AllTrue : Op::AnyTrue;
  const Type word = b.carrier(Type::integer(std::max(lanes, b.model.intBits)));
  if (!b.isLegal(word) || (!b.has(test, reg) && !b.has(Op::SignBits, reg)))
    return {};
  const Val neutral = b.constant(mask.type.element(), all ? -1 : 0);
  Val merged = b.pad(chunks.pop_back_val(), ((mask.type.lanes() - 1) % lanes) + 1, neutral);
  for (const Val chunk : chunks)
    merged = b.op(all ? Op::And : Op::Or, chunk, merged);
  merged = b.sext(merged, reg.bits());
  if (b.has(test, reg))
    return b.narrow(b.node(test, word, {merged}), 1, Fill::Zero);
  const Val bound = b.constant(word, llvm::APInt::getLowBitsSet(word.bits(), all ? lanes : 0));
  return b.compare(all ? Cond::EQ : Cond::NE, b.node(Op::SignBits, word, {merged}), bound);
}

struct Rule {
  Op op;
  std::array<Op, 2> needs; ///< The target must have one of these on some type.
  Val (*apply)(Builder &, const Inst &);
  bool needsLack = false; ///< The target must also lack `op` itself on some type or in some form.
};

/// They are tried in order, before the general rule.
constexpr auto Rules = std::to_array<Rule>({
    {Op::ReduceOr, {Op::AnyTrue, Op::SignBits}, testMask},
    {Op::ReduceAnd, {Op::AllTrue, Op::SignBits}, testMask},
    {Op::TruncateSSatS, {Op::PackSSatS}, packSaturating},
    {Op::TruncateSSatU, {Op::PackSSatS, Op::PackSSatU}, packSaturating},
    {Op::UIntToFp, {Op::SIntToFp}, convertAsSigned, true},
    {Op::SIntToFp, {Op::SExtLow}, convertAsSigned},
    {Op::FpToUInt, {Op::FpToSInt}, convertAsSigned, true},
    {Op::SIntToFp, {Op::SIntToFpLow}, convertByHalves},
    {Op::UIntToFp, {Op::SIntToFpLow, Op::UIntToFpLow}, convertByHalves},
    {Op::UIntToFp, {Op::SrlScalar}, convertByFractions},
    {Op::FpToSInt, {Op::FpToSIntZero}, convertByHalves},
    {Op::FpToUInt, {Op::FpToSIntZero, Op::FpToUIntZero}, convertByHalves},
    {Op::SDiv, {Op::FDiv}, divideAsFloats, true},
    {Op::UDiv, {Op::FDiv}, divideAsFloats, true},
    {Op::SRem, {Op::FDiv}, divideAsFloats, true},
    {Op::URem, {Op::FDiv}, divideAsFloats, true},
    {Op::FpExtend, {Op::FpExtendLow}, convertByHalves},
    {Op::FpRound, {Op::FpRoundZero}, convertByHalves},
});

} // namespace

std::array<bool, OpCount> findSimdRules(const TypeTable &types) {
  std::array<bool, OpCount> found{};
  for (const Rule &rule : Rules)
    if (types.hasAnywhere(rule.needs) && !(rule.needsLack && types.target.hasEverywhere(rule.op)))
      found[static_cast<size_t>(rule.op)] = true;
  return found;
}

Val applySimdRules(Builder &b, const Inst &inst) {
  const Val x = inst[0];
  if (x.type.isScalable() || x.type.lanes() == 1 || has(inst.flags, Flags::Vp) ||
      (b.asLazy(x).isLazy() && b.asLazy(inst.args.back()).isLazy()))
    return {};
  for (const Rule &rule : Rules)
    if (const Val result = rule.op == inst.op ? rule.apply(b, inst) : Val{})
      return result;
  return {};
}

} // namespace lanefit
