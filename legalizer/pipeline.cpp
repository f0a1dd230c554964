// The whole way from an input function to a legal one.
#include "dag/sharing.h"
#include "dag/verify.h"
#include "legalizer/combine/combine.h"
#include "legalizer/combine/known_vscale.h"
#include "legalizer/combine/switches.h"
#include "legalizer/combine/unread.h"
#include "legalizer/outline/outline.h"
#include "legalizer/pass/block_pass.h"
#include "legalizer/pass/params.h"

namespace lanefit {
namespace {

/// The readers have limits of their own, but what is built meets none until here.
llvm::Error checkLimits(const Function &function, const DataModel &model, const Limits &limits) {
  const auto exceeds = [&](Type type) {
    return type.lanes() > limits.lanes || type.bits() > limits.integerBits;
  };
  for (const Block &block : function.blocks) {
    // With the bits of all types merged, each count is at least the greatest of its kind.
    uint64_t merged = 0;
    for (Value value = 0; value < block.graph.size(); ++value)
      merged |= block.graph.type(value).raw();
    for (Value value = 0; exceeds(Type::fromRaw(merged)) && value < block.graph.size(); ++value)
      if (exceeds(block.graph.type(value)))
        if (llvm::Error error = verifyType(block.graph.type(value), model, limits))
          return error;
  }
  return llvm::Error::success();
}

} // namespace

struct Legalizer::Workspace {
  Workspace(Target target, const Options &options)
      : target(std::move(target)), options(options), pass(this->target.spec(), options) {}

  llvm::Error run(const Function &input, const Module *module, Trace *trace, Function &legal);
  llvm::Error legalize(const Function &function, const Module *module, Trace *trace,
                       Function &legal);
  llvm::Error legalizeBlocks(const Function &function, const Module *module, Trace *trace,
                             Function &legal);

  Target target;
  Options options;
  BlockPass pass;
  /// Whether the output at hand is one that the caller passes again and again.
  bool isLent = false;
  uint32_t unrollLimit = 0; ///< For the function at hand.
};

Legalizer::Legalizer(Target target, Options options)
    : workspace(std::make_unique<Workspace>(std::move(target), options)) {}
Legalizer::~Legalizer() = default;
Legalizer::Legalizer(Legalizer &&) noexcept = default;
Legalizer &Legalizer::operator=(Legalizer &&) noexcept = default;

void Legalizer::addHook(std::string_view opcode, Type type, Hook hook) {
  if (hook)
    workspace->pass.hooks.add(opcode, type, std::move(hook));
}

llvm::Error Legalizer::Workspace::run(const Function &input, const Module *module, Trace *trace,
                                      Function &legal) {
  if (trace)
    *trace = {};
  unrollLimit = options.unrollLimit;
  if (options.vscale == 0)
    return legalize(input, module, trace, legal);
  llvm::Expected<Function> fixed = withKnownVScale(input, options.vscale);
  return fixed ? legalize(*fixed, module, trace, legal) : fixed.takeError();
}

llvm::Error Legalizer::Workspace::legalize(const Function &function, const Module *module,
                                           Trace *trace, Function &legal) {
  if (llvm::Error error = checkLimits(function, target.model(), options.limits))
    return error;
  if (function.isDump) // It has no control flow, and gets none.
    return legalizeBlocks(function, module, trace, legal);
  const std::optional<Function> branching = expandSwitches(function, target.spec());
  if (llvm::Error error = legalizeBlocks(branching ? *branching : function, module, trace, legal))
    return error;
  if (pass.hasRegions())
    if (llvm::Error error = outlineRegions(legal, trace))
      return error;
  if (branching && trace)
    forgetExpansion(function, *branching, *trace);
  dropUnreadValues(legal, trace);
  if (options.shareValues)
    return llvm::Error::success();
  llvm::Error error = passAsParameters(legal, options.limits);
  if (!error || !pass.hasRegions() || !mayRescue(unrollLimit))
    return error;
  // A branch for each lane passes all other lanes along, where a loop keeps them in memory.
  llvm::consumeError(std::move(error));
  unrollLimit = RescuingLimit;
  if (trace)
    *trace = {};
  return legalize(function, module, trace, legal);
}

/// Splits the signature into legal parts, and rewrites and then legalizes each block.
llvm::Error Legalizer::Workspace::legalizeBlocks(const Function &function, const Module *module,
                                                 Trace *trace, Function &legal) {
  legal.name = function.name;
  legal.isDump = function.isDump;
  legal.phase = function.isDump ? "Type-legalized" : "";
  legal.isVariadic = function.isVariadic;
  legal.tag = function.tag;
  // A part of a parameter takes about as much memory as eight nodes.
  uint64_t partsLeft = std::max(options.limits.nodes / 8, options.limits.lanes);
  if (llvm::Error error = splitParams(target, function.params, legal.params, partsLeft))
    return error;
  if (llvm::Error error = splitParams(target, function.results, legal.results, partsLeft))
    return error;

  const Combined combined(function, target.spec(), options);
  const Surroundings around{target, function, module};
  pass.startFunction(around, trace, isLent, unrollLimit);
  legal.blocks.resize(function.blocks.size());
  for (uint32_t i = 0; i < function.blocks.size(); ++i) {
    const Block &input = combined.block(i);
    Block &block = legal.blocks[i];
    block.name = input.name;
    block.tag = function.blocks[i].tag;
    block.origin = function.blocks[i].origin;
    if (llvm::Error error = splitParams(target, input.params, block.params, partsLeft))
      return error;
    TracedParts *const traced = trace ? &trace->parts.emplace_back() : nullptr;
    if (llvm::Error error = pass.run(i, input.graph, combined.paramsOf(i), block.graph, traced))
      return error;
    if (traced)
      combined.renumber(i, *traced);
  }
  return llvm::Error::success();
}

llvm::Error Legalizer::runInto(Function &out, const Function &function, const Module *module,
                               Trace *trace) {
  if (&out == &function)
    return llvm::make_error<Diagnostic>("a function cannot be legalized into itself");
  workspace->isLent = true;
  if (llvm::Error error = workspace->run(function, module, trace, out)) {
    out = {};
    return error;
  }
  return llvm::Error::success();
}

llvm::Expected<Function> Legalizer::run(const Function &function, const Module *module,
                                        Trace *trace) {
  Function legal;
  workspace->isLent = false;
  if (llvm::Error error = workspace->run(function, module, trace, legal))
    return error;
  return legal;
}

llvm::Expected<Module> Legalizer::run(const Module &module) {
  Module legal;
  for (const Function &function : module.functions) {
    llvm::Expected<Function> done = run(function, &module);
    if (!done)
      return llvm::handleErrors(done.takeError(), [&](std::unique_ptr<Diagnostic> fault) {
        fault->text.insert(0, (function.isDump ? "in block '" : "in function '") + function.name +
                                  "': ");
        return llvm::Error(std::move(fault));
      });
    legal.functions.push_back(std::move(*done));
  }
  return legal;
}

} // namespace lanefit
