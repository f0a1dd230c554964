// The passes that take an input function to a legal one.
#include "dag/sharing.h"
#include "dag/verify.h"
#include "legalizer/combine/passes.h"
#include "legalizer/pass/block_pass.h"

namespace lanefit {
namespace {

bool exceeds(Type type, const Limits &limits) {
  return type.lanes() > limits.lanes || type.bits() > limits.integerBits;
}

/// The readers have limits of their own, but what is built meets none until here.
llvm::Error checkTypes(const Function &function, const TargetSpec &target, const Limits &limits) {
  const DataModel &model = target.model;
  for (const Block &block : function.blocks)
    for (const Node &node : GraphWriter::records(block.graph)) {
      if (exceeds(node.type, limits))
        if (llvm::Error error = verifyType(node.type, model, limits))
          return error;
      if (const Type tooLong = target.beyondIndex(node.type))
        return llvm::make_error<Diagnostic>("the index type " + model.indexType.str() +
                                                " is too narrow for " + tooLong.str(),
                                            0, 0, "give the target a wider \"index\"");
    }
  return llvm::Error::success();
}

} // namespace

struct Legalizer::Workspace {
  Workspace(Target target, const Options &options)
      : target(std::move(target)), options(options), pass(this->target, options),
        rewrites(pass.types(), options) {}

  /// `isLent` says that the caller passes the same `legal` again and again.
  llvm::Error run(const Function &input, const Module *module, Trace *trace, Function &legal,
                  bool isLent);

  Target target;
  Options options;
  BlockPass pass;
  Rewrites rewrites;
  PrivateFunctions privates;
};

llvm::Error Legalizer::Workspace::run(const Function &input, const Module *module, Trace *trace,
                                      Function &legal, bool isLent) {
  Draft draft(input, trace);
  if (options.vscale != 0)
    if (llvm::Error error = fixVScale(draft, options.vscale))
      return error;
  const Cues cues = rewrites.survey(draft.function());
  if (exceeds(cues.types, options.limits) ||
      (cues.types.isVector() && target.model().indexType.bits() < 32))
    if (llvm::Error error = checkTypes(draft.function(), target.spec(), options.limits))
      return error;
  // A dump has no control flow, and gets none.
  if (!input.isDump)
    expandSwitches(draft, target.spec());
  if (!input.isDump && options.narrowShufflePhis && cues.types.isVector())
    narrowShufflePhis(draft, target.spec());
  if (cues.rows != 0)
    rewrites.apply(draft, cues.rows);
  const bool callsPrivates =
      module == &privates.module && !input.isDump && privates.call(draft, pass.types());
  if (cues.types.isVector() && cues.types.bits() % 8 != 0)
    keepPackedBits(draft, pass.types());
  if (llvm::Error error = pass.run(draft, module, legal, isLent); error || input.isDump)
    return error;
  if (llvm::Error error = pass.hasRegions() ? outlineRegions(draft) : llvm::Error::success())
    return error;
  if (hasSharedValues(legal))
    dropUnreadValues(draft);
  if (callsPrivates)
    awaitCalls(draft);
  if (options.shareValues)
    return llvm::Error::success();
  const auto follow = [&](uint32_t at, llvm::ArrayRef<Value> moved) { draft.follow(at, moved); };
  return passAsParameters(legal, options.limits, /*isSwept=*/true, follow);
}

Legalizer::Legalizer(Target target, Options options)
    : workspace(std::make_unique<Workspace>(std::move(target), options)) {}
Legalizer::~Legalizer() = default;
Legalizer::Legalizer(Legalizer &&) noexcept = default;
Legalizer &Legalizer::operator=(Legalizer &&) noexcept = default;

void Legalizer::addHook(std::string_view opcode, Type type, Hook hook) {
  if (hook)
    workspace->pass.hooks.add(opcode, type, std::move(hook));
}

llvm::Error Legalizer::runInto(Function &out, const Function &function, const Module *module,
                               Trace *trace) {
  if (&out == &function)
    return llvm::make_error<Diagnostic>("a function cannot be legalized into itself");
  llvm::Error error = workspace->run(function, module, trace, out, /*isLent=*/true);
  if (error)
    out = {};
  return error;
}

llvm::Expected<Function> Legalizer::run(const Function &function, const Module *module,
                                        Trace *trace) {
  Function legal;
  if (llvm::Error error = workspace->run(function, module, trace, legal, /*isLent=*/false))
    return error;
  return legal;
}

const Module &Legalizer::addPrivateFunctions(const Module &module) {
  PrivateFunctions &privates = workspace->privates;
  if (workspace->options.privateFunctions && &module != &privates.module)
    privates.plan(module, *this, workspace->pass.types(),
                  [&](const Node &node) { return workspace->pass.hooks.mayTake(node); });
  return privates.positions.empty() ? module : privates.module;
}

llvm::Expected<Module> Legalizer::run(const Module &module) {
  Module legal = module.withoutFunctions();
  const Module &callees = addPrivateFunctions(module);
  for (size_t i = 0; i < callees.functions.size(); ++i) {
    const Function &function = (i < module.functions.size() ? module : callees).functions[i];
    llvm::Expected<Function> done = run(function, &callees);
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
