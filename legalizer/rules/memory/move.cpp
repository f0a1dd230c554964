// The entry to the memory rules: from a node of the input, or from another rule's `Access`.
#include "legalizer/rules/memory/move.h"

#include "dag/op_traits.h"

#include "llvm/ADT/SmallString.h"
#include "llvm/ADT/StringExtras.h"
#include <bit>

namespace lanefit {
namespace memory {
namespace {

/// Drops the mask, length or stride where it makes no difference.
Move simplify(Builder &b, Move move) {
  move.isExact = true;
  // A plain access would spread poison over the whole vector, and clear the bits after its end.
  if (move.isPacked())
    return move;
  if (move.mask && b.isAllOnes(move.mask))
    move.mask = {};
  if (!move.mask)
    move.mem.compressed = false;
  if (move.length && !move.type.isScalable()) {
    if (b.numberOf(move.length) >= move.type.lanes())
      move.length = {};
  }
  // Misaligned lanes keep a strided node that the target has, as `tryMasked` would choose it.
  const bool staysStrided = hasMisalignedLanes(move) &&
                            b.has(move.isStore ? Op::StridedStore : Op::StridedLoad, move.type);
  if (move.stride && move.mem.type.bits() % 8 == 0 && !staysStrided) {
    const auto known = b.constantOf(move.stride);
    if (known && known->isNonNegative() && *known == move.laneBytes()) {
      move.stride = {};
      keepAligned(move.mem, move.laneBytes());
    }
  }
  if (!move.isStore && !move.isPredicated())
    move.data = {};
  if (move.isContiguous() && !move.mask.type.isVector())
    move.address = legalAddress(b, move.address, move.mem.addressSpace);
  return move;
}

[[gnu::noinline]] Loaded performLong(Builder &b, const Move &move) {
  if (!isLong(b, move.type))
    return moveWhole(b, move);
  return unrollOrLoop(
      b, move, [&] { return moveWhole(b, move); },
      [&] { return move.isPacked() ? movePacked(b, move) : moveInLoop(b, move); });
}

inline Loaded performPlain(Builder &b, const Move &move) {
  return !move.type.isVector() ? moveScalar(b, move)
         : b.choosesLoops()    ? performLong(b, move)
                               : moveWhole(b, move);
}

Loaded performMasked(Builder &b, const Move &move) {
  if (move.type.isFloat() && move.mem.type.bits() < 8)
    return moveAsInteger(b, move);
  if (mostLanes(b.model, move.type) == 1 || (move.isPacked() && move.mem.compressed))
    return moveMasked(b, move);
  return unrollOrLoop(
      b, move, [&] { return moveMasked(b, move); },
      [&] { return move.isPacked() ? movePackedInLoop(b, move) : moveInLoop(b, move); });
}

/// The operands of a node that have no place in a move.
struct Rest {
  Val number;
  Val free;
  llvm::ArrayRef<Val> repeated;
};

/// Sorts the operands of a node by their roles.
void decode(const InputNode &input, Op op, Move &move, Rest &rest) {
  size_t next = 0;
  for (const char letter : info(op).operands) {
    if (letter == '*') {
      rest.repeated = input.args.drop_front(next - 1);
      return;
    }
    if (isImmediate(letter))
      continue;
    const Val &arg = input.args[next++];
    switch (letter) {
      // clang-format off
    case role::Chain:     move.chain = arg; break;
    case role::Address:   move.address = arg; break;
    case role::Same:
    case role::Element:   move.data = arg; break;
    case role::Mask:
    case role::Condition: move.mask = arg; break;
    case role::Length:    move.length = arg; break;
    case role::Index:     move.index = arg; break;
    case role::Stride:    move.stride = arg; break;
    case role::Number:    rest.number = arg; break;
    default:              rest.free = arg; break;
      // clang-format on
    }
  }
}

/// What an operation wants above this operand when it is promoted.
Fill wantedFill(const Graph &graph, Value user, size_t operand) {
  const Op op = graph[user].op;
  if (op == Op::SetCC)
    return isSigned(graph.condition(user)) ? Fill::Sign : Fill::Zero;
  const auto &newBits = info(op).newBits;
  const NewBits own = operand < newBits.size() ? newBits[operand] : NewBits::Any;
  if (info(op).isSigned || op == Op::SignExtend || own == NewBits::Sign)
    return Fill::Sign;
  const bool takesJunk = !isLanewise(traits(op).shape) || own == NewBits::Any ||
                         op == Op::Truncate || op == Op::AnyExtend || graph.type(user).isFloat();
  return takesJunk && op != Op::UIntToFp ? Fill::Any : Fill::Zero;
}

/// Notes what suits the first user of a load. There are no use lists, but it is seldom far off.
[[gnu::noinline]] void suitFirstUser(const Graph &graph, Value load, Move &move) {
  constexpr Value Lookahead = 48;
  const Value end = std::min(graph.size(), load + Lookahead);
  for (Value user = graph.next(load); user < end; ++user) {
    const llvm::ArrayRef<Value> operands = graph.operands(user).take_front(3);
    if (const auto *use = find(operands, load); use != operands.end()) {
      const Fill fill = wantedFill(graph, user, use - operands.begin());
      move.preferred = fill == Fill::Sign ? Fill::Sign : Fill::Zero;
      move.isComputedOn = isLanewise(traits(graph[user].op).shape);
      move.needsFill = fill != Fill::Any;
      return;
    }
  }
}

/// Whether the registers that a value is loaded into have more bits than it.
inline bool hasSpareBits(Builder &b, Type type) {
  const Type part = b.partOf(type);
  return type.bits() != part.bits() && part.isInt() && type.bits() % part.bits() != 0;
}

/// Metadata without what it says about the value, which is false of a part or of other bits.
[[gnu::noinline]] TextId withoutValueFacts(Builder &b, const InputGraph &in, TextId id) {
  static constexpr std::array<llvm::StringRef, 8> ValueFacts{
      "!range",   "!nonnull",         "!align",       "!nofpclass",
      "!noundef", "!dereferenceable", "!tbaa.struct", "!dereferenceable_or_null"};
  const llvm::StringRef metadata = in.whole().text(id);
  if (id == 0 || (metadata.starts_with("!tbaa ") && !metadata.contains(',')))
    return id;
  llvm::SmallString<128> kept;
  bool isDropped = false;
  // An item starts with `!` and a letter; it may have commas of its own, as in `!{i8 0, i8 2}`.
  for (const llvm::StringRef piece : llvm::split(metadata, ',')) {
    if (const llvm::StringRef item = piece.ltrim(' ');
        item.size() > 1 && item[0] == '!' && llvm::isAlpha(item[1]))
      isDropped = contains(ValueFacts, item.split(' ').first);
    if (!isDropped)
      kept.append({kept.empty() ? "" : ",", piece});
  }
  return kept == metadata ? id : b.addText(kept.str().ltrim(' '));
}

/// Whether a plain scalar access stays one node that moves the same bits.
bool staysWhole(Builder &b, const Move &move) {
  return !move.type.isVector() && isAligned(b.model, move.mem.type, move.mem.align()) &&
         findCarrier(b, move, Type());
}

/// Completes the move of an input node.
[[gnu::always_inline]] inline void suitInput(Builder &b, const InputNode &input, Move &move) {
  if (move.mem.type.isPointer() && !move.type.isPointer())
    move.mem.type = move.mem.type.asInt();
  if (move.mem.metadata != 0 && !staysWhole(b, move))
    move.mem.metadata = withoutValueFacts(b, input.graph, move.mem.metadata);
  if (input.graph[input.node].op == Op::Load && !move.changesWidth() && hasSpareBits(b, move.type))
    suitFirstUser(input.graph.whole(), positionOf(input.node), move);
}

Vals resultsOf(const Loaded &done) {
  return done.value ? Vals{done.value, done.chain} : Vals{done.chain};
}

/// For an access that is not indexed, at an address that `fitAddress` gave.
Vals lowerAccess(Builder &b, const InputNode &input, Op op, const MemAccess &mem) {
  Move move;
  move.mem = mem;
  if ((op == Op::Load || op == Op::Store) && mem.ordering != Ordering::None)
    op = op == Op::Load ? Op::AtomicLoad : Op::AtomicStore;
  if (info(op).shape == Shape::Atomic || op == Op::Histogram)
    move.mem.metadata = withoutValueFacts(b, input.graph, move.mem.metadata);
  if (info(op).shape == Shape::Atomic)
    return lowerAtomic(b, input, op, move.mem);

  Rest rest;
  decode(input, op, move, rest);
  move.isStore = traits(op).yieldsChain;
  if (op == Op::Histogram) {
    move.mem.type = move.type = move.index.type.withElement(move.mem.type);
    return {lowerHistogram(b, move, rest.number, rest.free)};
  }
  move.type = move.isStore ? move.data.type : input.types[0];
  suitInput(b, input, move);
  if (op == Op::VpLoadFF)
    return lowerFirstFault(b, move, input.types[1]);
  if (op == Op::TransferRead || op == Op::TransferWrite)
    return resultsOf(lowerTransfer(b, move, rest.repeated));
  return resultsOf(perform(b, move));
}

Move moveOf(const Access &access, bool isStore, Type type, Val data) {
  return {isStore, type,        access.chain,  access.address, access.mem,
          data,    access.mask, access.length, access.index,   access.stride};
}

[[gnu::noinline]] Loaded performAny(Builder &b, const Move &move) {
  if (!move.isPredicated() && move.isContiguous() && b.isLegal(move.address.type))
    return performPlain(b, move);
  if ((move.mask && b.isZero(move.mask)) || (move.length && b.isZero(move.length))) {
    const Val value = move.data ? move.data : b.undef(move.type);
    return {move.isStore ? Val{} : value, move.chain};
  }
  const Move simple = simplify(b, move);
  if (simple.type.isVector() && (simple.isPredicated() || !simple.isContiguous()))
    return performMasked(b, simple);
  return performPlain(b, simple);
}

} // namespace

Loaded perform(Builder &b, const Move &move) {
  const bool isPlain = !move.isPredicated() && move.isContiguous() && move.address.isWhole();
  return isPlain ? performPlain(b, move) : performAny(b, move);
}

} // namespace memory

Loaded load(Builder &b, Type type, const Access &access) {
  return perform(b, memory::moveOf(access, false, type, access.passThru));
}

Val store(Builder &b, Val value, const Access &access) {
  return perform(b, memory::moveOf(access, true, value.type, value)).chain;
}

MemAccess plainAccess(Type type, uint64_t align) {
  MemAccess mem;
  mem.type = type;
  mem.alignLog2 = UINT8_MAX;
  memory::keepAligned(mem, std::max<uint64_t>(align, 1));
  mem.baseAlignLog2 = mem.alignLog2;
  return mem;
}

Val times(Builder &b, Val x, uint64_t size) {
  const auto shift = static_cast<uint32_t>(std::countr_zero(size));
  if (llvm::isPowerOf2_64(size) && shift < x.type.bits())
    return b.shl(x, shift);
  return b.mul(x, b.constant(x.type, size));
}

MemAccess slotAccess(const Builder &b, Type type, uint64_t align) {
  MemAccess mem = plainAccess(type, align);
  mem.addressSpace = b.model.stackSpace;
  return mem;
}

Loaded lowerPlainAccess(Builder &b, InputGraph in, InputValue node, Value chain, const Val &address,
                        const Val *data) {
  using namespace memory;
  Move move;
  move.isStore = data != nullptr;
  move.data = data ? *data : Val{};
  move.type = data ? data->type : in.type(node);
  move.chain = {Type::chain(), chain};
  move.address = address;
  move.mem = in.access(node);
  if (move.mem.ordering != Ordering::None)
    return {};
  if (move.mem.addressSpace != 0 || move.address.type != b.usualAddress || !move.address.isWhole())
    move.address = fitAddress(b, move.address, move.mem.addressSpace);
  suitInput(b, {in, node}, move);
  return perform(b, move);
}

Vals lowerMemory(Builder &b, const InputNode &input) {
  using namespace memory;
  const Op op = input.graph[input.node].op;
  if (op == Op::VAArg)
    return lowerVAArg(b, input);

  MemAccess mem = input.graph.access(input.node);
  Vals args(input.args.begin(), input.args.end());
  Val &address = args[traits(op).address];
  // An indexed access is a plain one beside an addition.
  Val updated;
  if (const Indexing mode = std::exchange(mem.indexing, Indexing::None); mode != Indexing::None) {
    const Val bytes = b.sext(args.pop_back_val(), address.type.bits());
    const bool descends = mode == Indexing::PreDec || mode == Indexing::PostDec;
    updated = b.offset(address, descends ? b.neg(bytes) : bytes);
    address = mode == Indexing::PreInc || mode == Indexing::PreDec ? updated : address;
  }
  const bool addressesLanes =
      info(op).shape == Shape::Memory && op != Op::Load && op != Op::Store && op != Op::VpLoadFF;
  address = fitAddress(b, address, mem.addressSpace, addressesLanes);
  Vals results = lowerAccess(b, {input.graph, input.node, input.types, args}, op, mem);
  if (updated)
    results.insert(results.end() - 1, updated);
  return results;
}

} // namespace lanefit
