// Building and reading calls, edges, runs of bytes, shared values and tags.
#include "dag/control.h"
#include "dag/signature.h"
#include "legalizer/capi/handles.h"

#include "llvm/Support/MathExtras.h"

using namespace lanefit;
using namespace lanefit::capi;

namespace {

/// Successors from C, and the memory behind their arguments.
struct SuccessorList {
  SuccessorList(LanefitBuilder &builder, llvm::ArrayRef<LanefitSuccessor> given) {
    for (const LanefitSuccessor &next : given)
      all.push_back({next.block, storage.emplace_back(refsOf(next.args, next.argCount)), next.tag});
    const std::vector<uint64_t> weights = std::exchange(builder.weights, {});
    if (!weights.empty() && weights.size() != all.size())
      throw Misuse{"a terminator needs one weight for each edge"};
    for (auto [successor, weight] : llvm::zip(all, weights))
      successor.weight = weight;
  }

  std::vector<std::vector<Ref>> storage;
  std::vector<Successor> all;
};

/// The attributes of a `CallTarget` or a `CallSite`, or of one of its parameters and results.
auto &attributesOf(auto &call, uint32_t part) {
  if (part == LANEFIT_WHOLE_CALL)
    return call.attributes;
  const size_t count = call.params.size();
  return (part < count ? call.params[part] : call.results.at(part - count)).attributes;
}

CallTarget targetOf(LanefitBuilder &builder, const LanefitCall &call) {
  CallTarget target{.function = call.address ? NoFunction : call.function,
                    .address = call.address ? fromC(*call.address) : Ref{},
                    .params = fromC(call.params, call.paramCount),
                    .results = fromC(call.results, call.resultCount)};
  if (call.isVariadic)
    target.fixedParams = call.fixedParams;
  for (auto &[part, attribute] : std::exchange(builder.callAttributes, {})) {
    if (part != LANEFIT_WHOLE_CALL && part >= call.paramCount + call.resultCount)
      throw Misuse{"the call describes no parameter or result at that position"};
    attributesOf(target, part).list.push_back(std::move(attribute));
  }
  return target;
}

uint8_t log2Of(uint64_t align) {
  if (align != 0 && !llvm::isPowerOf2_64(align))
    throw Misuse{"the alignment of an access is not a power of two"};
  return align == 0 ? 0 : static_cast<uint8_t>(llvm::Log2_64(align));
}

template <typename Query>
auto askCall(const LanefitModule *module, const LanefitGraph *graph, Value node, Query query) {
  return askNode(
      graph, node, {Op::Call, Op::Invoke, Op::TailCall, Op::Libcall},
      [&](const Graph &g, Value n) { return query(callSite(g, n, &required(module).module)); });
}

/// The parameters of a call site are temporary, so their names cannot be lent.
size_t copyNameless(const std::vector<Param> &list, LanefitParam *params, size_t capacity) {
  return copyList(list, params, capacity, [](const Param &param) {
    LanefitParam copy = toC(param);
    copy.name = "";
    return copy;
  });
}

template <typename Handle>
auto &tagAt(Handle *module, LanefitPlace place) {
  if (place.kind == LanefitPlaceGlobal)
    return required(module).module.globals.at(place.index).tag;
  auto &function = required(module).module.functions.at(place.function);
  switch (enumerator(place.kind, LanefitPlaceResult)) {
  case LanefitPlaceFunction:
    return function.tag;
  case LanefitPlaceBlock:
    return function.blocks.at(place.block).tag;
  case LanefitPlaceParam:
    return (place.block == 0 ? function.params : function.blocks.at(place.block).params)
        .at(place.index)
        .tag;
  default:
    return function.results.at(place.index).tag;
  }
}

} // namespace

void lanefitBuilderSetVariadic(LanefitBuilder *builder) {
  step(builder, [](FunctionBuilder &b) { b.setVariadic(); });
}

void lanefitBuilderSetTag(LanefitBuilder *builder, uint64_t tag) {
  step(builder, [&](FunctionBuilder &b) { b.setTag(tag); });
}

void lanefitBuilderSetLocation(LanefitBuilder *builder, const char *location) {
  step(builder, [&](FunctionBuilder &b) { b.setLocation(location ? location : ""); });
}

void lanefitBuilderAddCallAttribute(LanefitBuilder *builder, uint32_t part,
                                    const LanefitAttribute *attribute) {
  step(builder, [&](FunctionBuilder &) {
    builder->callAttributes.emplace_back(part, fromC(required(attribute)));
  });
}

void lanefitBuilderSetWeights(LanefitBuilder *builder, const uint64_t *weights, size_t count) {
  step(builder, [&](FunctionBuilder &) { builder->weights = listOf(weights, count); });
}

LanefitRef lanefitBuildScopedSlot(LanefitBuilder *builder, uint64_t bytes, uint64_t align,
                                  LanefitLifetime lifetime) {
  return make(builder, [&](FunctionBuilder &b) {
    return b.stackSlot(bytes, align, /*scalable=*/false, {lifetime.first, lifetime.last});
  });
}

LanefitRef lanefitBuildGlobal(LanefitBuilder *builder, LanefitType type, const char *name) {
  return make(builder, [&](FunctionBuilder &b) { return b.global(typeOf(type), textOf(name)); });
}

void lanefitBuildBulk(LanefitBuilder *builder, LanefitOp op, LanefitRef destination,
                      LanefitRef source, LanefitRef bytes, const LanefitBulkAccess *access) {
  step(builder, [&](FunctionBuilder &b) {
    const LanefitBulkAccess given = access ? *access : LanefitBulkAccess{};
    b.bulk(enumerator(op, static_cast<Op>(OpCount - 1)), fromC(destination), fromC(source),
           fromC(bytes),
           {given.addressSpace, given.sourceAddressSpace, log2Of(given.align),
            log2Of(given.sourceAlign), given.isVolatile, given.alwaysInline});
  });
}

LanefitRef lanefitBuildAnyCall(LanefitBuilder *builder, const LanefitCall *call) {
  return make(builder, [&](FunctionBuilder &b) {
    const LanefitCall &given = required(call);
    return b.call(targetOf(*builder, given), refsOf(given.args, given.argCount));
  });
}

void lanefitBuildInvoke(LanefitBuilder *builder, const LanefitCall *call,
                        const LanefitSuccessor *normal, const LanefitSuccessor *unwind) {
  step(builder, [&](FunctionBuilder &b) {
    const LanefitCall &given = required(call);
    const SuccessorList next(*builder, {required(normal), required(unwind)});
    b.invoke(targetOf(*builder, given), refsOf(given.args, given.argCount), next.all[0],
             next.all[1]);
  });
}

void lanefitBuildTailCall(LanefitBuilder *builder, const LanefitCall *call) {
  step(builder, [&](FunctionBuilder &b) {
    const LanefitCall &given = required(call);
    b.tailCall(targetOf(*builder, given), refsOf(given.args, given.argCount));
  });
}

void lanefitBuildEdges(LanefitBuilder *builder, LanefitOp op, LanefitRef operand,
                       const LanefitSuccessor *successors, size_t count) {
  step(builder, [&](FunctionBuilder &b) {
    const SuccessorList list(*builder, listOf(successors, count));
    const std::vector<Successor> &next = list.all;
    const Op opcode = enumerator(op, static_cast<Op>(OpCount - 1));
    if (opcode == Op::Jump && count == 1)
      return b.jump(next[0].block, next[0].args, next[0].tag);
    if (opcode == Op::Branch && count == 2)
      return b.branch(fromC(operand), next[0], next[1]);
    if (opcode == Op::JumpIndirect)
      return b.jumpIndirect(fromC(operand), next);
    if (opcode != Op::Switch || count == 0)
      throw Misuse{"that opcode is no terminator with so many edges"};
    std::vector<SwitchCase> cases;
    for (size_t i = 1; i < count; ++i)
      cases.push_back(
          {bitsOf(b.type(fromC(operand)), successors[i].caseWords, successors[i].caseWordCount),
           next[i]});
    b.switchOn(fromC(operand), next[0], cases);
  });
}

LanefitCallInfo lanefitNodeCall(const LanefitModule *module, const LanefitGraph *graph,
                                LanefitValue node) {
  return askCall(module, graph, node, [](const CallSite &site) {
    return LanefitCallInfo{.function = site.callee,
                           .address = site.address,
                           .args = site.args.data(),
                           .argCount = site.args.size(),
                           .fixedParams =
                               site.fixedParams.value_or(static_cast<uint32_t>(site.args.size())),
                           .isVariadic = site.fixedParams.has_value()};
  });
}

size_t lanefitCallParams(const LanefitModule *module, const LanefitGraph *graph, LanefitValue node,
                         LanefitParam *params, size_t capacity) {
  return askCall(module, graph, node,
                 [&](const CallSite &site) { return copyNameless(site.params, params, capacity); });
}

size_t lanefitCallResults(const LanefitModule *module, const LanefitGraph *graph, LanefitValue node,
                          LanefitParam *results, size_t capacity) {
  return askCall(module, graph, node, [&](const CallSite &site) {
    return copyNameless(site.results, results, capacity);
  });
}

LanefitAttribute lanefitCallAttribute(const LanefitModule *module, const LanefitGraph *graph,
                                      LanefitValue node, uint32_t part, size_t index, char *text,
                                      size_t capacity) {
  return askCall(module, graph, node, [&](const CallSite &site) {
    const Attribute &found = attributesOf(site, part).list.at(index);
    return LanefitAttribute{info(found.kind).name,
                            found.number + copyText(found.text, text, capacity), text};
  });
}

LanefitLifetime lanefitNodeLifetime(const LanefitGraph *graph, LanefitValue node) {
  return askNode(graph, node, {Op::FrameIndex}, [](const Graph &g, Value n) {
    return LanefitLifetime{g.slot(n).lifetime.first, g.slot(n).lifetime.last};
  });
}

size_t lanefitNodeEdgeWeights(const LanefitGraph *graph, LanefitValue node, uint64_t *weights,
                              size_t capacity) {
  return askNode(graph, node, {}, [&](const Graph &g, Value n) {
    return copyList(g.edges(n), weights, capacity, [](const Edge &edge) { return edge.weight; });
  });
}

size_t lanefitNodeCases(const LanefitGraph *graph, LanefitValue node, uint64_t *words,
                        size_t capacity) {
  return askNode(graph, node, {Op::Switch}, [&](const Graph &g, Value n) {
    std::vector<uint64_t> all;
    for (const llvm::APInt &value : g.cases(n))
      all.insert(all.end(), value.getRawData(), value.getRawData() + value.getNumWords());
    return copyList(all, words, capacity, std::identity());
  });
}

LanefitBulkAccess lanefitNodeBulk(const LanefitGraph *graph, LanefitValue node) {
  return askNode(graph, node, {Op::MemCopy, Op::MemMove, Op::MemSet}, [](const Graph &g, Value n) {
    const BulkAccess access = g.bulkAccess(n);
    return LanefitBulkAccess{.align = uint64_t{1} << access.alignLog2,
                             .sourceAlign = uint64_t{1} << access.sourceAlignLog2,
                             .addressSpace = access.addressSpace,
                             .sourceAddressSpace = access.sourceAddressSpace,
                             .isVolatile = access.isVolatile,
                             .alwaysInline = access.alwaysInline};
  });
}

size_t lanefitNodeSymbol(const LanefitGraph *graph, LanefitValue node, char *text,
                         size_t capacity) {
  const auto name = [](const Graph &g, Value n) { return g.symbolName(n); };
  return copyText(askNode(graph, node, {Op::Symbol}, name), text, capacity);
}

LanefitRef lanefitNodeShared(const LanefitModule *module, uint32_t function,
                             const LanefitGraph *graph, LanefitValue node) {
  const auto found = askNode(graph, node, {Op::Shared}, [&](const Graph &g, Value n) {
    const auto [block, position] = g.sharedRef(n);
    const Function &whole = required(module).module.functions.at(function);
    const llvm::ArrayRef<Value> shared = whole.blocks.at(block).graph.shared();
    return position < shared.size() ? std::optional(LanefitRef{shared[position], block})
                                    : std::nullopt;
  });
  return found.value_or(LanefitRef{NoValue, 0});
}

size_t lanefitGraphShared(const LanefitGraph *graph, LanefitValue *values, size_t capacity) {
  return askNode(graph, 0, {}, [&](const Graph &g, Value) -> size_t {
    const bool isBlock = !g.roots().empty() && isTerminator(g[g.roots().front()].op);
    return isBlock ? copyList(g.shared(), values, capacity, std::identity()) : 0;
  });
}

uint64_t lanefitNodeTag(const LanefitGraph *graph, LanefitValue node) {
  return askNode(graph, node, {}, [](const Graph &g, Value n) { return g.source(n).tag; });
}

size_t lanefitNodeLocation(const LanefitGraph *graph, LanefitValue node, char *text,
                           size_t capacity) {
  const auto location = [](const Graph &g, Value n) { return g.text(g.source(n).location); };
  return copyText(askNode(graph, node, {}, location), text, capacity);
}

size_t lanefitNodeEdgeTags(const LanefitGraph *graph, LanefitValue node, uint64_t *tags,
                           size_t capacity) {
  return askNode(graph, node, {}, [&](const Graph &g, Value n) {
    return copyList(g.edges(n), tags, capacity, [](const Edge &edge) { return edge.tag; });
  });
}

uint64_t lanefitModuleTag(const LanefitModule *module, LanefitPlace place) {
  return ask([&]() -> uint64_t { return tagAt(module, place); });
}

LanefitError *lanefitModuleSetTag(LanefitModule *module, LanefitPlace place, uint64_t tag) {
  return attempt([&] {
    tagAt(module, place) = tag;
    return llvm::Error::success();
  });
}
