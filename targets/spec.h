// Everything that a target file says, in the form that the legalizer asks about.
#pragma once

#include "dag/op_info.h"
#include "lanefit/target.h"

#include <array>
#include <bitset>
#include <optional>

namespace lanefit {

/// All the steps for a type, composed: its lanes go into `groups` runs of `part.lanes()` each, and
/// each run takes `limbs` parts, low bits first. Runs and limbs that would be all padding are left
/// out: `v17f32` is five `v4f32` and `i136` three `i64`. Floats that the target lacks are carried
/// as their bits, in integers.
struct Layout {
  Type part; ///< None if the target cannot hold the type.
  uint32_t groups = 1;
  uint32_t limbs = 1;
};

/// A lane-wise node of the target's own. Arrays follow its operands; missing entries are `Unfit`
/// and `Any`. Operands that are not vectors go to every part as they are.
struct OwnNode {
  std::string name;
  std::vector<NewBits> newBits;
  std::vector<Pad> newLanes;
};

/// What a target may have or lack on each legal type, numbered: every opcode in each of its forms,
/// every condition, and the special kinds of access.
namespace feature {
constexpr size_t of(Op op, Flags modifiers = Flags::None) {
  // The plain forms lie together, in one line of the cache.
  const uint32_t form =
      static_cast<uint32_t>(modifiers & Modifiers) / static_cast<uint32_t>(Flags::Strict);
  return (form * OpCount) + static_cast<size_t>(op);
}
constexpr size_t of(Cond cond) { return (OpCount * 4) + static_cast<size_t>(cond); }
constexpr size_t extendingLoad(Fill fill) {
  return of(Cond::True2) + 1 + static_cast<size_t>(fill);
}
constexpr size_t TruncatingStore = extendingLoad(Fill::Sign) + 1;
constexpr size_t CompressedAccess = TruncatingStore + 1;
constexpr size_t IndexedAccess = CompressedAccess + 1;
constexpr size_t JumpTable = IndexedAccess + 1; ///< A `switch` whose cases count up from zero.
// The rest are the forms that an operation may take. A target has each unless its file names it.
// operand_forms.h has a row for each.
constexpr size_t MaskedResize = JumpTable + 1;        ///< Masked accesses that extend or truncate.
constexpr size_t VariableLane = MaskedResize + 1;     ///< A lane index that is not a constant.
constexpr size_t VariableRotate = VariableLane + 1;   ///< Likewise a rotate's or funnel's amount.
constexpr size_t VariableSplice = VariableRotate + 1; ///< Likewise the offset of a splice.
constexpr size_t OddInReg = VariableSplice + 1;   ///< Extending from other than 8, 16 or 32 bits.
constexpr size_t NarrowSaturation = OddInReg + 1; ///< Converting to less than the result's range.
constexpr size_t MixedCopySign = NarrowSaturation + 1; ///< Taking the sign from another format.
constexpr size_t MixedConversion = MixedCopySign + 1;  ///< Between lanes of unlike widths.
constexpr size_t ZipShuffle = MixedConversion + 1;     ///< Interleaving halves of two vectors.
constexpr size_t UnzipShuffle = ZipShuffle + 1;        ///< Taking the even or the odd lanes of two.
constexpr size_t OneSourceShuffle = UnzipShuffle + 1;  ///< Any order of one vector's lanes.
constexpr size_t TwoSourceShuffle = OneSourceShuffle + 1; ///< Any choice from two vectors.
/// A load may read past its own bytes, up to its alignment. Files have no name for this: it holds
/// on every machine, and only a host whose objects end where they say takes it away.
constexpr size_t WidenedLoad = TwoSourceShuffle + 1;
/// An access with a mask, length, stride or index may be volatile. Files have no name for it
/// either.
constexpr size_t VolatileMask = WidenedLoad + 1;
constexpr size_t Count = VolatileMask + 1;
} // namespace feature
using Features = std::bitset<feature::Count>;

/// The library routines that follow the rounding mode and raise floating-point exceptions.
enum class StrictRoutines : uint8_t {
  Hardware, ///< Only those that compute in a format whose strict arithmetic the target has.
  Math,     ///< Also the C library's math functions in every other format.
  All,      ///< Also the soft-float arithmetic, comparisons and conversions.
};

/// What the back end can pass to a function and get back from one, in LLVM IR.
struct Calls {
  /// Outward signatures and library routines take the parts of an illegal type too.
  bool legalTypesOnly = false;
  /// The parts past these numbers go through memory. Zero for no limit.
  unsigned maxParams = 0, maxResults = 0;
};

struct Description;
struct OperationRule;

class TargetSpec {
public:
  /// The most legal types that a target may have.
  static constexpr size_t MaxLegalTypes = 512;
  /// The most bits in a legal integer, and in any pointer.
  static constexpr uint32_t WidestRegister = 1024;

  /// Works out the tables for a description whose types `checkTypes` accepts.
  explicit TargetSpec(const std::shared_ptr<const Description> &source);

  std::string name;
  DataModel model;
  /// Pointers are among them only on a target where pointers stay pointers.
  std::vector<Type> legalTypes;
  /// The widths of their integers and integer lanes, rising.
  llvm::SmallVector<uint32_t, 8> integerWidths;
  /// The widest scalar integer among them, and the width of the widest scalable integer lane.
  Type widestInteger;
  uint32_t widestScalableLane = 0;
  /// The fixed vector among them with the most lanes, if there is one.
  Type longestFixed;
  /// The most alignment that the contents of a new slot are given: the stack's, or what an access
  /// to a register needs if that is more.
  uint32_t slotAlign = 16;
  /// Wider atomic accesses go to the library.
  uint32_t maxAtomicBits = 64;
  /// A narrower atomic update works on the aligned word of this width around it.
  uint32_t minAtomicBits = 8;
  /// An atomic access of this width is done in two registers of half the width. Zero for none.
  uint32_t pairAtomicBits = 0;
  /// Whether `i1` has no bits, as in SPIR-V: it takes part in no arithmetic, cast or access.
  bool logicalBooleans = false;
  /// Whether a pointer that is wider than every integer cannot be taken apart, as in SPIR-V.
  bool logicalPointers = false;
  /// Whether the back end takes `freeze` in LLVM IR. A graph may hold the node either way.
  bool hasFreeze = true;
  StrictRoutines strictRoutines = StrictRoutines::Hardware;
  Calls calls;

  bool isLegal(Type type) const {
    const Type first = slotTypes[firstSlot(type)];
    return LLVM_LIKELY(first == type) || !type.isData() || (first && rowOf(type) != IllegalRow);
  }
  /// The legal vectors that have the element of `type`, and are scalable if it is.
  llvm::ArrayRef<Type> vectorsLike(Type type) const;
  Step step(Type type) const;
  /// The entry of the target file, or the general rule, that chooses `step(type)`.
  std::string reason(Type type) const;
  Layout layout(Type type) const;
  /// A vector whose lanes the rules for `type` may have to count, if the index type cannot.
  Type beyondIndex(Type type) const;

  /// The result of comparing two values of a legal type, which is also the condition or mask that
  /// goes with that type. It may be illegal; then such vectors cannot be compared whole.
  Type compareResult(Type type) const {
    const bool masks = type.isScalable() ? scalableMasks : fixedMasks;
    return !type.isVector() ? scalarCompare : masks ? type.asBool() : type.asInt();
  }
  /// The legal type of the amount when a legal scalar is shifted. A vector's is its own type.
  Type shiftAmount(Type type) const {
    return type.isVector() || !scalarAmount ? type : scalarAmount;
  }
  /// The type in which nodes take an address of a space: its pointer if that is legal, else the
  /// narrowest integer that holds it, else another legal pointer of its width. If there is none,
  /// this is the illegal integer of that width.
  Type addressType(uint32_t space) const;
  /// The width of what a node adds to an address: its own, unless no legal integer is that wide.
  uint32_t offsetBits(Type address) const {
    if (!address.isPointer() || isLegal(address.element().asInt()))
      return address.bits();
    return (logicalPointers ? model.indexType : layout(address.element().asInt()).part).bits();
  }

  /// Whether the target has an operation, with the `Strict` or `Vp` in `modifiers`, on a legal
  /// type. That type is the first operand's for comparisons, reductions, `extract_vector_elt` and
  /// stores' values, and otherwise the first result's; a cast must be had on both of its types.
  /// Leaves, plumbing and the integer core on scalars are always there, and so are `bitcast`,
  /// `freeze`, `BUILD_VECTOR` and `extract_vector_elt`, and plain loads and stores. So are
  /// `splat_vector` and `step_vector` on scalable vectors, and `vscale` if there are any.
  /// A file can take `mul`, `select`, `load_if` and `store_if` from scalars. Nothing is had on an
  /// illegal type.
  bool has(Op op, Type type, Flags modifiers = Flags::None) const {
    return features(type)[feature::of(op, modifiers)];
  }
  const Features &features(Type type) const { return rows[rowOf(type)]; }
  /// Whether `has` is true of this operation on every type, and with every condition and access.
  bool hasEverywhere(Op op, Flags modifiers = Flags::None) const {
    return everywhere[feature::of(op, modifiers)];
  }
  /// Whether the shuffles that the target has may take any lanes of two vectors.
  bool hasAnyShuffle() const { return everywhere[feature::TwoSourceShuffle]; }
  bool widensLoads() const { return everywhere[feature::WidenedLoad]; }
  /// Whether an access may be given a mask, length, stride or index.
  bool mayMask(const MemAccess &mem) const {
    return !mem.isVolatile || everywhere[feature::VolatileMask];
  }
  /// Whether values of a legal type can be compared with this condition.
  bool hasCondition(Cond cond, Type type) const { return rows[rowOf(type)][feature::of(cond)]; }
  /// Whether the legal type `value` can be loaded from the narrower `inMemory` of the same lanes.
  /// An integer scalar can be loaded from `i8`, `i16` or `i32` unless the file says otherwise.
  bool hasExtendingLoad(Fill extension, Type value, Type inMemory) const;
  /// Likewise for storing.
  bool hasTruncatingStore(Type value, Type inMemory) const;
  /// Whether masked accesses to this type may be expanding or compressing.
  bool hasCompressedAccess(Type value) const {
    return rows[rowOf(value)][feature::CompressedAccess];
  }
  /// Whether its masked, `vp_`, strided and gathering accesses may extend or truncate too.
  bool hasMaskedResize(Type value) const { return rows[rowOf(value)][feature::MaskedResize]; }
  /// Whether accesses to this type may be pre- or post-indexed.
  bool hasIndexedAccess(Type value) const { return rows[rowOf(value)][feature::IndexedAccess]; }
  /// Whether a value of this type can be the index of a jump table.
  bool hasJumpTable(Type index) const {
    return index.isInt() && !index.isVector() && features(index)[feature::JumpTable];
  }

  /// Whether the file asks for the library routine, and not inline code, for an operation that the
  /// target lacks on a scalar type, legal or not.
  bool prefersCall(Op op, Type type) const;
  /// The symbol for the library routine with this usual name; none if it is absent. Whether a
  /// routine of that name exists at all is for the caller to know. Those that only some libraries
  /// have are absent unless the file names them: `__*bitint*`, `__*divmod*`, `__aeabi_*`, and
  /// `*f128` where `i64` is not legal.
  std::optional<std::string_view> routine(std::string_view usualName) const;
  /// LLVM's number for the calling convention of the routine with this symbol. Zero is C's.
  uint32_t convention(std::string_view symbol) const;
  /// The description of a node of the target's own, if it has one.
  const OwnNode *ownNode(std::string_view nodeName) const;

  /// The same target with more rules, and with more pointers that stay pointers.
  Target amended(llvm::ArrayRef<OperationRule> rules, llvm::ArrayRef<Type> pointers = {}) const;

  /// What the files said.
  const Description &description() const { return *source; }

private:
  static constexpr uint16_t IllegalRow = 0;
  static constexpr uint16_t NoDataRow = 1;

  static constexpr unsigned SlotBits = 10;

  static size_t firstSlot(Type type) { return type.raw() * 0x9E3779B97F4A7C15 >> (64 - SlotBits); }
  uint16_t rowOf(Type type) const {
    if (!type.isData())
      return NoDataRow;
    size_t slot = firstSlot(type);
    while (LLVM_UNLIKELY(slotTypes[slot] != type && slotTypes[slot]))
      slot = (slot + 1) % slotTypes.size();
    return slotRows[slot];
  }

  void alignSlots();
  void tabulateTypes();
  void tabulateOperations();
  void tabulateParts();
  uint32_t narrowestAccess() const;
  bool updatesAtomically(uint32_t bits) const;
  Step scalarStep(Type type) const;
  Step vectorStep(Type type) const;
  Type findPart(Type type) const;
  Type scalableCarrier(Type type) const;
  bool hasAccess(size_t kind, Type value, Type inMemory) const;

  std::shared_ptr<const Description> source;
  // Copies of what the description says, for the rules that ask at every node.
  Type scalarCompare, scalarAmount;
  bool fixedMasks, scalableMasks;
  // An open hash table from each legal type to its place in `rows`. Nearly every node asks it;
  // docs/performance.md has the gain.
  std::array<Type, size_t{1} << SlotBits> slotTypes{};
  std::array<uint16_t, size_t{1} << SlotBits> slotRows{};
  std::vector<Features> rows;
  /// The legal vectors, grouped by their type with one lane.
  std::vector<std::pair<Type, std::vector<Type>>> vectors;
  Features everywhere;
  /// The rules that speak of extending loads or truncating stores, the last first.
  std::vector<const OperationRule *> accessRules;
  std::vector<Type> usualParts; // `Layout::part` for the everyday elements and lane counts.
};

} // namespace lanefit
