#include "dag/control.h"

#include "dag/attribute_info.h"

#include "llvm/ADT/STLExtras.h"

#include <cassert>

namespace lanefit {
namespace {

/// What follows the callee in the payload of a call that has a signature of its own.
struct SignatureHeader {
  uint32_t params = 0;
  uint32_t results = 0;
  uint32_t isVariadic = 0;
  uint32_t fixedParams = 0;
};

/// An attribute, which the characters of its text follow.
struct PackedAttribute {
  uint64_t number = 0;
  uint32_t kind = 0;
  uint32_t length = 0;
};

/// A `Param` without its name. Its attributes follow.
struct PackedParam {
  Type type;
  Tag tag = 0;
  uint64_t extension = 0;
  Piece piece;
};

void putAttributes(Words &words, const Attributes &attributes) {
  words.push_back(static_cast<uint32_t>(attributes.list.size()));
  for (const auto &[kind, number, text] : attributes.list) {
    appendRecord(words, PackedAttribute{number, static_cast<uint32_t>(kind),
                                        static_cast<uint32_t>(text.size())});
    appendText(words, text);
  }
}

Attributes takeAttributes(Payload &words) {
  Attributes attributes;
  for (auto count = takeRecord<uint32_t>(words); count != 0; --count) {
    const auto packed = takeRecord<PackedAttribute>(words);
    attributes.list.push_back(
        {static_cast<Attr>(packed.kind), packed.number,
         std::string(reinterpret_cast<const char *>(words.data()), packed.length)});
    words = words.drop_front((packed.length + 3) / 4);
  }
  return attributes;
}

/// Describes the parts that carry the values of a routine as a legalized call describes its own.
template <typename TypeOfPart>
std::vector<Param> partsOf(llvm::ArrayRef<CalleeValue> values, TypeOfPart typeOfPart) {
  std::vector<Param> params;
  for (const auto &[whole, extension, parts] : values) {
    for (uint32_t index = 0; index < parts; ++index) {
      const Type type = typeOfPart(static_cast<uint32_t>(params.size()));
      if (type == whole) {
        params.push_back({.type = type, .extension = extension});
        continue;
      }
      const uint32_t limbs = llvm::divideCeil(whole.bits(), type.bits());
      Piece piece{.whole = whole,
                  .firstLane = std::min(index / limbs * type.lanes(), whole.lanes()),
                  .firstBit = index % limbs * type.bits(),
                  .index = index};
      piece.lanes = std::min(type.lanes(), whole.lanes() - piece.firstLane);
      piece.bits = std::min(type.bits(), whole.bits() - piece.firstBit);
      piece.fill = piece.bits < type.bits() ? extension : Fill::Any;
      params.push_back({.type = type, .piece = piece});
    }
  }
  return params;
}

CallSite libcallSite(const Graph &graph, Value node) {
  Callee callee = graph.callee(node);
  CallSite site{.args = graph.operands(node), .routine = std::move(callee.name)};
  if (!site.args.empty() && graph.type(site.args.front()) == Type::chain())
    site.args = site.args.drop_front();
  site.params = partsOf(callee.params, [&](uint32_t i) { return graph.type(site.args[i]); });
  site.results = partsOf(callee.results, [&](uint32_t i) { return graph.type(node + i); });
  return site;
}

std::vector<Param> takeParams(Payload &words, uint32_t count) {
  std::vector<Param> params;
  params.reserve(count);
  for (uint32_t i = 0; i < count; ++i) {
    const auto packed = takeRecord<PackedParam>(words);
    params.push_back({{},
                      packed.type,
                      static_cast<Fill>(packed.extension),
                      packed.piece,
                      packed.tag,
                      takeAttributes(words)});
  }
  return params;
}

} // namespace

Words packEdges(llvm::ArrayRef<EdgeRecord> edges, Payload own) {
  Words words(own.begin(), own.end());
  for (const EdgeRecord &edge : edges)
    appendRecord(words, edge);
  words.push_back(static_cast<uint32_t>(edges.size()));
  return words;
}

Payload ownPayload(Op op, Payload payload) {
  return hasEdges(op) ? payload.drop_back((payload.back() * EdgeWords) + 1) : payload;
}

llvm::ArrayRef<Value> ownOperands(const Graph &graph, Value node) {
  llvm::ArrayRef<Value> operands = graph.operands(node);
  for (const EdgeRecord edge : unpackEdges(graph, node))
    operands = operands.drop_back(edge.argumentCount);
  return operands;
}

llvm::SmallVector<Edge, 2> Graph::edges(Value node) const {
  llvm::SmallVector<Edge, 2> found(hasEdges((*this)[node].op) ? payload(node).back() : 0);
  Payload records = payload(node).drop_back(found.empty() ? 0 : 1);
  llvm::ArrayRef<Value> rest = operands(node);
  for (Edge &edge : llvm::reverse(found)) {
    const auto record = unpack<EdgeRecord>(records.take_back(EdgeWords));
    edge = {record.block, rest.take_back(record.argumentCount), record.tag, record.weight};
    records = records.drop_back(EdgeWords);
    rest = rest.drop_back(record.argumentCount);
  }
  return found;
}

Function declarationOf(const Function &function) {
  return {.name = function.name,
          .isDump = function.isDump,
          .params = function.params,
          .results = function.results,
          .isVariadic = function.isVariadic,
          .tag = function.tag,
          .attributes = function.attributes};
}

llvm::SmallVector<Edge, 2> edgesOf(const Block &block) {
  const Graph &graph = block.graph;
  return graph.roots().empty() ? llvm::SmallVector<Edge, 2>() : graph.edges(graph.roots().front());
}

std::vector<llvm::APInt> Graph::cases(Value node) const {
  assert((*this)[node].op == Op::Switch);
  const uint32_t bits = type(operands(node)[1]).bits();
  llvm::SmallVector<uint64_t, 2> wide(llvm::APInt::getNumWords(bits));
  std::vector<llvm::APInt> values;
  for (Payload rest = ownPayload(Op::Switch, payload(node)); !rest.empty();) {
    for (uint64_t &word : wide)
      word = takeRecord<uint64_t>(rest);
    values.emplace_back(bits, wide);
  }
  return values;
}

Words packCall(const CallSite &site) {
  Words words;
  appendRecord(words, uint64_t{site.callee});
  if (site.callee != NoFunction && site.params.empty() && site.attributes.list.empty())
    return words;
  appendRecord(words, SignatureHeader{static_cast<uint32_t>(site.params.size()),
                                      static_cast<uint32_t>(site.results.size()),
                                      site.fixedParams.has_value(), site.fixedParams.value_or(0)});
  putAttributes(words, site.attributes);
  for (const Param &param : llvm::concat<const Param>(site.params, site.results)) {
    appendRecord(words, PackedParam{param.type, param.tag, static_cast<uint64_t>(param.extension),
                                    param.piece});
    putAttributes(words, param.attributes);
  }
  return words;
}

CallSite unpackCall(Payload payload) {
  CallSite site;
  site.callee = static_cast<uint32_t>(takeRecord<uint64_t>(payload));
  if (payload.empty())
    return site;
  const auto header = takeRecord<SignatureHeader>(payload);
  site.attributes = takeAttributes(payload);
  site.params = takeParams(payload, header.params);
  site.results = takeParams(payload, header.results);
  if (header.isVariadic != 0)
    site.fixedParams = header.fixedParams;
  return site;
}

CallSite callSite(const Graph &graph, Value node, const Module *module) {
  if (graph[node].op == Op::Libcall)
    return libcallSite(graph, node);
  assert(isCall(graph[node].op));
  CallSite site = unpackCall(ownPayload(graph[node].op, GraphWriter::payload(graph, node)));
  site.args = ownOperands(graph, node).drop_front();
  if (site.callee == NoFunction) {
    site.address = site.args.front();
    site.args = site.args.drop_front();
  } else if (module != nullptr && site.callee < module->functions.size()) {
    const Function &callee = module->functions[site.callee];
    site.params.insert(site.params.begin(), callee.params.begin(), callee.params.end());
    site.results = callee.results;
    for (const Attribute &attribute : callee.attributes.list)
      if (isOfCalls(attribute.kind) && !site.attributes.has(attribute.kind))
        site.attributes.list.push_back(attribute);
    if (callee.isVariadic)
      site.fixedParams = static_cast<uint32_t>(callee.params.size());
  }
  return site;
}

} // namespace lanefit
