#include "legalizer/rules/lane_loop.h"

#include "legalizer/rules/scalable/registers.h"

#include "llvm/Support/MathExtras.h"

#include <bit>

namespace lanefit {
namespace {

constexpr std::string_view Reason = "a loop reaches the lanes by their number";

/// What holds a lane of a fixed vector in a slot: a power of two bytes, or whole limbs. Where such
/// lanes lie in wider ones, it is those, so that registers can be moved as they are.
Type cellFor(Builder &b, Type vector) {
  const Type element = vector.element();
  const uint32_t bits = std::bit_ceil(std::max(element.bits(), 8U));
  if (element.isPointer() || (element.isFloat() && bits == element.bits()))
    return element;
  if (const Type part = b.layoutOf(vector.withBits(bits)).part;
      part.isVector() && part.bits() >= bits)
    return part.element();
  const Type integer = Type::integer(bits);
  return bits == element.bits() || b.isLegal(b.carrier(integer)) ? integer
                                                                 : b.carrier(element.asInt());
}

/// `x` is a vector of the type `vector`, or one of its lanes.
Val toCells(Builder &b, Val x, Type vector) {
  const Type cell = cellFor(b, vector);
  return cell == x.type.element() ? x
                                  : b.resize(b.bitcast(x, x.type.asInt()), cell.bits(), Fill::Any);
}

Val fromCells(Builder &b, Val cells, Type type) {
  return cells.type == type ? cells : b.bitcast(b.narrow(cells, type.bits()), type);
}

/// A chunk of the kind in which a scalable vector goes to memory and back.
Val emptyChunk(Builder &b, Type type) {
  return b.undef(type.withLanes(scalable::workingLanes(b, b.undef(type))));
}

constexpr scalable::Needs InMemory{.memory = true, .keepsFill = false};

} // namespace

LaneReader::LaneReader(Builder &b, Val vector) : b(b), vector(vector) {
  const Type type = vector.type;
  if (!type.isVector() || vector.isLazy())
    return;
  const auto spill = [&](Type contents, llvm::ArrayRef<Val> values) {
    LaneSlot &slot = slots.emplace_back(b, contents, Reason);
    slot.write(values, slot.start());
    return Vals{};
  };
  if (!type.isScalable()) {
    const Val cells = toCells(b, vector, type);
    spill(cells.type, cells);
  } else {
    const auto rule = [&](llvm::ArrayRef<Val> registers, Type chunk) {
      return spill(withLaneCount(b, chunk, registers.size() * chunk.lanes()), registers);
    };
    scalable::onRegisters(b, b.chunks(vector, emptyChunk(b, type).type.lanes()), rule, InMemory);
  }
}

Val LaneReader::at(Val index) const {
  const Type type = vector.type;
  if (!type.isVector())
    return vector;
  if (vector.isLazy())
    return b.lane(vector, 0);
  if (!type.isScalable())
    return fromCells(b, slots[0].read(index), type.element());
  size_t plane = 0;
  const auto rule = [&](llvm::ArrayRef<Val>, Type) { return Vals{slots[plane++].read(index)}; };
  return scalable::onRegisters(b, emptyChunk(b, type), rule, InMemory)[0];
}

Val LaneTable::write(Val chain, Val index, Val scalar) {
  size_t plane = 0;
  const auto put = [&](Type contents, Val cell) {
    if (plane == slots.size())
      slots.emplace_back(b, contents, Reason);
    chain = slots[plane++].put(chain, index, cell);
  };
  if (type.isScalable()) {
    const auto rule = [&](llvm::ArrayRef<Val> values, Type chunk) {
      put(withLaneCount(b, chunk, llvm::alignTo(type.lanes(), chunk.lanes())), values[1]);
      return Vals{};
    };
    scalable::onRegisters(b, {emptyChunk(b, type), scalar}, rule, InMemory);
  } else {
    const Val cell = toCells(b, scalar, type);
    put(type.withElement(cell.type), cell);
  }
  return chain;
}

Val LaneTable::read(Val chain) {
  for (LaneSlot &slot : slots)
    slot.follow(chain);
  if (!type.isScalable()) {
    const LaneSlot &slot = slots.front();
    return fromCells(b, slot.read(slot.contents(), 1, slot.start())[0], type);
  }
  size_t plane = 0;
  const auto rule = [&](llvm::ArrayRef<Val>, Type chunk) {
    const LaneSlot &slot = slots[plane++];
    return slot.read(chunk, slot.contents().lanes() / chunk.lanes(), slot.start());
  };
  return b.fromChunks(type, scalable::onRegisters(b, emptyChunk(b, type), rule, InMemory));
}

Val tabulate(Builder &b, Type type, LaneFunction scalar) {
  LaneTable table(b, type);
  const auto turn = [&](Val index, llvm::ArrayRef<Val> state) {
    return Vals{table.write(state[0], index, scalar(index))};
  };
  return table.read(b.repeat(laneCount(b, type), b.entry(), turn)[0]);
}

Out loopOverLanes(Builder &b, const Inst &inst) {
  std::vector<LaneReader> operands;
  operands.reserve(inst.args.size());
  for (const Val arg : inst.args)
    operands.emplace_back(b, arg);
  LaneTable firsts(b, inst.type);
  LaneTable seconds(b, inst.second);
  const auto turn = [&](Val index, llvm::ArrayRef<Val> state) {
    Vals args;
    for (const LaneReader &operand : operands)
      args.push_back(operand.at(index));
    const Op op = inst.op == Op::VSelect ? Op::Select : inst.op;
    const Out out =
        b.emit(Inst{op, inst.type.element(), args, inst.imm, inst.flags, inst.second.element()});
    const Val chain = firsts.write(state[0], index, out.value);
    return Vals{inst.second ? seconds.write(chain, index, out.second) : chain};
  };
  const Val chain = b.repeat(laneCount(b, inst.type), b.entry(), turn)[0];
  const Val first = firsts.read(chain);
  return {first, inst.second ? seconds.read(chain) : Val{}};
}

} // namespace lanefit
