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
  case Op::Branch:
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
  // The rules sign-extend the factor of a `vscale` or `step_vector`, so that equal nodes merge. A
  // rounding may fold with the operands of its operand.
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
  adopted = b.nodes.adopt(graph);
  params = parameters;
  firstPart.clear();
  current = InputValue{0};
  if (became.size() < graph.size())
    became.resize(graph.size());
}

[[gnu::always_inline]] inline bool Driver::copy(InputValue node) {
  const Node &record = in[node];
  const bool isLeaf = traits(record.op).shape == Shape::Leaf;
  if ((isLeaf && record.op != Op::Register && record.op != Op::TargetConstant &&
       record.op != Op::Symbol) ||
      !b.isLegal(record.type))
    return false;
  if (!isLeaf) {
    unsigned states = Plain;
    Value *mapped = b.nodes.operandsOfCopy(record, adopted);
    for (const InputValue operand : in.operands(node)) {
      *mapped++ = became[positionOf(operand)].value.id();
      states |= became[positionOf(operand)].state;
    }
    if ((states & Illegal) != 0 || ((states & Rewritten) != 0 && foldsWithOperands(record)))
      return false;
    for (uint32_t i = 1; i < record.results; ++i)
      if (!b.isLegal(in.type(node + i)))
        return false;
    if (!isKept(b.target, in, node) || (states != Plain && !makeOperands(node, states)))
      return false;
  }
  const Value made = b.nodes.internCopy(in.whole(), positionOf(node), adopted);
  set(node, {record.type, made}, Plain);
  for (uint32_t i = 1; i < record.results; ++i)
    set(node + i, {in.type(node + i), made + i}, Plain);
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

/// Gives nodes to the operands of a copy that have none, unless a rule would do better.
[[gnu::noinline]] bool Driver::makeOperands(InputValue node, unsigned states) {
  // A store can truncate a value that lies in a wider register.
  if (in[node].op == Op::Store)
    if (const Val data = (*this)[in.operand(node, 1)]; data.isInOneRegister() && !data.isWhole())
      return false;
  enter(node);
  if ((states & Name) != 0)
    checkNames(node);
  for (size_t i = 0; i < in.operandCount(node); ++i) {
    auto &[value, state] = became[positionOf(in.operand(node, i))];
    if (value.isWhole()) {
      b.nodes.operandsOfCopy(in[node], adopted)[i] = value.id();
      continue;
    }
    const Value made = b.value(value);
    b.nodes.operandsOfCopy(in[node], adopted)[i] = made;
    // Later users get that node, unless the value's own register may suit them better.
    if (!value.isInOneRegister()) {
      value = {value.type, made};
      state = state == Unmade ? Plain : state;
    }
  }
  return true;
}

void Driver::checkNames(InputValue node) {
  const Op op = in[node].op;
  for (size_t i = 0; i < in.operandCount(node); ++i) {
    const InputValue leaf = in.operand(node, i);
    const bool names = op == Op::Opaque ||
                       ((op == Op::CopyToReg || op == Op::CopyFromReg) && i == 1) ||
                       (op == Op::Histogram && i + 1 == in.operandCount(node));
    if (became[positionOf(leaf)].state == Name && !names)
      b.refuse("it computes with a " + llvm::Twine(name(in[leaf].op)) + " of the illegal type " +
                   in.type(leaf).str(),
               "use a Constant, or a CopyFromReg of the register");
  }
}

} // namespace lanefit
