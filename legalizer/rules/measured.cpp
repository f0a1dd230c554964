#include "legalizer/rules/measured.h"

#include "legalizer/rules/lane_loop.h"
#include "legalizer/rules/sizes.h"

namespace lanefit {
namespace {

/// Takes a way, and gives its results if they are made of at most `most` nodes. Otherwise it gives
/// none, and what it made is left unused. Either way `most` becomes the count.
Vals attempt(Builder &b, Way way, uint64_t &most) {
  Attempt attempt(b);
  const uint64_t start = b.nodesMade();
  Vals results = way();
  // Lanes that lie apart have yet to be put into registers.
  for (const Val result : results)
    if (result.isChunked() && b.chunkLanes(result) != b.chunkLanes(result.type)) {
      const Tentative onlyToCount(b);
      b.parts(result);
    }
  const uint64_t made = b.nodesMade() - start;
  if (made > std::exchange(most, made))
    return {};
  attempt.keep();
  return results;
}

} // namespace

Vals withinLimit(Builder &b, llvm::ArrayRef<Type> types, Way usual, Way loop) {
  if (!isMeasured(b, types[0]))
    return usual();
  constexpr uint64_t NodesPerPart = 8;
  uint64_t most = uint64_t{2} * b.currentUnrollLimit();
  for (const Type type : types)
    most += NodesPerPart * countParts(b, type);
  for (const Way way : {usual, loop})
    if (Vals results = attempt(b, way, most); !results.empty())
      return results;
  return usual();
}

Out emitWithinLimit(Builder &b, const Inst &inst) {
  const OpInfo &row = info(inst.op);
  if (!isMeasured(b, inst.type) || (!isLanewise(row.shape) && row.pattern != LanePattern::Choice))
    return b.emit(inst);
  llvm::SmallVector<Type, 6> types{inst.type, inst.second};
  for (const Val arg : inst.args)
    types.push_back(arg.type);
  const auto both = [](const Out &out) { return Vals{out.value, out.second}; };
  const Vals results = withinLimit(
      b, types, [&] { return both(b.emit(inst)); }, [&] { return both(loopOverLanes(b, inst)); });
  return {results[0], results[1]};
}

} // namespace lanefit
