// Making nodes from values whose types are legal.
#include "legalizer/values/fold.h"

#include "llvm/Support/MathExtras.h"

namespace lanefit {

Val Builder::node(Op op, llvm::ArrayRef<Type> types, llvm::ArrayRef<Val> args, Payload payload,
                  Flags flags) {
  llvm::SmallVector<Value, 16> operands;
  for (Value *operand = lengthen(operands, args.size()); const Val &arg : args)
    *operand++ = value(arg);
  return {types[0], addNode({op, types, operands, payload, flags})};
}

Vals Builder::results(Val first) const {
  Vals all;
  for (uint32_t i = 0; i < graph()[first.id()].results; ++i)
    all.push_back(result(first, i));
  return all;
}

/// One of an operation's booleans or shift amounts, in the target's form.
[[gnu::noinline]] static Value adapt(Builder &b, const Inst &inst, const Val &arg, Type data) {
  const bool isAmount = info(inst.op).operands[&arg - inst.args.data()] == role::Amount;
  return b.value(isAmount ? b.shiftAmount(inst.op, inst.type, arg) : b.condition(arg, data));
}

// The most common shapes need no lists of types and operands.
Out Builder::node(const Inst &inst) {
  if (const Op op = inst.op; !isStrict() && !inst.second && !lanefit::has(inst.flags, Flags::Vp)) {
    if (inst.args.size() == 1 && inst[0].isWhole() && !traits(op).hasImmediate)
      return node(op, inst.type, inst[0], inst.flags);
    if (op == Op::Select || op == Op::VSelect) {
      const std::array operands{condition(inst[0], inst.type).id(), value(inst[1]), value(inst[2])};
      return Val(inst.type, nodes.internSmall(op, inst.type, inst.flags, operands));
    }
  }
  return anyNode(inst);
}

[[gnu::noinline]] Out Builder::anyNode(const Inst &inst) {
  const OpTraits row = traits(inst.op);
  const Type data = row.shape == Shape::Compare ? inst[0].type : inst.type;
  const Flags form = strictness(inst.op, data);
  const size_t chains = form == Flags::Strict ? 1 : 0;
  constexpr size_t MostOperands = 8;
  if (inst.args.size() >= MostOperands)
    return node(inst.op, inst.type, inst.args, {}, inst.flags);

  std::array<Value, MostOperands> operands;
  operands[0] = strictChain();
  size_t count = chains;
  for (uint32_t adapted = row.adapted; const Val &arg : inst.args) {
    operands[count++] = (adapted & 1) != 0 ? adapt(*this, inst, arg, data) : value(arg);
    adapted >>= 1;
  }

  // An operand that was in pieces, or one that has a mask, has not been seen whole until now.
  if (row.shape == Shape::Cast && (!inst[0].isWhole() || lanefit::has(inst.flags, Flags::Vp)))
    if (const Val folded = fold(*this, {inst.op, inst.type, held(operands[chains]), inst.imm}))
      return held(value(folded));

  const bool flagged = row.yieldsBoolean && isLanewise(row.shape);
  const Type last = flagged ? target.compareResult(data) : inst.second ? inst.second : inst.type;
  const uint32_t results = inst.second ? 2 : 1;
  const std::array types{inst.type, last, Type::chain()};
  const auto immediate = pack(inst.imm);
  const Op op = inst.op == Op::SetCCSignaling && chains == 0 ? Op::SetCC : inst.op;
  const Value first =
      nodes.internBySize({op,
                          {&types[2 - results], results + chains},
                          {operands.data(), count},
                          {immediate.data(), row.hasImmediate ? immediate.size() : 0},
                          inst.flags | form});
  if (chains != 0)
    noteStrictResult(first + results);
  const Val made{last, first + results - 1};
  const Val result = flagged ? boolean(made) : made;
  return inst.second ? Out{{inst.type, first}, result} : result;
}

Val Builder::shiftAmount(Op op, Type type, Val amount) {
  if (op == Op::PtrAdd)
    return sext(amount, target.offsetBits(type));
  const bool funnels = op == Op::Fshl || op == Op::Fshr;
  const uint32_t bits = funnels || type.isVector() ? type.bits() : target.shiftAmount(type).bits();
  // These count modulo the width, which a truncated amount still does only for a power of two.
  const bool wraps = funnels || op == Op::Rotl || op == Op::Rotr;
  if (wraps && amount.type.bits() > bits && !llvm::isPowerOf2_32(type.bits()))
    amount = this->op(Op::URem, amount, constant(amount.type, type.bits()));
  return zext(amount, bits);
}

Val Builder::condition(Val flag, Type data) {
  assert(flag.type.isBool());
  const bool perLane = flag.type.isVector();
  Type type = target.compareResult(perLane || !data.isVector() ? data : model.indexType);
  // A scalar condition may stay in whichever register has it.
  if (!perLane && flag.form() == Form::Carried && !type.isBool())
    type = graph().type(flag.id());
  if (flag.type == type)
    return held(value(flag));
  const Fill fill = model.booleans(type);
  if (flag.form() == Form::Carried && type == graph().type(flag.id()) && flag.hasFill(fill))
    return {type, flag.id()};
  return held(value(resize(flag, type.bits(), fill)));
}

Val Builder::offset(Val address, Val bytes) {
  bytes = sext(bytes, address.type.bits());
  return op(address.type.isPointer() ? Op::PtrAdd : Op::Add, address, bytes);
}

[[gnu::noinline]] static Val offsetAny(Builder &b, Val address, int64_t bytes) {
  // Where a node adds only a short offset, the parts of an object share the steps that reach them.
  if (address.type.isPointer() && b.target.offsetBits(address.type) == 8 && bytes <= UINT16_MAX)
    for (; bytes > INT8_MAX; bytes -= INT8_MAX)
      address = b.offset(address, INT8_MAX);
  return b.offset(address, b.constant(address.type.asInt(), bytes));
}

Val Builder::offset(Val address, int64_t bytes) {
  const Type type = address.type;
  if (bytes == 0)
    return address;
  if (!address.isWhole() || type != Type::integer(type.bits()) || type.bits() > 64)
    return offsetAny(*this, address, bytes);
  Value base = address.id();
  auto distance = static_cast<uint64_t>(bytes);
  // Offsets from one base meet more often than offsets of offsets do.
  if (graph()[base].op == Op::Add)
    if (const llvm::ArrayRef<Value> terms = graph().operands(base);
        graph()[terms[1]].op == Op::Constant) {
      distance += graph().immediate(terms[1]);
      base = terms[0];
    }
  distance &= ~uint64_t{0} >> (64 - type.bits());
  if (!isComputed({type, base}) || distance == 0)
    return offsetAny(*this, {type, base}, static_cast<int64_t>(distance));
  // Every target can add in its scalar registers, and such a sum has nothing to fold with.
  return {type, nodes.internOffset(type, base, distance)};
}

} // namespace lanefit
