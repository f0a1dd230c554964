// Elements in registers: promoting, expanding and softening as changes of form.
#include "dag/match.h"
#include "legalizer/values/collect.h"
#include "legalizer/values/last_resorts.h"

#include "llvm/Support/MathExtras.h"

namespace lanefit {
namespace {

Op extensionFor(Fill fill) {
  return fill == Fill::Zero ? Op::ZeroExtend : fill == Fill::Sign ? Op::SignExtend : Op::AnyExtend;
}

bool isConstantVector(const Graph &graph, Value reg) {
  return graph[reg].op == Op::BuildVector && isConstant(graph, reg);
}

/// Resizes a legal vector lane by lane, and gives it in a register.
[[gnu::noinline]] Val resizeByLanes(Builder &b, Val reg, uint32_t from, Type type, Fill fill) {
  Vals lanes;
  for (uint32_t i = 0; i < type.lanes(); ++i)
    lanes.push_back(b.resize(b.narrow(extractLane(b, reg, i), from), type.bits(), fill));
  return buildRegister(b, type, lanes);
}

/// Extends or truncates from one legal type to another.
Val convertRegister(Builder &b, Val reg, Type type, Fill fill) {
  if (reg.type == type)
    return reg;
  const bool narrows = type.bits() < reg.type.bits();
  const Op made = b.graph()[reg.id()].op;
  const bool wasExtended =
      made == Op::AnyExtend || made == Op::ZeroExtend || made == Op::SignExtend;
  if ((narrows && wasExtended) || (made == Op::Truncate && (narrows || fill == Fill::Any))) {
    const Val source = b.held(b.graph().operands(reg.id())[0]);
    if (source.type == type && !has(b.graph()[reg.id()].flags, Flags::Vp))
      return source;
  }
  const uint32_t kept = std::min(type.bits(), reg.type.bits());
  if (isConstantVector(b.graph(), reg.id()))
    return resizeByLanes(b, reg, kept, type, fill);
  for (const Op op : {narrows ? Op::Truncate : extensionFor(fill),
                      !narrows && fill == Fill::Any ? Op::ZeroExtend : Op::Result})
    if (op != Op::Result && b.has(op, type) && b.has(op, reg.type))
      return b.node(op, type, reg);
  if (reg.type.isBool() && b.target.compareResult(type) == reg.type && b.has(Op::VSelect, type))
    return b.select(reg, b.constant(type, fill == Fill::Sign ? -1 : 1), b.constant(type, 0));
  if (type.isBool() && b.target.compareResult(reg.type) == type && b.has(Op::SetCC, reg.type) &&
      (b.target.hasCondition(Cond::NE, reg.type) || b.has(Op::Xor, type))) {
    const Val low = b.bitAnd(reg, b.constant(reg.type, 1));
    return b.compare(Cond::NE, low, b.constant(reg.type, 0));
  }
  if (type.isScalable())
    return fillEachLane(b, type, reg, fill);
  if (narrows && !type.isBool() && b.has(Op::VectorShuffle, type)) {
    Picks picks;
    for (uint32_t i = 0; i < type.lanes(); ++i)
      picks.push_back({reg.id(), i});
    return moveLanes(b, type, picks, reg, Fill::Any, false).reg;
  }
  b.remark(Remark::Cost::Unrolled, "the target cannot change the width of these lanes");
  return resizeByLanes(b, reg, kept, type, fill);
}

/// Puts a fill above the low `bits` of a value of a legal type.
Val fillRegister(Builder &b, Val reg, uint32_t bits, Fill fill) {
  if (fill == Fill::Any || bits == reg.type.bits())
    return reg;
  if (reg.isWhole() && isConstantVector(b.graph(), reg.id()))
    return resizeByLanes(b, reg, bits, reg.type, fill);
  if (fill == Fill::Sign)
    return b.emit(Op::SignExtendInReg, reg.type, reg, Type::integer(bits).raw());
  return b.bitAnd(
      reg, bits < 64 ? b.constant(reg.type, llvm::maxUIntN(bits))
                     : b.constant(reg.type, llvm::APInt::getLowBitsSet(reg.type.bits(), bits)));
}

/// Marks the low `bits` of a register as a value that was extended into them.
Val extendedIn(Builder &b, Val reg, uint32_t bits, Fill fill) {
  const Val x = b.narrow(reg, bits, fill);
  return fill == Fill::Zero ? x.withFill(Fill::Sign) : x;
}

/// Extends a value that is in one register to a type that fits in one.
Val extendInRegister(Builder &b, Val x, Type type, Type natural, Fill fill) {
  const bool filled = b.isFilled(x, fill);
  Val reg = b.held(x.id());
  if (fill == Fill::Any && reg.type.bits() >= type.bits())
    return b.narrow(reg, type.bits()).withFillsOf(x);
  if (reg.type.bits() < type.bits() || (natural == type && !filled))
    reg = convertRegister(b, reg, natural, filled ? fill : Fill::Any);
  if (!filled)
    reg = fillRegister(b, reg, x.type.bits(), fill);
  return extendedIn(b, reg, type.bits(), fill);
}

[[gnu::noinline]] Val extendToLimbs(Builder &b, Val x, Type type, Type limb, Fill fill) {
  Vals limbs = b.limbs(x, fill);
  const uint32_t count = ceilDiv(type.bits(), limb.bits());
  if (limbs.size() < count) {
    const Val rest = fill == Fill::Sign   ? b.sra(limbs.back(), limb.bits() - 1)
                     : fill == Fill::Zero ? b.constant(limb, 0)
                                          : b.undef(limb);
    limbs.resize(count, rest);
  }
  const Val wide = b.fromLimbs(type, limbs, fill);
  return fill == Fill::Zero ? wide.withFill(Fill::Sign) : wide;
}

/// Extends a vector whose wider lanes need other chunks than it has.
[[gnu::noinline]] Val extendAcrossChunks(Builder &b, Val x, Type type, Fill fill) {
  const uint32_t lanes = b.chunkLanes(type);
  if (lanes != b.chunkLanes(x) && lanes != Builder::Scalars && !type.isScalable())
    x = repack(b, x, b.carrier(type.withLanes(lanes)), fill);
  return b.mapChunks(type, x, lanes, [&](Val y) { return b.resize(y, type.bits(), fill); });
}

Val resizeLazy(Builder &b, Val x, Type type, Fill fill) {
  if (x.isUndef())
    return fill == Fill::Any ? b.undef(type) : b.constant(type, 0);
  if (x.form() == Form::Splat)
    return b.splat(type, b.resize(poolOf(b).member(x, 0), type.bits(), fill));
  // Junk may as well be the sign, which keeps small constants small; a flag's is the target's.
  if (fill == Fill::Any)
    fill = x.type.isBool() && b.model.booleans(type) == Fill::Zero ? Fill::Zero : Fill::Sign;
  if (const int64_t value = ValuePool::smallValue(x);
      ValuePool::isSmall(x) && (fill == Fill::Sign || value >= 0 || x.type.bits() < 64))
    return b.constant(type, fill == Fill::Sign || value >= 0
                                ? value
                                : int64_t(value & llvm::maxUIntN(x.type.bits())));
  const llvm::APInt bits = poolOf(b).constantBits(x);
  return b.constant(type, fill == Fill::Zero ? bits.zextOrTrunc(type.bits())
                                             : bits.sextOrTrunc(type.bits()));
}

} // namespace

Val Builder::truncate(Val x, uint32_t bits, Fill dropped) {
  const Type type = x.type.withBits(bits);
  x = asLazy(x);
  if (x.isLazy())
    return x.form() == Form::Splat ? splat(type, narrow(pool.member(x, 0), bits, dropped))
                                   : resizeLazy(*this, x, type, Fill::Any);
  if (x.isChunked())
    return mapChunks(type, x, chunkLanes(x), [&](Val y) { return narrow(y, bits, dropped); });

  // The dropped bits complete the register only if those above them did.
  uint32_t width = x.form() == Form::Limbs ? pool.member(x, 0).type.bits() : 0;
  const bool reachesTop = x.isWhole() || x.hasFill(dropped) ||
                          (width != 0 && uint64_t{ceilDiv(bits, width)} * width <= x.type.bits());
  const Fill known = reachesTop ? dropped : Fill::Any;
  if (x.form() == Form::Limbs && bits <= width)
    return narrow(pool.member(x, 0), bits, known);
  return Val(type, x.id(), x.form() == Form::Limbs ? Form::Limbs : Form::Carried).withFill(known);
}

[[gnu::noinline]] static Val extendAny(Builder &b, Val x, uint32_t bits, Fill fill) {
  if (bits > Type::MaxCount)
    b.refuse("a step of it would pass the limit of " + llvm::Twine(Type::MaxCount) + " bits");
  const Type type = x.type.withBits(bits);
  x = b.asLazy(x);
  if (x.isLazy())
    return resizeLazy(b, x, type, fill);
  const Type reg = b.registerFor(type);
  if (x.isChunked() || !reg)
    return extendAcrossChunks(b, x, type, fill);
  if (reg.bits() < bits)
    return extendToLimbs(b, x, type, reg, fill);
  return extendInRegister(b, x, type, reg, fill);
}

Val Builder::extend(Val x, uint32_t bits, Fill fill) {
  if (x.isInWiderRegister() && graph().type(x.id()).bits() == bits &&
      (fill == Fill::Any || x.hasFill(fill)))
    return held(x.id());
  return x.isLazy() && bits <= 64 ? resizeLazy(*this, x, x.type.withBits(bits), fill)
                                  : extendAny(*this, x, bits, fill);
}

Type Builder::carrier(Val x) {
  return x.form() == Form::Carried && x.type.isVector() ? graph().type(x.id()) : carrier(x.type);
}

Vals Builder::limbs(Val x, Fill fill) {
  if (x.isChunked())
    x = chunkAt(cut(x, x.type.lanes()), 0);
  const Type limb = limbType(x.type);
  const uint32_t count = ceilDiv(x.type.bits(), limb.bits());
  Vals all = x.form() == Form::Limbs ? pool.members(x) : Vals();
  if (!all.empty()) {
    if (!isFilled(x, fill))
      all.back() = fillRegister(*this, all.back(), x.type.bits() - (count - 1) * limb.bits(), fill);
  } else if (x = resize(x, count * limb.bits(), fill); count == 1) {
    all.push_back(x);
  } else if (x.isUndef()) {
    all.assign(count, undef(limb));
  } else if (x.isConstant()) {
    const llvm::APInt bits = pool.constantBits(x);
    for (uint32_t i = 0; i < count; ++i)
      all.push_back(constant(limb, bits.extractBits(limb.bits(), i * limb.bits())));
  } else {
    const Val scalar = pool.member(x, 0);
    for (uint32_t i = 0; i < count; ++i)
      all.push_back(splat(limb, narrow(srl(scalar, i * limb.bits()), limb.bits())));
  }
  return all;
}

Val Builder::fromLimbs(Type type, llvm::ArrayRef<Val> limbs, Fill fill) {
  const uint32_t width = limbs[0].type.bits();
  limbs = limbs.take_front(ceilDiv(type.bits(), width));
  if (limbs.size() == 1)
    return narrow(limbs[0], type.bits(), fill);
  if (!limbs[0].isConstant() || !all_of(limbs, std::mem_fn(&Val::isConstant)))
    return Val(type, pool.keep(limbs), Form::Limbs).withFill(fill);
  llvm::APInt bits(static_cast<unsigned>(limbs.size()) * width, 0);
  for (size_t i = 0; i < limbs.size(); ++i)
    bits.insertBits(pool.constantBits(limbs[i]), static_cast<unsigned>(i) * width);
  return constant(type, bits);
}

Val Builder::fromFields(uint32_t bits, llvm::ArrayRef<Val> fields) {
  const Type type = fields[0].type.withBits(bits);
  const uint32_t each = fields[0].type.bits();
  if (const Type limb = registerFor(type);
      limb && each % limb.bits() == 0 && limb.bits() < bits && each * fields.size() >= bits) {
    Vals all;
    for (const Val field : fields)
      all.append(limbs(field));
    return fromLimbs(type, all);
  }
  Val whole = constant(type, 0);
  for (uint32_t i = 0; i < fields.size() && i * each < bits; ++i)
    whole =
        bitOr(whole, shl(resize(fields[i], bits, (i + 1) * each < bits ? Fill::Zero : Fill::Any),
                         i * each));
  return whole;
}

Type registerOf(Builder &b, Val chunk) {
  if (chunk.isWhole() || chunk.form() == Form::Carried)
    return b.graph().type(chunk.id());
  return b.registerFor(chunk.type);
}

namespace {

Value makeNodeFor(Builder &b, Val lazy) {
  if (lazy.isUndef())
    return b.addNode({Op::Undef, lazy.type});
  if (lazy.type.isVector()) {
    const Val scalar = lazy.form() == Form::Splat
                           ? poolOf(b).member(lazy, 0)
                           : Val{lazy.type.element(), lazy.id(), lazy.form()};
    return b.value(splatRegister(b, lazy.type, scalar));
  }
  const Op op = lazy.type.isFloat() ? Op::ConstantFP : Op::Constant;
  return b.addNode({op, lazy.type, {}, packConstant(poolOf(b).constantBits(lazy))});
}

[[gnu::noinline]] Value makeWhole(Builder &b, Val x) {
  if (!b.isLegal(x.type))
    b.refuse("a value of type " + x.type.str() + " is needed whole, and that type is not legal");
  if (x.isLazy()) {
    const Value made = makeNodeFor(b, x);
    poolOf(b).noteNode(x, made);
    return made;
  }
  const Scope scope(b);
  if (x.isChunked())
    return b.value(b.chunkAt(b.cut(x, x.type.lanes()), 0));
  if (x.type.isInt())
    return b.value(convertRegister(b, b.held(x.id()), x.type, Fill::Any));
  return b.value(fromBits(b, {x.type.asInt(), x.id(), x.form()}, x.type));
}

} // namespace

Value Builder::materialize(Val x) {
  const uint32_t bits = x.type.bits();
  if (!ValuePool::isSmall(x) || x.type != Type::integer(bits) || bits > 64 ||
      !target.isLegal(x.type)) {
    const Value known = x.isLazy() ? pool.nodeFor(x) : NoValue;
    return known != NoValue ? known : makeWhole(*this, x);
  }
  return nodes.internLeaf(Op::Constant, x.type,
                          int64_t{ValuePool::smallValue(x)} & ~uint64_t{0} >> (64 - bits));
}

} // namespace lanefit
