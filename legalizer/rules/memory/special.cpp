// Accesses with a meaning of their own: first-fault loads, histograms and `vaarg`.
#include "legalizer/rules/memory/atomic.h"

#include "legalizer/rules/sizes.h"
#include "llvm/Support/MathExtras.h"
#include <cassert>

namespace lanefit::memory {
namespace {

/// A first-fault load may stop after any lane but the first, so one chunk of it is enough.
std::optional<Vals> tryFirstChunk(Builder &b, const Move &move, Type countType) {
  const uint32_t lanes = b.chunkLanes(move.type);
  if (lanes == Builder::Scalars || move.isPacked())
    return std::nullopt;
  const Type chunk = move.type.withLanes(lanes);
  if (move.changesWidth() || !b.has(Op::VpLoadFF, chunk) ||
      !b.isLegal(b.target.compareResult(chunk)) || !isAligned(b.model, chunk, move.mem.align()))
    return std::nullopt;

  MemAccess mem = move.mem;
  mem.type = chunk;
  const Val mask = b.condition(b.chunks(move.mask, lanes)[0], chunk);
  const Val length = b.chunkLength(move.length, move.type, lanes, 0);
  const Val first = b.node(Op::VpLoadFF, {chunk, length.type, Type::chain()},
                           {move.chain, move.address, mask, length}, pack(mem));
  Vals chunks((move.type.lanes() + lanes - 1) / lanes, b.undef(chunk));
  chunks[0] = first;
  return Vals{b.fromChunks(move.type, chunks), b.zext(b.result(first, 1), countType.bits()),
              b.result(first, 2)};
}

/// The legal type of the indices with which the target has a histogram, if it does.
Type histogramIndices(Builder &b, const Move &move) {
  const uint32_t lanes = b.chunkLanes(move.index.type);
  const Type counter = move.mem.type.element();
  if (lanes == Builder::Scalars || !move.index.type.isInt() || !b.isLegal(b.carrier(counter)) ||
      !b.isLegal(move.address.type) || !isAligned(b.model, counter, move.mem.align()))
    return {};
  const Type wide = b.carrier(move.index.type.withLanes(lanes));
  return b.has(Op::Histogram, wide) && b.hasBooleans(wide) ? wide : Type();
}

/// Each chunk counts on top of those before it.
Val countByChunks(Builder &b, const Move &move, Type wide, Val increment, Val kind) {
  const Val step = legalNumber(b, increment, Fill::Any);
  const auto count = [&](Move chunk, uint32_t live) {
    chunk.reshape(Type());
    const Val mask = b.condition(b.pad(chunk.mask, live, b.constant(Type::integer(1), 0)), wide);
    const Fill fill = move.mem.signedIndex ? Fill::Sign : Fill::Zero;
    const Vals args{chunk.chain, step, mask, move.address, b.resize(chunk.index, wide.bits(), fill),
                    kind};
    return Loaded{{}, b.node(Op::Histogram, {Type::chain()}, args, pack(chunk.mem))};
  };
  return moveInChunks(b, move, wide.lanes(), b.chunks(move.index, wide.lanes()), count).chain;
}

/// The legal type in which a variable argument is fetched from its row of pointer-sized slots.
Type argumentUnit(Builder &b, Type type, Type slot) {
  if (!type.isVector()) {
    const Type wide = b.carrier(type.asInt());
    return b.isLegal(wide) && wide.bits() <= slot.bits() ? wide : slot;
  }
  const uint32_t lanes = b.chunkLanes(type);
  if (lanes != Builder::Scalars && type.lanes() % lanes == 0) {
    const Type chunk = type.withLanes(lanes);
    if (b.isLegal(chunk) && chunk.totalBits() % slot.bits() == 0)
      return chunk;
  }
  // The slots will be joined into one integer, which must not be too wide.
  integerOf(b, llvm::alignTo(type.totalBits(), slot.bits()));
  return slot;
}

/// Where no integer is as wide as a slot, no node can fetch one, so this moves the list on itself.
Vals fetchByLoading(Builder &b, const InputNode &input, Type slot) {
  const Type type = input.types[0];
  const Type bytes = integerOf(b, llvm::alignTo(type.totalBits(), slot.bits()));
  const auto align = static_cast<int64_t>(
      llvm::PowerOf2Ceil(std::max<uint64_t>(input.graph.immediate(input.node), 1)));
  Access list{input.args[0], legalAddress(b, input.args[1], 0), plainAccess(slot, 1)};
  const Loaded next = load(b, slot, list);
  const Val start = b.bitAnd(b.offset(next.value, align - 1), b.constant(slot, -align));
  const Type fetched = type.isVector() ? type : bytes;
  const auto [value, chain] =
      load(b, fetched, {next.chain, legalAddress(b, start, 0), plainAccess(fetched, 1)});
  list.chain = chain;
  return {type.isVector() ? value : fromStoredBits(b, value, type),
          store(b, b.offset(start, static_cast<int64_t>(bytes.storeBytes())), list)};
}

/// A scalar is in the low bits of its slots, and a vector in their first bytes.
Val fromSlots(Builder &b, Type type, llvm::ArrayRef<Val> slots) {
  const Type row = withLaneCount(b, slots[0].type, slots.size());
  Val bits = b.bitcast(b.fromChunks(row, slots), integerOf(b, row.totalBits()));
  if (type.isVector() && b.model.bigEndian)
    bits = b.srl(bits, static_cast<uint32_t>(row.totalBits() - type.storeBytes() * 8));
  return fromStoredBits(b, bits, type);
}

} // namespace

Vals lowerFirstFault(Builder &b, const Move &move, Type countType) {
  if (auto results = tryFirstChunk(b, move, countType))
    return *results;
  Move first = move;
  first.isExact = true;
  first.length = b.op(Op::UMin, move.length, b.constant(move.length.type, 1));
  const Val count = b.zext(first.length, countType.bits());
  if (move.isPacked()) {
    const Loaded done = perform(b, first);
    return {done.value, count, done.chain};
  }
  first.reshape(Type());
  const Val length = std::exchange(first.length, {});
  first.mask = lanefit::enabledLanes(b, {}, b.lane(move.mask, 0), length, b.laneIndex(0));
  const Loaded lane = perform(b, first);
  return {b.splat(move.type, lane.value), count, lane.chain};
}

Val lowerHistogram(Builder &b, const Move &move, Val increment, Val kind) {
  const Val step = b.zext(increment, move.type.bits());
  if (const Type wide = histogramIndices(b, move))
    return countByChunks(b, move, wide, step, kind);
  const auto count = [&](Move counter, Val) {
    counter.isStore = false;
    const Loaded old = perform(b, counter);
    counter.isStore = true;
    counter.chain = old.chain;
    counter.data = b.add(old.value, step);
    return perform(b, counter);
  };
  const auto eachLane = [&] { return moveEachLane(b, move, count); };
  return unrollOrLoop(b, move, eachLane, [&] { return moveInLoop(b, move, count); }).chain;
}

Vals lowerVAArg(Builder &b, const InputNode &input) {
  const Type type = input.types[0];
  assert(!type.isScalable() && "the verifier allows no scalable argument");
  const Type slot = input.args[1].type.asInt();
  if (!b.isLegal(slot))
    return fetchByLoading(b, input, slot);
  const Type unit = argumentUnit(b, type, slot);
  const auto count = static_cast<uint32_t>(llvm::divideCeil(type.totalBits(), unit.totalBits()));

  // Each fetch goes on where the last one ended, so only the first needs aligning.
  uint64_t align = input.graph.immediate(input.node);
  Vals args(input.args.begin(), input.args.end());
  Vals units;
  for (uint32_t i = 0; i < count; ++i) {
    const Val fetched = b.node(Op::VAArg, {unit, Type::chain()}, args, pack(align));
    // Slots are joined into one integer, in which no lane may catch poison from another.
    units.push_back(type.lanes() > 1 && !unit.isVector() ? b.freeze(fetched) : fetched);
    args[0] = b.result(fetched, 1);
    align = 0;
  }
  return {unit.isVector() ? b.fromChunks(type, units) : fromSlots(b, type, units), args[0]};
}

} // namespace lanefit::memory
