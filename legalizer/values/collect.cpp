// Making a chunk from lanes of other chunks and from scalars: repacking and every shuffle end here.
#include "legalizer/values/collect.h"

#include "llvm/ADT/STLExtras.h"

namespace lanefit {
namespace {

/// The lane of a fixed vector that holds all of a scalar, if the scalar was extracted from one.
Pick extractedFrom(const Graph &graph, Val scalar) {
  if (!scalar.isInOneRegister() || graph[scalar.id()].op != Op::ExtractVectorElt)
    return {};
  const llvm::ArrayRef<Value> operands = graph.operands(scalar.id());
  const Type reg = graph.type(operands[0]);
  const bool holdsIt = scalar.type.isInt() ? reg.isInt() && reg.bits() >= scalar.type.bits()
                                           : reg.element() == scalar.type;
  if (!holdsIt || reg.isScalable() || graph[operands[1]].op != Op::Constant ||
      graph.immediate(operands[1]) >= reg.lanes())
    return {};
  return {operands[0], static_cast<uint32_t>(graph.immediate(operands[1]))};
}

} // namespace

/// Gives the place for so many more lanes, which are scalars or undefined.
inline Val *Collector::addScalars(uint32_t count) {
  if (scalars.size() != picks.size())
    scalars.resize(picks.size(), b.undef(element));
  std::fill_n(lengthen(picks, count), count, Pick{});
  return lengthen(scalars, count);
}

inline void Collector::note(Val chunk) {
  if (chunk.isUndef()) {
    hasUndefined |= !chunk.isPoison();
  } else if (!hasOthers) {
    hasOthers = first && chunk != first;
    first = chunk;
  }
}

void Collector::addOther(Val chunk, uint32_t lane, uint32_t count) {
  note(chunk);
  if (chunk.isLazy() || !chunk.type.isVector()) {
    const Val scalar = chunk.type.isVector() ? b.lane(chunk, 0) : chunk;
    std::fill_n(addScalars(count), count, scalar);
    return;
  }
  if (!element.isInt())
    chunk = b.held(b.value(chunk));
  if (const Op op = b.graph()[chunk.id()].op;
      op == Op::BuildVector || op == Op::ScalarToVector || op == Op::Undef) {
    displaced |= lane ^ picks.size();
    for (Val *to = addScalars(count); to != scalars.end(); ++to)
      *to = b.lane(chunk, lane++);
    return;
  }
  picked = chunk;
  if (!contains(llvm::ArrayRef(chunks).take_back(4), chunk))
    chunks.push_back(chunk);
  pick(chunk.id(), lane, count);
}

void Collector::addRun(Val vector, uint32_t lane, uint32_t count) {
  const Type held = b.chunkAt(vector, 0).type;
  if (!held.isVector()) {
    for (Val *to = addScalars(count), *const end = to + count; to != end; ++to)
      note(*to = b.chunkAt(vector, lane++));
    return;
  }
  const uint32_t each = held.lanes();
  uint32_t index = lane / each;
  for (lane %= each; count > 0; lane = 0) {
    const uint32_t taken = std::min(count, each - lane);
    add({b.chunkAt(vector, index++), lane, taken});
    count -= taken;
  }
}

/// Finds the constants and the undefined lanes among the scalars, and counts the defined ones.
void Collector::sortScalars() {
  bool isAnyExtracted = false;
  uint32_t undefined = 0;
  for (Val &scalar : scalars) {
    if (scalar.isInOneRegister()) {
      isAnyExtracted |= b.graph()[scalar.id()].op == Op::ExtractVectorElt;
      scalar = b.asLazy(scalar);
    }
    if (!scalar.isUndef())
      continue;
    ++undefined;
    Pick &pick = picks[&scalar - scalars.data()];
    hasUndef |= pick.reg == NoValue;
    pick = pick.reg == NoValue && !scalar.isPoison() ? Undefined : pick;
  }
  scalarCount = scalars.size() - undefined;
  if (isAnyExtracted && scalarCount > 1)
    findExtracted();
}

/// Takes scalars back to the registers that they were extracted from, if those are few.
[[gnu::noinline]] void Collector::findExtracted() {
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
      const Val low{b.graph().type(found[i].reg).withElement(element), found[i].reg, Form::Carried};
      if (chunks.empty() || low.id() != chunks.back().id())
        chunks.push_back(low.type == b.graph().type(low.id()) ? b.held(low.id()) : low);
      scalars[i] = b.undef(element);
    }
  picks = std::move(found);
  scalarCount -= count;
}

/// The fill that all lanes can have for nothing. An undefined lane has none.
[[gnu::noinline]] Fill Collector::chooseFill(Fill wanted) {
  if (wanted == Fill::Any && element.isBool())
    wanted = b.model.vectorBooleans;
  const auto allHave = [&](Fill fill, bool already) {
    const auto hasIt = [&](Val x) {
      if (x.isWhole())
        return !already && x.type.isVector();
      const bool reachesTop = x.isLazy() || x.type.isVector() ||
                              (x.form() == Form::Carried && registerOf(b, x).bits() >= reg.bits());
      return reachesTop && b.isFilled(x, fill);
    };
    return all_of(chunks, hasIt) && (scalarCount == 0 || all_of(scalars, hasIt));
  };
  if (hasUndef && !chunks.empty())
    return Fill::Any;
  if (wanted != Fill::Any)
    return allHave(wanted, false) ? wanted : Fill::Any;
  for (const Fill fill : {Fill::Zero, Fill::Sign})
    if (allHave(fill, true))
      return fill;
  return Fill::Any;
}

[[gnu::noinline]] Val Collector::withScalars(Val base, Fill fill) {
  if (scalars.size() != picks.size())
    scalars.resize(picks.size(), b.undef(element));
  const bool keepsUndef = fill == Fill::Any || !chunks.empty();
  if (element.isInt() && element.bits() != reg.bits())
    for (Val &scalar : scalars)
      scalar = b.resize(scalar, reg.bits(), scalar.isUndef() && keepsUndef ? Fill::Any : fill);
  if (chunks.empty())
    return buildRegister(b, reg, scalars);
  if (scalarCount == 1 && hasScalarLanes(b, reg) && b.has(Op::InsertVectorElt, reg)) {
    const size_t last = llvm::find_if_not(scalars, std::mem_fn(&Val::isUndef)) - scalars.begin();
    return insertLane(b, base, scalars[last], b.laneIndex(last));
  }
  const Value moved = b.value(base);
  const Value built = b.value(buildRegister(b, reg, scalars));
  for (uint32_t i = 0; i < picks.size(); ++i)
    if (!scalars[i].isUndef())
      picks[i] = {built, i};
    else if (picks[i].reg != NoValue)
      picks[i] = {moved, i};
  return mergeLanes(b, reg, picks);
}

Val Collector::finish(Fill wanted) {
  assert(picks.size() <= reg.lanes());
  // A chunk that is taken whole stays as it is. One whose lanes are all the same stays lazy.
  const Type type = reg.withElement(element);
  if (!first)
    return b.undef(type);
  if (!hasOthers && first.isLazy() && (first.isConstant() || !hasUndefined))
    return {type, first.id(), first.form()};
  if (!hasOthers && displaced == 0 && !hasUndefined && first.type == type &&
      registerOf(b, first) == reg)
    return first;
  // Floats move in their own registers, even if a source is still held as its bits.
  reg = element.isInt() ? reg : type;
  if (!scalars.empty())
    sortScalars();
  Moved moved{b.undef(reg), element.bits() < reg.bits() ? chooseFill(wanted) : Fill::Any};
  if (!chunks.empty())
    moved = moveLanes(b, reg, picks, chunks, moved.above, element.isBool());
  const Val result = scalarCount > 0 ? withScalars(moved.reg, moved.above) : moved.reg;
  return element.isInt() ? b.narrow(result, element.bits(), moved.above) : result;
}

} // namespace lanefit
