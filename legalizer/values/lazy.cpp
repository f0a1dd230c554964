// Making and recognising the values that take no work: constants, splats and undef.
#include "dag/match.h"
#include "legalizer/values/builder.h"

namespace lanefit {

Val Builder::largeConstant(Type type, int64_t value) {
  return constant(type, llvm::APInt(type.bits(), static_cast<uint64_t>(value), true));
}

Val Builder::constant(Type type, const llvm::APInt &bits) {
  const uint32_t id = bits.getBitWidth() == type.bits()
                          ? pool.keepConstant(bits)
                          : pool.keepConstant(bits.zextOrTrunc(type.bits()));
  return {type, id, Form::Constant};
}

Val Builder::splat(Type shape, Val scalar) {
  assert(!scalar.type.isVector());
  if (!shape.isVector())
    return scalar;
  const Type type = shape.withElement(scalar.type);
  scalar = asLazy(scalar);
  if (scalar.isLazy())
    return {type, scalar.id(), scalar.form()};
  return {type, pool.keep(scalar), Form::Splat};
}

Val Builder::lookBehind(Val x) {
  const Graph &out = graph();
  const Value lane = splatOf(out, x.id(), UndefLanes::Agree);
  if (lane == NoValue)
    return x;
  switch (out[lane].op) {
  case Op::Constant:
  case Op::ConstantFP:
    return x.type.bits() <= 64 ? constant(x.type, out.immediate(lane))
                               : constant(x.type, out.constant(lane));
  case Op::Undef:
  case Op::Poison:
    if (!x.type.isData())
      return x;
    return out[x.id()].op == Op::Poison ? poison(x.type) : undef(x.type);
  default:
    return x;
  }
}

std::optional<llvm::APInt> Builder::constantOf(Val x) {
  x = asLazy(x);
  return x.isConstant() ? std::optional(pool.constantBits(x)) : std::nullopt;
}

bool Builder::hasConstantLanes(Val x) {
  if (!x.isChunked())
    return asLazy(x).isConstant();
  for (uint32_t i = 0; i < pool.memberCount(x); ++i)
    if (!pool.member(x, i).isConstant())
      return false;
  return true;
}

Val Builder::join(llvm::ArrayRef<Val> chains) {
  llvm::SmallVector<Value, 16> ids;
  llvm::transform(chains, lengthen(ids, chains.size()), std::mem_fn(&Val::id));
  return {Type::chain(), joinChains(ids)};
}

} // namespace lanefit
