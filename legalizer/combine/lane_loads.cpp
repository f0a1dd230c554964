// The idioms for loads. A vectorizer writes an access with a stride as lanes that are loaded one by
// one from neighbouring addresses; those become loads of whole vectors, and shuffles.
#include "legalizer/combine/rewrites.h"
#include "targets/support.h"

#include "llvm/Support/MathExtras.h"

#include <map>

namespace lanefit::combine {
namespace {

using LaneLoads = llvm::DenseMap<Value, LaneLoad>;

/// A vector whose lanes come from more others than this takes too many shuffles to pay.
constexpr size_t MostSources = 4;

bool isPlainLoad(Match node) {
  return node.is(Op::Load) && isOrdinary(node.access(), node.type()) && !node.access().isVolatile;
}

/// An address as another plus a small constant.
std::pair<Value, int64_t> splitAddress(Match address) {
  const std::optional<llvm::APInt> offset = address.as(Op::PtrAdd)[1].constant();
  if (!offset || !offset->isSignedIntN(32))
    return {address.id(), 0};
  return {address[0].id(), offset->getSExtValue()};
}

/// The widest legal vector of an element that has any shuffle, and can lie wherever one lane can.
Type windowFor(TypeTable &types, Type element) {
  const auto fits = [&](Type reg) {
    return types.target.has(Op::VectorShuffle, reg) &&
           types.features(reg)[feature::TwoSourceShuffle] && isAligned(types.model, reg, 1);
  };
  return cheapest(types.vectorsLike(element), fits, nearestTo(Type::MaxCount));
}

/// Adds each run of neighbours that fills a vector to the plan.
void planWindows(const std::map<int64_t, Value> &byOffset, Type window, LaneLoads &plan) {
  const auto bytes = static_cast<int64_t>(window.element().storeBytes());
  llvm::SmallVector<Value, 16> run;
  int64_t next = 0;
  for (const auto &[offset, load] : byOffset) {
    if (offset != std::exchange(next, offset + bytes))
      run.clear();
    run.push_back(load);
    if (run.size() < window.lanes())
      continue;
    const Value first = *std::min_element(run.begin(), run.end());
    for (uint32_t lane = 0; lane < run.size(); ++lane)
      plan[run[lane]] = {first, window, lane};
    run.clear();
  }
}

bool becomesLane(Site &out, Match load) {
  return !load.type().isVector() && load.type().bits() % 8 == 0 &&
         out.onlyUser(load.id()).is(Op::InsertVectorElt, Op::BuildVector);
}

LaneLoads planLaneLoads(Site &out) {
  // Loads that follow each other with nothing between them see the same memory. Each such series
  // goes by its first load.
  llvm::DenseMap<Value, Value> seriesEndingAt;
  std::map<std::tuple<Value, Value, uint64_t, uint32_t>, std::map<int64_t, Value>> groups;
  for (Value node = 0; node < out.from.size(); node = out.from.next(node)) {
    const Match load(out.from, node);
    if (!isPlainLoad(load))
      continue;
    const auto before = seriesEndingAt.find(load[0].id());
    const Value series = before == seriesEndingAt.end() ? node : before->second;
    seriesEndingAt.erase(load[0].id());
    seriesEndingAt[node + 1] = series;
    if (const auto [base, offset] = splitAddress(load[1]); becomesLane(out, load))
      groups[{series, base, load.type().raw(), load.access().addressSpace}].emplace(offset, node);
  }
  LaneLoads plan;
  for (const auto &[key, byOffset] : groups)
    if (const Type window = windowFor(out.types, Type::fromRaw(std::get<2>(key))))
      planWindows(byOffset, window, plan);
  return plan;
}

/// Loads the whole window in place of `load`, which reads one lane of it.
Match loadWindow(Site &out, Match load, const LaneLoad &planned) {
  const uint64_t before = planned.lane * load.type().storeBytes();
  Match address = load[1];
  if (const Type type = address.type(); before != 0)
    address = out.add(Op::PtrAdd, type,
                      {address, out.constant(-llvm::APInt(64, before).zextOrTrunc(type.bits()))});
  const MemAccess one = load.access();
  const MemAccess whole{
      .type = planned.window,
      .addressSpace = one.addressSpace,
      .alignLog2 = static_cast<uint8_t>(llvm::Log2_64(llvm::MinAlign(one.align(), before)))};
  return out.add(Op::Load, {whole.type, Type::chain()}, {load[0], address}, pack(whole),
                 load.flags());
}

/// The scalar in each lane of a vector that is built, or inserted into until it is full.
llvm::SmallVector<Match, 4> scalarsOf(Match vector) {
  if (vector.is(Op::BuildVector))
    return vector[0].is(Op::ExtractVectorElt) ? vector.operands() : llvm::SmallVector<Match, 4>();
  llvm::SmallVector<Match, 4> lanes;
  for (const uint32_t count = vector.type().lanes(); lanes.size() < count; vector = vector[0]) {
    const std::optional<llvm::APInt> index = vector.as(Op::InsertVectorElt)[2].constant();
    if (!index || *index != count - 1 - lanes.size())
      return {};
    lanes.push_back(vector[1]);
  }
  std::reverse(lanes.begin(), lanes.end());
  return lanes;
}

} // namespace

// load (p + i)  =>  extract_vector_elt (load p), i, where such loads fill a whole vector
Match loadInWindow(Site &out, Match load) {
  const Value node = out.current();
  if (!out.laneLoads && becomesLane(out, {out.from, node}))
    out.laneLoads = planLaneLoads(out);
  if (!out.laneLoads || !out.laneLoads->lookup(node).window)
    return {};
  const LaneLoad planned = out.laneLoads->lookup(node);
  const bool isFirst = node == planned.first;
  const Match window = isFirst ? loadWindow(out, load, planned) : out[planned.first][0];
  out.replace(node + 1, isFirst ? out.result(window, 1) : load[0]);
  return out.add(Op::ExtractVectorElt, load.type(),
                 {window, out.constant(llvm::APInt(32, planned.lane))});
}

// load p  =>  truncate (extending load p), where it fills no register and is only extended
Match extendingLoad(Site &out, Match load) {
  const Type type = load.type();
  if (!type.isVector() || out.types.isLegal(type) || !isPlainLoad(load))
    return {};
  const Match user = out.onlyUser(out.current());
  // The idioms on two extended vectors want them narrow.
  if (const Match next = user ? out.onlyUser(user.id()) : Match();
      isExtension(next[0]) && isExtension(next[1]))
    return {};
  MemAccess access = load.access();
  access.extension = user.is(Op::SignExtend) ? Fill::Sign : Fill::Zero;
  for (uint32_t bits = user.type().bits(); isExtension(user) && bits > type.bits(); bits /= 2)
    if (out.types.target.hasExtendingLoad(access.extension, type.withBits(bits), type)) {
      const Match wide = out.remake({type.withBits(bits), Type::chain()}, pack(access));
      out.replace(out.current() + 1, out.result(wide, 1));
      return out.add(Op::Truncate, type, wide);
    }
  return {};
}

// BUILD_VECTOR (extract_vector_elt x, i), (extract_vector_elt y, j)...  =>  vector_shuffle
Match shuffleExtracted(Site &out, Match node) {
  llvm::SmallVector<Match, MostSources> sources;
  llvm::SmallVector<int32_t, 16> mask;
  for (const Match scalar : scalarsOf(node)) {
    const std::optional<llvm::APInt> index = scalar.as(Op::ExtractVectorElt)[1].constant();
    const Type type = scalar[0].type();
    const auto position = static_cast<size_t>(find(sources, scalar[0]) - sources.begin());
    if (position == sources.size())
      sources.push_back(scalar[0]);
    if (!index || index->uge(type.lanes()) || sources.size() > MostSources ||
        type != sources[0].type() || type != node.type().withLanes(type.lanes()) ||
        type.lanes() > Type::MaxCount / MostSources)
      return {};
    mask.push_back(static_cast<int32_t>((position * type.lanes()) + index->getZExtValue()));
  }
  if (sources.empty())
    return {};
  const Type each = sources[0].type();
  const Type joined = each.withLanes(each.lanes() * static_cast<uint32_t>(sources.size()));
  const Match all = sources.size() == 1 ? sources[0] : out.add(Op::ConcatVectors, joined, sources);
  return out.add(Op::VectorShuffle, node.type(), {all, all}, packMask(mask));
}

} // namespace lanefit::combine
