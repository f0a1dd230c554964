// Making nodes from values whose types are legal.
#include "legalizer/values/fold.h"

#include "llvm/Support/MathExtras.h"

namespace lanefit {

Val Builder::node(Op op, llvm::ArrayRef<Type> types, llvm::ArrayRef<Val> args, Payload payload,
                  Flags flags) {
  const OpTraits row = traits(op);
  if (types.size() == 1 && payload.empty() && args.size() - 1 < 2 && row.shape > Shape::Opaque) {
    assert(isLegal(types[0]));
    const Value x = value(args[0]);
    return {types[0], args.size() == 1
                          ? nodes.internUnary(op, types[0], x, flags)
                          : nodes.internBinary(op, types[0], x, value(args[1]), flags)};
  }
  llvm::SmallVector<Value, 16> operands;
  operands.resize_for_overwrite(args.size());
  for (size_t i = 0; i < args.size(); ++i)
    operands[i] = value(args[i]);
  return {types[0], addNode({op, types, operands, payload, flags})};
}

Vals Builder::results(Val first) const {
  Vals all;
  for (uint32_t i = 0; i < graph()[first.id()].results; ++i)
    all.push_back(result(first, i));
  return all;
}

Out Builder::node(const Inst &inst) {
  const OpTraits row = traits(inst.op);
  const Type data = row.shape == Shape::Compare ? inst[0].type : inst.type;
  const Flags form = strictness(inst.op, data);
  const bool strict = form == Flags::Strict;
  const bool mayFold =
      row.shape == Shape::Cast && (!inst[0].isWhole() || lanefit::has(inst.flags, Flags::Vp));
  if (!strict && !mayFold && !inst.second && row.adapted == 0 && !row.yieldsBoolean &&
      !row.hasImmediate)
    return node(inst.op, inst.type, inst.args, {}, inst.flags);

  llvm::SmallVector<Value, 8> operands;
  if (strict)
    operands.push_back(strictChain());
  for (size_t i = 0; i < inst.args.size(); ++i) {
    Val arg = inst[i];
    if (row.adapts(i))
      arg = info(inst.op).operands[i] == role::Amount ? shiftAmount(inst.op, inst.type, arg)
                                                      : condition(arg, data);
    operands.push_back(value(arg));
  }

  // An operand that was in pieces, or one that has a mask, has not been seen whole until now.
  if (mayFold)
    if (const Val folded =
            fold(*this, {inst.op, inst.type, held(operands[strict ? 1 : 0]), inst.imm}))
      return held(value(folded));

  std::array<Type, 3> types{inst.type, inst.second};
  const uint32_t results = inst.second ? 2 : 1;
  const bool flagged = row.yieldsBoolean && isLanewise(row.shape);
  if (flagged)
    types[results - 1] = target.compareResult(data);
  types[results] = Type::chain();

  const auto immediate = pack(inst.imm);
  const Op op = inst.op == Op::SetCCSignaling && !strict ? Op::SetCC : inst.op;
  const Value first =
      addNode({op, llvm::ArrayRef(types.data(), results + (strict ? 1 : 0)), operands,
               row.hasImmediate ? Payload(immediate) : Payload(), inst.flags | form});
  if (strict)
    noteStrictResult(first + results);

  const Val last{types[results - 1], first + results - 1};
  if (!inst.second)
    return flagged ? boolean(last) : last;
  return {{inst.type, first}, flagged ? boolean(last) : last};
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
  const Fill fill = model.booleans(type);
  if (flag.form() == Form::Carried && type == graph().type(flag.id()) && flag.hasFill(fill))
    return {type, flag.id()};
  return held(value(resize(flag, type.bits(), fill)));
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
  const Type type = address.type;
  // Where a node adds only a short offset, the parts of an object share the steps that reach them.
  if (type.isPointer() && target.offsetBits(type) == 8 && bytes <= UINT16_MAX)
    for (; bytes > INT8_MAX; bytes -= INT8_MAX)
      address = offset(address, INT8_MAX);
  if (bytes == 0 || !address.isWhole() || !type.isInt() || type.isVector() || type.bits() > 64)
    return bytes == 0 ? address : offset(address, constant(type.asInt(), bytes));
  auto distance = static_cast<uint64_t>(bytes);
  // Offsets from one base meet more often than offsets of offsets do.
  if (const llvm::ArrayRef<Value> terms = graph().operands(address.id());
      graph()[address.id()].op == Op::Add && graph()[terms[1]].op == Op::Constant) {
    distance += graph().immediate(terms[1]);
    address = {type, terms[0]};
  }
  distance &= llvm::maxUIntN(type.bits());
  if (!isComputed(address) || distance == 0)
    return add(address, constant(type, distance));
  // Every target can add in its scalar registers, and such a sum has nothing to fold with.
  const Value term = nodes.internLeaf(Op::Constant, type, distance);
  return {type, nodes.internBinary(Op::Add, type, address.id(), term, Flags::None)};
}

} // namespace lanefit
