// Private functions for long operations that are repeated.
#include "dag/control.h"
#include "dag/verify_node.h"
#include "legalizer/combine/rewrites.h"

#include "llvm/ADT/StringSet.h"

namespace lanefit {
namespace {

/// Whether an operation takes more than a few nodes for each register if the target lacks it.
inline bool isHard(const Node &node) {
  return isLanewise(traits(node.op).shape) && (has(node.flags, Modifiers) || !info(node.op).isEasy);
}

/// Whether the target lacks an operation on its registers. With `isHard`, it only saves trying.
bool isLacking(TypeTable &types, const Graph &graph, Value node) {
  const auto isHad = [&](Type type) {
    const Layout layout = types.findLayout(type);
    return layout.limbs == 1 && layout.part.kind() == type.kind() &&
           types.target.has(graph[node].op, layout.part, graph[node].flags);
  };
  return !isHad(graph.type(node)) || !isHad(graph.type(graph.operands(node).back()));
}

/// A node as the work of a function. Integer constants and extensions make an expansion much
/// shorter, so those among the operands go into the function too.
struct Repeatable {
  Repeatable(TypeTable &types, const Graph &graph, Value node)
      : node(graph, node), op(graph[node].op), immediate(graph.immediate(node)),
        flags(graph[node].flags & (Modifiers | Flags::Divergent)), operands(this->node.operands()) {
    if (has(flags, Flags::Strict))
      operands.erase(operands.begin());
    // A longer vector is left to a loop, and booleans differ between vectors and scalars.
    constexpr uint32_t MostLanes = 16;
    const auto isScalarized = [&](Type type) {
      return type.isVector() && !type.isScalable() && type.lanes() <= MostLanes &&
             !types.findLayout(type).part.isVector();
    };
    byLanes = (isScalarized(graph.type(node)) || isScalarized(operands[0].type())) &&
              traits(op).isNormal && !has(flags, Flags::Vp);
    for (Value result = node; result < graph.next(node) - has(flags, Flags::Strict); ++result)
      results.push_back(typeFor(graph.type(result)));
    key = {static_cast<uint64_t>(op), static_cast<uint64_t>(flags), immediate, results[0].raw(),
           results.back().raw()};
    for (const Match operand : operands) {
      const Match argument = argumentFor(operand);
      key.append({typeFor(operand.type()).raw(), typeFor(argument.type()).raw(),
                  argument != operand && operand.is(Op::SignExtend)});
      if (const std::optional<llvm::APInt> bits = argument ? std::nullopt : operand.constant())
        key.append(bits->getRawData(), bits->getRawData() + bits->getNumWords());
      else if (operand.type().isInt() && operand.constants())
        isGeneral = false;
    }
  }

  static Match argumentFor(Match x) {
    return x.type().isInt() && x.constant() ? Match() : combine::isExtension(x) ? x[0] : x;
  }
  Type typeFor(Type type) const { return byLanes ? type.element() : type; }
  uint32_t calls() const { return byLanes ? node.type().lanes() : 1; }

  llvm::Expected<Function> define(const DataModel &model) const {
    std::vector<Param> params;
    for (const Match operand : operands)
      if (const Match argument = argumentFor(operand))
        params.push_back({std::string(1, 'a' + params.size()), typeFor(argument.type())});
    std::vector<Param> returned;
    for (const Type type : results)
      returned.push_back({.type = type});
    FunctionBuilder b(model, "lanefit." + std::string(spelling(op, flags)) + "." + results[0].str(),
                      params, returned);
    b.setAttributes(Attributes().add(Attr::Private));
    llvm::SmallVector<Ref, 4> values;
    for (uint32_t next = 0; const Match operand : operands) {
      const Match argument = argumentFor(operand);
      const Type type = typeFor(operand.type());
      values.push_back(!argument             ? b.constant(type, *operand.constant())
                       : argument == operand ? b.param(next++)
                                             : b.node(operand.op(), type, b.param(next++)));
    }
    values = {b.node(op, results, values, flags, immediate)};
    for (uint32_t i = 1; i < results.size(); ++i)
      values.push_back(b.result(values[0], i));
    b.ret(values);
    return b.finish();
  }

  void replace(Rewriter &out, uint32_t callee, const DataModel &model) const {
    llvm::SmallVector<Type, 2> types = results;
    types.push_back(Type::chain());
    const bool isStrict = has(flags, Flags::Strict);
    Match chain =
        isStrict ? out[node[0].id()] : out.add(Op::EntryToken, {types.back(), Type::glue()});
    std::vector<llvm::SmallVector<Match, 4>> lanes(results.size());
    for (uint32_t lane = 0; lane < calls(); ++lane) {
      llvm::SmallVector<Match, 4> arguments{chain};
      const Match index = out.constant(llvm::APInt(model.indexType.bits(), lane));
      for (const Match operand : operands)
        if (const Match x = argumentFor(operand); x && typeFor(x.type()) != x.type())
          arguments.push_back(
              out.add(Op::ExtractVectorElt, typeFor(x.type()), {out[x.id()], index}));
        else if (x)
          arguments.push_back(out[x.id()]);
      const Match made = out.add(Op::Call, types, arguments, packCall({.callee = callee}));
      for (uint32_t i = 0; i < results.size(); ++i)
        lanes[i].push_back(out.result(made, i));
      chain = isStrict ? out.result(made, results.size()) : chain;
    }
    for (Value result = node.id(); const auto &values : lanes) {
      const Type type = out.from.type(result);
      out.replace(result++, byLanes ? out.add(Op::BuildVector, type, values) : values[0]);
    }
    if (isStrict)
      out.replace(node.id() + results.size(), chain);
  }

  Match node;
  Op op;
  uint64_t immediate;
  Flags flags; ///< Without promises such as `nsw`, so that one function serves all.
  llvm::SmallVector<Match, 4> operands;
  llvm::SmallVector<Type, 2> results;
  bool byLanes = false;  ///< The target does it a lane at a time, so each lane is a call.
  bool isGeneral = true; ///< No operand is a vector of unequal integer constants.
  decltype(PrivateFunctions::positions)::key_type key;
};

/// Whether a call is short beside a legal function, and the target can make it.
bool isWorthCalling(const Function &legal, const Calls &limits) {
  constexpr size_t FewestNodes = 64;
  constexpr size_t NodesPerPart = 4;
  size_t nodes = 0;
  for (const Block &block : legal.blocks)
    nodes += block.graph.size();
  return nodes >= FewestNodes + NodesPerPart * (legal.params.size() + legal.results.size()) &&
         (limits.maxParams == 0 || legal.params.size() <= limits.maxParams) &&
         (limits.maxResults == 0 || legal.results.size() <= limits.maxResults);
}

} // namespace

void PrivateFunctions::plan(const Module &input, Legalizer &legalizer, TypeTable &types,
                            llvm::function_ref<bool(const Node &)> isHooked) {
  *this = {};
  decltype(positions) uses;
  std::vector<Function> made;
  const auto note = [&](const Repeatable &site) {
    uint32_t &count = uses[site.key];
    const uint32_t before = std::exchange(count, count + (site.isGeneral ? site.calls() : 0));
    if (before > 1 || count <= 1)
      return;
    // What cannot be legalized is refused later, where the input has it.
    llvm::Expected<Function> function = site.define(types.model);
    const auto legal =
        llvm::expectedToOptional(function ? legalizer.run(*function) : function.takeError());
    if (legal && isWorthCalling(*legal, types.target.calls)) {
      positions[site.key] = input.functions.size() + made.size();
      made.push_back(std::move(*function));
    }
  };
  for (const Function &function : input.functions)
    for (const Block &block : function.blocks)
      for (Value node = 0; !function.isDump && node < block.graph.size(); ++node)
        if (isHard(block.graph[node]) && isLacking(types, block.graph, node) &&
            !isHooked(block.graph[node]))
          note({types, block.graph, node});
  if (made.empty())
    return;

  llvm::StringSet<> names;
  for (const Function &function : input.functions)
    names.insert(module.functions.emplace_back(declarationOf(function)).name);
  for (Function &function : made) {
    while (!names.insert(function.name).second)
      function.name += "." + std::to_string(module.functions.size());
    module.functions.push_back(std::move(function));
  }
}

bool PrivateFunctions::call(Draft &draft, TypeTable &types) const {
  bool hasCalls = false;
  for (uint32_t block = 0; block < draft.blockCount(); ++block) {
    Rewriter out(draft.graph(block));
    out.run(isHard, [&](Value node) {
      if (!isLacking(types, out.from, node))
        return;
      const Repeatable site(types, out.from, node);
      if (const auto found = positions.find(site.key);
          site.isGeneral && found != positions.end() &&
          module.functions[found->second].name != draft.function().name)
        site.replace(out, found->second, types.model);
    });
    hasCalls |= out.hasChanged();
    draft.commit(block, out);
  }
  return hasCalls;
}

void awaitCalls(Draft &draft) {
  for (uint32_t block = 0; block < draft.blockCount(); ++block) {
    Rewriter out(draft.graph(block));
    llvm::BitVector isLoose(out.from.size());
    out.run([&](Value node) {
      isLoose[out.from.next(node) - 1] = out.from[node].op == Op::Call;
      for (const Value operand : out.from.operands(node))
        isLoose.reset(operand);
    });
    if (isLoose.none())
      continue;
    llvm::SmallVector<Match, 4> operands = out[out.current()].operands();
    llvm::SmallVector<Match, 8> chains(operands[0].is(Op::EntryToken) ? 0 : 1, operands[0]);
    for (const unsigned chain : isLoose.set_bits())
      chains.push_back(out[chain]);
    operands[0] = chains.size() == 1 ? chains[0] : out.add(Op::TokenFactor, Type::chain(), chains);
    out.replace(out.add(out.from[out.current()].op, Type::chain(), operands,
                        GraphWriter::payload(out.from, out.current())));
    draft.commit(block, out);
  }
}

} // namespace lanefit
