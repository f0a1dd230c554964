// A fixed vector that no one access can move, in the fewest accesses that stay within its bytes.
#include "legalizer/rules/memory/move.h"
#include "legalizer/values/registers.h"

#include "llvm/Support/MathExtras.h"

#include <bit>

namespace lanefit::memory {
namespace {

/// A run of lanes that one access moves: as a shorter vector, or as one lane of a coarser view.
struct Run {
  uint32_t firstLane;
  uint32_t lanes;
  Type type;
};
using Runs = llvm::SmallVector<Run, 8>;

/// The container as a vector of this scalar.
Type viewOf(Type container, Type scalar) {
  return Type::vector(scalar, static_cast<uint32_t>(container.totalBits() / scalar.bits()));
}

/// A type in which the target can move this many lanes at once, if there is one. It must take one
/// node, since shifts would spread the poison of a lane.
Type runType(Builder &b, Type container, uint32_t lanes, uint64_t align, bool isStore) {
  const Type vector = container.withLanes(lanes);
  if (b.isLegal(vector) && isAligned(b.model, vector, align))
    return vector;
  if (container.isPointer() || container.lanes() % lanes != 0)
    return {};
  const auto bits = static_cast<uint32_t>(vector.totalBits());
  for (const Type scalar : {Type::integer(bits), Type::f32(), Type::f64()})
    if (scalar.bits() == bits && isAligned(b.model, scalar, align) &&
        b.isLegal(viewOf(container, scalar)) && b.singleRegister(scalar) &&
        canMove(b, scalar, isStore))
      return scalar;
  return {};
}

/// The longest run from lane `first`. Each starts at a multiple of its length.
Run nextRun(Builder &b, const Move &move, Type container, uint32_t first) {
  const uint64_t align = llvm::MinAlign(move.mem.align(), first * move.laneBytes());
  const uint32_t left = move.type.lanes() - first;
  // All that are left are tried first, and then the powers of two from the next one up.
  uint32_t power = 2 * std::bit_ceil(left);
  for (uint32_t lanes = left; lanes > 1; lanes = power /= 2)
    if (const uint64_t bytes = lanes * move.laneBytes();
        first % lanes == 0 && first + lanes <= container.lanes() &&
        (lanes <= left || (bytes <= align && mayOverread(b, move, bytes))))
      if (const Type type = runType(b, container, lanes, align, move.isStore))
        return {first, lanes, type};
  return {first, 1, container.element()};
}

Runs cut(Builder &b, const Move &move, Type container) {
  Runs runs;
  for (uint32_t first = 0; first < move.type.lanes(); first += runs.back().lanes)
    runs.push_back(nextRun(b, move, container, first));
  return runs;
}

/// Reinterprets a whole register. Cast lane by lane, a piece could be cut or joined by shifts,
/// which would spread the poison of one lane over the others in it.
Val recast(Builder &b, Val x, Type type) {
  if (x.type == type || x.isConstant() || x.isUndef())
    return b.bitcast(x, type);
  return bitcastRegister(b, b.held(b.value(x)), type);
}

Val extract(Builder &b, Val whole, const Run &run) {
  if (run.type.isVector())
    return b.emit(Op::ExtractSubvector, run.type, {whole}, run.firstLane);
  return b.lane(recast(b, whole, viewOf(whole.type, run.type)), run.firstLane / run.lanes);
}

Val insert(Builder &b, Val whole, const Run &run, Val piece) {
  if (run.type.isVector())
    return b.emit(Op::InsertSubvector, whole.type, {whole, piece}, run.firstLane);
  const Val view = recast(b, whole, viewOf(whole.type, run.type));
  const uint32_t lane = run.firstLane / run.lanes;
  const bool inserts = view.isWhole() && b.graph()[view.id()].op == Op::Bitcast &&
                       hasScalarLanes(b, view.type) && b.has(Op::InsertVectorElt, view.type);
  const Val changed =
      inserts ? insertLane(b, view, piece, b.laneIndex(lane)) : withLanes(b, view, lane, piece);
  return recast(b, changed, whole.type);
}

/// Builds the container from the leading scalars of one type, and inserts the other pieces.
Val assemble(Builder &b, Type container, llvm::ArrayRef<Run> runs, llvm::ArrayRef<Val> pieces) {
  Val whole = b.undef(container);
  size_t done = 0;
  if (const Type scalar = runs[0].type; !scalar.isVector()) {
    const Type view = viewOf(container, scalar);
    Vals lanes(view.lanes(), b.poison(scalar));
    for (; done < runs.size() && runs[done].type == scalar; ++done)
      lanes[done] = pieces[done];
    whole = view == container ? b.emit(Op::BuildVector, view, lanes)
                              : bitcastRegister(b, buildRegister(b, view, lanes), container);
  }
  for (; done < runs.size(); ++done)
    whole = insert(b, whole, runs[done], pieces[done]);
  return whole;
}

} // namespace

size_t countPieces(Builder &b, const Move &move, Type container) {
  return cut(b, move, container).size();
}

Loaded movePieces(Builder &b, const Move &move, Type container) {
  const Runs runs = cut(b, move, container);
  if (runs.size() == move.type.lanes() && runs.back().lanes == 1)
    return moveEachLane(b, move);

  const Val data = move.isStore ? b.chunkAt(b.cut(move.data, container.lanes()), 0) : Val{};
  Results results;
  Move part = move;
  for (const Run &run : runs) {
    part.retype(run.type, move.isStore ? extract(b, data, run) : Val{});
    place(b, part, move, run.firstLane * move.laneBytes());
    if (run.firstLane + run.lanes > move.type.lanes())
      part.mem.dereferenceable = part.mem.invariant = false;
    results.add(run.type.isVector() ? emitPlain(b, part, {run.type}) : moveScalar(b, part));
  }
  const Val chain = results.chain(b);
  if (move.isStore)
    return {{}, chain};
  return {b.fromChunks(move.type, {assemble(b, container, runs, results.values)}), chain};
}

} // namespace lanefit::memory
