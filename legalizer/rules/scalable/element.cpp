// Single lanes and fixed subvectors of scalable vectors. Their positions do not grow with vscale,
// so the chunk that they fall into is known only at run time.
#include "legalizer/rules/rules.h"
#include "legalizer/rules/scalable/scalable.h"
#include "legalizer/values/registers.h"

#include "llvm/Support/MathExtras.h"

namespace lanefit::scalable {
namespace {

/// Up to this many lanes of a fixed subvector move faster one by one than through memory.
constexpr uint32_t FewLanes = 2;

uint64_t leastLanes(const Builder &b, Type chunk) {
  return uint64_t{chunk.lanes()} * b.model.minVScale;
}

/// How many chunks, from the first, can hold the lane with this number.
size_t reach(Builder &b, llvm::ArrayRef<Val> chunks, Val lane) {
  const std::optional<llvm::APInt> known = b.constantOf(lane);
  const uint64_t last =
      known ? known->getLimitedValue() / leastLanes(b, chunks[0].type) : UINT64_MAX;
  return std::min<uint64_t>(chunks.size() - 1, last) + 1;
}

Val insertInRegister(Builder &b, Val x, Val element, Val index) {
  if (hasScalarLanes(b, x.type) && b.has(Op::InsertVectorElt, x.type))
    return insertLane(b, x, element, index);
  const Val numbers = b.laneNumbers(counters(b, x.type));
  const Val wanted = b.splat(x.type, b.zext(index, numbers.type.bits()));
  const Val isWanted = b.compare(Cond::EQ, numbers, wanted);
  return b.select(isWanted, b.splat(x.type, element), x);
}

/// The legal type of the pieces in which a fixed subvector goes to or from a register at lane
/// `first`; none if it cannot. Padding is allowed only in lanes that every vscale has.
Type fixedPiece(Builder &b, Type chunk, Type fixed, uint64_t first, bool mayPad) {
  const uint32_t lanes = b.chunkLanes(fixed);
  if (lanes == Builder::Scalars || first % lanes != 0 || !b.isLegal(fixed.withLanes(lanes)))
    return {};
  const uint64_t end = first + llvm::alignTo(fixed.lanes(), lanes);
  const bool fits = fixed.lanes() % lanes == 0 || (mayPad && end <= leastLanes(b, chunk));
  return fits ? fixed.withLanes(lanes) : Type();
}

/// An array of these chunks, with lanes up to `end` even where vscale is too small for them.
LaneArray spill(Builder &b, llvm::ArrayRef<Val> chunks, uint64_t end) {
  const Val all = withPadding(b, chunks);
  const uint64_t needed = std::max<uint64_t>(all.type.lanes(), ceilDiv(end, b.model.minVScale));
  return {b, all, chunks[0].type.lanes(), needed - all.type.lanes()};
}

/// Tries a rule that may give nothing on the registers of `values`. The integers that stand for a
/// mask may have the subvector that it lacks.
Val tryOnRegisters(Builder &b, llvm::ArrayRef<Val> values, RegisterRule rule) {
  Vals results = onRegisters(b, values, rule);
  if (results.empty() && values[0].type.isBool())
    results = onRegisters(b, values, rule, {.memory = true});
  return results.empty() ? Val{} : results[0];
}

bool isNeverInside(const Builder &b, Type whole, Type part, uint64_t first) {
  const uint64_t most = mostLanes(b.model, whole);
  return first > most || first + part.lanes() > most;
}

/// The pieces of a fixed subvector of a register, or none if the target cannot extract them.
Vals extractPieces(Builder &b, Val x, uint32_t lanes, uint64_t first) {
  const Type fixed = Type::vector(x.type, lanes);
  const Type piece = fixedPiece(b, x.type, fixed, first, /*mayPad=*/true);
  if (!piece || !b.has(Op::ExtractSubvector, piece))
    return {};
  return {b.makeChunks(fixed, ceilDiv(lanes, piece.lanes()), [&](uint64_t i) {
    return b.node(Op::ExtractSubvector, piece, x, pack(first + (i * piece.lanes())));
  })};
}

Vals insertPieces(Builder &b, Val x, Val part, uint64_t first) {
  const Type piece = fixedPiece(b, x.type, part.type, first, /*mayPad=*/isUndef(b, x));
  if (!piece || !b.has(Op::InsertSubvector, x.type))
    return {};
  Vals pieces = b.chunks(part, piece.lanes());
  // Padding lands on lanes that are undefined, but not poison.
  if (part.type.lanes() % piece.lanes() != 0)
    pieces.back() = b.freeze(pieces.back());
  for (const Val next : pieces) {
    x = b.node(Op::InsertSubvector, x.type, {x, next}, pack(first));
    first += piece.lanes();
  }
  return {x};
}

} // namespace

Val extractElement(Builder &b, Val x, Val index) {
  const Vals chunks = b.chunks(x, b.chunkLanes(x));
  const auto extract = [&](Val chunk, Val lane) {
    if (isUndef(b, chunk))
      return b.undef(x.type.element());
    if (const std::optional<llvm::APInt> bits = b.constantOf(chunk))
      return b.constant(x.type.element(), *bits);
    return onRegisters(b, chunk, [&](llvm::ArrayRef<Val> registers, Type) {
      const Val reg = registers[0];
      return Vals{hasScalarLanes(b, reg.type)
                      ? extractLane(b, reg, lane)
                      : LaneArray::ofLanes(b, reg).get(clampedLane(b, lane, reg.type))};
    })[0];
  };
  index = asIndex(b, index);
  const size_t count = reach(b, chunks, index);
  // A chunk that lacks the lane gives poison, which is never chosen.
  const Val lanes = count > 1 ? laneCount(b, chunks[0].type) : Val{};
  Vals indices{index};
  while (indices.size() < count)
    indices.push_back(b.sub(indices.back(), lanes));
  Val result = extract(chunks[count - 1], indices.back());
  for (size_t i = count - 1; i-- > 0;) {
    const Val lane = extract(chunks[i], indices[i]);
    result = b.select(b.compare(Cond::ULT, indices[i], lanes), lane, result);
  }
  return result;
}

Val insertElement(Builder &b, Val x, Val element, Val index) {
  Vals chunks = b.chunks(x, b.chunkLanes(x));
  index = asIndex(b, index);
  const size_t count = reach(b, chunks, index);
  const Val lanes = count > 1 ? laneCount(b, chunks[0].type) : Val{};
  for (size_t i = 0; i < count; ++i) {
    if (i != 0)
      index = b.sub(index, lanes);
    const Val changed = onRegisters(b, {chunks[i], element}, [&](llvm::ArrayRef<Val> values, Type) {
      return Vals{insertInRegister(b, values[0], values[1], index)};
    })[0];
    // A select may drop an undefined arm, and the other one is poison in the wrong chunk.
    const Val kept = isUndef(b, chunks[i]) ? b.constant(changed.type, 0) : chunks[i];
    chunks[i] = count == 1 ? changed : b.select(b.compare(Cond::ULT, index, lanes), changed, kept);
  }
  return b.fromChunks(x.type, chunks);
}

Val extractFixed(Builder &b, Type type, Val x, uint64_t first) {
  if (isNeverInside(b, x.type, type, first))
    return b.undef(type);
  const uint64_t end = first + type.lanes();
  Vals chunks = b.chunks(x, workingLanes(b, x));
  chunks.truncate(reach(b, chunks, b.laneIndex(end - 1)));
  const auto pieces = [&](llvm::ArrayRef<Val> registers, Type) {
    return extractPieces(b, registers[0], type.lanes(), first);
  };
  if (const Val result = chunks.size() == 1 ? tryOnRegisters(b, chunks, pieces) : Val{})
    return result;
  if (chunks.size() > 1 || type.lanes() > FewLanes)
    return spill(b, chunks, end).get(b.laneIndex(first), type);
  Vals lanes;
  for (uint64_t i = first; i < end; ++i)
    lanes.push_back(extractElement(b, chunks[0], b.laneIndex(i)));
  return fromLanes(b, type, lanes);
}

Val insertFixed(Builder &b, Val x, Val part, uint64_t first) {
  if (isNeverInside(b, x.type, part.type, first))
    return b.undef(x.type);
  if (const std::optional<llvm::APInt> bits = b.constantOf(part); bits && isUndef(b, x))
    return b.constant(x.type, *bits);
  const uint64_t end = first + part.type.lanes();
  Vals chunks = b.chunks(x, workingLanes(b, x));
  const llvm::ArrayRef<Val> reached(chunks.data(), reach(b, chunks, b.laneIndex(end - 1)));
  const auto pieces = [&](llvm::ArrayRef<Val> registers, Type) {
    return insertPieces(b, registers[0], registers[1], first);
  };
  if (const Val result =
          reached.size() == 1 ? tryOnRegisters(b, {chunks[0], part}, pieces) : Val{}) {
    chunks[0] = result;
  } else if (reached.size() == 1 && part.type.lanes() <= FewLanes) {
    for (uint32_t i = 0; i < part.type.lanes(); ++i)
      chunks[0] = insertElement(b, chunks[0], b.lane(part, i), b.laneIndex(first + i));
  } else {
    LaneArray array = spill(b, reached, end);
    array.set(b.laneIndex(first), part);
    llvm::copy(b.chunks(array.whole(withPadding(b, reached).type), chunks[0].type.lanes()),
               chunks.begin());
  }
  return b.fromChunks(x.type, chunks);
}

} // namespace lanefit::scalable
