#include "legalizer/emit/slots.h"

#include "dag/op_traits.h"
#include "dag/signature.h"
#include "legalizer/emit/refusal.h"

#include "llvm/ADT/STLExtras.h"

namespace lanefit {
namespace {

/// Whether a node does nothing with an operand but access memory through it.
bool isAccessedThrough(Op op, size_t operand) {
  const OpTraits row = traits(op);
  if (isBulk(op))
    return operand == 1 || (operand == 2 && op != Op::MemSet);
  return (row.shape == Shape::Memory || row.shape == Shape::Atomic) && operand == row.address;
}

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

} // namespace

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

llvm::DenseSet<int64_t> findEscapingSlots(const Function &function) {
  llvm::DenseSet<int64_t> escaping;
  for (const Block &block : function.blocks)
    addEscapingSlots(block.graph, function.isDump, escaping);
  return escaping;
}

} // namespace lanefit
