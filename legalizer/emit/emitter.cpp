#include "legalizer/emit/emitter.h"

#include "legalizer/emit/slots.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/MathExtras.h"

namespace lanefit {

void refuseOverBudget(const Limits &limits) {
  throw Refusal{"the result would pass the limit of " + std::to_string(limits.nodes) + " nodes",
                "raise the limit on nodes, or use narrower types", true};
}

Value Emitter::addNode(const NodeSpec &spec) {
  assert(llvm::all_of(spec.types, [&](Type type) { return target.isLegal(type); }) &&
         "only legal types reach the output");
  expect(0);
  return nodes.intern(spec, staysDistinct(spec.op, spec.flags, spec.payload));
}

Value Emitter::blockEntry(llvm::ArrayRef<Type> types) {
  if (entry == NoValue)
    entry = nodes.intern({Op::EntryToken, types}, true);
  return entry;
}

Value Emitter::joinChains(llvm::ArrayRef<Value> chains) {
  if (chains.empty())
    return entryChain();
  return llvm::all_equal(chains) ? chains[0] : addNode({Op::TokenFactor, Type::chain(), chains});
}

Value Emitter::addSlot(uint64_t bytes, uint64_t align, bool scalable) {
  StackSlot slot;
  slot.index = nextSlot ? *nextSlot : firstFreeSlot(*function);
  nextSlot = slot.index + 1;
  slot.alignLog2 = static_cast<uint8_t>(llvm::Log2_64(std::min<uint64_t>(align, model.stackAlign)));
  // A load may be widened up to its alignment, and must still lie within the slot.
  slot.size = scalable ? bytes : llvm::alignTo(bytes, uint64_t{1} << slot.alignLog2);
  slot.scalable = scalable;
  return addNode({Op::FrameIndex, addressType(model.stackSpace), {}, pack(slot)});
}

bool Emitter::isPrivate(Value address) {
  // Following only so many offsets keeps the time linear.
  for (int step = 0; step < 64; ++step) {
    const Op op = graph()[address].op;
    if (op == Op::FrameIndex) {
      if (!escapingSlots)
        escapingSlots = findEscapingSlots(*function);
      return !escapingSlots->contains(graph().slot(address).index);
    }
    if (op != Op::Add && op != Op::PtrAdd)
      return false;
    address = graph().operands(address)[0];
  }
  return false;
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

Value Emitter::addMark(Mark mark, Type type, llvm::ArrayRef<Value> operands) {
  madeMarks = true;
  return addNode({Op::MergeValues, type, operands, pack(mark)});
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

void Emitter::startFunction(const Function &source, Trace *remarks, bool isLent, uint32_t limit) {
  firstUnrollLimit = limit;
  function = &source;
  lendsMemory = isLent && source.blocks.size() == 1;
  trace = remarks;
  nextSlot.reset();
  escapingSlots.reset();
  madeMarks = false;
}

void Emitter::startGraph(uint32_t position, const Graph &source, Graph &spare) {
  if (GraphWriter(spare).capacity() > nodes.writer().capacity())
    nodes.writer().swapNodes(spare);
  block = position;
  input = &source;
  firstSlotOfBlock = nextSlot;
  unrollLimit = firstUnrollLimit;
  clearGraph();
}

void Emitter::clearGraph() {
  nodes.reset(*input);
  entry = regionEntry = strictStart = NoValue;
  words = {};
  texts.reset();
}

bool Emitter::retryWithLoops() {
  if (!mayLoop() || !mayRescue(unrollLimit))
    return false;
  nextSlot = firstSlotOfBlock;
  unrollLimit = RescuingLimit;
  clearGraph();
  while (trace && !trace->remarks.empty() && trace->remarks.back().block == block)
    trace->remarks.pop_back();
  return true;
}

void Emitter::startStrict(Value chain) {
  assert(!isStrict() && graph().type(chain) == Type::chain());
  strictStart = chain;
  strictResults.clear();
}

Value Emitter::finishStrict() {
  const Value start = std::exchange(strictStart, NoValue);
  return strictResults.empty() ? start : joinChains(strictResults);
}

void Emitter::finishGraph(llvm::ArrayRef<Value> roots, Graph &out,
                          llvm::SmallVectorImpl<Value> *renumbered) {
  assert(!isStrict());
  expect(0);
  nodes.writer().setRoots(roots);
  renumbered ? nodes.writer().sweep(*renumbered) : nodes.sweep();
  // A graph that never had memory gets just enough, since a module keeps all its blocks. A large
  // one is not worth copying.
  constexpr Value MostCopied = 1 << 16;
  if (!lendsMemory && GraphWriter(out).capacity() == 0 && graph().size() <= MostCopied) {
    out = graph();
  } else {
    GraphWriter(out).setRoots(graph().roots());
    nodes.writer().swapNodes(out);
  }
  GraphWriter(out).setAnnotations(annotations());
}

Attempt::~Attempt() {
  if (isKept)
    return;
  b.words = words;
  b.strictResults.truncate(strictResults);
  if (b.trace)
    b.trace->remarks.resize(remarks);
}

RegionScope::RegionScope(Emitter &b, Value opening)
    : b(b), outerEntry(std::exchange(b.regionEntry, opening)),
      outerWords(std::exchange(b.words, {})), outerStrict(b.strictStart),
      outerResults(b.strictResults.size()) {
  if (b.isStrict())
    b.strictStart = opening;
}

RegionScope::~RegionScope() {
  b.regionEntry = outerEntry;
  b.words = outerWords;
  b.strictStart = outerStrict;
  b.strictResults.truncate(outerResults);
}

Value RegionScope::lastChain(llvm::ArrayRef<Value> chains) {
  llvm::SmallVector<Value, 8> all{b.regionEntry};
  all.append(chains.begin(), chains.end());
  all.append(b.strictResults.begin() + outerResults, b.strictResults.end());
  return b.joinChains(all);
}

} // namespace lanefit
