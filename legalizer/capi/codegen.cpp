// The helpers for code generators.
#include "lanefit/codegen.h"

#include "legalizer/capi/handles.h"

using namespace lanefit;
using namespace lanefit::capi;

struct LanefitLiveness {
  Liveness liveness;
  std::vector<std::pair<size_t, size_t>> counts; ///< The values and the parameters of each block.
};

namespace {

const Function &bodyAt(const LanefitModule *module, uint32_t function) {
  return required(module).module.functions.at(function);
}

} // namespace

size_t lanefitGraphUseCounts(const LanefitGraph *graph, uint32_t *counts, size_t capacity) {
  return askNode(graph, 0, {}, [&](const Graph &g, Value) {
    return copyList(useCounts(g), counts, capacity, std::identity());
  });
}

size_t lanefitBlockOrder(const LanefitModule *module, uint32_t function, uint32_t *blocks,
                         size_t capacity) {
  return ask([&] {
    return copyList(blockOrder(bodyAt(module, function)), blocks, capacity, std::identity());
  });
}

size_t lanefitLoopDepths(const LanefitModule *module, uint32_t function, uint32_t *depths,
                         size_t capacity) {
  return ask([&] {
    return copyList(loopDepths(bodyAt(module, function)), depths, capacity, std::identity());
  });
}

LanefitError *lanefitLivenessCreate(const LanefitModule *module, uint32_t function,
                                    LanefitLiveness **liveness) {
  return create(liveness, [&] {
    const Function &body = bodyAt(module, function);
    LanefitLiveness made{Liveness(body), {}};
    for (size_t block = 0; block < body.blocks.size(); ++block)
      made.counts.emplace_back(body.blocks[block].graph.size(), body.paramsOf(block).size());
    return made;
  });
}

void lanefitLivenessDispose(LanefitLiveness *liveness) { delete liveness; }

uint32_t lanefitLivenessVariable(const LanefitLiveness *liveness, LanefitRef value) {
  return liveness && value.block < liveness->counts.size() &&
                 value.value < liveness->counts[value.block].first
             ? liveness->liveness.variable(value.block, value.value)
             : NoValue;
}

uint32_t lanefitLivenessParam(const LanefitLiveness *liveness, uint32_t block, uint32_t index) {
  return liveness && block < liveness->counts.size() && index < liveness->counts[block].second
             ? liveness->liveness.param(block, index)
             : NoValue;
}

size_t lanefitLiveVariables(const LanefitLiveness *liveness, uint32_t block, bool atEnd,
                            uint32_t *variables, size_t capacity) {
  if (!liveness || block >= liveness->counts.size())
    return 0;
  return copyList(atEnd ? liveness->liveness.liveOut(block) : liveness->liveness.liveIn(block),
                  variables, capacity, std::identity());
}

LanefitError *lanefitLayOutFrame(const LanefitModule *module, uint32_t function, uint32_t vscale,
                                 LanefitFrame *frame, LanefitSlotPlace *places, size_t capacity) {
  return attempt([&]() -> llvm::Error {
    llvm::Expected<FrameLayout> layout =
        layOutFrame(bodyAt(module, function), std::max(vscale, 1U));
    if (!layout)
      return layout.takeError();
    required(frame) = {layout->size, layout->align,
                       copyList(layout->offsets, places, capacity, [](const auto &entry) {
                         return LanefitSlotPlace{entry.second, entry.first};
                       })};
    return llvm::Error::success();
  });
}

size_t lanefitOrderCopies(const LanefitCopy *copies, size_t count, uint32_t spare,
                          LanefitCopy *ordered, size_t capacity) {
  return ask([&] {
    std::vector<Copy> given;
    for (const LanefitCopy &copy : listOf(copies, count)) {
      if (std::max(copy.to, copy.from) >= UINT32_MAX - 1)
        throw Misuse{"the number of a place is too great"};
      given.push_back({copy.to, copy.from});
    }
    return copyList(orderCopies(given, spare), ordered, capacity,
                    [](const Copy &copy) { return LanefitCopy{copy.to, copy.from}; });
  });
}
