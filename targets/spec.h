// Everything that a target file says, in the form that the legalizer asks about.
#pragma once

#include "dag/op_info.h"
#include "lanefit/target.h"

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

class TargetSpec {
public:
  std::string name;
  DataModel model;
  /// Pointers are among them only on a target where pointers stay pointers.
  std::vector<Type> legalTypes;
  /// Wider atomic accesses go to the library.
  uint32_t maxAtomicBits = 64;

  bool isLegal(Type type) const;
  Step step(Type type) const;
  Layout layout(Type type) const;

  /// The result of comparing two values of a legal type, which is also the condition or mask that
  /// goes with that type. It may be illegal; then such vectors cannot be compared whole.
  Type compareResult(Type type) const;
  /// The legal type of the amount when a legal scalar is shifted. A vector's is its own type.
  Type shiftAmount(Type type) const;

  /// Whether the target has an operation, with the `Strict` or `Vp` in `modifiers`, on a legal
  /// type. That type is the first operand's for comparisons, reductions, `extract_vector_elt` and
  /// stores' values, and otherwise the first result's; a cast must be had on both of its types.
  /// Leaves, plumbing and the integer core on scalars are always there, and so are `bitcast`,
  /// `freeze`, `BUILD_VECTOR` and `extract_vector_elt`, and plain loads and stores.
  bool has(Op op, Type type, Flags modifiers = Flags::None) const;
  /// Whether `has` is true of this operation on every type, and with every condition and access.
  bool hasEverywhere(Op op, Flags modifiers = Flags::None) const;
  /// Whether values of a legal type can be compared with this condition.
  bool hasCondition(Cond cond, Type type) const;
  /// Whether the legal type `value` can be loaded from the narrower `inMemory` of the same lanes.
  /// An integer scalar can always be loaded from `i8`, `i16` or `i32` with some extension.
  bool hasExtendingLoad(Fill extension, Type value, Type inMemory) const;
  /// Likewise for storing; an integer scalar can always be stored as `i8`, `i16` or `i32`.
  bool hasTruncatingStore(Type value, Type inMemory) const;
  /// Whether masked accesses to this type may be expanding or compressing.
  bool hasCompressedAccess(Type value) const;
  /// Whether accesses to this type may be pre- or post-indexed.
  bool hasIndexedAccess(Type value) const;

  /// The symbol for the library routine with this usual name; none if the file marks it absent.
  /// Whether a routine of that name exists at all is for the caller to know.
  std::optional<std::string_view> routine(std::string_view usualName) const;
  /// The description of a node of the target's own, if it has one.
  const OwnNode *ownNode(std::string_view nodeName) const;
};

} // namespace lanefit
