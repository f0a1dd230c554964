#include "legalizer/rules/simd/simd.h"

#include "legalizer/rules/lane_loop.h"

#include "llvm/ADT/STLExtras.h"

namespace lanefit {
namespace simd {
namespace {

/// The cast or the product that an opcode applies to the lanes which `pick` takes.
Val widen(Builder &b, const Inst &inst, llvm::function_ref<Val(Val)> pick) {
  const OpInfo &row = info(inst.op);
  const Val x = pick(inst[0]);
  if (row.combine != Op::Mul)
    return b.emit(row.combine, inst.type, {x});
  const Val y = pick(inst[1]);
  const Fill fill = row.newBits[0] == NewBits::Sign ? Fill::Sign : Fill::Zero;
  if (const Val product = x.type.isVector() ? wideProduct(b, x, y, fill) : Val{})
    return product;
  const Val wide = b.resize(x, inst.type.bits(), fill);
  return b.mul(wide, b.resize(y, inst.type.bits(), fill));
}

/// For the opcodes in which each register of the result comes from one of each operand.
Val byRegisters(Builder &b, const Inst &inst) {
  const auto resultOf = [&](Type reg) { return inst.type == inst[0].type ? reg : widerLanes(reg); };
  const Type reg = registerFor(b, inst[0].type, [&](Type type) {
    return type.lanes() % 2 == 0 && b.has(inst.op, resultOf(type));
  });
  if (!reg)
    return {};
  Vals results = b.chunks(inst[0], reg.lanes());
  const Vals others = inst.args.size() > 1 ? b.chunks(inst[1], reg.lanes()) : Vals();
  for (size_t i = 0; i < results.size(); ++i)
    results[i] = others.empty() ? b.node(inst.op, resultOf(reg), {results[i]})
                                : b.node(inst.op, resultOf(reg), {results[i], others[i]});
  return b.fromChunks(inst.type, results);
}

Val choose(Builder &b, const Inst &inst) {
  const Cond cond = inst.op == Op::FMinSelect ? Cond::OLT : Cond::OGT;
  return b.select(b.compare(cond, inst[0], inst[1]), inst[0], inst[1]);
}

/// For the opcodes that widen half of the lanes, or add up neighbours that they have widened.
Val widenSome(Builder &b, const Inst &inst) {
  const LanePattern pattern = info(inst.op).pattern;
  const uint32_t lanes = inst.type.lanes();
  const uint32_t step = pattern == LanePattern::Low || pattern == LanePattern::High ? 1 : 2;
  const auto sum = [&](const Inst &part, llvm::function_ref<Val(Val x, uint32_t first)> pick) {
    const Val one =
        widen(b, part, [&](Val x) { return pick(x, pattern == LanePattern::High ? lanes : 0); });
    return pattern != LanePattern::Pairs
               ? one
               : b.add(one, widen(b, part, [&](Val x) { return pick(x, 1); }));
  };
  const auto whole = [&](Val x, uint32_t first) {
    return step == 1 ? b.emit(Op::ExtractSubvector, x.type.withLanes(lanes), x, first)
                     : pickLanes(b, x, lanes, [&](int i) { return 2 * i + first; });
  };
  return b.unrollOrLoop(
      {inst.type, inst[0].type}, [&] { return sum(inst, whole); },
      [&] {
        std::array arrays{LaneArray::ofLanes(b, inst[0]), LaneArray::ofLanes(b, inst.args.back())};
        return forEachLane(b, inst.type, {}, inst.type, {}, [&](Val index, auto, auto) {
          const Val start = times(b, b.zext(index, slotOffsetType(b).bits()), step);
          return Vals{sum({inst.op, inst.type.element(), inst.args}, [&](Val x, uint32_t first) {
            return arrays[x == inst[0] ? 0 : 1].get(b.offset(start, first));
          })};
        })[0];
      });
}

Val summarize(Builder &b, const Inst &inst) {
  const Val x = inst[0];
  const Val zero = b.constant(x.type, 0);
  if (inst.op != Op::SignBits) {
    const Op reduce = inst.op == Op::AnyTrue ? Op::ReduceOr : Op::ReduceAnd;
    const Val flags = b.compare(Cond::NE, x, zero);
    return b.zext(b.emit(reduce, Type::integer(1), {flags}), inst.type.bits());
  }
  Val signs = b.compare(Cond::LT, x, zero);
  if (b.model.bigEndian)
    signs = b.op(Op::VectorReverse, signs);
  return b.zext(b.bitcast(signs, Type::integer(x.type.lanes())), inst.type.bits());
}

/// Restates an opcode in ordinary ones, whose rules find the target's instructions again.
Val restate(Builder &b, const Inst &inst) {
  const OpInfo &row = info(inst.op);
  const Type half = inst[0].type.withElement(inst.type);
  switch (row.pattern) {
  case LanePattern::ByScalar:
    return b.op(row.combine, inst[0], b.splat(inst.type, b.zext(inst[1], inst.type.bits())));
  case LanePattern::Choice:
  case LanePattern::Pairs:
    if (const Val result = byRegisters(b, inst))
      return result;
    return row.pattern == LanePattern::Choice ? choose(b, inst) : widenSome(b, inst);
  case LanePattern::Low:
  case LanePattern::High:
  case LanePattern::Even:
    return widenSome(b, inst);
  case LanePattern::Zeroed:
    return b.emit(Op::ConcatVectors, inst.type,
                  {b.emit(row.combine, half, {inst[0]}), b.constant(half, 0)});
  case LanePattern::Joined:
    return b.emit(Op::ConcatVectors, inst.type,
                  {b.emit(row.combine, half, {inst[0]}), b.emit(row.combine, half, {inst[1]})});
  default:
    return summarize(b, inst);
  }
}

bool isNative(Builder &b, const Inst &inst) {
  const bool isSummary = info(inst.op).pattern == LanePattern::Summary;
  return b.isLegal(inst.type) &&
         llvm::all_of(inst.args, [&](Val arg) { return b.isLegal(arg.type); }) &&
         b.has(inst.op, isSummary ? inst[0].type : inst.type);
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

} // namespace simd

Val lowerSimd(Builder &b, const Inst &inst) {
  return simd::isNative(b, inst) ? b.node(inst.op, inst.type, inst.args) : simd::restate(b, inst);
}

std::bitset<OpCount> findSimdRules(const TypeTable &types) {
  std::bitset<OpCount> found;
  for (const simd::Rule &rule : simd::Rules)
    if (types.hasAnywhere(rule.needs) && !(rule.needsLack && types.target.hasEverywhere(rule.op)))
      found.set(static_cast<size_t>(rule.op));
  return found;
}

Val applySimdRules(Builder &b, const Inst &inst) {
  const Val x = inst[0];
  if (x.type.isScalable() || x.type.lanes() == 1 || has(inst.flags, Flags::Vp) ||
      (b.asLazy(x).isLazy() && b.asLazy(inst.args.back()).isLazy()))
    return {};
  for (const simd::Rule &rule : simd::Rules)
    if (const Val result = rule.op == inst.op ? rule.apply(b, inst) : Val{})
      return result;
  return {};
}

} // namespace lanefit
