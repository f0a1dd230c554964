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

/// These involve types that are not those of their operands and results.
bool hasHiddenTypes(Op op) {
  return op == Op::Invoke || op == Op::TailCall || op == Op::Switch || isBulk(op);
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
  return hasHiddenTypes(record.op);
}

} // namespace

void Driver::startGraph(const Graph &graph, llvm::ArrayRef<Param> parameters) {
  in = InputGraph(graph);
  adopted = b.nodes.adopt(graph);
  params = parameters;
  firstPart.clear();
  current = InputValue{0};
  if (became.size() < graph.size())
    became.resize_for_overwrite(graph.size());
}

Driver::Plan Driver::planFor(Op op) const {
  const OpTraits row = traits(op);
  if (op == Op::Constant || op == Op::ConstantFP)
    return Plan::Constant;
  if (row.shape == Shape::Leaf)
    return op == Op::Register || op == Op::TargetConstant || op == Op::Symbol ? Plan::Name
                                                                              : Plan::Leaf;
  if (row.hasFactor || op == Op::FpRound || hasHiddenTypes(op) || !supportsAll(b.target, op))
    return Plan::Asked;
  return row.staysDistinct ? Plan::KeptApart : Plan::Kept;
}

[[gnu::always_inline]] inline bool Driver::copy(InputValue node, const Node *records, Plan plan) {
  unsigned states = Plain;
  for (const InputValue operand : in.operands(node))
    states |= became[positionOf(operand)].state;
  if ((states & Illegal) != 0)
    return false;
  const uint32_t results = records->results;
  if (results > 2 || (results == 2 && records[1].type.isData()))
    for (uint32_t i = 1; i < results; ++i)
      if (!b.isLegal(records[i].type))
        return false;
  if (has(records->flags, Modifiers)) [[unlikely]]
    plan = Plan::Asked;
  if ((states != Plain || plan == Plan::Asked) && !prepareCopy(node, plan, states))
    return false;
  const bool distinct = plan == Plan::Asked
                            ? staysDistinct(records->op, records->flags, in.payload(node))
                            : plan == Plan::KeptApart;
  Became *const all = became.data();
  const Value made =
      b.nodes.internCopy(*records, adopted, distinct, [=](Value x) { return all[x].node; });
  all[positionOf(node)] = {{records->type, made}, made, Plain};
  for (uint32_t i = 1; i < results; ++i)
    all[positionOf(node) + i] = {{records[i].type, made + i}, made + i, Plain};
  return true;
}

void Driver::visit(InputValue first, InputValue end) {
  const Node *record = first == end ? nullptr : &in[first];
  for (InputValue node = first; node != end;
       node = node + record->results, record += record->results) {
    Plan &plan = plans[static_cast<size_t>(record->op)];
    if (plan == Plan::Unknown) [[unlikely]]
      plan = planFor(record->op);
    const Type type = record->type;
    const bool isLegal = b.isLegal(type);
    if (plan >= Plan::Kept) {
      if (!isLegal || !copy(node, record, plan))
        lower(node, isLegal);
    } else if (plan == Plan::Name && isLegal) {
      set(node, {type, b.nodes.copyLeaf(*record, adopted)}, Plain);
    } else if (plan == Plan::Constant && type.bits() <= 64 && !type.isPointer()) {
      set(node, b.constant(type, in.immediate(node)), isLegal ? Unmade : Illegal);
    } else {
      lowerLeaf(node);
    }
  }
}

/// Gives nodes to the operands that have none, unless the target lacks the node or a rule would do
/// better.
[[gnu::noinline]] bool Driver::prepareCopy(InputValue node, Plan plan, unsigned states) {
  const Node &record = in[node];
  if (((states & Rewritten) != 0 && foldsWithOperands(record)) ||
      (plan == Plan::Asked &&
       (needsRule(b.model, in, node) || !supports(b.target, in.whole(), positionOf(node)))))
    return false;
  if (states == Plain)
    return true;
  // A store can truncate a value that lies in a wider register.
  if (record.op == Op::Store)
    if (const Val data = (*this)[in.operand(node, 1)]; data.isInOneRegister() && !data.isWhole())
      return false;
  enter(node);
  if ((states & Name) != 0)
    checkNames(node);
  for (const InputValue operand : in.operands(node)) {
    auto &[value, made, state] = became[positionOf(operand)];
    if (value.isWhole())
      continue;
    made = b.value(value);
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
