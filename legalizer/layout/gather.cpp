// The one routine that moves lanes between fixed vectors: repacking and every shuffle end here.
#include "legalizer/layout/layout.h"

#include "llvm/ADT/STLExtras.h"

namespace lanefit {
namespace {

/// A lane of a legal vector of the output; with no register, a lane that may hold anything.
struct Pick {
  Value reg = NoValue;
  uint32_t lane = 0;
};
/// A lane that is undefined but must not be poison, so that no other lane may stay in its place.
constexpr Pick Undefined{NoValue, 1};
bool isUndefined(Pick pick) { return pick.reg == NoValue && pick.lane == Undefined.lane; }

using Picks = llvm::SmallVector<Pick, 32>;
using Registers = llvm::SmallVector<Value, 8>;

Registers sourcesOf(llvm::ArrayRef<Pick> picks) {
  Registers sources;
  Value last = NoValue;
  for (const Pick &pick : picks) {
    if (pick.reg == NoValue || pick.reg == last)
      continue;
    last = pick.reg;
    if (!llvm::is_contained(sources, last))
      sources.push_back(last);
  }
  return sources;
}

bool isIdentity(llvm::ArrayRef<Pick> picks) {
  for (uint32_t i = 0; i < picks.size(); ++i)
    if (picks[i].reg != NoValue ? picks[i].lane != i : isUndefined(picks[i]))
      return false;
  return true;
}

Val mergeLanes(Builder &b, Type type, Picks picks);

/// The last resort: through scalars.
Val rebuild(Builder &b, Type type, llvm::ArrayRef<Pick> picks) {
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
void skipEarlierMoves(const Graph &graph, Type type, Picks &picks, Registers &sources) {
  const auto isMove = [&](Value reg) { return traceBack(graph, {reg, 0}, type).reg != reg; };
  if (llvm::none_of(sources, isMove))
    return;
  Picks earlier = picks;
  for (Pick &pick : earlier)
    if (pick.reg != NoValue)
      pick = traceBack(graph, pick, type);
  Registers theirs = sourcesOf(earlier);
  if (theirs.size() <= std::max<size_t>(sources.size(), 2)) {
    picks = std::move(earlier);
    sources = std::move(theirs);
  }
}

/// Brings the lanes that are picked from larger registers into registers of `type`.
bool cutLarger(Builder &b, Type type, Picks &picks, Type larger) {
  if (!b.has(Op::ExtractSubvector, type))
    return false;
  const auto isTheirs = [&](const Pick &pick) {
    return pick.reg != NoValue && b.graph().type(pick.reg) == larger;
  };
  const auto window = [&](const Pick &pick) { return pick.lane / type.lanes() * type.lanes(); };
  const Pick first = *llvm::find_if(picks, isTheirs);
  const bool oneWindow =
      window(first) + type.lanes() <= larger.lanes() && llvm::all_of(picks, [&](const Pick &pick) {
        return !isTheirs(pick) || (pick.reg == first.reg && window(pick) == window(first));
      });
  Val source = b.held(first.reg);
  const uint64_t start = oneWindow ? window(first) : 0;
  if (!oneWindow) {
    if (!b.has(Op::VectorShuffle, larger))
      return false;
    Picks inPlace = picks;
    for (Pick &pick : inPlace)
      pick = isTheirs(pick) || isUndefined(pick) ? pick : Pick{};
    source = mergeLanes(b, larger, std::move(inPlace));
  }
  const Value cut = b.node(Op::ExtractSubvector, type, source, pack(start)).id;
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
    else if (auto *free = llvm::find(slots, NoValue);
             free != slots.end() && !llvm::is_contained(slots, reg))
      *free = reg;
  }
  Vals operands;
  if (!concatenates)
    operands.push_back(b.undef(type));
  for (const Value slot : slots)
    operands.push_back(slot == NoValue ? b.undef(smaller) : b.held(slot));
  const Value joined = concatenates
                           ? b.node(Op::ConcatVectors, type, operands).id
                           : b.node(Op::InsertSubvector, type, operands, pack(uint64_t{0})).id;
  for (uint32_t i = 0; i < picks.size(); ++i) {
    if (isUndefined(picks[i]) && (i / lanes >= slots.size() || slots[i / lanes] == NoValue))
      picks[i] = {joined, i};
    if (picks[i].reg == NoValue || picks[i].reg == joined)
      continue;
    const bool inPlace = i / lanes < slots.size() && slots[i / lanes] == picks[i].reg;
    const size_t slot = inPlace ? i / lanes : llvm::find(slots, picks[i].reg) - slots.begin();
    if (slot < slots.size())
      picks[i] = {joined, static_cast<uint32_t>(slot) * lanes + picks[i].lane};
  }
  return true;
}

/// Merges sources of the result's type, two at a time.
Val shuffleTogether(Builder &b, Type type, Picks &picks, const Registers &sources) {
  llvm::SmallVector<int32_t, 64> mask;
  Value merged = sources[0];
  for (size_t next = 1; next < std::max<size_t>(sources.size(), 2); ++next) {
    const Value other = next < sources.size() ? sources[next] : b.value(b.undef(type));
    mask.assign(type.lanes(), -1);
    for (uint32_t i = 0; i < picks.size(); ++i)
      if (picks[i].reg == merged || picks[i].reg == other)
        mask[i] = static_cast<int32_t>(picks[i].lane + (picks[i].reg == merged ? 0 : type.lanes()));
    merged = addNode(b, {Op::VectorShuffle, type, {merged, other}, packMask(mask)});
    for (uint32_t i = 0; i < picks.size(); ++i)
      if (mask[i] >= 0)
        picks[i] = {merged, i};
  }
  return {type, merged};
}

/// Makes a register from lanes of registers with the same element.
Val mergeLanes(Builder &b, Type type, Picks picks) {
  Registers sources = sourcesOf(picks);
  if (sources.size() == 1 && b.graph().type(sources[0]) == type && isIdentity(picks))
    return b.held(sources[0]);
  skipEarlierMoves(b.graph(), type, picks, sources);
  for (;; sources = sourcesOf(picks)) {
    const auto *odd =
        llvm::find_if(sources, [&](Value reg) { return b.graph().type(reg) != type; });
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
                                        : rebuild(b, type, picks);
}

/// A register, and the fill above the bits of each lane that came from the sources.
struct Moved {
  Val reg;
  Fill above = Fill::Any;
};

/// The same register seen as narrower lanes, if that type is legal.
Type viewAs(Builder &b, Type type, uint32_t bits) {
  const Type view = Type::vector(Type::integer(bits), type.lanes() * (type.bits() / bits));
  return bits > 1 && type.bits() % bits == 0 && b.isLegal(view) ? view : Type();
}

/// Which of the `count` narrow lanes within a wide one holds its low bits.
uint32_t lowSublane(const Builder &b, uint32_t count) { return b.model.bigEndian ? count - 1 : 0; }

/// Replaces each source of the given type.
template <typename Change>
void changeSources(Builder &b, Picks &picks, Type from, Change change) {
  Pick before;
  Value after = NoValue;
  for (Pick &pick : picks) {
    if (pick.reg == NoValue || b.graph().type(pick.reg) != from)
      continue;
    if (pick.reg != before.reg) {
      before = pick;
      after = b.value(change(b.held(pick.reg)));
    }
    pick.reg = after;
  }
}

/// Makes the lanes of every source as narrow as those of `type`.
bool narrowSources(Builder &b, Type type, Picks &picks) {
  for (const Value source : sourcesOf(picks)) {
    const Type from = b.graph().type(source);
    if (from.bits() <= type.bits())
      continue;
    const Type view = viewAs(b, from, type.bits());
    const Type truncated = from.withBits(type.bits());
    const bool truncates = b.has(Op::Truncate, truncated) && b.has(Op::Truncate, from);
    if (view && (view == type || !truncates)) {
      const uint32_t count = from.bits() / type.bits();
      for (Pick &pick : picks)
        if (pick.reg != NoValue && b.graph().type(pick.reg) == from)
          pick.lane = pick.lane * count + lowSublane(b, count);
      changeSources(b, picks, from, [&](Val reg) { return bitcastRegister(b, reg, view); });
    } else if (truncates) {
      changeSources(b, picks, from, [&](Val reg) { return b.narrow(reg, type.bits()); });
    } else {
      return false;
    }
  }
  return true;
}

/// Spreads narrow lanes over wide ones with a shuffle, which can add zeros or copies as well.
Val spread(Builder &b, Type type, Type view, llvm::ArrayRef<Pick> picks, Fill above) {
  const uint32_t count = type.bits() / view.bits();
  const Value zeros = above == Fill::Zero ? b.value(b.constant(view, 0)) : NoValue;
  Picks fine(picks.size() * count);
  for (uint32_t i = 0; i < fine.size(); ++i) {
    const Pick pick = picks[i / count];
    if (i % count == lowSublane(b, count) || above == Fill::Sign || pick.reg == NoValue)
      fine[i] = pick;
    else
      fine[i] = zeros == NoValue ? Undefined : Pick{zeros, i};
  }
  return bitcastRegister(b, mergeLanes(b, view, std::move(fine)), type);
}

/// Makes a register of `type` from lanes of `bits` bits, which is fewer than its own. `copies`
/// says that each lane is all sign bits.
Moved widenLanes(Builder &b, Type type, uint32_t bits, Picks &picks, Fill wanted, bool copies) {
  const Registers sources = sourcesOf(picks);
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
    return {b.resize(mergeLanes(b, narrow, picks), type.bits(), wanted), wanted};
  if (view && !spreadsFill && extendsInReg)
    return {b.node(inReg, type, mergeLanes(b, view, picks)), wanted};
  if (view) {
    const Fill above = spreadsFill ? wanted : Fill::Any;
    return {spread(b, type, view, picks, above), above};
  }
  return {rebuild(b, type, picks)};
}

/// Makes a register from lanes of registers of any widths.
Moved moveLanes(Builder &b, Type type, Picks &picks, Fill wanted, bool copies) {
  uint32_t least = type.bits();
  bool mixed = false;
  for (const Value source : sourcesOf(picks)) {
    least = std::min(least, b.graph().type(source).bits());
    mixed = mixed || b.graph().type(source).bits() != type.bits();
  }
  if (mixed && !narrowSources(b, type.withBits(least), picks))
    return {rebuild(b, type, picks)};
  if (least < type.bits())
    return widenLanes(b, type, least, picks, wanted, copies);
  return {mergeLanes(b, type, picks), wanted};
}

/// The lane of a fixed vector that holds all of a scalar, if the scalar was extracted from one.
Pick extractedFrom(const Graph &graph, Val scalar) {
  if ((scalar.form != Form::Legal && scalar.form != Form::Carried) ||
      graph[scalar.id].op != Op::ExtractVectorElt)
    return {};
  const llvm::ArrayRef<Value> operands = graph.operands(scalar.id);
  const Type reg = graph.type(operands[0]);
  const bool holdsIt = scalar.type.isInt() ? reg.isInt() && reg.bits() >= scalar.type.bits()
                                           : reg.element() == scalar.type;
  if (!holdsIt || reg.isScalable() || graph[operands[1]].op != Op::Constant ||
      graph.immediate(operands[1]) >= reg.lanes())
    return {};
  return {operands[0], static_cast<uint32_t>(graph.immediate(operands[1]))};
}

/// The lanes of a chunk to be, sorted into those in registers and those that are scalars.
class Gathering {
public:
  Gathering(Builder &b, Type element, Type reg, llvm::ArrayRef<LaneRef> lanes)
      : b(b), element(element), reg(reg), picks(lanes.size()),
        scalars(lanes.size(), b.undef(element)) {
    for (size_t i = 0; i < lanes.size(); ++i)
      sort(lanes[i], i);
    if (scalarCount > 1 && b.has(Op::VectorShuffle, reg))
      findExtracted();
  }

  Val finish(Fill wanted) {
    Fill known = Fill::Any;
    if (element.bits() < reg.bits() && element.isInt())
      known = chooseFill(wanted);
    Val result = b.undef(reg);
    if (pickCount > 0) {
      const Moved moved = moveLanes(b, reg, picks, known, element.isBool());
      result = moved.reg;
      known = moved.above;
    }
    if (scalarCount > 0)
      result = addScalars(result, known);
    return element.isInt() ? b.narrow(result, element.bits(), known) : result;
  }

private:
  void sort(LaneRef ref, size_t i) {
    Val chunk = ref.chunk;
    if (chunk && chunk == lastChunk) {
      picks[i] = {chunk.id, ref.lane};
      ++pickCount;
      return;
    }
    if (chunk && chunk.type.isVector() && !isLazy(chunk)) {
      if (!element.isInt())
        chunk = b.held(b.value(chunk));
      const Op op = b.graph()[chunk.id].op;
      if (op != Op::BuildVector && op != Op::ScalarToVector && op != Op::Undef) {
        picks[i] = {chunk.id, ref.lane};
        ++pickCount;
        if (chunk != lastChunk)
          chunks.push_back(lastChunk = chunk);
        return;
      }
    }
    if (chunk)
      scalars[i] = asLazy(b, chunk.type.isVector() ? b.lane(chunk, ref.lane) : chunk);
    if (scalars[i].form != Form::Undef) {
      ++scalarCount;
      return;
    }
    hasUndef = true;
    picks[i] = isPoison(chunk) ? Pick{} : Undefined;
  }

  /// Takes scalars back to the registers that they were extracted from, if those are few.
  void findExtracted() {
    Picks found = picks;
    uint32_t count = 0;
    for (size_t i = 0; i < scalars.size(); ++i)
      if (const Pick pick = extractedFrom(b.graph(), scalars[i]); pick.reg != NoValue) {
        found[i] = pick;
        ++count;
      }
    if (count < 2 || (count < scalarCount && count < 3) || sourcesOf(found).size() > count / 2 + 1)
      return;
    for (size_t i = 0; i < scalars.size(); ++i)
      if (found[i].reg != picks[i].reg) {
        chunks.push_back(b.narrow(b.held(found[i].reg), element.bits()));
        scalars[i] = b.undef(element);
      }
    picks = std::move(found);
    pickCount += count;
    scalarCount -= count;
  }

  /// The fill that all lanes can have for nothing. An undefined lane has none.
  Fill chooseFill(Fill wanted) {
    if (wanted == Fill::Any && element.isBool())
      wanted = b.model.vectorBooleans;
    const auto allHave = [&](Fill fill, bool already) {
      const auto hasIt = [&](Val x) {
        if (x.form == Form::Legal)
          return !already && x.type.isVector();
        const bool reachesTop = isLazy(x) || x.type.isVector() ||
                                (x.form == Form::Carried && registerOf(b, x).bits() >= reg.bits());
        return reachesTop && b.isFilled(x, fill);
      };
      return llvm::all_of(chunks, hasIt) && (scalarCount == 0 || llvm::all_of(scalars, hasIt));
    };
    if (hasUndef && pickCount > 0)
      return Fill::Any;
    if (wanted != Fill::Any)
      return allHave(wanted, false) ? wanted : Fill::Any;
    for (const Fill fill : {Fill::Zero, Fill::Sign})
      if (allHave(fill, true))
        return fill;
    return Fill::Any;
  }

  Val addScalars(Val base, Fill fill) {
    const bool keepsUndef = fill == Fill::Any || pickCount > 0;
    size_t last = 0;
    for (size_t i = 0; i < scalars.size(); ++i) {
      const bool isUndef = scalars[i].form == Form::Undef;
      last = isUndef ? last : i;
      if (element.isInt())
        scalars[i] = b.resize(scalars[i], reg.bits(), isUndef && keepsUndef ? Fill::Any : fill);
    }
    if (pickCount == 0)
      return buildRegister(b, reg, scalars);
    if (scalarCount == 1 && hasScalarLanes(b, reg) && b.has(Op::InsertVectorElt, reg)) {
      const Val index = b.constant(b.model.indexType, static_cast<int64_t>(last));
      return b.node(Op::InsertVectorElt, reg, {base, laneOperand(b, scalars[last]), index});
    }
    const Value moved = b.value(base);
    const Value built = b.value(buildRegister(b, reg, scalars));
    for (uint32_t i = 0; i < picks.size(); ++i)
      if (scalars[i].form != Form::Undef)
        picks[i] = {built, i};
      else if (picks[i].reg != NoValue)
        picks[i] = {moved, i};
    return mergeLanes(b, reg, picks);
  }

  Builder &b;
  Type element;
  Type reg;
  Picks picks;
  llvm::SmallVector<Val, 32> scalars;
  Vals chunks; // Those that are picked from.
  Val lastChunk;
  uint32_t pickCount = 0;
  uint32_t scalarCount = 0;
  bool hasUndef = false;
};

} // namespace

Val gather(Builder &b, Type element, Type reg, llvm::ArrayRef<LaneRef> lanes, Fill wanted) {
  // A chunk that is taken whole stays as it is. One whose lanes are all the same stays lazy.
  Val first;
  bool inPlace = true;
  bool oneChunk = true;
  bool anyUndefined = false;
  for (uint32_t i = 0; i < lanes.size() && oneChunk; ++i) {
    if (!lanes[i].chunk || lanes[i].chunk.form == Form::Undef) {
      anyUndefined = anyUndefined || !isPoison(lanes[i].chunk);
      continue;
    }
    first = first ? first : lanes[i].chunk;
    oneChunk = lanes[i].chunk == first;
    inPlace = inPlace && lanes[i].lane == i;
  }
  const Type type = reg.withElement(element);
  if (!first)
    return b.undef(type);
  if (oneChunk && isLazy(first) && (first.form == Form::Constant || !anyUndefined))
    return {type, first.id, first.form};
  if (oneChunk && inPlace && !anyUndefined && first.type == type && registerOf(b, first) == reg)
    return first;
  // Floats move in their own registers, even if a source is still held as its bits.
  return Gathering(b, element, element.isInt() ? reg : type, lanes).finish(wanted);
}

} // namespace lanefit
