// The idioms for narrowing, for testing masks and for choosing.
#include "legalizer/combine/rewrites.h"

namespace lanefit::combine {
namespace {

using llvm::APInt;

/// Whether both values are vectors that are extended alike from one type.
bool extendAlike(Match x, Match y) {
  return isExtension(x) && x.type().isVector() && y.is(x.op()) && x[0].type() == y[0].type();
}

} // namespace

// truncate (extend x)  =>  x
Match undoExtension(Site &, Match node) {
  return isExtension(node[0]) && node[0][0].type() == node.type() ? node[0][0] : Match();
}

// truncate (smin (smax x, low), high)  =>  truncate_ssat_s x, or truncate_ssat_u x if low is 0
Match clampThenTruncate(Site &out, Match node) {
  const Type type = node.type();
  Match x = node[0];
  if (!type.isVector() || type.isBool() || !x.is(Op::SMin, Op::SMax, Op::UMin))
    return {};
  const bool isUnsigned = x.is(Op::UMin);
  std::optional<APInt> most = x.peel(isUnsigned ? Op::UMin : Op::SMin);
  const std::optional<APInt> least = x.peel(Op::SMax);
  if (!most && least)
    most = x.peel(Op::SMin);
  if (!least || !most)
    return {};
  const bool keepsSign = !isUnsigned && *least == ~*most;
  if (!most->isMask(type.bits() - (keepsSign ? 1 : 0)) || !(keepsSign || least->isZero()))
    return {};
  const Op op = keepsSign ? Op::TruncateSSatS : Op::TruncateSSatU;
  const bool isHad = out.hasOnElement(op, type) ||
                     out.hasOnElement(keepsSign ? Op::PackSSatS : Op::PackSSatU, type);
  return isHad ? out.add(op, type, x) : Match();
}

// truncate (srl (add (extend x), (extend y)), 1)  =>  avgfloor x, y; with a 1 in the sum, avgceil
Match average(Site &out, Match node) {
  Match sum = node[0].as(Op::Srl, Op::Sra);
  if (!sum[0].is(Op::Add) || !sum.peel(sum.op()).value_or(APInt()).isOne())
    return {};
  llvm::SmallVector<Match, 4> terms;
  for (const Match side : sum.operands())
    side.is(Op::Add) ? terms.append(side.operands()) : terms.push_back(side);
  const size_t all = terms.size();
  llvm::erase_if(terms, [](Match term) { return term.constant().value_or(APInt()).isOne(); });
  if (all > 3 || terms.size() != 2 || !extendAlike(terms[0], terms[1]) ||
      terms[0][0].type() != node.type())
    return {};
  const bool isSigned = terms[0].is(Op::SignExtend);
  const Op up = isSigned ? Op::AvgCeilS : Op::AvgCeilU;
  const Op down = isSigned ? Op::AvgFloorS : Op::AvgFloorU;
  return out.add(all == 3 ? up : down, node.type(), {terms[0][0], terms[1][0]});
}

// abs (sub (extend x), (extend y))  =>  zero_extend (abd x, y)
Match distance(Site &out, Match node) {
  const Match difference = node[0].as(Op::Sub);
  if (!extendAlike(difference[0], difference[1]))
    return {};
  const Match x = difference[0][0];
  const Op op = difference[0].is(Op::SignExtend) ? Op::AbdS : Op::AbdU;
  return out.add(Op::ZeroExtend, node.type(), out.add(op, x.type(), {x, difference[1][0]}));
}

// vselect (x > y), (sub x, y), (sub y, x)  =>  abd x, y
Match chosenDistance(Site &out, Match node) {
  const Match test = node[0].as(Op::SetCC);
  const Match x = node[1].as(Op::Sub)[0];
  const Match y = node[1][1];
  if (!x || !node[2].as(Op::Sub).takes(y, x) || !(test.takes(x, y) || test.takes(y, x)))
    return {};
  const Cond cond = test.takes(x, y) ? test.condition() : swapped(test.condition());
  if (cond == Cond::UGT || cond == Cond::UGE)
    return out.add(Op::AbdU, node.type(), {x, y});
  return cond == Cond::GT || cond == Cond::GE ? out.add(Op::AbdS, node.type(), {x, y}) : Match();
}

// vselect (x < y), x, y  =>  fmin_select x, y; likewise fmax_select
Match chosenFloat(Site &out, Match node) {
  const Match test = node[0].as(Op::SetCC);
  if (!test || !node.type().isFloat())
    return {};
  const bool isInverse = test.condition() == Cond::UGE || test.condition() == Cond::ULE;
  const Match first = node[isInverse ? 2 : 1];
  const Match second = node[isInverse ? 1 : 2];
  Cond cond = isInverse ? inverted(test.condition(), true) : test.condition();
  if (test.takes(second, first))
    cond = swapped(cond);
  else if (!test.takes(first, second))
    return {};
  const Op op = cond == Cond::OLT ? Op::FMinSelect : Op::FMaxSelect;
  if ((cond != Cond::OLT && cond != Cond::OGT) || !out.hasOnElement(op, node.type()))
    return {};
  return out.add(op, node.type(), {first, second});
}

// (bitcast mask) != 0  =>  vecreduce_or mask;  (bitcast mask) == -1  =>  vecreduce_and mask
Match maskTest(Site &out, Match node) {
  const Type type = node.type();
  const Match mask = node[0].as(Op::Bitcast)[0];
  if (!mask.type().isVector() || !mask.type().isBool() || type != Type::integer(1) ||
      !node[0].type().isInt() || !isEquality(node.condition()))
    return {};
  const std::optional<APInt> bound = node[1].constant();
  if (!bound || !(bound->isZero() || bound->isAllOnes()))
    return {};
  const Match test = out.add(bound->isZero() ? Op::ReduceOr : Op::ReduceAnd, type, mask);
  if (bound->isZero() == (node.condition() == Cond::NE))
    return test;
  return out.add(Op::Xor, type, {test, out.constant(APInt(1, 1))});
}

// uint_to_fp nneg x  =>  sint_to_fp x. LLVM prefers the first, and machines the second.
Match signedConversion(Site &out, Match node) {
  return node.type().isVector() && has(node.flags(), Flags::NonNeg)
             ? out.add(Op::SIntToFp, node.type(), node[0])
             : Match();
}

// vector_shuffle<i,i,...> (insert_vector_elt _, x, i)  =>  splat_vector x
Match splatShuffle(Site &out, Match node) {
  const Match source = node[0].as(Op::InsertVectorElt);
  const llvm::ArrayRef<int32_t> mask = node.shuffleMask();
  const std::optional<APInt> index = source[2].constant();
  const bool holds = index && index->ult(source.type().lanes()) && llvm::all_equal(mask) &&
                     std::cmp_equal(mask[0], index->getZExtValue());
  return holds ? out.add(Op::SplatVector, node.type(), source[1]) : Match();
}

} // namespace lanefit::combine
