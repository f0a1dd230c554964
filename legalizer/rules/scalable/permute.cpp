// Splices, reversal and interleaving of scalable vectors: chunk by chunk with the target's own
// operation, and otherwise by reading the lanes back from a stack slot in another order.
#include "legalizer/rules/rules.h"
#include "legalizer/rules/scalable/scalable.h"

#include "llvm/Support/MathExtras.h"

namespace lanefit {
namespace scalable {
namespace {

/// For result number `result`, the lane of the joined operands that lane `lane` comes from.
/// `lanes` is the lane count of one operand, in the type of `lane`.
using Order = llvm::function_ref<Val(uint32_t result, Val lane, Val lanes)>;

/// An operation that turns chunks into as many others.
Vals permuteChunks(Builder &b, Op op, llvm::ArrayRef<Val> chunks, Order order) {
  const auto gathered = [&](llvm::ArrayRef<Val> registers, Type type) {
    LaneSlot slot(b, withLaneCount(b, type, type.lanes() * registers.size()),
                  "the target lacks this permutation");
    slot.write(registers, slot.start());
    Vals results;
    for (uint32_t i = 0; i < registers.size(); ++i)
      results.push_back(readLanes(b, slot, type, [&](Val lane) {
        return order(i, lane,
                     b.splat(lane.type, b.scaled(lane.type.element(), type, type.lanes())));
      }));
    return results;
  };
  return onRegisters(b, chunks, [&](llvm::ArrayRef<Val> registers, Type type) {
    if (!b.has(op, type))
      return onRegisters(b, registers, gathered, {.memory = true});
    return b.results(b.node(op, llvm::SmallVector<Type, 8>(registers.size(), type), registers));
  });
}

Vals interleaveChunks(Builder &b, llvm::ArrayRef<Val> chunks) {
  const auto factor = static_cast<uint32_t>(chunks.size());
  return permuteChunks(b, Op::VectorInterleave, chunks, [&](uint32_t result, Val lane, Val lanes) {
    const Val place = b.add(lane, b.mul(lanes, b.constant(lane.type, result)));
    const Val divisor = b.constant(lane.type, factor);
    const Val row = b.op(Op::UDiv, place, divisor);
    const Val field = b.sub(place, b.mul(row, divisor));
    return b.add(b.mul(field, lanes), row);
  });
}

} // namespace

Val weave(Builder &b, llvm::ArrayRef<Val> fields) {
  const Type whole = withLaneCount(b, fields[0].type, fields[0].type.lanes() * fields.size());
  const uint32_t lanes = workingLanes(b, fields[0]);
  Vals woven;
  for (const Vals &group : zipChunks(b, fields, lanes))
    woven.append(interleaveChunks(b, group));
  // All the padding of the fields is now at the end.
  woven.truncate(ceilDiv(whole.lanes(), lanes));
  return b.fromChunks(whole, woven);
}

Vals unweave(Builder &b, Val x, uint32_t factor, uint32_t lanes) {
  Vals woven = b.chunks(x, lanes);
  woven.resize(llvm::alignTo(woven.size(), factor), b.undef(woven[0].type));
  const auto order = [&](uint32_t field, Val lane, Val) {
    return b.add(times(b, lane, factor), b.constant(lane.type, field));
  };
  llvm::SmallVector<Vals, 4> fields(factor);
  for (size_t first = 0; first < woven.size(); first += factor) {
    const Vals group = permuteChunks(b, Op::VectorDeinterleave, {&woven[first], factor}, order);
    for (size_t i = 0; i < factor; ++i)
      fields[i].push_back(group[i]);
  }
  Vals results;
  for (const Vals &field : fields)
    results.push_back(b.fromChunks(x.type.withLanes(x.type.lanes() / factor), field));
  return results;
}

Val spliceChunks(Builder &b, Op op, Val x, Val y, Val offset) {
  return onRegisters(b, {x, y}, [&](llvm::ArrayRef<Val> registers, Type type) {
    if (hasSplice(b, op, type, offset))
      return Vals{b.node(op, type, {registers[0], registers[1], offset})};
    return b.chunks(spliceInMemory(b, op, withPadding(b, registers), offset), type.lanes());
  })[0];
}

Val splice(Builder &b, Op op, Val x, Val y, Val offset) {
  const bool isLeft = op == Op::VectorSpliceLeft;
  if (b.isZero(offset))
    return isLeft ? x : y;
  offset = asIndex(b, offset);
  const Type type = x.type;
  const uint32_t count = type.lanes();
  const uint32_t lanes = workingLanes(b, isUndef(b, x) ? y : x);
  const std::optional<llvm::APInt> known = b.constantOf(offset);
  const bool isNear = count <= lanes || (known && known->ult(uint64_t{lanes} * b.model.minVScale));
  if (!isNear || !hasSplice(b, op, registerType(b, type.withLanes(lanes)), offset))
    return spliceInMemory(b, op, concat(b, {x, y}, lanes), offset);

  // Each chunk of the result comes from two neighbours in a row: `x` and a chunk's worth of `y`,
  // or a chunk's worth of `x` and `y`.
  const uint32_t near = std::min(count, lanes);
  const Type row = withLaneCount(b, type, llvm::alignTo(count, lanes) + lanes);
  const Val joined =
      isLeft ? assemble(b, row, {{x, 0, count}, {y, 0, near}}, lanes)
             : assemble(b, row, {{{}, 0, lanes - near}, {x, count - near, near}, {y, 0, count}},
                        lanes);
  Vals chunks = b.chunks(joined, lanes);
  for (size_t i = 0; i + 1 < chunks.size(); ++i)
    chunks[i] = spliceChunks(b, op, chunks[i], chunks[i + 1], offset);
  chunks.pop_back();
  return b.fromChunks(type, chunks);
}

Val reverse(Builder &b, Val x) {
  const auto looped = [&] {
    LaneArray from = LaneArray::ofLanes(b, x);
    const auto body = [&](Val index, llvm::ArrayRef<Val>, llvm::ArrayRef<Val>) {
      return Vals{from.get(b.add(laneCount(b, x.type), b.bitNot(index)))};
    };
    return forEachLane(b, x.type, {}, x.type, {}, body)[0];
  };
  if (b.choosesLoops() && isLong(b, x.type))
    return b.unrollOrLoop({x.type, x.type}, [&] { return reverse(b, x); }, looped);
  const uint32_t lanes = workingLanes(b, x);
  Vals chunks = b.chunks(x, lanes);
  std::reverse(chunks.begin(), chunks.end());
  for (Val &chunk : chunks)
    chunk = permuteChunks(b, Op::VectorReverse, chunk, [&](uint32_t, Val lane, Val count) {
      return b.add(count, b.bitNot(lane));
    })[0];
  // The padding is now in front.
  const Val reversed = withPadding(b, chunks);
  const uint32_t count = x.type.lanes();
  return assemble(b, x.type, Run{reversed, reversed.type.lanes() - count, count}, lanes);
}

} // namespace scalable

Vals interleaveScalable(Builder &b, Op op, llvm::ArrayRef<Val> args) {
  if (args.size() == 1)
    return {args[0]};
  if (uint64_t{args[0].type.lanes()} * args.size() > Type::MaxCount / 2)
    b.refuse("the operands have more lanes together than the limit of " +
             llvm::Twine(Type::MaxCount / 2));
  const Type type = args[0].type;
  const uint32_t lanes = scalable::workingLanes(b, args[0]);
  if (op == Op::VectorDeinterleave)
    return scalable::unweave(b, concat(b, args, lanes), args.size(), lanes);
  const Val woven = scalable::weave(b, args);
  Vals results;
  for (uint32_t first = 0; first < woven.type.lanes(); first += type.lanes())
    results.push_back(scalable::assemble(b, type, Run{woven, first, type.lanes()}, lanes));
  return results;
}

} // namespace lanefit
