#include "legalizer/rules/permute.h"

#include "legalizer/layout/layout.h"
#include "legalizer/rules/rules.h"

#include "llvm/ADT/STLExtras.h"

namespace lanefit {
namespace {

/// The register in which to build `type` from lanes of `source`; none for scalars.
Type registerFor(Builder &b, Type type, Val source) {
  if (!source)
    return {};
  const uint32_t natural = b.chunkLanes(type);
  const Type held = registerOf(b, findLane(b, source, 0).chunk);
  if (b.isLegal(type) && !(type.isBool() && held.bits() > 1))
    return type;
  if (natural == Builder::Scalars && (type.lanes() == 1 || !type.isBool()))
    return {};
  // A short result stays in its source's register, and a mask in registers like it.
  if (type.lanes() <= held.lanes() && (held.lanes() <= natural || type.lanes() * 4 > held.lanes()))
    return held;
  if (type.isBool() && held.bits() > 1)
    return held;
  return natural == Builder::Scalars ? Type() : b.store->facts(type.withLanes(natural)).reg;
}

bool inRegisters(Builder &b, Val x) { return !isLazy(x) && b.chunkLanes(x) != Builder::Scalars; }

/// Builds a vector a chunk at a time, from a function that says where each lane is.
template <typename Locate>
Val assemble(Builder &b, Type type, Val example, Locate locate) {
  const Type reg = registerFor(b, type, example);
  Vals chunks;
  if (!reg) {
    for (uint32_t i = 0; i < type.lanes(); ++i) {
      const LaneRef ref = locate(i);
      chunks.push_back(!ref.chunk                  ? b.undef(type.element())
                       : ref.chunk.type.isVector() ? b.lane(ref.chunk, ref.lane)
                                                   : ref.chunk);
    }
    return b.fromChunks(type, chunks);
  }
  llvm::SmallVector<LaneRef, 32> lanes;
  for (uint32_t first = 0; first < type.lanes(); first += reg.lanes()) {
    lanes.clear();
    for (uint32_t i = first; i < std::min(type.lanes(), first + reg.lanes()); ++i)
      lanes.push_back(locate(i));
    chunks.push_back(gather(b, type.element(), reg, lanes));
  }
  return b.fromChunks(type, chunks);
}

/// Whether the runs are made of whole chunks of these lanes, but for padding at the very end.
bool areWholeChunks(Builder &b, llvm::ArrayRef<Run> runs, uint32_t lanes) {
  const uint32_t each = std::max(lanes, 1U);
  uint32_t at = 0;
  for (const Run &run : runs) {
    const bool fits = isPoison(run.source) || (run.source.form == Form::Undef && at % each == 0) ||
                      (at % each == 0 && run.first % each == 0 &&
                       (isLazy(run.source) || b.chunkLanes(run.source) == lanes));
    if (!fits)
      return false;
    at += run.count;
  }
  return true;
}

Val joinChunks(Builder &b, Type type, llvm::ArrayRef<Run> runs, uint32_t lanes) {
  const uint32_t each = std::max(lanes, 1U);
  const Type chunk = lanes == Builder::Scalars ? type.element() : type.withLanes(lanes);
  Vals chunks(Store::ceilDiv(type.lanes(), each), b.undef(chunk));
  uint32_t at = 0;
  for (const Run &run : runs) {
    const Val source = run.source;
    const uint32_t count = source.form == Form::Undef ? 0 : Store::ceilDiv(run.count, each);
    Val *const to = chunks.data() + at / each;
    const uint32_t first = run.first / each;
    for (uint32_t i = 0; i < count; ++i)
      to[i] = source.form == Form::Chunks ? b.store->member(source, first + i)
              : !chunk.isVector()         ? b.lane(source, 0)
              : isLazy(source)            ? Val{chunk, source.id, source.form}
                                          : source;
    at += run.count;
  }
  return b.fromChunks(type, chunks);
}

} // namespace

Val joinRuns(Builder &b, Type type, llvm::ArrayRef<Run> given) {
  llvm::SmallVector<Run, 4> runs;
  Val example;
  for (Run run : given) {
    run.source = asLazy(b, run.source);
    if (run.count > 0)
      runs.push_back(run);
    if (run.count > 0 && !example && inRegisters(b, run.source))
      example = run.source;
  }
  if (llvm::all_of(runs, [&](const Run &run) {
        return isLazy(run.source) && run.source.form == runs[0].source.form &&
               run.source.id == runs[0].source.id;
      }))
    return {type, runs[0].source.id, runs[0].source.form};
  const uint32_t lanes = example ? b.chunkLanes(example) : Builder::Scalars;
  if (areWholeChunks(b, runs, lanes))
    return joinChunks(b, type, runs, lanes);

  // Lanes are asked for in order.
  const Run *run = runs.begin();
  uint32_t start = 0;
  return assemble(b, type, example, [&](uint32_t lane) {
    if (lane - start == run->count)
      start += run++->count;
    return findLane(b, run->source, run->first + lane - start);
  });
}

Val permute(Builder &b, llvm::ArrayRef<Val> given, llvm::ArrayRef<int32_t> mask) {
  Vals sources;
  Val example;
  for (const Val &source : given) {
    sources.push_back(asLazy(b, source));
    if (!example && inRegisters(b, sources.back()))
      example = source;
  }
  const uint32_t each = sources[0].type.lanes();
  const Type type = sources[0].type.withLanes(static_cast<uint32_t>(mask.size()));
  return assemble(b, type, example, [&](uint32_t lane) {
    const auto from = static_cast<uint32_t>(mask[lane]);
    return mask[lane] < 0 ? LaneRef{} : findLane(b, sources[from / each], from % each);
  });
}

Val Builder::shuffle(Val x, Val y, llvm::ArrayRef<int32_t> mask) {
  return permute(*this, {x, y}, mask);
}

Vals interleave(Builder &b, Op op, llvm::ArrayRef<Val> args) {
  if (args[0].type.isScalable())
    return interleaveScalable(b, op, args);
  const auto factor = static_cast<int32_t>(args.size());
  const auto lanes = static_cast<int32_t>(args[0].type.lanes());
  Vals results;
  llvm::SmallVector<int32_t, 64> mask(lanes);
  for (int32_t result = 0; result < factor; ++result) {
    for (int32_t i = 0; i < lanes; ++i) {
      const int32_t at = result * lanes + i;
      mask[i] =
          op == Op::VectorInterleave ? at % factor * lanes + at / factor : i * factor + result;
    }
    results.push_back(permute(b, args, mask));
  }
  return results;
}

} // namespace lanefit
