#include "dag/text/control_syntax.h"

#include "dag/control.h"
#include "dag/signature.h"
#include "dag/text/attributes.h"

#include "llvm/ADT/STLExtras.h"

namespace lanefit::text {
namespace {

const char *usageOf(Op op) {
  switch (op) {
  case Op::Call:
    return "'call @function(arguments)'";
  case Op::TailCall:
    return "'tail_call @function(arguments)'";
  case Op::Invoke:
    return "'invoke @function(arguments), normal, unwind'";
  case Op::Switch:
    return "'switch value, default, [1, block], [2, block]'";
  case Op::JumpIndirect:
    return "'jump_indirect address, [block, block]'";
  default:
    return "'jump block' or 'branch condition, yes, no'";
  }
}

class ControlParser {
public:
  ControlParser(Context &context, Op op, NodeSyntax &node, ControlSyntax &control)
      : context(context), op(op), node(node), control(control) {}

  bool takeEdges() {
    if (op == Op::JumpIndirect)
      return takeList();
    while (op == Op::Switch && !node.operands.empty() && startsWith(node.operands.back().text, '['))
      if (!takeCase())
        return false;
    const size_t count = op == Op::Branch || op == Op::Invoke ? 2 : 1;
    for (size_t i = 0; i < count; ++i)
      if (!takeLast(control.edges.emplace_back()))
        return false;
    std::reverse(control.edges.begin(), control.edges.end());
    return true;
  }

  bool takeCallee(const llvm::StringMap<uint32_t> &functions) {
    Destination &callee = control.callee.emplace();
    if (!takeLast(callee))
      return false;
    // NOLINTNEXTLINE(readability-container-contains): LLVM 16's maps have no `contains`.
    if (callee.name.empty() || startsWith(callee.name, '@') || functions.count(callee.name) != 0)
      return true;
    return parseOperands(context, std::exchange(callee.name, {}), node.operands);
  }

  /// Checks what is left: the operands that the opcode needs, and perhaps a chain before them.
  bool checkRest() const {
    const bool isIndirect = control.callee && control.callee->name.empty();
    const size_t needed = operandRoles(op, Flags::None, false).least() - 1 + (isIndirect ? 1 : 0);
    return node.operands.size() == needed || node.operands.size() == needed + 1 || misused();
  }

private:
  bool misused() const { return context.fail(node.opcode, Twine("expected ") + usageOf(op)); }

  bool parse(StringRef text, Destination &destination) const {
    destination.text = text;
    if (std::string name; startsWith(text, '@'))
      takeFunctionName(text, name);
    else
      takeOpcode(text);
    destination.name = between(destination.text, text);
    skipSpace(text);
    const std::optional<StringRef> group = startsWith(text, '(') ? takeGroup(text) : std::nullopt;
    if (group)
      destination.arguments = group->drop_front().drop_back();
    if (take(text, "[weight=") && !(takeNumber(text, destination.weight) && take(text, "]")))
      return context.expected(text, "a number, as in '[weight=20]'");
    if (!takeTag(context, text, destination.tag))
      return false;
    return (text.empty() && (group || !destination.name.empty())) ||
           context.expected(destination.text, "a name, with any arguments in parentheses");
  }

  bool takeLast(Destination &destination) {
    return node.operands.empty() ? misused()
                                 : parse(node.operands.pop_back_val().text, destination);
  }

  /// Removes the last operand, which is a list in square brackets, and gives its items.
  bool takeItems(Operands &items) {
    StringRef inside = node.operands.empty() ? StringRef() : node.operands.pop_back_val().text;
    if (!inside.consume_front("[") || !inside.consume_back("]"))
      return misused();
    return parseOperands(context, inside, items);
  }

  bool takeCase() {
    Operands pair;
    if (!takeItems(pair) || (pair.size() != 2 && !misused()))
      return false;
    Destination &edge = control.edges.emplace_back();
    edge.caseValue = pair.front().text;
    return parse(pair.back().text, edge);
  }

  bool takeList() {
    Operands labels;
    return takeItems(labels) && llvm::all_of(labels, [&](const Operand &label) {
             return parse(label.text, control.edges.emplace_back());
           });
  }

  Context &context;
  const Op op;
  NodeSyntax &node;
  ControlSyntax &control;
};

} // namespace

Op opcodeInFunction(const NodeSyntax &node) {
  const Op op = node.meaning.op;
  if (!info(op).onlyInFunctions || op == Op::Call || node.types.empty())
    return op;
  const auto values = static_cast<size_t>(
      llvm::count_if(node.types, [](Type type) { return type != Type::chain(); }));
  const Roles &roles = operandRoles(op, Flags::None, false);
  const size_t given = node.operands.size();
  const bool fits = values + 1 == info(op).results.size() &&
                    (isTerminator(op) || roles.allows(given) || roles.allows(given + 1));
  return fits ? op : Op::Opaque;
}

bool parseControl(Context &context, Op op, const llvm::StringMap<uint32_t> &functions,
                  NodeSyntax &node, ControlSyntax &control) {
  control = {};
  if (!hasEdges(op) && !isCall(op))
    return true;
  ControlParser parser(context, op, node, control);
  return (!hasEdges(op) || parser.takeEdges()) && (!isCall(op) || parser.takeCallee(functions)) &&
         parser.checkRest();
}

} // namespace lanefit::text
