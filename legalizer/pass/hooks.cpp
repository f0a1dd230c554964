// A hook builds a function from the parts of a node's operands to the parts of its results, and
// the driver legalizes the body of that function where the node stood.
#include "legalizer/pass/hooks.h"

#include "dag/control.h"
#include "dag/rewriter.h"
#include "dag/verify_node.h"
#include "legalizer/rules/plumbing.h"

#include "llvm/ADT/STLExtras.h"

namespace lanefit {
namespace {

template <typename Test>
bool hasType(InputGraph in, InputValue node, Test test) {
  for (InputValue result = node; result != in.next(node); result = result + 1)
    if (test(in.type(result)))
      return true;
  return any_of(in.operands(node), [&](InputValue value) { return test(in.type(value)); });
}

bool isOffered(InputGraph in, InputValue node) {
  const Op op = in[node].op;
  return traits(op).shape != Shape::Leaf && op != Op::Call && op != Op::CopyToReg &&
         op != Op::CopyFromReg && !isTerminator(op) &&
         !hasType(in, node, [](Type type) { return type == Type::glue(); });
}

std::vector<Part> partsFor(Builder &b, const Target &target, Type type) {
  if (type == Type::chain())
    return {};
  return type.isData() ? partsOf(b, target, type) : std::vector<Part>{{type, {}}};
}

/// The signature of a replacement, and the values that go into it.
struct Frame {
  Frame(Builder &b, const Driver &driver, InputValue node);

  std::vector<std::vector<Part>> operands;
  std::vector<std::vector<Part>> results;
  Vals arguments; ///< What its `Param` leaves stand for.
  Val chain;      ///< What its `EntryToken` stands for.
};

Frame::Frame(Builder &b, const Driver &driver, InputValue node) {
  const InputGraph in = driver.input();
  const Target &target = driver.surroundings().target;
  Vals chains;
  for (const InputValue operand : in.operands(node)) {
    const Op op = in[operand].op;
    const Val value = driver[operand];
    if (value.type == Type::chain()) {
      operands.emplace_back();
      if (op != Op::Symbol)
        chains.push_back(value);
    } else if (op == Op::TargetConstant || op == Op::Register || !value.type.isData()) {
      // These are never taken apart, whatever their type.
      operands.push_back({{value.type, {}}});
      arguments.push_back(value);
    } else {
      operands.push_back(partsOf(b, target, in.type(operand)));
      llvm::append_range(arguments, b.parts(value));
    }
  }
  chain = b.join(chains);
  for (InputValue result = node; result != in.next(node); result = result + 1)
    results.push_back(partsFor(b, target, in.type(result)));
}

/// What a hook builds, if it takes the node. Its root returns each part of each result.
std::optional<Graph> ask(const Hook &hook, Builder &b, const Frame &frame, InputGraph in,
                         InputValue node) {
  std::vector<Param> params;
  for (const Val &value : frame.arguments)
    params.push_back({.type = value.type});
  std::vector<Param> results;
  for (const std::vector<Part> &parts : frame.results)
    for (const Part &part : parts)
      results.push_back({.type = part.type});

  FunctionBuilder builder(b.model, "replacement", std::move(params), std::move(results));
  HookCall call{in.whole(), positionOf(node), {}, frame.results, builder};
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

Val slotFor(Builder &b, StackSlot slot) {
  const uint64_t align = uint64_t{1} << slot.alignLog2;
  if (align > b.model.stackAlign)
    b.refuse("its hook made a slot that is more aligned than the stack");
  return b.held(b.addSlot(slot.size, align, slot.scalable));
}

/// Legalizes a replacement. Gives its last chain, and then what it returns.
Vals lowerReplacement(Builder &b, const Surroundings &around, const Graph &graph,
                      llvm::ArrayRef<Val> arguments, Val chain) {
  Driver driver(b);
  driver.startFunction(around);
  driver.startGraph(graph, {});
  const InputGraph in(graph);
  const InputValue end{graph.roots().front()};
  for (InputValue node{0}; node != end; node = in.next(node)) {
    const Op op = in[node].op;
    if (op == Op::Param)
      driver.define(node, arguments[in.immediate(node)]);
    else if (op == Op::EntryToken)
      driver.define(node, chain);
    else if (op == Op::FrameIndex)
      driver.define(node, slotFor(b, graph.slot(positionOf(node))));
    else if (op == Op::VScale && b.options.vscale != 0)
      driver.define(node, b.mul(b.constant(in.type(node), in.immediate(node)),
                                b.constant(in.type(node), b.options.vscale)));
    else
      driver.visit(node);
  }
  Vals returned;
  for (const InputValue operand : in.operands(end))
    returned.push_back(driver[operand]);
  return returned;
}

/// A copy of `built` whose nodes have the origin of `replaced`, and whose texts are the block's.
Graph adopt(Builder &b, const Graph &built, const Node &replaced) {
  Rewriter out(built, &replaced);
  out.run([&](Value node) {
    Words payload(GraphWriter::payload(built, node));
    if (built[node].op == Op::Opaque || built[node].op == Op::Symbol) {
      const Foreign own = built.foreign(node);
      llvm::copy(pack(Foreign{b.addText(built.text(own.name)), b.addText(built.text(own.detail))}),
                 payload.begin());
    }
    out.replace(out.remake(resultTypes(built, node), payload));
  });
  Graph copy = out.finish();
  GraphWriter(copy).setAnnotations(b.annotations());
  return copy;
}

} // namespace

std::optional<Vals> lowerByMeaning(Builder &b, const Surroundings &around, const InputNode &input) {
  const auto isLegal = [&](Type type) { return b.isLegal(type); };
  const auto passes = [&](Val x) { return x.isWhole() || b.isLegal(x.type); };
  if ((all_of(input.types, isLegal) && all_of(input.args, passes)) ||
      b.target.ownNode(input.graph.foreignName(input.node)) != nullptr)
    return std::nullopt;
  auto meaning = around.meanings.of(input.graph.whole(), positionOf(input.node), b.model);
  if (!meaning)
    b.refuse(llvm::toString(meaning.takeError()));
  if (*meaning == nullptr)
    return std::nullopt;
  Vals results = lowerReplacement(b, around, adopt(b, **meaning, input.graph[input.node]),
                                  input.args, b.join({}));
  results.erase(results.begin());
  return results;
}

bool Hooks::replace(Builder &b, Driver &driver, InputValue node) {
  const InputGraph in = driver.input();
  const Node &record = in[node];
  const auto found = byOpcode.find(record.op == Op::Opaque ? in.foreignName(node)
                                                           : spelling(record.op, record.flags));
  if (found == byOpcode.end() || !isOffered(in, node))
    return false;
  b.startNode(record);
  for (const std::pair<Type, Hook> &entry : found->second) {
    if (entry.first && !hasType(in, node, [&](Type type) { return type == entry.first; }))
      continue;
    const Frame frame(b, driver, node);
    const std::optional<Graph> built = ask(entry.second, b, frame, in, node);
    if (!built)
      continue;
    const Vals returned = lowerReplacement(b, driver.surroundings(), adopt(b, *built, record),
                                           frame.arguments, frame.chain);
    llvm::ArrayRef<Val> rest = llvm::ArrayRef(returned).drop_front();
    for (uint32_t i = 0; i < record.results; ++i) {
      const size_t parts = frame.results[i].size();
      const Type type = b.lowered(in.type(node + i));
      driver.define(node + i, parts == 0      ? returned.front()
                              : type.isData() ? b.fromParts(type, rest.take_front(parts))
                                              : rest.front());
      rest = rest.drop_front(parts);
    }
    return true;
  }
  return false;
}

} // namespace lanefit
