#include "dag/text/node_writer.h"

#include "dag/text/attributes.h"
#include "dag/text/block.h"
#include "dag/text/numbers.h"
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

} // namespace

FunctionNames::FunctionNames(const Function &function) : params{namesOf(function.params)} {
  Namer namer;
  for (const Block &block : function.blocks) {
    if (!labels.empty())
      params.push_back(namesOf(block.params));
    labels.push_back(namer(block.name, labels.empty() ? "entry" : "block"));
  }
}

void writeFunctionName(raw_ostream &out, StringRef name) {
  if (!name.empty() && llvm::all_of(name, isWordCharacter)) {
    out << '@' << name;
    return;
  }
  out << "@\"";
  for (const char c : name) {
    if (llvm::isPrint(c) && c != '"' && c != '\\' && c != '&' && c != '<')
      out << c;
    else
      out << '\\' << llvm::toHex(StringRef(&c, 1));
  }
  out << '"';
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
  case Op::AssertAlign:
    out << '<' << graph.immediate(node) << '>';
    break;
  case Op::AddrSpaceCast:
    out << '[' << (graph.immediate(node) >> 32) << " -> " << (graph.immediate(node) & UINT32_MAX)
        << ']';
    break;
  default:
    if (accessesMemory(op))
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
  const Op op = graph[node].op;
  if (hasLine(node) || (op == Op::Param && useSourceNames && graph.source(node).name != 0)) {
    nodeName(out, node);
    if (value != node)
      out << ':' << value - node;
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

void NodeWriter::controlOperands(raw_ostream &out, Value node) {
  const llvm::ArrayRef<Value> values = graph.operands(node);
  list(out << ' ', values.take_front(graph[node].op == Op::Branch ? 2 : 1));
  if (graph[node].op == Op::Call) {
    const uint64_t callee = graph.immediate(node);
    const bool known = scope.module != nullptr && callee < scope.module->functions.size();
    writeFunctionName(out << ", ",
                      known ? scope.module->functions[callee].name : std::to_string(callee));
    list(out << '(', values.drop_front());
    out << ')';
  }
  for (const Edge &edge : graph.edges(node)) {
    scope.names != nullptr ? out << ", " << scope.names->labels[edge.block]
                           : out << ", block" << edge.block;
    if (!edge.args.empty()) {
      list(out << '(', edge.args);
      out << ')';
    }
  }
}

void NodeWriter::operands(raw_ostream &out, Value node) {
  const Op op = graph[node].op;
  if (op == Op::Jump || op == Op::Branch || op == Op::Call)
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
  out << " = " << opcode(node);
  const Flags shown = flags(node);
  for (const auto &[flag, word] : FlagNames)
    if (has(shown, flag))
      out << ' ' << word;
  detail(out, node);
  if (has(shown, Flags::Divergent))
    out << " # D:1";
  operands(out, node);
  if (const TextId location = graph.source(node).location;
      location != 0 && info(graph[node].op).shape != Shape::Leaf)
    out << ", " << graph.text(location);
}

} // namespace lanefit::text
