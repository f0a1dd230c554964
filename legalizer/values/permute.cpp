#include "legalizer/values/permute.h"

#include "legalizer/values/collect.h"
#include "legalizer/values/last_resorts.h"
#include "legalizer/values/regroup.h"

#include "llvm/ADT/DenseMap.h"

namespace lanefit {
namespace {

/// The register in which to build `type` from lanes of `source`; none for scalars.
Type buildingRegister(Builder &b, Type type, Val source) {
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
  return natural == Builder::Scalars ? Type() : b.registerFor(type.withLanes(natural));
}

bool inRegisters(Builder &b, Val x) { return !x.isLazy() && b.chunkLanes(x) != Builder::Scalars; }

/// Does `assemble` in a loop, over a row of the chunks that it takes lanes from.
Val assembleInLoop(Builder &b, Type type, Type chunk, uint32_t lanes,
                   llvm::function_ref<LaneRef(uint32_t)> locate) {
  llvm::DenseMap<std::pair<uint32_t, uint8_t>, uint32_t> starts;
  Vals row;
  Vals places;
  for (uint32_t i = 0; i < type.lanes(); ++i) {
    auto [source, lane, count] = locate(i);
    if (!source || source.isUndef())
      std::tie(source, lane) = std::pair(b.constant(chunk, 0), 0);
    else if (source.type != chunk)
      source = b.splat(chunk, b.lane(source, std::exchange(lane, 0)));
    const auto [start, isNew] =
        starts.try_emplace({source.id(), uint8_t(source.form())}, row.size() * chunk.lanes());
    if (isNew)
      row.push_back(source);
    places.push_back(b.constant(Type::integer(32), start->second + lane));
  }
  const Val source = b.fromChunks(rowOf(chunk, row.size() * chunk.totalBits()), row);
  return pickInLoop(b, source, b.fromChunks(type.withBits(32), places), lanes);
}

/// Builds a vector a chunk at a time, from a function that says where each lane is.
template <typename Locate>
Val assemble(Builder &b, Type type, Val example, Locate locate) {
  const Type reg = buildingRegister(b, type, example);
  if (b.choosesLoops() && reg && isLong(b, type) && mayLoopOver(b, example, reg))
    return b.unrollOrLoop(
        {type, example.type}, [&] { return assemble(b, type, example, locate); },
        [&] {
          return assembleInLoop(b, type, findLane(b, example, 0).chunk.type, reg.lanes(), locate);
        });
  if (!reg)
    return b.makeChunks(type, type.lanes(), [&](uint32_t i) {
      const LaneRef ref = locate(i);
      return !ref.chunk                  ? b.undef(type.element())
             : ref.chunk.type.isVector() ? b.lane(ref.chunk, ref.lane)
                                         : ref.chunk;
    });
  const uint32_t each = reg.lanes();
  return b.makeChunks(type, ceilDiv(type.lanes(), each), [&](uint32_t index) {
    Collector collector(b, type.element(), reg);
    for (uint32_t i = index * each, end = std::min(type.lanes(), i + each); i < end; ++i)
      collector.add(locate(i));
    return collector.finish();
  });
}

/// Whether the runs are made of whole chunks of these lanes, but for padding at the very end.
bool areWholeChunks(Builder &b, llvm::ArrayRef<Run> runs, uint32_t lanes) {
  const uint32_t each = std::max(lanes, 1U);
  uint32_t at = 0;
  for (const Run &run : runs) {
    const bool fits = run.source.isPoison() || (run.source.isUndef() && at % each == 0) ||
                      (at % each == 0 && run.first % each == 0 &&
                       (run.source.isLazy() || b.chunkLanes(run.source) == lanes));
    if (!fits)
      return false;
    at += run.count;
  }
  return true;
}

Val joinChunks(Builder &b, Type type, llvm::ArrayRef<Run> runs, uint32_t lanes) {
  const uint32_t each = std::max(lanes, 1U);
  const Type chunk = Builder::chunkType(type, lanes);
  Vals chunks(ceilDiv(type.lanes(), each), b.undef(chunk));
  uint32_t at = 0;
  for (const Run &run : runs) {
    const Val source = run.source;
    const uint32_t count = source.isUndef() ? 0 : ceilDiv(run.count, each);
    Val *const to = chunks.data() + at / each;
    const uint32_t first = run.first / each;
    for (uint32_t i = 0; i < count; ++i)
      to[i] = source.isChunked()  ? poolOf(b).member(source, first + i)
              : !chunk.isVector() ? b.lane(source, 0)
              : source.isLazy()   ? Val{chunk, source.id(), source.form()}
                                  : source;
    at += run.count;
  }
  return b.fromChunks(type, chunks);
}

/// A vector of more chunks than this is not copied to change a few of them.
constexpr uint32_t MostCopiedChunks = 64;

/// The chunk of `vector` that starts at lane `start`, once `lanes` stand in it from `first` on.
Val overlay(Builder &b, Val vector, uint32_t start, uint32_t first, Val lanes) {
  const Val chunk = findLane(b, vector, start).chunk;
  if (!chunk.type.isVector())
    return lanes.type.isVector() ? b.lane(lanes, start - first) : lanes;
  const uint32_t stop = std::min(start + chunk.type.lanes(), vector.type.lanes());
  const uint32_t from = std::max(start, first);
  const uint32_t to = std::min(stop, first + lanes.type.lanes());
  Collector collector(b, vector.type.element(), registerOf(b, chunk));
  collector.add({chunk, 0, from - start});
  collector.addRun(lanes, from - first, to - from);
  collector.add({chunk, to - start, stop - to});
  return collector.finish();
}

} // namespace

Val joinWholeChunks(Builder &b, Type type, llvm::ArrayRef<Run> runs, uint32_t lanes) {
  Vals chunks;
  for (const auto &[source, first, count] : runs) {
    const Type held = b.chunkAt(source, 0).type;
    if (!held.isVector() || held.lanes() != lanes || b.asLazy(source).isLazy() ||
        first % lanes != 0 || count % lanes != 0)
      return {};
    Val *to = lengthen(chunks, count / lanes);
    for (uint32_t i = first / lanes; to != chunks.end(); ++i)
      *to++ = b.chunkAt(source, i);
  }
  return chunks.size() * lanes == type.lanes() ? b.fromChunks(type, chunks) : Val{};
}

[[gnu::noinline]] static Val joinAnyRuns(Builder &b, Type type, llvm::ArrayRef<Run> given) {
  llvm::SmallVector<Run, 4> runs;
  Val example;
  for (Run run : given) {
    run.source = b.asLazy(run.source);
    if (run.count > 0)
      runs.push_back(run);
    if (run.count > 0 && !example && inRegisters(b, run.source))
      example = run.source;
  }
  if (all_of(runs, [&](const Run &run) {
        return run.source.isLazy() && run.source.form() == runs[0].source.form() &&
               run.source.id() == runs[0].source.id();
      }))
    return {type, runs[0].source.id(), runs[0].source.form()};
  const uint32_t lanes = example ? b.chunkLanes(example) : Builder::Scalars;
  if (areWholeChunks(b, runs, lanes))
    return joinChunks(b, type, runs, lanes);
  // Long runs need no table of where each lane comes from.
  if (b.choosesLoops() && example && !type.isBool() && isLong(b, type) &&
      runs.size() * lanes < type.lanes())
    return b.unrollOrLoop(
        {type, example.type}, [&] { return joinRuns(b, type, runs); },
        [&] { return joinInMemory(b, type, runs, lanes); });

  // Lanes are asked for in order, though perhaps more than once.
  const Run *run = nullptr;
  uint32_t start = 0;
  return assemble(b, type, example, [&](uint32_t lane) {
    if (lane == 0)
      std::tie(run, start) = std::pair(runs.begin(), 0);
    if (lane - start == run->count)
      start += run++->count;
    return findLane(b, run->source, run->first + lane - start);
  });
}

Val joinRuns(Builder &b, Type type, llvm::ArrayRef<Run> given) {
  const Val joined = joinWholeChunks(b, type, given, b.chunkAt(given[0].source, 0).type.lanes());
  return joined ? joined : joinAnyRuns(b, type, given);
}

Val permute(Builder &b, llvm::ArrayRef<Val> given, llvm::ArrayRef<int32_t> mask) {
  Vals sources;
  Val example;
  for (const Val &source : given) {
    sources.push_back(b.asLazy(source));
    if (!example && inRegisters(b, sources.back()))
      example = source;
  }
  const uint32_t each = sources[0].type.lanes();
  const Type type = sources[0].type.withLanes(static_cast<uint32_t>(mask.size()));
  // Most lanes lie in the same chunk as the last, which holds those from `start` on.
  Val chunk;
  uint32_t start = 0;
  uint32_t held = 0;
  return assemble(b, type, example, [&](uint32_t lane) __attribute__((always_inline)) {
    const auto from = static_cast<uint32_t>(mask[lane]);
    if (from - start >= held) {
      if (mask[lane] < 0)
        return LaneRef{};
      const LaneRef found = findLane(b, sources[from / each], from % each);
      chunk = found.chunk;
      start = from - found.lane;
      held = std::min(chunk.type.lanes(), each - (start % each));
    }
    return LaneRef{chunk, from - start};
  });
}

Val pickLanes(Builder &b, llvm::ArrayRef<Val> given, uint32_t count,
              llvm::function_ref<int64_t(int)> source) {
  llvm::SmallVector<int32_t, 64> mask;
  while (mask.size() < count)
    mask.push_back(static_cast<int32_t>(source(static_cast<int>(mask.size()))));
  return permute(b, given, mask);
}

Val Builder::shuffle(Val x, Val y, llvm::ArrayRef<int32_t> mask) {
  return permute(*this, {x, y}, mask);
}

Val fromLanes(Builder &b, Type type, llvm::ArrayRef<Val> scalars) {
  Vals lanes;
  Val repeated;
  bool uniform = true;
  bool total = scalars.size() == type.lanes();
  for (const Val &scalar : scalars) {
    const Val lane = lanes.emplace_back(b.asLazy(scalar));
    total = total && !lane.isUndef();
    if (lane.isUndef())
      continue;
    repeated = repeated ? repeated : lane;
    uniform =
        uniform && (lane == repeated || (repeated.isConstant() && !ValuePool::isSmall(repeated) &&
                                         b.constantOf(lane) == b.constantOf(repeated)));
  }
  // A splat may fill undefined lanes too, unless that would take a second chunk or spread poison.
  if (repeated && uniform && (total || repeated.isConstant()))
    return b.splat(type, repeated);
  lanes.resize(type.lanes(), b.poison(type.element()));
  return b.fromChunks(type, lanes);
}

Val withLanes(Builder &b, Val vector, uint32_t first, Val lanes) {
  const Type type = vector.type;
  const uint32_t end = first + lanes.type.lanes();
  const uint32_t each = vector.isLazy() ? Builder::Scalars : b.chunkLanes(vector);
  const bool isLong = vector.isChunked() && poolOf(b).memberCount(vector) > MostCopiedChunks &&
                      lanes.type.lanes() <= type.lanes() / 2;
  if (!isLong && (each == Builder::Scalars || lanes.type.isVector())) {
    const Val run = lanes.type.isVector() ? lanes : b.fromChunks(type.withLanes(1), lanes);
    return joinRuns(b, type,
                    {{vector, 0, first}, {run, 0, end - first}, {vector, end, type.lanes() - end}});
  }
  if (isLong) {
    const uint32_t step = std::max(each, 1U);
    for (uint32_t index = first / step; index * step < end; ++index)
      vector = poolOf(b).withMember(vector, index, overlay(b, vector, index * step, first, lanes));
    return vector;
  }
  const uint32_t index = first / each;
  const Val changed = overlay(b, vector, index * each, first, lanes);
  return b.makeChunks(type, ceilDiv(type.lanes(), each),
                      [&](uint32_t i) { return i == index ? changed : b.chunkAt(vector, i); });
}

} // namespace lanefit
