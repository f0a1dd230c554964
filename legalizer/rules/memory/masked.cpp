// Vector moves by the nodes that take a mask or a length: whichever of them the target has.
#include "legalizer/rules/memory/move.h"

#include <bit>

namespace lanefit::memory {
namespace {

/// How the lanes of a node lie in memory. Each can stand in for those before it.
enum class Reach : uint8_t { Contiguous, Strided, Indexed };

struct NodeForm {
  Op load;
  Op store;
  Reach reach;
  bool takesLength;
};

/// For each reach, the form without a length and that with one. Strided nodes always take one.
constexpr std::array<NodeForm, 6> Forms = {{
    {Op::MaskedLoad, Op::MaskedStore, Reach::Contiguous, false},
    {Op::VpLoad, Op::VpStore, Reach::Contiguous, true},
    {Op::StridedLoad, Op::StridedStore, Reach::Strided, true},
    {Op::StridedLoad, Op::StridedStore, Reach::Strided, true},
    {Op::MaskedGather, Op::MaskedScatter, Reach::Indexed, false},
    {Op::VpGather, Op::VpScatter, Reach::Indexed, true},
}};

/// Chunks with more lanes than this many times the usual are not looked for.
constexpr uint32_t MostWidening = 64;

/// What moves each chunk.
struct Plan {
  const NodeForm *form = nullptr;
  Carrier carrier;
  explicit operator bool() const { return form != nullptr; }
  uint32_t lanes() const { return carrier.type.lanes(); }
};

Op opOf(const NodeForm &form, const Move &move) { return move.isStore ? form.store : form.load; }

Reach reachOf(const Move &move) {
  if (move.index)
    return Reach::Indexed;
  return move.stride ? Reach::Strided : Reach::Contiguous;
}

/// The legal type of the indices of a chunk, if they fit in one register.
Type indexCarrier(Builder &b, const Move &move, Type chunk) {
  const Type offset = offsetType(move);
  const Type given = chunk.withElement(move.index ? move.index.type : offset);
  if (b.isLegal(given))
    return given;
  const Type needed = chunk.withBits(std::min(given.bits(), offset.bits()));
  return given.isPointer() && move.address.type.isPointer() ? Type() : b.singleRegister(needed);
}

/// Whether these nodes can extend or truncate the lanes. A back end takes a plain access with lanes
/// of an odd width apart by itself, but cannot do so under a mask.
bool resizesLanes(Builder &b, Type wide, Type inMemory) {
  return inMemory.bits() >= 8 && llvm::isPowerOf2_64(inMemory.bits()) &&
         b.target.hasMaskedResize(wide);
}

bool fits(Builder &b, const Move &move, const NodeForm &form, Type wide) {
  if (!b.has(opOf(form, move), wide))
    return false;
  const Type inMemory = wide.withElement(move.mem.type);
  if (inMemory != wide && !resizesLanes(b, wide, inMemory))
    return false;
  // Machines that take a length trap on a misaligned lane, so only the input may ask for one.
  if (form.reach == Reach::Contiguous && form.takesLength && !move.length &&
      hasMisalignedLanes(move))
    return false;
  MemAccess worst = move.mem;
  if (move.mem.compressed) {
    keepAligned(worst, move.laneBytes());
    return form.reach == Reach::Contiguous && !form.takesLength &&
           b.target.hasCompressedAccess(wide) &&
           isAligned(b.model, inMemory.element(), worst.align());
  }
  if (form.reach == Reach::Contiguous) {
    if (wide.lanes() < move.type.lanes())
      keepAligned(worst, inMemory.storeBytes());
    return isAligned(b.model, inMemory, worst.align());
  }
  if (move.isContiguous())
    keepAligned(worst, move.laneBytes());
  return isAligned(b.model, inMemory.element(), worst.align()) &&
         (form.reach == Reach::Strided || indexCarrier(b, move, wide));
}

Plan planChunks(Builder &b, const Move &move, Reach reach, uint32_t lanes) {
  const Carrier carrier = findCarrier(b, move, move.type.withLanes(lanes));
  if (!carrier || !b.hasBooleans(carrier.type))
    return {};
  // A length disables padding for nothing, but a node that takes one passes nothing through.
  const bool wantsLength =
      move.length || (move.type.lanes() % lanes != 0 && (move.isStore || !move.data));
  for (const bool takesLength : {wantsLength, !wantsLength})
    if (const NodeForm &form = Forms[(2 * static_cast<size_t>(reach)) + (takesLength ? 1 : 0)];
        fits(b, move, form, carrier.type))
      return {&form, carrier};
  return {};
}

/// Tries the usual chunks, then shorter ones, whose indices may fit, then longer ones, whose lanes
/// need no promoting.
Plan planReach(Builder &b, const Move &move, Reach reach, uint32_t usual) {
  const uint32_t fewest = move.type.isScalable() ? 1 : 2;
  Plan plan = planChunks(b, move, reach, usual);
  for (uint32_t lanes = std::bit_ceil(usual) / 2; !plan && lanes >= fewest; lanes /= 2)
    plan = planChunks(b, move, reach, lanes);
  for (uint32_t lanes = std::bit_floor(usual) * 2; !plan && lanes <= usual * MostWidening;
       lanes *= 2)
    plan = planChunks(b, move, reach, lanes);
  return plan;
}

Plan findPlan(Builder &b, const Move &move, uint32_t lanes) {
  if (lanes == Builder::Scalars || move.isPacked() || !b.isLegal(move.address.type) ||
      !b.target.mayMask(move.mem))
    return {};
  const Reach least = reachOf(move);
  // Pieces do better than a gather for the end of a plain fixed vector.
  if (least == Reach::Contiguous && !move.isPredicated() && !move.type.isScalable())
    return planChunks(b, move, least, lanes);
  for (const Reach reach : {Reach::Contiguous, Reach::Strided, Reach::Indexed})
    if (const Plan plan = reach < least ? Plan{} : planReach(b, move, reach, lanes))
      return plan;
  return {};
}

/// Makes explicit where the lanes lie, for a node that reaches further than the move needs.
Move withReach(Builder &b, Move move, Reach reach) {
  if (reach != Reach::Contiguous)
    move = withStride(b, move);
  if (reach == Reach::Indexed && !move.index) {
    move.index = laneOffsets(b, move);
    move.stride = {};
    move.mem.scale = 1;
    move.mem.signedIndex = true;
  }
  return move;
}

/// Disables the padding of a chunk, by its length if the node takes one and else by its mask.
void limit(Builder &b, Move &part, const NodeForm &form, uint32_t live) {
  const bool isShort = live < part.type.lanes();
  if (!part.length && (form.takesLength || (isShort && !part.mask && part.type.isScalable())))
    part.length = b.scaled(b.model.indexType, part.type, live);
  if (form.takesLength)
    return;
  const bool needsPadding = isShort && !part.length;
  part.mask = enabledLanes(b, part);
  if (needsPadding)
    part.mask = b.pad(part.mask, live, b.constant(Type::integer(1), 0));
  part.length = {};
}

Loaded moveChunk(Builder &b, const Move &part, const Plan &plan, uint32_t live) {
  Move limited = part;
  limit(b, limited, *plan.form, live);
  // A chunk's share of a mask may be all off or all on where the whole is neither.
  if (limited.mask && b.isZero(limited.mask))
    return perform(b, limited);
  if (plan.form->reach == Reach::Contiguous && !limited.length && b.isAllOnes(limited.mask) &&
      isAligned(b.model, limited.mem.type, limited.mem.align()))
    return emitPlain(b, limited, plan.carrier);
  const auto [value, chain] = emitNode(b, opOf(*plan.form, part), limited, plan.carrier);
  if (part.isStore || !part.data || !plan.form->takesLength)
    return {value, chain};
  // The node leaves poison in disabled lanes.
  return {part.data == b.undef(part.type) ? b.freeze(value) : passThrough(b, part, value), chain};
}

Vals indexChunks(Builder &b, const Move &move, Type chunk) {
  if (!move.index)
    return {};
  const Type wide = indexCarrier(b, move, chunk);
  if (wide.element() == move.index.type.element())
    return b.chunks(move.index, chunk.lanes());
  const Fill fill = move.mem.signedIndex ? Fill::Sign : Fill::Zero;
  const Val index = toInteger(b, move.index);
  const bool isTooWide = index.type.bits() > wide.bits();
  Vals chunks = b.chunks(isTooWide ? b.narrow(index, wide.bits()) : index, chunk.lanes());
  for (Val &part : chunks)
    part = b.resize(part, wide.bits(), fill);
  return chunks;
}

/// A constant length makes a plain move of a shorter vector.
Loaded movePrefix(Builder &b, const Move &move, uint32_t length) {
  Move prefix = move;
  prefix.reshape(move.type.withLanes(length));
  prefix.length = {};
  prefix.data = move.isStore ? b.emit(Op::ExtractSubvector, prefix.type, {move.data}, 0) : Val{};
  const auto [value, chain] = perform(b, prefix);
  if (move.isStore)
    return {{}, chain};
  const Val rest = move.data ? move.data : b.undef(move.type);
  return {b.emit(Op::InsertSubvector, move.type, {rest, value}, 0), chain};
}

} // namespace

bool hasMaskedAs(Builder &b, Move move, Type type) {
  move.retype(type, move.data);
  return b.findLayout(type).part && findPlan(b, move, b.chunkLanes(type));
}

std::optional<Loaded> tryMasked(Builder &b, const Move &move, uint32_t lanes) {
  const Plan plan = findPlan(b, move, lanes);
  if (!plan)
    return std::nullopt;
  const Move placed = withReach(b, move, plan.form->reach);
  const Vals indices = indexChunks(b, placed, move.type.withLanes(plan.lanes()));
  return moveInChunks(b, placed, plan.lanes(), indices, [&](const Move &part, uint32_t live) {
    return moveChunk(b, part, plan, live);
  });
}

Loaded moveMasked(Builder &b, const Move &move) {
  if (move.isPacked())
    return movePacked(b, move);
  if (const auto done = tryMasked(b, move, b.chunkLanes(move.type)))
    return *done;
  if (move.type.isScalable())
    return moveScalable(b, move);

  if (!move.mask && move.isContiguous())
    if (const auto known = b.constantOf(move.length))
      return movePrefix(b, move, static_cast<uint32_t>(known->getZExtValue()));
  if (move.changesWidth() && hasMaskedAs(b, move, move.mem.type))
    return moveUnextended(b, move);
  if (move.type.isFloat() && hasMaskedAs(b, move, move.mem.type.asInt()))
    return moveAsInteger(b, move);
  return moveEachLane(b, move);
}

} // namespace lanefit::memory
