#include "targets/support.h"
#include "dag/lists.h"

#include "dag/op_traits.h"
#include "dag/signature.h"
#include "targets/operand_forms.h"

#include "llvm/ADT/STLExtras.h"

#include <bit>

namespace lanefit {
namespace {

/// The type by which a target knows an access.
Type accessedType(const Graph &graph, Value node) {
  const Op op = graph[node].op;
  if (op == Op::Histogram)
    return graph.type(graph.operands(node)[4]);
  return graph.type(traits(op).yieldsChain ? graph.operands(node)[1] : node);
}

/// See `Operation::operand`.
Type operandType(const Graph &graph, Value node) {
  const bool wantsVector = traits(graph[node].op).yieldsElement;
  for (const Value operand : graph.operands(node))
    if (const Type type = graph.type(operand); wantsVector ? type.isVector() : type.isData())
      return type;
  return graph.type(node);
}

/// Whether the operands are of a form that the operation may take on the type `subject`.
bool hasForm(const TargetSpec &target, const Operation &operation, Type subject) {
  if (const OperandForm *form = operandFormOf(operation.op))
    return !form->isTaken(operation, subject) || target.features(subject)[form->feature];
  return traits(operation.op).shape != Shape::Cast ||
         hasConversionWidths(target, operation.result, operation.operand);
}

/// Whether a value is a constant, or the same one in every lane. Lanes that no scalar register
/// holds are spelled in parts.
bool isUniformConstant(const Graph &graph, Value value) {
  const bool isCast = graph[value].op == Op::Bitcast;
  const Value lanes = isCast ? graph.operands(value)[0] : value;
  const Op op = graph[lanes].op;
  if (op != Op::BuildVector && op != Op::SplatVector && op != Op::SplatVectorParts)
    return op == Op::Constant && !isCast;
  if (!graph.type(value).isVector() || graph.type(value).bits() % graph.type(lanes).bits() != 0)
    return false;
  const llvm::ArrayRef<Value> parts = graph.operands(lanes);
  const size_t period = op == Op::SplatVectorParts
                            ? parts.size()
                            : std::max<size_t>(parts.size() / graph.type(value).lanes(), 1);
  return parts.drop_front(period) == parts.drop_back(period) &&
         all_of(parts.take_front(period),
                [&](Value part) { return graph[part].op == Op::Constant; });
}

/// Whether each defined lane of a mask is the one that `wanted` gives for its position.
template <typename Wanted>
bool follows(llvm::ArrayRef<int32_t> mask, Wanted wanted) {
  for (uint32_t position = 0; const int32_t lane : mask)
    if (static_cast<uint32_t>(lane) != wanted(position++) && lane >= 0)
      return false;
  return true;
}

} // namespace

bool hasConversionWidths(const TargetSpec &target, Type to, Type from) {
  return !to.isVector() || to.bits() == from.bits() || to.isFloat() == from.isFloat() ||
         target.features(to.isFloat() ? to : from)[feature::MixedConversion];
}

bool hasShuffle(const TargetSpec &target, Type type, llvm::ArrayRef<int32_t> mask) {
  const Features &has = target.features(type);
  if (!has[feature::of(Op::VectorShuffle)] || has[feature::TwoSourceShuffle])
    return has[feature::of(Op::VectorShuffle)];
  const auto lanes = static_cast<int32_t>(mask.size());
  if (has[feature::OneSourceShuffle] && all_of(mask, [&](int32_t lane) { return lane < lanes; }))
    return true;
  return lanes % 2 == 0 && any_of(std::array{0U, 1U}, [&](uint32_t half) {
           const auto zip = [&, first = half * lanes / 2](uint32_t i) {
             return first + (i / 2) + (i % 2 * lanes);
           };
           const auto unzip = [&](uint32_t i) { return (2 * i) + half; };
           return (has[feature::ZipShuffle] && follows(mask, zip)) ||
                  (has[feature::UnzipShuffle] && follows(mask, unzip));
         });
}

bool supports(const TargetSpec &target, const Operation &operation) {
  const auto [op, modifiers, result, operand, immediate, last, lastIsConstant] = operation;
  const OpTraits row = traits(op);
  if (op == Op::VectorShuffle && operand != result)
    return false;
  const bool goesByOperand =
      row.shape == Shape::Compare || row.yieldsElement || row.shape == Shape::Reduction;
  const Type subject = goesByOperand ? operand : result;
  const bool converts = row.shape == Shape::Cast || op == Op::Bitcast;
  return target.has(op, subject, modifiers) && hasForm(target, operation, subject) &&
         (!converts || target.has(op, operand, modifiers)) &&
         (!row.hasCondition || target.hasCondition(static_cast<Cond>(immediate), operand));
}

bool writesPartOfWord(const DataModel &model, Op op, const MemAccess &mem) {
  const Type unit = op == Op::Store ? mem.type : mem.type.element();
  return model.wordBytes > 1 && traits(op).yieldsChain &&
         (mem.align() < model.wordBytes || unit.storeBytes() % model.wordBytes != 0);
}

bool hasAtomic(const TargetSpec &target, Op op, Type value, const MemAccess &mem) {
  const uint64_t size = mem.type.storeBytes();
  // An aligned load or store is atomic at any width that the target can move at all.
  const bool onlyMoves = op == Op::AtomicLoad || op == Op::AtomicStore;
  const bool isWideEnough = size * 8 >= target.minAtomicBits ||
                            (onlyMoves && hasWidths(target, op == Op::AtomicStore, value, mem));
  const bool fits =
      isAtomicPair(op) ? size * 8 == target.pairAtomicBits : size * 8 <= target.maxAtomicBits;
  return llvm::isPowerOf2_64(size) && mem.align() >= size && isWideEnough && fits &&
         target.has(op, value);
}

bool supports(const TargetSpec &target, Op op, Type value, const MemAccess &mem) {
  if ((op == Op::Load || op == Op::Store) && mem.type == value && mem.ordering == Ordering::None &&
      mem.indexing == Indexing::None && !mem.compressed) [[likely]]
    return target.has(op, value) && isAligned(target.model, value, mem.align());
  const OpTraits row = traits(op);
  if (row.shape == Shape::Atomic)
    return hasAtomic(target, op, value, mem);
  const bool isStore = row.yieldsChain;
  if (mem.ordering != Ordering::None &&
      !hasAtomic(target, isStore ? Op::AtomicStore : Op::AtomicLoad, value, mem))
    return false;
  const auto mayResize = [&] {
    return mem.type == value || target.hasMaskedResize(value) ||
           !contains(info(op).operands, role::Mask);
  };
  const bool byLane = mem.compressed || row.addressesLanes;
  return target.has(op, value) &&
         isAligned(target.model, byLane ? mem.type.element() : mem.type, mem.align()) &&
         (op == Op::Histogram || (hasWidths(target, isStore, value, mem) && mayResize())) &&
         (!mem.compressed || target.hasCompressedAccess(value)) &&
         (mem.indexing == Indexing::None || target.hasIndexedAccess(value));
}

bool supportsHere(const TargetSpec &target, const Graph &graph, Value node) {
  const Node &record = graph[node];
  const Shape shape = traits(record.op).shape;
  if (shape == Shape::Memory || shape == Shape::Atomic)
    return supports(target, record.op, accessedType(graph, node), graph.access(node));
  const Flags modifiers = record.flags & Modifiers;
  if (record.op == Op::VectorShuffle && !hasShuffle(target, record.type, graph.shuffleMask(node)))
    return false;
  Operation operation{record.op, modifiers, record.type, operandType(graph, node),
                      graph.immediate(node)};
  // The mask and the length of a `vp_` form come after the operand that matters.
  const llvm::ArrayRef<Value> operands =
      graph.operands(node).drop_back(has(modifiers, Flags::Vp) ? 2 : 0);
  if (!operands.empty()) {
    operation.last = graph.type(operands.back());
    operation.lastIsConstant =
        operandFormOf(record.op) && isUniformConstant(graph, operands.back());
  }
  return supports(target, operation);
}

} // namespace lanefit
