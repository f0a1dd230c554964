#include "legalizer/emit/emitter.h"

#include "llvm/ADT/STLExtras.h"

namespace lanefit {

Value Emitter::joinChains(llvm::ArrayRef<Value> chains) {
  if (chains.empty())
    return entryChain();
  const bool areEqual = all_of(chains, [&](Value chain) { return chain == chains[0]; });
  return areEqual ? chains[0] : nodes.internBySize({Op::TokenFactor, Type::chain(), chains});
}

TextId Emitter::addText(std::string_view text) {
  if (!texts) {
    const std::shared_ptr<const Annotations> &known = GraphWriter::annotations(*input);
    texts = std::make_shared<Annotations>(known ? *known : Annotations());
    addedTexts.clear();
  }
  const auto [known, isNew] = addedTexts.try_emplace(text);
  if (isNew)
    known->second = texts->add(text);
  return known->second;
}

void Emitter::remark(Remark::Cost cost, std::string_view reason) {
  if (!trace)
    return;
  for (const Remark &earlier : llvm::reverse(trace->remarks)) {
    if (earlier.block != block || earlier.origin != nodes.origin)
      break;
    if (earlier.cost == cost)
      return;
  }
  trace->remarks.push_back({block, nodes.origin, cost, reason});
}

void Emitter::refuse(const llvm::Twine &reason, const llvm::Twine &note) {
  throw Refusal{reason.str(), note.str()};
}

void Emitter::startFunction(const Function &source, Trace *traced, bool isLent) {
  function = &source;
  lendsMemory = isLent && source.blocks.size() == 1;
  trace = traced;
  progress = {};
  firstSlot.reset();
  escapingSlots.reset();
}

void Emitter::startGraph(uint32_t position, Graph &spare) {
  if (GraphWriter(spare).capacity() > nodes.writer().capacity())
    nodes.writer().takeNodes(spare);
  const Block &source = function->blocks[position];
  block = source.origin != NoBlock ? source.origin : position;
  input = &source.graph;
  nodes.reset(input->size(), options.limits.nodes);
  context = {.choosesLoops = mayLoop() && options.unrollLimit != 0};
  progress.entry = NoValue;
  progress.words = {};
  texts.reset();
}

void Emitter::startStrict(Value chain) {
  assert(!isStrict() && graph().type(chain) == Type::chain());
  context.strictStart = chain;
  strictResults.clear();
}

Value Emitter::finishStrict() {
  const Value start = std::exchange(context.strictStart, NoValue);
  return strictResults.empty() ? start : joinChains(strictResults);
}

void Emitter::finishGraph(llvm::ArrayRef<Value> roots, Graph &out) {
  assert(!isStrict());
  nodes.writer().setRoots(roots);
  if (!trace)
    nodes.sweep();
  // A copy takes just enough memory, since a module keeps all its blocks. A large graph is not
  // worth copying.
  constexpr Value MostCopied = 1 << 16;
  if (LLVM_UNLIKELY(!lendsMemory) && graph().size() <= MostCopied)
    out = graph();
  else
    nodes.moveTo(out);
  GraphWriter(out).setAnnotations(annotations());
}

} // namespace lanefit
