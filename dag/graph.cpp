#include "dag/graph_writer.h"

#include "llvm/ADT/STLExtras.h"

#include <algorithm>
#include <numeric>

namespace lanefit {
namespace {

/// How a `CalleeValue` lies in a payload.
struct PackedValue {
  Type type;
  uint32_t extension = 0;
  uint32_t parts = 0;
};

/// The words before the values and the name in the payload of a `libcall`.
struct CalleeHeader {
  uint32_t params = 0;
  uint32_t results = 0;
  uint32_t nameLength = 0;
};

} // namespace

std::string_view Graph::text(TextId id) const { return annotations ? (*annotations)[id] : ""; }

Source Graph::source(Value node) const {
  const Value origin = nodes[node].origin;
  return annotations && origin < annotations->sources.size() ? annotations->sources[origin]
                                                             : Source{};
}

llvm::SmallVector<uint32_t, 4> packConstant(const llvm::APInt &bits) {
  llvm::SmallVector<uint32_t, 4> words(size_t{bits.getNumWords()} * 2);
  std::memcpy(words.data(), bits.getRawData(), words.size() * 4);
  return words;
}

llvm::APInt Graph::constant(Value node) const {
  const Payload bits = payload(node);
  llvm::SmallVector<uint64_t, 2> wide(bits.size() / 2);
  std::memcpy(wide.data(), bits.data(), bits.size() * 4);
  return {type(node).bits(), wide};
}

llvm::SmallVector<uint32_t, 32> packCallee(const Callee &callee) {
  llvm::SmallVector<uint32_t, 32> words;
  appendRecord(words, CalleeHeader{static_cast<uint32_t>(callee.params.size()),
                                   static_cast<uint32_t>(callee.results.size()),
                                   static_cast<uint32_t>(callee.name.size())});
  for (const llvm::ArrayRef values :
       {llvm::ArrayRef(callee.params), llvm::ArrayRef(callee.results)})
    for (const auto &[type, extension, parts] : values)
      appendRecord(words, PackedValue{type, static_cast<uint32_t>(extension), parts});
  appendText(words, callee.name);
  return words;
}

Callee Graph::callee(Value node) const {
  Payload rest = payload(node);
  const auto header = takeRecord<CalleeHeader>(rest);
  Callee callee;
  for (uint32_t i = 0; i < header.params + header.results; ++i) {
    const auto packed = takeRecord<PackedValue>(rest);
    const CalleeValue value{packed.type, static_cast<Fill>(packed.extension), packed.parts};
    i < header.params ? callee.params.push_back(value) : callee.results.push_back(value);
  }
  callee.name.assign(reinterpret_cast<const char *>(rest.data()), header.nameLength);
  return callee;
}

void GraphWriter::sweep(llvm::SmallVectorImpl<Value> &renumbered, Value firstUnused) {
  renumbered.assign(graph.size(), 0);
  const Value firstDead = markLive(renumbered.data(), firstUnused);
  std::iota(renumbered.begin(), renumbered.begin() + firstDead, 0);
  if (firstDead != graph.size())
    closeGaps(firstDead, renumbered.data());
}

/// Marks each node that the roots reach, at its first result. Gives the first that they do not.
/// It stops where all earlier nodes have users, and no dead node is among those.
Value GraphWriter::markLive(Value *isLive, Value inDoubt) const {
  for (const Value root : graph.roots())
    isLive[root] = 1;
  Value firstDead = graph.size();
  const uint32_t *const words = graph.words.data();
  const Node *node = graph.nodes.end();
  for (Value value = graph.size(); value-- > inDoubt;) {
    if ((--node)->op == Op::Result)
      isLive[value - 1] |= isLive[value];
    else if (isLive[value] != 0)
      for (const Value operand : llvm::ArrayRef(words + node->start, node->operandCount))
        isLive[operand] = 1;
    else
      for (firstDead = value; const Value operand : graph.operands(value))
        inDoubt = isLive[operand] != 0 ? inDoubt : std::min(inDoubt, graph.nodeOf(operand));
  }
  return firstDead;
}

/// From `firstDead` on, each mark gives way to the value's new number.
void GraphWriter::closeGaps(Value firstDead, Value *numbers) {
  Node *const nodes = graph.nodes.data();
  uint32_t *const words = graph.words.data();
  const Value size = graph.size();
  Value next = firstDead;
  bool isLive = false;
  for (Value value = firstDead; value < size; ++value) {
    // Of a node with several results, the first speaks for all.
    if (nodes[value].op != Op::Result)
      isLive = numbers[value] != 0;
    numbers[value] = isLive ? next : NoValue;
    if (!isLive)
      continue;
    const Node &node = nodes[next++] = nodes[value];
    for (Value &operand : llvm::MutableArrayRef(words + node.start, node.operandCount))
      operand = numbers[operand];
  }
  graph.nodes.truncate(next);
  for (Value &root : graph.rootValues)
    root = numbers[root];
}

} // namespace lanefit
