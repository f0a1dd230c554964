#include "legalizer/values/pool.h"

#include "llvm/Support/MathExtras.h"

namespace lanefit {

ValueTable::ValueTable(const TargetSpec &target, const Options &given)
    : Emitter(target, given), pool(std::make_unique<ValuePool>(options.limits)) {}

ValueTable::~ValueTable() = default;

void ValueTable::startBlock(uint32_t block, const Graph &input, Graph &spare) {
  pool->clear();
  startGraph(block, input, spare);
}

bool ValueTable::restartBlock() {
  pool->clear();
  return retryWithLoops();
}

void ValueTable::expectParts(Type type) const {
  const Layout layout = target.layout(type);
  pool->expect(uint64_t{layout.groups} * layout.limbs);
}

Val ValueTable::constant(Type type, int64_t value) {
  if (type.bits() < 64)
    value = llvm::SignExtend64(static_cast<uint64_t>(value), type.bits());
  if (ValuePool::fitsId(value))
    return {type, ValuePool::smallId(value), Form::Constant};
  return constant(type, llvm::APInt(type.bits(), static_cast<uint64_t>(value), true));
}

Val ValueTable::constant(Type type, const llvm::APInt &bits) {
  const uint32_t id = bits.getBitWidth() == type.bits()
                          ? pool->keepConstant(bits)
                          : pool->keepConstant(bits.zextOrTrunc(type.bits()));
  return {type, id, Form::Constant};
}

Val ValueTable::splat(Type shape, Val scalar) {
  assert(!scalar.type.isVector());
  if (!shape.isVector())
    return scalar;
  const Type type = shape.withElement(scalar.type);
  scalar = asLazy(scalar);
  if (scalar.isLazy())
    return {type, scalar.id(), scalar.form()};
  return {type, pool->keep(scalar), Form::Splat};
}

Val ValueTable::lookBehind(Val x) {
  const Graph &out = graph();
  Value lane = x.id();
  if (out[x.id()].op == Op::BuildVector || out[x.id()].op == Op::SplatVector) {
    const llvm::ArrayRef<Value> lanes = out.operands(x.id());
    lane = lanes[0];
    for (const Value other : lanes)
      if (other != lane && out[other].op != Op::Undef)
        return x;
  }
  switch (out[lane].op) {
  case Op::Constant:
  case Op::ConstantFP:
    return x.type.bits() <= 64 ? constant(x.type, static_cast<int64_t>(out.immediate(lane)))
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

std::optional<llvm::APInt> ValueTable::constantOf(Val x) {
  x = asLazy(x);
  return x.isConstant() ? std::optional(pool->constantBits(x)) : std::nullopt;
}

bool ValueTable::hasConstantLanes(Val x) {
  if (!x.isChunked())
    return asLazy(x).isConstant();
  for (uint32_t i = 0; i < pool->memberCount(x); ++i)
    if (!pool->member(x, i).isConstant())
      return false;
  return true;
}

bool ValueTable::isZero(Val x) { return isSmallConstant(asLazy(x), 0); }
bool ValueTable::isAllOnes(Val x) { return isSmallConstant(asLazy(x), -1); }

Val ValueTable::join(llvm::ArrayRef<Val> chains) {
  llvm::SmallVector<Value, 16> ids;
  for (const Val &chain : chains)
    ids.push_back(chain.id());
  return held(joinChains(ids));
}

} // namespace lanefit
