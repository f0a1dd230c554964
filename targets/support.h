// Whether a target has an operation just as it stands. The driver asks this of the input's nodes
// and the builder of what rules emit, so that the two cannot disagree. All types must be legal.
#pragma once

#include "dag/op_traits.h"
#include "targets/spec.h"

namespace lanefit {

/// What a target's answer depends on, for anything but an access to memory.
struct Operation {
  Op op;
  Flags modifiers;    ///< `Strict` or `Vp`.
  Type result;        ///< Of the first result.
  Type operand;       ///< Of the first operand that holds data; for a reduction, of its vector.
  uint64_t immediate; ///< The condition or the `ValueType`, if there is one.
  Type last{};        ///< Of the last operand.
  bool lastIsConstant = false;
};

bool supports(const TargetSpec &target, const Operation &operation);
/// For the memory and atomic shapes. `value` is the type that is loaded or stored.
bool supports(const TargetSpec &target, Op op, Type value, const MemAccess &mem);
/// The part of the last one below that looks at types and payload.
bool supportsHere(const TargetSpec &target, const Graph &graph, Value node);
/// Whether the target has every node with this opcode and these modifiers.
inline bool supportsAll(const TargetSpec &target, Op op, Flags modifiers = Flags::None) {
  return traits(op).shape < Shape::Memory && op != Op::VectorShuffle &&
         target.hasEverywhere(op, modifiers);
}
/// One of the first two, for a node of a graph.
inline bool supports(const TargetSpec &target, const Graph &graph, Value node) {
  return supportsAll(target, graph[node].op, graph[node].flags) ||
         supportsHere(target, graph, node);
}

/// False for vectors of integers and of floats whose lanes must be equally wide, and are not.
bool hasConversionWidths(const TargetSpec &target, Type to, Type from);
/// Whether the target has the `vector_shuffle` with this mask, whose operands have the result's
/// type.
bool hasShuffle(const TargetSpec &target, Type type, llvm::ArrayRef<int32_t> mask);
/// Whether the target can do an access atomically with the node `op`.
bool hasAtomic(const TargetSpec &target, Op op, Type value, const MemAccess &mem);
/// Whether an access is a store that may write only some bytes of a word, on memory whose narrow
/// stores are merged into words. Such a merge would undo it if they were not ordered.
bool writesPartOfWord(const DataModel &model, Op op, const MemAccess &mem);
/// Whether the target can move a value to or from the type that it has in memory.
inline bool hasWidths(const TargetSpec &target, bool isStore, Type value, const MemAccess &mem) {
  return mem.type == value || (isStore ? target.hasTruncatingStore(value, mem.type)
                                       : target.hasExtendingLoad(mem.extension, value, mem.type));
}
/// Whether the target allows an access to `inMemory` at an address with this alignment.
inline bool isAligned(const DataModel &model, Type inMemory, uint64_t align) {
  const uint64_t enough = inMemory.isVector() ? model.vectorAlign : model.scalarAlign;
  return (enough != 0 && align >= enough) || align >= model.leastAlign(inMemory);
}

} // namespace lanefit
