// Legalizing, and hooks.
#include "legalizer/capi/handles.h"

#include "dag/control.h"
#include "dag/verify.h"

#include "llvm/ADT/STLExtras.h"

using namespace lanefit;
using namespace lanefit::capi;

struct LanefitLegalizer {
  Target target;
  Legalizer legalizer;
  bool traces;
  // What it takes to make the legalizer anew when an option changes.
  Options options;
  std::vector<std::tuple<std::string, Type, Hook>> hooks{};
};

namespace {

void setOption(Options &options, bool &traces, LanefitOption option, uint32_t value) {
  const auto orDefault = [&](uint32_t usual) { return value != 0 ? value : usual; };
  // clang-format off
  switch (option) {
  case LanefitOptionShareValues:     options.shareValues = value != 0; break;
  case LanefitOptionUnrollLimit:     options.unrollLimit = value; break;
  case LanefitOptionVScale:          options.vscale = value; break;
  case LanefitOptionMaxLanes:        options.limits.lanes = orDefault(Limits().lanes); break;
  case LanefitOptionMaxIntegerBits:  options.limits.integerBits = orDefault(Limits().integerBits); break;
  case LanefitOptionMaxNodes:        options.limits.nodes = orDefault(Limits().nodes); break;
  case LanefitOptionKeepSplatCasts:  options.foldSplatCasts = value == 0; break;
  case LanefitOptionKeepWideFloats:  options.narrowFloats = value == 0; break;
  case LanefitOptionKeepShufflePhis: options.narrowShufflePhis = value == 0; break;
  case LanefitOptionTrace:           traces = value != 0; break;
  case LanefitOptionKeepInline:      options.privateFunctions = value == 0; break;
  }
  // clang-format on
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

/// Gives `output` a declaration for each function of `input` that it does not have yet. One whose
/// signature the target cannot hold has just its name.
void declareMissing(Legalizer &legalizer, const Module &input, Module &output) {
  const auto catchUp = [](const auto &from, auto &to) {
    to.insert(to.end(), from.begin() + std::min(to.size(), from.size()), from.end());
  };
  catchUp(input.globals, output.globals);
  catchUp(input.aliases, output.aliases);
  catchUp(input.constructors, output.constructors);
  catchUp(input.destructors, output.destructors);
  catchUp(input.assembly, output.assembly);
  while (output.functions.size() < input.functions.size()) {
    const Function &function = input.functions[output.functions.size()];
    output.functions.push_back(llvm::expectedToOptional(legalizer.run(declarationOf(function)))
                                   .value_or(Function{function.name, function.isDump}));
  }
}

/// Fills the place of one function in `output`.
llvm::Error legalizeAt(LanefitLegalizer &legalizer, const Function &function, const Module &callees,
                       size_t position, LanefitModule &output) {
  Trace trace;
  llvm::Expected<Function> legal =
      legalizer.legalizer.run(function, &callees, legalizer.traces ? &trace : nullptr);
  if (!legal)
    return llvm::handleErrors(legal.takeError(), [&](std::unique_ptr<Diagnostic> fault) {
      fault->text.insert(0, (function.isDump ? "in block '" : "in function '") + function.name +
                                "': ");
      return llvm::Error(std::move(fault));
    });
  output.module.functions[position] = std::move(*legal);
  output.vscale = legalizer.options.vscale;
  if (legalizer.traces) {
    output.traces.resize(output.module.functions.size());
    output.traces[position] = std::move(trace);
  }
  return llvm::Error::success();
}

} // namespace

LanefitError *lanefitLegalizerCreate(const LanefitTarget *target, const LanefitOptions *options,
                                     LanefitLegalizer **legalizer) {
  return create(legalizer, [&] {
    const LanefitOptions given = options ? *options : LanefitOptions{};
    const Target &machine = required(target).target;
    Options chosen;
    bool traces = false;
    for (const auto &[option, value] : std::initializer_list<std::pair<LanefitOption, uint32_t>>{
             {LanefitOptionMaxLanes, given.maxLanes},
             {LanefitOptionMaxIntegerBits, given.maxIntegerBits},
             {LanefitOptionMaxNodes, given.maxNodes},
             {LanefitOptionKeepSplatCasts, given.keepSplatCasts},
             {LanefitOptionKeepWideFloats, given.keepWideFloats},
             {LanefitOptionKeepShufflePhis, given.keepShufflePhis},
             {LanefitOptionTrace, given.trace}})
      setOption(chosen, traces, option, value);
    return LanefitLegalizer{machine, Legalizer(machine, chosen), traces, chosen};
  });
}

LanefitError *lanefitLegalizerAddHook(LanefitLegalizer *legalizer, const char *opcode,
                                      LanefitType type, LanefitHook hook, void *context) {
  return attempt([&] {
    required(hook);
    const auto &[name, key, wrapped] = required(legalizer).hooks.emplace_back(
        textOf(opcode), typeOf(type),
        [hook, context](const HookCall &call) { return callHook(hook, context, call); });
    legalizer->legalizer.addHook(name, key, wrapped);
    return llvm::Error::success();
  });
}

LanefitError *lanefitLegalizerSetOption(LanefitLegalizer *legalizer, uint32_t option,
                                        uint32_t value) {
  return attempt([&] {
    Options &options = required(legalizer).options;
    setOption(options, legalizer->traces, enumerator(option, LanefitOptionKeepInline), value);
    legalizer->legalizer = Legalizer(legalizer->target, options);
    for (const auto &[name, key, hook] : legalizer->hooks)
      legalizer->legalizer.addHook(name, key, hook);
    return llvm::Error::success();
  });
}

LanefitError *lanefitLegalize(LanefitLegalizer *legalizer, const LanefitModule *input,
                              LanefitModule **output) {
  return create(output, [&]() -> llvm::Expected<LanefitModule> {
    LanefitModule result{required(legalizer).target, required(input).module.withoutFunctions()};
    if (llvm::Error error = verifyFor(result.target, required(input)))
      return error;
    const Module &callees = legalizer->legalizer.addPrivateFunctions(input->module);
    result.module.functions.resize(callees.functions.size());
    for (size_t i = 0; i < callees.functions.size(); ++i) {
      const Module &home = i < input->module.functions.size() ? input->module : callees;
      if (llvm::Error error = legalizeAt(*legalizer, home.functions[i], callees, i, result))
        return error;
    }
    return result;
  });
}

LanefitError *lanefitLegalizeFunction(LanefitLegalizer *legalizer, const LanefitModule *input,
                                      uint32_t function, LanefitModule *output) {
  return attempt([&]() -> llvm::Error {
    const Target &target = required(legalizer).target;
    const Function &chosen = required(input).module.functions.at(function);
    if (&required(output).target.spec() != &target.spec() || output == input)
      throw Misuse{"the output must be a module of its own, for the legalizer's target"};
    declareMissing(legalizer->legalizer, input->module, output->module);
    if (output->module.functions[function].name != chosen.name)
      throw Misuse{"the output holds the functions of another module"};
    if (&input->target.spec() != &target.spec())
      if (llvm::Error error = verifyFunction(chosen, &input->module, target.model(),
                                             {Type::MaxCount, Type::MaxCount}))
        return error;
    return legalizeAt(*legalizer, chosen, input->module, function, *output);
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

size_t lanefitValuePartBlocks(const LanefitModule *output, uint32_t function, uint32_t block,
                              LanefitValue inputValue, uint32_t *blocks, size_t capacity) {
  return ask([&] {
    return copyList(required(output).traces.at(function).parts.at(block).at(inputValue), blocks,
                    capacity, [](const PartValue &held) { return held.block; });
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
