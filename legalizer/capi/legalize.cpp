// Legalizing, hooks and checking.
#include "legalizer/capi/handles.h"

#include "dag/verify.h"
#include "lanefit/check.h"

#include "llvm/ADT/STLExtras.h"

using namespace lanefit;
using namespace lanefit::capi;

struct LanefitLegalizer {
  Target target;
  Legalizer legalizer;
  bool traces;
};

namespace {

Options optionsOf(const LanefitOptions &given) {
  const auto orDefault = [](uint32_t limit, uint32_t usual) { return limit != 0 ? limit : usual; };
  const Limits usual;
  return {.limits = {.lanes = orDefault(given.maxLanes, usual.lanes),
                     .integerBits = orDefault(given.maxIntegerBits, usual.integerBits),
                     .nodes = orDefault(given.maxNodes, usual.nodes)},
          .foldSplatCasts = !given.keepSplatCasts,
          .narrowFloats = !given.keepWideFloats,
          .narrowShufflePhis = !given.keepShufflePhis};
}

/// Lists of parts in the form that C reads, and the memory behind them.
struct PartLists {
  template <typename Item, typename Convert>
  PartLists(const std::vector<std::vector<Item>> &lists, Convert convert) {
    for (const std::vector<Item> &list : lists) {
      std::vector<LanefitPart> &parts = storage.emplace_back();
      llvm::transform(list, std::back_inserter(parts), convert);
      views.push_back({parts.data(), parts.size()});
      total += parts.size();
    }
  }

  std::vector<std::vector<LanefitPart>> storage;
  std::vector<LanefitParts> views;
  size_t total = 0;
};

std::optional<std::vector<Ref>> callHook(LanefitHook hook, void *context, const HookCall &call) {
  const PartLists operands(call.operands, [](const HookCall::Operand &operand) {
    return toC(operand.part, operand.value.value);
  });
  const PartLists results(call.results, [](const Part &part) { return toC(part); });
  std::vector<LanefitRef> replacement(results.total, {NoValue, 0});
  LanefitBuilder builder{.borrowed = &call.builder};
  const LanefitHookCall view{.graph = toC(call.graph),
                             .node = call.node,
                             .operands = operands.views.data(),
                             .operandCount = operands.views.size(),
                             .results = results.views.data(),
                             .resultCount = results.views.size(),
                             .builder = &builder,
                             .replacement = replacement.data()};
  if (!hook(context, &view))
    return std::nullopt;
  if (builder.misuse)
    throw Misuse{builder.misuse};
  std::vector<Ref> values;
  values.reserve(replacement.size());
  for (const LanefitRef ref : replacement)
    values.push_back(fromC(ref));
  return values;
}

/// A module that was made for another target is well-typed there, but need not be here.
llvm::Error verifyFor(const Target &target, const LanefitModule &module) {
  if (&target.spec() == &module.target.spec())
    return llvm::Error::success();
  return verifyModule(module.module, target.model(), {Type::MaxCount, Type::MaxCount});
}

} // namespace

LanefitError *lanefitLegalizerCreate(const LanefitTarget *target, const LanefitOptions *options,
                                     LanefitLegalizer **legalizer) {
  return create(legalizer, [&] {
    const LanefitOptions given = options ? *options : LanefitOptions{};
    const Target &machine = required(target).target;
    return LanefitLegalizer{machine, Legalizer(machine, optionsOf(given)), given.trace};
  });
}

LanefitError *lanefitLegalizerAddHook(LanefitLegalizer *legalizer, const char *opcode,
                                      LanefitType type, LanefitHook hook, void *context) {
  return attempt([&] {
    required(hook);
    required(legalizer).legalizer.addHook(
        textOf(opcode), typeOf(type),
        [hook, context](const HookCall &call) { return callHook(hook, context, call); });
    return llvm::Error::success();
  });
}

LanefitError *lanefitLegalize(LanefitLegalizer *legalizer, const LanefitModule *input,
                              LanefitModule **output) {
  return create(output, [&]() -> llvm::Expected<LanefitModule> {
    LanefitModule result{required(legalizer).target};
    if (llvm::Error error = verifyFor(result.target, required(input)))
      return error;
    for (const Function &function : input->module.functions) {
      Trace *const trace = legalizer->traces ? &result.traces.emplace_back() : nullptr;
      llvm::Expected<Function> legal = legalizer->legalizer.run(function, &input->module, trace);
      if (!legal)
        return legal.takeError();
      result.module.functions.push_back(std::move(*legal));
    }
    return result;
  });
}

void lanefitLegalizerDispose(LanefitLegalizer *legalizer) { delete legalizer; }

size_t lanefitValueParts(const LanefitModule *output, uint32_t function, uint32_t block,
                         LanefitValue inputValue, LanefitPart *parts, size_t capacity) {
  return ask([&] {
    return copyList(required(output).traces.at(function).parts.at(block).at(inputValue), parts,
                    capacity, [](const PartValue &held) { return toC(held.part, held.value); });
  });
}

size_t lanefitRemarks(const LanefitModule *output, uint32_t function, LanefitRemark *remarks,
                      size_t capacity) {
  return ask([&] {
    // A reason is a literal, and so ends in a NUL.
    return copyList(
        required(output).traces.at(function).remarks, remarks, capacity, [](const Remark &remark) {
          return LanefitRemark{remark.block, remark.origin, static_cast<uint32_t>(remark.cost),
                               remark.reason.begin()};
        });
  });
}

LanefitError *lanefitCheck(const LanefitModule *before, const LanefitModule *after,
                           uint32_t function, uint64_t seed, uint32_t trials, uint32_t *verdict,
                           char **report) {
  static_assert(LanefitUndecided == int(Verdict::Undecided) && LanefitPass == int(Verdict::Pass));
  return attempt([&]() -> llvm::Error {
    if (report)
      *report = nullptr;
    required(verdict) = LanefitUndecided;
    const Target &target = required(after).target;
    if (llvm::Error error = verifyFor(target, required(before)))
      return error;
    const CheckResult result =
        check(before->module.functions.at(function), after->module.functions.at(function),
              target.model(), {.seed = seed, .trials = trials}, &before->module, &after->module);
    *verdict = static_cast<uint32_t>(result.verdict);
    if (report)
      *report =
          ownedText(result.counterexample.empty() ? result.reason
                                                  : result.reason + "\n" + result.counterexample);
    return llvm::Error::success();
  });
}
