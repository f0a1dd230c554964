// A hook builds a function from the parts of a node's operands to the parts of its results, and
// the driver legalizes the body of that function where the node stood.
#include "legalizer/hooks.h"

#include "dag/verify_node.h"
#include "legalizer/driver.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Sequence.h"
#include "llvm/Support/SaveAndRestore.h"

namespace lanefit {
namespace {

template <typename Test>
bool hasType(const Graph &graph, Value node, Test test) {
  const auto passes = [&](Value value) { return test(graph.type(value)); };
  return llvm::any_of(llvm::seq(node, graph.next(node)), passes) ||
         llvm::any_of(graph.operands(node), passes);
}

bool isOffered(const Graph &graph, Value node) {
  const Op op = graph[node].op;
  return op != Op::EntryToken && op != Op::Call && op != Op::CopyToReg && op != Op::CopyFromReg &&
         !isTerminator(op) && !hasType(graph, node, [](Type type) { return type == Type::glue(); });
}

std::vector<Part> partsFor(Builder &b, const Target &target, Type type) {
  if (type == Type::chain())
    return {};
  return type.isData() ? partsOf(b, target, type) : std::vector<Part>{{type, {}}};
}

/// The signature of a replacement, and the values that go into it.
struct Frame {
  Frame(Builder &b, const Target &target, const Graph &graph, Value node,
        llvm::ArrayRef<Val> values);

  std::vector<std::vector<Part>> operands;
  std::vector<Param> params;
  std::vector<Param> results;
  Replacement replacement;
};

Frame::Frame(Builder &b, const Target &target, const Graph &graph, Value node,
             llvm::ArrayRef<Val> values) {
  Vals chains;
  for (const auto [operand, value] : llvm::zip(graph.operands(node), values)) {
    const Op op = graph[operand].op;
    if (value.type == Type::chain()) {
      operands.emplace_back();
      if (op != Op::Symbol)
        chains.push_back(value);
    } else if (op == Op::TargetConstant || op == Op::Register || !value.type.isData()) {
      // These are never taken apart, whatever their type.
      operands.push_back({{value.type, {}}});
      replacement.params.push_back(value);
    } else {
      operands.push_back(partsOf(b, target, graph.type(operand)));
      llvm::append_range(replacement.params, b.parts(value));
    }
  }
  replacement.chain = chains.empty() ? b.entry() : b.join(chains);
  for (const Val &value : replacement.params)
    params.push_back({.type = value.type});
  for (Value result = node; result < graph.next(node); ++result)
    for (const Part &part :
         replacement.results.emplace_back(partsFor(b, target, graph.type(result))))
      results.push_back({.type = part.type});
}

std::optional<Graph> ask(const Hook &hook, Builder &b, const Frame &frame, const Graph &graph,
                         Value node) {
  FunctionBuilder builder(b.model, "replacement", frame.params, frame.results);
  HookCall call{graph, node, {}, frame.replacement.results, builder};
  uint32_t position = 0;
  for (const std::vector<Part> &parts : frame.operands) {
    std::vector<HookCall::Operand> &held = call.operands.emplace_back();
    for (const Part &part : parts)
      held.push_back({part, builder.param(position++)});
  }
  const std::optional<std::vector<Ref>> values = hook(call);
  if (!values)
    return std::nullopt;
  builder.ret(*values);
  llvm::Expected<Function> built = builder.finish();
  if (!built)
    b.refuse("its hook made an error: " + llvm::toString(built.takeError()));
  if (built->blocks.size() != 1)
    b.refuse("its hook added a block");
  return std::move(built->blocks[0].graph);
}

} // namespace

Foreign Hooks::adopt(const Graph &built, Foreign foreign, const Graph &graph) {
  if (!texts) {
    const std::shared_ptr<const Annotations> &known = GraphWriter::annotations(graph);
    texts = std::make_shared<Annotations>(known ? *known : Annotations());
  }
  return {texts->add(built.text(foreign.name)), texts->add(built.text(foreign.detail))};
}

/// A copy of `built` whose nodes come from `node`, and whose texts are among those of its block.
Graph Hooks::adopt(const Graph &built, const Graph &graph, Value node) {
  Graph copy;
  GraphWriter writer(copy);
  for (Value from = 0; from < built.size(); from = built.next(from)) {
    const Op op = built[from].op;
    llvm::SmallVector<Type, 4> types;
    for (Value result = from; result < built.next(from); ++result)
      types.push_back(built.type(result));
    const bool hasText = op == Op::Opaque || op == Op::Symbol;
    const auto text = pack(hasText ? adopt(built, built.foreign(from), graph) : Foreign{});
    const Flags divergence =
        info(op).shape == Shape::Leaf ? Flags::None : graph[node].flags & Flags::Divergent;
    writer.append({op, types, built.operands(from),
                   hasText ? Payload(text) : GraphWriter::payload(built, from),
                   built[from].flags | divergence},
                  graph[node].origin);
  }
  writer.setRoots(built.roots());
  writer.setAnnotations(texts);
  return copy;
}

std::optional<Replacement> Hooks::offer(Builder &b, const Target &target, const Graph &graph,
                                        Value node, llvm::ArrayRef<Val> values) {
  const Node &record = graph[node];
  const auto found = byOpcode.find(record.op == Op::Opaque ? graph.text(graph.foreign(node).name)
                                                           : spelling(record.op, record.flags));
  if (found == byOpcode.end() || !isOffered(graph, node))
    return std::nullopt;
  for (const std::pair<Type, Hook> &entry : found->second) {
    if (entry.first && !hasType(graph, node, [&](Type type) { return type == entry.first; }))
      continue;
    Frame frame(b, target, graph, node, values);
    if (const std::optional<Graph> built = ask(entry.second, b, frame, graph, node)) {
      frame.replacement.graph = adopt(*built, graph, node);
      return std::move(frame.replacement);
    }
  }
  return std::nullopt;
}

Vals Driver::lowerReplacement(const Replacement &replacement) {
  const Graph &graph = replacement.graph;
  const llvm::SaveAndRestore outerGraph(in, &graph);
  const llvm::SaveAndRestore outerHooks(inHook, true);
  auto outerValues = std::exchange(values, decltype(values)(graph.size()));
  auto outerCopies = std::exchange(copies, decltype(copies)(graph.size(), Rewritten));

  const Value end = graph.roots().front();
  for (Value node = 0; node < end; node = graph.next(node)) {
    const Op op = graph[node].op;
    if (op == Op::Param) {
      values[node] = replacement.params[graph.immediate(node)];
    } else if (op == Op::EntryToken) {
      values[node] = replacement.chain;
    } else if (op == Op::FrameIndex) {
      const uint64_t align = uint64_t{1} << graph.slot(node).alignLog2;
      if (align > b.model.stackAlign)
        b.refuse("its hook made a slot that is more aligned than the stack");
      values[node] = b.stackSlot(graph.slot(node).size, align);
    } else {
      visit(node);
    }
  }
  Vals returned;
  for (const Value operand : graph.operands(end))
    returned.push_back(valueOf(operand));
  values = std::move(outerValues);
  copies = std::move(outerCopies);
  return returned;
}

bool Driver::tryHooks(Value node) {
  if (inHook)
    return false;
  Vals operands;
  for (const Value operand : in->operands(node))
    operands.push_back(valueOf(operand));
  const std::optional<Replacement> replacement = hooks.offer(b, target, *in, node, operands);
  if (!replacement)
    return false;
  const Vals returned = lowerReplacement(*replacement);
  llvm::ArrayRef<Val> rest = llvm::ArrayRef(returned).drop_front();
  Value result = node;
  for (const std::vector<Part> &parts : replacement->results) {
    const Type type = lowered(in->type(result));
    values[result] = parts.empty()   ? returned.front()
                     : type.isData() ? b.fromParts(type, rest.take_front(parts.size()))
                                     : rest.front();
    copies[result++] = Rewritten;
    rest = rest.drop_front(parts.size());
  }
  return true;
}

} // namespace lanefit
