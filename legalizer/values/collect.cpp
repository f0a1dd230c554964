// Making a chunk from lanes of other chunks and from scalars: repacking and every shuffle end here.
#include "legalizer/values/collect.h"

#include "llvm/ADT/STLExtras.h"

namespace lanefit {
namespace {

/// The lane of a fixed vector that holds all of a scalar, if the scalar was extracted from one.
Pick extractedFrom(const Graph &graph, Val scalar) {
  if ((!scalar.isWhole() && scalar.form() != Form::Carried) ||
      graph[scalar.id()].op != Op::ExtractVectorElt)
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

/// The lanes of a chunk to be, sorted into those in registers and those that are scalars.
class Collector {
public:
  Collector(Builder &b, Type element, Type reg, llvm::ArrayRef<LaneRef> lanes)
      : b(b), element(element), reg(reg) {
    picks.resize(reg.lanes());
    for (const LaneRef &ref : lanes)
      if (ref.count != 0)
        sort(ref);
    picks.truncate(taken);
    scalars.truncate(std::min<size_t>(taken, scalars.size()));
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
  void sort(const LaneRef &ref) {
    assert(taken + ref.count <= picks.size());
    Val chunk = ref.chunk;
    if (!chunk.type.isVector() || chunk.isLazy()) {
      chunk = chunk ? chunk : b.undef(element);
      return takeScalar(chunk.type.isVector() ? b.lane(chunk, 0) : chunk, chunk.isPoison(),
                        ref.count);
    }
    if (chunks.empty() || chunk != chunks.back()) {
      if (!element.isInt())
        chunk = b.held(b.value(chunk));
      if (const Op op = b.graph()[chunk.id()].op;
          op == Op::BuildVector || op == Op::ScalarToVector || op == Op::Undef) {
        for (uint32_t i = 0; i < ref.count; ++i)
          takeScalar(b.lane(chunk, ref.lane + i), false, 1);
        return;
      }
      if (chunks.empty() || chunk != chunks.back())
        chunks.push_back(chunk);
    }
    Pick *const run = &picks[taken];
    for (uint32_t i = 0; i < ref.count; ++i)
      run[i] = {chunk.id(), ref.lane + i};
    taken += ref.count;
    pickCount += ref.count;
  }

  [[gnu::always_inline]] void takeScalar(Val scalar, bool isPoison, uint32_t copies) {
    scalar = b.asLazy(scalar);
    const uint32_t first = std::exchange(taken, taken + copies);
    if (scalar.isUndef()) {
      hasUndef = true;
      std::fill_n(&picks[first], copies, isPoison ? Pick{} : Undefined);
    }
    if (scalars.empty())
      scalars.assign(picks.size(), b.undef(element));
    std::fill_n(&scalars[first], copies, scalar);
    scalarCount += scalar.isUndef() ? 0 : copies;
  }

  /// Takes scalars back to the registers that they were extracted from, if those are few.
  void findExtracted() {
    const auto isExtracted = [&](Val x) { return extractedFrom(b.graph(), x).reg != NoValue; };
    if (llvm::none_of(scalars, isExtracted))
      return;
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
        if (x.isWhole())
          return !already && x.type.isVector();
        const bool reachesTop =
            x.isLazy() || x.type.isVector() ||
            (x.form() == Form::Carried && registerOf(b, x).bits() >= reg.bits());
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
    if (element.isInt() && element.bits() != reg.bits())
      for (Val &scalar : scalars)
        scalar = b.resize(scalar, reg.bits(), scalar.isUndef() && keepsUndef ? Fill::Any : fill);
    if (pickCount == 0)
      return buildRegister(b, reg, scalars);
    if (scalarCount == 1 && hasScalarLanes(b, reg) && b.has(Op::InsertVectorElt, reg)) {
      const size_t last = llvm::find_if_not(scalars, std::mem_fn(&Val::isUndef)) - scalars.begin();
      const Val index = b.laneIndex(last);
      return b.node(Op::InsertVectorElt, reg, {base, laneOperand(b, scalars[last]), index});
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

  Builder &b;
  Type element;
  Type reg;
  Picks picks;
  llvm::SmallVector<Val, 32> scalars; // One for each pick, if `scalarCount` is not zero.
  Vals chunks;                        // Those that are picked from.
  uint32_t taken = 0;
  uint32_t pickCount = 0;
  uint32_t scalarCount = 0;
  bool hasUndef = false;
};

} // namespace

Val collectLanes(Builder &b, Type element, Type reg, llvm::ArrayRef<LaneRef> lanes, Fill wanted) {
  // A chunk that is taken whole stays as it is. One whose lanes are all the same stays lazy.
  Val first;
  bool inPlace = true;
  bool oneChunk = true;
  bool anyUndefined = false;
  for (uint32_t i = 0, at = 0; i < lanes.size() && oneChunk; at += lanes[i++].count) {
    const auto &[chunk, lane, count] = lanes[i];
    if (count == 0)
      continue;
    if (!chunk || chunk.isUndef()) {
      anyUndefined = anyUndefined || !chunk.isPoison();
      continue;
    }
    first = first ? first : chunk;
    oneChunk = chunk == first;
    inPlace = inPlace && lane == at;
  }
  const Type type = reg.withElement(element);
  if (!first)
    return b.undef(type);
  if (oneChunk && first.isLazy() && (first.isConstant() || !anyUndefined))
    return {type, first.id(), first.form()};
  if (oneChunk && inPlace && !anyUndefined && first.type == type && registerOf(b, first) == reg)
    return first;
  // Floats move in their own registers, even if a source is still held as its bits.
  return Collector(b, element, element.isInt() ? reg : type, lanes).finish(wanted);
}

} // namespace lanefit
