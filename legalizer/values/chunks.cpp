// Vectors as chunks: splitting, widening and scalarizing as changes of form.
#include "legalizer/values/collect.h"
#include "legalizer/values/last_resorts.h"

namespace lanefit {
namespace {

/// The register for chunks of `type`, when they are made from chunks such as `source`. One as large
/// as the source's is reached by a shuffle alone.
Type nearestRegister(Builder &b, Type type, Val source) {
  const Type natural = b.registerFor(type);
  if (!natural)
    b.refuse("no register holds " + type.str());
  if (natural == type || !source.type.isVector() || source.isLazy())
    return natural;
  const Type held = registerOf(b, source);
  const auto bits = static_cast<uint32_t>(held.totalBits() / type.lanes());
  for (const uint32_t width : {bits, held.bits()})
    if (width >= type.bits() && b.isLegal(type.withBits(width)))
      return type.withBits(width);
  return natural;
}

[[gnu::noinline]] Val cutScalable(Builder &b, Val x, uint32_t lanes) {
  if (lanes == Builder::Scalars)
    b.refuse("a scalable vector cannot be taken apart lane by lane");
  return b.asCut(x.type, repackScalable(b, x.type, b.chunks(x, b.chunkLanes(x)), lanes));
}

} // namespace

Vals Builder::chunks(Val x, uint32_t lanes) {
  const Val pieces = cut(x, lanes);
  return pieces.isChunked() ? pool.members(pieces)
                            : Vals(ceilDiv(x.type.lanes(), std::max(lanes, 1U)), pieces);
}

Val Builder::cutAnew(Val x, uint32_t lanes) {
  x = asLazy(x);
  if (x.form() == Form::Splat && lanes == Scalars)
    return pool.member(x, 0);
  if (x.isLazy())
    return {chunkType(x.type, lanes), x.id(), x.form()};
  if (x.type.isScalable())
    return cutScalable(*this, x, lanes);
  if (lanes == Scalars)
    return {x.type, pool.keep(x.type.lanes(), [&](auto i) { return lane(x, i); }), Form::Chunks};
  const Type chunk = x.type.withLanes(lanes);
  const Val first = chunkAt(x, 0);
  if (x.type.lanes() == 1 && !first.type.isVector() && asLazy(first).isInOneRegister() &&
      isLegal(chunk))
    return asCut(x.type, buildRegister(*this, chunk, first));
  return repack(*this, x, nearestRegister(*this, chunk, first));
}

Val Builder::mapChunks(Type type, Val x, uint32_t lanes, llvm::function_ref<Val(Val)> change) {
  const Val pieces = cut(x, lanes);
  return makeChunks(type, ceilDiv(x.type.lanes(), std::max(lanes, 1U)),
                    [&](uint32_t i) { return change(chunkAt(pieces, i)); });
}

Val Builder::fromChunks(Type type, llvm::ArrayRef<Val> chunks) {
  if (chunks[0].type == type)
    return chunks[0];
  if (chunks.size() == 1 && chunks[0].form() < Form::Chunks)
    return asCut(type, chunks.take_front());
  return makeChunks(type, chunks.size(), [&](uint32_t i) { return chunks[i]; });
}

[[gnu::noinline]] Val Builder::fromKept(Type type, uint32_t id, uint32_t count) {
  const llvm::ArrayRef<Val> kept = pool.row(id, count);
  const Val first = kept[0];
  if (first.type == type)
    return first;
  bool isUniform = first.isLazy();
  for (const Val &chunk : kept) {
    if (chunk.isChunked())
      return fromPieces(type, id, count);
    isUniform = isUniform && chunk == first;
  }
  return isUniform ? Val(type, first.id(), first.form()) : Val(type, id, Form::Chunks);
}

/// For chunks of which some came back in pieces. Where all did alike, those pieces are the chunks.
[[gnu::noinline]] Val Builder::fromPieces(Type type, uint32_t id, uint32_t count) {
  const Vals chunks(pool.row(id, count));
  const Val first = chunks[0];
  uint32_t lanes = chunkLanes(*find_if(chunks, [](Val x) { return x.isChunked(); }));
  const bool divides = lanes == Scalars || first.type.lanes() % lanes == 0;
  if (!divides && chunks.size() > 1)
    lanes = holding(first.type) != Holding::Impossible ? first.type.lanes() : Scalars;
  Vals pieces;
  for (const Val &chunk : chunks)
    pieces.append(this->chunks(chunk, lanes));
  pieces.truncate(ceilDiv(type.lanes(), pieces[0].type.lanes()));
  return fromChunks(type, pieces);
}

Val Builder::lane(Val x, uint32_t index) {
  const auto [chunk, at, count] =
      x.type.isScalable() ? LaneRef{x, index} : findLane(*this, x, index);
  return !chunk.type.isVector() ? chunk
         : chunk.isWhole()      ? extractLane(*this, chunk, at)
                                : laneOfChunk(chunk, at);
}

[[gnu::noinline]] Val Builder::laneOfChunk(Val chunk, uint32_t at) {
  const Type element = chunk.type.element();
  switch (chunk.form()) {
  case Form::Chunks: // Of a scalable vector.
    if (at < pool.member(chunk, 0).type.lanes())
      return lane(pool.member(chunk, 0), at);
    return lowerScalableStructure(
        *this, Inst{Op::ExtractVectorElt, element, {chunk, constant(model.indexType, at)}});
  case Form::Carried: {
    const Fill fill = chunk.hasFill(Fill::Zero)   ? Fill::Zero
                      : chunk.hasFill(Fill::Sign) ? Fill::Sign
                                                  : Fill::Any;
    return bitcast(narrow(extractLane(*this, held(chunk.id()), at), element.bits(), fill), element);
  }
  case Form::Limbs: {
    Vals limbs = pool.members(chunk);
    for (Val &limb : limbs)
      limb = lane(limb, at);
    return bitcast(fromFields(element.bits(), limbs), element);
  }
  case Form::Splat:
    return pool.member(chunk, 0);
  default:
    return {element, chunk.id(), chunk.form()};
  }
}

Val Builder::pad(Val chunk, uint32_t live, Val scalar) {
  const Type type = chunk.type;
  if (live >= type.lanes())
    return chunk;
  const Val filler = splat(type, scalar);
  if (type.isScalable())
    return select(lanesBelow(type, scaled(model.indexType, type, live)), chunk, filler);
  if (chunk.isChunked())
    chunk = chunkAt(cut(chunk, type.lanes()), 0);
  if (type.isFloat() && chunk.form() == Form::Carried) {
    const Val bits = bitcast(chunk, type.asInt());
    return bitcast(pad(bits, live, bitcast(scalar, scalar.type.asInt())), type);
  }
  Collector collector(*this, type.element(), registerOf(*this, chunk));
  collector.add({chunk, 0, live});
  collector.add({scalar, 0, type.lanes() - live});
  return collector.finish();
}

Val Builder::chunkLength(Val length, Type whole, uint32_t lanes, uint32_t index) {
  const uint32_t each = std::max(lanes, 1U);
  const uint64_t first = uint64_t{each} * index;
  // The share is worked out in a type that can count all the lanes.
  const uint32_t legalBits = (isLegal(length.type) ? length.type : model.indexType).bits();
  const uint64_t most = uint64_t{whole.lanes()} * (whole.isScalable() ? model.maxVScale : 1);
  length = zext(length, llvm::isUIntN(legalBits, most) ? legalBits : 32);
  if (first != 0)
    length = op(Op::USubSat, length, scaled(length.type, whole, static_cast<int64_t>(first)));
  // The length is at most the whole's, so what is left for the last chunk fits it.
  if (first + each < whole.lanes())
    length = op(Op::UMin, length, scaled(length.type, whole, each));
  return zext(length, legalBits);
}

Vals Builder::parts(Val x, Fill fill) {
  if (isLegal(x.type))
    return {held(value(x))};
  const Layout layout = layoutOf(x.type);
  if (x.isInWiderRegister() && !x.type.isVector() && graph().type(x.id()) == layout.part &&
      (fill == Fill::Any || x.hasFill(fill)))
    return {held(x.id())};
  const bool inVectors = layout.part.isVector() && !x.type.isScalable() && !x.isLazy() &&
                         chunkLanes(x) != layout.part.lanes();
  const Vals groups = inVectors           ? pool.members(repack(*this, x, layout.part, fill))
                      : x.type.isVector() ? chunks(x, chunkLanes(x.type))
                                          : Vals{x};
  Vals all;
  for (Val group : groups) {
    if (layout.part.isInt())
      group = bitcast(group, group.type.asInt());
    if (layout.limbs > 1)
      all.append(limbs(group, fill));
    else
      all.push_back(layout.part.isInt() ? resize(group, layout.part.bits(), fill) : group);
  }
  for (Val &part : all)
    part = held(value(part));
  return all;
}

Val Builder::fromParts(Type type, llvm::ArrayRef<Val> parts, Fill fill) {
  if (parts[0].type == type)
    return parts[0];
  if (type.isInt() && !type.isVector())
    return fromLimbs(type, parts, fill);
  const Type chunk = parts[0].type.withElement(type);
  const uint32_t limbs = ceilDiv(type.bits(), parts[0].type.bits());
  const auto group = [&](uint32_t i) {
    return bitcast(fromLimbs(chunk.asInt(), parts.drop_front(size_t{i} * limbs), fill), chunk);
  };
  return parts[0].type == chunk ? fromChunks(type, parts)
         : chunk == type        ? group(0)
                                : makeChunks(type, parts.size() / limbs, group);
}

} // namespace lanefit
