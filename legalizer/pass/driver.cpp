// Copying the nodes that need no rule, which in everyday blocks is most of them.
#include "legalizer/pass/driver.h"

#include "dag/signature.h"
#include "legalizer/values/fold.h"
#include "targets/support.h"

namespace lanefit {
namespace {

/// Whether a legal node can get simpler once a rule has rewritten one of its operands.
bool foldsWithOperands(const Node &node) {
  switch (node.op) {
  case Op::Bitcast:
  case Op::BuildVector:
  case Op::ConcatVectors:
  case Op::ExtractSubvector:
  case Op::ExtractVectorElt:
  case Op::InsertSubvector:
  case Op::VectorShuffle:
    return true;
  default:
    if (traits(node.op).shape == Shape::Cast && node.type.isVector())
      return !has(node.flags, Flags::Strict);
    return isLanewise(traits(node.op).shape) && node.type.isInt() && !has(node.flags, Modifiers);
  }
}

/// Whether a node goes to its rule even though it looks legal.
bool needsRule(const DataModel &model, InputGraph in, InputValue node) {
  const Node &record = in[node];
  // A factor has one spelling, and a rounding may fold with what stands two operands back.
  if (traits(record.op).hasFactor) [[unlikely]]
    return in.immediate(node) != factorIn(record.type, in.immediate(node));
  if (record.op == Op::FpRound) [[unlikely]]
    return !has(record.flags, Modifiers);
  if (model.wordBytes > 1 && traits(record.op).shape == Shape::Memory) [[unlikely]]
    return writesPartOfWord(model, record.op, in.whole().access(positionOf(node)));
  // These involve types that are not those of their operands and results.
  return record.op == Op::Invoke || record.op == Op::TailCall || record.op == Op::Switch ||
         isBulk(record.op);
}

inline bool isKept(const TargetSpec &target, InputGraph in, InputValue node) {
  return !needsRule(target.model, in, node) && supports(target, in.whole(), positionOf(node));
}

} // namespace

void Driver::startGraph(const Graph &graph, llvm::ArrayRef<Param> parameters) {
  in = InputGraph(graph);
  params = parameters;
  firstPart.clear();
  current = InputValue{0};
  if (became.size() < graph.size())
    became.resize(graph.size());
}

inline bool Driver::copy(InputValue node) {
  const Node &record = in[node];
  const bool isLeaf = traits(record.op).shape == Shape::Leaf;
  if (isLeaf && record.op != Op::Register && record.op != Op::TargetConstant &&
      record.op != Op::Symbol)
    return false;
  if (!b.target.isLegal(record.type))
    return false;
  const size_t count = in.operandCount(node);
  const llvm::MutableArrayRef<Value> operands = room(operandSpace, count);
  if (!isLeaf) {
    for (uint32_t i = 1; i < record.results; ++i)
      if (!b.target.isLegal(in.type(node + i)))
        return false;
    bool allPlain = true;
    for (size_t i = 0; i < count; ++i) {
      const Became &operand = became[positionOf(in.operand(node, i))];
      operands[i] = operand.value.id();
      allPlain &= operand.state == State::Plain;
    }
    if (allPlain ? !isKept(b.target, in, node) : !makeOperands(node, operands))
      return false;
  }
  const Value made = b.addCopy(in.whole(), positionOf(node), operands);
  set(node, {record.type, made}, State::Plain);
  for (uint32_t i = 1; i < record.results; ++i)
    set(node + i, {in.type(node + i), made + i}, State::Plain);
  return true;
}

void Driver::visit(InputValue first, InputValue end) {
  for (InputValue node = first; node != end; node = in.next(node)) {
    if (copy(node))
      continue;
    enter(node);
    traits(in[node].op).shape == Shape::Leaf ? lowerLeaf(node) : lower(node);
  }
}

/// Gives nodes to the operands that are not plain, if the node can be copied in spite of them.
bool Driver::makeOperands(InputValue node, llvm::MutableArrayRef<Value> operands) {
  for (size_t i = 0; i < operands.size(); ++i)
    if (became[positionOf(in.operand(node, i))].state != State::Plain && !canCopyOperand(node, i))
      return false;
  if (!isKept(b.target, in, node))
    return false;
  enter(node);
  for (size_t i = 0; i < operands.size(); ++i)
    operands[i] = makeOperand(in.operand(node, i));
  return true;
}

/// For an operand that is not plain.
bool Driver::canCopyOperand(InputValue node, size_t index) {
  const InputValue operand = in.operand(node, index);
  const auto &[value, state] = became[positionOf(operand)];
  if (value.type != in.type(operand) || (!b.isLegal(value.type) && !isName(node, index)))
    return false;
  // A store can truncate a value that lies in a wider register.
  if (in[node].op == Op::Store && index == 1 && value.isInOneRegister() && !value.isWhole())
    return false;
  return state != State::Rewritten || !foldsWithOperands(in[node]);
}

Value Driver::makeOperand(InputValue operand) {
  auto &[value, state] = became[positionOf(operand)];
  if (value.isWhole())
    return value.id();
  const Value made = b.value(value);
  // Later users get that node, unless the value's own register may suit them better.
  if (!value.isInOneRegister()) {
    value = b.held(made);
    state = state == State::Leaf ? State::Plain : state;
  }
  return made;
}

bool Driver::isName(InputValue node, size_t operand) const {
  const Op leaf = in[in.operand(node, operand)].op;
  if (leaf != Op::Register && leaf != Op::TargetConstant)
    return false;
  const Op op = in[node].op;
  return op == Op::Opaque || ((op == Op::CopyToReg || op == Op::CopyFromReg) && operand == 1) ||
         (op == Op::Histogram && operand + 1 == in.operandCount(node));
}

} // namespace lanefit
