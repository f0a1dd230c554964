// The builder's constants, output nodes and effects.
#include "legalizer/builder.h"

#include "legalizer/binary.h"
#include "legalizer/store.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/MathExtras.h"

namespace lanefit {

namespace {

[[gnu::noinline]] Value addAnyNode(Builder &b, const NodeSpec &spec) {
  checkBudget(b);
  return b.nodes.intern(spec, staysDistinct(spec.op, spec.flags, spec.payload));
}

[[gnu::noinline]] Value addAnyBinary(Builder &b, Op op, Type type, Value x, Value y, Flags flags) {
  checkBudget(b);
  return b.nodes.internBinary(op, type, x, y, flags);
}

} // namespace

// The short way takes no new memory, so the budget is checked again before long.

[[gnu::flatten, gnu::noinline]] Value addNode(Builder &b, const NodeSpec &spec) {
  if (spec.types.size() > 2 || !FewOperands::fits(spec.operands.size()) ||
      staysDistinct(spec.op, spec.flags, spec.payload))
    return addAnyNode(b, spec);
  const Type second = spec.types.size() == 2 ? spec.types[1] : Type();
  const Value node = b.nodes.tryAdd(spec.op, spec.types[0], second, FewOperands(spec.operands),
                                    spec.payload, spec.flags);
  return node != NoValue ? node : addAnyNode(b, spec);
}

[[gnu::flatten]] Value addBinary(Builder &b, Op op, Type type, Value x, Value y, Flags flags) {
  const Value node = b.nodes.tryAdd(op, type, {}, {x, y, y, 2}, {}, flags);
  return node != NoValue ? node : addAnyBinary(b, op, type, x, y, flags);
}

Builder::Builder(const TargetSpec &target, const Options &options)
    : target(target), model(target.model), store(std::make_unique<Store>(target, options)) {}

Builder::~Builder() = default;

Val Builder::constant(Type type, int64_t value) {
  if (type.bits() < 64)
    value = llvm::SignExtend64(static_cast<uint64_t>(value), type.bits());
  if (Store::fitsId(value))
    return {type, Store::smallId(value), Form::Constant};
  return constant(type, llvm::APInt(type.bits(), static_cast<uint64_t>(value), true));
}

Val Builder::constant(Type type, const llvm::APInt &bits) {
  const uint32_t id = bits.getBitWidth() == type.bits()
                          ? store->keepConstant(bits)
                          : store->keepConstant(bits.zextOrTrunc(type.bits()));
  return {type, id, Form::Constant};
}

Val Builder::splat(Type shape, Val scalar) {
  if (!shape.isVector())
    return scalar;
  const Type type = shape.withElement(scalar.type);
  scalar = asLazy(*this, scalar);
  if (isLazy(scalar))
    return {type, scalar.id, scalar.form};
  return {type, store->keep(scalar), Form::Splat};
}

std::optional<llvm::APInt> Builder::constantOf(Val x) {
  x = asLazy(*this, x);
  return x.form == Form::Constant ? std::optional(store->constantBits(x)) : std::nullopt;
}

bool Builder::isZero(Val x) { return isSmallConstant(asLazy(*this, x), 0); }
bool Builder::isAllOnes(Val x) { return isSmallConstant(asLazy(*this, x), -1); }

Holding Builder::holding(Type type) { return store->facts(type).holding; }

bool Builder::has(Op op, Type type) {
  const OpTraits row = traits(op);
  const bool strict = isStrict() && row.hasStrictForm && (op != Op::SetCC || type.isFloat());
  const TypeFacts &facts = store->facts(type);
  return (*facts.features)[feature::of(op, strict ? Flags::Strict : Flags::None)] &&
         (facts.hasBooleans || (op != Op::VSelect && !row.yieldsBoolean));
}

Val Builder::node(Op op, llvm::ArrayRef<Type> types, llvm::ArrayRef<Val> args, Payload payload,
                  Flags flags) {
  llvm::SmallVector<Value, 16> operands;
  operands.resize_for_overwrite(args.size());
  for (size_t i = 0; i < args.size(); ++i)
    operands[i] = value(args[i]);
  return {types[0], addNode(*this, {op, types, operands, payload, flags})};
}

Val Builder::entry() {
  if (!store->entry)
    store->entry = node(Op::EntryToken, {Type::chain(), Type::glue()}, {});
  return store->entry;
}

Val Builder::join(llvm::ArrayRef<Val> chains) {
  if (chains.empty())
    return entry();
  if (llvm::all_of(chains, [&](Val chain) { return chain == chains[0]; }))
    return chains[0];
  return node(Op::TokenFactor, Type::chain(), chains);
}

Type Builder::addressType(uint32_t addressSpace) {
  const Type pointer = model.pointer(addressSpace);
  return isLegal(pointer) ? pointer : pointer.asInt();
}

namespace {

int32_t firstFreeSlot(const Function &function) {
  int64_t next = 0;
  for (const Block &block : function.blocks)
    for (Value node = 0; node < block.graph.size(); ++node)
      if (block.graph[node].op == Op::FrameIndex)
        next = std::max(next, int64_t{block.graph.slot(node).index} + 1);
  if (next > INT32_MAX / 2)
    throw Refusal{"it needs a stack slot, and the input has used up their numbers", {}};
  return static_cast<int32_t>(next);
}

} // namespace

Val Builder::stackSlot(uint64_t bytes, uint64_t align, bool scalable) {
  const int32_t index = store->nextSlot ? *store->nextSlot : firstFreeSlot(*store->function);
  store->nextSlot = index + 1;
  StackSlot slot;
  slot.index = index;
  slot.alignLog2 = static_cast<uint8_t>(llvm::Log2_64(std::min<uint64_t>(align, model.stackAlign)));
  // A load may be widened up to its alignment, and must still lie within the slot.
  slot.size = scalable ? bytes : llvm::alignTo(bytes, uint64_t{1} << slot.alignLog2);
  slot.scalable = scalable;
  return node(Op::FrameIndex, addressType(), {}, pack(slot));
}

Val Builder::offset(Val address, Val bytes) {
  bytes = sext(bytes, address.type.bits());
  if (bytes.type.isVector() && !address.type.isVector())
    address = splat(bytes.type, address);
  if (address.type.isVector() && !bytes.type.isVector())
    bytes = splat(address.type, bytes);
  return op(address.type.isPointer() ? Op::PtrAdd : Op::Add, address, bytes);
}

Val Builder::offset(Val address, int64_t bytes) {
  if (bytes == 0)
    return address;
  // Offsets from one base meet more often than offsets of offsets do.
  if (address.form == Form::Legal && graph()[address.id].op == Op::Add) {
    const llvm::ArrayRef<Value> terms = graph().operands(address.id);
    if (graph()[terms[1]].op == Op::Constant && address.type.bits() <= 64) {
      bytes = static_cast<int64_t>(static_cast<uint64_t>(bytes) + graph().immediate(terms[1]));
      address = held(terms[0]);
    }
  }
  const Val distance = constant(address.type.asInt(), bytes);
  if (address.form == Form::Legal && !address.type.isVector() && address.type.isInt() && bytes != 0)
    return {address.type, addBinary(*this, Op::Add, address.type, address.id, value(distance))};
  return offset(address, distance);
}

Val Builder::scaled(Type type, Type shape, int64_t count) {
  if (!shape.isScalable() || count == 0)
    return constant(type, count);
  return emit(Op::VScale, type, {}, static_cast<uint64_t>(count));
}

void Builder::remark(Remark::Cost cost, std::string_view reason) {
  if (!store->trace)
    return;
  std::vector<Remark> &remarks = store->trace->remarks;
  for (const Remark &earlier : llvm::reverse(remarks)) {
    if (earlier.block != store->block || earlier.origin != nodes.origin)
      break;
    if (earlier.cost == cost)
      return;
  }
  remarks.push_back({store->block, nodes.origin, cost, reason});
}

// NOLINTNEXTLINE(readability-convert-member-functions-to-static): rules say `b.refuse`.
void Builder::refuse(const llvm::Twine &reason, const llvm::Twine &note) {
  throw Refusal{reason.str(), note.str()};
}

} // namespace lanefit
