// Making the chunks of fixed vectors from lanes of other chunks. Rules do not include this.
#pragma once

#include "legalizer/values/registers.h"

namespace lanefit {

/// `count` lanes of a chunk from `lane` up, or as many copies of a scalar. An empty chunk stands
/// for one undefined lane.
struct LaneRef {
  Val chunk;
  uint32_t lane = 0;
  uint32_t count = 1;
};

/// Where lane `index` of a fixed vector is.
[[gnu::always_inline]] inline LaneRef findLane(Builder &b, Val x, uint32_t index) {
  if (!x.isChunked())
    return {x, index};
  const uint32_t lanes = poolOf(b).member(x, 0).type.lanes();
  return {poolOf(b).member(x, index / lanes), index % lanes};
}

/// Repacks a fixed vector into chunks that are held in registers of the legal type `reg`. The
/// result is as `Builder::cut` gives it.
Val repack(Builder &b, Val x, Type reg, Fill wanted = Fill::Any);

// With the instructions of SIMD machines; these give nothing if the target lacks those that they
// need.

/// As `repack`, between registers of one size: each step doubles or halves the width of the lanes.
Vals repackByHalves(Builder &b, Val x, Type reg, Fill wanted);

/// The lanes of a mask as the bits of integers, the first lanes in the low bits of the first.
Vals maskToBits(Builder &b, Val mask);

// A legal vector from lanes of others, by the moves that the target has: picks.cpp.

/// A lane of a legal vector of the output; with no register, a lane that may hold anything.
struct Pick {
  Value reg = NoValue;
  uint32_t lane = 0;
};
/// A lane that is undefined but must not be poison, so that no other lane may stay in its place.
constexpr Pick Undefined{NoValue, 1};
constexpr bool isUndefined(Pick pick) { return pick.reg == NoValue && pick.lane == Undefined.lane; }

using Picks = llvm::SmallVector<Pick, 32>;
using Registers = llvm::SmallVector<Value, 8>;

/// The registers that are picked from, each once.
Registers sourcesOf(llvm::ArrayRef<Pick> picks);

/// Shuffles two registers of a type that has `vector_shuffle`. Gives nothing if the forms of it
/// that the target has do not reach this mask.
Val shuffleRegisters(Builder &b, Val x, Val y, llvm::ArrayRef<int32_t> mask);
/// Makes a register from lanes of registers with the same element.
Val mergeLanes(Builder &b, Type type, Picks picks);

/// A register, and the fill above the bits of each lane that came from the sources.
struct Moved {
  Val reg;
  Fill above = Fill::Any;
};

/// Makes a register from lanes of the registers `from`, of any widths. `copies` says that each lane
/// is all sign bits.
Moved moveLanes(Builder &b, Type type, Picks &picks, llvm::ArrayRef<Val> from, Fill wanted,
                bool copies);

/// Makes a chunk of `element`s in one register of the legal type `reg`. Its first lanes are those
/// that are added, and the others are padding.
class Collector {
public:
  Collector(Builder &b, Type element, Type reg) : b(b), element(element), reg(reg) {}

  [[gnu::always_inline]] void add(LaneRef ref) {
    if (ref.chunk == picked) {
      pick(picked.id(), ref.lane, ref.count);
    } else if (!ref.chunk) {
      hasUndef = hasUndefined = true;
      picks.push_back(Undefined);
    } else if (ref.count != 0) {
      addOther(ref.chunk, ref.lane, ref.count);
    }
  }
  /// Adds `count` lanes of a fixed vector from `lane` up.
  void addRun(Val vector, uint32_t lane, uint32_t count);
  /// Where it is free to, it puts `wanted` above each lane's bits.
  Val finish(Fill wanted = Fill::Any);

private:
  [[gnu::always_inline]] void pick(Value source, uint32_t lane, uint32_t count) {
    displaced |= count == 0 ? 0 : lane ^ picks.size();
    for (Pick *to = lengthen(picks, count), *const end = to + count; to != end; ++to)
      *to = {source, lane++};
  }
  void addOther(Val chunk, uint32_t lane, uint32_t count);
  void note(Val chunk);
  Val *addScalars(uint32_t count);
  void sortScalars();
  void findExtracted();
  Fill chooseFill(Fill wanted);
  Val withScalars(Val base, Fill fill);

  Builder &b;
  const Type element;
  Type reg;
  Val picked = Builder::undef({}); ///< The chunk that was last picked from.
  Val first;                       ///< A chunk or scalar that is not undefined.
  bool hasOthers = false;          ///< There is another.
  bool hasUndef = false;
  bool hasUndefined = false; ///< An undefined lane may not be poison.
  uint32_t displaced = 0;    ///< Zero while each lane of a register stays in its place.
  uint32_t scalarCount = 0;
  Picks picks;
  llvm::SmallVector<Val, 32> scalars; ///< One for each pick, up to the last scalar.
  Vals chunks;                        ///< Those that are picked from.
};

} // namespace lanefit
