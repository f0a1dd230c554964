// Modules, and reading their functions and graphs.
#include "legalizer/capi/handles.h"

#include "dag/verify.h"
#include "lanefit/text.h"

#include "llvm/ADT/STLExtras.h"

using namespace lanefit;
using namespace lanefit::capi;

namespace {

const Function &functionAt(const LanefitModule *module, uint32_t function) {
  return required(module).module.functions.at(function);
}

size_t copyParams(const std::vector<Param> &list, LanefitParam *params, size_t capacity) {
  return copyList(list, params, capacity, [](const Param &param) { return toC(param); });
}

std::string nameOf(const Graph &graph, Value node) {
  switch (graph[node].op) {
  case Op::Libcall:
    return graph.callee(node).name;
  case Op::Register:
    return std::string(graph.text(graph.registerRef(node).name));
  case Op::Symbol:
  case Op::Opaque:
    return std::string(graph.text(graph.foreign(node).name)) +
           std::string(graph.text(graph.foreign(node).detail));
  default:
    return {};
  }
}

LanefitError *readText(const LanefitTarget *target, const char *text, size_t length,
                       bool shareValues, LanefitModule **module) {
  return create(module, [&]() -> llvm::Expected<LanefitModule> {
    llvm::Expected<Module> found = readModule({listOf(text, length).data(), length},
                                              required(target).target.model(), {}, shareValues);
    if (!found)
      return found.takeError();
    return LanefitModule{target->target, std::move(*found)};
  });
}

LanefitError *writeInto(char **text, llvm::function_ref<void(llvm::raw_ostream &)> writer) {
  return attempt([&] {
    required(text) = nullptr;
    std::string written;
    llvm::raw_string_ostream out(written);
    writer(out);
    *text = ownedText(written);
    return llvm::Error::success();
  });
}

LanefitError *declare(LanefitModule *module, const LanefitSignature *signature, bool isVariadic,
                      uint32_t *function) {
  return attempt([&]() -> llvm::Error {
    std::vector<Function> &functions = required(module).module.functions;
    const LanefitSignature &given = required(signature);
    Function declaration{.name = std::string(textOf(given.name)),
                         .params = fromC(given.params, given.paramCount),
                         .results = fromC(given.results, given.resultCount),
                         .isVariadic = isVariadic};
    if (module->find(declaration.name) != functions.size())
      throw Misuse{"the module has a function of that name already"};
    if (module->hasData(declaration.name))
      throw Misuse{"the module has a symbol of that name already"};
    if (llvm::Error error = verifyFunction(declaration, nullptr, module->target.model(), {}))
      return error;
    if (function)
      *function = static_cast<uint32_t>(functions.size());
    functions.push_back(std::move(declaration));
    return llvm::Error::success();
  });
}

} // namespace

std::vector<Param> capi::fromC(const LanefitParam *params, size_t count) {
  std::vector<Param> list;
  for (const LanefitParam &param : listOf(params, count))
    list.push_back({param.name ? param.name : "", typeOf(param.type),
                    enumerator(param.extension, Fill::Sign)});
  return list;
}

LanefitParam capi::toC(const Param &param) {
  return {param.name.c_str(), param.type.raw(), static_cast<uint32_t>(param.extension),
          toC(Part{param.type, param.piece})};
}

llvm::Error capi::verifyFor(const Target &target, const LanefitModule &module) {
  if (&target.spec() == &module.target.spec())
    return llvm::Error::success();
  return verifyModule(module.module, target.model(), {Type::MaxCount, Type::MaxCount});
}

size_t LanefitModule::find(llvm::StringRef name) {
  for (; indexed < module.functions.size(); ++indexed)
    positions.try_emplace(module.functions[indexed].name, indexed);
  const auto found = positions.find(name);
  return found == positions.end() ? indexed : found->second;
}

LanefitError *lanefitModuleCreate(const LanefitTarget *target, LanefitModule **module) {
  return create(module, [&] { return LanefitModule{required(target).target}; });
}

LanefitError *lanefitModuleRead(const LanefitTarget *target, const char *text, size_t length,
                                LanefitModule **module) {
  return readText(target, text, length, false, module);
}

LanefitError *lanefitModuleReadShared(const LanefitTarget *target, const char *text, size_t length,
                                      LanefitModule **module) {
  return readText(target, text, length, true, module);
}

LanefitError *lanefitModuleWrite(const LanefitModule *module, char **text) {
  return writeInto(text, [&](llvm::raw_ostream &out) {
    const DataModel &model = required(module).target.model();
    writeText(out, module->module, model);
  });
}

LanefitError *lanefitModuleWriteJson(const LanefitModule *module, char **text) {
  return writeInto(text, [&](llvm::raw_ostream &out) {
    const Target &target = required(module).target;
    const WriteOptions options{.module = &module->module,
                               .isLegal = [&](Type type) { return target.isLegal(type); }};
    writeDataJson(out, module->module);
    for (const Function &function : module->module.functions)
      writeJson(out, function, target.model(), options);
  });
}

LanefitError *lanefitModuleDeclare(LanefitModule *module, const LanefitSignature *signature,
                                   uint32_t *function) {
  return declare(module, signature, false, function);
}

LanefitError *lanefitModuleDeclareVariadic(LanefitModule *module, const LanefitSignature *signature,
                                           uint32_t *function) {
  return declare(module, signature, true, function);
}

void lanefitModuleDropBody(LanefitModule *module, uint32_t function) {
  if (function >= lanefitFunctionCount(module))
    return;
  module->module.functions[function].blocks = std::vector<Block>();
  if (function < module->traces.size())
    module->traces[function] = {};
}

void lanefitModuleDispose(LanefitModule *module) { delete module; }

size_t lanefitFunctionCount(const LanefitModule *module) {
  return module ? module->module.functions.size() : 0;
}

const char *lanefitFunctionName(const LanefitModule *module, uint32_t function) {
  return ask([&] { return functionAt(module, function).name.c_str(); });
}

size_t lanefitFunctionResults(const LanefitModule *module, uint32_t function, LanefitParam *results,
                              size_t capacity) {
  return ask([&] { return copyParams(functionAt(module, function).results, results, capacity); });
}

bool lanefitFunctionIsVariadic(const LanefitModule *module, uint32_t function) {
  return ask([&] { return functionAt(module, function).isVariadic; });
}

uint32_t lanefitBlockOrigin(const LanefitModule *module, uint32_t function, uint32_t block) {
  return ask([&] {
    const uint32_t origin = functionAt(module, function).blocks.at(block).origin;
    return origin == NoBlock ? block : origin;
  });
}

size_t lanefitBlockCount(const LanefitModule *module, uint32_t function) {
  return ask([&] { return functionAt(module, function).blocks.size(); });
}

const char *lanefitBlockName(const LanefitModule *module, uint32_t function, uint32_t block) {
  return ask([&] { return functionAt(module, function).blocks.at(block).name.c_str(); });
}

size_t lanefitBlockParams(const LanefitModule *module, uint32_t function, uint32_t block,
                          LanefitParam *params, size_t capacity) {
  return ask([&] {
    const Function &whole = functionAt(module, function);
    return copyParams(block == 0 ? whole.params : whole.blocks.at(block).params, params, capacity);
  });
}

const LanefitGraph *lanefitBlockGraph(const LanefitModule *module, uint32_t function,
                                      uint32_t block) {
  return ask([&] { return toC(functionAt(module, function).blocks.at(block).graph); });
}

size_t lanefitGraphSchedule(const LanefitGraph *graph, LanefitValue *nodes, size_t capacity) {
  return askNode(graph, 0, {}, [&](const Graph &g, Value) {
    return copyList(g.schedule(), nodes, capacity, std::identity());
  });
}

size_t lanefitGraphSize(const LanefitGraph *graph) {
  return askNode(graph, 0, {}, [](const Graph &g, Value) { return g.size(); });
}

LanefitType lanefitValueType(const LanefitGraph *graph, LanefitValue value) {
  return askNode(graph, value, {}, [&](const Graph &g, Value) { return g.type(value).raw(); });
}

LanefitNode lanefitNode(const LanefitGraph *graph, LanefitValue value) {
  return askNode(graph, value, {}, [](const Graph &g, Value node) {
    return LanefitNode{.first = node,
                       .resultCount = g[node].results,
                       .op = static_cast<LanefitOp>(g[node].op),
                       .flags = static_cast<uint32_t>(g[node].flags - Flags::Rounded),
                       .operands = g.operands(node).data(),
                       .operandCount = g.operands(node).size(),
                       .immediate = g.immediate(node),
                       .origin = g[node].origin,
                       .line = g.source(node).line};
  });
}

size_t lanefitNodeName(const LanefitGraph *graph, LanefitValue node, char *text, size_t capacity) {
  return copyText(askNode(graph, node, {}, nameOf), text, capacity);
}

size_t lanefitNodeConstant(const LanefitGraph *graph, LanefitValue node, uint64_t *words,
                           size_t capacity) {
  return askNode(graph, node, {Op::Constant, Op::ConstantFP, Op::TargetConstant},
                 [&](const Graph &g, Value n) {
                   const llvm::APInt bits = g.constant(n);
                   return copyList(llvm::ArrayRef(bits.getRawData(), bits.getNumWords()), words,
                                   capacity, std::identity());
                 });
}

size_t lanefitNodeMask(const LanefitGraph *graph, LanefitValue node, int32_t *mask,
                       size_t capacity) {
  return askNode(graph, node, {Op::VectorShuffle}, [&](const Graph &g, Value n) {
    return copyList(g.shuffleMask(n), mask, capacity, std::identity());
  });
}

LanefitAccess lanefitNodeAccess(const LanefitGraph *graph, LanefitValue node) {
  return askNode(graph, node, {}, [](const Graph &g, Value n) -> LanefitAccess {
    if (const Shape shape = info(g[n].op).shape; shape != Shape::Memory && shape != Shape::Atomic)
      return {};
    const MemAccess access = g.access(n);
    return {.type = access.type.raw(),
            .align = access.align(),
            .addressSpace = access.addressSpace,
            .scale = access.scale,
            .extension = static_cast<uint32_t>(access.extension),
            .indexing = static_cast<uint32_t>(access.indexing),
            .ordering = static_cast<uint32_t>(access.ordering),
            .failureOrdering = static_cast<uint32_t>(access.failureOrdering),
            .isVolatile = access.isVolatile,
            .nonTemporal = access.nonTemporal,
            .dereferenceable = access.dereferenceable,
            .invariant = access.invariant,
            .compressed = access.compressed,
            .unsignedIndex = !access.signedIndex};
  });
}

LanefitSlot lanefitNodeSlot(const LanefitGraph *graph, LanefitValue node) {
  return askNode(graph, node, {Op::FrameIndex}, [](const Graph &g, Value n) {
    const StackSlot slot = g.slot(n);
    return LanefitSlot{slot.size, uint64_t{1} << slot.alignLog2, slot.index, slot.scalable};
  });
}

LanefitPart lanefitNodeRegisterPart(const LanefitGraph *graph, LanefitValue node) {
  return askNode(graph, node, {Op::Register}, [](const Graph &g, Value n) {
    return toC(Part{g.type(n), g.registerRef(n).piece}, n);
  });
}

size_t lanefitNodeRoutine(const LanefitGraph *graph, LanefitValue node, LanefitRoutineValue *values,
                          size_t capacity) {
  return askNode(graph, node, {Op::Libcall}, [&](const Graph &g, Value n) {
    const Callee callee = g.callee(n);
    size_t position = 0;
    return copyList(llvm::concat<const CalleeValue>(callee.params, callee.results), values,
                    capacity, [&](const CalleeValue &value) {
                      return LanefitRoutineValue{value.type.raw(),
                                                 static_cast<uint32_t>(value.extension),
                                                 value.parts, position++ >= callee.params.size()};
                    });
  });
}

size_t lanefitNodeEdges(const LanefitGraph *graph, LanefitValue node, LanefitEdge *edges,
                        size_t capacity) {
  return askNode(graph, node, {}, [&](const Graph &g, Value n) {
    return copyList(g.edges(n), edges, capacity, [](const Edge &edge) {
      return LanefitEdge{edge.block, edge.args.data(), edge.args.size()};
    });
  });
}
