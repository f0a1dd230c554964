#include "legalizer/driver.h"

#include "dag/verify_node.h"
#include "legalizer/fold.h"
#include "legalizer/rules/lanewise.h"
#include "legalizer/rules/permute.h"

#include "llvm/ADT/STLExtras.h"

namespace lanefit {
namespace {

/// The roles of a node's operands or results, in the graph's order.
class RoleCursor {
public:
  explicit RoleCursor(std::string_view letters) : letters(letters) {}
  char next() {
    while (at < letters.size() && isImmediate(letters[at]))
      ++at;
    if (at == letters.size())
      return role::Free;
    return letters[at] == '*' ? letters[at - 1] : letters[at++];
  }

private:
  std::string_view letters;
  size_t at = 0;
};

bool isBoolean(char letter) {
  return letter == role::Bool || letter == role::Condition || letter == role::Mask;
}

bool hasStartValue(const Node &node) {
  return has(node.flags, Flags::Vp) && info(node.op).shape == Shape::Reduction &&
         info(node.op).operands[0] != role::Element;
}

void normalize(Builder &b, const Node &record, Vals &args, uint32_t elementBits) {
  RoleCursor roles(info(record.op).operands);
  for (Val &arg : args) {
    const char letter =
        &arg == args.begin() && hasStartValue(record) ? role::Element : roles.next();
    if (isBoolean(letter))
      arg = b.boolean(arg);
    else if (letter == role::Element && arg.type.bits() != elementBits)
      arg = b.narrow(arg, elementBits);
  }
  if (has(record.flags, Flags::Vp))
    args[args.size() - 2] = b.boolean(args[args.size() - 2]);
}

/// Whether a node is an `Inst` as it stands, but for booleans among its operands.
bool isInst(const Graph &graph, Value node) {
  const Node &record = graph[node];
  const OpTraits row = traits(record.op);
  if (record.results != 1 || has(record.flags, Modifiers))
    return false;
  if (isLanewise(row.shape))
    return !row.yieldsBoolean || record.type.isBool();
  if (row.yieldsElement && (record.op == Op::ExtractVectorElt || graph.operands(node).size() == 1))
    return record.type == graph.type(graph.operands(node)[0]).element();
  return row.shape == Shape::Structure && row.isNormal && record.op != Op::VectorShuffle &&
         record.op != Op::VectorInterleave && record.op != Op::VectorDeinterleave;
}

/// A `Register` or `TargetConstant` keeps even an illegal type, so no rule can compute with one.
[[gnu::noinline]] void requireValue(Builder &b, const Graph &graph, Value node,
                                    const Value &operand) {
  const Op op = graph[node].op;
  const llvm::ArrayRef<Value> operands = graph.operands(node);
  const Node &leaf = graph[operand];
  const bool isName = op == Op::CopyToReg || op == Op::CopyFromReg
                          ? &operand == &operands[1]
                          : op == Op::Histogram && &operand == &operands.back();
  if (op != Op::Opaque && !isName && !b.store->isLegal(leaf.type))
    b.refuse("it computes with a " + std::string(name(leaf.op)) + " of the illegal type " +
                 leaf.type.str(),
             "use a Constant, or a CopyFromReg of the register");
}

} // namespace

Driver::Driver(const Target &target, const Options &options)
    : b(target.spec(), options), target(target) {
  // Room for an everyday block, so that the first ones do not grow through every smaller size.
  constexpr size_t UsualValues = 256;
  b.nodes.reserve(UsualValues);
  values.reserve(UsualValues);
  copies.reserve(UsualValues);
  scratch.reserve(UsualValues);
  tabulatePlain();
}

Type Driver::lowered(Type type) {
  return type.isPointer() && !b.isLegal(type.element()) ? type.asInt() : type;
}

llvm::Error Driver::run(const Combined &function, uint32_t block, const Module *callees,
                        Graph &out) {
  in = &function.block(block).graph;
  module = callees;
  params = &function.paramsOf(block);
  firstPart.clear();
  hooks.texts.reset();
  b.store->block = block;
  b.store->startBlock();
  if (inPlace && GraphWriter(out).hasMemory())
    b.nodes.writer().swapNodes(out);
  b.nodes.reset(*in);
  b.strictChain = {};
  if (values.size() < in->size()) {
    values.resize_for_overwrite(in->size());
    copies.resize_for_overwrite(in->size());
  }

  Value node = 0;
  try {
    for (; copyRun(node); node = in->next(node))
      hooks.empty() ? apply(node) : visit(node);
    node = in->roots().empty() ? NoValue : in->nodeOf(in->roots()[0]);
    finish(out);
  } catch (const Refusal &refusal) {
    return explain(node, refusal);
  }
  return llvm::Error::success();
}

inline Val Driver::argument(Value node, const Value &operand) {
  if (copies[operand] >= Rewritten)
    return values[operand];
  if (const Op op = (*in)[operand].op; op == Op::Register || op == Op::TargetConstant)
    requireValue(b, *in, node, operand);
  return valueOf(operand);
}

void Driver::visit(Value node) {
  enter((*in)[node]);
  if (traits((*in)[node].op).shape == Shape::Leaf)
    visitLeaf(node);
  else if (!tryHooks(node) && !tryCopy(node))
    apply(node);
}

void Driver::apply(Value node) {
  enter((*in)[node]);
  if ((*in)[node].op == Op::BrCond)
    lowerBranch(node);
  else if (!tryDirectly(node))
    lower(node);
}

[[gnu::noinline]] void Driver::lowerBranch(Value node) {
  const llvm::ArrayRef<Value> operands = in->operands(node);
  const Val flag = b.condition(b.boolean(argument(node, operands[1])), b.model.indexType);
  const Value target = b.value(argument(node, operands[2]));
  copies[node] = b.nodes.append(*in, node, {b.value(valueOf(operands[0])), flag.id, target});
}

bool Driver::tryDirectly(Value node) {
  const Node &record = (*in)[node];
  const llvm::ArrayRef<Value> operands = in->operands(node);
  if (record.op == Op::SplatVector || (record.op == Op::BuildVector && llvm::all_equal(operands))) {
    const Val lane = b.narrow(argument(node, operands[0]), record.type.bits());
    define(node, node, b.splat(record.type, lane));
    return true;
  }
  const OpTraits row = traits(record.op);
  std::array<Val, 3> args;
  if (operands.size() > args.size() || !isInst(*in, node))
    return false;
  for (size_t i = 0; i < operands.size(); ++i) {
    args[i] = argument(node, operands[i]);
    if ((row.booleans >> i & 1) != 0)
      args[i] = b.boolean(args[i]);
  }
  define(node, node,
         b.emit(record.op, lowered(record.type), {args.data(), operands.size()},
                in->immediate(node), record.flags - Flags::Divergent));
  return true;
}

void Driver::define(Value node, Value result, Val value) {
  const Op op = (*in)[node].op;
  const bool isPlain =
      value.form == Form::Legal && value.type == in->type(result) &&
      (!value.type.isData() || (b.graph()[value.id].op == op && isLanewise(traits(op).shape)));
  copies[result] = isPlain ? value.id : Rewritten;
  if (!isPlain)
    values[result] = value;
}

Val Driver::lowerLeaf(Value node, Type type) {
  const Op op = (*in)[node].op;
  if (op == Op::Constant || op == Op::ConstantFP)
    return type.bits() <= 64 ? b.constant(type, static_cast<int64_t>(in->immediate(node)))
                             : b.constant(type, in->constant(node));
  if (op == Op::Param)
    return lowerParam(static_cast<uint32_t>(in->immediate(node)), type);
  // Where a carry is not in glue, it is a boolean.
  if (op == Op::CarryFalse)
    return b.constant(Type::integer(1), 0);
  const bool isLegal = b.store->isLegal(type);
  if ((op == Op::Undef && type.isData()) || (op == Op::Poison && !isLegal))
    return op == Op::Poison ? poison(type) : b.undef(type);
  if (!isLegal)
    b.refuse("only the target could take such an address apart",
             "the dump may have been made for a target with other pointers");
  return {type, b.nodes.append({op, type, {}, GraphWriter::payload(*in, node), (*in)[node].flags})};
}

Val Driver::lowerParam(uint32_t position, Type type) {
  if (firstPart.empty()) {
    firstPart.push_back(0);
    for (const Param &param : *params) {
      const Layout layout = b.target.layout(param.type);
      firstPart.push_back(firstPart.back() + layout.groups * layout.limbs);
    }
  }
  const Type part = b.target.layout(type).part;
  Vals parts;
  for (uint64_t index = firstPart[position]; index < firstPart[position + 1]; ++index)
    parts.push_back(b.node(Op::Param, part, {}, pack(index)));
  return b.fromParts(type, parts, (*params)[position].extension);
}

void Driver::lower(Value node) {
  const Node &record = (*in)[node];
  const OpInfo &row = info(record.op);
  const bool strict = has(record.flags, Flags::Strict) && row.shape != Shape::Plumbing;
  llvm::ArrayRef<Value> operands = in->operands(node);
  if (strict) {
    b.strictChain = valueOf(operands.front());
    b.strictResults.clear();
    operands = operands.drop_front();
  }

  // Rules see booleans as i1, and elements in the very type of their lanes.
  const bool normal = traits(record.op).isNormal && !has(record.flags, Flags::Vp);
  const uint32_t elementBits = normal ? 0 : vectorOf(*in, node).bits();
  Vals args;
  args.reserve(operands.size());
  for (const Value &operand : operands)
    args.push_back(argument(node, operand));
  if (!normal)
    normalize(b, record, args, elementBits);

  const uint32_t count = record.results - (strict ? 1 : 0);
  llvm::SmallVector<Type, 4> types;
  RoleCursor roles(normal ? "" : row.results);
  for (uint32_t i = 0; i < count; ++i) {
    const char letter = roles.next();
    const Type type = lowered(in->type(node + i));
    types.push_back(isBoolean(letter)                         ? type.asBool()
                    : letter == role::Element && type.isInt() ? type.withBits(elementBits)
                                                              : type);
  }

  const Vals results = lowerByShape({*in, node, types, args});

  for (uint32_t i = 0; i < count; ++i) {
    const Type type = in->type(node + i);
    const bool widens = type.isInt() && types[i] != type;
    const Fill fill =
        widens && row.results[i] != role::Element ? b.model.booleans(type) : Fill::Any;
    define(node, node + i, widens ? b.resize(results[i], type.bits(), fill) : results[i]);
  }
  if (strict) {
    define(node, node + count, b.strictResults.empty() ? b.strictChain : b.join(b.strictResults));
    b.strictChain = {};
  }
}

Vals Driver::lowerByShape(const InputNode &input) {
  const Op op = (*in)[input.node].op;
  switch (op == Op::VAArg ? Shape::Memory : traits(op).shape) {
  case Shape::Memory:
  case Shape::Atomic:
    return lowerMemory(b, input);
  case Shape::Plumbing:
    return lowerPlumbing(b, input, target, module);
  case Shape::Opaque:
    return lowerOpaque(b, input);
  default:
    return lowerOperation(input);
  }
}

Vals Driver::lowerOperation(const InputNode &input) {
  const Node &record = (*in)[input.node];
  const llvm::ArrayRef<Val> args = input.args;
  if (record.op == Op::VectorShuffle)
    return {b.shuffle(args[0], args[1], in->shuffleMask(input.node))};
  if (record.op == Op::VectorInterleave || record.op == Op::VectorDeinterleave)
    return interleave(b, record.op, args);

  Inst inst{record.op,
            input.types[0],
            args,
            in->immediate(input.node),
            record.flags - Flags::Strict - Flags::Divergent,
            input.types.size() > 1 ? input.types[1] : Type()};
  const bool masked = has(inst.flags, Flags::Vp) && isLanewise(info(inst.op).shape);
  if (masked || inst.op == Op::VpSelect || inst.op == Op::VpMerge) {
    inst.flags = inst.flags - Flags::Vp;
    inst.args = args.drop_back(masked ? 2 : 1);
    return {lowerPredicated(b, inst, masked ? args[args.size() - 2] : Val{}, args.back())};
  }
  const Out out = b.emit(inst);
  return {out.value, out.second};
}

void Driver::finish(Graph &out) {
  b.nodes.inherited = Flags::None;
  scratch.clear();
  for (const Value root : in->roots())
    if (scratch.empty() && copies[root] < Rewritten && !in->type(root).isData())
      scratch.push_back(copies[root]);
    else
      addRoot(valueOf(root));
  checkBudget(b);
  b.nodes.writer().setRoots(scratch);
  b.store->trace ? sweepTraced() : b.nodes.sweep();
  handOver(out);
}

[[gnu::noinline]] void Driver::addRoot(Val value) {
  for (const Val &part : value.type.isData() ? b.parts(value) : Vals{value})
    if (!llvm::is_contained(llvm::ArrayRef(scratch).take_back(8), part.id))
      scratch.push_back(part.id);
}

void Driver::handOver(Graph &out) {
  // The workspace is worth keeping for the next block, unless a copy of it would be large.
  constexpr Value MostCopied = 1 << 16;
  GraphWriter writer(out);
  if (inPlace || b.graph().size() > MostCopied)
    b.nodes.writer().swapNodes(out);
  else
    writer.copyNodes(b.graph());
  writer.setRoots(b.graph().roots());
  writer.setAnnotations(hooks.texts ? hooks.texts : GraphWriter::annotations(*in));
}

void Driver::sweepTraced() {
  std::vector<std::vector<PartValue>> all = tracedParts();
  b.nodes.writer().sweep(scratch);
  for (std::vector<PartValue> &parts : all)
    for (PartValue &part : parts)
      part.value = scratch[part.value];
  b.store->trace->parts.push_back(std::move(all));
}

std::vector<std::vector<PartValue>> Driver::tracedParts() {
  // What is made only to answer here is dead, and must leave no remark behind.
  Trace *const trace = std::exchange(b.store->trace, nullptr);
  const std::optional<int32_t> nextSlot = b.store->nextSlot;
  std::vector<std::vector<PartValue>> all(in->size());
  for (Value value = 0; value < in->size(); ++value) {
    const Op op = (*in)[value].op;
    if (!in->type(value).isData() || op == Op::Register || op == Op::TargetConstant)
      continue;
    const std::vector<Part> parts = partsOf(b, target, in->type(value));
    const Vals held = b.parts(valueOf(value));
    for (size_t i = 0; i < parts.size(); ++i)
      all[value].push_back({parts[i], held[i].id});
  }
  b.store->trace = trace;
  b.store->nextSlot = nextSlot;
  return all;
}

llvm::Error Driver::explain(Value node, const Refusal &refusal) {
  if (node == NoValue)
    return llvm::make_error<Diagnostic>(refusal.reason, 0, 0, refusal.note);
  const Node &record = (*in)[node];
  const bool isForeign = record.op == Op::Opaque || record.op == Op::Symbol;
  const std::string_view spelled =
      isForeign ? in->text(in->foreign(node).name) : spelling(record.op, record.flags);
  Type type = record.type;
  for (const Value operand : in->operands(node))
    if (!type.isData() || (b.isLegal(type) && !b.store->isLegal(in->type(operand))))
      type = in->type(operand);
  const Source source = in->source(node);
  std::string text = "cannot legalize ";
  if (source.name != 0)
    text.append(in->text(source.name)).append(", ");
  text.append("'").append(spelled).append("' on " + type.str() + ", for " + b.target.name + ": ");
  return llvm::make_error<Diagnostic>(text + refusal.reason, source.line, source.column,
                                      refusal.note);
}

} // namespace lanefit
