// The opcodes that have a lane pattern.
#include "legalizer/rules/simd/simd.h"

#include "legalizer/rules/lane_loop.h"

namespace lanefit {
namespace {

using namespace simd;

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
  Vals results;
  for (const Vals &args : zipChunks(b, inst.args, reg.lanes()))
    results.push_back(b.node(inst.op, resultOf(reg), args));
  return b.fromChunks(inst.type, results);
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
    return b.zext(b.emit(reduce, Type::integer(1), b.compare(Cond::NE, x, zero)), inst.type.bits());
  }
  Val signs = b.compare(Cond::LT, x, zero);
  if (b.model.bigEndian)
    signs = b.op(Op::VectorReverse, signs);
  return b.zext(b.bitcast(signs, Type::integer(x.type.lanes())), inst.type.bits());
}

} // namespace

// An opcode that the target lacks is restated in ordinary ones, whose rules find the target's
// instructions again.
Val lowerSimd(Builder &b, const Inst &inst) {
  using enum LanePattern;
  const OpInfo &row = info(inst.op);
  const LanePattern pattern = row.pattern;
  // A loop over the lanes of a choice asks for it on scalars, which no node takes.
  const bool isLane = pattern == Choice && !inst.type.isVector();
  if (!isLane && b.isLegal(inst.type) &&
      b.has(inst.op, pattern == Summary ? inst[0].type : inst.type) &&
      all_of(inst.args, [&](Val arg) { return b.isLegal(arg.type); }))
    return b.node(inst.op, inst.type, inst.args);
  if (const Val result =
          (pattern == Choice && !isLane) || pattern == Pairs ? byRegisters(b, inst) : Val{})
    return result;
  if (pattern == ByScalar)
    return b.op(row.combine, inst[0], b.splat(inst.type, b.zext(inst[1], inst.type.bits())));
  if (pattern == Choice) {
    const Cond cond = inst.op == Op::FMinSelect ? Cond::OLT : Cond::OGT;
    return b.select(b.compare(cond, inst[0], inst[1]), inst[0], inst[1]);
  }
  if (pattern == Zeroed || pattern == Joined) {
    const Val low = b.emit(row.combine, inst[0].type.withElement(inst.type), inst[0]);
    const Val high =
        pattern == Zeroed ? b.constant(low.type, 0) : b.emit(row.combine, low.type, inst[1]);
    return b.emit(Op::ConcatVectors, inst.type, {low, high});
  }
  return pattern == Summary ? summarize(b, inst) : widenSome(b, inst);
}

} // namespace lanefit
