// Making a legal fixed vector from lanes of others, by the moves that the target has.
#include "legalizer/values/collect.h"

namespace lanefit {
namespace {

bool isIdentity(llvm::ArrayRef<Pick> picks) {
  for (uint32_t i = 0; i < picks.size(); ++i)
    if (picks[i].reg != NoValue ? picks[i].lane != i : isUndefined(picks[i]))
      return false;
  return true;
}

/// The last resort: through scalars.
[[gnu::noinline]] Val rebuild(Builder &b, Type type, llvm::ArrayRef<Pick> picks) {
  b.remark(Remark::Cost::Unrolled, "the target cannot move these lanes as a vector");
  Vals scalars;
  for (const Pick &pick : picks) {
    const Val scalar =
        pick.reg == NoValue ? b.undef(type.element()) : extractLane(b, b.held(pick.reg), pick.lane);
    scalars.push_back(type.isInt() ? b.resize(scalar, type.bits(), Fill::Any) : scalar);
  }
  return buildRegister(b, type, scalars);
}

/// Follows a pick one move back, if that leads to a register of the wanted type.
Pick traceBack(const Graph &graph, Pick pick, Type type) {
  const Op op = graph[pick.reg].op;
  if (op == Op::Undef || op == Op::Poison)
    return op == Op::Undef ? Undefined : Pick{};
  if (op != Op::VectorShuffle && op != Op::ConcatVectors && op != Op::ExtractSubvector)
    return pick;
  const llvm::ArrayRef<Value> operands = graph.operands(pick.reg);
  if (graph.type(operands[0]) != type)
    return pick;
  const int64_t at = op == Op::VectorShuffle ? graph.shuffleMask(pick.reg)[pick.lane]
                     : op == Op::ConcatVectors
                         ? pick.lane
                         : pick.lane + static_cast<int64_t>(graph.immediate(pick.reg));
  if (at < 0 || graph[operands[at / type.lanes()]].op == Op::Undef)
    return Undefined;
  return {operands[at / type.lanes()], static_cast<uint32_t>(at % type.lanes())};
}

/// Reads from before earlier moves where that takes no more shuffles, so that those moves may die.
/// Merging n sources takes n - 1 moves, so it looks back that far, up to a limit.
void skipEarlierMoves(const Graph &graph, Type type, Picks &picks, Registers &sources) {
  const auto isMove = [&](Value reg) { return traceBack(graph, {reg, 0}, type).reg != reg; };
  if (none_of(sources, isMove))
    return;
  Picks earlier = picks;
  for (size_t steps = std::clamp<size_t>(sources.size(), 2, 16) - 1; steps > 0;) {
    for (Pick &pick : earlier)
      pick = pick.reg == NoValue ? pick : traceBack(graph, pick, type);
    const Registers theirs = sourcesOf(earlier);
    if (theirs.size() <= std::max<size_t>(sources.size(), 2))
      std::tie(picks, sources) = std::tie(earlier, theirs);
    steps = any_of(theirs, isMove) ? steps - 1 : 0;
  }
}

/// Takes out each window of the larger registers that a lane is picked from.
bool cutEachWindow(Builder &b, Type type, Picks &picks, Type larger) {
  if (larger.lanes() % type.lanes() != 0 || !b.has(Op::VectorShuffle, type))
    return false;
  for (Pick &pick : picks) {
    if (pick.reg == NoValue || b.graph().type(pick.reg) != larger)
      continue;
    const uint32_t lane = pick.lane % type.lanes();
    pick = {
        b.node(Op::ExtractSubvector, type, b.held(pick.reg), pack(uint64_t{pick.lane - lane})).id(),
        lane};
  }
  return true;
}

/// Makes the two halves of a register that cannot be shuffled in smaller ones that can.
[[gnu::noinline]] Val mergeHalves(Builder &b, Type type, llvm::ArrayRef<Pick> picks) {
  const Type half = type.withLanes(type.lanes() / 2);
  if (type.lanes() % 2 != 0 || !b.has(Op::VectorShuffle, half) ||
      !b.has(Op::ExtractSubvector, half) || !b.has(Op::ConcatVectors, type))
    return rebuild(b, type, picks);
  const size_t count = std::min<size_t>(picks.size(), half.lanes());
  const Val low = mergeLanes(b, half, Picks(picks.take_front(count)));
  return b.node(Op::ConcatVectors, type,
                {low, mergeLanes(b, half, Picks(picks.drop_front(count)))});
}

/// Brings the lanes that are picked from larger registers into registers of `type`.
bool cutLarger(Builder &b, Type type, Picks &picks, Type larger) {
  if (!b.has(Op::ExtractSubvector, type))
    return false;
  const auto isTheirs = [&](const Pick &pick) {
    return pick.reg != NoValue && b.graph().type(pick.reg) == larger;
  };
  const auto window = [&](const Pick &pick) { return pick.lane / type.lanes() * type.lanes(); };
  const Pick first = *find_if(picks, isTheirs);
  const bool oneWindow =
      window(first) + type.lanes() <= larger.lanes() && all_of(picks, [&](const Pick &pick) {
        return !isTheirs(pick) || (pick.reg == first.reg && window(pick) == window(first));
      });
  Val source = b.held(first.reg);
  const uint64_t start = oneWindow ? window(first) : 0;
  if (!oneWindow) {
    if (!b.has(Op::VectorShuffle, larger))
      return cutEachWindow(b, type, picks, larger);
    Picks inPlace = picks;
    for (Pick &pick : inPlace)
      pick = isTheirs(pick) || isUndefined(pick) ? pick : Pick{};
    source = mergeLanes(b, larger, std::move(inPlace));
  }
  const Value cut = b.node(Op::ExtractSubvector, type, source, pack(start)).id();
  for (uint32_t i = 0; i < picks.size(); ++i)
    if (isTheirs(picks[i]) || (!oneWindow && isUndefined(picks[i])))
      picks[i] = {cut, oneWindow ? picks[i].lane - static_cast<uint32_t>(start) : i};
  return true;
}

/// Packs smaller registers side by side into registers of `type`, each where its lanes are wanted
/// if that place is free.
bool joinSmaller(Builder &b, Type type, Picks &picks, Type smaller) {
  const uint32_t lanes = smaller.lanes();
  const bool concatenates = type.lanes() % lanes == 0 && b.has(Op::ConcatVectors, type);
  if (!concatenates && !b.has(Op::InsertSubvector, type))
    return false;
  Registers slots(concatenates ? type.lanes() / lanes : 1, NoValue);
  for (uint32_t i = 0; i < picks.size(); ++i) {
    const Value reg = picks[i].reg;
    if (reg == NoValue || b.graph().type(reg) != smaller)
      continue;
    const bool inPlace = i % lanes == picks[i].lane && i / lanes < slots.size();
    if (inPlace && slots[i / lanes] == NoValue)
      slots[i / lanes] = reg;
    else if (auto *free = find(slots, NoValue); free != slots.end() && !contains(slots, reg))
      *free = reg;
  }
  Vals operands;
  if (!concatenates)
    operands.push_back(b.undef(type));
  for (const Value slot : slots)
    operands.push_back(slot == NoValue ? b.undef(smaller) : b.held(slot));
  const Value joined = concatenates
                           ? b.node(Op::ConcatVectors, type, operands).id()
                           : b.node(Op::InsertSubvector, type, operands, pack(uint64_t{0})).id();
  for (uint32_t i = 0; i < picks.size(); ++i) {
    if (isUndefined(picks[i]) && (i / lanes >= slots.size() || slots[i / lanes] == NoValue))
      picks[i] = {joined, i};
    if (picks[i].reg == NoValue || picks[i].reg == joined)
      continue;
    const bool inPlace = i / lanes < slots.size() && slots[i / lanes] == picks[i].reg;
    const size_t slot = inPlace ? i / lanes : find(slots, picks[i].reg) - slots.begin();
    if (slot < slots.size())
      picks[i] = {joined, static_cast<uint32_t>(slot) * lanes + picks[i].lane};
  }
  return true;
}

/// Merges sources of the result's type, two at a time.
Val shuffleTogether(Builder &b, Type type, Picks &picks, const Registers &sources) {
  llvm::SmallVector<int32_t, 64> mask(type.lanes(), -1);
  Value merged = sources[0];
  for (size_t next = 1; next < std::max<size_t>(sources.size(), 2); ++next) {
    const Value other = next < sources.size() ? sources[next] : b.value(b.undef(type));
    int32_t *lane = mask.data();
    for (const uint32_t lanes = type.lanes(); const Pick pick : picks)
      *lane++ = static_cast<int32_t>(pick.reg == merged  ? pick.lane
                                     : pick.reg == other ? pick.lane + lanes
                                                         : ~0U);
    const Val shuffled = shuffleRegisters(b, b.held(merged), b.held(other), mask);
    if (!shuffled)
      return rebuild(b, type, picks);
    merged = b.value(shuffled);
    for (uint32_t i = 0; next + 1 < sources.size() && i < picks.size(); ++i)
      if (mask[i] >= 0)
        picks[i] = {merged, i};
  }
  return {type, merged};
}

/// As `mergeLanes`, given the sources. It changes both lists.
Val mergeSources(Builder &b, Type type, Picks &picks, Registers &sources) {
  if (sources.size() == 1 && b.graph().type(sources[0]) == type && isIdentity(picks))
    return b.held(sources[0]);
  skipEarlierMoves(b.graph(), type, picks, sources);
  for (;; sources = sourcesOf(picks)) {
    const auto *odd = find_if(sources, [&](Value reg) { return b.graph().type(reg) != type; });
    if (odd == sources.end())
      break;
    const Type other = b.graph().type(*odd);
    if (!(other.lanes() > type.lanes() ? cutLarger : joinSmaller)(b, type, picks, other))
      return rebuild(b, type, picks);
  }
  if (sources.empty())
    return b.undef(type);
  if (sources.size() == 1 && isIdentity(picks))
    return b.held(sources[0]);
  return b.has(Op::VectorShuffle, type) ? shuffleTogether(b, type, picks, sources)
                                        : mergeHalves(b, type, picks);
}

/// The same register seen as narrower lanes, if that type is legal.
Type viewAs(Builder &b, Type type, uint32_t bits) {
  const Type view = Type::vector(Type::integer(bits), type.lanes() * (type.bits() / bits));
  return bits > 1 && type.bits() % bits == 0 && b.isLegal(view) ? view : Type();
}

/// Which of the `count` narrow lanes within a wide one holds its low bits.
uint32_t lowSublane(const Builder &b, uint32_t count) { return b.model.bigEndian ? count - 1 : 0; }

/// Makes the lanes of every source as narrow as those of `type`.
[[gnu::noinline]] bool narrowSources(Builder &b, Type type, Picks &picks,
                                     const Registers &sources) {
  for (const Value source : sources) {
    const Type from = b.graph().type(source);
    if (from.bits() <= type.bits())
      continue;
    const Type view = viewAs(b, from, type.bits());
    const Type truncated = from.withBits(type.bits());
    const bool truncates = b.has(Op::Truncate, truncated) && b.has(Op::Truncate, from);
    Val changed;
    uint32_t count = 1;
    if (view && (view == type || !truncates)) {
      count = from.bits() / type.bits();
      changed = bitcastRegister(b, b.held(source), view);
    } else if (truncates) {
      changed = b.narrow(b.held(source), type.bits());
    } else {
      return false;
    }
    const Value reg = b.value(changed);
    const uint32_t low = lowSublane(b, count);
    for (Pick &pick : picks)
      if (pick.reg == source)
        pick = {reg, (pick.lane * count) + low};
  }
  return true;
}

/// Spreads narrow lanes over wide ones with a shuffle, which can add zeros or copies as well.
Val spread(Builder &b, Type type, Type view, llvm::ArrayRef<Pick> picks, Fill above) {
  const uint32_t count = type.bits() / view.bits();
  const Value zeros = above == Fill::Zero ? b.value(b.constant(view, 0)) : NoValue;
  Picks fine;
  for (uint32_t at = 0; const Pick pick : picks) {
    Pick *const sublanes = lengthen(fine, count);
    const bool repeats = above == Fill::Sign || pick.reg == NoValue;
    for (uint32_t i = 0; i < count; ++i, ++at)
      sublanes[i] = repeats ? pick : zeros == NoValue ? Undefined : Pick{zeros, at};
    sublanes[lowSublane(b, count)] = pick;
  }
  Registers sources = sourcesOf(fine);
  return bitcastRegister(b, mergeSources(b, view, fine, sources), type);
}

/// Makes a register of `type` from lanes of `bits` bits, which is fewer than its own.
[[gnu::noinline]] Moved widenLanes(Builder &b, Type type, uint32_t bits, Picks &picks,
                                   Registers &sources, Fill wanted, bool copies) {
  const Type from = b.graph().type(sources[0]);
  const Type narrow = type.withBits(bits);
  const Type view = viewAs(b, type, bits);
  const Op inReg = wanted == Fill::Sign ? Op::SignExtendVectorInReg : Op::ZeroExtendVectorInReg;
  const bool extendsInReg = view && wanted != Fill::Any && b.has(inReg, type);
  if (extendsInReg && sources.size() == 1 && isIdentity(picks) && from.lanes() > type.lanes() &&
      from.totalBits() <= type.totalBits())
    return {b.node(inReg, type, b.held(sources[0])), wanted};

  const bool spreadsFill = wanted != Fill::Sign || copies;
  if (b.isLegal(narrow) && !(view == from && spreadsFill))
    return {b.resize(mergeSources(b, narrow, picks, sources), type.bits(), wanted), wanted};
  if (view && !spreadsFill && extendsInReg)
    return {b.node(inReg, type, mergeSources(b, view, picks, sources)), wanted};
  if (view) {
    const Fill above = spreadsFill ? wanted : Fill::Any;
    return {spread(b, type, view, picks, above), above};
  }
  return {rebuild(b, type, picks)};
}

} // namespace

Registers sourcesOf(llvm::ArrayRef<Pick> picks) {
  Registers sources;
  Value last = NoValue;
  Value before = NoValue;
  for (const Pick &pick : picks) {
    if (pick.reg == last || pick.reg == before || pick.reg == NoValue)
      continue;
    before = std::exchange(last, pick.reg);
    if (!contains(sources, last))
      sources.push_back(last);
  }
  return sources;
}

Val mergeLanes(Builder &b, Type type, Picks picks) {
  Registers sources = sourcesOf(picks);
  return mergeSources(b, type, picks, sources);
}

Moved moveLanes(Builder &b, Type type, Picks &picks, llvm::ArrayRef<Val> from, Fill wanted,
                bool copies) {
  Registers sources;
  uint32_t least = type.bits();
  uint32_t most = 0;
  for (const Val &source : from) {
    if (!contains(sources, source.id()))
      sources.push_back(source.id());
    least = std::min(least, b.graph().type(source.id()).bits());
    most = std::max(most, b.graph().type(source.id()).bits());
  }
  if (most > least) {
    if (!narrowSources(b, type.withBits(least), picks, sources))
      return {rebuild(b, type, picks)};
    sources = sourcesOf(picks);
  }
  if (least < type.bits())
    return widenLanes(b, type, least, picks, sources, wanted, copies);
  return {mergeSources(b, type, picks, sources), wanted};
}

} // namespace lanefit
