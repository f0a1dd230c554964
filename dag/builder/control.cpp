// Building a function's blocks, calls and terminators.
#include "dag/builder/state.h"
#include "dag/verify.h"

#include "llvm/ADT/STLExtras.h"

namespace lanefit {
namespace {

void nameParams(std::vector<Param> &params) {
  for (size_t i = 0; i < params.size(); ++i)
    if (params[i].name.empty())
      params[i].name = "arg" + std::to_string(i);
}

} // namespace

FunctionBuilder::FunctionBuilder(const DataModel &model, std::string name,
                                 std::vector<Param> params, std::vector<Param> results,
                                 const Module *module)
    : state(std::make_unique<State>(State{
          model,
          module,
          {.name = std::move(name), .params = std::move(params), .results = std::move(results)}})) {
  nameParams(state->function.params);
  addBlock("entry");
}

FunctionBuilder::~FunctionBuilder() = default;
FunctionBuilder::FunctionBuilder(FunctionBuilder &&) noexcept = default;
FunctionBuilder &FunctionBuilder::operator=(FunctionBuilder &&) noexcept = default;

void FunctionBuilder::setVariadic() { state->function.isVariadic = true; }

void FunctionBuilder::setAttributes(Attributes attributes) {
  state->function.attributes = std::move(attributes);
}

void FunctionBuilder::setTag(Tag tag) { state->tag = tag; }

void FunctionBuilder::setLocation(std::string_view location) { state->location = location; }

uint32_t FunctionBuilder::addBlock(std::string name, std::vector<Param> params, Tag tag,
                                   Attributes attributes) {
  const auto position = static_cast<uint32_t>(state->open.size());
  if (name.empty())
    name = "block" + std::to_string(position);
  nameParams(params);
  Block &block = state->function.blocks.emplace_back(
      Block{std::move(name), std::move(params), {}, tag, NoBlock, std::move(attributes)});
  State::OpenBlock &open = state->open.emplace_back();
  open.params.assign(state->function.paramsOf(position).size(), NoValue);
  GraphWriter(block.graph).setAnnotations(open.annotations);
  // To grow these from nothing took a twentieth of the time of the pass on LLVM IR.
  constexpr size_t UsualValues = 16;
  GraphWriter(block.graph).reserve(UsualValues, 4 * UsualValues);
  open.annotations->sources.reserve(UsualValues);
  return position;
}

void FunctionBuilder::setBlock(uint32_t block) {
  if (block < state->open.size())
    state->current = block;
  else
    state->fail("there is no block " + llvm::Twine(block));
}

Ref FunctionBuilder::State::call(Op op, const CallTarget &target, llvm::ArrayRef<Ref> args,
                                 llvm::ArrayRef<Successor> successors) {
  const Function *callee = nullptr;
  llvm::SmallVector<Ref, 8> operands;
  if (target.address.value != NoValue && target.function == NoFunction)
    operands.push_back(target.address);
  else if (module == nullptr || target.function >= module->functions.size())
    return fail(target.function == NoFunction
                    ? "a call needs a function or an address"
                    : "the module has no function " + std::to_string(target.function));
  else if (target.address.value != NoValue || !target.results.empty() || target.fixedParams)
    return fail("a direct call has no address, and takes its signature from the module");
  else
    callee = &module->functions[target.function];
  llvm::append_range(operands, args);

  CallSite site{.callee = target.function,
                .params = target.params,
                .results = target.results,
                .fixedParams = target.fixedParams,
                .attributes = target.attributes};
  if (callee != nullptr && !callee->isVariadic && !site.params.empty())
    return fail("'" + callee->name + "' is not variadic");
  if (site.params.empty() && (callee == nullptr || callee->isVariadic))
    for (size_t i = callee == nullptr ? 0 : callee->params.size(); i < args.size(); ++i)
      site.params.push_back({{}, type(args[i])});

  if (op != Op::Call) {
    terminate(op, operands, successors, packCall(site));
    return {};
  }
  llvm::SmallVector<Type, 4> types;
  for (const Param &result : callee != nullptr ? callee->results : target.results)
    types.push_back(result.type);
  types.push_back(Type::chain());
  return add({Op::Call, types, operands, packCall(site)});
}

Ref FunctionBuilder::call(uint32_t callee, llvm::ArrayRef<Ref> args) {
  return state->call(Op::Call, {.function = callee}, args);
}

Ref FunctionBuilder::call(const CallTarget &target, llvm::ArrayRef<Ref> args) {
  return state->call(Op::Call, target, args);
}

void FunctionBuilder::invoke(const CallTarget &target, llvm::ArrayRef<Ref> args, Successor normal,
                             Successor unwind) {
  state->call(Op::Invoke, target, args, {normal, unwind});
}

void FunctionBuilder::tailCall(const CallTarget &target, llvm::ArrayRef<Ref> args) {
  state->call(Op::TailCall, target, args);
}

void FunctionBuilder::State::terminate(Op op, llvm::ArrayRef<Ref> operands,
                                       llvm::ArrayRef<Successor> successors, Payload payload) {
  llvm::SmallVector<Ref, 8> all(operands);
  // Whatever chain the caller names, the terminator waits for all of the block's effects.
  if (!all.empty() && all.front().block == current && type(all.front()) == Type::chain())
    all.erase(all.begin());
  llvm::SmallVector<EdgeRecord, 2> edges;
  for (const Successor &next : successors) {
    llvm::append_range(all, next.args);
    edges.push_back({next.block, static_cast<uint32_t>(next.args.size()), next.tag, next.weight});
  }
  const Ref node = add({op, {}, all, hasEdges(op) ? packEdges(edges, payload) : Words(payload)});
  if (!error)
    open[current].roots.front() = node.value;
}

void FunctionBuilder::jump(uint32_t block, llvm::ArrayRef<Ref> args, Tag tag) {
  state->terminate(Op::Jump, {}, Successor{block, args, tag});
}

void FunctionBuilder::branch(Ref condition, uint32_t taken, llvm::ArrayRef<Ref> takenArgs,
                             uint32_t notTaken, llvm::ArrayRef<Ref> notTakenArgs, Tag takenTag,
                             Tag notTakenTag) {
  branch(condition, {taken, takenArgs, takenTag}, {notTaken, notTakenArgs, notTakenTag});
}

void FunctionBuilder::branch(Ref condition, Successor taken, Successor notTaken) {
  state->terminate(Op::Branch, condition, {taken, notTaken});
}

void FunctionBuilder::switchOn(Ref value, Successor otherwise, llvm::ArrayRef<SwitchCase> cases) {
  llvm::SmallVector<Successor> successors{otherwise};
  Words values;
  for (const SwitchCase &each : cases) {
    if (each.value.getBitWidth() != type(value).bits())
      state->fail("a case of " + llvm::Twine(each.value.getBitWidth()) +
                  " bits does not have the type " + type(value).str());
    successors.push_back(each.to);
    llvm::append_range(values, packConstant(each.value));
  }
  state->terminate(Op::Switch, value, successors, values);
}

void FunctionBuilder::jumpIndirect(Ref address, llvm::ArrayRef<Successor> successors) {
  state->terminate(Op::JumpIndirect, address, successors);
}

void FunctionBuilder::ret(llvm::ArrayRef<Ref> values) { state->terminate(Op::Return, values); }

void FunctionBuilder::unreachable() { state->terminate(Op::Unreachable, {}); }

bool FunctionBuilder::failed() const { return state->error.has_value(); }

llvm::Expected<Function> FunctionBuilder::finish() {
  for (uint32_t block = 0; block < state->open.size() && !failed(); ++block) {
    setBlock(block);
    if (state->open[block].roots.front() == NoValue)
      state->fail("the block has no terminator");
    GraphWriter(state->graph()).setRoots(state->open[block].roots);
  }
  if (const std::optional<Diagnostic> &error = state->error)
    return llvm::make_error<Diagnostic>(*error);
  if (llvm::Error error = verifyConnections(state->function, state->module, state->model, NoLimits))
    return error;

  Function finished = std::move(state->function);
  *this = FunctionBuilder(state->model, finished.name, {}, {});
  state->fail("the function is finished");
  return finished;
}

} // namespace lanefit
