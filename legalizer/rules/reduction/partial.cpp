// Partial reductions, which may add each product into any lane of the accumulator.
#include "dag/formats.h"
#include "legalizer/rules/reduction/reduction.h"

namespace lanefit::reduction {
namespace {

/// How operand 1 or 2 is extended.
Fill extensionOf(Op op, size_t operand) {
  const bool isSigned =
      op == Op::PartialReduceSMLA || (op == Op::PartialReduceSUMLA && operand == 1);
  return isSigned ? Fill::Sign : Fill::Zero;
}

/// The register that holds a chunk of `lanes` lanes; none if there is not just one.
Type registerOf(Builder &b, Type type, uint32_t lanes) {
  return lanes == Builder::Scalars ? Type() : b.singleRegister(type.withLanes(lanes));
}

/// The registers of a factor, with padding that adds nothing: -0 times 0 for floats.
Vals factors(Builder &b, const Inst &inst, size_t operand, Type type) {
  const Val x = inst[operand];
  Vals chunks = b.chunks(x, type.lanes());
  if (const uint32_t live = x.type.lanes() % type.lanes(); live != 0) {
    const llvm::APInt zero = type.isFloat() && operand == 1 ? floatBits(llvm::APFloat(-0.0), x.type)
                                                            : llvm::APInt::getZero(x.type.bits());
    chunks.back() = b.pad(chunks.back(), live, b.constant(x.type.element(), zero));
  }
  for (Val &chunk : chunks)
    chunk = b.resize(chunk, type.bits(), extensionOf(inst.op, operand));
  return chunks;
}

/// Deals the chunks of the factors out to those of the accumulator; gives nothing if the target's
/// own operation cannot take them.
Val byChunks(Builder &b, const Inst &inst) {
  const Type sum = registerOf(b, inst.type, b.chunkLanes(inst.type));
  const Type factor = registerOf(b, inst[1].type, b.chunkLanes(inst[1].type));
  // Nothing may be added into padding.
  if (!sum || !factor || inst.type.lanes() % sum.lanes() != 0 ||
      factor.lanes() % sum.lanes() != 0 || factor.bits() > sum.bits() || !b.has(inst.op, sum) ||
      !b.has(inst.op, factor))
    return {};
  const Vals left = factors(b, inst, 1, factor);
  const Vals right = factors(b, inst, 2, factor);
  const auto resized = [&](Val x, Type type) { return b.resize(x, type.bits(), Fill::Any); };
  Vals sums = b.chunks(inst[0], sum.lanes());
  for (size_t i = 0; i < left.size(); ++i) {
    Val &total = sums[i % sums.size()];
    total = resized(b.node(inst.op, sum, {resized(total, sum), left[i], right[i]}, {}, inst.flags),
                    inst.type);
  }
  return b.fromChunks(inst.type, sums);
}

/// The products of the factors, or of one lane of each.
Val productOf(Builder &b, const Inst &inst, llvm::ArrayRef<Val> factors) {
  const Type wide = factors[0].type.withElement(inst.type);
  const auto extended = [&](size_t operand) {
    const Val x = factors[operand - 1];
    return x.type.isFloat() && x.type != wide
               ? b.emit(Op::FpExtend, wide, x)
               : b.resize(x, wide.bits(), extensionOf(inst.op, operand));
  };
  return b.emit(wide.isInt() ? Op::Mul : Op::FMul, wide, {extended(1), extended(2)}, 0,
                inst.flags - IntegerPromises);
}

/// Adds every product into the first lane, so that the wide products are never held as a vector.
Val sumInLoop(Builder &b, const Inst &inst) {
  Reducer reducer(b, inst.type.isInt() ? Op::ReduceAdd : Op::ReduceFAdd, inst.type.element(),
                  inst.flags);
  const Val sum =
      reducer.byLoop(b.lane(inst[0], 0), inst.args.drop_front(),
                     [&](Val, llvm::ArrayRef<Val> lanes) { return productOf(b, inst, lanes); });
  return b.emit(Op::InsertVectorElt, inst.type, {inst[0], sum, b.laneIndex(0)});
}

} // namespace

Val reducePartly(Builder &b, const Inst &inst) {
  if (b.choosesLoops())
    return b.unrollOrLoop(
        {inst.type, inst[1].type, inst[2].type}, [&] { return reducePartly(b, inst); },
        [&] { return sumInLoop(b, inst); });
  if (const Val result = byChunks(b, inst))
    return result;
  const auto add = [&](Val x, Val y) {
    return b.op(x.type.isInt() ? Op::Add : Op::FAdd, x, y, inst.flags - IntegerPromises);
  };
  Val products = productOf(b, inst, inst.args.drop_front());

  // The products are rows as long as the accumulator. An odd one joins it, and the rest fold in
  // two.
  const uint32_t lanes = inst.type.lanes();
  const auto rows = [&](uint32_t first, uint32_t count) {
    const Type type = inst.type.withLanes(count * lanes);
    return type == products.type
               ? products
               : b.emit(Op::ExtractSubvector, type, {products}, uint64_t{first} * lanes);
  };
  Val sum = inst[0];
  for (uint32_t count = products.type.lanes() / lanes; count != 0; count /= 2) {
    if (count % 2 != 0)
      sum = add(sum, rows(count - 1, 1));
    if (const uint32_t half = count / 2; half != 0) {
      const Val low = rows(0, half);
      products = add(low, rows(half, half));
    }
  }
  return sum;
}

} // namespace lanefit::reduction
