// Handing a node to the rule for its shape, in the normal form that rules work in.
#include "legalizer/pass/hooks.h"
#include "legalizer/rules/plumbing.h"
#include "legalizer/rules/rules.h"

#include <bit>
#include <functional>

namespace lanefit {
namespace {

/// The width of the lanes that a node's element operands or result stand for.
uint32_t laneBits(InputGraph in, InputValue node) {
  if (traits(in[node].op).yieldsElement)
    for (const InputValue operand : in.operands(node))
      if (in.type(operand).isVector())
        return in.type(operand).bits();
  return in.type(node).bits();
}

/// Makes booleans `i1`, and gives elements the very type of their lanes.
void normalize(Builder &b, const Node &record, uint32_t laneBits, llvm::MutableArrayRef<Val> args,
               llvm::MutableArrayRef<Type> types) {
  const OpTraits row = traits(record.op);
  uint32_t booleans = row.booleanOperands;
  uint32_t elements = row.elementOperands;
  if (has(record.flags, Flags::Vp)) {
    booleans |= 1U << (args.size() - 2);
    elements |= row.shape == Shape::Reduction ? 1 : 0; // The start value.
  }
  for (size_t i = 0; i < args.size(); ++i)
    if (const uint32_t bit = 1U << std::min<size_t>(i, 7); (booleans & bit) != 0)
      args[i] = b.boolean(args[i]);
    else if ((elements & bit) != 0)
      args[i] = b.narrow(args[i], laneBits);

  if (row.yieldsElement && types[0].isInt())
    types[0] = types[0].withBits(laneBits);
  if (row.booleanResults != 0) {
    Type &flag = types[std::countr_zero(row.booleanResults)];
    flag = flag.asBool();
  }
}

/// Lists where the parts of each type start when all lie end to end, and then where they end.
template <typename Types>
void numberParts(Builder &b, const Types &types, llvm::SmallVectorImpl<uint32_t> &first) {
  first.push_back(0);
  for (const Type type : types) {
    const Layout layout = b.findLayout(type);
    first.push_back(first.back() + layout.groups * layout.limbs);
  }
}

/// For the shapes that compute, where there are at most two results.
Out lowerOperation(Builder &b, const InputNode &input) {
  const Node &record = input.graph[input.node];
  const llvm::ArrayRef<Val> args = input.args;
  if (record.op == Op::VectorShuffle)
    return b.shuffle(args[0], args[1], input.graph.whole().shuffleMask(positionOf(input.node)));
  Inst inst{record.op,
            input.types[0],
            args,
            input.graph.immediate(input.node),
            record.flags - Flags::Strict - Flags::Divergent,
            input.types.size() > 1 ? input.types[1] : Type()};
  if (inst.op == Op::BuildVector && args.size() == 1)
    inst.op = Op::SplatVector;
  const bool masked = has(inst.flags, Flags::Vp) && isLanewise(traits(inst.op).shape);
  if (masked || inst.op == Op::VpSelect || inst.op == Op::VpMerge) [[unlikely]] {
    inst.flags = inst.flags - Flags::Vp;
    inst.args = args.drop_back(masked ? 2 : 1);
    return lowerPredicated(b, inst, masked ? args[args.size() - 2] : Val{}, args.back());
  }
  return b.emit(inst);
}

bool isOperation(Op op) {
  const Shape shape = traits(op).shape;
  return isLanewise(shape) || shape == Shape::Reduction ||
         (shape == Shape::Structure && op != Op::VectorInterleave && op != Op::VectorDeinterleave);
}

/// For all other nodes.
Vals lowerByShape(Builder &b, const InputNode &input, const Surroundings &around) {
  const Op op = input.graph[input.node].op;
  switch (op == Op::VAArg ? Shape::Memory : traits(op).shape) {
  case Shape::Plumbing:
    return lowerPlumbing(b, input, around);
  case Shape::Opaque:
    if (std::optional<Vals> expanded = lowerByMeaning(b, around, input))
      return std::move(*expanded);
    return lowerOpaque(b, input);
  case Shape::Structure:
    return interleave(b, op, input.args);
  default:
    return lowerMemory(b, input);
  }
}

} // namespace

void Driver::lower(InputValue node) {
  const Node &input = in[node];
  const OpTraits row = traits(input.op);

  // The chain of a strict node goes to the builder, which threads it through all that can raise.
  const uint32_t chains = has(input.flags, Flags::Strict) && row.shape != Shape::Plumbing ? 1 : 0;
  if (chains != 0) [[unlikely]]
    b.startStrict((*this)[in.operand(node, 0)].id());
  const bool isSplat = input.op == Op::BuildVector && llvm::all_equal(in.operands(node));
  const llvm::MutableArrayRef<Val> args =
      room(argSpace, isSplat ? 1 : in.operandCount(node) - chains);
  unsigned states = Plain;
  for (size_t i = 0; i < args.size(); ++i) {
    const Became &operand = became[positionOf(in.operand(node, i + chains))];
    args[i] = operand.value;
    states |= operand.state;
  }
  if ((states & Name) != 0) [[unlikely]]
    checkNames(node);
  const llvm::MutableArrayRef<Type> types = room(typeSpace, input.results - chains);
  for (uint32_t i = 0; i < types.size(); ++i)
    types[i] = b.lowered(in.type(node + i));
  constexpr uint64_t ManyBits = 1 << 20;
  if (input.type.totalBits() > ManyBits && !row.mayBeUniform) [[unlikely]]
    b.expectParts(input.type);
  if (!row.isNormal || has(input.flags, Flags::Vp))
    normalize(b, input, laneBits(in, node), args, types);

  if (isOperation(input.op)) {
    const Out out = lowerOperation(b, {in, node, types, args});
    record(node, 0, out.value);
    if (types.size() == 2) [[unlikely]]
      record(node, 1, out.second);
  } else {
    const Vals results = lowerByShape(b, {in, node, types, args}, *around);
    for (uint32_t i = 0; i < types.size(); ++i)
      record(node, i, results[i]);
  }
  if (chains != 0) [[unlikely]]
    record(node, input.results - 1, b.held(b.finishStrict()));
}

inline void Driver::record(InputValue node, uint32_t result, Val value) {
  const Type type = in.type(node + result);
  const Op op = in[node].op;
  if (type.isInt() && value.type != type) [[unlikely]]
    value =
        b.resize(value, type.bits(), traits(op).yieldsElement ? Fill::Any : b.model.booleans(type));
  assert((value.type == b.lowered(type) || type == Type::glue()) && "a rule keeps the type");
  const bool isPlain =
      value.isWhole() && value.type == type &&
      (!type.isData() || (b.graph()[value.id()].op == op && isLanewise(traits(op).shape)));
  set(node + result, value, isPlain ? Plain : stateOf(node + result, value, Rewritten));
}

void Driver::lowerLeaf(InputValue node) {
  const Node &input = in[node];
  const Type type = b.lowered(input.type);
  const auto define = [&](Val value) {
    set(node, value,
        value.isWhole() && value.type == input.type ? Plain : stateOf(node, value, Unmade));
  };
  switch (input.op) {
  case Op::Constant:
  case Op::ConstantFP:
    return define(type.bits() <= 64 ? b.constant(type, in.immediate(node))
                                    : b.constant(type, in.whole().constant(positionOf(node))));
  case Op::Register: // These two keep even an illegal type.
  case Op::TargetConstant:
    return set(node, b.held(b.nodes.internCopy(in.whole(), positionOf(node), adopted)), Name);
  case Op::EntryToken: {
    const std::array both{Type::chain(), Type::glue()};
    const Value entry = b.blockEntry(llvm::ArrayRef(both).take_front(input.results));
    for (uint32_t i = 0; i < input.results; ++i)
      set(node + i, {both[i], entry + i}, Plain);
    return;
  }
  case Op::Param:
    return define(lowerParam(static_cast<uint32_t>(in.immediate(node)), type));
  case Op::Shared:
    return define(lowerShared(in.whole().sharedRef(positionOf(node)), type));
  case Op::CarryFalse: // Where a carry is not in glue, it is a boolean.
    return define(b.constant(Type::integer(1), 0));
  default:
    break;
  }
  if (input.op == Op::Undef && type.isData())
    return define(b.undef(type));
  if (b.isLegal(type))
    return define({type, b.addNode({input.op, type, {}, in.payload(node), input.flags})});
  if (input.op == Op::Poison)
    return define(b.poison(type));
  const Type reg = b.target.addressType(input.type.addressSpace());
  if (type != b.model.pointer(input.type.addressSpace()).asInt() || !b.isLegal(reg))
    b.refuse("only the target could take such an address apart",
             "the dump may have been made for a target with other pointers");
  const Val address{reg, b.addNode({input.op, reg, {}, in.payload(node), input.flags})};
  define(reg.isInt() ? b.narrow(address, type.bits(), Fill::Zero) : b.bitcast(address, type));
}

Val Driver::lowerParam(uint32_t position, Type type) {
  if (firstPart.empty())
    numberParts(b, llvm::map_range(params, std::mem_fn(&Param::type)), firstPart);
  const Type part = b.layoutOf(type).part;
  Vals parts;
  for (uint64_t index = firstPart[position]; index < firstPart[position + 1]; ++index)
    parts.push_back(b.node(Op::Param, part, {}, pack(index)));
  return b.fromParts(type, parts, params[position].extension);
}

Val Driver::lowerShared(SharedRef source, Type type) {
  llvm::SmallVector<uint32_t, 0> &first = firstSharedPart[source.block];
  if (first.empty()) {
    const Graph &home = around->function.blocks[source.block].graph;
    numberParts(b, llvm::map_range(home.shared(), [&](Value x) { return home.type(x); }), first);
  }
  const Type part = type.isData() ? b.layoutOf(type).part : type;
  SharedFacts facts = sharedFacts.lookup({source.block, source.position});
  facts.constants.resize(first[source.position + 1] - first[source.position]);
  uint32_t index = first[source.position];
  Vals parts;
  for (const std::optional<llvm::APInt> &bits : facts.constants) {
    const SharedRef place{source.block, index++};
    parts.push_back(bits ? b.constant(part, *bits) : b.node(Op::Shared, part, {}, pack(place)));
  }
  return b.fromParts(type, parts, facts.fill);
}

Vals Driver::share(SharedRef place, InputValue value) {
  const Val whole = (*this)[value];
  SharedFacts facts;
  if (whole.type.isInt() && !whole.type.isVector() && !b.isLegal(whole.type))
    for (const Fill fill : {Fill::Sign, Fill::Zero})
      facts.fill = b.isFilled(whole, fill) ? fill : facts.fill;
  const Vals parts = b.parts(whole, facts.fill);
  for (const Val &part : parts)
    facts.constants.push_back(part.type.isData() ? b.constantOf(part) : std::nullopt);
  sharedFacts[{place.block, place.position}] = std::move(facts);
  return parts;
}

} // namespace lanefit
