// The stack slots of a function: new ones, and those that no other thread can reach.
#include "legalizer/emit/emitter.h"

#include "dag/match.h"
#include "dag/signature.h"

#include "llvm/Support/MathExtras.h"

namespace lanefit {
namespace {

/// Whether a node does nothing with an operand but access memory through it.
bool isAccessedThrough(Op op, size_t operand) {
  const OpTraits row = traits(op);
  if (isBulk(op))
    return operand == 1 || (operand == 2 && op != Op::MemSet);
  return (row.shape == Shape::Memory || row.shape == Shape::Atomic) && operand == row.address;
}

/// An address stays private while its block only adds offsets to it and accesses memory through it.
void addEscapingSlots(const Graph &graph, bool isDump, llvm::DenseSet<int64_t> &escaping) {
  std::vector<Value> slotOf(graph.size(), NoValue);
  const auto escape = [&](Value value) {
    if (slotOf[value] != NoValue)
      escaping.insert(graph.slot(slotOf[value]).index);
  };
  for (Value node = 0; node < graph.size(); node = graph.next(node)) {
    const Op op = graph[node].op;
    if (op == Op::FrameIndex)
      slotOf[node] = node;
    // An indexed access also gives its address as a result.
    const bool isIndexed =
        traits(op).shape == Shape::Memory && graph.access(node).indexing != Indexing::None;
    const llvm::ArrayRef<Value> operands = graph.operands(node);
    for (size_t i = 0; i < operands.size(); ++i)
      if (i == 0 && (op == Op::PtrAdd || op == Op::Add))
        slotOf[node] = slotOf[operands[i]];
      else if (isIndexed || !isAccessedThrough(op, i))
        escape(operands[i]);
    // A dump does not show what the other blocks of its function do.
    if (isDump)
      escape(node);
  }
  llvm::for_each(graph.roots(), escape);
}

/// A number above those of all the function's slots.
int32_t firstFreeSlot(const Function &function) {
  int64_t next = 0;
  for (const Block &block : function.blocks)
    for (Value node = 0; node < block.graph.size(); ++node)
      if (block.graph[node].op == Op::FrameIndex)
        next = std::max(next, int64_t{block.graph.slot(node).index} + 1);
  if (next > INT32_MAX / 2)
    throw Refusal{"it needs a stack slot, and the input has used up their numbers"};
  return static_cast<int32_t>(next);
}

} // namespace

Value Emitter::addSlot(uint64_t bytes, uint64_t align, bool scalable) {
  StackSlot slot;
  firstSlot = firstSlot ? firstSlot : firstFreeSlot(*function);
  slot.index = *firstSlot + progress.slots++;
  slot.alignLog2 = static_cast<uint8_t>(llvm::Log2_64(std::min<uint64_t>(align, model.stackAlign)));
  // A load may be widened up to its alignment, and must still lie within the slot.
  slot.size = scalable ? bytes : llvm::alignTo(bytes, uint64_t{1} << slot.alignLog2);
  slot.scalable = scalable;
  return addNode({Op::FrameIndex, target.addressType(model.stackSpace), {}, pack(slot)});
}

bool Emitter::isPrivate(Value address) {
  // Following only so many offsets keeps the time linear.
  Match base(graph(), address);
  for (int step = 1; step < 64 && base.is(Op::Add, Op::PtrAdd); ++step)
    base = base[0];
  if (!base.is(Op::FrameIndex))
    return false;
  if (!escapingSlots) {
    escapingSlots.emplace();
    for (const Block &each : function->blocks)
      addEscapingSlots(each.graph, function->isDump, *escapingSlots);
  }
  return !escapingSlots->contains(graph().slot(base.id()).index);
}

} // namespace lanefit
