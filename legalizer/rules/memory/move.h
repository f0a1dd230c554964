// The one form in which the memory rules see a load or a store, and the steps that take it apart.
// Each step turns a move into simpler ones, until the target has a node for each.
#pragma once

#include "legalizer/rules/access.h"
#include "legalizer/rules/rules.h"
#include "legalizer/rules/sizes.h"
#include "targets/support.h"

#include "llvm/ADT/STLFunctionalExtras.h"
#include <bit>

namespace lanefit::memory {

/// An `Access` with its direction and its value. What a store writes and what a load passes through
/// are cut and converted alike, so one rule serves both directions.
struct Move {
  bool isStore = false;
  Type type; ///< Of the value.
  Val chain;
  Val address;
  MemAccess mem;
  Val data{}; ///< What is stored, or what a load gives in disabled lanes; those are poison without.
  Val mask{};
  Val length{};
  Val index{};
  Val stride{};
  bool isExact = false; ///< It began as more than a plain load, so it reads no byte but its own.
  Fill preferred = Fill::Zero; ///< What a load should leave in spare bits, if it has the choice.
  bool isComputedOn = false;   ///< The load's user is no move, and will want each lane by itself.
  bool needsFill = false;      ///< That user cannot do with junk in spare bits.

  bool isContiguous() const { return !index && !stride; }
  bool isPredicated() const { return mask || length; }
  /// Whether lanes may be written to one address, so that their order counts.
  bool isOrdered() const { return isStore && !isContiguous(); }
  bool changesWidth() const { return mem.type != type; }
  /// Whether lanes share bytes in memory.
  bool isPacked() const { return type.isVector() && mem.type.bits() % 8 != 0 && isContiguous(); }
  uint64_t laneBytes() const { return mem.type.element().storeBytes(); }
  /// What a load must put above the bits that it reads.
  Fill extension() const { return changesWidth() ? mem.extension : Fill::Any; }

  /// Makes this a move of a scalar, or of another number of lanes.
  void reshape(Type shape) {
    type = shape.withElement(type);
    mem.type = shape.withElement(mem.type);
  }
  /// Makes this a move of another value, which is the same in memory.
  void retype(Type other, Val otherData) {
    type = mem.type = other;
    data = otherData;
  }
};

/// Legalizes any move. A store gives only a chain.
Loaded perform(Builder &b, const Move &move);

/// The results of the moves that one was cut into.
struct Results {
  void add(const Loaded &part) {
    if (part.value)
      values.push_back(part.value);
    chains.push_back(part.chain.id());
  }
  Val chain(Builder &b) const { return {Type::chain(), b.joinChains(chains)}; }
  /// Takes back the last chain, for a move that must follow it.
  Val takeChain() { return {Type::chain(), chains.pop_back_val()}; }
  /// The vector of which the values are the chunks.
  Loaded asChunks(Builder &b, const Move &whole) const {
    const Val value = whole.isStore ? Val{} : b.fromChunks(whole.type, values);
    return {value, chain(b)};
  }

  Vals values;
  llvm::SmallVector<Value, 16> chains;
};

// Addresses and masks: address.cpp.

/// Lowers the alignment to what still holds after adding any multiple of `bytes`.
inline void keepAligned(MemAccess &mem, uint64_t bytes) {
  mem.alignLog2 = static_cast<uint8_t>(std::min<int>(mem.alignLog2, std::countr_zero(bytes)));
}
/// Forgets where in which object an access lies.
inline void forgetPlace(MemAccess &mem) {
  mem.object = 0;
  mem.offset = 0;
  mem.baseAlignLog2 = mem.alignLog2;
}
/// Points `part` at `bytes` past the address of `whole`.
[[gnu::always_inline]] inline void place(Builder &b, Move &part, const Move &whole,
                                         uint64_t bytes) {
  part.mem.alignLog2 = whole.mem.alignLog2;
  keepAligned(part.mem, bytes);
  part.mem.offset = static_cast<int64_t>(static_cast<uint64_t>(whole.mem.offset) + bytes);
  if (bytes != 0 && whole.mem.object == 0)
    forgetPlace(part.mem);
  part.address = bytes == 0 ? whole.address : b.offset(whole.address, static_cast<int64_t>(bytes));
}

/// The addresses of the chunks of a contiguous move. Scalable ones all share one `vscale` node.
class ChunkWalk {
public:
  ChunkWalk(Builder &b, const Move &whole, const Move &first)
      : b(b), whole(whole), bytes(first.mem.type.storeBytes()) {}
  /// Points the move of one chunk at the next.
  [[gnu::always_inline]] void placeNext(Move &part) {
    passed += bytes;
    whole.type.isScalable() ? placeScalable(part) : place(b, part, whole, passed);
  }

private:
  void placeScalable(Move &part);

  Builder &b;
  const Move &whole;
  const uint64_t bytes;
  Val step;
  uint64_t passed = 0;
};

/// Whether `bytes` may be read where fewer were asked for: an aligned block lies within one page.
inline bool mayOverread(const Builder &b, const Move &move, uint64_t bytes) {
  return b.target.widensLoads() && !move.isStore && !move.mem.isVolatile && !move.isExact &&
         !move.type.isScalable() && bytes <= move.mem.align();
}
/// The integer type as wide as the address.
inline Type offsetType(const Move &move) { return move.address.type.asInt(); }
/// A contiguous move as a strided one; any other as it is.
Move withStride(Builder &b, Move move);
/// The bytes from the address to each lane of a gather or a strided move.
Val laneOffsets(Builder &b, const Move &move);
/// A scalar integer in a legal type.
Val legalNumber(Builder &b, Val x, Fill fill);
/// The mask and the length as one mask.
inline Val enabledLanes(Builder &b, const Move &move) {
  return lanefit::enabledLanes(b, move.type.asBool(), move.mask, move.length);
}
/// Puts what a load passes through into the disabled lanes of `value`.
Val passThrough(Builder &b, const Move &move, Val value);

// Single nodes: node.cpp.

/// The legal type that a node moves, and the extension with which it loads that.
struct Carrier {
  Type type;
  Fill extension = Fill::Any;
  explicit operator bool() const { return bool(type); }
};

/// How one node can move a scalar or chunk of this shape, if its width allows one to. A store
/// prefers the type that `held` is already in.
Carrier findOtherCarrier(Builder &b, const Move &move, Type shape, Val held);
[[gnu::always_inline]] inline Carrier findCarrier(Builder &b, const Move &move, Type shape,
                                                  Val held = {}) {
  const Type type = shape.withElement(move.type);
  const bool isExact = !move.changesWidth() && held.isWhole() && !type.isBool() && b.isLegal(type);
  return isExact ? Carrier{type} : findOtherCarrier(b, move, shape, held);
}
/// Adds the node for a move whose operands fit `op`, which takes a mask or a condition, and are
/// legal but for their widths.
Loaded emitNode(Builder &b, Op op, const Move &move, Carrier carrier);
/// The same for a `load` or `store`.
Loaded emitLoad(Builder &b, const Move &move, Carrier carrier);
Loaded emitStore(Builder &b, const Move &move, Carrier carrier);
inline Loaded emitPlain(Builder &b, const Move &move, Carrier carrier) {
  return move.isStore ? emitStore(b, move, carrier) : emitLoad(b, move, carrier);
}

// Changes to the element, for any shape: element.cpp.

Loaded moveScalar(Builder &b, const Move &move);
/// Floats and pointers as the integers of their bits.
inline Val toInteger(Builder &b, Val x) { return b.bitcast(x, x.type.asInt()); }
/// Converts a float or resizes an integer, as an extending load or truncating store does.
inline Val resized(Builder &b, Val x, Type type, Fill fill) {
  return type.isFloat() ? b.emit(type.bits() < x.type.bits() ? Op::FpRound : Op::FpExtend, type, x)
                        : b.resize(x, type.bits(), fill);
}
/// Moves floats and pointers as integers, or the bits of the whole value as the integer `whole`.
Loaded moveAsInteger(Builder &b, const Move &move, Type whole = {});
/// Extends after the load or truncates before the store, so that memory holds just the value. With
/// `toBytes`, an integer that ends within a byte, and does not share it, is moved with all of it.
Loaded moveUnextended(Builder &b, const Move &move, bool toBytes = false);
/// Cuts an integer, or each lane of a gather or strided move, into limbs or aligned powers of two.
Loaded moveFields(Builder &b, const Move &move);

// Memory of whole words: subword.cpp.

/// A chain that also follows `other`, unless that is `NoValue`.
inline Val alsoAfter(Builder &b, Val chain, Value other) {
  return other == NoValue ? chain : b.join({chain, b.held(other)});
}
/// Whether one node can load or store an integer of this width.
bool canMove(Builder &b, Type integer, bool isStore);
/// Whether a store to part of a word must be merged atomically, because another thread may write
/// the rest of the word.
bool mergesAtomically(Builder &b, const Move &move);
/// Moves an integer that lies within one aligned word as a field of that word.
Loaded moveInWord(Builder &b, const Move &move);

// Vectors.

/// Moves one chunk, of which only the first `live` lanes are not padding.
using ChunkRule = llvm::function_ref<Loaded(const Move &chunk, uint32_t live)>;
/// Cuts any vector move into chunks. `indices` are those of its index, if it has one.
Loaded moveInChunks(Builder &b, const Move &move, uint32_t lanes, llvm::ArrayRef<Val> indices,
                    ChunkRule rule);
/// For contiguous lanes that all take part.
Loaded moveWhole(Builder &b, const Move &move);
/// For a fixed vector of that kind, which fits in the legal vector `container` of its element.
Loaded movePieces(Builder &b, const Move &move, Type container);
/// How many accesses `movePieces` would make.
size_t countPieces(Builder &b, const Move &move, Type container);
/// For a fixed vector of that kind, which is held as scalars.
Loaded moveScalars(Builder &b, const Move &move);
/// Whether the bytes of a fixed vector are held in vectors that can be shuffled and shifted.
bool shufflesBytes(Builder &b, const Move &move);
/// Moves a vector as the bytes that hold it.
Loaded moveAsBytes(Builder &b, const Move &move);
/// For lanes that share bytes.
Loaded movePacked(Builder &b, const Move &move);
/// For such lanes under a mask or length, one in each iteration of a loop. They are not compressed.
Loaded movePackedInLoop(Builder &b, const Move &move);
/// Uses the target's masked, `vp_`, strided or gathering nodes, best on chunks of `lanes`. Gives
/// nothing if it has none that fit.
std::optional<Loaded> tryMasked(Builder &b, const Move &move, uint32_t lanes);
/// For any vector that does not fit `moveWhole`.
Loaded moveMasked(Builder &b, const Move &move);
/// Whether the lanes of a move are less aligned than their own size.
inline bool hasMisalignedLanes(const Move &move) {
  return move.mem.align() < std::bit_floor(move.laneBytes());
}
/// Whether `tryMasked` would succeed if value and memory had this type.
bool hasMaskedAs(Builder &b, Move move, Type type);
/// For a scalable vector that `tryMasked` declined.
Loaded moveScalable(Builder &b, const Move &move);
/// Does the scalar move of a lane, in place of `perform`.
using LaneRule = llvm::function_ref<Loaded(Move lane, Val index)>;
/// The last resort, which needs only the core. A scalable vector has as many moves as it can have
/// lanes, each on the condition that it exists.
Loaded moveEachLane(Builder &b, Move move, LaneRule rule = nullptr);
/// Moves each lane in a loop, in order.
Loaded moveInLoop(Builder &b, const Move &move, LaneRule rule = nullptr);
/// `Builder::unrollOrLoop` for a move.
template <typename Straight, typename Loop>
Loaded unrollOrLoop(Builder &b, const Move &move, Straight straight, Loop looped) {
  const Type index = move.index && takesRegisters(b, move.index) ? move.index.type : Type();
  return b.unrollOrLoop({move.type, move.mask.type, index}, straight, looped);
}

// Nodes that are more than one move.

/// Gives the vector, the number of lanes read and the chain.
Vals lowerFirstFault(Builder &b, const Move &move, Type countType);
/// `move` describes the counters as a gather, and `kind` is the operand that names the intrinsic.
Val lowerHistogram(Builder &b, const Move &move, Val increment, Val kind);
/// `shape` has the offset, and then the size, stride and index of each dimension.
Loaded lowerTransfer(Builder &b, Move move, llvm::ArrayRef<Val> shape);
Vals lowerAtomic(Builder &b, const InputNode &input, Op op, const MemAccess &mem);
Vals lowerVAArg(Builder &b, const InputNode &input);

} // namespace lanefit::memory
