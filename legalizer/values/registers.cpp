#include "legalizer/values/registers.h"

#include "dag/match.h"
#include "legalizer/values/last_resorts.h"

#include <functional>

namespace lanefit {
namespace {

/// A legal vector as large as `reg` whose integer lanes divide its own and do fit scalars.
[[gnu::noinline]] Type finerView(Builder &b, Type reg) {
  for (uint32_t bits = reg.bits(); bits >= 8 && reg.bits() % bits == 0; bits /= 2) {
    const Type view = reg.withBits(bits).withLanes(reg.lanes() * (reg.bits() / bits));
    if (b.isLegal(view) && hasScalarLanes(b, view))
      return view;
  }
  return {};
}

/// The scalar that a chain of moves put into a lane, if that is how the lane got there. Otherwise
/// it leaves `reg` and `index` at the earliest register that has the lane.
[[gnu::noinline]] Val traceLane(Builder &b, Val &reg, uint32_t &index) {
  const Graph &graph = b.graph();
  for (unsigned depth = 0; depth < 8; ++depth) {
    const llvm::ArrayRef<Value> operands = graph.operands(reg.id());
    const Op op = graph[reg.id()].op;
    if (op == Op::SplatVector || (op == Op::ScalarToVector && index == 0))
      return b.held(operands[0]);
    if (op == Op::Undef || op == Op::Poison || op == Op::ScalarToVector)
      return b.undef(reg.type.element());
    if (op == Op::BuildVector)
      return b.held(operands[index]);
    if (op == Op::InsertVectorElt && graph[operands[2]].op == Op::Constant) {
      if (graph.immediate(operands[2]) == index)
        return b.held(operands[1]);
      reg = b.held(operands[0]);
      continue;
    }
    if (reg.type.isScalable() ||
        (op != Op::ConcatVectors && op != Op::VectorShuffle && op != Op::ExtractSubvector))
      break;
    const Type source = graph.type(operands[0]);
    if (op == Op::VectorShuffle && graph.shuffleMask(reg.id())[index] < 0)
      return b.undef(reg.type.element());
    if (source.isScalable())
      break;
    const uint64_t at = op == Op::VectorShuffle      ? graph.shuffleMask(reg.id())[index]
                        : op == Op::ExtractSubvector ? index + graph.immediate(reg.id())
                                                     : index;
    reg = b.held(operands[at / source.lanes()]);
    index = static_cast<uint32_t>(at % source.lanes());
  }
  return {};
}

/// A legal vector of `element`, and a legal integer vector of the same size whose lanes are as
/// wide.
std::pair<Type, Type> vectorBridge(Builder &b, Type element) {
  for (const Type type : b.vectorsLike(element))
    if (finerView(b, type))
      return {type, finerView(b, type)};
  return {};
}

/// A legal integer vector with the size of a scalar.
Type vectorOfSize(Builder &b, Type scalar) {
  const auto fits = [&](Type type) {
    return type.isVector() && !type.isScalable() && type.isInt() && type.bits() >= 8 &&
           type.totalBits() == scalar.bits() && hasScalarLanes(b, type);
  };
  return cheapest(b.target.legalTypes, fits, std::mem_fn(&Type::lanes));
}

/// The lanes of `view` from `first` on, taken as one scalar of type `type`.
[[gnu::noinline]] Val joinLanes(Builder &b, Val view, uint32_t first, Type type) {
  Vals pieces;
  for (uint32_t i = 0; i < type.bits() / view.type.bits(); ++i)
    pieces.push_back(extractLane(b, view, first + i));
  return b.bitcast(pieces.size() == 1 ? pieces[0] : regroupScalars(b, pieces, type.asInt())[0],
                   type);
}

/// For a lane that no one scalar holds.
[[gnu::noinline]] Val extractWideLane(Builder &b, Val reg, uint32_t index) {
  const Type element = reg.type.element();
  if (const Type view = finerView(b, reg.type))
    return joinLanes(b, bitcastRegister(b, reg, view), index * (element.bits() / view.bits()),
                     element);
  return reloadAs(b, reg.type, reg, element, index * element.storeBytes());
}

/// Casts between `floats` and their bits, in the nearest lanes at which both are legal, or else in
/// scalars.
Val castInChunks(Builder &b, Val x, Type type, Type floats) {
  const Type best = cheapest(
      b.vectorsLike(floats), [&](Type reg) { return b.isLegal(reg.asInt()); },
      nearestTo(type.lanes()));
  return b.mapChunks(type, x, best ? best.lanes() : Builder::Scalars,
                     [&](Val chunk) { return b.bitcast(chunk, chunk.type.withElement(type)); });
}

/// A scalable register whose narrower lanes hold the pieces of a scalar, over and over.
Val repeatPieces(Builder &b, Type view, Val scalar) {
  const Vals pieces = regroupScalars(b, b.bitcast(scalar, scalar.type.asInt()), view.element());
  const Val numbers = b.laneNumbers(view);
  const Val place = b.bitAnd(numbers, b.constant(view, static_cast<int64_t>(pieces.size()) - 1));
  Val all = b.splat(view, pieces[0]);
  for (uint32_t i = 1; i < pieces.size(); ++i) {
    const Val isHere = b.compare(Cond::EQ, place, b.constant(view, i));
    all = b.select(isHere, b.splat(view, pieces[i]), all);
  }
  return all;
}

Val toBits(Builder &b, Val reg) {
  const Type bits = reg.type.asInt();
  if (b.isLegal(bits))
    return bitcastRegister(b, reg, bits);
  if (reg.type.isVector())
    return castInChunks(b, reg, bits, reg.type);
  if (const Type view = vectorOfSize(b, reg.type))
    return joinLanes(b, bitcastRegister(b, reg, view), 0, bits);
  if (const auto [floats, view] = vectorBridge(b, reg.type); floats)
    return joinLanes(b, bitcastRegister(b, buildRegister(b, floats, reg), view), 0, bits);
  const Val known = b.copyInMemory(reg).bits;
  const Val reloaded = known ? known : reloadAs(b, reg.type, reg, bits);
  return b.copyInMemory(reg).bits = reloaded;
}

/// A vector of constants with the same lanes in another element; else nothing. Floats that no
/// scalar holds are themselves made by a bitcast, so that one stays.
[[gnu::noinline]] Val retypeConstants(Builder &b, Val reg, Type type) {
  if (!b.options.foldSplatCasts || !type.isVector() || !type.sameShape(reg.type) ||
      !(type.isInt() || hasScalarLanes(b, type)))
    return {};
  const std::optional<ConstantLanes> constants = constantsOf(b.graph(), reg.id());
  if (!constants)
    return {};
  Vals lanes;
  for (const std::optional<llvm::APInt> &bits : constants->lanes)
    lanes.push_back(bits ? b.constant(type.element(), *bits) : b.undef(type.element()));
  return type.isScalable() ? splatRegister(b, type, lanes[0]) : buildRegister(b, type, lanes);
}

/// The legal scalar that stands for a lane.
Val laneOperand(Builder &b, Val scalar) {
  return b.resize(scalar, b.singleRegister(scalar.type).bits(), Fill::Any);
}

} // namespace

Val bitcastRegister(Builder &b, Val reg, Type type) {
  if (reg.type == type)
    return reg;
  if (b.isComputed(reg) && b.graph()[reg.id()].op != Op::Bitcast)
    return b.node(Op::Bitcast, type, reg);
  if (b.asLazy(reg).isUndef())
    return b.undef(type);
  reg = b.held(b.value(reg));
  if (b.graph()[reg.id()].op == Op::Bitcast) {
    reg = b.held(b.graph().operands(reg.id())[0]);
    if (reg.type == type)
      return reg;
  }
  if (const Val constants = retypeConstants(b, reg, type))
    return constants;
  return b.node(Op::Bitcast, type, reg);
}

Val extractLane(Builder &b, Val reg, Val index) {
  const Type element = reg.type.element();
  const Val at = b.zext(index, b.model.indexType.bits());
  return b.narrow(b.node(Op::ExtractVectorElt, b.singleRegister(element), {reg, at}),
                  element.bits());
}

Val extractLane(Builder &b, Val reg, uint32_t index) {
  reg = {reg.type, b.value(reg)};
  if (const OpTraits row = traits(b.graph()[reg.id()].op);
      row.shape == Shape::Structure || row.mayBeUniform)
    if (const Val scalar = traceLane(b, reg, index))
      return b.narrow(scalar, reg.type.bits());
  const Type scalar = b.singleRegister(reg.type.element());
  if (!scalar)
    return extractWideLane(b, reg, index);
  const Value at = b.value(b.laneIndex(index));
  const Value made =
      b.nodes.internSmall<2>(Op::ExtractVectorElt, scalar, Flags::None, {reg.id(), at});
  const bool isExact = scalar.bits() == reg.type.bits();
  return {isExact ? scalar : reg.type.element(), made, isExact ? Form::Legal : Form::Carried};
}

Val insertLane(Builder &b, Val reg, Val scalar, Val index) {
  scalar = laneOperand(b, scalar);
  const std::array operands{b.value(reg), b.value(scalar), b.value(index)};
  return {reg.type, b.nodes.internSmall(Op::InsertVectorElt, reg.type, Flags::None, operands)};
}

Val buildRegister(Builder &b, Type reg, llvm::ArrayRef<Val> scalars) {
  const Type operandType = b.singleRegister(reg.element());
  if (operandType) {
    if (all_of(scalars, std::mem_fn(&Val::isUndef)))
      return b.undef(reg);
    // The other lanes of `scalar_to_vector` are poison, which may not stand for undef.
    const bool onlyFirst = all_of(scalars.drop_front(), std::mem_fn(&Val::isPoison));
    if (onlyFirst && reg.lanes() > 1 && !scalars[0].isLazy() && b.has(Op::ScalarToVector, reg))
      return b.node(Op::ScalarToVector, reg, laneOperand(b, scalars[0]));
    llvm::SmallVector<Value, 64> lanes;
    Value *lane = lengthen(lanes, reg.lanes());
    Val last;
    Value made = NoValue;
    for (const Val &scalar : scalars) {
      // An integer may have junk above its lane's bits.
      if (scalar.isInOneRegister() && b.graph().type(scalar.id()) == operandType)
        made = scalar.id();
      else if (scalar != last)
        made = b.value(
            scalar.type == operandType ? scalar : b.resize(scalar, operandType.bits(), Fill::Any));
      last = scalar;
      *lane++ = made;
    }
    if (lane != lanes.end())
      std::fill(lane, lanes.end(), b.value(b.undef(operandType)));
    return {reg, b.addNode({Op::BuildVector, reg, lanes})};
  }
  if (const Type view = finerView(b, reg)) {
    Vals pieces;
    for (const Val &scalar : scalars)
      pieces.append(regroupScalars(b, b.bitcast(scalar, scalar.type.asInt()), view.element()));
    return bitcastRegister(b, buildRegister(b, view, pieces), reg);
  }
  return reloadAs(b, reg, scalars, reg);
}

Val splatRegister(Builder &b, Type reg, Val scalar) {
  if (!reg.isScalable() && hasScalarLanes(b, reg))
    return {reg, b.nodes.internRepeating(Op::BuildVector, reg, b.value(laneOperand(b, scalar)))};
  if (!reg.isScalable())
    return buildRegister(b, reg, Vals(reg.lanes(), scalar));
  if (hasScalarLanes(b, reg) && b.has(Op::SplatVector, reg))
    return b.node(Op::SplatVector, reg, laneOperand(b, scalar));
  if (reg.isFloat() && b.isLegal(reg.asInt()))
    return bitcastRegister(b, splatRegister(b, reg.asInt(), b.bitcast(scalar, scalar.type.asInt())),
                           reg);
  if (reg.isInt() && !hasScalarLanes(b, reg) && b.has(Op::SplatVectorParts, reg))
    return b.node(Op::SplatVectorParts, reg, b.limbs(scalar));
  if (const Type view = finerView(b, reg); view && view.bits() < reg.bits())
    return bitcastRegister(b, repeatPieces(b, view, scalar), reg);
  return fillEachLane(b, reg, scalar);
}

Val fromBits(Builder &b, Val bits, Type type) {
  if (b.isLegal(bits.type))
    return bitcastRegister(b, bits, type);
  if (type.isVector())
    return castInChunks(b, bits, type, type);
  const auto inView = [&](Type view) {
    return buildRegister(b, view, regroupScalars(b, bits, view.element()));
  };
  if (const Type view = vectorOfSize(b, type))
    return bitcastRegister(b, inView(view), type);
  if (const auto [floats, view] = vectorBridge(b, type); floats)
    return extractLane(b, bitcastRegister(b, inView(view), floats), 0);
  return reloadAs(b, type, bits, type);
}

Val reinterpret(Builder &b, Val x, Type type) {
  x = b.asLazy(x);
  if (x.form() == Form::Splat)
    return b.splat(type, b.bitcast(poolOf(b).member(x, 0), type.element()));
  if (x.isLazy())
    return {type, x.id(), x.form()};
  if (x.type.isPointer() && x.isWhole())
    return b.emit(Op::PtrToInt, type, x);
  if (type.isPointer() && b.isLegal(type))
    return b.emit(Op::IntToPtr, type, x);
  if (x.isWhole() && !x.type.isInt())
    return toBits(b, x);
  if (x.isWhole() && b.isLegal(type))
    return bitcastRegister(b, x, type);
  // Any other float stays in its integer registers until something needs it whole.
  if (x.form() == Form::Limbs)
    return Val(type, x.id(), Form::Limbs).withFillsOf(x);
  const bool fillsRegister = b.graph().type(x.id()) == type;
  return Val(type, x.id(), fillsRegister ? Form::Legal : Form::Carried).withFillsOf(x);
}

} // namespace lanefit
