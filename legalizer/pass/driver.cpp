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
  const std::array names{Op::Register, Op::TargetConstant, Op::Symbol, Op::FrameIndex};
  if (row.shape == Shape::Leaf)
    return contains(names, op) ? Plan::Name : Plan::Leaf;
  if ((op == Op::Load || op == Op::Store) && b.model.wordBytes == 1 && !b.target.logicalBooleans)
    return Plan::Access;
  if (row.hasFactor || op == Op::FpRound || hasHiddenTypes(op) || !supportsAll(b.target, op))
    return Plan::Asked;
  return row.staysDistinct ? Plan::KeptApart : Plan::Kept;
}

inline bool Driver::isPlainAccess(const Node &record) const {
  const llvm::ArrayRef<Value> operands = in.operands(record);
  const auto mem = unpack<MemAccess>({operands.end(), sizeof(MemAccess) / sizeof(uint32_t)});
  const bool isStore = record.op == Op::Store;
  const Type value = isStore ? in.whole().type(operands[1]) : record.type;
  return mem.ordering == Ordering::None && mem.indexing == Indexing::None && !mem.isVolatile &&
         !mem.compressed && isAligned(b.model, mem.type, mem.align()) &&
         hasWidths(b.target, isStore, value, mem);
}

/// Whether the target has a node, and no rule wants it even so.
[[gnu::noinline]] bool Driver::isHad(InputValue node) {
  const Node &record = in[node];
  // The rules sign-extend the factor of a `vscale` or `step_vector`, so that equal nodes merge. A
  // rounding may fold with the operands of its operand.
  const bool needsRule = traits(record.op).hasFactor
                             ? in.immediate(node) != factorIn(record.type, in.immediate(node))
                         : record.op == Op::FpRound ? !has(record.flags, Modifiers)
                         : b.model.wordBytes > 1 && traits(record.op).shape == Shape::Memory
                             ? writesPartOfWord(b.model, record.op, in.access(node))
                             : hasHiddenTypes(record.op);
  return !needsRule && supports(b.target, in.whole(), positionOf(node));
}

[[gnu::always_inline]] inline bool Driver::copy(InputValue node, const Node *records, Plan plan) {
  Became *const all = became.data();
  unsigned states = Plain;
  for (const Value operand : b.nodes.writer().operandsOf(*records, adopted))
    states |= all[operand].state;
  if (states >= Illegal || ((states & Rewritten) != 0 && foldsWithOperands(*records)))
    return false;
  const uint32_t results = records->results;
  if (results > 2 || (results == 2 && records[1].type.isData()))
    for (uint32_t i = 1; i < results; ++i)
      if (!b.isLegal(records[i].type))
        return false;
  bool distinct = plan == Plan::KeptApart;
  if (plan == Plan::Asked || has(records->flags, Modifiers) ||
      (plan == Plan::Access && !isPlainAccess(*records))) {
    if (!isHad(node))
      return false;
    distinct = staysDistinct(records->op, records->flags, in.payload(node));
  }
  if (states != Plain && !prepareOperands(node, *records, states))
    return false;
  const Value made =
      b.nodes.internCopy(*records, adopted, distinct, [=](Value x) { return all[x].node; });
  set(node, {records->type, made}, Plain);
  forLaterResults(results, [&](uint32_t i) { set(node + i, {records[i].type, made + i}, Plain); });
  return true;
}

void Driver::visit(InputValue first, InputValue end) {
  const Node *record = first == end ? nullptr : &in[first];
  for (InputValue node = first; node != end;
       node = node + record->results, record += record->results) {
    Plan plan = plans[static_cast<size_t>(record->op)];
    if (LLVM_UNLIKELY(plan == Plan::Unknown))
      plan = plans[static_cast<size_t>(record->op)] = planFor(record->op);
    const Type type = record->type;
    const Standing standing = b.standing(type);
    const bool isLegal = standing == Standing::Legal;
    if (plan >= Plan::Kept) {
      if (!isLegal || !copy(node, record, plan))
        lower(node, *record, standing);
    } else if (plan == Plan::Name && isLegal) {
      set(node, {type, b.nodes.copyLeaf<1>(*record, adopted)}, Plain);
    } else if (plan == Plan::Constant && type.bits() <= 64 && !type.isPointer()) {
      const auto bits = unpack<uint64_t>({in.operands(*record).data(), 2});
      set(node, b.constant(type, bits), isLegal ? Unmade : Illegal);
    } else if (record->op == Op::EntryToken) {
      const Value entry =
          b.hasEntry() ? b.blockEntry() : b.startWith(b.nodes.copyLeaf(*record, adopted));
      set(node, {type, entry}, Plain);
      if (record->results > 1)
        set(node + 1, {Type::glue(), entry + 1}, Plain);
    } else {
      lowerLeaf(node);
    }
  }
}

/// Gives nodes to the operands that have none, unless a rule would do better.
[[gnu::noinline]] bool Driver::prepareOperands(InputValue node, const Node &record,
                                               unsigned states) {
  // A store can truncate a value that lies in a wider register.
  if (record.op == Op::Store && became[in.operands(record)[1]].value.isInWiderRegister())
    return false;
  enter(node, record);
  if ((states & Name) != 0)
    checkNames(node);
  for (const Value operand : in.operands(record)) {
    auto &[value, made, state] = became[operand];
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
