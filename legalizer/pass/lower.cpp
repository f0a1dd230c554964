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
  for (size_t i = 0; (booleans | elements) != 0 && i < args.size(); ++i)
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
Vals lowerOperation(Builder &b, const InputNode &input) {
  const Node &record = input.graph[input.node];
  const llvm::ArrayRef<Val> args = input.args;
  if (record.op == Op::VectorShuffle)
    return {b.shuffle(args[0], args[1], input.graph.whole().shuffleMask(positionOf(input.node)))};
  Inst inst{record.op,
            input.types[0],
            args,
            input.graph.immediate(input.node),
            record.flags - Flags::Strict - Flags::Divergent,
            input.types.size() > 1 ? input.types[1] : Type()};
  const bool masked = has(inst.flags, Flags::Vp) && isLanewise(traits(inst.op).shape);
  if (masked || inst.op == Op::VpSelect || inst.op == Op::VpMerge) {
    inst.flags = inst.flags - Flags::Vp;
    inst.args = args.drop_back(masked ? 2 : 1);
    return {lowerPredicated(b, inst, masked ? args[args.size() - 2] : Val{}, args.back())};
  }
  const Out out = b.emit(inst);
  return {out.value, out.second};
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

[[gnu::always_inline]] inline llvm::MutableArrayRef<Val>
Driver::operandsOf(InputValue node, llvm::ArrayRef<Value> operands) {
  const llvm::MutableArrayRef<Val> args = room(argSpace, operands.size());
  const Became *const all = became.data();
  unsigned states = Plain;
  for (Val *arg = args.data(); const Value operand : operands) {
    *arg++ = all[operand].value;
    states |= all[operand].state;
  }
  if (LLVM_UNLIKELY((states & Name) != 0))
    checkNames(node);
  return args;
}

[[gnu::always_inline]] inline void Driver::record(InputValue result, Op op, Type type, Val value,
                                                  bool isLegal) {
  if (value.type != type && type.isInt())
    value =
        b.resize(value, type.bits(), traits(op).yieldsElement ? Fill::Any : b.model.booleans(type));
  assert((value.type == b.lowered(type) || type == Type::glue()) && "a rule keeps the type");
  if (!isLegal || value.type != type)
    return set(result, value, Illegal);
  const bool isPlain =
      value.isWhole() &&
      (!type.isData() || (b.graph()[value.id()].op == op && isLanewise(traits(op).shape)));
  set(result, value, isPlain ? Plain : Rewritten);
}

// Most nodes are plain operations with one result, plain loads and stores, or the `brcond` that
// ends a block. These need little of what `lowerAny` does.
void Driver::lower(InputValue node, const Node &input, Standing standing) {
  const OpTraits row = traits(input.op);
  const bool isLegal = standing == Standing::Legal;
  enter(node, input);
  if (has(input.flags, Modifiers) || standing == Standing::Unusual)
    return lowerAny(node);
  if (row.isPlain)
    return row.isBinary && row.isNormal ? lowerBinary(node, input, isLegal)
                                        : lowerPlain(node, input, isLegal);
  if (input.op == Op::Load || input.op == Op::Store)
    return lowerAccess(node, input, isLegal);
  return input.op == Op::BrCond ? lowerBranch(node, input) : lowerAny(node);
}

[[gnu::noinline]] void Driver::lowerBranch(InputValue node, const Node &input) {
  const llvm::ArrayRef<Val> args = operandsOf(node, in.operands(input));
  const std::array operands{args[0].id(), b.condition(b.boolean(args[1]), b.model.indexType).id(),
                            b.value(args[2])};
  set(node, b.held(b.addNode({Op::BrCond, input.type, operands, {}, input.flags})), Plain);
}

[[gnu::noinline]] void Driver::lowerBinary(InputValue node, const Node &input, bool isLegal) {
  const Became &x = became[in.operands(input)[0]];
  const Became &y = became[in.operands(input)[1]];
  if (x.value.type != input.type || ((x.state | y.state) & Name) != 0)
    return lowerPlain(node, input, isLegal);
  const Val result = b.op(input.op, x.value, y.value, input.flags - Flags::Divergent);
  record(node, input.op, input.type, result, isLegal);
}

[[gnu::noinline]] void Driver::lowerPlain(InputValue node, const Node &input, bool isLegal) {
  const llvm::MutableArrayRef<Val> args = operandsOf(node, in.operands(input));
  Inst inst{input.op, input.type, args, in.immediate(node), input.flags - Flags::Divergent};
  if (input.op == Op::ExtractVectorElt && !args[0].type.isScalable())
    return record(node, input.op, input.type, extractAt(b, args[0], args[1]), isLegal);
  if (input.op == Op::SetCC)
    inst.type = inst.type.asBool();
  else if (!traits(input.op).isNormal)
    normalize(b, input, laneBits(in, node), args, inst.type);
  record(node, input.op, input.type, b.emit(inst).value, isLegal);
}

[[gnu::noinline]] void Driver::lowerAccess(InputValue node, const Node &input, bool isLegal) {
  const bool isStore = input.op == Op::Store;
  const llvm::ArrayRef<Value> operands = in.operands(input);
  const Became &address = became[operands.back()];
  const Became &data = became[operands[1]];
  if (operands.size() != (isStore ? 3U : 2U) || ((address.state | data.state) & Name) != 0)
    return lowerAny(node);
  const Loaded done = lowerPlainAccess(b, in, node, became[operands[0]].node, address.value,
                                       isStore ? &data.value : nullptr);
  if (!done.chain)
    return lowerAny(node);
  if (!isStore)
    set(node, done.value, isLegal ? Rewritten : Illegal);
  set(node + (isStore ? 0 : 1), done.chain, Plain);
}

[[gnu::noinline]] void Driver::lowerAny(InputValue node) {
  const Node &input = in[node];
  const OpTraits row = traits(input.op);
  if (b.standing(input.type) == Standing::Unusual && !row.mayBeUniform)
    b.expectParts(input.type);
  if (input.op == Op::BuildVector && llvm::all_equal(in.operands(input))) {
    const Val lane = b.narrow(operandsOf(node, in.operands(input)[0])[0], input.type.bits());
    return record(node, input.op, input.type, b.splat(input.type, lane), b.isLegal(input.type));
  }

  // The chain of a strict node goes to the builder, which threads it through all that can raise.
  const uint32_t chains = has(input.flags, Flags::Strict) && row.shape != Shape::Plumbing ? 1 : 0;
  if (chains != 0)
    b.startStrict((*this)[in.operand(node, 0)].id());
  const llvm::MutableArrayRef<Val> args = operandsOf(node, in.operands(input).slice(chains));
  const llvm::MutableArrayRef<Type> types = room(typeSpace, input.results - chains);
  for (uint32_t i = 0; i < types.size(); ++i)
    types[i] = b.lowered(in.type(node + i));
  if (!row.isNormal || has(input.flags, Flags::Vp))
    normalize(b, input, laneBits(in, node), args, types);

  const InputNode normal{in, node, types, args};
  Vals results = row.isOperation ? lowerOperation(b, normal) : lowerByShape(b, normal, *around);
  if (chains != 0) {
    results.truncate(types.size());
    results.push_back(b.held(b.finishStrict()));
  }
  for (uint32_t i = 0; i < input.results; ++i)
    record(node + i, input.op, in.type(node + i), results[i], b.isLegal(in.type(node + i)));
}

[[gnu::noinline]] void Driver::lowerLeaf(InputValue node) {
  const Node &input = in[node];
  enter(node, input);
  const Type type = b.lowered(input.type);
  const auto define = [&](Val value) {
    const bool isLegal = value.type == input.type && (value.isWhole() || b.isLegal(value.type));
    set(node, value, !isLegal ? Illegal : value.isWhole() ? Plain : Unmade);
  };
  switch (input.op) {
  case Op::Constant:
  case Op::ConstantFP:
    return define(b.constant(
        type, inByteOrder(in.whole().constant(positionOf(node)), type, b.model.bigEndian)));
  case Op::Register: // These two keep even an illegal type.
  case Op::TargetConstant:
    return set(node, b.held(b.nodes.copyLeaf(input, adopted)), Name);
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
  const Type part = b.partOf(type);
  Vals parts;
  for (uint64_t index = firstPart[position]; index < firstPart[position + 1]; ++index)
    parts.push_back({part, b.nodes.internLeaf(Op::Param, part, index)});
  return b.fromParts(type, parts, params[position].extension);
}

Driver::SharedValues &Driver::sharedBy(uint32_t block) {
  shared.resize(around->function.blocks.size());
  if (const Graph &home = around->function.blocks[block].graph; shared[block].firstPart.empty()) {
    numberParts(b, llvm::map_range(home.shared(), [&](Value x) { return home.type(x); }),
                shared[block].firstPart);
    shared[block].fills.resize(home.shared().size());
  }
  return shared[block];
}

Val Driver::lowerShared(SharedRef source, Type type) {
  const SharedValues &known = sharedBy(source.block);
  const Type part = type.isData() ? b.partOf(type) : type;
  Vals parts;
  for (uint32_t i = known.firstPart[source.position]; i < known.firstPart[source.position + 1];
       ++i) {
    const auto repeat = known.repeats.find(i);
    const SharedRef place{source.block, repeat == known.repeats.end() ? i : repeat->second};
    if (const auto constant = known.constants.find(i); constant != known.constants.end())
      parts.push_back(constant->second ? b.constant(part, *constant->second) : b.undef(part));
    else
      parts.push_back({part, b.nodes.internLeaf(Op::Shared, part, std::bit_cast<uint64_t>(place))});
  }
  return b.fromParts(type, parts, known.fills[source.position]);
}

Vals Driver::share(SharedRef place, InputValue value) {
  const Val whole = (*this)[value];
  SharedValues &known = sharedBy(place.block);
  Fill &above = known.fills[place.position];
  if (whole.type.isInt() && !whole.type.isVector() && !b.isLegal(whole.type))
    above = commonFill(b, whole);
  const Vals parts = b.parts(whole, above);
  if (place.position == 0)
    sharedAt.clear();
  for (uint32_t position = known.firstPart[place.position]; const Val &part : parts) {
    if (part.type.isData() && (b.asLazy(part).isUndef() || b.constantOf(part)))
      known.constants[position] = b.constantOf(part);
    else if (const auto [first, isNew] = sharedAt.try_emplace(part.id(), position); !isNew)
      known.repeats[position] = first->second;
    ++position;
  }
  return parts;
}

} // namespace lanefit
