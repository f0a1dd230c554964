#include "legalizer/rules/lane_loop.h"

#include "legalizer/rules/memory/move.h"
#include "legalizer/rules/scalable/registers.h"

#include "llvm/Support/MathExtras.h"

#include <bit>

namespace lanefit {
namespace {

/// What holds the lanes of the register `reg` in a slot. A scalar takes a power of two bytes, and
/// no more than the `bits` of its value need, if the target can move so few.
Type cellsFor(Builder &b, Type reg, uint32_t bits) {
  if (reg.isVector() || reg.isPointer())
    return reg;
  const Type least = Type::integer(std::bit_ceil(std::max(bits, 8U)));
  if (least.bits() < reg.bits() && memory::canMove(b, least, true) &&
      memory::canMove(b, least, false))
    return least;
  return llvm::isPowerOf2_64(reg.bits()) ? reg : reg.withBits(std::bit_ceil(reg.bits()));
}

/// Converts between a mask register and the integer of its bits.
Val recast(Builder &b, Val x, Type type) {
  const bool isFree = x.isLazy() || (b.isLegal(x.type) && b.isLegal(type));
  return isFree ? b.bitcast(x, type) : reloadAs(b, type, x, type);
}

/// Whether these are constants that take a store each, though vectors could hold their bytes.
bool isBetterAsBytes(Builder &b, Val x) {
  return x.isChunked() && x.type.isInt() && x.type.bits() > 8 && b.hasConstantLanes(x) &&
         storedLanes(b, x) == Builder::Scalars && b.densestLanes(x.type.withBits(8)) > 1;
}

} // namespace

uint32_t storedLanes(Builder &b, Val x) {
  if (x.type.isScalable())
    return scalable::workingLanes(b, x);
  const uint32_t held = x.isLazy() ? Builder::Scalars : b.chunkLanes(x);
  return held != Builder::Scalars ? held : b.densestLanes(x.type);
}

LaneArray::LaneArray(Builder &b, Val vector, uint32_t lanes, uint64_t spare)
    : chain(b.entry()), b(b) {
  const bool regroups = scalable::isBare(b, Builder::chunkType(vector.type, lanes));
  if (regroups)
    lanes = vector.type.isBool() ? b.densestLanes(vector.type.withBits(8)) : Builder::Scalars;
  chunk = Builder::chunkType(vector.type, lanes);
  // The caller worked out `spare` for its own `lanes`. Where those change, a chunk is added.
  room = llvm::alignTo(vector.type.lanes(), chunk.lanes()) + (regroups ? spare + lanes : spare);
  const Vals chunks = vector.isUndef() ? Vals{b.undef(chunk)} : b.chunks(vector, lanes);
  onSlots(chunks, [](LaneSlot &slot, llvm::ArrayRef<Val> registers) {
    slot.write(registers, slot.start());
    return Vals{};
  });
}

LaneArray LaneArray::ofLanes(Builder &b, Val vector, uint32_t lanes) {
  const Type mask = Builder::chunkType(vector.type, lanes);
  if (!mask.isBool() || mask.isScalable() || lanes < 2 || !b.isLegal(mask) ||
      b.target.logicalBooleans)
    return {b, vector, lanes};
  Vals words = b.chunks(vector, lanes);
  const Type bytes = b.registerFor(mask.withBits(8));
  if (!b.carrier(words[0]).isBool() ||
      (bytes && b.has(Op::VSelect, bytes) && b.has(Op::SetCC, bytes)))
    return {b, vector, lanes};
  // No lane may catch poison from another in its word.
  for (Val &word : words)
    word = recast(b, b.freeze(word), Type::integer(lanes));
  LaneArray array(b, b.fromChunks(withLaneCount(b, words[0].type, words.size()), words),
                  Builder::Scalars);
  array.mask = mask;
  return array;
}

/// The number of the word that holds a lane of a packed mask, and the bits below it there.
std::pair<Val, Val> LaneArray::findBit(Val index) {
  const Val lanes = b.constant(index.type, mask.lanes());
  const Val word = b.op(Op::UDiv, index, lanes);
  const Val lane = b.sub(index, times(b, word, mask.lanes()));
  return {word, b.model.bigEndian ? b.add(b.bitNot(lane), lanes) : lane};
}

/// Applies a rule to each slot and the registers of `values` that belong to it.
Vals LaneArray::onSlots(llvm::ArrayRef<Val> values, SlotRule rule) {
  size_t next = 0;
  const auto onSlot = [&](llvm::ArrayRef<Val> registers, Type reg) {
    if (next == slots.size()) {
      const Type cells = withLaneCount(b, cellsFor(b, reg, chunk.bits()), room);
      slots.emplace_back(b, cells, "the lanes are reached by their number",
                         cells.bits() > reg.bits() ? reg : Type());
    }
    LaneSlot &slot = slots[next++];
    slot.follow(chain);
    Vals results = rule(slot, registers);
    chain = slot.chain();
    return results;
  };
  return scalable::onRegisters(b, values, onSlot, {.memory = true, .keepsFill = false});
}

Vals LaneArray::read(Val index, Type shape, size_t count, Type unit) {
  return onSlots(b.undef(chunk), [&](LaneSlot &slot, llvm::ArrayRef<Val> registers) {
    return slot.read(shape.withElement(registers[0].type), count, slot.at(index, unit));
  });
}

Val LaneArray::get(Val index, Type shape, Type unit) {
  if (!mask)
    return read(index, shape, 1, unit)[0];
  const auto [word, below] = findBit(index);
  return b.narrow(b.srl(read(word, {}, 1, {})[0], below), 1);
}

void LaneArray::set(Val index, Val value, Type unit) {
  if (mask) {
    const auto [word, below] = findBit(index);
    const Val old = read(word, {}, 1, {})[0];
    const Val differs = b.bitXor(b.narrow(b.srl(old, below), 1), b.freeze(value));
    value = b.bitXor(old, b.shl(b.zext(differs, mask.lanes()), below));
    index = word;
  }
  // A slot writes no `undef`, but here that must replace what may be poison.
  value = value.isUndef() ? b.freeze(value) : value;
  onSlots({b.undef(chunk), value}, [&](LaneSlot &slot, llvm::ArrayRef<Val> registers) {
    slot.write(registers[1], slot.at(index, unit));
    return Vals{};
  });
}

Val LaneArray::whole(Type type, Val first) {
  // Chunks that start at any lane may be too misaligned to be loaded whole.
  const auto byLanes = [&] {
    const auto body = [&](Val index, llvm::ArrayRef<Val>, llvm::ArrayRef<Val>) {
      return Vals{get(b.add(first, b.zext(index, first.type.bits())))};
    };
    return forEachLane(b, type, {}, type, {}, body)[0];
  };
  if (first && b.choosesLoops() && isLong(b, type) && !b.isZero(first))
    return b.unrollOrLoop({type, type}, [&] { return whole(type, first); }, byLanes);
  const size_t count = ceilDiv(type.lanes(), (mask ? mask : chunk).lanes());
  Vals chunks = read(first ? first : b.laneIndex(0), chunk, count, {});
  for (Val &word : chunks)
    word = mask ? recast(b, word, mask) : word;
  return b.fromChunks(type, chunks);
}

Vals forEachLane(Builder &b, Type shape, llvm::ArrayRef<Val> vectors, llvm::ArrayRef<Type> made,
                 llvm::ArrayRef<Val> state, LaneBody body, uint32_t lanes) {
  const bool byLanes = lanes == Builder::Scalars;
  const Type unit = Builder::chunkType(shape, lanes);
  const auto arrayOf = [&](Val x) {
    return byLanes ? LaneArray::ofLanes(b, x) : LaneArray(b, x, lanes);
  };
  // The arrays of each vector hold fields of its lanes, and there is mostly just one.
  std::vector<std::vector<LaneArray>> inputs(vectors.size());
  llvm::SmallVector<std::optional<LaneArray>, 2> outputs;
  for (auto [x, arrays] : llvm::zip_equal(vectors, inputs)) {
    const uint32_t bits = x.type.isVector() && !x.isLazy() ? x.type.bits() : 0;
    const bool inBytes = byLanes && isBetterAsBytes(b, x);
    for (uint32_t low = 0; low < bits; low += inBytes ? 8 : bits)
      arrays.push_back(arrayOf(inBytes ? b.narrow(b.srl(x, low), 8) : x));
  }
  for (const Type type : made)
    outputs.push_back(type ? std::optional(arrayOf(b.undef(type))) : std::nullopt);
  Vals initial(state);
  initial.push_back(b.entry());
  const Val count = byLanes ? laneCount(b, shape) : b.laneIndex(ceilDiv(shape.lanes(), lanes));
  Vals last = b.repeat(count, initial, [&](Val index, llvm::ArrayRef<Val> now) {
    Vals given(vectors);
    for (auto [x, arrays] : llvm::zip_equal(given, inputs)) {
      Vals fields;
      for (LaneArray &array : arrays)
        fields.push_back(array.get(index, unit, unit));
      if (!fields.empty())
        x = fields.size() == 1 ? fields[0] : b.fromFields(x.type.bits(), fields);
      else if (x.type.isVector())
        x = b.splat(unit, b.lane(x, 0));
    }
    const Vals results = body(index, given, now.drop_back());
    Vals next(results.begin() + made.size(), results.end());
    next.push_back(now.back());
    Val &chain = *find_if(next, [](Val x) { return x.type == Type::chain(); });
    for (auto [output, result] : llvm::zip_first(outputs, results))
      if (output) {
        output->chain = chain;
        output->set(index, result, unit);
        chain = output->chain;
      }
    return next;
  });
  const Val chain = last.pop_back_val();
  for (auto [i, output] : llvm::enumerate(outputs)) {
    if (output)
      output->chain = chain;
    last.insert(last.begin() + i, output ? output->whole(made[i]) : Val{});
  }
  return last;
}

} // namespace lanefit
