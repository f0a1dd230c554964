// Building functions.
#include "legalizer/capi/handles.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/MathExtras.h"

using namespace lanefit;
using namespace lanefit::capi;

namespace {

MemAccess accessOf(const LanefitAccess &access) {
  if (!llvm::isPowerOf2_64(access.align))
    throw Misuse{"the alignment of an access is not a power of two"};
  return {.type = typeOf(access.type),
          .addressSpace = access.addressSpace,
          .scale = std::max(access.scale, 1U),
          .alignLog2 = static_cast<uint8_t>(llvm::Log2_64(access.align)),
          .extension = enumerator(access.extension, Fill::Sign),
          .indexing = enumerator(access.indexing, Indexing::PostDec),
          .ordering = enumerator(access.ordering, Ordering::SeqCst),
          .failureOrdering = enumerator(access.failureOrdering, Ordering::SeqCst),
          .isVolatile = access.isVolatile,
          .nonTemporal = access.nonTemporal,
          .dereferenceable = access.dereferenceable,
          .invariant = access.invariant,
          .compressed = access.compressed,
          .signedIndex = !access.unsignedIndex,
          .scaledIndex = access.scale > 1};
}

Ref buildNode(FunctionBuilder &b, const LanefitNodeSpec &spec) {
  std::vector<Type> results;
  for (const LanefitType type : listOf(spec.results, spec.resultCount))
    results.push_back(typeOf(type));
  const std::vector<Ref> operands = refsOf(spec.operands, spec.operandCount);
  if (spec.op == 0 && !spec.name)
    throw Misuse{"a node has neither a known opcode nor a name"};
  if (spec.op == 0 && (spec.immediate != 0 || spec.flags != 0 || spec.access))
    throw Misuse{"an opaque node has no immediate, flags or access; pass a constant as an operand"};
  if (spec.op == 0)
    return b.opaque(spec.name, results, operands);

  const Op op = enumerator(spec.op, static_cast<Op>(OpCount - 1));
  if (spec.access)
    return b.access(op, results, operands, accessOf(*spec.access));
  if (op != Op::VectorShuffle)
    return b.node(op, results, operands, enumerator(spec.flags, Flags(2 * LanefitFlagVp - 1)),
                  spec.immediate);
  if (results.size() != 1 || operands.size() != 2 ||
      b.type(operands[0]).withLanes(results[0].lanes()) != results[0])
    throw Misuse{"a shuffle takes two vectors, and gives one of the same element"};
  return b.shuffle(operands[0], operands[1], listOf(spec.mask, results[0].lanes()));
}

bool haveSameTypes(const std::vector<Param> &first, const std::vector<Param> &second) {
  return std::ranges::equal(first, second, [](const Param &a, const Param &b) {
    return a.type == b.type && a.extension == b.extension;
  });
}

/// A function has the tags and attributes that its declaration was given.
void keepDeclared(const Function &declaration, Function &built) {
  const auto keep = [](const auto &from, auto &to) {
    to.tag = from.tag;
    to.attributes = from.attributes;
  };
  keep(declaration, built);
  for (size_t i = 0; i < built.params.size(); ++i)
    keep(declaration.params[i], built.params[i]);
  for (size_t i = 0; i < built.results.size(); ++i)
    keep(declaration.results[i], built.results[i]);
}

} // namespace

void capi::step(LanefitBuilder *handle, llvm::function_ref<void(FunctionBuilder &)> work) noexcept {
  if (!handle || handle->misuse)
    return;
  try {
    work(handle->current());
  } catch (const Misuse &misuse) {
    handle->misuse = handle->current().failed() ? nullptr : misuse.text;
  } catch (...) {
    handle->misuse = "out of memory";
  }
}

LanefitRef capi::make(LanefitBuilder *handle,
                      llvm::function_ref<Ref(FunctionBuilder &)> work) noexcept {
  Ref made;
  step(handle, [&](FunctionBuilder &b) { made = work(b); });
  return {made.value, made.block};
}

std::vector<Ref> capi::refsOf(const LanefitRef *refs, size_t count) {
  std::vector<Ref> list;
  for (const LanefitRef ref : listOf(refs, count))
    list.push_back(fromC(ref));
  return list;
}

llvm::APInt capi::bitsOf(Type type, const uint64_t *words, size_t count) {
  const uint32_t width = std::max(type.bits(), 1U);
  return count == 0 ? llvm::APInt::getZero(width) : llvm::APInt(width, listOf(words, count));
}

LanefitError *lanefitBuilderCreate(LanefitModule *module, const LanefitSignature *signature,
                                   LanefitBuilder **builder) {
  return create(builder, [&] {
    const LanefitSignature &given = required(signature);
    const DataModel &model = required(module).target.model();
    return LanefitBuilder{.owned = FunctionBuilder(model, std::string(textOf(given.name)),
                                                   fromC(given.params, given.paramCount),
                                                   fromC(given.results, given.resultCount),
                                                   &module->module),
                          .module = module};
  });
}

LanefitError *lanefitBuilderFinish(LanefitBuilder *builder, uint32_t *function) {
  return attempt([&]() -> llvm::Error {
    if (!required(builder).module)
      throw Misuse{"the builder of a hook cannot be finished"};
    if (builder->misuse)
      throw Misuse{builder->misuse};
    llvm::Expected<Function> built = builder->current().finish();
    if (!built)
      return built.takeError();

    std::vector<Function> &functions = builder->module->module.functions;
    const size_t position = builder->module->find(built->name);
    if (builder->module->hasData(built->name))
      throw Misuse{"the module has a symbol of that name already"};
    if (position == functions.size())
      functions.emplace_back();
    else if (!functions[position].blocks.empty())
      throw Misuse{"the module has a function of that name already"};
    else if (!haveSameTypes(functions[position].params, built->params) ||
             !haveSameTypes(functions[position].results, built->results) ||
             functions[position].isVariadic != built->isVariadic)
      throw Misuse{"the function does not have the signature of its declaration"};
    else
      keepDeclared(functions[position], *built);
    functions[position] = std::move(*built);
    if (function)
      *function = static_cast<uint32_t>(position);
    return llvm::Error::success();
  });
}

void lanefitBuilderDispose(LanefitBuilder *builder) {
  if (builder && builder->module)
    delete builder;
}

uint32_t lanefitBuildBlock(LanefitBuilder *builder, const char *name, const LanefitParam *params,
                           size_t count) {
  uint32_t block = 0;
  step(builder,
       [&](FunctionBuilder &b) { block = b.addBlock(name ? name : "", fromC(params, count)); });
  return block;
}

void lanefitBuilderSetBlock(LanefitBuilder *builder, uint32_t block) {
  step(builder, [&](FunctionBuilder &b) { b.setBlock(block); });
}

LanefitType lanefitBuilderType(LanefitBuilder *builder, LanefitRef value) {
  return builder ? builder->current().type(fromC(value)).raw() : 0;
}

LanefitRef lanefitBuildParam(LanefitBuilder *builder, uint32_t index) {
  return make(builder, [&](FunctionBuilder &b) { return b.param(index); });
}

LanefitRef lanefitBuildChain(LanefitBuilder *builder) {
  return make(builder, [](FunctionBuilder &b) { return b.chain(); });
}

LanefitRef lanefitBuildResult(LanefitBuilder *builder, LanefitRef node, uint32_t index) {
  return make(builder, [&](FunctionBuilder &b) { return b.result(fromC(node), index); });
}

LanefitRef lanefitBuildConstant(LanefitBuilder *builder, LanefitType type, const uint64_t *words,
                                size_t count) {
  return make(builder, [&](FunctionBuilder &b) {
    return b.constant(typeOf(type), bitsOf(typeOf(type), words, count));
  });
}

LanefitRef lanefitBuildInteger(LanefitBuilder *builder, LanefitType type, int64_t value) {
  return make(builder, [&](FunctionBuilder &b) { return b.integer(typeOf(type), value); });
}

LanefitRef lanefitBuildReal(LanefitBuilder *builder, LanefitType type, double value) {
  return make(builder, [&](FunctionBuilder &b) { return b.real(typeOf(type), value); });
}

LanefitRef lanefitBuildStackSlot(LanefitBuilder *builder, uint64_t bytes, uint64_t align) {
  return make(builder, [&](FunctionBuilder &b) { return b.stackSlot(bytes, align); });
}

LanefitRef lanefitBuildSymbol(LanefitBuilder *builder, LanefitType type, const char *name) {
  return make(builder, [&](FunctionBuilder &b) { return b.symbol(typeOf(type), textOf(name)); });
}

LanefitRef lanefitBuildNode(LanefitBuilder *builder, const LanefitNodeSpec *node) {
  return make(builder, [&](FunctionBuilder &b) { return buildNode(b, required(node)); });
}

LanefitRef lanefitBuildCall(LanefitBuilder *builder, uint32_t callee, const LanefitRef *args,
                            size_t count) {
  return make(builder, [&](FunctionBuilder &b) { return b.call(callee, refsOf(args, count)); });
}

void lanefitBuildJump(LanefitBuilder *builder, uint32_t block, const LanefitRef *args,
                      size_t count) {
  step(builder, [&](FunctionBuilder &b) { b.jump(block, refsOf(args, count)); });
}

void lanefitBuildBranch(LanefitBuilder *builder, LanefitRef condition, uint32_t taken,
                        const LanefitRef *takenArgs, size_t takenCount, uint32_t notTaken,
                        const LanefitRef *notTakenArgs, size_t notTakenCount) {
  step(builder, [&](FunctionBuilder &b) {
    b.branch(fromC(condition), taken, refsOf(takenArgs, takenCount), notTaken,
             refsOf(notTakenArgs, notTakenCount));
  });
}

void lanefitBuildReturn(LanefitBuilder *builder, const LanefitRef *values, size_t count) {
  step(builder, [&](FunctionBuilder &b) { b.ret(refsOf(values, count)); });
}

void lanefitBuildUnreachable(LanefitBuilder *builder) {
  step(builder, [](FunctionBuilder &b) { b.unreachable(); });
}
