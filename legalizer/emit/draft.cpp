#include "legalizer/emit/draft.h"

namespace lanefit {

Draft::Draft(const Function &input, Trace *trace) : trace(trace), current(&input) {
  if (!trace)
    return;
  *trace = {};
  for (uint32_t block = 0; block < blockCount(); ++block) {
    std::vector<std::vector<PartValue>> &values = trace->parts.emplace_back();
    for (Value value = 0; value < graph(block).size(); ++value)
      values.push_back({{{}, value, block}});
  }
  index();
}

Function &Draft::edit() {
  if (!owned)
    current = owned = &copy.emplace(*current);
  return *owned;
}

void Draft::commit(uint32_t block, Rewriter &out) {
  if (!out.hasChanged())
    return;
  edit().blocks[block].graph = out.finish();
  follow(block, out.positions());
}

void Draft::sweep(uint32_t block) {
  llvm::SmallVector<Value, 256> positions;
  GraphWriter(edit().blocks[block].graph).sweep(positions);
  follow(block, positions);
}

void Draft::follow(uint32_t block, llvm::function_ref<void(PartValue &)> move) {
  if (!trace)
    return;
  traced.resize(blockCount());
  for (PartValue *part : std::exchange(traced[block], {}))
    if (move(*part); part->value != NoValue)
      traced[part->block].push_back(part);
}

void Draft::continueWith(Function &next) {
  current = owned = &next;
  if (trace)
    index();
}

void Draft::index() {
  traced.assign(blockCount(), {});
  for (std::vector<std::vector<PartValue>> &values : trace->parts)
    for (std::vector<PartValue> &parts : values)
      for (PartValue &part : parts)
        if (part.value != NoValue)
          traced[part.block].push_back(&part);
}

} // namespace lanefit
