// Values cross between graphs only as parameters, so phis become parameters here, and so does each
// name that a block uses and an earlier block defines.
#include "dag/text/function_body.h"

#include "llvm/ADT/STLExtras.h"

namespace lanefit::text {
namespace {

struct Phi {
  StringRef name;
  Operands incoming;
};

struct BlockText {
  StringRef label;
  std::vector<NodeLine> lines;
  std::vector<Phi> phis;
  Operands uses;
  Operands successors;
  llvm::SmallVector<uint32_t, 2> predecessors;
  llvm::DenseMap<ValueName, Type> defined; // By its lines or as a parameter.
  llvm::DenseMap<ValueName, uint32_t> params;
  llvm::DenseMap<uint32_t, Operands> moreArguments;
};

/// Whether a line is `name:` or `name(parameters):`.
bool isLabel(StringRef line) {
  if (takeWord(line).empty())
    return false;
  return startsWith(line, '(') || (take(line, ":") && (line.empty() || isComment(line)));
}

class BodyReader {
public:
  BodyReader(Context &context, const FunctionText &text, Function &function)
      : context(context), text(text), function(function) {}

  bool run(GraphReader &graphs, const Module &module, const llvm::StringMap<uint32_t> &positions) {
    if (!split() || !link() || !forEachBlock([&](uint32_t block) { return connectPhis(block); }) ||
        !forEachBlock([&](uint32_t block) { return threadUses(block); }))
      return false;
    return forEachBlock([&](uint32_t position) {
      BlockText &block = blocks[position];
      const Surroundings around{module,   positions,    function,           labels,
                                position, block.params, block.moreArguments};
      return graphs.readBlock(block.lines, around, function.blocks[position].graph);
    });
  }

private:
  template <typename Step>
  bool forEachBlock(Step step) {
    for (uint32_t position = 0; position < blocks.size(); ++position)
      if (!step(position))
        return false;
    return true;
  }

  bool split() {
    for (size_t i = 0; i < text.lines.size(); ++i) {
      const NodeLine &line = text.lines[i];
      if (isLabel(line.text())) {
        if (!endBlock() || !readLabel(i))
          return false;
      } else if ((blocks.empty() && !startBlock("entry", {}, {})) || !addLine(line)) {
        return false;
      }
    }
    return blocks.empty() ? context.fail(text.header, "this function has no blocks",
                                         "write 'declare' for one without a body")
                          : endBlock();
  }

  /// Moves `i` to the label's last line.
  bool readLabel(size_t &i) {
    StringRef rest(text.lines[i].start, text.lines.back().text().end() - text.lines[i].start);
    const StringRef label = takeWord(rest);
    std::vector<Param> params;
    std::vector<StringRef> names;
    if (startsWith(rest, '(') && !takeParams(context, rest, params, names))
      return false;
    if (!rest.consume_front(":"))
      return context.expected(rest, "':' after the block's parameters");
    if (const StringRef tail = trimmed(rest.take_front(rest.find('\n')));
        !tail.empty() && !isComment(tail))
      return context.expected(tail, "the end of the line");
    while (i + 1 < text.lines.size() && text.lines[i + 1].start < rest.begin())
      ++i;
    if (blocks.empty() && !params.empty())
      return context.fail(label, "the first block takes the function's parameters, not its own");
    return startBlock(label, std::move(params), names);
  }

  bool startBlock(StringRef label, std::vector<Param> params, llvm::ArrayRef<StringRef> names) {
    if (!labels.try_emplace(label, blocks.size()).second)
      return context.fail(label, "there is already a block " + quoted(label));
    if (blocks.empty())
      names = text.paramNames;
    blocks.emplace_back().label = label;
    function.blocks.push_back({label.str(), std::move(params)});
    terminated = false;
    const std::vector<Param> &all = function.paramsOf(blocks.size() - 1);
    for (uint32_t i = 0; i < names.size(); ++i) {
      blocks.back().params[{names[i], 0}] = i;
      if (!define(names[i], all[i].type))
        return false;
    }
    return true;
  }

  bool endBlock() {
    return blocks.empty() || terminated ||
           context.fail(blocks.back().lines.empty() ? blocks.back().label
                                                    : blocks.back().lines.back().text(),
                        "block " + quoted(blocks.back().label) +
                            " must end in jump, branch, return or unreachable");
  }

  bool define(StringRef name, llvm::ArrayRef<Type> types) {
    for (uint32_t i = 0; i < types.size() && !name.empty(); ++i) {
      if (!blocks.back().defined.try_emplace({name, i}, types[i]).second)
        return context.fail(name, quoted(name) + " is defined twice in this block");
      known.insert({name, i});
    }
    return true;
  }

  void addParam(uint32_t block, ValueName name, Type type) {
    std::vector<Param> &params = function.blocks[block].params;
    blocks[block].params[name] = static_cast<uint32_t>(params.size());
    const std::string suffix = name.second == 0 ? "" : "." + std::to_string(name.second);
    params.push_back({name.first.str() + suffix, type});
  }

  bool addLine(const NodeLine &line) {
    BlockText &block = blocks.back();
    if (terminated)
      return context.fail(line.text(), "this line follows the end of its block",
                          "a new block starts with a label such as 'next:'");
    if (!parseNode(context, line, node) || !define(node.name, node.types))
      return false;
    if (node.opcode == "phi") {
      if (node.types.size() != 1 || blocks.size() == 1)
        return context.fail(node.opcode, "a phi has one result, and cannot be in the first block");
      addParam(blocks.size() - 1, {node.name, 0}, node.types.front());
      block.phis.push_back({node.name, node.operands});
      return true;
    }
    block.lines.push_back(line);
    const Op op = node.meaning.op;
    terminated = isTerminator(op);
    if (!node.operands.empty() && hasTargets(op) && looksLikeLocation(node.operands.back()))
      node.operands.pop_back();
    size_t targets = hasTargets(op) ? 1 + (op == Op::Branch) : 0;
    targets = std::min(targets, node.operands.size());
    llvm::append_range(block.uses, llvm::ArrayRef(node.operands).drop_back(targets));
    for (const Operand &target : llvm::ArrayRef(node.operands).take_back(targets)) {
      if (!parseArguments(context, target, block.uses))
        return false;
      if (terminated)
        block.successors.push_back(target);
    }
    return true;
  }

  bool findBlock(StringRef label, uint32_t &position) {
    const auto found = labels.find(label);
    if (found == labels.end())
      return context.fail(label, "there is no block " + quoted(label));
    position = found->second;
    return true;
  }

  bool link() {
    return forEachBlock([&](uint32_t position) {
      for (const Operand &target : blocks[position].successors) {
        uint32_t next = 0;
        if (!findBlock(target.word, next))
          return false;
        if (next == 0)
          return context.fail(target.word, "nothing may go to the first block");
        if (blocks[position].moreArguments.try_emplace(next).second)
          blocks[next].predecessors.push_back(position);
      }
      return true;
    });
  }

  bool connectPhis(uint32_t position) {
    for (const Phi &phi : blocks[position].phis) {
      llvm::DenseSet<uint32_t> seen;
      for (const Operand &pair : phi.incoming) {
        StringRef inside = pair.text;
        Operands parts;
        uint32_t from = 0;
        if (!inside.consume_front("[") || !inside.consume_back("]") ||
            !parseOperands(context, trimmed(inside), parts) || parts.size() != 2)
          return context.expected(pair.text, "'[value, block]'");
        if (!findBlock(parts[1].text, from))
          return false;
        const auto arguments = blocks[from].moreArguments.find(position);
        if (arguments == blocks[from].moreArguments.end())
          return context.fail(parts[1].text, quoted(parts[1].text) + " does not go to this block");
        if (!seen.insert(from).second)
          return context.fail(parts[1].text, quoted(parts[1].text) + " is listed twice");
        arguments->second.push_back(parts[0]);
        blocks[from].uses.push_back(parts[0]);
      }
      for (const uint32_t from : blocks[position].predecessors)
        if (!seen.contains(from))
          return context.fail(phi.name, "this phi has no value for " + quoted(blocks[from].label));
    }
    return true;
  }

  bool threadUses(uint32_t position) {
    return llvm::all_of(blocks[position].uses, [&](const Operand &use) {
      const ValueName name{use.word, use.result};
      return use.form != Operand::Form::Name || !known.contains(name) ||
             blocks[position].defined.lookup(name) || thread(position, use);
    });
  }

  /// Walks back from a use to the definitions that reach it, and passes the value along the way.
  bool thread(uint32_t start, const Operand &use) {
    const ValueName name{use.word, use.result};
    llvm::SmallVector<uint32_t> path{start};
    blocks[start].defined[name] = Type();
    Type type;
    for (size_t i = 0; i < path.size(); ++i) {
      if (path[i] == 0)
        return context.fail(use.text, quoted(use.word) + " is not defined on every path to here");
      for (const uint32_t from : blocks[path[i]].predecessors) {
        blocks[from].moreArguments[path[i]].push_back(use);
        const auto [entry, isNew] = blocks[from].defined.try_emplace(name);
        if (isNew)
          path.push_back(from);
        else if (entry->second)
          type = entry->second;
        if (++passed > context.limits.nodes / 4)
          return context.fail(use.text, "the values passed between blocks exceed the node limit");
      }
    }
    if (!type)
      return context.fail(use.text, "no path leads from the definition of " + quoted(use.word));
    if (type == Type::chain() || type == Type::glue())
      return context.fail(use.text, "a chain or glue cannot leave its block");
    for (const uint32_t block : path) {
      blocks[block].defined[name] = type;
      addParam(block, name, type);
    }
    return true;
  }

  Context &context;
  const FunctionText &text;
  Function &function;
  std::vector<BlockText> blocks;
  llvm::DenseMap<StringRef, uint32_t> labels;
  llvm::DenseSet<ValueName> known; // Defined in any block.
  NodeSyntax node;
  bool terminated = false;
  uint64_t passed = 0;
};

} // namespace

bool readBody(Context &context, GraphReader &graphs, const FunctionText &text, Module &module,
              const llvm::StringMap<uint32_t> &positions, size_t position) {
  return BodyReader(context, text, module.functions[position]).run(graphs, module, positions);
}

} // namespace lanefit::text
