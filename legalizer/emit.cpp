// Where each operation goes: to a fold, to a node, or to the rule for its shape.
#include "legalizer/fold.h"
#include "legalizer/rules/rules.h"
#include "legalizer/rules/transport.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/MathExtras.h"

namespace lanefit {
namespace {

/// Whether an operand is brought into the target's form, whatever its type, as the node is made.
bool adapts(const Inst &inst, size_t operand) {
  const char letter = info(inst.op).operands[operand];
  return letter == role::Bool || letter == role::Condition ||
         (letter == role::Amount && inst.op != Op::FLdexp);
}

bool yieldsBoolean(const OpInfo &row, size_t result) { return row.results[result] == role::Bool; }

/// Whether the lanes of the operation's vectors can stay together as they are.
bool isOneChunk(Builder &b, const Inst &inst) {
  for (const Val &arg : inst.args) {
    if (!arg.type.isVector())
      continue;
    if (arg.form == Form::Chunks || (isLazy(arg) && b.holding(arg.type) == Holding::Impossible))
      return false;
  }
  const auto fits = [&](Type type) {
    return !type || (type.isBool() && type != inst[0].type) ||
           b.holding(type) != Holding::Impossible;
  };
  return fits(inst.type) && fits(inst.second);
}

bool isNative(Builder &b, const Inst &inst) {
  const OpInfo &row = info(inst.op);
  for (size_t i = 0; i < inst.args.size(); ++i)
    if (inst[i].form != Form::Legal && !adapts(inst, i) && !b.isLegal(inst[i].type))
      return false;
  if (inst.second && !yieldsBoolean(row, 1) && !b.isLegal(inst.second))
    return false;
  if (row.shape == Shape::Lanewise)
    return b.has(inst.op, inst.type);
  if (!b.has(inst.op, inst[0].type))
    return false;
  if (row.shape == Shape::Cast)
    return b.has(inst.op, inst.type);
  if (row.operands.back() == role::CondCode)
    return b.target.hasCondition(inst.cond(), inst[0].type);
  return yieldsBoolean(row, 0) || b.isLegal(inst.type);
}

Val shiftAmount(Builder &b, const Inst &inst, Val amount) {
  if (inst.op == Op::PtrAdd)
    return b.sext(amount, inst.type.bits());
  const bool funnels = inst.op == Op::Fshl || inst.op == Op::Fshr;
  const uint32_t bits =
      funnels || inst.type.isVector() ? inst.type.bits() : b.target.shiftAmount(inst.type).bits();
  // These count modulo the width, which a truncated amount still does only for a power of two.
  const bool wraps = funnels || inst.op == Op::Rotl || inst.op == Op::Rotr;
  if (wraps && amount.type.bits() > bits && !llvm::isPowerOf2_32(inst.type.bits()))
    amount = b.op(Op::URem, amount, b.constant(amount.type, inst.type.bits()));
  return b.zext(amount, bits);
}

Out emitLanewise(Builder &b, const Inst &inst) {
  switch (inst.op) {
  case Op::AnyExtend:
  case Op::Truncate:
    return b.narrow(b.resize(inst[0], std::max(inst.type.bits(), inst[0].type.bits()), Fill::Any),
                    inst.type.bits(),
                    has(inst.flags, Flags::Nuw)   ? Fill::Zero
                    : has(inst.flags, Flags::Nsw) ? Fill::Sign
                                                  : Fill::Any);
  case Op::ZeroExtend:
    return b.zext(inst[0], inst.type.bits());
  case Op::SignExtend:
    return b.sext(inst[0], inst.type.bits());
  case Op::SelectCC:
    return lowerSelectCC(b, inst);
  default:
    break;
  }
  if (const Val folded = fold(b, inst))
    return folded;
  if (inst.type.isVector() && !isOneChunk(b, inst))
    return splitLanes(b, inst);
  if (isNative(b, inst))
    return b.node(inst);
  if (const Val moved = lowerTransport(b, inst))
    return moved;
  return inst.type.isFloat() || inst[0].type.isFloat() ? lowerFloat(b, inst)
                                                       : lowerInteger(b, inst);
}

} // namespace

Out Builder::emit(const Inst &inst) {
  switch (info(inst.op).shape) {
  case Shape::Reduction:
    return lowerReduction(*this, inst);
  case Shape::Structure:
    return lowerStructure(*this, inst);
  default:
    return emitLanewise(*this, inst);
  }
}

Out Builder::node(const Inst &inst) {
  const OpInfo &row = info(inst.op);
  const bool lanewise = isLanewise(row.shape);
  const Type data = row.shape == Shape::Compare ? inst[0].type : inst.type;
  const bool strict = isStrict() && !row.strict.empty() && (inst.op != Op::SetCC || data.isFloat());

  llvm::SmallVector<Value, 8> operands;
  if (strict)
    operands.push_back(strictChain.id);
  for (size_t i = 0; i < inst.args.size(); ++i) {
    Val arg = inst[i];
    if (lanewise && i < row.operands.size() && adapts(inst, i))
      arg = row.operands[i] == role::Amount ? shiftAmount(*this, inst, arg) : condition(arg, data);
    operands.push_back(value(arg));
  }

  std::array<Type, 3> types{inst.type, inst.second};
  const size_t results = inst.second ? 2 : 1;
  const bool flagged = lanewise && yieldsBoolean(row, results - 1);
  if (flagged)
    types[results - 1] = target.compareResult(data);
  types[results] = Type::chain();

  const auto immediate = pack(inst.imm);
  const bool hasImmediate = inst.op == Op::AssertAlign || inst.op == Op::AddrSpaceCast ||
                            llvm::any_of(row.operands, isImmediate);
  const Op op = inst.op == Op::SetCCSignaling && !strict ? Op::SetCC : inst.op;
  const Value first = addNode(*this, {op, llvm::ArrayRef(types.data(), results + (strict ? 1 : 0)),
                                      operands, hasImmediate ? Payload(immediate) : Payload(),
                                      strict ? inst.flags | Flags::Strict : inst.flags});
  if (strict)
    strictResults.push_back({Type::chain(), first + static_cast<Value>(results)});

  Out out{{types[0], first}, inst.second ? Val{types[1], first + 1} : Val{}};
  if (flagged) {
    Val &flag = inst.second ? out.second : out.value;
    flag = boolean(flag);
  }
  return out;
}

Val Builder::condition(Val flag, Type data) {
  const bool perLane = flag.type.isVector();
  Type type = target.compareResult(perLane || !data.isVector() ? data : model.indexType);
  // A scalar condition may stay in whichever register has it.
  if (!perLane && flag.form == Form::Carried && !type.isBool())
    type = graph().type(flag.id);
  return held(value(resize(flag, type.bits(), model.booleans(type))));
}

} // namespace lanefit
