// Narrowing a phi of two widening shuffles. If one mask is the other plus d, the first shuffle is
// the second one applied to the short vector rotated by d, so the phi can take the short vectors.
#include "dag/control.h"
#include "dag/flow.h"
#include "legalizer/combine/passes.h"

#include "llvm/ADT/DenseMap.h"

#include <utility>

namespace lanefit {
namespace {

using Mask = llvm::SmallVector<int32_t, 8>;
/// A block, and the position in it of a value or of a parameter.
using InBlock = std::pair<uint32_t, uint32_t>;

/// A shuffle of one vector into a longer one, which an edge passes to a phi.
struct Arm {
  InBlock shuffle;
  uint32_t operand = NoValue; ///< The one that it reads.
  InBlock source{};           ///< Where that vector is made.
  Mask mask{};                ///< Counted within that vector.
};

/// Nothing if the shuffle reads two vectors, or none.
std::optional<Arm> asArm(const Draft &draft, uint32_t block, Match shuffle) {
  const auto lanes = static_cast<int32_t>(shuffle[0].type().lanes());
  Arm arm{{block, shuffle.id()}};
  for (const int32_t lane : shuffle.shuffleMask()) {
    const uint32_t operand = lane >= lanes ? 1 : 0;
    const bool isDefined = lane >= 0 && !shuffle[operand].is(Op::Undef, Op::Poison);
    if (isDefined && arm.operand != NoValue && shuffle[arm.operand] != shuffle[operand])
      return std::nullopt;
    arm.operand = isDefined ? operand : arm.operand;
    arm.mask.push_back(isDefined ? lane % lanes : -1);
  }
  const Match source = shuffle[arm.operand];
  arm.source = {block, source.id()};
  if (source.is(Op::Shared)) {
    const auto [home, position] = draft.graph(block).sharedRef(source.id());
    arm.source = {home, draft.graph(home).shared()[position]};
  }
  return source ? std::optional(arm) : std::nullopt;
}

/// For each parameter, the arms that are passed to it and have no other use.
std::map<InBlock, std::vector<Arm>> findArms(const Draft &draft) {
  std::map<InBlock, std::vector<Arm>> arms;
  const std::vector<Block> &blocks = draft.function().blocks;
  for (uint32_t block = 0; block < blocks.size(); ++block) {
    std::vector<Value> onlyUsers;
    for (const Edge &edge : edgesOf(blocks[block]))
      for (size_t i = 0; i < edge.args.size(); ++i) {
        const Match arg(draft.graph(block), edge.args[i]);
        if (!arg.is(Op::VectorShuffle) || arg.type().lanes() <= arg[0].type().lanes())
          continue;
        if (onlyUsers.empty())
          onlyUsers = findOnlyUsers(draft.graph(block));
        // The edges of an `invoke` fill only the last parameters.
        const InBlock phi(edge.block, blocks[edge.block].params.size() - edge.args.size() + i);
        if (const auto arm = asArm(draft, block, arg); arm && onlyUsers[arg.id()] != NoValue)
          arms[phi].push_back(*arm);
      }
  }
  return arms;
}

/// The rotation of `lanes` lanes after which `second` picks what `first` does; empty for none.
std::optional<Mask> rotationBetween(const Mask &first, const Mask &second, int32_t lanes) {
  std::optional<int32_t> distance;
  for (size_t i = 0; i < first.size(); ++i) {
    if ((first[i] < 0) != (second[i] < 0))
      return std::nullopt;
    if (first[i] < 0)
      continue;
    const int32_t here = (first[i] - second[i] + lanes) % lanes;
    if (distance.value_or(here) != here)
      return std::nullopt;
    distance = here;
  }
  Mask rotation;
  if (const int32_t by = distance.value_or(0); by != 0)
    for (int32_t i = 0; i < lanes; ++i)
      rotation.push_back((i + by) % lanes);
  return rotation;
}

/// The shuffles of legal parts that a shuffle comes to. Scalar parts and whole ones move for free.
uint64_t shuffleCost(const Layout &from, const Layout &to, llvm::ArrayRef<int32_t> mask) {
  if (!from.part.isVector() && !to.part.isVector())
    return 0;
  const auto each = static_cast<int32_t>(from.part.lanes());
  uint64_t cost = 0;
  for (size_t first = 0; first < mask.size(); first += to.part.lanes()) {
    const llvm::ArrayRef<int32_t> lanes = mask.drop_front(first).take_front(to.part.lanes());
    Mask sources;
    bool isInPlace = from.part == to.part;
    for (size_t i = 0; i < lanes.size(); ++i) {
      if (lanes[i] < 0)
        continue;
      isInPlace = isInPlace && std::cmp_equal(lanes[i] % each, i);
      if (!contains(sources, lanes[i] / each))
        sources.push_back(lanes[i] / each);
    }
    if (sources.size() > 1)
      cost += sources.size() - 1;
    else if (!sources.empty() && !isInPlace)
      ++cost;
  }
  return cost * to.limbs;
}

/// The second shuffle only moves, so the first and the long phi are set against the rest.
bool costsNoMore(const Layout &narrow, const Layout &wide, const Mask &first,
                 const Mask &rotation) {
  return narrow.part && wide.part &&
         shuffleCost(narrow, narrow, rotation) + uint64_t{narrow.groups} * narrow.limbs <=
             shuffleCost(narrow, wide, first) + uint64_t{wide.groups} * wide.limbs;
}

/// An empty mask leaves the vector as it is.
Match shuffled(Rewriter &out, Match x, const Mask &mask) {
  return mask.empty() ? x
                      : out.add(Op::VectorShuffle, x.type().withLanes(mask.size()),
                                {x, out.add(Op::Undef, x.type())}, packMask(mask));
}

} // namespace

void narrowShufflePhis(Draft &draft, const TargetSpec &target) {
  const std::map<InBlock, std::vector<Arm>> phis = findArms(draft);
  if (phis.empty())
    return;
  const Flow flow(draft.function());

  // For each arm, the operand and the mask that replace it; and the mask that follows each phi.
  llvm::DenseMap<InBlock, std::pair<uint32_t, Mask>> beforePhi;
  llvm::DenseMap<InBlock, Mask> afterPhi;
  for (const auto &[phi, arms] : phis) {
    if (flow.edgesInto(phi.first) != 2 || arms.size() != 2 || arms[0].source != arms[1].source)
      continue;
    const Type narrow = draft.graph(arms[0].source.first).type(arms[0].source.second);
    const Layout wide = target.layout(narrow.withLanes(arms[0].mask.size()));
    const std::optional<Mask> rotation =
        rotationBetween(arms[0].mask, arms[1].mask, narrow.lanes());
    if (!rotation || !costsNoMore(target.layout(narrow), wide, arms[0].mask, *rotation))
      continue;
    draft.edit().blocks[phi.first].params[phi.second].type = narrow;
    beforePhi[arms[0].shuffle] = {arms[0].operand, *rotation};
    beforePhi[arms[1].shuffle] = {arms[1].operand, {}};
    afterPhi[phi] = arms[1].mask;
  }

  for (uint32_t block = 0; block < draft.blockCount(); ++block) {
    Rewriter out(draft.graph(block));
    out.run([&](Value node) {
      if (const auto arm = beforePhi.find({block, node}); arm != beforePhi.end())
        out.replace(shuffled(out, out[node][arm->second.first], arm->second.second));
      const uint64_t position = out.from.immediate(node);
      if (const auto phi = afterPhi.find({block, position});
          phi != afterPhi.end() && out.from[node].op == Op::Param) {
        const Type narrow = draft.function().blocks[block].params[position].type;
        out.replace(shuffled(out, out.remake(narrow, pack(position)), phi->second));
      }
    });
    // No value of the output has the lanes of a shuffle that was shortened.
    draft.follow(block, [&](PartValue &part) {
      if (out[part.value].type() != out.from.type(part.value))
        part.value = NoValue;
    });
    draft.commit(block, out);
  }
}

} // namespace lanefit
