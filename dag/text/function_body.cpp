// Cuts a function's text into blocks, and settles how each name gets to the blocks that use it. A
// name with one definition is a shared value. Phis, and names that several blocks define, are
// parameters.
#include "dag/text/function_body.h"

#include "dag/flow.h"
#include "dag/text/attribute_list.h"
#include "dag/text/attributes.h"
#include "dag/text/params.h"

#include "llvm/ADT/STLExtras.h"

namespace lanefit::text {
namespace {

struct Phi {
  StringRef name;
  llvm::SmallVector<StringRef, 2> incoming; ///< Each `[value, block]`.
};

/// An operand that is a name.
struct Use {
  StringRef text;
  ValueName name;
};

struct BlockText {
  StringRef label;
  std::vector<NodeLine> lines;
  std::vector<Phi> phis;
  std::vector<Use> uses;
  llvm::SmallVector<StringRef, 2> successors;
  llvm::SmallVector<uint32_t, 2> predecessors;
};

/// Whether a line is `name:` or `name(parameters):`.
bool isLabel(StringRef line) {
  if (takeWord(line).empty())
    return false;
  return startsWith(line, '(') || (take(line, ":") && (line.empty() || isComment(line)));
}

void noteUses(llvm::ArrayRef<Operand> operands, BlockText &block) {
  for (const Operand &operand : operands)
    if (operand.form == Operand::Form::Name)
      block.uses.push_back({operand.text, {operand.word, operand.result}});
}

class BodyReader {
public:
  BodyReader(Context &context, const FunctionText &text, Function &function, FunctionScope &scope)
      : context(context), text(text), function(function), scope(scope) {}

  bool run(GraphReader &graphs) {
    if (!split())
      return false;
    scope.shared.resize(blocks.size());
    return forEachBlock([&](uint32_t block) { return link(block); }) &&
           forEachBlock([&](uint32_t block) { return connectPhis(block); }) &&
           forEachBlock([&](uint32_t block) { return bindUses(block); }) &&
           forEachBlock([&](uint32_t block) {
             return graphs.readBlock(blocks[block].lines, scope, block,
                                     function.blocks[block].graph);
           }) &&
           checkDominance();
  }

private:
  template <typename Step>
  bool forEachBlock(Step step) {
    for (uint32_t position = 0; position < blocks.size(); ++position)
      if (!step(position))
        return false;
    return true;
  }

  uint32_t lastBlock() const { return static_cast<uint32_t>(blocks.size() - 1); }

  bool split() {
    for (size_t i = 0; i < text.lines.size(); ++i) {
      const NodeLine &line = text.lines[i];
      if (isLabel(line.text)) {
        if (!endBlock() || !readLabel(i))
          return false;
      } else if ((blocks.empty() && !startBlock("entry", {}, 0)) || !addLine(line)) {
        return false;
      }
    }
    return blocks.empty() ? context.fail(text.header, "this function has no blocks",
                                         "write 'declare' for one without a body")
                          : endBlock();
  }

  /// Moves `i` to the label's last line.
  bool readLabel(size_t &i) {
    StringRef rest = from(text.lines[i].text.begin(), text.lines.back().text);
    const StringRef label = takeWord(rest);
    ParamList list;
    Tag tag = 0;
    Attributes attributes;
    if (startsWith(rest, '(') &&
        (!takeParams(context, rest, list) || !takeAttributes(context, rest, attributes, OnBlock) ||
         !takeTag(context, rest, tag)))
      return false;
    if (!rest.consume_front(":"))
      return context.expected(rest, "':' after the block's parameters");
    if (const StringRef tail = trimmed(rest.take_front(rest.find('\n')));
        !tail.empty() && !isComment(tail))
      return context.expected(tail, "the end of the line");
    while (i + 1 < text.lines.size() && text.lines[i + 1].text.begin() < rest.begin())
      ++i;
    if (list.fixed)
      return context.fail(label, "a block cannot be variadic");
    if (blocks.empty() && !list.params.empty())
      return context.fail(label, "the first block takes the function's parameters, not its own");
    return startBlock(label, std::move(list), tag, std::move(attributes));
  }

  bool startBlock(StringRef label, ParamList list, Tag tag, Attributes attributes = {}) {
    if (!scope.labels.try_emplace(label, blocks.size()).second)
      return context.fail(label, "there is already a block " + quoted(label));
    const std::vector<StringRef> &names = blocks.empty() ? text.paramNames : list.names;
    blocks.emplace_back().label = label;
    function.blocks.push_back(
        {label.str(), std::move(list.params), {}, tag, NoBlock, std::move(attributes)});
    terminated = false;
    const std::vector<Param> &all = function.paramsOf(lastBlock());
    for (uint32_t i = 0; i < names.size(); ++i)
      if (!define(names[i], all[i].type, i))
        return false;
    return true;
  }

  bool endBlock() {
    return blocks.empty() || terminated ||
           context.fail(blocks.back().lines.empty() ? blocks.back().label
                                                    : blocks.back().lines.back().text,
                        "block " + quoted(blocks.back().label) +
                            " must end in jump, branch, return or another terminator");
  }

  bool define(StringRef name, llvm::ArrayRef<Type> types, uint32_t param = NoValue) {
    for (uint32_t i = 0; i < types.size() && !name.empty(); ++i) {
      if (!scope.bindings.try_emplace({lastBlock(), {name, i}}, Binding{types[i], param}).second)
        return context.fail(name, quoted(name) + " is defined twice in this block");
      if (const auto [home, isFirst] = homes.try_emplace({name, i}, lastBlock()); !isFirst)
        home->second = NoBlock;
    }
    return true;
  }

  /// Gives the position of the new parameter.
  uint32_t addParam(uint32_t block, ValueName name, Type type) {
    std::vector<Param> &params = function.blocks[block].params;
    const std::string suffix = name.second == 0 ? "" : "." + std::to_string(name.second);
    params.push_back({name.first.str() + suffix, type});
    return static_cast<uint32_t>(params.size() - 1);
  }

  bool addPhi() {
    if (node.types.size() != 1 || blocks.size() == 1)
      return context.fail(node.opcode, "a phi has one result, and cannot be in the first block");
    Phi &phi = blocks.back().phis.emplace_back(Phi{node.name});
    for (const Operand &pair : node.operands)
      phi.incoming.push_back(pair.text);
    return define(node.name, node.types, addParam(lastBlock(), {node.name, 0}, node.types.front()));
  }

  bool addLine(const NodeLine &line) {
    BlockText &block = blocks.back();
    if (terminated)
      return context.fail(line.text, "this line follows the end of its block",
                          "a new block starts with a label such as 'next:'");
    if (!parseNode(context, line, node))
      return false;
    if (node.opcode == "phi")
      return addPhi();
    block.lines.push_back(line);
    const Op op = opcodeInFunction(node);
    terminated = isTerminator(op);
    if (!node.operands.empty() && (hasEdges(op) || isCall(op)) &&
        looksLikeLocation(node.operands.back()))
      node.operands.pop_back();
    ControlSyntax control;
    if (!define(node.name, node.types) ||
        !parseControl(context, op, scope.functions, node, control) ||
        (control.callee && !parseOperands(context, control.callee->arguments, node.operands)))
      return false;
    for (const Destination &edge : control.edges) {
      if (!parseOperands(context, edge.arguments, node.operands))
        return false;
      block.successors.push_back(edge.name);
    }
    noteUses(node.operands, block);
    return true;
  }

  bool findBlock(StringRef label, uint32_t &position) {
    const auto found = scope.labels.find(label);
    if (found == scope.labels.end())
      return context.fail(label, "there is no block " + quoted(label));
    position = found->second;
    return true;
  }

  bool link(uint32_t position) {
    for (const StringRef label : blocks[position].successors) {
      uint32_t next = 0;
      if (!findBlock(label, next))
        return false;
      if (next == 0)
        return context.fail(label, "nothing may go to the first block");
      if (scope.moreArguments.try_emplace({position, next}).second)
        blocks[next].predecessors.push_back(position);
    }
    return true;
  }

  bool connectPhis(uint32_t position) {
    for (const Phi &phi : blocks[position].phis) {
      llvm::SmallDenseSet<uint32_t> seen;
      for (const StringRef pair : phi.incoming) {
        StringRef inside = pair;
        Operands parts;
        uint32_t from = 0;
        if (!inside.consume_front("[") || !inside.consume_back("]") ||
            !parseOperands(context, trimmed(inside), parts) || parts.size() != 2)
          return context.expected(pair, "'[value, block]'");
        if (!findBlock(parts[1].text, from))
          return false;
        const auto arguments = scope.moreArguments.find({from, position});
        if (arguments == scope.moreArguments.end())
          return context.fail(parts[1].text, quoted(parts[1].text) + " does not go to this block");
        if (!seen.insert(from).second)
          return context.fail(parts[1].text, quoted(parts[1].text) + " is listed twice");
        arguments->second.push_back(parts[0].text);
        noteUses(parts[0], blocks[from]);
      }
      for (const uint32_t from : blocks[position].predecessors)
        if (!seen.contains(from))
          return context.fail(phi.name, "this phi has no value for " + quoted(blocks[from].label));
    }
    return true;
  }

  /// A name that no block defines is left alone. It is a literal, or its line will report it.
  bool bindUses(uint32_t block) {
    return llvm::all_of(blocks[block].uses, [&](const Use &use) {
      if (scope.bindings.lookup({block, use.name}).type)
        return true;
      if (const auto [label, plain] = use.name.first.split("::"); !plain.empty()) {
        const auto home = scope.labels.find(label);
        return home == scope.labels.end() ||
               share(block, use, home->second, {plain, use.name.second});
      }
      const auto home = homes.find(use.name);
      if (home == homes.end())
        return true;
      return home->second != NoBlock ? share(block, use, home->second, use.name)
                                     : passAlong(block, use);
    });
  }

  bool canLeaveBlock(const Use &use, Type type) {
    return (type != Type::chain() && type != Type::glue()) ||
           context.fail(use.text, "a chain or glue cannot leave its block");
  }

  bool failUndefined(const Use &use) {
    return context.fail(use.text, quoted(use.name.first) + " is not defined on every path to here");
  }

  bool checkDominance() {
    if (sharedPositions.empty())
      return true;
    const Dominators dominators{Flow(function)};
    return forEachBlock([&](uint32_t block) {
      return llvm::all_of(blocks[block].uses, [&](const Use &use) {
        const std::optional<SharedRef> source = scope.bindings.lookup({block, use.name}).shared;
        return !source || dominators.dominates(source->block, block) || failUndefined(use);
      });
    });
  }

  /// Lets a use read a value that `home` shares.
  bool share(uint32_t block, const Use &use, uint32_t home, ValueName name) {
    const Type type = scope.bindings.lookup({home, name}).type;
    if (!type)
      return true;
    std::vector<ValueName> &shared = scope.shared[home];
    const auto [position, isNew] = sharedPositions.try_emplace({home, name}, shared.size());
    if (isNew)
      shared.push_back(name);
    scope.bindings[{block, use.name}] = {type, NoValue, SharedRef{home, position->second}};
    return canLeaveBlock(use, type);
  }

  /// Walks back from a use to the definitions that reach it, and passes the value along the way.
  bool passAlong(uint32_t start, const Use &use) {
    llvm::SmallVector<uint32_t> path{start};
    scope.bindings[{start, use.name}] = {};
    Type type;
    for (size_t i = 0; i < path.size(); ++i) {
      if (path[i] == 0)
        return failUndefined(use);
      for (const uint32_t from : blocks[path[i]].predecessors) {
        scope.moreArguments[{from, path[i]}].push_back(use.text);
        const auto [entry, isNew] = scope.bindings.try_emplace({from, use.name});
        if (isNew)
          path.push_back(from);
        else if (entry->second.type)
          type = entry->second.type;
        if (++passed > context.limits.nodes / 4)
          return context.fail(use.text, "the values passed between blocks exceed the node limit",
                              "define the name only once, or raise the limit");
      }
    }
    if (!type)
      return context.fail(use.text,
                          "no path leads from the definition of " + quoted(use.name.first));
    for (const uint32_t block : path)
      scope.bindings[{block, use.name}] = {type, addParam(block, use.name, type)};
    return canLeaveBlock(use, type);
  }

  Context &context;
  const FunctionText &text;
  Function &function;
  FunctionScope &scope;
  std::vector<BlockText> blocks;
  llvm::DenseMap<ValueName, uint32_t> homes; // The block that defines each; `NoBlock` for several.
  llvm::DenseMap<std::pair<uint32_t, ValueName>, uint32_t> sharedPositions;
  NodeSyntax node;
  bool terminated = false;
  uint64_t passed = 0;
};

} // namespace

bool readBody(Context &context, GraphReader &graphs, const FunctionText &text, Module &module,
              const llvm::StringMap<uint32_t> &positions, size_t position) {
  Function &function = module.functions[position];
  FunctionScope scope{module, positions, function};
  return BodyReader(context, text, function, scope).run(graphs);
}

} // namespace lanefit::text
