#include "tests/property/value_source.h"

#include "dag/formats.h"
#include "dag/op_info.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/MathExtras.h"

namespace lanefit::property {
namespace {

// Inputs and outputs lie apart from each other and from the accesses under test.
constexpr int64_t Inputs = int64_t{1} << 26;
constexpr int64_t Outputs = int64_t{1} << 27;
constexpr int64_t PlaceBytes = int64_t{1} << 18;

} // namespace

ValueSource::ValueSource(FunctionBuilder &builder, const Palette &palette, Random &random,
                         bool plain)
    : builder(builder), model(palette.model), random(random), types(palette, random), plain(plain) {
}

void ValueSource::enter(uint32_t block, size_t paramCount, Scope dominating) {
  builder.setBlock(block);
  base = builder.param(0);
  pool.clear();
  for (uint32_t i = 1; i < paramCount; ++i)
    offer(builder.param(i));
  params = pool.size();
  shared = std::move(dominating);
}

void ValueSource::enterAfterCall(uint32_t block, size_t count, Scope dominating) {
  enter(block, 0, std::move(dominating));
  base = builder.param(static_cast<uint32_t>(count));
  for (uint32_t i = 0; i < count; ++i)
    offer(builder.param(i));
}

ValueSource::Scope ValueSource::leave() {
  Scope scope = shared;
  for (Known &known : pool) {
    scope.push_back(known.value);
    known.used |= random.oneIn(4);
  }
  storeUnused();
  return scope;
}

std::vector<Ref> ValueSource::add(const Plan &plan) {
  std::vector<Ref> operands;
  operands.reserve(plan.operands.size());
  for (const Operand &wanted : plan.operands)
    operands.push_back(operand(wanted));
  // An atomic update of several lanes is one of an integer. Poison in memory would spread over
  // that, so it gets memory that nothing has written.
  if (updatesLanes(plan.op, plan.access.type))
    operands[0] = unwritten();
  const Ref node = plan.build(builder, operands);
  std::vector<Ref> results;
  for (uint32_t i = 0; i < plan.results.size(); ++i)
    offer(results.emplace_back(builder.result(node, i)));
  return results;
}

std::optional<Type> ValueSource::recentType() {
  if (!shared.empty() && (pool.empty() || random.oneIn(3)))
    return builder.type(random.pick(shared));
  if (pool.empty())
    return std::nullopt;
  return builder.type(pool[pool.size() - 1 - random.below(std::min<size_t>(pool.size(), 3))].value);
}

void ValueSource::storeUnused() {
  for (Known &known : llvm::drop_begin(pool, params))
    if (!std::exchange(known.used, true))
      builder.store(known.value, freshAddress(Outputs), random.pick({1U, 4U, 16U}));
}

Ref ValueSource::unwritten() { return freshAddress(Inputs); }

Ref ValueSource::freshAddress(int64_t region) {
  return builder.binary(Op::PtrAdd, base,
                        builder.integer(model.pointer().asInt(), region + PlaceBytes * places++));
}

Ref ValueSource::value(Type type) {
  // What was computed last is wanted most; parameters go in their order.
  for (Known &known : llvm::reverse(llvm::drop_begin(pool, params)))
    if (builder.type(known.value) == type && (!known.used || random.oneIn(3))) {
      known.used = true;
      return known.value;
    }
  for (const Ref earlier : llvm::reverse(shared))
    if (builder.type(earlier) == type && random.oneIn(2))
      return earlier;
  if (plain || random.oneIn(2))
    return outside(type);
  return random.oneIn(5) && !type.isPointer() ? constant(type) : awkward(type);
}

Ref ValueSource::outside(Type type) {
  for (Known &known : llvm::MutableArrayRef(pool).take_front(params))
    if (builder.type(known.value) == type && !std::exchange(known.used, true))
      return known.value;
  return builder.load(type, unwritten(), random.pick({1U, 4U, 16U}));
}

Ref ValueSource::constant(Type type) {
  if (type.isVector() && !type.isScalable() && random.oneIn(2)) {
    std::vector<Ref> lanes;
    lanes.reserve(type.lanes());
    for (uint32_t i = 0; i < type.lanes(); ++i)
      lanes.push_back(constant(type.element()));
    return builder.node(Op::BuildVector, type, lanes);
  }
  if (type.isFloat())
    return builder.real(type, random.pick({0.0, -0.0, 1.0, -1.0, 0.5, 3.0, 0.1, -65504.0}));
  const uint32_t bits = type.bits();
  switch (random.below(4)) {
  case 0:
    return builder.constant(type, llvm::APInt::getOneBitSet(bits, random.below(bits)));
  case 1:
    return builder.constant(type, llvm::APInt::getLowBitsSet(bits, random.below(bits + 1)));
  case 2:
    return builder.integer(type, static_cast<int64_t>(random.next()));
  default:
    return builder.integer(type, random.between(-2, 3));
  }
}

/// A vector cut from a longer one or put together from lanes, whose padding is thus not fresh.
Ref ValueSource::reshaped(Type type) {
  if (random.oneIn(3))
    return builder.node(Op::SplatVector, type, outside(type.element()));
  const Type longer = type.withLanes(type.lanes() * random.pick({2U, 3U}));
  const uint64_t start = uint64_t{type.lanes()} * random.below(2);
  return builder.node(Op::ExtractSubvector, type, outside(longer), Flags::None, start);
}

/// A fixed vector whose lanes are undefined, zero, or copies of a few scalars.
Ref ValueSource::patchwork(Type type) {
  const Type element = type.element();
  const Ref first = outside(element);
  const std::array choices{builder.node(Op::Undef, element, {}),
                           builder.constant(element, llvm::APInt(element.bits(), 0)), first,
                           random.oneIn(2) ? first : outside(element)};
  std::vector<Ref> lanes(type.lanes());
  for (Ref &lane : lanes)
    lane = choices[random.below(choices.size())];
  return builder.node(Op::BuildVector, type, lanes);
}

/// A vector with poison in about one lane of four, which is still there after legalization.
Ref ValueSource::partlyPoison(Type type) {
  const Type words = type.withBits(32);
  const Ref shifted = outside(words);
  const Ref amounts = builder.binary(Op::And, outside(words), builder.integer(words, 1));
  Ref lanes = builder.node(Op::Sra, words, {shifted, amounts}, Flags::Exact);
  if (type.bits() != 32)
    lanes = builder.node(type.bits() < 32 ? Op::Truncate : Op::SignExtend, type.asInt(), lanes);
  return type.isInt() ? lanes : builder.node(Op::Bitcast, type, lanes);
}

/// A float that lacks its exponent or, of `f80`, the leading one that goes with that: a subnormal,
/// or one that is ill-formed in either way.
Ref ValueSource::odd(Type type) {
  llvm::APInt cleared = floatBits(llvm::APFloat::getInf(semantics(type)), type);
  if (floatFormat(type).storesIntegerBit)
    cleared &=
        random.oneIn(2) ? llvm::APInt::getOneBitSet(80, 63) : llvm::APInt::getHighBitsSet(80, 16);
  const Ref bits = outside(type.asInt());
  return builder.node(Op::Bitcast, type,
                      builder.binary(Op::And, bits, builder.constant(type.asInt(), ~cleared)));
}

/// A value whose parts may hold junk in their spare bits and lanes, or a fill that a rule may
/// trust.
Ref ValueSource::awkward(Type type) {
  if (!type.isPointer() && random.oneIn(16))
    return builder.node(random.pick({Op::Undef, Op::Poison}), type, {});
  if (type.isVector() && random.oneIn(4))
    return reshaped(type);
  if (type.isPointer())
    return builder.node(Op::PtrAdd, type, {outside(type), constant(type.asInt())});
  if (type.isVector() && random.oneIn(type.isBool() ? 12 : 3))
    return type.isScalable() || random.oneIn(2) ? partlyPoison(type) : patchwork(type);
  if (random.oneIn(5))
    return builder.node(Op::Bitcast, type, outside(types.sameSize(type)));
  if (type.isFloat())
    return random.oneIn(3) ? odd(type) : builder.node(Op::FNeg, type, outside(type));
  if (type.isBool() && random.oneIn(2))
    return boolean(type);
  const uint32_t bits = type.bits();
  if (bits > 1 && random.oneIn(3)) {
    const Op extension = random.pick({Op::ZeroExtend, Op::SignExtend});
    return builder.node(extension, type, outside(type.withBits(1 + random.below(bits - 1))));
  }
  if (random.oneIn(2))
    return builder.node(Op::Truncate, type, outside(type.withBits(bits + 1 + random.below(32))));
  return builder.node(Op::Sub, type, {outside(type), outside(type)});
}

Ref ValueSource::boolean(Type type) {
  const Type compared = type.withBits(random.pick({8U, 16U, 32U, 64U}));
  const Ref left = outside(compared);
  const Ref right = outside(compared);
  return builder.node(Op::SetCC, type, {left, right}, Flags::None,
                      static_cast<uint64_t>(random.pick({Cond::LT, Cond::UGE})));
}

Ref ValueSource::atMost(Type type, int64_t limit) {
  if (type.bits() < 63 && limit >= (int64_t{1} << type.bits()) - 1)
    return value(type);
  if (random.oneIn(3))
    return builder.integer(type, random.oneIn(16) ? 0 : limit - random.below(limit));
  const auto cover = static_cast<int64_t>(llvm::NextPowerOf2(limit) - 1);
  const Ref raw = value(type);
  const Ref low = builder.binary(Op::And, raw, builder.integer(type, cover));
  return cover == limit ? low : builder.binary(Op::UMin, low, builder.integer(type, limit));
}

Ref ValueSource::address(Type type, int64_t align) {
  if (!type.isPointer())
    return builder.node(Op::PtrToInt, type, address(model.pointer(), align));
  const Type scalar = type.element();
  Ref start = scalar == builder.type(base) ? base : outside(scalar);
  if (!plain && random.oneIn(8))
    builder.store(partlyPoison(Type::vector(Type::integer(8), 16)), start, 1);
  if (!type.isVector())
    return builder.binary(Op::PtrAdd, start,
                          builder.integer(type.asInt(), align * random.below(6)));
  start = builder.node(Op::SplatVector, type, start);
  return builder.binary(Op::PtrAdd, start, operand({type.asInt(), Need::Multiple, align}));
}

Ref ValueSource::operand(const Operand &wanted) {
  const Type type = wanted.type;
  const auto apply = [&](Op op, Ref left, int64_t right) {
    return builder.binary(op, left, builder.integer(type, right));
  };
  switch (wanted.need) {
  case Need::Nothing:
    return value(type);
  case Need::Outside:
    return outside(type);
  case Need::Boolean:
    if (!plain && type.isBool() && random.oneIn(8))
      return builder.integer(type, 1);
    return type.isBool() && (plain || random.oneIn(2)) ? value(type) : boolean(type);
  case Need::NonZero:
    return apply(Op::Or, value(type), type.bits() > 2 ? 2 : 1);
  case Need::Below:
    return atMost(type, wanted.number - 1);
  case Need::Length:
    return atMost(type, wanted.number);
  case Need::Scaled: {
    const Ref all = builder.node(Op::VScale, type, {}, Flags::None, wanted.number);
    return random.oneIn(6) ? all : builder.binary(Op::UMin, atMost(type, 4 * wanted.number), all);
  }
  case Need::Around:
    return apply(Op::Sub, atMost(type, 2 * wanted.number), wanted.number);
  case Need::Exactly:
    return builder.integer(type, wanted.number);
  case Need::Address:
    return address(type, wanted.number);
  case Need::Multiple:
    break;
  }
  const Ref small = apply(Op::Sub, atMost(type, 63), 16);
  return wanted.number == 1 ? small : apply(Op::And, small, -wanted.number);
}

} // namespace lanefit::property
