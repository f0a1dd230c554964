// Functions and modules: signatures become legal parts, and each block goes through the driver.
#include "dag/verify.h"
#include "legalizer/driver.h"
#include "legalizer/params.h"
#include "legalizer/store.h"

namespace lanefit {
namespace {

bool exceeds(Type type, const Limits &limits) {
  return type.lanes() > limits.lanes || type.bits() > limits.integerBits;
}

/// With the bits of all types merged, each count is at least the greatest of its kind.
bool mayExceed(const Function &function, const Limits &limits) {
  uint64_t merged = 0;
  for (const Block &block : function.blocks)
    for (Value value = 0; value < block.graph.size(); ++value)
      merged |= block.graph.type(value).raw();
  return exceeds(Type::fromRaw(merged), limits);
}

/// The readers have limits of their own, but what is built meets none until here.
[[gnu::cold, gnu::noinline]] llvm::Error checkLimits(const Function &function,
                                                     const DataModel &model, const Limits &limits) {
  for (const Block &block : function.blocks)
    for (Value value = 0; value < block.graph.size(); ++value)
      if (const Type type = block.graph.type(value); exceeds(type, limits))
        if (llvm::Error error = verifyType(type, model, limits))
          return error;
  return llvm::Error::success();
}

} // namespace

struct Legalizer::Workspace {
  Workspace(Target target, const Options &options)
      : target(std::move(target)), options(options), driver(this->target, options) {}

  llvm::Error run(const Function &function, const Module *module, Trace *trace, Function &legal);

  Target target;
  Options options;
  Driver driver;
};

Legalizer::Legalizer(Target target, Options options)
    : workspace(std::make_unique<Workspace>(std::move(target), options)) {}
Legalizer::~Legalizer() = default;
Legalizer::Legalizer(Legalizer &&) noexcept = default;
Legalizer &Legalizer::operator=(Legalizer &&) noexcept = default;

void Legalizer::addHook(std::string_view opcode, Type type, Hook hook) {
  if (hook)
    workspace->driver.hooks.add(opcode, type, std::move(hook));
}

llvm::Error Legalizer::Workspace::run(const Function &function, const Module *module, Trace *trace,
                                      Function &legal) {
  Store &store = *driver.b.store;
  store.function = &function;
  store.nextSlot.reset();
  store.trace = trace;
  if (trace) [[unlikely]]
    *trace = {};

  legal.name = function.name;
  legal.isDump = function.isDump;
  if (const std::string_view phase = function.isDump ? "Type-legalized" : ""; legal.phase != phase)
    legal.phase = phase;
  // A part of a parameter takes about as much memory as eight nodes.
  const Limits &limits = options.limits;
  uint64_t partsLeft = std::max(limits.nodes / 8, limits.lanes);
  if (mayExceed(function, limits))
    if (llvm::Error error = checkLimits(function, target.model(), limits))
      return error;
  if (llvm::Error error = splitParams(target, function.params, legal.params, partsLeft))
    return error;
  if (llvm::Error error = splitParams(target, function.results, legal.results, partsLeft))
    return error;
  const Combined combined(function, target.spec(), options);
  legal.blocks.resize(function.blocks.size());
  for (uint32_t i = 0; i < function.blocks.size(); ++i) {
    Block &block = legal.blocks[i];
    block.name = function.blocks[i].name;
    if (llvm::Error error = splitParams(target, combined.block(i).params, block.params, partsLeft))
      return error;
    if (llvm::Error error = driver.run(combined, i, module, block.graph))
      return error;
    if (trace) [[unlikely]]
      combined.renumber(i, trace->parts.back());
  }
  return llvm::Error::success();
}

llvm::Error Legalizer::runInto(Function &out, const Function &function, const Module *module,
                               Trace *trace) {
  if (&out == &function)
    return llvm::make_error<Diagnostic>("a function cannot be legalized into itself");
  workspace->driver.inPlace = true;
  if (llvm::Error error = workspace->run(function, module, trace, out)) {
    out = {};
    return error;
  }
  return llvm::Error::success();
}

llvm::Expected<Function> Legalizer::run(const Function &function, const Module *module,
                                        Trace *trace) {
  Function legal;
  workspace->driver.inPlace = false;
  if (llvm::Error error = workspace->run(function, module, trace, legal))
    return error;
  return legal;
}

llvm::Expected<Module> Legalizer::run(const Module &module) {
  Module legal;
  for (const Function &function : module.functions) {
    llvm::Expected<Function> done = run(function, &module);
    if (!done)
      return done.takeError();
    legal.functions.push_back(std::move(*done));
  }
  return legal;
}

} // namespace lanefit
