#include "dag/text/node_writer.h"

#include "dag/control.h"
#include "dag/symbols.h"
#include "dag/text/attributes.h"
#include "dag/text/block.h"
#include "dag/text/numbers.h"
#include "dag/text/params.h"
#include "dag/verify_node.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/MathExtras.h"

namespace lanefit::text {
namespace {

using llvm::raw_ostream;

/// Hands out names that are distinct, and that the reader takes for nothing else.
class Namer {
public:
  std::string operator()(StringRef wanted, StringRef fallback) {
    std::string stem = (wanted.empty() ? fallback : wanted).str();
    for (char &c : stem)
      c = isWordCharacter(c) ? c : '_';
    if (isDumpName(stem) || isLiteral(stem) || parseFlag(stem) != Flags::None ||
        parseCondition(stem))
      stem.insert(0, "%");
    std::string name = stem;
    while (!taken.insert(name).second)
      name = stem + "." + std::to_string(++repeats);
    return name;
  }

private:
  llvm::StringSet<> taken;
  uint32_t repeats = 0;
};

std::vector<std::string> namesOf(const std::vector<Param> &params) {
  Namer namer;
  std::vector<std::string> names;
  names.reserve(params.size());
  for (const Param &param : params)
    names.push_back(namer(param.name, "arg"));
  return names;
}

std::vector<std::string> sharedNames(const Graph &graph, const std::string &label,
                                     llvm::ArrayRef<std::string> params) {
  std::vector<std::string> names;
  const std::vector<uint32_t> numbers =
      graph.shared().empty() ? std::vector<uint32_t>() : nodeNumbers(graph);
  for (const Value value : graph.shared()) {
    std::string &name = names.emplace_back(label + "::");
    name += graph[value].op == Op::Param ? params[graph.immediate(value)]
                                         : "t" + std::to_string(numbers[value]);
    if (value != graph.nodeOf(value))
      name += ":" + std::to_string(value - graph.nodeOf(value));
  }
  return names;
}

} // namespace

FunctionNames::FunctionNames(const Function &function) : params{namesOf(function.params)} {
  Namer namer;
  for (const Block &block : function.blocks) {
    if (!labels.empty())
      params.push_back(namesOf(block.params));
    labels.push_back(namer(block.name, labels.empty() ? "entry" : "block"));
  }
  shared.resize(function.isDump ? 0 : function.blocks.size());
  for (size_t block = 0; block < shared.size(); ++block)
    shared[block] = sharedNames(function.blocks[block].graph, labels[block], params[block]);
}

void writeFunctionName(raw_ostream &out, StringRef name) {
  out << '@' << (!name.empty() && llvm::all_of(name, isWordCharacter) ? name.str() : escaped(name));
}

bool canHaveLine(const Graph &graph, Value node) {
  const Op op = graph[node].op;
  return op == Op::Symbol ? lookUp(graph.text(graph.foreign(node).name)).known
                          : op != Op::Param && op != Op::Shared;
}

const std::string &NodeWriter::spelled(Type type) {
  std::string &text = typeNames[type.raw()];
  if (text.empty())
    text = type.str();
  return text;
}

StringRef NodeWriter::opcode(Value node) const {
  const Op op = graph[node].op;
  if (op == Op::Opaque || op == Op::Symbol)
    return graph.text(graph.foreign(node).name);
  if (op == Op::FrameIndex && graph.slot(node).isTarget)
    return info(op).alias;
  return spelling(op, graph[node].flags);
}

Flags NodeWriter::flags(Value node) const {
  const Op op = graph[node].op;
  const Flags own = graph[node].flags;
  if (info(op).shape == Shape::Leaf)
    return Flags::None;
  // Only this flag tells the two `vp_` reductions of one name apart.
  if (has(own, Flags::Vp) && (op == Op::ReduceFAdd || op == Op::ReduceFMul))
    return own | Flags::Reassoc;
  if (has(own, Flags::Vp) && (op == Op::ReduceSeqFAdd || op == Op::ReduceSeqFMul))
    return own - Flags::Reassoc;
  return own;
}

Type NodeWriter::operandType(Value node, char letter) const {
  const size_t position = operandRoles(graph[node].op, Flags::None, false).find(letter);
  return graph.type(graph.operands(node)[position]);
}

void NodeWriter::detail(raw_ostream &out, Value node) {
  const Op op = graph[node].op;
  const Type type = graph.type(node);
  const bool rounded = has(graph[node].flags, Flags::Rounded);
  switch (op) {
  case Op::Constant:
  case Op::TargetConstant:
    if (type.bits() <= 64)
      out << '<' << llvm::SignExtend64(graph.immediate(node), type.bits()) << '>';
    else
      out << '<' << graph.constant(node) << '>';
    out << (rounded ? " [rounded]" : "");
    break;
  case Op::ConstantFP: {
    const std::string digits = floatText({graph.constant(node), rounded}, type);
    const auto read = rounded ? parseFloat(digits, type) : std::nullopt;
    out << '<' << digits << (read && !read->rounded ? "> [rounded]" : ">");
    break;
  }
  case Op::Register:
    writePiece(out << ' ' << graph.text(graph.registerRef(node).name),
               graph.registerRef(node).piece);
    break;
  case Op::FrameIndex:
    return writeSlot(out, graph.slot(node));
  case Op::Symbol:
  case Op::Opaque:
    out << graph.text(graph.foreign(node).detail);
    break;
  case Op::VectorShuffle:
    return writeMask(out, graph.shuffleMask(node));
  case Op::Libcall:
    return writeCallee(out, graph.callee(node));
  case Op::Fence:
    out << '<' << OrderingNames[graph.immediate(node)] << '>';
    break;
  case Op::StackAlloc:
    out << "<align " << graph.immediate(node) << '>';
    break;
  case Op::AssertAlign:
    out << '<' << graph.immediate(node) << '>';
    break;
  case Op::AddrSpaceCast:
    out << '[' << (graph.immediate(node) >> 32) << " -> " << (graph.immediate(node) & UINT32_MAX)
        << ']';
    break;
  default:
    if (isCall(op))
      writeSignature(out, callSite(graph, node, nullptr));
    else if (isBulk(op))
      writeBulkAccess(out, graph, node);
    else if (accessesMemory(op))
      writeAccess(out, graph, node,
                  type.isData() && info(op).results.front() == role::Same
                      ? type
                      : graph.type(graph.operands(node)[1]));
  }
}

void NodeWriter::immediate(raw_ostream &out, Value node, char letter) {
  const Op op = graph[node].op;
  const Type type = graph.type(node);
  const auto constant = [&](const char *kind, Type of, uint64_t bits) {
    out << kind << spelled(of) << '<' << llvm::SignExtend64(bits, std::min(of.bits(), 64U)) << '>';
  };
  const uint64_t bits = graph.immediate(node);
  switch (letter) {
  case role::CondCode:
    out << name(graph.condition(node)) << ":ch";
    break;
  case role::ValueType: {
    const Type from = graph.typeOperand(node);
    out << "ValueType:ch:" << spelled(op == Op::SignExtendInReg ? type.withElement(from) : from);
    break;
  }
  case role::Position:
    return constant("Constant:", model.indexType, bits);
  case role::Factor:
    return constant(op == Op::VScale ? "Constant:" : "TargetConstant:", type.element(), bits);
  case role::Unchanged:
    return constant("TargetConstant:", model.pointer().asInt(), bits);
  case role::Scale:
    return constant("TargetConstant:", Type::integer(64), graph.access(node).scale);
  case role::Offset:
    if (graph.access(node).indexing != Indexing::None)
      return operand(out, graph.operands(node).back());
    out << "undef:" << spelled(operandType(node, role::Address));
    break;
  default:
    constant("TargetConstant:", Type::integer(llvm::isInt<32>(int64_t(bits)) ? 32 : 64), bits);
  }
}

void NodeWriter::nodeName(raw_ostream &out, Value node) const {
  const TextId given = useSourceNames ? graph.source(node).name : 0;
  given != 0 ? out << graph.text(given) : out << 't' << numbers[node];
}

void NodeWriter::operand(raw_ostream &out, Value value) {
  const Value node = graph.nodeOf(value);
  const bool isOutside = graph[node].op == Op::Param || graph[node].op == Op::Shared;
  if (!hasLine(node) && !(isOutside && useSourceNames && graph.source(node).name != 0))
    return leaf(out, node);
  nodeName(out, node);
  if (value != node)
    out << ':' << value - node;
}

void NodeWriter::leaf(raw_ostream &out, Value node) {
  const Op op = graph[node].op;
  if (op == Op::Shared) {
    const auto [block, position] = graph.sharedRef(node);
    scope.names != nullptr ? out << scope.names->shared[block][position]
                           : out << "block" << block << "::shared" << position;
  } else if (op == Op::Param) {
    scope.names != nullptr ? out << scope.names->params[scope.block][graph.immediate(node)]
                           : out << "arg" << graph.immediate(node);
  } else if (out << opcode(node) << ':' << spelled(graph.type(node));
             op == Op::ConstantFP || graph.type(node).bits() > 64) {
    std::string &text = costlyLeaves[node];
    if (llvm::raw_string_ostream stream(text); text.empty())
      detail(stream, node);
    out << text;
  } else {
    detail(out, node);
  }
}

void NodeWriter::list(raw_ostream &out, llvm::ArrayRef<Value> values) {
  llvm::interleaveComma(values, out, [&](Value value) { operand(out, value); });
}

void NodeWriter::destination(raw_ostream &out, const Edge &edge) {
  scope.names != nullptr ? out << scope.names->labels[edge.block] : out << "block" << edge.block;
  if (!edge.args.empty()) {
    list(out << '(', edge.args);
    out << ')';
  }
  if (edge.weight != 0)
    out << " [weight=" << edge.weight << ']';
  writeTag(out, edge.tag);
}

void NodeWriter::controlOperands(raw_ostream &out, Value node) {
  const Op op = graph[node].op;
  const CallSite site = isCall(op) ? callSite(graph, node, nullptr) : CallSite();
  list(out << ' ', ownOperands(graph, node).drop_back(site.args.size()));
  if (isCall(op)) {
    out << ", ";
    if (scope.module != nullptr && site.callee < scope.module->functions.size())
      writeFunctionName(out, scope.module->functions[site.callee].name);
    else if (site.callee != NoFunction)
      writeFunctionName(out, std::to_string(site.callee));
    list(out << '(', site.args);
    out << ')';
  }
  const llvm::SmallVector<Edge, 2> edges = graph.edges(node);
  if (op == Op::Switch) {
    destination(out << ", ", edges.front());
    for (const auto &[value, edge] : llvm::zip(graph.cases(node), llvm::drop_begin(edges))) {
      destination(out << ", [" << llvm::toString(value, 10, value.getBitWidth() > 1) << ", ", edge);
      out << ']';
    }
  } else if (!edges.empty()) {
    llvm::interleaveComma(edges, out << (op == Op::JumpIndirect ? ", [" : ", "),
                          [&](const Edge &edge) { destination(out, edge); });
    out << (op == Op::JumpIndirect ? "]" : "");
  }
}

void NodeWriter::operands(raw_ostream &out, Value node) {
  const Op op = graph[node].op;
  if (hasEdges(op) || isCall(op))
    return controlOperands(out, node);
  llvm::ArrayRef<Value> values = graph.operands(node);
  if (accessesMemory(op) && graph.access(node).indexing != Indexing::None)
    values = values.drop_back();
  const Roles &roles = printedRoles(op, graph[node].flags);
  for (size_t i = 0; !values.empty() || isImmediate(roles[i]); ++i) {
    out << (i == 0 ? " " : ", ");
    if (isImmediate(roles[i])) {
      immediate(out, node, roles[i]);
    } else {
      operand(out, values.front());
      values = values.drop_front();
    }
  }
}

void NodeWriter::types(raw_ostream &out, Value node) {
  for (Value result = node; result < graph.next(node); ++result)
    out << (result == node ? "" : ",") << spelled(graph.type(result));
}

void NodeWriter::line(raw_ostream &out, Value node) {
  if (!hasLine(node))
    return operand(out, node);
  nodeName(out, node);
  types(out << ": ", node);
  // A leaf that cannot have a line needs one all the same if its block shares it.
  if (!canHaveLine(graph, node))
    return leaf(out << " = merge_values ", node);
  out << " = " << opcode(node);
  const Flags shown = flags(node);
  for (const auto &[flag, word] : FlagNames)
    if (has(shown, flag))
      out << ' ' << word;
  detail(out, node);
  if (has(shown, Flags::Divergent))
    out << " # D:1";
  if (info(graph[node].op).shape == Shape::Leaf)
    return;
  const Source source = graph.source(node);
  const StringRef location = graph.text(source.location);
  const bool isPlain = !location.empty() && isPlainLocation(location);
  writeTag(out, source.tag);
  if (!location.empty() && !isPlain)
    out << " [loc=" << escaped(location) << ']';
  operands(out, node);
  if (isPlain)
    out << ", " << location;
}

} // namespace lanefit::text
