// Repacking a fixed vector. Rows of like registers follow a pattern, which spares looking at lanes.
#include "legalizer/values/collect.h"
#include "legalizer/values/last_resorts.h"

namespace lanefit {
namespace {

/// A vector whose chunks lie in registers of one type, none of them the result of moving lanes:
/// a `Collector` does better with those, by looking behind them.
struct Row {
  Type type;
  Vals regs;
  bool zeroFilled = true;
  bool signFilled = true;

  /// The chunk that a register made from these holds.
  Val chunk(Builder &b, Val reg, uint32_t bits) const {
    return b.narrow(reg, bits)
        .withFill(zeroFilled ? Fill::Zero : Fill::Any)
        .withFill(signFilled ? Fill::Sign : Fill::Any);
  }
};

bool findRow(Builder &b, Val x, Row &row) {
  for (uint32_t i = 0, count = x.isChunked() ? poolOf(b).memberCount(x) : 1; i < count; ++i) {
    const Val source = b.chunkAt(x, i);
    const bool inRegister = source.isWhole() || (source.form() == Form::Carried && x.type.isInt());
    if (!inRegister)
      return false;
    const Node &node = b.graph()[source.id()];
    const bool isMove = node.op == Op::BuildVector || node.op == Op::ScalarToVector ||
                        node.op == Op::Undef || node.op == Op::Poison ||
                        node.op == Op::VectorShuffle || node.op == Op::ExtractSubvector;
    if (isMove || (row.type && node.type != row.type))
      return false;
    row.type = node.type;
    row.zeroFilled = row.zeroFilled && source.hasFill(Fill::Zero);
    row.signFilled = row.signFilled && source.hasFill(Fill::Sign);
    row.regs.push_back(b.held(source.id()));
  }
  return true;
}

/// Window `index` of a register, as a smaller one. That of a concatenation is at hand.
Val windowOf(Builder &b, Val reg, Type smaller, uint32_t index) {
  const llvm::ArrayRef<Value> joined = b.graph().operands(reg.id());
  if (b.graph()[reg.id()].op == Op::ConcatVectors && b.graph().type(joined[0]) == smaller)
    return b.held(joined[index]);
  return b.node(Op::ExtractSubvector, smaller, reg, pack(uint64_t{index} * smaller.lanes()));
}

/// Registers `index * count` and up of a row, joined into one.
Val concatOf(Builder &b, const Row &row, Type larger, uint32_t index) {
  const uint32_t count = larger.lanes() / row.type.lanes();
  Vals joined(llvm::ArrayRef(row.regs).drop_front(size_t{index} * count).take_front(count));
  joined.resize(count, b.undef(row.type));
  return b.node(Op::ConcatVectors, larger, joined);
}

/// Spreads window `index` of a register over the wider lanes of `wide`, with zeros or junk above.
Val spreadOf(Builder &b, Val reg, Type wide, uint32_t index, uint32_t live, bool zeros) {
  const Value other = b.value(zeros ? b.constant(reg.type, 0) : b.undef(reg.type));
  const uint32_t lanes = reg.type.lanes();
  const uint32_t ratio = lanes / wide.lanes();
  llvm::SmallVector<int32_t, 64> mask(lanes, -1);
  for (uint32_t i = 0; zeros && i < live * ratio; ++i)
    mask[i] = static_cast<int32_t>(lanes + i);
  for (uint32_t i = 0; i < live; ++i)
    mask[i * ratio + (b.model.bigEndian ? ratio - 1 : 0)] =
        static_cast<int32_t>(index * wide.lanes() + i);
  const Value spread = b.addNode({Op::VectorShuffle, reg.type, {reg.id(), other}, packMask(mask)});
  return b.node(Op::Bitcast, wide, b.held(spread));
}

/// Gives nothing where no pattern applies.
[[gnu::noinline]] Vals repackRegular(Builder &b, Val x, Type reg, Fill wanted) {
  Vals chunks;
  Row row;
  if (!findRow(b, x, row))
    return chunks;
  const Type from = row.type;
  const uint32_t bits = x.type.bits();
  const uint32_t count = ceilDiv(x.type.lanes(), reg.lanes());
  const uint32_t ratio = from.lanes() % reg.lanes() == 0 ? from.lanes() / reg.lanes() : 0;
  const bool sameLanes = from.element() == reg.element();
  const bool extends = from.bits() == bits && bits > 1 && bits < reg.bits() && ratio > 1;
  if (sameLanes && ratio > 1 && b.has(Op::ExtractSubvector, reg)) {
    for (uint32_t i = 0; i < count; ++i)
      chunks.push_back(row.chunk(b, windowOf(b, row.regs[i / ratio], reg, i % ratio), bits));
  } else if (sameLanes && ratio == 0 && reg.lanes() % from.lanes() == 0 &&
             b.has(Op::ConcatVectors, reg)) {
    for (uint32_t i = 0; i < count; ++i)
      chunks.push_back(row.chunk(b, concatOf(b, row, reg, i), bits));
  } else if (extends && from.totalBits() == reg.totalBits() && wanted != Fill::Sign &&
             b.has(Op::VectorShuffle, from) && b.features(from)[feature::TwoSourceShuffle]) {
    const bool zeros = wanted == Fill::Zero;
    const bool inReg = zeros && b.has(Op::ZeroExtendVectorInReg, reg);
    for (uint32_t i = 0; i < count; ++i) {
      const Val source = row.regs[i / ratio];
      const uint32_t live = std::min(reg.lanes(), x.type.lanes() - i * reg.lanes());
      const Val wide = inReg && i % ratio == 0 ? b.node(Op::ZeroExtendVectorInReg, reg, source)
                                               : spreadOf(b, source, reg, i % ratio, live, zeros);
      chunks.push_back(b.narrow(wide, bits, wanted));
    }
  }
  return chunks;
}

} // namespace

Val repack(Builder &b, Val x, Type reg, Fill wanted) {
  if (b.choosesLoops() && isLong(b, x.type) && mayLoopOver(b, x, reg))
    return b.unrollOrLoop(
        x.type, [&] { return repack(b, x, reg, wanted); },
        [&] { return b.cut(pickInLoop(b, x, {}, reg.lanes()), reg.lanes()); });
  const Type held = b.chunkAt(x, 0).type;
  if (held.isVector() && b.movesByHalves)
    if (const Vals chunks = repackByHalves(b, x, reg, wanted); !chunks.empty())
      return b.asCut(x.type, chunks);
  if (held.isVector())
    if (const Vals chunks = repackRegular(b, x, reg, wanted); !chunks.empty())
      return b.asCut(x.type, chunks);
  const uint32_t total = x.type.lanes();
  const uint32_t id = poolOf(b).keep(ceilDiv(total, reg.lanes()), [&](uint32_t index) {
    Collector collector(b, x.type.element(), reg);
    collector.addRun(x, index * reg.lanes(), std::min(total - (index * reg.lanes()), reg.lanes()));
    return collector.finish(wanted);
  });
  return {x.type, id, Form::Chunks};
}

} // namespace lanefit
