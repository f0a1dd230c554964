// The driver's way with nodes that need no rule, which in everyday blocks is most of them.
#include "legalizer/driver.h"
#include "legalizer/fold.h"

namespace lanefit {
namespace {

/// The type about which to ask whether the target has a node.
Type subjectOf(const Graph &graph, Value node) {
  if (info(graph[node].op).shape == Shape::Compare)
    return graph.type(graph.operands(node)[has(graph[node].flags, Flags::Strict) ? 1 : 0]);
  return vectorOf(graph, node);
}

/// Whether a legal node can get simpler once a rule has rewritten one of its operands.
bool mayFold(const Node &node) {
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
    return isLanewise(traits(node.op).shape) && node.type.isInt() && !has(node.flags, Modifiers);
  }
}

Value addCopy(Builder &b, const Graph &from, Value node, llvm::ArrayRef<Value> operands) {
  checkBudget(b);
  if (staysDistinct(from[node].op, from[node].flags, GraphWriter::payload(from, node)))
    return b.nodes.append(from, node, operands);
  return b.nodes.intern(from, node, operands);
}

} // namespace

Type vectorOf(const Graph &graph, Value node) {
  if (info(graph[node].op).results[0] == role::Element)
    for (const Value operand : graph.operands(node))
      if (graph.type(operand).isVector())
        return graph.type(operand);
  return graph.type(node);
}

[[gnu::flatten]] bool Driver::copyRun(Value &node) {
  const Graph &graph = *in;
  const bool unhooked = hooks.empty();
  for (const Value size = graph.size(); node < size; node = graph.next(node)) {
    enter(graph[node]);
    if (traits(graph[node].op).shape == Shape::Leaf)
      visitLeaf(node);
    else if (!unhooked || !tryCopy(node))
      return true;
  }
  return false;
}

void Driver::defineCopy(Value node, Value copy) {
  const Node *const records = &(*in)[node];
  for (uint32_t i = 0; i < records->results; ++i) {
    values[node + i] = {records[i].type, copy + i};
    copies[node + i] = copy + i;
  }
}

void Driver::visitLeaf(Value node) {
  const Op op = (*in)[node].op;
  if (op == Op::EntryToken) {
    Val &entry = b.store->entry;
    entry = entry ? entry : b.held(b.nodes.append(*in, node, {}));
    return defineCopy(node, entry.id);
  }
  // The input has each of these once already.
  if (op == Op::Register || op == Op::TargetConstant)
    return defineCopy(node, b.nodes.append(*in, node, {}));
  const Val value = values[node] = lowerLeaf(node, lowered(in->type(node)));
  copies[node] = value.form == Form::Legal && value.type == in->type(node) ? value.id : Pending;
}

bool Driver::isKept(Value node) const {
  const Node &record = (*in)[node];
  const Shape shape = traits(record.op).shape;
  if (record.op == Op::CopyFromReg || record.op == Op::CopyToReg || record.op == Op::TokenFactor)
    return true;
  const TargetSpec &spec = b.target;
  const Flags modifiers = record.flags & Modifiers;
  if (shape == Shape::Memory || shape == Shape::Atomic || record.op == Op::VAArg)
    return hasAccess(spec, *in, node);
  if (record.op == Op::VectorShuffle && in->type(in->operands(node)[0]) != record.type)
    return false;
  if (spec.hasEverywhere(record.op, modifiers) || shape == Shape::Opaque || shape == Shape::Leaf)
    return true;
  if (shape == Shape::Plumbing)
    return hasPlumbing(spec, *in, node);
  const llvm::ArrayRef<Value> operands = in->operands(node);
  const Type first =
      operands.empty() ? record.type : in->type(operands[has(modifiers, Flags::Strict) ? 1 : 0]);
  if (!spec.has(record.op, subjectOf(*in, node), modifiers))
    return false;
  if (shape == Shape::Cast)
    return spec.has(record.op, first, modifiers);
  return info(record.op).operands.back() != role::CondCode ||
         spec.hasCondition(in->condition(node), first);
}

bool Driver::tryCopy(Value node) {
  const Node *const records = &(*in)[node];
  for (uint32_t i = 0; i < records->results; ++i)
    if (!b.store->isLegal(records[i].type))
      return false;

  const llvm::ArrayRef<Value> operands = in->operands(node);
  if (scratch.size() < operands.size())
    scratch.resize_for_overwrite(operands.size());
  const llvm::MutableArrayRef<Value> mapped(scratch.data(), operands.size());
  Value highest = 0;
  for (size_t i = 0; i < operands.size(); ++i)
    highest = std::max(highest, mapped[i] = copies[operands[i]]);
  const bool settled = highest < Rewritten;
  if ((!settled && !canSettle(node)) || !isKept(node))
    return false;
  for (size_t i = 0; !settled && i < operands.size(); ++i)
    if (mapped[i] >= Rewritten)
      mapped[i] = settle(operands[i]);
  defineCopy(node, addCopy(b, *in, node, mapped));
  return true;
}

[[gnu::noinline]] bool Driver::canSettle(Value node) const {
  const Node &record = (*in)[node];
  const llvm::ArrayRef<Value> operands = in->operands(node);
  for (const Value operand : operands) {
    if (copies[operand] < Rewritten)
      continue;
    const Type type = values[operand].type;
    if (type != in->type(operand) || !b.store->isLegal(type) ||
        (copies[operand] == Rewritten && mayFold(record)))
      return false;
  }
  // A store can truncate on the way.
  return record.op != Op::Store || values[operands[1]].form != Form::Carried;
}

[[gnu::noinline]] Value Driver::settle(Value operand) {
  Val &value = values[operand];
  const Value made = b.value(value);
  if (value.form != Form::Carried)
    value = {value.type, made};
  if (copies[operand] == Pending && value.form == Form::Legal)
    copies[operand] = made;
  return made;
}

} // namespace lanefit
