// The driver's way with nodes that need no rule, which in everyday blocks is most of them.
#include "legalizer/driver.h"
#include "legalizer/fold.h"

namespace lanefit {
namespace {

/// The type about which to ask whether the target has a node.
Type subjectOf(const Graph &graph, Value node) {
  if (traits(graph[node].op).shape == Shape::Compare)
    return graph.type(graph.operands(node)[has(graph[node].flags, Flags::Strict) ? 1 : 0]);
  return vectorOf(graph, node);
}

/// Whether the target has a node whose types are legal.
[[gnu::noinline]] bool isKept(const TargetSpec &target, const Graph &graph, Value node) {
  const Node &record = graph[node];
  const Shape shape = traits(record.op).shape;
  const Flags modifiers = record.flags & Modifiers;
  if (shape == Shape::Memory || shape == Shape::Atomic || record.op == Op::VAArg)
    return hasAccess(target, graph, node);
  if (shape == Shape::Plumbing)
    return target.hasEverywhere(record.op, modifiers) || hasPlumbing(target, graph, node);
  // It may fold with what a rule made two operands back.
  if (record.op == Op::FpRound && modifiers == Flags::None)
    return false;
  if ((record.op == Op::VScale || record.op == Op::StepVector) &&
      graph.immediate(node) != factorIn(record.type, graph.immediate(node)))
    return false;
  const llvm::ArrayRef<Value> operands = graph.operands(node);
  if (record.op == Op::VectorShuffle && graph.type(operands[0]) != record.type)
    return false;
  if (target.hasEverywhere(record.op, modifiers))
    return true;
  const Type first =
      operands.empty() ? record.type : graph.type(operands[has(modifiers, Flags::Strict) ? 1 : 0]);
  if (!target.has(record.op, subjectOf(graph, node), modifiers))
    return false;
  if (shape == Shape::Cast)
    return target.has(record.op, first, modifiers);
  return info(record.op).operands.back() != role::CondCode ||
         target.hasCondition(graph.condition(node), first);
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
    if (traits(node.op).shape == Shape::Cast && node.type.isVector())
      return !has(node.flags, Flags::Strict);
    return isLanewise(traits(node.op).shape) && node.type.isInt() && !has(node.flags, Modifiers);
  }
}

} // namespace

Type vectorOf(const Graph &graph, Value node) {
  if (traits(graph[node].op).yieldsElement)
    for (const Value operand : graph.operands(node))
      if (graph.type(operand).isVector())
        return graph.type(operand);
  return graph.type(node);
}

void Driver::tabulatePlain() {
  for (size_t i = 0; i < OpCount; ++i) {
    const auto op = static_cast<Op>(i);
    const OpTraits row = traits(op);
    // No result but the first of these holds data.
    const bool isCopy = op == Op::CopyFromReg || op == Op::CopyToReg || op == Op::Result;
    if (row.isPlain && (row.isAlwaysHad || row.shape == Shape::Leaf || b.target.hasEverywhere(op)))
      plainResults[i] = isCopy ? 3 : 1;
  }
}

[[gnu::flatten, gnu::noinline]] Value Driver::copyPlain(Value first) {
  return b.nodes.copyRun(*in, first, copies.data(), Rewritten,
                         [this, &spec = b.target](const Node &record) {
                           return record.results <= plainResults[static_cast<size_t>(record.op)] &&
                                  !has(record.flags, Modifiers) && spec.isLegal(record.type);
                         });
}

bool Driver::copyRun(Value &next) {
  const Graph &graph = *in;
  const bool unhooked = hooks.empty();
  for (const Value size = graph.size(); next < size; next = graph.next(next)) {
    if (unhooked && plainResults[static_cast<size_t>(graph[next].op)] != 0 &&
        b.target.isLegal(graph.type(next)))
      next = copyPlain(next);
    if (next == size)
      break;
    if (traits(graph[next].op).shape == Shape::Leaf)
      visitLeaf(next);
    else if (!unhooked || !tryCopy(next))
      return true;
  }
  return false;
}

void Driver::visitLeaf(Value node) {
  const Node &record = (*in)[node];
  const Op op = record.op;
  // The input has each of these once already. The first two keep even an illegal type.
  if (op == Op::Register || op == Op::TargetConstant ||
      ((op == Op::Symbol || op == Op::Poison) && b.store->isLegal(record.type))) {
    copies[node] = b.nodes.append(*in, node, {});
  } else if (op == Op::Constant && record.type.isInt() && record.type.bits() <= 64) {
    values[node] = b.constant(record.type, static_cast<int64_t>(in->immediate(node)));
    copies[node] = Pending;
  } else {
    visitOtherLeaf(node);
  }
}

[[gnu::noinline]] void Driver::visitOtherLeaf(Value node) {
  const Node &record = (*in)[node];
  if (record.op == Op::EntryToken) {
    Val &entry = b.store->entry;
    entry = entry ? entry : b.held(b.nodes.append(*in, node, {}));
    return defineCopy(node, entry.id);
  }
  enter(record);
  const Val value = values[node] = lowerLeaf(node, lowered(record.type));
  copies[node] = value.form == Form::Legal && value.type == record.type ? value.id : Pending;
}

void Driver::defineCopy(Value node, Value copy) {
  copies[node] = copy;
  for (uint32_t i = 1; i < (*in)[node].results; ++i)
    copies[node + i] = copy + i;
}

[[gnu::flatten]] bool Driver::tryCopy(Value node) {
  const Graph &graph = *in;
  const Node &record = graph[node];
  const OpTraits row = traits(record.op);
  for (uint32_t i = 1; i < record.results; ++i)
    if (!b.store->isLegal(graph.type(node + i)))
      return false;
  if (row.isHadByResult ? !b.store->has(feature::of(record.op, record.flags), record.type)
                        : !b.store->isLegal(record.type))
    return record.op == Op::SetCC && tryCopyComparison(node);

  const llvm::ArrayRef<Value> operands = graph.operands(node);
  if (scratch.size() < operands.size())
    scratch.resize_for_overwrite(operands.size());
  const llvm::MutableArrayRef<Value> mapped(scratch.data(), operands.size());
  Value newest = 0;
  for (size_t i = 0; i < operands.size(); ++i)
    newest = std::max(newest, mapped[i] = copies[operands[i]]);
  const bool settled = newest < Rewritten;
  if ((!settled && !canSettle(node)) ||
      !(row.isHadByResult || row.isAlwaysHad || isKept(b.target, graph, node)))
    return false;
  if (!settled)
    settle(node, mapped);

  const bool distinct = staysDistinct(record.op, record.flags, GraphWriter::payload(graph, node));
  defineCopy(node, b.nodes.intern(graph, node, mapped, distinct));
  return true;
}

[[gnu::noinline]] bool Driver::tryCopyComparison(Value node) {
  const Graph &graph = *in;
  const Node &record = graph[node];
  const Value x = graph.operands(node)[0];
  const Value y = graph.operands(node)[1];
  const Type type = graph.type(x);
  const bool couldFold =
      x == y || graph[x].op == Op::Constant || copies[x] >= Rewritten || copies[y] == Rewritten;
  if (record.type != Type::integer(1) || has(record.flags, Modifiers) || couldFold ||
      !b.store->has(feature::of(Op::SetCC), type) ||
      !b.store->has(feature::of(graph.condition(node)), type))
    return false;
  enter(record);
  const Type wide = b.target.compareResult(type);
  const Value flag = addNode(b, {Op::SetCC,
                                 wide,
                                 {copies[x], b.value(valueOf(y))},
                                 GraphWriter::payload(graph, node),
                                 record.flags});
  values[node] = b.boolean({wide, flag});
  copies[node] = Rewritten;
  return true;
}

[[gnu::noinline]] bool Driver::canSettle(Value node) const {
  const Node &record = (*in)[node];
  const llvm::ArrayRef<Value> operands = in->operands(node);
  Value last = NoValue;
  for (const Value operand : operands) {
    if (std::exchange(last, operand) == operand || copies[operand] < Rewritten)
      continue;
    const Type type = values[operand].type;
    if (type != in->type(operand) || !b.store->isLegal(type) ||
        (copies[operand] == Rewritten && mayFold(record)))
      return false;
  }
  // A store can truncate on the way.
  return record.op != Op::Store || valueOf(operands[1]).form != Form::Carried;
}

[[gnu::noinline]] void Driver::settle(Value node, llvm::MutableArrayRef<Value> mapped) {
  enter((*in)[node]);
  const Value *operand = in->operands(node).data();
  for (Value &made : mapped) {
    Value &copy = copies[*operand];
    Val &value = values[*operand++];
    made = copy < Rewritten ? copy : b.value(value);
    if (copy < Rewritten || value.form == Form::Carried)
      continue;
    value = {value.type, made};
    copy = copy == Pending ? made : copy;
  }
}

} // namespace lanefit
