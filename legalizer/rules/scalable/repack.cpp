// Changing the number of lanes in the chunks of a scalable vector.
#include "legalizer/rules/scalable/scalable.h"
#include "legalizer/values/registers.h"

namespace lanefit {
namespace scalable {
namespace {

/// Whether each lane of `wide` is a whole number of the lanes of `narrow`, in a register of the
/// same size.
bool overlays(Type narrow, Type wide) {
  return narrow.isInt() && !narrow.isBool() && narrow.totalBits() == wide.totalBits();
}

/// Among the narrow lanes that overlay a wide one, the place of that with its low bits.
uint32_t lowPlace(const Builder &b, uint32_t factor) { return b.model.bigEndian ? factor - 1 : 0; }

/// Run `index` of a register, or nothing if that takes memory.
Val unpack(Builder &b, Val x, Type to, uint32_t index) {
  const Type part = x.type.withLanes(to.lanes());
  if (b.has(Op::ExtractSubvector, part))
    return b.node(Op::ExtractSubvector, part, x, pack(uint64_t{index} * part.lanes()));
  if (!overlays(x.type, to) || !b.has(Op::VectorInterleave, x.type))
    return {};
  // Interleaving with zeros extends every lane, and one node gives all the runs.
  const uint32_t factor = x.type.lanes() / to.lanes();
  Vals fields(factor, b.constant(x.type, 0));
  fields[lowPlace(b, factor)] = x;
  const Val runs = b.node(Op::VectorInterleave, llvm::SmallVector<Type, 8>(factor, x.type), fields);
  return b.narrow(bitcastRegister(b, b.result(runs, index), to), x.type.bits(), Fill::Zero);
}

/// The registers end to end in one, or nothing if that takes memory.
Val packInto(Builder &b, llvm::ArrayRef<Val> registers, Type to) {
  const Type from = registers[0].type;
  Vals parts;
  if (to.bits() <= from.bits() && b.isLegal(from.withElement(to)) && b.has(Op::ConcatVectors, to)) {
    for (const Val x : registers)
      parts.push_back(to.isInt() ? b.resize(x, to.bits(), Fill::Any) : x);
    return b.node(Op::ConcatVectors, to, parts);
  }
  if (!overlays(to, from) || !b.has(Op::VectorDeinterleave, to))
    return {};
  // One field of the narrow lanes has the low bits of every wide lane.
  for (const Val x : registers)
    parts.push_back(bitcastRegister(b, x, to));
  const Val fields =
      b.node(Op::VectorDeinterleave, llvm::SmallVector<Type, 8>(parts.size(), to), parts);
  return b.result(fields, lowPlace(b, parts.size()));
}

/// Makes each new chunk of a mask lane by lane: if it can, as another vector that is then compared.
Vals repackMaskByLanes(Builder &b, llvm::ArrayRef<Val> chunks, uint32_t lanes, size_t count) {
  const Type mask = chunks[0].type.withLanes(lanes);
  const auto found = find_if(b.target.legalTypes, [&](Type type) {
    return type.sameShape(mask) && !type.isBool() && b.has(Op::SetCC, type);
  });
  const bool compares = found != b.target.legalTypes.end();
  const Type own = b.holding(mask) == Holding::Promoted ? b.carrier(mask) : mask;
  const Type data = compares ? *found : own;
  const Val whole = withPadding(b, chunks);
  const Val set = b.constant(data.element(), -1); // In a float this is a NaN, also not zero.
  Vals results;
  for (size_t i = 0; i < count; ++i) {
    const Val first = b.scaled(b.model.indexType, data, static_cast<int64_t>(i * lanes));
    const Val flags = fromEachLane(b, data, [&](Val lane) {
      return b.select(extractElement(b, whole, b.add(lane, first)), set, b.constant(set.type, 0));
    });
    const Relaxed relaxed(b);
    const Cond differs = data.isFloat() ? Cond::UNE : Cond::NE;
    results.push_back(compares ? b.compare(differs, flags, b.constant(data, 0))
                               : b.narrow(flags, 1));
  }
  return results;
}

Vals repackInMemory(Builder &b, llvm::ArrayRef<Val> chunks, uint32_t lanes, size_t count) {
  if (isBare(b, chunks[0].type) || isBare(b, chunks[0].type.withLanes(lanes)))
    return repackMaskByLanes(b, chunks, lanes, count);
  const auto rule = [&](llvm::ArrayRef<Val> registers, Type to) {
    return throughSlot(b, registers, to, count);
  };
  return onRegisters(b, chunks, rule, {.memory = true, .lanes = lanes});
}

/// Makes `count` chunks of type `to`: by `rule`, which uses `op`, or failing that through memory.
Vals repack(Builder &b, Op op, llvm::ArrayRef<Val> all, Type to, size_t count, RegisterRule rule) {
  const Type from = all[0].type;
  const bool mayTry = (!isBare(b, from) && !isBare(b, to)) || (b.isLegal(from) && b.has(op, to));
  const Vals results = mayTry ? onRegisters(b, all, rule, {.lanes = to.lanes()}) : Vals();
  return results.empty() ? repackInMemory(b, all, to.lanes(), count) : results;
}

/// The chunk with other lanes that stands for a constant or undefined one; else nothing.
Val uniform(Builder &b, Val chunk, uint32_t lanes) {
  Val same = b.asLazy(chunk);
  same.type = same.type.withLanes(lanes);
  return same.isLazy() ? same : Val{};
}

/// The first `count` runs of a chunk.
Vals cut(Builder &b, Val chunk, uint32_t lanes, uint32_t count) {
  if (const Val same = uniform(b, chunk, lanes))
    return Vals(count, same);
  const auto rule = [&](llvm::ArrayRef<Val> registers, Type to) {
    Vals runs;
    for (uint32_t i = 0; i < count; ++i)
      runs.push_back(unpack(b, registers[0], to, i));
    return runs[0] ? runs : Vals();
  };
  return repack(b, Op::ExtractSubvector, chunk, chunk.type.withLanes(lanes), count, rule);
}

} // namespace

Val subchunk(Builder &b, Val chunk, uint32_t lanes, uint32_t index) {
  return chunk.type.lanes() == lanes ? chunk : cut(b, chunk, lanes, index + 1).back();
}

Val joinChunks(Builder &b, llvm::ArrayRef<Val> chunks) {
  if (chunks.size() == 1)
    return chunks[0];
  const auto lanes = static_cast<uint32_t>(chunks.size() * chunks[0].type.lanes());
  if (const Val same = uniform(b, chunks[0], lanes);
      same && all_of(chunks, [&](Val x) { return x == chunks[0] || isUndef(b, x); }))
    return same;
  const auto rule = [&](llvm::ArrayRef<Val> registers, Type to) {
    const Val packed = packInto(b, registers, to);
    return packed ? Vals{packed} : Vals();
  };
  return repack(b, Op::ConcatVectors, chunks, chunks[0].type.withLanes(lanes), 1, rule)[0];
}

} // namespace scalable

Vals repackScalable(Builder &b, Type type, llvm::ArrayRef<Val> chunks, uint32_t lanes) {
  const uint32_t held = chunks[0].type.lanes();
  const uint32_t count = ceilDiv(type.lanes(), lanes);
  if (held == lanes)
    return Vals(chunks.begin(), chunks.end());
  Vals results;
  if (held % lanes == 0) {
    for (const Val chunk : chunks) {
      const uint32_t wanted = std::min<uint32_t>(held / lanes, count - results.size());
      results.append(scalable::cut(b, chunk, lanes, wanted));
    }
    return results;
  }
  if (lanes % held != 0)
    return scalable::repackInMemory(b, chunks, lanes, count);
  const size_t factor = lanes / held;
  for (size_t first = 0; first < chunks.size(); first += factor) {
    Vals group(chunks.drop_front(first).take_front(factor));
    group.resize(factor, b.undef(chunks[0].type));
    results.push_back(scalable::joinChunks(b, group));
  }
  return results;
}

} // namespace lanefit
