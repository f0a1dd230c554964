// Finding the first or last lane that is set.
#include "legalizer/rules/reduction/reduction.h"
#include "legalizer/rules/scalable/registers.h"

namespace lanefit::reduction {
namespace {

Val isSet(Builder &b, Val x) {
  return x.type.isBool() ? x : b.compare(Cond::NE, x, b.constant(x.type, 0));
}

/// The lane numbers of a vector, or the one number `index` in their width.
Val numbersOf(Builder &b, Type vector, Val index) {
  const Type type = scalable::counters(b, vector);
  return index ? b.zext(index, type.bits()) : b.laneNumbers(type);
}

/// Counts in each chunk. One without a set lane gives its length, and the next one's count is
/// added.
Val countByChunks(Builder &b, const Inst &inst, uint32_t lanes) {
  const Vals chunks = b.chunks(inst[0], lanes);
  const Vals masks = b.chunks(inst[1], lanes);
  const Val total = b.zext(inst[2], b.indexType(inst[0].type.lanes()).bits());
  Val result;
  for (auto i = static_cast<uint32_t>(chunks.size()); i-- > 0;) {
    const Val length = b.chunkLength(total, inst[0].type, lanes, i);
    const Val mask = b.condition(masks[i], chunks[i].type);
    const Val count = b.node(Op::VpCttzElts, length.type, {chunks[i], mask, length});
    const Val own = b.zext(count, total.type.bits());
    const Val later = result ? b.add(b.zext(length, total.type.bits()), result) : Val{};
    result = later ? b.select(b.compare(Cond::EQ, count, length), later, own) : own;
  }
  return result;
}

} // namespace

Val findFirstSet(Builder &b, const Inst &inst) {
  const Type type = inst[0].type;
  const uint32_t lanes = b.chunkLanes(inst[0]);
  if (lanes != Builder::Scalars && scalable::hasMasked(b, Op::VpCttzElts, type.withLanes(lanes)))
    return b.zext(countByChunks(b, inst, lanes), inst.type.bits());

  // The least number of a lane that counts, or else the length, which the lanes past it cannot
  // undercut. Poison in a lane that takes no part must not spread.
  const auto candidates = [&](Val index, llvm::ArrayRef<Val> own) {
    const Val set = isSet(b, own[0]);
    const Val counts = b.freeze(b.select(own[1], set, b.constant(set.type, 0)));
    const Val numbers = numbersOf(b, type, index);
    return b.select(counts, numbers, b.constant(numbers.type, -1));
  };
  const Val length = b.zext(inst[2], scalable::counters(b, type).bits());
  const Val least = Reducer(b, Op::ReduceUMin, length.type, Flags::None)
                        .reduce(length, inst.args.take_front(2), candidates);
  return b.zext(least, inst.type.bits());
}

Val findLastSet(Builder &b, const Inst &inst) {
  const Type type = inst[0].type;
  const uint32_t lanes = b.chunkLanes(inst[0]);
  if (lanes >= type.lanes() && b.has(Op::FindLastActive, type.withLanes(lanes))) {
    Val chunk = b.chunks(inst[0], lanes)[0];
    if (lanes > type.lanes())
      chunk = b.pad(chunk, type.lanes(), b.constant(type.element(), 0));
    return b.zext(b.node(Op::FindLastActive, b.model.indexType, chunk), inst.type.bits());
  }
  const auto candidates = [&](Val index, llvm::ArrayRef<Val> own) {
    const Val numbers = numbersOf(b, type, index);
    return b.select(isSet(b, own[0]), numbers, b.constant(numbers.type, 0));
  };
  Reducer greatest(b, Op::ReduceUMax, scalable::counters(b, type).element(), Flags::None);
  return b.zext(greatest.reduce({}, inst[0], candidates), inst.type.bits());
}

} // namespace lanefit::reduction
